"""What the lists of findings, jobs and nodes share: columns that fit, an order, and words that narrow them."""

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
_NARROWEST_CELL = 8
_MEASURED_ROWS = 2000


@dataclass(frozen=True)
class Layout:
    gives_way: tuple[str, ...] = ()  # the columns that a narrow screen loses, in this order
    shrinks: str = ""  # the column that is cut before any is lost
    alarm: str = ""  # the column that is red for an item in trouble
    room_for_last: int = 32
    widest_cell: int = 19


class ListScreen(BaseScreen, Generic[_Item]):
    LAYOUT = Layout()

    def __init__(self, table: Table[_Item]) -> None:
        super().__init__()
        self.table = table
        self.pane = self._list = CursorList(len(table.listed), self._draw_item)

    def title_text(self) -> str:
        raise NotImplementedError

    def is_in_trouble(self, item: _Item) -> bool:
        raise NotImplementedError

    def compose_body(self) -> ComposeResult:
        yield title_line(self._title)
        yield Lines(self._draw_heading, name="strip")
        yield self._list

    def _title(self) -> str:
        return f"[{self.table.words}] {self.title_text()}" if self.table.words else self.title_text()

    @cached_property
    def _widths(self) -> dict[str, int]:
        items = self.table.items
        rows = [self.table.cells(item) for item in items[:: len(items) // _MEASURED_ROWS + 1]]
        rows += map(self.table.cells, items[-1:])
        return {
            name: max([len(name) + 1, *(min(cell_len(row[at]), self.LAYOUT.widest_cell) for row in rows)])
            for at, name in enumerate(self.table.columns[:-1])
        }

    def _shown_widths(self, width: int) -> dict[str, int]:
        widths = dict(self._widths)
        if name := self.LAYOUT.shrinks:
            excess = sum(widths.values()) + len(widths) + self.LAYOUT.room_for_last - width
            widths[name] = min(widths[name], max(widths[name] - excess, _NARROWEST_CELL))
        for name in self.LAYOUT.gives_way:
            if name != self.table.order and sum(widths.values()) + len(widths) + self.LAYOUT.room_for_last > width:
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

    def relist(self, **changes: Any) -> None:
        self.table.arrange(**changes)
        self._list.reset(len(self.table.listed), 0)

    @property
    def way_back(self) -> str:
        return "unfilter" if self.table.words else "back"

    def back(self) -> None:
        if self.table.words:
            self.relist(words="")
        else:
            super().back()

    @key("narrow-table", "/,f", "list only the rows with these words, or with a column's, as in host:n1", hint="narrow")
    def narrow(self) -> None:
        before = self.table.words
        self.ask(
            Prompt(
                "/",
                lambda _: None,
                before,
                on_change=lambda words: self.relist(words=words),
                on_cancel=lambda: self.relist(words=before),
            )
        )

    @key("sort", "s", "sort the list by the next column", hint="sort")
    def sort(self) -> None:
        columns = self.table.columns
        self.relist(order=columns[(columns.index(self.table.order) + 1) % len(columns)])

    @key("reverse-sort", "r", "reverse the order of the list", hint="reverse")
    def reverse(self) -> None:
        self.relist(is_reversed=not self.table.is_reversed)
