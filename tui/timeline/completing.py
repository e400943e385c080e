"""Puts each later reading of a bundle that is being opened in the place of the partial one on the screen."""

from collections.abc import Callable
from functools import partial

from tracelens.errors import TracelensError
from tracelens.progress import Progress, Reporter
from tracelens.tui.opening import Reading
from tracelens.tui.timeline.core import TimelineCore
from tracelens.views.timeline_view import TimelineView, ViewSettings

_LOOK_SECONDS = 0.2
_LONGEST_STAGE = 24


class Completing:
    def __init__(
        self, screen: TimelineCore, progress: Callable[[], Progress], take: Callable[[Reading, TimelineView], None]
    ) -> None:
        self._screen, self._progress, self._take = screen, progress, take
        self._next: Reading | None = None
        self._view: TimelineView | None = None  # of that reading

    @property
    def status(self) -> str:
        progress = self._progress()
        share = f" {100 * progress.done // progress.total}%" if progress.total > 1 else ""
        stage = progress.stage[:1].lower() + progress.stage[1:]
        # A stage may name a file.
        return f"partial: {stage if len(stage) <= _LONGEST_STAGE else stage.partition(' ')[0]}{share}"

    def watch(self) -> None:
        shown = self.status

        def look() -> None:
            nonlocal shown
            self._advance()
            if not self._screen.is_partial:
                timer.stop()
            elif shown != (status := self.status):
                shown = status
                self._screen.redraw()

        timer = self._screen.set_interval(_LOOK_SECONDS, look)

    def offer(self, reading: Reading) -> None:
        self._screen.background.cancel("reading")
        self._next, self._view = reading, reading.timeline_view
        self._advance()

    def _advance(self) -> None:
        screen, reading, view = self._screen, self._next, self._view
        if reading is None or view is None or screen.background.is_running("reading"):
            return
        # Another screen, a question, or work that a key started has rows of the reading that is on the screen.
        is_asking = screen.prompt is not None and screen.prompt.is_one_key
        if not (screen.is_mounted and screen.is_active) or is_asking or screen.is_at_work:
            return
        if view.settings == screen.settings:
            self._next = self._view = None
            self._take(reading, view)
        else:
            work = partial(self._view_with, reading, screen.settings)
            screen.background.start("reading", work, lambda finish: finish(), quiet=True)

    def _view_with(self, reading: Reading, settings: ViewSettings, report: Reporter) -> Callable[[], None]:
        """Returns what is then to be done on the screen's own thread."""
        try:
            return partial(self._use, reading.investigation.timeline_view(settings, report))
        except TracelensError as error:
            return partial(self._give_up_the_settings, reading, str(error))

    def _use(self, view: TimelineView) -> None:
        self._view = view
        self._advance()

    def _give_up_the_settings(self, reading: Reading, problem: str) -> None:
        """A filter that a part could bear may be too slow for the whole."""
        self._screen.settings = reading.timeline_view.settings
        self._use(reading.timeline_view)
        self._screen.say(problem)
