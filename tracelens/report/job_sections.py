"""A report's jobs and nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.node_table import Node
from tracelens.parsers.history import JobState
from tracelens.parsers.text import counted
from tracelens.progress import quietly
from tracelens.views import job_rows
from tracelens.views.timeline_view import TimelineView

_MOST_ROWS = 40
_MOST_SENTENCES = 10


@dataclass(frozen=True, slots=True)
class TableSection:
    """Its cells are aligned only when they are written, since an alias has another length than the name."""

    heading: str
    sentences: tuple[str, ...]
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    # For redaction: in a cell, no word beside a name says what it is.
    users: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        rows = [self.columns, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _jobs(jobs: Sequence[Job]) -> TableSection:
    notable = [job for job in jobs if job.state is not JobState.COMPLETED or job.cause or len(jobs) == 1]
    sentences = [job_rows.job_totals(jobs), *list(job_rows.array_lines(jobs))[:_MOST_SENTENCES]]
    if len(notable) > _MOST_ROWS:
        sentences.append(f"Listed are the last {_MOST_ROWS} of {counted(len(notable), 'job')} that did not end well")
    rows = tuple(map(job_rows.job_cells, notable[-_MOST_ROWS:]))
    users = {user.partition("@")[0] for job in jobs for user in (job.user, job.stopped_by) if user}
    names = tuple(sorted(user for user in users if not user.isdigit()))
    hosts = tuple(sorted({host for job in jobs for host in job.hosts}))
    return TableSection("Jobs", tuple(sentences), job_rows.JOB_COLUMNS, rows, names, hosts)


def _nodes(nodes: Sequence[Node]) -> TableSection:
    notable = [node for node in nodes if not node.is_up or node.outages or node.failed_jobs or node.findings]
    notable.sort(key=lambda node: (node.is_up, node.remark is None))
    sentences = [job_rows.node_totals(nodes), *[node.remark for node in nodes if node.remark][:_MOST_SENTENCES]]
    if len(notable) > _MOST_ROWS:
        sentences.append(f"Listed are {_MOST_ROWS} of {counted(len(notable), 'node')} that had trouble")
    rows = tuple(map(job_rows.node_cells, notable[:_MOST_ROWS]))
    return TableSection(
        "Nodes", tuple(sentences), job_rows.NODE_COLUMNS, rows, hosts=tuple(node.host for node in nodes)
    )


def table_sections(timeline_view: TimelineView) -> Iterator[TableSection]:
    are_cheap = timeline_view.analysis.tables.are_cheap(quietly)
    if not are_cheap and not timeline_view.settings.selection.job:
        yield TableSection("Jobs", ("They are too many for a report; `tracelens jobs` lists them",), (), ())
    elif jobs := timeline_view.jobs(quietly):
        yield _jobs(jobs)
    if are_cheap and (nodes := timeline_view.nodes(quietly)):
        yield _nodes(nodes)
