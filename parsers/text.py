"""Characters: decoding bytes, and dropping or showing the ones that cannot be seen."""

import re
from functools import lru_cache

from tracelens.parsers.progress_bars import with_bars_as_shown

DIGITS_ALIKE = bytes.maketrans(b"123456789", b"000000000")
HEX_ALIKE = bytes.maketrans(b"123456789abcdef", b"0" * 15)
ZEROS = str.maketrans("123456789", "000000000")
_NON_ASCII = re.compile(rb"[\x80-\xff][\x80-\xff]*")  # in this form, `re` skips to its first byte
# Latin-1 is for the five bytes that cp1252 lacks, so that any bytes fit one of these.
_ENCODINGS = ["utf_8", "cp1252", "latin_1"]
_COLOUR = re.compile(r"(?:\x1b|\^\[|\\033|\\x1b|#033|\u241b)(?:\[[0-9;]{0,40}[mKA]|\(B)")
_INVISIBLE = str.maketrans(
    dict.fromkeys("\u00a0\u2007\u202f\u2002\u2003\u2009", " ") | dict.fromkeys("\u200b\u2060\ufeff\u00ad")
)
# Between other characters, the joiners are part of an emoji or a script.
_STRAY_JOINER = re.compile("(?<![^\x00-\x7f])[\u200c\u200d]|[\u200c\u200d](?![^\x00-\x7f])")
_CONTROLS = (*range(32), *range(127, 160))
# Direction overrides would reorder a line on screen; lone surrogates stand for bytes of a name that is not UTF-8.
_VISIBLE = (
    {code: f"\\x{code:02x}" for code in _CONTROLS}
    | {code: f"\\u{code:04x}" for code in (*range(0x2028, 0x202F), *range(0x2066, 0x206A), *range(0xD800, 0xE000))}
    | {code: f"\\x{code - 0xDC00:02x}" for code in range(0xDC80, 0xDD00)}
)


@lru_cache(maxsize=4096)
def _in_utf_8(characters: bytes) -> bytes:
    # Most bundles are all ASCII, and need not wait for this import.
    from charset_normalizer import from_bytes

    # With no sample to judge, it takes the first encoding that fits. Judging so few bytes misreads valid UTF-8.
    match = from_bytes(characters, cp_isolation=_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False)[0]
    return characters.decode(match.encoding).encode()


def decode(data: bytes) -> str:
    """Text without a leading byte order mark. A log's writers differ, so each non-ASCII run has its own encoding."""
    if data.isascii():
        return data.decode()
    paragraphs = data.split(b"\n\n")
    in_utf_8 = [each if each.isascii() else _NON_ASCII.sub(lambda run: _in_utf_8(run[0]), each) for each in paragraphs]
    return b"\n\n".join(in_utf_8).decode("utf-8-sig")


def tidy(text: str) -> str:
    """Drop colour codes, NULs, zero-width characters, and what a carriage return wrote over."""
    if "\x1b" in text or "^[" in text or "033" in text or "\\x1b" in text or "\u241b" in text:
        text = _COLOUR.sub("", text)
    if not text.isascii():
        text = _STRAY_JOINER.sub("", text.translate(_INVISIBLE))
    return with_bars_as_shown(text.replace("\0", ""))


def is_tidy(data: bytes) -> bool:
    """Whether these bytes are ASCII that tidy() would leave alone."""
    if not data.isascii() or any(map(data.__contains__, b"\x1b\r\b\0\\")):
        return False
    # One byte is found many times as fast as several.
    return not any(sign[0] in data and sign in data for sign in (b"%|", b"^[", b"#033"))


def visible(text: str) -> str:
    """One line that is safe to print: a raw ESC would drive the terminal."""
    return text if text.isprintable() else text.expandtabs(4).translate(_VISIBLE)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shortened(text: str, length: int) -> str:
    """Cut between words where there is a gap nearby: half a name or a secret would no longer be known as one."""
    if len(text) <= length:
        return text
    whole_words = text[:length].rpartition(" ")[0]
    return (whole_words if len(whole_words) > length // 2 else text[:length]) + "…"
