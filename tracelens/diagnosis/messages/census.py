"""A bundle's rows, counted by their templates."""

from dataclasses import dataclass

import numpy as np

from tracelens.diagnosis.messages.tally import Tally, tally_of
from tracelens.diagnosis.messages.voices import Voices
from tracelens.index.arrays import Integers, Mask
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.lazy import cached_property
from tracelens.parsers.records import Level
from tracelens.records.templates import Templates
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.merge import NEVER


@dataclass(frozen=True, slots=True, eq=False)
class Message:
    number: int  # of its template
    id: str
    text: str
    count: int
    hosts: tuple[str, ...]
    daemon: str | None  # None also where there are several
    level: Level | None  # of its example
    first: Moment | None
    last: Moment | None
    example: Row  # its first row
    baseline_count: int | None = None

    @property
    def file(self) -> str:
        return self.example.stream.file.name

    @property
    def line(self) -> int:
        return self.example.stream.line(self.example.number)


def _time(row: Row) -> Moment | None:
    stream, number = row
    parsed = stream.record(number)
    return stream.moment(number, parsed[0].digits if parsed else 0)


class Census:
    def __init__(self, corpus: Corpus, templates: Templates) -> None:
        self.corpus, self.templates, self.voices = corpus, templates, Voices(corpus.ids)

    @cached_property
    def whole(self) -> Tally:
        return tally_of(self.templates, self.voices, None)

    def tally(self, among: Mask | None) -> Tally:
        """Of these rows, or else of all."""
        return self.whole if among is None else tally_of(self.templates, self.voices, among)

    def messages(self, among: Mask | None) -> list[Message]:
        """The commonest first."""
        tally, row = self.tally(among), self.corpus.ids.row
        totals, dated = tally.by(tally.templates), tally.only(tally.last_instants != NEVER)
        dated = dated.by(dated.templates)
        lasts = dict(zip(dated.templates.tolist(), dated.last_rows.tolist(), strict=True))
        bounds = tally.templates.searchsorted([totals.templates, totals.templates + 1]).T.tolist()
        messages = []
        for number, count, first, (start, stop) in zip(
            totals.templates.tolist(), totals.counts.tolist(), totals.first_rows.tolist(), bounds, strict=True
        ):
            voices, example = [self.voices.all[each] for each in tally.voices[start:stop].tolist()], row(first)
            hosts, daemons = {each.host for each in voices if each.host}, {each.daemon for each in voices}
            whose = tuple(sorted(hosts)), daemons.pop() if len(daemons) == 1 else None
            times = (_time(example), _time(row(lasts[number]))) if number in lasts else (None, None)
            names = self.templates.ids[number], self.templates.texts[number]
            messages.append(
                Message(number, *names, count, *whose, example.stream.level(example.number), *times, example)
            )
        return sorted(messages, key=lambda message: (-message.count, message.text))

    def spread(self, among: Mask | None, periods: int) -> Integers:
        """For each template, its rows in so many equal periods from the first of the bundle's times to the last."""
        (start, end), counts = self.corpus.span, np.zeros(len(self.templates) * periods, np.int64)
        for row_ids, _, instants in self.voices.stretches(among):
            is_dated = instants != NEVER
            period = ((instants[is_dated] - start) // ((end - start) // periods + 1)).clip(0, periods - 1)
            np.add.at(counts, self.templates.of(row_ids[is_dated]) * periods + period, 1)
        return counts.reshape(-1, periods)
