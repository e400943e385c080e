"""All streams on one time axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tracelens.hostlists import short_host
from tracelens.index.arrays import Integers, Mask
from tracelens.index.building import fill_forward
from tracelens.index.columns import UNSTAMPED
from tracelens.index.moments import format_duration
from tracelens.index.row_ids import RowIds
from tracelens.index.stream import Row, Stream
from tracelens.index.writers import Writer
from tracelens.parsers.stamps import HOUR, MINUTE, SECOND
from tracelens.records.times import Times

# A clock that was set back by up to this much leaves the file's order true. A longer step starts another excerpt.
LONGEST_STEP_BACK = 10 * MINUTE
# The place of rows without a time.
NEVER = 1 << 62


Clock = str  # named as a user would name it


def clock_of(stream: Stream, writer: Writer) -> Clock:
    """Records share a clock if they share a host; without a host, if they share a daemon and a file."""
    host, daemon = writer
    return short_host(host) if host else f"the {daemon or 'log'} in {stream.file.name}"


def fixed_offset(stream: Stream) -> int | None:
    """The microseconds by which all of its clock's column is ahead of the time axis, if that is one number."""
    zone_offset = stream.clock.zone.offsets[0] if len(stream.clock.zone.offsets) == 1 else None
    offsets = {zone_offset if kind.utc_offset is None else kind.utc_offset for kind in stream.clock.stamp_kinds if kind}
    offset = offsets.pop() if len(offsets) == 1 else None
    return None if offset is None else offset * SECOND + stream.file.clock_lead - stream.clock.shift


def instants(stream: Stream) -> Integers:
    """Each row's place on the time axis, in an array of its own."""
    if (offset := fixed_offset(stream)) is not None:
        return stream.clock.column - offset
    times = stream.clock.all_micros()
    for rows in stream.clock.repeated_rows:
        times[rows.start : rows.stop] += HOUR
    offsets = stream.clock.zone.offsets_at(times)
    for rows in stream.clock.repeated_rows:
        times[rows.start : rows.stop] -= HOUR
    stated = [kind.utc_offset if kind else None for kind in stream.clock.stamp_kinds]
    if any(offset is not None for offset in stated):
        kinds = fill_forward(stream.clock.kinds.copy(), stream.clock.kinds != UNSTAMPED)
        is_stated = np.array([offset is not None for offset in stated])[kinds]
        offsets = np.where(is_stated, np.array([offset or 0 for offset in stated])[kinds], offsets)
    times -= offsets * SECOND + stream.file.clock_lead
    return times


def steps_back(stream: Stream, times: Integers) -> tuple[Integers, Integers]:
    """The rows at which the log's own clock goes back, and by how much."""
    hosts = {host for host, _ in stream.index.writers if host}
    # A report quotes out of order, and a central syslog mixes clocks.
    is_one_clock = not stream.is_repaired and len(hosts) <= 1
    steps = np.flatnonzero(times[1:] < times[:-1]) + 1 if is_one_clock else np.empty(0, np.int64)
    return steps, times[steps - 1] - times[steps]


def step_back_note(stream: Stream) -> str | None:
    steps, sizes = steps_back(stream, instants(stream))
    if sizes.max(initial=0) <= SECOND:
        return None
    kept = "file order is kept" if sizes.max() <= LONGEST_STEP_BACK else "records are ordered by their stamps"
    line = stream.line(int(steps[sizes.argmax()]))
    return f"stamps go back by {format_duration(sizes.max() / SECOND)} at line {line}; {kept}"


@dataclass(frozen=True, slots=True)
class Arrangement:
    """What the analysis has learned about the order of rows."""

    shifts: Mapping[Clock, int] = field(default_factory=dict)  # microseconds that correct a skewed clock
    places: Mapping[Stream, Integers] = field(default_factory=dict)  # rising instants for rows that have no times

    def shift_of(self, row: Row) -> int:
        return self.shifts.get(clock_of(row.stream, row.stream.writer(row.number)), 0)

    def instant_of(self, row: Row) -> int | None:
        """The time by which the row is ordered."""
        instant = row.stream.instant(row.number)
        if instant is None:
            return int(self.places[row.stream][row.number]) if row.stream in self.places else None
        return instant + self.shift_of(row) if self.shifts else instant

    def in_order(self, ids: RowIds, rows: Sequence[Row]) -> Integers:
        """The indexes that put these rows in order. Those without a time come last."""
        row_ids = np.array(list(map(ids.id_of, rows)), np.int64)
        by_id = row_ids.argsort(kind="stable")
        times: list[int | None] = []
        for stream, own in ids.by_stream(row_ids[by_id]):
            is_as_written = not self.shifts and stream not in self.places
            own_rows = (Row(stream, number) for number in own.tolist())
            times += Times(stream, own).instants if is_as_written else map(self.instant_of, own_rows)
        return by_id[np.argsort([NEVER if time is None else time for time in times], kind="stable")]

    def shifts_in(self, stream: Stream) -> Integers | int:
        shifts = [
            self.shifts.get(clock_of(stream, stream.complete_writer(writer)), 0) for writer in stream.index.writers
        ]
        numbers = stream.index.writer_numbers
        return shifts[0] if numbers is None or not any(shifts) else np.array(shifts)[numbers]


def rows_within(stream: Stream, since: int, until: int) -> Mask:
    offset = fixed_offset(stream)
    times = instants(stream) if offset is None else stream.clock.column
    return (times >= since + (offset or 0)) & (times <= until + (offset or 0))


def rows_between(stream: Stream, start: int, end: int) -> range:
    """Found by bisection, so where a log's stamps go back, some rows may be missed. A report is taken whole."""
    if stream.is_repaired:
        return range(len(stream))
    clock = stream.clock
    kind = clock.stamp_kind(stream.record_above(0))
    offset = clock.zone.offset_at_instant(start) if kind is None or kind.utc_offset is None else kind.utc_offset
    ahead = offset * SECOND + stream.file.clock_lead - clock.shift
    return range(int(clock.column.searchsorted(start + ahead)), int(clock.column.searchsorted(end + ahead, "right")))
