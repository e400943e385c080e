"""The table of all keys, made from the bindings."""

from rich.text import Text

from tracelens.tui import styles
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.choice_screen import ChoiceScreen
from tracelens.tui.copying import Copying
from tracelens.tui.files_screen import FilesScreen
from tracelens.tui.findings_screen import FindingsScreen
from tracelens.tui.jobs_screen import AnswerScreen, JobsScreen
from tracelens.tui.keys import Binding, Keymap, declared_in
from tracelens.tui.lines import Scroller
from tracelens.tui.list_screen import ListScreen
from tracelens.tui.marks_screen import MarksScreen
from tracelens.tui.messages_screen import MessagesScreen
from tracelens.tui.nodes_screen import NodesScreen
from tracelens.tui.noting import Noting
from tracelens.tui.original_screen import OriginalScreen
from tracelens.tui.result_screen import ResultScreen
from tracelens.tui.stack_screen import StackScreen
from tracelens.tui.statement_screen import StatementScreen
from tracelens.tui.table_screen import TableScreen
from tracelens.tui.text_screen import TextScreen
from tracelens.tui.timeline.arranging import Arranging
from tracelens.tui.timeline.asking import Asking
from tracelens.tui.timeline.filtering import Filtering
from tracelens.tui.timeline.jumping import Jumping
from tracelens.tui.timeline.lane_picker import LanePicker
from tracelens.tui.timeline.lanes import LanesView
from tracelens.tui.timeline.listing import Listing
from tracelens.tui.timeline.reloading import Reloading
from tracelens.tui.timeline.reporting import Reporting
from tracelens.tui.timeline.screen import TimelineScreen
from tracelens.tui.timeline.searching import Searching
from tracelens.tui.tree_screen import TreeScreen

_KEYS_WIDTH = 12
_ID_WIDTH = 18
# A title, the screen, and the classes that declare the keys.
_SECTIONS: tuple[tuple[str, type, tuple[type, ...]], ...] = (
    ("Timeline: open", TimelineScreen, (TimelineScreen, Listing, Reloading)),
    ("Timeline: search and filter", TimelineScreen, (Searching, Filtering, Asking)),
    ("Timeline: jump", TimelineScreen, (Jumping,)),
    ("Timeline: arrange", TimelineScreen, (LanesView, Arranging)),
    ("Timeline: keep and share", TimelineScreen, (Noting, Reporting, Copying)),
    ("Stack", StackScreen, (StackScreen, Noting, Copying)),
    ("Findings", FindingsScreen, (FindingsScreen, ListScreen, Copying)),
    ("Jobs", JobsScreen, (TableScreen, ListScreen, JobsScreen)),
    ("Nodes", NodesScreen, (TableScreen, ListScreen, NodesScreen)),
    ("Messages", MessagesScreen, (TableScreen, ListScreen, MessagesScreen)),
    ("Statement", StatementScreen, (StatementScreen,)),
    ("Result of a query", ResultScreen, (TableScreen, ListScreen, ResultScreen)),
    ("One job or node", AnswerScreen, (AnswerScreen,)),
    ("Lanes", LanePicker, (LanePicker,)),
    ("Marks and notes", MarksScreen, (MarksScreen,)),
    ("Files", FilesScreen, (FilesScreen,)),
    ("A file as it was given", OriginalScreen, (OriginalScreen,)),
    ("Tree of stacks", TreeScreen, (TreeScreen,)),
    ("Choices", ChoiceScreen, (ChoiceScreen,)),
)


def _declared(*owners: type) -> list[Binding]:
    return [binding for owner in owners for binding in declared_in(owner)]


def key_sections(of_app: list[Binding], first: type | None = None) -> dict[str, list[Binding]]:
    """Those of the screen `first` at the top."""
    sections = [*_SECTIONS[:5], ("Everywhere", BaseScreen, (Scroller, BaseScreen)), *_SECTIONS[5:]]
    return {
        title: _declared(*owners) + of_app * (screen is BaseScreen)
        for title, screen, owners in sorted(
            sections, key=lambda section: (section[1] is not first, section[1] is not BaseScreen)
        )
    }


def bindings_by_screen(of_app: list[Binding]) -> list[list[Binding]]:
    screens = dict.fromkeys(screen for _, screen, _ in _SECTIONS)
    owners = ([owner for _, each, own in _SECTIONS if each is screen for owner in own] for screen in screens)
    return [_declared(*own, Scroller, BaseScreen) + of_app for own in owners]


class HelpScreen(TextScreen):
    def __init__(self, keymap: Keymap, of_app: list[Binding], asked_on: type) -> None:
        paragraphs: list[Text] = []
        self._ids: dict[int, str] = {}  # by paragraph
        for title, bindings in key_sections(of_app, asked_on).items():
            paragraphs += [Text(title, styles.TITLE)]
            for each in bindings:
                self._ids[len(paragraphs)] = each.id
                paragraphs += [Text.assemble((f"  {' '.join(keymap.names(each)):9} ", styles.KEY), each.meaning)]
            paragraphs += [Text()]
        paragraphs += [Text("Symbols", styles.TITLE)]
        paragraphs += (Text.assemble((f"  {symbols:9} ", styles.KEY), meaning) for symbols, meaning in styles.LEGEND)
        super().__init__("tracelens keys · on the right, each key's id for config.toml", paragraphs, _KEYS_WIDTH)

    def _wrap(self, number: int, width: int) -> list[Text]:
        room = min(width - _ID_WIDTH - 2, 96)
        if number not in self._ids or room < 2 * _KEYS_WIDTH:
            return super()._wrap(number, width)
        first, *rest = super()._wrap(number, room - 1)
        return [Text.assemble(styles.fitted(first, room), (f"│ {self._ids[number]}", styles.DIM)), *rest]
