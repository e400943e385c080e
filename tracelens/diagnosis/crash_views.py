"""Finds the stacks that show one crash twice, such as a program's own backtrace and that of its core."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from tracelens.diagnosis.incidents import Incident, stack_worth
from tracelens.diagnosis.stacks import Stack
from tracelens.hostlists import short_host
from tracelens.parsers.stacks.traces import Occasion

# Without pids every pair has to be compared, and among many ranks none would be the only fit.
_MOST_COMPARED = 64


def crash_views(incidents: Iterable[Incident]) -> dict[Stack, tuple[Stack, ...]]:
    """For each stack that has company: all the views of its crash, the best first."""
    views: dict[Stack, tuple[Stack, ...]] = {}
    for incident in incidents:
        stacks = _stacks_of_deaths(incident)
        by_pid = defaultdict(list)
        for stack in stacks:
            by_pid[stack.pid].append(stack)
        pools = [stacks] if len(stacks) <= _MOST_COMPARED else [own for pid, own in by_pid.items() if pid]
        for one, other in (pair for pool in pools for pair in _sure_pairs(pool[:_MOST_COMPARED])):
            together = dict.fromkeys((*views.get(one, (one,)), *views.get(other, (other,))))
            if all(_agree(*pair) for pair in combinations(together, 2)):
                views |= dict.fromkeys(together, tuple(sorted(together, key=_worth, reverse=True)))
    return views


def _stacks_of_deaths(incident: Incident) -> list[Stack]:
    fatal = (failure for failure in incident.failures if failure.type.is_fatal)
    stacks = (seen.stack for failure in fatal for seen in failure.observations if seen.stack)
    return [
        stack
        for stack in dict.fromkeys(stacks)
        if not (
            stack.model.trace.bystander
            or stack.model.trace.occasion is Occasion.REMARK
            or stack.model.is_of_a_live_process
        )
    ]


def _worth(stack: Stack) -> tuple[object, ...]:
    """Where a finding would quote either, the one that tells more."""
    frames = stack.frames
    return (
        stack_worth(stack),
        sum(frame.line is not None for frame in frames),
        any(frame.arguments or frame.local_variables for frame in frames),
        sum(frame.function is not None for frame in frames),
    )


def _source(stack: Stack) -> tuple[str, str]:
    return stack.file, stack.model.trace.dialect


def _sure_pairs(stacks: Sequence[Stack]) -> Iterator[tuple[Stack, Stack]]:
    """A core that would fit the backtraces of several ranks is paired with none."""
    pairs = [pair for pair in combinations(stacks, 2) if _may_be_one_crash(*pair)]
    fitting = defaultdict(list)
    for one, other in pairs:
        fitting[one].append(other)
        fitting[other].append(one)

    def is_only_fit(stack: Stack, of: Stack) -> bool:
        return all(rival is stack or rival in fitting[stack] for rival in fitting[of])

    return (pair for pair in pairs if is_only_fit(*pair) and is_only_fit(*reversed(pair)))


def _agree(one: Stack, other: Stack) -> bool:
    """One tool prints a crash once in a file. Its other stacks there are other threads or ranks."""

    def facts(stack: Stack) -> tuple[object, ...]:
        return stack.pid, stack.host and short_host(stack.host), stack.rank

    pairs = zip(facts(one), facts(other), strict=True)
    return _source(one) != _source(other) and all(a is None or b is None or a == b for a, b in pairs)


def _may_be_one_crash(one: Stack, other: Stack) -> bool:
    if not _agree(one, other):
        return False
    is_one_process = one.pid is not None and one.pid == other.pid
    if one.function is None or other.function is None:
        # A ticket that has a bare backtrace often has the debugger's below it.
        return is_one_process or one.file == other.file
    is_one_place = _passes_through(one, other.function) or _passes_through(other, one.function)
    # Ranks with a file each print alike stacks in one dialect.
    return is_one_place and (is_one_process or one.model.trace.dialect != other.model.trace.dialect)


def _passes_through(stack: Stack, function: str) -> bool:
    """One tool prints a function's parameters, or a call that was inlined, and another does not."""
    names = [frame.function for frame in stack.frames]
    names += (call.function for frame in stack.frames for call in frame.inlined)
    return any(name.partition("(")[0] == function.partition("(")[0] for name in names if name)
