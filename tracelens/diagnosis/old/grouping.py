"""Makes one finding of incidents that repeat: a restart loop, one crash on many hosts, a thousand alike kills."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from tracelens.diagnosis.finding import FindingKind
from tracelens.diagnosis.old import insights
from tracelens.diagnosis.old.incident import FAULT_KINDS, Incident
from tracelens.parsers.signatures import Confidence, Kind
from tracelens.parsers.stamps import MINUTE

_LOOP_DEATHS = 3
_LOOP_PAUSE = 30 * MINUTE
# Up to this many alike incidents with no stack to match them by are listed one by one.
MOST_LISTED = 10


def _in_time_order(incidents: Iterable[Incident]) -> list[Incident]:
    return sorted(
        incidents, key=lambda incident: (incident.stack is None, incident.instant is None, incident.instant or 0)
    )


def is_no_incident(incident: Incident) -> bool:
    """A node that missed a ping and answered the next, or a credential's time with no complaint about it."""
    kinds = {clue.fact_kind for clue in incident.clues}
    return incident.confidence is Confidence.POSSIBLE and bool(kinds & {Kind.NODE_BACK, Kind.SKEWED})


def _is_restarted(incident: Incident) -> bool:
    return any(clue.fact_kind in (Kind.RESTARTED, Kind.RESTART_LOOP) for clue in incident.clues)


def _lives_long(incident: Incident) -> bool:
    """Shadows, starters and step daemons are started anew for every job."""
    system = incident.cause.row.stream.catalog.system_of_daemon(incident.program or "")
    return (
        system is not None and not incident.jobs and incident.program not in (*system.many_writers, *system.job_banners)
    )


def with_restart_loops(incidents: list[Incident]) -> Iterator[Incident]:
    by_daemon = defaultdict(list)
    for incident in incidents:
        if incident.program and incident.instant is not None and (_is_restarted(incident) or _lives_long(incident)):
            by_daemon[incident.host, incident.program].append(incident)
        else:
            yield incident
    for deaths in by_daemon.values():
        runs: list[list[Incident]] = []
        for death in sorted(deaths, key=lambda death: death.instant or 0):
            if not runs or (death.instant or 0) - (runs[-1][-1].instant or 0) > _LOOP_PAUSE:
                runs.append([])
            runs[-1].append(death)
        for run in runs:
            if len(run) >= _LOOP_DEATHS or any(death.kind is FindingKind.RESTART_LOOP for death in run):
                run[0].is_loop, run[0].repeats = True, run[1:]
                del run[1:]
            yield from run


def _likeness(incident: Incident) -> tuple[Hashable, bool]:
    """What alike incidents share, and whether two of them are already one finding."""
    cause, stack = incident.cause, incident.stack
    if incident.is_loop:
        return (FindingKind.RESTART_LOOP, incident.program, incident.kind), False
    if incident.kind is FindingKind.HANG and cause.stack and stack:
        # The ranks of a hung job wait for each other, each in its own place.
        in_mpi = insights.mpi_call(stack) is not None
        return (incident.kind, "MPI" if in_mpi else incident.program or cause.row.stream.file), True
    if incident.kind in FAULT_KINDS and stack and stack.function:
        return (incident.kind, incident.program, incident.signal, stack.function), True
    if incident.kind in FAULT_KINDS and cause.is_text:
        return (incident.kind, incident.signal, cause.row.stream.file), True
    rule = cause.seen.fact.rule if cause.seen else None
    if (
        cause.seen
        and incident.kind in (FindingKind.CRASH, FindingKind.FATAL_ERROR, FindingKind.HANG)
        and incident.program
    ):
        values = cause.seen.fact.values
        if place := values.get("source_line") or values.get("module") or (stack and stack.function):
            return (incident.kind, incident.program, rule, place), True
    return (incident.kind, rule, incident.signal, incident.program if incident.kind in FAULT_KINDS else None), False


def grouped(incidents: Iterable[Incident]) -> Iterator[Incident]:
    alike = defaultdict(list)
    for incident in incidents:
        alike[_likeness(incident)].append(incident)
    for (_, is_one), group in alike.items():
        if is_one or len(group) > MOST_LISTED:
            first, *others = _in_time_order(group)
            first.repeats += (repeat for other in others for repeat in (other, *other.repeats))
            yield first
        else:
            yield from group
