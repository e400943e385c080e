"""The time of each row of a stream, as one frozen value."""

from dataclasses import dataclass, field, replace

import numpy as np

from tracelens.index.arrays import Bytes, Integers, Mask
from tracelens.index.columns import UNSTAMPED
from tracelens.index.moments import Moment, Zone
from tracelens.parsers.stamps import HOUR, Dating, StampKind


def no_times(rows: int) -> Integers:
    """The column of a text without stamps. It takes no memory."""
    return np.broadcast_to(np.int64(0), rows)


@dataclass(frozen=True, slots=True, eq=False)
class StreamClock:
    """Indexing gives the stamps as they are written. The functions of tracelens.clocks make better clocks from that.

    The times are kept here and not in the index, so that the written ones are freed when dated ones replace them.
    """

    column: Integers  # plus `shift`, the wall clock; an unstamped row has that of the record above it
    kinds: Bytes  # an index into stamp_kinds; the index's own column, unless some stamps proved impossible
    stamp_kinds: tuple[StampKind | None, ...]
    shift: int = 0  # most logs get their year by one shift, which needs no second column
    zone: Zone = field(default_factory=Zone)
    guessed_date: bool = False
    repeated_rows: tuple[range, ...] = ()  # the second pass through autumn's repeated hour
    timed_text_rows: frozenset[int] = frozenset()  # unstamped rows that state their own time
    assumed: tuple[str, ...] = ()
    correction: str | None = None  # says by how much the host's clock was measured to be off

    def __post_init__(self) -> None:
        self.column.flags.writeable = False
        self.kinds.flags.writeable = False

    def micros(self, row: int) -> int:
        """The row's wall clock time."""
        return int(self.column.item(row)) + self.shift

    def all_micros(self) -> Integers:
        """Every row's wall clock time, in an array of its own."""
        return self.column + self.shift

    def with_micros(self, micros: Integers) -> "StreamClock":
        return replace(self, column=micros, shift=0)

    def assuming(self, *notes: str) -> "StreamClock":
        return replace(self, assumed=(*self.assumed, *notes))

    def stamp_kind(self, row: int) -> StampKind | None:
        return self.stamp_kinds[int(self.kinds.item(row))]

    def has_dating(self, dating: Dating) -> bool:
        for kind in self.stamp_kinds:  # noqa: SIM110 - it is asked for every row, and `any` takes thrice as long
            if kind and kind.dating is dating:
                return True
        return False

    @property
    def lacks_dates(self) -> bool:
        """True if some stamps lack all or part of a date."""
        return any(kind and kind.dating is not Dating.FULL for kind in self.stamp_kinds)

    def rows_dated(self, dating: Dating) -> Mask:
        numbers = [number for number, kind in enumerate(self.stamp_kinds) if kind and kind.dating is dating]
        if len(numbers) == len(self.stamp_kinds) - 1:
            return np.not_equal(self.kinds, UNSTAMPED)
        return np.isin(self.kinds, numbers)

    def utc_offset(self, row: int) -> int:
        """The offset by which the row is ordered, which may be a guess."""
        kind = self.stamp_kind(row)
        if kind and kind.utc_offset is not None:
            return kind.utc_offset
        micros = self.micros(row)
        if self.repeated_rows and any(row in rows for rows in self.repeated_rows):
            micros += HOUR
        return self.zone.offset_at(micros)

    def moment(self, row: int, record: int, digits: int) -> Moment | None:
        """The row's time, in the zone of the stamp of `record`."""
        kind = self.stamp_kind(record)
        if kind is None or kind.dating is not Dating.FULL:
            return None
        micros = self.micros(row)
        if kind.utc_offset is not None or self.zone.is_certain_at(micros):
            return Moment(micros, digits, self.utc_offset(record))
        return Moment(micros, digits)
