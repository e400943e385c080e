"""The table of jobs, as columns. A job that was played through is the model of those that lived the same life."""

import re
from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np

from tracelens.diagnosis.history.alike_jobs import Life, alike_lives
from tracelens.diagnosis.history.codes import NOTHING
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.lives import Lives
from tracelens.diagnosis.history.playing import Player, in_order
from tracelens.index.arrays import Integers, groups_of
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.lazy import cached_property
from tracelens.parsers.job_spellings import spellings_of
from tracelens.records.alike_rows import MOST_DIGITS
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.merge import NEVER


def id_order(job: str) -> list[int]:
    if job.isdecimal() and len(job) <= MOST_DIGITS:
        return [int(job)]
    if not job[:1].isdigit() and (spellings := spellings_of(job)):
        return [int(spellings[1])]
    return [int(number) for number in re.findall(rf"\d{{1,{MOST_DIGITS}}}", job)]


def _by_id(lives: Lives) -> Integers:
    if (lives.ids > NOTHING).all():
        return np.lexsort((lives.ranks, lives.ids))
    keys = list(map(id_order, lives.entries.codes.texts(lives.ids)))
    return np.array(sorted(np.argsort(lives.ranks).tolist(), key=keys.__getitem__), np.int64)


class JobTable(Sequence[Job]):
    """By id. A listing reads its columns, and all the jobs are made when the first is asked for."""

    def __init__(self, corpus: Corpus, lives: Lives) -> None:
        self._lives, self._player = lives, Player(corpus, lives)
        self.models: list[Job] = []
        self.hosts: list[tuple[str, ...]] = []
        # For each life: its model and hosts, and for a copy the entries that give its start, end and place.
        self._columns = np.full((5, len(lives.ids)), NOTHING)
        played: list[tuple[int, int, int]] = []
        for members in alike_lives(corpus, lives):
            played += self._played(members)
        numbers, models, hosts = np.array(played, np.int64).reshape(-1, 3).T
        self._columns[0, numbers], self._columns[1, numbers] = models, hosts
        self._order = _by_id(lives)
        self.model_numbers, self.host_numbers, self._starts, self._ends, self._places = self._columns[:, self._order]

    def _played(self, members: Integers) -> Iterator[tuple[int, int, int]]:
        """Each of these alike lives that has to be played through, with the numbers of its job and its hosts."""
        for number in members.tolist():
            job, entries, accounts = self._player.play(number)
            yield number, len(self.models), len(self.hosts)
            self.models.append(job)
            self.hosts.append(job.hosts)
            if len(members) > 1 and number == members[0] and (life := Life.of(job, entries, accounts)):
                self._copy(life, members[1:])
                return

    def _copy(self, life: Life, members: Integers) -> None:
        hosts, numbers = life.hosts(self._lives, members)
        self._columns[0, members], self._columns[1, members] = len(self.models) - 1, numbers + len(self.hosts)
        self.hosts += hosts
        for column, step in zip(self._columns[2:], (life.start, life.end, life.last), strict=True):
            if step is not None:
                column[members] = self._lives.positions[self._lives.bounds[members] + step]

    def _played_jobs(self) -> Iterator[tuple[int, Job]]:
        """With their places in the table."""
        at = np.flatnonzero(self._places == NOTHING)
        return zip(at.tolist(), map(self.models.__getitem__, self.model_numbers[at].tolist()), strict=True)

    @property
    def ids(self) -> list[str]:
        return self._lives.entries.codes.texts(self._lives.ids[self._order])

    @property
    def has_tasks(self) -> bool:
        return bool(self._lives.arrays)

    def times(self) -> tuple[Integers, Integers]:
        """Each job's start and end by the wall clock, or NEVER."""
        starts, ends = np.full((2, len(self)), NEVER)
        for micros, at in ((starts, self._starts), (ends, self._ends)):
            micros[at != NOTHING] = self._lives.entries.micros(at[at != NOTHING])
        for at, job in self._played_jobs():
            starts[at], ends[at] = job.start.micros if job.start else NEVER, job.end.micros if job.end else NEVER
        return starts, ends

    def places(self) -> tuple[list[str], Integers, Integers]:
        """The names of some files, and for each job the number of its file and its line."""
        entries, copies = self._lives.entries, np.flatnonzero(self._places != NOTHING)
        streams, at = list(dict.fromkeys(model.row.stream for model in entries.models)), self._places[copies]
        number_of = {stream: number for number, stream in enumerate(streams)}
        names, (files, lines) = [stream.file.name for stream in streams], np.zeros((2, len(self)), np.int64)
        files[copies] = entries.of_models(lambda model: number_of[model.row.stream], at)
        for own in groups_of(files[copies]):
            lines[copies[own]] = streams[files[copies[own[0]]]].line_column(entries.columns.rows[at[own]])
        for place, job in self._played_jobs():
            files[place], lines[place] = len(names), job.line
            names.append(job.file)
        return names, files, lines

    def outputs(self) -> dict[int, str]:
        """The name of the first output of each job that has one, by its place in the table."""
        lives, places = self._lives, np.argsort(self._order) if self._lives.outputs else self._order
        names = {
            int(places[life]): in_order(files, next(iter(lives.incidents_of(life)), None))[0].name
            for life, files in lives.outputs.items()
        }
        return names | {at: job.outputs[0].name for at, job in self._played_jobs() if job.outputs}

    @cached_property
    def _jobs(self) -> list[Job]:
        lives, entries, copies = self._lives, self._lives.entries, np.flatnonzero(self._places != NOTHING)
        numbers = self._order[copies]

        def times(positions: Integers) -> list[Moment | None]:
            moments = entries.times(positions)
            for at in np.flatnonzero(positions == NOTHING).tolist():
                moments[at] = None
            return moments

        def copy(
            life: int, job: str, model: int, hosts: int, start: Moment | None, end: Moment | None, place: Row
        ) -> Job:
            incident = next(iter(lives.incidents_of(life)), None)
            outputs = in_order(lives.outputs[life], incident) if life in lives.outputs else ()
            ids, like = lives.several_ids.get(life) or (job,), self.models[model]
            own = ids, lives.arrays.get(life), self.hosts[hosts], start, end, incident, outputs, place
            ending = like.state, like.exit_code, like.signal, like.attempts, like.verdict
            return Job(*own, like.user, like.uid, like.stopped_by, like.name, *ending, lives, life, like.until)

        columns = self.model_numbers[copies].tolist(), self.host_numbers[copies].tolist()
        when = times(self._starts[copies]), times(self._ends[copies]), entries.rows(self._places[copies])
        made = map(copy, numbers.tolist(), entries.codes.texts(lives.ids[numbers]), *columns, *when)
        played = dict(self._played_jobs())
        return [played.get(at) or next(made) for at in range(len(self))]

    def __len__(self) -> int:
        return len(self._order)

    @overload
    def __getitem__(self, at: int) -> Job: ...

    @overload
    def __getitem__(self, at: slice) -> list[Job]: ...

    def __getitem__(self, at: int | slice) -> Job | list[Job]:
        return self._jobs[at]

    def __iter__(self) -> Iterator[Job]:
        return iter(self._jobs)
