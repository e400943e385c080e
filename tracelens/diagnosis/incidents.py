"""An incident is a failure with no cause, and all that followed from it."""

from collections.abc import Iterable
from operator import attrgetter
from typing import TypeVar

from tracelens.diagnosis.entities import Entities, host_names
from tracelens.diagnosis.failures import Failure, in_order, least_sure, verdict_of, with_effects
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.ranks.culprit import Culprit
from tracelens.diagnosis.stacks import Stack
from tracelens.hostlists import short_host
from tracelens.index.moments import Moment
from tracelens.lazy import unlocked_property
from tracelens.parsers.failures.rules import Link, Relation
from tracelens.parsers.failures.vocabulary import Blame, Confidence, Entity, Role
from tracelens.parsers.stacks.traces import Occasion

_T = TypeVar("_T")
_ONE_STEP_SURER = {Confidence.POSSIBLE: Confidence.LIKELY, Confidence.LIKELY: Confidence.CERTAIN}
_MOST_HOSTS_COMPARED = 50
_MOST_STACKS_COMPARED = 500


def first_known(values: Iterable[_T | None]) -> _T | None:
    return next((value for value in values if value is not None), None)


def stack_worth(stack: Stack) -> tuple[bool, ...]:
    trace = stack.model.trace
    is_main = any(frame.function in ("main", "MAIN__") for frame in trace.frames)
    has_files = stack.top is not None and trace.frames[stack.top].file is not None
    is_death = trace.occasion in (Occasion.DEATH, Occasion.EXCEPTION) or stack.model.shows_death
    return (
        not trace.bystander,
        trace.occasion is not Occasion.REMARK,
        stack.function is not None,
        is_death,
        is_death or is_main,
        has_files,
    )


