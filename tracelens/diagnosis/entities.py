"""Step 2, identify: which process, step, job and hosts a line is about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any, TypeVar

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.internal_ids import with_usual_job_ids
from tracelens.diagnosis.job_records import JobRecords
from tracelens.diagnosis.nearby import NearbyLines
from tracelens.diagnosis.observations import Observation, is_output
from tracelens.diagnosis.process_starts import with_jobs_of_processes
from tracelens.diagnosis.users import UserNames
from tracelens.hostlists import expand_hosts, short_host
from tracelens.index.arrays import Integers
from tracelens.parsers.failures.vocabulary import Entity
from tracelens.parsers.labels import own_rank_in_label
from tracelens.parsers.signatures import Signature, Use, integer
from tracelens.timeline.corpus import Corpus

_T = TypeVar("_T")
# Most lines know few of a subject's fields, and an empty set takes 200 bytes.
NOTHING: frozenset[Any] = frozenset()
# The kernel cuts a program's name to this length.
COMMAND_LENGTH = 15


def host_names(hosts: str | None) -> list[str]:
    """Of one host or a list of them."""
    return list(_expanded(hosts)) if hosts else []


@lru_cache(maxsize=4096)
def _expanded(hosts: str) -> tuple[str, ...]:
    with suppress(ValueError):
        return tuple(expand_hosts(hosts))
    return (hosts,)


@lru_cache(maxsize=4096)
def short_hosts(hosts: str) -> frozenset[str]:
    return frozenset(map(short_host, _expanded(hosts)))


@lru_cache(maxsize=4096)
def _command(program: str) -> frozenset[str]:
    return frozenset([program[:COMMAND_LENGTH]])


def grown(own: Set[_T], more: Set[_T]) -> Set[_T]:
    """In place where it can be, since a failure of thousands of ranks grows one rank at a time."""
    if more <= own:
        return own
    both = own if isinstance(own, set) else set(own)
    both.update(more)
    return both


@dataclass(eq=False, slots=True)
class Subject:
    """Whom some lines are about, and where they lie. An empty set is an unknown, which contradicts nothing."""

    hosts: Set[str] = NOTHING  # without their domains
    pids: Set[int] = NOTHING
    programs: Set[str] = NOTHING
    jobs: Set[str] = NOTHING  # as Entities.job_key gives them
    steps: Set[str] = NOTHING
    ranks: Set[int] = NOTHING
    first: int | None = None  # instants
    last: int | None = None
    waited: int = 0  # for so long before its first line
    lines: dict[BundleFile, tuple[int, int]] = field(default_factory=dict)  # the first and the last in each file
    text_files: Set[BundleFile] = NOTHING  # those in which a line of it is no daemon's record

    def absorb(self, other: "Subject") -> None:
        self.hosts = grown(self.hosts, other.hosts)
        self.pids = grown(self.pids, other.pids)
        self.programs = grown(self.programs, other.programs)
        self.jobs = grown(self.jobs, other.jobs)
        self.steps = grown(self.steps, other.steps)
        self.ranks = grown(self.ranks, other.ranks)
        self.text_files = grown(self.text_files, other.text_files)
        self.waited = max(self.waited, other.waited)
        if other.first is not None and other.last is not None:
            self.first = other.first if self.first is None else min(self.first, other.first)
            self.last = other.last if self.last is None else max(self.last, other.last)
        for file, (first, last) in other.lines.items():
            own_first, own_last = self.lines.get(file, (first, last))
            self.lines[file] = min(first, own_first), max(last, own_last)


class Entities:
    """Ties processes to their jobs, a job's ids to each other, and jobs to their nodes and owners."""

    def __init__(
        self,
        corpus: Corpus,
        nearby_lines: NearbyLines,
        observations: Sequence[Observation],
        crowds_jobs: Sequence[Integers],
    ) -> None:
        self.corpus = corpus
        observations = with_usual_job_ids(corpus, observations)
        self._jobs_of_texts = _jobs_of_texts(observations)
        observations = [
            self._with_the_job_of_its_text(seen) if seen.is_text and not seen.jobs else seen for seen in observations
        ]
        observations = _without_tasks_that_are_no_ranks(corpus, observations)
        self.observations = with_jobs_of_processes(corpus, nearby_lines, observations)
        self._main_ids = {
            alias: seen.jobs[0] for seen in self.observations if len(seen.jobs) > 1 for alias in seen.jobs[1:]
        }
        systems = (system for system in corpus.catalog.systems if system.job_ids and system.job_ids.key is not str)
        self._job_keys = {
            signature: system.job_ids.key
            for system in systems
            for signature in (*system.signatures, *system.stack_signatures)
            if system.job_ids
        }
        self._of_facts = [each for each in corpus.catalog.signatures if each.use is Use.JOB_FACTS]
        self._giving = cache(self._signatures_giving)
        self.job_records = JobRecords(corpus, self.observations, crowds_jobs)
        self.user_names = UserNames(corpus)

    def jobs_of_text(self, file: BundleFile) -> tuple[str, ...]:
        """The job of an output or a report, if it names just one."""
        return self._jobs_of_texts.get(file, ())

    def _with_the_job_of_its_text(self, seen: Observation) -> Observation:
        if not (jobs := self.jobs_of_text(seen.row.stream.file)):
            return seen
        failure_type = seen.verdict.failure if seen.verdict else None
        is_a_nodes = failure_type is not None and failure_type.entity is Entity.NODE
        if is_a_nodes or not is_output(seen.row.stream) or self.corpus.catalog.system_of_daemon(seen.program or ""):
            return seen
        return replace(seen, jobs=jobs)

    def main_id(self, job: str) -> str:
        """Of a job with several ids, the one that its user knows."""
        return self._main_ids.get(job, job)

    def job_key(self, seen: Observation) -> str | None:
        if not seen.jobs:
            return None
        job, key_of = seen.jobs[0], self._job_keys.get(seen.match.signature)
        job = key_of(job) if key_of else job
        return self._main_ids.get(job, job)

    def subject_of(self, seen: Observation) -> Subject:
        file, job, values = seen.row.stream.file, self.job_key(seen), seen.match.values
        is_own = not seen.is_second_hand
        return Subject(
            # A job's script may run on another node than the rank whose fate it passes on.
            short_hosts(seen.failed_host) if seen.failed_host and (is_own or not job) else NOTHING,
            {seen.pid} if is_own and seen.pid else NOTHING,
            _command(seen.program) if is_own and seen.program else NOTHING,
            {job} if job else NOTHING,
            {seen.step} if seen.step else NOTHING,
            seen.ranks if is_own and seen.rank is not None else NOTHING,
            seen.instant,
            seen.instant,
            (integer(values["waited"]) or 0) * 1000 if "waited" in values else 0,
            {file: (seen.line, seen.last_line)},
            {file} if seen.is_text else NOTHING,
        )

    def _signatures_giving(self, name: str) -> list[Signature]:
        return self.job_records.present([each for each in self._of_facts if name in each.regex.groupindex])

    def facts(self, observations: Iterable[Observation], name: str) -> list[str]:
        """The values of one of the fields `nodes`, `owner` and `job_name` for the jobs of these lines."""
        return [seen.match.values[name] for seen in self._lines_with(observations, name)]

    def _lines_with(self, observations: Iterable[Observation], name: str) -> list[Observation]:
        sources = list(observations)
        jobs = dict.fromkeys(job for seen in sources for job in seen.jobs)
        if jobs and (signatures := self._giving(name)):
            sources += [record for job in jobs for record in self.job_records.about(job, signatures)]
        return [seen for seen in sources if name in seen.match.values]

    def nodes_of(self, observations: Iterable[Observation], instant: int | None) -> set[str]:
        """A job that is run again has other nodes, so only the last list before that instant counts."""
        lines = self._lines_with(observations, "nodes")
        earlier = [seen for seen in lines if instant is not None and (seen.instant or instant) < instant]
        if earlier:
            lines = [max(earlier, key=lambda seen: seen.instant or 0)]
        return {short_host(host) for seen in lines for host in host_names(seen.match.values["nodes"])}

    def start_of(self, observations: Iterable[Observation]) -> int | None:
        """When the job of these lines was first given its nodes."""
        return min((seen.instant for seen in self._lines_with(observations, "nodes") if seen.instant), default=None)


