"""The timeline: lanes side by side on one time axis."""

from dataclasses import dataclass, replace
from itertools import islice

from rich.text import Text

from tracelens.errors import TracelensError
from tracelens.tui import styles
from tracelens.tui.keys import key
from tracelens.tui.lines import Scroller
from tracelens.tui.timeline import cells
from tracelens.tui.timeline.cells import TIME_WIDTH, CellStyle, Columns
from tracelens.tui.timeline.lane_order import LaneOrder
from tracelens.views.clock_faces import ClockFace, RowTime, gap_between
from tracelens.views.folded_rows import FoldedRows, Folding
from tracelens.views.names import Grouping, Integers, Lane, Row
from tracelens.views.rows import RowView
from tracelens.views.runs import RunSummary
from tracelens.views.text import counted
from tracelens.views.timeline_view import TimelineView

_WRAPPED_LINES = 8
_SIDEWAYS = 20
_MOST_KEPT = 2000


@dataclass(slots=True)
class _Entry:
    positions: Integers
    time: RowTime
    gap: str | None  # what the line above it says, if there is one
    skipped: int  # rows of other lanes above it
    cell: list[Text] | None = None
    drawn: list[Text] | None = None  # without the cursor

    @property
    def first(self) -> int:
        return int(self.positions[0])


