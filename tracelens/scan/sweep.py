"""Passes over the text of indexed streams, in pieces that start and end with a row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from tracelens.index.arrays import NO_ROWS, Integers, Mask, distinct
from tracelens.index.scanner import Scanner
from tracelens.index.stream import LONGEST_ROW, Stream
from tracelens.parsers.text import decode, is_tidy, tidy
from tracelens.progress import Progress, Reporter, in_parallel

# Small enough to be scanned while it is still in the processor's cache.
_PIECE_BYTES = 1 << 20
_Result = TypeVar("_Result")


@dataclass(eq=False)
class Piece:
    """Its methods count rows from its own first one."""

    stream: Stream
    rows: range
    data: bytes

    @classmethod
    def read(cls, stream: Stream, rows: range) -> "Piece":
        """Raises OSError."""
        start, end = stream.byte_range(rows)
        last = int(stream.index.offsets[rows[-1]])
        if end - last > LONGEST_ROW:
            return cls(stream, rows, stream.content.read(start, last - start) + stream.raw_bytes(rows[-1]))
        return cls(stream, rows, stream.content.read(start, end - start))

    @cached_property
    def bounds(self) -> Integers:
        offsets = self.stream.index.offsets[self.rows.start : self.rows.stop].astype(np.int64)
        return np.append(offsets - offsets[0], len(self.data))

    @property
    def has_only_records(self) -> bool:
        return bool(self.stream.index.kinds[self.rows.start : self.rows.stop].all())

    def part(self, start: int, stop: int) -> "Piece":
        return Piece(self.stream, self.rows[start:stop], self.data[self.bounds[start] : self.bounds[stop]])

    def rows_at(self, positions: Integers) -> Integers:
        return distinct(self.bounds.searchsorted(positions, "right") - 1) if len(positions) else NO_ROWS

    def candidates(self, scanner: Scanner | None) -> Integers:
        """The rows that the scanner hits, or all where that is cheaper than hearing of every hit."""
        hits = scanner.scan_up_to(self.data, most=len(self.rows) // 2 + 64) if scanner else None
        return np.arange(len(self.rows)) if hits is None else self.rows_at(hits)

    def raw(self, rows: Integers) -> list[bytes]:
        if not len(rows):
            return []
        spans = zip(self.bounds[rows].tolist(), self.bounds[rows + 1].tolist(), strict=True)
        return [self.data[start:end] for start, end in spans]

    def texts(self, rows: Integers) -> Iterator[str]:
        """As Stream.text gives them."""
        if len(rows) > len(self.rows) // 8 and is_tidy(self.data):
            return (raw.decode().rstrip() for raw in self.raw(rows))
        return (tidy(decode(raw)).rstrip() for raw in self.raw(rows))


def pieces_of(stream: Stream, wanted: Mask | None) -> Iterator[range]:
    offsets = stream.index.offsets
    cuts = offsets.searchsorted(np.arange(_PIECE_BYTES, stream.content.size, _PIECE_BYTES).astype(offsets.dtype))
    for start, stop in pairwise(sorted({0, *cuts.tolist(), len(stream)})):
        if wanted is None or wanted[start:stop].any():
            yield range(start, stop)


def sweep(
    streams: Sequence[Stream],
    look: Callable[[Piece], _Result],
    stage: str,
    report: Reporter,
    wanted: Mapping[Stream, Mask] | None = None,
) -> list[_Result]:
    """What `look` makes of each piece that has a wanted row. A piece that cannot be read is left out."""
    tasks = [(stream, rows) for stream in streams for rows in pieces_of(stream, wanted[stream] if wanted else None)]

    def run(number: int) -> list[_Result]:
        report(Progress(stage, number, len(tasks)))
        stream, rows = tasks[number]
        try:
            piece = Piece.read(stream, rows)
        except OSError:
            return []  # the content has noted why
        return [look(piece)]

    return [result for results in in_parallel(run, range(len(tasks))) for result in results]
