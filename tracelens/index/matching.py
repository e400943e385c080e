"""Runs a signature's pattern on a row, and on the rows below it where its wording may be wrapped."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tracelens.parsers.labels import without_rank_label
from tracelens.parsers.printouts import PRINTOUT_REACH
from tracelens.parsers.signals import Platform
from tracelens.parsers.signatures import Match, Signature
from tracelens.parsers.text import decode, tidy

if TYPE_CHECKING:
    from tracelens.index.stream import Stream

# A wording may run over this many lines of unstamped text.
_TEXT_WINDOW = 6
_LONGEST_RUN = 60


def matches_in_row(
    stream: "Stream", signature: Signature, row: int, platform: Platform | None = None
) -> Iterable[Match]:
    """Those that start in this row."""
    if not stream.is_record(row):
        return matches_in_text(stream, signature, row, platform)
    if stream.catalog.applies(signature, stream.origin.format, stream.writer(row)[1]):
        return signature.matches_in(stream.message(row), platform)
    return ()


def matches_in_text(stream: "Stream", signature: Signature, row: int, platform: Platform | None) -> Iterator[Match]:
    """For an unstamped row."""
    if not stream.catalog.applies(signature, None, None):
        return
    first, *below = stream.unstamped_texts(row, _LONGEST_RUN if signature.runs_on else _TEXT_WINDOW)
    text = without_rank_label(first)
    length = len(text)
    for count, line in enumerate(map(without_rank_label, below), 1):
        if signature.runs_on and count >= _TEXT_WINDOW and not signature.runs_on.match(line):
            break
        is_hyphenated = text.endswith("-") and text[-2:-1].isalnum()
        if not is_hyphenated:
            text += "\n"
        text += line
    for match in signature.matches_in(text, platform):
        if match.position >= length:
            break
        if signature.printout:
            yield match.in_printout(signature.printout.values(*_text_around(stream, row)))
        else:
            yield match


def _text_around(stream: "Stream", row: int) -> tuple[str, str]:
    """What is above the row, and the row with what follows."""
    start = stream.index.offsets.item(row)
    reach = min(start, PRINTOUT_REACH)
    try:
        data = stream.content.read(start - reach, reach + PRINTOUT_REACH)
    except OSError:
        return "", ""  # reading the row itself reports it
    return tidy(decode(data[:reach])), tidy(decode(data[reach:]))
