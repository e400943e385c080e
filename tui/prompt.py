"""One line of text being typed, with the editing keys of a shell."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from rich.cells import cell_len
from rich.text import Text

from tracelens.tui import styles
from tracelens.views.prompts import History
from tracelens.views.text import visible


@dataclass
class Prompt:
    label: str
    on_answer: Callable[[str], None]  # it may raise TracelensError, which keeps the prompt open
    value: str = ""
    crib: str = ""  # shown above it
    history: History | None = None
    on_change: Callable[[str], None] | None = None
    on_cancel: Callable[[], None] | None = None
    on_arrow: Callable[[int], None] | None = None  # in place of the history
    is_one_key: bool = False  # which is the answer, with no Enter
    is_suggestion: bool = False  # typing replaces the value; a blank or an editing key keeps it
    status: str = field(default="", init=False)  # shown after it
    problem: tuple[str, int | None] | None = field(default=None, init=False)  # and where in the value

    def __post_init__(self) -> None:
        self.cursor = len(self.value)
        self._entries = [*(self.history.entries() if self.history else ()), self.value]
        self._entry = len(self._entries) - 1

    def _set(self, before: str, after: str) -> None:
        self.is_suggestion = False
        changed, self.value, self.cursor = before + after != self.value, before + after, len(before)
        if changed:
            self.problem = None
            if self.on_change:
                self.on_change(self.value)

    def insert(self, text: str) -> None:
        before = "" if self.is_suggestion and not text.startswith(" ") else self.value[: self.cursor]
        self._set(before + visible(" ".join(text.splitlines())), self.value[self.cursor :])

    def _recall(self, step: int) -> None:
        self._entries[self._entry] = self.value
        older = range(self._entry + step, len(self._entries) if step > 0 else -1, step)
        self._entry = next((number for number in older if self._entries[number] != self.value), self._entry)
        self._set(self._entries[self._entry], "")

    def press(self, name: str, character: str | None) -> None:
        before, after = self.value[: self.cursor], self.value[self.cursor :]
        match name:
            case "up" | "ctrl+p" | "down" | "ctrl+n":
                (self.on_arrow or self._recall)(-1 if name in ("up", "ctrl+p") else 1)
            case "left" | "ctrl+b":
                self._set(before[:-1], before[-1:] + after)
            case "right" | "ctrl+f":
                self._set(before + after[:1], after[1:])
            case "home" | "ctrl+a":
                self._set("", self.value)
            case "end" | "ctrl+e":
                self._set(self.value, "")
            case "backspace":
                self._set(before[:-1], after)
            case "delete" | "ctrl+d":
                self._set(before, after[1:])
            case "ctrl+w":
                self._set(re.sub(r"\S*\s*$", "", before), after)
            case "ctrl+u":
                self._set("", after)
            case "ctrl+k":
                self._set(before, "")
            case _ if character and character.isprintable():
                self.insert(character)

    def _start(self, width: int) -> int:
        """Of the part of the value that is in sight."""
        room = max(width - cell_len(self.label) - cell_len(self.status) - 2, 4)
        start = max(self.cursor - room, 0)
        while cell_len(self.value[start : self.cursor]) > room:
            start += 1
        return start

    def line(self, width: int) -> Text:
        start = self._start(width)
        value = styles.literal(self.value[start:], styles.DIM if self.is_suggestion else "")
        text = Text.assemble(styles.literal(self.label, styles.KEY), value, " ")
        at = len(visible(self.label)) + self.cursor - start
        text.stylize("reverse", at, at + 1)
        return styles.spread(text, styles.literal(self.status, styles.DIM), width)

    def line_above(self, width: int) -> Text:
        if self.problem is None:
            return styles.literal(self.crib, styles.DIM)
        problem, position = self.problem
        if position is None or position < self._start(width):
            return styles.literal(problem, styles.ALARM)
        column = cell_len(self.label + self.value[self._start(width) : position])
        # The arrow stays at the place, and the words take the side that has more room.
        if len(problem) < width - column - 1 or column < width // 2:
            return styles.literal(f"{'':{column}}↓ {problem}", styles.ALARM)
        return Text.assemble(
            styles.fitted(styles.literal(problem.rjust(column - 1)), column - 1), " ↓", style=styles.ALARM
        )
