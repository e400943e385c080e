"""A clue is an observation or a stack, with the kind of finding that it would justify by itself."""

import re
from dataclasses import dataclass

from tracelens.diagnosis.finding import FindingKind
from tracelens.diagnosis.observations import Observation, job_of_file, observe_row
from tracelens.diagnosis.old import insights
from tracelens.diagnosis.stacks import Stack
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.parsers.signals import FAULTS
from tracelens.parsers.signatures import Confidence, Kind, SignalRole
from tracelens.parsers.stacks.traces import Occasion
from tracelens.timeline.corpus import Corpus

_KINDS = {
    Kind.CRASHED: FindingKind.CRASH,
    Kind.HEAP_DAMAGE: FindingKind.HEAP_CORRUPTION,
    Kind.FATAL: FindingKind.FATAL_ERROR,
    Kind.STUCK: FindingKind.HANG,
    Kind.OUT_OF_MEMORY: FindingKind.OUT_OF_MEMORY,
    Kind.LIMIT_HIT: FindingKind.LIMIT_EXCEEDED,
    Kind.KILL_REQUESTED: FindingKind.KILLED,
    Kind.KILLED: FindingKind.KILLED,
    Kind.NODE_LOST: FindingKind.NODE_LOST,
    Kind.RESTART_LOOP: FindingKind.RESTART_LOOP,
    Kind.SKEWED: FindingKind.CLOCK_SKEW,
}
_LIMIT_SIGNALS = ("SIGXCPU", "SIGXFSZ")
_SAYS_HANG = re.compile(
    r"(?i)\b(?:hang(?:s|ing)?|hung|stuck|dead-?lock\w*|frozen|freezes?|left\s+over|never\s+(?:ends|exits|returns))\b"
)
_SAYS_CRASH = re.compile(r"(?i)\b(?:crash\w*|seg-?fault\w*|segmentation|core(?:\s?dump|\s+file)|SIGSEGV)\b")
_PROSE_ABOVE = 25
_CLEANUP_REACH = 32 << 10
Verdict = tuple[FindingKind | None, Confidence]


@dataclass(eq=False, slots=True)
class Clue:
    seen: Observation | None
    stack: Stack | None
    row: Row
    line: int
    kind: FindingKind | None  # None: it only adds to an incident that other clues establish
    confidence: Confidence
    host: str | None
    pid: int | None
    program: str | None
    jobs: tuple[str, ...]
    signal: str | None
    time: Moment | None
    instant: int | None

    @property
    def fact_kind(self) -> Kind | None:
        return self.seen.fact.rule.kind if self.seen else None

    @property
    def is_text(self) -> bool:
        """Prose, or a job's output."""
        return self.row.stream.origin.format is None

    @property
    def is_hearsay(self) -> bool:
        """The signal is read from the exit code of a shell or launcher, not of the process that it hit."""
        return bool(self.seen and self.seen.fact.signal and self.seen.fact.exit_code)


def clue_of_observation(corpus: Corpus, seen: Observation) -> Clue:
    fact, (kind, confidence) = seen.fact, _verdict_on_observation(corpus, seen)
    if kind is FindingKind.KILLED and fact.rule.may_be_cleanup and _job_had_finished(corpus, seen):
        kind = None
    # A controller's own host is not where the job ran, and a node does not report its own loss.
    is_remote = fact.rule.kind is Kind.NODE_LOST or (
        seen.job is not None
        and seen.pid is None
        and (
            seen.row.stream.format_name == "htcondor-joblog"
            or any(seen.daemon in s.controllers for s in corpus.catalog.systems)
        )
    )
    host = fact.host if is_remote else seen.host
    signal = fact.signal.name if fact.signal else None
    return Clue(
        seen,
        None,
        seen.row,
        seen.line,
        kind,
        confidence,
        host,
        seen.pid,
        seen.program,
        seen.jobs,
        signal,
        seen.time,
        seen.instant,
    )


