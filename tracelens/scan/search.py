"""Regex search. Hyperscan finds candidate rows and the pattern itself has the last word on each."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

import hyperscan
import numpy as np

from tracelens.errors import TracelensError
from tracelens.index.arrays import NO_ROWS, Integers, Mask
from tracelens.index.row_ids import RowIds
from tracelens.index.scanner import Scanner
from tracelens.index.stream import Row, Stream
from tracelens.parsers.patterns import needed_words
from tracelens.parsers.regexes.guarded import GuardedPattern
from tracelens.progress import Progress, Reporter, quietly
from tracelens.scan.sweep import Piece, sweep

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{,|.", re.S)
# A row's text ends before its trailing blanks, which Hyperscan sees. Leaving these out only finds more.
_LOOSER = {"$": "(?:)", r"\Z": "(?:)", r"\A": "^", "{,": "{0,"}
# Python and PCRE read these differently.
_OTHER_DIALECT = re.compile(r"\\[uUNv]|\[[:=.]|\(\?[aLux]|\(\?[-\w]*x")
_SHORTEST_WORDS = 6
_MOST_WORD_HITS = 32
# So that a slow pattern can be cancelled in the middle of a piece.
_ROWS_BETWEEN_REPORTS = 128
# Highlighting runs while keys wait.
_HIGHLIGHT_PATIENCE = 0.1


class Search:
    """Smart case: a pattern without capitals ignores case.

    Raises TracelensError for a wrong pattern, and its methods do for one that takes too long.
    """

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._ignore_case = not any(map(str.isupper, re.sub(r"\\.", "", pattern)))
        self._flags = re.M | (re.I if self._ignore_case else 0)
        try:
            self.regex = GuardedPattern(pattern, self._flags)
        except re.error as error:
            raise TracelensError(f"{pattern!r} is not a regular expression: {error}") from error

    @cached_property
    def highlighter(self) -> re.Pattern[str]:
        """It has only `search` and `finditer`, never raises, and finds nothing more once it has taken too long."""
        regex = GuardedPattern(self.pattern, self._flags, patience=_HIGHLIGHT_PATIENCE)
        regex.never_raise(lambda _problem: None)  # the search itself tells
        return regex.as_pattern()

    @cached_property
    def _scanner(self) -> Scanner | None:
        """It answers for ASCII rows only, in which any other character of the pattern is as good as \\xff."""
        loose = _TOKEN.sub(lambda token: _LOOSER.get(token[0], token[0]), self.pattern)
        if not _OTHER_DIALECT.search(self.pattern):
            with suppress(hyperscan.error):
                return Scanner([re.sub(r"\\?[^\x00-\x7f]", r"\\xff", loose)], ignore_case=self._ignore_case)
        return None

    @cached_property
    def _word_scanner(self) -> Scanner | None:
        """Plain words are found twice as fast, which pays where they are rare."""
        is_simple = self._scanner and self.pattern.isascii() and not re.search(r"\(\?|\\[0-9xN]", self.pattern)
        words = needed_words(self.pattern) if is_simple else ("",)
        if min(map(len, words)) < _SHORTEST_WORDS or words == (self.pattern,):
            return None
        return Scanner(
            ["".join(f"\\x{ord(letter):02x}" for letter in each) for each in words], ignore_case=self._ignore_case
        )

    def may_match(self, text: str) -> bool:
        """False where Hyperscan rules it out, which no pattern makes slow."""
        return not (text.isascii() and self._scanner) or self._scanner.scan_up_to(text.encode(), 0) is None

    def first_in(self, text: str) -> re.Match[str] | None:
        is_quick = len(text) <= self.regex.longest_quick_search
        return self.regex.search(text) if is_quick or self.may_match(text) else None

    def matches(self, stream: Stream, row: int) -> bool:
        return bool(self.first_in(stream.text(row)))

    def _rows_in(self, piece: Piece, wanted: Mask | None, report: Callable[[], None]) -> Integers:
        rare = self._word_scanner.scan_up_to(piece.data, _MOST_WORD_HITS) if self._word_scanner else None
        rows = piece.candidates(self._scanner) if rare is None else piece.rows_at(rare)
        if len(rows) < len(piece.rows) and not (piece.stream.index.is_ascii or piece.data.isascii()):
            rows = np.union1d(rows, piece.rows_at(np.flatnonzero(np.frombuffer(piece.data, np.uint8) > 127)))
        if wanted is not None:
            rows = rows[wanted[rows + piece.rows.start]]
        if not len(rows):
            return NO_ROWS
        texts, found = piece.texts(rows), []
        while batch := list(islice(texts, _ROWS_BETWEEN_REPORTS)):
            report()
            found += self.regex.occurs_in_each(batch)
        matching: Integers = rows[np.array(found, bool)] + piece.rows.start
        return matching

    def _sweep(
        self, streams: Sequence[Stream], report: Reporter, wanted: Mapping[Stream, Mask] | None
    ) -> list[tuple[Stream, Integers]]:
        _ = self._scanner, self._word_scanner  # compiled once, before the threads start
        latest = Progress("Searching")

        def remember(progress: Progress) -> None:
            nonlocal latest
            latest = progress
            report(progress)

        def look(piece: Piece) -> tuple[Stream, Integers]:
            return piece.stream, self._rows_in(piece, wanted[piece.stream] if wanted else None, lambda: report(latest))

        return sweep(streams, look, latest.stage, remember, wanted)

    def rows(
        self, streams: Sequence[Stream], report: Reporter = quietly, wanted: Mapping[Stream, Mask] | None = None
    ) -> Iterator[Row]:
        return (Row(stream, row) for stream, rows in self._sweep(streams, report, wanted) for row in rows.tolist())

    def mask(self, ids: RowIds, report: Reporter, among: Mask | None = None) -> Mask:
        mask = np.zeros(len(ids), bool)
        wanted = None if among is None else {stream: among[ids.span(stream)] for stream in ids.streams}
        for stream, rows in self._sweep(ids.streams, report, wanted):
            mask[ids.span(stream)][rows] = True
        return mask
