"""The timeline: lanes side by side on one time axis."""

import asyncio
from dataclasses import replace
from functools import partial
from itertools import islice

from tracelens.errors import TracelensError
from tracelens.tui.keys import key
from tracelens.tui.lines import Scroller
from tracelens.tui.parts import Parts
from tracelens.tui.timeline import cells
from tracelens.tui.timeline.cells import TIME_WIDTH, CellStyle, Columns
from tracelens.tui.timeline.entries import Entries, Entry, Looks
from tracelens.tui.timeline.lane_order import LaneOrder
from tracelens.views.clock_faces import ClockFace
from tracelens.views.folded_rows import FoldedRows, Folding
from tracelens.views.names import Lane, Row
from tracelens.views.rows import RowView
from tracelens.views.runs import RunSummary
from tracelens.views.story import Story, StoryRows
from tracelens.views.text import counted
from tracelens.views.timeline_view import TimelineView

_WRAPPED_LINES = 8
_SIDEWAYS = 20
_MOST_KEPT = 2000


class LanesView(Scroller):
    """Rows of lanes that are off the screen are left out and counted at the right edge."""

    def __init__(self, timeline_view: TimelineView) -> None:
        super().__init__()
        self.timeline_view, self.order, self.folding = timeline_view, LaneOrder(), Folding()
        self.face, self.cell_style = ClockFace(timeline_view.axis), CellStyle()
        self.evidence: frozenset[Row] = frozenset()
        self.noted: dict[Row, str] = {}  # the symbol of each
        self.is_merged = False
        self.story: Story | None = None  # while it is shown alone
        self.unfolded: frozenset[int] = frozenset()  # the story's gaps
        self._wants_reason = False
        self.cursor = self.top = 0
        self._wants_centre = True
        self._wants_above: int | None = None  # lines above the cursor, for the next layout
        self._columns = Columns((), 0)
        self._folded_for: object = None
        self._entries_for: object = None
        self._entries: Entries
        self._on_screen: list[Entry] = []

    def _columns_now(self) -> Columns:
        order, timeline_view, width = self.order, self.timeline_view, self.room.width
        most, room = cells.lanes_that_fit(width), width - TIME_WIDTH
        if self.story:
            lanes = self.story.lanes[:most]
            has_others = bool(self.unfolded) or lanes != self.story.lanes
            return Columns(tuple(lanes), room, last_title="other lanes" if has_others else None)
        if self.is_merged:
            return Columns((), room, last_title=f"all {counted(len(timeline_view.lanes), 'lane')}")
        shown, left, right = order.window(most)
        if len(timeline_view.timeline) and (lane := timeline_view.all_lanes.of(self._row(self.cursor))) not in shown:
            order.focus = lane
            shown, left, right = order.window(most)
        return Columns(tuple(shown), room, (left, right))

    def _prepare(self) -> None:
        """Brings the columns, the folded rows and the drawn lines up to date with all that they depend on."""
        timeline_view, story = self.timeline_view, self.story
        # The one that is kept has worked out its heading.
        if (columns := self._columns_now()) != self._columns:
            self._columns = columns
        lanes = frozenset(self._columns.lanes)
        folded_for = timeline_view, story, self.unfolded, lanes, self.evidence, dict(self.noted)
        if folded_for != self._folded_for:
            kept = {*self.evidence, *self.noted}
            self._folded_for = folded_for
            self._folded_rows = (
                StoryRows(timeline_view, story, self.unfolded, self.folding, kept)
                if story
                else FoldedRows(timeline_view, lanes or None, self.folding, kept)
            )
        looks = Looks(
            timeline_view,
            self._folded_rows,
            self._columns,
            self.face,
            self.cell_style,
            story,
            self.unfolded,
            self.evidence,
            self.noted,
        )
        entries_for = looks, self.folding.by_default, {*self.folding.exceptions}, story and self._room
        if entries_for != self._entries_for or len(self._entries) > _MOST_KEPT:
            self._entries_for, self._entries = entries_for, Entries(looks, self.app.console, self._room)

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
        return (
            self._entries.run_of(self._folded_rows.entry_at(self.cursor)) if len(self.timeline_view.timeline) else None
        )

    def jump(self, position: int, *, unfold: bool = False) -> None:
        """Put the cursor on a row of any lane, and bring it to the middle unless it is on the screen."""
        self._wants_reason = False
        if self.story and position not in self.story.steps and self.story.gap_at(position) not in self.unfolded:
            self.leave_story()
        self.cursor, self.order.focus = position, self.timeline_view.all_lanes.of(self._row(position))
        self._prepare()
        if unfold and len(self._folded_rows.entry_at(position)) > 1:
            self._folded_rows.toggle(position)
            self._prepare()
        self._wants_centre |= not self._is_on_screen(position)

    def _is_on_screen(self, position: int) -> bool:
        # Most jumps go far, which shows without working out a time or a height.
        within_reach = list(islice(self._folded_rows.entries(self.top, 1), self._room))
        if not within_reach or not within_reach[0][0] <= position <= within_reach[-1][-1]:
            return False
        return any(position in entry.positions for entry in self._fitting(self.top, 1, self._room))

    def show(self, timeline_view: TimelineView, cursor: int, top: int | None) -> None:
        self.timeline_view, self.cursor, self.top, self._wants_centre = timeline_view, cursor, top or 0, top is None
        self._on_screen, self.story, self.unfolded = [], None, frozenset()

    @property
    def lines_above_cursor(self) -> int:
        """On the screen, below the heading."""
        above = [entry for entry in self._on_screen if entry.first <= self.cursor]
        return sum(len(entry.drawn) for entry in above[:-1]) + above[-1].has_line_above if above else 0

    def keep_cursor_below(self, lines: int) -> None:
        self._wants_above, self._wants_centre = lines, False

    def tell(self, story: Story, cursor: int) -> None:
        """The cursor goes to the nearest of its steps."""
        self.story, self.unfolded, self._on_screen = story, frozenset(), []
        self.cursor = self.timeline_view.timeline.nearest(cursor, list(story.steps))
        self.top, self._wants_centre = min(story.steps), False

    def start_at_the_reason(self) -> None:
        """Where the story is longer than the screen, the reason goes before the row of the cursor."""
        self._wants_reason = True

    def leave_story(self) -> None:
        if self.story:
            self.story, self.unfolded, self._wants_centre, self._wants_reason = None, frozenset(), True, False
            self.order.focus = self.timeline_view.all_lanes.of(self._row(self.cursor))

    @property
    def _room(self) -> int:
        return max(self.room.height - self._columns.heading_height, 1)

    def _fitting(self, start: int, step: int, room: int) -> list[Entry]:
        """The entries that fit into so many screen lines, in the order in which they are met from `start`."""
        entries: list[Entry] = []
        for entry in map(self._entries.at, self._folded_rows.entries(start, step)):
            room -= self._entries.height(entry)
            if room < 0 and entries:
                break
            entries.append(entry)
        return entries

    def _shifted(self, start: int, count: int) -> int:
        entries = islice(self._folded_rows.entries(start, 1 if count > 0 else -1), abs(count) + 1)
        return [start, *(int(entry[0]) for entry in entries)][-1]

    def move(self, count: int, *, scroll: bool) -> None:
        self._wants_reason = False
        self._prepare()
        if scroll:
            # Gaps and wrapped rows take lines too, and a page must skip no row.
            step = 1 if count > 0 else -1
            count = max(len(self._fitting(self.top, step, abs(count) + 1)) - 1, 1) * step
            self.top = self._shifted(self.top, count)
            self.call_after_refresh(self.run_worker, partial(self._read_ahead, step), group="ahead", exclusive=True)
        self.cursor = self._shifted(self.cursor, count)

    async def _read_ahead(self, step: int) -> None:
        """A page is mostly followed by another, whose rows can be read while the user reads this one."""
        if not self._on_screen:
            return
        entries, edge = self._entries, self._on_screen[-1 if step > 0 else 0].first
        for positions in islice(self._folded_rows.entries(edge, step), len(self._on_screen) + 1):
            await asyncio.sleep(0)  # a key goes first
            if entries is not self._entries:
                return
            entries.cell_of(entries.at(positions))

    def go_to_end(self, direction: int) -> None:
        self._wants_reason = False
        self._prepare()
        ends = self._folded_rows.entries(len(self.timeline_view.timeline) - 1 if direction > 0 else 0, -direction)
        self.cursor = next((int(entry[0]) for entry in ends), 0)

    @property
    def is_at_end(self) -> bool:
        self._prepare()
        return len(list(islice(self._folded_rows.entries(self.cursor, 1), 2))) < 2

    def point_at(self, y: int) -> None:
        y -= self._columns.heading_height - 1
        for entry in self._on_screen:
            y -= len(entry.drawn)
            if y <= 0:
                self.cursor = entry.first
                return

    def _show_the_reason(self, story: Story) -> None:
        if story.reason is not None:
            self.top = self._fitting(story.reason, -1, self._room)[-1].first
            if all(entry.first != self.cursor for entry in self._fitting(self.top, 1, self._room)):
                self.cursor = story.reason

    def _lay_out(self) -> list[Entry]:
        if self.story and self._wants_reason:
            self._show_the_reason(self.story)
        room, here = self._room, int(self._folded_rows.entry_at(self.cursor)[0])
        if self._wants_above is not None:
            self.top, self._wants_above = self._fitting(here, -1, self._wants_above + 1)[-1].first, None
        entries = self._fitting(self.top, 1, room)
        if self._wants_centre or all(entry.first != here for entry in entries):
            # Scrolling repaints every line, so it goes half a screen at a time.
            above = room * 2 // 3 if self._wants_centre else room // 2
            entries = self._fitting(self._fitting(here, -1, above)[-1].first, 1, room)
        if not len(self._folded_rows.positions(int(entries[-1].positions[-1]) + 1, 1, 1)):
            entries = self._fitting(entries[-1].first, -1, room)[::-1]
        self.top, self._wants_centre = entries[0].first, False
        return entries

    def lines(self, width: int, height: int) -> list[Parts]:
        if not len(self.timeline_view.timeline):
            return []
        self._prepare()
        self._on_screen = entries = self._lay_out()
        # Where rows wrap, their heights depend on the grid, so it cannot depend on them.
        grid = self._columns.grid(None if self._entries.are_wrapped else {entry.lane for entry in entries})
        time = next((entry.time for entry in entries if entry.time.day), entries[0].time)
        day = time.day_with_doubt or "no date"
        lines = self._columns.heading(grid, day, None if self.story else self.order.focus, self.order.pinned)
        for entry in entries:
            lines += self._entries.lines(entry, grid, entry.first <= self.cursor <= entry.positions.item(-1))
        return lines

    @property
    def steps_off_screen(self) -> int:
        shown = {entry.first for entry in self._on_screen}
        return len(self.story.steps.keys() - shown) if self.story and shown else 0

    @key("lane-left", "h,left", "go to the lane on the left", -1)
    @key("lane-right", "l,right", "go to the lane on the right", 1)
    def to_lane(self, step: int) -> None:
        lanes = self.order.lanes
        if story := self.story:
            own = self.timeline_view.all_lanes.of(self._row(self.cursor))
            at = story.lanes.index(own) if own in story.lanes else len(story.lanes)
            lane = story.lanes[max(min(at + step, len(story.lanes) - 1), 0)]
            steps = [position for position, each in story.steps.items() if each.lane == lane]
            self.jump(self.timeline_view.timeline.nearest(self.cursor, steps))
        elif self.order.focus:
            self.enter_lane(lanes[max(min(lanes.index(self.order.focus) + step, len(lanes) - 1), 0)])

    def enter_lane(self, lane: Lane) -> None:
        """At its row that is nearest in time."""
        self.leave_story()
        near = FoldedRows(self.timeline_view, [lane], self.folding, ()).around(self.cursor)
        self.jump(self.timeline_view.timeline.nearest(self.cursor, near))

    @key(
        "merge",
        "m",
        "show one merged column with lane tags, or the lanes again",
        hint=lambda view: "lanes" if view.is_merged and not view.story else "merge",
    )
    def toggle_merged(self) -> None:
        self.is_merged, self._wants_centre, self.order.is_zoomed = bool(self.story) or not self.is_merged, True, False
        self.leave_story()

    def _gap_here(self, story: Story) -> int | None:
        """The one that the cursor is in or below, and else the next one down."""
        gaps = (story.gap_at(step) for step in story.steps if step >= self.cursor)
        return next((gap for gap in gaps if gap is not None), None)

    def _toggle_gap(self, story: Story) -> None:
        if (gap := self._gap_here(story)) is None:
            raise TracelensError("No row is left out here.")
        self.unfolded ^= {gap}
        self.cursor, self._wants_reason = self.cursor if self.cursor in story.steps else gap, False

    def _fold_hint(self) -> str | None:
        if self.current_run:
            return "unfold"
        if self.story:
            gap = self._gap_here(self.story)
            return None if gap is None else "fold" if gap in self.unfolded else "unfold"
        return "fold" if len(self.timeline_view.timeline) and len(self._folded_rows.run_at(self.cursor)) > 1 else None

    @key("fold-run", "z", "unfold this run of alike records or this gap of a story, or fold it", hint=_fold_hint)
    def toggle_run(self) -> None:
        self._prepare()
        if self.story and not self.current_run:
            self._toggle_gap(self.story)
        elif not len(self.timeline_view.timeline) or not self._folded_rows.toggle(self.cursor):
            raise TracelensError("This row is in no run of alike records.")

    @key("fold-runs", "Z", "unfold all runs of alike records or all gaps of a story, or fold them")
    def toggle_runs(self) -> None:
        if story := self.story:
            self.unfolded = frozenset(() if self.unfolded else filter(story.rows_above, story.steps))
            self.cursor = self.timeline_view.timeline.nearest(self.cursor, list(story.steps))
            return
        self.folding.by_default = not self.folding.by_default
        self.folding.exceptions.clear()

    @key("wrap", "W", "wrap long lines, or cut them")
    def toggle_wrapping(self) -> None:
        self.leave_story()
        self.cell_style = replace(
            self.cell_style, shift=0, most_lines=1 if self.cell_style.most_lines > 1 else _WRAPPED_LINES
        )

    @key("scroll-left", "H,shift+left", "scroll long lines to the left", -1)
    @key("scroll-right", "L,shift+right", "scroll long lines to the right", 1)
    def scroll_sideways(self, step: int) -> None:
        self.leave_story()
        views = (self.timeline_view.row_view(self._row(entry.first)) for entry in self._on_screen)
        longest = max((len(view.label) + len(view.message) for view in views), default=0)
        shift = max(min(self.cell_style.shift + step * _SIDEWAYS, longest // _SIDEWAYS * _SIDEWAYS), 0)
        self.cell_style = replace(self.cell_style, shift=shift, most_lines=1)
