"""Finds the records whose level is not info. The index has no column for it, since most bundles are never asked."""

import re
from collections import defaultdict
from contextlib import nullcontext
from threading import Lock

import numpy as np

from tracelens.index.arrays import Bytes, Integers
from tracelens.index.row_ids import RowIds
from tracelens.index.scanner import Scanner, compiled
from tracelens.lazy import Memo
from tracelens.parsers.records import LEVEL_WORDS, Level, LogFormat
from tracelens.progress import Reporter, patiently
from tracelens.scan.sweep import Piece, sweep

RANKS = {level: rank for rank, level in enumerate(Level)}
_SEVERE = (Level.WARNING, Level.ERROR, Level.FATAL)
_DIGITS = b"0123456789"
_MOST_REMEMBERED = 50_000
_MANY_IN_A_PIECE = 400
_STAGE = "Reading levels"


def _scanner(levels: tuple[Level, ...], marks: str | None) -> Scanner:
    words = "|".join(word for level in levels for word in LEVEL_WORDS[level])
    return compiled((rf"(?i)(?:{words})\b", *filter(None, [marks])))


class Levels:
    def __init__(self, ids: RowIds) -> None:
        self._ids = ids
        self._found: dict[tuple[Level, ...], tuple[Integers, Bytes]] = {}
        self._sweeping: dict[tuple[Level, ...], Lock] = defaultdict(Lock)
        # Records that differ only in their numbers have one level, so one of them is parsed for all.
        self._ranks = Memo[tuple[LogFormat, bytes, tuple[bytes, ...]], int](_MOST_REMEMBERED)

    def ids_of(self, level: Level, report: Reporter) -> Integers:
        """For any level but info."""
        levels = _SEVERE if level in _SEVERE else (level,)
        # A filter often asks while the strip's pass is under way.
        with patiently(self._sweeping[levels], _STAGE, report):
            self._found[levels] = self._found.get(levels) or self._sweep(levels, report)
        found, found_ranks = self._found[levels]
        return found[np.flatnonzero(found_ranks == RANKS[level])]

    def _sweep(self, levels: tuple[Level, ...], report: Reporter) -> tuple[Integers, Bytes]:
        turn, is_dense = Lock(), False

        def look(piece: Piece) -> tuple[Integers, Bytes]:
            nonlocal is_dense
            # Each hit needs the interpreter, so threads that have many only get in each other's way.
            with turn if is_dense else nullcontext():
                found = self._in_piece(piece, levels)
            is_dense = len(found[0]) > _MANY_IN_A_PIECE
            return found

        parts = sweep([stream for stream in self._ids.streams if stream.origin.format], look, _STAGE, report)
        ids, ranks = zip((np.empty(0, np.int64), np.empty(0, np.uint8)), *parts, strict=True)
        return np.concatenate(ids), np.concatenate(ranks)

    def _in_piece(self, piece: Piece, levels: tuple[Level, ...]) -> tuple[Integers, Bytes]:
        stream, log_format = piece.stream, piece.stream.origin.format
        assert log_format
        level_marks = stream.catalog.level_marks(log_format)
        rows = piece.candidates(_scanner(levels, level_marks))
        rows = rows[stream.index.kinds[rows + piece.rows.start] != 0]
        marks = re.compile(level_marks.encode()) if level_marks else None
        known, ranks = self._ranks, []
        for row, raw in zip(rows.tolist(), piece.raw(rows), strict=True):
            key = log_format, raw.translate(None, _DIGITS), tuple(marks.findall(raw)) if marks else ()
            if (rank := known.get(key)) is None:
                rank = known[key] = RANKS[stream.level(piece.rows.start + row) or Level.INFO]
            ranks.append(rank)
        column = np.array(ranks, np.uint8)
        is_other = column != RANKS[Level.INFO]
        return rows[is_other] + (self._ids.span(stream).start + piece.rows.start), column[is_other]
