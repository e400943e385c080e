"""A line on the terminal that shows how far long work is."""

import shutil
import sys
import threading
import time

from tracelens.parsers.text import visible
from tracelens.progress import Progress

_FIRST_SECONDS = 0.5
_EVERY_SECONDS = 0.1
_BAR_WIDTH = 24


class ProgressBar:
    """On standard error, and only where that is a terminal."""

    def __init__(self, is_sparse: bool = False) -> None:
        """Sparse progress may be followed by none for long, so none of it is passed over."""
        self._interval = 0 if is_sparse else _EVERY_SECONDS
        self._due = time.monotonic() + _FIRST_SECONDS * (not is_sparse) if sys.stderr.isatty() else float("inf")
        self._line = ""
        self._lock = threading.Lock()

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() < self._due:
            return
        stage = visible(progress.stage)
        line = stage + (f" {progress.done:,}" if progress.done else "")
        if progress.total:
            bar = ("#" * (_BAR_WIDTH * progress.done // progress.total)).ljust(_BAR_WIDTH, ".")
            line = f"[{bar}] {100 * progress.done // progress.total:3}% {stage}"
        with self._lock:
            self._due, shown, self._line = time.monotonic() + self._interval, self._line, line
            if line != shown:
                print(f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        with self._lock:
            if self._line:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._line = ""

    def close(self) -> None:
        """From here on the terminal is the output's."""
        self.clear()
        self._due = float("inf")
