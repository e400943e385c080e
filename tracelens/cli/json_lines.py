"""The commands' output with --json."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from tracelens.diagnosis.tree import Branch
from tracelens.export import converting
from tracelens.export.event_lines import event_lines
from tracelens.investigation import Investigation

LINES_A_BLOCK = 512
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=vars)
# Valid JSON, but a terminal obeys C1 controls, some readers split lines at U+2028, and UTF-8 has no surrogates.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_FLAT: dict[str, Callable[[Any], dict[str, Any]]] = {"signals": converting.signal_fields, "jobs": converting.job_fields}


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
    converters: dict[str, Callable[[Any], object]] = {
        "events": converting.event,
        "stacks": lambda stack: converting.stack(stack, investigation.locate(stack)),
        "tree": _branch,
        "findings": converting.finding,
        "groups": lambda group: {"key": group.key, "jobs": len(group.members), "failed": group.failed},
        "nodes": converting.node,
        "info": converting.file_info,
    }
    if command in _FLAT:
        yield from _flat_lines(map(_FLAT[command], items))
        return
    for line in map(_ENCODER.encode, map(converters[command], items)):
        yield _safe(line)


def _flat_lines(objects: Iterator[dict[str, Any]]) -> Iterator[str]:
    """For objects that start with "file" and hold no others. A call of the encoder costs as much as one of them."""
    while some := list(islice(objects, LINES_A_BLOCK)):
        # In a string, the quotation marks would be escaped.
        yield from _safe(_ENCODER.encode(some)[1:-1].replace('}, {"file": ', '}\n{"file": ')).split("\n")


def event_blocks(investigation: Investigation) -> Iterator[str]:
    """What json_lines gives for all events, with many lines in each text."""
    for lines in investigation.rows().converted(event_lines):
        for start in range(0, len(lines), LINES_A_BLOCK):
            yield _safe("\n".join(lines[start : start + LINES_A_BLOCK]))


def _safe(text: str) -> str:
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", text)
