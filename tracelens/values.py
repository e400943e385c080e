"""What the Python API returns, and what `--json` prints. Fields may be added, never renamed or removed.

An unknown value is None. `file` is relative to the bundle, and `line` counts from 1 in the file as it was given.
A time is ISO 8601 with no zone, as its writer's clock showed it.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Event:
    file: str
    line: int
    time: str | None
    utc_offset: str | None
    format: str
    host: str | None
    daemon: str | None
    pid: int | None
    level: str
    jobs: tuple[str, ...]
    message: str


@dataclass(frozen=True, kw_only=True)
class InlinedCall:
    function: str | None
    file: str | None
    line: int | None


@dataclass(frozen=True, kw_only=True)
class Frame:
    """Here `file` and `line` are those of the source, as the trace or the binary gives them."""

    index: int
    address: str | None
    function: str | None
    symbol: str | None
    module: str | None
    offset: str | None
    module_offset: str | None
    file: str | None
    line: int | None
    arguments: str | None
    source: str | None
    source_line: int | None
    source_is_function_start: bool
    source_note: str
    inlined: tuple[InlinedCall, ...]
    locals: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Stack:
    file: str
    line: int
    dialect: str
    program: str | None
    pid: int | None
    host: str | None
    thread: str | None
    time: str | None
    signal: str | None
    frames: tuple[Frame, ...]
    caveat: str | None = None


@dataclass(frozen=True, kw_only=True)
class Signal:
    file: str
    line: int
    name: str | None
    number: int | None
    role: str
    target_pid: int | None
    sender_pid: int | None
    job: str | None
    daemon: str | None
    host: str | None
    time: str | None
    meaning: str


@dataclass(frozen=True, kw_only=True)
class Evidence:
    file: str
    line: int
    why: str
    text: str = ""


@dataclass(frozen=True, kw_only=True)
class Effect:
    """A failure that followed from a finding's. Its `confidence` is that of the link."""

    file: str
    line: int
    kind: str
    title: str
    host: str | None
    job: str | None
    time: str | None
    confidence: str


@dataclass(frozen=True, kw_only=True)
class Culprit:
    ranks: str | None
    hosts: str | None
    device: str | None
    pid: int | None
    how: str
    is_a_guess: bool


@dataclass(frozen=True, kw_only=True)
class Finding:
    file: str
    line: int
    kind: str
    title: str
    confidence: str
    count: int
    program: str | None
    host: str | None
    hosts: str | None
    pid: int | None
    job: str | None
    jobs: tuple[str, ...]
    signal: str | None
    time: str | None
    function: str | None
    evidence: tuple[Evidence, ...]
    unknown: tuple[str, ...]
    next: tuple[str, ...]
    effects: tuple[Effect, ...] = ()
    blame: str | None = None
    rank: int | None = None
    user: str | None = None
    signature: str | None = None
    last_time: str | None = None
    ranks: str | None = None
    culprit: Culprit | None = None
    leads: tuple[Evidence, ...] = ()


@dataclass(frozen=True, kw_only=True)
class FileInfo:
    file: str
    format: str | None
    host: str | None
    daemon: str | None
    records: int
    first: str | None
    last: str | None
    assumed: tuple[str, ...]
    skipped: str | None


@dataclass(frozen=True, kw_only=True)
class Job:
    """A job or an array's task. `hosts`, `start`, `exit_code` and `signal` are those of its last attempt."""

    file: str
    line: int
    job: str
    user: str | None
    name: str | None
    hosts: str | None
    start: str | None
    end: str | None
    state: str | None
    exit_code: int | None
    signal: str | None
    attempts: int | None
    cause: str | None
    verdict: str
    output: str | None


@dataclass(frozen=True, kw_only=True)
class Node:
    host: str
    state: str
    reason: str | None
    since: str | None
    outages: int
    jobs: int
    failed_jobs: int
    findings: int
    remark: str | None


@dataclass(frozen=True, kw_only=True)
class Message:
    """One template. `file`, `line` and `level` are those of its first row."""

    file: str
    line: int
    template: str
    text: str
    count: int
    hosts: str | None
    daemon: str | None
    level: str | None
    first: str | None
    last: str | None
    source: str | None
    source_line: int | None
    baseline_count: int | None
