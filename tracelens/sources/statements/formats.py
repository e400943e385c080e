"""What a statement prints, as fixed texts and slots, and whether a message fits that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

_CONVERSION = re.compile(
    r"%(?:\((?P<name>\w+)\)|\d+\$)?[-+ #0']*(?P<sizes>[\d*]*(?:\.[\d*]*)?)(?:hh?|ll?|[Lqjzt])?"
    r"(?P<letter>p[A-Z]|p[sd]\b|[diouxXeEfFgGaAcspmr%])"
)
_BRACES = re.compile(r"\{\{|\}\}|\{(?P<name>[^{}:!]*)(?:[:!](?:[^{}]|\{[^{}]*\})*)?\}")
_DESCRIPTOR = re.compile(r"""'((?:[^']|'')*)'|"([^"]*)"|(?i:(\d*)(?:es|en|[aifegdlz])[\d.]*)""")
_NUMBER, _ANYTHING = r"\s*[-+]?(?:\d[\d.]*(?:[eE][-+]?\d+)?|(?i:nan|inf))", r".*?"
_PATTERNS = dict.fromkeys("diueEfFgG", _NUMBER) | dict.fromkeys("oxX", r"\s*(?:0x)?[0-9a-fA-F]+")
_PATTERNS |= {"c": ".?", "pJ": r"JobId=\S+(?: SLUID=\w+)?", "pS": r"JobId=\S+(?: \w+=\S+)+", "ps": r"StepId=\S+"}
ERRNO = "errno"


class Slot(NamedTuple):
    argument: str  # as the source has it, or empty
    pattern: str = _ANYTHING


Part = str | Slot
GAP = Slot("", r"\s*")


def _between(text: str, found: Sequence[re.Match[str]], slots: Sequence[Part]) -> Iterator[Part]:
    position = 0
    for match, slot in zip(found, slots, strict=True):
        yield from (text[position : match.start()], slot)
        position = match.end()
    yield text[position:]


def has_conversions(text: str) -> bool:
    return _CONVERSION.search(text) is not None


def of_printf(text: str, arguments: Sequence[str]) -> list[Part]:
    """With Slurm's conversions, such as %pJ."""
    rest, found = iter(arguments), list(_CONVERSION.finditer(text))

    def slot(conversion: re.Match[str]) -> Part:
        letter = conversion["letter"]
        if letter in "%m":
            return Slot(ERRNO) if letter == "m" else "%"
        for _ in range(conversion["sizes"].count("*")):
            next(rest, "")
        return Slot(conversion["name"] or next(rest, ""), _PATTERNS.get(letter, _ANYTHING))

    return list(_between(text, found, list(map(slot, found))))


def of_braces(text: str, arguments: Sequence[str]) -> list[Part]:
    """As in an f-string, str.format and C++'s format."""
    rest, found = iter(arguments), list(_BRACES.finditer(text))

    def slot(braces: re.Match[str]) -> Part:
        name = braces["name"]
        if name is None:
            return braces[0][0]
        if name.isdecimal() and len(name) < 3 and int(name) < len(arguments):
            return Slot(arguments[int(name)])
        return Slot(name or next(rest, ""))

    return list(_between(text, found, list(map(slot, found))))


def of_descriptors(text: str, items: Sequence[Part]) -> list[Part]:
    """A Fortran format, filled with the items of its list."""
    parts: list[Part] = []
    rest = (item for item in items if item != GAP)
    for found in _DESCRIPTOR.finditer(text):
        if found[3] is None:
            parts += (GAP, (found[1] or found[2] or "").replace("''", "'"), GAP)
        else:
            parts += (next(rest, Slot("")) for _ in range(min(int(found[3][:3] or 1), 20)))
    return parts


@dataclass(frozen=True, slots=True)
class Fit:
    fixed: str  # the texts together
    values: tuple[tuple[str, str], ...]  # each slot's argument and value
    before: str
    after: str
    start: int  # of its first text, in the message
    keys: int  # that its conversions print, as %pJ does JobId=

    @property
    def size(self) -> int:
        """How much of the message it explains."""
        return len(self.fixed.replace(" ", "")) + self.keys


def _takes_anything(part: Part | None) -> bool:
    return isinstance(part, Slot) and part.pattern == _ANYTHING


def _merged(parts: Sequence[Part]) -> list[Part]:
    """No two texts, and no two slots that take anything, stand next to each other."""
    merged: list[Part] = []
    for part in filter(None, parts):
        last = merged[-1] if merged else None
        if isinstance(part, str) and isinstance(last, str):
            merged[-1] = last + part
        elif isinstance(part, Slot) and isinstance(last, Slot) and _takes_anything(part) and _takes_anything(last):
            merged[-1] = Slot(", ".join(filter(None, (last.argument, part.argument))))
        else:
            merged.append(part)
    return merged


@lru_cache(maxsize=1024)
def _regex(parts: tuple[Part, ...], to_the_end: bool) -> re.Pattern[str]:
    pattern, is_open = "^" if _takes_anything(parts[0]) else "", False
    for at, part in enumerate(parts):
        if isinstance(part, Slot):
            # Once the text after a slot is found it stays found, or many slots would take very long to fail.
            starts_group = _takes_anything(part) and at < len(parts) - 2
            pattern += f"{')' * (is_open and starts_group)}{'(?>' * starts_group}({part.pattern})"
            is_open |= starts_group
        else:
            # The ends of a message are stripped.
            pattern += r"(?:\s+|^|$)".join(map(re.escape, re.split(r"\s+", part)))
    return re.compile(pattern + "$" * (to_the_end or _takes_anything(parts[-1])) + ")" * is_open)


def lines_of(parts: Sequence[Part]) -> list[list[Part]]:
    """A statement may print several."""
    lines: list[list[Part]] = [[]]
    for part in parts:
        first, *others = part.split("\n") if isinstance(part, str) else [part]
        lines[-1].append(first)
        lines += ([other] for other in others)
    return lines


def fit_of(parts: Sequence[Part], message: str) -> Fit | None:
    """The parts are those of one line. A logger may have put more around them."""
    merged = _merged(parts)
    while merged and isinstance(merged[-1], str) and not merged[-1].strip():
        merged.pop()
    fixed = " ".join(part for part in merged if isinstance(part, str))
    matches = (_regex(tuple(merged), to_the_end).search(message) for to_the_end in (True, False))
    if not fixed.strip() or not (found := next(filter(None, matches), None)):
        return None
    slots = [part for part in merged if isinstance(part, Slot)]
    start = found.end(1) if isinstance(merged[0], Slot) else found.start()
    keys = sum(slot.pattern.count("=") for slot in slots)
    values = tuple((slot.argument, own.strip()) for slot, own in zip(slots, found.groups(), strict=True) if slot != GAP)
    return Fit(" ".join(fixed.split()), values, message[: found.start()], message[found.end() :], start, keys)
