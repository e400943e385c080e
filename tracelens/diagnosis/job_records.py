"""The routine records of the jobs that had trouble: where they ran, whose they were, and how they went on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from tracelens.diagnosis.observations import Observation, observe
from tracelens.index.stream import Row, Stream
from tracelens.parsers.signatures import Scan, Signature
from tracelens.progress import quietly
from tracelens.scan.signatures import SignatureScanner
from tracelens.scan.sweep import Piece, sweep
from tracelens.timeline.corpus import Corpus

# A number that is no part of a date or a time.
_NUMBER = re.compile(rb"(?<![\d:/.-])\d+(?![\d:/]|-\d\d-)")
_FIRST_NUMBER = re.compile(r"\d+")


def _number_of(job: str) -> bytes:
    found = _FIRST_NUMBER.match(job)
    return found[0].encode() if found else b""


class JobRecords:
    """One pass finds the rows that hold a troubled job's number. They are parsed when that job is asked for."""

    def __init__(self, corpus: Corpus, trouble: Sequence[Observation]) -> None:
        self._corpus = corpus
        self._failed = [seen for seen in trouble if seen.jobs and seen.verdict and seen.verdict.failure]
        self._known: dict[bytes, dict[str, list[Observation]]] = {}

    def about(self, job: str) -> list[Observation]:
        number = _number_of(job)
        if number not in self._known:
            by_job = self._known[number] = defaultdict(list)
            for row, signatures in self._rows.get(number, {}).items():
                for seen in observe(self._corpus, row, signatures):
                    for named in seen.jobs:
                        by_job[named].append(seen)
        return self._known[number].get(job, [])

    def _streams(self) -> list[Stream]:
        """The controllers' logs, and those in which the trouble is told."""
        controllers = self._corpus.catalog.controllers
        streams = dict.fromkeys(seen.row.stream for seen in self._failed)
        for stream in self._corpus.streams:
            if any(stream.complete_writer(writer)[1] in controllers for writer in stream.writers_in_use):
                streams[stream] = None
        return list(streams)

    @cached_property
    def _rows(self) -> dict[bytes, dict[Row, list[Signature]]]:
        wanted = {_number_of(job) for seen in self._failed for job in seen.jobs}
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
                    found += ((number, Row(stream, row), signature) for number in numbers)
            return found

        rows: dict[bytes, dict[Row, list[Signature]]] = defaultdict(lambda: defaultdict(list))
        for found in sweep(self._streams() if wanted else [], look, "Reading the jobs' records", quietly):
            for number, row, signature in found:
                rows[number][row].append(signature)
        return rows
