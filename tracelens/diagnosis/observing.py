"""Step 1, observe: runs signatures on rows, and says of each match who wrote it, when, and whom it is about."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, repeat
from operator import attrgetter

import numpy as np

from tracelens.diagnosis.alike_records import AlikeRecords, key_of
from tracelens.diagnosis.observations import Facts, Observation, instant_of, is_output
from tracelens.diagnosis.repeats import Repeat, folded, rank_of_line
from tracelens.index.arrays import FEW_ROWS, Integers
from tracelens.index.columns import UNSTAMPED
from tracelens.index.matching import matches_by_shape, matches_in_row, matches_in_text
from tracelens.index.moments import Moment, format_duration
from tracelens.index.stream import Row, Stream
from tracelens.parsers.failures.by_words import refined
from tracelens.parsers.failures.vocabulary import Verdict
from tracelens.parsers.recover.lines import is_prose
from tracelens.parsers.signals import Platform
from tracelens.parsers.signatures import Match, SignalRole, Signature, Use
from tracelens.parsers.stamps import CTIME_DATE, ISO_DATE, SECOND, US_DATE, find_stamp
from tracelens.parsers.system import JobIds
from tracelens.progress import Progress, Reporter, quietly
from tracelens.records.batch import batches
from tracelens.timeline.corpus import Corpus

_BANNER_REACH = 256 << 10
_BANNERS_TRIED = 8
_REPORT_EVERY = 4000


def _is_of_an_unnamed_job(stream: Stream) -> bool:
    """Like a job's output, such a log tells of one run without saying whose. A bare stamp may be any daemon's."""
    log_format = stream.origin.format
    if log_format is None:
        return False
    is_a_librarys = log_format.is_any_programs and not log_format.loose
    return is_a_librarys or bool(log_format.job_headings and not stream.origin.job)


def jobs_of_row(corpus: Corpus, row: Row) -> tuple[str, ...]:
    """Those that it names; else that of its file, or of its writer where that serves a single job."""
    event = row.stream.event(row.number)
    if event and event.jobs:
        return event.jobs
    return _implied_jobs(corpus, row, event.daemon if event else None, event.pid if event else None)


def _implied_jobs(corpus: Corpus, row: Row, daemon: str | None, pid: int | None) -> tuple[str, ...]:
    stream, number = row
    if job := stream.job_of_output:
        return (job,)
    system = corpus.catalog.system_of_daemon(daemon) if daemon else None
    if banner := system and system.job_banners.get(daemon or ""):
        for above in islice(stream.rows_above_with(number, banner, _BANNER_REACH), _BANNERS_TRIED):
            if (start := stream.event(above)) and start.pid == pid:
                return start.jobs
    return ()


def _signatures_triggered(corpus: Corpus, row: Row) -> list[Signature]:
    stream, number = row
    text = stream.text(number)
    if number + 1 < len(stream) and not stream.is_record(number) and not stream.is_record(number + 1):
        text += "\n" + stream.text(number + 1)
    return corpus.catalog.signatures_triggered(text)


def _reads_an_end(match: Match) -> bool:
    """So that no fallback is needed for its line."""
    return not match.signature.is_fallback and bool(match.signal_role or match.signature.status)


def _needs_fallback(corpus: Corpus, row: Row) -> bool:
    """Not where a person talks about a signal, nor where another signature reads the line or one wrapped into it."""
    stream, number = row
    first = number
    if not stream.is_record(number):
        if is_prose(stream.text(number)):
            return False
        first = max(number - 2, 0)
    for at in range(first, number + 1):
        for signature in _signatures_triggered(corpus, Row(stream, at)):
            for match in () if signature.is_fallback else matches_in_row(stream, signature, at):
                if _reads_an_end(match) and (at == number or match.is_wrapped):
                    return False
    return True


def _facts_of(row: Row) -> Facts:
    stream, number = row
    known = row, stream.line(number), stream.text(number), stream.writer(number)
    if stream.origin.format is None:
        return *known, None, None, False, None, None, (), None
    event, parsed = stream.event(number), stream.record(number)
    if event is None or parsed is None:
        return *known, stream.moment(number), instant_of(row), False, None, None, (), None
    return *known, event.time, stream.instant(number), True, event.host, event.pid, event.jobs, parsed[1].step


class _Observer:
    """For the rows of one stream."""

    def __init__(self, corpus: Corpus, stream: Stream) -> None:
        self._corpus, self._catalog, self._stream = corpus, corpus.catalog, stream
        self._job_of_output, self._is_output = stream.job_of_output, is_output(stream)
        self._is_all_text = self._job_of_output is not None or _is_of_an_unnamed_job(stream)
        self._is_about_other_hosts = bool(stream.origin.format and stream.origin.format.is_about_other_hosts)
        self._needs_fallback: dict[Hashable, bool] = {}

    def one_row(self, number: int, signatures: Iterable[Signature]) -> list[Observation]:
        stream = self._stream
        matches = [match for each in signatures for match in matches_in_row(stream, each, number)]
        # Looking for the platform means reading other files.
        if any(match.signal and match.signal.assumed for match in matches) and (known := self._corpus.platform(stream)):
            matched = dict.fromkeys(match.signature for match in matches)
            matches = [match for each in matched for match in matches_in_row(stream, each, number, known)]
        return self._observed(_facts_of(Row(stream, number)), matches, None) if matches else []

    def rows(self, signatures_by_row: Mapping[int, Sequence[Signature]]) -> Iterator[tuple[int, list[Observation]]]:
        """In file order."""
        stream, numbers = self._stream, sorted(signatures_by_row)
        if len(numbers) <= FEW_ROWS:
            yield from ((number, self.one_row(number, signatures_by_row[number])) for number in numbers)
            return
        alike, platform, of_one_job = AlikeRecords(), self._corpus.platform(stream), self._catalog.daemons_of_one_job
        for batch in batches(stream, np.array(numbers)):
            levels, instants = batch.levels, batch.times.instants
            if self._is_output:
                instants = [instant if level else None for instant, level in zip(instants, levels, strict=True)]
            rows: Iterator[Row] = map(tuple.__new__, repeat(Row), zip(repeat(stream), batch.numbers))
            known = rows, batch.lines, batch.texts, batch.writers, batch.times.moments(batch.digits), instants
            all_facts = zip(*known, levels, batch.hosts, batch.pids, batch.jobs, batch.steps, strict=True)
            for number, message, shape, facts in zip(
                batch.numbers, batch.messages, batch.shapes, all_facts, strict=True
            ):
                signatures = signatures_by_row[number]
                # A daemon of one job may have named it further up.
                may_repeat = facts[6] and not self._is_output and facts[3][1] not in of_one_job
                key = key_of(facts, shape, signatures) if may_repeat else None
                if key and (copy := alike.copy(key, facts, message)):
                    yield number, [copy]
                    continue
                observations = self._in_row(facts, message, shape, signatures, platform)
                if key and len(observations) == 1:
                    alike.note(key, facts, observations[0])
                yield number, observations

    def _in_row(
        self, facts: Facts, message: str, shape: bytes, signatures: Sequence[Signature], platform: Platform | None
    ) -> list[Observation]:
        stream, is_record, daemon = self._stream, facts[6], facts[3][1]
        matches: list[Match] = []
        for signature in signatures:
            if matches and signature.is_fallback and any(map(_reads_an_end, matches)):
                continue
            if not is_record:
                matches += matches_in_text(stream, signature, facts[0].number, platform)
            elif self._catalog.applies(signature, stream.origin.format, daemon):
                matches += matches_by_shape(signature, message, shape, len(message) + 1, platform)
        if len(matches) == 1 and not matches[0].signature.is_fallback:
            return [self._placed(facts, matches[0])]
        return self._observed(facts, matches, shape if is_record else None) if matches else []

    def _observed(self, facts: Facts, matches: list[Match], shape: bytes | None) -> list[Observation]:
        """With the shape of a record, what is found out about it serves its like too."""
        if any(match.signature.is_fallback for match in matches):
            key = shape or facts[0], *(match.signal for match in matches)
            if key not in self._needs_fallback:
                self._needs_fallback[key] = _needs_fallback(self._corpus, facts[0])
            if not self._needs_fallback[key]:
                matches = [match for match in matches if not match.signature.is_fallback]
        observations = [self._placed(facts, match) for match in sorted(matches, key=lambda match: match.position)]
        return self._with_the_site_first(observations) if len(observations) > 1 else observations

    def _with_the_site_first(self, observations: list[Observation]) -> list[Observation]:
        def is_sites(seen: Observation) -> bool:
            return self._catalog.system_of(seen.signature).is_site

        if not any(is_sites(seen) and seen.verdict and not seen.signature.table for seen in observations):
            return observations
        return [seen if is_sites(seen) else replace(seen, verdict=None) for seen in observations]

    def _placed(self, facts: Facts, match: Match) -> Observation:
        row, line, text, (writer_host, daemon), time, instant, is_record, own_host, writer_pid, row_jobs, step = facts
        catalog, signature, values = self._catalog, match.signature, match.values
        system = catalog.system_of(signature)
        job_ids = system.job_ids
        if not is_record:
            writer_pid, row_jobs, time = None, (), time or _stated_time(match)
        if not row_jobs and (self._job_of_output or daemon in catalog.daemons_of_one_job):
            row_jobs = _implied_jobs(self._corpus, row, daemon if is_record else None, writer_pid)
        # A job's output lies on the host that it was submitted from. Under any name, a scheduler's line shows whose.
        is_a_jobs = self._job_of_output or (self._is_output and match.job and not daemon and job_ids)
        if is_a_jobs and (not is_record or own_host == self._stream.host):
            writer_host = None
        pid, program = match.pid, match.program and system.program_name(match.program)
        if signature.about_writer or (daemon and match.program == daemon):
            pid, program = pid or writer_pid, program or daemon
        is_the_records = len(row_jobs) == 1 and match.job in (None, row_jobs[0]) and not self._job_of_output
        jobs = row_jobs if is_the_records else self._jobs(row_jobs, match, job_ids)
        step = values.get("step") or (match.job and job_ids.step(match.job)) or step if job_ids else None
        verdict = signature.verdict_on(match)
        if verdict and (verdict.daemons_only or step or "reason" in values):
            verdict = self._adjusted(verdict, match, program, bool(job_ids and step in job_ids.always_killed_steps))
        is_whole_job = job_ids is not None and step in job_ids.enclosing_steps
        # A node does not report its own loss, and a controller's host is not where the job ran.
        is_told_from_afar = (verdict and verdict.failure and verdict.failure.is_told_by_others) or (
            jobs and pid is None and (self._is_about_other_hosts or daemon in catalog.controllers)
        )
        is_second_hand = signature.is_second_hand or (match.signal and match.exit_code)
        # By position, since keywords would make this a fifth slower.
        return Observation(
            _with_clock_gap(match, time) if "other_clock" in values else match,
            verdict,
            row,
            line,
            line + match.text.count("\n", match.position, match.end),
            time,
            instant,
            not is_record or self._is_all_text,
            match.host or writer_host,
            match.host or (None if is_told_from_afar else writer_host),
            pid,
            program,
            jobs,
            daemon,
            writer_pid,
            None if is_whole_job else step,
            None if is_whole_job else rank_of_line(text, values, bool(is_record)),
            match.sender or (writer_pid if match.signal_role is SignalRole.SENT else None),
            bool(is_second_hand or (program and catalog.is_launcher(program))),
        )

    def _jobs(self, row_jobs: tuple[str, ...], match: Match, job_ids: JobIds | None) -> tuple[str, ...]:
        names, values = self._catalog.job_names, match.values
        if match.job:
            job: str | None = job_ids.reported(match.job) if job_ids else match.job
        elif row_jobs:
            job = row_jobs[0]
        elif "cgroup_path" in values and (in_cgroup := names.in_cgroups(values["cgroup_path"])):
            job = in_cgroup[0]
        else:
            job = names.of_script(values["script"]) if "script" in values else None
        if job is None:
            return ()
        if len(row_jobs) > 1 and row_jobs[0] == job and names.has_alias(job):
            return row_jobs[:2]
        # The output of an array's task is named after the task, and the lines in it after the task's own job.
        if (of_file := self._job_of_output) and of_file != job and names.has_alias(of_file):
            return of_file, job
        return (job,)

    def _adjusted(self, verdict: Verdict, match: Match, program: str | None, is_always_killed: bool) -> Verdict | None:
        if verdict.daemons_only and not self._catalog.system_of_daemon(program or ""):
            return None
        if is_always_killed and match.signature.may_be_cleanup:
            return None
        reason = match.values.get("reason")
        return verdict if reason is None else refined(verdict, reason, self._catalog.reason_words)


def _stated_time(match: Match) -> Moment | None:
    stamp = find_stamp(match.values["when"], ISO_DATE, CTIME_DATE, US_DATE) if "when" in match.values else None
    return Moment(stamp.micros, stamp.digits, stamp.kind.utc_offset) if stamp else None


def _with_clock_gap(match: Match, time: Moment | None) -> Match:
    """Where the line quotes another host's clock."""
    if time and (other := find_stamp(match.values["other_clock"], CTIME_DATE)):
        gap = format_duration(abs(other.micros - time.micros) / SECOND)
        return replace(match, values={**match.values, "clock_gap": gap})
    return match


