"""A point in time as its writer saw it, and the zone that relates it to others."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tracelens.index.arrays import Integers
from tracelens.parsers.stamps import DAY, HOUR, SECOND, iso_time, to_datetime

BEGINNING = -(1 << 62)
_CHANGE_MONTHS = (3, 4, 9, 10, 11)
_SUNDAY = 6
_NEAR_A_PROOF = HOUR // 4


class Moment(NamedTuple):
    micros: int  # the wall clock, counted from 1970
    digits: int = 0  # of the fraction, as written
    utc_offset: int | None = None  # seconds, where stated or proved

    def isoformat(self) -> str:
        return iso_time(self.micros, self.digits)


def format_offset(seconds: int) -> str:
    hours, minutes = divmod(abs(seconds) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"


def format_duration(seconds: float) -> str:
    """Rounded to the one unit that suits it."""
    for limit, size, unit in ((120, 1, "s"), (7200, 60, "min"), (172800, 3600, "h")):
        if abs(seconds) < limit:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds / 86400:.0f} days"


def format_lead(seconds: float) -> str:
    return f"{format_duration(abs(seconds))} {'ahead' if seconds > 0 else 'behind'}"


def is_change_night(micros: int) -> bool:
    """Clocks change in the small hours of a Sunday in spring or autumn."""
    night = to_datetime(micros + HOUR)
    return night.month in _CHANGE_MONTHS and night.weekday() == _SUNDAY and night.hour <= 4


def first_possible_change(start: int, end: int) -> int | None:
    """The first moment between two wall clock times at which summer time may have begun or ended."""
    for day in range(start // DAY, min(end // DAY, start // DAY + 200) + 1):
        night = day * DAY + 2 * HOUR
        if start < night + 2 * HOUR and end > night - 2 * HOUR and is_change_night(night):
            return night
    return None


@dataclass(frozen=True)
class Zone:
    """A host's UTC offset over time. It orders records even where it is only a guess."""

    starts: tuple[int, ...] = (BEGINNING,)  # the wall clock from which each offset holds
    offsets: tuple[int, ...] = (0,)
    proofs: tuple[int, ...] = ()  # wall clock times at which the offset is proved
    given: bool = False  # by the user
    known: bool = False  # False: only the differences between the offsets mean anything

    def offset_at(self, micros: int) -> int:
        return self.offsets[bisect_right(self.starts, micros) - 1]

    def offset_at_instant(self, instant: int) -> int:
        changes = [start - offset * SECOND for start, offset in zip(self.starts[1:], self.offsets, strict=False)]
        return self.offsets[bisect_right(changes, instant)]

    def written(self, instant: int) -> str:
        """The date and time that a clock in this zone shows."""
        return iso_time(instant + self.offset_at_instant(instant) * SECOND).replace("T", " ")

    def offsets_at(self, micros: Integers) -> Integers | int:
        if len(self.offsets) == 1:
            return self.offsets[0]
        return np.array(self.offsets)[np.searchsorted(self.starts, micros, "right") - 1]

    @cached_property
    def edges(self) -> Integers:
        """The wall clock times, besides the full hours, from which the offset or its certainty may be another."""
        around_proofs = (proof + gap for proof in self.proofs for gap in (1 - _NEAR_A_PROOF, 0, _NEAR_A_PROOF))
        changes = (start - gap for start in self.starts[1:] for gap in (0, HOUR))
        return np.array(sorted({*around_proofs, *changes}), np.int64)

    def is_certain_at(self, micros: int) -> bool:
        if self.given:
            return True
        after = bisect_right(self.proofs, micros)
        nearest = self.proofs[max(after - 1, 0) : after + 1]
        if len(nearest) == 2 and nearest[1] - nearest[0] < 30 * DAY and len(set(map(self.offset_at, nearest))) == 1:
            return True
        return any(
            abs(proof - micros) < _NEAR_A_PROOF or first_possible_change(min(proof, micros), max(proof, micros)) is None
            for proof in nearest
        )
