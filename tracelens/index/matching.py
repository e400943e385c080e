"""Runs a signature's pattern on a row, and on the rows below it where its wording may be wrapped."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from tracelens.lazy import Memo
from tracelens.parsers.labels import without_rank_label
from tracelens.parsers.patterns import multiline, with_any_digits
from tracelens.parsers.printouts import PRINTOUT_REACH
from tracelens.parsers.signals import Platform
from tracelens.parsers.signatures import Match, Signature
from tracelens.parsers.text import DIGITS_ALIKE, HEX_ALIKE, decode, is_tidy, tidy

if TYPE_CHECKING:
    from tracelens.index.stream import Stream

# A wording may run over this many lines of unstamped text.
_TEXT_WINDOW = 6
_LONGEST_RUN = 60
_MOST_SHAPES, _LONGEST_SHAPE = 20_000, 1000
_NOWHERE = -1
# Where a signature's one match starts, in the lines of one shape. None where there could be two.
_starts = Memo[tuple[Signature, bytes], int | None](_MOST_SHAPES)
# By the shape of two unstamped rows: the length of their rank's label, and where the match starts after it.
_in_first_lines = Memo[tuple[Signature, bytes], tuple[int, int] | None](_MOST_SHAPES)


def matches_in_row(
    stream: "Stream", signature: Signature, row: int, platform: Platform | None = None
) -> Iterable[Match]:
    """Those that start in this row."""
    if not stream.is_record(row):
        return matches_in_text(stream, signature, row, platform)
    if stream.catalog.applies(signature, stream.origin.format, stream.writer(row)[1]):
        return signature.matches_in(stream.message(row), platform)
    return ()


def matches_in_text(stream: "Stream", signature: Signature, row: int, platform: Platform | None) -> list[Match]:
    """For an unstamped row."""
    if not stream.catalog.applies(signature, None, None):
        return []
    raw = stream.with_the_row_below(row)
    key = signature, raw.translate(HEX_ALIKE)
    if (places := _in_first_lines.get(key)) and (found := signature.regex.match(raw.decode()[places[0] :], places[1])):
        return [signature.read(found, platform)]
    lines = stream.unstamped_texts(row, _LONGEST_RUN if signature.runs_on else _TEXT_WINDOW)
    text, *below = map(without_rank_label, lines)
    first = text
    for count, line in enumerate(below, 1):
        if signature.runs_on and count >= _TEXT_WINDOW and not signature.runs_on.match(line):
            break
        is_hyphenated = text[-1:] == "-" and text[-2:-1].isalnum()
        text += line if is_hyphenated else f"\n{line}"
    shape = first.encode(errors="replace").translate(DIGITS_ALIKE)
    matches = matches_by_shape(signature, text, shape, len(first), platform)
    if signature.printout:
        return [match.in_printout(signature.printout.values(*_text_around(stream, row))) for match in matches]
    if matches and _starts.get((signature, shape)) is not None and not signature.runs_on and key not in _in_first_lines:
        _note_places(key, raw, len(lines[0]) - len(first), matches[0], len(first))
    return matches


def _note_places(key: tuple[Signature, bytes], raw: bytes, label: int, match: Match, length: int) -> None:
    """Where two rows as they lie are enough to read a match that keeps to the first, their like needs no more."""
    is_plain = len(raw) <= _LONGEST_SHAPE and is_tidy(raw) and b"#000" not in key[1] and match.end <= length
    found = match.signature.regex.match(raw.decode()[label:], match.position) if is_plain else None
    is_the_same = found and found.end() == match.end and match.signature.read(found, None).lines == match.lines
    _in_first_lines[key] = (label, match.position) if is_the_same else None


def matches_by_shape(signature: Signature, text: str, shape: bytes, end: int, platform: Platform | None) -> list[Match]:
    """Those that start before `end`. `shape` is that of the text up to there.

    Searching costs many times more than matching where its like has matched.
    """
    key = signature, shape
    start = _starts.get(key)
    if start == _NOWHERE:
        return []
    if start is not None and (found := signature.regex.match(text, start)):
        return [signature.read(found, platform)]
    matches = [match for match in signature.matches_in(text, platform) if match.position < end]
    if key not in _starts and len(shape) <= _LONGEST_SHAPE and not signature.site_regex:
        if len(matches) == 1:
            # Other digits could make a second match only where there is a second trigger.
            triggers = multiline(with_any_digits(signature.trigger)).findall(text[:end])
            _starts[key] = matches[0].position if len(triggers) == 1 else None
        elif not matches and end > len(text):
            loose = _for_any_digits(signature)
            _starts[key] = _NOWHERE if loose and not loose.search(text) else None
    return matches


@cache
def _for_any_digits(signature: Signature) -> re.Pattern[str] | None:
    """What this does not find in a text, the signature finds in none of that shape."""
    pattern = signature.regex.pattern
    loose = with_any_digits(pattern)
    # Allowing more inside these would let less through.
    is_wider = loose == pattern or not re.search(r"\(\?<?!|[*+?}]\+|\(\?[>(]", pattern)
    return multiline(loose) if is_wider and not re.search(r"\(\?P=|\\\d", pattern) else None


def _text_around(stream: "Stream", row: int) -> tuple[str, str]:
    """What is above the row, and the row with what follows."""
    start = stream.index.offsets.item(row)
    reach = min(start, PRINTOUT_REACH)
    try:
        data = stream.content.read(start - reach, reach + PRINTOUT_REACH)
    except OSError:
        return "", ""  # reading the row itself reports it
    return tidy(decode(data[:reach])), tidy(decode(data[reach:]))
