"""When a bundle that is still being opened is worth a partial reading, which takes time from the complete one."""

from tracelens.timeline.so_far import Extent

_MOMENT_SECONDS = 0.3
_SMALLEST_BUNDLE = 1 << 20
# Of the time so far. This keeps the total linear, however often there is more to show.
_SHARE = 0.08
_FIRST_SUSPECTS = 24
_GROWTH = 4
# Rough costs in seconds, by which a reading is judged before it is made.
_FIXED, _PER_ROW, _PER_FILE = 0.05, 3e-8, 1e-4


class Pacing:
    """All times are seconds since the files were listed."""

    def __init__(self) -> None:
        self._last: Extent | None = None  # what there was for the last reading
        self._indexed_at: float | None = None
        self._spent = self._last_seconds = 0.0
        self._suspects = _FIRST_SUSPECTS
        self._has_more_trouble = False

    def due(self, extent: Extent, now: float) -> int | None:
        """If a reading is due: how many of the rows that may tell of trouble it is to look at."""
        if extent.is_indexed and self._indexed_at is None:
            self._indexed_at = now
        if extent.total_size < _SMALLEST_BUNDLE or now < _MOMENT_SECONDS:
            return None
        cost = _FIXED + extent.rows * _PER_ROW + extent.files * _PER_FILE
        if self._indexed_at is not None and not (self._last and self._last.is_indexed):
            # Most diagnoses end sooner than this reading would.
            return self._suspects if now - self._indexed_at >= max(_MOMENT_SECONDS, 2 * cost) else None
        if self._last is None:
            # What is nearly indexed may be complete in another moment.
            is_nearly_indexed = now * (extent.total_size - extent.size) < _MOMENT_SECONDS * extent.size
            return None if is_nearly_indexed and now < 3 * _MOMENT_SECONDS else self._suspects
        if extent == self._last and not self._has_more_trouble:
            return None
        growth = _GROWTH if self._has_more_trouble else 1
        return self._suspects * growth if self._spent + cost + self._last_seconds * growth <= _SHARE * now else None

    def note(self, extent: Extent, suspects: int, seconds: float, has_more_trouble: bool) -> None:
        """Of a reading that was due for this extent."""
        self._last, self._suspects, self._has_more_trouble = extent, suspects, has_more_trouble
        # The merge and the paint take place on other threads than the one that was timed.
        self._spent += seconds + _FIXED + extent.rows * _PER_ROW
        self._last_seconds = seconds
