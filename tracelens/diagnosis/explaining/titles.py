"""A title says whom it happened to, and quotes the reason."""

from collections import Counter
from collections.abc import Sequence

from tracelens.diagnosis.explaining import wording
from tracelens.diagnosis.failures import verdict_of
from tracelens.diagnosis.grouping import Group
from tracelens.diagnosis.incidents import Incident
from tracelens.diagnosis.ranks.culprit import Culprit
from tracelens.diagnosis.surroundings import Surroundings
from tracelens.hostlists import fold_hosts
from tracelens.parsers.failures.vocabulary import Entity, Role
from tracelens.parsers.ranks import named_ranks
from tracelens.parsers.signatures import SignalRole
from tracelens.parsers.stacks.shapes import Remark
from tracelens.parsers.templates import fill

_LONGEST_HOST_LIST = 60
_NO_REASON = {Role.WAY_OUT: "; no line says why", Role.ECHO: "; that echoes a failure which no line shows"}


def values_of(incident: Incident) -> dict[str, object]:
    """For templates: the lead's own, and what the other lines add."""
    values: dict[str, object] = {}
    details = (context.seen for context in incident.root.context if not context.rule.afterword)
    for seen in (*details, *reversed(incident.root.observations[:50])):
        values |= seen.match.values
    values |= wording.values_of(incident.lead)
    known = {"host": fold_hosts(incident.hosts) or None, "job": incident.job, "pid": incident.pid}
    values |= {name: value for name, value in known.items() if value is not None}
    if "user" in values:
        values["user"] = incident.described_user(str(values["user"]))
    if incident.signal:
        values["signal"] = incident.signal
    return values


def _where(hosts: Sequence[str]) -> str | None:
    folded = fold_hosts(hosts)
    return f"{len(hosts):,} hosts" if len(folded) > _LONGEST_HOST_LIST else folded or None


def _subject(incident: Incident, hosts: Sequence[str]) -> str:
    if named := fill(incident.type.subject, values_of(incident) | {"host": _where(hosts)}):
        return named
    if incident.type.entity is Entity.NODE:
        return _where(hosts) or "a node"
    # A limit or a cancel hits the job as a whole, whichever rank printed it.
    is_whole_job = incident.type.entity is Entity.JOB and incident.type.is_sent
    rank = None if is_whole_job else incident.rank
    if incident.type.entity is Entity.JOB and not (incident.job or incident.pid or incident.program) and rank is None:
        return f"a job on {_where(hosts)}" if hosts else "a job"
    return wording.whom(incident.program, incident.pid, incident.job, _where(hosts), rank)


def _place(incident: Incident, remarks: Sequence[Remark]) -> str:
    """Where in its code, from the failed process's stack."""
    stack = incident.stack
    if stack is None or incident.type.stack_remarks is None:
        return ""
    how = next((remark.phrase for remark in reversed(remarks) if remark.phrase), None)
    if stack.function is None:
        return f" {how}" if how else ""
    place = stack.function
    if stack.model.top_is_a_caller:
        place = f"an unnamed function called from {place}"
    return f" {how}, in {place}" if how else f" in {place}"


def what_happened(incident: Incident, remarks: Sequence[Remark] = ()) -> str:
    values = values_of(incident)
    said = fill(verdict_of(incident.lead).says, values) or fill(incident.type.says, values) or "failed"
    place = _place(incident, remarks)
    # A quotation must not seem to run on into the place.
    if place and (":" in said or "," in said or "reason" in values) and not said.endswith(")"):
        return f"{said.rstrip('.')},{place}"
    return said + place


def _afterword(incident: Incident, surroundings: Surroundings) -> str:
    added = (fill(each.rule.afterword, each.seen.match.values) for each in incident.root.context)
    return _about_its_role(incident, surroundings) + next(filter(None, added), "")


