"""The result of an SQL query."""

from collections.abc import Callable, Sequence

from tracelens.errors import TracelensError
from tracelens.export.sql.querying import Answer, cell_of
from tracelens.tui.keys import key
from tracelens.tui.list_screen import Layout
from tracelens.tui.table_screen import TableScreen
from tracelens.views.table import Table
from tracelens.views.text import counted

_LONGEST_CELL = 2000


def _number(value: object) -> float:
    return float(value) if hasattr(value, "__float__") else float("-inf")


class ResultScreen(TableScreen[int]):
    """Its items are the numbers of the rows."""

    FIRST_HINTS = ("open-entry", "sql", "narrow-table", "sort")

    def __init__(self, answer: Answer, go_to: Callable[[str, int], None], ask_again: Callable[[], None]) -> None:
        rows, names = answer.rows, answer.names

        def cells(at: int) -> list[str]:
            return [str(at + 1), *(cell_of(value)[:_LONGEST_CELL] for value in rows[at])]

        def numbers_in(column: int) -> Callable[[int], float]:
            return lambda at: _number(rows[at][column])

        numeric = (at for at in range(len(names)) if any(hasattr(row[at], "__float__") for row in rows))
        super().__init__(Table(range(len(rows)), ("#", *names), cells, {names[at]: numbers_in(at) for at in numeric}))
        # A narrow screen keeps the first columns and the last. The pane below has them all.
        self.LAYOUT = Layout(gives_way=tuple(reversed(names[1:-1])), room_for_last=24, widest_cell=32)
        self._answer, self._go_to, self._ask_again = answer, go_to, ask_again

    def title_text(self) -> str:
        rows = counted(len(self.table.listed), "row")
        return f"{'the first ' * self._answer.is_cut}{rows} of {self._answer.query}"

    def detail_lines(self, item: int) -> Sequence[str]:
        pairs = zip(self._answer.names, self.table.cells(item)[1:], strict=True)
        return [f"row {item + 1}", " · ".join(f"{name}: {cell}" for name, cell in pairs)]

    def is_in_trouble(self, item: int) -> bool:
        return False

    def open_item(self, item: int) -> None:
        values = dict(zip(map(str.lower, self._answer.names), self._answer.rows[item], strict=True))
        file, line = values.get("file"), values.get("line")
        if not isinstance(file, str) or not isinstance(line, int):
            raise TracelensError("To go to a row, select its file and line too.")
        self._go_to(file, line)

    @key("sql", ";", "change the query", hint="query")
    def change_query(self) -> None:
        self.app.pop_screen()
        self._ask_again()
