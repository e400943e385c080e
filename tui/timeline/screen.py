"""The main screen: the headline, the activity strip, the lanes, and the row under the cursor in full."""

from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.events import Key

from tracelens.errors import TracelensError
from tracelens.progress import Progress
from tracelens.tui import one_liners, styles
from tracelens.tui.copying import Copying
from tracelens.tui.files_screen import FilesScreen
from tracelens.tui.findings_screen import FindingsScreen
from tracelens.tui.keys import Binding, key
from tracelens.tui.lines import Lines, Scroller
from tracelens.tui.noting import Noting
from tracelens.tui.opening import Reading
from tracelens.tui.original_screen import OriginalScreen
from tracelens.tui.stack_screen import StackScreen
from tracelens.tui.text_screen import TextScreen
from tracelens.tui.timeline.arranging import Arranging
from tracelens.tui.timeline.asking import Asking
from tracelens.tui.timeline.completing import Completing
from tracelens.tui.timeline.core import TimelineCore
from tracelens.tui.timeline.filtering import Filtering
from tracelens.tui.timeline.following import follow
from tracelens.tui.timeline.jumping import Jumping
from tracelens.tui.timeline.lane_order import LaneOrder
from tracelens.tui.timeline.listing import Listing
from tracelens.tui.timeline.reloading import Reloading
from tracelens.tui.timeline.reporting import Reporting
from tracelens.tui.timeline.row_detail import RowDetail, conclusions_pane
from tracelens.tui.timeline.searching import Searching
from tracelens.views.clock_faces import TimeMode
from tracelens.views.files import FileInfo
from tracelens.views.filters import selection_text
from tracelens.views.finding_rows import finding_text
from tracelens.views.names import Finding, Row
from tracelens.views.notebook import Note
from tracelens.views.text import counted
from tracelens.views.timeline_view import TimelineView

_SAVE_SECONDS = 1.0
_NO_LOOKING_AROUND = ("help", "palette", "repaint", "suspend", "cancel")
_TIME_MODES = {TimeMode.WRITTEN: "as written", TimeMode.UTC: "UTC", TimeMode.RELATIVE: "relative"}


