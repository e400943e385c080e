"""What tracelens knows about one scheduler, runtime or part of the operating system."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from tracelens.parsers.failures.by_words import ReasonWords
from tracelens.parsers.failures.rules import CauseRule, ContextRule
from tracelens.parsers.failures.vocabulary import FailureType
from tracelens.parsers.records import LogFormat, Record
from tracelens.parsers.signatures import Signature, StackSignature


@dataclass(frozen=True, kw_only=True)
class JobIds:
    """How a scheduler names its jobs, in messages and in paths. In each regex, the group that matches is the id."""

    in_message: Callable[[str], Iterable[str]] = lambda message: ()
    reported: Callable[[str], str] = str  # an id as written -> as tracelens prints it
    key: Callable[[str], str] = str  # an id as printed -> what all spellings of that job share
    # Where an id has several notations: any of them -> all, the printed one first and the decimal one second.
    spellings: Callable[[str], tuple[str, ...]] | None = None
    step: Callable[[str], str | None] = lambda written: None
    enclosing_steps: frozenset[str] = frozenset()  # these last as long as the job, and so stand for all its steps
    always_killed_steps: frozenset[str] = frozenset()
    has_alias: Callable[[str], bool] | None = None  # a record follows such an id with another of the same job
    array: str | None = None  # finds the array in a task's id
    output_file: str | None = None  # finds the job in the default name of its output
    script: str | None = None  # finds the job in the path of the scheduler's copy of its script
    cgroup: str | None = None  # finds the job in the path of its cgroup
    internal: str | None = None  # matches a further id of a job, which some lines give instead of the usual one
    both_ids: str | None = None  # finds the usual id as `job`, together with that one as `internal`


@dataclass(frozen=True, kw_only=True)
class SyslogForm:
    """In syslog, a daemon may open its message with some of the fields that its own log has in the header."""

    read: Callable[[Record], Record]
    level_marks: str | None = None  # as for a LogFormat


@dataclass(frozen=True, kw_only=True)
class RerunRecords:
    """The routine records of a job that is run again, in their order. Each has Scan.JOB."""

    requeued: Signature
    started: Signature
    succeeded: Signature


@dataclass(frozen=True, eq=False, kw_only=True)
class System:
    name: str
    formats: tuple[LogFormat, ...] = ()
    signatures: tuple[Signature, ...] = ()
    stack_signatures: tuple[StackSignature, ...] = ()
    cause_rules: tuple[CauseRule, ...] = ()
    context_rules: tuple[ContextRule, ...] = ()
    reason_words: tuple[ReasonWords, ...] = ()  # its words in any program's error or last words
    job_ids: JobIds | None = None  # a system that has them is a scheduler, and reads no other scheduler's records
    is_site: bool = False  # where one of its signatures finds a failure in a line, no built-in one does

    daemons: str | None = None  # regex on the names of its programs
    syslog_form: SyslogForm | None = None
    launchers: str | None = None  # regex on its programs that start others and pass their fate on
    numbers_its_own_ranks: bool = False  # in a job that it runs in, the scheduler's tasks are no ranks
    program_name: Callable[[str], str] = str  # a program as its signatures find it -> as reported
    many_writers: frozenset[str] = frozenset()  # daemons whose processes share one log
    controllers: frozenset[str] = frozenset()  # daemons that report on jobs which run on other hosts
    per_job_daemons: frozenset[str] = frozenset()  # started anew for every job
    job_banners: Mapping[str, str] = field(default_factory=dict)  # daemon that serves one job -> the words that name it
    exit_words: str | None = None  # in the last record that one of its daemons writes
    rerun_records: RerunRecords | None = None
    user_and_uid: str | None = None  # regex whose two groups are a user's name and uid
    standard_text: str | None = None  # regex on lines that it prints after any failure, which are no last words
    folders: str | None = None  # regex on the names of its folders, which are no host names
    log_names: str | None = None  # regex on the names of its logs, to which a host's name may be added

    job_advice: Mapping[FailureType, str] = field(default_factory=dict)  # what to check next for one of its jobs
    daemon_advice: Mapping[FailureType, str] = field(default_factory=dict)  # and for one of its daemons
    signal_meanings: Mapping[tuple[str, str], str] = field(default_factory=dict)  # (daemon regex, signal) -> text
