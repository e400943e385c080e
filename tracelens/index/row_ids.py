"""One number for each row of a bundle."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from tracelens.index.arrays import Integers
from tracelens.index.stream import Row, Stream


class RowIds:
    """Numbers the rows of all streams from 0."""

    def __init__(self, streams: Sequence[Stream]) -> None:
        self.streams = streams
        self._bases = [0, *np.cumsum([len(stream) for stream in streams]).tolist()]
        self._numbers = {stream: number for number, stream in enumerate(streams)}

    def __len__(self) -> int:
        return self._bases[-1]

    def span(self, stream: Stream) -> slice:
        number = self._numbers[stream]
        return slice(self._bases[number], self._bases[number + 1])

    def has(self, row: Row) -> bool:
        """Not if it is from an earlier reading of a bundle that is being followed."""
        return row.stream in self._numbers

    def id_of(self, row: Row) -> int:
        return self._bases[self._numbers[row.stream]] + row.number

    def by_stream(self, row_ids: Integers) -> Iterator[tuple[Stream, Integers]]:
        """For ids that are in order."""
        cuts = row_ids.searchsorted(self._bases)
        for number in np.flatnonzero(np.diff(cuts)).tolist():
            yield self.streams[number], row_ids[cuts[number] : cuts[number + 1]] - self._bases[number]

    def row(self, row_id: int) -> Row:
        number = bisect_right(self._bases, row_id) - 1
        return Row(self.streams[number], row_id - self._bases[number])
