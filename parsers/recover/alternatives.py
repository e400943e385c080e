"""A search for a regex with many alternatives, which `re` would all try at each character."""

import re
from collections import defaultdict
from functools import cached_property

from tracelens.parsers.patterns import lazy, needed_words

_TOKEN = lazy(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[()|]", re.S)
# The rarest in prose first.
_RARE_CHARACTERS = '#=*@+"[]>0:()-'


class Alternatives:
    def __init__(self, pattern: str) -> None:
        """The pattern has no flags."""
        self._pattern = pattern

    def occur_in(self, text: str) -> bool:
        for character, alternatives in self._by_character:
            if character in text:
                for words, pattern in alternatives:
                    if words in text and pattern.search(text):
                        return True
        return False

    @cached_property
    def _by_character(self) -> list[tuple[str, list[tuple[str, re.Pattern[str]]]]]:
        """Each alternative with the words that it needs, under one of their characters, which is quicker to find."""
        groups: dict[str, list[tuple[str, re.Pattern[str]]]] = defaultdict(list)
        for alternative in dict.fromkeys(_split(self._pattern)):
            (words,) = needed_words(alternative)
            character = next((each for each in _RARE_CHARACTERS if each in words), min(words.replace(" ", "") or [""]))
            groups[character].append((words, lazy(alternative)))
        return list(groups.items())


def _split(pattern: str) -> list[str]:
    alternatives, start, depth = [], 0, 0
    for token in _TOKEN.finditer(pattern):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "|" and not depth:
            alternatives.append(pattern[start : token.start()])
            start = token.end()
    return [*alternatives, pattern[start:]]
