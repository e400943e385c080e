"""All marks and notes of the bundle."""

from collections.abc import Callable, Iterable

from rich.text import Text
from textual.app import ComposeResult

from tracelens.errors import TracelensError
from tracelens.tui import styles
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.keys import key
from tracelens.tui.lines import CursorList, title_line
from tracelens.tui.noting import ask_for_note, remove_note
from tracelens.views.names import Row
from tracelens.views.notebook import Note, Notebook
from tracelens.views.text import counted


class MarksScreen(BaseScreen):
    def __init__(self, notebook: Notebook, go_to: Callable[[Row, int | None], None], is_partial: bool) -> None:
        super().__init__()
        self._mode = "[partial] " if is_partial else ""
        self._notebook, self._go_to = notebook, go_to
        self._notes = notebook.in_time_order()
        self.pane = self._list = CursorList(len(self._notes), self._draw_note)

    def compose_body(self) -> ComposeResult:
        yield title_line(lambda: self._mode + counted(len(self._notes), "mark"))
        yield self._list

    def redraw(self) -> None:
        self._notes = self._notebook.in_time_order()
        self._list.count = len(self._notes)
        self._list.step(0)
        super().redraw()

    def _draw_note(self, number: int, width: int) -> list[Text]:
        note = self._notes[number]
        quote = Text.assemble(styles.literal(f"{note.place}  ", styles.PLACE), styles.literal(note.quote))
        words: Iterable[Text] = (
            styles.paragraph(note.text, styles.NOTE).wrap(self.app.console, max(width - 4, 10)) if note.text else []
        )
        return [quote, *(Text.assemble("    ", line) for line in words)]

    def _current(self) -> Note:
        if not self._notes:
            raise TracelensError("No mark is left.")
        return self._notes[self._list.cursor]

    def _row(self) -> Row:
        if (row := self._current().row) is None:
            raise TracelensError("That line is no longer in its file.")
        return row

    @key("to-mark", "enter", "go to the mark's row or frame", hint="go there")
    def go(self) -> None:
        row = self._row()
        self.back()
        self._go_to(row, self._current().frame)

    @key("edit-note", "A", "change the mark's note", hint="note")
    def edit(self) -> None:
        ask_for_note(self, lambda: self._notebook, self._row(), self._current().frame)

    @key("remove-mark", "x,delete", "remove the mark and its note", hint="remove")
    def remove_mark(self) -> None:
        remove_note(self, self._notebook, self._current())
