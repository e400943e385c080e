"""Reads the stamps of a whole block at once.

The format's regex is run on one line. Where its fields lie in that line is a layout, and every other line of the
same shape is then checked and converted column by column.
"""

import re
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tracelens.index.arrays import Bytes, Integers, Mask
from tracelens.index.json_fields import field_values
from tracelens.parsers import stamps
from tracelens.parsers.months import month_number
from tracelens.parsers.records import STAMP_REACH, LogFormat
from tracelens.parsers.stamps import SECOND, Dating, Stamp, StampKind

Words = NDArray[np.uint64]
# A block is followed by this many spare bytes, so that a window on its last line stays inside.
PADDING = 256
UNSTAMPED = 0

_MONTH_STARTS = (
    np.arange(f"{stamps.YEARS.start}-01", f"{stamps.YEARS.stop}-02", dtype="M8[M]").astype("M8[D]").astype(np.int64)
)
_MONTH_LENGTHS = np.diff(_MONTH_STARTS).astype(np.uint64)
_FULL_YEARS = np.array([year + (1900 if year >= stamps.CENTURY_PIVOT else 2000) for year in range(100)])
_HOURLY_FIELDS = ("year", "month", "day", "hour")
_MOST_KINDS = 255
_LAYOUTS_KEPT = 6
# A layout that explains fewer lines than this was not worth learning; after some of those, lines go one by one.
_WORTHWHILE = 8
_POOR_LAYOUTS = 6
_MANY_CANDIDATES = 5000
_HEAD = 16
_MICROS_DIGITS = 16


def words_at(buffer: Bytes, starts: Integers, count: int) -> Words:
    """The `count` words of eight bytes at each start. Each word has a row, so that NumPy works along the lines."""
    windows = np.ndarray(len(buffer) - 8 * count + 1, f"V{8 * count}", buffer, strides=(1,))
    return np.ascontiguousarray(windows[starts].view("<u8").reshape(-1, count).T)


def as_words(values: bytes, count: int) -> Words:
    """A column, to compare with what words_at gives."""
    return np.frombuffer(values.ljust(8 * count, b"\0"), "<u8").reshape(count, 1)


def heads_of(data: bytes, starts: Integers, ends: Integers) -> list[str]:
    """As much of each line as a stamp can reach."""
    spans = zip(starts.tolist(), np.minimum(ends, starts + STAMP_REACH).tolist(), strict=True)
    return [data[start:end].decode("latin-1") for start, end in spans]


