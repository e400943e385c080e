"""The times of many rows of one stream."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from tracelens.index.arrays import FEW_ROWS, Integers, numbered
from tracelens.index.moments import Moment
from tracelens.index.stream import Stream
from tracelens.lazy import unlocked_property
from tracelens.parsers.stamps import DAY, HOUR, MINUTE, SECOND, Dating

_Value = TypeVar("_Value")
_TWO_DIGITS = np.array([b"%02d" % number for number in range(60)])


class Times:
    def __init__(self, stream: Stream, rows: Integers) -> None:
        self._stream, self._rows = stream, rows

    @unlocked_property
    def micros(self) -> Integers:
        """By the wall clock."""
        return self._stream.clock.column[self._rows] + self._stream.clock.shift

    @unlocked_property
    def _stretches(self) -> tuple[list[int], Integers]:
        """A row for each stretch within which nothing about the zone can change, and their lengths."""
        clock, rows = self._stream.clock, self._rows
        records = self._stream.index.records_above(rows)
        marks = []
        for own in (rows,) if records is rows else (rows, records):
            marks += [clock.kinds[own], *((own >= each.start) & (own < each.stop) for each in clock.repeated_rows)]
            if len(edges := clock.zone.edges):
                micros = clock.column[own] + clock.shift
                marks += [edges.searchsorted(micros, "right"), micros // HOUR, micros % HOUR == 0]
        if clock.timed_text_rows and records is not rows:
            marks.append(np.fromiter(map(clock.timed_text_rows.__contains__, rows.tolist()), bool, len(rows)))
        changes = np.logical_or.reduce([mark[1:] != mark[:-1] for mark in marks])
        starts = np.flatnonzero(np.append(True, changes))
        # Text and records often take turns, so one row stands for all stretches with the same marks.
        keys, firsts = list(zip(*(mark[starts].tolist() for mark in marks), strict=True)), rows[starts].tolist()
        alike = dict(zip(keys, firsts, strict=True))
        return list(map(alike.__getitem__, keys)), np.diff(starts, append=len(rows))

    def _by_stretch(self, value_at: Callable[[int], _Value]) -> tuple[list[_Value], Integers]:
        rows, lengths = self._stretches
        values = {row: value_at(row) for row in set(rows)}
        return list(map(values.__getitem__, rows)), lengths

    @unlocked_property
    def instant_column(self) -> Integers | None:
        stream = self._stream
        if not stream.has_dating(Dating.FULL):
            return None
        offsets, lengths = self._by_stretch(lambda row: stream.utc_offset(stream.record_above(row)))
        instants: Integers = self.micros - np.repeat(offsets, lengths) * SECOND - stream.file.clock_lead
        return instants

    @unlocked_property
    def instants(self) -> Sequence[int | None]:
        if len(self._rows) <= FEW_ROWS:
            return list(map(self._stream.instant, self._rows.tolist()))
        if self.instant_column is None:
            return [None] * len(self._rows)
        instants: list[int] = self.instant_column.tolist()
        return instants

    @property
    def zones(self) -> Integers:
        """Equal for rows that have a time or lack it alike, state the same offset, and are ordered by the same."""
        stream, numbers = self._stream, dict[object, int]()

        def number(row: int) -> int:
            moment = stream.moment(row)
            key = moment is None, moment and moment.utc_offset, stream.utc_offset(stream.record_above(row))
            return numbers.setdefault(key, len(numbers))

        return np.repeat(*self._by_stretch(number))

    def stretches(self) -> tuple[list[Moment | None], Integers]:
        """A moment of each stretch of rows that are dated alike and have one offset, and their lengths."""
        return self._by_stretch(self._stream.moment)

    def moments(self, digits: Sequence[int]) -> list[Moment | None]:
        if len(self._rows) <= FEW_ROWS:
            return list(map(self._stream.moment, self._rows.tolist(), digits))
        examples, lengths = self.stretches()
        stretches = np.arange(len(examples)).repeat(lengths).tolist()
        return [
            example and tuple.__new__(Moment, (micros, own_digits, example[2]))
            for example, micros, own_digits in zip(
                map(examples.__getitem__, stretches), self.micros.tolist(), digits, strict=True
            )
        ]


def written_seconds(micros: Integers, before: str = "", between: str = " ", after: str = "") -> list[str]:
    """As `2025-03-04 05:06:07`, with these ASCII texts around it and in place of its space."""
    days, rest = np.divmod(micros, DAY)
    firsts, numbers = numbered([days])
    dates = days[firsts].astype("M8[D]").astype("S10")[numbers]
    template = f"{before}0000-00-00{between}00:00:00{after}\n".encode()
    letters = np.tile(np.frombuffer(template, np.uint8), (len(micros), 1))
    parts = dates, _TWO_DIGITS[rest // HOUR], _TWO_DIGITS[rest // MINUTE % 60], _TWO_DIGITS[rest // SECOND % 60]
    for start, part in zip((0, 11, 14, 17), parts, strict=True):
        letters[:, len(before) + start :][:, : part.itemsize].view(part.dtype)[:, 0] = part
    return letters.tobytes().decode().split("\n")[:-1]
