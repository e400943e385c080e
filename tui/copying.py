"""Copies to the clipboard of the user's own machine, or else to a file."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from tracelens.errors import TracelensError, cause_of
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.keys import key
from tracelens.tui.prompt import Prompt
from tracelens.views.text import visible


def after_asking_to_overwrite(screen: BaseScreen, path: Path, write: Callable[[], None]) -> None:
    if os.path.lexists(path):
        screen.confirm(f"{path.name} exists. Overwrite it?", write)
    else:
        write()


def _reaches_tmux(text: str) -> bool:
    """By default tmux drops a program's OSC 52, but sends its own for a buffer. Before 3.2 it has no -w."""
    for words in (["-w", "-"], ["-"]):
        try:
            subprocess.run(
                ["tmux", "load-buffer", *words], input=text.encode(), check=True, capture_output=True, timeout=5
            )
        except (OSError, subprocess.SubprocessError):
            continue
        return True
    return False


class Copying:
    def __init__(self, screen: BaseScreen, text_of: Callable[[bool], str | None]) -> None:
        """`text_of` gives the thing under the cursor or, for True, the whole that it is part of."""
        self._screen, self._text_of = screen, text_of

    @key("copy", "y", "copy the row, frame or line; again, to save it in a file", False, hint="copy")
    @key("copy-all", "Y", "copy the whole finding or trace", True)
    def copy(self, whole: bool) -> None:
        screen, own_key, given = self._screen, "copy-all" if whole else "copy", self._text_of(whole)
        if given is None:
            raise TracelensError("There is nothing here to copy.")
        text = "\n".join(map(visible, given.split("\n")))
        if screen.previous_key == own_key:
            screen.ask(
                Prompt(
                    "save it in: ",
                    lambda name: self._save(Path(os.path.expanduser(name)), text),
                    "tracelens.txt",
                    is_suggestion=True,
                )
            )
            return
        screen.app.copy_to_clipboard(text)
        in_tmux = os.environ.get("TMUX") and _reaches_tmux(text)
        where = "Copied to tmux, and sent" if in_tmux else "Sent"
        screen.say(f"{where} to the clipboard. {screen.key_name(own_key)} again saves it in a file.", "")

    def _save(self, path: Path, text: str) -> None:
        def write() -> None:
            try:
                path.write_text(f"{text}\n", encoding="utf-8")
            except (OSError, ValueError) as error:
                raise TracelensError(f"{path}: {cause_of(error)}") from error
            self._screen.say(f"Saved in {path.absolute()}", "")

        after_asking_to_overwrite(self._screen, path, write)
