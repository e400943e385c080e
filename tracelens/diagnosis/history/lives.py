"""Gathers each job's entries, incidents and output files. An id that was used again has several lives."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.history.accounts import wording_of
from tracelens.diagnosis.history.codes import NOTHING, replaced
from tracelens.diagnosis.history.entries import Entries
from tracelens.diagnosis.incidents import Incident, first_known
from tracelens.diagnosis.lone_failures import Lone
from tracelens.index.arrays import Integers, Mask, are_among, distinct
from tracelens.index.stream import Row
from tracelens.lazy import unlocked_property
from tracelens.parsers.history import JobStep
from tracelens.parsers.stamps import MINUTE
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.merge import NEVER

_ENDS = (JobStep.EXITED, JobStep.ACCOUNTED)
_OF_WHOLE_ARRAYS = (JobStep.SUBMITTED, JobStep.DESCRIBED, JobStep.CANCEL_ASKED, JobStep.CANCEL_REFUSED)
# Of an array's own records, each task gets this many.
_MOST_INHERITED = 8


class Lives:
    """They are numbered. Ids are codes, and entries are positions in `entries`."""

    def __init__(self, corpus: Corpus, entries: Entries, incidents: Sequence[Incident], lone: Sequence[Lone]) -> None:
        self._corpus, self.entries, self._codes = corpus, entries, entries.codes
        columns = entries.columns
        at = np.flatnonzero(columns.jobs != NOTHING)
        named = at[columns.aliases[at] != NOTHING]
        self._main_ids = dict(zip(columns.aliases[named].tolist(), columns.jobs[named].tolist(), strict=True))
        self._keys = self._keys_of(at)
        at, of_arrays = self._without_whole_arrays(at)
        jobs = replaced(columns.jobs[at], self._main_ids)
        keys = replaced(jobs, self._keys)
        order = np.argsort(keys, kind="stable")
        self._own, keys = at[order], keys[order]
        starts = self._starts(keys)
        self._own_bounds = np.append(starts, len(keys))
        self._own_keys = keys[starts]
        self._is_later = set((np.flatnonzero(np.diff(self._own_keys) == 0) + 1).tolist())
        self._without_entries: list[int] = []
        self._further_lives: dict[int, int] = {}  # theirs, by key
        self.incidents: dict[int, tuple[Incident, ...]] = {}
        self.outputs: dict[int, tuple[BundleFile, ...]] = {}
        for incident in incidents:
            self._add(incident)
        self._lone, places = lone, list(map(self._placed, lone))
        self._add_outputs()
        self.ids = np.append(jobs[order[starts]], np.array(self._without_entries, np.int64))
        self._own_bounds = np.append(self._own_bounds, np.full(len(self._without_entries), len(keys)))
        # Lives in the order of their first mention.
        self.ranks = np.append(self._own[starts], np.arange(len(self._without_entries)) + len(columns.jobs))
        # For a life whose one incident is a crowd's: which crowd, and which of its members.
        self.crowds, self._members = np.full((2, len(self.ids)), NOTHING)
        for crowd, (lives, members) in enumerate(places):
            self.crowds[lives], self._members[lives] = crowd, members
        self.arrays = self._arrays()
        self.positions, self.bounds = self._with_inherited(of_arrays)

    def _keys_of(self, at: Integers) -> dict[int, int]:
        """Of the ids that are not their own key. A plain number always is."""
        at, keys = at[self.entries.columns.jobs[at] < NOTHING], {}
        pairs = zip(self.entries.columns.jobs[at].tolist(), self.entries.columns.models[at].tolist(), strict=True)
        for job, key_of in {(job, self.entries.models[model].job_ids.key) for job, model in pairs}:
            if key_of is not str and (key := self._codes.of(key_of(self._codes.text(job)))) != job:
                keys[job] = key
        return keys

    def _have_step(self, at: Integers, *steps: JobStep) -> Mask:
        return self.entries.of_models(lambda entry: wording_of(entry).step in steps, at) > 0

    def _without_whole_arrays(self, at: Integers) -> tuple[Integers, dict[str, list[int]]]:
        """The entries of single jobs and tasks, and the first ones of each array."""
        written, codes = self.entries.columns.jobs[at], self._codes
        tasks = (codes.text(job) for job in distinct(written[written < NOTHING]).tolist() if job not in self._keys)
        array_of = self._corpus.catalog.job_names.array_of
        arrays = set(filter(None, (array_of(task) for task in tasks if not task.endswith("[]"))))
        if not arrays:
            return at, {}
        is_bracketed = are_among(written, [codes.of(f"{array}[]") for array in arrays])
        is_whole = is_bracketed | are_among(written, list(map(codes.of, arrays)))
        is_whole &= self._have_step(at, *_OF_WHOLE_ARRAYS)
        of_arrays = defaultdict(list)
        for position, array in zip(at[is_whole].tolist(), codes.texts(written[is_whole]), strict=True):
            of_arrays[array.removesuffix("[]")].append(position)
        return at[~is_whole & ~is_bracketed], {array: own[:_MOST_INHERITED] for array, own in of_arrays.items()}

    def _starts(self, keys: Integers) -> Integers:
        """Where each life begins among the sorted entries. A scheduler that has lost its state counts from 1 again."""
        is_start = np.diff(keys, prepend=NOTHING) != 0
        later = np.flatnonzero(self._have_step(self._own, JobStep.SUBMITTED) & ~is_start)
        instants, before = (self.entries.columns.instants[self._own[at]] for at in (later, later - 1))
        if len(later := later[(instants != NEVER) & (instants - before > MINUTE)]):
            ends, starts = self._have_step(self._own, *_ENDS).cumsum(), np.flatnonzero(is_start)
            ends, begun = np.append(0, ends), 0
            for at, start in zip(later.tolist(), starts[starts.searchsorted(later) - 1].tolist(), strict=True):
                if ends[at] > ends[max(start, begun)]:
                    is_start[at], begun = True, at
        return np.flatnonzero(is_start)

    def _add(self, incident: Incident) -> None:
        for job in incident.jobs:
            life = self._life_at(job, incident.instant)
            self.incidents[life] = (*self.incidents.get(life, ()), incident)

    def _placed(self, lone: Lone) -> tuple[Integers, Integers]:
        """The lives that are plainly those of members, and these members. The others' incidents are added."""
        keys = self._own_keys
        lives, ends = keys.searchsorted(lone.jobs), keys.searchsorted(lone.jobs, "right")
        is_plain = ends - lives == 1
        is_plain &= ~are_among(lone.jobs, [*self._main_ids, *self._main_ids.values(), *self._keys.values()])
        for member in np.flatnonzero(~is_plain).tolist():
            self._add(lone.incident(member))
        return lives[is_plain], np.flatnonzero(is_plain)

    def incidents_of(self, life: int) -> tuple[Incident, ...]:
        if (crowd := self.crowds.item(life)) == NOTHING:
            return self.incidents.get(life, ())
        return (self._lone[crowd].incident(self._members.item(life)),)

    def _latest(self, key: int) -> int | None:
        """The earlier lives of a key stand right before it."""
        life = bisect_right(self._own_keys.data, key) - 1
        return life if life >= 0 and self._own_keys.item(life) == key else self._further_lives.get(key)

    def _life_at(self, job: str, instant: int | None) -> int:
        code = self._codes.of(job)
        key = self._main_ids.get(code, code)
        life = self._latest(key)
        if life is None:
            main, systems = self._codes.text(key), self._corpus.catalog.systems
            spellings = (self._codes.of(system.job_ids.key(main)) for system in systems if system.job_ids)
            life = first_known(map(self._latest, spellings))
        if life is None:
            life = self._further_lives[key] = len(self._own_bounds) - 1 + len(self._without_entries)
            self._without_entries.append(code)
        while life in self._is_later and instant is not None and self._first_instant(life) > instant:
            life -= 1
        return life

    def _first_instant(self, life: int) -> int:
        return int(self.entries.columns.instants[self._own[self._own_bounds[life]]])

    def _add_outputs(self) -> None:
        by_name = defaultdict(list)
        for file in (loaded.file for loaded in self._corpus.files if loaded.file.content):
            if job := self._corpus.catalog.job_names.of_output(file.name):
                life = self._life_at(job, None)
                self.outputs[life] = (*self.outputs.get(life, ()), file)
            else:
                by_name[file.name.rpartition("/")[2]].append(file)
        naming = np.flatnonzero(self.entries.of_models(lambda entry: "output" in entry.fields, self._own))
        lives, entries = self._own_bounds.searchsorted(naming, "right") - 1, self.entries.made(self._own[naming])
        for life, entry in dict(zip(lives[::-1].tolist(), entries[::-1], strict=True)).items():
            files = by_name.get(entry.fields["output"].rpartition("/")[2], [])
            if len(files) == 1 and life not in self.outputs and life + 1 not in self._is_later:
                self.outputs[life] = tuple(files)

    def _arrays(self) -> dict[int, str]:
        """Of the lives that are tasks."""
        lives = np.flatnonzero(self.ids < NOTHING)
        arrays = map(self._corpus.catalog.job_names.array_of, self._codes.texts(self.ids[lives]))
        return {life: array for life, array in zip(lives.tolist(), arrays, strict=True) if array}

    def _with_inherited(self, of_arrays: dict[str, list[int]]) -> tuple[Integers, Integers]:
        """All entries of each life in time order, and where each life begins among them."""
        pairs = [(life, at) for life, array in self.arrays.items() for at in of_arrays.get(array, ())]
        if not pairs:
            return self._own, self._own_bounds
        heirs, inherited = np.array(pairs).T
        lives = np.append(heirs, np.arange(len(self.ids)).repeat(np.diff(self._own_bounds)))
        positions = np.append(inherited, self._own)
        order = np.lexsort((self.entries.columns.instants[positions], lives))
        return positions[order], lives[order].searchsorted(np.arange(len(self.ids) + 1))

    def entries_of(self, life: int) -> Integers:
        return self.positions[self.bounds[life] : self.bounds[life + 1]]

    @unlocked_property
    def several_ids(self) -> dict[int, tuple[str, ...]]:
        """Of the lives that have more than one. The one that its user knows comes first."""
        columns, ids = self.entries.columns, defaultdict[int, list[int]](list)
        lives = np.arange(len(self.ids)).repeat(np.diff(self._own_bounds))
        written, aliases = columns.jobs[self._own], columns.aliases[self._own]
        has_more = (written != self.ids[lives]) | (aliases != NOTHING)
        for life, job, alias in zip(*(each[has_more].tolist() for each in (lives, written, aliases)), strict=True):
            ids[life] += self._main_ids.get(job, job), job, job if alias == NOTHING else alias
        firsts, text = self.ids.tolist() if ids else [], self._codes.text
        return {life: tuple(map(text, dict.fromkeys((firsts[life], *own)))) for life, own in ids.items()}

    @unlocked_property
    def _first_rows(self) -> dict[BundleFile, Row]:
        return {loaded.file: Row(loaded.streams[0], 0) for loaded in self._corpus.files if loaded.streams}

    def rows(self, life: int) -> list[Row]:
        """Of its entries, then of its incidents and outputs."""
        rows = self.entries.rows(self.entries_of(life))
        rows += (incident.lead.row for incident in self.incidents_of(life))
        return rows + list(filter(None, map(self._first_rows.get, self.outputs.get(life, ()))))

    def instants(self, life: int) -> list[int]:
        return [each for each in self.entries.columns.instants[self.entries_of(life)].tolist() if each != NEVER]
