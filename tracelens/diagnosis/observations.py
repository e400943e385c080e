"""An observation is what a signature read, with who wrote it, when, and which process and job it is about."""

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import TYPE_CHECKING

from tracelens.diagnosis.repeats import Repeat
from tracelens.index.moments import Moment
from tracelens.index.stream import Row, Stream
from tracelens.index.writers import Writer
from tracelens.parsers.failures.vocabulary import Verdict
from tracelens.parsers.ranks import unfold_numbers
from tracelens.parsers.signatures import Match, Signature

if TYPE_CHECKING:
    from tracelens.diagnosis.stacks import Stack

# A row, its line, text, writer, time and instant; whether it is a record; and if so its host, pid, jobs and step.
Facts = tuple[
    Row, int, str, Writer, Moment | None, int | None, object, str | None, int | None, tuple[str, ...], str | None
]


@dataclass(slots=True, eq=False)
class Observation:
    """Nothing changes it. It is not frozen only because that would triple the cost of making one."""

    match: Match
    verdict: Verdict | None
    row: Row
    line: int
    last_line: int
    time: Moment | None
    instant: int | None
    is_text: bool  # no daemon's record, but a job's output or a report's own text
    host: str | None  # the one that it names, or else the writer's
    failed_host: str | None  # the same, unless the writer only heard of it
    pid: int | None  # of the process in question, like the fields below
    program: str | None
    jobs: tuple[str, ...]  # its job first, then other ids of the same job
    daemon: str | None = None  # the writer
    writer_pid: int | None = None
    step: str | None = None
    rank: int | None = None
    sender: int | None = None
    is_second_hand: bool = False  # its pid, host or stack may be that of a shell or a launcher
    stack: "Stack | None" = None
    repeats: tuple[Repeat, ...] = ()  # rows of its stream that say the same, and are no observations

    def with_verdict(self, verdict: Verdict) -> "Observation":
        """As `replace` would, in a fifth of its time."""
        other = Observation(*_FIELDS(self))
        other.verdict = verdict
        return other

    @property
    def signature(self) -> Signature:
        return self.match.signature

    @property
    def job(self) -> str | None:
        return self.jobs[0] if self.jobs else None

    @property
    def ranks(self) -> set[int]:
        """One line of a launcher may tell of many."""
        if self.rank is not None:
            return {self.rank, *(repeat.rank for repeat in self.repeats if repeat.rank is not None)}
        return unfold_numbers(self.match.values["tasks"]) if "tasks" in self.match.values else set()

    @property
    def signal(self) -> str | None:
        return self.match.signal.name if self.match.signal else None

    @property
    def file(self) -> str:
        return self.row.stream.file.name


_FIELDS = attrgetter(*(field.name for field in fields(Observation)))


def is_a_controllers(stream: Stream) -> bool:
    return any(stream.complete_writer(writer)[1] in stream.catalog.controllers for writer in stream.writers_in_use)


def is_output(stream: Stream) -> bool:
    """A job's output or a report. A program may stamp some of its lines, which says nothing of the others' time."""
    log_format = stream.origin.format
    return log_format is None or log_format.is_any_programs or stream.job_of_output is not None


def instant_of(row: Row) -> int | None:
    stream, number = row
    if not stream.is_record(number) and is_output(stream):
        return None
    return stream.instant(number)
