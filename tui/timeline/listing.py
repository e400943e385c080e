"""The way from the timeline to the jobs, nodes and messages, and back to the rows of one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tracelens.options import Selection
from tracelens.tui.jobs_screen import AnswerScreen, JobsScreen
from tracelens.tui.keys import key
from tracelens.tui.messages_screen import MessageActions, MessagesScreen
from tracelens.tui.nodes_screen import NodesScreen
from tracelens.tui.statement_screen import open_statement
from tracelens.tui.timeline.core import TimelineCore
from tracelens.tui.timeline.filtering import Filtering
from tracelens.views.filters import filter_with_term, term_for_message, term_for_node, with_filter
from tracelens.views.job_rows import answer_lines
from tracelens.views.message_rows import MessageList
from tracelens.views.names import Job, Message, Node
from tracelens.views.timeline_view import TimelineView


class Listing:
    def __init__(self, screen: TimelineCore, filtering: Filtering) -> None:
        self._screen, self._filtering = screen, filtering
        # What the tables showed when they were left for one job or node, so that they can show all of it again.
        self._left: tuple[TimelineView, Selection] | None = None

    def _source(self) -> TimelineView:
        screen = self._screen
        if self._left and self._left[1] == screen.settings.selection:
            return self._left[0]
        return screen.timeline_view

    def _to_timeline(self) -> None:
        app = self._screen.app
        while app.screen is not self._screen:
            app.pop_screen()

    def _select(self, selection: Selection) -> None:
        self._left = self._source(), selection
        self._to_timeline()
        self._filtering.select(selection)

    def _show_life(self, job: Job) -> None:
        self._select(replace(self._screen.widest_selection, job=job.id))

    def _show_rows(self, node: Node) -> None:
        self._select(replace(self._screen.widest_selection, where=term_for_node(node.host)))

    def _show_message(self, message: Message) -> None:
        selection = self._source().settings.selection
        self._select(with_filter(selection, filter_with_term(selection, term_for_message(message.id))))

    def _hide_message(self, message: Message) -> None:
        left = self._left if self._left and self._left[1] == self._screen.settings.selection else None
        selection = left[0].settings.selection if left else self._screen.settings.selection
        self._filtering.select(
            with_filter(selection, filter_with_term(selection, f"not {term_for_message(message.id)}"))
        )

    def show_answer(self, wanted: str, jobs: list[Job]) -> None:
        lines = list(answer_lines(wanted, jobs))
        for finding in self._screen.timeline_view.findings:
            lines += ["", f"{finding.kind.upper()}  {finding.title}", f"  {', '.join(finding.facts)}"]
            lines += (f"  {label + ':':7} {sentence}" for label, sentence in finding.conclusions)
        self._screen.app.push_screen(AnswerScreen(f"job {wanted}", lines, self._to_timeline))

    @key("jobs", "B", "list every job, and how it ended", hint="jobs")
    def open_jobs(self) -> None:
        def show(jobs: Sequence[Job]) -> None:
            self._screen.app.push_screen(JobsScreen(jobs, self._show_life))

        self._screen.when_complete("list", lambda: self._screen.background.start("jobs", self._source().jobs, show))

    @key("nodes", "U", "list every node, and whether it is up", hint="nodes")
    def open_nodes(self) -> None:
        def show(nodes: list[Node]) -> None:
            self._screen.app.push_screen(NodesScreen(nodes, self._show_rows, self._show_life))

        self._screen.when_complete("list", lambda: self._screen.background.start("nodes", self._source().nodes, show))

    @key("messages", "P", "list the different messages, with how often and where each is printed", hint="messages")
    def open_messages(self) -> None:
        screen = self._screen

        def show(listed: MessageList) -> None:
            actions = MessageActions(
                self._show_message, self._hide_message, lambda own, row: open_statement(own, screen.investigation, row)
            )
            screen.app.push_screen(MessagesScreen(listed, actions))

        def start() -> None:
            screen.background.start("messages", partial(self._source().messages, screen.investigation.asking), show)

        screen.when_complete("list", start)
