"""A crowd's member that no rule could tie to anything else is an incident by itself, and skips the diagnosis."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from tracelens.diagnosis.crowds import Crowd
from tracelens.diagnosis.entities import Entities, Subject
from tracelens.diagnosis.failures import Failure, FailuresByType
from tracelens.diagnosis.incidents import Incident
from tracelens.diagnosis.observations import Observation
from tracelens.index.arrays import Integers, Mask, are_among
from tracelens.parsers.failures.rules import ContextRule, Relation, Window
from tracelens.parsers.signatures import Scan
from tracelens.parsers.stamps import HOUR
from tracelens.records.alike_rows import MOST_DIGITS
from tracelens.timeline.merge import NEVER

_Span = tuple[int, int]
_ALWAYS = (-NEVER, NEVER)
_BEYOND_A_JOB = (Relation.ON_NODE, Relation.SAME_CLUSTER)
# Longer than the reach of merging, and of a daemon's last words.
_IN_ITS_LOG = Window(0, HOUR)
_NUMBER = re.compile(rf"[0-9]{{1,{MOST_DIGITS}}}")
_MADE_AT_ONCE = 2048


def _spans(crowd: Crowd, others: Iterable[Subject], relation: Relation, window: Window) -> Iterator[_Span]:
    """When a member could stand in this relation to one of the others without being of its job."""
    file, reach = crowd.model.row.stream.file, max(abs(window.start), abs(window.end))
    for other in others:
        if relation in _BEYOND_A_JOB or (not other.jobs and file in other.lines):
            first, last = other.first, other.last
            yield _ALWAYS if first is None or last is None else (first - reach - other.waited, last + reach)


def _within(instants: Integers, spans: Iterable[_Span]) -> Mask:
    starts, ends = np.array([(-NEVER, -NEVER), *sorted(spans)]).T
    within: Mask = np.maximum.accumulate(ends)[starts.searchsorted(instants, "right") - 1] >= instants
    return within


class Lone:
    """The members of one crowd that are alone. Their incidents are made when they are asked for."""

    def __init__(self, crowd: Crowd, entities: Entities) -> None:
        self._crowd, self._entities, self.jobs = crowd, entities, crowd.jobs
        self._made: dict[int, list[Incident]] = {}

    def _block(self, number: int) -> list[Incident]:
        if number not in self._made:
            entities, start = self._entities, number * _MADE_AT_ONCE
            lines = self._crowd.part(slice(start, start + _MADE_AT_ONCE)).observed()
            made = [Incident(Failure.of([seen], entities.subject_of(seen)), entities) for seen in lines]
            self._made.setdefault(number, made)
        return self._made[number]

    def incident(self, member: int) -> Incident:
        return self._block(member // _MADE_AT_ONCE)[member % _MADE_AT_ONCE]

    def incidents(self) -> Iterator[Incident]:
        return chain.from_iterable(map(self._block, range(-(-len(self.jobs) // _MADE_AT_ONCE))))


class Sifting:
    """Takes the members that may not be alone out of their crowds. It errs on that side."""

    def __init__(self, crowds: Sequence[Crowd], entities: Entities) -> None:
        self._crowds, self._entities, self._catalog = list(crowds), entities, entities.corpus.catalog
        self._examples = [Failure.of([crowd.model], entities.subject_of(crowd.model)) for crowd in crowds]

    def _taken(self, jobs: Iterable[str], spans: Iterable[Iterable[_Span]]) -> list[Observation]:
        """The members of these jobs, or within their crowd's spans."""
        numbers = np.array([int(number) for job in set(jobs) for number in _NUMBER.findall(job)], np.int64)
        members = np.sort(np.concatenate([crowd.jobs for crowd in self._crowds]))
        numbers = np.append(numbers, members[1:][members[1:] == members[:-1]])
        taken = []
        for at, (crowd, own) in enumerate(zip(self._crowds, spans, strict=True)):
            if (is_taken := are_among(crowd.jobs, numbers) | _within(crowd.instants, own)).any():
                taken += crowd.part(is_taken).observed()
                self._crowds[at] = crowd.part(~is_taken)
        return taken

    def tied_to_lines(self) -> list[Observation]:
        """Those that merging, a context rule or last words may concern."""
        if not self._crowds:
            return []
        corpus, lines = self._entities.corpus, self._entities.observations
        of_files = (self._catalog.job_names.of_output(each.file.name) or each.file.job for each in corpus.files)
        jobs = chain(filter(None, of_files), (job for seen in lines for job in seen.jobs))
        logs = {crowd.model.row.stream.file for crowd in self._crowds}
        of_no_job = [
            self._entities.subject_of(seen) for seen in lines if not seen.jobs and seen.row.stream.file in logs
        ]
        context = [seen for seen in lines if seen.verdict and seen.verdict.circumstance]
        rules = [[rule for rule in self._catalog.context_rules if each.is_among(rule.about)] for each in self._examples]
        wanted = {circumstance for own in rules for rule in own for circumstance in rule.circumstances}
        looked_up = [each for each in self._catalog.signatures if each.scan is Scan.JOB and each.circumstance in wanted]
        jobs = chain(jobs, self._entities.job_records.jobs_in(looked_up))

        def spans(crowd: Crowd, rules: Sequence[ContextRule]) -> Iterator[_Span]:
            yield from _spans(crowd, of_no_job, Relation.SAME_HOST, _IN_ITS_LOG)
            for rule in rules:
                own = (seen for seen in context if seen.verdict and seen.verdict.circumstance in rule.circumstances)
                yield from _spans(crowd, map(self._entities.subject_of, own), rule.relation, rule.window)

        return self._taken(jobs, list(map(spans, self._crowds, rules)))

    def tied_to_failures(self, failures: Sequence[Failure]) -> list[Failure]:
        """Those that a cause rule may join to one of these, or to another member."""
        if not self._crowds:
            return []
        by_type, of_crowds = FailuresByType(failures), FailuresByType(self._examples)

        def spans(crowd: Crowd, example: Failure) -> Iterator[_Span]:
            for rule in (*self._catalog.cause_rules, self._catalog.suspicion_rule):
                for own, other in ((rule.cause, rule.effect), (rule.effect, rule.cause)):
                    if example.is_among(own):
                        if rule.relation in _BEYOND_A_JOB and of_crowds.among(other):
                            yield _ALWAYS
                        others = (failure.subject for failure in by_type.among(other))
                        yield from _spans(crowd, others, rule.relation, rule.window)

        jobs = (job for failure in failures for job in failure.subject.jobs)
        lines = self._taken(jobs, list(map(spans, self._crowds, self._examples)))
        return [Failure.of([seen], self._entities.subject_of(seen)) for seen in lines]

    def lone(self) -> list[Lone]:
        return [Lone(crowd, self._entities) for crowd in self._crowds if len(crowd.jobs)]
