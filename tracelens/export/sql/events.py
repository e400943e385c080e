"""The table `events`, some megabytes at a time and in file order. Only the columns that are used are read."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from tracelens.export.sql.feeds import Feed
from tracelens.index.arrays import Column, Integers, distinct
from tracelens.index.moments import format_offset
from tracelens.index.stream import Stream
from tracelens.investigation import Investigation
from tracelens.progress import Progress, Reporter, in_parallel
from tracelens.records.batch import Batch, batches
from tracelens.records.message_spans import NO_SPAN, MessageSpans
from tracelens.records.times import Times
from tracelens.scan.sweep import Piece, pieces_of
from tracelens.timeline.merge import NEVER

_ROWS_AT_ONCE = 200_000
_BYTES_AT_ONCE = 32 << 20
_ASCII = bytes(byte if byte < 128 else ord("?") for byte in range(256))
# Some texts, and the number of each row's.
_Coded = tuple[Sequence[str | None], Column]


@dataclass
class _Part:
    stream: Stream
    piece: range
    rows: Integers  # its selected records

    @cached_property
    def batches(self) -> list[Batch]:
        return list(batches(self.stream, self.rows))

    def one_text(self, text: str | None) -> _Coded:
        return [text], np.zeros(len(self.rows), np.int64)

    def writers(self, which: int) -> _Coded:
        stream, numbers = self.stream, self.stream.index.writer_numbers
        if numbers is None:
            return self.one_text(stream.writer(0)[which])
        return [stream.complete_writer(each)[which] for each in stream.index.writers], numbers[self.rows]

    def levels(self) -> _Coded:
        known: dict[str | None, int] = {}
        levels = chain.from_iterable(batch.levels for batch in self.batches)
        numbers = np.array([known.setdefault(level and level.value, len(known)) for level in levels])
        return list(known), numbers

    def offsets(self) -> _Coded:
        moments, lengths = Times(self.stream, self.rows).stretches()
        texts = [
            None if each is None or each.utc_offset is None else format_offset(each.utc_offset) for each in moments
        ]
        return texts, np.arange(len(texts)).repeat(lengths)

    def micros(self) -> Integers:
        times = Times(self.stream, self.rows)
        moments, lengths = times.stretches()
        return np.where(np.repeat([each is not None for each in moments], lengths), times.micros, NEVER)


def _parts(investigation: Investigation, report: Reporter) -> Iterator[list[_Part]]:
    ids, selected = investigation.corpus.ids, investigation.scope(report).rows
    parts, rows, size = list[_Part](), 0, 0
    for stream in (stream for stream in ids.streams if stream.origin.format):
        is_wanted = stream.index.kinds != 0
        if selected is not None:
            is_wanted &= selected[ids.span(stream)]
        for piece in pieces_of(stream, is_wanted):
            report(Progress("Reading the events", ids.span(stream).start + piece.start, len(ids)))
            parts.append(_Part(stream, piece, np.flatnonzero(is_wanted[piece.start : piece.stop]) + piece.start))
            start, end = stream.byte_range(piece)
            rows, size = rows + len(parts[-1].rows), size + end - start
            if rows >= _ROWS_AT_ONCE or size >= _BYTES_AT_ONCE:
                yield parts
                parts, rows, size = [], 0, 0
    if parts:
        yield parts


def _add_coded(feed: Feed, name: str, parts: Sequence[_Coded]) -> None:
    numbers: dict[str | None, int] = {}
    codes = [np.array([numbers.setdefault(text, len(numbers)) for text in texts])[own] for texts, own in parts]
    feed.add_coded(name, np.concatenate(codes), numbers)


def _add_messages(feed: Feed, parts: Sequence[_Part], spans: MessageSpans) -> None:
    """Most are cut out of the logs' own bytes by DuckDB, and only the others are parsed."""

    def read(part: _Part) -> tuple[bytes, Integers, Integers]:
        with suppress(OSError):  # parsing them says why
            piece = Piece.read(part.stream, part.piece)
            data = piece.data if piece.data.isascii() else piece.data.translate(_ASCII)
            return data, *spans.of(piece, part.rows - part.piece.start)
        return b"", np.zeros(len(part.rows), np.int64), np.full(len(part.rows), NO_SPAN)

    data, starts, lengths = zip(*in_parallel(read, parts), strict=True)
    bases = np.cumsum([0, *map(len, data)])
    feed.add_bytes(
        "bytes", b"".join(data), np.concatenate([own + base for own, base in zip(starts, bases, strict=False)])
    )
    feed.add_numbers("length", np.concatenate(lengths))
    others = (batches(part.stream, part.rows[own == NO_SPAN]) for part, own in zip(parts, lengths, strict=True))
    parsed = [message for batch in chain.from_iterable(others) for message in batch.messages]
    feed.add_texts("parsed", parsed, np.flatnonzero(np.concatenate(lengths) == NO_SPAN))
    feed.expressions["message"] = 'CASE WHEN length < 0 THEN parsed ELSE "left"(bytes, length) END'


def event_feeds(investigation: Investigation, columns: Collection[str], report: Reporter) -> Iterator[Feed]:
    spans, ids = MessageSpans(), investigation.corpus.ids

    def templates(part: _Part) -> _Coded:
        known = investigation.asking.templates(report)
        numbers = known.of(part.rows + ids.span(part.stream).start)
        used = distinct(numbers)
        return [known.ids[number] for number in used.tolist()], used.searchsorted(numbers)

    coded: dict[str, Callable[[_Part], _Coded]] = {
        "file": lambda part: part.one_text(part.stream.file.name),
        "format": lambda part: part.one_text(part.stream.format_name),
        "host": lambda part: part.writers(0),
        "daemon": lambda part: part.writers(1),
        "utc_offset": _Part.offsets,
        "level": _Part.levels,
        "template": templates,
    }
    for parts in _parts(investigation, report):
        feed = Feed(sum(len(part.rows) for part in parts))
        for name in filter(columns.__contains__, coded):
            _add_coded(feed, name, list(map(coded[name], parts)))
        if "line" in columns:
            feed.add_numbers("line", np.concatenate([part.stream.line_column(part.rows) for part in parts]))
            feed.expressions["line"] = "line"
        if "time" in columns:
            feed.add_numbers("micros", np.concatenate([part.micros() for part in parts]))
            feed.expressions["time"] = f"make_timestamp(nullif(micros, {NEVER}))"
        if "pid" in columns:
            feed.add_numbers(
                "pid", np.array([pid or 0 for part in parts for each in part.batches for pid in each.pids])
            )
            feed.expressions["pid"] = "nullif(pid, 0)"
        if "jobs" in columns:
            feed.add_texts("jobs", ["\n".join(jobs) for part in parts for each in part.batches for jobs in each.jobs])
            feed.expressions["jobs"] = "CASE WHEN jobs = '' THEN [] ELSE string_split(jobs, chr(10)) END"
        if "message" in columns:
            _add_messages(feed, parts, spans)
        yield feed
