"""The commands' output with --json."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from json.encoder import encode_basestring
from typing import Any

from tracelens.diagnosis.tree import Branch
from tracelens.export import converting
from tracelens.export.event_lines import event_lines
from tracelens.investigation import Investigation
from tracelens.records.batch import Batch

LINES_A_BLOCK = 512
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=vars)
# Valid JSON, but a terminal obeys C1 controls, some readers split lines at U+2028, and UTF-8 has no surrogates.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
BY_THE_BLOCK = ("events", "templates", "signals", "jobs")


def _branch(branch: Branch) -> dict[str, object]:
    return {
        "file": branch.example.file,
        "line": branch.example.frame_lines[branch.frame],
        "depth": branch.depth,
        "function": branch.function,
        "count": branch.count,
        "ranks": branch.ranks,
        "hosts": branch.hosts,
        "pids": branch.pids,
    }


def json_lines(command: str, investigation: Investigation, items: Iterable[Any]) -> Iterator[str]:
    def message(item: Any) -> object:
        return converting.message(item, investigation.statement_of(item))

    converters: dict[str, Callable[[Any], object]] = {
        "events": converting.event,
        "stacks": lambda stack: converting.stack(stack, investigation.locate(stack)),
        "tree": _branch,
        "signals": converting.signal_fields,
        "findings": lambda finding: converting.finding(finding, investigation.leads(finding)),
        "messages": message,
        "rarest": message,
        "jobs": converting.job_fields,
        "groups": lambda group: {"key": group.key, "jobs": len(group.members), "failed": group.failed},
        "nodes": converting.node,
        "info": converting.file_info,
    }
    for line in map(_ENCODER.encode, map(converters[command], items)):
        yield safe(line)


def _flat_blocks(objects: Iterator[dict[str, Any]]) -> Iterator[str]:
    """For objects with the same keys, which hold only texts, whole numbers and None. They are encoded by column."""
    while some := list(islice(objects, LINES_A_BLOCK)):
        template = "{" + ", ".join(f'"{key}": %s' for key in some[0]) + "}"
        columns = map(_encoded, zip(*map(dict.values, some), strict=True))
        yield safe("\n".join(map(template.__mod__, zip(*columns, strict=True))))


def _encoded(column: tuple[Any, ...]) -> Iterable[object]:
    written: dict[str | None, str] = {value: encode_basestring(value) for value in set(column) if type(value) is str}
    written[None] = "null"
    return map(written.get, column, column)


def json_blocks(command: str, investigation: Investigation, items: Iterable[Any]) -> Iterator[str]:
    """What json_lines gives for a whole listing of which there may be very many lines, with many in each text."""
    if command == "events":
        return _event_blocks(investigation, event_lines)
    if command == "templates":
        return _event_blocks(investigation, partial(_with_templates, investigation))
    if command == "signals":
        return _flat_blocks(map(converting.signal_fields, items))
    from tracelens.diagnosis.history.job_table import JobTable  # most runs make none
    from tracelens.export.job_lines import job_blocks

    if isinstance(items, JobTable):
        return map(safe, job_blocks(items, LINES_A_BLOCK))
    return _flat_blocks(map(converting.job_fields, items))


def _with_templates(investigation: Investigation, batch: Batch) -> list[str | None]:
    ids = investigation.templates().ids_in(investigation.corpus.ids, batch)
    return [line and f'{line[:-1]}, "template": "{own}"}}' for line, own in zip(event_lines(batch), ids, strict=True)]


def _event_blocks(investigation: Investigation, lines_of: Callable[[Batch], list[str | None]]) -> Iterator[str]:
    for lines in investigation.rows().converted(lines_of):
        for start in range(0, len(lines), LINES_A_BLOCK):
            yield safe("\n".join(lines[start : start + LINES_A_BLOCK]))


def safe(text: str) -> str:
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", text)
