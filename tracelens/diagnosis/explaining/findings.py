"""Turns a group of incidents into a finding."""

from collections.abc import Iterable, Iterator

from tracelens.diagnosis.entities import Entities
from tracelens.diagnosis.explaining import advice, titles
from tracelens.diagnosis.explaining.evidence import frame_evidence, gather_evidence
from tracelens.diagnosis.explaining.reruns import rerun_afterword, rerun_evidence
from tracelens.diagnosis.failures import ROLE_ORDER, least_sure
from tracelens.diagnosis.finding import Effect, Evidence, Finding
from tracelens.diagnosis.grouping import Group
from tracelens.diagnosis.incidents import Incident, first_known, without_short_twins
from tracelens.diagnosis.ranks.culprit import Culprit
from tracelens.diagnosis.reruns import successful_reruns
from tracelens.diagnosis.surroundings import Surroundings
from tracelens.parsers.failures.rules import Link, Outcome
from tracelens.parsers.failures.vocabulary import Confidence, Entity
from tracelens.parsers.signatures import integer


def speaker_of(group: Group) -> Incident:
    """The member whose reason the finding quotes. In a loop, not every death need give one."""
    if group.loop_type is None:
        return group.first
    return min(group.members, key=lambda member: (member.type is group.loop_type, ROLE_ORDER[member.root.role]))


def _count(group: Group) -> int:
    if group.loop_type is None:
        return sum(member.count for member in group.members)
    deaths = sum(member.type is not group.loop_type for member in group.members)
    values = [seen.match.values for member in group.members for seen in member.observations]
    return max(deaths, 1, *(integer(own["restarts"]) or 0 for own in values if "restarts" in own))


def _confidence(speaker: Incident, surroundings: Surroundings, count: int) -> Confidence:
    confidence = speaker.confidence
    # Several ranks that wait, or a signal that was sent, make more of a possibility.
    is_supported = surroundings.signal_chain or (speaker.lead.signature.is_collective and count > 1)
    if confidence is Confidence.POSSIBLE and is_supported:
        confidence = Confidence.LIKELY
    if any(context.rule.outcome is Outcome.DOUBTS for context in surroundings.context):
        confidence = least_sure(confidence, Confidence.LIKELY)
    return confidence


def _effects(group: Group, entities: Entities) -> Iterator[Effect]:
    for member in [member for member in group.members if member.root.effects]:
        for failure in member.failures[1:]:
            if failure.rule and failure.rule.link is Link.EFFECT:
                effect = Incident(failure, entities)
                yield Effect(
                    kind=effect.type.kind,
                    title=titles.title_of_effect(effect),
                    host=effect.hosts[0] if len(effect.hosts) == 1 else None,
                    job=effect.job,
                    time=effect.time,
                    confidence=failure.rule.confidence,
                    row=effect.lead.row,
                    line=effect.lead.line,
                )


def _place(speaker: Incident, evidence: list[Evidence]) -> Evidence:
    if stack := speaker.stack:
        return frame_evidence(stack, stack.frame_lines.index(stack.line), "Its stack.")
    return _lead(speaker, evidence) or evidence[0]


def _lead(speaker: Incident, evidence: list[Evidence]) -> Evidence | None:
    return next((piece for piece in evidence if piece.row == speaker.lead.row), None)


def _rank(first: Incident, culprit: Culprit | None, is_awaited: bool) -> int | None:
    """A rank that only waited is not the one to look at."""
    if culprit and culprit.suspicion.ranks:
        return culprit.rank
    return None if is_awaited else first.rank


def _sentences(sentences: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, sentences)))


def explain_group(group: Group, surroundings: Surroundings, culprit: Culprit | None, entities: Entities) -> Finding:
    first, speaker, members = group.first, speaker_of(group), group.members
    stack, shown_type = speaker.stack, group.loop_type or speaker.type
    remarks = list(speaker.type.stack_remarks(stack.shape)) if stack and speaker.type.stack_remarks else []
    hosts = without_short_twins(list(dict.fromkeys(host for member in members for host in member.hosts)))
    jobs = list(dict.fromkeys(job for member in members for job in member.jobs))
    count, evidence = _count(group), gather_evidence(group, speaker, surroundings, remarks, culprit)
    is_awaited = speaker.type.bystanders is not None or speaker.lead.signature.is_collective
    if culprit and culprit.hosts and speaker.type.entity is not Entity.NODE and len(members) == 1 and not is_awaited:
        speaker.place_at(culprit)
        hosts = speaker.hosts
    # Where the jobs are several users', the first one's name would mislead.
    users = {member.job_fact("owner") for member in members} if first.job_fact("owner") else {None}
    title = titles.title_of_group(group, speaker, surroundings, remarks, count=count, hosts=hosts, jobs=jobs)
    if speaker.type.bystanders and culprit and culprit.name and len(members) == 1:
        title = titles.title_with_culprit(speaker, culprit)
        hosts = hosts or list(culprit.hosts)
    reruns = successful_reruns(members, entities) if jobs else []
    evidence += rerun_evidence(reruns)
    return Finding(
        kind=shown_type.kind,
        severity=shown_type.severity,
        title=title + rerun_afterword(reruns),
        confidence=_confidence(speaker, surroundings, count),
        blame=shown_type.blame if group.loop_type else speaker.blame,
        signature=speaker.lead.signature.id or None,
        place=_place(speaker, evidence),
        evidence=tuple(evidence),
        lead=_lead(speaker, evidence),
        effects=tuple(_effects(group, entities)),
        count=count,
        program=speaker.program,
        host=hosts[0] if len(hosts) == 1 else None,
        hosts=tuple(hosts),
        pid=first.pid,
        rank=_rank(first, culprit, is_awaited),
        ranks=speaker.ranks,
        culprit=culprit,
        job=first.job,
        jobs=tuple(jobs),
        user=users.pop() if len(users) == 1 else None,
        signal=speaker.signal,
        time=first.time,
        last_time=first_known(member.time for member in reversed(members)),
        function=stack.function if stack else None,
        stack=stack,
        rows=tuple(dict.fromkeys(seen.row for seen in speaker.observations)),
        unexplained=speaker if speaker.lacks_a_reason and not surroundings.signal_chain else None,
        unknown=_sentences(advice.unknowns(speaker, surroundings, remarks, culprit)),
        next=_sentences(advice.next_steps(speaker, remarks, group.loop_type, culprit)),
    )
