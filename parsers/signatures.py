"""Message rules: a trigger finds a line cheaply, and a pattern turns it into a fact."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import Enum, StrEnum, auto
from functools import cached_property

from tracelens.parsers.faults import fault_details
from tracelens.parsers.printouts import Printout
from tracelens.parsers.signals import DESCRIPTION_PATTERN, Platform, Signal, identify
from tracelens.parsers.statuses import Convention


class Kind(StrEnum):
    """What a line says, in words that belong to no scheduler."""

    BANNER = "banner"  # a daemon started and gave its pid
    CLOCK = "clock"  # a second reading of the record's time
    ORDER = "order"  # one of two records whose order is known, which bounds the skew of their clocks
    STARTED = "started"  # ties a pid to its job
    FINISHED = "finished"  # a job came to its own end
    SIGNALLED = "signalled"
    ENDED = "ended"
    KILL_REQUESTED = "kill-requested"
    KILLED = "killed"
    CRASHED = "crashed"
    HEAP_DAMAGE = "heap-damage"
    FATAL = "fatal"
    STUCK = "stuck"
    OUT_OF_MEMORY = "out-of-memory"
    LIMIT_HIT = "limit-hit"
    NODE_LOST = "node-lost"
    NODE_BACK = "node-back"
    RESTARTED = "restarted"
    RESTART_LOOP = "restart-loop"
    SKEWED = "skewed"
    DETAIL = "detail"  # says more about an incident, and is none by itself
    HOST_TROUBLE = "host-trouble"


class Use(Enum):
    """What a signature is for, if it tells of no trouble."""

    BANNER = auto()  # a daemon started and gave its pid
    CLOCK = auto()  # a second reading of the record's time


TEXT = "text"  # the format name of unstamped text


class Confidence(StrEnum):
    CERTAIN = "certain"  # the text says so
    LIKELY = "likely"
    POSSIBLE = "possible"


class SignalRole(StrEnum):
    SENT = "sent"
    RECEIVED = "received"
    DIED = "died"


class Scan(Enum):
    """When a rule's trigger is searched for. A routine line must never be a trigger on opening."""

    OPENING = auto()
    SIGNALS = auto()  # when every signal mention is asked for
    NEARBY = auto()  # in the minutes around an incident, like the signal mentions
    SAMPLE = auto()  # at the head and tail of each log
    ROW = auto()  # only on a row that is being looked at


@dataclass(frozen=True, slots=True)
class Match:
    rule: "Signature"
    position: int  # of the match in the text
    is_wrapped: bool  # the match runs on into the next line
    role: SignalRole | None = None
    signal: Signal | None = None
    pid: int | None = None
    sender: int | None = None
    program: str | None = None
    job: str | None = None
    host: str | None = None
    exit_code: int | None = None
    is_failure: bool = False  # by its exit code
    explanation: str | None = None  # of a status, or of the details of a fault
    values: Mapping[str, str] = field(default_factory=dict)  # every named group that matched

    def worded(self, template: str | None) -> str | None:
        """One of the rule's own sentences, with this line's values in it."""
        return template and fill(template, self.values)

    def in_printout(self, values: dict[str, str]) -> "Match":
        """With what its own line leaves open."""
        if "job" in values and "task" in values:
            values["job"] += "." + values["task"]
        # Any of a job's nodes may be the one that was lost.
        if self.rule.kind is Kind.NODE_LOST and "other_host" in values:
            values.pop("host", None)
        return replace(
            self,
            pid=self.pid or _integer(values.get("pid")),
            program=self.program or values.get("program"),
            job=self.job or values.get("job"),
            host=self.host or values.get("host"),
            values=values | dict(self.values),
        )


def fill(template: str, values: Mapping[str, object]) -> str | None:
    """A [part] is dropped if one of its {values} is missing; if another is missing, there is no sentence."""

    def is_complete(text: str) -> bool:
        return all(values.get(name) is not None for name in re.findall(r"\{(\w+)\}", text))

    template = re.sub(r"\[([^\]]*)\]", lambda part: part[1] if is_complete(part[1]) else "", template)
    if not is_complete(template):
        return None
    return re.sub(r"\{(\w+)\}", lambda name: " ".join(str(values[name[1]]).split()), template)


