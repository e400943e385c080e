"""The templates of a bundle's rows."""

import hashlib
from collections.abc import Iterable

import numpy as np

from tracelens.index.arrays import Column, Mask
from tracelens.index.row_ids import RowIds
from tracelens.lazy import cached_property
from tracelens.parsers.gists import gist_of
from tracelens.parsers.joining import templates_of
from tracelens.records.batch import Batch
from tracelens.records.gists import MOST_GISTS, OTHER, Gists

_ID_BYTES = 5


def id_of(template: str) -> str:
    return hashlib.blake2s(template.encode(errors="replace"), digest_size=_ID_BYTES).hexdigest()


class Templates:
    """They are numbered in the order of their texts."""

    def __init__(self, gists: Gists) -> None:
        self.by_gist = templates_of(gists.texts)
        self.texts = sorted(set(self.by_gist.values()))
        self.ids = list(map(id_of, self.texts))
        self._numbers = {text: number for number, text in enumerate(self.texts)}
        self._of_rows = gists.numbers
        self._of_gists = np.array([self._numbers[self.by_gist[gist]] for gist in gists.texts])
        self.is_capped = len(gists.texts) > MOST_GISTS and bool((gists.numbers == gists.texts.index(OTHER)).any())

    def __len__(self) -> int:
        return len(self.texts)

    def of(self, row_ids: slice | Column) -> Column:
        """The number of each row's."""
        return self._of_gists.take(self._of_rows[row_ids])

    def ids_in(self, row_ids: RowIds, batch: Batch) -> list[str]:
        return list(map(self.ids.__getitem__, self.of(batch.rows + row_ids.span(batch.stream).start).tolist()))

    def rows_of(self, numbers: Iterable[int]) -> Mask:
        is_wanted = np.zeros(len(self), bool)
        is_wanted[list(numbers)] = True
        rows: Mask = is_wanted[self._of_gists][self._of_rows]
        return rows

    @cached_property
    def _by_name(self) -> dict[str, int]:
        of_gists = {gist: self._numbers[template] for gist, template in self.by_gist.items()}
        return of_gists | self._numbers | {each: number for number, each in enumerate(self.ids)}

    def named(self, name: str) -> int | None:
        """By its id, its text, or any message of it."""
        return self._by_name.get(name, self._by_name.get(gist_of(name)))
