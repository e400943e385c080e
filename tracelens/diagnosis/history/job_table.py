"""Gathers each job's records, incidents and output files, and makes its row."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.history import verdicts
from tracelens.diagnosis.history.accounts import Account, accounts_of, wording_of
from tracelens.diagnosis.history.alike_jobs import Life, gist_of_incident
from tracelens.diagnosis.history.entry import Entry, hosts_in
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.incidents import Incident, first_known, without_short_twins
from tracelens.index.stream import Row
from tracelens.parsers.history import UNFINISHED, JobState, JobStep
from tracelens.parsers.job_spellings import spellings_of
from tracelens.parsers.signals import Platform, identify
from tracelens.parsers.stamps import MINUTE
from tracelens.timeline.corpus import Corpus

_ENDS = (JobStep.EXITED, JobStep.ACCOUNTED)
_OF_WHOLE_ARRAYS = (JobStep.SUBMITTED, JobStep.DESCRIBED, JobStep.CANCEL_ASKED, JobStep.CANCEL_REFUSED)
# Of an array's own records, each task gets this many.
_MOST_INHERITED = 8
_MOST_DIGITS = 18
_GIST = attrgetter("gist")


@dataclass(slots=True)
class _Parts:
    ids: tuple[str, ...]
    entries: list[Entry]
    incidents: tuple[Incident, ...] = ()
    outputs: tuple[BundleFile, ...] = ()


def id_order(job: str) -> list[int]:
    if job.isdecimal() and len(job) <= _MOST_DIGITS:
        return [int(job)]
    if not job[:1].isdigit() and (spellings := spellings_of(job)):
        return [int(spellings[1])]
    return [int(number) for number in re.findall(rf"\d{{1,{_MOST_DIGITS}}}", job)]


def _is_reused(parts: _Parts, entry: Entry) -> bool:
    """A scheduler that has lost its state counts from 1 again."""
    if wording_of(entry).step is not JobStep.SUBMITTED or entry.instant is None:
        return False
    is_later = entry.instant - (parts.entries[-1].instant or 0) > MINUTE
    return is_later and any(wording_of(each).step in _ENDS for each in parts.entries)


class JobTable:
    def __init__(self, corpus: Corpus, entries: Sequence[Entry], incidents: Sequence[Incident]) -> None:
        self._corpus = corpus
        self._first_rows = {loaded.file: Row(loaded.streams[0], 0) for loaded in corpus.files if loaded.streams}
        entries = [entry for entry in entries if entry.job]
        all_sources = set(map(attrgetter("source"), entries))
        self._names_outputs = any("output" in each.names for each in all_sources)
        sources = {each for each in all_sources if "uid" in each.names and "user" in each.names}
        named = (entry.fields for entry in entries if entry.source in sources) if sources else ()
        self._names = {"0": "root"} | {own["uid"]: own["user"] for own in named if "uid" in own and "user" in own}
        self._main_ids = {entry.alias: entry.job or "" for entry in entries if entry.alias}
        self._keys: dict[str, str] = {}  # of every spelling
        self._lives: dict[str, list[_Parts]] = defaultdict(list)  # more than one where an id was used again
        self._of_arrays: dict[str, list[Entry]] = defaultdict(list)
        self._alike: dict[Hashable, Life | None] = {}
        self._add_entries(entries)
        for incident in incidents:
            for job in incident.jobs:
                self._parts_at(job, incident.instant).incidents += (incident,)
        self._add_outputs()

    def jobs(self) -> list[Job]:
        """By id."""
        jobs = [self._job(parts) for lives in self._lives.values() for parts in lives]
        return sorted(jobs, key=lambda job: id_order(job.ids[0]))

    def _add_entries(self, entries: Sequence[Entry]) -> None:
        array_of, all_lives = self._corpus.catalog.job_names.array_of, self._lives
        of_tasks = {(entry.job or "", entry.source.job_ids.key) for entry in entries if not (entry.job or "").isdigit()}
        arrays = {array_of(job) for job, key_of in of_tasks if key_of(job) == job and not job.endswith("[]")}
        for entry in entries:
            written = entry.job or ""
            if arrays and (array := written.removesuffix("[]")) in arrays:
                if wording_of(entry).step in _OF_WHOLE_ARRAYS:
                    self._of_arrays[array].append(entry)
                    continue
                if array != written:
                    continue
            job = self._main_ids.get(written, written)
            key = self._keys[job] = self._keys[written] = entry.source.job_ids.key(job)
            lives = all_lives[key]
            if not lives or _is_reused(lives[-1], entry):
                lives.append(_Parts((job,), []))
            parts = lives[-1]
            parts.entries.append(entry)
            if written != parts.ids[0] or entry.alias:
                parts.ids = tuple(dict.fromkeys((*parts.ids, job, written, entry.alias or job)))

    def _key_of(self, job: str) -> str:
        job = self._main_ids.get(job, job)
        if job in self._keys:
            return self._keys[job]
        spellings = (system.job_ids.key(job) for system in self._corpus.catalog.systems if system.job_ids)
        return next((key for key in spellings if key in self._lives), job)

    def _parts_at(self, job: str, instant: int | None) -> _Parts:
        lives = self._lives[self._key_of(job)]
        if not lives:
            lives.append(_Parts((job,), []))
        if len(lives) == 1:
            return lives[0]
        begun = (each for each in reversed(lives[1:]) if instant is None or (each.entries[0].instant or 0) <= instant)
        return next(begun, lives[0])

    def _add_outputs(self) -> None:
        by_name = defaultdict(list)
        for file in (loaded.file for loaded in self._corpus.files if loaded.file.content):
            if job := self._corpus.catalog.job_names.of_output(file.name):
                self._parts_at(job, None).outputs += (file,)
            else:
                by_name[file.name.rpartition("/")[2]].append(file)
        for parts in (lives[-1] for lives in self._lives.values() if self._names_outputs and not lives[-1].outputs):
            path = first_known(entry.fields.get("output") for entry in parts.entries) or ""
            if len(files := by_name.get(path.rpartition("/")[2], [])) == 1:
                parts.outputs = tuple(files)

    def _entries_of(self, parts: _Parts, array: str | None) -> list[Entry]:
        inherited = self._of_arrays.get(array or "")
        if not inherited:
            return parts.entries
        entries = [*inherited[:_MOST_INHERITED], *parts.entries]
        return sorted(entries, key=lambda entry: (entry.instant is None, entry.instant or 0))

    def _job(self, parts: _Parts) -> Job:
        ids, incident = parts.ids, parts.incidents[0] if parts.incidents else None
        array = None if ids[0].isdigit() else self._corpus.catalog.job_names.array_of(ids[0])
        entries = self._entries_of(parts, array) if array else parts.entries
        other_rows = [each.lead.row for each in parts.incidents]
        if parts.outputs:
            other_rows += filter(None, map(self._first_rows.get, parts.outputs))
        of_incident = incident and len(parts.incidents) == 1 and gist_of_incident(incident)
        key = (of_incident, *map(_GIST, entries)) if of_incident or not incident else None
        life = self._alike.get(key)
        if life and (life.job.signal is None or self._platforms(entries) == self._platforms(life.job.entries)):
            like = life.job
            return Job(
                ids,
                array,
                like.user,
                like.uid,
                like.stopped_by,
                like.name,
                life.hosts(entries),
                None if life.start is None else entries[life.start].time,
                None if life.end is None else entries[life.end].time,
                like.state,
                like.exit_code,
                like.signal,
                like.attempts,
                incident,
                like.verdict,
                _in_order(parts.outputs, incident) if parts.outputs else (),
                entries[life.last].row,
                entries,
                other_rows,
                like.until,
            )
        accounts = accounts_of(entries)
        job = self._played_through(parts, array, entries, accounts, other_rows)
        if key and key not in self._alike:
            self._alike[key] = Life.of(job, entries, accounts)
        return job

    def _platforms(self, entries: Sequence[Entry]) -> list[Platform | None]:
        """They say what a signal's number means."""
        return [self._corpus.platform(entry.source.stream) for entry in entries]

    def _played_through(
        self, parts: _Parts, array: str | None, entries: list[Entry], accounts: list[Account], other_rows: list[Row]
    ) -> Job:
        best = accounts[0]
        starts = [entry for entry in entries if wording_of(entry).step is JobStep.STARTED]
        incident = verdicts.deciding_incident(parts.incidents, starts[-1].instant if starts else None)
        state = verdicts.final_state(best, incident)
        ended = [] if state in UNFINISHED else [account for account in accounts if account.has_ended]
        exit_code, signal = self._ending(ended, state, incident)
        attempts = max(account.attempts for account in accounts) or (0 if _never_ran(entries, state) else None)

        def fact(name: str, of_incident: str | None = None) -> str | None:
            stated = first_known(entry.fields.get(name) for entry in reversed(entries))
            return stated or (incident.job_fact(of_incident) if incident and of_incident and not entries else None)

        uid = fact("uid")
        return Job(
            ids=parts.ids,
            array=array,
            user=fact("user", "owner") or self._names.get(uid or "", uid),
            uid=uid,
            stopped_by=self._names.get(best.by or "", best.by),
            name=fact("name", "job_name"),
            hosts=tuple(without_short_twins(list(dict.fromkeys(_hosts(accounts, entries, incident))))),
            start=None if attempts == 0 else first_known(account.start for account in accounts),
            end=first_known(account.end for account in ended),
            state=state,
            exit_code=exit_code,
            signal=signal,
            attempts=attempts,
            incident=incident,
            verdict=verdicts.verdict(state, best, incident, (exit_code, signal), attempts, self._names),
            outputs=_in_order(parts.outputs, incident),
            place=best.last.row if best.last else entries[0].row if entries else next(iter(other_rows), None),
            entries=entries,
            other_rows=other_rows,
            until=self._corpus.span[1] if state in UNFINISHED else None,
        )

    def _ending(
        self, accounts: Sequence[Account], state: JobState | None, incident: Incident | None
    ) -> tuple[int | None, str | None]:
        """The exit code and the signal."""
        for account in accounts:
            if account.ending and account.last:
                number, code = account.ending.signal_number, account.ending.exit_code
                signal = identify(None, number, self._corpus.platform(account.last.row.stream)) if number else None
                # A job that was stopped has no exit code, and its record says 0.
                if code == 0 and state is not JobState.COMPLETED:
                    code = None
                return code, signal.name if signal else None
        if state is JobState.COMPLETED:
            return 0, None
        if incident and not accounts and state and state not in UNFINISHED:
            return None, incident.signal
        return None, None


def _in_order(outputs: Sequence[BundleFile], incident: Incident | None) -> tuple[BundleFile, ...]:
    """The one that tells why it failed comes first."""
    return tuple(sorted(outputs, key=lambda file: not incident or file.name != incident.lead.file))


def _never_ran(entries: Sequence[Entry], state: JobState | None) -> bool:
    """Its submission is in the logs, so its start would be too."""
    is_submitted = any(wording_of(entry).step is JobStep.SUBMITTED for entry in entries)
    return is_submitted and state in (JobState.PENDING, JobState.HELD, JobState.CANCELLED)


def _hosts(accounts: Sequence[Account], entries: Sequence[Entry], incident: Incident | None) -> Iterator[str]:
    if nodes := first_known(account.nodes for account in accounts):
        yield from hosts_in(nodes)
        return
    writers = (entry.row.stream.writer(entry.row.number)[0] for entry in entries if wording_of(entry).is_on_its_node)
    yield from filter(None, writers)
    if incident and not entries:
        yield from incident.hosts
