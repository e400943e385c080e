"""Raw mail (.eml and mbox): its text with the transfer encodings undone, and its attachments."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.encodings import decoded
from tracelens.parsers.recover.lines import Line, numbered, plain_lines
from tracelens.parsers.recover.markup import html_lines
from tracelens.parsers.recover.mime import BodyType, body_type
from tracelens.parsers.text import decode

_HEADER = r"(?:[A-Za-z][\w-]*+:|[ \t])"
_HEADERS = lazy(rf"(?:{_HEADER}.*\n)*+")
_MBOX_SEPARATOR = lazy(r"From \S+ .*\d:\d\d.*")
_NEXT_MAIL = lazy(rf"\n\n(?=(?>{_MBOX_SEPARATOR.pattern})\n{_HEADER})")
_MIME = lazy(r"^(?:Content-Type|Content-Transfer-Encoding|MIME-Version):", re.I | re.M)
_KEPT_HEADER = lazy(r"\n((?:date|from|subject):.*)", re.I | re.A)
# Without one of these, a mail has no attachment.
_ATTACHES = re.compile(
    rb"\ncontent-(?:type:(?![ \t]*(?:text|multipart|message)/)|(?:type|disposition):(?:.|\n[ \t])*?name)"
)
# Repair passes over its lines some dozens of times, which is far quicker while they stay in the processor's cache.
_SECTION_LINES = 4000
_DEEPEST = 20


class _Entity(NamedTuple):
    """A mail or one of its parts. Each of its lines ends with a newline."""

    headers: str
    body: str
    start: int  # the index of its first line, among those of the file
    body_start: int
    body_type: BodyType | None  # None where the body is other entities, or empty


def is_mail(head: str) -> bool:
    first = head.partition("\n")[0]
    if re.match(r"[A-Za-z][\w-]*: ", first) and _MIME.search(re.split(r"\n\r?\n", head, maxsplit=1)[0]):
        return True
    return bool(_MBOX_SEPARATOR.match(first))


def mail_sections(text: str, numbers: Sequence[int]) -> Iterator[list[Line]]:
    """The headers that say whose each mail is, and its text. The arguments are what plain_lines() gives."""
    lines: list[Line] = []
    index = 0
    for mail in _mails(text):
        for entity in _entities_of_mail(mail, index):
            lines += _kept_headers(entity, numbers)
            if entity.body:
                lines.append(Line("", numbers[entity.body_start]))
            if entity.body_type and not entity.body_type.is_attachment:
                own = numbers[entity.body_start : entity.body_start + entity.body.count("\n")]
                lines += _text(entity.body, own, entity.body_type)
        index += mail.count("\n")
        if len(lines) > _SECTION_LINES:
            yield lines
            lines = []
    yield lines


def attachments(data: bytes) -> list[tuple[str, bytes]]:
    """With their names."""
    found: list[tuple[str, bytes]] = []
    # One character for each byte is enough to find the few mails that have to be decoded.
    for mail in _mails(plain_lines(data.decode("latin-1"))[0]):
        raw = mail.encode("latin-1")
        for entity in _entities_of_mail(decode(raw), 0) if _ATTACHES.search(b"\n" + raw.lower()) else ():
            if entity.body_type and entity.body_type.is_attachment:
                lines = decoded(entity.body, range(entity.body.count("\n")), entity.body_type.encoding)
                name = entity.body_type.file_name or f"attachment-{len(found) + 1}"
                found.append((name, b"\n".join(line for line, _ in lines)))
    return found


def _mails(text: str) -> Iterator[str]:
    starts = [separator.end() for separator in _NEXT_MAIL.finditer(text)]
    return (text[start:end] for start, end in pairwise([0, *starts, len(text)]))


def _entities_of_mail(mail: str, index: int) -> Iterator[_Entity]:
    if mail.startswith("From "):
        return _entities(mail.partition("\n")[2], index + 1, _DEEPEST)
    return _entities(mail, index, _DEEPEST)


def _entities(text: str, index: int, depth: int) -> Iterator[_Entity]:
    """The entity that starts at this index, and then those inside it."""
    match = _HEADERS.match(text)
    headers = match[0] if match else ""
    has_gap = text.startswith("\n", len(headers))
    body, body_start = text[len(headers) + has_gap :], index + headers.count("\n") + has_gap
    own = body_type(headers) if body else None
    parts = _parts(body, body_start, own) if own and depth else []
    yield _Entity(headers, body, index, body_start, None if parts else own)
    for part, start in parts:
        yield from _entities(part, start, depth - 1)


def _parts(body: str, index: int, own: BodyType) -> list[tuple[str, int]]:
    """Each with the index of its first line."""
    parts = list(_between_boundaries(body, index, own.boundary)) if own.boundary else []
    if not parts and own.media_type == "message/rfc822":
        return [(body, index)]
    # The alternatives say the same, and the plainest comes first.
    return parts[:1] if own.media_type == "multipart/alternative" else parts


def _between_boundaries(body: str, index: int, boundary: str) -> Iterator[tuple[str, int]]:
    lines = body.split("\n")[:-1]
    written = (f"--{boundary}", f"--{boundary}--")
    marks = [at for at, line in enumerate(lines) if "--" in line and line.rstrip() in written]
    for start, end in pairwise([*marks, len(lines)]):
        if start + 1 < end:
            yield "\n".join(lines[start + 1 : end]) + "\n", index + start + 1


def _kept_headers(entity: _Entity, numbers: Sequence[int]) -> Iterator[Line]:
    index, position = entity.start, 0
    for header in _KEPT_HEADER.finditer("\n" + entity.headers):
        index, position = index + entity.headers.count("\n", position, header.start()), header.start()
        yield Line(header[1], numbers[index])


def _in_charset(data: bytes, charset: str | None) -> str:
    try:
        return data.decode(charset) if charset else decode(data)
    except (LookupError, ValueError):
        return decode(data)


def _text(body: str, numbers: Sequence[int], own: BodyType) -> list[Line]:
    if own.encoding in ("base64", "quoted-printable"):
        pieces = decoded(body, numbers, own.encoding)
        lines = [Line(_in_charset(data, own.charset).rstrip("\r"), number) for data, number in pieces]
    else:
        lines = numbered(body, numbers)
    if own.media_type == "text/html" and lines:
        return html_lines(lines)
    return _unflowed(lines, own.deletes_space) if own.is_flowed else lines


def _unflowed(body: list[Line], delete_space: bool) -> list[Line]:
    """In format=flowed, a line that ends in a blank goes on in the next."""
    paragraphs: list[tuple[str, list[str], int]] = []
    goes_on = False
    for line in body:
        quote = line.text[: len(line.text) - len(line.text.lstrip(">"))]
        text = line.text[len(quote) :].removeprefix(" ")
        if not (goes_on and paragraphs[-1][0] == quote):
            paragraphs.append((quote, [], line.number))
        goes_on = text.endswith(" ") and text != "-- "
        paragraphs[-1][1].append(text[:-1] if goes_on and delete_space else text)
    return [Line(quote + " " * bool(quote) + "".join(pieces), number) for quote, pieces, number in paragraphs]
