"""Parses the stacks in some rows of a stream: the dialects read only the rows around their triggers' hits."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from tracelens.bundle.names import host_in_path
from tracelens.diagnosis.observations import instant_of, is_output
from tracelens.diagnosis.stacks import BELOW, LONGEST_GAP, Reading, Stack
from tracelens.index.arrays import Integers
from tracelens.index.moments import Moment
from tracelens.index.stream import Row, Stream
from tracelens.index.writers import Writer
from tracelens.parsers.labels import Label, label_of_family, own_rank_in_label, shared_family
from tracelens.parsers.signals import Signal, identify
from tracelens.parsers.stacks import LINE_START, read_traces
from tracelens.parsers.stacks.shapes import Shape
from tracelens.parsers.stacks.traces import Trace
from tracelens.parsers.stamps import SECOND
from tracelens.parsers.text import decode, tidy
from tracelens.records.batch import batches
from tracelens.sources.addresses import Symbolizer
from tracelens.timeline.corpus import Corpus

# Rows of header.
ABOVE = 60
# More text than this after a trace's end, on its last row, is somebody's prose.
_LEFTOVER = 20
_DEEPEST_LABEL = 3
# A process prints these of itself.
_OF_THE_WRITER = ("glibc", "python", "go", "jvm", "rust", "julia")


class _Passage:
    """One writer's rows of a window as one text, with the way back from a position to its row."""

    def __init__(self, stream: Stream, labels: tuple[Label, ...]) -> None:
        self.stream = stream
        hosts = (label.host or host_in_path(label.path or "") for label in labels)
        self.host = next(filter(None, hosts), None)
        # Under a launcher that starts one agent on each node, the inner label has the rank.
        self.rank = next((label.rank for label in reversed(labels) if label.rank is not None), None)
        self._rows: list[int] = []
        self._starts = [0]
        self._pieces: list[str] = []

    def add(self, row: int, text: str) -> None:
        self._rows.append(row)
        self._pieces.append(text if text.endswith("\n") else text + "\n")
        self._starts.append(self._starts[-1] + len(self._pieces[-1]))

    def text(self) -> str:
        return "".join(self._pieces)

    def _piece_at(self, position: int) -> int:
        return min(bisect_right(self._starts, position), len(self._rows)) - 1

    def row_at(self, position: int) -> int:
        return self._rows[self._piece_at(position)]

    def line_at(self, position: int) -> int:
        piece = self._piece_at(position)
        row, lines_down = self._rows[piece], self._pieces[piece].count("\n", 0, position - self._starts[piece])
        # syslog's #012 is a newline in the message and none in the file.
        return self.stream.line(row, lines_down and min(lines_down, self.stream.text(row).count("\n")))

    def last_whole_row(self, end: int) -> int:
        piece = self._piece_at(end - 1)
        leftover = self._pieces[piece][end - self._starts[piece] :].strip()
        return self._rows[piece] - (len(leftover) > _LEFTOVER)


def windows(stream: Stream, hits: Integers) -> Iterator[tuple[range, Integers]]:
    """Each with its hits."""
    is_one = len(hits) and hits.item(-1) - hits.item(0) <= LONGEST_GAP
    for own in [hits] if is_one else np.split(hits, np.flatnonzero(np.diff(hits) > LONGEST_GAP) + 1):
        if len(own):
            yield range(max(own.item(0) - ABOVE, 0), min(own.item(-1) + BELOW + 1, len(stream))), own


def _texts_and_writers(stream: Stream, window: range) -> tuple[dict[int, str], list[Writer]]:
    """Without the records' headers."""
    if stream.origin.format is None:
        return dict(zip(window, map(tidy, stream.raw_texts(window)), strict=True)), [stream.writer(0)] * len(window)
    texts, writers = {}, []
    for batch in batches(stream, np.arange(window.start, window.stop)):
        for row, level, message, raw in zip(batch.numbers, batch.levels, batch.messages, batch.raw, strict=True):
            texts[row] = message if level or stream.is_record(row) else tidy(decode(raw))
        writers += batch.writers
    return texts, writers


def _has_unlabelled_trace(hits: list[int], texts: dict[int, str], labels: dict[int, Label | None]) -> bool:
    """The first line under a labelled one may be its tail, even if it looks like a frame."""
    bare = (row for row in hits if labels[row] is None and labels.get(row - 1) is None)
    return any(LINE_START.match(texts[row].lstrip()) for row in bare)


