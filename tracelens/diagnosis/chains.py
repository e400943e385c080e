"""Signal chains: who asked, who sent, who received, who died."""

from collections.abc import Sequence

from tracelens.diagnosis.jobs import is_same_job
from tracelens.diagnosis.observations import Observation
from tracelens.hostlists import is_same_host
from tracelens.parsers.failures.vocabulary import Role
from tracelens.parsers.signatures import SignalRole
from tracelens.parsers.stamps import MINUTE, SECOND

# A graceful stop may take this long from one link to the next.
CHAIN_REACH = 2 * MINUTE
_STAGES = {SignalRole.SENT: 1, SignalRole.RECEIVED: 2, SignalRole.DIED: 3}
_LONGEST = 12


def is_link(seen: Observation) -> bool:
    return seen.instant is not None and seen.stack is None and (seen.match.signal_role is not None or _asks(seen))


def _asks(seen: Observation) -> bool:
    """It gives the reason for which a job is then sent a signal."""
    verdict = seen.verdict
    return bool(verdict and verdict.failure and verdict.failure.is_sent and verdict.role is Role.REASON)


def _closeness(cause: Observation, effect: Observation) -> int:
    """How directly one leads to the other; 0 if it does not."""
    stage, next_stage = (
        _STAGES.get(seen.match.signal_role, 0) if seen.match.signal_role else 0 for seen in (cause, effect)
    )
    alike = cause.signal == effect.signal or None in (cause.signal, effect.signal)
    # A signature with a meaning of its own describes routine, such as a sweep of what is left after every exit.
    if cause.match.signal_role is SignalRole.SENT and cause.signature.meaning and not cause.signature.failure:
        return 0
    if is_same_host(cause.host, effect.host) or cause.host == effect.host:
        if stage in (1, 2) and cause.pid and cause.pid == effect.pid and alike and stage < next_stage:
            return 4 + stage
        if stage == next_stage == 2 and cause.pid == effect.pid and cause.sender and not effect.sender and alike:
            return 4  # one signal, logged on arrival and again when it is handled
        # A process that is told to stop passes that on, and then reports its children's ends.
        acting = effect.sender or (effect.writer_pid if next_stage == 3 else None)
        if stage == 2 and cause.pid and cause.pid == acting and cause.pid != effect.pid:
            return 3
    if cause.job and effect.job and is_same_job(cause.job, effect.job) and stage < next_stage and (alike or not stage):
        return 1 + bool(stage)
    return 0


def cause_of_link(effect: Observation, pool: Sequence[Observation]) -> Observation | None:
    def is_before(seen: Observation) -> bool:
        if seen.row.stream is effect.row.stream and seen.row.number >= effect.row.number:
            return False
        # The sender may log its signal just after the receiver has.
        return -SECOND <= (effect.instant or 0) - (seen.instant or 0) <= CHAIN_REACH

    ranked = [(_closeness(seen, effect), seen.instant, seen.row.number, seen) for seen in pool if is_before(seen)]
    best = max(ranked, key=lambda entry: entry[:3], default=None)
    return best[3] if best and best[0] else None


def causes_of(effect: Observation, pool: Sequence[Observation]) -> list[Observation]:
    """The links that lead to this one, the earliest first."""
    chain = [effect]
    while (
        len(chain) < _LONGEST
        and (cause := cause_of_link(chain[0], pool))
        and all(cause.row != link.row for link in chain)
    ):
        chain.insert(0, cause)
    return chain[:-1]


def chain_through(link: Observation, pool: Sequence[Observation]) -> list[Observation]:
    """Where a signal fans out, the chain follows the branch that goes furthest."""

    def effects(cause: Observation, seen: frozenset[object]) -> list[Observation]:
        candidates = [other for other in pool if other.row not in seen and _closeness(cause, other)][:_LONGEST]
        direct = [other for other in candidates if (found := cause_of_link(other, pool)) and found.row == cause.row]
        branches = [[other, *effects(other, seen | {other.row})] for other in direct[:4] if len(seen) < _LONGEST]
        return max(branches, key=len, default=[])

    before = causes_of(link, pool)
    return [*before, link, *effects(link, frozenset(seen.row for seen in (*before, link)))]
