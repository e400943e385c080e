"""One Hyperscan pass finds every trigger in a block. Python sees offsets only, and parses later."""

import re
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import cast

import hyperscan
import numpy as np

from tracelens.index.arrays import Integers
from tracelens.parsers.patterns import needed_words

_FEW_PATTERNS = 8


@dataclass(frozen=True, slots=True)
class Hits:
    offsets: Integers  # of each match's last byte
    patterns: Integers

    @classmethod
    def joined(cls, parts: Sequence["Hits"]) -> "Hits":
        parts = [part for part in parts if len(part.offsets)]
        if not parts:
            return _NO_HITS
        return cls(np.concatenate([part.offsets for part in parts]), np.concatenate([part.patterns for part in parts]))


_NO_HITS = Hits(np.empty(0, np.int64), np.empty(0, np.int64))


class Scanner:
    def __init__(self, patterns: Sequence[str], *, ignore_case: bool = False, patience: int = 0) -> None:
        """Raises hyperscan.error for a pattern that it cannot compile.

        Compiling a large set takes a fifth of a second, so the first `patience` bytes are searched with `re`.
        """
        self._patterns, self._ignore_case, self._patience = patterns, ignore_case, patience
        self._lock, self._per_thread = threading.Lock(), threading.local()
        self._database = None if patience else self._compile()

    def expect(self, size: int) -> None:
        """Searching the first bytes with `re` is wasted where more are to come."""
        if size > self._patience:
            self._patience = 0

    def _compile(self) -> hyperscan.Database:
        database = hyperscan.Database()
        database.compile(
            expressions=[pattern.encode() for pattern in self._patterns],
            ids=list(range(len(self._patterns))),
            flags=hyperscan.HS_FLAG_MULTILINE | (hyperscan.HS_FLAG_CASELESS if self._ignore_case else 0),
        )
        return database

    @cached_property
    def _words(self) -> list[list[bytes]]:
        return [[words.encode() for words in needed_words(pattern)] for pattern in self._patterns]

    def scan(self, data: bytes | memoryview, offset: int) -> Hits:
        if not (found := self._pairs(data, sys.maxsize)):
            return _NO_HITS
        pairs = np.array(found, np.int64).reshape(-1, 2)
        return Hits(pairs[:, 0] + (offset - 1), pairs[:, 1])

    def scan_up_to(self, data: bytes, most: int) -> Hits | None:
        """None as soon as there are more hits."""
        found = self._pairs(data, 2 * most)
        pairs = np.array(found, np.int64).reshape(-1, 2)
        return None if len(pairs) > most else Hits(pairs[:, 0] - 1, pairs[:, 1])

    def _pairs(self, data: bytes | memoryview, limit: int) -> list[int]:
        """Each match's end and its pattern, in turn."""
        with self._lock:
            # Each call of `re` also has a fixed cost.
            self._patience -= max(len(data), 2048)
            if self._database is None and self._patience < 0:
                self._database = self._compile()
        found: list[int] = []

        def collect(pattern: int, _start: int, end: int, _flags: int, _context: object) -> bool:
            found.extend((end, pattern))
            return len(found) > limit

        if self._database is None:
            text = bytes(data)
            for number, (pattern, words) in enumerate(zip(self._patterns, self._words, strict=True)):
                if self._ignore_case or any(map(text.__contains__, words)):
                    matches = re.finditer(pattern.encode(), text, re.M | (re.I if self._ignore_case else 0))
                    found += (value for match in matches for value in (match.end(), number))
        else:
            if not hasattr(self._per_thread, "scratch"):
                self._per_thread.scratch = hyperscan.Scratch(self._database)
            with suppress(hyperscan.ScanTerminated):
                self._database.scan(cast(bytes, data), match_event_handler=collect, scratch=self._per_thread.scratch)
        return found


@lru_cache(maxsize=8)
def compiled(patterns: tuple[str, ...]) -> Scanner:
    # Compiling and searching with `re` both take time in proportion to the number of patterns.
    return Scanner(patterns, patience=(1 << 20) if len(patterns) > _FEW_PATTERNS else 64 << 10)
