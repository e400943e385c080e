"""The routine records of the jobs that had trouble: where they ran, whose they were, and how they went on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from tracelens.diagnosis.observations import Observation, is_a_controllers
from tracelens.diagnosis.observing import observe
from tracelens.index.stream import Row, Stream
from tracelens.parsers.job_spellings import spellings_of
from tracelens.parsers.signatures import Scan, Signature
from tracelens.progress import quietly
from tracelens.scan.signatures import SignatureScanner
from tracelens.scan.sweep import Piece, sweep
from tracelens.timeline.corpus import Corpus

# A number that is no part of a date, a time or a name, without the zeros that pad it.
_NUMBER = re.compile(rb"(?<![\w:/.-])0{0,2}(\d+)(?![\d:/]|-\d\d-)")
_WORD = re.compile(rb"[\w\x80-\xff]+(?:\.\w+)*")
_FIRST_NUMBER = re.compile(r"\d+")


def _number_of(job: str) -> bytes:
    found = _FIRST_NUMBER.match(job)
    return found[0].encode() if found else job.encode()


class JobRecords:
    """One pass finds the rows that hold a troubled job's number. They are parsed when that job is asked for."""

    def __init__(self, corpus: Corpus, trouble: Sequence[Observation]) -> None:
        self._corpus = corpus
        self._failed = [seen for seen in trouble if seen.jobs and seen.verdict and seen.verdict.failure]
        self._read: dict[tuple[Row, Signature], list[Observation]] = {}

    def about(self, job: str, signatures: Iterable[Signature]) -> Iterator[Observation]:
        """What these signatures read about one job."""
        for signature in signatures:
            for row in self._rows.get((_number_of(job), signature), ()):
                if (row, signature) not in self._read:
                    self._read[row, signature] = observe(self._corpus, row, [signature])
                yield from (seen for seen in self._read[row, signature] if job in seen.jobs)

    def _streams(self) -> list[Stream]:
        """The controllers' logs, and those in which the trouble is told."""
        streams = dict.fromkeys(seen.row.stream for seen in self._failed)
        return list(streams | dict.fromkeys(filter(is_a_controllers, self._corpus.streams)))

    @cached_property
    def _rows(self) -> dict[tuple[bytes, Signature], list[Row]]:
        wanted = {_number_of(job) for seen in self._failed for job in seen.jobs}
        lettered = (job.decode() for job in wanted if not job.isdigit())
        spelled = {spelling.encode(): job.encode() for job in lettered for spelling in spellings_of(job)}
        scanner = SignatureScanner([each for each in self._corpus.catalog.signatures if each.scan is Scan.JOB])

        def look(piece: Piece) -> list[tuple[bytes, Row, Signature]]:
            stream = piece.stream
            found: list[tuple[bytes, Row, Signature]] = []
            # Some printouts name their job only in their heading.
            of_stream = {_number_of(stream.origin.job)} & wanted if stream.origin.job else set()
            hits = scanner.scanner.scan(piece.data, stream.byte_range(piece.rows)[0])
            for signature, rows in scanner.signature_rows(stream.index, hits).items():
                for row, raw in zip(rows.tolist(), piece.raw(rows - piece.rows.start), strict=True):
                    numbers = wanted.intersection(_NUMBER.findall(raw)) | of_stream
                    if spelled:
                        numbers.update(spelled[word] for word in _WORD.findall(raw) if word in spelled)
                    found += ((number, Row(stream, row), signature) for number in numbers)
            return found

        rows = defaultdict(list)
        for found in sweep(self._streams() if wanted else [], look, "Reading the jobs' records", quietly):
            for number, row, signature in found:
                rows[number, signature].append(row)
        return rows
