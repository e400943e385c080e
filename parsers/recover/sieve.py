"""Finds the few lines that a step of repair can concern, so that the prose of a long document costs little."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, count

import numpy as np

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line
from tracelens.parsers.text import DIGITS_ALIKE

_LINES_AT_ONCE = 2000
_LINES_FOR_A_SIGN = 200
# One less than it is, so that the column still holds for a line that is then indented with a tab.
_SHORTEST_CLOCK = 6
# A time of day, an epoch or an uptime, once all digits are zeros. The tail takes in any other that overlaps it.
_CLOCK = re.compile(rb"0(?::00:00|000000000|00000\])[0:\]]*")
# Every mail has one or two of these.
_MAILS_OWN_DATE = lazy(r"(?:Date:|On) [A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} (?:at )?\d\d:\d\d:\d\d")
_NO_DIGITS = bytes(set(range(128)).difference(b"0123456789\0"))


def _last_ends(lines: list[Line]) -> dict[int, int]:
    """By the index of each line with a clock, the column at which its last one ends."""
    found: dict[int, int] = {}
    for first in range(0, len(lines), _LINES_AT_ONCE):
        texts = [line.text for line in lines[first : first + _LINES_AT_ONCE]]
        # One byte for each character. With only one digit left, a pattern starts with a literal, which is fast.
        data = "\n".join(texts).encode("ascii", "replace").translate(DIGITS_ALIKE)
        if ends := [match.end() for match in _CLOCK.finditer(data)]:
            lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
            starts = lengths.cumsum() - lengths
            indices = starts.searchsorted(ends) - 1
            found.update(zip((indices + first).tolist(), (ends - starts[indices]).tolist(), strict=True))
    return found


def last_clocks(lines: list[Line]) -> dict[int, int]:
    """The indices of the lines that may hold a log's time, each with a column after which none starts."""
    return {
        index: end - _SHORTEST_CLOCK
        for index, end in _last_ends(lines).items()
        if not ((date := _MAILS_OWN_DATE.match(lines[index].text)) and end <= date.end())
    }


def holding(lines: list[Line], *signs: str) -> list[int]:
    """The indices of the lines with any of these texts in them. That is quick where they are rare."""
    found: list[int] = []
    for first in range(0, len(lines), _LINES_FOR_A_SIGN):
        texts = [line.text for line in lines[first : first + _LINES_FOR_A_SIGN]]
        present = filter("\n".join(texts).__contains__, signs)
        found += sorted({index for sign in present for index, text in enumerate(texts, first) if sign in text})
    return found


def with_digits(lines: list[Line]) -> Iterable[int]:
    """Their indices. The lines are tidy, so none has a NUL."""
    for first in range(0, len(lines), _LINES_AT_ONCE):
        data = "\0".join([line.text for line in lines[first : first + _LINES_AT_ONCE]]).encode("ascii", "ignore")
        yield from compress(count(first), data.translate(None, _NO_DIGITS).split(b"\0"))


def paragraphs_with(
    lines: list[Line], indices: Iterable[int], is_text: Callable[[Line], bool]
) -> Iterator[tuple[int, int]]:
    """The ranges of consecutive lines of text that hold any of these indices, which are in order."""
    end = 0
    for index in indices:
        if index < end or not is_text(lines[index]):
            continue
        start, end = index, index + 1
        while start and is_text(lines[start - 1]):
            start -= 1
        while end < len(lines) and is_text(lines[end]):
            end += 1
        yield start, end


def from_each(indices: Iterable[int], stop: int, goes_on: Callable[[], object]) -> Iterator[int]:
    """These indices, which are in order, and after each the following ones below `stop` for as long as `goes_on()`."""
    index = 0
    for start in indices:
        if start >= index:
            yield start
            index = start + 1
            while index < stop and goes_on():
                yield index
                index += 1


def spliced(lines: list[Line], changes: Iterable[tuple[int, int, list[Line]]]) -> list[Line]:
    """With other lines in place of some ranges, which are in order."""
    result: list[Line] = []
    position = 0
    for start, end, others in changes:
        result += lines[position:start]
        result += others
        position = end
    if not position:
        return lines
    result += lines[position:]
    return result


def without(lines: list[Line], indices: Iterable[int]) -> list[Line]:
    return spliced(lines, ((index, index + 1, []) for index in indices))
