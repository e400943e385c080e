"""Extends the index of a log that has grown, without reading its older records again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from tracelens.bundle.content import Content
from tracelens.bundle.files import BundleFile
from tracelens.index.arrays import NO_ROWS, Bytes, Column, Integers
from tracelens.index.building import Index
from tracelens.index.clock import StreamClock, no_times
from tracelens.index.stream import Stream
from tracelens.index.watched_content import WatchedContent
from tracelens.index.writers import Writer

_Value = TypeVar("_Value")
_TAIL = 256


@dataclass(frozen=True, slots=True)
class Recalled:
    """The streams of a file's first `size` bytes, with their clocks as written."""

    size: int
    streams: list[Stream]


class StreamMemory(Protocol):
    def recall(self, file: BundleFile) -> Recalled | None: ...

    def keep(self, file: BundleFile, streams: list[Stream]) -> None: ...


class FollowedStreams:
    """Keeps the streams of the files that are being followed, from one reading to the next."""

    def __init__(self) -> None:
        self._first_time: StreamMemory | None = None
        self._kept: dict[object, tuple[Recalled, bytes]] = {}

    def backed_by(self, first_time: StreamMemory | None) -> "FollowedStreams":
        """For the files that it meets for the first time."""
        self._first_time = first_time
        return self

    def recall(self, file: BundleFile) -> Recalled | None:
        if file.identity not in self._kept:
            recalled = self._first_time.recall(file) if self._first_time else None
            if recalled and file.content and recalled.size == file.content.size:
                self._remember(file, recalled.streams)
            return recalled
        recalled, tail = self._kept[file.identity]
        if file.content is None or file.content.read(recalled.size - len(tail), len(tail)) != tail:
            return None
        return Recalled(recalled.size, [_in_file(stream, file, file.content) for stream in recalled.streams])

    def keep(self, file: BundleFile, streams: list[Stream]) -> None:
        if self._first_time and file.identity not in self._kept:
            self._first_time.keep(file, streams)
        self._remember(file, streams)

    def _remember(self, file: BundleFile, streams: list[Stream]) -> None:
        if file.content and file.identity:
            size = file.content.size
            self._kept[file.identity] = Recalled(size, streams), file.content.read(max(size - _TAIL, 0), _TAIL)


def _in_file(stream: Stream, file: BundleFile, content: Content) -> Stream:
    """The same stream in a later listing of its file, which may have another name and size by now."""
    if stream.line_numbers is not None:
        return replace(stream, file=file)  # repaired text is in memory
    return replace(stream, file=file, content=WatchedContent(content))


def resuming_row(stream: Stream) -> int | None:
    """From here on it is read again: the last record may have gained lines, and the last line an end."""
    if stream.origin.format is None:
        return len(stream) - 1
    stamped = np.flatnonzero(stream.index.kinds[-(1 << 16) :])
    return max(len(stream) - (1 << 16), 0) + int(stamped[-1]) if len(stamped) else None


def _renumbered(known: Sequence[_Value], more: Sequence[_Value]) -> tuple[list[_Value], Column]:
    """One list of both, and the new number of each of `more`."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys([*known, *more]))}
    return list(numbers), np.array([numbers[value] for value in more], np.min_scalar_type(len(numbers)))


def _writer_column(index: Index) -> Column:
    return np.zeros(len(index), np.uint8) if index.writer_numbers is None else index.writer_numbers


def _joined_clock(old: StreamClock, row: int, new: StreamClock) -> StreamClock:
    """Both are as written."""
    stamp_kinds, kind_numbers = _renumbered(old.stamp_kinds, new.stamp_kinds)
    kinds = np.concatenate((old.kinds[:row], kind_numbers[new.kinds].astype(np.uint8)))
    if len(stamp_kinds) == 1:
        return StreamClock(no_times(len(kinds)), kinds, tuple(stamp_kinds))
    return StreamClock(np.concatenate((old.column[:row], new.column)), kinds, tuple(stamp_kinds))


def _joined_index(old: Index, row: int, new: Index, kinds: Bytes, size: int) -> Index:
    is_one_writer = old.writer_numbers is None and new.writer_numbers is None and old.writers == new.writers
    unknown: list[Writer] = [(None, None)]
    writers, writer_numbers = _renumbered(unknown, [*old.writers, *new.writers])
    if is_one_writer:
        writers, writer_column = old.writers, None
    else:
        old_numbers, new_numbers = np.split(writer_numbers, [len(old.writers)])
        writer_column = np.concatenate((old_numbers[_writer_column(old)[:row]], new_numbers[_writer_column(new)]))
    offset_type = np.uint32 if size < 1 << 32 else np.int64
    kept = old.surplus_rows < row
    return Index(
        offsets=np.concatenate(
            (old.offsets[:row], new.offsets.astype(offset_type) + old.offsets[row]), dtype=offset_type
        ),
        kinds=kinds,
        writer_numbers=writer_column,
        writers=writers,
        surplus_rows=np.concatenate((old.surplus_rows[kept], new.surplus_rows + row)),
        surpluses=np.concatenate((old.surpluses[kept], new.surpluses + (old.line(row) - 1 - row))),
        is_ascii=old.is_ascii and new.is_ascii,
    )


def joined_stream(old: Stream, row: int, new: Stream, size: int) -> Stream:
    """`new` is of the text from `row` on, as if that were a file of its own."""

    def joined(before: Integers, after: Integers) -> Integers:
        return np.concatenate((before[before < row], after + row))

    signatures = (
        signature
        for signature in old.catalog.signatures
        if signature in old.signature_rows or signature in new.signature_rows
    )
    signature_rows = {
        signature: joined(old.signature_rows.get(signature, NO_ROWS), new.signature_rows.get(signature, NO_ROWS))
        for signature in signatures
    }
    clock = _joined_clock(old.clock, row, new.clock)
    index = _joined_index(old.index, row, new.index, clock.kinds, size)
    trace_rows = joined(old.trace_rows, new.trace_rows)
    return replace(old, index=index, clock=clock, signature_rows=signature_rows, trace_rows=trace_rows)