class TimelineScreen(TimelineCore):
    FIRST_HINTS = (
        "next-match",
        "open",
        "story",
        "fold-run",
        "findings",
        "only-new",
        "search",
        "filter",
        "next-finding",
        "align",
        "job",
        "jobs",
        "nodes",
        "messages",
    )

    def __init__(self, reading: Reading, progress: Callable[[], Progress]) -> None:
        """`progress` is that of the opening, for as long as the reading is partial."""
        super().__init__(reading.investigation, reading.timeline_view)
        self._completing = Completing(self, progress, self._take)
        self.offer = self._completing.offer
        self._searching, self._filtering = Searching(self), Filtering(self)
        self._listing, self._asked_for = Listing(self, self._filtering), reading.asked_for
        self._checked = ""
        self._reloading = Reloading(self)
        self.on_new_timeline.append(self._look_at_health)
        self.parts = [
            self._listing,
            self._searching,
            self._filtering,
            Asking(self, self._filtering),
            Jumping(self),
            Arranging(self),
            Noting(self, lambda: self.investigation.notebook, lambda: (self.here().row, None)),
            Reporting(self, self._go_to_note),
            Copying(self, self._text_to_copy),
            self._reloading,
        ]
        self._headline = Lines(self._draw_headline, name="headline")
        self._said_at: dict[str, Row] = {}  # each assumption, and the one row that it is shown under
        self._opened_on_story = False
        self._detail = Lines(self._draw_detail, name="detail")
        self._restored = self._saved = reading.position
        self._has_looked_around = False
        self._is_saving = False
        self._title_for: tuple[TimelineView, str, str] | None = None

    def compose_body(self) -> ComposeResult:
        yield self._headline
        yield Lines(lambda *_: [self.strip.line(self.lanes.cursor, self.errors)], name="strip")
        yield self.lanes
        yield self._detail

    def on_mount(self) -> None:
        if self.is_partial:
            self._land_on_a_part()
            self._completing.watch()
        else:
            self._land()
            self._keep_up()

    def _land_on_a_part(self) -> None:
        """On the story of the first finding, or else at the start."""
        timeline_view = self.timeline_view
        self.set_finding(next(iter(timeline_view.findings), None))
        start = timeline_view.position_near(self.finding.place.row) if self.finding else 0
        self.lanes.show(timeline_view, start or 0, None)
        self._opened_on_story = self.tell_story()
        if self._opened_on_story:
            self.lanes.start_at_the_reason()

    def _land(self) -> None:
        timeline_view, is_following = self.timeline_view, self.investigation.options.follow
        self.set_finding(next(iter(timeline_view.findings), None))
        job = self.settings.selection.job
        start = timeline_view.position_near(self.finding.place.row) if self.finding else len(timeline_view.timeline) - 1
        restored = timeline_view.position_of(self._restored) if self._restored and not is_following else None
        self.lanes.show(timeline_view, max(start or 0, 0) if restored is None else restored, None)
        self._saved = self.lanes.current.row if self.lanes.current else None
        self.is_untouched = restored is None and not is_following
        if restored is None or (self._saved in self.lanes.evidence):
            self._opened_on_story = self.tell_story()
        if self._opened_on_story:
            if restored is None:
                self.lanes.start_at_the_reason()
        elif restored not in (None, start):
            way = f"; {self.key_name('story')} shows the finding" if self.finding else ""
            self.behind = [timeline_view.timeline[start or 0]]
            self.say(f"Back where you left off{way}.", "")
        elif timeline_view.stacks and not timeline_view.event_count and not job:
            self.app.push_screen(
                StackScreen(self.investigation, (self.finding and self.finding.stack) or timeline_view.stacks[0])
            )
        self._warn()
        self.call_after_refresh(self.look_for_errors)
        self._look_at_health()
        if self.investigation.options.baseline or self.investigation.options.baseline_job:
            self._listing.open_messages()
        elif job and not is_following:
            self._listing.show_answer(job, self._asked_for)

    def _warn(self, first: str = "") -> None:
        # HTCondor keeps logs that are nearly always empty. They are no reason to hide a story's keys.
        warnings = self.investigation.warnings
        if warnings := [each for each in warnings if not (self._opened_on_story and each.endswith(": it is empty"))]:
            message = f"{first} warning: {warnings[0]}".lstrip()
            if len(warnings) > 1:
                message += f" (and {len(warnings) - 1} more: {self.key_name('files')} lists the files)"
            self.say(message)
        elif first:
            self.say(first, "")

    def _keep_up(self) -> None:
        if self.investigation.options.follow:
            follow(self)
        else:
            self._reloading.watch()

    def _take(self, reading: Reading, timeline_view: TimelineView) -> None:
        """A later reading, in place of a partial one."""
        reading.investigation.notebook.reload()  # notes may have been written since it was made
        self._said_at.clear()
        with self.drawing_once():
            if self._has_looked_around:
                self.show_fuller_reading(reading.investigation, timeline_view)
                if not self.is_partial:
                    self._stay()
            else:
                self.lanes.leave_story()
                self.lanes.order, self._opened_on_story = LaneOrder(), False
                self.show_timeline_view(reading.investigation, timeline_view)
                self._restored, self._asked_for = reading.position, reading.asked_for
                if self.is_partial:
                    self._land_on_a_part()
                else:
                    self._land()
        if not self.is_partial:
            self._keep_up()
            self.is_complete.set()

    def _stay(self) -> None:
        """The stored position is replaced only when the user moves on the complete reading."""
        self._saved = self.lanes.current.row if self.lanes.current else None
        count = len(self.timeline_view.findings)
        self._warn(
            f"All is read: {counted(count, 'finding')}; {self.key_name('findings')} tells why."
            if count
            else "All is read."
        )

    def _look_at_health(self) -> None:
        def show(checked: str) -> None:
            self._checked = checked
            self.redraw()

        if not self.is_partial and not self.timeline_view.unfiltered_finding_count:
            self.background.start("checked", self.timeline_view.what_was_checked, show, quiet=True)

    def on_resize(self) -> None:
        self._fit_panes()

    def _fit_panes(self) -> None:
        width, height = self.app.size
        self._headline.styles.height = 1 + len(self._verdict_lines(width))
        self._detail.styles.height = min(max(height // (5 if self.lanes.story else 4), 2), 11) + bool(self.lanes.story)

    def press(self, event: Key) -> None:
        self.is_untouched = False
        super().press(event)

    def perform(self, owner: object, binding: Binding) -> None:
        self._has_looked_around |= binding.id not in _NO_LOOKING_AROUND
        super().perform(owner, binding)

    def on_scroller_moved(self, _event: Scroller.Moved) -> None:
        self._has_looked_around = True

    def redraw(self) -> None:
        self._fit_panes()
        notes = sorted(self.investigation.notebook.notes, key=lambda note: bool(note.text))
        self.lanes.noted = {
            self.timeline_view.shown_for(note.row): "#" if note.text else "*" for note in notes if note.row
        }
        if self.prompt and self.prompt.label == "/":
            self.prompt.status = self._searching.status
        super().redraw()
        has_moved = not self.is_untouched and self.lanes.current and self.lanes.current.row != self._saved
        if self.is_mounted and has_moved and not self._is_saving and not self.is_partial:
            self._is_saving = True
            self.set_timer(_SAVE_SECONDS, self._save_soon)

    def _save_soon(self) -> None:
        self._is_saving = False
        self.background.start("position", lambda _: self.remember_position(), lambda _: None, quiet=True)

    def remember_position(self) -> None:
        view = self.lanes.current
        if view and view.row != self._saved and not self.is_untouched:
            self._saved = view.row
            self.investigation.notebook.remember_position(view.row)

    def _facts(self) -> tuple[str, str]:
        """What the timeline holds, and what was selected."""
        if self._title_for is None or self._title_for[0] is not self.timeline_view:
            timeline_view, selection = self.timeline_view, self.timeline_view.settings.selection
            hosts = {lane.host for lane in timeline_view.lanes if lane.host}
            counts = {"host": len(hosts), "lane": len(timeline_view.lanes), "event": timeline_view.event_count}
            if not timeline_view.event_count:
                counts["row"] = len(timeline_view.timeline)
            facts = "".join(f" · {counted(count, noun)}" for noun, count in counts.items() if count or noun == "row")
            if (extent := self.investigation.extent) and not extent.is_indexed:
                facts += f" · {extent.size / 1e6:,.0f} of {extent.total_size / 1e6:,.0f} MB"
            self._title_for = timeline_view, facts, selection_text(selection)
        return self._title_for[1:]

    def _draw_headline(self, width: int, _height: int) -> list[Text]:
        timeline_view, search = self.timeline_view, self._searching.search
        settings = timeline_view.settings
        facts, selected = self._facts()
        modes = (
            self.is_partial and self._completing.status,
            selected and styles.fitted(styles.literal(selected), min(len(selected), width // 3)).plain,
            selected and settings.selection.context and f"context {settings.selection.context}",
            settings.hidden and f"{len(settings.hidden):,} hidden",
            settings.align and "aligned",
            _TIME_MODES.get(self.lanes.face.mode),
            self.investigation.options.follow and "following",
            search and not self.prompt and f"/{search.pattern[:16]}/ {self._searching.status}".strip(),
        )
        right = Text.assemble(styles.literal("".join(f" [{mode}]" for mode in modes if mode), styles.NOTICE))
        if self.finding and (len(timeline_view.findings) > 1 or right.cell_len < width // 4):
            right.append(f"  finding {timeline_view.findings.index(self.finding) + 1} of {len(timeline_view.findings)}")
        room = width - right.cell_len
        while len(facts) > room - 8 and facts.count("·") > 1:
            facts = facts[facts.index(" ·", 1) :]
        name = styles.literal(styles.tail(self.investigation.name, room - len(facts)), styles.TITLE)
        return [styles.spread(Text.assemble(name, facts), right, width), *self._verdict_lines(width)]

    def _verdict(self) -> Text:
        if self.is_partial:
            return one_liners.provisional_headline(self.finding)
        return one_liners.headline(self.finding, self.timeline_view.unfiltered_finding_count, self._checked)

    def _verdict_lines(self, width: int) -> list[Text]:
        headline = self._verdict()
        if self.finding is None or self.lanes.story is None:
            return [headline]
        most, console = max(self.app.size.height // 8, 1), self.app.console
        return [
            *styles.wrapped(headline, console, width, most),
            *styles.wrapped(one_liners.consequence(self.finding), console, width, max(most - 1, 1)),
        ]

    def _notes_here(self) -> list[Note]:
        row = self.here().row
        return [
            note
            for note in self.investigation.notebook.notes
            if note.row and self.timeline_view.shown_for(note.row) == row
        ]

    def _row_detail(self, is_whole: bool = False) -> RowDetail:
        lanes = self.lanes
        view = self.timeline_view.row_view(lanes.current_rows[0]) if lanes.current_run else self.here()
        assumed = [each for each in view.assumed if is_whole or self._said_at.setdefault(each, view.row) == view.row]
        return RowDetail(view, lanes.current_run, self.finding, self._notes_here(), lanes.cell_style.highlight, assumed)

    def _draw_detail(self, width: int, height: int) -> list[Text]:
        story = self.lanes.story
        if story and self.lanes.cursor in story.steps and not self._notes_here():
            more = self.lanes.steps_off_screen
            title = f" · {counted(more, 'more row')} of the story off the screen" if more else ""
            return conclusions_pane(
                self.here(), story.finding, self.leads_of(story.finding), title, self.app.console, width, height
            )
        if self.timeline_view.why_empty is None:
            return self._row_detail().pane(self.key_name("open"), self.app.console, width, height)
        reason = self.timeline_view.why_empty
        if self.is_partial:
            reason = f"So far: {reason}"
        if self.timeline_view.lane_sizes:
            reason += f" {self.key_name('lanes')} opens the lane picker."
        why = styles.paragraph(reason).wrap(self.app.console, width)
        return [styles.rule(Text("nothing to show"), width), *why]

    def _text_to_copy(self, whole: bool) -> str | None:
        if whole:
            return finding_text(self.finding, self.is_partial) if self.finding else None
        rows = self.lanes.current_rows
        rows = [each for stack in self.here().stacks for each in stack.rows] or rows
        return "\n".join(stream.text(number) for stream, number in dict.fromkeys(rows))

    def _go_to_note(self, row: Row, frame: int | None) -> None:
        self.go_to(row)
        if frame is not None and (stack := self.timeline_view.stack_with_frame(row, frame)):
            self.app.push_screen(StackScreen(self.investigation, stack, frame))

    def _open_hint(self) -> str | None:
        if self.lanes.current is None:
            return None
        return "stack" if self.lanes.current.stacks else "record"

    @key("open", "enter", "open the row's stack, or the whole record", hint=_open_hint)
    def open_row(self) -> None:
        if stacks := self.here().stacks:
            self.app.push_screen(StackScreen(self.investigation, stacks[0]))
        else:
            detail = self._row_detail(is_whole=True)
            record, *notes = detail.paragraphs()
            self.app.push_screen(TextScreen(detail.view.place, [*record.split(allow_blank=True), Text(), *notes]))

    def _story_hint(self) -> str | None:
        return "all rows" if self.lanes.story else "story" if self.finding else None

    @key("story", "u", "go from the finding's story to the whole timeline at this row, or back", hint=_story_hint)
    def toggle_story(self) -> None:
        if self.lanes.story:
            self.lanes.leave_story()
        elif not self.tell_story():
            raise TracelensError(
                "The filter leaves no row of this finding." if self.finding else f"There is no finding{self.so_far}."
            )

    @key("findings", "F", "list the findings, with their evidence and next steps", hint=lambda s: s.finding and "why")
    def open_findings(self) -> None:
        def go(finding: Finding, row: Row) -> None:
            if findings is self.timeline_view.findings:
                self.show_finding(finding, row)
            else:
                self.go_to(row)

        findings = self.timeline_view.findings
        if self.finding is None:
            self.app.push_screen(TextScreen("findings", [styles.paragraph(self._verdict().plain)]))
        else:
            self.app.push_screen(
                FindingsScreen(findings, findings.index(self.finding), go, self.leads_of, self.is_partial)
            )

    @key("original", "o", "open the file as it was given, at this row", hint="original")
    def open_original(self) -> None:
        view = self.here()
        self.app.push_screen(OriginalScreen(view.row.stream.file, view.line, view.text))

    @key("files", "I", "list the files, with what was assumed about each", hint="files")
    def open_files(self) -> None:
        self.when_complete("list", self._list_files)

    def _list_files(self) -> None:
        investigation, row = self.investigation, self.lanes.current.row if self.lanes.current else None

        def show(infos: list[FileInfo]) -> None:
            self.app.push_screen(FilesScreen(investigation, infos, row))

        self.background.start("files", investigation.info, show)

    @property
    def way_back(self) -> str:
        return self._step_back()[0]

    def back(self) -> None:
        self._step_back()[1]()

    def _step_back(self) -> tuple[str, Callable[[], None]]:
        """What the footer calls it, and what it does."""
        if self._searching.search:
            return "end search", lambda: self._searching.use(None)
        if self.lanes.order.is_zoomed:
            return "unzoom", lambda: setattr(self.lanes.order, "is_zoomed", False)
        if self._filtering.earlier:
            return "unfilter", self._filtering.undo
        if self._opened_on_story and self.finding and not self.lanes.story:
            return "back", self._back_to_the_story
        return "quit", self.app.exit

    def _back_to_the_story(self) -> None:
        # With its lanes hidden, there is none to go back to, and the next press quits.
        self._opened_on_story = self.tell_story()

    def cancel(self) -> None:
        if not self.stop_work():
            self._searching.use(None)

    def keep_settings(self) -> None:
        super().keep_settings()
        self._filtering.forget(self.settings.selection)

    def stop_work(self) -> bool:
        self.keep_settings()
        return super().stop_work()
