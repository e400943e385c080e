"""What one record says of one job, or of some nodes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tracelens.diagnosis.entities import host_names
from tracelens.index.moments import Moment
from tracelens.index.stream import Row, Stream
from tracelens.parsers.history import Fields, Wording
from tracelens.parsers.stamps import CTIME_DATE, EPOCH_DATE, ISO_DATE, US_DATE, find_stamp
from tracelens.parsers.system import JobIds

LONGEST_RECORD = 20_000
# The fields in which alike entries differ.
OWN_FIELDS = ("job", "task", "alias", "nodes")


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """What the entries of one wording in one stream share."""

    wording: Wording
    job_ids: JobIds
    stream: Stream
    names: Sequence[str]  # of the values of each


@dataclass(slots=True, eq=False)
class Entry:
    """There is one for nearly every line of a controller's log, so its row and its fields are made on demand."""

    source: Source
    number: int  # of its row
    instant: int | None
    time: Moment | None
    values: Sequence[str | None]
    job: str | None  # as tracelens prints it
    alias: str | None
    nodes: str | None
    gist: Hashable  # equal for entries that say the same but for the job, its nodes and the time
    _fields: Fields | None = None

    @property
    def wording(self) -> Wording:
        return self.source.wording

    @property
    def row(self) -> Row:
        return Row(self.source.stream, self.number)

    @property
    def fields(self) -> Fields:
        if self._fields is None:
            self._fields = {name: value for name, value in zip(self.source.names, self.values, strict=True) if value}
        return self._fields

    def stated_time(self, name: str) -> Moment | None:
        if name not in self.fields:
            return None
        stamp = find_stamp(self.fields[name], ISO_DATE, CTIME_DATE, US_DATE, EPOCH_DATE)
        return Moment(stamp.micros) if stamp else None


@lru_cache(maxsize=4096)
def hosts_in(written: str | None) -> tuple[str, ...]:
    """Job after job runs on the same nodes, and expanding a list is slow."""
    return tuple(host_names(written))
