"""A crash loop or an array prints one stack thousands of times. Its copies are recognised, and not parsed."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tracelens.diagnosis.observations import is_output
from tracelens.diagnosis.stack_reading import ABOVE, dating_rows, signal_of, stacks_in, windows
from tracelens.diagnosis.stacks import BELOW, Reading, Stack
from tracelens.index.arrays import Bytes, Integers
from tracelens.index.moments import Moment
from tracelens.index.stream import Row, Stream
from tracelens.parsers.stamps import SECOND
from tracelens.records.times import Times
from tracelens.sources.addresses import Symbolizer
from tracelens.timeline.corpus import Corpus

_HEX_ALIKE = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_NUMBER = re.compile(rb"0x[0-9a-f]+|(?<![0-9a-z])[0-9a-f]{8,}(?![0-9a-z])|[0-9]+")
_LONGEST_SEGMENT = 64 << 10
_MOST_KEYS, _MODELS_A_KEY = 1024, 8
# A window with fewer runs of frames is one segment.
_WORTH_CUTTING = 32
# The most rows from one hit to the next in a run. Most dialects hit every frame, and Python's every third row.
_STEPS = (1, 3)
_MISSES_ALLOWED = 100
# A stack's pid, host, rank, title, earlier title and epoch: what a copy may have of its own.
_Values = tuple[int | None, str | None, int | None, str | None, str | None, int | None]
_IS_A_NUMBER = (True, False, True, False, False, True)


class _Segment(NamedTuple):
    """A run of frames, with the rows above and below it up to the next runs."""

    rows: range
    run: range


def _values(stack: Stack) -> _Values:
    return stack.pid, stack.host, stack.rank, stack.title, stack.earlier_title, stack.trace.epoch


def _outline(stack: Stack, first_row: int) -> object:
    """All else that the diagnosis reads."""
    trace, line = stack.trace, stack.row.stream.line(first_row)
    return (
        [(frame.function, frame.module, frame.file, frame.line, frame.printed_source) for frame in trace.frames],
        [frame.arguments is None for frame in trace.frames],
        (trace.dialect, trace.occasion, trace.earlier_is_cause, trace.group_size, trace.running, trace.interrupted),
        (trace.bystander, trace.is_idle, trace.lacks_innermost, trace.signal_word, trace.signal_number, trace.caveat),
        (stack.program, [value is None for value in _values(stack)]),
        [row - first_row for row in (stack.row.number, stack.last_row, *stack.frame_rows)],
        [each and each - line for each in (stack.title_line, stack.report_line, *stack.frame_lines)],
    )


def _places(value: object, raw: bytes) -> set[tuple[int, int]]:
    return {found.span() for found in re.finditer(re.escape(str(value).encode(errors="replace")), raw)}


class _Model:
    """A segment that was parsed. Each later one that has to be parsed too may show that more of its numbers are free."""

    def __init__(self, raw: bytes, first_row: int, stacks: Sequence[Stack]) -> None:
        self._raw, self.first_row, self.stacks = raw, first_row, stacks
        self.first_line = stacks[0].row.stream.line(first_row) if stacks else 0
        self.dating_rows = [dating_rows(stack.row, stack.frame_rows) for stack in stacks]
        self._values = list(map(_values, stacks))
        self._mask = np.full(len(raw), 255, np.uint8)
        self._masked = raw
        # For each stack and each of its values that may differ, everywhere that the value may be read from.
        self._places: list[dict[int, list[slice]]] = [{} for _ in stacks]

    def values_in(self, raw: bytes) -> list[_Values] | None:
        """None unless this is a copy."""
        if (np.frombuffer(raw, np.uint8) & self._mask).tobytes() != self._masked:
            return None
        found = []
        for own, places in zip(self._values, self._places, strict=True):
            values = list(own)
            for field, spans in places.items():
                written = raw[spans[0]]
                if len(spans) > 1 and any(map(written.__ne__, map(raw.__getitem__, spans))):
                    return None
                values[field] = int(written) if _IS_A_NUMBER[field] else written.decode()
            found.append(tuple(values))
        return found  # type: ignore[return-value]

    def learns_from(self, raw: bytes, first_row: int, stacks: Sequence[Stack]) -> bool:
        """Whether these stacks are its own but for their values. If so, what differs in their text is free."""
        if [_outline(each, first_row) for each in stacks] != [_outline(each, self.first_row) for each in self.stacks]:
            return False
        differs = np.frombuffer(raw, np.uint8) != np.frombuffer(self._raw, np.uint8)
        mask, changes = self._mask.copy(), np.append(0, differs.cumsum()).tolist()
        shared = {found.span() for found in _NUMBER.finditer(raw)}
        for start, end in shared.intersection(found.span() for found in _NUMBER.finditer(self._raw)):
            if changes[start] != changes[end]:
                mask[start:end] = 0
        if (differs & (mask != 0)).any():
            return False
        learned = [self._placed(number, _values(stack), raw, mask) for number, stack in enumerate(stacks)]
        if None in learned:
            return False
        self._mask, self._masked = mask, (np.frombuffer(raw, np.uint8) & mask).tobytes()
        self._places = [places or {} for places in learned]
        return True

    def _placed(self, number: int, values: _Values, raw: bytes, mask: Bytes) -> dict[int, list[slice]] | None:
        placed = {}
        for field, (own, other) in enumerate(zip(self._values[number], values, strict=True)):
            if own is None or own == other == self.stacks[number].row.stream.host:
                continue
            spans = _places(own, self._raw) & _places(other, raw)
            if known := self._places[number].get(field):
                spans &= {(span.start, span.stop) for span in known}
            # A value that stands nowhere in the text was put together from it, or comes from outside it.
            if not spans and (own != other or re.search(r"\d", str(own))):
                return None
            if any(not mask[start:end].all() for start, end in spans):
                placed[field] = [slice(*span) for span in sorted(spans)]
        return placed

    @property
    def is_whole(self) -> bool:
        """Whether even an exact copy can be read from it: a banner further up may have given the pid."""
        return all(stack.pid is None or _places(stack.pid, self._raw) for stack in self.stacks)


@dataclass(slots=True)
class _Copy:
    segment: _Segment
    model: _Model
    values: list[_Values]


class _NotRepeatingError(Exception):
    """A window's segments cannot be read apart, or too few of them are copies."""


