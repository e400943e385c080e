"""Merges the lines that report the same failure of the same entity. Sharing a job or a node is not enough."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import groupby, islice, product
from operator import attrgetter

from tracelens.diagnosis.entities import COMMAND_LENGTH, NOTHING, Entities, Subject, grown, host_names
from tracelens.diagnosis.failures import Failure, in_order, reason_without_numbers, service_of, type_of, verdict_of
from tracelens.diagnosis.observations import Observation, is_output
from tracelens.diagnosis.relations import agree, share, sharing_a_key
from tracelens.hostlists import short_host
from tracelens.parsers.failures.vocabulary import Entity, FailureType
from tracelens.parsers.stamps import MINUTE, SECOND

# Pids are reused, a requeued job's next end is a new failure, and a scheduler repeats itself during an outage.
_ONE_FAILURE = {Entity.PROCESS: 3 * MINUTE, Entity.JOB: 10 * MINUTE, Entity.NODE: 30 * MINUTE}
# For lines that share no more than a program's name, or a place in a daemon's log.
_ONE_MOMENT = 10 * SECOND
_CANDIDATES = 8


@dataclass(eq=False, slots=True)
class _Group:
    observations: list[Observation]
    subject: Subject
    signals: Set[str]
    reasons: Set[str]
    places: Set[tuple[str, str]]  # the dialect and function of each stack from a debugger
    services: Set[str]

    def absorb(self, other: "_Group") -> None:
        self.observations += other.observations
        self.subject.absorb(other.subject)
        self.signals = grown(self.signals, other.signals)
        self.reasons = grown(self.reasons, other.reasons)
        self.places = grown(self.places, other.places)
        self.services = grown(self.services, other.services)


class _Groups(dict[Observation, _Group]):
    """A line has a group once it is compared with another. Of a controller's many failures, most never are."""

    def __init__(self, family: FailureType, entities: Entities) -> None:
        self._family, self._entities = family, entities

    def __missing__(self, seen: Observation) -> _Group:
        stack, signal, service, reason = seen.stack, seen.signal, service_of(seen), reason_without_numbers(seen)
        is_placed = stack and self._family.needs_stack and stack.model.is_from_a_debugger
        self[seen] = group = _Group(
            [seen],
            self._entities.subject_of(seen),
            {signal} if signal else NOTHING,
            {reason} if reason else NOTHING,
            {(stack.model.trace.dialect, stack.function)} if is_placed and stack and stack.function else NOTHING,
            {service} if service else NOTHING,
        )
        return group


class _Recoveries:
    """When each node or daemon was last known to be back. Trouble to either side of that is two failures."""

    def __init__(self, failure_type: FailureType, context: Iterable[Observation]) -> None:
        self._entity = failure_type.entity
        self._times: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
        for seen in context:
            if seen.verdict and seen.verdict.circumstance is failure_type.ended_by and seen.instant is not None:
                for key in self._keys(seen):
                    self._times[key].append((seen.instant, seen.line))
        for times in self._times.values():
            times.sort()

    def _keys(self, seen: Observation) -> list[Hashable]:
        hosts = list(map(short_host, host_names(seen.failed_host)))
        if self._entity is Entity.NODE:
            return list(hosts)
        return [(*hosts, seen.program[:COMMAND_LENGTH])] if seen.program else []

    def lie_between(self, one: Observation, other: Observation) -> bool:
        if not self._times or one.instant is None or other.instant is None:
            return False
        for key in set(self._keys(one)).intersection(self._keys(other)):
            times = self._times.get(key, [])
            if bisect_right(times, (one.instant, one.line)) != bisect_right(times, (other.instant, other.line)):
                return True
        return False


def _within(one: Observation, other: Observation, reach: int) -> bool:
    return one.instant is None or other.instant is None or abs(one.instant - other.instant) <= reach


def _are_one_reason(one: Set[str], other: Set[str]) -> bool:
    """A wrap, or another rank's output, may cut a message short or run on after it."""
    if agree(one, other):
        return True
    pairs = product(islice(one, _CANDIDATES), islice(other, _CANDIDATES))
    return any(first.startswith(second) or second.startswith(first) for first, second in pairs)