def observe(corpus: Corpus, row: Row, signatures: Iterable[Signature]) -> list[Observation]:
    return _Observer(corpus, row.stream).one_row(row.number, signatures)


def observe_rows(corpus: Corpus, stream: Stream, rows: Iterable[int], signature: Signature) -> Iterator[Observation]:
    """In file order."""
    for _, observations in _Observer(corpus, stream).rows(dict.fromkeys(rows, (signature,))):
        yield from observations


def observe_hits(
    corpus: Corpus, stream: Stream, signature_rows: Mapping[Signature, Integers], report: Reporter = quietly
) -> list[Observation]:
    """In file order."""
    by_row: dict[int, Sequence[Signature]] = {}
    repeats: dict[tuple[int, Signature], tuple[Repeat, ...]] = {}
    for signature in sorted(signature_rows, key=attrgetter("is_fallback")):
        rows = signature_rows[signature].tolist()
        if len(rows) > FEW_ROWS and is_output(stream) and (kept := folded(stream, signature, rows)):
            rows = list(kept)
            repeats |= {(row, signature): own for row, own in kept.items() if own}
        shared = {row: (*by_row[row], signature) for row in by_row.keys() & rows} if by_row else {}
        by_row.update(zip(rows, repeat((signature,))))
        by_row |= shared
    observer, found, kinds = _Observer(corpus, stream), list[Observation](), stream.index.kinds
    for done, (row, observations) in enumerate(observer.rows(by_row), 1):
        if done % _REPORT_EVERY == 0:
            report(Progress(f"Reading {stream.file.name}", done, len(by_row)))
        # In wrapped text, the wording may start on the line above its trigger.
        is_complete = len(observations) == 1 == len(by_row[row])
        if not is_complete and row and kinds[row] == kinds[row - 1] == UNSTAMPED:
            tried = {*(seen.signature for seen in observations), *by_row.get(row - 1, ())}
            found += observer.one_row(row - 1, [signature for signature in by_row[row] if signature not in tried])
        if repeats:
            for seen in observations:
                seen.repeats = repeats.get((row, seen.signature), ())
        found += observations
    return found


def observe_row(corpus: Corpus, row: Row, use: Use | None = None) -> list[Observation]:
    """Everything that any signature, or any of one use, says about one row."""
    triggered = _signatures_triggered(corpus, row)
    return observe(corpus, row, [signature for signature in triggered if use in (None, signature.use)])
