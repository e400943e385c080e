"""Reads the bundle again, and says when a file has changed under the timeline."""

from tracelens.investigation import Investigation
from tracelens.progress import Reporter
from tracelens.tui.keys import key
from tracelens.tui.timeline.core import TimelineCore
from tracelens.views.timeline_view import TimelineView

_LOOK_SECONDS = 1.0


class Reloading:
    def __init__(self, screen: TimelineCore) -> None:
        self._screen = screen
        self._told: set[str] = set()

    def watch(self) -> None:
        self._screen.set_interval(_LOOK_SECONDS, self._tell_of_a_change)

    def _tell_of_a_change(self) -> None:
        screen = self._screen
        if new := [problem for problem in screen.investigation.changed_files() if problem not in self._told]:
            self._told.update(new)
            screen.say(f"{new[0]}. {screen.key_name('reload')} reads the files again.")

    @key("reload", "R", "read the files again, as they are now")
    def reload(self) -> None:
        screen = self._screen
        investigation, settings = screen.investigation, screen.settings

        def read(report: Reporter) -> tuple[Investigation, TimelineView]:
            later = investigation.reloaded()
            return later, later.timeline_view(settings, report)

        def show(reading: tuple[Investigation, TimelineView]) -> None:
            row = screen.lanes.current.row if screen.lanes.current else None
            self._told.clear()
            screen.show_timeline_view(*reading)
            if screen.finding and not (row and reading[0].own_row(row)):
                screen.show_finding(screen.finding)
            screen.say("The files were read again.", "")

        if screen.is_partial:
            screen.say("The files are still being read.", "")
        elif investigation.options.follow:
            screen.say("The files are being followed, so they are read again whenever they change.", "")
        else:
            screen.background.start("view", read, show)
