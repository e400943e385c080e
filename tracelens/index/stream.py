"""A stream is text in one log format, with its index and clock. Rows are read only when they are needed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tracelens.bundle.files import BundleFile
from tracelens.errors import cause_of
from tracelens.index.arrays import FEW_ROWS, Integers
from tracelens.index.banners import Banners
from tracelens.index.building import Index
from tracelens.index.clock import StreamClock
from tracelens.index.columns import UNSTAMPED
from tracelens.index.moments import Moment
from tracelens.index.watched_content import WatchedContent
from tracelens.index.writers import Writer
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.records import Level, Record
from tracelens.parsers.recover.document import Origin
from tracelens.parsers.signatures import TEXT, Signature
from tracelens.parsers.stamps import SECOND, Dating, Stamp
from tracelens.parsers.text import decode, is_tidy, tidy

# Of a longer row, the start and the end are parsed and shown; the middle is in the original.
LONGEST_ROW = 1 << 20
_END_OF_A_LONG_ROW = 16 << 10
_CUT = " … ".encode()
_ROWS_PER_READ = 128
_WORTH_SKIPPING = 64 << 10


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


@dataclass(slots=True)
class _LastRecord:
    """Rules, events and views each ask in turn for the row that is being looked at."""

    # One tuple, so that another thread never sees a row with another row's record.
    entry: tuple[int, tuple[Stamp, Record] | None] = (-1, None)


@dataclass(frozen=True, eq=False)
class Stream:
    """Nothing changes it: a better clock makes a new stream, which shares the index."""

    file: BundleFile
    content: WatchedContent
    origin: Origin
    catalog: Catalog
    index: Index
    clock: StreamClock
    line_numbers: Integers | None  # from a repaired line to the file's; None for a log that is read as it lies
    signature_rows: dict[Signature, Integers]  # where each opening signature's trigger hit
    trace_rows: Integers  # where a stack dialect's trigger hit
    host: str | None = None
    daemon: str | None = None
    doubts: tuple[str, ...] = ()  # what was assumed while it was indexed
    _last_record: _LastRecord = field(default_factory=_LastRecord, init=False)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def format_name(self) -> str:
        return self.origin.format.name if self.origin.format else TEXT

    @property
    def is_repaired(self) -> bool:
        """It was put together from a report or from damaged text."""
        return self.line_numbers is not None and not self.origin.was_reversed

    @property
    def job_of_output(self) -> str | None:
        """The job whose output this is."""
        return self.file.job or self.catalog.job_names.of_output(self.file.name)

    @property
    def assumed(self) -> list[str]:
        notes = [*self.doubts, *self.clock.assumed]
        if self.clock.correction:
            notes.insert(0, self.clock.correction)
        return notes

    def is_record(self, row: int) -> bool:
        return bool(self.index.kinds.item(row) != UNSTAMPED)

    def has_dating(self, dating: Dating) -> bool:
        return self.clock.has_dating(dating)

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
            return  # the content has noted why
        position = len(data)
        while (position := data.rfind(words.encode(), 0, position)) >= 0:
            yield int(self.index.rows_at(np.array([start + position]))[0])

    def raw_bytes(self, row: int) -> bytes:
        """Raises OSError."""
        start, end = self.byte_range(range(row, row + 1))
        if end - start <= LONGEST_ROW:
            return self.content.read(start, end - start)
        # A job's last words may stand at the end of a progress bar, of which little else is worth reading.
        tail = self.content.read(end - _END_OF_A_LONG_ROW, _END_OF_A_LONG_ROW)
        length = _END_OF_A_LONG_ROW if b"\r" in tail.rstrip() else LONGEST_ROW - len(tail)
        return self.content.read(start, length) + _CUT + tail

    def _bytes_or_cause(self, row: int) -> bytes:
        try:
            return self.raw_bytes(row)
        except OSError as error:
            return f"(cannot be read any more: {cause_of(error)})".encode()

    def raw_text(self, row: int) -> str:
        return decode(self._bytes_or_cause(row))

    def raw_rows(self, rows: Integers) -> list[bytes]:
        """The bytes of these rows, which are in file order. Those that lie close together take one read."""
        if len(rows) <= FEW_ROWS:
            return list(map(self._bytes_or_cause, rows.tolist()))
        offsets = self.index.offsets
        starts = offsets[rows].astype(np.int64)
        ends = np.where(rows + 1 < len(offsets), offsets.take(rows + 1, mode="clip"), np.int64(self.content.size))
        is_long = ends - starts > LONGEST_ROW
        is_apart = (starts[1:] - ends[:-1] > _WORTH_SKIPPING) | (
            starts[1:] // LONGEST_ROW != starts[:-1] // LONGEST_ROW
        )
        cuts = np.flatnonzero(is_apart | is_long[1:] | is_long[:-1]) + 1
        found: list[bytes] = []
        for first, stop in pairwise([0, *cuts.tolist(), len(rows)]):
            start = int(starts[first])
            try:
                data = self.content.read(start, int(ends[stop - 1]) - start) if stop - first > 1 else None
            except OSError:
                data = None
            if data is None:
                found += map(self._bytes_or_cause, rows[first:stop].tolist())
            else:
                spans = zip((starts[first:stop] - start).tolist(), (ends[first:stop] - start).tolist(), strict=True)
                found += [data[left:right] for left, right in spans]
        return found

    def raw_texts(self, rows: range) -> Iterator[str]:
        """As raw_text gives them, with one read for many short rows."""
        for first in rows[::_ROWS_PER_READ]:
            batch = range(first, min(first + _ROWS_PER_READ, rows.stop))
            start, end = self.byte_range(batch)
            try:
                data = self.content.read(start, end - start) if end - start <= LONGEST_ROW else None
            except OSError:
                data = None
            if data is None:
                yield from map(self.raw_text, batch)
            else:
                cuts = [offset - start for offset in self.index.offsets[batch.start : batch.stop].tolist()]
                yield from (decode(data[left:right]) for left, right in pairwise([*cuts, end - start]))

    def text(self, row: int) -> str:
        return tidy(self.raw_text(row)).rstrip()

    def with_the_row_below(self, row: int) -> bytes:
        """Its bytes, and those of the next row unless that is a record. Empty if they are long or cannot be read."""
        kinds = self.index.kinds
        start, end = self.byte_range(range(row, row + 1 + (row + 1 < len(kinds) and kinds.item(row + 1) == UNSTAMPED)))
        try:
            return self.content.read(start, end - start) if end - start <= LONGEST_ROW else b""
        except OSError:
            return b""  # the content has noted why

    def unstamped_texts(self, row: int, count: int) -> list[str]:
        """Of this row and those below it, up to the next record."""
        kinds = self.index.kinds[row + 1 : row + count].tobytes()
        rows = range(row, row + 1 + len(kinds) - len(kinds.lstrip(b"\0")))
        start, end = self.byte_range(rows)
        with suppress(OSError):
            if end - start <= LONGEST_ROW and is_tidy(data := self.content.read(start, end - start)):
                return list(filter(None, map(str.rstrip, data.decode().split("\n")))) or [""]
        return [tidy(text).rstrip() for text in self.raw_texts(rows)]

    def line(self, row: int, lines_down: int = 0) -> int:
        """The line in the file as given."""
        line = self.index.line(row) + lines_down
        return line if self.line_numbers is None else int(self.line_numbers[min(line, len(self.line_numbers)) - 1])

    def all_lines(self) -> Integers:
        """That of each row."""
        return self.line_column(np.arange(len(self)))

    def lines(self, rows: Integers) -> list[int]:
        lines: list[int] = (
            list(map(self.line, rows.tolist())) if len(rows) <= FEW_ROWS else self.line_column(rows).tolist()
        )
        return lines

    def line_column(self, rows: Integers) -> Integers:
        lines = self.index.lines(rows)
        return lines if self.line_numbers is None else self.line_numbers.take(lines - 1, mode="clip")

    def writer(self, row: int) -> Writer:
        numbers = self.index.writer_numbers
        return self.complete_writer(self.index.writers[0 if numbers is None else numbers[row]])

    @property
    def writers_in_use(self) -> list[Writer]:
        return self.index.writers_in_use

    def complete_writer(self, writer: Writer) -> Writer:
        return writer[0] or self.host, writer[1] or self.daemon

    def record(self, row: int) -> tuple[Stamp, Record] | None:
        last_row, parsed = self._last_record.entry
        if row != last_row:
            log_format = self.origin.format if self.is_record(row) else None
            parsed = self.catalog.read(log_format, self.text(row)) if log_format else None
            self._last_record.entry = row, parsed
        return parsed

    def level(self, row: int) -> Level | None:
        parsed = self.record(row)
        return parsed[1].level if parsed else None

    def message(self, row: int) -> str:
        """The row without its log header."""
        parsed = self.record(row)
        return parsed[1].message if parsed else self.text(row)

    def utc_offset(self, row: int) -> int:
        return self.clock.utc_offset(row)

    def instant(self, row: int) -> int | None:
        """The row's place on the bundle's time axis."""
        clock = self.clock
        if not clock.has_dating(Dating.FULL):
            return None
        return clock.micros(row) - clock.utc_offset(self.record_above(row)) * SECOND - self.file.clock_lead

    def record_above(self, row: int) -> int:
        """The record that an unstamped row takes its time from."""
        return row if self.is_record(row) else self.index.record_above_text(row)

    def moment(self, row: int, digits: int = 0) -> Moment | None:
        record = self.record_above(row) if row in self.clock.timed_text_rows else row
        return self.clock.moment(row, record, digits)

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
            pid=record.pid or self.banners.pid_at(self, row, daemon),
            level=record.level or Level.INFO,
            jobs=record.jobs or ((self.origin.job,) if self.origin.job else ()),
            message=record.message,
        )

    @cached_property
    def banners(self) -> Banners:
        return Banners(self.signature_rows)


class Row(NamedTuple):
    stream: Stream
    number: int

    @property
    def file_and_line(self) -> str:
        return f"{self.stream.file.name}:{self.stream.line(self.number)}"
