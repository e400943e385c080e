"""Everything that is worked out about a whole bundle, each part once and only when it is first needed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from tracelens.diagnosis.chains import CHAIN_REACH, chain_through, is_link
from tracelens.diagnosis.crash_views import crash_views
from tracelens.diagnosis.crowds import Crowd, crowds_in, without_members
from tracelens.diagnosis.deaths import death_rows
from tracelens.diagnosis.engine import Diagnosis
from tracelens.diagnosis.explaining.wording import line_sentence, logged_text
from tracelens.diagnosis.finding import Evidence, Finding
from tracelens.diagnosis.incidents import Incident
from tracelens.diagnosis.jobs import job_rows
from tracelens.diagnosis.nearby import NearbyLines
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.observing import observe_hits, observe_row
from tracelens.diagnosis.signals import SignalMention, mention_in, mentions_in_arguments
from tracelens.diagnosis.skew import Skew, corrections, find_skews
from tracelens.diagnosis.stack_observations import observe_stacks
from tracelens.diagnosis.stack_repeats import StackFinder
from tracelens.diagnosis.stacks import Stack
from tracelens.index.arrays import Integers, Mask, distinct
from tracelens.index.cache import SMALLEST_FILE
from tracelens.index.stream import Row, Stream
from tracelens.lazy import cached_property
from tracelens.parsers.signatures import Scan, Signature, Use
from tracelens.parsers.stamps import HOUR, Dating
from tracelens.progress import Progress, Reporter, quietly
from tracelens.records.levels import Levels
from tracelens.scan.signatures import SignatureScanner
from tracelens.sources.addresses import Symbolizer
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.merge import Clock, rows_within
from tracelens.timeline.output_text import instants_among

if TYPE_CHECKING:
    from tracelens.diagnosis.history.tables import Tables
    from tracelens.diagnosis.messages.inquiry import Inquiry
    from tracelens.records.gist_cache import GistCache

_LIVES_KEPT = 4
_FILES_A_REPORT = 16
_USES_OF_TROUBLE = (None, Use.JOB_OF_TEXT)
# Longer than any reach within which one failure ends another.
_WINDOW_MARGIN = 2 * HOUR


def _in_causal_order(finding: Finding) -> Iterator[tuple[Stream, int]]:
    """A time for each of its streams: just before the next line that has one, and never before its cause."""
    instants = [piece.instant for piece in finding.evidence]
    cause = finding.reason.instant
    for at, piece in enumerate(finding.evidence):
        later = (each - 1 for each in instants[at + 1 :] if each is not None and (cause is None or each > cause))
        if (instant := next(later, cause and cause + 1)) is not None:
            yield piece.row.stream, instant
    if first := next(filter(None, instants), None):
        yield from ((row.stream, first - 1) for row in (*finding.rows, *(piece.row for piece in finding.evidence)))


class Analysis:
    def __init__(
        self,
        corpus: Corpus,
        symbolizer: Symbolizer,
        report: Reporter,
        window: tuple[int, int] | None,
        gist_cache: GistCache | None,
    ) -> None:
        """Trouble far outside the window between two instants is not looked at."""
        self.corpus, self._symbolizer, self.report = corpus, symbolizer, report
        self._window, self._gist_cache = window, gist_cache
        self.levels = Levels(corpus.ids)
        self._signal_candidates: Integers | None = None
        self._lives: dict[str, Mask] = {}

    @cached_property
    def nearby_lines(self) -> NearbyLines:
        return NearbyLines(self.corpus)

    def _near_window(self, stream: Stream, hits: Sequence[Integers]) -> Sequence[Integers]:
        if self._window is None or not any(map(len, hits)) or not stream.has_dating(Dating.FULL):
            return hits
        is_near = rows_within(stream, self._window[0] - _WINDOW_MARGIN, self._window[1] + _WINDOW_MARGIN)
        return [rows[is_near[rows]] for rows in hits]

    @cached_property
    def _observations_and_crowds(self) -> tuple[list[Observation], list[Crowd]]:
        observations: list[Observation] = []
        crowds: list[Crowd] = []
        for done, stream in enumerate(self.corpus.streams):
            if done % _FILES_A_REPORT == 0:
                self.report(Progress("Looking for trouble", done, len(self.corpus.streams)))
            hits = {each: rows for each, rows in stream.signature_rows.items() if each.use in _USES_OF_TROUBLE}
            if self._window:
                hits = dict(zip(hits, self._near_window(stream, list(hits.values())), strict=True))
            if hits:
                own = crowds_in(self.corpus, stream, hits)
                observations += observe_hits(self.corpus, stream, without_members(hits, own), self.report)
                crowds += own
        return observations, crowds

    @cached_property
    def trouble(self) -> list[Observation]:
        observations, crowds = self._observations_and_crowds
        return [*observations, *(seen for crowd in crowds for seen in crowd.observed())]

    @cached_property
    def stacks(self) -> list[Stack]:
        """In file order."""
        stacks: list[Stack] = []
        finder = StackFinder(self.corpus, self._symbolizer)
        for done, loaded in enumerate(self.corpus.files):
            if done % _FILES_A_REPORT == 0 or (loaded.file.content and loaded.file.content.size >= SMALLEST_FILE):
                self.report(Progress("Reading stacks", done, len(self.corpus.files)))
            found: list[Stack] = []
            for stream in loaded.streams:
                if len(stream.trace_rows):
                    found += finder.stacks(stream, self._near_window(stream, [stream.trace_rows])[0])
            stacks += sorted(found, key=attrgetter("line"))
        return stacks

    @cached_property
    def stacks_by_row(self) -> dict[Row, list[Stack]]:
        by_row = defaultdict(list)
        for stack in self.stacks:
            by_row[stack.row].append(stack)
        return dict(by_row)

    def _routine_signal_hits(self, report: Reporter, among: Mask | None) -> dict[Stream, dict[Signature, Integers]]:
        corpus = self.corpus
        scanner = SignatureScanner(
            [signature for signature in corpus.catalog.signatures if signature.scan is Scan.SIGNALS]
        )
        streams = [stream for stream in corpus.streams if not stream.file.is_reference]
        if among is None:
            return scanner.scan(streams, "Looking for signals", report)
        wanted = {stream: among[corpus.ids.span(stream)] for stream in streams}
        return {
            stream: {signature: rows[wanted[stream][rows]] for signature, rows in hits.items()}
            for stream, hits in scanner.scan(streams, "Looking for signals", report, wanted).items()
        }

    def signals(self, among: Mask | None) -> list[SignalMention]:
        """Routine lines outside `among` are left out."""
        corpus, observations = self.corpus, list(self.trouble)
        hits = self._routine_signal_hits(self.report, among)
        for done, (stream, own) in enumerate(hits.items()):
            self.report(Progress("Reading signals", done, len(hits)))
            observations += observe_hits(corpus, stream, own, self.report)
        mentions = [mention for seen in observations if (mention := mention_in(corpus, seen))]
        return mentions + [mention for stack in self.stacks for mention in mentions_in_arguments(corpus, stack)]

    def signal_candidates(self, report: Reporter) -> Integers:
        """The ids of the rows that may mention a signal, none of them parsed for the purpose."""
        if self._signal_candidates is None:
            ids = self.corpus.ids
            rows = [*(seen.row for seen in self.trouble if seen.match.signal_role), *self.stacks_by_row]
            parts = [np.array(list(map(ids.id_of, rows)), np.int64)]
            for stream, hits in self._routine_signal_hits(report, None).items():
                for own in hits.values():
                    # In wrapped text, the wording may start on the line above its trigger.
                    above = own[(own > 0) & (stream.index.kinds[own] == 0)] - 1
                    parts += [own + ids.span(stream).start, above + ids.span(stream).start]
            self._signal_candidates = distinct(np.concatenate(parts))
        return self._signal_candidates

    def life_of(self, job: str, report: Reporter = quietly) -> Mask:
        if (life := self._lives.get(job)) is None:
            life = job_rows(self.corpus, self.nearby_lines, self.stacks, job, report)
            self._lives = dict([*self._lives.items(), (job, life)][-_LIVES_KEPT:])
        return life

    @cached_property
    def skews(self) -> list[Skew]:
        return find_skews(self.corpus)

    @property
    def clock_corrections(self) -> dict[Clock, int]:
        return corrections(self.corpus, self.skews)

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        observations, crowds = self._observations_and_crowds
        observations = [*observations, *observe_stacks(self.corpus, self.stacks)]
        self.report(Progress("Looking for causes"))
        return Diagnosis(self.corpus, self.nearby_lines, observations, crowds)

    @property
    def incidents(self) -> list[Incident]:
        return self._diagnosis.incidents

    @property
    def diagnosed_incidents(self) -> list[Incident]:
        """Without the lone ones, which have no host and no output."""
        return self._diagnosis.diagnosed

    @cached_property
    def inquiry(self) -> Inquiry:
        from tracelens.diagnosis.messages.inquiry import Inquiry  # most runs make none

        return Inquiry(self, self._gist_cache)

    @cached_property
    def death_rows(self) -> frozenset[Row]:
        return death_rows(self.incidents, self.stacks)

    @cached_property
    def crash_views(self) -> dict[Stack, tuple[Stack, ...]]:
        return crash_views(self.incidents)

    @cached_property
    def tables(self) -> Tables:
        from tracelens.diagnosis.history.tables import Tables  # most runs make none

        return Tables(self.corpus, self.diagnosed_incidents, self._diagnosis.lone)

    def findings_of(self, incidents: Sequence[Incident], skews: Sequence[Skew]) -> list[Finding]:
        return self._diagnosis.findings(incidents, skews)

    @cached_property
    def findings(self) -> list[Finding]:
        return self.findings_of(self.incidents, self.skews)

    @cached_property
    def places(self) -> dict[Stream, Integers]:
        """A job's output or a debugger's has no times, but the finding that it is evidence for may."""
        undated = {stream for stream in self.corpus.streams if not stream.has_dating(Dating.FULL)}
        parts = {stream: each.streams for each in self.corpus.files if len(each.streams) > 1 for stream in each.streams}
        # The prose around a ticket's pasted logs is of no one time, and is moved only if it has the reason.
        prose = {stream for stream in parts if stream.job_of_output is None}
        places: dict[Stream, int] = {}
        for finding in self.findings if undated else ():
            for stream, instant in _in_causal_order(finding):
                if stream in undated and (stream not in prose or stream is finding.reason.row.stream):
                    places.setdefault(stream, instant)
        return {
            stream: instants_among(stream, () if stream in prose else parts.get(stream, ()), place)
            for stream, place in places.items()
        }

    def chain(self, row: Row) -> list[Evidence]:
        """The signal chain that a row is part of, from whoever asked to whoever died."""
        link = next(filter(is_link, observe_row(self.corpus, row)), None)
        if link is None or link.instant is None:
            return []
        start, end = link.instant - 2 * CHAIN_REACH, link.instant + 2 * CHAIN_REACH
        trouble = [seen for seen in self.trouble if is_link(seen) and start <= (seen.instant or 0) <= end]
        hosts = {link.host, *(seen.host for seen in trouble if link.job and seen.job == link.job)}
        pool = [*trouble, *filter(is_link, self.nearby_lines.observations(hosts, start, end))]
        return [
            Evidence(seen.row, seen.line, logged_text(seen), line_sentence(seen)) for seen in chain_through(link, pool)
        ]
