"""The outputs of an array's tasks differ only in their numbers. What needed no repair in one needs none in the next."""

from dataclasses import replace

from tracelens.lazy import Memo
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.records import LogFormat
from tracelens.parsers.recover.document import Document, Origin, Part, recover
from tracelens.parsers.text import DIGITS_ALIKE, decode

_LARGEST = 16 << 10
_MOST_SHAPES = 2000


class AlikeDocuments:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        # By the shape of its name and its text: the latest such document, and whether the one before was cut alike.
        self._known = Memo[tuple[bytes, bytes], tuple[Document, bool]](_MOST_SHAPES)

    def recovered(self, data: bytes, path: str, forced: tuple[LogFormat, ...]) -> Document:
        if forced or len(data) > _LARGEST or not data.isascii() or b"\r" in data or b"\0" in data:
            return recover(decode(data), path, self._catalog, forced)
        key = path.encode(errors="replace").translate(DIGITS_ALIKE), data.translate(DIGITS_ALIKE)
        earlier, is_confirmed = self._known.get(key, (None, False))
        if earlier and is_confirmed:
            return _cut_like(earlier, data.decode())
        document = recover(data.decode(), path, self._catalog, forced)
        if not document.changed and all(_is_free_of_numbers(part.origin) for part in document.parts):
            self._known[key] = document, earlier is not None and _cut_like(earlier, data.decode()) == document
        return document


def _is_free_of_numbers(origin: Origin) -> bool:
    return replace(origin, format=None, daemon=None, doubt=None) == Origin()


def _cut_like(other: Document, text: str) -> Document:
    lines = ["", *text.split("\n")]
    parts = [
        Part(
            part.origin,
            [line and lines[number] for line, number in zip(part.lines, part.line_numbers, strict=True)],
            part.line_numbers,
        )
        for part in other.parts
    ]
    return Document(parts, other.changed, other.has_prose)
