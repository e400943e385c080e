"""Gives a pid to records that have none, from the banner that their daemon wrote when it started."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from tracelens.index.arrays import NO_ROWS, Integers, distinct
from tracelens.index.matching import matches_in_row
from tracelens.parsers.signatures import Signature, Use
from tracelens.parsers.stamps import SECOND

if TYPE_CHECKING:
    from tracelens.index.stream import Stream

_BANNER_LINES = 12


class Banners:
    """It does not keep its stream: with such a cycle, an earlier reading's columns would wait for the collector."""

    def __init__(self, signature_rows: dict[Signature, Integers]) -> None:
        self._signatures = [signature for signature in signature_rows if signature.use is Use.BANNER]
        self._rows = NO_ROWS
        if self._signatures:
            self._rows = distinct(np.concatenate([signature_rows[signature] for signature in self._signatures]))
        self._pids: dict[int, int | None] = {}  # by the banner's row

    def __bool__(self) -> bool:
        return bool(len(self._rows))

    def unread_around(self, stream: "Stream", rows: Integers) -> Integers:
        """The records among the banners just above and below these rows whose pids are not yet known."""
        following = self._rows.searchsorted(rows)
        around = distinct(self._rows.take(np.append(following - 1, following), mode="clip")).tolist()
        return np.array([row for row in around if row not in self._pids and stream.is_record(row)], np.int64)

    def read(self, stream: "Stream", banners: Integers, messages: Iterable[str]) -> None:
        for row, message in zip(banners.tolist(), messages, strict=True):
            daemon = stream.writer(row)[1]
            signatures = (
                each for each in self._signatures if stream.catalog.applies(each, stream.origin.format, daemon)
            )
            self._pids[row] = next((match.pid for each in signatures for match in each.matches_in(message, None)), None)

    def pids_at(self, stream: "Stream", rows: Integers, daemons: Sequence[str | None]) -> list[int | None]:
        following = self._rows.searchsorted(rows)
        gaps = self._rows.take(following, mode="clip") - rows
        # Rows with one key have one pid. Just above a banner, each row has its own key.
        places = np.where((gaps >= 0) & (gaps < _BANNER_LINES), -1 - rows, following).tolist()
        writers = repeat(0) if stream.index.writer_numbers is None else stream.index.writer_numbers[rows].tolist()
        keys = list(zip(places, daemons, writers, strict=False))
        pids = {
            key: self.pid_at(stream, row, key[1]) for key, row in dict(zip(keys, rows.tolist(), strict=True)).items()
        }
        return list(map(pids.__getitem__, keys))

    def pid_at(self, stream: "Stream", row: int, daemon: str | None) -> int | None:
        if not len(self._rows):
            return None
        system = stream.catalog.system_of_daemon(daemon) if daemon else None
        if system and daemon in system.many_writers:
            return None
        banner = self._banner_of(stream, row)
        if banner is None or stream.writer(banner) != stream.writer(row):
            return None
        if banner not in self._pids:
            matches = (match for each in self._signatures for match in matches_in_row(stream, each, banner))
            self._pids[banner] = next((match.pid for match in matches), None)
        return self._pids[banner]

    def _banner_of(self, stream: "Stream", row: int) -> int | None:
        following = bisect_left(self._rows.data, row)
        # A banner gives the pid some lines after the daemon's first words.
        if following < len(self._rows):
            ahead, clock = int(self._rows[following]), stream.clock
            is_starting = ahead - row < _BANNER_LINES and clock.micros(ahead) - clock.micros(row) <= SECOND
            if ahead == row or (is_starting and not _says_exit(stream, range(row, ahead))):
                return ahead
        return int(self._rows[following - 1]) if following else None


def _says_exit(stream: "Stream", rows: range) -> bool:
    if stream.origin.format is None:
        return False
    words = stream.catalog.system_of(stream.origin.format).exit_words
    return words is not None and any(words in stream.text(row) for row in rows)
