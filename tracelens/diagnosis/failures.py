"""One failure of one entity, with every line that tells of it."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from operator import attrgetter
from typing import NamedTuple

from tracelens.diagnosis.entities import Subject
from tracelens.diagnosis.observations import Observation
from tracelens.lazy import unlocked_property
from tracelens.parsers.failures.rules import CauseRule, ContextRule, Failures, Link, Outcome
from tracelens.parsers.failures.vocabulary import Confidence, Entity, FailureType, Role, Verdict

ROLE_ORDER = {role: number for number, role in enumerate(Role)}
DOUBT_ORDER = {confidence: number for number, confidence in enumerate(Confidence)}
_SORT = attrgetter("role", "confidence")
ALL_LINKS = tuple(Link)
_NUMBER = re.compile(r"\d(?:(?<=0)x[0-9a-fA-F]+|\d*)")


def least_sure(*confidences: Confidence) -> Confidence:
    return max(confidences, key=DOUBT_ORDER.__getitem__)


def verdict_of(seen: Observation) -> Verdict:
    assert seen.verdict
    return seen.verdict


def type_of(seen: Observation) -> FailureType:
    failure_type = verdict_of(seen).failure
    assert failure_type
    return failure_type


def reason_without_numbers(seen: Observation) -> str | None:
    reason = seen.match.values.get("reason")
    return _without_numbers(reason) if reason else None


@lru_cache(maxsize=1024)
def _without_numbers(reason: str) -> str:
    return _NUMBER.sub("0", " ".join(reason.split())).rstrip(".")


def service_of(seen: Observation) -> str | None:
    """The server that a line complains of, or what that server provides together with others."""
    return seen.match.values.get("service") or seen.match.values.get("server")


def in_order(seen: Observation) -> tuple[bool, int, str, int]:
    return seen.instant is None, seen.instant or 0, seen.row.stream.file.name, seen.line


def _directness(seen: Observation) -> tuple[object, ...]:
    """Sorts first the line that says best what happened."""
    verdict = verdict_of(seen)
    failure_type = verdict.failure
    assert failure_type
    return (
        ROLE_ORDER[verdict.role],
        seen.is_second_hand,
        DOUBT_ORDER[verdict.confidence],
        seen.stack is not None and "reason" not in seen.match.values,
        failure_type.entity is Entity.PROCESS and seen.pid is None and failure_type.host_reach > 0,
        failure_type.variety_of is None,
        seen.row.stream.catalog.declared_order.get(seen.match.signature, 0),
    )


def _most_direct(observations: list[Observation]) -> Observation:
    ranks = list(map(_directness, observations))
    best = min(ranks)
    if ranks.count(best) == 1:
        return observations[ranks.index(best)]
    return min((seen for seen, rank in zip(observations, ranks, strict=True) if rank == best), key=in_order)


class Context(NamedTuple):
    """A line that a context rule ties to a failure."""

    seen: Observation
    rule: ContextRule


@dataclass(eq=False, slots=True)
class Failure:
    lead: Observation  # the line that gives its type, role and words
    type: FailureType
    role: Role
    confidence: Confidence  # by its own lines alone
    observations: list[Observation]
    subject: Subject
    context: list[Context]
    effects: list["Failure"]
    cause: "Failure | None" = None
    rule: CauseRule | None = None  # that gave it its cause

    @classmethod
    def of(cls, observations: list[Observation], subject: Subject) -> "Failure":
        lead = observations[0] if len(observations) == 1 else _most_direct(observations)
        verdict = lead.verdict
        assert verdict
        assert verdict.failure
        return cls(lead, verdict.failure, verdict.role, verdict.confidence, observations, subject, [], [])

    @property
    def ranks(self) -> frozenset[int]:
        ranks: set[int] = set()
        for seen in self.observations:
            if (seen.rank is not None or "tasks" in seen.match.values) and not seen.is_second_hand:
                ranks |= seen.ranks
        return frozenset(ranks)

    @property
    def is_confirmed(self) -> bool:
        return any(context.rule.outcome is Outcome.CONFIRMS for context in self.context)

    @property
    def is_a_daemons(self) -> bool:
        catalog = self.lead.row.stream.catalog
        programs = (seen.program for seen in self.observations if seen.program and not seen.is_second_hand)
        return any(map(catalog.system_of_daemon, programs))

    def is_among(self, wanted: Failures) -> bool:
        return _is_of_sort(self, wanted) and bool(_with_fitting_lines([self], wanted))


def is_of_type(failure_type: FailureType, wanted: Failures) -> bool:
    if wanted.types and failure_type not in wanted.types and failure_type.family not in wanted.types:
        return False
    if wanted.kinds and failure_type.kind not in wanted.kinds:
        return False
    if wanted.entity not in (None, failure_type.entity) or (wanted.fatal and not failure_type.is_fatal):
        return False
    return failure_type not in wanted.excluding


def _is_of_sort(failure: Failure, wanted: Failures) -> bool:
    """By its type, role and confidence."""
    if wanted.roles and failure.role not in wanted.roles:
        return False
    return DOUBT_ORDER[failure.confidence] >= DOUBT_ORDER[wanted.at_most] and is_of_type(failure.type, wanted)


def _with_fitting_lines(failures: list[Failure], wanted: Failures) -> list[Failure]:
    if ids := wanted.signatures:
        failures = _with_a_line(failures, lambda seen: seen.match.signature.id in ids)
    if signals := wanted.signals:
        failures = _with_a_line(failures, lambda seen: seen.signal in signals)
    if programs := wanted.programs:
        failures = _with_a_line(failures, lambda seen: _is_named(programs, seen.program))
    if wanted.may_be_cleanup:
        failures = [
            each
            for each in failures
            if each.lead.match.signature.may_be_cleanup
            and all(seen.signature.may_be_cleanup for seen in each.observations)
        ]
    if wanted.least_ranks:
        failures = [each for each in failures if len(each.subject.ranks) >= wanted.least_ranks]
    if wanted.most_ranks is not None:
        failures = [each for each in failures if len(each.subject.ranks) <= wanted.most_ranks]
    if wanted.of_no_job:
        failures = [each for each in failures if not each.subject.jobs]
    return [each for each in failures if each.subject.programs and each.is_a_daemons] if wanted.of_daemon else failures


def _with_a_line(failures: list[Failure], fits: Callable[[Observation], bool]) -> list[Failure]:
    return list({failure: None for failure in failures for seen in failure.observations if fits(seen)})


@lru_cache(maxsize=1024)
def _is_named(pattern: str, program: str | None) -> bool:
    return re.fullmatch(pattern, program or "") is not None


class FailuresByType:
    """Most rules are about a few types, and need not look at the others' failures."""

    def __init__(self, failures: Iterable[Failure]) -> None:
        self._by_type: dict[FailureType, list[Failure]] = defaultdict(list)
        for failure in failures:
            self._by_type[failure.type].append(failure)
        self._selected: dict[Failures, list[Failure]] = {}
        self._sorts = cache(self._sorts_of)

    def _sorts_of(self, failure_type: FailureType) -> list[Failure]:
        """One failure of each role and confidence that the type has here."""
        own = self._by_type[failure_type]
        return list(dict(zip(map(_SORT, own), own, strict=True)).values())

    @unlocked_property
    def _said(self) -> tuple[set[str], set[str | None]]:
        """The ids of the signatures, and the names of the signals."""
        matches = [seen.match for own in self._by_type.values() for failure in own for seen in failure.observations]
        signatures = {match.signature for match in matches}
        return {signature.id for signature in signatures}, {match.signal.name for match in matches if match.signal}

    def may_have(self, wanted: Failures) -> bool:
        types = (failure_type for failure_type in self._by_type if is_of_type(failure_type, wanted))
        if not any(_is_of_sort(failure, wanted) for failure_type in types for failure in self._sorts(failure_type)):
            return False
        if wanted.signatures and self._said[0].isdisjoint(wanted.signatures):
            return False
        return not (wanted.signals and self._said[1].isdisjoint(wanted.signals))

    def among(self, wanted: Failures) -> list[Failure]:
        if not self.may_have(wanted):
            return []
        if wanted not in self._selected:
            selected = []
            for failure_type, own in self._by_type.items():
                sorts = self._sorts(failure_type) if is_of_type(failure_type, wanted) else []
                fitting = {(each.role, each.confidence) for each in sorts if _is_of_sort(each, wanted)}
                if fitting and len(fitting) == len(sorts):
                    selected += own
                elif fitting:
                    selected += [each for each in own if (each.role, each.confidence) in fitting]
            self._selected[wanted] = _with_fitting_lines(selected, wanted)
        return self._selected[wanted]


def with_effects(failure: Failure, links: Container[Link] = ALL_LINKS) -> list[Failure]:
    """It, and what followed from it through such links, each before its own effects."""
    found, waiting = [], [failure]
    while waiting:
        found.append(failure := waiting.pop())
        if failure.effects:
            effects = [effect for effect in failure.effects if effect.rule and effect.rule.link in links]
            if len(effects) > 1:
                effects.sort(key=lambda effect: in_order(effect.observations[0]), reverse=True)
            waiting += effects
    return found
