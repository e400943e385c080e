"""Regexes cost time to compile and to run, and most of them never match in a given bundle."""

import re
from functools import cache
from typing import Any, cast

_TOKEN = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.)((?:[?*+]|\{[\d,]+\})[?+]?)?", re.S)
_PIECE = re.compile(r"\\x..|\\.|\{[\d,]+\}|\(\?P<\w+>|(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\])|(?P<digit>\d)", re.S)


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        self.__dict__[name] = value = getattr(re.compile(self.pattern, self._flags), name)
        return value


def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled when it is first used. It has a pattern's methods, but the functions of `re` do not take it."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))


@cache
def multiline(pattern: str) -> re.Pattern[str]:
    """Compiled once, with ^ and $ at each line."""
    return re.compile(pattern, re.M)


@cache
def needed_words(pattern: str) -> tuple[str, ...]:
    """Texts of which every match holds at least one. The pattern has no flags."""
    runs, depth = [[""]], 0
    for token, repeat in _TOKEN.findall(pattern):
        depth += (token == "(") - (token == ")")
        is_literal = token not in ("(", ")", ".", "^", "$", "|") and (len(token) == 1 or not token[1].isalnum())
        if token == "|" and not depth:
            runs.append([""])
        elif is_literal and not depth and not repeat and not token.startswith("["):
            runs[-1][-1] += token[-1]
        else:
            runs[-1].append("")
    return tuple(max(own, key=len) for own in runs)


def occurs(pattern: str, text: str) -> bool:
    """Compiles the pattern, which has no flags, only if its words are in the text."""
    return any(map(text.__contains__, needed_words(pattern))) and re.search(pattern, text) is not None


@cache
def with_any_digits(pattern: str) -> str:
    """The pattern with every digit allowed wherever it allows one. It is the same if it tells no digits apart."""

    def loosened(piece: re.Match[str]) -> str:
        if piece["digit"]:
            return r"\d"
        has_some_digits = piece["set"] and re.search(r"\d", re.sub(r"\\x..|0-9", "", piece["set"]))
        return rf"(?:{piece[0]}|\d)" if has_some_digits else piece[0]

    return _PIECE.sub(loosened, pattern)