class _Merger:
    """For the lines of one family of failure types."""

    def __init__(
        self, family: FailureType, observations: list[Observation], context: Sequence[Observation], entities: Entities
    ) -> None:
        self._family, self._entities = family, entities
        self._reach = _ONE_FAILURE[family.entity]
        self._recoveries = _Recoveries(family, context if family.ended_by else ())
        self._observations = sorted(observations, key=in_order)
        self._groups = _Groups(family, entities)

    def failures(self) -> list[Failure]:
        """The surest ties are made first, so that the looser ones can be checked against them."""
        entity, lines, job_key = self._family.entity, self._observations, self._entities.job_key
        # Lines that all have pids are told apart by those, whatever else they share.
        may_lack_a_pid = entity is not Entity.PROCESS or not all(seen.pid and not seen.is_second_hand for seen in lines)
        if entity is Entity.PROCESS:
            self._merge([(seen.pid, seen) for seen in lines if seen.pid], self._of_one_pid, self._reach)
            if may_lack_a_pid:
                by_program = [(seen.program[:COMMAND_LENGTH], seen) for seen in lines if seen.program]
                self._merge(by_program, self._of_one_program, _ONE_MOMENT)
        if entity is Entity.NODE:
            self._merge([(host, seen) for seen in lines for host in self._hosts(seen)], self._of_one_node)
        self._merge([(job_key(seen), seen) for seen in lines if seen.jobs], self._of_one_job, self._reach)
        if self._family.host_reach and may_lack_a_pid:
            by_host = [(host, seen) for seen in lines for host in self._hosts(seen)]
            self._merge(by_host, self._of_one_moment_on_a_host, self._family.host_reach)
        if with_text := {seen.row.stream.file for seen in lines if seen.is_text}:
            in_text = [(file, seen) for seen in lines if (file := seen.row.stream.file) in with_text]
            # A daemon's log is long, and its stray lines belong to what is next to them.
            is_in_logs = not any(map(is_output, {seen.row.stream for _, seen in in_text}))
            self._merge(in_text, self._of_one_text, _ONE_MOMENT if is_in_logs else None, by_line=True)
        groups, subject_of = self._groups, self._entities.subject_of
        return [
            Failure.of(sorted(each.observations, key=in_order), each.subject)
            if isinstance(each, _Group)
            else Failure.of([each], subject_of(each))
            for each in dict.fromkeys(map(groups.get, lines, lines))
        ]

    def _hosts(self, seen: Observation) -> list[Hashable]:
        """A log that names no host is still one host's."""
        if seen.failed_host:
            return list(map(short_host, host_names(seen.failed_host)))
        return [] if self._family.is_told_by_others or seen.jobs else [seen.row.stream.file]

    def _merge(
        self,
        keyed: Sequence[tuple[Hashable, Observation]],
        fits: Callable[[Observation, Observation], bool],
        reach: int | None = None,
        by_line: bool = False,
    ) -> None:
        """Each line joins the latest one before it that shares a key and fits. None fits from beyond `reach`."""
        groups = self._groups
        for lines in sharing_a_key(keyed):
            if by_line:
                lines.sort(key=attrgetter("line"))
            for index in range(1, len(lines)):
                seen = lines[index]
                for earlier in lines[index - 1 : index - _CANDIDATES - 1 if index > _CANDIDATES else None : -1]:
                    if reach is not None and not _within(earlier, seen, reach):
                        break
                    if groups[earlier] is not groups[seen] and fits(earlier, seen):
                        self._join(groups[earlier], groups[seen])
                        break

    def _join(self, small: _Group, large: _Group) -> None:
        if len(small.observations) > len(large.observations):
            small, large = large, small
        for seen in small.observations:
            self._groups[seen] = large
        large.absorb(small)

    def _subjects(self, one: Observation, other: Observation) -> tuple[Subject, Subject]:
        return self._groups[one].subject, self._groups[other].subject

    def _say_the_same(self, one: Observation, other: Observation) -> bool:
        if self._recoveries.lie_between(one, other):
            return False
        first, second = self._groups[one], self._groups[other]
        if (first.services or second.services) and not self._are_of_one_service(one, other):
            return False
        if not self._family.has_one_reason:
            return True
        return agree(first.signals, second.signals) and _are_one_reason(first.reasons, second.reasons)

    def _are_of_one_service(self, one: Observation, other: Observation) -> bool:
        """A line that names none can be of the same one only if the same system wrote it."""
        system_of = self._entities.corpus.catalog.system_of
        is_one_system = system_of(one.signature) is system_of(other.signature)
        return is_one_system and agree(self._groups[one].services, self._groups[other].services)

    def _failed_in_one_place(self, one: Observation, other: Observation) -> bool:
        """Two tools may name a place differently, but one tool does not."""
        first, second = self._groups[one].places, self._groups[other].places
        one_tool = share({dialect for dialect, _ in first}, {dialect for dialect, _ in second})
        return not one_tool or share(first, second)

    def _of_one_pid(self, one: Observation, other: Observation) -> bool:
        first, second = self._subjects(one, other)
        return agree(first.hosts, second.hosts)

    def _of_one_program(self, one: Observation, other: Observation) -> bool:
        first, second = self._subjects(one, other)
        if not (agree(first.hosts, second.hosts) and agree(first.pids, second.pids) and agree(first.jobs, second.jobs)):
            return False
        return self._say_the_same(one, other) and self._failed_in_one_place(one, other)

    def _of_one_node(self, one: Observation, other: Observation) -> bool:
        reach = self._reach
        if one.match.values.get("device") != other.match.values.get("device"):
            reach = self._family.device_reach or reach
        return _within(one, other, reach) and self._say_the_same(one, other)

    def _of_one_job(self, one: Observation, other: Observation) -> bool:
        """Ranks that fail together are one failure."""
        first, second = self._subjects(one, other)
        if self._family.entity is Entity.PROCESS and not agree(first.steps, second.steps):
            return False
        if self._family.entity is Entity.NODE and not agree(first.hosts, second.hosts):
            return False
        return self._say_the_same(one, other)

    def _of_one_moment_on_a_host(self, one: Observation, other: Observation) -> bool:
        first, second = self._subjects(one, other)
        is_one_process = agree(first.pids, second.pids) and agree(first.jobs, second.jobs)
        return is_one_process and agree(first.steps, second.steps)

    def _of_one_text(self, one: Observation, other: Observation) -> bool:
        """A job's output or a report tells of one run, mostly without saying whose."""
        first, second = self._subjects(one, other)
        if not (one.is_text or other.is_text) or not agree(first.jobs, second.jobs):
            return False
        are_ranks = one.is_text and other.is_text and self._family.entity is not Entity.NODE
        if not are_ranks and not (agree(first.hosts, second.hosts) and agree(first.pids, second.pids)):
            return False
        if not (agree(first.programs, second.programs) and agree(first.steps, second.steps)):
            return False
        is_near = _within(one, other, self._reach if is_output(one.row.stream) else _ONE_MOMENT)
        return is_near and self._say_the_same(one, other) and self._failed_in_one_place(one, other)


