"""The different messages, and those that a good run lacks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tracelens.errors import TracelensError
from tracelens.tui import styles
from tracelens.tui.keys import key
from tracelens.tui.list_screen import Layout
from tracelens.tui.table_screen import TableScreen
from tracelens.tui.text_screen import TextScreen
from tracelens.views import message_rows
from tracelens.views.message_rows import MessageList
from tracelens.views.names import Message, Row


class MessageActions(NamedTuple):
    show: Callable[[Message], None]  # its rows in the timeline
    hide: Callable[[Message], None]
    find_statement: Callable[["MessagesScreen", Row], None]


class MessagesScreen(TableScreen[Message]):
    FIRST_HINTS = ("open-entry", "differences", "hide-message", "reverse-sort", "narrow-table", "statement", "sort")
    LAYOUT = Layout(gives_way=("DAEMON", "WHEN", "HOSTS"), alarm="COUNT", room_for_last=48)

    def __init__(self, listed: MessageList, actions: MessageActions) -> None:
        super().__init__(message_rows.message_table(listed))
        self._comparison, self._actions = listed.comparison, actions

    def title_text(self) -> str:
        totals = message_rows.message_totals(self.table.listed)
        return f"new or far more frequent than in the good run: {totals}" if self._comparison else totals

    def detail_lines(self, item: Message) -> Sequence[str]:
        return message_rows.message_in_brief(item)

    def is_in_trouble(self, item: Message) -> bool:
        return message_rows.is_alarming(item)

    def open_item(self, item: Message) -> None:
        self._actions.show(item)

    def _current(self) -> Message:
        if not self.table.listed:
            raise TracelensError("No message is listed.")
        return self.table.listed[self._list.cursor]

    @key("hide-message", "x", "hide this message, here and in the timeline", hint="hide")
    def hide(self) -> None:
        message, cursor = self._current(), self._list.cursor
        self._actions.hide(message)
        self.table.items = [each for each in self.table.items if each is not message]
        self.relist()
        self._list.move(cursor, scroll=False)

    @key("statement", "K", "open the statement in the source that prints it", hint="source")
    def open_statement(self) -> None:
        self._actions.find_statement(self, self._current().example)

    @key(
        "differences",
        "d",
        "show where the good run went on, and how its nodes and versions differ",
        hint=lambda screen: screen._comparison and "differences",
    )
    def open_differences(self) -> None:
        if self._comparison is None:
            raise TracelensError("That needs a good run: start with --baseline or --baseline-job.")
        lines = message_rows.comparison_lines(self._comparison)
        paragraphs = [styles.paragraph(line, "" if line.startswith(" ") else styles.TITLE) for line in lines]
        self.app.push_screen(TextScreen("the bad run beside the good one", paragraphs, hanging=9))
