"""Keeps the main screen up with logs that grow."""

import time

from tracelens.bundle.pacing import pause_after
from tracelens.errors import TracelensError
from tracelens.investigation import Investigation
from tracelens.progress import Reporter
from tracelens.tui.timeline.core import TimelineCore
from tracelens.views.timeline_view import TimelineView

_Reading = tuple[Investigation, TimelineView] | str | None  # the new one, or what went wrong


def follow(screen: TimelineCore, pause: float = 0.5) -> None:
    def look() -> None:
        investigation, view, started = screen.investigation, screen.view, time.monotonic()

        def read(report: Reporter) -> _Reading:
            try:
                later = investigation.refreshed()
                return (later, later.timeline_view(view, report)) if later else None
            except TracelensError as error:
                return str(error)

        def show(reading: _Reading) -> None:
            if isinstance(reading, str):
                screen.say(reading)
            elif reading:
                _take(screen, *reading, told)
            follow(screen, pause_after(time.monotonic() - started, reading is not None))

        told = set(investigation.warnings)
        screen.background.start("follow", read, show, quiet=True)

    screen.set_timer(pause, look)


def _take(screen: TimelineCore, later: Investigation, timeline_view: TimelineView, told: set[str]) -> None:
    is_tailing, titles = (
        screen.lanes.is_at_end and not screen.prompt,
        {each.title for each in screen.timeline_view.findings},
    )
    screen.background.cancel("view")
    screen.show_timeline_view(later, timeline_view)
    if is_tailing:
        screen.lanes.go_to_end(1)
        screen.redraw()
    if screen.view != timeline_view.view:
        screen.change_view(screen.view)
    notices = [f"New finding: {each.title}" for each in timeline_view.findings if each.title not in titles]
    if notices := notices + [f"warning: {warning}" for warning in later.warnings if warning not in told]:
        screen.say(notices[0])
