"""All entries of a bundle as columns. Most are copies of a model, and are made only when they are asked for."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tracelens.diagnosis.history.codes import NOTHING, Codes
from tracelens.diagnosis.history.entry import Entry
from tracelens.index.arrays import Integers
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.timeline.merge import NEVER


class Columns(NamedTuple):
    models: Integers
    rows: Integers
    instants: Integers  # NEVER where there is none
    jobs: Integers  # codes, like the next two
    aliases: Integers
    nodes: Integers


class Entries:
    """In time order; those without a time come last."""

    def __init__(self, models: Sequence[Entry], columns: Columns, codes: Codes) -> None:
        self.models, self.columns, self.codes = models, columns, codes

    def of_models(self, value: Callable[[Entry], int], at: Integers) -> Integers:
        """For the entries at these positions, something that they share with their models."""
        models = self.columns.models[at]
        values, used = np.zeros(len(self.models), np.int64), np.flatnonzero(np.bincount(models))
        values[used] = list(map(value, map(self.models.__getitem__, used.tolist())))
        return values[models]

    def rows(self, at: Integers) -> list[Row]:
        pairs = zip(self.columns.models[at].tolist(), self.columns.rows[at].tolist(), strict=True)
        return [Row(self.models[model].row.stream, row) for model, row in pairs]

    def micros(self, at: Integers) -> Integers:
        """By the wall clock, for entries that have a time."""
        leads = self.of_models(lambda model: model.time.micros - (model.instant or 0) if model.time else 0, at)
        return self.columns.instants[at] + leads

    def times(self, at: Integers) -> list[Moment | None]:
        models = map(self.models.__getitem__, self.columns.models[at].tolist())
        return list(map(_time_like, models, self.columns.instants[at].tolist()))

    def made(self, at: Integers) -> list[Entry]:
        return list(map(self._entry, *(column[at].tolist() for column in self.columns)))

    def with_nodes(self) -> list[Entry]:
        return self.made(np.flatnonzero(self.columns.nodes != NOTHING))

    def _entry(self, number: int, row: int, instant: int, *codes: int) -> Entry:
        model = self.models[number]
        if row == model.row.number:
            return model
        own = zip(("job", "alias", "nodes"), codes, strict=True)
        fields = model.fields | {name: self.codes.text(code) for name, code in own if code != NOTHING}
        when = None if instant == NEVER else instant, _time_like(model, instant)
        return Entry(model.wording, model.job_ids, Row(model.row.stream, row), *when, fields.get("job"), fields)


def _time_like(model: Entry, instant: int) -> Moment | None:
    """A copy is in the zone of its model."""
    time = model.time
    return time and tuple.__new__(Moment, (time.micros + instant - (model.instant or 0), 0, time.utc_offset))


class Gathering:
    """Takes entries in any order. Of those with one time, the one with the lower place comes first, then by row."""

    def __init__(self) -> None:
        self.codes = Codes()
        self._models: list[Entry] = []
        self._single: list[tuple[int, ...]] = []
        self._copies: list[Sequence[Integers]] = []

    def add(self, place: int, entry: Entry) -> None:
        instant, of = NEVER if entry.instant is None else entry.instant, self.codes.of
        own = of(entry.job), of(entry.fields.get("alias")), of(entry.fields.get("nodes"))
        self._single.append((len(self._models), entry.row.number, instant, *own, place))
        self._models.append(entry)

    def add_copies(self, place: int, models: Sequence[Entry], copies: Columns) -> None:
        """The models are among the copies."""
        self._copies.append((copies.models + len(self._models), *copies[1:], np.full(len(copies.rows), place)))
        self._models += models

    def entries(self) -> Entries:
        single = np.array(self._single, np.int64).reshape(-1, len(Columns._fields) + 1).T
        *columns, places = map(np.concatenate, zip(single, *self._copies, strict=True))
        self._copies.clear()
        models, rows, instants = columns[:3]
        # Two wordings may read one row. Their models were added in the order of the wordings.
        order = np.lexsort((models, places << 32 | rows, instants))
        return Entries(self._models, Columns(*(column[order] for column in columns)), self.codes)