_FIELDS = {
    "pid": r"\d{1,9}",
    "sender": r"\d{1,9}",
    "number": r"\d{1,4}",
    "signal": r"(?:SIG)?[A-Z][A-Z0-9]{1,7}\b",
    "description": DESCRIPTION_PATTERN,
    "status": r"-?\d{1,10}",
    "hex_status": r"[0-9a-fA-F]{1,8}",
    "address": r"(?:0x)?[0-9a-fA-F]{1,16}|\(nil\)",
    "host": r"[\w][\w.-]{0,200}(?<![.])",
    "program": r"[^\s:\"'`()\[\]]{1,300}",
    "command": r"[^\]\n]{1,30}?",  # the kernel's name for a task, in which a slash is no path's
    "job": r"\d[\w.+\[\]-]{0,200}(?<![.])",
    "hosts": r"\w[\w.,\[\]-]{0,2000}(?<![.,])",
    "user": r"[\w.@-]{1,100}(?<![.])",
}


@dataclass(frozen=True, eq=False)
class Signature:
    """In `pattern`, a blank matches any run of blanks, and `{pid}` and the like are named fields.

    `trigger` is a regex for Hyperscan; the closer to a literal, the faster. `sample` is a message that must fire it.
    """

    kind: Kind
    trigger: str
    pattern: str
    sample: str
    _: KW_ONLY
    role: SignalRole | None = None
    signal: str | None = None  # implied by the wording
    status: Convention | None = None
    about_writer: bool = False  # the process in question is the one that wrote the line
    scan: Scan = Scan.OPENING
    formats: tuple[str, ...] = ()  # where the wording alone is not distinctive
    meaning: str | None = None  # replaces the signal's usual meaning
    says: str | None = None  # completes "job 7 ..."; a template for fill()
    advice: str | None = None  # what to check next
    confidence: Confidence = Confidence.CERTAIN
    routine_signals: tuple[str, ...] = ()  # a death by one of these is how such a process is normally stopped
    may_be_cleanup: bool = False  # it is routine once the job has finished
    is_fallback: bool = False  # a common wording, which counts only where no other rule reads a signal
    printout: Printout | None = None  # in unstamped text, the lines around it say whose it is
    order: tuple[str, bool] | None = None  # the pair's name, and whether this is its later record

    @property
    def use(self) -> Use | None:
        return {Kind.BANNER: Use.BANNER, Kind.CLOCK: Use.CLOCK}.get(self.kind)

    @property
    def reports_an_end(self) -> bool:
        return self.kind is Kind.ENDED

    @cached_property
    def regex(self) -> re.Pattern[str]:
        def expand(piece: re.Match[str]) -> str:
            if piece[1] in _FIELDS:
                return f"(?P<{piece[1]}>{_FIELDS[piece[1]]})"
            return {" ": r"\s+", " ?": r"\s*"}.get(piece[0], piece[0])

        return re.compile(re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]|\{(\w+)\}| \??", expand, self.pattern), re.M)

    @cached_property
    def trigger_regex(self) -> re.Pattern[str]:
        return re.compile(self.trigger, re.M)

    def facts_in(self, text: str, platform: Platform | None) -> Iterator[Match]:
        for match in self.regex.finditer(text):
            values = {name: value for name, value in match.groupdict().items() if value is not None}
            yield self._fact(match, values, platform)

    def _fact(self, match: re.Match[str], values: dict[str, str], platform: Platform | None) -> Match:
        role, number, ending = self.role, _integer(values.get("number")), None
        status = int(values["hex_status"], 16) if "hex_status" in values else _integer(values.get("status"))
        if self.status and status is not None:
            ending = self.status(status)
            role, number = SignalRole.DIED, ending.signal_number
        word = self.signal or values.get("signal") or values.get("description") or values.get("word")
        signal = identify(word, number, platform)
        # A rule may stand for a signal that the text does not pin down, but only if it says what it means.
        if signal is None and (word or number is not None or not self.meaning or ending):
            role = None
        # The sender and the fault address share their bytes in siginfo_t; si_code says which of them is real.
        if (si_code := _integer(values.get("si_code"))) is not None:
            values.pop("sender" if si_code > 0 else "address", None)
        details = fault_details(signal.name if signal else None, values)
        return Match(
            self,
            match.start(),
            "\n" in match[0],
            role,
            signal,
            pid=_integer(values.get("pid")) or None,  # mpirun prints PID 0 for "unknown"
            sender=_integer(values.get("sender")) or None,
            program=values.get("command") or values.get("program", "").rpartition("/")[2] or None,
            job=values.get("job"),
            host=values.get("host") or values.get("hosts"),
            exit_code=ending.exit_code if ending else None,
            is_failure=bool(ending and ending.exit_code and not ending.is_routine),
            explanation=" ".join([ending.explanation] if ending else details) or None,
            values=values,
        )


def _integer(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"-?\d{1,18}", text) else None
