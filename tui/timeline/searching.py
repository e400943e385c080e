"""Search as you type: the nearest match at once, and then the count of all."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from tracelens.errors import SlowPatternError, TracelensError
from tracelens.progress import Reporter
from tracelens.tui.keys import key
from tracelens.tui.prompt import Prompt
from tracelens.tui.timeline.core import TimelineCore
from tracelens.views.matches import Matches, search_for
from tracelens.views.names import Integers, Search
from tracelens.views.prompts import history_of
from tracelens.views.timeline_view import ViewSettings

_RETRY_SECONDS = 0.2
_Result = TypeVar("_Result")


class Searching:
    def __init__(self, screen: TimelineCore) -> None:
        self._screen, self._history = screen, history_of("search")
        self.search: Search | None = None
        self._matches: Matches | None = None  # None until they are all known
        self._when_counted: Callable[[], None] | None = None
        self._prompt: Prompt | None = None
        screen.on_new_timeline.append(lambda: self._count(quiet=True))
        screen.investigation.survive_slow_patterns(lambda problem: screen.call_later(self._tell, problem))

    def _tell(self, problem: str) -> None:
        """It is said only once, so it waits until no prompt or other screen hides it."""
        if self._screen.prompt or not self._screen.is_active:
            self._screen.set_timer(_RETRY_SECONDS, partial(self._tell, problem))
        else:
            self._screen.say(problem)

    @property
    def status(self) -> str:
        if self.search is None or self._matches is None:
            return "counting…" if self._screen.background.is_running("count") else ""
        return self._matches.status(self._screen.lanes.cursor)

    def use(self, search: Search | None) -> None:
        lanes = self._screen.lanes
        self.search, self._matches, self._when_counted = search, None, None
        lanes.cell_style = replace(lanes.cell_style, highlight=search.highlighter if search else None)
        self._screen.background.cancel("count", "jump")

    def _start(
        self, name: str, work: Callable[[Reporter], _Result], done: Callable[[_Result], None], quiet: bool = False
    ) -> None:
        """Work with the search's pattern, which may turn out to take too long."""

        def attempt(report: Reporter) -> Callable[[], None]:
            try:
                return partial(done, work(report))
            except SlowPatternError as error:
                return partial(self._give_up, str(error))

        self._screen.background.start(name, attempt, lambda finish: finish(), quiet=quiet)

    def _give_up(self, problem: str) -> None:
        self.use(None)
        if self._prompt and self._screen.prompt is self._prompt:
            self._prompt.problem = problem, None
            self._screen.redraw()
        else:
            self._screen.say(problem)

    def _count(self, quiet: bool = False) -> None:
        def counted(positions: Integers) -> None:
            self._matches = Matches(positions)
            waiting, self._when_counted = self._when_counted, None
            if waiting:
                waiting()
            self._screen.redraw()

        search, jump_targets, self._matches = self.search, self._screen.jump_targets, None
        if search:
            self._start("count", lambda report: jump_targets.matches(search, report), counted, quiet)

    def _find(self, start: int, step: int, go: Callable[[int], None]) -> None:
        """From `start` itself on, going round the end."""
        screen, search, jump_targets = self._screen, self.search, self._screen.jump_targets

        def among_all() -> None:
            if self._matches is None or not len(self._matches):
                within = ""
                if screen.timeline_view.settings != ViewSettings():
                    within = " that the filter and the lanes leave"
                screen.say(f"Nothing matches /{search and search.pattern}/ in the rows{within}{screen.so_far}.")
                return
            position, went_round = self._matches.next_from(start, step)
            go(position)
            if went_round:
                screen.say("The search went round the end.", "")

        def nearby(position: int | None) -> None:
            self._when_counted = among_all if position is None else None
            if position is not None:
                go(position)
            if self._matches is not None and position is None:
                among_all()
            elif self._matches is None and not screen.background.is_running("count"):
                self._count()
            screen.redraw()

        if self._matches is not None:
            among_all()
        elif search:
            self._start("jump", lambda report: jump_targets.match_nearby(search, start, step, report), nearby)

    @key("search", "/", "search by regex as you type; case counts only with a capital", hint="search")
    def ask(self) -> None:
        screen, lanes, earlier = self._screen, self._screen.lanes, self.search
        origin, folds = screen.here().row, set(lanes.folding.exceptions)

        def back_to_origin() -> None:
            lanes.folding.exceptions = set(folds)
            row = screen.investigation.own_row(origin)
            if row and (position := screen.timeline_view.position_near(row)) is not None:
                lanes.jump(position)

        def changed(pattern: str) -> None:
            back_to_origin()
            try:
                self.use(search_for(pattern))
            except TracelensError:
                self.use(None)  # it may be only half typed
            self._find(lanes.cursor, 1, lambda position: lanes.jump(position, unfold=True))

        def answered(pattern: str) -> None:
            if not pattern:
                self.use(earlier)
                self.next_match(1)
                return
            search_for(pattern)  # a wrong pattern raises, which keeps the prompt open
            if prompt.problem:
                raise TracelensError(prompt.problem[0])  # it has taken too long
            if screen.investigation.has_row(origin):
                screen.behind.append(origin)
            screen.ahead = []
            if self._matches is not None and not len(self._matches):
                self._find(lanes.cursor, 1, screen.jump)

        def cancelled() -> None:
            self.use(None)
            back_to_origin()

        prompt = self._prompt = Prompt("/", answered, history=self._history, on_change=changed, on_cancel=cancelled)
        screen.ask(prompt)

    @key("next-match", "n", "go to the next match of the search", 1, hint=lambda part: part.search and "next match")
    @key("previous-match", "N", "go to the previous match of the search", -1)
    def next_match(self, step: int) -> None:
        if self.search is None:
            raise TracelensError(f"No search yet: press {self._screen.key_name('search')} first.")
        self._find(self._screen.lanes.cursor + step, step, self._screen.jump)
