"""Each node's changes of state, its jobs and its findings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from tracelens.diagnosis.explaining import titles
from tracelens.diagnosis.finding import Finding
from tracelens.diagnosis.history.entry import Entry, hosts_in
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.incidents import Incident
from tracelens.hostlists import short_host
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.parsers.failures.vocabulary import Confidence, Entity
from tracelens.parsers.history import JobStep, JobWording, NodeState, NodeStep, NodeWording, Witness, node_step_after
from tracelens.parsers.text import counted
from tracelens.timeline.corpus import Corpus

# A node stands out with this many failed jobs, at this many times the rate of enough jobs elsewhere.
_FEWEST_FAILURES = 5
_TIMES_AS_OFTEN = 3
_FEWEST_ELSEWHERE = 10


@dataclass(frozen=True, slots=True)
class Change:
    step: NodeStep
    time: Moment | None
    reason: str | None
    row: Row


@dataclass(slots=True, eq=False)
class Node:
    host: str
    changes: list[Change] = field(default_factory=list)
    outages: int = 0
    jobs: Sequence[Job] = ()
    findings: Sequence[Finding] = ()
    remark: str | None = None  # if its jobs fail far more often than others
    _out: dict[NodeStep, Change] = field(default_factory=dict)  # what keeps it out of service
    _explanation: Change | None = None
    _returned: Change | None = None

    @property
    def _decisive(self) -> Change | None:
        steps = (NodeStep.DOWN, NodeStep.DRAINED, NodeStep.SILENT)
        return next((self._out[step] for step in steps if step in self._out), None)

    @property
    def state(self) -> NodeState:
        if self._decisive is None:
            return NodeState.UP
        return NodeState.DRAINED if self._decisive.step is NodeStep.DRAINED else NodeState.DOWN

    @property
    def is_up(self) -> bool:
        return self._decisive is None

    @property
    def reason(self) -> str | None:
        return self._decisive.reason if self._decisive else None

    @property
    def since(self) -> Moment | None:
        change = self._decisive or self._returned
        return change.time if change else None

    @property
    def failed_jobs(self) -> list[Job]:
        return [job for job in self.jobs if job.has_failed]

    @property
    def _is_out_of_service(self) -> bool:
        """A missed ping is no outage yet."""
        return NodeStep.DOWN in self._out or NodeStep.DRAINED in self._out

    def add(self, change: Change) -> None:
        if change.step is NodeStep.RESUMED and not self._out:
            self._explanation = None
            return
        before, was_out = dict(self._out), self._is_out_of_service
        explanation, self._explanation = self._explanation, None
        if change.step is NodeStep.EXPLAINED:
            # The reason is logged before the state, or alone if the state stays.
            self._explanation = change
            if decisive := self._decisive:
                self._out[decisive.step] = replace(decisive, reason=change.reason)
        elif change.step is NodeStep.RESUMED:
            self._out.clear()
        elif change.step in (NodeStep.ANSWERED, NodeStep.RETURNED):
            self._out.pop(NodeStep.SILENT, None)
            if change.step is NodeStep.RETURNED:
                self._out.pop(NodeStep.DOWN, None)
        else:
            change = replace(change, reason=change.reason or (explanation.reason if explanation else None))
            earlier = self._out.get(change.step, change)
            self._out[change.step] = replace(earlier, reason=change.reason or earlier.reason)
        if self._out != before:
            self.changes.append(change)
        if was_out and not self._is_out_of_service:
            self._returned = change
        elif self._is_out_of_service and not was_out:
            self.outages += 1


def _change_in(entry: Entry) -> Change | None:
    wording = entry.wording
    if isinstance(wording, JobWording):
        # Only a node that is in service is given a job.
        is_proof = wording.step is JobStep.STARTED and wording.witness is Witness.CONTROLLER
        return Change(NodeStep.RESUMED, entry.time, "it was given a job", entry.row) if is_proof else None
    assert isinstance(wording, NodeWording)
    state = entry.fields.get("state", "")
    step = wording.step or next((step for words, step in wording.steps.items() if re.search(words, state)), None)
    if step is None:
        return None
    return Change(step, entry.stated_time("since") or entry.time, entry.fields.get("reason", wording.reason), entry.row)


def _hosts_named(entry: Entry) -> Sequence[str]:
    written = entry.fields.get("nodes")
    if written and isinstance(entry.wording, JobWording):
        written = entry.wording.hosts(written)
    return hosts_in(written)


def _changes_by_incidents(incidents: Sequence[Incident], known: set[str]) -> Iterator[tuple[int | None, str, Change]]:
    """For the nodes whose changes the scheduler's own records do not give."""
    for incident in incidents:
        step = node_step_after(incident.type)
        if step and incident.type.entity is Entity.NODE and incident.confidence is not Confidence.POSSIBLE:
            change = Change(step, incident.time, titles.what_happened(incident), incident.lead.row)
            yield from ((incident.instant, host, change) for host in incident.hosts if short_host(host) not in known)


