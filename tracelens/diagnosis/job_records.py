"""The routine records of the jobs that had trouble: where they ran, whose they were, and how they went on."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from tracelens.diagnosis.observations import Observation, is_a_controllers
from tracelens.diagnosis.observing import observe_rows
from tracelens.index.arrays import Integers
from tracelens.index.stream import Stream
from tracelens.parsers.job_spellings import spellings_of
from tracelens.parsers.signatures import Scan, Signature
from tracelens.progress import quietly
from tracelens.records.numbers import rows_with_numbers
from tracelens.scan.signatures import SignatureScanner
from tracelens.timeline.corpus import Corpus

_WORD = re.compile(rb"[\w\x80-\xff]+(?:\.\w+)*")
_FIRST_NUMBER = re.compile(r"\d+")
# Once so many jobs were asked for, the others will be too, and a batch reads them several times as fast.
_MOST_READ_SINGLY = 100
_SMALL_STREAM = 256 << 10
_STAGE = "Reading the jobs' records"


def _number_of(job: str) -> bytes:
    found = None if job.isdigit() else _FIRST_NUMBER.match(job)
    return found[0].encode() if found else job.encode()


class _OfSignature:
    """The rows that one signature may read, by the number of a troubled job in them."""

    def __init__(self, corpus: Corpus, signature: Signature, rows: Mapping[bytes, list[tuple[Stream, int]]]) -> None:
        self._corpus, self._signature, self.rows = corpus, signature, rows
        self._read: dict[tuple[Stream, int], list[Observation]] = {}
        self._asked = 0

    def about(self, job: str) -> list[Observation]:
        rows = self.rows.get(_number_of(job), ())
        if not all(map(self._read.__contains__, rows)):
            self._asked += 1
            self._observe(
                rows if self._asked < _MOST_READ_SINGLY else [row for own in self.rows.values() for row in own]
            )
        return [seen for row in rows for seen in self._read[row] if job in seen.jobs]

    def _observe(self, rows: Sequence[tuple[Stream, int]]) -> None:
        by_stream = defaultdict(list)
        for row in rows:
            if row not in self._read:
                self._read[row] = []
                by_stream[row[0]].append(row[1])
        for stream, numbers in by_stream.items():
            for seen in observe_rows(self._corpus, stream, numbers, self._signature):
                self._read[seen.row].append(seen)


class JobRecords:
    """The logs are scanned for a signature when it is first asked for, and a job's rows parsed when that job is."""

    def __init__(self, corpus: Corpus, trouble: Sequence[Observation], crowds_jobs: Sequence[Integers]) -> None:
        self._corpus, self._crowds_jobs = corpus, crowds_jobs
        self._failed = [seen for seen in trouble if seen.jobs and seen.verdict and seen.verdict.failure]
        self._found: dict[Signature, _OfSignature] = {}

    def about(self, job: str, signatures: Sequence[Signature]) -> list[Observation]:
        """What these signatures read about one job."""
        return [seen for signature in self.present(signatures) for seen in self._found[signature].about(job)]

    def jobs_in(self, signatures: Sequence[Signature]) -> list[str]:
        """The numbers of the troubled jobs about which they may read something."""
        return [number.decode() for each in self.present(signatures) for number in self._found[each].rows]

    def present(self, signatures: Sequence[Signature]) -> list[Signature]:
        """Those of them that may read something about a troubled job."""
        if not all(map(self._found.__contains__, signatures)):
            self._scan([each for each in signatures if each not in self._found])
        return [each for each in signatures if self._found[each].rows]

    @cached_property
    def _streams(self) -> list[Stream]:
        """The controllers' logs, and those in which the trouble is told."""
        streams = dict.fromkeys(seen.row.stream for seen in self._failed)
        return list(streams | dict.fromkeys(filter(is_a_controllers, self._corpus.streams))) if streams else []

    @cached_property
    def _wanted(self) -> set[bytes]:
        of_crowds = {b"%d" % job for jobs in self._crowds_jobs for job in jobs.tolist()}
        return of_crowds.union(map(_number_of, {job for seen in self._failed for job in seen.jobs}))

    @cached_property
    def _spelled(self) -> dict[bytes, bytes]:
        lettered = (job.decode() for job in self._wanted if not job.isdigit())
        return {spelling.encode(): job.encode() for job in lettered for spelling in spellings_of(job)}

    @cached_property
    def _hits_in_small_streams(self) -> dict[Stream, dict[Signature, Integers]]:
        """Reading them costs more than scanning them, so they are read once for all signatures."""
        scanner = SignatureScanner([each for each in self._corpus.catalog.signatures if each.scan is Scan.JOB])
        small = [stream for stream in self._streams if stream.content.size <= _SMALL_STREAM]
        return scanner.scan(scanner.with_hits(small), _STAGE, quietly)

    def _scan(self, signatures: Sequence[Signature]) -> None:
        found = dict(self._hits_in_small_streams)
        if large := [stream for stream in self._streams if stream.content.size > _SMALL_STREAM]:
            found |= SignatureScanner(signatures).scan(large, _STAGE, quietly)
        with_hits = [(stream, found[stream]) for stream in self._streams if found.get(stream)]
        for signature in signatures:
            rows: dict[bytes, list[tuple[Stream, int]]] = defaultdict(list)
            for stream, hits in with_hits:
                for number, row in dict.fromkeys(self._numbered(stream, hits[signature]) if signature in hits else ()):
                    rows[number].append((stream, row))
            self._found[signature] = _OfSignature(self._corpus, signature, rows)

    def _numbered(self, stream: Stream, rows: Integers) -> Iterator[tuple[bytes, int]]:
        # Some printouts name their job only in their heading.
        if stream.origin.job and (number := _number_of(stream.origin.job)) in self._wanted:
            yield from ((number, row) for row in rows.tolist())
        if spelled := self._spelled:
            for row, raw in zip(rows.tolist(), stream.raw_rows(rows), strict=True):
                yield from ((spelled[word], row) for word in _WORD.findall(raw) if word in spelled)
        yield from rows_with_numbers(stream, rows, self._wanted)
