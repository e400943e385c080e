"""A line as plain parts, each with one style. Rich takes longer over its texts than a page of rows has."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

# A text and the words of its style. Of two words that disagree, the later one counts.
Part = tuple[str, str]
Parts = tuple[Part, ...]


def parts_of(text: Text) -> Parts:
    plain, base, spans = text.plain, str(text.style), text.spans
    if not spans:
        return ((plain, base),)
    length = len(plain)
    edges = sorted({0, length, *(min(edge, length) for start, end, _ in spans for edge in (start, end))})
    numbers = {edge: number for number, edge in enumerate(edges)}
    styles = [base] * (len(edges) - 1)
    for start, end, style in spans:
        for number in range(numbers[min(start, length)], numbers[min(end, length)]):
            styles[number] = layered(styles[number], str(style))
    return tuple((plain[start:end], style) for (start, end), style in zip(pairwise(edges), styles, strict=True))


def text_of(parts: Parts) -> Text:
    return Text.assemble(*parts, end="")


def layered(below: str, above: str) -> str:
    return f"{below} {above}" if below and above else below or above


def width_of(parts: Parts) -> int:
    return cells_in(parts[0][0] if len(parts) == 1 else "".join([text for text, _ in parts]))


def cells_in(text: str) -> int:
    return len(text) if text.isascii() and text.isprintable() else cell_len(text)


@cache
def _style(words: str, has_colour: bool) -> Style | None:
    style = Style.parse(words)
    return (style if has_colour else style.without_color) or None


def segments_of(parts: Iterable[Part], has_colour: bool) -> list[Segment]:
    """Neighbours of one style are joined, which saves bytes on the link."""
    segments: list[Segment] = []
    pending, last = "", ""
    for text, words in parts:
        if words == last:
            pending += text
        elif text:
            if pending:
                segments.append(Segment(pending, _style(last, has_colour)))
            pending, last = text, words
    if pending:
        segments.append(Segment(pending, _style(last, has_colour)))
    return segments
