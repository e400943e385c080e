"""A crash loop or an array prints one stack thousands of times. Its copies are recognised, and not parsed."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from tracelens.diagnosis.observations import is_output
from tracelens.diagnosis.stack_models import Model, Values, outline_of, values_of
from tracelens.diagnosis.stack_reading import ABOVE, signal_of, stacks_in, windows
from tracelens.diagnosis.stacks import BELOW, Reading, Stack
from tracelens.index.arrays import FEW_ROWS, Integers
from tracelens.index.moments import Moment
from tracelens.index.stream import Row, Stream
from tracelens.parsers.stamps import SECOND
from tracelens.parsers.text import HEX_ALIKE
from tracelens.records.times import Times
from tracelens.sources.addresses import Symbolizer
from tracelens.timeline.corpus import Corpus

_VARYING = b"0123456789abcdef "
_ROWS_A_READ, _BYTES_A_READ = 2048, 256 << 10
# Rows above and below a run that may be enough to read it.
_MARGINS = ((2, 1), (4, 2), (8, 4), (16, 8))
_MOST_KEYS, _MODELS_A_KEY = 1024, 8
# A window with fewer runs of frames is one segment.
_WORTH_CUTTING = 32
# The most rows from one hit to the next in a run. Most dialects hit every frame, and Python's every third row.
_STEPS = (1, 3)
_MISSES_ALLOWED = 100
# A report may have several runs of frames under one header, as AddressSanitizer's has.
_SEGMENTS_ABOVE = 4


class _Segment(NamedTuple):
    """A run of frames, with the rows above and below it up to the next runs."""

    rows: range
    run: range


@dataclass(slots=True)
class _Copy:
    segment: _Segment
    shift: int  # in rows, from its model
    model: Model
    values: list[Values]
    parsed: list[Stack] | None = None  # once one of its stacks is shown


class _Text:
    """Reads ahead, for segments that are asked for in order."""

    def __init__(self, stream: Stream, last_rows: range) -> None:
        self.stream, self._end = stream, stream.byte_range(last_rows)[1]
        self._data, self._first_row, self._offsets = b"", 0, [0]

    def holds(self, rows: range) -> bool:
        """Not if they are too long to be worth comparing, or cannot be read."""
        if rows.stop - self._first_row >= len(self._offsets):
            self._read_from(rows.start)
        return rows.stop - self._first_row < len(self._offsets)

    def _read_from(self, row: int) -> None:
        stream = self.stream
        offsets = [
            *stream.index.offsets[row : row + _ROWS_A_READ].tolist(),
            stream.byte_range(range(row + _ROWS_A_READ))[1],
        ]
        del offsets[bisect_right(offsets, min(self._end, offsets[0] + _BYTES_A_READ)) :]
        self._first_row, self._offsets = row, [offset - offsets[0] for offset in offsets]
        try:
            self._data = stream.content.read(offsets[0], self._offsets[-1])
        except OSError:
            self._offsets = [0]  # the content has noted why

    def of(self, rows: range) -> bytes:
        return self._data[self._offsets[rows.start - self._first_row] : self._offsets[rows.stop - self._first_row]]

    def cut(self, rows: range, core: range) -> tuple[bytes, bytes, bytes]:
        """What is above some of these rows, they themselves, and what is below."""
        data, offsets, first = self._data, self._offsets, self._first_row
        start, stop = offsets[core.start - first], offsets[core.stop - first]
        return data[offsets[rows.start - first] : start], data[start:stop], data[stop : offsets[rows.stop - first]]


class _NotRepeatingError(Exception):
    """A window's segments cannot be read apart, or too few of them are copies."""


