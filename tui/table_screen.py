"""What the screens of jobs and nodes share: a list with a few lines on the row under the cursor."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from rich.text import Text
from textual.app import ComposeResult

from tracelens.tui import styles
from tracelens.tui.keys import key
from tracelens.tui.lines import Lines
from tracelens.tui.list_screen import ListScreen

_Item = TypeVar("_Item")


class TableScreen(ListScreen[_Item]):
    FIRST_HINTS: ClassVar[tuple[str, ...]] = (
        "open-entry",
        "narrow-table",
        "sort",
        "count-by-user",
        "count-by-node",
        "count-by-cause",
    )

    def detail_lines(self, item: _Item) -> Sequence[str]:
        """The first is the title of the pane."""
        raise NotImplementedError

    def open_item(self, item: _Item) -> None:
        raise NotImplementedError

    def compose_body(self) -> ComposeResult:
        yield from super().compose_body()
        yield Lines(self._draw_detail, name="frame-detail")

    def _draw_detail(self, width: int, _height: int) -> list[Text]:
        if not self.table.listed:
            return [styles.rule(Text("no row has these words" if self.table.words else "there is none"), width)]
        title, *lines = self.detail_lines(self.table.listed[self._list.cursor])
        wrapped = (part for line in lines for part in styles.paragraph(line).wrap(self.app.console, width))
        return [styles.rule(styles.literal(title), width), *wrapped]

    @key("open-entry", "enter", "open what is behind this line of the table", hint="open")
    def open_current(self) -> None:
        if self.table.listed:
            self.open_item(self.table.listed[self._list.cursor])
