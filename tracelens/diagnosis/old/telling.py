"""Turns an incident or a clock skew into a finding."""

from collections import Counter
from collections.abc import Sequence

from tracelens.diagnosis.finding import Evidence, Finding, FindingKind
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.old import advice, insights, wording
from tracelens.diagnosis.old.evidence import Context, gather_evidence
from tracelens.diagnosis.old.incident import FAULT_KINDS, Incident
from tracelens.diagnosis.old.joining import hosts_of
from tracelens.diagnosis.skew import Skew
from tracelens.hostlists import fold_hosts, short_host
from tracelens.index.moments import format_duration
from tracelens.parsers.signatures import Confidence, Kind, SignalRole
from tracelens.parsers.stamps import CTIME_DATE, MINUTE, SECOND, find_stamp

_LONGEST_HOST_LIST = 60


def _insights(incident: Incident) -> list[insights.Insight]:
    if incident.stack and incident.kind is FindingKind.HANG and incident.stack.trace.dialect != "kernel":
        return list(insights.hang_insights(incident.stack))
    return list(insights.crash_insights(incident.stack)) if incident.stack and incident.kind in FAULT_KINDS else []


def _sender(incident: Incident) -> int | None:
    """Of a fault signal that was sent, so that nothing faulted."""
    return next((clue.seen.sender for clue in incident.clues if clue.seen and clue.fact_kind is Kind.CRASHED), None)


def _what_happened(incident: Incident, context: Context, found: Sequence[insights.Insight]) -> str:
    cause, function = incident.cause, incident.stack.function if incident.stack else None
    how = next((insight.phrase for insight in reversed(found) if insight.phrase), None)
    seen = cause.seen or next((clue.seen for clue in incident.clues if clue.seen and clue.kind is incident.kind), None)
    words = wording.phrase(seen) if seen else None
    if incident.kind is FindingKind.CRASH:
        if (sender := _sender(incident)) and sender != incident.pid:
            return f"died of {incident.signal}, sent to it by pid {sender}"
        told = next(
            (
                wording.phrase(c.seen)
                for c in incident.clues
                if c.seen and c.fact_kind is Kind.CRASHED and "detail" in c.seen.fact.values
            ),
            None,
        )
        words = told or (words if cause.is_hearsay else f"died of {incident.signal}" if incident.signal else "died")
    elif incident.kind is FindingKind.HANG and cause.stack:
        return (
            f"waits {how}" + f", at {function}" * bool(function)
            if how
            else f"waits in {function or 'an unnamed function'}"
        )
    elif incident.kind is FindingKind.KILLED and cause.fact_kind is not Kind.KILL_REQUESTED and context.lead_up:
        first = context.lead_up[0]
        if first.fact.role is SignalRole.RECEIVED:
            return f"{words} after {wording.subject(first.program, first.pid, None)} {wording.phrase(first)}"
    elif incident.kind is FindingKind.CLOCK_SKEW:
        return f"{words}{_credential_skew(incident)}"
    if words is None:
        title = cause.stack.trace.title if cause.stack else None
        words = {
            FindingKind.HEAP_CORRUPTION: "found its heap damaged",
            FindingKind.KILLED: f"was ended by {incident.signal}",
        }.get(incident.kind, f"stopped on {title}")
    shows_place = incident.kind in (*FAULT_KINDS, FindingKind.HANG) or cause.stack
    stack = incident.stack
    is_only_a_caller = stack is not None and not stack.trace.running and None in stack.noise[: stack.top]
    place = f"an unnamed function called from {function}" if is_only_a_caller else function
    return words + f" {how}," * bool(how and function) + f" in {place}" * bool(function and shows_place)


def _credential_skew(incident: Incident) -> str:
    for seen in (clue.seen for clue in incident.clues if clue.seen and clue.time):
        if seen.time and (other := find_stamp(seen.fact.values.get("other_clock", ""), CTIME_DATE)):
            return f" (the clocks are {format_duration(abs(other.micros - seen.time.micros) / SECOND)} apart)"
    return ""


def _title(incident: Incident, happened: str, count: int, hosts: list[str], jobs: list[str]) -> str:
    where = fold_hosts(hosts) or None
    if where and len(where) > _LONGEST_HOST_LIST:
        where = f"{len(hosts)} hosts"
    if incident.kind is FindingKind.NODE_LOST:
        return f"{where or 'a node'} {happened}"
    if incident.is_loop and incident.kind is not FindingKind.RESTART_LOOP:
        return f"{wording.subject(incident.program, None, None, where)} died {count} times in a row: it {happened}"
    if count == 1 or incident.is_loop:
        writer = incident.cause.seen.daemon if incident.kind is FindingKind.CLOCK_SKEW and incident.cause.seen else None
        return f"{wording.subject(incident.program or writer, incident.pid, incident.job, where)} {happened}"
    noun = "jobs" if len(jobs) == count else f"{incident.program} processes" if incident.program else "processes"
    many = wording.subject(f"{count:,} {noun}", None, jobs[0] if len(jobs) == 1 else None, where)
    if incident.kind is FindingKind.HANG and incident.cause.stack:
        places = Counter(each.stack.function for each in (incident, *incident.repeats) if each.stack)
        if len(places) > 1:
            return f"{many} wait: " + ", ".join(f"{number} in {function}" for function, number in places.most_common(3))
    return f"{many}: each {happened}" if incident.stack else f"{many}; the first {happened}"