def node_states(corpus: Corpus, entries: Sequence[Entry], incidents: Sequence[Incident]) -> list[Node]:
    """Without their jobs and findings, which depend on the selection."""
    writers = (stream.complete_writer(writer)[0] for stream in corpus.streams for writer in stream.writers_in_use)
    hosts = {*filter(None, writers), *(host for incident in incidents for host in incident.hosts)}
    changes: list[tuple[int | None, str, Change]] = []
    recorded: set[str] = set()
    for entry in entries:
        named = _hosts_named(entry)
        hosts.update(named)
        if named and (change := _change_in(entry)):
            changes += ((entry.instant, host, change) for host in named)
            if change.step in (NodeStep.DOWN, NodeStep.DRAINED):
                recorded.update(map(short_host, named))
    changes += _changes_by_incidents(incidents, recorded)
    short = {host: short_host(host) for host in hosts}
    nodes = {host: Node(host) for host in sorted(set(short.values()), key=_name_order)}
    for _, host, change in sorted(changes, key=lambda each: (each[0] is None, each[0] or 0)):
        nodes[short[host]].add(change)
    return list(nodes.values())


def _name_order(host: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), host)


def _remark(node: Node, placed: int, placed_failed: int) -> str | None:
    """The rate must stay high without the user who failed most, since one user's bug is no node's fault."""
    failed, elsewhere = node.failed_jobs, placed - len(node.jobs)
    users = Counter(job.user for job in failed if job.user)
    if len(failed) < _FEWEST_FAILURES or elsewhere < _FEWEST_ELSEWHERE or len(users) < 2:
        return None
    failed_elsewhere, worst_user = placed_failed - len(failed), users.most_common(1)[0][0]
    others = [job for job in node.jobs if job.user != worst_user]
    rates = len(failed) / len(node.jobs), sum(job.has_failed for job in others) / len(others)
    if min(rates) < _TIMES_AS_OFTEN * max(failed_elsewhere, 1) / elsewhere:
        return None
    return (
        f"{len(failed):,} of {counted(len(node.jobs), 'job')} failed on {node.host} ({rates[0]:.0%}), those of"
        f" {len(users):,} users; elsewhere {failed_elsewhere:,} of {elsewhere:,} ({failed_elsewhere / elsewhere:.0%})"
    )


def with_jobs(nodes: Sequence[Node], jobs: Sequence[Job], findings: Sequence[Finding]) -> list[Node]:
    jobs_on, findings_on = defaultdict(list), defaultdict(list)
    placed = [job for job in jobs if job.hosts]
    for job in placed:
        for host in set(map(short_host, job.hosts)):
            jobs_on[host].append(job)
    for finding in findings:
        for host in set(map(short_host, finding.hosts)):
            findings_on[host].append(finding)
    placed_failed = sum(job.has_failed for job in placed)
    nodes = [replace(node, jobs=jobs_on[node.host], findings=findings_on[node.host]) for node in nodes]
    for node in nodes:
        node.remark = _remark(node, len(placed), placed_failed)
    return nodes
