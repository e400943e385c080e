"""The part of a bundle that a selection leaves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tracelens.diagnosis.analysis import Analysis
from tracelens.diagnosis.entities import host_names
from tracelens.diagnosis.finding import Finding
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.signals import SignalMention
from tracelens.diagnosis.stacks import Stack
from tracelens.index.arrays import Mask
from tracelens.index.stream import Row
from tracelens.lazy import cached_property
from tracelens.options import Selection
from tracelens.progress import Reporter
from tracelens.query.conditions import Subject
from tracelens.query.filtering import condition_of

if TYPE_CHECKING:
    from tracelens.diagnosis.history.job import Job
    from tracelens.diagnosis.history.node_table import Node


def _subject(pieces: Sequence[Sequence[Row]], lines: Sequence[Observation]) -> Subject:
    def with_rows(rows: Sequence[Row]) -> Subject:
        writers, daemons = zip(*(stream.writer(number) for stream, number in rows), strict=True)
        return Subject(rows, hosts or writers, [*programs, *daemons], jobs, signals, split)

    def split() -> Iterator[Subject]:
        return (replace(with_rows(rows), pieces=None) for rows in pieces)

    hosts = [host for seen in lines for host in host_names(seen.failed_host)]
    jobs = [job for seen in lines for job in seen.jobs]
    programs = [seen.program for seen in lines]
    named = filter(None, (seen.match.signal for seen in lines))
    signals = [spelling for signal in named for spelling in (signal.name, signal.number)]
    return with_rows([row for rows in pieces for row in rows])


def _subject_of_lines(lines: Sequence[Observation]) -> Subject:
    return _subject([seen.stack.rows if seen.stack else [seen.row] for seen in lines], lines)


def _subject_of_jobs(
    jobs: Sequence[Job], hosts: Sequence[str], more_rows: Sequence[Row], span: tuple[int, int] | None
) -> Subject:
    rows = [*more_rows, *(row for job in jobs for row in job.rows)]
    whole = Subject(
        rows,
        hosts,
        [stream.writer(number)[1] for stream, number in rows],
        [each for job in jobs for each in job.ids],
        [job.signal for job in jobs],
        users=[each for job in jobs for each in (job.user, job.uid)],
        span=span,
        has_all_hosts=True,
    )
    if span is None:
        return whole
    # `time>T` is `not time<=T`, and keeps what lasts beyond T.
    return replace(whole, pieces=lambda: (replace(whole, span=(end, end)) for end in span))


class Scope:
    def __init__(self, analysis: Analysis, selection: Selection, report: Reporter) -> None:
        self._analysis, self._ids, self._report = analysis, analysis.corpus.ids, report
        self.selection, self._condition = selection, condition_of(selection)
        self.is_everything = not self._condition.parts

    @cached_property
    def matching(self) -> Mask | None:
        """None stands for all rows."""
        if self.is_everything:
            return None
        return self._condition.rows(self._analysis, np.ones(len(self._ids), bool), self._report)

    @cached_property
    def rows(self) -> Mask | None:
        """The matching ones with their context, which is counted in their own file as grep does."""
        matching, reach = self.matching, self.selection.context
        if matching is None or not reach:
            return matching
        mask = matching.copy()
        for span in map(self._ids.span, self._ids.streams):
            own, covered = mask[span], 0
            while covered < min(reach, len(own)):
                step = min(covered + 1, reach - covered, len(own) - 1) or 1
                before = own.copy()
                own[step:] |= before[:-step]
                own[:-step] |= before[step:]
                covered += step
        return mask

    def _holds(self, subject: Subject) -> bool:
        return self._condition.holds(self._analysis, subject)

    @cached_property
    def stacks(self) -> list[Stack]:
        return [
            stack
            for stack in self._analysis.stacks
            if self.is_everything or self._holds(Subject(stack.rows, [stack.host], [stack.program]))
        ]

    def signals(self) -> list[SignalMention]:
        def is_selected(mention: SignalMention) -> bool:
            jobs = [mention.job] if mention.job else []
            return self._holds(Subject([mention.row], [mention.host], [mention.daemon], jobs, [mention.name]))

        mentions = self._analysis.signals(self._condition.skimmed(self._analysis, self._report))
        return mentions if self.is_everything else list(filter(is_selected, mentions))

    @cached_property
    def findings(self) -> list[Finding]:
        """Incidents are selected before they are grouped, so one job of a thousand gets a finding of its own."""
        analysis = self._analysis
        if self.is_everything:
            return analysis.findings

        incidents = [each for each in analysis.incidents if self._holds(_subject_of_lines(each.observations))]
        skews = [
            skew
            for skew in analysis.skews
            if self._holds(_subject([[skew.proof.first.row, skew.proof.second.row]], ()))
        ]
        if len(incidents) == len(analysis.incidents) and len(skews) == len(analysis.skews):
            return analysis.findings
        return analysis.findings_of(incidents, skews)

    def jobs(self, report: Reporter) -> Sequence[Job]:
        """By id."""
        tables, wanted = self._analysis.tables, self.selection.job
        jobs = tables.jobs_with_id(wanted, report) if wanted else tables.read(report).jobs
        if self.is_everything:
            return jobs
        return [job for job in jobs if self._holds(_subject_of_jobs([job], job.hosts, (), job.span))]

    def nodes(self, report: Reporter) -> list[Node]:
        """By name, with the selected jobs and findings. A node is there at all times."""
        from tracelens.diagnosis.history.node_table import with_jobs  # most runs make no table

        tables = self._analysis.tables.read(report)
        if self.is_everything:
            return with_jobs(tables.nodes, tables.jobs, self.findings)
        nodes, span = with_jobs(tables.nodes, self.jobs(report), self.findings), self._analysis.corpus.span

        def is_selected(node: Node) -> bool:
            rows = [*(change.row for change in node.changes), *(finding.place.row for finding in node.findings)]
            return self._holds(_subject_of_jobs(node.jobs, [node.host], rows, span))

        return list(filter(is_selected, nodes))

    def why_empty(self) -> str:
        if self.is_everything:
            return "The bundle holds no text."
        parts = self._condition.parts
        for part in parts:
            if len(parts) == 1 or not part.rows(self._analysis, np.ones(len(self._ids), bool), self._report).any():
                instead = part.alternatives(self._analysis)
                return f"No row matches {part.text}" + (f": {instead}." if instead else ".")
        return f"No row matches all of these, though some match each: {', '.join(part.text for part in parts)}."
