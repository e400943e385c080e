"""The messages of a selection, by themselves or beside a good run."""

from collections.abc import Callable

import numpy as np

from tracelens.diagnosis.analysis import Analysis
from tracelens.diagnosis.messages.baseline import Comparison, Run, compare
from tracelens.diagnosis.messages.census import Message
from tracelens.diagnosis.messages.voices import is_a_log
from tracelens.errors import TracelensError
from tracelens.hostlists import short_host
from tracelens.index.arrays import Mask
from tracelens.progress import Reporter
from tracelens.query.conditions import OfJob
from tracelens.query.scope import Scope
from tracelens.records.gists import MOST_GISTS, OTHER
from tracelens.records.templates import Templates
from tracelens.timeline.merge import rows_within

# Opens the good bundle, if one was given, and gives its warnings too.
OpenBaseline = Callable[[Reporter], tuple[Analysis, list[str]] | None]
# A bundle with more jobs is a cluster's, and its nodes are those that wrote logs.
_MOST_JOBS_OF_A_RUN = 10


def _whole_run(analysis: Analysis, rows: Mask | None, report: Reporter) -> Run:
    tables = analysis.tables
    jobs = tables.read(report).jobs if tables.are_cheap(report) else ()
    hosts = (host for job in jobs for host in job.hosts) if len(jobs) <= _MOST_JOBS_OF_A_RUN else ()
    return Run(analysis.inquiry.census(report), rows, set(map(short_host, hosts)))


def _run_of_job(analysis: Analysis, wanted: str, rows: Mask, report: Reporter) -> Run:
    """With all that its nodes logged while it ran, which mostly names no job."""
    census, ids, jobs = (
        analysis.inquiry.census(report),
        analysis.corpus.ids,
        analysis.tables.jobs_with_id(wanted, report),
    )
    nodes, spans = {short_host(host) for job in jobs for host in job.hosts}, [job.span for job in jobs if job.span]
    is_on_a_node, rows = np.array([voice.host in nodes for voice in census.voices.all], bool), rows.copy()
    streams = dict.fromkeys(stream for node in nodes for stream in analysis.nearby_lines.streams_of(node))
    for stream in filter(is_a_log, streams) if spans else ():
        meanwhile = rows_within(stream, min(start for start, _ in spans), max(end for _, end in spans))
        rows[ids.span(stream)] |= meanwhile & is_on_a_node[census.voices.of(stream, slice(None))]
    return Run(census, rows, nodes)


class Asking:
    def __init__(self, analysis: Analysis, baseline_job: str | None, open_baseline: OpenBaseline) -> None:
        self._analysis, self._job, self._open_baseline = analysis, baseline_job, open_baseline
        self._good: Run | None = None
        self._of_baseline: list[str] = []
        self._latest: tuple[Scope, Comparison] | None = None

    @property
    def warnings(self) -> list[str]:
        capped = f"there are over {MOST_GISTS:,} different messages; the later ones are counted as {OTHER}"
        return [*self._of_baseline, *[capped] * self._analysis.inquiry.is_capped]

    def templates(self, report: Reporter) -> Templates:
        return self._analysis.inquiry.census(report).templates

    def messages(self, scope: Scope, report: Reporter) -> list[Message]:
        return self._analysis.inquiry.census(report).messages(scope.rows)

    def _good_run(self, report: Reporter) -> Run | None:
        analysis = self._analysis
        if self._job:
            rows = OfJob(self._job).rows(analysis, np.ones(len(analysis.corpus.ids), bool), report)
            if not rows.any():
                raise TracelensError(f"--baseline-job: the bundle has no row of job {self._job}")
            return _run_of_job(analysis, self._job, rows, report)
        if opened := self._open_baseline(report):
            self._of_baseline = [f"baseline: {warning}" for warning in opened[1]]
            return _whole_run(opened[0], None, report)
        return None

    def _bad_run(self, scope: Scope, good: Run, report: Reporter) -> Run:
        rows, job = scope.rows, scope.selection.job
        if job and rows is not None:
            return _run_of_job(self._analysis, job, rows, report)
        if good.rows is None:
            return _whole_run(self._analysis, rows, report)
        return Run(good.census, ~good.rows if rows is None else rows & ~good.rows, ())

    def comparison(self, scope: Scope, report: Reporter) -> Comparison | None:
        """None if no good run was given. The bad run is the selection, less the good job."""
        good = self._good = self._good or self._good_run(report)
        if good is None:
            return None
        if self._latest is None or self._latest[0] is not scope:
            self._latest = scope, compare(self._bad_run(scope, good, report), good)
        return self._latest[1]
