"""Finds a function in a source tree: search every file for its name, then parse only those that may define it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from tracelens.parsers.stacks.names import signature_of
from tracelens.parsers.stacks.traces import Frame
from tracelens.sources.definitions import (
    C_SUFFIXES,
    FORTRAN_SUFFIXES,
    MAIN_PROGRAM,
    Definition,
    definitions_in,
    name_parts,
)

_LARGEST_SOURCE = 8 << 20
# A name such as main is defined in hundreds of files. Only the likeliest are parsed.
_MOST_PARSED = 8
_LINE_REACH = 200
_ATTRIBUTE = re.compile(rb"__attribute__\s*\(\(.*?\)\)+|__(?:declspec|launch_bounds__)\(.*?\)")


@dataclass(frozen=True, slots=True)
class Found:
    path: Path
    definition: Definition
    rivals: tuple["Found", ...] = ()  # other definitions that fit the frame as well


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_LARGEST_SOURCE)
    except OSError:
        return b""


def _is_fortran(path: Path) -> bool:
    return path.suffix.lower() in FORTRAN_SUFFIXES


def can_parse(path: Path) -> bool:
    return _is_fortran(path) or path.suffix.lower() in C_SUFFIXES


@lru_cache(maxsize=256)
def _definitions(path: Path) -> list[Definition]:
    return definitions_in(_read(path), path.suffix) if can_parse(path) else []


def function_at(path: Path, line: int) -> str | None:
    """Its own name, without scopes."""
    around = [definition for definition in _definitions(path) if definition.holds(line)]
    return max(around, key=lambda definition: definition.line).name[-1] if around else None


def _wanted(function: str, fortran: bool) -> tuple[str, ...]:
    # A lambda is in the function around it.
    parts = name_parts(re.sub(r"\(.*?\)(?: const)?(?=::)", "", function).partition("::{lambda")[0]) or (function,)
    if fortran and function not in ("MAIN__", "main"):
        # The compiler adds an underscore to a procedure outside modules.
        return tuple(part.lower().removesuffix("_") for part in parts)
    return (MAIN_PROGRAM,) if fortran else parts


def _agreement(wanted: tuple[str, ...], defined: tuple[str, ...]) -> int:
    """How many parts agree, or 0. After `using namespace`, a definition names fewer scopes than the trace."""
    shorter = min(len(wanted), len(defined))
    is_method_of_nothing = len(defined) == 1 < len(wanted)
    return shorter if shorter and wanted[-shorter:] == defined[-shorter:] and not is_method_of_nothing else 0


def _words(parameters: str) -> list[set[str]]:
    inner = re.sub(r"<[^<>]*>", "", parameters.strip()[1:-1])
    return [set(re.findall(r"\w+|[*&]", part)) for part in inner.split(",") if part.strip() not in ("", "void")]


def _overload_fit(frame: Frame, definition: Definition) -> int:
    signature = signature_of(frame.symbol)
    if signature is None:
        return 0
    printed, written = _words(signature), _words(definition.parameters)
    alike = sum(len(left & right) - len(left - right) for left, right in zip(printed, written, strict=False))
    return alike + 100 * (len(printed) == len(written))


def _fit(frame: Frame, path: Path, definition: Definition) -> tuple[bool, int]:
    return definition.name == _wanted(frame.function or "", _is_fortran(path)), _overload_fit(frame, definition)


def definitions_of(frame: Frame, path: Path) -> list[Definition]:
    """Those in one file that have the frame's function's name, the best fitting overload first."""
    wanted = _wanted(frame.function or "", _is_fortran(path))
    named = [definition for definition in _definitions(path) if _agreement(wanted, definition.name)]
    return sorted(named, key=lambda found: (_fit(frame, path, found), -found.line), reverse=True)


def best_in(frame: Frame, path: Path) -> Found | None:
    definitions = definitions_of(frame, path)
    if not definitions:
        return None
    best, *others = definitions
    tied = (other for other in others if _fit(frame, path, other) == _fit(frame, path, best))
    return Found(path, best, tuple(Found(path, other) for other in tied))


def mentions(frame: Frame, path: Path) -> bool:
    name = _wanted(frame.function or "", _is_fortran(path))[-1]
    return name == MAIN_PROGRAM or name.lower().encode() in _read(path).lower()


def _may_define(function: str, source: bytes, fortran: bool) -> bool:
    parts = _wanted(function, fortran)
    name = re.escape(parts[-1].encode())
    if fortran:
        statement = (
            rb"(?m)^\s*program\b"
            if parts == (MAIN_PROGRAM,)
            else rb"\b(?:subroutine|function|program|procedure)\s+%s\b" % name
        )
        return bool(re.search(statement, source))
    if len(parts) > 1 and parts[-2].encode() not in source:
        return False
    name = rb"operator\b[^(]{0,40}(?:\(\))?" if re.match(r"operator(?![a-z_])", parts[-1]) else name
    for match in re.finditer(name + rb"\s*\((?:[^;{}]{0,2000}\{|[\w,\s]*\)\s*\n\s*\w)", source):
        before = source[max(match.start() - _LINE_REACH, 0) : match.start()].rpartition(b"\n")[2]
        before = _ATTRIBUTE.sub(b"", before)
        # A call follows a bracket, an assignment or an object; a definition follows a type or a scope.
        if not re.search(rb"\w$|[(=.!|]|->|//|^\s*\*\s", before.rpartition(b"{")[2].rpartition(b";")[2]):
            return True
    return False


class FunctionFinder:
    def __init__(self, files: Iterable[Path]) -> None:
        self._files = [path for path in files if can_parse(path)]
        self._candidates: dict[str, list[Path]] = {}

    def search(self, functions: Iterable[str]) -> None:
        """For all of a stack's functions in one pass over the tree."""
        found: dict[str, list[Path]] = {function: [] for function in functions if function not in self._candidates}
        needles = {
            fortran: [(function, re.match(r"~?\w*", _wanted(function, fortran)[-1])) for function in found]
            for fortran in (False, True)
        }
        for path in self._files if found else ():
            fortran = _is_fortran(path)
            source = _read(path).lower() if fortran else _read(path)
            for function, word in needles[fortran]:
                if word and (fortran or word[0].encode() in source) and _may_define(function, source, fortran):
                    found[function].append(path)
        self._candidates |= found

    def find(
        self, frame: Frame, closeness: Callable[[Path], int], may_hold: Callable[[Path], bool] = lambda _: True
    ) -> Sequence[Found]:
        """The definitions that fit best: one, unless the tree leaves the file open."""
        function = frame.function or ""
        self.search([function])
        paths = sorted(filter(may_hold, self._candidates[function]), key=closeness, reverse=True)[:_MOST_PARSED]
        found = [one for path in paths if (one := best_in(frame, path))]
        best = max((_fit(frame, one.path, one.definition) for one in found), default=None)
        found = [one for one in found if _fit(frame, one.path, one.definition) == best]
        closest = max((closeness(one.path) for one in found), default=None)
        return [_with_overloads(one, found) for one in found if closeness(one.path) == closest]


def _with_overloads(one: Found, tied: list[Found]) -> Found:
    """A file's nearness tells which of two programs a function is in, and not which of its overloads ran."""
    if len(one.definition.name) == 1 and (one.path.suffix == ".c" or _is_fortran(one.path)):
        return one
    others = (other for other in tied if other.definition.parameters != one.definition.parameters)
    return replace(one, rivals=(*one.rivals, *others))