def _client_and_server(seen: Observation) -> Hashable:
    client = short_host(seen.failed_host) if seen.failed_host else seen.row.stream.file
    return client, seen.match.values.get("server")


def _without_passed(observations: Iterable[Observation], context: Sequence[Observation]) -> list[Observation]:
    """A stall that ended was no failure."""
    observations = list(observations)
    endings = {each.passes_with for each in set(map(attrgetter("verdict.failure"), observations))} if context else set()
    latest = {
        (verdict_of(seen).circumstance, _client_and_server(seen)): seen
        for seen in sorted((seen for seen in context if verdict_of(seen).circumstance in endings), key=in_order)
    }

    def has_passed(seen: Observation) -> bool:
        ending = latest.get((type_of(seen).passes_with, _client_and_server(seen)))
        return ending is not None and in_order(seen) < in_order(ending)

    return [seen for seen in observations if not has_passed(seen)] if latest else observations


def merged_failures(
    observations: Iterable[Observation], context: Sequence[Observation], entities: Entities
) -> list[Failure]:
    by_family: dict[FailureType, list[Observation]] = defaultdict(list)
    for failure_type, run in groupby(_without_passed(observations, context), attrgetter("verdict.failure")):
        by_family[failure_type.family] += run
    return [
        failure for family, own in by_family.items() for failure in _Merger(family, own, context, entities).failures()
    ]