def _count(incident: Incident, hosts: list[str]) -> int:
    if incident.kind is FindingKind.NODE_LOST:
        return max(len(hosts), 1)
    if incident.is_loop:
        restarts = [
            int(c.seen.fact.values.get("count", 0))
            for each in (incident, *incident.repeats)
            for c in each.clues
            if c.seen
        ]
        return max(1 + len(incident.repeats), *restarts)
    # Ranks that fault together are joined through their job.
    return sum(
        max(
            len(
                {
                    (short_host(c.host), c.pid)
                    for c in each.clues
                    if c.pid and c.kind is each.kind and not c.is_hearsay and c.host
                }
            ),
            1,
        )
        if each.kind in (*FAULT_KINDS, FindingKind.HANG)
        else 1
        for each in (incident, *incident.repeats)
    )


def _hosts(incident: Incident) -> list[str]:
    hosts: dict[str, None] = {}
    for each in (incident, *incident.repeats):
        many = each.kind in (*FAULT_KINDS, FindingKind.NODE_LOST)
        clues = [
            clue
            for clue in each.clues
            if many
            and clue.kind is each.kind
            and not clue.is_hearsay
            and (clue.pid or clue.kind is FindingKind.NODE_LOST)
        ]
        hosts |= dict.fromkeys([host for clue in clues for host in hosts_of(clue)] or filter(None, [each.host]))
    # One log may write the domain and another not.
    return (
        [host for host in hosts if not any(other.startswith(f"{host}.") for other in hosts)]
        if len(hosts) < 50
        else list(hosts)
    )


def tell_incident(incident: Incident, context: Context) -> Finding:
    found, hosts, stack = _insights(incident), _hosts(incident), incident.stack
    jobs = list(dict.fromkeys(job for each in (incident, *incident.repeats) for job in each.jobs))
    count, evidence = _count(incident, hosts), gather_evidence(incident, context, found)
    place = next((piece for piece in evidence if stack and piece.row == stack.row), None)
    confidence = incident.confidence
    # Several ranks in MPI, or a cause in the lines before, make more of a possibility.
    if confidence is Confidence.POSSIBLE and (context.lead_up or (incident.kind is FindingKind.HANG and count > 1)):
        confidence = Confidence.LIKELY
    clues = sorted(incident.clues, key=lambda clue: (clue is not incident.cause, clue.instant or 0))
    return Finding(
        kind=FindingKind.RESTART_LOOP if incident.is_loop else incident.kind,
        title=_title(incident, _what_happened(incident, context, found), count, hosts, jobs),
        confidence=confidence,
        place=place or next((piece for piece in evidence if piece.row == incident.cause.row), evidence[0]),
        evidence=tuple(evidence),
        count=count,
        program=incident.program,
        host=hosts[0] if len(hosts) == 1 else None,
        hosts=tuple(hosts),
        pid=incident.pid if count == 1 else None,
        job=incident.job if not incident.repeats or len(jobs) == 1 else None,
        jobs=tuple(jobs),
        signal=incident.signal,
        time=next((clue.time for clue in clues if clue.time), None),
        function=stack.function if stack else None,
        stack=stack,
        unknown=tuple(
            dict.fromkeys([*filter(None, (insight.unknown for insight in found)), *advice.unknowns(incident, context)])
        ),
        next=tuple(dict.fromkeys([*filter(None, (insight.advice for insight in found)), *advice.next_steps(incident)])),
    )


def _step(seen: Observation, remark: str) -> Evidence:
    clock = seen.time.isoformat()[11:] if seen.time else "?"
    return Evidence(seen.row, seen.line, f"job {seen.job} {wording.phrase(seen)} at {clock}{remark}.")


def tell_skew(skew: Skew) -> Finding:
    first, second, seconds = skew.proof.first, skew.proof.second, skew.proof.lead / SECOND
    evidence = [
        _step(first, ""),
        _step(second, f", which can only be later but reads {format_duration(seconds)} earlier"),
    ]
    if skew.limit:
        bound = f", so the skew is at most {format_duration(-skew.limit.lead / SECOND)}"
        evidence += [_step(skew.limit.first, ""), _step(skew.limit.second, bound)]
    off_the_half_hour = min(skew.proof.lead % (30 * MINUTE), -skew.proof.lead % (30 * MINUTE))
    zones_known = all(seen.time and seen.time.utc_offset is not None for seen in (first, second))
    may_be_zone = skew.proof.lead > 15 * MINUTE and off_the_half_hour < MINUTE and not zones_known
    host = second.row.stream.writer(second.row.number)[0]
    return Finding(
        kind=FindingKind.CLOCK_SKEW,
        title=f"clocks {format_duration(seconds)} or more apart: {skew.behind} is behind {skew.ahead}",
        confidence=Confidence.POSSIBLE if may_be_zone else Confidence.LIKELY,
        place=evidence[1],
        evidence=tuple(evidence),
        host=host,
        hosts=tuple(filter(None, [host])),
        time=second.time,
        unknown=(
            "Whether it is a time zone and not a wrong clock." if may_be_zone else "Which of the two clocks is right.",
            *["How large the skew is at most."] * (skew.limit is None),
        ),
        next=(
            "Give the zones with --tz NODESET=ZONE." if may_be_zone else "Check chronyc tracking on both hosts.",
            "--align, or the key a, orders the timeline by this estimate.",
        ),
    )
