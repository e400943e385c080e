"""The activity strip: the whole span in one line."""

import math

from rich.text import Text

from tracelens.tui import styles
from tracelens.views.activity import Activity
from tracelens.views.names import Integers, Zone
from tracelens.views.timeline_view import TimelineView

_BARS = "▁▂▃▄▅▆▇"


class ActivityStrip:
    def __init__(self, timeline_view: TimelineView, zone: Zone, width: int) -> None:
        self.made_for = timeline_view, zone, width
        self._labels = Activity(timeline_view, 1).end_labels(zone)
        self._room = max(width - 2 * len(self._labels[0]) - 2, 1)
        self.activity = Activity(timeline_view, self._room)

    def line(self, cursor: int, errors: Integers | None) -> Text:
        activity = self.activity
        if not activity.counts:
            has_rows = len(self.made_for[0].timeline) > 0
            return Text("no row has a date" if has_rows else "", styles.DIM)
        if activity.last == activity.first:
            return Text(f"all dated rows are at {self._labels[0]}", styles.DIM)
        with_errors = activity.slices_with(errors) if errors is not None else set()
        most, here, slices = max(activity.counts), activity.slice_of(cursor), len(activity.counts)
        line = Text.assemble((f"{self._labels[0]} ", styles.DIM))
        for number, count in enumerate(activity.counts):
            # By the root, or one burst would flatten all the rest.
            bar = _BARS[math.ceil(math.sqrt(count / most) * len(_BARS)) - 1] if count else " "
            cells = self._room * (number + 1) // slices - self._room * number // slices
            symbol = bar
            if number in activity.findings:
                symbol = "✖"
            elif number in with_errors:
                symbol = "!"
            if number == here:
                line.append(symbol if symbol != bar else "^", "bold reverse")
            else:
                line.append(symbol, "" if symbol == bar else styles.ALARM)
            line.append(bar * (cells - 1))
        return line.append(f" {self._labels[1]}", styles.DIM)
