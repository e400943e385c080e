"""The gist of every row. It is worked out for one row of each shape, and for each set of telling values in it."""

import re
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracelens.index.arrays import Column, Integers
from tracelens.index.row_ids import RowIds
from tracelens.lazy import Memo
from tracelens.parsers.gists import LONGEST, TELLING_VALUE, gist_of, has_telling_value
from tracelens.parsers.text import ZEROS, decode, tidy
from tracelens.progress import Reporter
from tracelens.records.shape_hashes import REACH, ByHash, Hashes, hashes_of, shapes_in, text_of, with_values
from tracelens.scan.sweep import Piece, sweep

# Their numbers fit 16 bits.
MOST_GISTS = 60_000
# These two have the first numbers.
UNREAD, OTHER = "(rows that cannot be read any more)", "(other messages)"
_MOST_REMEMBERED = 100_000
_MOST_VALUES = 4
_EACH_BY_ITSELF = -1
_NUMBER_IN_HEX = re.compile(r"\b(?=[a-f]*0)[0a-fx]{7,}+\b")


class Gists(NamedTuple):
    texts: Sequence[str]
    numbers: Column  # by row id


class GistReader:
    """Several threads may use it."""

    def __init__(self) -> None:
        self.texts = [UNREAD, OTHER]
        self._numbers: dict[str, int] = {}
        self._by_message = Memo[str, int](_MOST_REMEMBERED)  # of a message's shape, if it has no telling value
        # By a hash: a gist's number or, below 0, the places of the values that have to be hashed too.
        self._by_hash = ByHash()
        self._places: dict[tuple[int, ...], int] = {(0,) * 2 * _MOST_VALUES: _EACH_BY_ITSELF}
        self._place_table = np.array(list(self._places))
        self._lock, self._has_hex = threading.Lock(), False

    def _number_of(self, message: str) -> int:
        shape = _NUMBER_IN_HEX.sub("0000000", message[:LONGEST].translate(ZEROS))
        if (number := self._by_message.get(shape)) is None:
            gist = gist_of(message)
            if gist not in self._numbers and len(self._numbers) < MOST_GISTS:
                self._numbers[gist] = len(self.texts)
                self.texts.append(gist)
            number = self._numbers.get(gist, self.texts.index(OTHER))
            if not has_telling_value(gist) and number != self.texts.index(OTHER):
                self._by_message[shape] = number
        return number

    def _read(self, piece: Piece, row: int) -> int:
        stream, text = piece.stream, tidy(decode(piece.data[piece.bounds[row] : piece.bounds[row + 1]])).rstrip()
        log_format = stream.origin.format if stream.is_record(piece.rows.start + row) else None
        parsed = stream.catalog.read(log_format, text) if log_format else None
        return self._number_of(parsed[1].message if parsed else text)

    def _places_in(self, shape: str) -> int | None:
        spans = [found.span("value") for found in TELLING_VALUE.finditer(shape)]
        if not spans:
            return None
        if len(spans) > _MOST_VALUES or any(end - start > 8 for start, end in spans):
            return _EACH_BY_ITSELF
        spans += [(0, 0)] * (_MOST_VALUES - len(spans))
        places = (*(start for start, _ in spans), *(end - start for start, end in spans))
        if len(self._places) == MOST_GISTS:
            return self._places.get(places, _EACH_BY_ITSELF)
        return self._places.setdefault(places, -1 - len(self._places))

    def numbers(self, piece: Piece) -> Column:
        """Of each of its rows."""
        stream, starts, lengths = piece.stream, piece.bounds[:-1], np.diff(piece.bounds)
        shapes = shapes_in(piece.data, self._has_hex)
        hashes = hashes_of(shapes, starts, lengths)
        # The same bytes are another message in another format, or where they are no record.
        is_record = True if piece.has_only_records else stream.index.kinds[piece.rows.start : piece.rows.stop] != 0
        hashes += is_record * np.uint64(id(stream.origin.format))

        def of_shape(row: int) -> int:
            shape = text_of(shapes[starts[row] : starts[row] + min(lengths[row], REACH)])
            if places := self._places_in(shape):
                return places
            # A colour code or an escape may hide a telling value from the bytes.
            number = self._read(piece, row)
            return _EACH_BY_ITSELF if has_telling_value(self.texts[number]) else number

        with self._lock:
            known = self._by_hash.misses
            numbers = self._by_hash.values(hashes, of_shape)
            self._has_hex |= self._by_hash.misses - known > max(len(starts) // 4, 500)
            if len(rows := np.flatnonzero(numbers < 0)):
                numbers[rows] = self._by_values(piece, rows, hashes[rows], numbers[rows])
        return numbers

    def _by_values(self, piece: Piece, rows: Integers, hashes: Hashes, marks: Column) -> Column:
        if len(self._place_table) < len(self._places):
            self._place_table = np.append(self._place_table, list(self._places)[len(self._place_table) :], axis=0)
        places = self._place_table.take(-1 - marks, axis=0)
        used = max(np.count_nonzero(places[:, _MOST_VALUES:].any(axis=0)), 1)
        starts, lengths = places[:, :used], places[:, _MOST_VALUES:][:, :used]
        hashes = with_values(hashes, piece.data, starts + piece.bounds[rows, None], lengths)
        numbers = self._by_hash.values(hashes, lambda at: self._read(piece, rows.item(at)))
        for at in np.flatnonzero(marks == _EACH_BY_ITSELF).tolist():
            numbers[at] = self._read(piece, rows.item(at))
        return numbers


def read_gists(ids: RowIds, report: Reporter) -> Gists:
    reader, numbers = GistReader(), np.zeros(len(ids), np.uint16)

    def read(piece: Piece) -> None:
        start = ids.span(piece.stream).start + piece.rows.start
        numbers[start : start + len(piece.rows)] = reader.numbers(piece)

    sweep(ids.streams, read, "Grouping the messages", report)
    return Gists(list(reader.texts), numbers)
