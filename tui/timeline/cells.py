"""How the lines of the timeline are drawn."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tracelens.tui import one_liners, styles
from tracelens.tui.parts import Part, Parts, cells_in, layered, parts_of, text_of, width_of
from tracelens.views.lane_grid import Grid, Side, after_a_name
from tracelens.views.names import Lane
from tracelens.views.rows import RowView
from tracelens.views.runs import RunSummary
from tracelens.views.text import visible

TIME_WIDTH = 12
EDGE_WIDTH = 6
_NARROWEST_LANE = 12  # if all lanes have rows in view, though two always stand side by side
_WIDEST_LANE = 30
# A few blanks between two bars cost less than changing the style twice.
_DRAWN = re.compile(r"\S+(?: {1,20}\S+)*")
_ARROW = re.compile("[╰╯─▶◀▼]+")
# Where a text starts, counted from the first lane's bar.
Piece = tuple[int, Parts]


def lanes_that_fit(width: int) -> int:
    return max((width - TIME_WIDTH - EDGE_WIDTH) // _NARROWEST_LANE, 2)


@dataclass(frozen=True)
class Columns:
    lanes: tuple[Lane, ...]  # none where they are merged
    width: int  # beside the times
    off_screen: tuple[int, int] = (0, 0)
    last_title: str | None = None  # of one more column, for the rows of any other lane

    @property
    def _room(self) -> int:
        return max(self.width - EDGE_WIDTH * any(self.off_screen), 4)

    @cached_property
    def _titles(self) -> list[str]:
        return [*map(str, self.lanes), *filter(None, [self.last_title])]

    @cached_property
    def heading_height(self) -> int:
        """Where the names would not fit side by side, the hosts get a line of their own."""
        is_crowded = sum(cell_len(title) + 3 for title in self._titles) > self._room
        return 1 + (is_crowded and any(lane.host for lane in self.lanes))

    def grid(self, in_view: Collection[Lane] | None = None) -> Grid:
        least = min(self._room // (2 * len(self._titles)), _WIDEST_LANE)
        wanted = [max(min(cell_len(title) + 3, _WIDEST_LANE), least) for title in self._titles]
        wanted[0] += len(self._left_arrow)
        idle = [] if in_view is None or self.last_title else [lane not in in_view for lane in self.lanes]
        return Grid.of(wanted, self._room, idle)

    @property
    def _left_arrow(self) -> str:
        return f"‹{self.off_screen[0]}" if self.off_screen[0] else ""

    def heading(self, grid: Grid, day: str, focus: Lane | None, pinned: Collection[Lane]) -> list[Parts]:
        height, first_scrolling = self.heading_height, sum(lane in pinned for lane in self.lanes[:-1])
        lines: list[list[Piece]] = [[] for _ in range(height)]
        for number, title in enumerate(self._titles):
            lane = self.lanes[number] if number < len(self.lanes) else Lane(None, title)
            names = [lane.host or "", str(Lane(None, lane.name))] if height == 2 else [title]
            arrow, pin = self._left_arrow * (number == first_scrolling), "^" if lane in pinned else " "
            for pieces, name in zip(lines, names, strict=True):
                if (room := grid.width_of(number) - 2 - len(arrow)) > 1:
                    lead = ((arrow, styles.KEY), (pin, "")) if pieces is lines[-1] else ((" " * (len(arrow) + 1), ""),)
                    pieces.append((grid.starts[number] + 1, (*lead, *_title(name, lane == focus, room))))
        if right := self.off_screen[1]:
            lines[-1].append((grid.width, ((f"{right}›".rjust(EDGE_WIDTH), styles.KEY),)))
        return [line(day * (pieces is lines[-1]), grid.bars(), pieces, "bold") for pieces in lines]


@lru_cache(maxsize=1024)
def _title(name: str, has_focus: bool, room: int) -> Parts:
    text = styles.ending(styles.literal(name, "bold underline" if has_focus else "bold"), room)
    return parts_of(styles.cut(text, room))


@lru_cache(maxsize=1024)
def _name(name: str, room: int) -> Parts:
    return parts_of(styles.cut(styles.literal(name, styles.PLACE), room))


@lru_cache(maxsize=4096)
def _background(between: str, arrow_style: str) -> Parts:
    text = Text(between)
    text.highlight_regex(_DRAWN, styles.DIM)
    if arrow_style:
        text.highlight_regex(_ARROW, f"not dim {arrow_style}")
    return parts_of(text)


def line(
    time: str, background: str, pieces: Iterable[Piece] = (), time_style: str = "", arrow_style: str = ""
) -> Parts:
    """The pieces, from left to right, cover the background."""
    parts, column = [(time.ljust(TIME_WIDTH), time_style)], 0
    for start, piece in pieces:
        if start > column:
            parts += _background(background[column:start].ljust(start - column), arrow_style)
            column = start
        parts += piece
        column += width_of(piece)
    return (*parts, *_background(background[column:], arrow_style))


def skipped_count(count: int) -> Parts:
    if count < 10_000:
        short = f"+{count}"
    elif count < 1_000_000:
        short = f"+{count // 1000}k"
    else:
        short = f"+{count // 1_000_000}M"
    return ((short.rjust(EDGE_WIDTH), styles.DIM),)


@dataclass(frozen=True, slots=True)
class Cell:
    """A row's text, before it has a place."""

    mark: Part
    name: str  # of its lane
    paragraphs: Sequence[tuple[Text, int]]  # each with the most lines that it may take

    def placed(self, grid: Grid, lane: int, console: Console, is_cursor: bool = False) -> list[list[Piece]]:
        name, (symbol, mark_style) = _name(self.name, grid.width // 3), self.mark
        room = grid.room_for(lane, max([cells_in(text.plain) for text, _ in self.paragraphs]), width_of(name))
        texts = [
            parts_of(each) for text, most in self.paragraphs for each in styles.wrapped(text, console, room.width, most)
        ]
        if is_cursor:
            texts[0] = tuple((text, layered(style, styles.CURSOR)) for text, style in texts[0])
        # The blanks keep the text off the bars that it runs up to.
        before, lines = " " * (room.start > 0), []
        for parts in texts:
            after = " " * (room.start + width_of(parts) < grid.width)
            lines.append([(room.start - len(before), ((before, ""), *parts, (after, "")))])
        if room.side is Side.RIGHT:
            lines[0].insert(0, (grid.starts[lane], (self.mark,)))
        elif room.side is Side.LEFT:
            lines[0].append((grid.starts[lane], (self.mark,)))
        else:
            lines[0].insert(0, (0, (*name, (after_a_name(symbol), mark_style))))
        return lines


@dataclass(frozen=True, slots=True)
class CellStyle:
    """How the text of a row is fitted into the timeline."""

    highlight: re.Pattern[str] | None = None
    shift: int = 0  # characters scrolled off to the left
    most_lines: int = 1

    def cell(self, view: RowView, run: tuple[int, RunSummary] | None, tag: Text | None, width: int) -> Cell:
        text = one_liners.summary(view, run, self.shift + 2 * width * self.most_lines)
        self.mark_matches(text, styles.MATCH)
        text = text[self.shift :] if self.shift else text
        return Cell(one_liners.mark(view), visible(str(view.lane)), [(tag + text if tag else text, self.most_lines)])

    def mark_matches(self, text: Text, style: str) -> None:
        if self.highlight:
            text.highlight_regex(self.highlight, style)

    def on_cursor(self, piece: Piece) -> Piece:
        """The cursor's own style would hide the matches."""
        if not self.highlight:
            return piece
        text = text_of(piece[1])
        self.mark_matches(text, styles.MATCH_ON_CURSOR)
        return piece[0], parts_of(text)
