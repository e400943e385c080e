"""One pass finds the schedulers' records of jobs and nodes, and reads their fields."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import compress, islice, repeat
from threading import Lock

import numpy as np

from tracelens.diagnosis.history.copies import Copies, can_be_copied
from tracelens.diagnosis.history.entries import Entries, Gathering
from tracelens.diagnosis.history.entry import LONGEST_RECORD, Entry
from tracelens.index.arrays import FEW_ROWS, Integers, distinct
from tracelens.index.columns import UNSTAMPED
from tracelens.index.scanner import compiled
from tracelens.index.stream import Row, Stream
from tracelens.parsers.history import Fields, JobWording, Wording
from tracelens.parsers.patterns import multiline, with_any_digits
from tracelens.parsers.system import JobIds, System
from tracelens.progress import Reporter
from tracelens.records.alike_rows import is_plain, shapes_of
from tracelens.records.batch import Batch, batches
from tracelens.scan.sweep import Piece, sweep
from tracelens.timeline.corpus import Corpus

# In lines. A report may quote the job's whole script before it says how the job ended.
_LONGEST_PRINTOUT = 300
_WORTH_ITS_OWN_TRIGGERS = 1 << 20
# With a hit in so many bytes, finding the shapes of all rows costs less than hearing of each hit.
_DENSE_BYTES = 250
_SAMPLE_BYTES = 8 << 10
# The number of each wording whose trigger hits, with those rows of the piece.
_Hits = list[tuple[int, Integers]]


def _fields(wording: Wording, text: str) -> Fields | None:
    """Of two regexes with the same group, the later one wins."""
    opening = multiline(wording.pattern).search(text)
    if opening is None:
        return None
    matches = [opening, *(multiline(pattern).search(text, opening.start()) for pattern in wording.fields)]
    return {name: value for match in matches if match for name, value in match.groupdict().items() if value}


def _rows_from(streams: Sequence[Stream], first: Row) -> Iterator[Row]:
    """In the order of the file, which a paste spreads over several streams."""
    line = first.stream.line(first.number)

    def of_stream(stream: Stream) -> Iterator[Row]:
        rows = range(len(stream))
        start = first.number if stream is first.stream else bisect_left(rows, line + 1, key=stream.line)
        return (Row(stream, number) for number in rows[start:])

    return heapq.merge(*map(of_stream, streams), key=lambda row: row.stream.line(row.number))


def _printout(wording: Wording, rows: Iterator[Row]) -> str:
    texts: list[str] = []
    for stream, number in islice(rows, _LONGEST_PRINTOUT):
        text = stream.text(number)[:LONGEST_RECORD]
        if texts and multiline(wording.trigger).search(text):
            break
        texts.append(text)
    return "\n".join(texts)


def _table_rows(wording: Wording, rows: Iterator[Row]) -> Iterator[tuple[Row, Fields]]:
    assert wording.table
    row_of_line: list[Row] = []

    def lines() -> Iterator[str]:
        for row in rows:
            for line in row.stream.text(row.number).split("\n"):
                row_of_line.append(row)
                yield line

    return ((row_of_line[number], fields) for number, fields in wording.table(lines()))


class Reader:
    def __init__(self, corpus: Corpus, numbers: Collection[str]) -> None:
        """With `numbers`, records that hold none of them may be left out, and none is a copy."""
        from tracelens.parsers.histories import HISTORIES  # most runs need none

        self._corpus = corpus
        systems = {system.name: system for system in corpus.catalog.systems}
        self._wordings = [(each, systems[history.system]) for history in HISTORIES for each in history.wordings]
        self._numbers_for = cache(self._wordings_for_records)
        self._streams_of_file = {loaded.file: loaded.streams for loaded in corpus.files}
        self._wanted = re.compile(rf"(?<!\d)0*(?:{'|'.join(numbers)})(?!\d)") if numbers else None

    def entries(self, report: Reporter) -> Entries:
        streams = [stream for stream in self._corpus.ids.streams if not stream.file.is_reference]
        gathering, turn, places = Gathering(), Lock(), {stream: place for place, stream in enumerate(streams)}

        def read(piece: Piece) -> None:
            hits = None if self._is_dense(piece) else self._hits(piece)
            # The rest needs the interpreter, so threads would only get in each other's way.
            with turn:
                self._read(piece, hits, gathering, places[piece.stream])

        sweep(streams, read, "Reading the jobs", report)
        return gathering.entries()

    def has_more_than(self, most: int, report: Reporter) -> bool:
        """By the triggers alone, and only as far as is needed to tell."""
        counts: list[int] = []

        def count(piece: Piece) -> None:
            if sum(counts) <= most:
                counts.append(sum(len(rows) for _, rows in self._hits(piece)))

        sweep(self._corpus.ids.streams, count, "Counting the jobs", report)
        return sum(counts) > most

    def _triggers(self, piece: Piece) -> tuple[list[int], tuple[str, ...]]:
        """With the numbers of their wordings."""
        numbers = self._numbers_for(piece.stream if piece.has_only_records else None)
        return numbers, tuple(self._wordings[number][0].trigger for number in numbers)

    def _hits(self, piece: Piece) -> _Hits:
        numbers, triggers = self._triggers(piece)
        if not numbers:
            return []
        hits = compiled(triggers).scan(piece.data, 0)
        return [
            (numbers[pattern], piece.rows_at(hits.offsets[hits.patterns == pattern]))
            for pattern in (distinct(hits.patterns).tolist() if len(hits.offsets) else ())
        ]

    def _is_dense(self, piece: Piece) -> bool:
        """And its triggers hit all rows of a shape or none."""
        if len(piece.data) < _SAMPLE_BYTES:
            return False
        triggers = self._triggers(piece)[1]
        if not triggers or tuple(map(with_any_digits, triggers)) != triggers:
            return False
        return compiled(triggers).scan_up_to(piece.data[:_SAMPLE_BYTES], _SAMPLE_BYTES // _DENSE_BYTES) is None

    def _hits_by_shape(self, piece: Piece, shapes: Sequence[bytes], of_rows: Integers) -> _Hits:
        numbers, triggers = self._triggers(piece)
        hits = compiled(triggers).scan(b"\n".join(shapes), 0)
        hit_shapes = np.cumsum([len(shape) + 1 for shape in shapes]).searchsorted(hits.offsets, "right")
        is_hit = np.zeros((len(numbers), len(shapes)), bool)
        is_hit[hits.patterns, hit_shapes] = True
        return [(numbers[each], np.flatnonzero(is_hit[each][of_rows])) for each in distinct(hits.patterns).tolist()]

    def _read(self, piece: Piece, hits: _Hits | None, gathering: Gathering, place: int) -> None:
        stream, of_all = piece.stream, None
        if hits is None:
            of_all = shapes_of(piece, np.arange(len(piece.rows)))
            hits = self._hits_by_shape(piece, *of_all)
        for number, rows in hits:
            wording, system = self._wordings[number]
            read_rows, job_ids = partial(self._entries, wording, system, stream), system.job_ids or JobIds()
            if len(rows) > FEW_ROWS and not (self._wanted or job_ids.spellings) and can_be_copied(wording):
                shapes, numbers = (of_all[0], of_all[1][rows]) if of_all else shapes_of(piece, rows)
                is_alike = np.array(list(map(is_plain, shapes)))[numbers]
                is_alike &= stream.index.kinds[rows + piece.rows.start] != UNSTAMPED
                copies, rows = Copies(piece, wording, rows[is_alike], shapes, numbers[is_alike]), rows[~is_alike]
                if found := copies.read(read_rows, job_ids, gathering.codes):
                    gathering.add_copies(place, *found)
            for entry in read_rows(rows + piece.rows.start):
                gathering.add(place, entry)

    def _wordings_for_records(self, stream: Stream | None) -> list[int]:
        """Fewer triggers are found sooner. All are needed for text, and are no trouble in a small log."""
        if stream is None or stream.content.size < _WORTH_ITS_OWN_TRIGGERS:
            return list(range(len(self._wordings)))
        daemons = {stream.complete_writer(writer)[1] for writer in stream.writers_in_use}
        systems = {system for _, system in self._wordings if any(_is_of(system, stream, each) for each in daemons)}
        return [number for number, (_, system) in enumerate(self._wordings) if system in systems]

    def _entries(self, wording: Wording, system: System, stream: Stream, rows: Integers) -> Iterator[Entry]:
        job_ids = system.job_ids or JobIds()
        for batch in batches(stream, rows):
            wanted = self._wanted_in(batch, wording, system)
            for number, text in compress(zip(batch.numbers, batch.texts, strict=True), wanted):
                yield from self._in_row(wording, job_ids, Row(stream, number), text)

    def _wanted_in(self, batch: Batch, wording: Wording, system: System) -> Iterable[object]:
        """For each row, whether to read it."""
        stream = batch.stream
        wanted: Iterable[object] = repeat(True)
        if others := {writer for writer in set(batch.writers) if not _is_of(system, stream, writer[1])}:
            pairs = zip(batch.numbers, batch.writers, strict=True)
            wanted = [writer not in others or not stream.is_record(row) for row, writer in pairs]
        if self._wanted and not (wording.table or wording.is_printout or stream.origin.job):
            return [each and self._wanted.search(text) for each, text in zip(wanted, batch.texts, strict=False)]
        return wanted

    def _in_row(self, wording: Wording, job_ids: JobIds, row: Row, text: str) -> Iterator[Entry]:
        streams = self._streams_of_file[row.stream.file]
        if wording.is_printout:
            text = _printout(wording, _rows_from(streams, row))
        fields = wording.read(text) if wording.read else _fields(wording, text[:LONGEST_RECORD])
        if fields is None:
            return
        for own_row, own in _table_rows(wording, _rows_from(streams, row)) if wording.table else [(row, fields)]:
            if isinstance(wording, JobWording) and "job" not in own:
                event = own_row.stream.event(own_row.number)
                if event is None or not event.jobs:
                    continue
                own["job"] = event.jobs[0]
            yield _entry(wording, job_ids, own_row, own)


def _entry(wording: Wording, job_ids: JobIds, row: Row, fields: Fields) -> Entry:
    (stream, number), job = row, None
    if isinstance(wording, JobWording):
        job = job_ids.reported(fields["job"])
        job = wording.task_id.format(job=job, task=fields["task"]) if "task" in fields else job
    instant, time = (stream.instant(number), stream.moment(number)) if stream.is_record(number) else (None, None)
    return Entry(wording, job_ids, row, instant, time, job, fields)


def _is_of(system: System, stream: Stream, daemon: str | None) -> bool:
    """No scheduler reads another's records."""
    if stream.origin.format is None:
        return True
    writers = stream.catalog.system_of_record(stream.origin.format, daemon)
    return writers is system or writers.job_ids is None
