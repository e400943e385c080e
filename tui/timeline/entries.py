"""The rows of the timeline as they are drawn. All of it is made anew when anything that it depends on changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from rich.console import Console
from rich.text import Text

from tracelens.tui import styles
from tracelens.tui.parts import Parts
from tracelens.tui.timeline import cells, story_cells
from tracelens.tui.timeline.cells import TIME_WIDTH, Cell, CellStyle, Columns
from tracelens.views.clock_faces import ClockFace, RowTime, gap_between
from tracelens.views.folded_rows import FoldedRows
from tracelens.views.lane_grid import Grid
from tracelens.views.names import Grouping, Integers, Lane, Row
from tracelens.views.runs import RunSummary
from tracelens.views.story import Story, time_between
from tracelens.views.text import counted
from tracelens.views.timeline_view import TimelineView


@dataclass(slots=True)
class Entry:
    positions: Integers  # several for a folded run
    first: int  # of those
    row: Row  # at that position
    lane: Lane
    time: RowTime
    gap: str | None  # the new day or the pause above it
    skipped: int  # rows that are left out above it
    source: Lane | None = None  # in a story, that of its cause
    has_line_above: bool = False
    cell: Cell | None = None
    grid: Grid | None = None  # that it was drawn for
    drawn: list[Parts] = field(default_factory=list)  # without the cursor


@dataclass(frozen=True, slots=True)
class Looks:
    timeline_view: TimelineView
    folded_rows: FoldedRows
    columns: Columns
    face: ClockFace
    cell_style: CellStyle
    story: Story | None
    unfolded: frozenset[int]  # the story's gaps
    evidence: frozenset[Row]
    noted: Mapping[Row, str]


class Entries:
    def __init__(self, looks: Looks, console: Console, height: int) -> None:
        self._looks, self._console, self._timeline = looks, console, looks.timeline_view.timeline
        self._entries: dict[int, Entry] = {}
        self._times: dict[int, RowTime] = {}
        self._column_numbers = {lane: number for number, lane in enumerate(looks.columns.lanes)}
        self._fullness = story_cells.FULLNESSES[-1]
        self.are_wrapped = looks.story is not None or looks.cell_style.most_lines > 1
        self._tag_width = 0 if looks.columns.lanes else max(map(len, map(str, looks.timeline_view.lanes)), default=0)
        if looks.story:
            self._choose_fullness(looks.story, height)

    def __len__(self) -> int:
        return len(self._entries)

    def _choose_fullness(self, story: Story, height: int) -> None:
        for fullness in story_cells.FULLNESSES:
            self._fullness, self._entries = fullness, {}
            if sum(self.height(self.at(np.array([step]))) for step in story.steps) <= height:
                return

    def _time_at(self, position: int) -> RowTime:
        if position not in self._times:
            self._times[position] = self._looks.face.time_of(self._timeline[position], self._timeline.arrangement)
        return self._times[position]

    def at(self, positions: Integers) -> Entry:
        first: int = positions.item(0)
        if first not in self._entries:
            self._entries[first] = self._new_entry(positions, first)
        return self._entries[first]

    def _new_entry(self, positions: Integers, first: int) -> Entry:
        looks, row, time = self._looks, self._timeline[first], self._time_at(first)
        lane, above = looks.timeline_view.all_lanes.of(row), looks.folded_rows.above(first)
        skipped = first - (-1 if above is None else above) - 1
        if looks.story is None:
            gap = None if above is None else gap_between(self._time_at(above), time)
            return Entry(positions, first, row, lane, time, gap, skipped, has_line_above=bool(gap))
        step, gap, source = looks.story.steps.get(first), None, None
        if step and first not in looks.unfolded:
            earlier = (self._time_at(other) for other in reversed(looks.story.steps) if other < first)
            gap = next((time_between(each, time) for each in earlier if each.clock), None)
        if step and step.source is not None:
            source = looks.story.steps[step.source].lane
        skipped *= above is not None
        has_line_above = bool(gap or skipped or source not in (None, lane))
        return Entry(positions, first, row, lane, time, gap, skipped, source, has_line_above)

    def run_of(self, positions: Integers) -> tuple[int, RunSummary] | None:
        return (len(positions), self._looks.folded_rows.summary(int(positions[0]))) if len(positions) > 1 else None

    def height(self, entry: Entry) -> int:
        if not self.are_wrapped:
            return entry.has_line_above + 1
        placed = self.cell_of(entry).placed(self._looks.columns.grid(), self._column_of(entry.lane), self._console)
        return entry.has_line_above + len(placed)

    def _column_of(self, lane: Lane) -> int:
        return self._column_numbers.get(lane, len(self._column_numbers))

    def cell_of(self, entry: Entry) -> Cell:
        if entry.cell is None:
            looks = self._looks
            view = looks.timeline_view.row_view(entry.row)
            tag = self._tag(view.lane, entry.lane)
            if looks.story and (step := looks.story.steps.get(entry.first)):
                entry.cell = story_cells.cell_of_step(step, view, self._fullness, tag)
                for text, _ in entry.cell.paragraphs:
                    looks.cell_style.mark_matches(text, styles.MATCH)
            else:
                entry.cell = looks.cell_style.cell(view, self.run_of(entry.positions), tag, looks.columns.width)
            if looks.timeline_view.is_context(view.row):
                entry.cell.paragraphs[0][0].stylize(styles.DIM)
        return entry.cell

    def _tag(self, own: Lane, lane: Lane) -> Text | None:
        """Says of a row's own lane what the column's heading does not."""
        columns, grouping = self._looks.columns, self._looks.timeline_view.settings.grouping
        if lane not in self._column_numbers:
            name, most = styles.literal(str(own), styles.PLACE), columns.width // 3
            width = self._tag_width if grouping is Grouping.WRITER else most
            return Text.assemble(
                styles.cut(name, most) if columns.lanes else styles.fitted(name, min(width, most)), " "
            )
        if grouping not in (Grouping.HOST, Grouping.DAEMON):
            return None
        words = str(replace(own, host=None)) if grouping is Grouping.HOST else own.host
        return Text.assemble(styles.literal(f"{words} ", styles.PLACE)) if words else None

    def lines(self, entry: Entry, grid: Grid, is_cursor: bool) -> list[Parts]:
        if entry.grid is not grid and entry.grid != grid:
            entry.grid, entry.drawn = grid, self._draw(entry, grid, is_cursor=False)
        return self._draw(entry, grid, is_cursor=True) if is_cursor else entry.drawn

    def _line_above(self, entry: Entry, grid: Grid) -> Parts:
        source = None if entry.source is None else self._column_of(entry.source)
        left_out = counted(entry.skipped, "row") if self._looks.story and entry.skipped else ""
        drawn = grid.gap_line(source, self._column_of(entry.lane), left_out)
        return cells.line((entry.gap or "").rjust(TIME_WIDTH - 2), drawn, time_style=styles.DIM, arrow_style=styles.KEY)

    def _draw(self, entry: Entry, grid: Grid, is_cursor: bool) -> list[Parts]:
        looks, row = self._looks, entry.row
        is_counted = entry.skipped and any(looks.columns.off_screen)
        for_text = grid if is_counted or self.are_wrapped else Grid(grid.starts, looks.columns.width)
        first, *more = self.cell_of(entry).placed(for_text, self._column_of(entry.lane), self._console, is_cursor)
        if is_cursor:
            first = list(map(looks.cell_style.on_cursor, first))
        if is_counted:
            first.append((grid.width, cells.skipped_count(entry.skipped)))
        is_evidence = row in looks.evidence and (looks.story is None or bool(looks.unfolded))
        role = "~" if looks.timeline_view.is_context(row) else "•" if is_evidence else " "
        time = entry.time.clock[: TIME_WIDTH - 3].ljust(TIME_WIDTH - 3) + looks.noted.get(row, " ") + role
        bars = grid.bars()
        return [
            *([self._line_above(entry, grid)] if entry.has_line_above else []),
            cells.line(time + "▌" * is_cursor, bars, first, "bold" if is_cursor else ""),
            *(cells.line("", bars, pieces) for pieces in more),
        ]
