"""How busy each slice of the whole span is, and which slices have errors and findings."""

from bisect import bisect_right
from itertools import pairwise

from tracelens.index.arrays import Integers
from tracelens.index.moments import Zone
from tracelens.parsers.stamps import DAY, HOUR, SECOND
from tracelens.views.timeline_view import TimelineView


class Activity:
    def __init__(self, timeline_view: TimelineView, slices: int) -> None:
        timeline = timeline_view.timeline
        dated = timeline.position_at(None)
        ends = [timeline.instant(position) or 0 for position in (0, dated - 1)] if dated else [0, 0]
        self.first, self.last = min(ends), max(ends)
        # Most stamps are whole seconds, and thinner slices would show gaps that are none.
        slices = max(min(slices, (self.last - self.first) // SECOND + 1), 1) if dated else 0
        length = self.last - self.first + SECOND
        inner = [timeline.position_at(self.first + length * number // slices) for number in range(1, slices)]
        self.edges = sorted([0, *inner, dated]) if dated else [0]
        self.counts = [end - start for start, end in pairwise(self.edges)]
        places = (timeline.arrangement.instant_of(finding.place.row) for finding in timeline_view.findings)
        self.findings = {
            (instant - self.first) * slices // length
            for instant in places
            if instant is not None and dated and self.first <= instant <= self.last
        }

    def end_labels(self, zone: Zone) -> list[str]:
        """The first and the last time, cut to the part that matters over this span."""
        span = self.last - self.first
        if span > 90 * DAY:
            part = slice(0, 10)  # the date
        elif span > DAY // 2:
            part = slice(5, 16)  # month to minute
        elif span > HOUR:
            part = slice(11, 16)  # hour and minute
        else:
            part = slice(11, 19)  # hour to second
        return [zone.written(instant)[part] for instant in (self.first, self.last)]

    def slice_of(self, position: int) -> int | None:
        return bisect_right(self.edges, position) - 1 if position < self.edges[-1] else None

    def slices_with(self, positions: Integers) -> set[int]:
        return {
            number for number, (start, end) in enumerate(pairwise(positions.searchsorted(self.edges))) if end > start
        }

    def step_from(self, position: int, step: int) -> int | None:
        """The first position of the next or the previous slice that has any."""
        here = self.slice_of(position)
        here = len(self.counts) if here is None else here
        others = range(here + step, len(self.counts) if step > 0 else -1, step)
        return next((self.edges[number] for number in others if self.counts[number]), None)
