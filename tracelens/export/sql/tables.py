"""The tables, their columns, and the rows of all but `events`."""

import json
from collections.abc import Callable, Collection, Iterator

from tracelens.diagnosis.history.job_table import JobTable
from tracelens.export import converting
from tracelens.export.job_lines import job_blocks
from tracelens.investigation import Investigation
from tracelens.progress import Reporter
from tracelens.sources.locator import Location

_NUMBERS = (
    "line pid exit_code attempts outages failed_jobs count rank number target_pid sender_pid "
    "stack_line index printed_line source_line"
)
_TYPES = {
    **dict.fromkeys(_NUMBERS.split(), "BIGINT"),
    **dict.fromkeys(("time", "last_time", "start", "end", "since", "first", "last"), "TIMESTAMP"),
    **dict.fromkeys(("jobs", "unknown", "next"), "VARCHAR[]"),
    "evidence": "STRUCT(file VARCHAR, line BIGINT, text VARCHAR, why VARCHAR)[]",
}
_COLUMNS = {
    "events": "file line time utc_offset format host daemon pid level jobs message template",
    "jobs": "file line job user name hosts start end state exit_code signal attempts cause verdict output",
    "nodes": "host state reason since outages jobs failed_jobs findings",
    "findings": "file line kind title confidence blame count time last_time program host hosts pid job jobs user "
    "signal rank function signature evidence unknown next",
    "signals": "file line time name number role target_pid sender_pid job daemon host meaning",
    "frames": "file line stack_line dialect program pid host thread time signal index address function symbol module "
    "offset printed_file printed_line source source_line",
    "messages": "file line template text count hosts daemon level first last source source_line",
}
# By table, the type of each column.
TABLES = {table: {name: _TYPES.get(name, "VARCHAR") for name in names.split()} for table, names in _COLUMNS.items()}
TABLES["nodes"] |= {"jobs": "BIGINT", "findings": "BIGINT"}
_encode = json.JSONEncoder(ensure_ascii=False, default=vars).encode
_LINES_A_BLOCK = 512


def _frames(investigation: Investigation, needs_source: bool) -> Iterator[dict[str, object]]:
    for stack in investigation.stacks():
        whole = converting.stack(
            stack, investigation.locate(stack) if needs_source else [Location()] * len(stack.frames)
        )
        own = vars(whole) | {"frames": None, "stack_line": whole.line}
        for frame, line in zip(whole.frames, stack.frame_lines, strict=True):
            printed = {"printed_file": frame.file, "printed_line": frame.line, "file": whole.file, "line": line}
            yield own | vars(frame) | printed


def json_rows(table: str, columns: Collection[str], investigation: Investigation, report: Reporter) -> Iterator[str]:
    """An object for each row. It has at least these columns."""
    scope, needs_source = investigation.scope(report), "source" in columns or "source_line" in columns
    if table == "jobs" and isinstance(jobs := scope.jobs(report), JobTable):
        return (line for block in job_blocks(jobs, _LINES_A_BLOCK) for line in block.split("\n"))
    rows: dict[str, Callable[[], Iterator[object]]] = {
        "jobs": lambda: map(converting.job_fields, scope.jobs(report)),
        "nodes": lambda: map(converting.node, scope.nodes(report)),
        "findings": lambda: (converting.finding(each, ()) for each in scope.findings),
        "signals": lambda: map(converting.signal_fields, scope.signals()),
        "frames": lambda: _frames(investigation, needs_source),
        "messages": lambda: (
            converting.message(each, investigation.statement_of(each) if needs_source else None)
            for each in investigation.asking.messages(scope, report)
        ),
    }
    return map(_encode, rows[table]())
