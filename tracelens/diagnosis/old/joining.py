"""One incident, one finding: joins clues across files and hosts by pid, job, host and time."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from tracelens.diagnosis.finding import FindingKind
from tracelens.diagnosis.old.clues import Clue
from tracelens.diagnosis.old.incident import FAULT_KINDS, Incident
from tracelens.hostlists import expand_hosts, is_same_host, short_host
from tracelens.parsers.signals import FAULTS
from tracelens.parsers.signatures import Kind
from tracelens.parsers.stamps import MINUTE, SECOND

# Pids are reused, and writing a core takes a while.
_SAME_PROCESS = 3 * MINUTE
_SAME_PROGRAM = 10 * SECOND
# From a request to the last of its clean-up. A requeued job's next death is a new incident.
_SAME_JOB = 10 * MINUTE
_SAME_OUTAGE = 30 * MINUTE
_KNOCK_ON = 30 * SECOND
_KNOCKING_KINDS = (*FAULT_KINDS, FindingKind.FATAL_ERROR, FindingKind.OUT_OF_MEMORY)
_CANDIDATES = 16
_PANIC_LINES = 150
_COMMAND_LENGTH = 15


@dataclass(eq=False)
class _Group:
    clues: list[Clue]
    pids: set[int] = field(default_factory=set)


class _Groups:
    def __init__(self, clues: Sequence[Clue]) -> None:
        self._of = {clue: _Group([clue], {clue.pid} if clue.pid else set()) for clue in clues}

    def __getitem__(self, clue: Clue) -> _Group:
        return self._of[clue]

    def join(self, one: Clue, other: Clue) -> None:
        small, large = sorted((self._of[one], self._of[other]), key=lambda group: len(group.clues))
        if small is not large:
            large.clues += small.clues
            large.pids |= small.pids
            self._of.update(dict.fromkeys(small.clues, large))

    def join_by(
        self,
        keys: Callable[[Clue], Iterable[Hashable]],
        window: int,
        fits: Callable[[Clue, Clue], bool] = lambda *_: True,
    ) -> None:
        """Each clue joins the latest one before it that shares a key and fits. One without a time fits any time."""
        sharing = defaultdict(list)
        for clue in self._of:
            for key in keys(clue):
                sharing[key].append(clue)
        for clues in sharing.values():
            clues.sort(key=lambda clue: (clue.instant is None, clue.instant or 0))
            for index, clue in enumerate(clues):
                earlier = reversed(clues[max(index - _CANDIDATES, 0) : index])
                if found := next(
                    (other for other in earlier if _within(clue, other, window) and fits(clue, other)), None
                ):
                    self.join(clue, found)

    def incidents(self) -> list[Incident]:
        return [
            Incident(group.clues)
            for group in dict.fromkeys(self._of.values())
            if any(clue.kind for clue in group.clues)
        ]


def _within(one: Clue, other: Clue, window: int) -> bool:
    return one.instant is None or other.instant is None or abs(one.instant - other.instant) <= window


def _hosts_agree(one: Clue, other: Clue) -> bool:
    return one.host is None or other.host is None or is_same_host(one.host, other.host)


def _programs_agree(one: Clue, other: Clue) -> bool:
    return not one.program or not other.program or one.program[:_COMMAND_LENGTH] == other.program[:_COMMAND_LENGTH]


def hosts_of(clue: Clue) -> list[str]:
    with suppress(ValueError):
        return expand_hosts(clue.host) if clue.host else []
    return [clue.host] if clue.host else []


def _job_keys(clue: Clue) -> list[str]:
    is_grid_engine = clue.row.stream.format_name == "gridengine"
    return [*clue.jobs, *(job.removesuffix(".1") for job in clue.jobs if is_grid_engine and job.endswith(".1"))]


def _outage_keys(clue: Clue) -> list[Hashable]:
    if clue.fact_kind is Kind.SKEWED:
        return [clue.row.stream]
    return list(map(short_host, hosts_of(clue))) if clue.fact_kind in (Kind.NODE_LOST, Kind.NODE_BACK) else []


def _oom_keys(clue: Clue) -> list[Hashable]:
    """The kernel may choose one process and kill its child."""
    return [clue.host] if clue.kind is FindingKind.OUT_OF_MEMORY and clue.pid and clue.instant is not None else []


def _join_panics(groups: _Groups, clues: Sequence[Clue]) -> None:
    """A panic belongs with the oops or the lockup that called it, and with its own call trace."""
    panics = defaultdict(list)
    for clue in clues:
        if clue.seen and clue.fact_kind is Kind.CRASHED and clue.program == "Kernel":
            is_for_a_hang = bool(re.search("lockup|hung", clue.seen.fact.values.get("detail", "")))
            panics[clue.row.stream.file].append((clue, is_for_a_hang))
    for clue in clues if panics else ():
        is_oops = clue.stack and clue.stack.trace.dialect == "kernel" and clue.kind in FAULT_KINDS
        is_hang = clue.fact_kind is Kind.STUCK
        for panic, is_for_a_hang in panics.get(clue.row.stream.file, ()) if is_oops or is_hang else ():
            is_near = abs(clue.line - panic.line) <= _PANIC_LINES and _within(clue, panic, _KNOCK_ON)
            if is_near and (is_oops or is_for_a_hang) and _hosts_agree(clue, panic):
                groups.join(clue, panic)


def join_clues(clues: Sequence[Clue]) -> list[Incident]:
    groups = _Groups(clues)

    def one_process(one: Clue, other: Clue) -> bool:
        return _hosts_agree(one, other) and not (
            groups[one].pids and groups[other].pids and groups[one].pids.isdisjoint(groups[other].pids)
        )

    groups.join_by(lambda clue: [clue.pid] if clue.pid else [], _SAME_PROCESS, _hosts_agree)
    groups.join_by(lambda clue: [clue.row], 0)
    groups.join_by(lambda clue: [clue.program[:_COMMAND_LENGTH]] if clue.program else [], _SAME_PROGRAM, one_process)
    groups.join_by(_job_keys, _SAME_JOB)
    groups.join_by(_outage_keys, _SAME_OUTAGE)
    groups.join_by(_oom_keys, SECOND, lambda one, other: not (one.jobs and other.jobs))
    _join_panics(groups, clues)
    _join_within_files(groups, clues)
    _join_knock_on_effects(groups)
    return groups.incidents()


def _may_tell_the_same(loose: Clue, anchor: Clue) -> bool:
    if loose.signal in FAULTS and anchor.signal in FAULTS and loose.signal != anchor.signal:
        return False
    if (
        loose.stack
        and anchor.stack
        and loose.stack.trace.dialect == anchor.stack.trace.dialect
        and loose.kind in FAULT_KINDS
    ):
        return loose.stack.function == anchor.stack.function or loose.stack.trace.thread != anchor.stack.trace.thread
    if loose.kind is FindingKind.KILLED:
        return True  # the launcher ends the other ranks, wherever they are
    return (loose.pid is None or anchor.pid is None) and _hosts_agree(loose, anchor) and _programs_agree(loose, anchor)


def _join_within_files(groups: _Groups, clues: Sequence[Clue]) -> None:
    """A job's output or a report tells one story, mostly without saying whose."""
    by_file = defaultdict(list)
    for clue in sorted(clues, key=lambda clue: (clue.line, clue.row.number)):
        by_file[clue.row.stream.file].append(clue)
    for own in by_file.values():
        anchors = [clue for clue in own if clue.kind and clue.kind is not FindingKind.CLOCK_SKEW]
        lines = [clue.line for clue in anchors]
        for clue in own:
            is_unstamped = clue.is_text or not clue.row.stream.is_record(clue.row.number)
            if not is_unstamped or (not clue.is_text and clue.pid):
                continue
            at = bisect_left(lines, clue.line)
            near = sorted(
                anchors[max(at - _CANDIDATES, 0) : at + _CANDIDATES], key=lambda other: abs(other.line - clue.line)
            )
            # A daemon's log is long, and its stray lines belong to what is next to them.
            near = [other for other in near if clue.is_text or _within(clue, other, _SAME_PROGRAM)]
            fitting = (other for other in near if groups[other] is not groups[clue] and _may_tell_the_same(clue, other))
            if (anchor := next(fitting, None)) and _keeps_stories_apart(groups[clue], groups[anchor]):
                groups.join(clue, anchor)


