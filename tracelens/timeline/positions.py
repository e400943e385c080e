"""The visible rows in time order, by position."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from tracelens.index.arrays import Column, Integers, Mask
from tracelens.index.row_ids import RowIds
from tracelens.index.stream import Row
from tracelens.progress import in_parallel
from tracelens.records.batch import Batch, batches
from tracelens.timeline.merge import NEVER, Arrangement

# NumPy widens an index to 64 bits before it uses it, so ten million at once would take 80 MB.
CHUNK = 1 << 16
# Up to this many are found sooner by their times than by a pass over all.
_FEW_ROWS = 64
# A batch has a fixed cost, so a window grows until each of its streams has some hundreds of rows in it.
_FIRST_WINDOW, _ROWS_A_STREAM, _LARGEST_WINDOW = 4096, 512, 1 << 18
_Item = TypeVar("_Item")


def chunks(length: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, length, CHUNK)] or [slice(0, 0)]


class Timeline:
    def __init__(self, ids: RowIds, order: Column, arrangement: Arrangement, visible: Mask | None = None) -> None:
        self.ids, self.arrangement, self.order = ids, arrangement, order
        if visible is None:
            return
        if len(visible) - np.count_nonzero(visible) <= _FEW_ROWS:
            hidden = self.positions_of(~visible).tolist()
            parts = [order[after + 1 : before] for after, before in pairwise([-1, *hidden, len(order)])]
        else:
            parts = in_parallel(lambda part: order[part].compress(visible.take(order[part])), chunks(len(order)))
        self.order = np.concatenate(parts) if len(parts) > 1 else parts[0]

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, position: int) -> Row:
        return self.ids.row(int(self.order[position]))

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, len(self), 4096):
            yield from map(self.ids.row, self.order[start : start + 4096].tolist())

    def converted(self, convert: Callable[[Batch], Sequence[_Item | None]]) -> Iterator[list[_Item]]:
        """What `convert` makes of each row, in order and without the Nones, some thousands at a time."""
        start, size = 0, _FIRST_WINDOW
        while start < len(self):
            window = self.order[start : start + size].astype(np.int64)
            by_id, streams = window.argsort(kind="stable"), 0
            items: list[_Item | None] = []
            for stream, rows in self.ids.by_stream(window[by_id]):
                streams += 1
                for batch in batches(stream, rows):
                    items += convert(batch)
            places = np.empty_like(by_id)
            places[by_id] = np.arange(len(by_id))
            yield list(filter(None, map(items.__getitem__, places.tolist())))
            start, size = start + size, min(2 * size, max(streams * _ROWS_A_STREAM, _FIRST_WINDOW), _LARGEST_WINDOW)

    def positions_of(self, mask: Mask) -> Integers:
        """Of the rows that a mask over all ids marks."""
        if np.count_nonzero(mask) <= _FEW_ROWS:
            exact = (self.position_of(self.ids.row(row_id)) for row_id in np.flatnonzero(mask).tolist())
            return np.array(sorted(position for position in exact if position is not None), np.int64)
        found = in_parallel(lambda part: np.flatnonzero(mask.take(self.order[part])) + part.start, chunks(len(self)))
        return np.concatenate(found)

    def position_of(self, row: Row) -> int | None:
        row_id, guess = self.ids.id_of(row), self.position_at(self.arrangement.instant_of(row))
        for start, end in ((max(guess - CHUNK, 0), guess + CHUNK), (0, len(self))):
            if len(exact := np.flatnonzero(self.order[start:end] == row_id)):
                return start + int(exact[0])
        return None

    def position_at(self, instant: int | None) -> int:
        """Of the first row at or after an instant; the length if there is none. None is where undated rows start."""
        return bisect_left(range(len(self)), NEVER if instant is None else instant, key=self._sort_key)

    def _sort_key(self, position: int) -> int:
        instant = self.instant(position)
        return NEVER if instant is None else instant

    def instant(self, position: int) -> int | None:
        return self.arrangement.instant_of(self[position])

    def nearest(self, position: int, others: Sequence[int]) -> int:
        """Of some positions, the one closest to `position` in time, and then in rows."""
        here = self.instant(position) or 0
        return min(others, key=lambda other: (abs((self.instant(other) or 0) - here), abs(other - position)))
