"""Scans for a set of triggers, and turns their hits into rows."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from tracelens.index.arrays import Integers, distinct
from tracelens.index.building import Index, Scanners
from tracelens.index.scanner import Hits, compiled
from tracelens.parsers.alternatives import split_alternatives
from tracelens.parsers.signatures import TEXT, Signature

_FEW_HITS = 64
_MOST_KEPT = 4096


class Triggers:
    def __init__(self, signatures: Sequence[Signature], stack_triggers: Sequence[str] = ()) -> None:
        self._order = {signature: number for number, signature in enumerate(signatures)}
        anywhere = (each.trigger for each in signatures if not (each.is_in_tables or each.formats == (TEXT,)))
        of_stacks = list(dict.fromkeys(each for trigger in stack_triggers for each in split_alternatives(trigger)))
        numbered = tuple(each for each in of_stacks if each.startswith("#"))
        general = tuple(dict.fromkeys([*numbered, *of_stacks, *anywhere]))
        triggers = tuple(dict.fromkeys([*general, *(signature.trigger for signature in signatures)]))
        self._stack_triggers, self.scanner = len(of_stacks), compiled(triggers)
        others = triggers[len(general) :]
        self.scanners = Scanners(
            compiled(general[len(numbered) :], len(numbered)),
            compiled(others, len(general)) if others else None,
            compiled(numbered) if numbered else None,
        )
        numbers = {trigger: number for number, trigger in enumerate(triggers)}
        self._of_short_texts: dict[Hashable, tuple[dict[Signature, Integers], Integers]] = {}
        self._signatures: dict[int, list[Signature]] = defaultdict(list)
        for signature in signatures:
            self._signatures[numbers[signature.trigger]].append(signature)

    def signature_rows(self, index: Index, hits: Hits) -> dict[Signature, Integers]:
        """In the order of the signatures."""
        if not len(index) or not len(hits.offsets):
            return {}
        rows = index.rows_at(hits.offsets)
        numbers = np.flatnonzero(np.bincount(hits.patterns)).tolist()
        by_trigger = {each: distinct(rows[hits.patterns == each]) for each in numbers if each in self._signatures}
        found = {each: own for number, own in by_trigger.items() for each in self._signatures[number]}
        return {each: found[each] for each in sorted(found, key=self._order.__getitem__)}

    def rows(self, index: Index, hits: Hits) -> tuple[dict[Signature, Integers], Integers]:
        """Those of each signature, and those of stacks. An array's outputs have the same ones, and share them."""
        if len(index) > _FEW_HITS or len(hits.offsets) > _FEW_HITS:
            return self.signature_rows(index, hits), self._stack_rows(index, hits)
        key = index.offsets.tobytes(), hits.offsets.tobytes(), hits.patterns.tobytes()
        if (found := self._of_short_texts.get(key)) is None:
            found = self.signature_rows(index, hits), self._stack_rows(index, hits)
            if len(self._of_short_texts) < _MOST_KEPT:
                self._of_short_texts[key] = found
        return found

    def _stack_rows(self, index: Index, hits: Hits) -> Integers:
        if not len(hits.offsets):
            return hits.offsets
        return distinct(index.rows_at(hits.offsets[hits.patterns < self._stack_triggers]))
