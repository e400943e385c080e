"""Work on other threads, which keys never wait for."""

import time
from collections.abc import Callable
from typing import TypeVar

from textual.widget import Widget

from tracelens.errors import TracelensError
from tracelens.progress import Progress, Reporter

_Result = TypeVar("_Result")
# Quick work is done before its progress is worth the bytes.
_PROGRESS_SECONDS = 0.25


class CancelledError(Exception):
    """Raised inside work that nobody waits for any more."""


class Background:
    """Of each name, only the latest piece of work counts: an earlier one is stopped, and its result dropped."""

    def __init__(
        self, host: Widget, on_progress: Callable[[Progress | None], None], on_error: Callable[[str], None]
    ) -> None:
        self._host, self._on_progress, self._on_error = host, on_progress, on_error
        self._current: dict[str, object] = {}
        self._quiet: set[str] = set()

    def start(
        self,
        name: str,
        work: Callable[[Reporter], _Result],
        done: Callable[[_Result], None],
        *,
        quiet: bool = False,
        failed: Callable[[], None] = lambda: None,
    ) -> None:
        """Quiet work shows no progress, and Esc leaves it alone."""
        ticket = self._current[name] = object()
        self._quiet = self._quiet | {name} if quiet else self._quiet - {name}
        shown_at = time.monotonic()

        def if_current(action: Callable[[], None]) -> None:
            self._host.call_later(lambda: action() if self._current.get(name) is ticket else None)

        def report(progress: Progress) -> None:
            nonlocal shown_at
            if self._current.get(name) is not ticket:
                raise CancelledError
            if not quiet and time.monotonic() - shown_at > _PROGRESS_SECONDS:
                shown_at = time.monotonic()
                if_current(lambda: self._on_progress(progress))

        def finish(action: Callable[[], None]) -> None:
            self.cancel(name)
            action()

        def fail(message: str) -> None:
            failed()
            self._on_error(message)

        def run() -> None:
            try:
                report(Progress("Working"))
                result = work(report)
            except CancelledError:
                return
            except TracelensError as error:
                message = str(error)
                if_current(lambda: finish(lambda: fail(message)))
            else:
                if_current(lambda: finish(lambda: done(result)))

        self._host.run_worker(run, name, thread=True)

    def is_running(self, name: str) -> bool:
        return name in self._current

    @property
    def awaited(self) -> set[str]:
        """The names of the work that the user is waiting for."""
        return self._current.keys() - self._quiet

    def cancel(self, *names: str) -> None:
        for name in names:
            if self._current.pop(name, None) and name not in self._quiet:
                self._on_progress(None)

    def interrupt(self) -> bool:
        """Stops what the user is waiting for. Returns whether there was any."""
        names = self.awaited
        self.cancel(*names)
        return bool(names)

    def close(self) -> None:
        self._current.clear()
