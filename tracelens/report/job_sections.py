"""A report's jobs and nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.node_table import Node
from tracelens.parsers.history import JobState
from tracelens.parsers.text import counted
from tracelens.views import job_rows

_MOST_ROWS = 40
_MOST_SENTENCES = 10


@dataclass(frozen=True, slots=True)
class TableSection:
    """Its cells are aligned only when they are written, since an alias has another length than the name."""

    heading: str
    sentences: tuple[str, ...]
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]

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
    return TableSection("Jobs", tuple(sentences), job_rows.JOB_COLUMNS, rows)


def _nodes(nodes: Sequence[Node]) -> TableSection:
    notable = [node for node in nodes if not node.is_up or node.outages or node.failed_jobs or node.findings]
    notable.sort(key=lambda node: (node.is_up, node.remark is None))
    sentences = [job_rows.node_totals(nodes), *[node.remark for node in nodes if node.remark][:_MOST_SENTENCES]]
    if len(notable) > _MOST_ROWS:
        sentences.append(f"Listed are {_MOST_ROWS} of {counted(len(notable), 'node')} that had trouble")
    rows = tuple(map(job_rows.node_cells, notable[:_MOST_ROWS]))
    return TableSection("Nodes", tuple(sentences), job_rows.NODE_COLUMNS, rows)


def table_sections(jobs: Sequence[Job], nodes: Sequence[Node]) -> Iterator[TableSection]:
    if jobs:
        yield _jobs(jobs)
    if nodes:
        yield _nodes(nodes)
