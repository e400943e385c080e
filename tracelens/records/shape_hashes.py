"""A hash of each row's shape, with no Python call for any row."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tracelens.index.arrays import Bytes, Column, Integers, numbered

Hashes = NDArray[np.uint64]
# Of a longer row, only the start counts.
REACH = 1280
_WIDEST = 160
_TABLE_BITS, _MOST_REMEMBERED = 18, 500_000
# Letters of a number in hex are taken for digits if they stand this near to one.
_HEX_STEPS = 3
# Any odd numbers will do that have no pattern in common.
_FACTORS = np.array([pow(0x9E3779B97F4A7C15, 2 * at + 1, 1 << 64) for at in range(REACH // 8 + _WIDEST)], np.uint64)
# Less this, the digits are the ten highest bytes, so a minimum makes them one. It is quicker against an array.
_SHIFT = np.uint8(ord("9") + 1)
_ZEROS = np.full(1 << 16, 256 - 10, np.uint8)
_MASKS = ((np.arange(_WIDEST) < np.arange(_WIDEST + 1)[:, None]) * 255).astype(np.uint8)


def shapes_in(data: bytes, with_hex: bool) -> Bytes:
    """The bytes, shifted and with one value for all digits, and some spare ones after them."""
    letters, shapes = np.frombuffer(data, np.uint8), np.empty(len(data) + _WIDEST, np.uint8)
    shifted = np.subtract(letters, _SHIFT, out=shapes[: len(data)])
    for start in range(0, len(data), len(_ZEROS)):
        part = shifted[start : start + len(_ZEROS)]
        np.minimum(part, _ZEROS[: len(part)], out=part)
    if with_hex:
        is_digit, is_hex = shifted == _ZEROS[0], (letters | 32) - np.uint8(ord("a")) < 6
        for _ in range(_HEX_STEPS):
            is_digit[1:] |= is_digit[:-1] & is_hex[1:]
            is_digit[:-1] |= is_digit[1:] & is_hex[:-1]
        np.maximum(shifted, is_digit.view(np.uint8) * _ZEROS[0], out=shifted)
    return shapes


def text_of(shape: Bytes) -> str:
    """With 0 for every digit."""
    return (shape + _SHIFT).tobytes().decode("latin-1")


def hashes_of(shapes: Bytes, starts: Integers, lengths: Integers, done: int = 0) -> Hashes:
    """Of these stretches, of which `done` bytes have been taken."""
    # Wide enough for most rows. The rest of the others is taken afterwards.
    sample = sorted(lengths[:: len(lengths) // 32 + 1].tolist())
    typical = sample[len(sample) * 4 // 5]
    width = min(-(-max(typical, 1) // 8) * 8, _WIDEST, REACH - done)
    windows = np.ndarray(len(shapes) - width + 1, f"V{width}", shapes, strides=(1,))
    words = windows[starts].view(np.uint64).reshape(len(starts), -1)
    masks = _MASKS[:, :width].copy().view(np.uint64).take(lengths, axis=0, mode="clip")
    words &= masks
    # Without this, a word's last byte would reach only the top of the sum.
    words ^= np.right_shift(words, np.uint64(29), out=masks)
    hashes: Hashes = np.einsum("ij,j->i", words, _FACTORS[done // 8 : (done + width) // 8])
    if done + width < REACH and len(longer := np.flatnonzero(lengths > width)):
        hashes[longer] += hashes_of(shapes, starts[longer] + width, lengths[longer] - width, done + width)
    return hashes


def with_values(hashes: Hashes, data: bytes, starts: Integers, lengths: Integers) -> Hashes:
    """Also of some stretches of up to eight bytes, which have a column each."""
    data = data + bytes(8) if starts.max() + 8 > len(data) else data
    words = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))[starts]
    words &= _MASKS[:, :8].copy().view(np.uint64).take(lengths)
    words ^= words >> np.uint64(29)
    both: Hashes = hashes * _FACTORS[-1] + words @ _FACTORS[-2::-1][: starts.shape[1]]
    return both


class ByHash:
    """A number for each hash, worked out once. A table in NumPy spares most of them the dict."""

    def __init__(self) -> None:
        self._keys, self._values = np.zeros(1 << _TABLE_BITS, np.uint64), np.zeros(1 << _TABLE_BITS, np.int32)
        self._known: dict[int, int] = {}
        self.misses = 0

    def values(self, hashes: Hashes, work_out: Callable[[int], int]) -> Column:
        """`work_out` is given the position of a hash that is not known."""
        slots = (hashes >> np.uint64(64 - _TABLE_BITS)).view(np.int64)
        values = self._values.take(slots)
        if len(missed := np.flatnonzero(self._keys.take(slots) != hashes)):
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            firsts, alike = numbered([hashes[missed]])
            new, known = missed[firsts], self._known
            for key, at in zip(hashes[new].tolist(), new.tolist(), strict=True):
                if key not in known:
                    known[key] = work_out(at)
                    self.misses += 1
            found = np.array(list(map(known.__getitem__, hashes[new].tolist())))
            self._keys[slots[new]], self._values[slots[new]], values[missed] = hashes[new], found, found[alike]
        return values
