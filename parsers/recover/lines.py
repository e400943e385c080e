"""A line on its way through repair."""

import re
from dataclasses import dataclass

from tracelens.parsers.detection import Fit
from tracelens.parsers.patterns import lazy


@dataclass(slots=True)
class Line:
    text: str
    number: int  # in the file as given
    quote_depth: int = 0
    margin: int = 0  # columns of quoting and labels taken off, which counted when a mailer wrapped it
    host: str | None = None  # from a clush or pdsh label
    path: str | None = None  # from a grep label
    fits: tuple[Fit, ...] = ()  # set where the line starts a record
    ends_record: bool = False  # known not to continue the record above it

    @property
    def width(self) -> int:
        return self.margin + len(self.text)


def split_lines(text: str) -> list[Line]:
    """A run of NULs ends a line too: it is where a writer crashed."""
    return [
        Line(piece, number)
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1)
        for piece in (re.split("\0+", line.rstrip("\r").strip("\0")) if "\0" in line else [line.rstrip("\r")])
    ]


# Words of people, not of daemons.
_PROSE_OPENERS = (
    r"I|I'm|I've|We|My|Our|You|Thanks?|Please|Regards|Best|Cheers|Hi|Hello|Dear|Any|Anyone|Here|This|These|That|And|But|"
    r"So|Then|Also|However|Does|Is|Has|What|Why|How|Can(?! no)|Could(?! not)|As|After|It|In the|On the|From the|TIA"
)
PROSE_START = lazy(rf"(?:{_PROSE_OPENERS})(?:[ ,!.]|$)")
_PROSE = lazy(rf"{PROSE_START.pattern}|.{{0,200}}?(?:\b(?:I|we|my|our|you)\b [a-z]|\?$|[a-z] [a-z]+ ?:$)")
_FURNITURE = lazy(
    r"[-=_*~`#+.]{3,}|-- ?$|\[?(?:\.\.\.|snip)|(?:\[[^\]]{1,60}\]|\S{0,60})[#$%] (?:\S|$)|\[\S+@[^\]]*\][#$]"
)


def is_prose(text: str) -> bool:
    return bool(_PROSE.match(text))


def is_furniture(text: str) -> bool:
    """A rule, a fence, a snip mark or a shell prompt."""
    return bool(_FURNITURE.match(text))