def _passages(stream: Stream, window: range) -> Iterable[_Passage]:
    """Untangles the window by host and daemon, and by the labels that launchers, clush and grep add."""
    texts, writers = _texts_and_writers(stream, window)
    labels: dict[int, tuple[Label, ...]] = dict.fromkeys(window, ())
    hits = stream.trace_rows[slice(*stream.trace_rows.searchsorted([window.start, window.stop]))].tolist()
    for _ in range(_DEEPEST_LABEL):
        family = shared_family([texts[row] for row in hits[:: len(hits) // 500 + 1]])
        if family is None:
            break
        own_labels = {row: label_of_family(texts[row], family) for row in window}
        is_mixed = _has_unlabelled_trace(hits, texts, own_labels)
        label = None
        for row, own in own_labels.items():
            # Where all traces are labelled, a line without a label is the wrapped tail of the one above.
            label = own if is_mixed else own or label
            if own:
                texts[row] = texts[row][own.length :]
            if label:
                labels[row] += (label,)
    passages: dict[object, _Passage] = {}
    for row, writer in zip(window, writers, strict=True):
        key = (writer, *(label.owner for label in labels[row])) if labels[row] else (writer,)
        if key not in passages:
            passages[key] = _Passage(stream, labels[row])
        passages[key].add(row, texts[row])
    return passages.values()


def stacks_in(corpus: Corpus, stream: Stream, window: range, symbolizer: Symbolizer) -> Iterator[Stack]:
    # Most ranks print the same.
    traces_in = cache(read_traces)
    for passage in _passages(stream, window):
        yield from (_placed(corpus, passage, trace, symbolizer) for trace in traces_in(passage.text()))


def signal_of(corpus: Corpus, stream: Stream, trace: Trace) -> Signal | None:
    signal = identify(trace.signal_word, trace.signal_number, None)
    if signal and signal.assumed:
        return identify(trace.signal_word, trace.signal_number, corpus.platform(stream))
    return signal


def _placed(corpus: Corpus, passage: _Passage, trace: Trace, symbolizer: Symbolizer) -> Stack:
    stream, row = passage.stream, passage.row_at(trace.start)
    frame_rows = tuple(passage.row_at(frame.position) for frame in trace.frames)
    frame_lines = tuple(passage.line_at(frame.position) for frame in trace.frames)
    title_line = None if trace.title_position is None else passage.line_at(trace.title_position)
    event, (host, daemon) = stream.event(row), stream.writer(row)
    time_row, instant_row = dating_rows(Row(stream, row), frame_rows)
    time, signal = event.time if event else stream.moment(time_row), signal_of(corpus, stream, trace)
    # A backtrace in a daemon's own record is that daemon's.
    is_writers = event is not None and trace.dialect in _OF_THE_WRITER and trace.program in (None, daemon)
    program, signal_name = (
        trace.program or (daemon if is_writers or trace.epoch else None),
        signal.name if signal else None,
    )
    if passage.rank is not None and trace.rank is None:
        trace = replace(trace, rank=passage.rank)
    reading = Reading(Shape(symbolizer.resolved(trace, program, signal_name), signal_name), frame_rows, frame_lines)
    return Stack(
        row=Row(stream, row),
        last_row=max(passage.last_whole_row(trace.end), row),
        line=min(frame_lines),
        last_line=max(*frame_lines, title_line or 0),
        title_line=title_line,
        report_line=passage.line_at((trace.report_end or trace.end) - 1),
        program=program,
        pid=trace.pid or (event.pid if event and is_writers else None),
        host=trace.host or passage.host or (None if stream.job_of_output else host),
        rank=trace.rank,
        title=trace.title,
        earlier_title=trace.earlier_title,
        time=time or (Moment(trace.epoch * SECOND, utc_offset=0) if trace.epoch else None),
        instant=instant_of(Row(stream, instant_row)),
        signal=signal,
        model=reading.shape,
        has_own_rank=own_rank_in_label(stream.text(frame_rows[0])) is not None,
        read=lambda: reading,
    )


def dating_rows(start: Row, frame_rows: Sequence[int]) -> tuple[int, int]:
    """The rows that give a stack its time and its instant."""
    stream, row = start
    return row if stream.is_record(row) else min(frame_rows), row if is_output(stream) else frame_rows[0]
