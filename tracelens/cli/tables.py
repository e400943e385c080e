"""The commands' readable output. Each function yields lines and prints nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any

from tracelens.diagnosis.finding import Finding, finding_lines
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.node_table import Node
from tracelens.diagnosis.messages.census import Message
from tracelens.diagnosis.signals import SignalMention
from tracelens.diagnosis.stacks import Stack
from tracelens.diagnosis.tree import Branch
from tracelens.index.moments import Moment
from tracelens.index.stream import Event
from tracelens.investigation import Investigation
from tracelens.parsers.text import visible
from tracelens.views import job_rows, message_rows
from tracelens.views.files import FileInfo
from tracelens.views.frames import trace_lines

# Column widths are taken from this many rows, so that the rest can stream.
_MEASURED_ROWS = 2000
_UNKNOWN = "-"
_WIDEST_JOB_CELL = 24


def _time(moment: Moment | None) -> str:
    return moment.isoformat().replace("T", " ") if moment else _UNKNOWN


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Further lines of the last cell are indented under it."""
    cells = ([_UNKNOWN if cell is None else str(cell) for cell in row] for row in rows)
    measured = list(islice(cells, _MEASURED_ROWS))
    if not measured:
        return
    widths = [max(len(visible(row[column])) for row in (header, *measured)) for column in range(len(header) - 1)]
    for row in chain([header], measured, cells):
        lead = "".join(visible(cell).ljust(width) + "  " for cell, width in zip(row, widths, strict=False))
        for number, line in enumerate(row[-1].split("\n")):
            yield (" " * len(lead) if number else lead) + line


def _events(events: Iterable[Event]) -> Iterator[str]:
    rows = ((_time(e.time), e.host, e.daemon or e.format, e.level, e.message) for e in events)
    return _table(("TIME", "HOST", "DAEMON", "LEVEL", "MESSAGE"), rows)


def _events_and_templates(pairs: Iterable[tuple[Event, str]]) -> Iterator[str]:
    rows = ((_time(e.time), e.host, e.daemon or e.format, e.level, template, e.message) for e, template in pairs)
    return _table(("TIME", "HOST", "DAEMON", "LEVEL", "TEMPLATE", "MESSAGE"), rows)


def _messages(messages: Sequence[Message], investigation: Investigation) -> Iterator[str]:
    comparison = investigation.comparison()

    def cells(message: Message) -> tuple[object, ...]:
        counts = (message.count, message.baseline_count) if comparison else (message.count,)
        text = message.text
        if statement := investigation.statement_of(message):
            text += f"\n{statement.path}:{statement.line}"
        return message.id, *counts, message_rows.hosts_cell(message), message.daemon, text

    lines = _table(("ID", "COUNT", *["GOOD"] * bool(comparison), "HOSTS", "DAEMON", "MESSAGE"), map(cells, messages))
    if comparison:
        yield "New or far more frequent in the bad run"
        yield from (f"  {line}" for line in (lines if messages else ["Nothing."]))
        yield from ("", *message_rows.comparison_lines(comparison))
        if investigation.options.baseline_job and not investigation.options.selection.job:
            yield from ("", "The bad run here is all but the good job. --job ID compares one job with it.")
    elif messages:
        yield from chain(lines, ("", message_rows.message_totals(messages)))


def _signals(mentions: Sequence[SignalMention]) -> Iterator[str]:
    header = ("TIME", "HOST", "DAEMON", "SIGNAL", "ROLE", "SENDER", "TARGET", "JOB", "WHERE")
    rows = (
        (
            _time(m.time),
            m.host,
            m.daemon,
            m.name or m.number,
            m.role,
            m.sender_pid,
            m.target_pid,
            m.job,
            f"{m.file}:{m.line}",
        )
        for m in mentions
    )
    yield from _table(header, rows)
    meanings = dict.fromkeys(f"{mention.name or 'Signal'}: {mention.meaning}" for mention in mentions)
    yield from ["", *meanings] if meanings else []


def _stacks(stacks: Iterable[Stack], investigation: Investigation) -> Iterator[str]:
    for number, stack in enumerate(stacks):
        yield from [""] * bool(number)
        yield from trace_lines(stack, investigation.locate(stack))


