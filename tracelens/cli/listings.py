"""What each listing command lists, once or as the bundle grows."""

import time
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any

from tracelens.index.stream import Event, Row
from tracelens.investigation import Investigation
from tracelens.query.following import Printed
from tracelens.records.batch import Batch


def _events_and_templates(investigation: Investigation) -> Iterator[tuple[Event, str]]:
    ids, templates = investigation.corpus.ids, investigation.templates()

    def pairs(batch: Batch) -> list[tuple[Event, str] | None]:
        return [
            (event, own) if event else None
            for event, own in zip(batch.events(), templates.ids_in(ids, batch), strict=True)
        ]

    for some in investigation.rows().converted(pairs):
        yield from some


LISTINGS: dict[str, Callable[[Investigation], Iterable[Any]]] = {
    "events": Investigation.events,
    "stacks": Investigation.stacks,
    "tree": Investigation.stack_tree,
    "signals": Investigation.signals,
    "findings": Investigation.findings,
    "jobs": Investigation.jobs,
    "nodes": Investigation.nodes,
    "messages": Investigation.messages,
    "rarest": lambda investigation: sorted(investigation.messages(), key=attrgetter("count")),
    "templates": _events_and_templates,
    "info": Investigation.info,
}


def _new_events(investigation: Investigation, printed: Printed) -> Iterator[Event]:
    last: dict[object, Row] = {}
    for row in investigation.rows(printed.new_rows(investigation.corpus)):
        # A file that was cut short under us is printed from its copy, after the next look.
        if (event := row.stream.event(row.number)) and not row.stream.content.failure:
            last[row.stream] = max(row, last.get(row.stream, row), key=lambda each: each.number)
            yield event
    printed.add(last.values())


def new_items(
    command: str, investigation: Investigation, printed: Printed, findings_printed: set[object]
) -> Iterable[Any]:
    if command == "events":
        return _new_events(investigation, printed)
    if command == "findings":
        # A finding is printed again when its title changes, as when a stack has arrived or it has happened again.
        keyed = {(f.place.row.stream.file.identity, f.place.line, f.title): f for f in investigation.findings()}
        fresh = [finding for key, finding in keyed.items() if key not in findings_printed]
        findings_printed.update(keyed)
        return fresh
    items = [
        item for item in LISTINGS[command](investigation) if printed.is_new(item.row, getattr(item, "last_row", None))
    ]
    printed.add(item.row for item in items)
    return items


def followed(command: str, investigation: Investigation) -> Iterator[tuple[Investigation, Iterable[Any]]]:
    """Batches without end. Each must be used up before the next is asked for."""
    printed, findings_printed = Printed(), set[object]()
    has_changed, seconds = True, 0.0
    while True:
        if has_changed or printed.holds_back:
            printed.look_at(investigation.corpus)
            yield investigation, new_items(command, investigation, printed, findings_printed)
        time.sleep(investigation.pause_before_refresh(seconds, has_changed))
        started = time.process_time()
        later = investigation.refreshed()
        seconds = time.process_time() - started
        has_changed = later is not None
        investigation = later or investigation