class StackFinder:
    """For the streams of one corpus."""

    def __init__(self, corpus: Corpus, symbolizer: Symbolizer) -> None:
        self._corpus, self._symbolizer = corpus, symbolizer
        self._models: dict[Hashable, list[Model]] = {}
        self._margins: dict[bytes, tuple[int, int] | None] = {}  # by the shape of a run

    def stacks(self, stream: Stream, hits: Integers) -> list[Stack]:
        """Around these hits of the dialects' triggers."""
        found: list[Stack | _Copy] = []
        # An address says where a frame is in a binary, and a repaired text has lines of its own.
        may_repeat = not self._symbolizer.has_binaries and stream.line_numbers is None
        for window, own_hits in windows(stream, hits):
            found += self._in_window(stream, window, own_hits) if may_repeat else self._parsed(stream, window)
        copies = [each for each in found if isinstance(each, _Copy)]
        return [each for each in found if isinstance(each, Stack)] + list(self._stacks_of(stream, copies))

    def _parsed(self, stream: Stream, rows: range, last_frames: range | None = None) -> list[Stack]:
        stacks = stacks_in(self._corpus, stream, rows, self._symbolizer)
        return [stack for stack in stacks if last_frames is None or max(stack.frame_rows) in last_frames]

    def _of_segment(self, stream: Stream, segment: _Segment) -> list[Stack]:
        return self._parsed(stream, segment.rows, range(segment.run.start, segment.rows.stop))

    def _in_window(self, stream: Stream, window: range, hits: Integers) -> Sequence[Stack | _Copy]:
        for step in _STEPS if len(hits) > _WORTH_CUTTING else ():
            segments = _cut(window, hits, step)
            if len(segments) >= _WORTH_CUTTING:
                try:
                    return self._in_segments(stream, segments)
                except _NotRepeatingError:
                    pass
        return self._in_segments(stream, [_Segment(window, window)])

    def _in_segments(self, stream: Stream, segments: list[_Segment]) -> list[Stack | _Copy]:
        found: list[Stack | _Copy] = []
        misses, setting = 0, (stream.origin.format, stream.host, stream.daemon, stream.job_of_output is None)
        text = _Text(stream, segments[-1].rows)
        for at, segment in enumerate(segments):
            if not text.holds(segment.rows):
                if len(segments) > 1:
                    raise _NotRepeatingError
                return [*self._of_segment(stream, segment)]
            run_shape = text.of(segment.run).translate(HEX_ALIKE)
            core, raw, key = self._keyed(text, segment, self._margins.get(run_shape))
            models = self._models.get((setting, key), ())
            for model in models:
                if (values := model.values_in(raw)) is not None and self._has_its_signals(stream, model):
                    found.append(_Copy(segment, core.start - model.first_row, model, values))
                    break
            else:
                stacks, misses = self._of_segment(stream, segment), misses + 1
                found += stacks
                if misses > _MISSES_ALLOWED + at // 4:
                    raise _NotRepeatingError
                if any(model.learns_from(raw, core.start, stacks) for model in models):
                    continue
                if len(segments) > 1:
                    around = segments[max(at - _SEGMENTS_ABOVE, 0) : at + 2]
                    if not self._gives(stream, range(around[0].rows.start, around[-1].rows.stop), segment, stacks):
                        raise _NotRepeatingError  # a report may go on over several runs of frames
                    if run_shape not in self._margins:
                        self._margins[run_shape] = self._least_margins(stream, segment, stacks)
                        core, raw, key = self._keyed(text, segment, self._margins[run_shape])
                if core == segment.rows or self._gives(stream, core, segment, stacks):
                    self._remember((setting, key), Model(raw, core.start, stacks))
        return found

    def _keyed(self, text: _Text, segment: _Segment, margins: tuple[int, int] | None) -> tuple[range, bytes, Hashable]:
        """The rows that its stacks are read from, and their text. Of the others, only the words have to recur."""
        rows, run = segment
        core = (
            range(max(run.start - margins[0], rows.start), min(run.stop + margins[1], rows.stop)) if margins else rows
        )
        above, raw, below = text.cut(rows, core)
        words = above.translate(None, _VARYING), below.translate(None, _VARYING)
        return core, raw, (raw.translate(HEX_ALIKE), words, _layout(text.stream, segment))

    def _gives(self, stream: Stream, rows: range, segment: _Segment, stacks: list[Stack]) -> bool:
        """Whether parsing other rows than the segment's gives the same stacks for it."""
        others, start = self._parsed(stream, rows, range(segment.run.start, segment.rows.stop)), segment.rows.start
        one, other = ([(outline_of(each, start), values_of(each)) for each in some] for some in (stacks, others))
        return one == other

    def _least_margins(self, stream: Stream, segment: _Segment, stacks: list[Stack]) -> tuple[int, int] | None:
        rows, run = segment
        for above, below in _MARGINS:
            core = range(max(run.start - above, rows.start), min(run.stop + below, rows.stop))
            if self._gives(stream, core, segment, stacks):
                return above, below
        return None

    def _has_its_signals(self, stream: Stream, model: Model) -> bool:
        """What a number means depends on the platform."""
        for stack in model.stacks:
            if stack.row.stream is not stream and stack.signal != signal_of(self._corpus, stream, stack.trace):
                return False
        return True

    def _remember(self, key: Hashable, model: Model) -> None:
        if len(self._models) > _MOST_KEYS:
            self._models, self._margins = {}, {}
        if model.is_whole:
            self._models[key] = [*self._models.get(key, [])[1 - _MODELS_A_KEY :], model]

    def _stacks_of(self, stream: Stream, copies: list[_Copy]) -> Iterator[Stack]:
        dating = [(time + copy.shift, at + copy.shift) for copy in copies for time, at in copy.model.dating_rows]
        if not dating:
            return
        digits = [own.time.digits if own.time else 0 for copy in copies for own in copy.model.stacks]
        firsts, in_output = [copy.model.first_row + copy.shift for copy in copies], is_output(stream)
        lines = stream.lines(np.array(firsts)) if len(firsts) > FEW_ROWS else list(map(stream.line, firsts))
        times: Iterator[Moment | None] = repeat(None)
        instants: Iterator[int | None] = repeat(None)
        if stream.origin.format:
            time_rows, instant_rows = np.array(dating).T
            times, instants = iter(Times(stream, time_rows).moments(digits)), iter(Times(stream, instant_rows).instants)
        for copy, line in zip(copies, lines, strict=True):
            shift, down = copy.shift, line - copy.model.first_line
            for number, own in enumerate(copy.model.stacks):
                pid, host, rank, title, earlier_title, epoch = copy.values[number]
                time, instant = next(times), next(instants)
                yield Stack(
                    Row(stream, own.row.number + shift),
                    own.last_row + shift,
                    own.line + down,
                    own.last_line + down,
                    own.title_line and own.title_line + down,
                    own.report_line + down,
                    own.program,
                    pid,
                    host,
                    rank,
                    title,
                    earlier_title,
                    time or (Moment(epoch * SECOND, utc_offset=0) if epoch else None),
                    None if in_output and not stream.is_record(own.row.number + shift) else instant,
                    own.signal,
                    own.model,
                    own.has_own_rank,
                    partial(self._reading_of_copy, stream, copy, number),
                )

    def _reading_of_copy(self, stream: Stream, copy: _Copy, number: int) -> Reading:
        if copy.parsed is None:
            copy.parsed = self._of_segment(stream, copy.segment)
        if len(copy.parsed) == len(copy.model.stacks):
            return copy.parsed[number].reading
        # Its file has changed since, which the user is told.
        model, shift = copy.model.stacks[number].reading, copy.shift
        rows = tuple(row + shift for row in model.frame_rows)
        return replace(model, frame_rows=rows, frame_lines=tuple(map(stream.line, rows)))


def _cut(window: range, hits: Integers, step: int) -> list[_Segment]:
    gaps = np.flatnonzero(np.diff(hits) > step)
    starts, stops = hits[np.append(0, gaps + 1)], hits[np.append(gaps, -1)] + 1
    above = np.maximum(np.append(window.start, stops[:-1]), starts - ABOVE)
    below = np.minimum(np.append(starts[1:], window.stop), stops + BELOW)
    starts[0] = window.start
    rows, runs = map(range, above.tolist(), below.tolist()), map(range, starts.tolist(), stops.tolist())
    return list(map(_Segment, rows, runs))


def _layout(stream: Stream, segment: _Segment) -> tuple[int, bytes, bytes | None]:
    """Where its run starts, which of its rows are records, and which have the run's writer."""
    index, (rows, run) = stream.index, segment
    writers = None if index.writer_numbers is None else index.writer_numbers[rows.start : rows.stop]
    sharing = None if writers is None else (writers == writers[run.start - rows.start]).tobytes()
    return run.start - rows.start, index.kinds[rows.start : rows.stop].tobytes(), sharing
