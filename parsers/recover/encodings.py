"""A mail's transfer encodings, undone so that each line keeps its place in the file."""

import binascii
import re
from collections.abc import Sequence
from itertools import compress

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line
from tracelens.parsers.text import decode

_NO_BASE64 = re.compile(rb"[^A-Za-z0-9+/]")
# An encoded newline, or an equals sign at the end of a line that is no ordinary soft break.
_ODD_BREAK = lazy(r"=(?:0[Aa]|=\n|\r|\n\Z|(?<![^\n]=)\n)")


def decoded(body: str, numbers: Sequence[int], encoding: str) -> list[tuple[bytes, int]]:
    """Lines of bytes, each with the line of the file in which it starts. The body ends with a newline."""
    whole = body.encode(errors="replace")
    lines = whole.split(b"\n")[:-1]
    if encoding != "quoted-printable" or _ODD_BREAK.search(body):
        return _decoded_by_line(lines, numbers, encoding)
    starts = compress(numbers, [True, *[line[-1:] != b"=" for line in lines]])
    return list(zip(binascii.a2b_qp(whole).split(b"\n")[:-1], starts, strict=False))


def _decoded_by_line(lines: list[bytes], numbers: Sequence[int], encoding: str) -> list[tuple[bytes, int]]:
    result: list[tuple[bytes, int]] = []
    pending: list[bytes] = []
    start, digits = numbers[0], b""
    for data, number in zip(lines, numbers, strict=False):
        if encoding == "base64":
            digits += _NO_BASE64.sub(b"", data)
            whole = len(digits) if b"=" in data and len(digits) % 4 != 1 else len(digits) // 4 * 4
            data, digits = binascii.a2b_base64(digits[:whole] + b"=="), digits[whole:]
        else:
            data = binascii.a2b_qp(data + b"\n") if encoding == "quoted-printable" else data + b"\n"
        for index, piece in enumerate(data.split(b"\n")):
            if index:
                result.append((b"".join(pending), start))
                pending = []
            start = start if pending else number
            if piece:
                pending.append(piece)
    return [*result, (b"".join(pending), start)] if pending or encoding == "base64" else result


def undo_bare_quoted_printable(lines: list[Line]) -> list[Line]:
    """A mail's source that was pasted without its headers shows by its soft line breaks."""
    soft = sum(73 <= len(line.text) <= 76 and line.text[-2] != "=" for line in lines if line.text.endswith("="))
    if soft < 2 or not any(re.search("=3D|=20$", line.text) for line in lines):
        return lines
    body, numbers = "".join(f"{line.text}\n" for line in lines), [line.number for line in lines]
    return [Line(decode(data), number) for data, number in decoded(body, numbers, "quoted-printable")]
