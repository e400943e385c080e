"""The times of many rows of one stream."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from tracelens.index.arrays import FEW_ROWS, Integers
from tracelens.index.moments import Moment
from tracelens.index.stream import Stream
from tracelens.lazy import unlocked_property
from tracelens.parsers.stamps import HOUR, SECOND, Dating

_Value = TypeVar("_Value")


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
    def instants(self) -> Sequence[int | None]:
        stream = self._stream
        if not stream.has_dating(Dating.FULL):
            return [None] * len(self._rows)
        if len(self._rows) <= FEW_ROWS:
            return list(map(stream.instant, self._rows.tolist()))
        offsets, lengths = self._by_stretch(lambda row: stream.utc_offset(stream.record_above(row)))
        instants: list[int] = (self.micros - np.repeat(offsets, lengths) * SECOND - stream.file.clock_lead).tolist()
        return instants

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