class Incident:
    """Made for an effect, it describes that effect and its own consequences."""

    def __init__(self, root: Failure, entities: Entities, suspect: Failure | None = None) -> None:
        self.root, self.type, self.lead, self._entities = root, root.type, root.lead, entities
        self.suspect = suspect  # an earlier failure that no rule ties to it, and that may yet lie behind it
        self.failures = with_effects(root) if root.effects else [root]
        self.instant = root.subject.first
        if self.instant is None and root.effects:
            self.instant = first_known(failure.subject.first for failure in self.failures)
        if len(root.observations) == 1 and not root.effects and not root.context:
            self._settle_from(root.lead)

    def _settle_from(self, line: Observation) -> None:
        """A controller's log has failures of one line by the thousand. This is what the properties would give."""
        self.observations = self.root.observations
        if not line.is_second_hand:
            self._of_its_process = self.observations
        self.jobs = [self._entities.main_id(line.jobs[0])] if line.jobs else []
        if line.program is None and self.type.entity is Entity.PROCESS:
            self.program = None
        if line.failed_host is None:
            self.hosts = []
        if line.stack is None:
            self.stack = None
        if not line.repeats and "tasks" not in line.match.values and self.type.entity is not Entity.NODE:
            self.count = 1

    @unlocked_property
    def observations(self) -> list[Observation]:
        """Every line of every failure in it, and the context that is about the same process."""
        return _lines_and_own_context(self.failures)

    @unlocked_property
    def _of_itself(self) -> list[Observation]:
        """The lines of the failure and of the reports of its end, the best first."""
        reports = with_effects(self.root, (Link.EXIT, Link.REPORT))
        lines = [seen for failure in reports for seen in failure.observations if seen is not self.lead]
        return [self.lead, *sorted(lines, key=attrgetter("is_second_hand"))]

    @unlocked_property
    def _of_its_process(self) -> list[Observation]:
        """The lines about the process that failed. Where several ranks did, about the first."""
        lead, first_hand = self.lead, [] if self.lead.is_second_hand else [self.lead]
        lines = (
            _lines_and_own_context(with_effects(self.root, (Link.EXIT,))) if self.root.effects else self.observations
        )
        first_hand += [seen for seen in lines if seen is not lead and not seen.is_second_hand]
        if self.type.entity is Entity.NODE:
            return first_hand
        pids = [seen.pid for seen in first_hand if seen.pid is not None]
        if len(set(pids)) > 1:
            return [seen for seen in first_hand if seen.pid in (None, pids[0])]
        return first_hand or [lead]

    @unlocked_property
    def stack(self) -> Stack | None:
        stacks = [seen.stack for seen in self._of_its_process if seen.stack and not seen.is_second_hand]
        if not stacks and self.type.entity is Entity.PROCESS:
            # Of ranks that failed alike, another may have printed one.
            stacks = [seen.stack for seen in self.root.observations if seen.stack and not seen.is_second_hand]
        if self.type.is_fatal:
            stacks = [stack for stack in stacks if not stack.model.is_of_a_live_process]
        if len(stacks) < 2:
            return stacks[0] if stacks else None
        return max(sorted(stacks, key=lambda stack: stack.line)[:_MOST_STACKS_COMPARED], key=stack_worth, default=None)

    def place_at(self, culprit: Culprit) -> None:
        """Its own lines seldom say where a rank ran, and a launcher's may be about another."""
        if culprit.rank is not None and self.count == 1:
            self.rank, self.pid, self.hosts = culprit.rank, self.pid or culprit.pid, list(culprit.hosts)

    @property
    def is_about_a_process(self) -> bool:
        """A site's rule for a job's failure may name no more than a process."""
        return self.type.entity is Entity.PROCESS or (self.type.entity is Entity.JOB and not self.jobs)

    @unlocked_property
    def pid(self) -> int | None:
        return first_known(seen.pid for seen in self._of_its_process) if self.is_about_a_process else None

    @unlocked_property
    def program(self) -> str | None:
        if not self.is_about_a_process:
            return self.type.program
        names = [seen.program for seen in self._of_its_process if seen.program]
        if len(set(names)) < 2:
            return names[0] if names else None
        # The kernel cuts a name short.
        return max((name for name in names if name.startswith(names[0])), key=len, default=None)

    @unlocked_property
    def rank(self) -> int | None:
        return first_known(seen.rank for seen in self._of_its_process)

    @unlocked_property
    def ranks(self) -> frozenset[int]:
        """Those that have its first failure."""
        return self.root.ranks if self.type.entity is Entity.PROCESS else frozenset()

    @unlocked_property
    def hosts(self) -> list[str]:
        """Where it happened."""
        lines = [seen for seen in (self.lead, *self.root.observations) if seen.failed_host and not seen.is_second_hand]
        if self.type.entity is Entity.JOB:
            lines.sort(key=lambda seen: seen.step is not None)
        names = _hosts_of(lines)
        if self.type.entity is Entity.JOB:
            names = names[:1]
        if not names and len(self.ranks) > 1:
            of_its_ranks = (seen for seen in self._of_itself if not self.ranks.isdisjoint(seen.ranks))
            names = _hosts_of(of_its_ranks)
        if not names and not self.type.is_told_by_others:
            names = host_names(first_known(seen.failed_host for seen in self._of_itself))
        return without_short_twins(names)

    @unlocked_property
    def jobs(self) -> list[str]:
        """All that it touched, its own first."""
        by_key: dict[str | None, str] = {}
        for seen in self.observations if self.observations[0] is self.lead else (self.lead, *self.observations):
            if seen.jobs and (key := self._entities.job_key(seen)) not in by_key:
                by_key[key] = self._entities.main_id(seen.jobs[0])
        return list(by_key.values())

    @property
    def job(self) -> str | None:
        if len(self.jobs) == 1 or (self.root.subject.jobs and self.type.entity is not Entity.NODE):
            return self.jobs[0]
        return None

    def nodes(self) -> set[str]:
        """Those that its jobs were given."""
        return self._entities.nodes_of(self.observations, self.instant)

    @property
    def lacks_a_reason(self) -> bool:
        """It is only a way out or an echo, or all that is known is that others noticed its loss."""
        return self.root.role is not Role.REASON or self.type.is_told_by_others

    def described_user(self, uid: str) -> str:
        return self._entities.user_names.described(uid)

    def job_fact(self, name: str) -> str | None:
        if self.job is None:
            return None
        return first_known(self._entities.facts(self.observations, name))

    @unlocked_property
    def signal(self) -> str | None:
        if self.type.entity is Entity.NODE:
            return None
        lines = self._of_itself if self.type.entity is Entity.JOB else (*self.root.observations, *self._of_its_process)
        return self.lead.signal or first_known(seen.signal for seen in lines if verdict_of(seen).failure)

    @unlocked_property
    def first_timed(self) -> Observation | None:
        """The line that dates it: its own, or else the first of what followed."""
        own = self.root.observations
        lines = (*(seen for seen in own if seen.instant is not None), *own, *sorted(self.observations, key=in_order))
        if self.type.entity is Entity.NODE:
            lines = (self.lead, *lines)
        return next((seen for seen in lines if seen.time), None)

    @property
    def time(self) -> Moment | None:
        return self.first_timed.time if self.first_timed else None

    @unlocked_property
    def count(self) -> int:
        """Of the processes or nodes that failed together."""
        if self.type.entity is Entity.NODE:
            return max(len(self.hosts), 1)
        lines = [seen for seen in self.root.observations if not seen.is_second_hand]
        if self.type.entity is Entity.JOB or not lines:
            return 1
        on_hosts = {(short_host(seen.host), seen.pid) for seen in lines if seen.pid and seen.host}
        return max(len(on_hosts), len(self.root.subject.pids), len(self.ranks), 1)

    @unlocked_property
    def blame(self) -> Blame | None:
        stated = first_known(verdict_of(seen).blame for seen in (self.lead, *self.root.observations))
        if stated or self.root.role is Role.ECHO:
            return stated
        if (
            not self.lead.signature.id
            and self.root.effects
            and (of_way_out := verdict_of(self.root.effects[0].lead).blame)
        ):
            return of_way_out
        if self.type.entity is Entity.PROCESS and self.type.blame is Blame.JOB:
            if self.root.is_a_daemons:
                return Blame.SYSTEM
            # A process that only the system's logs know may be anybody's.
            if not self.jobs and not self.root.subject.text_files:
                return None
        return self.type.blame

    @unlocked_property
    def confidence(self) -> Confidence:
        """As sure as its weakest link. A way out or an echo is never certain: something lies behind it."""
        root, confidence = self.root, self.root.confidence
        is_seen_to_end = root.role is Role.REASON and any(map(_shows_the_end, root.effects))
        if root.is_confirmed or (is_seen_to_end and root.lead.signature.id):
            confidence = _ONE_STEP_SURER.get(confidence, confidence)
        if root.role is not Role.REASON or self.suspect:
            confidence = least_sure(confidence, Confidence.LIKELY)
        return least_sure(confidence, *(failure.rule.confidence for failure in self.failures[1:] if failure.rule))


def _shows_the_end(effect: Failure) -> bool:
    return effect.role is Role.WAY_OUT and effect.rule is not None and effect.rule.link is not Link.EFFECT


def _lines_and_own_context(failures: Iterable[Failure]) -> list[Observation]:
    lines = []
    for failure in failures:
        lines += failure.observations
        for seen, rule in failure.context:
            if rule.relation is Relation.SAME_PROCESS:
                lines.append(seen)
    return lines


def _hosts_of(lines: Iterable[Observation]) -> list[str]:
    written = {seen.failed_host: None for seen in lines}
    if len(written) == 1:
        return host_names(*written)
    return list(dict.fromkeys(host for each in written for host in host_names(each)))


def without_short_twins(hosts: list[str]) -> list[str]:
    """One log may write the domain and another not."""
    if len(hosts) < 2 or len(hosts) > _MOST_HOSTS_COMPARED:
        return hosts
    return [host for host in hosts if not any(other.startswith(f"{host}.") for other in hosts)]
