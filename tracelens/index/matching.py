"""Runs a signature's pattern on a row, and on the rows below it where its wording may be wrapped."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tracelens.parsers.labels import without_rank_label
from tracelens.parsers.patterns import needed_words
from tracelens.parsers.printouts import PRINTOUT_REACH
from tracelens.parsers.signals import Platform
from tracelens.parsers.signatures import Match, Signature
from tracelens.parsers.text import DIGITS_ALIKE, decode, tidy

if TYPE_CHECKING:
    from tracelens.index.stream import Stream

# A wording may run over this many lines of unstamped text.
_TEXT_WINDOW = 6
_LONGEST_RUN = 60
_MOST_SHAPES, _LONGEST_SHAPE = 20_000, 1000
_ZEROS = str.maketrans("123456789", "0" * 9)
# Where a signature's one match starts, in the lines of one shape. None where there could be two.
_starts: dict[tuple[Signature, bytes], int | None] = {}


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
    return matches


def matches_by_shape(signature: Signature, text: str, shape: bytes, end: int, platform: Platform | None) -> list[Match]:
    """Those that start before `end`. Searching costs many times more than matching where its like has matched."""
    start = _starts.get((signature, shape))
    if start is not None and (found := signature.regex.match(text, start)):
        return [signature.read(found, platform)]
    matches = [match for match in signature.matches_in(text, platform) if match.position < end]
    if len(matches) == 1 and len(shape) <= _LONGEST_SHAPE and (signature, shape) not in _starts:
        if len(_starts) > _MOST_SHAPES:
            _starts.clear()
        _starts[signature, shape] = matches[0].position if _can_match_only_once(signature, text[:end]) else None
    return matches


def _can_match_only_once(signature: Signature, text: str) -> bool:
    """Whatever its digits are."""
    if signature.site_regex:
        return False
    zeroed = text.translate(_ZEROS)
    words = {each.translate(_ZEROS) for each in needed_words(signature.trigger)}
    # Of alternatives, one may be part of another.
    return (
        len({zeroed.find(each) + len(each) for each in words if each in zeroed}) == max(map(zeroed.count, words)) == 1
    )


def _text_around(stream: "Stream", row: int) -> tuple[str, str]:
    """What is above the row, and the row with what follows."""
    start = stream.index.offsets.item(row)
    reach = min(start, PRINTOUT_REACH)
    try:
        data = stream.content.read(start - reach, reach + PRINTOUT_REACH)
    except OSError:
        return "", ""  # reading the row itself reports it
    return tidy(decode(data[:reach])), tidy(decode(data[reach:]))
