"""Where each record's message lies in its bytes. It is worked out for one record of each shape."""

import re
from threading import Lock

import numpy as np

from tracelens.index.arrays import Integers
from tracelens.parsers.text import DIGITS_ALIKE
from tracelens.records.alike_rows import is_plain
from tracelens.records.shape_hashes import ByHash, hashes_of, shapes_in
from tracelens.scan.sweep import Piece

NO_SPAN = -1


class MessageSpans:
    """Several threads may use it."""

    def __init__(self) -> None:
        self._known, self._lock = ByHash(), Lock()

    def _of_one(self, piece: Piece, row: int) -> int:
        """Its start and its length, in one number."""
        log_format, raw = piece.stream.origin.format, piece.data[piece.bounds[row] : piece.bounds[row + 1]]
        if log_format is None or log_format.significant_digits is None or not is_plain(raw.translate(DIGITS_ALIKE)):
            return NO_SPAN
        text = raw.decode().rstrip()
        parsed = piece.stream.catalog.read(log_format, text)
        if not parsed or not text.endswith(message := parsed[1].message):
            return NO_SPAN
        if log_format.significant_digits and re.search(log_format.significant_digits, text):
            return NO_SPAN
        return (len(text) - len(message)) << 16 | len(message)

    def of(self, piece: Piece, rows: Integers) -> tuple[Integers, Integers]:
        """Starts in the piece and lengths, for these of its records. The length is NO_SPAN where one must be parsed."""
        starts = piece.bounds[rows]
        hashes = hashes_of(shapes_in(piece.data, with_hex=False), starts, piece.bounds[rows + 1] - starts)
        hashes += np.uint64(id(piece.stream.origin.format))
        with self._lock:
            spans = self._known.values(hashes, lambda at: self._of_one(piece, rows.item(at))).astype(np.int64)
        return starts + (spans.clip(0) >> 16), np.where(spans == NO_SPAN, NO_SPAN, spans & 0xFFFF)