class Layout:
    def __init__(self, match: re.Match[str], stamp: Stamp) -> None:
        self.kind, self.length = stamp.kind, match.end()
        self._spans = {name: match.span(name) for name, text in match.groupdict().items() if text}
        self._month = month_number(match.groupdict().get("month_name") or "")
        written, self._count = match[0].encode("latin-1"), -(-self.length // 8)
        zone = range(*self._spans.get("zone", (0, 0)))
        digits = [byte in b"0123456789" and at not in zone for at, byte in enumerate(written)]
        hourly = {at for name in _HOURLY_FIELDS for at in range(*self._spans.get(name, (0, 0)))}
        self._zeros = as_words(
            bytes(48 if digit else byte for digit, byte in zip(digits, written, strict=True)), self._count
        )
        # Added to a byte that is above 9 where a digit is due, or above 0 elsewhere, this sets its top bit.
        self._headroom = as_words(bytes(0x76 if digit else 0x7F for digit in digits), self._count)
        self._top_bits = as_words(b"\x80" * self.length, self._count)
        self._hourly = as_words(bytes(255 * (at in hourly) for at in range(self.length)), self._count)

    def read(self, buffer: Bytes, starts: Integers) -> tuple[Mask, Integers] | None:
        """Which lines have a valid stamp in this layout, and its value. None if not one has its shape."""
        words = words_at(buffer, starts, self._count)
        words ^= self._zeros
        misfits = words + self._headroom
        misfits |= words
        misfits &= self._top_bits
        valid = np.bitwise_or.reduce(misfits) == 0
        if not np.count_nonzero(valid):
            return None
        digits, spans = words.view(np.uint8).reshape(self._count, -1, 8), self._spans
        if "epoch" in spans:
            micros = _number(digits, *spans["epoch"], np.int64)
            valid &= (micros >= stamps.EPOCHS.start) & (micros < stamps.EPOCHS.stop)
        elif self.kind.dating in (Dating.UPTIME, Dating.NONE):
            micros = _number(digits, *spans.get("uptime", (0, 0)), np.int64)
        else:
            minute, second = (_number(digits, *spans.get(name, (0, 0)), np.uint16) for name in ("minute", "second"))
            is_hour, micros = self._hours(words)
            valid &= is_hour & (minute < 60) & (second <= 60)
            micros += minute * 60 + second
        micros *= SECOND
        if "fraction" in spans:
            start, end = spans["fraction"]
            micros += _number(digits, start, min(end, start + 6), np.uint32) * 10 ** max(6 - (end - start), 0)
        elif "unpadded_micros" in spans:
            micros += _number(digits, *spans["unpadded_micros"], np.uint32)
        return valid, micros

    def _hours(self, words: Words) -> tuple[Mask, Integers]:
        """The start of each line's hour, in seconds. It is worked out only where it differs from the line above."""
        changes = words[:, 1:] ^ words[:, :-1]
        changes &= self._hourly
        edges = np.ones(words.shape[1] + 1, bool)
        np.not_equal(np.bitwise_or.reduce(changes), 0, out=edges[1:-1])
        (firsts,) = edges.nonzero()
        digits = words.take(firsts[:-1], axis=1).view(np.uint8).reshape(self._count, -1, 8)
        hour = _number(digits, *self._spans["hour"], np.int64)
        valid, seconds = hour < 24, hour * 3600
        if self.kind.dating is not Dating.TIME_OF_DAY:
            is_date, days = self._days(digits)
            valid &= is_date
            seconds += days * 86400
        lengths = firsts[1:] - firsts[:-1]
        return valid.repeat(lengths), seconds.repeat(lengths)

    def _days(self, digits: Bytes) -> tuple[Mask, Integers]:
        year, month, day = (
            _number(digits, *self._spans.get(name, (0, 0)), np.int64) for name in ("year", "month", "day")
        )
        if "year" not in self._spans:
            year += stamps.PLACEHOLDER_YEAR
        elif self._spans["year"][1] - self._spans["year"][0] == 2:
            year = _FULL_YEARS.take(year, mode="clip")
        month += (self._month or 0) - 1
        months = (year - stamps.YEARS.start) * 12 + month
        day -= 1
        # Below zero is far above any limit, when read without a sign.
        valid = (month.view(np.uint64) < 12) & (months.view(np.uint64) < len(_MONTH_LENGTHS))
        valid &= day.view(np.uint64) < _MONTH_LENGTHS.take(months, mode="clip")
        return valid, _MONTH_STARTS.take(months, mode="clip") + day


def _number(digits: Bytes, start: int, end: int, kind: type) -> NDArray[Any]:
    if start == end:
        return np.zeros(digits.shape[1], kind)
    value: NDArray[Any] = digits[start >> 3, :, start & 7].astype(kind)
    for at in range(start + 1, end):
        value *= 10
        value += digits[at >> 3, :, at & 7]
    return value


@dataclass(frozen=True, slots=True)
class StampColumns:
    """One entry per line."""

    kinds: Bytes  # an index into StampReader.kinds, or UNSTAMPED
    micros: Integers
    lengths: Bytes


# A cluster's thousand logs of one format share their layouts too.
_latest_layouts: WeakKeyDictionary[LogFormat, list[Layout]] = WeakKeyDictionary()


class StampReader:
    def __init__(self, log_format: LogFormat) -> None:
        self._format = log_format
        self._layouts = _latest_layouts.get(log_format, [])
        self.kinds: list[StampKind | None] = [None]

    def read(self, data: bytes, buffer: Bytes, starts: Integers, ends: Integers) -> StampColumns:
        count, layouts = len(starts), self._layouts
        found = layouts[0].read(buffer, starts) if layouts and count else None
        if found:
            kinds = found[0].view(np.uint8) * np.uint8(self._kind_number(layouts[0].kind) if found[0].any() else 0)
            columns = StampColumns(kinds, found[1], np.full(count, layouts[0].length, np.uint8))
            if np.count_nonzero(kinds) == count:
                return columns
        else:
            columns = StampColumns(np.zeros(count, np.uint8), np.zeros(count, np.int64), np.zeros(count, np.uint8))
        candidates = np.flatnonzero(columns.kinds == UNSTAMPED)
        first = buffer[starts[candidates]]
        may_be_stamped = ((first != 32) & (first != 9)) | self._format.stamps_are_padded
        candidates = candidates[may_be_stamped & (starts[candidates] != ends[candidates])]
        if self._format.micros_field:
            candidates = self._by_field(data, buffer, starts, ends, candidates, columns)
        for layout in layouts[1:]:
            candidates = self._apply(layout, buffer, starts, candidates, columns)
        self._learn(data, buffer, starts, ends, candidates, columns)
        return columns

    def _by_field(
        self, data: bytes, buffer: Bytes, starts: Integers, ends: Integers, lines: Integers, columns: StampColumns
    ) -> Integers:
        """Fill in the lines whose field has a stamp, and return the others."""
        values = field_values(data, starts[lines], ends[lines], self._format.micros_field)
        micros = np.array(
            [int(each) if each and len(each) == _MICROS_DIGITS and each.isdigit() else 0 for each in values]
        )
        valid = (micros >= stamps.EPOCHS.start * SECOND) & (micros < stamps.EPOCHS.stop * SECOND)
        valid &= buffer[starts[lines]] == ord("{")
        if valid.any():
            columns.kinds[lines[valid]] = self._kind_number(stamps.IN_UTC)
            columns.micros[lines[valid]] = micros[valid]
        others: Integers = lines[~valid]
        return others

    def _learn(
        self, data: bytes, buffer: Bytes, starts: Integers, ends: Integers, candidates: Integers, columns: StampColumns
    ) -> None:
        poor_layouts = _POOR_LAYOUTS if self._format.stamps_move else 0
        index, is_sifted = 0, self._format.stamps_move
        while index < len(candidates):
            line, index = candidates[index], index + 1
            end = ends[line] if self._format.stamps_move else min(ends[line], starts[line] + STAMP_REACH)
            found = self._format.match_stamp(data[starts[line] : end].decode("latin-1") + "\n")
            if found is None:
                if not is_sifted and len(candidates) - index > _MANY_CANDIDATES:
                    candidates, index, is_sifted = (
                        self._with_a_stamps_start(data, starts, candidates[index:]),
                        0,
                        True,
                    )
                continue
            match, stamp = found
            columns.kinds[line], columns.micros[line] = self._kind_number(stamp.kind), stamp.micros
            columns.lengths[line] = 0 if self._format.stamps_move else match.end()
            remaining = len(candidates) - index
            if poor_layouts < _POOR_LAYOUTS and remaining >= _WORTHWHILE:
                layout = Layout(match, stamp)
                self._layouts = _latest_layouts[self._format] = [layout, *self._layouts[: _LAYOUTS_KEPT - 1]]
                candidates, index = self._apply(layout, buffer, starts, candidates[index:], columns), 0
                poor_layouts += remaining - len(candidates) < _WORTHWHILE

    def _with_a_stamps_start(self, data: bytes, starts: Integers, lines: Integers) -> Integers:
        """Leaves out the lines of dumps, which start in a few ways only, with no regex run on each."""
        heads = [data[start : start + _HEAD] for start in starts[lines].tolist()]
        if len(different := set(heads)) * _WORTHWHILE > len(heads):
            return lines
        possible = {head for head in different if self._format.stamp_may_start_with(head.decode("latin-1"))}
        return lines.compress(list(map(possible.__contains__, heads)))

    def _apply(
        self, layout: Layout, buffer: Bytes, starts: Integers, lines: Integers, columns: StampColumns
    ) -> Integers:
        """Fill in the lines that fit, and return the others."""
        found = layout.read(buffer, starts[lines]) if len(lines) else None
        if found is None or not found[0].any():
            return lines
        valid, micros = found
        fitting = lines[valid]
        columns.kinds[fitting] = self._kind_number(layout.kind)
        columns.micros[fitting] = micros[valid]
        columns.lengths[fitting] = layout.length
        if 2 * len(fitting) > len(starts):
            others = (other for other in self._layouts if other is not layout)
            self._layouts = _latest_layouts[self._format] = [layout, *others]
        return lines[~valid]

    def _kind_number(self, kind: StampKind) -> int:
        if kind not in self.kinds:
            if len(self.kinds) == _MOST_KINDS:
                return _MOST_KINDS - 1
            self.kinds.append(kind)
        return self.kinds.index(kind)
