"""A signature says what one wording means: a trigger finds the line cheaply, and a pattern reads it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from functools import cached_property, lru_cache

from tracelens.parsers.failures.vocabulary import Blame, Circumstance, Confidence, Entity, FailureType, Role, Verdict
from tracelens.parsers.faults import FAULT_FIELDS, fault_details
from tracelens.parsers.printouts import Printout
from tracelens.parsers.signals import DESCRIPTION_PATTERN, Platform, Signal, identify
from tracelens.parsers.stacks.shapes import StackInText
from tracelens.parsers.statuses import Convention

TEXT = "text"  # the format name of unstamped text


class SignalRole(StrEnum):
    SENT = "sent"
    RECEIVED = "received"
    DIED = "died"


class Use(Enum):
    """What a signature is for, if it tells of no trouble."""

    BANNER = auto()  # a daemon started and gave its pid
    CLOCK = auto()  # a second reading of the record's time
    ORDER = auto()  # one of two records whose order is known, which bounds the skew of their clocks
    PROCESS_START = auto()  # ties a pid to its job
    JOB_OF_TEXT = auto()  # names the job whose output a text is
    RANK_PLACE = auto()  # gives a rank's `host`, `pid`, `device` and `bus_id`, and the `size` of its group
    JOB_FACTS = auto()  # gives a job's `nodes`, `owner` or `job_name`


class Scan(Enum):
    """When a trigger is searched for. A routine line must never be a trigger on opening."""

    OPENING = auto()
    SIGNALS = auto()  # when every signal mention is asked for, and in the minutes around an incident
    NEARBY = auto()  # in the minutes around an incident
    JOB = auto()  # for the jobs that had trouble
    RANKS = auto()  # in the outputs of a job whose ranks had trouble
    SAMPLE = auto()  # at the head and tail of each log
    ROW = auto()  # only on a row that is being looked at


class Sample:
    """Text as its writer prints it, with the title and the fields that it must give."""

    def __init__(self, text: str, title: str | None = None, **fields: str | int) -> None:
        self.text, self.title, self.fields = text, title, fields


@dataclass(slots=True)
class Match:
    """What a signature read in one place. It is not frozen only because that would triple the cost of making one."""

    signature: "Signature"
    text: str = ""  # that was searched
    position: int = 0
    end: int = 0
    values: Mapping[str, str] = field(default_factory=dict)  # every named group that matched
    pid: int | None = None
    sender: int | None = None
    program: str | None = None
    job: str | None = None
    host: str | None = None
    signal_role: SignalRole | None = None
    signal: Signal | None = None
    exit_code: int | None = None
    is_failure: bool = False  # by its exit code
    explanation: str | None = None  # of a status, or of the details of a fault

    @property
    def lines(self) -> str:
        """Those that it runs over, whole."""
        return _whole_lines(self.text, self.position, self.end)

    @property
    def is_wrapped(self) -> bool:
        return self.text.find("\n", self.position, self.end) >= 0

    def in_printout(self, values: dict[str, str]) -> "Match":
        """With what its own line leaves open."""
        if "job" in values and "task" in values:
            values["job"] += "." + values["task"]
        # Any of a job's nodes may be the one that failed.
        failure = self.signature.failure
        if failure and failure.entity is Entity.NODE and "other_host" in values:
            values.pop("host", None)
        return replace(
            self,
            pid=self.pid or integer(values.get("pid")),
            program=self.program or values.get("program"),
            job=self.job or values.get("job"),
            host=self.host or values.get("host"),
            values=values | dict(self.values),
        )


_HOST_LIST = r"\w[\w.,\[\]-]{0,2000}(?<![.,])"
_USER = r"[\w.@-]{1,100}(?<![.])"
FIELDS = {
    "pid": r"\d{1,9}",
    "sender": r"\d{1,9}",
    "rank": r"\d{1,7}",
    "number": r"\d{1,4}",
    "signal": r"(?:SIG)?[A-Z][A-Z0-9]{1,7}\b",
    "description": DESCRIPTION_PATTERN,
    "status": r"-?\d{1,10}",
    "hex_status": r"[0-9a-fA-F]{1,8}",
    "address": r"(?:0x)?[0-9a-fA-F]{1,16}|\(nil\)",
    "host": r"[\w][\w.-]{0,200}(?<![.])",
    "hosts": _HOST_LIST,
    "nodes": _HOST_LIST,  # those of a job, and not where the line's event happened
    "program": r"[^\s:\"'`()\[\]]{1,300}",
    "command": r"[^\]\n]{1,30}?",  # the kernel's name for a task, in which a slash is no path's
    "job": r"\d[\w.+\[\]-]{0,200}(?<![.])",
    "user": _USER,  # who acted
    "owner": _USER,  # whose job it is
    "reason": r"[^\n]{1,500}",  # what the title quotes
}
_SIGNAL_FIELDS = ("number", "signal", "description", "word", "status", "hex_status")
_PIECE_OF_PATTERN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\{(\w+)\}| \??")


def expanded(pattern: str) -> str:
    """A signature's pattern as a plain regex."""

    def expand(piece: re.Match[str]) -> str:
        if piece[1] in FIELDS:
            return f"(?P<{piece[1]}>{FIELDS[piece[1]]})"
        return {" ": r"\s+", " ?": r"\s*"}.get(piece[0], piece[0])

    return _PIECE_OF_PATTERN.sub(expand, pattern)


