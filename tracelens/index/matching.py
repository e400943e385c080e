"""Runs a signature's pattern on a row, and on the rows below it where its wording may be wrapped."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tracelens.parsers.labels import without_rank_label
from tracelens.parsers.printouts import PRINTOUT_REACH
from tracelens.parsers.signals import Platform
from tracelens.parsers.signatures import TEXT, Match, Signature
from tracelens.parsers.text import decode, tidy

if TYPE_CHECKING:
    from tracelens.index.stream import Stream

# A wording may run over this many lines of unstamped text.
_TEXT_WINDOW = 5


def matches_in_row(stream: "Stream", rule: Signature, row: int, platform: Platform | None = None) -> Iterator[Match]:
    """Those that start in this row."""
    is_record = stream.is_record(row)
    if rule.formats and (stream.format_name if is_record else TEXT) not in rule.formats:
        return
    text = stream.message(row) if is_record else without_rank_label(stream.text(row))
    length = len(text)
    for below in range(row + 1, row if is_record else min(row + _TEXT_WINDOW, len(stream))):
        if stream.is_record(below):
            break
        text += ("" if text.endswith("-") and text[-2:-1].isalnum() else "\n") + without_rank_label(stream.text(below))
    for fact in (fact for fact in rule.facts_in(text, platform) if fact.position < length):
        if rule.printout and not is_record:
            yield fact.in_printout(rule.printout.values(*_text_around(stream, row)))
        else:
            yield fact


def _text_around(stream: "Stream", row: int) -> tuple[str, str]:
    """What is above the row, and the row with what follows."""
    start = stream.index.offsets.item(row)
    reach = min(start, PRINTOUT_REACH)
    try:
        data = stream.content.read(start - reach, reach + PRINTOUT_REACH)
    except OSError:
        return "", ""  # reading the row itself reports it
    return tidy(decode(data[:reach])), tidy(decode(data[reach:]))
