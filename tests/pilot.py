"""Drives the TUI headless and reads the screen as its user would."""

import asyncio
from contextlib import asynccontextmanager

from textual.events import Key
from textual.keys import _character_to_key, key_to_character

from tracelens.investigation import Investigation
from tracelens.options import Options
from tracelens.storage.config import load_config
from tracelens.tui.app import TracelensApp
from tracelens.tui.loading_screen import LoadingScreen


class Session:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    def _is_busy(self):
        if not self.app.is_running or self.app.return_code is not None:
            return False
        screen = self.app.screen
        has_messages = any(node.message_queue_size for node in (self.app, *screen.walk_children(with_self=True)))
        return has_messages or bool(screen._callbacks)

    async def _handle_messages(self):
        """Textual's own pilot sleeps until the process looks idle, which takes 40 ms or more for each key."""
        await self.pilot.pause(0)
        while self._is_busy():
            await self.pilot.pause(0)

    async def settle(self):
        """Until the work that keys started is done and drawn."""
        quiet_rounds = 0
        # The second round draws what the first one laid out.
        while quiet_rounds < 2:
            await self._handle_messages()
            if all(worker.is_finished for worker in self.app.workers):
                quiet_rounds += 1
            else:
                quiet_rounds = 0
                await asyncio.sleep(0.002)

    def send(self, key):
        """Without waiting for its effect."""
        name = _character_to_key(key) if len(key) == 1 else key
        self.app.post_message(Key(name, key if len(key) == 1 else key_to_character(key)))

    async def press(self, *keys):
        for key in keys:
            self.send(key)
            await self.settle()

    async def enter(self, key, text):
        """Open a prompt, type into it and submit."""
        await self.press(key)
        for typed in ("ctrl+u", *text):
            self.send(typed)
        await self.settle()
        await self.press("enter")

    async def wait_for(self, text):
        for _ in range(1000):
            if text in self.text:
                return
            await self.pilot.pause(0.02)
        raise AssertionError(f"{text!r} never appeared on:\n{self.text}")

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def cursor_line(self):
        (line,) = (line for line in self.lines if "▌" in line)
        return line


@asynccontextmanager
async def opened(path, size=(80, 24), **options):
    app = TracelensApp(
        str(path), lambda report, _: Investigation([path], Options(**options), report), load_config(None)
    )
    async with app.run_test(size=size) as pilot:
        session = Session(pilot)
        while app.is_running and isinstance(app.screen, LoadingScreen):
            await pilot.pause(0.005)
        await session.settle()
        yield session
