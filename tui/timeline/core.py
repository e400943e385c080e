"""The state of the main screen, which its parts share: the settings, the finding, the cursor and its history."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tracelens.errors import TracelensError
from tracelens.investigation import Investigation
from tracelens.options import Selection
from tracelens.progress import Progress, Reporter
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.timeline.lanes import LanesView
from tracelens.tui.timeline.strip import ActivityStrip
from tracelens.views.folded_rows import forget_blocks
from tracelens.views.jump_targets import JumpTargets
from tracelens.views.names import Evidence, Finding, Integers, Row
from tracelens.views.rows import RowView
from tracelens.views.story import Story
from tracelens.views.timeline_view import TimelineView, ViewSettings

_WAITING = "waiting for "
_WAIT_SECONDS = 0.05
_MOST_JUMPS = 100


class TimelineCore(BaseScreen):
    def __init__(self, investigation: Investigation, timeline_view: TimelineView) -> None:
        super().__init__()
        self.investigation, self.timeline_view = investigation, timeline_view
        self.jump_targets = JumpTargets(timeline_view)
        self.settings = timeline_view.settings  # the latest asked for, which may not be on the screen yet
        self.pane = self.lanes = LanesView(timeline_view)
        self.finding: Finding | None = None
        self.errors: Integers | None = None
        self.is_untouched = False  # it chose its own first row, and no key has come since
        self.behind: list[Row] = []  # where jumps started
        self.ahead: list[Row] = []
        self.on_new_timeline: list[Callable[[], None]] = []
        self._leads: dict[Finding, list[Evidence]] = {}
        self._leads_wanted: Finding | None = None
        self._strip: ActivityStrip | None = None
        self._last_row: Row | None = None  # where the cursor returns to after a filter that left no rows
        self.is_complete = threading.Event()  # the complete reading has reached the screen

    @property
    def is_partial(self) -> bool:
        return self.investigation.extent is not None

    @property
    def so_far(self) -> str:
        """Ends any sentence that says that something is not there."""
        return " in what has been read so far" if self.is_partial else ""

    def when_complete(self, name: str, action: Callable[[], None]) -> None:
        """For what would mislead if it were made from a part of the bundle."""

        def wait(report: Reporter) -> None:
            while not self.is_complete.wait(_WAIT_SECONDS):
                report(Progress("Waiting for the complete reading"))

        if self.is_partial:
            self.background.start(_WAITING + name, wait, lambda _: action())
        else:
            action()

    @property
    def is_at_work(self) -> bool:
        """For a key, on the reading that is on the screen."""
        return any(not name.startswith(_WAITING) for name in self.background.awaited)

    def here(self) -> RowView:
        """Raises TracelensError, for the keys that need a row."""
        if (view := self.lanes.current) is None:
            raise TracelensError(self.timeline_view.why_empty or "")
        return view

    @property
    def strip(self) -> ActivityStrip:
        wanted = self.timeline_view, self.lanes.face.zone, self.lanes.room.width
        if self._strip is None or self._strip.made_for != wanted:
            self._strip = ActivityStrip(*wanted)
        return self._strip

    def jump(self, position: int, *, unfold: bool = True) -> None:
        if position != self.lanes.cursor:
            self.behind, self.ahead = [*self.behind, self.here().row][-_MOST_JUMPS:], []
        self.lanes.jump(position, unfold=unfold)
        if not self.will_redraw:
            self.redraw()

    def go_to(self, row: Row) -> None:
        # It may come from a screen that was opened before the logs grew.
        own = self.investigation.own_row(row)
        position = self.timeline_view.position_of(own) if own else None
        everything = replace(self.settings, selection=self.widest_selection, hidden=frozenset())
        if position is not None:
            self.jump(position)
        elif own and everything != self.timeline_view.settings:
            self.confirm(
                "That row is filtered or hidden. Show all rows?",
                lambda: self.change_settings(everything, lambda: self.go_to(row)),
            )
        else:
            self.say("That row is outside the times that the options select." if own else "That row is gone.")

    @property
    def widest_selection(self) -> Selection:
        """What lies outside --since and --until has not been looked at."""
        return Selection(since=self.settings.selection.since, until=self.settings.selection.until)

    def leads_of(self, finding: Finding) -> Sequence[Evidence]:
        """None at first: they are looked for in the background, and the screen that is up is then drawn again."""

        def show(leads: list[Evidence]) -> None:
            self._leads[finding] = leads
            if leads and isinstance(self.app.screen, BaseScreen):
                self.app.screen.redraw()

        if finding not in self._leads and finding is not self._leads_wanted and not self.is_partial:
            self._leads_wanted = finding
            self.background.start("leads", partial(self.investigation.leads, finding), show, quiet=True)
        return self._leads.get(finding, ())

    def set_finding(self, finding: Finding | None) -> None:
        self.finding = finding
        self.lanes.evidence = frozenset(
            self.timeline_view.shown_for(piece.row) for piece in (finding.evidence if finding else ())
        )
        self.lanes.order.suggest(self.timeline_view.lanes_for(finding))

    def show_finding(self, finding: Finding, row: Row | None = None) -> None:
        """As a story, if one is being shown."""
        is_story = self.lanes.story is not None
        self.lanes.leave_story()
        self.set_finding(finding)
        self.lanes.order.rewind()
        self.go_to(row or finding.place.row)
        is_a_lead = any(lead.row == row for lead in self._leads.get(finding, ()))
        if is_story and not is_a_lead and self.tell_story() and row is None:
            self.lanes.start_at_the_reason()

    def tell_story(self) -> bool:
        """Shows the finding alone, unless the filter leaves none of its rows."""
        story = Story(self.timeline_view, self.finding) if self.finding else None
        if story is None or not story.steps:
            return False
        self.lanes.tell(story, self.lanes.cursor)
        return True

    def change_settings(self, settings: ViewSettings, then: Callable[[], None] = lambda: None) -> None:
        def show(timeline_view: TimelineView) -> None:
            self.show_timeline_view(investigation, timeline_view)
            then()

        self.settings, investigation = settings, self.investigation
        self.background.start("view", partial(investigation.timeline_view, settings), show, failed=self.keep_settings)

    def keep_settings(self) -> None:
        """Those on the screen, as the ones that were asked for are not coming."""
        self.settings = self.timeline_view.settings

    def show_timeline_view(self, investigation: Investigation, timeline_view: TimelineView) -> None:
        """The cursor stays on its row, or goes to the nearest in time."""
        is_later = investigation is not self.investigation

        def carried(row: Row | None) -> Row | None:
            return investigation.own_row(row) if row and is_later else row

        lanes, old = self.lanes, self.timeline_view.timeline
        row = self._last_row = carried(old[lanes.cursor] if len(old) else self._last_row)
        top = carried(old[lanes.top]) if len(old) and is_later else None
        place = carried(self.finding.place.row if self.finding else None)
        if is_later:
            self.behind, self.ahead = ([*filter(None, map(carried, rows))] for rows in (self.behind, self.ahead))
            lanes.folding.exceptions = {*filter(None, map(carried, lanes.folding.exceptions))}
            forget_blocks()
            self._leads.clear()
        self.investigation, self.timeline_view = investigation, timeline_view
        self.jump_targets = JumpTargets(timeline_view)
        self.background.cancel("jump")
        same_findings = [each for each in timeline_view.findings if each.place.row == place]
        self.set_finding(next(iter(same_findings or timeline_view.findings), None))
        cursor = timeline_view.position_near(row) if row else None
        keeps_story = is_later and lanes.story
        lanes.show(timeline_view, cursor or 0, timeline_view.position_near(top) if top else None)
        if keeps_story:
            self.tell_story()
        self.look_for_errors()
        for listener in self.on_new_timeline:
            listener()
        if not self.will_redraw:
            self.redraw()

    def show_fuller_reading(self, investigation: Investigation, timeline_view: TimelineView) -> None:
        """The cursor keeps its row and its line on the screen, and the lanes their order."""
        lanes, was_story, finding = self.lanes, self.lanes.story is not None, self.finding
        old, line, order = lanes.current, lanes.lines_above_cursor, lanes.order.lanes
        instant = self.timeline_view.timeline.instant(lanes.cursor) if old else None
        was_looked_at = old is not None and (was_story or old.row in lanes.evidence)
        lanes.leave_story()
        self.show_timeline_view(investigation, timeline_view)
        timeline = timeline_view.timeline
        if old is None or not len(timeline):
            return
        own = investigation.own_row(old.row)
        cursor = timeline_view.position_near(own) if own else min(timeline.position_at(instant), len(timeline) - 1)
        lanes.show(timeline_view, cursor or 0, None)
        # Else the headline is for the most serious finding, which may be a new one.
        same = self._same_finding(finding, timeline[lanes.cursor]) if finding and was_looked_at else None
        self.set_finding(same or next(iter(timeline_view.findings), None))
        ranks = {lane: rank for rank, lane in enumerate(order)}
        lanes.order.suggest(sorted(lanes.order.lanes, key=lambda lane: ranks.get(lane, len(ranks))))
        if same and was_story and lanes.cursor in (story := Story(timeline_view, same)).steps:
            lanes.tell(story, lanes.cursor)
        else:
            lanes.keep_cursor_below(line)

    def _same_finding(self, earlier: Finding, here: Row) -> Finding | None:
        place, view = self.investigation.own_row(earlier.place.row), self.timeline_view
        in_place = (each for each in view.findings if each.place.row == place)
        with_row = (each for each in view.findings if any(view.shown_for(piece.row) == here for piece in each.evidence))
        return next(in_place, None) or next(with_row, None)

    def look_for_errors(self) -> None:
        def show(errors: Integers) -> None:
            self.errors = errors
            if self.is_untouched and self.finding is None and len(errors):
                self.lanes.jump(int(errors[-1]))
            self.redraw()

        self.errors = None
        # That pass would take its time from the complete reading.
        if not self.is_partial:
            self.background.start("errors", self.jump_targets.prepare, show, quiet=True)
