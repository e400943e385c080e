"""The rows of some lanes, entry by entry. An entry is one row, or a folded run of alike rows.

Nothing is worked out beyond the entries that are asked for, so the length of the timeline does not matter.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import groupby

import numpy as np

from tracelens.index.arrays import Column, Integers, Mask, distinct
from tracelens.index.stream import Row
from tracelens.records.gists import GistReader
from tracelens.timeline.lanes import Lane
from tracelens.timeline.positions import CHUNK
from tracelens.views.runs import BLOCK_ROWS, Block, RunSummary, summarize
from tracelens.views.timeline_view import TimelineView

SHORTEST_RUN, _SHORT_RUN = 4, 32
_MOST_COMPARED_LANES = 8
_MOST_REMEMBERED = 200_000
# One call of NumPy costs as much for a screenful of rows as for one.
_SURVEY_REACH = 64
_block = lru_cache(maxsize=128)(Block)
_reader = cache(GistReader)


def forget_blocks() -> None:
    """They keep the streams of an earlier reading alive."""
    _block.cache_clear()


@dataclass(slots=True)
class Folding:
    by_default: bool = True
    exceptions: set[Row] = field(default_factory=set)  # the first rows of the runs that are the other way


class FoldedRows:
    def __init__(
        self, timeline_view: TimelineView, lanes: Collection[Lane] | None, folding: Folding, kept: Collection[Row]
    ) -> None:
        """`kept` are the rows that must never vanish into a run."""
        self._timeline_view, self._folding, ids = timeline_view, folding, timeline_view.timeline.ids
        is_all = lanes is None or len(lanes) == len(timeline_view.lanes)
        self._numbers = None if is_all else [timeline_view.all_lanes.numbers[lane] for lane in lanes or ()]
        self._kept = distinct(
            np.array([*map(ids.id_of, filter(ids.has, kept)), *timeline_view.stack_ids.tolist()], np.int64)
        )
        self._chunk = lru_cache(maxsize=256)(self._shown_in_chunk)
        self._runs: dict[int, Integers] = {}
        self._neighbours: dict[int, tuple[int | None, int | None]] = {}  # above and below
        self.summary = lru_cache(maxsize=256)(self._summary)

    def _shown_in_chunk(self, number: int) -> Column:
        """Counted from the chunk's start."""
        column, numbers = self._timeline_view.lanes_in_chunk(number), self._numbers or []
        is_few = len(numbers) <= _MOST_COMPARED_LANES
        shown = np.logical_or.reduce([column == each for each in numbers]) if is_few else np.isin(column, numbers)
        return np.flatnonzero(shown).astype(np.uint16)

    def around(self, position: int) -> list[int]:
        """The nearest position from this one on, and the nearest up to it, where there are such."""
        return [at for step in (1, -1) for at in self.positions(position, step, 1).tolist()]

    def positions(self, start: int, step: int, count: int) -> Integers:
        """Up to `count` positions of rows in these lanes, from `start` on in the direction of `step`."""
        length = len(self._timeline_view.timeline)
        if self._numbers is None or not 0 <= start < length:
            end = max(min(start + step * count, length), -1) if 0 <= start < length else start
            return np.arange(start, end, step)
        parts: list[Integers] = []
        for number in range(start // CHUNK, -(-length // CHUNK) if step > 0 else -1, step):
            shown, base = self._chunk(number), number * CHUNK
            if not parts:
                turn = shown.searchsorted(np.uint16(start - base), "left" if step > 0 else "right")
                shown = shown[turn:] if step > 0 else shown[:turn]
            parts.append(shown[::step][:count].astype(np.int64) + base)
            count -= len(parts[-1])
            if not count:
                break
        return np.concatenate(parts)

    def _survey(self, position: int) -> None:
        """Notes the neighbours of the rows around one, and which have too few of their own lane to be in a run."""
        if len(self._neighbours) + len(self._runs) > _MOST_REMEMBERED:
            self._neighbours.clear()
            self._runs.clear()
        before, after = (self.positions(position + step, step, _SURVEY_REACH) for step in (-1, 1))
        around = np.concatenate((before[::-1], [position], after))
        listed: list[int | None] = around.tolist()
        # What lies beyond the outermost two is not known, unless the timeline ends there.
        padded = [*[None] * (len(before) < _SURVEY_REACH), *listed, *[None] * (len(after) < _SURVEY_REACH)]
        triples = zip(padded, padded[1:], padded[2:], strict=False)
        self._neighbours.update({at: (above, below) for above, at, below in triples if at is not None})
        view, start = self._timeline_view, 0
        for _, stretch in groupby(view.lane_column[view.timeline.order[around]].tolist()):
            end = start + len(list(stretch))
            if end - start < SHORTEST_RUN and start > 0 and end < len(around):
                for at in range(start, end):
                    self._runs[around.item(at)] = around[at : at + 1]
            start = end

    def _neighbours_of(self, position: int) -> tuple[int | None, int | None]:
        if position not in self._neighbours:
            self._survey(position)
        return self._neighbours[position]

    def above(self, position: int) -> int | None:
        """The position of the row before one that is in these lanes."""
        return self._neighbours_of(position)[0]

    def run_at(self, position: int) -> Integers:
        """The positions of the run that a row is part of, folded or not; or its own alone."""
        if position not in self._runs:
            run = self._find_run(position)
            self._runs.update(dict.fromkeys(run.tolist(), run))
        return self._runs[position]

    def _find_run(self, position: int) -> Integers:
        timeline, lanes, alone = self._timeline_view.timeline, self._timeline_view.lane_column, np.array([position])
        stream, number = timeline[position]
        first_id = int(timeline.order[position]) - number % BLOCK_ROWS
        length = min(BLOCK_ROWS, len(stream) - number // BLOCK_ROWS * BLOCK_ROWS)

        def neighbours(reach: int, compare: bool) -> Integers:
            before, after = self.positions(position - 1, -1, reach)[::-1], self.positions(position + 1, 1, reach)
            around = np.concatenate((before, alone, after))
            rows = timeline.order[around].astype(np.int64) - first_id
            fits = (rows >= 0) & (rows < length) & (lanes[rows + first_id] == lanes[timeline.order[position]])
            if compare:
                gists = _block(stream, number // BLOCK_ROWS).gists(rows[fits], _reader())
                fits[fits] = gists == gists[np.count_nonzero(fits[: len(before)])]
                kept = self._kept[slice(*self._kept.searchsorted([first_id, first_id + length]))]
                fits &= (
                    kept.take(kept.searchsorted(rows + first_id), mode="clip") != rows + first_id if len(kept) else True
                )
            return around[_stretch(fits, len(before))]

        # Most rows are in no run, which their nearest neighbours show.
        for reach, compare in ((SHORTEST_RUN - 1, False), (SHORTEST_RUN - 1, True), (_SHORT_RUN, True)):
            if len(run := neighbours(reach, compare)) < SHORTEST_RUN or position not in run:
                return alone
        return run if len(run) <= _SHORT_RUN else neighbours(BLOCK_ROWS, True)

    def _is_folded(self, run: Integers) -> bool:
        return self._folding.by_default != (self._timeline_view.timeline[int(run[0])] in self._folding.exceptions)

    def entry_at(self, position: int) -> Integers:
        if not self._folding.by_default and not self._folding.exceptions:
            return np.array([position])
        run = self.run_at(position)
        return run if len(run) == 1 or self._is_folded(run) else np.array([position])

    def entries(self, start: int, step: int) -> Iterator[Integers]:
        """From the one that holds `start`, or the next one if that row is in another lane."""
        position = start if start in self._neighbours else next(iter(self.positions(start, step, 1).tolist()), None)
        while position is not None:
            self._neighbours_of(position)  # which spares most rows the search for a run
            entry = self.entry_at(position)
            yield entry
            position = self._neighbours_of(entry.item(-1))[1] if step > 0 else self.above(entry.item(0))

    def toggle(self, position: int) -> bool:
        """Folds or unfolds the run at a position. False if there is none."""
        if is_run := len(run := self.run_at(position)) > 1:
            self._folding.exceptions ^= {self._timeline_view.timeline[int(run[0])]}
        return is_run

    def _summary(self, position: int) -> RunSummary:
        timeline, run = self._timeline_view.timeline, self.run_at(position)
        first = timeline[int(run[0])]
        rows = timeline.order[run].astype(np.int64) - (int(timeline.order[run[0]]) - first.number)
        return summarize(self._timeline_view.row_view(first), rows)


def _stretch(fits: Mask, middle: int) -> slice:
    """The unbroken stretch of true values around one of them."""
    misfits = np.flatnonzero(~fits)
    turn = int(misfits.searchsorted(middle))
    return slice(int(misfits[turn - 1]) + 1 if turn else 0, int(misfits[turn]) if turn < len(misfits) else len(fits))
