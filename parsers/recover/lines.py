"""A line on its way through repair."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tracelens.parsers.catalog import Catalog
from tracelens.parsers.fitting import Fit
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
    fitted: str | None = None  # the text for which fits_of() last set `fits`

    @property
    def width(self) -> int:
        return self.margin + len(self.text)


def fits_of(line: Line, catalog: Catalog) -> tuple[Fit, ...]:
    """Several steps ask, and few change the line."""
    if line.fitted is not line.text:
        line.fits, line.fitted = catalog.fits(line.text), line.text
    return line.fits


def plain_lines(text: str) -> tuple[str, Sequence[int]]:
    """The text with a newline and nothing else at the end of each line, and each line's number in the file.

    A run of NULs ends a line too: it is where a writer crashed.
    """
    text = text if text.endswith("\n") else text + "\n"
    if "\r" in text:
        text = "\n".join([line.rstrip("\r") for line in text.split("\n")])
    if "\0" not in text:
        return text, range(1, text.count("\n") + 1)
    lines = [re.split("\0+", line.strip("\0")) for line in text[:-1].split("\n")]
    numbers = [number for number, pieces in enumerate(lines, 1) for _ in pieces]
    return "".join(f"{piece}\n" for pieces in lines for piece in pieces), numbers


def numbered(text: str, numbers: Sequence[int]) -> list[Line]:
    """Each line of the text ends with a newline."""
    return list(map(Line, text.split("\n"), numbers))


# Words of people, not of daemons.
_PROSE_OPENERS = (
    r"I|I'm|I've|We|My|Our|You|Thanks?|Please|Regards|Best|Cheers|Hi|Hello|Dear|Any|Anyone|Here|This|These|That|And|But|"
    r"So|Then|Also|However|Does|Is|Has|What|Why|How|Can(?! no)|Could(?! not)|As|After|It|In the|On the|From the|TIA"
)
PROSE_START = lazy(rf"(?:{_PROSE_OPENERS})(?:[ ,!.]|$)")
_PERSONAL = lazy(r"(?:I(?<!\wI)|we(?<!\wwe)|my(?<!\wmy)|our(?<!\wour)|you(?<!\wyou)) [a-z]")
_ENDS_AS_PROSE = lazy(r".{0,200}?(?:\?$|[a-z] [a-z]+ ?:$)")
_PERSONAL_REACH = 200
_FURNITURE = lazy(
    r"[-=_*~`#+.]{3,}|-- ?$|\[?(?:\.\.\.|snip)|(?:\[[^\]]{1,60}\]|\S{0,60})[#$%] (?:\S|$)|\[\S+@[^\]]*\][#$]"
)


def is_prose(text: str) -> bool:
    if PROSE_START.match(text) or (text.endswith(("?", ":", "?\n", ":\n")) and _ENDS_AS_PROSE.match(text)):
        return True
    personal = _PERSONAL.search(text, 0, _PERSONAL_REACH + len("our x"))
    return personal is not None and personal.start() <= _PERSONAL_REACH and "\n" not in text[: personal.start()]


def is_furniture(text: str) -> bool:
    """A rule, a fence, a snip mark or a shell prompt."""
    return bool(_FURNITURE.match(text))
