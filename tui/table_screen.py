"""What the screens of jobs and nodes share: columns that fit the width, an order, and words that narrow the list."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult

from tracelens.tui import styles
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.keys import key
from tracelens.tui.lines import CursorList, Lines, title_line
from tracelens.tui.prompt import Prompt
from tracelens.views.table import Table

_Item = TypeVar("_Item")
_WIDEST_CELL = 19
_ROOM_FOR_LAST = 32
_MEASURED_ROWS = 2000


@dataclass(frozen=True)
class Layout:
    gives_way: tuple[str, ...] = ()  # the columns that a narrow screen loses, in this order
    alarm: str = ""  # the column that is red for an item in trouble


class TableScreen(BaseScreen, Generic[_Item]):
    FIRST_HINTS = ("open-entry", "narrow-table", "sort", "count-by-user", "count-by-node", "count-by-cause")
    LAYOUT = Layout()

    def __init__(self, table: Table[_Item]) -> None:
        super().__init__()
        self.table = table
        self.pane = self._list = CursorList(len(table.listed), self._draw_item)

    def title_text(self) -> str:
        raise NotImplementedError

    def detail_lines(self, item: _Item) -> Sequence[str]:
        """The first is the title of the pane."""
        raise NotImplementedError

    def is_in_trouble(self, item: _Item) -> bool:
        raise NotImplementedError

    def open_item(self, item: _Item) -> None:
        raise NotImplementedError

    def compose_body(self) -> ComposeResult:
        yield title_line(self._title)
        yield Lines(self._draw_heading, name="strip")
        yield self._list
        yield Lines(self._draw_detail, name="frame-detail")

    def _title(self) -> str:
        return f"[{self.table.words}] {self.title_text()}" if self.table.words else self.title_text()

    @cached_property
    def _widths(self) -> dict[str, int]:
        items = self.table.items
        rows = [self.table.cells(item) for item in items[:: len(items) // _MEASURED_ROWS + 1]]
        rows += map(self.table.cells, items[-1:])
        return {
            name: max([len(name) + 1, *(min(cell_len(row[at]), _WIDEST_CELL) for row in rows)])
            for at, name in enumerate(self.table.columns[:-1])
        }

    def _shown_widths(self, width: int) -> dict[str, int]:
        widths = dict(self._widths)
        for name in self.LAYOUT.gives_way:
            if name != self.table.order and sum(widths.values()) + len(widths) + _ROOM_FOR_LAST > width:
                del widths[name]
        return widths

    def _line(self, cells: Sequence[str], width: int, alarm: str = "") -> Text:
        widths, line = self._shown_widths(width), Text()
        for name, cell in zip(self.table.columns, cells, strict=True):
            if name in widths:
                line.append_text(
                    styles.fitted(styles.literal(cell, styles.ALARM if name == alarm else ""), widths[name])
                )
                line.append(" ")
        return line.append_text(styles.literal(cells[-1]))

    def _draw_heading(self, width: int, _height: int) -> list[Text]:
        arrow = "↓" if self.table.is_reversed else "↑"
        line = self._line([name + arrow if name == self.table.order else name for name in self.table.columns], width)
        line.stylize(styles.TITLE)
        return [line]

    def _draw_item(self, number: int, width: int) -> list[Text]:
        item = self.table.listed[number]
        return [self._line(self.table.cells(item), width, self.LAYOUT.alarm if self.is_in_trouble(item) else "")]

    def _draw_detail(self, width: int, _height: int) -> list[Text]:
        if not self.table.listed:
            return [styles.rule(Text("no row has these words" if self.table.words else "there is none"), width)]
        title, *lines = self.detail_lines(self.table.listed[self._list.cursor])
        wrapped = (part for line in lines for part in styles.paragraph(line).wrap(self.app.console, width))
        return [styles.rule(styles.literal(title), width), *wrapped]

    def _relist(self, **changes: Any) -> None:
        self.table.arrange(**changes)
        self._list.reset(len(self.table.listed), 0)

    @key("open-entry", "enter", "a job's life, a node's history, or the jobs behind a count", hint="open")
    def open_current(self) -> None:
        if self.table.listed:
            self.open_item(self.table.listed[self._list.cursor])

    @key("narrow-table", "/,f", "list only the rows with these words, or with user:u1 or state:failed", hint="narrow")
    def narrow(self) -> None:
        before = self.table.words
        self.ask(
            Prompt(
                "/",
                lambda _: None,
                before,
                on_change=lambda words: self._relist(words=words),
                on_cancel=lambda: self._relist(words=before),
            )
        )

    @key("sort", "s", "sort by the next column", hint="sort")
    def sort(self) -> None:
        columns = self.table.columns
        self._relist(order=columns[(columns.index(self.table.order) + 1) % len(columns)])

    @key("reverse-sort", "r", "reverse the order", hint="reverse")
    def reverse(self) -> None:
        self._relist(is_reversed=not self.table.is_reversed)
