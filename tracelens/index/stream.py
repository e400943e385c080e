"""A stream is text in one log format, with its index. Rows are read from it only when they are needed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tracelens.bundle.content import Content
from tracelens.bundle.files import BundleFile
from tracelens.errors import cause_of
from tracelens.index.arrays import Integers, Mask, distinct
from tracelens.index.building import Index
from tracelens.index.columns import UNSTAMPED
from tracelens.index.matching import matches_in_row
from tracelens.index.moments import Moment, Zone
from tracelens.index.writers import Writer
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.records import Level, Record
from tracelens.parsers.recover.document import Origin
from tracelens.parsers.signatures import TEXT, Signature, Use
from tracelens.parsers.stamps import SECOND, Dating, Stamp, StampKind
from tracelens.parsers.text import decode, tidy

# A row is parsed and shown up to this many bytes; the rest is in the original.
LONGEST_ROW = 1 << 20
_BANNER_LINES = 12


@dataclass(frozen=True, slots=True)
class Event:
    file: str
    line: int
    time: Moment | None
    format: str
    host: str | None
    daemon: str | None
    pid: int | None
    level: Level
    jobs: tuple[str, ...]
    message: str


@dataclass(eq=False)
class Stream:
    file: BundleFile
    content: Content
    origin: Origin
    catalog: Catalog
    index: Index
    line_numbers: Integers | None  # from a repaired line to the file's; None for a log that is read as it lies
    signature_rows: dict[Signature, Integers]  # where each opening signature's trigger hit
    trace_rows: Integers  # where a stack dialect's trigger hit
    host: str | None = None
    daemon: str | None = None
    assumed: list[str] = field(default_factory=list)
    # The rest is filled in when the clocks of the whole bundle are settled.
    zone: Zone = field(default_factory=Zone)
    guessed_date: bool = False
    repeated_rows: list[range] = field(default_factory=list)  # the second pass through autumn's repeated hour
    timed_text_rows: set[int] = field(default_factory=set)  # unstamped rows that state their own time
    failure: str | None = None  # why its text can no longer be read
    _last_record: tuple[int, tuple[Stamp, Record] | None] = field(default=(-1, None), init=False)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def format_name(self) -> str:
        return self.origin.format.name if self.origin.format else TEXT

    def is_record(self, row: int) -> bool:
        return bool(self.index.kinds.item(row) != UNSTAMPED)

    def stamp_kind(self, row: int) -> StampKind | None:
        return self.index.stamp_kinds[int(self.index.kinds.item(row))]

    def rows_dated(self, dating: Dating) -> Mask:
        numbers = [number for number, kind in enumerate(self.index.stamp_kinds) if kind and kind.dating is dating]
        kinds = self.index.kinds
        return (
            np.not_equal(kinds, UNSTAMPED)
            if len(numbers) == len(self.index.stamp_kinds) - 1
            else np.isin(kinds, numbers)
        )

    def has_dating(self, dating: Dating) -> bool:
        return dating in [kind.dating for kind in self.index.stamp_kinds if kind]

    def byte_range(self, rows: range) -> tuple[int, int]:
        offsets = self.index.offsets
        start = offsets.item(rows.start) if rows.start < len(offsets) else self.content.size
        return start, offsets.item(rows.stop) if rows.stop < len(offsets) else self.content.size

    def rows_above_with(self, row: int, words: str, reach: int) -> Iterator[int]:
        """The rows that hold these words within `reach` bytes above a row, nearest first."""
        end = int(self.index.offsets[row])
        start = max(end - reach, 0)
        try:
            data = self.content.read(start, end - start)
        except OSError:
            return  # raw_text reports it
        position = len(data)
        while (position := data.rfind(words.encode(), 0, position)) >= 0:
            yield int(self.index.rows_at(np.array([start + position]))[0])

    def raw_text(self, row: int) -> str:
        start, end = self.byte_range(range(row, row + 1))
        try:
            return decode(self.content.read(start, min(end - start, LONGEST_ROW)))
        except OSError as error:
            self.failure = cause_of(error)
            return f"(cannot be read any more: {self.failure})"

    def text(self, row: int) -> str:
        return tidy(self.raw_text(row)).rstrip()

    def line(self, row: int, lines_down: int = 0) -> int:
        """The line in the file as given."""
        line = self.index.line(row) + lines_down
        return line if self.line_numbers is None else int(self.line_numbers[min(line, len(self.line_numbers)) - 1])

    def writer(self, row: int) -> Writer:
        numbers = self.index.writer_numbers
        return self.complete_writer(self.index.writers[0 if numbers is None else numbers[row]])

    @property
    def writers_in_use(self) -> list[Writer]:
        numbers = self.index.writer_numbers
        return self.index.writers[1:] if numbers is not None and numbers.all() else self.index.writers

    def complete_writer(self, writer: Writer) -> Writer:
        return writer[0] or self.host, writer[1] or self.daemon

    def record(self, row: int) -> tuple[Stamp, Record] | None:
        # Rules, events and views each ask in turn for the row that is being looked at.
        last_row, parsed = self._last_record
        if row != last_row:
            log_format = self.origin.format if self.is_record(row) else None
            parsed = self.catalog.read(log_format, self.text(row)) if log_format else None
            self._last_record = row, parsed
        return parsed

    def level(self, row: int) -> Level | None:
        parsed = self.record(row)
        return parsed[1].level if parsed else None

    def message(self, row: int) -> str:
        """The row without its log header."""
        parsed = self.record(row)
        return parsed[1].message if parsed else self.text(row)

    def utc_offset(self, row: int) -> int:
        """The offset by which the row is ordered, which may be a guess."""
        kind = self.stamp_kind(row)
        if kind and kind.utc_offset is not None:
            return kind.utc_offset
        repeated = bool(self.repeated_rows) and any(row in rows for rows in self.repeated_rows)
        return self.zone.offset_at(int(self.index.micros[row]) + 3600 * SECOND * repeated)

    def instant(self, row: int) -> int | None:
        """The row's place on the bundle's time axis."""
        if not self.has_dating(Dating.FULL):
            return None
        return int(self.index.micros[row]) - self.utc_offset(self.record_above(row)) * SECOND - self.file.clock_lead

    def record_above(self, row: int) -> int:
        """The record that an unstamped row takes its time from."""
        if self.is_record(row):
            return row
        return (
            int(self._record_rows[max(int(self._record_rows.searchsorted(row)) - 1, 0)])
            if len(self._record_rows)
            else row
        )

    @cached_property
    def _record_rows(self) -> Integers:
        """Only those next to unstamped text."""
        stamped = self.index.kinds != UNSTAMPED
        return np.flatnonzero(stamped & ~(np.append(stamped[1:], True) & np.append(True, stamped[:-1])))

    def moment(self, row: int, digits: int = 0) -> Moment | None:
        source = self.record_above(row) if row in self.timed_text_rows else row
        kind, micros = self.stamp_kind(source), int(self.index.micros[row])
        if kind is None or kind.dating is not Dating.FULL:
            return None
        certain = kind.utc_offset is not None or self.zone.is_certain_at(micros)
        return Moment(micros, digits, self.utc_offset(source) if certain else None)

    def event(self, row: int) -> Event | None:
        parsed = self.record(row)
        if parsed is None:
            return None
        stamp, record = parsed
        host, daemon = self.complete_writer((record.host, record.daemon))
        return Event(
            file=self.file.name,
            line=self.line(row),
            time=self.moment(row, stamp.digits),
            format=self.format_name,
            host=host,
            daemon=daemon,
            pid=record.pid or self._banner_pid(row, daemon),
            level=record.level or Level.INFO,
            jobs=record.jobs or ((self.origin.job,) if self.origin.job else ()),
            message=record.message,
        )

    def _banner_pid(self, row: int, daemon: str | None) -> int | None:
        rows, _ = self._banners
        system = self.catalog.system_of_daemon(daemon) if daemon and len(rows) else None
        if not len(rows) or (system and daemon in system.many_writers):
            return None
        # A banner gives the pid some lines after the daemon's first words.
        latest = int(rows.searchsorted(row)) - 1
        if latest + 1 < len(rows):
            ahead = int(rows[latest + 1])
            starting = ahead - row < _BANNER_LINES and self.index.micros[ahead] - self.index.micros[row] <= SECOND
            if ahead == row or (starting and not self._says_exit(range(row, ahead))):
                latest += 1
        return (
            self._pid_in_banner(latest) if latest >= 0 and self.writer(int(rows[latest])) == self.writer(row) else None
        )

    def _says_exit(self, rows: range) -> bool:
        words = self.catalog.system_of(self.origin.format).exit_words if self.origin.format else None
        return words is not None and any(words in self.text(row) for row in rows)

    @cached_property
    def _banners(self) -> tuple[Integers, dict[int, int | None]]:
        found = [rows for signature, rows in self.signature_rows.items() if signature.use is Use.BANNER]
        return distinct(np.concatenate(found)) if found else np.empty(0, np.int64), {}

    def _pid_in_banner(self, number: int) -> int | None:
        rows, pids = self._banners
        if number not in pids:
            banners = (signature for signature in self.signature_rows if signature.use is Use.BANNER)
            matches = (match for banner in banners for match in matches_in_row(self, banner, int(rows[number])))
            pids[number] = next((match.pid for match in matches), None)
        return pids[number]


class Row(NamedTuple):
    stream: Stream
    number: int
