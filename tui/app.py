"""The application: opens the bundle on a worker thread, and hands each key to the screen that is up."""

import asyncio
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from textual import events
from textual.app import App
from textual.driver import Driver

from tracelens.errors import TracelensError
from tracelens.tui.background import CancelledError
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.keys import Keymap, declared_in, key, name_of
from tracelens.tui.loading_screen import LoadingScreen
from tracelens.tui.opening import OpenBundle, Opening, Reading
from tracelens.tui.palette_screen import PaletteScreen

# All that reads logs is imported after the first screen is up.
if TYPE_CHECKING:
    from tracelens.tui.timeline.screen import TimelineScreen
    from tracelens.views.names import Config

_LONGEST_LAYOUT_SECONDS = 2
_POLL_SECONDS = 0.01
_AT_ANY_TIME = ("ctrl+c", "ctrl+z")
_Input = events.Key | events.Paste


class TracelensApp(App[TracelensError]):
    """Returns the error, if the bundle could not be opened."""

    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(
        self,
        name: str,
        open_bundle: OpenBundle,
        config: "Config | None" = None,
        driver: type[Driver] | None = None,
    ) -> None:
        """Raises TracelensError for a wrong key in the configuration."""
        super().__init__(driver, ansi_color=True)
        self.theme = "ansi-dark"
        try:
            self.key_choices = _keymap(config.keys if config else {})
        except TracelensError as error:
            raise TracelensError(f"{config and config.path}: {error}") from error
        self._opening = Opening(open_bundle, lambda: self.is_running, lambda new: self.call_later(self._show, new))
        self._loading = LoadingScreen(name, lambda: self._opening.progress)
        self._timeline: TimelineScreen | None = None
        self._typed_ahead: deque[_Input] = deque()

    def on_mount(self) -> None:
        self.push_screen(self._loading)
        self._loading.call_after_refresh(self.run_worker, self._load, thread=True)

    def _load(self) -> None:
        try:
            self._opening.run()
        except TracelensError as error:
            self.call_later(self.exit, error)
        except CancelledError:
            return

    def _show(self, reading: Reading) -> None:
        from tracelens.tui.timeline.screen import TimelineScreen

        if self._timeline and self._loading not in self.screen_stack:
            self._timeline.offer(reading)
        else:
            self._timeline = TimelineScreen(reading, lambda: self._opening.progress)
            self._leave_loading()

    def _leave_loading(self) -> None:
        """Not from under the help, for which the next keys are meant."""
        if self._timeline and self.screen is self._loading:
            self.switch_screen(self._timeline)
            self.run_worker(self._press_typed_ahead())

    def _is_typed_ahead(self, event: _Input) -> bool:
        if isinstance(event, events.Key) and name_of(event) in _AT_ANY_TIME:
            return False
        if self._typed_ahead:
            return True
        return self.screen is self._loading and not (isinstance(event, events.Key) and self._loading.takes(event))

    async def _press_typed_ahead(self) -> None:
        """Each key waits for what the one before it started, which may be another screen."""
        while self._typed_ahead:
            await self._hand_over(self._typed_ahead[0])
            while isinstance(self.screen, BaseScreen) and self.screen.background.awaited:
                await asyncio.sleep(_POLL_SECONDS)
            self._typed_ahead.popleft()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
        elif self._is_typed_ahead(event):
            self._typed_ahead.append(event)
        else:
            await self._hand_over(event)
            self._leave_loading()

    async def _hand_over(self, event: _Input) -> None:
        # A key may be right behind the one that opened this screen.
        while isinstance(screen := self.screen, BaseScreen) and not screen.is_laid_out.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(screen.is_laid_out.wait(), _LONGEST_LAYOUT_SECONDS)
            screen.is_laid_out.set()
        if isinstance(screen, BaseScreen) and isinstance(event, events.Key):
            screen.press(event)
        elif isinstance(screen, BaseScreen) and isinstance(event, events.Paste) and screen.prompt:
            screen.prompt.insert(event.text)
            screen.redraw()

    def remember_position(self) -> None:
        if self._timeline:
            self._timeline.remember_position()

    @key("help", "?", "list all keys and symbols", hint="help")
    def toggle_help(self) -> None:
        from tracelens.tui import help_screen

        if isinstance(self.screen, help_screen.HelpScreen):
            self.pop_screen()
        else:
            self.push_screen(help_screen.HelpScreen(self.key_choices, declared_in(TracelensApp), type(self.screen)))

    @key("palette", ":,ctrl+p", "find a command by its words, and run it", hint="commands")
    def open_palette(self) -> None:
        if isinstance(self.screen, BaseScreen):
            self.push_screen(PaletteScreen(self.screen))

    @key("repaint", "ctrl+l", "draw the screen again")
    def repaint(self) -> None:
        self.screen.refresh()

    @key("suspend", "ctrl+z", "suspend to the shell")
    def suspend_to_shell(self) -> None:
        self.action_suspend_process()

    @key("quit", "ctrl+c", "stop what is running, or else quit")
    def leave(self) -> None:
        if not (isinstance(self.screen, BaseScreen) and self.screen.stop_work()):
            self.exit()


def _keymap(chosen: Mapping[str, str]) -> Keymap:
    if not chosen:
        return Keymap({}, [])
    from tracelens.tui.help_screen import bindings_by_screen

    return Keymap(chosen, bindings_by_screen(declared_in(TracelensApp)))
