"""Turns the hits of a set of triggers into rows."""

from collections.abc import Sequence
from functools import cached_property

from tracelens.index.arrays import Integers, distinct
from tracelens.index.building import Index
from tracelens.index.scanner import Hits, Scanner, compiled
from tracelens.parsers.signatures import Signature


class Triggers:
    def __init__(self, signatures: Sequence[Signature], stack_triggers: Sequence[str] = ()) -> None:
        self._signatures = signatures
        self._triggers = list(dict.fromkeys([*stack_triggers, *(signature.trigger for signature in signatures)]))
        self._stack_triggers = len(set(stack_triggers))

    @cached_property
    def scanner(self) -> Scanner:
        return compiled(tuple(self._triggers))

    def signature_rows(self, index: Index, hits: Hits) -> dict[Signature, Integers]:
        if not len(index) or not len(hits.offsets):
            return {}
        rows = index.rows_at(hits.offsets)
        by_trigger = {
            self._triggers[number]: distinct(rows[hits.patterns == number]) for number in distinct(hits.patterns)
        }
        return {each: by_trigger[each.trigger] for each in self._signatures if each.trigger in by_trigger}

    def stack_rows(self, index: Index, hits: Hits) -> Integers:
        if not len(hits.offsets):
            return hits.offsets
        return distinct(index.rows_at(hits.offsets[hits.patterns < self._stack_triggers]))
