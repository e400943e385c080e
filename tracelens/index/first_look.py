"""What the head of a file says about it: its format, and whether it is a clean log."""

import re
from dataclasses import dataclass, replace

from tracelens.bundle.files import BundleFile
from tracelens.bundle.names import given_format
from tracelens.errors import TracelensError
from tracelens.index.building import Indexed
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.labels import labels_at_start
from tracelens.parsers.records import LogFormat
from tracelens.parsers.recover.document import Origin
from tracelens.parsers.recover.markup import is_escaped, is_html
from tracelens.parsers.signatures import TEXT
from tracelens.parsers.text import DIGITS_ALIKE, decode

HEAD_BYTES = 32 << 10
NO_ORIGIN = Origin()
_SAMPLE_LINES = 24
# An array's outputs are many, short and alike.
_SHORT_TEXT, _MOST_SHAPES = 4096, 1000
_ODD_CHARACTERS = re.compile("[\x1b\u00a0\u200b-\u200d\u2060\u202f\ufeff]|\r[^\r\n]")
_CLOCK = re.compile(r":\d\d:\d\d|^\[?1\d{9}\b|\b1\d{9}[. ]|\.\d{6}\]")


@dataclass(slots=True)
class FirstLook:
    data: bytes
    head: str
    origin: Origin
    forced: tuple[LogFormat, ...] = ()
    is_plausible: bool = False  # as a clean log
    is_mere_text: bool = False
    indexed: Indexed | None = None


class Recognizer:
    def __init__(self, catalog: Catalog, formats: tuple[tuple[str, str], ...]) -> None:
        """`formats` has the globs and names of --format. Raises TracelensError for an unknown name."""
        names = {TEXT, *(log_format.name for log_format in catalog.formats)}
        for _, name in formats:
            if name not in names:
                raise TracelensError(f"--format: no format is called {name!r}; there are {', '.join(sorted(names))}")
        self._catalog, self._formats = catalog, formats
        self._shapes_of_text: set[bytes] = set()  # in which no line starts a record

    def first_look(self, file: BundleFile, data: bytes) -> FirstLook:
        forced_name = given_format(self._formats, file.name)
        if forced_name == TEXT or (file.is_reference and not forced_name):
            return FirstLook(data, "", NO_ORIGIN, is_mere_text=True)
        forced = tuple(each for each in self._catalog.formats if each.name == forced_name) if forced_name else ()
        head = decode(data[:HEAD_BYTES])
        shape = data.translate(DIGITS_ALIKE) if len(data) <= _SHORT_TEXT and not forced else None
        if shape in self._shapes_of_text:
            return FirstLook(data, head, NO_ORIGIN)
        lines = head.split("\n")
        choice = self._catalog.choose(lines[:: len(lines) // _SAMPLE_LINES + 1], path_of(file), forced)
        origin = Origin(choice.format, doubt=choice.doubt) if choice else NO_ORIGIN
        if (
            shape
            and len(self._shapes_of_text) < _MOST_SHAPES
            and not choice
            and not any(map(self._catalog.fits, lines))
        ):
            self._shapes_of_text.add(shape)
        if choice and (job := self._catalog.job_of_log(choice.format, path_of(file))):
            origin = replace(origin, job=job)
        if forced:
            origin = replace(origin, doubt=f"format {forced_name} given by --format")
        plausible = choice is not None and not choice.format.loose and not _looks_damaged(head, lines)
        return FirstLook(data, head, origin, forced, plausible)


def path_of(file: BundleFile) -> str:
    """The folder that a lone file lies in may name its daemon: mom_logs/20240304."""
    return file.name if "/" in file.name else "/".join(file.location.rsplit("/", 2)[-2:]) or file.name


def _looks_damaged(head: str, lines: list[str]) -> bool:
    """Damage that leaves every line starting with a stamp."""
    # Looking for one character is many times quicker than for a pattern.
    if (not head.isascii() or "\x1b" in head or "\r" in head) and _ODD_CHARACTERS.search(head):
        return True
    if ("<" in head and is_html(head)) or ("&" in head and is_escaped(head)) or ("^" in head and "^M\n" in head):
        return True
    if "=" in head and "=3D" in head:
        return True
    if any(label.family == "GitHub clock" for label in labels_at_start(lines[0])) or "Z] " in lines[0][:32]:
        return True
    longest = max(lines, key=len)
    return len(_CLOCK.findall(longest)) >= (2 if len(lines) <= 2 else 3) or (len(lines) <= 2 and len(longest) > 200)
