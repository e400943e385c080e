"""What terminals and pagers add between and after lines."""

import re
from collections.abc import Iterator

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line
from tracelens.parsers.recover.sieve import holding, without
from tracelens.parsers.stacks import LINE_START

_PAGER_PROMPT = lazy(r"--More--(?:\(\d+%\))?\s*|lines \d+-\d+(?:/\d+)?(?: \(END\)| \d+%)?$|\(END\)$")
# Among bytes that say which lines are filled: three or more, with one blank line after each.
_ALTERNATING = re.compile(rb"\x01\x00\x01\x00\x01(?:\x00\x01)*")
_IN_A_STAMP = lazy(r"[:.1]\d\d[:\d]")
_STAMPED = lazy(r".{0,60}?(?:\d:\d\d:\d\d|\b1\d{9}\b|\.\d{6}\])")


def drop_pager_prompts(lines: list[Line]) -> list[Line]:
    return without(lines, _emptied_by_prompts(lines))


def _emptied_by_prompts(lines: list[Line]) -> Iterator[int]:
    for index in holding(lines, "--More", "lines ", "(END)", "^"):
        line = lines[index]
        line.text = line.text.removesuffix("^M")
        if prompt := _PAGER_PROMPT.match(line.text):
            line.text = line.text[prompt.end() :]
            if not line.text:
                yield index


def _is_output(text: str) -> bool:
    return bool((_IN_A_STAMP.search(text, 0, 72) and _STAMPED.match(text)) or LINE_START.match(text.lstrip()))


def single_space(lines: list[Line]) -> list[Line]:
    """Drop the blank lines of a passage in which every other line is one, as CRLF read twice leaves them."""
    doubled: list[int] = []
    filled = bytes([line.text.strip() != "" for line in lines])
    for passage in _ALTERNATING.finditer(filled):
        run = range(passage.start(), passage.end(), 2)
        machine = [at for at in run if _is_output(lines[at].text)]
        if len(machine) >= 2:
            # Prose paragraphs may stand before and after; the last record's wrapped tail is kept with it.
            last = next(
                (at for at in run if at > machine[-1] and re.match(r"[A-Z][a-z]*[ ,]", lines[at].text)), run[-1] + 2
            )
            doubled += range(machine[0] + 1, last - 2, 2)
    return without(lines, doubled)
