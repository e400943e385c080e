"""Finds the starts of a long-lived daemon that follow neither a clean stop nor a death that any log shows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from operator import itemgetter

from tracelens.diagnosis.entities import COMMAND_LENGTH, Entities
from tracelens.diagnosis.failures import Context, Failure, FailuresByType, in_order, verdict_of
from tracelens.diagnosis.merging import merged_failures
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.observing import observe_row
from tracelens.hostlists import short_host
from tracelens.index.moments import format_duration
from tracelens.index.stream import Row
from tracelens.parsers.failures.rules import RestartRule
from tracelens.parsers.failures.vocabulary import Confidence, Verdict
from tracelens.parsers.signatures import Match
from tracelens.parsers.stamps import MINUTE, SECOND

# How far above a start its daemon's earlier records are looked for, and how many of them are read.
_MOST_ROWS = 2000
_LAST_RECORDS = 30
_HANDOVER_REACH = 2 * MINUTE
_CANDIDATES = 8


def _instant(seen: Observation) -> int:
    return seen.instant or 0


@lru_cache(maxsize=64)
def _saying(verdict: Verdict, says: str) -> Verdict:
    return replace(verdict, says=says)


def _by_log(context: Sequence[Observation], rule: RestartRule) -> list[list[Observation]]:
    """The starts and stops of each daemon, in order. Its own log and syslog may not have the same ones."""
    logs: dict[Hashable, list[Observation]] = defaultdict(list)
    for seen in context:
        is_wanted = verdict_of(seen).circumstance in (rule.started, rule.stopped, rule.handed_over)
        if is_wanted and seen.instant is not None and not seen.is_text:
            stream = seen.row.stream
            logs[short_host(seen.host) if seen.host else stream, seen.daemon, stream.format_name].append(seen)
    return [sorted(lines, key=in_order) for lines in logs.values()]


def _earlier_records(start: Observation, before: int) -> Iterator[tuple[Row, int]]:
    """Of the same writer, with their instants, the latest first."""
    stream, number = start.row
    writer = stream.writer(number)
    for row in range(number - 1, max(number - _MOST_ROWS, -1), -1):
        instant = stream.instant(row) if stream.is_record(row) else None
        if instant is not None and instant <= before and stream.writer(row) == writer:
            yield Row(stream, row), instant


class _Endings:
    """The failures that can show how a daemon's run ended."""

    def __init__(self, failures: Sequence[Failure], rule: RestartRule) -> None:
        self._rule = rule
        self._dated: dict[Hashable, list[tuple[int, Failure]]] = defaultdict(list)
        self._undated: dict[Hashable, Failure] = {}
        # A guess does not show how a run ended.
        failures = [failure for failure in failures if failure.confidence is not Confidence.POSSIBLE]
        by_type = FailuresByType(failures)
        self._outages, self._deaths = set(by_type.among(rule.outages)), set(by_type.among(rule.deaths))
        for failure in failures:
            for key in self._keys(failure):
                if failure.subject.last is None:
                    self._undated[key] = failure
                else:
                    self._dated[key].append((failure.subject.last, failure))
        for entries in self._dated.values():
            entries.sort(key=itemgetter(0))

    def _keys(self, failure: Failure) -> Iterator[Hashable]:
        subject = failure.subject
        if failure in self._outages:
            yield from (("node", host) for host in subject.hosts)
        elif failure in self._deaths:
            for program in subject.programs:
                yield program, "any host"
                yield from ((program, host) for host in subject.hosts or ["unknown host"])
            if not subject.programs and not subject.jobs:
                yield from subject.lines

    def before(self, start: Observation, since: int) -> Failure | None:
        program, instant = (start.program or "")[:COMMAND_LENGTH], _instant(start)
        if start.host is None:
            return self._latest([(program, "any host"), start.row.stream.file], since, instant)
        host = short_host(start.host)
        death = self._latest([(program, host), (program, "unknown host"), start.row.stream.file], since, instant)
        return death or self._latest([("node", host)], since, instant + self._rule.outage_delay)

    def _latest(self, keys: list[Hashable], since: int, until: int) -> Failure | None:
        for key in keys:
            entries = self._dated.get(key, [])
            at = bisect_left(entries, since, key=itemgetter(0))
            within = [failure for _, failure in entries[at : at + _CANDIDATES] if (failure.subject.first or 0) <= until]
            if within:
                return within[-1]
        return next((self._undated[key] for key in keys if key in self._undated), None)


