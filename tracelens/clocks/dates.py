"""Gives a date to stamps that lack all or part of one, from the best evidence that the bundle has."""

import calendar
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from tracelens.bundle.names import day_in_name
from tracelens.clocks.anchors import Anchor
from tracelens.index.building import fill_forward
from tracelens.index.clock import StreamClock
from tracelens.index.columns import UNSTAMPED
from tracelens.index.stream import Stream
from tracelens.parsers.stamps import DAY, HOUR, PLACEHOLDER_YEAR, SECOND, YEARS, Dating, StampKind, to_datetime

_YEAR_STARTS = {year: calendar.timegm((year, 1, 1, 0, 0, 0)) * SECOND for year in YEARS}
_PLACEHOLDER_START = _YEAR_STARTS[PLACEHOLDER_YEAR]
_ROWS_AT_ONCE = 1 << 16
_LEAP_DAY = 59 * DAY


@dataclass(frozen=True, slots=True)
class YearEvidence:
    """The record in `row` is close to `micros`; or, with `slack`, at most that much later than it."""

    source: str
    row: int
    micros: int
    slack: int | None = None
    is_guess: bool = True


def own_year_evidence(stream: Stream, anchors: list[Anchor]) -> YearEvidence | None:
    last = len(stream) - 1
    for anchor in anchors:
        if anchor.when:
            return YearEvidence(
                f"the date on line {stream.line(anchor.row)}", anchor.row, anchor.when.micros, is_guess=False
            )
    if stream.has_dating(Dating.FULL):
        row = int(stream.clock.rows_dated(Dating.FULL).argmax())
        return YearEvidence(f"the stamp on line {stream.line(row)}", row, stream.clock.micros(row))
    if stream.origin.sent:
        # The header may be that of an earlier mail in the thread.
        return YearEvidence("the date of the report", last, stream.origin.sent.micros, slack=30 * DAY)
    if day := day_in_name(stream.file.name):
        return YearEvidence("the date in the file's name", last, day.micros, slack=45 * DAY)
    return None


def last_date(witness: Stream) -> int:
    clock = witness.clock
    return clock.micros(len(witness) - 1 - int(clock.rows_dated(Dating.FULL)[::-1].argmax()))


def borrowed_year_evidence(stream: Stream, witness: Stream, last: int) -> YearEvidence:
    """`last` is the witness's last date."""
    # Logs are collected together, so this one is older than the other or not much newer.
    return YearEvidence(f"the dates in {witness.file.name}", len(stream) - 1, last, slack=90 * DAY)


def file_time_evidence(stream: Stream) -> YearEvidence:
    source = "the file's modification time" if stream.file.modified else "today's date"
    return YearEvidence(source, len(stream) - 1, int((stream.file.modified or time.time()) * SECOND), slack=2 * DAY)


def _year_shift(into_year: int, year: int) -> int:
    """What takes a time from the placeholder year, which is a leap year, into this one."""
    year = min(max(year, YEARS.start), YEARS.stop - 1)
    is_shorter = into_year >= _LEAP_DAY + DAY and not calendar.isleap(year)
    return _YEAR_STARTS[year] - _PLACEHOLDER_START - DAY * is_shorter


def _days_without_year(stream: Stream) -> list[tuple[range, int]]:
    """Each run of rows on one day, and its time into the year. A log has far fewer of these than rows."""
    clock = stream.clock
    is_wanted, firsts = clock.rows_dated(Dating.NO_YEAR), [0]
    if len(clock.stamp_kinds) == 2:
        is_wanted[:] = True  # unstamped rows have the time of the record above them
    for start in range(0, len(stream), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE + 1)
        days = (clock.column[part] + clock.shift) // DAY * is_wanted[part]
        firsts += ((days[1:] != days[:-1]).nonzero()[0] + (start + 1)).tolist()
    runs = (range(*ends) for ends in pairwise([*firsts, len(stream)]) if is_wanted[ends[0]])
    return [(rows, clock.micros(rows.start) - _PLACEHOLDER_START) for rows in runs]


