"""Tells, by column, which host and daemon wrote each record of a log that several share."""

import re
from functools import cache
from itertools import repeat
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tracelens.index.arrays import Bytes, Integers
from tracelens.index.columns import Words, as_words, words_at
from tracelens.index.json_fields import field_values
from tracelens.parsers.records import LogFormat, WriterKey
from tracelens.parsers.text import decode

Writer = tuple[str | None, str | None]  # host, daemon
_WIDTHS = (32, 128)
_FEW_KEYS = 8
_RARE = 16
_LONGEST_HEADER = 4096
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class _Key(NamedTuple):
    words: Words
    mask: Words
    writer: Writer


# Where the key does not name the host, as in most schedulers' logs, one file's keys are those of the next.
_latest_keys: WeakKeyDictionary[LogFormat, list[_Key]] = WeakKeyDictionary()


class WriterReader:
    """Equal key bytes mean the same writer, so only one record per key is parsed."""

    def __init__(self, log_format: LogFormat, key: WriterKey) -> None:
        self._format, self._key = log_format, key
        self._numbers: dict[Writer, int] = {(None, None): 0}
        self._common = _latest_keys.get(log_format, [])
        self._hashes, self._hashed_numbers = np.empty(0, np.uint64), np.empty(0, np.int64)
        self._by_values: dict[tuple[bytes | None, ...], int] = {}
        stop = b"[" + re.escape(key.stops or b"\n") + b"]"
        self._key_pattern = re.compile(b".{%d}" % key.width if key.width else b"(?:.*?%s){%d}" % (stop, key.nth))

    @property
    def writers(self) -> list[Writer]:
        return list(self._numbers)

    def read(self, data: bytes, buffer: Bytes, starts: Integers, ends: Integers, stamp_lengths: Bytes) -> Integers:
        numbers, key_starts = np.zeros(len(starts), np.int64), starts + stamp_lengths
        remaining = np.arange(len(starts))
        if (self._key.width or self._key.stops) and len(starts):
            remaining = self._by_comparing(data, buffer, starts, ends, key_starts, numbers)
            for width in (8,) if self._key.width else _WIDTHS:
                if len(remaining) > _FEW_KEYS:
                    remaining = self._by_hashing(data, buffer, starts, ends, key_starts, numbers, remaining, width)
        elif self._key.fields:
            remaining = self._by_fields(data, buffer, starts, ends, numbers)
        for line in remaining.tolist():
            numbers[line] = self._number(self._parse(data, starts[line], ends[line]))
        return numbers

    def _by_fields(self, data: bytes, buffer: Bytes, starts: Integers, ends: Integers, numbers: Integers) -> Integers:
        """Returns the lines that are cut short, or whose fields are no plain strings."""
        keys = list(zip(*(field_values(data, starts, ends, name) for name in self._key.fields), strict=True))
        is_whole = (buffer[ends - 1] == ord("}")) | ((buffer[ends - 1] == ord("\r")) & (buffer[ends - 2] == ord("}")))
        for key, line in dict(zip(keys, range(len(keys)), strict=True)).items():
            if (
                key not in self._by_values
                and None not in key
                and any(writer := self._parse(data, starts[line], ends[line]))
            ):
                self._by_values[key] = self._number(writer)
        numbers[:] = list(map(self._by_values.get, keys, repeat(0)))
        return np.flatnonzero((numbers == 0) | ~is_whole)

    def _by_comparing(
        self, data: bytes, buffer: Bytes, starts: Integers, ends: Integers, key_starts: Integers, numbers: Integers
    ) -> Integers:
        """Most logs have a few writers, for which this is quickest. Returns the lines that it leaves."""
        count = 1 if self._key.width else _WIDTHS[0] // 8
        words, left, unknown = words_at(buffer, key_starts, count), len(starts), np.ones(len(starts), bool)
        known, used = {key.words.tobytes(): key for key in self._common}, []
        for _ in range(_FEW_KEYS):
            line = int(unknown.argmax())
            found = self._key_pattern.match(data, key_starts[line], min(ends[line], key_starts[line] + 8 * count))
            if found is None:
                break
            key = known.get(found[0].ljust(8 * count, b"\0")) or _Key(
                as_words(found[0], count),
                as_words(b"\xff" * len(found[0]), count),
                self._parse(data, starts[line], ends[line]),
            )
            used.append(key)
            reach = -(-len(found[0]) // 8)
            equal = (words[:reach] & key.mask[:reach]) == key.words[:reach]
            fits = equal[0] if reach == 1 else np.logical_and.reduce(equal)
            # Adding is much quicker than assigning through a mask that is true at random.
            numbers += fits * self._number(key.writer)
            unknown ^= fits
            left -= (fitting := int(np.count_nonzero(fits)))
            if not left or (len(used) > 2 and fitting * _RARE < left):
                break
        self._common = _latest_keys[self._format] = used
        return unknown.nonzero()[0]

    def _by_hashing(
        self,
        data: bytes,
        buffer: Bytes,
        starts: Integers,
        ends: Integers,
        key_starts: Integers,
        numbers: Integers,
        lines: Integers,
        width: int,
    ) -> Integers:
        """Returns the lines whose key is longer than `width`."""
        matrix = np.ascontiguousarray(words_at(buffer, key_starts[lines], width // 8).T).view(np.uint8)
        lengths = self._key_lengths(matrix)
        complete = (lengths > 0) & (key_starts[lines] + lengths <= ends[lines])
        words = matrix.view(np.uint64) & _masks(width).take(lengths, axis=0)
        hashes, lines, others = _hashes(words)[complete], lines[complete], lines[~complete]
        places = self._hashes.searchsorted(hashes)
        is_new = self._hashes.take(places, mode="clip") != hashes if len(self._hashes) else np.ones(len(lines), bool)
        if is_new.any():
            distinct, firsts = np.unique(hashes[is_new], return_index=True)
            parsed = [self._number(self._parse(data, starts[at], ends[at])) for at in lines[is_new][firsts].tolist()]
            at = self._hashes.searchsorted(distinct)
            self._hashes = np.insert(self._hashes, at, distinct)
            self._hashed_numbers = np.insert(self._hashed_numbers, at, parsed)
            places = self._hashes.searchsorted(hashes)
        numbers[lines] = self._hashed_numbers.take(places)
        return others

    def _key_lengths(self, matrix: Bytes) -> Integers:
        """Including the stop; 0 where the key does not end inside the matrix."""
        if self._key.width:
            return np.full(len(matrix), self._key.width)
        is_stop = matrix == self._key.stops[0]
        for stop in self._key.stops[1:]:
            is_stop |= matrix == stop
        rows = np.arange(len(matrix))
        for _ in range(self._key.nth - 1):
            is_stop[rows, is_stop.argmax(axis=1)] = False
        first = is_stop.argmax(axis=1)
        return np.where(is_stop[rows, first], first + 1, 0)

    def _parse(self, data: bytes, start: int, end: int) -> Writer:
        end = end if self._format.stamps_move else min(end, start + _LONGEST_HEADER)
        parsed = self._format.parse(decode(data[start:end]))
        return (parsed[1].host, parsed[1].daemon) if parsed else (None, None)

    def _number(self, writer: Writer) -> int:
        return self._numbers.setdefault(writer, len(self._numbers))


@cache
def _masks(width: int) -> Words:
    """For each length, the words that keep so many bytes."""
    return (np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)).view(np.uint64)


def _hashes(words: Words) -> Words:
    hashes = np.zeros(len(words), np.uint64)
    for column in range(words.shape[1]):
        hashes += words[:, column]
        hashes *= _HASH_FACTOR
        hashes ^= hashes >> np.uint64(29)
    return hashes
