"""The filter bar, and the keys that change the filter."""

from dataclasses import replace

from tracelens.errors import TracelensError
from tracelens.options import Selection
from tracelens.tui.choice_screen import ChoiceScreen
from tracelens.tui.keys import key
from tracelens.tui.prompt import Prompt
from tracelens.tui.timeline.core import TimelineCore
from tracelens.views.filter_terms import terms_for
from tracelens.views.filters import filter_with_term, with_filter
from tracelens.views.prompts import history_of

_CRIB = "host:n[1-8] node: user: job: daemon: level>=warning signal: time: /re/ or not ()"


class Filtering:
    def __init__(self, screen: TimelineCore) -> None:
        self._screen, self._history = screen, history_of("filter")
        self.earlier: list[Selection] = []
        self._was_a_story: dict[Selection, bool] = {}

    @property
    def _selection(self) -> Selection:
        return self._screen.settings.selection

    def select(self, selection: Selection) -> None:
        screen = self._screen
        if selection != self._selection:
            self.earlier = [*self.earlier, screen.timeline_view.settings.selection]
            self._was_a_story[self.earlier[-1]] = screen.lanes.story is not None
            self.forget(selection)
            screen.change_settings(replace(screen.settings, selection=selection))

    def forget(self, reached: Selection) -> None:
        """There is no going back through filters that led in a circle."""
        if reached in self.earlier:
            del self.earlier[self.earlier.index(reached) :]

    def undo(self) -> None:
        screen, selection = self._screen, self.earlier.pop()

        def restore_the_story() -> None:
            if self._was_a_story[selection] and screen.tell_story():
                screen.redraw()

        screen.change_settings(replace(screen.settings, selection=selection), restore_the_story)

    def _filter_by(self, text: str) -> None:
        self.select(with_filter(self._selection, text))

    @key("filter", "f", "filter the rows; an empty filter shows all again", hint="filter")
    def ask(self) -> None:
        where = self._selection.where
        self._screen.ask(Prompt("filter: ", self._filter_by, f"{where} " if where else "", _CRIB, self._history))

    @key("filter-in", "i", "keep only rows like this one: its host, daemon, job, message and so on", "")
    @key("filter-out", "x", "hide rows like this one", "not ")
    def by_this_row(self, negation: str) -> None:
        def choose(number: int) -> None:
            text = filter_with_term(self._selection, negation + terms[number])
            self._history.add(text)
            self._filter_by(text)

        terms = terms_for(self._screen.here())
        self._screen.app.push_screen(
            ChoiceScreen("hide the rows with" if negation else "keep only the rows with", terms, choose)
        )

    @key(
        "more-context",
        "+,=",
        "show more rows around each that the filter keeps",
        1,
        hint=lambda part: part._selection.where and "context",
    )
    @key("less-context", "-", "show fewer rows around each that the filter keeps", -1)
    def change_context(self, step: int) -> None:
        selection = replace(self._selection, context=max(self._selection.context + step, 0))
        if replace(selection, context=0) == Selection():
            raise TracelensError(
                f"Context is for a filter, and there is none: {self._screen.key_name('filter')} sets one."
            )
        self._screen.change_settings(replace(self._screen.settings, selection=selection))

    def _job_here(self) -> str | None:
        """That of the row, or of the finding that the row is evidence for."""
        view, finding = self._screen.lanes.current, self._screen.finding
        if view is None:
            return None
        if view.job:
            return view.job
        return finding.job if finding and view.row in self._screen.lanes.evidence else None

    def _job_hint(self) -> str | None:
        if self._selection.job:
            return "all jobs"
        return "this job" if self._job_here() else None

    @key("job", "J", "show only this row's job on every host, or all rows again", hint=_job_hint)
    def toggle_job(self) -> None:
        job = None if self._selection.job else self._job_here()
        if job == self._selection.job or (job and job[0] not in "0123456789ƒ"):
            raise TracelensError("This row belongs to no job that the logs name.")
        self.select(replace(self._selection, job=job))
