"""A voice is one job's output, or one daemon on one host in all of its logs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tracelens.bundle.names import without_rotation
from tracelens.diagnosis.observations import is_output
from tracelens.hostlists import short_host
from tracelens.index.arrays import Column, Integers, Mask
from tracelens.index.row_ids import RowIds
from tracelens.index.stream import Stream
from tracelens.index.writers import Writer
from tracelens.parsers.stamps import Dating
from tracelens.timeline.merge import NEVER, fixed_offset, instants

OUTPUT = "output"
_ROWS_AT_ONCE = 1 << 16


class Voice(NamedTuple):
    kind: str  # its daemon, its log's name or OUTPUT. Voices of one kind are expected to say the same.
    name: str  # its host, job or file
    host: str | None
    daemon: str | None


class Stretch(NamedTuple):
    row_ids: Integers
    voices: Column
    instants: Integers  # NEVER where there is none


def is_a_log(stream: Stream) -> bool:
    """And no output. What has only a bare stamp may be any daemon's."""
    log_format = stream.origin.format
    is_bare = bool(log_format and log_format.loose and not stream.job_of_output)
    return is_bare or not is_output(stream)


def _voice(stream: Stream, writer: Writer) -> Voice:
    host, daemon = stream.complete_writer(writer)
    host = host and short_host(host)
    if not is_a_log(stream):
        # An output lies on the host that its job was submitted from.
        own_host = None if stream.job_of_output and not writer[0] else host
        return Voice(OUTPUT, stream.job_of_output or stream.file.name, own_host, daemon)
    name = without_rotation(stream.file.name)
    return Voice(daemon or name.rpartition("/")[2], host or name, host, daemon)


class Voices:
    """They are numbered."""

    def __init__(self, ids: RowIds) -> None:
        self._ids, numbers = ids, dict[Voice, int]()
        self._of_writers = {
            stream: [numbers.setdefault(_voice(stream, each), len(numbers)) for each in stream.index.writers]
            for stream in ids.streams
        }
        self.all = list(numbers)

    def in_stream(self, stream: Stream) -> list[int]:
        return self._of_writers[stream]

    def of(self, stream: Stream, rows: Integers | slice) -> Column:
        own, writers = np.array(self._of_writers[stream]), stream.index.writer_numbers
        return np.broadcast_to(own[0], len(stream))[rows] if writers is None else own.take(writers[rows])

    def _stretches_of(self, stream: Stream, among: Mask | None) -> Iterator[Stretch]:
        span, is_dated = self._ids.span(stream), stream.has_dating(Dating.FULL)
        if among is not None and not among[span].any():
            return
        offset = fixed_offset(stream) if is_dated else 0
        times = instants(stream) if offset is None else stream.clock.column
        for start in range(0, len(stream), _ROWS_AT_ONCE):
            rows = slice(start, min(start + _ROWS_AT_ONCE, len(stream)))
            own = times[rows] - (offset or 0) if is_dated else np.full(rows.stop - start, NEVER)
            stretch = Stretch(np.arange(span.start + start, span.start + rows.stop), self.of(stream, rows), own)
            yield stretch if among is None else Stretch(*(column[among[span][rows]] for column in stretch))

    def stretches(self, among: Mask | None) -> Iterator[Stretch]:
        """These rows, or else all, many at a time."""
        waiting, count = list[Stretch](), 0
        for stream in self._ids.streams:
            for stretch in self._stretches_of(stream, among):
                waiting.append(stretch)
                count += len(stretch.row_ids)
                if count >= _ROWS_AT_ONCE // 4:
                    yield _joined(waiting)
                    waiting, count = [], 0
        if count:
            yield _joined(waiting)


def _joined(stretches: list[Stretch]) -> Stretch:
    return stretches[0] if len(stretches) == 1 else Stretch(*map(np.concatenate, zip(*stretches, strict=True)))
