"""Remembers what has been printed of a bundle that is being followed, so that everything is printed once."""

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np

from tracelens.index.arrays import Mask
from tracelens.index.stream import Row, Stream
from tracelens.timeline.corpus import Corpus


class Printed:
    def __init__(self) -> None:
        self._last_lines: dict[object, int] = {}  # by the identity of a file: the last line that was printed
        self._sizes: dict[object, int] = {}
        self._growing: set[object] = set()

    @property
    def holds_back(self) -> bool:
        return bool(self._growing)

    def look_at(self, corpus: Corpus) -> None:
        sizes = {each.file.identity: each.file.content.size for each in corpus.files if each.file.content}
        self._growing = {identity for identity, size in sizes.items() if size != self._sizes.get(identity)}
        self._sizes = sizes

    def _ready_rows(self, stream: Stream) -> range:
        """The last record of a file that is growing may yet gain lines."""
        first = bisect_right(range(len(stream)), self._last_lines.get(stream.file.identity, 0), key=stream.line)
        if stream.file.identity in self._growing:
            return range(first, len(stream) - 1)
        return range(first, len(stream))

    def new_rows(self, corpus: Corpus) -> Mask:
        mask = np.zeros(len(corpus.ids), bool)
        for stream in corpus.streams:
            rows = self._ready_rows(stream)
            mask[corpus.ids.span(stream)][rows.start : rows.stop] = True
        return mask

    def is_new(self, row: Row, last_row: int | None = None) -> bool:
        rows = self._ready_rows(row.stream)
        return row.number in rows and (last_row or row.number) in rows

    def add(self, rows: Iterable[Row]) -> None:
        for stream, number in rows:
            self._last_lines[stream.file.identity] = max(
                stream.line(number), self._last_lines.get(stream.file.identity, 0)
            )
