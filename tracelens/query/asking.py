"""The messages of a selection, by themselves or beside a good run."""

from collections.abc import Callable

import numpy as np

from tracelens.diagnosis.analysis import Analysis
from tracelens.diagnosis.messages.baseline import Comparison, Run, compare
from tracelens.diagnosis.messages.census import Message
from tracelens.errors import TracelensError
from tracelens.hostlists import short_host
from tracelens.progress import Reporter
from tracelens.query.conditions import OfJob
from tracelens.query.scope import Scope
from tracelens.records.gists import MOST_GISTS, OTHER
from tracelens.records.templates import Templates

# Opens the good bundle, if one was given, and gives its warnings too.
OpenBaseline = Callable[[Reporter], tuple[Analysis, list[str]] | None]
# A bundle with more jobs is a cluster's, and its nodes are those that wrote logs.
_MOST_JOBS_OF_A_RUN = 10


def _nodes(analysis: Analysis, job: str | None, report: Reporter) -> set[str]:
    tables = analysis.tables
    jobs = tables.jobs_with_id(job, report) if job else tables.read(report).jobs if tables.are_cheap(report) else ()
    is_one_run = job or len(jobs) <= _MOST_JOBS_OF_A_RUN
    return {short_host(host) for each in jobs for host in each.hosts} if is_one_run else set()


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
            return Run(analysis.inquiry.census(report), rows, _nodes(analysis, self._job, report))
        if opened := self._open_baseline(report):
            self._of_baseline = [f"baseline: {warning}" for warning in opened[1]]
            return Run(opened[0].inquiry.census(report), None, _nodes(opened[0], None, report))
        return None

    def comparison(self, scope: Scope, report: Reporter) -> Comparison | None:
        """None if no good run was given. The bad run is the selection, less the good job."""
        good = self._good = self._good or self._good_run(report)
        if good is None:
            return None
        if self._latest is None or self._latest[0] is not scope:
            rows, job = scope.rows, scope.selection.job
            if good.rows is not None:
                rows = ~good.rows if rows is None else rows & ~good.rows
            nodes = _nodes(self._analysis, job, report) if job or not self._job else ()
            self._latest = scope, compare(Run(self._analysis.inquiry.census(report), rows, nodes), good)
        return self._latest[1]
