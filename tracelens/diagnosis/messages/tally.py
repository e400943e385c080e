"""How often each voice prints each template, and where it does so first and last."""

from typing import NamedTuple

import numpy as np

from tracelens.diagnosis.messages.voices import Stretch, Voices
from tracelens.index.arrays import Integers, Mask, numbered
from tracelens.records.templates import Templates


class Tally(NamedTuple):
    """Columns, in the order of the templates. A row without a time comes after all that have one."""

    templates: Integers
    voices: Integers
    counts: Integers
    first_instants: Integers
    first_rows: Integers  # ids
    last_instants: Integers
    last_rows: Integers

    def by(self, *keys: Integers) -> "Tally":
        """With one entry for all that are equal in these columns. The last one orders them."""
        if not len(self.counts):
            return self
        _, numbers = numbered(keys)
        first = np.lexsort((self.first_rows, self.first_instants, numbers))
        last = np.lexsort((self.last_rows, self.last_instants, numbers))
        sizes = np.bincount(numbers)
        first, last = first[sizes.cumsum() - sizes], last[sizes.cumsum() - 1]
        return Tally(
            self.templates[first],
            self.voices[first],
            np.bincount(numbers, self.counts).astype(np.int64),
            self.first_instants[first],
            self.first_rows[first],
            self.last_instants[last],
            self.last_rows[last],
        )

    def only(self, entries: Mask | slice) -> "Tally":
        return Tally(*(column[entries] for column in self))

    def of(self, template: int) -> "Tally":
        return self.only(slice(*self.templates.searchsorted([template, template + 1])))


def _of_stretch(templates: Templates, stretch: Stretch) -> Tally:
    if (stretch.instants[1:] < stretch.instants[:-1]).any():
        order = stretch.instants.argsort(kind="stable")
        stretch = Stretch(*(column[order] for column in stretch))
    row_ids, voices, instants = stretch
    own, lowest, highest = templates.of(row_ids), int(voices.min()), int(voices.max())
    if lowest == highest:
        pairs = own
    elif (highest - lowest + 1) * len(templates) <= len(own):
        pairs = (voices - lowest) * len(templates) + own
    else:
        _, pairs = numbered([own, voices])
    counts, positions = np.bincount(pairs), np.arange(len(pairs))
    first, last = np.empty((2, len(counts)), np.int64)
    # Of several values for one place, the last one stays.
    first[pairs[::-1]], last[pairs] = positions[::-1], positions
    first, last, counts = (column[counts > 0] for column in (first, last, counts))
    return Tally(own[first], voices[first], counts, instants[first], row_ids[first], instants[last], row_ids[last])


def tally_of(templates: Templates, voices: Voices, among: Mask | None) -> Tally:
    parts = [_of_stretch(templates, stretch) for stretch in voices.stretches(among)]
    nothing = np.empty((len(Tally._fields), 0), np.int64)
    tally = Tally(*map(np.concatenate, zip(nothing, *parts, strict=True)))
    return tally.by(tally.voices, tally.templates)
