"""Every string literal of a source tree, by its longest word."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from tracelens.progress import Progress, Reporter
from tracelens.sources.statements.languages import language_of

_LARGEST_SOURCE = 8 << 20
_LONGEST_LITERAL = 2000
# A word that touches a conversion may be printed as part of a longer one.
_WORD = re.compile(r"\\.|[A-Za-z]*+(?:%(?:\(\w+\))?[-+ #\d.*$]*+[A-Za-z]*+|\{[^{}]*\}[A-Za-z]*+)|([A-Za-z]{3,})")
_LETTERS = re.compile("[A-Za-z]{3,}")


def text_of(path: Path) -> str:
    """Empty if it cannot be read."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(_LARGEST_SOURCE)
    except OSError:
        return ""


class Literals:
    def __init__(self, paths: Iterable[Path], report: Reporter) -> None:
        self.files = {path: language for path in paths if (language := language_of(path))}
        self._files_with: dict[str, list[Path]] = defaultdict(list)
        for done, (path, language) in enumerate(self.files.items()):
            report(Progress("Reading the source", done, len(self.files)))
            for literal in set(language.lexer.findall(text_of(path))):
                self._files_with[literal].append(path)
        self._by_word: dict[str, list[str]] = defaultdict(list)
        for literal in self._files_with:
            # Each line of a literal is a message by itself.
            for line in literal.split("\\n") if len(literal) <= _LONGEST_LITERAL else ():
                if word := max(_WORD.findall(line), key=len, default=""):
                    self._by_word[word].append(literal)

    @cached_property
    def _root(self) -> str:
        return os.path.commonpath([path.absolute().parent for path in self.files])

    def within_the_tree(self, path: Path) -> Path:
        """Without the folders that all its files share."""
        return path.absolute().relative_to(self._root)

    def within(self, message: str) -> Iterator[tuple[str, list[Path]]]:
        """Those with a line of which the message has every word, each with its files. The wordiest come first."""
        words, sizes = set(_LETTERS.findall(message)), {}
        for literal in {literal for word in words for literal in self._by_word.get(word, ())}:
            lines = (list(filter(None, _WORD.findall(line))) for line in literal.split("\\n"))
            if size := max((sum(map(len, own)) for own in lines if words.issuperset(own)), default=0):
                sizes[literal] = size
        return (
            (literal, self._files_with[literal]) for literal in sorted(sizes, key=lambda each: (-sizes[each], each))
        )
