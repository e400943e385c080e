"""From a bundle's observations to its findings: identify, link, group and explain."""

from collections.abc import Sequence
from itertools import chain

from tracelens.diagnosis.causes import faults_on_their_nodes, link_causes, unlinked_suspects
from tracelens.diagnosis.context import ContextRules
from tracelens.diagnosis.crowds import Crowd
from tracelens.diagnosis.entities import Entities
from tracelens.diagnosis.explaining.findings import explain_group, speaker_of
from tracelens.diagnosis.explaining.skew import explain_skew
from tracelens.diagnosis.finding import Finding
from tracelens.diagnosis.grouping import Group, grouped, in_time_order
from tracelens.diagnosis.incidents import Incident
from tracelens.diagnosis.last_words import LastWords
from tracelens.diagnosis.lone_failures import Sifting
from tracelens.diagnosis.merging import merged_failures
from tracelens.diagnosis.nearby import NearbyLines
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.ranks.dumps import tied_dumps
from tracelens.diagnosis.ranks.search import CulpritSearch
from tracelens.diagnosis.restarts import unclean_restarts
from tracelens.diagnosis.skew import Skew
from tracelens.diagnosis.surroundings import Surroundings, look_around
from tracelens.lazy import cached_property
from tracelens.parsers.failures.vocabulary import Role
from tracelens.timeline.corpus import Corpus


class Diagnosis:
    def __init__(
        self, corpus: Corpus, nearby_lines: NearbyLines, observations: Sequence[Observation], crowds: Sequence[Crowd]
    ) -> None:
        self._corpus, self._nearby_lines = corpus, nearby_lines
        self._entities = entities = Entities(corpus, nearby_lines, observations, [crowd.jobs for crowd in crowds])
        sifting = Sifting(crowds, entities)
        entities.observations += sifting.tied_to_lines()
        context = [seen for seen in entities.observations if seen.verdict and seen.verdict.circumstance]
        failed = [seen for seen in entities.observations if seen.verdict and seen.verdict.failure]
        self._context_rules = ContextRules(entities, context)
        failures = merged_failures(self._context_rules.not_withdrawn(failed), context, entities)
        failures = self._context_rules.applied_to(failures)
        dumps, shown_by_dumps = tied_dumps(context, failures, entities)
        failures += shown_by_dumps
        self._culprits = CulpritSearch(entities, dumps)
        failures += sifting.tied_to_failures(failures)
        link_causes(failures, entities)
        failures = [failure for failure in failures if failure.effects or not failure.type.needs_an_effect]
        last_words = LastWords(failures, entities)
        quoted = last_words.for_known_failures()
        quoted += self._context_rules.applied_to(last_words.for_unknown_ends())
        if quoted:
            failures += quoted + sifting.tied_to_failures(quoted)
            link_causes(failures, entities)
        roots = [failure for failure in failures if failure.cause is None]
        suspects = faults_on_their_nodes(roots, entities) | unlinked_suspects(roots, corpus.catalog.cause_rules)
        roots += unclean_restarts(context, failures, entities)
        self.diagnosed = [Incident(root, entities, suspects.get(root)) for root in roots]
        self.lone = sifting.lone()

    @cached_property
    def incidents(self) -> list[Incident]:
        return [*self.diagnosed, *chain.from_iterable(lone.incidents() for lone in self.lone)]

    def findings(self, incidents: Sequence[Incident], skews: Sequence[Skew]) -> list[Finding]:
        """Most serious first."""
        by_origin: dict[object, tuple[Group, Surroundings]] = {}
        for group in grouped(incidents, self._corpus.catalog):
            surroundings = look_around(speaker_of(group), self._nearby_lines, self._context_rules)
            # One shutdown kills many jobs.
            is_knock_on = surroundings.signal_chain and group.first.root.role is not Role.REASON
            origin = surroundings.signal_chain[0].row if is_knock_on else group
            if origin in by_origin:
                first, *others = by_origin[origin][0].members
                by_origin[origin][0].members = [first, *in_time_order([*others, *group.members])]
            else:
                by_origin[origin] = group, surroundings
        findings = [
            explain_group(group, around, self._culprits.of(speaker_of(group), group.members), self._entities)
            for group, around in by_origin.values()
        ]
        findings += (explain_skew(skew, self._corpus.catalog.reversed_order) for skew in skews)
        return sorted(findings, key=lambda finding: finding.seriousness)