def _tree(branches: Iterable[Branch]) -> Iterator[str]:
    return (f"{branch.text}  {branch.members}".rstrip() for branch in branches)


def _findings(findings: Iterable[Finding], investigation: Investigation) -> Iterator[str]:
    for number, finding in enumerate(findings):
        yield from [""] * bool(number)
        yield from finding_lines(finding, investigation.leads(finding))


def _narrowed(cell: str) -> str:
    return cell if len(cell) <= _WIDEST_JOB_CELL else cell[: _WIDEST_JOB_CELL - 1] + "…"


def _padded(heading: str, cells: Sequence[str]) -> Iterator[str]:
    if max(map(len, cells)) > _WIDEST_JOB_CELL or not "".join(cells).isprintable():
        cells = [visible(_narrowed(cell)) for cell in cells]
    return map(str.ljust, chain([heading], cells), repeat(max(map(len, (heading, *cells[:_MEASURED_ROWS])))))


def _jobs(jobs: Sequence[Job]) -> Iterator[str]:
    """There may be very many, so they are laid out by the column."""
    if not jobs:
        return iter(())
    *columns, verdicts = job_rows.job_columns(jobs)
    rows = zip(*map(_padded, job_rows.JOB_COLUMNS, columns), (job_rows.JOB_COLUMNS[-1], *verdicts), strict=True)
    return chain(map("  ".join, rows), ("", *job_rows.array_lines(jobs), job_rows.job_totals(jobs)))


def _groups(groups: Sequence[job_rows.JobGroup]) -> Iterator[str]:
    return _table(("JOBS", "FAILED", "KEY"), ((len(group.members), group.failed, group.key) for group in groups))


def _nodes(nodes: Sequence[Node]) -> Iterator[str]:
    yield from _table(job_rows.NODE_COLUMNS, map(job_rows.node_cells, nodes))
    if nodes:
        yield from ("", *(node.remark for node in nodes if node.remark), job_rows.node_totals(nodes))


def _info(files: Sequence[FileInfo]) -> Iterator[str]:
    header = ("FILE", "FORMAT", "HOST", "DAEMON", "RECORDS", "FIRST", "LAST")
    rows = ((f.file, f.format, f.host, f.daemon, f.records, _time(f.first), _time(f.last)) for f in files)
    lines = _table(header, rows)
    yield from islice(lines, 1)
    for info in files:
        yield next(lines)
        yield from [f"    skipped: {info.skipped}"] * bool(info.skipped)
        yield from (f"    {sentence}" for sentence in info.assumed)


def result_lines(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Of a query."""
    lines = _table(columns, rows)
    return map(visible, chain([next(lines, "No rows.")], lines))


def _nothing(command: str, investigation: Investigation, words: str) -> str:
    return f"{words} {investigation.why_no_findings()}" if command == "findings" else words


def table_lines(command: str, investigation: Investigation, items: Iterable[Any], is_sequel: bool) -> Iterator[str]:
    """A sequel goes on from an earlier table, while a bundle is followed."""
    tables: dict[str, tuple[Callable[[Any], Iterator[str]], str]] = {
        "events": (_events, "No timestamped records."),
        "signals": (_signals, "No signals."),
        "stacks": (lambda stacks: _stacks(stacks, investigation), "No stacks."),
        "tree": (_tree, "No stacks."),
        "findings": (lambda findings: _findings(findings, investigation), "No findings."),
        "messages": (lambda messages: _messages(messages, investigation), "No messages."),
        "rarest": (lambda messages: _messages(messages, investigation), "No messages."),
        "templates": (_events_and_templates, "No timestamped records."),
        "jobs": (_jobs, "No jobs."),
        "groups": (_groups, "No jobs."),
        "nodes": (_nodes, "No nodes."),
        "info": (_info, "No files."),
    }
    table, when_empty = tables[command]
    if command == "findings" and not is_sequel and (job := investigation.options.selection.job):
        yield from map(visible, (*job_rows.answer_lines(job, investigation.jobs_with_id(job)), ""))
    lines = table(items)
    first = next(lines, None)
    if first is None:
        if not investigation.options.follow:
            yield visible(investigation.why_empty() or _nothing(command, investigation, when_empty))
    else:
        has_header = command in ("events", "signals")
        yield from map(visible, chain([first] if not is_sequel else [] if has_header else ["", first], lines))
