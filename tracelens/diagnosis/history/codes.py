"""Whole numbers that stand for job ids and lists of nodes, so that these fit in NumPy's columns."""

from collections.abc import Mapping

import numpy as np

from tracelens.index.arrays import Integers
from tracelens.records.alike_rows import MOST_DIGITS

NOTHING = -1


class Codes:
    """A plain number stands for itself. Any other text gets a code below NOTHING."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._codes: dict[str, int] = {}

    def of(self, text: str | None) -> int:
        if not text:
            return NOTHING
        if text.isdecimal() and text.isascii() and len(text) <= MOST_DIGITS and text[0] != "0":
            return int(text)
        if text not in self._codes:
            self._codes[text] = code = NOTHING - 1 - len(self._codes)
            self._texts[code] = text
        return self._codes[text]

    def text(self, code: int) -> str:
        return self._texts.get(code) or str(code)

    def texts(self, codes: Integers) -> list[str]:
        listed = codes.tolist()
        return [f"{code}" for code in listed] if (codes > NOTHING).all() else list(map(self.text, listed))


def replaced(codes: Integers, others: Mapping[int, int]) -> Integers:
    if not others:
        return codes
    listed = codes.tolist()
    return np.fromiter(map(others.get, listed, listed), np.int64, len(listed))
