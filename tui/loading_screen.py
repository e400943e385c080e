"""Shown while the bundle is read on other threads."""

from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.events import Key

from tracelens.progress import Progress
from tracelens.tui import styles
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.keys import name_of
from tracelens.tui.lines import Lines

_BAR_WIDTH = 40


class LoadingScreen(BaseScreen):
    def __init__(self, bundle: str, progress: Callable[[], Progress]) -> None:
        super().__init__()
        self._bundle, self._opening_progress = bundle, progress

    def compose_body(self) -> ComposeResult:
        yield Lines(self._draw, name="loading")

    def on_mount(self) -> None:
        # Polled, because the threads report far more often than a screen should be sent.
        self.set_interval(0.1, self.redraw)

    def _draw(self, _width: int, _height: int) -> list[Text]:
        progress = self._opening_progress()
        lines = [styles.literal(self._bundle, styles.TITLE), Text(), styles.literal(f"{progress.stage}…")]
        if progress.total:
            filled = _BAR_WIDTH * progress.done // progress.total
            lines.append(Text(f"{'█' * filled}{'░' * (_BAR_WIDTH - filled)} {100 * progress.done // progress.total}%"))
        elif progress.done:
            lines.append(Text(f"{progress.done:,}"))
        return lines

    def takes(self, event: Key) -> bool:
        """Any other key is meant for the timeline."""
        own = (binding for _, binding in self.bound() if binding.id in ("back", "cancel", "help", "quit", "repaint"))
        return any(name_of(event) in self.keymap.keys(binding) for binding in own)

    @property
    def way_back(self) -> str:
        return "quit"

    def back(self) -> None:
        self.app.exit()
