"""Which rows of a piece have the same shape, and what they have at the same places."""

from collections.abc import Sequence

import numpy as np

from tracelens.index.arrays import Bytes, Integers
from tracelens.parsers.text import DIGITS_ALIKE, is_tidy
from tracelens.scan.sweep import Piece

# Of a number that fits a column.
MOST_DIGITS = 18
_LONGEST_SHAPE = 500


class _Numbering(dict[bytes, int]):
    def __missing__(self, shape: bytes) -> int:
        self[shape] = number = len(self)
        return number


def shapes_of(piece: Piece, rows: Integers) -> tuple[list[bytes], Integers]:
    """The different shapes, with no line end, and the number of each row's."""
    shapes = piece.data.translate(DIGITS_ALIKE).split(b"\n") if len(rows) == len(piece.rows) else []
    if len(shapes) != len(rows) + 1 or shapes.pop():
        shapes = [raw.translate(DIGITS_ALIKE).removesuffix(b"\n") for raw in piece.raw(rows)]
    return numbered_shapes(shapes)


def numbered_shapes(shapes: Sequence[bytes]) -> tuple[list[bytes], Integers]:
    numbering = _Numbering()
    numbers = np.fromiter(map(numbering.__getitem__, shapes), np.int64, len(shapes))
    return list(numbering), numbers


def is_plain(shape: bytes) -> bool:
    """Whether such rows are short, and their text is their bytes."""
    return len(shape) <= _LONGEST_SHAPE and is_tidy(shape) and b"#000" not in shape


class Excerpts:
    """A stretch of bytes from each of many rows."""

    def __init__(self, buffer: Bytes, starts: Integers, lengths: Integers) -> None:
        """The starts are in order."""
        self._width = int(lengths.max())
        padded = -(-max(self._width, 1) // 8) * 8
        if starts[-1] + padded > len(buffer):
            buffer = np.append(buffer, np.zeros(padded, np.uint8))
        windows = np.ndarray(len(buffer) - padded + 1, f"V{padded}", buffer, strides=(1,))
        self._letters = windows[starts].view(np.uint8).reshape(-1, padded)
        self._is_even = bool(lengths.min() == self._width)
        if self._is_even:
            self._letters[:, self._width :] = 0
        else:
            self._letters *= np.arange(padded) < lengths[:, None]

    @property
    def words(self) -> list[Integers]:
        """Columns that are all equal where the bytes are."""
        return list(self._letters.view(np.int64).T)

    @property
    def first_bytes(self) -> Bytes:
        return self._letters[:, 0]

    def texts(self) -> list[bytes]:
        texts: list[bytes] = self._letters.view(f"S{self._letters.shape[1]}").ravel().tolist()
        return texts

    def integers(self) -> Integers:
        """For excerpts of up to MOST_DIGITS digits."""
        values = np.zeros(len(self._letters), np.int64)
        for column in self._letters.T[: self._width]:
            longer = values * 10 + (column & 15)
            values = longer if self._is_even else np.where(column, longer, values)
        return values
