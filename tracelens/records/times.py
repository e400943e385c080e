"""The times of many rows of one stream."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from tracelens.index.arrays import FEW_ROWS, Integers
from tracelens.index.moments import Moment
from tracelens.index.stream import Stream
from tracelens.parsers.stamps import HOUR, SECOND, Dating

_Value = TypeVar("_Value")


class Times:
    def __init__(self, stream: Stream, rows: Integers) -> None:
        self._stream, self._rows = stream, rows

    @cached_property
    def micros(self) -> Integers:
        """By the wall clock."""
        return self._stream.clock.column[self._rows] + self._stream.clock.shift

    def _by_stretch(self, rows: Integers, value_at: Callable[[int], _Value]) -> tuple[list[_Value], Integers]:
        """A value for each stretch of rows within which nothing about the zone can change, and their lengths."""
        clock = self._stream.clock
        marks = [clock.kinds[rows], *((rows >= each.start) & (rows < each.stop) for each in clock.repeated_rows)]
        if len(edges := clock.zone.edges):
            micros = clock.column[rows] + clock.shift
            marks += [edges.searchsorted(micros, "right"), micros // HOUR, micros % HOUR == 0]
        changes = np.logical_or.reduce([mark[1:] != mark[:-1] for mark in marks])
        starts = np.flatnonzero(np.append(True, changes))
        return list(map(value_at, rows[starts].tolist())), np.diff(starts, append=len(rows))

    @cached_property
    def instants(self) -> Sequence[int | None]:
        stream = self._stream
        if not stream.has_dating(Dating.FULL):
            return [None] * len(self._rows)
        if len(self._rows) <= FEW_ROWS:
            return list(map(stream.instant, self._rows.tolist()))
        offsets, lengths = self._by_stretch(stream.index.records_above(self._rows), stream.utc_offset)
        instants: list[int] = (self.micros - np.repeat(offsets, lengths) * SECOND - stream.file.clock_lead).tolist()
        return instants

    def stretches(self) -> tuple[list[Moment | None], Integers]:
        """The first moment of each stretch of records that are dated alike and have one offset, and their lengths."""
        return self._by_stretch(self._rows, lambda row: self._stream.clock.moment(row, row, 0))

    def moments(self, digits: Sequence[int]) -> list[Moment | None]:
        stream, rows = self._stream, self._rows.tolist()
        if len(rows) <= FEW_ROWS:
            return list(map(stream.moment, rows, digits))
        firsts, lengths = self.stretches()
        stretches = np.arange(len(firsts)).repeat(lengths).tolist()
        moments = [
            first and Moment(micros, own_digits, first.utc_offset)
            for first, micros, own_digits in zip(
                map(firsts.__getitem__, stretches), self.micros.tolist(), digits, strict=True
            )
        ]
        if timed := stream.clock.timed_text_rows:
            for at in [at for at, row in enumerate(rows) if row in timed]:
                moments[at] = stream.moment(rows[at], digits[at])
        return moments
