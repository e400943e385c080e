"""Reads the statement around a string literal. It goes by brackets and operators, so macros do not disturb it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracelens.sources.statements import formats
from tracelens.sources.statements.formats import Part, Slot
from tracelens.sources.statements.languages import FIXED_FORTRAN, PYTHON, C, Language

_REACH = 2000
_OPENING, _CLOSING = "([{", ")]}"
_TOKEN = re.compile(r"[][(){};\n,?%]|<<(?!=)|//|\+(?![+=])|(?<!:):(?!:)|\+=|(?<![=!<>])=(?!=)|\breturn\b")
_LITERAL = re.compile(r'"\x01*"')
_PIECE = re.compile(r'(?P<prefix>\b[A-Za-z]{1,2})?"\x01*"|\w+')
_ONLY_TEXT = re.compile(r'(?:\s|\w+|"\x01*")*+')
_WRAPPER = r"(?:(?:std::)?string|N?_T?|gettext|trim)?\s*\("
_WRAPPED = re.compile(rf"\s*{_WRAPPER}((?:\s|\w|[\"\x01])*)\)\s*")
_BEFORE_A_WRAPPED = re.compile(rf"(?<![\w.)\]])(?<!\w\s){_WRAPPER}$")
_CALLED = re.compile(r"(\w+)\s*\($")
_DEFINED = re.compile(r"#\s*define\s+(\w+)\s*$|\bchar\b[\s*]*(?:const\s+)?(\w+)(?:\[\])?\s*=\s*(?:\([\w *]+\)\s*)?$")
_ESCAPE = re.compile(r"\\(\n|.)")
_ESCAPED = {"n": "\n", "t": " ", "r": "", "\n": ""}
_INTEGER_MACRO = re.compile(r"PRI([diouxX])\w+")
_CONTINUED = re.compile(r"&\s*\n\s*&?|\\\n")
_CONTINUED_IN_COLUMN_SIX = re.compile(r"\n {5}[^\s0]")
_OUTPUT_CONTROL = re.compile(
    r"(?i)\b(?:write\s*\([^,()]*,\s*(?:fmt\s*=\s*)?|print\b\s*)(\*|\w+|\"\x01*\")[^(),\n]*[,)]"
)
_STOP = re.compile(r"(?i)\bstop\s*$")
_NO_OUTPUT = re.compile(r"(?:std::)?(?:endl|flush|hex|dec|set\w+\(.*)|(?:file|end|sep|flush)\s*")


class Printing(NamedTuple):
    parts: list[Part]
    start: int  # of its first literal
    function: str  # or the operator that it is given to, if any
    constant: str | None = None  # if it only gives a name to the text


class _Item(NamedTuple):
    operator: str  # before it
    start: int
    end: int


class Source:
    def __init__(self, text: str, language: Language) -> None:
        self.text, self._language = text, language
        self.literals: dict[int, str] = {}  # with their quotes, by where they start
        # The text with blanks for comments and continuation marks, and with nothing but filling inside literals.
        self._bare = _CONTINUED.sub(_blanks, language.lexer.sub(self._without_contents, text))
        if language is FIXED_FORTRAN:
            self._bare = _CONTINUED_IN_COLUMN_SIX.sub(_blanks, self._bare)

    def _without_contents(self, found: re.Match[str]) -> str:
        if not found[1]:
            return _blanks(found)
        self.literals[found.start()] = found[1]
        return '"' + "\x01" * (len(found[1]) - 2) + '"'

    def line_at(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    def is_private(self, position: int) -> bool:
        """Of a definition: no other file sees it."""
        return self._bare.startswith(("static", "#"), self._bare.rfind("\n", 0, position) + 1)

    def uses_of(self, name: str) -> list[int]:
        return [found.start() for found in re.finditer(rf"\b{name}\b", self._bare)]

    def _first_literal(self, start: int) -> int:
        return self._bare.index('"', start)

    def _start_of_list(self, position: int) -> int:
        """Just after the bracket that is open at a position, or else where its statement starts."""
        depth, ends, start = 0, self._language.statement_ends, None
        for token in reversed(list(_TOKEN.finditer(self._bare, max(position - _REACH, 0), position))):
            if token[0] in ends and not depth:
                if self._language is not PYTHON:
                    return token.end()
                start = start or token.end()  # inside brackets, a line's end is none
            depth += (token[0] in _CLOSING) - (token[0] in _OPENING)
            if depth < 0:
                return token.end()
        return start or max(position - _REACH, 0)

    def _items(self, start: int) -> list[_Item]:
        """Up to the bracket that closes, or the end of the statement."""
        items, operator, depth = list[_Item](), "", 0
        is_bracketed = self._bare[start - 1 : start] in ("(", "[")
        for token in _TOKEN.finditer(self._bare, start, start + 2 * _REACH):
            is_end = not depth and not is_bracketed and token[0] in self._language.statement_ends
            depth += (token[0] in _OPENING) - (token[0] in _CLOSING)
            if is_end or depth < 0:
                return [*items, _Item(operator, start, token.start())]
            if not depth and token[0] not in "\n)]}":
                items.append(_Item(operator, start, token.start()))
                operator, start = token[0], token.end()
        return [*items, _Item(operator, start, min(start + _REACH, len(self._bare)))]

    def _code(self, start: int, end: int) -> str:
        """Without comments."""
        bare = self._bare[start:end]
        return " ".join(_LITERAL.sub(lambda found: self.literals.get(start + found.start(), ""), bare).split())

    def _arguments(self, items: Sequence[_Item]) -> list[str]:
        starts = [at for at, item in enumerate(items) if item.operator in (",", "")]
        spans = zip(starts, [*starts[1:], len(items)], strict=False)
        return [self._code(items[first].start, items[stop - 1].end) for first, stop in spans]

    def _contents(self, position: int) -> str:
        written = self.literals[position]
        if self._language in (C, PYTHON):
            quotes = 3 if written[:3] == written[0] * 3 and len(written) > 5 else 1
            return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), written[quotes:-quotes])
        return _CONTINUED.sub("", written[1:-1]).replace(written[0] * 2, written[0])

    def _texts(self, start: int, end: int) -> list[Part] | None:
        """Of literals that stand side by side, and the macros among them. None for any other expression."""
        if wrapped := _WRAPPED.fullmatch(self._bare, start, end):
            start, end = wrapped.span(1)
        if not _LITERAL.search(self._bare, start, end) or not _ONLY_TEXT.fullmatch(self._bare, start, end):
            return None
        parts: list[Part] = [""]
        for piece in _PIECE.finditer(self._bare, start, end):
            if "f" in (piece["prefix"] or "").lower():
                parts += formats.of_braces(self._contents(piece.end("prefix")), ())
            elif macro := _INTEGER_MACRO.fullmatch(piece[0]):
                parts[-1] = f"{parts[-1]}{macro[1]}"
            elif piece[0].endswith('"'):
                parts[-1] = f"{parts[-1]}{self._contents(piece.start() + len(piece['prefix'] or ''))}"
            elif piece[0].isupper():
                parts += (Slot(piece[0]), "")
        return parts

    def filled(self, texts: Sequence[Part], arguments: Sequence[str]) -> list[Part]:
        parts: list[Part] = []
        is_printf = self._language in (C, PYTHON) and any(formats.has_conversions(str(each)) for each in texts)
        for text in texts:
            if isinstance(text, Slot) or not (is_printf or arguments):
                parts.append(text)
            else:
                own = (formats.of_printf if is_printf else formats.of_braces)(text, arguments)
                arguments = arguments[sum(isinstance(each, Slot) and each.argument != formats.ERRNO for each in own) :]
                parts += own
        return parts

    def _chained(self, items: Sequence[_Item]) -> Iterator[Part]:
        for item in items:
            code = self._code(item.start, item.end)
            yield from [formats.GAP] * (item.operator == ",")
            if (texts := self._texts(item.start, item.end)) is not None:
                yield from texts
            elif code and not _NO_OUTPUT.fullmatch(code):
                yield Slot(code)

    def _in_fortran(self, position: int) -> list[Part] | None:
        """If the literal is in the format or the list of a WRITE or a PRINT, or in a FORMAT."""
        start = self._bare.rfind("\n", 0, position) + 1
        end = self._bare.find("\n", position) % (len(self._bare) + 1)
        labelled = re.compile(r"(?i)\s*(\d+)\s+format").match(self._bare, start, end)
        if labelled:
            controls = (each for each in _OUTPUT_CONTROL.finditer(self._bare) if each[1] == labelled[1])
            control = min(controls, key=lambda each: abs(each.start() - position), default=None)
            descriptors = self._code(labelled.end(), end)
        elif control := _OUTPUT_CONTROL.search(self._bare, start, end):
            descriptors = self._contents(control.start(1)) if control[1].startswith('"') else ""
        else:
            return None
        items = list(self._chained(self._items(control.end()))) if control else []
        return formats.of_descriptors(descriptors, items) if re.search("['\"]", descriptors) else items

    def printing_at(self, position: int, constant: Sequence[Part] | None = None) -> Printing | None:
        """For the literal that starts there, or for the use of a constant that has these texts."""
        if self._language not in (C, PYTHON) and (parts := self._in_fortran(position)) is not None:
            return Printing(parts, self._first_literal(self._bare.rfind("\n", 0, position) + 1), "write")
        start = self._start_of_list(position)
        items = self._items(start)
        if len(items) == 1 and (wrapper := _BEFORE_A_WRAPPED.search(self._bare, max(start - 20, 0), start)):
            items = self._items(start := self._start_of_list(wrapper.start()))
        at = next((at for at, item in enumerate(items) if item.start <= position < item.end), None)
        if at is None:
            return None
        before = self._bare[max(start - 80, 0) : start]
        is_list = self._language is PYTHON and re.search(r"\bprint\s*\($", before) is not None
        chains, first, last = (*self._language.chains, *[","] * is_list), at, at
        while first and items[first].operator in chains:
            first -= 1
        while last + 1 < len(items) and items[last + 1].operator in chains:
            last += 1
        function = called[1] if (called := _CALLED.search(before)) else ""
        if self._language not in (C, PYTHON) and _STOP.search(self._bare, start, position):
            return Printing(["STOP", formats.GAP, self._contents(position)], position, "write")
        if first == last or constant is not None:
            return self._single(items, at, position, function, constant)
        # What a chain of << starts with is the stream.
        first += items[first + 1].operator == "<<"
        parts = list(self._chained(items[first : last + 1]))
        return Printing(parts, self._first_literal(items[first].start), function or items[last].operator)

    def _single(
        self, items: Sequence[_Item], at: int, position: int, function: str, constant: Sequence[Part] | None
    ) -> Printing | None:
        item, rest = items[at], items[at + 1 :]
        line_start = self._bare.rfind("\n", 0, max(position - 1, 0)) + 1
        if not function and constant is None and (defined := _DEFINED.search(self._bare, line_start, position)):
            if defined[2] and self._bare[line_start].isspace():
                return None  # a function's own variable, which mostly holds its name
            end = item.end if defined[2] else self._bare.find("\n", position) % (len(self._bare) + 1)
            return Printing(self._texts(position, end) or [], position, "", defined[1] or defined[2])
        end, arguments = item.end, self._arguments(rest) if function else []
        if method := re.compile(r"\.\s*format\s*\(").search(self._bare, position, item.end):
            end, arguments = method.start(), self._arguments(self._items(method.end()))
        elif rest and rest[0].operator == "%":
            in_tuple = re.compile(r"\s*\(").match(self._bare, rest[0].start)
            arguments = self._arguments(self._items(in_tuple.end())) if in_tuple else [self._code(*rest[0][1:])]
        texts = constant or self._texts(item.start, end) or [self._contents(position)]
        start = self._first_literal(item.start) if constant is None else position
        return Printing(self.filled(texts, arguments), start, function)


def _blanks(found: re.Match[str]) -> str:
    return " " * len(found[0])
