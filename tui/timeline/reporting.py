"""The keys that list the marks and write the report."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tracelens.errors import TracelensError
from tracelens.tui.copying import after_asking_to_overwrite
from tracelens.tui.keys import key
from tracelens.tui.marks_screen import MarksScreen
from tracelens.tui.prompt import Prompt
from tracelens.tui.timeline.core import TimelineCore
from tracelens.views.names import Row
from tracelens.views.text import counted

_REDACT = "--redact"


class Reporting:
    def __init__(self, screen: TimelineCore, go_to_note: Callable[[Row, int | None], None]) -> None:
        self._screen, self._go_to_note = screen, go_to_note
        self._answer = "report.md"

    def _marks_hint(self) -> str | None:
        return "marks" if self._screen.investigation.notebook.notes else None

    @key("marks", "'", "list the marks and notes", hint=_marks_hint)
    def list_marks(self) -> None:
        screen, notebook = self._screen, self._screen.investigation.notebook
        notebook.reload()
        if not notebook.notes and screen.is_partial:
            raise TracelensError(f"No marks{screen.so_far}.")
        if not notebook.notes:
            raise TracelensError(
                f"No marks yet: {screen.key_name('mark')} marks a row, and {screen.key_name('note')} adds a note."
            )
        screen.app.push_screen(MarksScreen(notebook, self._go_to_note, screen.is_partial))

    @key("report", "w", "write a report for a ticket, in Markdown or HTML", hint="report")
    def ask(self) -> None:
        crib = f"NAME.md or NAME.html; add {_REDACT} to hide hosts, users and addresses"
        if outside := self._screen.timeline_view.findings_outside:
            crib = f"The filter leaves out {counted(outside, 'finding')}! NAME.md or NAME.html, and {_REDACT} if wanted"
        self._screen.ask(Prompt("write report: ", self._write, self._answer, crib, is_suggestion=True))

    def _write(self, answer: str) -> None:
        screen = self._screen
        path, redact = Path(os.path.expanduser(answer.replace(_REDACT, "").strip())), _REDACT in answer
        screen.investigation.check_report_name(path)
        self._answer = answer

        def start() -> None:
            work = partial(screen.investigation.write_report, screen.timeline_view, path, redact)
            screen.background.start("report", work, done)

        def done(_: None) -> None:
            state = "redacted: read it before you send it" if redact else "not redacted"
            screen.say(f"Wrote {path.absolute()}, {state}.", "")

        after_asking_to_overwrite(screen, path, lambda: screen.when_complete("report", start))
