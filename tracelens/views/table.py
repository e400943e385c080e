"""Rows of cells that can be sorted by a column and narrowed by words."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Generic, TypeVar

_Item = TypeVar("_Item")


def _natural(cell: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), cell.lower())


class Table(Generic[_Item]):
    def __init__(
        self,
        items: Sequence[_Item],
        columns: Sequence[str],
        cells: Callable[[_Item], Sequence[str]],
        numbers: Mapping[str, Callable[[_Item], float]] | None = None,
    ) -> None:
        """The items are in the order of the first column. `numbers` orders a column whose text does not."""
        self.items, self.columns, self._numbers = items, columns, numbers or {}
        self.cells: Callable[[_Item], Sequence[str]] = cache(cells)
        self.listed, self.order, self.is_reversed, self.words = list(items), columns[0], False, ""

    def arrange(self, words: str | None = None, order: str | None = None, is_reversed: bool | None = None) -> None:
        self.words = self.words if words is None else words.strip()
        self.order = order or self.order
        self.is_reversed = self.is_reversed if is_reversed is None else is_reversed
        self.listed = list(self.items)
        for word in self.words.lower().split():
            self.listed = list(filter(self._test(word), self.listed))
        column = self.columns.index(self.order)
        if self.order in self._numbers:
            self.listed.sort(key=self._numbers[self.order], reverse=self.is_reversed)
        else:
            self.listed.sort(key=lambda item: _natural(self.cells(item)[column]), reverse=self.is_reversed)

    def _test(self, word: str) -> Callable[[_Item], bool]:
        """A word may start with the name of a column and a colon."""
        name, _, value = word.partition(":")
        named = [at for at, column in enumerate(self.columns) if column.lower() in (name, f"{name}s")]
        if named and ":" in word:
            return lambda item: value in self.cells(item)[named[0]].lower()
        return lambda item: word in " ".join(self.cells(item)).lower()
