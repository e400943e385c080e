"""A row of the table of jobs."""

from dataclasses import dataclass

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.history.lives import Lives
from tracelens.diagnosis.incidents import Incident
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.parsers.history import FAILING, JobState


@dataclass(slots=True, eq=False)
class Job:
    """It is not frozen only because that would triple the cost of making one."""

    ids: tuple[str, ...]  # the one that its user knows first
    array: str | None
    hosts: tuple[str, ...]  # of its last attempt
    start: Moment | None
    end: Moment | None
    incident: Incident | None
    outputs: tuple[BundleFile, ...]
    place: Row | None  # the record of its end, or the next best; None for a job with only an empty output
    user: str | None  # a uid where no log gives its name
    uid: str | None
    stopped_by: str | None  # who cancelled or held it
    name: str | None
    state: JobState | None
    exit_code: int | None
    signal: str | None
    attempts: int | None
    verdict: str
    lives: Lives
    life: int  # its number among those
    until: int | None  # the end of the logs, if it had not ended by then

    @property
    def rows(self) -> tuple[Row, ...]:
        return tuple(dict.fromkeys(self.lives.rows(self.life)))

    @property
    def span(self) -> tuple[int, int] | None:
        """The instants of its first and last record."""
        instants = self.lives.instants(self.life)
        if instants and self.until is not None:
            instants.append(self.until)
        return (min(instants), max(instants)) if instants else None

    @property
    def id(self) -> str:
        return self.ids[0]

    @property
    def cause(self) -> str | None:
        return self.incident.type.kind if self.incident else None

    @property
    def has_failed(self) -> bool:
        return self.state in FAILING

    @property
    def file(self) -> str:
        return self.place.stream.file.name if self.place else self.outputs[0].name

    @property
    def line(self) -> int:
        return self.place.stream.line(self.place.number) if self.place else 1
