"""Works out each host's UTC offset, so that logs from different zones share one time axis."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tracelens.clocks.anchors import Anchor
from tracelens.clocks.given_zones import GivenZones
from tracelens.hostlists import short_host
from tracelens.index.clock import StreamClock
from tracelens.index.moments import (
    BEGINNING,
    Zone,
    first_possible_change,
    format_lead,
    format_offset,
    is_change_night,
)
from tracelens.index.stream import Stream
from tracelens.parsers.stamps import HOUR, MINUTE, SECOND, Dating, to_datetime

_OFFSETS = sorted([*range(-12 * 3600, 14 * 3600 + 1, 1800), 20700, 31500, 45900])
# Two readings of one moment may lie this far apart.
_TOLERANCE = 90 * SECOND
_LONGEST_TEXT_RUN = 10_000


@dataclass(frozen=True, slots=True)
class _Proof:
    micros: int
    offset: int
    source: str


class _Repeat(NamedTuple):
    """The second pass through autumn's repeated hour."""

    rows: range
    hour: int


def zoned_clocks(streams: Sequence[Stream], anchors: Sequence[list[Anchor]], given: GivenZones) -> list[StreamClock]:
    """Each stream's clock with its zone. The streams have their dates already, and `anchors` are in their order."""
    dated = [stream for stream in streams if stream.has_dating(Dating.FULL)]
    local = [stream for stream in dated if _has_local_stamps(stream)]
    proofs: dict[object, list[_Proof]] = defaultdict(list)
    for stream, own_anchors in zip(streams, anchors, strict=True):
        if stream.has_dating(Dating.FULL):
            proofs[_site(stream)] += _proofs(stream, own_anchors)
    repeats = {stream: _repeats(stream) for stream in local}
    repeated_hours = sorted({repeat.hour for own in repeats.values() for repeat in own})
    guess = _guess(dated, local, [site for site in proofs.values() if site], repeated_hours)
    clocks: dict[Stream, StreamClock] = {}
    for stream in local:
        note: str | None
        if named := given.zone_of(stream):
            note, zone = named
        elif own := proofs[_site(stream)]:
            zone = _zone(own, repeated_hours)
            note = f"UTC{format_offset(own[0].offset)} proved by {own[0].source}"
        else:
            zone, note = guess
        clocks[stream] = _in_zone(stream, zone, repeats[stream], note)
    return [clocks.get(stream, stream.clock) for stream in streams]


def _in_zone(stream: Stream, zone: Zone, repeats: list[_Repeat], note: str | None) -> StreamClock:
    notes = list(stream.clock.assumed)
    for rows, hour in repeats:
        notes.append(f"summer time ends at line {stream.line(rows.start)}: {to_datetime(hour):%H:%M} comes twice")
    if note:
        notes.append(note)
    repeated_rows = tuple(repeat.rows for repeat in repeats)
    return replace(stream.clock, zone=zone, repeated_rows=repeated_rows, assumed=tuple(notes))


def with_correction_noted(stream: Stream) -> StreamClock:
    lead = stream.file.clock_lead
    if not lead or not stream.has_dating(Dating.FULL):
        return stream.clock
    note = f"corrected for its clock, {format_lead(lead / SECOND)} when it was collected"
    return replace(stream.clock, correction=note)


def _site(stream: Stream) -> object:
    """Streams with the same value were written by one clock."""
    host = stream.host or stream.writer(0)[0]
    return short_host(host) if host else stream.file


def _has_local_stamps(stream: Stream) -> bool:
    return any(kind and kind.dating is Dating.FULL and kind.utc_offset is None for kind in stream.clock.stamp_kinds)


def _offsets_between(earliest: int, latest: int, utc: int) -> list[int]:
    return _OFFSETS[bisect_left(_OFFSETS, (earliest - utc) / SECOND) : bisect_right(_OFFSETS, (latest - utc) / SECOND)]


