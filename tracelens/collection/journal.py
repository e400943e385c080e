"""This machine's journal, where no file holds the system's log."""

import time
from dataclasses import replace

from tracelens.bundle.content import Slice
from tracelens.bundle.files import BundleFile
from tracelens.bundle.spool import Spool
from tracelens.collection.commands import Commands

_CURSOR = "-- cursor: "
_SECONDS_BETWEEN_ASKS = 5.0


class Journal:
    def __init__(self, commands: Commands, known: BundleFile, since: int, until: int | None, follow: bool) -> None:
        self._commands, self._known, self._follow = commands, known, follow
        self._start = f"--since=@{since}"
        self._end = [f"--until=@{until}"] if until and not follow else []
        self._text = Spool()
        self._ask()

    def _ask(self) -> None:
        options = ("--system", "--no-pager", "--output=short-iso", "--show-cursor", self._start, *self._end)
        lines = self._commands.run("journalctl", *options).split("\n")
        if cursor := next((line for line in reversed(lines) if line.startswith(_CURSOR)), None):
            self._start = f"--after-cursor={cursor.removeprefix(_CURSOR)}"
        records = "".join(f"{line}\n" for line in lines if line and not line.startswith("-- "))
        if error := self._text.store([records.encode()]).error:
            self._commands.problems["journalctl"] = str(error)
        self._asked_at = time.monotonic()

    def file(self) -> BundleFile | None:
        if self._follow and time.monotonic() - self._asked_at >= _SECONDS_BETWEEN_ASKS:
            self._ask()
        if not self._text.size:
            return None
        return replace(self._known, name="journal", content=Slice(self._text, 0, self._text.size))
