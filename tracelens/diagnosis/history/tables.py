"""The jobs and nodes of a bundle, each worked out when it is first asked for."""

import re
from collections.abc import Sequence
from functools import cached_property

from tracelens.diagnosis.history.entries import Entries
from tracelens.diagnosis.history.entry import Entry
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.job_table import JobTable
from tracelens.diagnosis.history.lives import Lives
from tracelens.diagnosis.history.node_table import Node, node_states
from tracelens.diagnosis.history.reading import Reader
from tracelens.diagnosis.incidents import Incident
from tracelens.diagnosis.jobs import is_same_job
from tracelens.diagnosis.lone_failures import Lone
from tracelens.parsers.job_spellings import spellings_of
from tracelens.progress import Reporter
from tracelens.timeline.corpus import Corpus

# Past this many aliases and uids, reading every record is as fast as picking theirs.
_MOST_NUMBERS = 200
# Within these, the tables take a few seconds at most.
_MOST_ROWS = 2_000_000
_MOST_RECORDS = 40_000


class Tables:
    def __init__(self, corpus: Corpus, incidents: Sequence[Incident], lone: Sequence[Lone]) -> None:
        """The incidents are those that are not lone."""
        self._corpus, self._incidents, self._lone = corpus, incidents, lone
        self._entries: Entries | None = None

    def read(self, report: Reporter) -> "Tables":
        """Must come before `jobs` and `nodes`."""
        if self._entries is None:
            self._entries = Reader(self._corpus, ()).entries(report)
        return self

    def are_cheap(self, report: Reporter) -> bool:
        """Whether to make them for somebody who did not ask for them."""
        rows = len(self._corpus.ids)
        if self._entries is not None or rows <= _MOST_RECORDS:
            return True
        return rows <= _MOST_ROWS and not Reader(self._corpus, ()).has_more_than(_MOST_RECORDS, report)

    @cached_property
    def jobs(self) -> JobTable:
        assert self._entries is not None
        return self._table_of(self._entries)

    def _table_of(self, entries: Entries) -> JobTable:
        return JobTable(self._corpus, Lives(self._corpus, entries, self._incidents, self._lone))

    @cached_property
    def nodes(self) -> list[Node]:
        assert self._entries is not None
        return node_states(self._corpus, self._entries.with_nodes(), self._incidents)

    def jobs_with_id(self, wanted: str, report: Reporter) -> list[Job]:
        """One job or the tasks of an array, without parsing the records of all the others."""
        jobs = self.jobs if self._entries is not None else self._jobs_near(wanted, report)
        return [job for job in jobs if any(is_same_job(wanted, each) for each in job.ids)]

    def _jobs_near(self, wanted: str, report: Reporter) -> JobTable:
        numbers = set(map(re.escape, spellings_of(wanted))) or {re.split("[^0-9]", wanted)[0].lstrip("0") or "0"}
        entries = Reader(self._corpus, numbers).entries(report)
        # Other records know it by its alias, and other jobs' records have the names of uids.
        own = [entry.fields for entry in entries.models if _is_about(entry, wanted)]
        more = {fields[name] for fields in own for name in ("alias", "uid", "by") if fields.get(name, "").isdigit()}
        more -= {"0", *numbers}
        if len(more) > _MOST_NUMBERS:
            return self.read(report).jobs
        if more:
            entries = Reader(self._corpus, numbers | more).entries(report)
        return self._table_of(entries)


def _is_about(entry: Entry, wanted: str) -> bool:
    return entry.job is not None and (is_same_job(wanted, entry.job) or entry.fields.get("alias") == wanted)
