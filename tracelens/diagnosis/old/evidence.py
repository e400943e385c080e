"""An incident's evidence in causal order: what led to it, the cause, what followed, and what else was wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from tracelens.diagnosis.chains import CHAIN_REACH, causes_of, is_link
from tracelens.diagnosis.finding import Evidence
from tracelens.diagnosis.nearby import NearbyLines
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.old import wording
from tracelens.diagnosis.old.clues import Clue
from tracelens.diagnosis.old.incident import FAULT_KINDS, Incident
from tracelens.diagnosis.old.insights import Insight
from tracelens.diagnosis.old.joining import hosts_of
from tracelens.hostlists import is_same_host
from tracelens.index.moments import format_duration
from tracelens.index.stream import Row
from tracelens.parsers.signatures import Kind, SignalRole
from tracelens.parsers.stamps import MINUTE, SECOND

_JUST_BEFORE = 15 * MINUTE
_JUST_AFTER = 30 * SECOND
# Of lines that one rule read, such as a hundred ranks' deaths.
_MOST_ALIKE = 3
_MOST_HOSTS = 4


@dataclass(frozen=True, slots=True)
class Context:
    """What the routine lines around an incident add to it."""

    lead_up: Sequence[Observation] = ()
    host_trouble: Sequence[Observation] = ()
    finished: bool = False  # its job came to a normal end at that time


def look_around(incident: Incident, nearby_lines: NearbyLines, site_trouble: Sequence[Observation]) -> Context:
    instant = incident.instant
    if instant is None:
        return Context()
    hosts: list[str | None] = [
        *dict.fromkeys(host for clue in (incident.cause, *incident.clues[:50]) for host in hosts_of(clue))
    ]
    hosts = hosts[:_MOST_HOSTS] if incident.host else [None]
    last = min(max(clue.instant or instant for clue in incident.clues), instant + CHAIN_REACH)
    nearby = nearby_lines.observations(hosts, instant - _JUST_BEFORE, last + _JUST_AFTER)
    of_job = [
        seen for seen in nearby if seen.job in incident.jobs and abs((seen.instant or 0) - instant) <= _JUST_AFTER
    ]
    lead_up = [seen for seen in of_job if seen.fact.rule.kind is Kind.DETAIL and (seen.instant or 0) <= instant][-1:]
    own = [clue.seen for clue in incident.clues[:50] if clue.seen and is_link(clue.seen)]
    deaths = sorted(
        (seen for seen in own if seen.fact.role is SignalRole.DIED), key=lambda seen: (not seen.pid, seen.instant)
    )
    for death in deaths[:1] if incident.kind not in FAULT_KINDS else ():
        lead_up += causes_of(death, [*own, *filter(is_link, nearby)])
    trouble = {
        seen.fact.rule: seen
        for seen in sorted((*nearby, *site_trouble), key=lambda seen: seen.instant or 0)
        if seen.fact.rule.kind is Kind.HOST_TROUBLE
        and 0 <= instant + SECOND - (seen.instant or 0) <= _JUST_BEFORE
        and (seen.host == incident.host or any(is_same_host(seen.host, host) for host in hosts[:1]))
    }
    return Context(lead_up, list(trouble.values()), any(seen.fact.rule.kind is Kind.FINISHED for seen in of_job))


class _Stage(IntEnum):
    """Clocks are too coarse and too far apart to put a cause before its effects, so this comes first."""

    CAUSE = auto()
    STACK = auto()
    MEASURES = auto()
    DEATH = auto()
    REPORT = auto()  # by a parent or a controller
    RECOVERY = auto()


def _stage(incident: Incident, clue: Clue) -> _Stage:
    if clue.seen is None:
        return _Stage.STACK
    if clue.fact_kind in (Kind.RESTARTED, Kind.NODE_BACK, Kind.RESTART_LOOP):
        return _Stage.RECOVERY
    if clue.fact_kind is Kind.ENDED:
        return _Stage.REPORT if clue.is_hearsay or clue.pid is None else _Stage.DEATH
    if clue.fact_kind is Kind.KILLED:
        if clue.instant is not None and clue.instant < (incident.cause.instant or 0) - _JUST_AFTER:
            return _Stage.CAUSE
        return _Stage.REPORT if incident.kind in FAULT_KINDS else _Stage.MEASURES
    is_cause = (
        clue.kind is incident.kind or clue.fact_kind is Kind.KILL_REQUESTED or (clue.pid and clue.pid == incident.pid)
    )
    return _Stage.CAUSE if is_cause else _Stage.MEASURES


def _of_clue(incident: Incident, clue: Clue, insights: Sequence[Insight]) -> Iterator[Evidence]:
    if clue.seen and (why := wording.why_observation(clue.seen, incident.signal)):
        yield Evidence(clue.row, clue.line, why)
    if stack := clue.stack:
        yield Evidence(clue.row, clue.line, wording.why_stack(stack))
        for insight in insights if stack is incident.stack else ():
            yield Evidence(
                Row(clue.row.stream, stack.frame_rows[insight.frame]), stack.frame_lines[insight.frame], insight.why
            )


def _chosen_clues(incident: Incident) -> list[Clue]:
    def is_central(clue: Clue) -> bool:
        return clue is incident.cause or (clue.stack is not None and clue.stack is incident.stack)

    alike: Counter[object] = Counter()
    rows: set[Row] = set()
    chosen = []
    for clue in sorted(incident.clues, key=lambda clue: (not is_central(clue), clue.kind is None)):
        # Other threads' stacks, and lines that two rules read, say nothing new.
        is_other_thread = clue.stack and clue.stack.trace.thread and not clue.stack.trace.title and not is_central(clue)
        rule = clue.seen.fact.rule if clue.seen else None
        if not is_other_thread and not (clue.seen and clue.row in rows) and alike[rule] < _MOST_ALIKE:
            alike[rule] += 1
            rows.update([clue.row] if clue.seen else [])
            chosen.append(clue)
    return chosen


def gather_evidence(incident: Incident, context: Context, insights: Sequence[Insight]) -> list[Evidence]:
    def order(clue: Clue) -> tuple[object, ...]:
        # A job is ended because its node is lost, though Slurm logs the two the other way round.
        is_consequence = clue.fact_kind is Kind.NODE_LOST and bool(clue.jobs)
        return (
            _stage(incident, clue),
            is_consequence,
            clue.instant is None,
            clue.instant,
            clue.row.stream.file.name,
            clue.line,
        )

    clues = sorted(_chosen_clues(incident), key=order)
    causes = [clue for clue in clues if _stage(incident, clue) is _Stage.CAUSE]
    told = {clue.row for clue in clues}
    evidence = [piece for clue in causes for piece in _of_clue(incident, clue, insights)]
    evidence += (
        Evidence(seen.row, seen.line, why)
        for seen in context.lead_up
        if seen.row not in told and (why := wording.why_observation(seen, None))
    )
    evidence += (piece for clue in clues[len(causes) :] for piece in _of_clue(incident, clue, insights))
    for repeat in incident.repeats[:_MOST_ALIKE]:
        clue = next((clue for clue in repeat.clues if clue.stack and clue.stack is repeat.stack), repeat.cause)
        evidence += (
            Evidence(piece.row, piece.line, f"Likewise: {piece.why[0].lower()}{piece.why[1:]}")
            for piece in _of_clue(repeat, clue, ())
        )
    for seen in context.host_trouble:
        earlier = ((incident.instant or 0) - (seen.instant or 0)) / SECOND
        when = f"{format_duration(earlier)} earlier" if earlier >= 1 else "At that time"
        evidence.append(
            Evidence(
                seen.row, seen.line, wording.sentence(f"{when} on {seen.host or 'that host'}, {wording.phrase(seen)}")
            )
        )
    return evidence