@dataclass(frozen=True, eq=False, kw_only=True)
class Signature:
    """Where several lines tell of one failure equally well, the signature that is declared first gives the title."""

    id: str  # in users' scripts, so it never changes
    trigger: str = ""  # a regex for Hyperscan; the closer to a literal, the faster
    pattern: str = ""  # a regex in which a blank matches any run of blanks, and `{pid}` is one of the FIELDS
    site_regex: re.Pattern[str] | None = None  # a site's pattern, compiled with a time limit
    samples: Sequence[Sample]
    near_misses: Sequence[str]  # look alike, and must not match
    scan: Scan = Scan.OPENING
    formats: tuple[str, ...] = ()  # where the wording alone is not distinctive
    is_in_tables: bool = False  # it reads a row of a table, and is not looked for in a daemon's records
    runs_on: re.Pattern[str] | None = None  # in unstamped text, the pattern also sees the further lines that start so
    printout: Printout | None = None  # in unstamped text, the lines around it say whose it is

    # What the line shows.
    failure: FailureType | None = None
    role: Role = Role.REASON
    circumstance: Circumstance | None = None  # makes it context
    table: Callable[[Match], Verdict | None] | None = None  # where a value decides the failure and the role
    use: Use | None = None
    order: tuple[str, bool] | None = None  # for Use.ORDER: the pair's name, and whether this is its later record
    confidence: Confidence = Confidence.CERTAIN
    blame: Blame | None = None
    says: str | None = None  # completes "job 7 ..."; a template
    advice: str | None = None

    # What it says about a signal.
    signal_role: SignalRole | None = None
    signal: str | None = None  # implied by the wording
    status: Convention | None = None
    meaning: str | None = None  # replaces the signal's usual meaning
    routine_signals: tuple[str, ...] = ()  # a death by one of these is how such a process is normally stopped

    about_writer: bool = False  # the process in question is the one that wrote the line
    is_second_hand: bool = False  # its pid or stack is a parent's or a launcher's, and not the failed process's
    is_written_afterwards: bool = False  # only once the job's processes are gone
    may_be_cleanup: bool = False  # it is routine once the job has finished
    is_fallback: bool = False  # a common wording, which counts only where no other signature reads a signal
    names_first_exit: bool = False  # of all that a launcher started, this is the process that it saw end first
    is_collective: bool = False  # all the processes that show it are in one incident

    @property
    def reports_an_end(self) -> bool:
        """A parent or a controller tells how another process ended."""
        has_an_end = self.status is not None or self.signal_role is SignalRole.DIED
        return self.is_written_afterwards or (self.failure is None and has_an_end)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return self.site_regex or re.compile(expanded(self.pattern), re.M)

    @cached_property
    def trigger_regex(self) -> re.Pattern[str]:
        return re.compile(self.trigger, re.M)

    @cached_property
    def _own_verdict(self) -> Verdict | None:
        if self.use or not (self.failure or self.circumstance):
            return None
        return Verdict(
            failure=self.failure,
            circumstance=self.circumstance,
            role=Role.CONTEXT if self.circumstance else self.role,
            confidence=self.confidence,
            blame=self.blame,
            says=self.says,
            advice=self.advice,
        )

    def verdict_on(self, match: Match) -> Verdict | None:
        if self.table is None:
            return self._own_verdict
        verdict = self.table(match)
        adds_nothing = self.confidence is Confidence.CERTAIN and not (self.blame or self.says or self.advice)
        return verdict if adds_nothing or verdict is None else _with_own_words(self, verdict)

    @cached_property
    def _telling_groups(self) -> tuple[str, ...]:
        """Those of its groups that its signal, status and details are read from."""
        return tuple(name for name in (*_SIGNAL_FIELDS, *FAULT_FIELDS) if name in self.regex.groupindex)

    def matches_in(self, text: str, platform: Platform | None) -> list[Match]:
        return [self.read(found, platform) for found in self.regex.finditer(text)]

    def read(self, found: re.Match[str], platform: Platform | None) -> Match:
        """For a match of its regex."""
        values = found.groupdict()
        get, telling = values.get, self._telling_groups
        meaning = _meaning(self, platform, tuple(map(get, telling)) if telling else ())
        if None in values.values():
            values = {name: value for name, value in values.items() if value is not None}
        if telling and "si_code" in values:
            _drop_the_unreal(values)
        return Match(
            self,
            found.string,
            found.start(),
            found.end(),
            values,
            ("pid" in values and integer(values["pid"])) or None,  # a launcher may print 0 for "unknown"
            ("sender" in values and integer(values["sender"])) or None,
            get("command") or ("program" in values and values["program"].rpartition("/")[2]) or None,
            get("job"),
            get("host") or get("hosts"),
            *meaning,
        )


