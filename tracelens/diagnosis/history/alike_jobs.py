"""Most jobs live the same life. It is played through once, and each of the others gets its own id, nodes and times."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tracelens.diagnosis.history.accounts import Account, wording_of
from tracelens.diagnosis.history.entry import Entry, hosts_in
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.lives import Lives
from tracelens.diagnosis.incidents import Incident, without_short_twins
from tracelens.index.arrays import Integers, groups_of, numbered
from tracelens.parsers.history import JobStep
from tracelens.timeline.corpus import Corpus

# What these do to a job depends on how much time passes, or on the times that they state.
_TIMED_STEPS = (JobStep.CANCEL_ASKED, JobStep.REQUEUED, JobStep.ACCOUNTED)


def _content_of_incidents(incidents: Sequence[Incident]) -> Hashable:
    """Equal for single incidents of one line that say the same of different jobs."""
    incident = incidents[0]
    lead, root = incident.lead, incident.root
    if len(incidents) > 1 or len(root.observations) > 1 or root.effects or root.context:
        return object()
    if incident.suspect or lead.stack:
        return object()
    match = lead.match
    whose = lead.failed_host, lead.daemon, lead.pid, lead.program, lead.rank, lead.step
    return match.signature, lead.verdict, match.signal, whose, *{**match.values, "job": None}.items()


def alike_lives(corpus: Corpus, lives: Lives) -> Iterator[Integers]:
    """Every life, together with those whose entries and incidents say the same."""
    numbers: dict[Hashable, int] = {None: 0}

    def number_of(entry: Entry) -> int:
        # The platform says what a signal's number means.
        has_signal = "signal" in entry.fields or entry.fields.get("status", "0") != "0"
        return numbers.setdefault((entry.content, has_signal and corpus.platform(entry.row.stream)), len(numbers))

    contents, lengths = lives.entries.of_models(number_of, lives.positions), np.diff(lives.bounds)
    of_incidents = -1 - lives.crowds  # 0 where there is none
    own = map(_content_of_incidents, lives.incidents.values())
    of_incidents[list(lives.incidents)] = [numbers.setdefault(content, len(numbers)) for content in own]
    for members in groups_of(lengths):
        starts = lives.bounds[members]
        steps = range(lengths[members[0]] if len(members) > 1 else 0)
        _, sorts = numbered([of_incidents[members], *(contents[starts + step] for step in steps)])
        yield from (members[alike] for alike in groups_of(sorts))


@dataclass(frozen=True, slots=True)
class Life:
    """Which of a job's entries gave the parts that differ from job to job."""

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
            at_time.get(id(job.start)),
            at_time.get(id(job.end)),
            entries.index(best.last),
            entries.index(nodes) if nodes else None,
            [at for at, entry in enumerate(entries) if wording_of(entry).is_on_its_node],
        )

    def hosts(self, lives: Lives, members: Integers) -> tuple[list[tuple[str, ...]], Integers]:
        """The different hosts of these lives, and the number of each one's."""
        entries, starts = lives.entries, lives.bounds[members]
        named: list[Sequence[str]]
        if self.nodes is not None:
            at = lives.positions[starts + self.nodes]
            firsts, numbers = numbered([entries.columns.nodes[at]])
            as_list = wording_of(entries.models[entries.columns.models[at[0]]]).hosts
            named = [hosts_in(as_list(nodes)) for nodes in entries.codes.texts(entries.columns.nodes[at[firsts]])]
        else:
            positions = [lives.positions[starts + step] for step in self.on_its_nodes]
            firsts, numbers = numbered([np.zeros_like(starts), *(entries.columns.models[at] for at in positions)])
            writers = ([row.stream.writer(row.number)[0] for row in entries.rows(at[firsts])] for at in positions)
            named = [list(filter(None, own)) for own in zip([None] * len(firsts), *writers, strict=True)]
        return [tuple(without_short_twins(list(dict.fromkeys(hosts)))) for hosts in named], numbers
