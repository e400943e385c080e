"""The index of one stream: NumPy columns with one entry per row, never a Python object per record.

A row is a record with its further lines, or one line of other text.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from tracelens.bundle.content import BLOCK_SIZE, Content, padded_blocks
from tracelens.index.arrays import Bytes, Column, Integers, Mask
from tracelens.index.clock import StreamClock, no_times
from tracelens.index.columns import PADDING, UNSTAMPED, StampReader, heads_of
from tracelens.index.scanner import Hits, Scanner
from tracelens.index.writers import Writer, WriterReader
from tracelens.parsers.records import LogFormat
from tracelens.progress import in_parallel

_NEWLINE, _RETURN, _TAB, _SPACE = b"\n\r\t "
_ALL: slice | Mask = slice(None)
_ZERO = np.zeros(1, np.int64)
_HUGE_FILE = 256 << 20
_WORTH_PACKING = 64 << 10


@dataclass(frozen=True, eq=False)
class Index:
    offsets: Column
    kinds: Bytes  # UNSTAMPED, or an index into the stamp_kinds of the clock as it was written
    writer_numbers: Column | None  # an index into writers; None where all rows have the first
    writers: list[Writer]
    # A row's line is its own number plus a surplus, which is stored only where it changes.
    surplus_rows: Integers
    surpluses: Integers
    is_ascii: bool

    def __post_init__(self) -> None:
        # One index serves every reading of a file that is being followed.
        self.offsets.flags.writeable = False
        self.kinds.flags.writeable = False

    def __len__(self) -> int:
        return len(self.offsets)

    @property
    def writers_in_use(self) -> list[Writer]:
        if self.writer_numbers is not None and self.writer_numbers.all():
            return self.writers[1:]
        return self.writers

    def line(self, row: int) -> int:
        change = bisect_right(self.surplus_rows.data, row) - 1 if len(self.surpluses) > 1 else 0
        return row + 1 + int(self.surpluses.item(change))

    def lines(self, rows: Integers) -> Integers:
        return rows + 1 + self.surpluses[np.maximum(self.surplus_rows.searchsorted(rows, "right") - 1, 0)]

    def rows_at(self, offsets: Integers) -> Integers:
        return np.maximum(self.offsets.searchsorted(offsets.astype(self.offsets.dtype), "right") - 1, 0)

    def record_above_text(self, row: int) -> int:
        """For an unstamped row. At the top it is the first record, and without any record the row itself."""
        records = self._records_next_to_text.data
        return records[max(bisect_left(records, row) - 1, 0)] if records else row

    def record_below_text(self, row: int) -> int:
        """For an unstamped row. At the end it is the number of rows."""
        records = self._records_next_to_text.data
        at = bisect_left(records, row)
        return records[at] if at < len(records) else len(self)

    def records_above(self, rows: Integers) -> Integers:
        """Each record itself, and for each other row what record_above_text gives."""
        is_text = self.kinds[rows] == UNSTAMPED
        if not is_text.any() or not len(records := self._records_next_to_text):
            return rows
        return np.where(is_text, records[np.maximum(records.searchsorted(rows) - 1, 0)], rows)

    @cached_property
    def _records_next_to_text(self) -> Integers:
        stamped = self.kinds != UNSTAMPED
        return np.flatnonzero(stamped & ~(np.append(stamped[1:], True) & np.append(True, stamped[:-1])))


class Indexed(NamedTuple):
    """All that one pass over a text gives."""

    columns: Index
    clock: StreamClock  # as the stamps are written
    hits: Hits


class Scanners(NamedTuple):
    """A few triggers have no rare word, and would make the scan for all the others several times as slow."""

    general: Scanner
    for_text: Scanner | None = None  # those of tables, and of unstamped text alone
    for_numbered_frames: Scanner | None = None  # those that start with "#"


def build_index(
    content: Content,
    log_format: LogFormat | None,
    scanners: Scanners,
    advance: Callable[[int], None],
    block_size: int = BLOCK_SIZE,
) -> Indexed:
    builder, hits = _Builder(log_format, content.size), []

    def read(jobs: tuple[bool, bool]) -> None:
        indexes, scans = jobs
        for offset, data, length in padded_blocks(content, block_size, PADDING):
            if indexes:
                text = builder.add(offset, data, length)
                if text and scanners.for_text:
                    hits.append(scanners.for_text.scan(memoryview(data)[text.start : text.stop], offset + text.start))
            if scans:
                hits.append(scanners.general.scan(memoryview(data)[:length], offset))
                if scanners.for_numbered_frames and (first := data.find(b"#", 0, length)) >= 0:
                    hits.append(scanners.for_numbered_frames.scan(memoryview(data)[first:length], offset + first))
            advance(length * indexes)

    # The two take about as long, so a file that is most of its bundle keeps two threads busy.
    in_parallel(read, [(True, False), (False, True)] if content.size > _HUGE_FILE else [(True, True)])
    return Indexed(*builder.finish(), Hits.joined(hits))


def fill_forward(values: Column, known: Mask) -> Column:
    """In place: each unknown value becomes the known one above it; those at the top become the first known one."""
    if np.count_nonzero(known) in (0, len(known)):
        return values
    edges = np.flatnonzero(np.diff(known, prepend=True, append=True))
    starts, ends = edges[::2], edges[1::2]
    values[~known] = values[np.where(starts > 0, starts - 1, ends)].repeat(ends - starts)
    return values


def _newlines(text: Bytes) -> Integers:
    flags = text == _NEWLINE
    if len(text) > _WORTH_PACKING:
        # An eighth as many places to look at, where no two newlines are in the same eight bytes.
        packed = np.packbits(flags, bitorder="little")
        places = np.flatnonzero(packed != 0)
        bits = packed.take(places)
        below = bits - np.uint8(1)
        if not np.count_nonzero(bits & below):
            places <<= 3
            places += np.bitwise_count(below)
            return places
    return np.flatnonzero(flags)


class _GrowingColumn:
    """Joining parts at the end would need twice the memory. Room that is never written to costs none."""

    def __init__(self, kind: type) -> None:
        self._values: Column = np.empty(0, kind)
        self._length = 0

    def extend(self, values: Column, share_read: float) -> None:
        end = self._length + len(values)
        if end > len(self._values) or values.itemsize > self._values.itemsize:
            room = end if share_read >= 1 else min(int(end / share_read * 1.25), end * 4096) + 1
            larger = np.empty(room, np.promote_types(values.dtype, self._values.dtype))
            larger[: self._length] = self._values[: self._length]
            self._values = larger
        self._values[self._length : end] = values
        self._length = end

    def finish(self) -> Column:
        self._values.resize(self._length, refcheck=False)
        return self._values


class _Builder:
    def __init__(self, log_format: LogFormat | None, size: int) -> None:
        self._format, self._size = log_format, size
        self._stamps = StampReader(log_format) if log_format else None
        self._writers = (
            WriterReader(log_format, log_format.writer_key) if log_format and log_format.writer_key else None
        )
        self._offset_type = np.uint32 if size < 1 << 32 else np.int64
        self._offsets, self._micros = _GrowingColumn(self._offset_type), _GrowingColumn(np.int64)
        self._kinds, self._numbers = _GrowingColumn(np.uint8), _GrowingColumn(np.uint8)
        self._surplus_rows, self._surpluses = [_ZERO], [_ZERO]
        self._rows = self._lines = self._surplus = 0
        self._inside_line = self._inside_record = False
        self._is_ascii = True

    def add(self, offset: int, data: bytes, length: int) -> range:
        """`data` goes on for PADDING bytes after the block. Returns the part of it that may hold text or a table."""
        buffer, first_line = np.frombuffer(data, np.uint8), self._lines + self._inside_line
        # With a sign, the bytes beyond ASCII are below NUL, so one pass tells of both.
        lowest, was_inside_line = int(buffer.view(np.int8).min()), self._inside_line
        self._is_ascii = self._is_ascii and lowest >= 0
        starts, ends, lines = self._split(data, buffer, length, lowest <= 0 and data.find(0, 0, length) >= 0)
        stamps = self._stamps.read(data, buffer, starts, ends) if self._stamps else None
        share, rows, text = (offset + length) / self._size, _ALL, range(length)
        if stamps and self._format and not self._format.is_table and not was_inside_line:
            unstamped = np.flatnonzero(stamps.kinds == UNSTAMPED)
            # With the newline above it, which a trigger may start with.
            text = range(max(starts[unstamped[0]] - 1, 0), ends[unstamped[-1]] + 1) if len(unstamped) else range(0)
        if stamps and np.count_nonzero(stamps.kinds) == len(starts):
            self._inside_record |= len(starts) > 0
        else:
            is_row = self._rows_among(data, buffer, starts, ends, stamps.kinds != UNSTAMPED if stamps else None)
            rows = _ALL if is_row.all() else is_row
        if stamps:
            self._kinds.extend(stamps.kinds[rows], share)
            self._micros.extend(stamps.micros[rows], share)
        if stamps and self._writers:
            stamped = _ALL if np.count_nonzero(stamps.kinds) == len(starts) else stamps.kinds != UNSTAMPED
            found = self._writers.read(data, buffer, starts[stamped], ends[stamped], stamps.lengths[stamped])
            numbers = np.zeros(len(starts), np.min_scalar_type(len(self._writers.writers)))
            numbers[stamped] = found
            self._numbers.extend(numbers[rows], share)
        offsets: Column = starts[rows].astype(self._offset_type)
        offsets += offset
        self._offsets.extend(offsets, share)
        if lines is None and rows is _ALL and first_line - self._rows == self._surplus:
            self._rows += len(starts)
        else:
            self._note_lines((np.arange(len(starts)) + first_line if lines is None else lines)[rows])
        return range(text.start, min(text.stop, length))

    def _split(
        self, data: bytes, buffer: Bytes, length: int, has_nul: bool
    ) -> tuple[Integers, Integers, Integers | None]:
        """Where the block's lines start and end, and their 0-based numbers unless they simply count on."""
        newlines, lines = _newlines(buffer[:length]), None
        ends = newlines if data[length - 1] == _NEWLINE else np.append(newlines, length)
        starts = np.zeros(len(ends), np.int64)
        np.add(ends[:-1], 1, out=starts[1:])
        skipped = int(self._inside_line)
        if has_nul:
            # A crashed writer leaves NULs, and the next record follows them without a newline.
            edges = np.flatnonzero(np.diff(buffer[:length] == 0, prepend=False, append=False))
            starts, ends = np.sort(np.append(starts, edges[1::2])), np.sort(np.append(ends, edges[::2]))
            lines = newlines.searchsorted(starts[skipped:]) + self._lines
        self._lines += len(newlines)
        self._inside_line = data[length - 1] not in (_NEWLINE, 0)
        return starts[skipped:], ends[skipped:], lines

    def _rows_among(self, data: bytes, buffer: Bytes, starts: Integers, ends: Integers, stamped: Mask | None) -> Mask:
        """The lines that are neither blank nor further lines of a record."""
        first = buffer.take(starts)
        indented = (first == _SPACE) | (first == _TAB)
        blank: Mask = (starts == ends) | ((first == _RETURN) & (starts + 1 == ends))
        (lines,) = indented.nonzero()
        lines = lines[(buffer[ends[lines] - 1] <= _SPACE) & (buffer[(starts[lines] + ends[lines]) // 2] <= _SPACE)]
        blank[[line for line in lines.tolist() if data[starts[line] : ends[line]].isspace()]] = True
        if self._format is None or stamped is None:
            return ~blank
        continues = (indented & self._format.indentation_continues) | blank
        if self._format.continuation:
            others = np.flatnonzero(~(stamped | continues))
            heads = heads_of(data, starts[others], ends[others])
            continues[list(compress(others.tolist(), map(self._format.continuation.match, heads)))] = True
        # Such a line continues a record only if no other text stands between them.
        in_record = fill_forward(np.append(self._inside_record, stamped), np.append(True, ~continues))
        self._inside_record = bool(in_record[-1])
        is_row: Mask = ~(blank | (continues & in_record[1:]))
        return is_row

    def _note_lines(self, lines: Integers) -> None:
        rows = np.arange(len(lines)) + self._rows
        surpluses = lines - rows
        changed = np.diff(surpluses, prepend=self._surplus) != 0
        self._surplus_rows.append(rows[changed])
        self._surpluses.append(surpluses[changed])
        self._rows += len(lines)
        self._surplus = int(surpluses[-1]) if len(lines) else self._surplus

    def finish(self) -> tuple[Index, StreamClock]:
        offsets, micros, numbers = self._offsets.finish(), self._micros.finish(), self._numbers.finish()
        kinds = self._kinds.finish() if self._format else np.zeros(len(offsets), np.uint8)
        if self._format and np.count_nonzero(kinds) < len(kinds):
            stamped = kinds != UNSTAMPED
            micros = fill_forward(micros, stamped) if stamped.any() else micros * 0
            numbers = fill_forward(numbers, stamped) if self._writers else numbers
        writers: list[Writer] = self._writers.writers if self._writers else [(None, None)]
        is_one_writer = not len(numbers) or numbers.min() == numbers.max()
        if self._stamps:
            clock = StreamClock(micros, kinds, tuple(self._stamps.kinds))
        else:
            clock = StreamClock(no_times(len(kinds)), kinds, (None,))
        index = Index(
            offsets=offsets,
            kinds=kinds,
            writer_numbers=None if is_one_writer else numbers,
            writers=[writers[numbers[0] if len(numbers) else 0]] if is_one_writer else writers,
            surplus_rows=np.concatenate(self._surplus_rows) if len(self._surpluses) > 1 else _ZERO,
            surpluses=np.concatenate(self._surpluses) if len(self._surpluses) > 1 else _ZERO,
            is_ascii=self._is_ascii,
        )
        return index, clock