def with_years(stream: Stream, evidence: YearEvidence | None, given_year: int | None) -> StreamClock:
    """Dates the stamps that lack only the year. One of `evidence` and `given_year` is needed."""
    clock, days = stream.clock, _days_without_year(stream)
    steps = (later - earlier for (_, earlier), (_, later) in pairwise(days))
    # A December record that arrives after the first of January steps forward by almost a year.
    turns = [0, *accumulate((step < -180 * DAY) - (step > 355 * DAY) for step in steps)]
    leap_days = [(rows, turn) for (rows, into), turn in zip(days, turns, strict=True) if 0 <= into - _LEAP_DAY < DAY]
    is_guess = False
    if given_year:
        first_year, source = given_year, "given by --year"
    else:
        assert evidence
        at = min(bisect_right(days, evidence.row, key=lambda day: day[0].stop), len(days) - 1)
        row = min(max(evidence.row, days[at][0].start), days[at][0][-1])
        first_year = _year_of(clock.micros(row) - _PLACEHOLDER_START, evidence) - turns[at]
        is_guess = evidence.is_guess
        source = f"{'guessed' if is_guess else 'taken'} from {evidence.source}"
        while is_guess and leap_days and not calendar.isleap(first_year + leap_days[0][1]):
            first_year, source = first_year - 1, f"guessed from {evidence.source} and a record of 29 February"
    notes = [f"year {first_year} {source}"]
    if turns[-1] > 0:
        notes.append(f"the year turns at line {stream.line(days[turns.index(1)][0].start)}")
    shifts = [(rows, _year_shift(into, first_year + turn)) for (rows, into), turn in zip(days, turns, strict=True)]
    stamp_kinds = _dated_kinds(clock, Dating.NO_YEAR)
    dated = replace(_shifted(clock, shifts), stamp_kinds=stamp_kinds, guessed_date=is_guess).assuming(*notes)
    if impossible := [rows for rows, turn in leap_days if not calendar.isleap(first_year + turn)]:
        return _without_leap_days(dated, impossible)
    return dated


def _shifted(clock: StreamClock, shifts: list[tuple[range, int]]) -> StreamClock:
    amounts = {shift for _, shift in shifts}
    if len(amounts) == 1 and sum(len(rows) for rows, _ in shifts) == len(clock.column):
        return replace(clock, shift=clock.shift + amounts.pop())
    micros = clock.all_micros()
    for rows, shift in shifts:
        micros[rows.start : rows.stop] += shift
    return clock.with_micros(micros)


def _without_leap_days(clock: StreamClock, leap_days: list[range]) -> StreamClock:
    kinds, count = clock.kinds.copy(), 0
    for rows in leap_days:
        own = kinds[rows.start : rows.stop]
        own[own != UNSTAMPED] = len(clock.stamp_kinds)
        count += int(np.count_nonzero(own))
    clock = replace(clock, kinds=kinds, stamp_kinds=(*clock.stamp_kinds, StampKind(Dating.NONE)))
    return clock.assuming(f"that year has no 29 February, so {count} records have no time")


def _year_of(into_year: int, evidence: YearEvidence) -> int:
    near = to_datetime(evidence.micros).year
    distances = {
        year: _PLACEHOLDER_START + into_year + _year_shift(into_year, year) - evidence.micros
        for year in (near - 1, near, near + 1)
    }
    if evidence.slack is None:
        return min(distances, key=lambda year: abs(distances[year]))
    return max((year for year, distance in distances.items() if distance <= evidence.slack), default=near - 1)


def _dated_kinds(clock: StreamClock, dating: Dating, utc_offset: int | None = None) -> tuple[StampKind | None, ...]:
    """The clock's kinds of stamp, once those with this dating have a full date."""
    kinds = list(clock.stamp_kinds)
    for number, kind in enumerate(kinds):
        if kind and kind.dating is dating:
            kinds[number] = StampKind(Dating.FULL, kind.utc_offset if utc_offset is None else utc_offset)
    return tuple(kinds)


