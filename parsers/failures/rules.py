"""The forms of the rules that join failures to each other and to their context."""

from dataclasses import dataclass
from enum import Enum, auto

from tracelens.parsers.failures.vocabulary import Circumstance, Confidence, Entity, FailureType, Role, Verdict
from tracelens.parsers.signatures import Signature

# Farther than any file is long.
ANYWHERE = 1 << 40


@dataclass(frozen=True, kw_only=True)
class Failures:
    """The failures that a rule is about. Each field that is set must hold."""

    types: tuple[FailureType, ...] = ()  # with their varieties
    kinds: tuple[str, ...] = ()
    signatures: tuple[str, ...] = ()  # ids, of which one must have read a line of it
    entity: Entity | None = None
    roles: tuple[Role, ...] = ()
    signals: tuple[str, ...] = ()
    programs: str | None = None  # a regex
    excluding: tuple[FailureType, ...] = ()
    fatal: bool = False
    of_daemon: bool = False
    of_no_job: bool = False
    may_be_cleanup: bool = False  # every line of it could be routine
    least_ranks: int = 0  # so many ranks are known to have it
    most_ranks: int | None = None
    at_most: Confidence = Confidence.CERTAIN


class Relation(Enum):
    """What two things must have in common. Lines of one job output or report are of one job unless they differ."""

    SAME_PROCESS = auto()
    SAME_STEP = auto()
    OTHER_RANKS = auto()  # the same step, and no rank in common
    SAME_JOB = auto()
    LAST_IN_JOB = auto()  # the same job, and either the same step or the end of the job's output
    SAME_HOST = auto()
    ON_NODE = auto()  # the second is on the first one's host, or of a job that ran there
    SAME_CLUSTER = auto()  # anywhere in the bundle, for daemons that talk to each other


@dataclass(frozen=True)
class Window:
    """Where the second of two things may lie, counted from the first."""

    start: int  # microseconds; negative is earlier
    end: int
    # Unstamped text has only its order.
    lines_above: int = 0
    lines_below: int = 300
    needs_order: bool = False  # it does not hold where neither times nor lines show which came first
    trusts_an_output: bool = False  # where one job's output has lines of both, their order there decides


class Link(Enum):
    """How a finding shows a failure that its cause led to."""

    EXIT = auto()  # as the same process leaving: its pid, signal and stack are the finding's
    REPORT = auto()  # as evidence
    EFFECT = auto()  # as a failure that followed


@dataclass(frozen=True, kw_only=True)
class CauseRule:
    """A failure gets its cause from the first rule that finds one."""

    id: str
    cause: Failures
    effect: Failures
    relation: Relation
    window: Window
    link: Link = Link.EFFECT
    confidence: Confidence = Confidence.CERTAIN
    is_told_backwards: bool = False  # both tell of one event and the effect says it better, so it leads
    because: str | None = None  # shown with the effect's line
    advice: str | None = None


class Outcome(Enum):
    WITHDRAWS = auto()  # the one line before it did not take effect
    UNDOES = auto()  # there was no failure
    CONFIRMS = auto()  # it led to the failure, which is no longer a mere possibility
    DOUBTS = auto()  # it could lie behind the failure, which is then not certain
    NOTES = auto()  # it is evidence


@dataclass(frozen=True, kw_only=True)
class ContextRule:
    """What a circumstance does to a failure. The window is counted from the failure."""

    id: str
    about: Failures
    circumstances: tuple[Circumstance, ...]
    relation: Relation
    window: Window
    outcome: Outcome = Outcome.NOTES
    afterword: str | None = None  # is added to the title; a template for the line's values
    unless_confirmed: bool = False  # it undoes no failure that another rule confirms


@dataclass(frozen=True, kw_only=True)
class LoopRule:
    """So many deaths of one daemon on one host, with pauses no longer than this, are one failure of another type."""

    becomes: FailureType
    restart: Circumstance  # shows that a program is a daemon, whatever its name
    deaths: int
    longest_pause: int


@dataclass(frozen=True, kw_only=True)
class RankRule:
    """Lines of these circumstances have the values `group`, `enqueued` and `completed`."""

    progress: Circumstance  # in a job's output
    recorded_progress: Circumstance  # in a file of its own for each rank
    unfinished: Verdict  # on the ranks that wait, where only such files tell of it


@dataclass(frozen=True, kw_only=True)
class RestartRule:
    """A daemon's start is a failure if no stop and no other failure shows how its earlier run ended."""

    becomes: FailureType
    started: Circumstance
    stopped: Circumstance
    handed_over: Circumstance  # just after a start, it shows that the earlier run was still alive
    deaths: Failures  # of the daemon
    outages: Failures  # of its host
    start_up: int  # a daemon writes for this long before it announces its start
    outage_delay: int  # a controller hears of a reboot only when the daemon is back
    note: ContextRule  # under which a start or a last record is evidence
    return_says: str
    last_record: Signature  # stands for whatever the earlier run wrote last
