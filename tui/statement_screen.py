"""The statement that printed a row, with what each of its arguments was."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from tracelens.investigation import Investigation
from tracelens.tui import styles
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.editor import edit
from tracelens.tui.keys import key
from tracelens.tui.lines import Lines, title_line
from tracelens.tui.prompt import Prompt
from tracelens.tui.source_pane import SourcePane
from tracelens.views import message_rows, statement_rows
from tracelens.views.names import Row, Statement

_MESSAGE_LINES = 2


class StatementScreen(BaseScreen):
    def __init__(self, row: Row, statements: Sequence[Statement]) -> None:
        super().__init__()
        self._row, self._statements, self._number = row, statements, 0
        self.pane = self._source = SourcePane()
        self._values = Lines(lambda width, _: self._lines_above(width), name="values")

    def compose_body(self) -> ComposeResult:
        yield title_line(lambda: statement_rows.title(self._row, self._statements, self._number))
        yield self._values
        yield self._source

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def _lines_above(self, width: int) -> list[Text]:
        """They leave at least half of the screen to the source."""
        message = styles.paragraph(message_rows.message_of(self._row))
        lines = list(styles.wrapped(message, self.app.console, width, _MESSAGE_LINES))
        room = max(self.app.size.height // 2 - 2 - len(lines), 1)
        values = statement_rows.value_lines(self._statements[self._number], width, room)
        lines += (Text.assemble(styles.literal(name, styles.PLACE), styles.literal(value)) for name, value in values)
        return [*lines, styles.rule(Text("source"), width)]

    def redraw(self) -> None:
        self._values.styles.height = len(self._lines_above(self.app.size.width))
        self._source.show(statement_rows.location_of(self._statements, self._number), None)
        super().redraw()

    @key(
        "next-statement",
        "]",
        "go to the next statement that fits",
        1,
        hint=lambda screen: "next" if len(screen._statements) > 1 else None,
    )
    @key("previous-statement", "[", "go to the previous statement that fits", -1)
    def to_statement(self, step: int) -> None:
        self._number = (self._number + step) % len(self._statements)

    @key("edit", "e", "open $EDITOR at this line", hint="edit")
    def edit_source(self) -> None:
        statement = self._statements[self._number]
        if problem := edit(self.app, statement.path, statement.line):
            self.say(problem)


def open_statement(screen: BaseScreen, investigation: Investigation, row: Row) -> None:
    """It asks for a source tree if there is none, or if nothing in those fits."""

    def add(folder: str) -> None:
        if folder.strip():
            investigation.sources.add(folder)
            open_statement(screen, investigation, row)

    def show(statements: list[Statement]) -> None:
        if statements:
            screen.app.push_screen(StatementScreen(row, statements))
        else:
            crib = "No statement in the source fits. It may be another program's, or another version's."
            screen.ask(Prompt("another source folder: ", add, crib=crib))
            screen.redraw()

    if investigation.sources.has_roots:
        screen.background.start("statement", partial(investigation.statements, row), show)
    else:
        screen.ask(Prompt("source folder: ", add, crib="It is remembered for this bundle, and --source gives one too."))