def _verdict_on_observation(corpus: Corpus, seen: Observation) -> Verdict:
    fact, rule = seen.fact, seen.fact.rule
    is_daemon = bool(seen.program and corpus.catalog.system_of_daemon(seen.program)) and seen.job is None
    if rule.kind in _KINDS:
        asserted = is_daemon and fact.values.get("detail", "").startswith("Assertion")
        return FindingKind.FATAL_ERROR if asserted else _KINDS[rule.kind], rule.confidence
    name = fact.signal.name if fact.signal else None
    if fact.role is SignalRole.DIED and name not in rule.routine_signals:
        kind = (
            FindingKind.CRASH
            if name in FAULTS
            else FindingKind.LIMIT_EXCEEDED
            if name in _LIMIT_SIGNALS
            else FindingKind.KILLED
        )
        # A program may exit with 139 for reasons of its own.
        return kind, Confidence.LIKELY if fact.exit_code else rule.confidence
    # Some runtimes catch SIGSEGV in the normal course of things, which strace shows as well.
    if fact.role is SignalRole.RECEIVED and name in FAULTS - {"SIGTRAP"} and not rule.about_writer:
        return FindingKind.CRASH, Confidence.CERTAIN
    if fact.is_failure and is_daemon and name is None:
        return FindingKind.FATAL_ERROR, Confidence.LIKELY
    return None, rule.confidence


def _job_had_finished(corpus: Corpus, seen: Observation) -> bool:
    stream, number = seen.row
    # Slurm's extern step only holds the allocation, and is killed after every job.
    if ".extern" in stream.text(number)[:80]:
        return True
    for row in stream.rows_above_with(number, seen.job, _CLEANUP_REACH) if seen.job else ():
        for other in observe_row(corpus, Row(stream, row), Kind.FINISHED):
            if other.job == seen.job:
                return True
    return False


def clue_of_stack(stack: Stack) -> Clue:
    stream, number = stack.row
    kind, confidence = _verdict_on_stack(stack)
    jobs = tuple(filter(None, [job_of_file(stack.file)]))
    signal = stack.signal.name if stack.signal else None
    instant = stream.instant(stack.frame_rows[0])
    return Clue(
        None,
        stack,
        Row(stream, number),
        stack.line,
        kind,
        confidence,
        stack.host,
        stack.pid,
        stack.program,
        jobs,
        signal,
        stack.time,
        instant,
    )


def _verdict_on_stack(stack: Stack) -> Verdict:
    trace, signal = stack.trace, stack.signal.name if stack.signal else None
    death = FindingKind.HEAP_CORRUPTION if insights.shows_heap_check(stack) else FindingKind.CRASH
    if trace.bystander:
        return None, Confidence.POSSIBLE
    if trace.occasion is Occasion.DEATH:
        return death if signal is None or signal in FAULTS else FindingKind.KILLED, Confidence.CERTAIN
    if trace.occasion is Occasion.REMARK:
        is_uncaught = trace.dialect == "python" and trace.title and stack.row.stream.origin.format is None
        return FindingKind.FATAL_ERROR if is_uncaught else None, Confidence.POSSIBLE
    if insights.shows_death(stack) or death is FindingKind.HEAP_CORRUPTION:
        return death, Confidence.LIKELY
    stream, number = stack.row
    above = range(max(number - _PROSE_ABOVE, 0), number) if stream.origin.format is None else ()
    prose = " ".join(stream.text(row)[-2000:] for row in above)
    if insights.is_waiting(stack) and trace.dialect != "glibc":
        return FindingKind.HANG, Confidence.LIKELY if _SAYS_HANG.search(prose) else Confidence.POSSIBLE
    # The stack alone does not say why it was taken; its reporter may.
    kind = FindingKind.HANG if _SAYS_HANG.search(prose) else FindingKind.CRASH if _SAYS_CRASH.search(prose) else None
    return kind, Confidence.POSSIBLE
