"""One Hyperscan pass finds every trigger in a block. Python sees offsets only, and parses later."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import hyperscan
import numpy as np

from tracelens.index.arrays import Integers
from tracelens.storage.compiled import stored_or_made


@dataclass(frozen=True, slots=True)
class Hits:
    offsets: Integers  # of each match's last byte
    patterns: Integers

    @classmethod
    def joined(cls, parts: Sequence["Hits"]) -> "Hits":
        parts = [part for part in parts if len(part.offsets)]
        if len(parts) < 2:
            return parts[0] if parts else NO_HITS
        return cls(np.concatenate([part.offsets for part in parts]), np.concatenate([part.patterns for part in parts]))


NO_HITS = Hits(np.empty(0, np.int64), np.empty(0, np.int64))
_DENSE_BYTES = 1000  # for each hit
_DENSE_TURN = threading.Lock()


def _compile(patterns: Sequence[str], first_number: int, flags: int) -> hyperscan.Database:
    database = hyperscan.Database()
    database.compile(
        expressions=[pattern.encode() for pattern in patterns],
        ids=list(range(first_number, first_number + len(patterns))),
        flags=hyperscan.HS_FLAG_MULTILINE | flags,
    )
    return database


class Scanner:
    """Several threads may scan with it."""

    _was_dense = False

    def __init__(self, patterns: Sequence[str], *, ignore_case: bool = False) -> None:
        """Raises hyperscan.error for a pattern that it cannot compile."""
        self._database = _compile(patterns, 0, hyperscan.HS_FLAG_CASELESS if ignore_case else 0)
        self._per_thread = threading.local()

    def _run(self, data: bytes | memoryview, on_match: Callable[..., bool | None]) -> None:
        """It stops where `on_match` returns True."""
        if not hasattr(self._per_thread, "scratch"):
            self._per_thread.scratch = hyperscan.Scratch(self._database)
        with suppress(hyperscan.ScanTerminated):
            self._database.scan(cast(bytes, data), match_event_handler=on_match, scratch=self._per_thread.scratch)

    def scan(self, data: bytes | memoryview, offset: int) -> Hits:
        ends: list[int] = []
        patterns: list[int] = []

        def collect(pattern: int, _start: int, end: int, _flags: int, _context: object) -> None:
            ends.append(end)
            patterns.append(pattern)

        # Each hit needs the interpreter, so threads that have many only get in each other's way.
        with _DENSE_TURN if self._was_dense else nullcontext():
            self._run(data, collect)
        self._was_dense = len(ends) * _DENSE_BYTES > len(data)
        return Hits(np.array(ends, np.int64) + (offset - 1), np.array(patterns, np.int64)) if ends else NO_HITS

    def scan_up_to(self, data: bytes, most: int) -> Integers | None:
        """The offset of each match's last byte. None as soon as there are more."""
        ends: list[int] = []

        def collect(_pattern: int, _start: int, end: int, _flags: int, _context: object) -> bool:
            ends.append(end)
            return len(ends) > most

        self._run(data, collect)
        return None if len(ends) > most else np.array(ends, np.int64) - 1


class _KeptScanner(Scanner):
    """For the program's own patterns, which are the same in every run. They are compiled when first needed."""

    def __init__(self, patterns: tuple[str, ...], first_number: int) -> None:
        self._patterns, self._first_number = patterns, first_number
        self._per_thread, self._lock, self._is_ready = threading.local(), threading.Lock(), False

    def _run(self, data: bytes | memoryview, on_match: Callable[..., bool | None]) -> None:
        if not self._is_ready:
            with self._lock:
                if not self._is_ready:
                    self._database, self._is_ready = self._loaded(), True
        super()._run(data, on_match)

    def _loaded(self) -> hyperscan.Database:
        def make() -> bytes:
            return hyperscan.dumpb(_compile(self._patterns, self._first_number, 0))

        try:
            key = hyperscan.__version__, self._first_number, self._patterns  # type: ignore[attr-defined]
            return hyperscan.loadb(stored_or_made(key, make), hyperscan.HS_MODE_BLOCK)
        except hyperscan.error:
            # A home folder may be shared with a machine that has another processor.
            return _compile(self._patterns, self._first_number, 0)


@lru_cache(maxsize=64)
def compiled(patterns: tuple[str, ...], first_number: int = 0) -> Scanner:
    """Its hits number the patterns from `first_number`."""
    return _KeptScanner(patterns, first_number)
