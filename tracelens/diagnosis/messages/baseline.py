"""It worked yesterday: what a bad run has that a good one lacks, where the good one went on, and what else differs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tracelens.diagnosis.messages.census import Census, Message
from tracelens.diagnosis.messages.tally import Tally
from tracelens.diagnosis.messages.voices import OUTPUT
from tracelens.index.arrays import Mask
from tracelens.index.stream import Row
from tracelens.parsers.gists import LONGEST
from tracelens.parsers.joining import templates_of
from tracelens.parsers.versions import versions_in
from tracelens.timeline.merge import NEVER

# A message is far more frequent with this many rows, and so many times what a good run of that length would have.
_MANY, _TIMES = 10, 5
_MOST_SEQUELS, _SEQUEL_ROWS = 3, 4
# A version stands in a banner, which a voice prints a few times at most.
_MOST_IN_A_BANNER, _MOST_BANNERS_READ = 64, 8


class Run(NamedTuple):
    census: Census
    rows: Mask | None  # None: all
    nodes: Collection[str]  # if it is known by more than who wrote its rows


class Sequel(NamedTuple):
    """What the good run went on to print, and the bad one never did."""

    kind: str  # of the voice
    end: Row  # the bad run's last row
    rows: list[Row]


class Change(NamedTuple):
    """One message, with other versions in it."""

    good: Row
    bad: Row


@dataclass(frozen=True, slots=True)
class Comparison:
    messages: list[Message]  # the new ones first, each sort in the order of their first rows
    sequels: list[Sequel]
    good_nodes: frozenset[str]
    bad_nodes: frozenset[str]
    changes: list[Change]
    bad_row_count: int


class _Side:
    """Each bundle has its own templates. `names` says which of them are one, once both bundles' gists are joined."""

    def __init__(self, run: Run, joint: Mapping[str, str]) -> None:
        self.run, self.tally, templates = run, run.census.tally(run.rows), run.census.templates
        gists = {template: gist for gist, template in sorted(templates.by_gist.items())}
        self.names = [joint[gists[text]] for text in templates.texts]
        self.counts: Counter[str] = Counter()
        for template, count in zip(self.tally.templates.tolist(), self.tally.counts.tolist(), strict=True):
            self.counts[self.names[template]] += count
        self.voices = [run.census.voices.all[voice] for voice in self.tally.voices.tolist()]

    @property
    def nodes(self) -> frozenset[str]:
        return frozenset(self.run.nodes or filter(None, (voice.host for voice in self.voices)))

    def _of_kind(self, kind: str) -> Tally:
        return self.tally.only(np.array([voice.kind == kind for voice in self.voices], bool))

    def last(self, kind: str) -> Row:
        own = self._of_kind(kind)
        return self.run.census.corpus.ids.row(int(own.last_rows[np.lexsort((own.last_rows, own.last_instants))[-1]]))

    def firsts(self, kind: str) -> Iterator[tuple[str, Row]]:
        """Each template of that kind of voice with its first row, in order."""
        own = self._of_kind(kind)
        own = own.by(own.templates)
        for at in np.lexsort((own.first_rows, own.first_instants)).tolist():
            yield self.names[own.templates[at]], self.run.census.corpus.ids.row(int(own.first_rows[at]))

    def versions(self, wanted: Collection[str]) -> dict[str, dict[tuple[str, ...], Row]]:
        found: dict[str, dict[tuple[str, ...], Row]] = defaultdict(dict)
        read: Counter[str] = Counter()
        banners = self.tally.only(self.tally.counts <= _MOST_IN_A_BANNER)
        for template, *ends in np.array([banners.templates, banners.first_rows, banners.last_rows]).T.tolist():
            if (name := self.names[template]) in wanted and read[name] < _MOST_BANNERS_READ:
                read[name] += 1
                for row in map(self.run.census.corpus.ids.row, ends):
                    if versions := versions_in(row.stream.message(row.number)[:LONGEST]):
                        found[name].setdefault(versions, row)
        return found


def _peculiar(bad: _Side, good: _Side) -> list[Message]:
    totals, messages = (bad.counts.total(), good.counts.total()), []
    for message in bad.run.census.messages(bad.run.rows):
        count, usual = (side.counts[bad.names[message.number]] for side in (bad, good))
        # By the other rows, which a flood does not count among.
        growth = max((totals[0] - count) / max(totals[1] - usual, 1), 1)
        if not usual or count >= max(_MANY, _TIMES * usual * growth):
            messages.append(replace(message, baseline_count=usual))
    ids = bad.run.census.corpus.ids
    return sorted(
        messages,
        key=lambda each: (
            bool(each.baseline_count),
            each.first.micros if each.first else NEVER,
            ids.id_of(each.example),
        ),
    )


def _sequel(kind: str, bad: _Side, good: _Side) -> Sequel | None:
    """The longest stretch that the bad run lacks, since both may end with the scheduler's same last lines."""
    longest: list[Row] = []
    for is_shared, stretch in groupby(good.firsts(kind), key=lambda pair: pair[0] in bad.counts):
        rows = [row for _, row in stretch]
        if not is_shared and len(rows) >= len(longest):
            longest = rows
    return Sequel(kind, bad.last(kind), longest[:_SEQUEL_ROWS]) if longest else None


def _changes(bad: _Side, good: _Side) -> Iterator[Change]:
    of_bad = bad.versions(good.counts)
    for name, usual in good.versions(of_bad).items():
        if versions := next((each for each in of_bad[name] if each not in usual), None):
            yield Change(next(iter(usual.values())), of_bad[name][versions])


def compare(bad_run: Run, good_run: Run) -> Comparison:
    joint = templates_of({*bad_run.census.templates.by_gist, *good_run.census.templates.by_gist})
    bad, good = _Side(bad_run, joint), _Side(good_run, joint)
    shared = {voice.kind for voice in good.voices} & {voice.kind for voice in bad.voices}
    sequels = (_sequel(kind, bad, good) for kind in sorted(shared, key=lambda kind: (kind != OUTPUT, kind)))
    return Comparison(
        _peculiar(bad, good),
        [*filter(None, sequels)][:_MOST_SEQUELS],
        good.nodes,
        bad.nodes,
        [*_changes(bad, good)],
        bad.counts.total(),
    )