@lru_cache(maxsize=1024)
def _with_own_words(signature: Signature, verdict: Verdict) -> Verdict:
    return replace(
        verdict,
        confidence=max(verdict.confidence, signature.confidence, key=list(Confidence).index),
        blame=verdict.blame or signature.blame,
        says=verdict.says or signature.says,
        advice=verdict.advice or signature.advice,
    )


def _drop_the_unreal(values: dict[str, str]) -> None:
    """The sender and the fault address share their bytes in siginfo_t; si_code says which of them is real."""
    if (si_code := integer(values.get("si_code"))) is not None:
        values.pop("sender" if si_code > 0 else "address", None)


@lru_cache(maxsize=4096)
def _meaning(
    signature: Signature, platform: Platform | None, texts: tuple[str | None, ...]
) -> tuple[SignalRole | None, Signal | None, int | None, bool, str | None]:
    """The last fields of a Match, from the texts of the signature's telling groups."""
    values = {name: text for name, text in zip(signature._telling_groups, texts, strict=True) if text is not None}
    signal_role, number, ending = signature.signal_role, integer(values.get("number")), None
    status = int(values["hex_status"], 16) if "hex_status" in values else integer(values.get("status"))
    if signature.status and status is not None:
        ending = signature.status(status)
        signal_role, number = SignalRole.DIED, ending.signal_number
    word = signature.signal or values.get("signal") or values.get("description") or values.get("word")
    signal = identify(word, number, platform)
    # A signature may stand for a signal that the text does not pin down, but only if it says what it means.
    if signal is None and (word or number is not None or not signature.meaning or ending):
        signal_role = None
    _drop_the_unreal(values)
    if ending:
        is_failure = bool(ending.exit_code and not ending.is_routine)
        return signal_role, signal, ending.exit_code, is_failure, ending.explanation
    return signal_role, signal, None, False, " ".join(fault_details(signal.name if signal else None, values)) or None


@dataclass(frozen=True, eq=False, kw_only=True)
class StackSignature(Signature):
    """What a stack shows by itself. The first that applies is taken; `pattern`, if given, must be in its title."""

    applies: Callable[[StackInText], bool]


# A flattened paste is one line of any length.
_LINE_REACH = 200
_MOST_DIGITS = 18


def _whole_lines(text: str, start: int, end: int) -> str:
    before = text[max(start - _LINE_REACH, 0) : start].rpartition("\n")[2]
    after = text[end : end + _LINE_REACH].partition("\n")[0]
    # Half a name, or a secret without the word before it, would no longer be known as one.
    if len(before) == _LINE_REACH:
        before = "…" + before.split(" ", 2)[-1]
    if len(after) == _LINE_REACH:
        after = after.rpartition(" ")[0] + "…"
    return before + text[start:end] + after


def integer(text: str | None) -> int | None:
    if not text:
        return None
    return int(text) if (digits := text.removeprefix("-")).isdecimal() and len(digits) <= _MOST_DIGITS else None
