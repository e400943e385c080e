"""The rows that tell of a death, at whatever level they were logged."""

from collections.abc import Iterable, Iterator

from tracelens.diagnosis.incidents import Incident
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.stacks import Stack
from tracelens.index.stream import Row
from tracelens.parsers.signatures import SignalRole
from tracelens.parsers.stacks.traces import Occasion


def death_rows(incidents: Iterable[Incident], stacks: Iterable[Stack]) -> frozenset[Row]:
    """With causes, fatal signals and the stacks of crashes. A kill that only cleaned up is in no incident."""
    rows = {row for stack in stacks if stack.model.trace.occasion is Occasion.DEATH for row in stack.rows}
    rows.update(row for incident in incidents for seen in _of_a_death(incident) for row in _rows_of(seen))
    return frozenset(rows)


def _of_a_death(incident: Incident) -> Iterator[Observation]:
    for failure in incident.failures:
        if failure.type.is_fatal:
            yield from (incident.lead, *failure.observations)
        else:
            yield from (
                seen for seen in failure.observations if seen.signal and seen.match.signal_role is SignalRole.DIED
            )


def _rows_of(seen: Observation) -> Iterator[Row]:
    stream, last = seen.row
    yield seen.row
    yield from (Row(stream, repeat.row) for repeat in seen.repeats)
    if seen.stack:
        yield from seen.stack.rows
        last = seen.stack.last_row
    # A wording may be wrapped, and an exception stands below its frames.
    if seen.last_line > seen.line:
        for number in range(last + 1, len(stream)):
            if stream.line(number) > seen.last_line:
                break
            yield Row(stream, number)
