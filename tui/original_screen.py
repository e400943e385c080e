"""A file as it was given, before any repair."""

from rich.cells import chop_cells
from rich.text import Text
from textual.app import ComposeResult

from tracelens.bundle.content import MemoryContent
from tracelens.bundle.files import BundleFile
from tracelens.errors import TracelensError, cause_of
from tracelens.parsers.text import counted
from tracelens.progress import Reporter
from tracelens.scan.search import Search
from tracelens.storage.history import History
from tracelens.tui import styles
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.keys import key
from tracelens.tui.lines import title_line
from tracelens.tui.pager import Pager
from tracelens.tui.prompt import Prompt
from tracelens.views.original import Original

_WANTED = "reverse"


class OriginalScreen(BaseScreen):
    def __init__(self, file: BundleFile, line: int | None = None, text: str = "") -> None:
        """It opens where `text` stands in `line`."""
        super().__init__()
        self._file, self._line, self._text = file, line, text
        self._original: Original | None = None
        self._search: Search | None = None
        self._piece, self._words = -1, ""
        self.pane = self._pager = Pager(0, self._wrap)

    def compose_body(self) -> ComposeResult:
        yield title_line(self._title)
        yield self._pager

    def on_mount(self) -> None:
        self.background.start("read", self._read, lambda found: self._show(*found))

    def _read(self, report: Reporter) -> tuple[Original, int, str]:
        try:
            original = Original(self._file.content or MemoryContent(b""), report)
            return (original, -1, "") if self._line is None else (original, *original.find(self._line, self._text))
        except OSError as error:
            raise TracelensError(f"{self._file.name}: {cause_of(error)}") from error

    def _show(self, original: Original, piece: int, words: str) -> None:
        self._original, self._piece, self._words, self._pager.count = original, piece, words, len(original)
        self._pager.show(max(piece, 0), _WANTED)
        self.redraw()

    def _title(self) -> str:
        size = counted(self._original.line_count, "line") if self._original else "reading…"
        return f"{self._file.name} as given · {size}" + " so far" * bool(self._file.identity)

    def _wrap(self, number: int, width: int) -> list[Text]:
        assert self._original
        line, starts_line, written = self._original.piece(number)
        text, digits = Text.assemble(styles.literal(written)), len(str(self._original.line_count))
        if self._search:
            text.highlight_regex(self._search.regex, styles.MATCH)
        if number == self._piece:
            words = styles.literal(self._words).plain
            start = max(text.plain.find(words), 0)
            text.stylize(_WANTED, start, start + len(words) if words else None)
        cuts, position = [], 0
        for part in chop_cells(text.plain, max(width - digits - 1, 2))[:-1]:
            position += len(part)
            cuts.append(position)
        numbers = [f"{line if starts_line else '':>{digits}} "] + [" " * (digits + 1)] * len(cuts)
        return [
            Text.assemble((label, styles.DIM), part) for label, part in zip(numbers, text.divide(cuts), strict=False)
        ]

    @key("search", "/", "search by regex; case counts only with a capital", hint="search")
    def ask_for_search(self) -> None:
        self.ask(Prompt("/", self._start_search, history=History("search")))

    def _start_search(self, pattern: str) -> None:
        self._search = Search(pattern) if pattern else self._search
        self.next_match(1)

    @key("next-match", "n", "the next match", 1, hint=lambda screen: screen._search and "next match")
    @key("previous-match", "N", "the previous match", -1)
    def next_match(self, step: int) -> None:
        original, search, top = self._original, self._search, self._pager.top_paragraph
        if original is None or search is None:
            return
        start = self._piece if top <= self._piece < top + self.size.height else top - (step > 0)

        def show(found: tuple[int, str] | None) -> None:
            if found:
                self._show(original, *found)
            else:
                self.say(f"No line matches /{search.pattern}/.")

        self.background.start("search", lambda report: original.next_match(search.regex, start, step, report), show)

    @key("original", "o", "back to where you were")
    def close(self) -> None:
        self.back()
