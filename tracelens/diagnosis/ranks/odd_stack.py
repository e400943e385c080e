"""Finds the process whose stack is on a branch of its own."""

from collections import defaultdict
from collections.abc import Iterable

from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.ranks.culprit import Suspicion
from tracelens.diagnosis.stacks import Stack
from tracelens.diagnosis.tree import rank_of_stack

# So many processes in one place make one in another place odd.
_LEAST_MAJORITY = 2


def odd_branch(snapshots: Iterable[Observation]) -> Suspicion | None:
    """By the frames of each process's main thread, without those of the libraries that it waits in."""
    by_process: dict[object, tuple[Stack, Observation]] = {}
    for seen in snapshots:
        if (stack := seen.stack) and stack.function and not stack.model.trace.bystander:
            process = stack.host, stack.pid or stack.file, rank_of_stack(stack)
            if process not in by_process or any(frame.function in ("main", "<module>") for frame in stack.frames):
                by_process[process] = stack, seen
    branches: dict[object, list[tuple[Stack, Observation]]] = defaultdict(list)
    for stack, seen in by_process.values():
        frames = zip(stack.frames, stack.noise, strict=True)
        branches[*(frame.function for frame, noise in frames if noise is None)].append((stack, seen))
    if len(branches) != 2:
        return None
    few, many = sorted(branches.values(), key=len)
    if len(many) < _LEAST_MAJORITY * len(few):
        return None
    (odd, line), (usual, _) = few[0], many[0]
    ranks = frozenset(rank for stack, _ in few if (rank := rank_of_stack(stack)) is not None)
    how = f"Its stack is the odd one: in {odd.function}, where {len(many)} are in {usual.function}."
    return Suspicion(ranks, how, (line,), is_a_guess=True)
