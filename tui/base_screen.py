"""What all screens share: their keys, and the bottom line with its hints, messages and prompt."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.events import Key
from textual.screen import Screen

from tracelens.errors import TracelensError
from tracelens.progress import Progress
from tracelens.tui import styles
from tracelens.tui.background import Background
from tracelens.tui.keys import Binding, Keymap, bindings_of, key, name_of
from tracelens.tui.lines import Line, Lines, Scroller
from tracelens.tui.prompt import Prompt
from tracelens.views.prompts import problem_of
from tracelens.views.text import visible

_LAST_HINTS = ("help", "back")


class BaseScreen(Screen[None]):
    AUTO_FOCUS = None
    # The ids of the keys that the footer shows first, where it has no room for all.
    FIRST_HINTS: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        super().__init__()
        self.is_laid_out = asyncio.Event()
        self.prompt: Prompt | None = None
        self.pane: Scroller | None = None  # the one that the movement keys go to
        self.parts: list[object] = []  # further owners of keys
        self.previous_key: str | None = None  # its id
        self.will_redraw = False  # when the step that is under way ends
        self.background = Background(self, self._show_progress, self.say)
        self._message: Text | None = None
        self._progress: Progress | None = None
        self._bottom = Lines(lambda width, _: self._bottom_lines(width)[-1:], name="keys")
        self._above_bottom = Lines(lambda width, _: self._bottom_lines(width)[:1], name="above-keys")

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield from self.compose_body()
        yield self._bottom
        yield self._above_bottom

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self.redraw)
        self.call_after_refresh(self.is_laid_out.set)

    def on_unmount(self) -> None:
        self.background.close()

    def on_scroller_moved(self, _event: Scroller.Moved) -> None:
        self.redraw()

    def redraw(self) -> None:
        if self.is_mounted and self.is_active:
            self._above_bottom.display = (
                bool(self.prompt or self._message) and len(self._bottom_lines(self.size.width)) > 1
            )
            for widget in self.walk_children(Lines):
                widget.redraw()

    @property
    def keymap(self) -> Keymap:
        keymap: Keymap = getattr(self.app, "key_choices")  # noqa: B009 - the app imports its screens
        return keymap

    def bound(self) -> Iterator[tuple[object, Binding]]:
        """Where two have the same key, the first one counts."""
        owners = (*self.parts, self, *filter(None, [self.pane]), self.app)
        return ((owner, binding) for owner in owners for binding in bindings_of(owner))

    def key_name(self, binding_id: str) -> str:
        names = (name for _, binding in self.bound() if binding.id == binding_id for name in self.keymap.names(binding))
        return next(names, f"'{binding_id}'")

    def press(self, event: Key) -> None:
        self._message, name = None, name_of(event)
        if self.prompt and name != "ctrl+z":
            self._press_in_prompt(self.prompt, name, event.character)
            self.redraw()
            return
        keymap = self.keymap
        fitting = [pair for pair in self.bound() if name in keymap.keys(pair[1])]
        if fitting:
            self.perform(*max(fitting, key=lambda pair: keymap.is_chosen(pair[1])))
        else:
            self.redraw()

    def perform(self, owner: object, binding: Binding) -> None:
        with self.drawing_once():
            try:
                getattr(owner, binding.method)(*binding.arguments)
            except TracelensError as error:
                self.say(str(error))
            self.previous_key = binding.id

    @contextmanager
    def drawing_once(self) -> Iterator[None]:
        self.will_redraw = True
        try:
            yield
        finally:
            self.will_redraw = False
        self.redraw()

    def ask(self, prompt: Prompt) -> None:
        self.prompt = prompt

    def confirm(self, question: str, action: Callable[[], None]) -> None:
        self.ask(
            Prompt(f"{question} (y/n) ", lambda answer: action() if answer in ("y", "Y") else None, is_one_key=True)
        )

    def _press_in_prompt(self, prompt: Prompt, name: str, character: str | None) -> None:
        if name in ("escape", "ctrl+c", "ctrl+g"):
            self.prompt = None
            if prompt.on_cancel:
                prompt.on_cancel()
        elif name == "enter" or prompt.is_one_key:
            self.prompt, prompt.value = None, name if prompt.is_one_key else prompt.value
            try:
                prompt.on_answer(prompt.value)
            except TracelensError as error:
                if prompt.is_one_key:
                    self.say(str(error))
                else:
                    self.prompt, prompt.problem = prompt, problem_of(error)
            else:
                if prompt.history and prompt.value.strip():
                    prompt.history.add(prompt.value)
        else:
            prompt.press(name, character)

    def say(self, message: str, style: str = styles.NOTICE) -> None:
        """Stays in place of the keys until the next key."""
        self._message = styles.paragraph(visible(message), style)
        self.redraw()

    def _show_progress(self, progress: Progress | None) -> None:
        if progress != self._progress:
            self._progress = progress
            self._bottom.redraw()

    def _bottom_lines(self, width: int) -> list[Line]:
        """One, or two."""
        if prompt := self.prompt:
            if prompt.crib or prompt.problem:
                return [prompt.line_above(width), prompt.line(width)]
            return [prompt.line(width)]
        if progress := self._progress:
            share = f" {100 * progress.done // progress.total}%" if progress.total else ""
            return [styles.literal(f"{progress.stage}…{share}  {self.key_name('cancel')} cancels")]
        if self._message is None:
            return [self._hints(width)]
        first, *rest = self._message.wrap(self.app.console, max(width, 10)) or [Text()]
        return [first, Text(" ").join(rest)] if rest else [first]

    def _hints(self, width: int) -> Line:
        ranks = {name: rank - 99 for rank, name in enumerate(self.FIRST_HINTS)} | {"help": 1, "back": 2}
        hints: dict[str, tuple[str, str]] = {}
        keymap, hinted = self.keymap, [pair for pair in self.bound() if pair[1].hint]
        for owner, binding in sorted(hinted, key=lambda pair: ranks.get(pair[1].id, 0)):
            label = binding.hint(owner) if callable(binding.hint) else binding.hint
            if label and (names := keymap.names(binding)):
                hints.setdefault(binding.id, (names[0], label))
        # Help and the way out stay; the keys before them give way.
        shown = list(hints.values())
        length = sum(len(name) + len(label) + 3 for name, label in shown) - 2
        while len(shown) > len(_LAST_HINTS) and length > width:
            length -= sum(map(len, shown.pop(-1 - len(_LAST_HINTS)))) + 3
        return tuple(part for name, label in shown for part in ((name, styles.KEY), (f" {label}", ""), ("  ", "")))[:-1]

    @property
    def way_back(self) -> str:
        return "back"

    @key("back", "q", "go back one step; from the first screen, quit", hint=lambda screen: screen.way_back)
    def back(self) -> None:
        self.app.pop_screen()

    @key("cancel", "escape", "stop what is running, end a search, or go back")
    def cancel(self) -> None:
        if not self.stop_work():
            self.back()

    def stop_work(self) -> bool:
        """Returns whether the user was waiting for any."""
        return self.background.interrupt()
