"""Of records that say the same of different jobs, one is read. The others get their own ids, nodes and times."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from tracelens.diagnosis.history.codes import NOTHING, Codes
from tracelens.diagnosis.history.entries import Columns
from tracelens.diagnosis.history.entry import OWN_FIELDS, Entry
from tracelens.index.arrays import Column, Integers, Mask, numbered
from tracelens.parsers.history import JobWording, Wording
from tracelens.parsers.patterns import multiline, with_any_digits
from tracelens.parsers.system import JobIds
from tracelens.records.alike_rows import MOST_DIGITS, Excerpts
from tracelens.records.batch import batches
from tracelens.records.times import Times
from tracelens.scan.sweep import Piece
from tracelens.timeline.merge import NEVER


@cache
def can_be_copied(wording: Wording) -> bool:
    """It is one regex, which finds its groups at the same places in all records of one shape."""
    if wording.table or wording.is_printout or wording.read or wording.fields:
        return False
    return "task" not in multiline(wording.pattern).groupindex and with_any_digits(wording.pattern) == wording.pattern


class Copies:
    """The records of one wording in one piece."""

    def __init__(self, piece: Piece, wording: Wording, rows: Integers, shapes: Sequence[bytes], numbers: Integers):
        """`numbers` gives the shape of each row, and these shapes are plain."""
        self._stream, self._wording, self._pattern = piece.stream, wording, multiline(wording.pattern)
        used = np.flatnonzero(np.bincount(numbers)).tolist()
        found = ((number, self._pattern.search(shapes[number].decode().rstrip())) for number in used)
        self._matches = {number: match for number, match in found if match}
        self._shape_count = len(shapes)
        fits = self._by_shape(dict.fromkeys(self._matches, 1))[numbers] > 0
        self._numbers, self._starts = numbers[fits], piece.bounds[rows[fits]]
        self._rows = rows[fits] + piece.rows.start
        self._buffer = np.frombuffer(piece.data, np.uint8)

    def _by_shape(self, values: dict[int, int]) -> Integers:
        table = np.zeros(self._shape_count, np.int64)
        table[list(values)] = list(values.values())
        return table

    def _written(self, name: str) -> list[str]:
        """A group as each shape has it, where it does."""
        return list(filter(None, (match[name] for match in self._matches.values() if name in match.re.groupindex)))

    def _excerpts(self, name: str) -> Excerpts:
        starts = self._by_shape({number: max(match.start(name), 0) for number, match in self._matches.items()})
        lengths = self._by_shape({number: len(match[name] or "") for number, match in self._matches.items()})
        return Excerpts(self._buffer, self._starts + starts[self._numbers], lengths[self._numbers])

    def _codes(self, name: str, codes: Codes, reported: Callable[[str], str] | None = None) -> Integers:
        if not (written := self._written(name)):
            return np.full(len(self._rows), NOTHING)
        excerpts = self._excerpts(name)
        are_numbers = all(each.isdigit() and len(each) <= MOST_DIGITS for each in written)
        if are_numbers and not (excerpts.first_bytes == ord("0")).any():
            numbers = excerpts.integers()
            return np.where(numbers, numbers, NOTHING)
        texts = excerpts.texts()
        known = {text: codes.of(text.decode() and (reported or str)(text.decode())) for text in dict.fromkeys(texts)}
        return np.fromiter(map(known.__getitem__, texts), np.int64, len(texts))

    def _jobs(self, job_ids: JobIds, codes: Codes) -> Integers:
        jobs = self._codes("job", codes, job_ids.reported)
        if len(lacking := np.flatnonzero(jobs == NOTHING)):
            of_records = (own for batch in batches(self._stream, self._rows[lacking]) for own in batch.jobs)
            jobs[lacking] = [codes.of(job_ids.reported(own[0])) if own else NOTHING for own in of_records]
        return jobs

    def read(
        self, read_rows: Callable[[Integers], Iterable[Entry]], job_ids: JobIds, codes: Codes
    ) -> tuple[list[Entry], Columns] | None:
        """The models and all the entries. `read_rows` gives the entries of some rows of the stream."""
        stream, rows = self._stream, self._rows
        if not len(rows):
            return None
        said = [name for name in self._pattern.groupindex if name not in OWN_FIELDS]
        times, is_of_jobs = Times(stream, rows), isinstance(self._wording, JobWording)
        keys: list[Column] = [self._numbers, times.zones]
        keys += (word for name in said if "0" in "".join(self._written(name)) for word in self._excerpts(name).words)
        if stream.index.writer_numbers is not None:
            keys.append(stream.index.writer_numbers[rows])
        firsts, sorts = numbered(keys)
        models = list(read_rows(np.sort(rows[firsts])))
        model_at = {model.row.number: number for number, model in enumerate(models)}
        numbers = np.array([model_at.get(row, NOTHING) for row in rows[firsts].tolist()])[sorts]
        columns = Columns(
            numbers,
            rows,
            np.full(len(rows), NEVER) if times.instant_column is None else times.instant_column,
            self._jobs(job_ids, codes) if is_of_jobs else np.full(len(rows), NOTHING),
            self._codes("alias", codes),
            self._codes("nodes", codes),
        )
        is_read: Mask = numbers != NOTHING
        return models, columns if is_read.all() else Columns(*(column[is_read] for column in columns))