class _Restarts:
    def __init__(self, failures: Sequence[Failure], entities: Entities) -> None:
        self._corpus, self._rule = entities.corpus, entities.corpus.catalog.restart_rule
        self._endings = _Endings(failures, self._rule)
        self.last_records: dict[Observation, Context] = {}
        self._whole_logs = {loaded.streams[0] for loaded in self._corpus.files if len(loaded.streams) == 1}

    def unclean_in(self, lines: list[Observation]) -> Iterator[Observation]:
        """`lines` are one daemon's starts and stops."""
        rule = self._rule
        for index, seen in enumerate(lines):
            if verdict_of(seen).circumstance is not rule.started or self._took_over(seen, lines[index + 1 : index + 2]):
                continue
            previous = lines[index - 1] if index else None
            if previous and verdict_of(previous).circumstance is rule.stopped:
                self._explain(seen, _instant(previous) - rule.start_up)
            # Some daemons announce a start twice, and a bundle may hold two copies of a log.
            elif previous is None or _instant(seen) - _instant(previous) >= SECOND:
                yield from self._unless_explained(seen, previous)

    def _took_over(self, start: Observation, following: list[Observation]) -> bool:
        return any(
            verdict_of(seen).circumstance is self._rule.handed_over
            and _instant(seen) - _instant(start) <= _HANDOVER_REACH
            for seen in following
        )

    def _explain(self, start: Observation, since: int) -> bool:
        """A failure that ended the earlier run gets the start as its last piece of evidence."""
        ending = self._endings.before(start, since)
        if ending and ending.subject.last is not None:
            noted = start.with_verdict(_saying(verdict_of(start), self._rule.return_says))
            ending.context.append(Context(noted, self._rule.note))
        return ending is not None

    def _unless_explained(self, start: Observation, previous: Observation | None) -> Iterator[Observation]:
        # A death may be logged some time before the last record, as by a daemon that hangs.
        if previous and self._explain(start, _instant(previous) - self._rule.start_up):
            return
        records = _earlier_records(start, _instant(start) - self._rule.start_up)
        last = next(records, None)
        last_alive = max(last[1] if last else 0, _instant(previous) if previous else 0)
        if not last_alive or (previous is None and self._explain(start, last_alive - 10 * MINUTE)):
            return
        # An excerpt may leave the stop out.
        is_whole = start.row.stream in self._whole_logs
        if previous is None and (not is_whole or last is None or self._stopped_at(last[0], records)):
            return
        verdict = Verdict(
            failure=self._rule.becomes, confidence=Confidence.LIKELY if previous and is_whole else Confidence.POSSIBLE
        )
        values = dict(start.match.values)
        if last:
            values["silence"] = format_duration((_instant(start) - last_alive) / SECOND)
        restart = replace(start, verdict=verdict, match=replace(start.match, values=values))
        if last:
            self.last_records[restart] = Context(self._as_last_record(start, *last), self._rule.note)
        yield restart

    def _as_last_record(self, start: Observation, row: Row, instant: int) -> Observation:
        match, line = Match(self._rule.last_record), row.stream.line(row.number)
        verdict, time = match.signature.verdict_on(match), row.stream.moment(row.number)
        return replace(
            start, match=match, verdict=verdict, row=row, line=line, last_line=line, time=time, instant=instant
        )

    def _stopped_at(self, last: Row, earlier: Iterator[tuple[Row, int]]) -> bool:
        """A stop is not among the observations if it lies outside the time that was asked for."""
        rows = [last, *(row for row, _ in islice(earlier, _LAST_RECORDS))]
        lines = (seen for row in rows for seen in observe_row(self._corpus, row))
        return any(seen.verdict and seen.verdict.circumstance is self._rule.stopped for seen in lines)


def unclean_restarts(context: Sequence[Observation], failures: Sequence[Failure], entities: Entities) -> list[Failure]:
    """They cause nothing: whatever follows a start is the new run's."""
    logs = _by_log(context, entities.corpus.catalog.restart_rule)
    if not logs:
        return []
    restarts = _Restarts(failures, entities)
    unclean = merged_failures([seen for lines in logs for seen in restarts.unclean_in(lines)], (), entities)
    for failure in unclean:
        if failure.lead in restarts.last_records:
            failure.context.append(restarts.last_records[failure.lead])
    return unclean
