"""What a finding consists of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracelens.diagnosis.incidents import Incident
from tracelens.diagnosis.ranks.culprit import Culprit
from tracelens.diagnosis.stacks import Stack
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.parsers.failures.vocabulary import Blame, Confidence

_MOST_EFFECTS_SHOWN = 5
_WHOSE = {
    Blame.JOB: "the job's to mend",
    Blame.HARDWARE: "a hardware matter",
    Blame.SYSTEM: "the administrators' to mend",
    Blame.PERSON: "done by hand",
}


@dataclass(frozen=True, slots=True)
class Evidence:
    row: Row  # for a frame, that of its stack
    line: int
    text: str  # as logged, in one line
    why: str
    is_obvious: bool = False  # `why` says nothing that the text and the finding's title do not
    follows: Row | None = None  # that of its cause, or of its signal's sender

    @property
    def file(self) -> str:
        return self.row.stream.file.name

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def instant(self) -> int | None:
        return self.row.stream.instant(self.row.number)

    @property
    def remark(self) -> str:
        """What is worth saying beside the text."""
        return "" if self.is_obvious else self.why


@dataclass(frozen=True, slots=True, kw_only=True)
class Effect:
    kind: str
    title: str
    host: str | None
    job: str | None
    time: Moment | None
    confidence: Confidence  # that it followed from its cause
    row: Row
    line: int

    @property
    def file(self) -> str:
        return self.row.stream.file.name


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Finding:
    kind: str
    severity: int
    title: str
    confidence: Confidence
    blame: Blame | None = None
    signature: str | None = None
    place: Evidence  # the line to look at first
    evidence: tuple[Evidence, ...]  # in causal order
    lead: Evidence | None = None  # the piece that the title rests on; without one, `reason` takes the first
    effects: tuple[Effect, ...] = ()
    count: int = 1
    program: str | None = None
    host: str | None = None  # None also where there are several
    hosts: tuple[str, ...] = ()
    pid: int | None = None
    rank: int | None = None
    ranks: frozenset[int] = frozenset()  # those that tell of it
    culprit: Culprit | None = None
    job: str | None = None
    jobs: tuple[str, ...] = ()
    user: str | None = None
    signal: str | None = None
    time: Moment | None = None
    last_time: Moment | None = None
    function: str | None = None
    stack: Stack | None = None  # the failed process's own
    rows: tuple[Row, ...] = ()  # of all that tells of its first incident, also what the evidence leaves out
    unexplained: Incident | None = None  # the one whose words it has, if nothing gives a reason for that
    unknown: tuple[str, ...] = ()
    next: tuple[str, ...] = ()

    @property
    def reason(self) -> Evidence:
        return self.lead or self.evidence[0]

    @property
    def whose(self) -> str | None:
        """Whose it is to mend."""
        if self.blame is Blame.JOB and not self.jobs and self.program:
            return "the program's to mend"
        return _WHOSE[self.blame] if self.blame else None

    @property
    def seriousness(self) -> tuple[bool, int, int, int, str, int]:
        """Sorts the most serious first. A mere possibility comes after everything better founded."""
        return (
            self.confidence is Confidence.POSSIBLE,
            -self.severity,
            list(Confidence).index(self.confidence),
            self.time.micros if self.time else 1 << 62,
            self.place.file,
            self.place.line,
        )

    @property
    def facts(self) -> list[str]:
        """How sure it is, whose it is to mend, and when it was."""
        facts = [str(self.confidence), *filter(None, [self.whose])]
        if self.time:
            ends = dict.fromkeys(
                moment.isoformat().replace("T", " ") for moment in (self.time, self.last_time or self.time)
            )
            facts.append(" to ".join(ends))
        return facts

    @property
    def led_to(self) -> tuple[str, ...]:
        """The titles of its first few effects."""
        titles = tuple(effect.title for effect in self.effects[:_MOST_EFFECTS_SHOWN])
        left_out = len(self.effects) - len(titles)
        return (*titles, f"{left_out:,} more") if left_out else titles

    @property
    def conclusions(self) -> list[tuple[str, str]]:
        """What stands below the evidence, each sentence with its label."""
        culprit = (self.culprit.statement,) if self.culprit else ()
        sections = (("which rank", culprit), ("led to", self.led_to), ("unknown", self.unknown), ("next", self.next))
        return [(label, sentence) for label, sentences in sections for sentence in sentences]


def lead_sentence(lead: Evidence) -> str:
    return f"{lead.text}  ({lead.place}: {lead.why}; perhaps unrelated)"


def finding_lines(finding: Finding, leads: Sequence[Evidence] = ()) -> Iterator[str]:
    yield f"{finding.kind.upper()}  {finding.title}"
    yield "  " + ", ".join(finding.facts)
    width = max(len(piece.place) for piece in finding.evidence)
    for piece in finding.evidence:
        yield f"  {piece.place:{width}}  {piece.text}"
        if piece.remark:
            yield f"  {'':{width}}    {piece.remark}"
    yield from (f"  {label}: {sentence}" for label, sentence in finding.conclusions)
    yield from (f"  lead: {lead_sentence(lead)}" for lead in leads)