def with_days(stream: Stream, witness: Stream | None) -> StreamClock:
    """Dates the stamps that are only a time of day, by the last record of another log."""
    clock = stream.clock
    if witness is None:
        # A file's own time is too weak for a whole date.
        return clock.assuming("its stamps have no date, and no other log gives one")
    rows = clock.rows_dated(Dating.TIME_OF_DAY)
    micros = clock.all_micros()
    times = micros[rows]
    times += DAY * np.cumsum(np.diff(times, prepend=times[0]) < -12 * HOUR)
    day = (witness.clock.micros(-1) - int(times[-1]) + 12 * HOUR) // DAY * DAY
    times += day
    micros[rows] = times
    dated = replace(clock.with_micros(micros), stamp_kinds=_dated_kinds(clock, Dating.TIME_OF_DAY), guessed_date=True)
    return dated.assuming(f"date {to_datetime(day):%Y-%m-%d} guessed from the last record of {witness.file.name}")


class _Boot(NamedTuple):
    micros: int
    utc_offset: int | None
    source: str


def _boots_in(other: Stream, anchors: list[Anchor], host: str | None) -> Iterator[_Boot]:
    """From the dated records of this host that also give an uptime."""
    for anchor in anchors:
        if anchor.uptime is None:
            continue
        kind = other.clock.stamp_kind(anchor.row)
        is_same_host = other.writer(anchor.row)[0] == host or (host is None and other.host is None)
        if kind and kind.dating is Dating.FULL and is_same_host:
            micros = other.clock.micros(anchor.row) - anchor.uptime
            yield _Boot(micros, kind.utc_offset, f"{other.file.name}:{other.line(anchor.row)}")


def _boot_of(stream: Stream, anchors: list[Anchor], bundle: Iterable[tuple[Stream, list[Anchor]]]) -> _Boot | None:
    own = [
        _Boot(anchor.utc - stream.clock.micros(anchor.row), 0, f"line {stream.line(anchor.row)}, in UTC")
        for anchor in anchors
        if anchor.utc is not None
    ]
    if stream.file.boot and not own:
        return _Boot(stream.file.boot, 0, "the collection's manifest, in UTC")
    # dmesg holds the latest boot only, so of the other logs' readings the latest one applies.
    if boots := [boot for other, found in bundle if found for boot in _boots_in(other, found, stream.host)]:
        return max(boots, key=lambda boot: boot.micros)
    return own[-1] if own else None


def with_boot_time(stream: Stream, anchors: list[Anchor], bundle: Iterable[tuple[Stream, list[Anchor]]]) -> StreamClock:
    """Dates the stamps that are uptimes. `bundle` is every stream with its anchors."""
    clock, boot = stream.clock, _boot_of(stream, anchors, bundle)
    if boot is None:
        return clock.assuming("its stamps are uptimes, and nothing in the bundle gives the boot time")
    micros = clock.all_micros()
    np.add(micros, boot.micros, out=micros, where=clock.rows_dated(Dating.UPTIME))
    dated = replace(clock.with_micros(micros), stamp_kinds=_dated_kinds(clock, Dating.UPTIME, boot.utc_offset))
    when = to_datetime(boot.micros)
    return dated.assuming(f"uptimes counted from a boot at {when:%Y-%m-%d %H:%M:%S}, taken from {boot.source}")


def with_gaps_filled(clock: StreamClock) -> StreamClock:
    """Rows that are still undated, or follow a stamp that has just been dated, take the time above them."""
    if not clock.has_dating(Dating.FULL):
        return clock
    dated = clock.rows_dated(Dating.FULL)
    if not dated.any():
        return clock
    gaps = np.flatnonzero(~dated)
    # Usually they have that time already, which saves making a new column.
    neighbours = np.where(gaps < dated.argmax(), gaps + 1, gaps - 1)
    if np.array_equal(clock.column[gaps], clock.column[neighbours]):
        return clock
    return clock.with_micros(fill_forward(clock.all_micros(), dated))
