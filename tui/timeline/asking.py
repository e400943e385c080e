"""The keys that ask the logs what is new, which statement printed a row, and anything in SQL."""

from functools import partial

from tracelens.errors import TracelensError
from tracelens.export.sql.querying import Answer, answer_to
from tracelens.tui.keys import key
from tracelens.tui.prompt import Prompt
from tracelens.tui.result_screen import ResultScreen
from tracelens.tui.statement_screen import open_statement
from tracelens.tui.timeline.core import TimelineCore
from tracelens.tui.timeline.filtering import Filtering
from tracelens.views.filters import filter_with_term, term_for_news, with_filter
from tracelens.views.prompts import history_of

_CRIB = "select … from events, jobs, nodes, findings, signals, frames, messages"


class Asking:
    def __init__(self, screen: TimelineCore, filtering: Filtering) -> None:
        self._screen, self._filtering, self._history = screen, filtering, history_of("sql")
        self._query = ""  # the latest
        self._only_new: str | None = None  # the filter that its key last set

    @property
    def _shows_only_new(self) -> bool:
        is_set = self._only_new is not None and self._screen.settings.selection.where == self._only_new
        return is_set and bool(self._filtering.earlier)

    def _new_hint(self) -> str | None:
        finding = self._screen.finding
        if self._shows_only_new:
            return "all rows"
        return "what's new" if finding and finding.unexplained else None

    @key(
        "only-new",
        "r",
        "keep only the rows that are new or rare around the finding or this row, or all again",
        hint=_new_hint,
    )
    def toggle_new(self) -> None:
        screen = self._screen
        if self._shows_only_new:
            self._filtering.undo()
            return
        # Away from the finding's rows, the cursor says what the incident is.
        row, finding = screen.here().row, screen.finding
        anchor = finding.reason.row if finding and (screen.lanes.story or row in screen.lanes.evidence) else row
        self._only_new = text = filter_with_term(screen.settings.selection, term_for_news(anchor))
        screen.when_complete("new", lambda: self._filtering.select(with_filter(screen.settings.selection, text)))

    @key("statement", "K", "open the statement in the source that printed this row")
    def open_statement(self) -> None:
        open_statement(self._screen, self._screen.investigation, self._screen.here().row)

    @key("sql", ";", "run an SQL query, and show its result as a table")
    def ask_for_a_query(self) -> None:
        self._screen.ask(Prompt("sql: ", self._run, self._query, _CRIB, self._history, is_suggestion=True))

    def _ask_again(self, problem: str | None = None) -> None:
        prompt = Prompt("sql: ", self._run, self._query, _CRIB, self._history)
        prompt.problem = (problem.removeprefix("sql: "), None) if problem else None
        self._screen.ask(prompt)
        self._screen.redraw()

    def _run(self, text: str) -> None:
        screen, self._query = self._screen, text

        def show(answer: Answer | str) -> None:
            if isinstance(answer, str):
                self._ask_again(answer)
            else:
                screen.app.push_screen(ResultScreen(answer, self._go_to, self._ask_again))

        def start() -> None:
            screen.background.start("sql", partial(answer_to, text, screen.investigation), show)

        if text.strip():
            screen.when_complete("sql", start)

    def _go_to(self, file: str, line: int) -> None:
        screen = self._screen
        if (row := screen.investigation.corpus.row_at(file, line)) is None:
            raise TracelensError(f"The bundle has no row at {file}:{line}.")
        screen.app.pop_screen()
        screen.lanes.leave_story()
        screen.go_to(row)
