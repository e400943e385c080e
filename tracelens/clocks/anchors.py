"""Second readings of a record's time: an epoch in a dump, a start banner's date, a kernel's uptime."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tracelens.index.matching import matches_in_row
from tracelens.index.stream import Stream
from tracelens.parsers.signatures import Use
from tracelens.parsers.stamps import EPOCH_DATE, ISO_DATE, SECOND, WRITTEN_DATES, Stamp, find_stamp, iso_time
from tracelens.scan.signatures import SignatureScanner

# Per signature, from each end of a log.
_MOST = 6


class Anchor(NamedTuple):
    row: int
    when: Stamp | None = None
    uptime: int | None = None  # microseconds

    @property
    def utc(self) -> int | None:
        if self.when is None or self.when.kind.utc_offset is None:
            return None
        return self.when.micros - self.when.kind.utc_offset * SECOND


def find_anchors(stream: Stream, sampler: SignatureScanner) -> list[Anchor]:
    return sorted(_anchors(stream, sampler), key=lambda anchor: anchor.row) if stream.origin.format else []


def _own_day(stream: Stream, row: int, values: Mapping[str, str]) -> Stamp | None:
    """A date in a message is the record's own only if its month and day are."""
    day = values.get("same_day")
    is_own = day and iso_time(stream.clock.micros(row))[4:10] == day[4:]
    return find_stamp(f"{day} 12:00:00", ISO_DATE) if is_own else None


def _written_date(text: str) -> Stamp | None:
    return find_stamp(text, EPOCH_DATE) if text.isdigit() else find_stamp(text, *WRITTEN_DATES)


def _anchors(stream: Stream, sampler: SignatureScanner) -> Iterator[Anchor]:
    for signature, hit_rows in (stream.signature_rows | sampler.scan_sample(stream)).items():
        if signature.use is not Use.CLOCK:
            continue
        rows = hit_rows.tolist()
        # Every dump counts, because it takes its place on the timeline from its anchor.
        for row in (
            row for at, row in enumerate(rows) if min(at, len(rows) - 1 - at) < _MOST or not stream.is_record(row)
        ):
            for match in matches_in_row(stream, signature, row):
                uptime = match.values.get("uptime")
                when = _written_date(match.values.get("when", "")) or _own_day(stream, row, match.values)
                yield Anchor(row, when, round(float(uptime) * SECOND) if uptime else None)