class LanesView(Scroller):
    """Rows of lanes that are off the screen are left out and counted at the right edge."""

    def __init__(self, timeline_view: TimelineView) -> None:
        super().__init__()
        self.timeline_view, self.order, self.folding = timeline_view, LaneOrder(), Folding()
        self.face, self.cell_style = ClockFace(timeline_view.axis), CellStyle()
        self.evidence: frozenset[Row] = frozenset()
        self.noted: dict[Row, str] = {}  # the symbol of each
        self.is_merged = False
        self.cursor = self.top = 0
        self._wants_centre = True
        self._folded_for: object = None
        self._entries_for: object = None
        self._entries: dict[int, _Entry] = {}
        self._on_screen: list[_Entry] = []

    def _prepare(self) -> None:
        """Brings the columns, the folded rows and the drawn lines up to date with all that they depend on."""
        width, order, timeline_view = self.size.width, self.order, self.timeline_view
        shown, left, right = order.window(cells.lanes_that_fit(width))
        if not self.is_merged and len(timeline_view.timeline):
            lane = timeline_view.all_lanes.of(self._row(self.cursor))
            if lane not in shown:
                order.focus = lane
                shown, left, right = order.window(cells.lanes_that_fit(width))
        if self.is_merged:
            self._columns = Columns.merged(width)
        else:
            self._columns = Columns.side_by_side(shown, order.focus, (left, right), width)
        folded_for = timeline_view, frozenset(self._columns.lanes), self.evidence, dict(self.noted)
        if folded_for != self._folded_for:
            kept = {*self.evidence, *self.noted}
            self._folded_for = folded_for
            self._folded_rows = FoldedRows(timeline_view, self._columns.lanes or None, self.folding, kept)
            self._tag_width = max((len(str(lane)) for lane in timeline_view.lanes), default=0)
        looks = (
            self._folded_rows,
            self._columns,
            self.face,
            self.cell_style,
            self.folding.by_default,
            {*self.folding.exceptions},
        )
        if looks != self._entries_for or len(self._entries) > _MOST_KEPT:
            self._entries_for, self._entries = looks, {}

    def _row(self, position: int) -> Row:
        return self.timeline_view.timeline[position]

    @property
    def current(self) -> RowView | None:
        return self.timeline_view.row_view(self._row(self.cursor)) if len(self.timeline_view.timeline) else None

    @property
    def current_rows(self) -> list[Row]:
        """Several where a run is folded."""
        self._prepare()
        if not len(self.timeline_view.timeline):
            return []
        return list(map(self._row, self._folded_rows.entry_at(self.cursor).tolist()))

    @property
    def current_run(self) -> tuple[int, RunSummary] | None:
        self._prepare()
        return self._run(self._folded_rows.entry_at(self.cursor)) if len(self.timeline_view.timeline) else None

    def _run(self, positions: Integers) -> tuple[int, RunSummary] | None:
        return (len(positions), self._folded_rows.summary(int(positions[0]))) if len(positions) > 1 else None

    def jump(self, position: int, *, unfold: bool = False) -> None:
        """Put the cursor on a row of any lane, and bring it to the middle unless it is on the screen."""
        self.cursor, self.order.focus = position, self.timeline_view.all_lanes.of(self._row(position))
        self._prepare()
        if unfold and len(self._folded_rows.entry_at(position)) > 1:
            self._folded_rows.toggle(position)
            self._prepare()
        self._wants_centre |= not any(position in entry.positions for entry in self._fitting(self.top, 1, self._room))

    def show(self, timeline_view: TimelineView, cursor: int, top: int | None) -> None:
        self.timeline_view, self.cursor, self.top, self._wants_centre = timeline_view, cursor, top or 0, top is None
        self._on_screen = []

    @property
    def _room(self) -> int:
        return max(self.size.height - 1, 1)

    def _entry(self, positions: Integers) -> _Entry:
        first, arrangement = int(positions[0]), self.timeline_view.timeline.arrangement
        if first not in self._entries:
            time = self.face.time_of(self._row(first), arrangement)
            above = self._folded_rows.positions(first - 1, -1, 1).tolist()
            gap = gap_between(self.face.time_of(self._row(above[0]), arrangement), time) if above else None
            self._entries[first] = _Entry(positions, time, gap, first - (above[0] if above else -1) - 1)
        return self._entries[first]

    def _fitting(self, start: int, step: int, room: int) -> list[_Entry]:
        """The entries that fit into so many screen lines, in the order in which they are met from `start`."""
        entries: list[_Entry] = []
        for entry in map(self._entry, self._folded_rows.entries(start, step)):
            room -= bool(entry.gap) + (len(self._cell(entry)) if self.cell_style.most_lines > 1 else 1)
            if room < 0 and entries:
                break
            entries.append(entry)
        return entries

    def _shifted(self, start: int, count: int) -> int:
        entries = islice(self._folded_rows.entries(start, 1 if count > 0 else -1), abs(count) + 1)
        return [start, *(int(entry[0]) for entry in entries)][-1]

    def move(self, count: int, *, scroll: bool) -> None:
        self._prepare()
        if scroll:
            # Gaps and wrapped rows take lines too, and a page must skip no row.
            step = 1 if count > 0 else -1
            count = max(len(self._fitting(self.top, step, abs(count) + 1)) - 1, 1) * step
            self.top = self._shifted(self.top, count)
        self.cursor = self._shifted(self.cursor, count)

    def go_to_end(self, direction: int) -> None:
        self._prepare()
        ends = self._folded_rows.entries(len(self.timeline_view.timeline) - 1 if direction > 0 else 0, -direction)
        self.cursor = next((int(entry[0]) for entry in ends), 0)

    @property
    def is_at_end(self) -> bool:
        self._prepare()
        return len(list(islice(self._folded_rows.entries(self.cursor, 1), 2))) < 2

    def point_at(self, y: int) -> None:
        for entry in self._on_screen:
            y -= len(entry.drawn or ())
            if y <= 0:
                self.cursor = entry.first
                return

    def _lay_out(self) -> list[_Entry]:
        room, here = self._room, int(self._folded_rows.entry_at(self.cursor)[0])
        entries = self._fitting(self.top, 1, room)
        if self._wants_centre or all(entry.first != here for entry in entries):
            # Scrolling repaints every line, so it goes half a screen at a time.
            above = room * 2 // 3 if self._wants_centre else room // 2
            entries = self._fitting(self._fitting(here, -1, above)[-1].first, 1, room)
        if not len(self._folded_rows.positions(int(entries[-1].positions[-1]) + 1, 1, 1)):
            entries = self._fitting(entries[-1].first, -1, room)[::-1]
        self.top, self._wants_centre = entries[0].first, False
        return entries

    def lines(self, width: int, height: int) -> list[Text]:
        if not len(self.timeline_view.timeline):
            return []
        self._prepare()
        self._on_screen = entries = self._lay_out()
        time, title = entries[0].time, f"all {counted(len(self.timeline_view.lanes), 'lane')}"
        day = time.day or "no date"
        if time.day and time.is_guess:
            day += "?"
        lines = [self._columns.heading(day, self.order.focus, self.order.pinned, title)]
        for entry in entries:
            entry.drawn = entry.drawn or self._draw(entry, is_cursor=False)
            is_cursor = entry.first <= self.cursor <= entry.positions[-1]
            lines += self._draw(entry, is_cursor=True) if is_cursor else entry.drawn
        return lines

    def _column_of(self, entry: _Entry) -> int:
        if self.is_merged:
            return 0
        return self._columns.lanes.index(self.timeline_view.all_lanes.of(self._row(entry.first)))

    def _cell(self, entry: _Entry) -> list[Text]:
        if entry.cell is None:
            view = self.timeline_view.row_view(self._row(entry.first))
            width = self._columns.widths[self._column_of(entry)] - 1
            tag = self._tag(view.lane, width)
            entry.cell = self.cell_style.lines(view, self._run(entry.positions), tag, width, self.app.console)
        return entry.cell

    def _tag(self, lane: Lane, width: int) -> Text:
        """Says of a row's own lane what the column's heading does not."""
        grouping = self.timeline_view.settings.grouping
        if self.is_merged:
            tag_width = self._tag_width if grouping is Grouping.WRITER else width
            return styles.fitted(styles.literal(str(lane), styles.PLACE), min(tag_width, width // 3)).append(" ")
        words = {Grouping.HOST: str(replace(lane, host=None)), Grouping.DAEMON: lane.host}.get(grouping)
        return styles.literal(f"{words} " if words else "", styles.PLACE)

    def _draw(self, entry: _Entry, is_cursor: bool) -> list[Text]:
        columns, column, row = self._columns, self._column_of(entry), self._row(entry.first)
        lines = [columns.line(f"{entry.gap:>{TIME_WIDTH - 1}} ", {}, "┆", styles.DIM)] if entry.gap else []
        symbols = self.noted.get(row, " ") + ("•" if row in self.evidence else " ")
        for number, text in enumerate(self._cell(entry)):
            cell = Text.assemble("▌" if is_cursor and not number else " ", text)
            if is_cursor:
                cell = styles.fitted(cell, columns.widths[column])
                cell.stylize(styles.CURSOR, 1)
            elif self.timeline_view.is_context(row):
                cell.stylize(styles.DIM)
            if is_cursor and self.cell_style.highlight:
                cell.highlight_regex(self.cell_style.highlight, styles.MATCH_ON_CURSOR)
            own = {column: cell}
            if entry.skipped and not number and any(columns.off_screen):
                own[len(columns.widths) - 1] = cells.skipped_count(entry.skipped)
            clock = entry.time.clock[: TIME_WIDTH - 2].ljust(TIME_WIDTH - 2) + symbols
            if self.timeline_view.is_context(row):
                clock = clock[:-1] + "~"
            lines.append(columns.line("" if number else clock, own, time_style="bold" if is_cursor else ""))
        return lines

    @key("lane-left", "h,left", "the lane to the left", -1)
    @key("lane-right", "l,right", "the lane to the right", 1)
    def to_lane(self, step: int) -> None:
        lanes = self.order.lanes
        if self.order.focus:
            self.enter_lane(lanes[max(min(lanes.index(self.order.focus) + step, len(lanes) - 1), 0)])

    def enter_lane(self, lane: Lane) -> None:
        """At its row that is nearest in time."""
        alone = FoldedRows(self.timeline_view, [lane], self.folding, ())
        near = [position for way in (1, -1) for position in alone.positions(self.cursor, way, 1).tolist()]
        self.jump(self.timeline_view.timeline.nearest(self.cursor, near))

    @key(
        "merge",
        "m",
        "one merged column with lane tags, or lanes again",
        hint=lambda view: "lanes" if view.is_merged else "merge",
    )
    def toggle_merged(self) -> None:
        self.is_merged, self._wants_centre, self.order.is_zoomed = not self.is_merged, True, False

    def _fold_hint(self) -> str | None:
        if self.current_run:
            return "unfold"
        return "fold" if len(self.timeline_view.timeline) and len(self._folded_rows.run_at(self.cursor)) > 1 else None

    @key("fold-run", "z", "unfold this run of alike records, or fold it", hint=_fold_hint)
    def toggle_run(self) -> None:
        self._prepare()
        if not len(self.timeline_view.timeline) or not self._folded_rows.toggle(self.cursor):
            raise TracelensError("This row is in no run of alike records.")

    @key("fold-runs", "Z", "unfold all runs, or fold them")
    def toggle_runs(self) -> None:
        self.folding.by_default = not self.folding.by_default
        self.folding.exceptions.clear()

    @key("wrap", "W", "wrap long lines, or cut them")
    def toggle_wrapping(self) -> None:
        self.cell_style = replace(
            self.cell_style, shift=0, most_lines=1 if self.cell_style.most_lines > 1 else _WRAPPED_LINES
        )

    @key("scroll-left", "H,shift+left", "scroll long lines back", -1)
    @key("scroll-right", "L,shift+right", "scroll long lines on", 1)
    def scroll_sideways(self, step: int) -> None:
        views = (self.timeline_view.row_view(self._row(entry.first)) for entry in self._on_screen)
        longest = max((len(view.label) + len(view.message) for view in views), default=0)
        shift = max(min(self.cell_style.shift + step * _SIDEWAYS, longest // _SIDEWAYS * _SIDEWAYS), 0)
        self.cell_style = replace(self.cell_style, shift=shift, most_lines=1)
