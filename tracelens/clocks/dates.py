"""Gives a date to stamps that lack all or part of one, from the best evidence that the bundle has."""

import calendar
import time
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from tracelens.bundle.names import day_in_name
from tracelens.clocks.anchors import Anchor
from tracelens.index.building import fill_forward
from tracelens.index.stream import Stream
from tracelens.parsers.stamps import DAY, HOUR, PLACEHOLDER_YEAR, SECOND, YEARS, Dating, StampKind, to_datetime

_YEAR_STARTS = {year: calendar.timegm((year, 1, 1, 0, 0, 0)) * SECOND for year in YEARS}
_PLACEHOLDER_START = _YEAR_STARTS[PLACEHOLDER_YEAR]
_ROWS_AT_ONCE = 1 << 16
_LEAP_DAY = 59 * DAY


@dataclass(frozen=True, slots=True)
class _Evidence:
    """The record in `row` is close to `micros`; or, with `slack`, at most that much later than it."""

    source: str
    row: int
    micros: int
    slack: int | None = None
    is_guess: bool = True


def settle_dates(streams: Sequence[Stream], anchors: Mapping[Stream, list[Anchor]], year: int | None) -> None:
    waiting = []
    incomplete = {s for s in streams if any(kind and kind.dating is not Dating.FULL for kind in s.index.stamp_kinds)}
    for stream in (stream for stream in streams if stream.has_dating(Dating.NO_YEAR)):
        evidence = _own_evidence(stream, anchors[stream])
        if evidence or year:
            _set_years(stream, evidence, year)
        else:
            waiting.append(stream)
    by_host: dict[str | None, Stream] = {}
    for stream in sorted(streams, key=lambda stream: (not stream.guessed_date, len(stream))):
        if stream.has_dating(Dating.FULL):
            by_host[stream.host] = by_host[None] = stream
    last_date = cache(_last_date)
    for stream in waiting:
        witness = by_host.get(stream.host) or by_host.get(None)
        _set_years(
            stream, _borrowed_evidence(stream, witness, last_date(witness)) if witness else _file_time(stream), None
        )
    for stream in streams:
        if stream.has_dating(Dating.TIME_OF_DAY):
            _set_days(stream, by_host.get(stream.host) or by_host.get(None))
        if stream.has_dating(Dating.UPTIME):
            _set_boot_time(stream, streams, anchors)
        # Rows that are still undated, or follow a stamp that has just been dated, take the time above them.
        if (
            stream.has_dating(Dating.FULL)
            and stream in incomplete
            and not (dated := stream.rows_dated(Dating.FULL)).all()
        ):
            stream.index.thaw()
            fill_forward(stream.index.micros, dated)


def _own_evidence(stream: Stream, anchors: list[Anchor]) -> _Evidence | None:
    last = len(stream) - 1
    for anchor in anchors:
        if anchor.when:
            return _Evidence(
                f"the date on line {stream.line(anchor.row)}", anchor.row, anchor.when.micros, is_guess=False
            )
    if stream.has_dating(Dating.FULL):
        row = int(stream.rows_dated(Dating.FULL).argmax())
        return _Evidence(f"the stamp on line {stream.line(row)}", row, int(stream.index.micros[row]))
    if stream.origin.sent:
        # The header may be that of an earlier mail in the thread.
        return _Evidence("the date of the report", last, stream.origin.sent.micros, slack=30 * DAY)
    if day := day_in_name(stream.file.name):
        return _Evidence("the date in the file's name", last, day.micros, slack=45 * DAY)
    return None


def _last_date(witness: Stream) -> int:
    return int(witness.index.micros[len(witness) - 1 - witness.rows_dated(Dating.FULL)[::-1].argmax()])


def _borrowed_evidence(stream: Stream, witness: Stream, last: int) -> _Evidence:
    # Logs are collected together, so this one is older than the other or not much newer.
    return _Evidence(f"the dates in {witness.file.name}", len(stream) - 1, last, slack=90 * DAY)


def _file_time(stream: Stream) -> _Evidence:
    source = "the file's modification time" if stream.file.modified else "today's date"
    return _Evidence(source, len(stream) - 1, int((stream.file.modified or time.time()) * SECOND), slack=2 * DAY)


def _year_shift(into_year: int, year: int) -> int:
    """What takes a time from the placeholder year, which is a leap year, into this one."""
    year = min(max(year, YEARS.start), YEARS.stop - 1)
    is_shorter = into_year >= _LEAP_DAY + DAY and not calendar.isleap(year)
    return _YEAR_STARTS[year] - _PLACEHOLDER_START - DAY * is_shorter


def _days_without_year(stream: Stream) -> list[tuple[range, int]]:
    """Each run of rows on one day, and its time into the year. A log has far fewer of these than rows."""
    micros, is_wanted, firsts = stream.index.micros, stream.rows_dated(Dating.NO_YEAR), [0]
    if len(stream.index.stamp_kinds) == 2:
        is_wanted[:] = True  # unstamped rows have the time of the record above them
    for start in range(0, len(stream), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE + 1)
        days = micros[part] // DAY * is_wanted[part]
        firsts += ((days[1:] != days[:-1]).nonzero()[0] + (start + 1)).tolist()
    runs = (range(*ends) for ends in pairwise([*firsts, len(stream)]) if is_wanted[ends[0]])
    return [(rows, int(micros[rows.start]) - _PLACEHOLDER_START) for rows in runs]


