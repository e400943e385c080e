"""Most jobs live the same life. It is played through once, and each of the others gets its own id, nodes and times."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from tracelens.diagnosis.history.accounts import Account, wording_of
from tracelens.diagnosis.history.entry import Entry, hosts_in
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.incidents import Incident, without_short_twins
from tracelens.parsers.history import JobStep

_OWN_VALUES = ("job",)
# What these do to a job depends on how much time passes, or on the times that they state.
_TIMED_STEPS = (JobStep.CANCEL_ASKED, JobStep.REQUEUED, JobStep.ACCOUNTED)


def gist_of_incident(incident: Incident) -> Hashable | None:
    """Equal for incidents of one line that say the same of different jobs. None for any other."""
    lead, root = incident.lead, incident.root
    if len(root.observations) > 1 or root.effects or root.context or incident.suspect or lead.stack:
        return None
    values = [pair for pair in lead.match.values.items() if pair[0] not in _OWN_VALUES]
    whose = lead.failed_host, lead.daemon, lead.pid, lead.program, lead.rank, lead.step
    return lead.match.signature, lead.verdict, lead.match.signal, *whose, *values


@dataclass(frozen=True, slots=True)
class Life:
    """A job's row, and which of its entries gave the parts that differ from job to job."""

    job: Job
    start: int | None
    end: int | None
    last: int
    nodes: int | None
    on_its_nodes: list[int]

    @classmethod
    def of(cls, job: Job, entries: Sequence[Entry], accounts: Sequence[Account]) -> "Life | None":
        """None unless every job with such entries must end in the same way."""
        best = accounts[0]
        if not (best.has_ended and best.state and best.last) or job.ids[0] in job.verdict:
            return None
        if any(wording_of(each).step in _TIMED_STEPS or {"start", "end"} & each.fields.keys() for each in entries):
            return None
        at_time = {id(entry.time): at for at, entry in enumerate(entries) if entry.time}
        nodes = next((account.nodes_from for account in accounts if account.nodes), None)
        return cls(
            job,
            at_time.get(id(job.start)),
            at_time.get(id(job.end)),
            entries.index(best.last),
            entries.index(nodes) if nodes else None,
            [at for at, entry in enumerate(entries) if wording_of(entry).is_on_its_node],
        )

    def hosts(self, entries: Sequence[Entry]) -> tuple[str, ...]:
        if self.nodes is None:
            writers = (entries[at].source.stream.writer(entries[at].number)[0] for at in self.on_its_nodes)
            return tuple(without_short_twins(list(dict.fromkeys(filter(None, writers)))))
        entry = entries[self.nodes]
        hosts = hosts_in(wording_of(entry).hosts(entry.nodes or ""))
        return hosts if len(hosts) < 2 else tuple(without_short_twins(list(dict.fromkeys(hosts))))
