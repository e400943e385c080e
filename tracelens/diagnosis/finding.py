"""What a finding consists of."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from tracelens.diagnosis.stacks import Stack
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.parsers.signatures import Confidence


class FindingKind(StrEnum):
    """Most serious first."""

    RESTART_LOOP = "restart-loop"
    HEAP_CORRUPTION = "heap-corruption"
    CRASH = "crash"
    FATAL_ERROR = "fatal-error"
    HANG = "hang"
    OUT_OF_MEMORY = "out-of-memory"
    NODE_LOST = "node-lost"
    LIMIT_EXCEEDED = "limit-exceeded"
    KILLED = "killed"
    CLOCK_SKEW = "clock-skew"


@dataclass(frozen=True, slots=True)
class Evidence:
    row: Row
    line: int
    why: str

    @property
    def file(self) -> str:
        return self.row.stream.file.name

    @property
    def instant(self) -> int | None:
        return self.row.stream.instant(self.row.number)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Finding:
    kind: FindingKind
    title: str
    confidence: Confidence
    place: Evidence  # the line to look at first
    evidence: tuple[Evidence, ...]  # in causal order
    count: int = 1
    program: str | None = None
    host: str | None = None  # None also where there are several
    hosts: tuple[str, ...] = ()
    pid: int | None = None
    job: str | None = None
    jobs: tuple[str, ...] = ()
    signal: str | None = None
    time: Moment | None = None
    function: str | None = None
    stack: Stack | None = None
    unknown: tuple[str, ...] = ()
    next: tuple[str, ...] = ()

    @property
    def seriousness(self) -> tuple[bool, int, int, int]:
        """Sorts the most serious first. A mere possibility comes after everything better founded."""
        kind = FindingKind.CRASH if self.kind is FindingKind.HEAP_CORRUPTION else self.kind
        when = self.time.micros if self.time else 1 << 62
        return (
            self.confidence is Confidence.POSSIBLE,
            list(FindingKind).index(kind),
            list(Confidence).index(self.confidence),
            when,
        )


def finding_lines(finding: Finding) -> Iterator[str]:
    yield f"{finding.kind.upper()}  {finding.title}"
    yield f"  {finding.confidence}" + (f", {finding.time.isoformat().replace('T', ' ')}" if finding.time else "")
    places = [f"{piece.file}:{piece.line}" for piece in finding.evidence]
    width = max(map(len, places))
    yield from (f"  {place:{width}}  {piece.why}" for place, piece in zip(places, finding.evidence, strict=True))
    yield from (f"  unknown: {sentence}" for sentence in finding.unknown)
    yield from (f"  next: {sentence}" for sentence in finding.next)
