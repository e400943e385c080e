"""The keys that choose the lanes, the order of the rows and the way times are shown."""

from dataclasses import replace

from tracelens.errors import TracelensError
from tracelens.tui.keys import key
from tracelens.tui.timeline.core import TimelineCore
from tracelens.tui.timeline.lane_picker import LanePicker
from tracelens.views.clock_faces import TimeMode, relative_origin


class Arranging:
    def __init__(self, screen: TimelineCore) -> None:
        self._screen = screen

    @key("lanes", "v", "hide, pin, reorder and group lanes in the lane picker", hint="lanes")
    def pick_lanes(self) -> None:
        self._screen.lanes.leave_story()
        self._screen.app.push_screen(LanePicker(self._screen))

    @key("zoom", "O", "show only this row's lane, at full width, or all lanes again")
    def zoom(self) -> None:
        lanes = self._screen.lanes
        lanes.leave_story()
        lanes.order.focus = self._screen.timeline_view.all_lanes.of(self._screen.here().row)
        lanes.order.is_zoomed, lanes.is_merged = not lanes.order.is_zoomed, False

    @key("pin", "p", "keep this row's lane on the screen, or let it go")
    def pin(self) -> None:
        self._screen.lanes.leave_story()
        self._screen.lanes.order.toggle_pin(self._screen.timeline_view.all_lanes.of(self._screen.here().row))

    def _origin(self) -> tuple[int, str]:
        screen = self._screen
        notes, arrangement = screen.investigation.notebook.notes, screen.timeline_view.timeline.arrangement
        return relative_origin(notes, screen.here().row, arrangement, screen.strip.activity.first)

    @key("times", "T", "show times in one zone, as written, in UTC, or relative to the latest mark")
    def next_time_mode(self) -> None:
        lanes, modes = self._screen.lanes, list(TimeMode)
        mode, (origin, name) = modes[(modes.index(lanes.face.mode) + 1) % len(modes)], self._origin()
        lanes.face = replace(lanes.face, mode=mode, origin=origin)
        if mode is TimeMode.RELATIVE:
            self._screen.say(f"Times {mode} to {name}.", "")
        else:
            self._screen.say(f"Times {mode}.", "")

    def _align_hint(self) -> str | None:
        return "align" if self._screen.investigation.has_skew else None

    @key("align", "a", "order by the clocks as corrected for skew, or as written", hint=_align_hint)
    def align(self) -> None:
        screen = self._screen
        if not screen.investigation.has_skew:
            raise TracelensError(
                f"Nothing to align: no pair of records shows a skew between two clocks{screen.so_far}."
            )
        screen.change_settings(replace(screen.settings, align=not screen.settings.align))