def _set_years(stream: Stream, evidence: _Evidence | None, given_year: int | None) -> None:
    days, index = _days_without_year(stream), stream.index
    steps = (later - earlier for (_, earlier), (_, later) in pairwise(days))
    # A December record that arrives after the first of January steps forward by almost a year.
    turns = [0, *accumulate((step < -180 * DAY) - (step > 355 * DAY) for step in steps)]
    leap_days = [(rows, turn) for (rows, into), turn in zip(days, turns, strict=True) if 0 <= into - _LEAP_DAY < DAY]
    if given_year:
        first_year, source = given_year, "given by --year"
    else:
        assert evidence
        at = min(bisect_right(days, evidence.row, key=lambda day: day[0].stop), len(days) - 1)
        row = min(max(evidence.row, days[at][0].start), days[at][0][-1])
        first_year = _year_of(int(index.micros[row]) - _PLACEHOLDER_START, evidence) - turns[at]
        source = f"{'guessed' if evidence.is_guess else 'taken'} from {evidence.source}"
        stream.guessed_date = evidence.is_guess
        while evidence.is_guess and leap_days and not calendar.isleap(first_year + leap_days[0][1]):
            first_year, source = first_year - 1, f"guessed from {evidence.source} and a record of 29 February"
    stream.assumed.append(f"year {first_year} {source}")
    if turns[-1] > 0:
        stream.assumed.append(f"the year turns at line {stream.line(days[turns.index(1)][0].start)}")
    index.thaw()
    for (rows, into_year), turn in zip(days, turns, strict=True):
        index.micros[rows.start : rows.stop] += _year_shift(into_year, first_year + turn)
    _mark_dated(stream, Dating.NO_YEAR)
    if impossible := [index.kinds[r.start : r.stop] for r, turn in leap_days if not calendar.isleap(first_year + turn)]:
        index.stamp_kinds.append(StampKind(Dating.NONE))
        for kinds in impossible:
            kinds[kinds != 0] = len(index.stamp_kinds) - 1
        count = sum(map(np.count_nonzero, impossible))
        stream.assumed.append(f"that year has no 29 February, so {count} records have no time")


def _year_of(into_year: int, evidence: _Evidence) -> int:
    near = to_datetime(evidence.micros).year
    distances = {
        year: _PLACEHOLDER_START + into_year + _year_shift(into_year, year) - evidence.micros
        for year in (near - 1, near, near + 1)
    }
    if evidence.slack is None:
        return min(distances, key=lambda year: abs(distances[year]))
    return max((year for year, distance in distances.items() if distance <= evidence.slack), default=near - 1)


def _mark_dated(stream: Stream, dating: Dating, utc_offset: int | None = None) -> None:
    stream.index.stamp_kinds = [
        StampKind(Dating.FULL, kind.utc_offset if utc_offset is None else utc_offset)
        if kind and kind.dating is dating
        else kind
        for kind in stream.index.stamp_kinds
    ]


def _set_days(stream: Stream, witness: Stream | None) -> None:
    """A file's own time is too weak for a whole date, so without a witness the records stay undated."""
    if witness is None:
        stream.assumed.append("its stamps have no date, and no other log gives one")
        return
    rows = stream.rows_dated(Dating.TIME_OF_DAY)
    clock = stream.index.micros[rows]
    clock += DAY * np.cumsum(np.diff(clock, prepend=clock[0]) < -12 * HOUR)
    day = (int(witness.index.micros[-1]) - int(clock[-1]) + 12 * HOUR) // DAY * DAY
    stream.index.thaw()
    stream.index.micros[rows] = clock + day
    stream.guessed_date = True
    stream.assumed.append(f"date {to_datetime(day):%Y-%m-%d} guessed from the last record of {witness.file.name}")
    _mark_dated(stream, Dating.TIME_OF_DAY)


def _set_boot_time(stream: Stream, streams: Sequence[Stream], anchors: Mapping[Stream, list[Anchor]]) -> None:
    # dmesg holds the latest boot only, so of the other logs' readings the latest one applies.
    readings: list[tuple[int, int | None, str]] = [
        (
            int(other.index.micros[anchor.row]) - anchor.uptime,
            kind.utc_offset,
            f"{other.file.name}:{other.line(anchor.row)}",
        )
        for other in streams
        for anchor in anchors[other]
        if anchor.uptime is not None
        and (kind := other.stamp_kind(anchor.row))
        and kind.dating is Dating.FULL
        and (other.writer(anchor.row)[0] == stream.host or (stream.host is None and other.host is None))
    ]
    own = [
        (anchor.utc - int(stream.index.micros[anchor.row]), 0, f"line {stream.line(anchor.row)}, in UTC")
        for anchor in anchors[stream]
        if anchor.utc is not None
    ]
    if stream.file.boot and not own:
        readings = [(stream.file.boot, 0, "the collection's manifest, in UTC")]
    if not readings and not own:
        stream.assumed.append("its stamps are uptimes, and nothing in the bundle gives the boot time")
        return
    boot, utc_offset, source = max(readings, key=lambda reading: reading[0]) if readings else own[-1]
    stream.index.thaw()
    stream.index.micros[stream.rows_dated(Dating.UPTIME)] += boot
    stream.assumed.append(f"uptimes counted from a boot at {to_datetime(boot):%Y-%m-%d %H:%M:%S}, taken from {source}")
    _mark_dated(stream, Dating.UPTIME, utc_offset)
