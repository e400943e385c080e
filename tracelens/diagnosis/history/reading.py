"""One pass finds the schedulers' records of jobs and nodes, and reads their fields."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import compress, islice, repeat
from operator import attrgetter

import numpy as np

from tracelens.diagnosis.history.columns import entries_in, is_one_regex
from tracelens.diagnosis.history.entry import LONGEST_RECORD, OWN_FIELDS, Entry, Source
from tracelens.index.arrays import FEW_ROWS, Integers, distinct
from tracelens.index.scanner import compiled
from tracelens.index.stream import Row, Stream
from tracelens.parsers.history import Fields, JobWording, Wording
from tracelens.parsers.patterns import multiline
from tracelens.parsers.system import JobIds, System
from tracelens.progress import Progress, Reporter
from tracelens.records.batch import Batch, batches
from tracelens.scan.sweep import Piece, sweep
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.merge import NEVER

# In lines. A report may quote the job's whole script before it says how the job ended.
_LONGEST_PRINTOUT = 300
_WORTH_ITS_OWN_TRIGGERS = 1 << 20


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
        """With `numbers`, records that hold none of them may be left out."""
        from tracelens.parsers.histories import HISTORIES  # most runs need none

        self._corpus = corpus
        systems = {system.name: system for system in corpus.catalog.systems}
        self._wordings = [(each, systems[history.system]) for history in HISTORIES for each in history.wordings]
        self._numbers_for = cache(self._wordings_for_records)
        self._streams_of_file = {loaded.file: loaded.streams for loaded in corpus.files}
        self._wanted = re.compile(rf"(?<!\d)0*(?:{'|'.join(numbers)})(?!\d)") if numbers else None

    def entries(self, report: Reporter) -> list[Entry]:
        """In time order; those without a time come last."""
        streams = [stream for stream in self._corpus.ids.streams if not stream.file.is_reference]
        entries: list[Entry] = []
        for done, (stream, hits) in enumerate(found := sweep(streams, self._hits, "Finding the jobs", report)):
            report(Progress("Reading the jobs", done, len(found)))
            own = [entry for number, rows in hits for entry in self._entries(*self._wordings[number], stream, rows)]
            entries += sorted(own, key=attrgetter("number"))
        instants = [NEVER if entry.instant is None else entry.instant for entry in entries]
        return list(map(entries.__getitem__, np.argsort(instants, kind="stable").tolist()))

    def has_more_than(self, most: int, report: Reporter) -> bool:
        """By the triggers alone, and only as far as is needed to tell."""
        counts: list[int] = []

        def count(piece: Piece) -> None:
            if sum(counts) <= most:
                counts.append(sum(len(rows) for _, rows in self._hits(piece)[1]))

        sweep(self._corpus.ids.streams, count, "Counting the jobs", report)
        return sum(counts) > most

    def _hits(self, piece: Piece) -> tuple[Stream, list[tuple[int, Integers]]]:
        """The number of each wording whose trigger hits, with its rows."""
        numbers = self._numbers_for(piece.stream if piece.has_only_records else None)
        if not numbers:
            return piece.stream, []
        hits = compiled(tuple(self._wordings[number][0].trigger for number in numbers)).scan(piece.data, 0)
        return piece.stream, [
            (numbers[pattern], piece.rows_at(hits.offsets[hits.patterns == pattern]) + piece.rows.start)
            for pattern in (distinct(hits.patterns).tolist() if len(hits.offsets) else ())
        ]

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
            if is_one_regex(wording) and len(batch) > FEW_ROWS and stream.index.kinds[batch.rows].all():
                yield from entries_in(batch, wanted, wording, job_ids)
            else:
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
    gist = wording, time is None, "nodes" in fields, *(pair for pair in fields.items() if pair[0] not in OWN_FIELDS)
    source, values = Source(wording, job_ids, stream, list(fields)), list(fields.values())
    return Entry(source, number, instant, time, values, job, fields.get("alias"), fields.get("nodes"), gist, fields)


def _is_of(system: System, stream: Stream, daemon: str | None) -> bool:
    """No scheduler reads another's records."""
    if stream.origin.format is None:
        return True
    writers = stream.catalog.system_of_record(stream.origin.format, daemon)
    return writers is system or writers.job_ids is None
