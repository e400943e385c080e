"""Search as you type: the nearest match at once, and then the count of all."""

from collections.abc import Callable
from dataclasses import replace

from tracelens.errors import TracelensError
from tracelens.index.arrays import Integers
from tracelens.index.stream import Row
from tracelens.scan.search import Search
from tracelens.storage.history import History
from tracelens.tui.keys import key
from tracelens.tui.prompt import Prompt
from tracelens.tui.timeline.core import TimelineCore
from tracelens.views.jump_targets import beyond


class Searching:
    def __init__(self, screen: TimelineCore) -> None:
        self._screen, self._history = screen, History("search")
        self.search: Search | None = None
        self._matches: Integers | None = None  # None until they are all known
        self._when_counted: Callable[[], None] | None = None
        screen.on_new_timeline.append(lambda: self._count(quiet=True))

    @property
    def status(self) -> str:
        if self.search is None or self._matches is None:
            return "counting…" if self._screen.background.is_running("count") else ""
        at = int(self._matches.searchsorted(self._screen.lanes.cursor))
        if at < len(self._matches) and self._matches[at] == self._screen.lanes.cursor:
            return f"{at + 1:,} of {len(self._matches):,}"
        return (
            f"{len(self._matches):,} rows" if len(self._matches) > 1 else "1 row" if len(self._matches) else "no match"
        )

    def use(self, search: Search | None) -> None:
        lanes = self._screen.lanes
        self.search, self._matches, self._when_counted = search, None, None
        lanes.cell_style = replace(lanes.cell_style, highlight=search.regex if search else None)
        self._screen.background.cancel("count", "jump")

    def _count(self, quiet: bool = False) -> None:
        def counted(matches: Integers) -> None:
            self._matches, waiting, self._when_counted = matches, self._when_counted, None
            if waiting:
                waiting()
            self._screen.redraw()

        search, jump_targets, self._matches = self.search, self._screen.jump_targets, None
        if search:
            self._screen.background.start(
                "count", lambda report: jump_targets.matches(search, report), counted, quiet=quiet
            )

    def _find(self, start: int, step: int, go: Callable[[int], None]) -> None:
        """From `start` itself on, going round the end."""
        screen, search, jump_targets = self._screen, self.search, self._screen.jump_targets

        def among_all() -> None:
            if self._matches is None or not len(self._matches):
                within = " that the filter and the lanes leave" * (
                    screen.timeline_view.settings != type(screen.timeline_view.settings)()
                )
                screen.say(f"Nothing matches /{search and search.pattern}/ in the rows{within}.")
            elif (position := next(beyond(self._matches, start - step, step), None)) is None:
                go(int(self._matches[0 if step > 0 else -1]))
                screen.say("The search went round the end.", "")
            else:
                go(position)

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
            screen.background.start(
                "jump", lambda report: jump_targets.match_nearby(search, start, step, report), nearby
            )

    @key("search", "/", "search by regex as you type; case counts only with a capital", hint="search")
    def ask(self) -> None:
        screen, lanes, earlier = self._screen, self._screen.lanes, self.search
        origin, folds = screen.here().row, set(lanes.folding.exceptions)

        def back_to_origin() -> None:
            lanes.folding.exceptions = set(folds)
            corpus = screen.investigation.corpus
            row: Row | None = origin if corpus.ids.has(origin) else corpus.same_row(origin)
            if row and (position := screen.timeline_view.position_near(row)) is not None:
                lanes.jump(position)

        def changed(pattern: str) -> None:
            back_to_origin()
            try:
                self.use(Search(pattern) if pattern else None)
            except TracelensError:
                self.use(None)  # it may be only half typed
            self._find(lanes.cursor, 1, lambda position: lanes.jump(position, unfold=True))

        def answered(pattern: str) -> None:
            if not pattern:
                self.use(earlier)
                self.next_match(1)
                return
            Search(pattern)
            screen.behind, screen.ahead = [*screen.behind, *filter(screen.investigation.corpus.ids.has, [origin])], []
            if self._matches is not None and not len(self._matches):
                self._find(lanes.cursor, 1, screen.jump)

        def cancelled() -> None:
            self.use(None)
            back_to_origin()

        screen.ask(Prompt("/", answered, history=self._history, on_change=changed, on_cancel=cancelled))

    @key("next-match", "n", "the next match", 1, hint=lambda part: part.search and "next match")
    @key("previous-match", "N", "the previous match", -1)
    def next_match(self, step: int) -> None:
        if self.search is None:
            raise TracelensError(f"No search yet: press {self._screen.key_name('search')} first.")
        self._find(self._screen.lanes.cursor + step, step, self._screen.jump)
