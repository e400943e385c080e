"""What the headers of a mail, or of one of its parts, say about its body."""

import re
from dataclasses import dataclass
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from functools import lru_cache

from tracelens.parsers.patterns import lazy

_FIELD = lazy(r"\n(content-(?:type|transfer-encoding|disposition)):[ \t]*(.*(?:\n[ \t].*)*)", re.I | re.A)


@dataclass(frozen=True, slots=True)
class BodyType:
    media_type: str
    encoding: str
    charset: str | None
    boundary: str | None
    file_name: str | None
    is_flowed: bool
    deletes_space: bool  # the blank that ends a flowed line is not the writer's

    @property
    def is_attachment(self) -> bool:
        return bool(self.file_name) or not self.media_type.startswith(("text/", "multipart/", "message/"))


def body_type(headers: str) -> BodyType:
    return _body_type(tuple(_FIELD.findall("\n" + headers)))


@lru_cache(maxsize=256)
def _body_type(fields: tuple[tuple[str, str], ...]) -> BodyType:
    message = Message()
    for name, value in fields:
        message.set_raw(name, value)
    # Each parameter that is asked for has the whole field parsed again.
    written = str(fields).lower()
    is_flowed = "format" in written and str(message.get_param("format", "")).lower() == "flowed"
    return BodyType(
        media_type=message.get_content_type(),
        encoding=str(message.get("Content-Transfer-Encoding", "")).strip().lower(),
        charset=message.get_content_charset() if "charset" in written else None,
        boundary=message.get_boundary(),
        file_name=_file_name(message) if "name" in written else None,
        is_flowed=is_flowed,
        deletes_space=is_flowed and str(message.get_param("delsp", "")).lower() == "yes",
    )


def _file_name(headers: Message) -> str | None:
    name = headers.get_filename()
    try:
        return str(make_header(decode_header(name))) if name else None
    except (LookupError, ValueError, MessageError):
        return name
