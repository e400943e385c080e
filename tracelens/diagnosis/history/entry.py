"""What one record says of one job, or of some nodes."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

from tracelens.diagnosis.entities import host_names
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.parsers.history import Fields, Wording
from tracelens.parsers.stamps import CTIME_DATE, EPOCH_DATE, ISO_DATE, US_DATE, find_stamp
from tracelens.parsers.system import JobIds

LONGEST_RECORD = 20_000
# The fields in which alike entries differ.
OWN_FIELDS = ("job", "task", "alias", "nodes")


@dataclass(slots=True, eq=False)
class Entry:
    wording: Wording
    job_ids: JobIds
    row: Row
    instant: int | None
    time: Moment | None
    job: str | None  # as tracelens prints it
    fields: Fields

    @property
    def content(self) -> Hashable:
        """Equal for entries that say the same but for the job, its nodes and the time."""
        said = [pair for pair in self.fields.items() if pair[0] not in OWN_FIELDS]
        return self.wording, self.time is None, "nodes" in self.fields, *said

    def stated_time(self, name: str) -> Moment | None:
        if name not in self.fields:
            return None
        stamp = find_stamp(self.fields[name], ISO_DATE, CTIME_DATE, US_DATE, EPOCH_DATE)
        return Moment(stamp.micros) if stamp else None


@lru_cache(maxsize=4096)
def hosts_in(written: str | None) -> tuple[str, ...]:
    """Job after job runs on the same nodes, and expanding a list is slow."""
    return tuple(host_names(written))
