"""Applies the context rules: other lines may undo a failure, confirm it, cast doubt on it or add to it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tracelens.diagnosis.entities import Entities, Subject
from tracelens.diagnosis.failures import Context, Failure, FailuresByType, is_of_type, type_of, verdict_of
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.relations import Neighbours, Relations, distance
from tracelens.parsers.failures.rules import ContextRule, Outcome
from tracelens.parsers.failures.vocabulary import Circumstance
from tracelens.parsers.signatures import Scan

_Tie = tuple[Failure, list[Observation]]


class ContextRules:
    def __init__(self, entities: Entities, context: Iterable[Observation]) -> None:
        """`context` is what was found on opening. The routine records of a job are looked up where a rule asks."""
        catalog = entities.corpus.catalog
        self._entities, self._rules = entities, catalog.context_rules
        self._relations = Relations(entities.corpus.last_lines)
        self._of_job_records = [each for each in catalog.signatures if each.scan is Scan.JOB]
        self._found: dict[Circumstance | None, list[Observation]] = defaultdict(list)
        for seen in context:
            self._found[verdict_of(seen).circumstance].append(seen)
        self._subjects: dict[Observation, Subject] = {}

    def _subject(self, seen: Observation) -> Subject:
        if seen not in self._subjects:
            self._subjects[seen] = self._entities.subject_of(seen)
        return self._subjects[seen]

    def _holds(self, rule: ContextRule, failure: Subject, seen: Observation) -> bool:
        return self._relations.hold(rule.relation, rule.window, failure, self._subject(seen))

    def _found_for(self, rule: ContextRule) -> list[Observation]:
        return [seen for circumstance in rule.circumstances for seen in self._found.get(circumstance, ())]

    def not_withdrawn(self, observations: Sequence[Observation]) -> list[Observation]:
        """This comes before merging, since the next such line may be one that did take effect."""
        withdrawn = set()
        for rule in self._rules:
            if rule.outcome is not Outcome.WITHDRAWS or not (answers := self._found_for(rule)):
                continue
            types = {each for each in set(map(type_of, observations)) if is_of_type(each, rule.about)}
            of_type = (seen for seen in observations if type_of(seen) in types)
            asked = [seen for seen in of_type if Failure.of([seen], Subject()).is_among(rule.about)]
            neighbours = Neighbours(asked, list(map(self._subject, asked)), rule.relation)
            for answer in answers:
                own = self._subject(answer)
                fitting = [seen for seen in neighbours.of(own) if self._holds(rule, self._subject(seen), answer)]
                if fitting:
                    withdrawn.add(min(fitting, key=lambda seen: distance(self._subject(seen), own)))
        return [seen for seen in observations if seen not in withdrawn]

    def applied_to(self, failures: Sequence[Failure]) -> list[Failure]:
        """Those that are not undone, each with its context."""
        by_type, undone = FailuresByType(failures), set()
        # What confirms a failure must be known before it is undone.
        for rule in sorted(self._rules, key=lambda rule: rule.outcome is Outcome.UNDOES):
            for failure, lines in self._to_their_own_process(list(self._ties(rule, by_type))):
                if rule.outcome is not Outcome.UNDOES:
                    failure.context += [Context(seen, rule) for seen in lines]
                elif not (rule.unless_confirmed and failure.is_confirmed):
                    undone.add(failure)
        return [failure for failure in failures if failure not in undone]

    def _ties(self, rule: ContextRule, failures: FailuresByType) -> Iterator[_Tie]:
        found = self._found_for(rule)
        to_look_up = [each for each in self._of_job_records if each.circumstance in rule.circumstances]
        if rule.outcome is Outcome.WITHDRAWS or not (found or to_look_up) or not (about := failures.among(rule.about)):
            return
        neighbours = Neighbours(found, list(map(self._subject, found)), rule.relation)
        to_look_up = self._entities.job_records.present(to_look_up)
        for failure in about if to_look_up else neighbours.may_fit(about) if found else ():
            candidates = neighbours.of(failure.subject) if found else []
            if to_look_up:
                jobs = dict.fromkeys(job for seen in failure.observations for job in seen.jobs)
                candidates += (record for job in jobs for record in self._entities.job_records.about(job, to_look_up))
            if candidates and (lines := self._fitting(rule, failure, candidates)):
                yield failure, lines

    def _to_their_own_process(self, ties: list[_Tie]) -> Iterator[_Tie]:
        """A line whose pid is that of one failure does not also go to another whose pid is unknown."""
        claimed = {seen for failure, lines in ties for seen in lines if seen.pid in failure.subject.pids}
        for failure, lines in ties:
            if own := [seen for seen in lines if seen not in claimed or seen.pid in failure.subject.pids]:
                yield failure, own

    def _fitting(self, rule: ContextRule, failure: Failure, candidates: Iterable[Observation]) -> list[Observation]:
        """The nearest first."""
        lines = [
            seen
            for seen in dict.fromkeys(candidates)
            if seen.verdict
            and seen.verdict.circumstance in rule.circumstances
            and self._holds(rule, failure.subject, seen)
        ]
        if len(lines) > 1:
            lines.sort(key=lambda seen: distance(failure.subject, self._subject(seen)))
        return lines

    def among_nearby(self, failure: Failure, nearby: Sequence[Observation]) -> list[Context]:
        """For the routine lines that are read only around a finding. They can no longer undo it."""
        nearby = [seen for seen in nearby if seen.verdict and seen.verdict.circumstance]
        return [
            Context(seen, rule)
            for rule in (self._rules if nearby else ())
            if rule.outcome in (Outcome.NOTES, Outcome.DOUBTS) and failure.is_among(rule.about)
            for seen in self._fitting(rule, failure, nearby)
        ]
