"""The activity strip: the whole span in one line."""

import math

from tracelens.tui import styles
from tracelens.tui.parts import Part, Parts
from tracelens.views.activity import Activity
from tracelens.views.names import Integers, Zone
from tracelens.views.timeline_view import TimelineView

_BARS = "▁▂▃▄▅▆▇"
_ALARMS = "✖!"


class ActivityStrip:
    def __init__(self, timeline_view: TimelineView, zone: Zone, width: int) -> None:
        self.made_for = timeline_view, zone, width
        self._labels = Activity(timeline_view, 1).end_labels(zone)
        self._room = max(width - 2 * len(self._labels[0]) - 2, 1)
        self.activity = Activity(timeline_view, self._room)
        self._cells: list[tuple[str, str]] = []  # of each slice: its symbol, and its bars after that
        self._errors: Integers | None = None  # that they show

    def _cells_with(self, errors: Integers | None) -> list[tuple[str, str]]:
        activity, cells = self.activity, []
        with_errors = activity.slices_with(errors) if errors is not None else set()
        most, slices = max(activity.counts), len(activity.counts)
        for number, count in enumerate(activity.counts):
            # By the root, or one burst would flatten all the rest.
            bar = _BARS[math.ceil(math.sqrt(count / most) * len(_BARS)) - 1] if count else " "
            width = self._room * (number + 1) // slices - self._room * number // slices
            symbol = bar
            if number in activity.findings:
                symbol = "✖"
            elif number in with_errors:
                symbol = "!"
            cells.append((symbol, bar * (width - 1)))
        return cells

    def line(self, cursor: int, errors: Integers | None) -> Parts:
        activity = self.activity
        if not activity.counts:
            has_rows = len(self.made_for[0].timeline) > 0
            return (("no row has a date" if has_rows else "", styles.DIM),)
        if activity.last == activity.first:
            return ((f"all dated rows are at {self._labels[0]}", styles.DIM),)
        if not self._cells or errors is not self._errors:
            self._cells, self._errors = self._cells_with(errors), errors
        here = activity.slice_of(cursor)
        parts: list[Part] = [(f"{self._labels[0]} ", styles.DIM)]
        for number, (symbol, bars) in enumerate(self._cells):
            if number == here:
                parts += (symbol if symbol in _ALARMS else "^", "bold reverse"), (bars, "")
            elif symbol in _ALARMS:
                parts += (symbol, styles.ALARM), (bars, "")
            else:
                parts.append((symbol + bars, ""))
        return (*parts, (f" {self._labels[1]}", styles.DIM))