def _jobs_of_texts(observations: Iterable[Observation]) -> dict[BundleFile, tuple[str, ...]]:
    named = defaultdict(set)
    for seen in observations:
        if seen.is_text and seen.jobs:
            named[seen.row.stream.file].add(seen.jobs[:1])
    return {file: jobs.pop() for file, jobs in named.items() if len(jobs) == 1}


def _without_tasks_that_are_no_ranks(corpus: Corpus, observations: list[Observation]) -> list[Observation]:
    """A scheduler may start one launcher on each node, and that starts the ranks."""
    systems = (system for system in corpus.catalog.systems if system.numbers_its_own_ranks)
    signatures = {signature for system in systems for signature in (*system.signatures, *system.stack_signatures)}
    files = {seen.row.stream.file for seen in observations if seen.match.signature in signatures}
    if not files:
        return observations
    return [_without_task(seen) if seen.row.stream.file in files else seen for seen in observations]


def _without_task(seen: Observation) -> Observation:
    values = seen.match.values
    if "tasks" in values:
        match = replace(seen.match, values={name: value for name, value in values.items() if name != "tasks"})
        return replace(seen, match=match, rank=None, is_second_hand=True)
    if seen.rank is None or "rank" in values or "rank_in_group" in values:
        return seen
    is_own = own_rank_in_label(seen.row.stream.text(seen.row.number)) is not None
    return seen if is_own else replace(seen, rank=None)
