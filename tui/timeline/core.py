"""The state of the main screen, which its parts share: the settings, the finding, the cursor and its history."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tracelens.errors import TracelensError
from tracelens.investigation import Investigation
from tracelens.options import Selection
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.timeline.lanes import LanesView
from tracelens.tui.timeline.strip import ActivityStrip
from tracelens.views.folded_rows import forget_blocks
from tracelens.views.jump_targets import JumpTargets
from tracelens.views.names import Finding, Integers, Row
from tracelens.views.rows import RowView
from tracelens.views.story import Story
from tracelens.views.timeline_view import TimelineView, ViewSettings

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
        self._strip: ActivityStrip | None = None
        self._last_row: Row | None = None  # where the cursor returns to after a filter that left no rows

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
        if not self.is_performing:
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
        if is_story and self.tell_story() and row is None:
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
        self.redraw()

    def look_for_errors(self) -> None:
        def show(errors: Integers) -> None:
            self.errors = errors
            if self.is_untouched and self.finding is None and len(errors):
                self.lanes.jump(int(errors[-1]))
            self.redraw()

        self.errors = None
        self.background.start("errors", self.jump_targets.prepare, show, quiet=True)
