"""Tells text from binary, and brings text into the one form that the index reads: bytes with ASCII newlines."""

import codecs
import re
from collections.abc import Iterator

from tracelens.bundle.content import BLOCK_SIZE, Content, blocks
from tracelens.parsers.progress_bars import is_one_bar
from tracelens.parsers.text import decode

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_SAMPLE_BYTES = 1024
# The library's limit for odd characters. Its default, 0.2, rejects a log with colour codes.
_MOST_MESS = 2.0
_BINARIES = {
    b"\x7fELF": "a binary or core file",
    b"%PDF-": "a PDF; export its text with pdftotext -layout",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"7z\xbc\xaf": "a 7-Zip archive, which tracelens cannot open",
    b"Rar!\x1a": "a RAR archive, which tracelens cannot open",
    b"\x04\x22\x4d\x18": "lz4-compressed, which tracelens cannot open",
}
_MAGICS = tuple(_BINARIES)
_CONTROLS = re.compile(rb"\0+|[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_USUAL_BYTES = bytes(byte for byte in range(256) if not _CONTROLS.match(bytes([byte])))


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, or None for any other file."""
    if head.startswith(_MAGICS):
        return None
    # In whole code units, since a file may be cut short inside one.
    sample = head[: min(_SAMPLE_BYTES, len(head) // 4 * 4)]
    # The library takes some logs with a few NULs for UTF-16, and asking it about thousands of files is slow.
    has_many_nuls = 0 in sample and len(re.findall(rb"\0+", sample)) > 3 + len(sample) // 32
    if not has_many_nuls and not sample.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        return None
    from charset_normalizer import from_bytes

    match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=_MOST_MESS, preemptive_behaviour=False).best()
    if match is None or match.encoding == "utf_8":
        return None
    # Read the wrong way round, ASCII looks like Chinese to the library. Its NULs tell the order of the bytes.
    if match.encoding in ("utf_16_le", "utf_16_be") and sample[::2].count(0) != sample[1::2].count(0):
        return "utf-16-be" if sample[::2].count(0) > sample[1::2].count(0) else "utf-16-le"
    return codecs.lookup(match.encoding).name


def ends_lines_with_returns(content: Content, head: bytes) -> bool:
    """As classic Mac OS did. A progress bar also returns the carriage, but ends its line some time."""
    if b"\n" in head or b"\r" not in head.rstrip(b"\r"):
        return False
    return not (is_one_bar(decode(head)) and any(b"\n" in block for _, block in blocks(content)))


def transcoded(content: Content, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    for offset in range(0, content.size, BLOCK_SIZE):
        yield decoder.decode(content.read(offset, BLOCK_SIZE), offset + BLOCK_SIZE >= content.size).encode()


def with_newlines(content: Content) -> Iterator[bytes]:
    for offset in range(0, content.size, BLOCK_SIZE):
        yield content.read(offset, BLOCK_SIZE).replace(b"\r", b"\n")


def leading_filler(content: Content) -> int:
    """The length of a UTF-8 byte order mark, or of the NULs that logrotate's copytruncate leaves at the start."""
    if content.read(0, 3) == codecs.BOM_UTF8:
        return 3
    offset, length = 0, 512
    while (data := content.read(offset, length)) and not data.lstrip(b"\0"):
        offset, length = offset + len(data), BLOCK_SIZE
    return offset + len(data) - len(data.lstrip(b"\0"))


def binary_kind(head: bytes) -> str | None:
    """None for text. A run of NULs counts as one odd byte, since a crashed writer leaves such runs in logs."""
    if head.startswith(_MAGICS):
        return next(kind for magic, kind in _BINARIES.items() if head.startswith(magic))
    odd = len(_CONTROLS.findall(head)) if head.translate(None, _USUAL_BYTES) else 0
    return "binary data" if odd > 3 and 20 * odd > len(head.replace(b"\0", b"")) else None