def _keeps_stories_apart(one: _Group, other: _Group) -> bool:
    """An anonymous line must not bridge two processes that each faulted, or two jobs."""

    def faulted(group: _Group) -> set[object]:
        return {clue.pid for clue in group.clues[:200] if clue.pid and clue.kind in FAULT_KINDS and not clue.is_hearsay}

    def jobs(group: _Group) -> set[object]:
        return {job for clue in group.clues[:200] for job in clue.jobs}

    def faults(group: _Group) -> set[object]:
        return {clue.signal for clue in group.clues[:200] if clue.signal in FAULTS}

    return not any(
        known(one) and known(other) and known(one).isdisjoint(known(other)) for known in (faulted, jobs, faults)
    )


def _join_knock_on_effects(groups: _Groups) -> None:
    """A kill that nobody asked for, on a host where the OOM killer has just struck or a daemon has just died."""
    causes = defaultdict(list)
    incidents = groups.incidents()
    if not any(clue.kind in _KNOCKING_KINDS for incident in incidents for clue in incident.clues):
        return
    incidents = [incident for incident in incidents if incident.host and incident.instant is not None]
    for incident in incidents:
        is_daemon_death = incident.kind in (*FAULT_KINDS, FindingKind.FATAL_ERROR) and not incident.jobs
        if (incident.kind is FindingKind.OUT_OF_MEMORY and incident.pid) or (
            is_daemon_death and _is_a_daemons(incident)
        ):
            causes[short_host(incident.host or ""), (incident.instant or 0) // _KNOCK_ON].append(incident)
    for effect in incidents:
        unexplained = effect.kind is FindingKind.KILLED and effect.cause.fact_kind is not Kind.KILL_REQUESTED
        unnamed_victim = effect.kind is FindingKind.OUT_OF_MEMORY and all(
            not clue.pid or not clue.kind or clue.kind is FindingKind.KILLED for clue in effect.clues
        )
        slot = (effect.instant or 0) // _KNOCK_ON
        near = [
            cause
            for at in (slot, slot - 1, slot + 1)
            for cause in causes.get((short_host(effect.host or ""), at), ())[:_CANDIDATES]
        ]
        for cause in near if unexplained or unnamed_victim else ():
            is_oom = cause.kind is FindingKind.OUT_OF_MEMORY
            in_time = -2 * SECOND <= (effect.instant or 0) - (cause.instant or 0) <= _KNOCK_ON
            fits = (unnamed_victim or effect.signal == "SIGKILL") if is_oom else unexplained and bool(effect.jobs)
            if in_time and fits and not (cause.jobs and effect.jobs):
                groups.join(effect.cause, cause.cause)
                break


def _is_a_daemons(incident: Incident) -> bool:
    return bool(incident.program and incident.cause.row.stream.catalog.system_of_daemon(incident.program))