class StackFinder:
    """For the streams of one corpus."""

    def __init__(self, corpus: Corpus, symbolizer: Symbolizer) -> None:
        self._corpus, self._symbolizer = corpus, symbolizer
        self._models: dict[Hashable, list[_Model]] = {}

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
        for at, (segment, raw) in enumerate(zip(segments, _texts(stream, segments), strict=True)):
            rows = segment.rows
            key = raw and (setting, raw.translate(_HEX_ALIKE), *_layout(stream, segment))
            models = self._models.get(key, ())
            for model in models:
                if (values := model.values_in(raw)) is not None and self._has_its_signals(stream, model):
                    found.append(_Copy(segment, model, values))
                    break
            else:
                stacks, misses = self._of_segment(stream, segment), misses + 1
                found += stacks
                if misses > _MISSES_ALLOWED + at // 4:
                    raise _NotRepeatingError
                if not any(model.learns_from(raw, rows.start, stacks) for model in models):
                    if len(segments) > 1:
                        self._check_apart(stream, segments[max(at - 1, 0) : at + 2], segment, stacks)
                    if raw:
                        self._remember(key, _Model(raw, rows.start, stacks))
        return found

    def _has_its_signals(self, stream: Stream, model: _Model) -> bool:
        """What a number means depends on the platform."""
        for stack in model.stacks:
            if stack.row.stream is not stream and stack.signal != signal_of(self._corpus, stream, stack.trace):
                return False
        return True

    def _check_apart(self, stream: Stream, around: list[_Segment], segment: _Segment, stacks: list[Stack]) -> None:
        """A report may go on over several runs of frames."""
        start, own = segment.rows.start, range(segment.run.start, segment.rows.stop)
        together = self._parsed(stream, range(around[0].rows.start, around[-1].rows.stop), own)
        alone, among = ([(_outline(each, start), _values(each)) for each in some] for some in (stacks, together))
        if alone != among:
            raise _NotRepeatingError

    def _remember(self, key: Hashable, model: _Model) -> None:
        if len(self._models) > _MOST_KEYS:
            self._models.clear()
        if model.is_whole:
            self._models[key] = [*self._models.get(key, [])[1 - _MODELS_A_KEY :], model]

    def _stacks_of(self, stream: Stream, copies: list[_Copy]) -> Iterator[Stack]:
        shifts = [copy.segment.rows.start - copy.model.first_row for copy in copies for _ in copy.model.stacks]
        if not shifts:
            return
        lines = stream.lines(np.array([copy.segment.rows.start for copy in copies]))
        time_rows, instant_rows = np.array([rows for copy in copies for rows in copy.model.dating_rows]).T + shifts
        digits = [own.time.digits if own.time else 0 for copy in copies for own in copy.model.stacks]
        times = iter(Times(stream, time_rows).moments(digits))
        instants, in_output = iter(Times(stream, instant_rows).instants), is_output(stream)
        for copy, line in zip(copies, lines, strict=True):
            shift, down = copy.segment.rows.start - copy.model.first_row, line - copy.model.first_line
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
        if len(stacks := self._of_segment(stream, copy.segment)) == len(copy.model.stacks):
            return stacks[number].reading
        # Its file has changed since, which the user is told.
        model, shift = copy.model.stacks[number].reading, copy.segment.rows.start - copy.model.first_row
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


def _texts(stream: Stream, segments: Sequence[_Segment]) -> Iterator[bytes]:
    """Empty for one that is too long to be worth comparing, or that cannot be read."""
    data, data_start = b"", 0
    last = stream.byte_range(segments[-1].rows)[1]
    for segment in segments:
        start, end = stream.byte_range(segment.rows)
        if end - start <= _LONGEST_SEGMENT and end > data_start + len(data):
            try:
                data, data_start = stream.content.read(start, min(last - start, 16 * _LONGEST_SEGMENT)), start
            except OSError:
                data = b""  # the content has noted why
        yield data[start - data_start : end - data_start] if end - start <= _LONGEST_SEGMENT else b""


def _layout(stream: Stream, segment: _Segment) -> tuple[int, bytes, bytes | None]:
    """Where its run starts, which of its rows are records, and which have the run's writer."""
    index, (rows, run) = stream.index, segment
    writers = None if index.writer_numbers is None else index.writer_numbers[rows.start : rows.stop]
    sharing = None if writers is None else (writers == writers[run.start - rows.start]).tobytes()
    return run.start - rows.start, index.kinds[rows.start : rows.stop].tobytes(), sharing
