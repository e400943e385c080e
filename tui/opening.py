"""Opens the bundle on worker threads, and has the best reading so far ready for the screens."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from tracelens.errors import TracelensError
from tracelens.progress import Progress, Reporter
from tracelens.tui.background import CancelledError

# All that reads logs is imported after the first screen is up.
if TYPE_CHECKING:
    from tracelens.investigation import Investigation, PartialReader, Watcher
    from tracelens.views.names import Job, Row
    from tracelens.views.timeline_view import TimelineView

OpenBundle = Callable[[Reporter, "Watcher"], "Investigation"]
_POLL_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Reading:
    investigation: "Investigation"
    timeline_view: "TimelineView"
    position: "Row | None" = None  # where the user left off
    asked_for: "list[Job]" = field(default_factory=list)  # the jobs that --job names


class Opening:
    def __init__(
        self, open_bundle: OpenBundle, is_wanted: Callable[[], bool], on_reading: Callable[[Reading], object]
    ) -> None:
        """`on_reading` is called on any thread. No partial reading follows the complete one."""
        self._open_bundle, self._is_wanted, self._on_reading = open_bundle, is_wanted, on_reading
        self.progress = Progress("Starting")
        self._has_ended, self._lock = threading.Event(), threading.Lock()

    def run(self) -> None:
        """Raises TracelensError, or CancelledError when it is no longer wanted."""
        import_module("tracelens.investigation")
        try:
            # Reading leaves the interpreter idle, which is the time to import the screens.
            with ThreadPoolExecutor(1) as importer:
                importer.submit(import_module, "tracelens.tui.timeline.screen")
                investigation = self._open_bundle(self._report, self._watch)
            timeline_view, position = investigation.timeline_view(), investigation.notebook.last_position()
            job = investigation.options.selection.job
            asked_for = investigation.jobs_with_id(job, self._report) if job else []
        finally:
            with self._lock:
                self._has_ended.set()
        self._on_reading(Reading(investigation, timeline_view, position, asked_for))

    def _report(self, progress: Progress) -> None:
        if not self._is_wanted():
            raise CancelledError
        self.progress = progress

    def _watch(self, reader: "PartialReader") -> None:
        threading.Thread(target=self._read_now_and_then, args=[reader], daemon=True).start()

    def _read_now_and_then(self, reader: "PartialReader") -> None:
        from tracelens.views.pacing import Pacing

        pacing, started = Pacing(), time.monotonic()
        while not self._has_ended.wait(_POLL_SECONDS):
            if (extent := reader.extent) and (suspects := pacing.due(extent, time.monotonic() - started)):
                before = time.thread_time()
                has_more_trouble = self._offer(reader, suspects)
                pacing.note(extent, suspects, time.thread_time() - before, has_more_trouble)

    def _offer(self, reader: "PartialReader", suspects: int) -> bool:
        """Returns whether there is more trouble than it looked at."""
        is_made = False

        def report(_progress: Progress) -> None:
            # The reading keeps this, and may be on the screen for longer than the opening lasts.
            if not is_made and self._has_ended.is_set():
                raise CancelledError

        # What is really wrong is told by the complete reading.
        with suppress(CancelledError, TracelensError):
            if investigation := reader.read(suspects, report):
                reading = Reading(investigation, investigation.timeline_view())
                _ = investigation.notebook  # or the first paint would wait for it
                is_made = True
                with self._lock:
                    if not self._has_ended.is_set():
                        self._on_reading(reading)
                return bool(investigation.extent and investigation.extent.has_more_trouble)
        return False
