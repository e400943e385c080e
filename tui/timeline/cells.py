"""How the lines of the timeline are drawn."""

import re
from dataclasses import dataclass

from rich.console import Console
from rich.text import Span, Text

from tracelens.tui import one_liners, styles
from tracelens.views.names import Lane
from tracelens.views.rows import RowView
from tracelens.views.runs import RunSummary

TIME_WIDTH = 11
EDGE_WIDTH = 6
_LANE_WIDTH = 34  # the least that is worth reading, though two lanes always stand side by side
_FOCUS_WEIGHT = 1.5


def lanes_that_fit(width: int) -> int:
    return max((width - TIME_WIDTH - EDGE_WIDTH) // _LANE_WIDTH, 2)


@dataclass(frozen=True, slots=True)
class Columns:
    lanes: tuple[Lane, ...]  # none where they are merged
    widths: tuple[int, ...]  # with one more, for the count of skipped rows, where lanes are off the screen
    off_screen: tuple[int, int] = (0, 0)

    @classmethod
    def side_by_side(cls, lanes: list[Lane], focus: Lane | None, off_screen: tuple[int, int], width: int) -> "Columns":
        edge = [EDGE_WIDTH - 1] * any(off_screen)
        room = max(width - TIME_WIDTH - len(lanes) - EDGE_WIDTH * len(edge), 2 * len(lanes))
        narrow = int(room / (len(lanes) - 1 + _FOCUS_WEIGHT))
        wide = room - narrow * (len(lanes) - 1)
        return cls(tuple(lanes), (*(wide if lane == focus else narrow for lane in lanes), *edge), off_screen)

    @classmethod
    def merged(cls, width: int) -> "Columns":
        return cls((), (max(width - TIME_WIDTH - 1, 2),))

    def line(self, time: str, cells: dict[int, Text], bar: str = "│", time_style: str = "") -> Text:
        # Rich's own way of joining texts takes most of the time that a page has.
        plain, spans = time.ljust(TIME_WIDTH), [Span(0, TIME_WIDTH, time_style)] * bool(time_style)
        for number, width in enumerate(self.widths):
            spans.append(Span(len(plain), len(plain) + 1, styles.DIM))
            plain += bar
            if number in cells:
                cell = styles.fitted(cells[number], width)
                spans += (
                    span.move(len(plain))
                    for span in (*[Span(0, len(cell), cell.style)] * bool(cell.style), *cell.spans)
                )
            plain += cell.plain if number in cells else " " * width
        return Text(plain, spans=spans, end="")

    def heading(self, day: str, focus: Lane | None, pinned: list[Lane], merged_title: str) -> Text:
        titles = [
            styles.literal(f"{'^' if lane in pinned else ' '}{lane}", "bold underline" if lane == focus else "bold")
            for lane in self.lanes
        ] or [Text(f" {merged_title}", "bold")]
        titles = [styles.ending(title, width) for title, width in zip(titles, self.widths, strict=False)]
        left, right = self.off_screen
        if left or right:
            first = min(sum(lane in pinned for lane in self.lanes), len(titles) - 1)
            titles[first] = Text.assemble((f"‹{left}" * bool(left), styles.KEY), titles[first])
            titles.append(Text(f"{right}›".rjust(EDGE_WIDTH - 1) * bool(right), styles.KEY))
        return self.line(day, dict(enumerate(titles)), time_style="bold")


def skipped_count(count: int) -> Text:
    if count < 10_000:
        short = f"+{count}"
    elif count < 1_000_000:
        short = f"+{count // 1000}k"
    else:
        short = f"+{count // 1_000_000}M"
    return Text(short.rjust(EDGE_WIDTH - 1), styles.DIM)


@dataclass(frozen=True, slots=True)
class CellStyle:
    """How the text of a row is fitted into its lane."""

    highlight: re.Pattern[str] | None = None
    shift: int = 0  # characters scrolled off to the left
    most_lines: int = 1

    def lines(
        self, view: RowView, run: tuple[int, RunSummary] | None, tag: Text, width: int, console: Console
    ) -> list[Text]:
        width = max(width - tag.cell_len, 2)
        text = one_liners.summary(view, run, self.shift + 2 * width * self.most_lines)
        if self.highlight:
            text.highlight_regex(self.highlight, styles.MATCH)
        text = text[self.shift :] if self.shift else text
        wrapped = list(text.wrap(console, width)) if self.most_lines > 1 else []
        first, *rest = wrapped[: self.most_lines] or [text]
        if len(wrapped) > self.most_lines:
            rest[-1].append(" …")
        return [
            Text.assemble(tag, first) if tag else first,
            *(Text.assemble(" " * tag.cell_len, line) for line in rest),
        ]
