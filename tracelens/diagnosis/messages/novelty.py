"""Which rows around an incident are new: their voice had not said them before, or no other voice of its kind does."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tracelens.diagnosis.messages.census import Census
from tracelens.diagnosis.messages.tally import Tally
from tracelens.diagnosis.messages.voices import OUTPUT, Voice, is_a_log
from tracelens.diagnosis.observations import instant_of
from tracelens.index.arrays import Integers, groups_of, numbered
from tracelens.index.stream import Row, Stream
from tracelens.parsers.labels import rank_in_label
from tracelens.parsers.stamps import MINUTE, Dating
from tracelens.timeline.merge import NEVER, rows_within

_BEFORE, _AFTER, _LONG_AFTER = 15 * MINUTE, MINUTE, 60 * MINUTE
# With so many rows to be expected earlier, having none there is no chance.
_EXPECTED = 3
_ROWS_BEFORE, _ROWS_AFTER = 200, 20
# A template is rare if a voice with so many rows prints it no more often than this at other times.
_LONG, _RARE = 500, 2
_RANKS_SAMPLED, _FEWEST_RANKS = 64, 4


@dataclass(frozen=True, slots=True)
class New:
    """The rows of one template and voice in one stream."""

    stream: Stream
    rows: Integers
    template: int
    voice: Voice
    why: str
    is_first: bool  # and not only peculiar to its voice
    is_alone: bool  # there are other voices of its kind, and none prints it
    history: int  # rows of its stream before the incident


def _ranks(stream: Stream, rows: Integers) -> set[int | None]:
    """In a sample from all over."""
    sample = rows if len(rows) <= _RANKS_SAMPLED else np.random.default_rng(0).choice(rows, _RANKS_SAMPLED)
    return {rank_in_label(stream.text(row)) for row in sample.tolist()}


class Novelty:
    def __init__(self, census: Census, troubled: Collection[str]) -> None:
        """`troubled` has the jobs and files that had an incident. Their outputs show nothing to be usual."""
        self._census, self._ids, self._tally = census, census.corpus.ids, census.whole
        voices = census.voices.all
        self._sizes = np.bincount(self._tally.voices, self._tally.counts, len(voices))
        self._starts = np.full(len(voices), NEVER)
        np.minimum.at(self._starts, self._tally.voices, self._tally.first_instants)
        self._is_witness = np.array([each.kind != OUTPUT or each.name not in troubled for each in voices], bool)
        self._is_witness &= self._sizes > 0
        kinds, names = dict[str, int](), dict[str, int]()
        self._kinds = np.array([kinds.setdefault(each.kind, len(kinds)) for each in voices], np.int64)
        self._names = np.array([names.setdefault(each.name, len(names)) for each in voices], np.int64)
        self._witnesses = {
            (each.kind, each.name) for each, holds in zip(voices, self._is_witness, strict=True) if holds
        }
        self._witness_counts = Counter(kind for kind, _ in self._witnesses)

    def around(self, anchors: Sequence[Row], jobs: Collection[str], streams: Iterable[Stream]) -> Iterator[New]:
        """In these streams. The first anchor that has a time dates the incident, and `jobs` are those that it hit.

        At least half of what came before is left to show what is usual.
        """
        instants = [instant for instant in map(instant_of, anchors) if instant is not None]
        for stream in streams:
            own = [row.number for row in anchors if row.stream is stream]
            if not is_a_log(stream) or not stream.has_dating(Dating.FULL):
                if own or stream.job_of_output in jobs:
                    end = min(own, default=len(stream))
                    rows = np.arange(max(end - _ROWS_BEFORE, end // 2), min(end + _ROWS_AFTER, len(stream)))
                    yield from self._among(stream, rows, None)
            elif instants:
                start = int(self._starts[self._census.voices.in_stream(stream)].min())
                span = (
                    max(instants[0] - _BEFORE, (min(start, instants[0]) + instants[0]) // 2),
                    min(max(instants), instants[0] + _BEFORE) + _AFTER,
                )
                yield from self._among(stream, np.flatnonzero(rows_within(stream, *span)), span)

    def _among(self, stream: Stream, rows: Integers, span: tuple[int, int] | None) -> Iterator[New]:
        if not len(rows):
            return
        base, history = self._ids.span(stream).start, int(rows[0])
        templates, voices = self._census.templates.of(rows + base), self._census.voices.of(stream, rows)
        for alike in groups_of(numbered([templates, voices])[1]):
            template, number = int(templates[alike[0]]), int(voices[alike[0]])
            tally, voice = self._tally.of(template), self._census.voices.all[number]
            own = tally.only(tally.voices == number)
            is_first = bool(own.first_instants[0] >= span[0] if span else own.first_rows[0] >= base + rows[0])
            is_first = is_first and not (span and self._could_be_chance(own, number, span))
            others = self._witness_counts[voice.kind] - ((voice.kind, voice.name) in self._witnesses)
            at_any_time, at_other_times = self._others_with(tally, number, span)
            is_usual = at_other_times >= (1 if voice.kind == OUTPUT else max(min(others, 2), others // 4, 1))
            is_rare = self._sizes[number] >= _LONG and own.counts[0] - len(alike) <= _RARE
            where = "this output" if voice.kind == OUTPUT else "this log"
            if (is_first or is_rare) and not is_usual:
                why = f"not seen earlier in {where}" if is_first else f"rare in {where}"
                if others and not at_any_time:
                    why += ", nor in any good job's" if voice.kind == OUTPUT else ", nor on other hosts"
            elif voice.kind != OUTPUT and others >= 2 and not at_any_time:
                why, is_first = f"on none of the {others:,} other hosts", False
            elif voice.kind == OUTPUT and not is_usual and (rank := self._only_rank(stream, template)) is not None:
                why, is_first = f"only rank {rank} prints it", False
            else:
                continue
            is_alone = others >= (1 if voice.kind == OUTPUT else 2) and not at_any_time
            yield New(stream, rows[alike], template, voice, why, is_first, is_alone, history)

    def _could_be_chance(self, own: Tally, voice: int, span: tuple[int, int]) -> bool:
        """It recurs long after, and too seldom to have shown in the time before."""
        start, last = int(self._starts[voice]), int(own.last_instants[0])
        return last > span[1] + _LONG_AFTER and int(own.counts[0]) * (span[0] - start) < _EXPECTED * (last - start)

    def _others_with(self, tally: Tally, voice: int, span: tuple[int, int] | None) -> tuple[int, int]:
        """How many other voices of its kind print a template at all, and apart from this incident."""
        voices = tally.voices
        is_other = (self._kinds[voices] == self._kinds[voice]) & (self._names[voices] != self._names[voice])
        is_other &= self._is_witness[voices]
        firsts = tally.first_instants
        apart = is_other & ((firsts < span[0]) | (firsts > span[1] + _LONG_AFTER)) if span else is_other
        return int(is_other.sum()), int(apart.sum())

    def _only_rank(self, stream: Stream, template: int) -> int | None:
        """Rank 0 prints much that the others do not."""
        span = self._ids.span(stream)
        if len(_ranks(stream, np.arange(len(stream))) - {None}) < _FEWEST_RANKS:
            return None
        ranks = _ranks(stream, np.flatnonzero(self._census.templates.of(span) == template))
        return (ranks.pop() or None) if len(ranks) == 1 else None
