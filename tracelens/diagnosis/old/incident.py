"""The clues of one incident, and what they add up to."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from tracelens.diagnosis.finding import FindingKind
from tracelens.diagnosis.old import insights
from tracelens.diagnosis.old.clues import Clue
from tracelens.diagnosis.stacks import Stack
from tracelens.parsers.signals import FAULTS
from tracelens.parsers.signatures import Confidence, Kind, SignalRole
from tracelens.parsers.stacks.traces import Occasion
from tracelens.parsers.stamps import SECOND

_T = TypeVar("_T")
# Of clues that tell one death, the most specific gives the kind.
_SPECIFIC_FIRST = (
    FindingKind.RESTART_LOOP,
    FindingKind.OUT_OF_MEMORY,
    FindingKind.LIMIT_EXCEEDED,
    FindingKind.NODE_LOST,
    FindingKind.HANG,
    FindingKind.HEAP_CORRUPTION,
    FindingKind.FATAL_ERROR,
    FindingKind.CRASH,
    FindingKind.KILLED,
    FindingKind.CLOCK_SKEW,
)
FAULT_KINDS = (FindingKind.CRASH, FindingKind.HEAP_CORRUPTION)
# Clues this close to the first tell the same moment. Later ones are what came of it.
_SAME_MOMENT = 10 * SECOND
_SUREST_FIRST = tuple(Confidence)


def _first(values: Iterable[_T | None]) -> _T | None:
    return next((value for value in values if value is not None), None)


def _stack_worth(stack: Stack) -> tuple[bool, ...]:
    trace = stack.trace
    is_main = any(frame.function in ("main", "MAIN__") for frame in stack.frames)
    has_files = stack.top is not None and stack.frames[stack.top].file is not None
    is_death = trace.occasion is Occasion.DEATH or insights.shows_death(stack)
    return (
        not trace.bystander,
        trace.occasion is not Occasion.REMARK,
        stack.function is not None,
        is_death,
        is_death or is_main,
        has_files,
    )


@dataclass(eq=False)
class Incident:
    clues: list[Clue]
    repeats: list["Incident"] = field(default_factory=list)  # alike ones that it stands for
    is_loop: bool = False

    def ungrouped(self) -> "Incident":
        """A copy to mark, with all that has been worked out about its clues."""
        copied = copy(self)
        copied.repeats, copied.is_loop = [], False
        return copied

    @cached_property
    def cause(self) -> Clue:
        """The clue that gives the kind."""
        seeds = [clue for clue in self.clues if clue.kind]
        # A snapshot, or another rank's complaint, explains nothing beside a line that says what happened.
        seeds = [clue for clue in seeds if clue.confidence is not Confidence.POSSIBLE] or seeds
        seeds = [clue for clue in seeds if not (clue.stack and clue.kind is FindingKind.HANG)] or seeds
        if any(clue.kind in FAULT_KINDS and clue.pid for clue in seeds):
            faulted = {clue.pid for clue in seeds if clue.kind in FAULT_KINDS}
            seeds = [
                clue
                for clue in seeds
                if not (clue.kind is FindingKind.FATAL_ERROR and clue.is_text and clue.pid not in faulted)
            ]
        # A bare death is always the effect of something, however early it was logged.
        causes = [
            clue for clue in seeds if clue.kind is not FindingKind.KILLED or clue.fact_kind is Kind.KILL_REQUESTED
        ]
        start = min((clue.instant for clue in causes if clue.instant is not None), default=None)
        early = [
            clue
            for clue in seeds
            if start is None
            or clue.instant is None
            or clue.instant <= start + _SAME_MOMENT
            or clue.kind in _SPECIFIC_FIRST[:2]
        ]
        return early[0] if len(early) == 1 else min(early, key=_directness)

    @cached_property
    def kind(self) -> FindingKind:
        assert self.cause.kind
        return self.cause.kind

    @cached_property
    def _telling(self) -> list[Clue]:
        """The clues about the one that it happened to, the most direct first."""
        others = [clue for clue in self.clues if clue is not self.cause]
        others = sorted(others, key=_directness) if len(others) > 1 else others
        if self.kind in FAULT_KINDS or self.cause.pid:
            # Not those killed for it, nor the shell that passed its status on.
            others = [
                clue
                for clue in others
                if not (clue.pid and (clue.is_hearsay or clue.kind is FindingKind.KILLED)) or clue.pid == self.cause.pid
            ]
        pid = _first(clue.pid for clue in (self.cause, *others))
        return [self.cause, *(clue for clue in others if clue.pid in (None, pid))]

    @cached_property
    def stack(self) -> Stack | None:
        stacks = [clue.stack for clue in self._telling if clue.stack]
        return max(sorted(stacks, key=lambda stack: stack.line), key=_stack_worth, default=None)

    @property
    def is_about_a_job(self) -> bool:
        """A limit or a cancellation hits the job as a whole, whichever of its processes is reported."""
        return (
            self.kind in (FindingKind.LIMIT_EXCEEDED, FindingKind.KILLED)
            and self.job is not None
            and self.cause.pid is None
        )

    @cached_property
    def host(self) -> str | None:
        telling = [clue for clue in self._telling if self.kind is not FindingKind.NODE_LOST or clue.kind is self.kind]
        return _first(clue.host for clue in telling)

    @property
    def pid(self) -> int | None:
        return (
            None
            if self.kind is FindingKind.NODE_LOST or self.is_about_a_job
            else _first(clue.pid for clue in self._telling)
        )

    @cached_property
    def program(self) -> str | None:
        if self.kind is FindingKind.NODE_LOST or self.is_about_a_job:
            return None
        names = [clue.program for clue in self._telling if clue.program]
        # The kernel cuts a name to 15 characters.
        return max((name for name in names if name.startswith(names[0])), key=len, default=None)

    @cached_property
    def jobs(self) -> list[str]:
        aliases = {alias for clue in self.clues for alias in clue.jobs[1:]}
        jobs = dict.fromkeys(
            clue.jobs[0] for clue in (self.cause, *self.clues) if clue.jobs and clue.jobs[0] not in aliases
        )
        return [job for job in jobs if f"{job}.1" not in jobs]

    @property
    def job(self) -> str | None:
        return (
            self.jobs[0]
            if len(self.jobs) == 1 or (self.jobs and self.cause.jobs and self.kind is not FindingKind.NODE_LOST)
            else None
        )

    @cached_property
    def signal(self) -> str | None:
        signals = [
            clue
            for clue in self._telling
            if clue.signal and (clue.stack or clue.kind or (clue.seen and clue.seen.fact.role is SignalRole.DIED))
        ]
        if self.kind in FAULT_KINDS:
            signals = [clue for clue in signals if clue.signal in FAULTS]
        elif self.kind is FindingKind.FATAL_ERROR:
            # Not that with which the launcher ended the other ranks.
            signals = [clue for clue in signals if clue.kind is not FindingKind.KILLED or clue.pid]
        return None if self.kind is FindingKind.NODE_LOST else _first(clue.signal for clue in signals)

    @cached_property
    def instant(self) -> int | None:
        return _first(clue.instant for clue in (self.cause, *sorted(self.clues, key=lambda clue: clue.instant or 0)))

    @cached_property
    def confidence(self) -> Confidence:
        return min((clue.confidence for clue in self.clues if clue.kind is self.kind), key=_SUREST_FIRST.index)


def _directness(clue: Clue) -> tuple[object, ...]:
    return (
        _SPECIFIC_FIRST.index(clue.kind) if clue.kind else len(_SPECIFIC_FIRST),
        clue.fact_kind is not Kind.KILL_REQUESTED,
        clue.is_hearsay,
        _SUREST_FIRST.index(clue.confidence),
        clue.kind is FindingKind.KILLED and clue.fact_kind is not Kind.KILLED,
        clue.pid is None and clue.kind not in (FindingKind.LIMIT_EXCEEDED, FindingKind.KILLED),
        clue.kind is FindingKind.NODE_LOST and (clue.host is None, bool(clue.jobs)),
        clue.fact_kind is Kind.ENDED and clue.kind is FindingKind.FATAL_ERROR,
        clue.signal is None and clue.kind is FindingKind.OUT_OF_MEMORY,
        clue.instant is None,
        clue.instant or 0,
        clue.line,
    )