def _about_its_role(incident: Incident, surroundings: Surroundings) -> str:
    """A way out or an echo is the finding only where no reason is found, and then says so."""
    root = incident.root
    if root.role is Role.REASON or root.is_confirmed:
        return ""
    if surroundings.signal_chain and (origin := surroundings.signal_chain[0]).match.signal_role is SignalRole.RECEIVED:
        return f" after {wording.whom(origin.program, origin.pid, None)} {wording.what_it_says(origin)}"
    return root.type.bystanders.no_culprit if root.type.bystanders else _NO_REASON[root.role]


def _many(incident: Incident, count: int, hosts: Sequence[str], jobs: Sequence[str], owner: str | None = None) -> str:
    if len(incident.ranks) == count and len(jobs) <= 1:
        return wording.whom(named_ranks(incident.ranks), None, jobs[0] if jobs else None, _where(hosts))
    if len(jobs) == count or incident.type.entity is Entity.JOB:
        noun = f"jobs of {owner}" if owner else "jobs"
    else:
        noun = f"{incident.program} processes" if incident.program else "processes"
    return wording.whom(f"{count:,} {noun}", None, jobs[0] if len(jobs) == 1 else None, _where(hosts))


def title_of_effect(effect: Incident) -> str:
    if effect.count == 1 or effect.type.entity is Entity.NODE:
        return f"{_subject(effect, effect.hosts)} {what_happened(effect)}"
    return f"{_many(effect, effect.count, effect.hosts, effect.jobs)}: each {what_happened(effect)}"


def title_with_culprit(incident: Incident, culprit: Culprit) -> str:
    """For a failure of bystanders."""
    assert incident.type.bystanders
    who = wording.whom(named_ranks(incident.ranks) if incident.ranks else None, None, incident.job)
    hedge = " probably" if culprit.suspicion.is_a_guess else ""
    return f"{culprit.name}{hedge} {incident.type.bystanders.culprit_says}: {who} {what_happened(incident)}"


def title_of_group(
    group: Group,
    speaker: Incident,
    surroundings: Surroundings,
    remarks: Sequence[Remark],
    *,
    count: int,
    hosts: Sequence[str],
    jobs: Sequence[str],
) -> str:
    """`speaker` is the member whose reason is quoted."""
    happened = what_happened(speaker, remarks) + _afterword(speaker, surroundings)
    if group.loop_type:
        daemon = wording.whom(speaker.program, None, None, _where(hosts))
        if speaker.type is group.loop_type:
            return f"{daemon} {happened}"
        return f"{daemon} died {count:,} times in a row: it {happened}" if count > 1 else f"{daemon} {happened}"
    if group.server:
        first = f"first {_subject(speaker, speaker.hosts)} {happened}"
        return f"{_where(hosts)} had trouble with {group.server} together; {first}"
    recurrences = len(group.members)
    if count == 1 or (recurrences == 1 and speaker.type.entity is Entity.NODE):
        return f"{_subject(speaker, hosts)} {happened}"
    is_one_entity = speaker.type.entity is Entity.NODE or (speaker.type.entity is Entity.JOB and len(jobs) == 1)
    if is_one_entity and len(hosts) <= 1:
        return f"{_subject(speaker, hosts)}, {count:,} times: it {happened}"
    if speaker.type.entity is Entity.NODE and recurrences == len(hosts) == count:
        return f"{_where(hosts)}: each {happened}"
    if speaker.type.entity is Entity.NODE:
        return f"{_where(hosts)}, {count:,} times in all; first {_subject(speaker, speaker.hosts)} {happened}"
    owners = {member.job_fact("owner") for member in group.members} if speaker.job_fact("owner") else set()
    many = _many(speaker, count, hosts, jobs, owners.pop() if len(owners) == 1 else None)
    if speaker.lead.signature.is_collective:
        places = Counter(each.stack.function for each in group.members if each.stack)
        if len(places) > 1:
            return f"{many} wait: " + ", ".join(f"{number} in {function}" for function, number in places.most_common(3))
    last = group.members[-1]
    are_alike = what_happened(last) == what_happened(speaker) and speaker.lead.match.values.get("user") is None
    return f"{many}: each {happened}" if are_alike else f"{many}; the first {happened}"
