"""Regexes with many alternatives, all of which `re` would try, and what rules some of them out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from tracelens.parsers.patterns import lazy, needed_words

_TOKEN = lazy(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[^\w ]", re.S)
# The rarest in prose first.
_RARE_CHARACTERS = '#=*@+"[]>0:()-'


class Alternatives:
    def __init__(self, pattern: str) -> None:
        """The pattern has no flags."""
        self._pattern = pattern

    def may_occur_in(self, text: str, times: int = 1) -> bool:
        """False if there are fewer matches than this. For one, the answer is exact."""
        present = [
            (words, pattern)
            for character, alternatives in self._by_character
            if character in text
            for words, pattern in alternatives
            if words in text
        ]
        if times > 1 and sum(map(text.count, {words for words, _ in present})) < times:
            return False
        return any(pattern.search(text) for _, pattern in present)

    @cached_property
    def _by_character(self) -> list[tuple[str, list[tuple[str, re.Pattern[str]]]]]:
        """Each alternative with the words that it needs, under one of their characters, which is quicker to find."""
        groups: dict[str, list[tuple[str, re.Pattern[str]]]] = defaultdict(list)
        for alternative in dict.fromkeys(split_alternatives(self._pattern)):
            (words,) = needed_words(alternative)
            character = next((each for each in _RARE_CHARACTERS if each in words), min(words.replace(" ", "") or [""]))
            groups[character].append((words, lazy(alternative)))
        return list(groups.items())


def needs(pattern: str, character: str) -> bool:
    """True only if every match holds this character, which is punctuation and not special."""
    return all(
        any(
            token[0] == character and not alternative.startswith(("?", "*", "{"), token.end())
            for token in _outermost(alternative)
        )
        for alternative in split_alternatives(pattern)
    )


def split_alternatives(pattern: str) -> list[str]:
    bars = [token.start() for token in _outermost(pattern) if token[0] == "|"]
    return [pattern[start + 1 : end] for start, end in pairwise([-1, *bars, len(pattern)])]


def _outermost(pattern: str) -> Iterator[re.Match[str]]:
    """The tokens that are in no group."""
    depth = 0
    for token in _TOKEN.finditer(pattern):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            yield token
