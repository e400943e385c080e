"""Step 3, link: gives each failure the cause that the first fitting rule finds."""

from collections.abc import Sequence
from dataclasses import replace

from tracelens.diagnosis.entities import Entities, Subject
from tracelens.diagnosis.failures import (
    DOUBT_ORDER,
    ROLE_ORDER,
    Failure,
    FailuresByType,
    in_order,
    is_of_type,
    with_effects,
)
from tracelens.diagnosis.incidents import first_known
from tracelens.diagnosis.job_spans import JobSpans
from tracelens.diagnosis.relations import Neighbours, Relations, distance, sharing_a_key
from tracelens.parsers.failures.rules import CauseRule, Relation
from tracelens.parsers.failures.vocabulary import Confidence, Entity, Role

# What may have been no failure at all explains nothing that stands farther below it than this.
_LINES_BELOW_A_POSSIBILITY = 300
_EARLIER_ONES_TRIED = 4


def link_causes(failures: Sequence[Failure], entities: Entities) -> None:
    by_type, relations = FailuresByType(failures), Relations(entities.corpus.last_lines)
    job_spans = JobSpans(failures, entities)
    for rule in entities.corpus.catalog.cause_rules:
        if not (by_type.may_have(rule.cause) and by_type.may_have(rule.effect)):
            continue
        effects = [failure for failure in by_type.among(rule.effect) if failure.cause is None]
        if not effects or not (causes := by_type.among(rule.cause)):
            continue
        neighbours = Neighbours(causes, [cause.subject for cause in causes], rule.relation)
        for effect in neighbours.may_fit(effects):
            subject = _with_its_nodes(effect, entities) if rule.relation is Relation.ON_NODE else effect.subject
            fitting = [cause for cause in neighbours.of(subject) if _fits(relations, rule, cause, effect, subject)]
            if rule.relation is Relation.ON_NODE:
                fitting = job_spans.within_reach(fitting, effect, rule.window)
            if rule.is_told_backwards:
                for report in fitting:
                    if report.cause is None and not _follows_from(effect, report):
                        report.cause, report.rule = effect, rule
                        effect.effects.append(report)
            elif fitting:
                effect.cause, effect.rule = _best(fitting, effect), rule
                effect.cause.effects.append(effect)


def _with_its_nodes(failure: Failure, entities: Entities) -> Subject:
    """An exception has no time and no host, but the lines that tell how its job then ended have."""
    subject, followed = failure.subject, with_effects(failure)
    start = first_known(each.subject.first for each in followed)
    hosts = entities.nodes_of(failure.observations, start).union(subject.hosts)
    if subject.jobs:
        hosts.update(host for each in followed if each.subject.jobs == subject.jobs for host in each.subject.hosts)
    return replace(subject, hosts=hosts, first=start, last=subject.last or start)


def faults_on_their_nodes(roots: Sequence[Failure], entities: Entities) -> dict[Failure, Failure]:
    """For each failure of a job, a fault that one of its nodes had while it ran, too long before to be its cause."""
    rule = entities.corpus.catalog.suspicion_rule
    if not any(is_of_type(failure_type, rule.cause) for failure_type in {root.type for root in roots}):
        return {}
    by_type = FailuresByType(roots)
    if not (faults := by_type.among(rule.cause)):
        return {}
    neighbours = Neighbours(faults, [fault.subject for fault in faults], rule.relation)
    relations, suspects = Relations(entities.corpus.last_lines), {}
    for failure in by_type.among(rule.effect):
        if (start := entities.start_of(failure.observations)) is not None:
            subject = _with_its_nodes(failure, entities)
            for fault in neighbours.of(subject):
                if (fault.subject.last or 0) >= start and _fits(relations, rule, fault, failure, subject):
                    suspects[failure] = fault
    return suspects


def _fits(relations: Relations, rule: CauseRule, cause: Failure, effect: Failure, subject: Subject) -> bool:
    window = rule.window
    if cause.confidence is Confidence.POSSIBLE and effect.confidence is not Confidence.POSSIBLE:
        if effect.role is Role.REASON:
            return False
        window = replace(window, lines_below=min(window.lines_below, _LINES_BELOW_A_POSSIBILITY))
    return (
        cause is not effect
        and relations.hold(rule.relation, window, cause.subject, subject)
        and not _follows_from(cause, effect)
    )


def _follows_from(failure: Failure | None, origin: Failure) -> bool:
    while failure is not None and failure is not origin:
        failure = failure.cause
    return failure is origin


def _best(causes: list[Failure], effect: Failure) -> Failure:
    def rank(cause: Failure) -> tuple[object, ...]:
        is_possible = cause.confidence is Confidence.POSSIBLE
        return (
            is_possible,
            ROLE_ORDER[cause.role],
            distance(cause.subject, effect.subject),
            DOUBT_ORDER[cause.confidence],
            in_order(cause.lead),
        )

    return min(causes, key=rank) if len(causes) > 1 else causes[0]


def unlinked_suspects(roots: Sequence[Failure], rules: Sequence[CauseRule]) -> dict[Failure, Failure]:
    """For each failure, an earlier one of its job or output that is of a type to cause it, but is too far off."""
    keyed = [(key, root) for root in roots for key in root.subject.jobs or root.subject.text_files]
    suspects = {}
    for failures in sharing_a_key(keyed):
        failures.sort(key=lambda failure: in_order(failure.observations[0]))
        for index, later in enumerate(failures):
            for earlier in reversed(failures[max(index - _EARLIER_ONES_TRIED, 0) : index]):
                if _could_cause(earlier, later, rules):
                    suspects[later] = earlier
                    break
    return suspects


def _could_cause(earlier: Failure, later: Failure, rules: Sequence[CauseRule]) -> bool:
    # A script's second command often fails because its first one did.
    if earlier.type is later.type and earlier.type.entity is Entity.PROCESS:
        return earlier.confidence is not Confidence.POSSIBLE
    return any(later.is_among(rule.effect) and earlier.is_among(rule.cause) for rule in rules)
