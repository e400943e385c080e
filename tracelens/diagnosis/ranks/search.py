"""Gathers what a run says of its ranks, and asks the right question for each sort of incident."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from tracelens.diagnosis.entities import Entities
from tracelens.diagnosis.failures import Failure, verdict_of
from tracelens.diagnosis.incidents import Incident, first_known
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.observing import observe_hits
from tracelens.diagnosis.ranks.awaited import awaited_rank
from tracelens.diagnosis.ranks.culprit import Culprit, Suspicion
from tracelens.diagnosis.ranks.first_failure import first_rank
from tracelens.diagnosis.ranks.odd_stack import odd_branch
from tracelens.diagnosis.ranks.roster import Roster
from tracelens.index.stream import Stream
from tracelens.parsers.failures.vocabulary import Entity
from tracelens.parsers.signatures import Scan
from tracelens.progress import quietly
from tracelens.scan.signatures import SignatureScanner


def _lines_of(failures: Iterable[Failure]) -> list[Observation]:
    return [seen for failure in failures for seen in failure.observations]


class CulpritSearch:
    def __init__(self, entities: Entities, dumps: Mapping[Failure, list[Observation]]) -> None:
        self._entities, self._dumps, self._catalog = entities, dumps, entities.corpus.catalog

    @cached_property
    def _by_run(self) -> dict[Hashable, list[Observation]]:
        by_run: dict[Hashable, list[Observation]] = defaultdict(list)
        for seen in self._entities.observations:
            is_recorded = seen.verdict and seen.verdict.circumstance is self._catalog.rank_rule.recorded_progress
            if seen.is_text and not is_recorded and (seen.stack or seen.ranks):
                by_run[self._entities.job_key(seen) or seen.row.stream.file].append(seen)
        return by_run

    @cached_property
    def _start_up_scanner(self) -> SignatureScanner:
        return SignatureScanner([each for each in self._catalog.signatures if each.scan is Scan.RANKS])

    def _of_its_run(self, lines: Sequence[Observation]) -> list[Observation]:
        runs = dict.fromkeys(self._entities.job_key(seen) or seen.row.stream.file for seen in lines)
        return [seen for run in runs for seen in self._by_run.get(run, ())]

    def _start_up(self, lines: Sequence[Observation]) -> list[Observation]:
        corpus, files = self._entities.corpus, {seen.row.stream.file for seen in lines if seen.is_text}
        streams = [stream for file in files for stream in self._streams_by_file[file]]
        hits = self._start_up_scanner.scan(streams, "Looking for ranks", quietly)
        return [seen for stream, own in hits.items() for seen in observe_hits(corpus, stream, own)]

    @cached_property
    def _streams_by_file(self) -> dict[object, list[Stream]]:
        return {loaded.file: loaded.streams for loaded in self._entities.corpus.files}

    def of(self, incident: Incident, alike: Sequence[Incident]) -> Culprit | None:
        """`alike` are the other incidents of its finding."""
        lines = _lines_of(incident.failures)
        if incident.lead.signature.is_collective:
            return self._by_stacks(_lines_of(each.root for each in alike))
        if incident.type.entity is Entity.JOB and incident.type.is_sent:
            return None
        of_its_run = self._of_its_run(lines)
        has_bystanders = any(failure.type.bystanders for failure in incident.failures)
        if not has_bystanders and not any(seen.ranks for seen in (*lines, *of_its_run)):
            return None
        roster = Roster([*lines, *of_its_run], self._start_up(lines))
        if incident.type.entity is Entity.NODE:
            return self._of_a_nodes_fault(incident, of_its_run, roster)
        suspicion = self._suspicion(incident.failures, of_its_run, roster)
        return _placed(suspicion, roster) if suspicion else None

    def _suspicion(
        self, failures: Sequence[Failure], of_its_run: Sequence[Observation], roster: Roster
    ) -> Suspicion | None:
        first, *later = failures
        if not first.type.bystanders:
            return first_rank(first.observations, _lines_of(later), roster) if len(roster.ranks) > 1 or later else None
        complaining = [failure for failure in failures if failure.type.bystanders]
        progress = first_known(self._dumps.get(failure) for failure in complaining) or [
            seen
            for seen in of_its_run
            if seen.verdict and seen.verdict.circumstance is self._catalog.rank_rule.progress
        ]
        return awaited_rank(_lines_of(complaining), progress, roster)

    def _of_a_nodes_fault(
        self, incident: Incident, of_its_run: Sequence[Observation], roster: Roster
    ) -> Culprit | None:
        if len(incident.jobs) > 1 or not incident.root.effects:
            return None
        device = incident.lead.match.values.get("device")
        on_host = roster.on_host(incident.hosts)
        if ranks := roster.on_device(incident.hosts, device):
            return _placed(Suspicion(frozenset(ranks), "It had that device."), roster, device)
        of_processes = [failure for failure in incident.failures[1:] if failure.type.entity is Entity.PROCESS]
        suspicion = self._suspicion(of_processes, of_its_run, roster) if of_processes else None
        places = [roster.places.get(rank) for rank in suspicion.ranks] if suspicion else []
        if suspicion and places and (suspicion.ranks <= on_host or not any(each and each.host for each in places)):
            return _placed(suspicion, roster, device)
        if on_host and on_host != roster.ranks:
            return _placed(Suspicion(frozenset(on_host), "The fault is on that host."), roster, device)
        return None

    def _by_stacks(self, waiting: Sequence[Observation]) -> Culprit | None:
        """The odd one may be at work, and so in no failure."""
        files = {seen.row.stream.file for seen in waiting}
        others = (seen for seen in self._snapshots if seen.job == waiting[0].job or seen.row.stream.file in files)
        programs = {seen.program for seen in waiting}
        suspicion = odd_branch([*waiting, *(seen for seen in others if seen.program in programs)])
        if suspicion is None:
            return None
        odd = suspicion.lines[0]
        return Culprit(suspicion=suspicion, hosts=(odd.host,) if odd.host else (), pid=odd.pid)

    @cached_property
    def _snapshots(self) -> list[Observation]:
        with_stacks = (seen for seen in self._entities.observations if seen.stack and seen.verdict)
        return [seen for seen in with_stacks if not (failure := verdict_of(seen).failure) or not failure.is_fatal]


def _placed(suspicion: Suspicion, roster: Roster, device: str | None = None) -> Culprit:
    places = [roster.places[rank] for rank in sorted(suspicion.ranks) if rank in roster.places]
    hosts = [place.host for place in places if place.host]
    if not hosts:
        hosts = [seen.host for seen in suspicion.lines if seen.host and seen.rank in suspicion.ranks]
    only = places[0] if len(suspicion.ranks) == len(places) == 1 else None
    return Culprit(
        suspicion=suspicion,
        hosts=tuple(dict.fromkeys(hosts)),
        device=(device or only.device) if only else None,
        pid=only.pid if only else None,
    )