def _telling(clock: StreamClock, anchors: list[Anchor]) -> Iterator[Anchor]:
    """A crash loop proves its zone with every dump. Of those of one hour that agree, the first and last are enough."""

    def gist(anchor: Anchor) -> tuple[int, int] | None:
        utc = anchor.utc
        return None if utc is None else (utc // HOUR, round((clock.micros(anchor.row) - utc) / MINUTE))

    for _, run in groupby(anchors, gist):
        first, *others = run
        yield from (first, *others[-1:])


def _proofs(stream: Stream, anchors: list[Anchor]) -> Iterator[_Proof]:
    clock = stream.clock
    for row in {0, len(stream) - 1}:
        # A stated offset of zero may only mean that this one log is kept in UTC.
        if (kind := stream.clock.stamp_kind(row)) and kind.utc_offset and stream.index.writer_numbers is None:
            yield _Proof(clock.micros(row), kind.utc_offset, f"the stamps in {stream.file.name}")
    for anchor in _telling(clock, anchors):
        kind = stream.clock.stamp_kind(stream.record_above(anchor.row))
        if anchor.utc is None or kind is None or kind.dating is not Dating.FULL:
            continue
        written, source = clock.micros(anchor.row), f"{stream.file.name}:{stream.line(anchor.row)}"
        if kind.utc_offset is not None:
            continue
        offsets = _offsets_between(written - _TOLERANCE, written + _TOLERANCE, anchor.utc)
        if not stream.is_record(anchor.row) and (following := _end_of_text(stream, anchor.row)) < len(stream):
            # An idle daemon's last record may be old, but a dump also lies before the next one.
            bracketed = _offsets_between(written - SECOND, clock.micros(following) + SECOND, anchor.utc)
            offsets = bracketed if len(bracketed) == 1 else offsets
        if len(offsets) == 1:
            yield _Proof(anchor.utc + offsets[0] * SECOND, offsets[0], source)


def _end_of_text(stream: Stream, row: int) -> int:
    """The first record below an unstamped row."""
    return min(stream.index.record_below_text(row), row + _LONGEST_TEXT_RUN)


def _repeats(stream: Stream) -> list[_Repeat]:
    """Where the stamps start an hour over again, on a night on which summer time can end."""
    clock, column = stream.clock, stream.clock.column
    (before,) = (column[1:] < column[:-1]).nonzero()
    if not len(before):
        return []
    repeats: list[_Repeat] = []
    for row in (before[column[before] - column[before + 1] > 5 * MINUTE] + 1).tolist():
        hour = clock.micros(row) // HOUR * HOUR
        seen = any(row in repeat.rows for repeat in repeats)
        if clock.micros(row - 1) < hour + HOUR and is_change_night(hour) and not seen:
            later = np.flatnonzero(column[row:] >= hour + HOUR - clock.shift)
            end = row + int(later[0]) if len(later) else len(stream)
            repeats.append(_Repeat(range(row, end), hour))
    return repeats


def _zone(proofs: list[_Proof], repeated_hours: list[int]) -> Zone:
    """Without a proof, the offsets are right only relative to each other."""
    proofs = sorted(proofs, key=lambda proof: proof.micros)
    first = proofs[0] if proofs else _Proof(BEGINNING, 0, "")
    changes = [hour + HOUR for hour in repeated_hours]
    starts, offsets = [BEGINNING], [first.offset + 3600 * sum(change <= first.micros for change in changes)]
    previous = first.micros
    for micros, offset in sorted(
        [(change, None) for change in changes] + [(p.micros, p.offset) for p in proofs[1:]], key=lambda item: item[0]
    ):
        if offset is None:
            starts.append(micros)
            offsets.append(offsets[-1] - 3600)
        elif offset != offsets[-1] and not any(change - HOUR <= micros < change for change in changes):
            if len(starts) > 1 and starts[-1] > previous:
                offsets[-1] = offset  # the repeated hour was another host's
            else:
                starts.append(min(max(first_possible_change(previous, micros) or micros, previous + 1), micros))
                offsets.append(offset)
        previous = micros if offset is not None else previous
    return Zone(tuple(starts), tuple(offsets), tuple(proof.micros for proof in proofs), known=bool(proofs))


def _guess(
    dated: list[Stream], local: list[Stream], proven: list[list[_Proof]], repeated_hours: list[int]
) -> tuple[Zone, str | None]:
    """The zone for hosts that prove none, and the reason for it."""
    if proven:
        usual = Counter(proofs[0].offset for proofs in proven).most_common(1)[0][0]
        proofs = next(proofs for proofs in proven if proofs[0].offset == usual)
        reason = f"UTC{format_offset(usual)} guessed: the zone that {proofs[0].source} proves"
        return replace(_zone(proofs, repeated_hours), proofs=()), reason
    absolute = [stream for stream in dated if not _has_local_stamps(stream)]
    for guess in _guesses(absolute, local):
        reason = f"UTC{format_offset(guess.offset)} guessed from {guess.source}"
        return replace(_zone([guess], repeated_hours), proofs=()), reason
    unknown = "its zone is unknown, so it is ordered as UTC among the logs that state theirs (--tz)"
    return _zone([], repeated_hours), unknown if absolute else None


def _guesses(absolute: list[Stream], local: list[Stream]) -> Iterator[_Proof]:
    for stream in absolute:
        if (kind := stream.clock.stamp_kind(stream.record_above(0))) and kind.is_local and kind.utc_offset is not None:
            yield _Proof(stream.clock.micros(0), kind.utc_offset, f"the stamps in {stream.file.name}")
    # Logs that were started or collected together begin or end together.
    votes = Counter(
        offset
        for known in absolute[:50]
        for stream in local[:50]
        for end in (0, -1)
        if (utc := known.instant(end % len(known))) is not None
        for offset in _offsets_between(
            stream.clock.micros(end) - 3 * _TOLERANCE, stream.clock.micros(end) + 3 * _TOLERANCE, utc
        )
    )
    if votes:
        # Few zones are off by a quarter of an hour.
        offset = max(votes, key=lambda offset: (votes[offset], offset % 1800 == 0))
        yield _Proof(local[0].clock.micros(0), offset, "how it lines up with the logs in UTC")
    for stream in local:
        if (sent := stream.origin.sent) and sent.kind.utc_offset is not None:
            yield _Proof(sent.micros, sent.kind.utc_offset, "the date of the report")


def with_dump_times(stream: Stream, anchors: list[Anchor]) -> StreamClock:
    """A dump has no stamp but an epoch, which may be long after the record above it. Needs the stream's zone."""
    clock = stream.clock
    if not clock.has_dating(Dating.FULL):
        return clock
    dumps = list(_dump_times(stream, anchors))
    if not dumps:
        return clock
    micros = clock.all_micros()
    for rows, time in dumps:
        micros[rows.start : rows.stop] = time
    return replace(clock.with_micros(micros), timed_text_rows=frozenset(row for rows, _ in dumps for row in rows))


def _dump_times(stream: Stream, anchors: list[Anchor]) -> Iterator[tuple[range, int]]:
    clock = stream.clock
    for anchor in anchors:
        above = stream.record_above(anchor.row)
        if anchor.utc is None or stream.is_record(anchor.row) or above > anchor.row:
            continue
        kind = clock.stamp_kind(above)
        if kind and (kind.utc_offset is not None or clock.zone.known):
            micros, end = anchor.utc + clock.utc_offset(above) * SECOND, _end_of_text(stream, anchor.row)
            latest = clock.micros(end) + SECOND if end < len(stream) else micros
            if clock.micros(above) - SECOND < micros <= latest:
                yield range(max(above + 1, anchor.row - 1), end), max(micros, clock.micros(above))


def axis_zone(streams: Sequence[Stream]) -> Zone:
    """The zone in which the time axis is labelled and typed times are meant: that of most records."""
    weights: Counter[Zone] = Counter()
    for stream in streams:
        if stream.has_dating(Dating.FULL):
            kind = stream.clock.stamp_kind(stream.record_above(0))
            stated = kind.utc_offset if kind else None
            zone = stream.clock.zone if stated is None else Zone(offsets=(stated,))
            weights[Zone(zone.starts, zone.offsets)] += len(stream)
    return weights.most_common(1)[0][0] if weights else Zone()
