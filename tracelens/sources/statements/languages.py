"""Where the comments and the string literals of C, C++, Fortran and Python are."""

import re
from dataclasses import dataclass
from pathlib import Path

from tracelens.sources.definitions import C_SUFFIXES, FORTRAN_SUFFIXES

_FIXED_FORM_SUFFIXES = (".f", ".for", ".ftn", ".f77")
_IN_QUOTES = r"{0}[^{0}\\\n]*+(?:\\.[^{0}\\\n]*+)*+{0}"
_IN_THREE = r"{0}{0}{0}[^{0}\\]*+(?:(?:\\.|{0}(?!{0}{0}))[^{0}\\]*+)*+{0}{0}{0}"
_FORTRAN_TEXT = r"{0}(?:[^{0}\n&]++|{0}{0}|&[ \t]*\n[ \t]*&?|&)*+{0}"


@dataclass(frozen=True, eq=False)
class Language:
    # Matches each comment and literal, and its group is the literal with its quotes.
    lexer: re.Pattern[str]
    statement_ends: str
    chains: tuple[str, ...]  # the operators that put text together


def _lexer(comments: str, *literals: str) -> re.Pattern[str]:
    return re.compile(f"{comments}|({'|'.join(literals)})", re.S)


_NO_C_CODE = (
    r"/(?:/[^\n]*+|\*.*?\*/)|'(?:\\[^\n]|[^\\\n])[^'\n]{0,3}'"
    r"|#[ \t]*(?:include[^\n]*+|if[ \t]+0\b.*?(?:#[ \t]*e(?:ndif|lse|lif)|\Z))"
)
C = Language(
    _lexer(_NO_C_CODE, _IN_QUOTES.format('"')),
    ";{}",
    ("<<", "+"),
)
PYTHON = Language(
    _lexer(r"#[^\n]*+", *(form.format(quote) for form in (_IN_THREE, _IN_QUOTES) for quote in "\"'")),
    "\n",
    ("+",),
)
_FORTRAN_LITERALS = [_FORTRAN_TEXT.format(quote) for quote in "\"'"]
FORTRAN = Language(_lexer(r"![^\n]*+", *_FORTRAN_LITERALS), "\n;", ("//",))
FIXED_FORTRAN = Language(_lexer(r"![^\n]*+|(?<![^\n])[cC*][^\n]*+", *_FORTRAN_LITERALS), "\n;", ("//",))


def language_of(path: Path) -> Language | None:
    suffix = path.suffix.lower()
    if suffix in FORTRAN_SUFFIXES:
        return FIXED_FORTRAN if suffix in _FIXED_FORM_SUFFIXES else FORTRAN
    return C if suffix in C_SUFFIXES else PYTHON if suffix == ".py" else None
