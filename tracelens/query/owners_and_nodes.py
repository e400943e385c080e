"""The filter terms `user:` and `node:`."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from tracelens.diagnosis.analysis import Analysis
from tracelens.diagnosis.entities import host_names
from tracelens.hostlists import HostFilter
from tracelens.index.arrays import Mask
from tracelens.index.stream import Row
from tracelens.progress import Reporter
from tracelens.query.conditions import Condition, OnHosts, Subject
from tracelens.scan.search import Search
from tracelens.scan.sweep import Piece, sweep

if TYPE_CHECKING:
    from tracelens.diagnosis.history.job import Job

# A number that is no part of a date or a time.
_NUMBER = re.compile(rb"(?<![\d/.-])(?<!\d\d:)\d+(?![\d/]|[-:]\d\d[-:])")
_HOST_WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]*(?:[_.][A-Za-z0-9-]+)*(?:\[[\d,-]+\][\w-]*)*")
_MOST_USERS_NAMED = 20


class OfUsers(Condition):
    cost = 4

    def __init__(self, names: str) -> None:
        self._globs = names.split(",")
        self._known: tuple[Analysis, list[Job], set[str]] | None = None

    def _jobs(self, analysis: Analysis, report: Reporter) -> tuple[list[Job], set[str]]:
        """With all their ids."""
        if self._known is None or self._known[0] is not analysis:
            jobs = [job for job in analysis.tables.read(report).jobs if self._has(job.user) or self._has(job.uid)]
            self._known = analysis, jobs, {each for job in jobs for each in job.ids}
        return self._known[1:]

    def _has(self, user: str | None) -> bool:
        return user is not None and any(fnmatchcase(user, glob) for glob in self._globs)

    def rows(self, analysis: Analysis, among: Mask, report: Reporter) -> Mask:
        (jobs, ids), row_ids = self._jobs(analysis, report), analysis.corpus.ids
        numbers = {re.split("[^0-9]", job)[0].encode() for job in ids}

        def naming(piece: Piece) -> list[Row]:
            at = [found.start() for found in _NUMBER.finditer(piece.data) if found[0].lstrip(b"0") in numbers]
            rows = (piece.rows_at(np.array(at, np.int64)) + piece.rows.start).tolist()
            events = ((row, piece.stream.event(row)) for row in rows)
            return [Row(piece.stream, row) for row, event in events if event and not ids.isdisjoint(event.jobs)]

        found = sweep(row_ids.streams if jobs else [], naming, "Following the jobs", report)
        rows = [row for own in (*found, *(job.rows for job in jobs)) for row in own]
        for incident in analysis.incidents:
            if incident.job in ids:
                rows += (seen.row for seen in incident.observations)
        mask = np.zeros(len(among), bool)
        mask[list(map(row_ids.id_of, rows))] = True
        outputs = {file for job in jobs for file in job.outputs}
        for stream in row_ids.streams:
            if stream.file in outputs or stream.origin.job in ids:
                mask[row_ids.span(stream)] = True
        return among & mask

    def holds(self, analysis: Analysis, subject: Subject) -> bool:
        if subject.users is not None:
            return any(map(self._has, subject.users))
        ids = self._jobs(analysis, analysis.report)[1]
        of_files = (analysis.corpus.catalog.job_names.of_output(row.stream.file.name) for row in subject.rows)
        return not ids.isdisjoint(subject.jobs or of_files)

    def alternatives(self, analysis: Analysis) -> str:
        users = sorted({job.user for job in analysis.tables.read(analysis.report).jobs if job.user})
        if len(users) > _MOST_USERS_NAMED:
            return "`tracelens jobs --by user` lists the users"
        return f"the users are {', '.join(users)}" if users else "no record names a job's user"


class AboutNodes(Condition):
    """What a node wrote, and what names it, also within a list such as n[1-8]."""

    cost = 5

    def __init__(self, nodes: str) -> None:
        self._written_by, self._hosts = OnHosts([nodes]), HostFilter([nodes])
        self._is_named_by = lru_cache(maxsize=4096)(self._names_one)

    def _names_one(self, word: str) -> bool:
        return any(host in self._hosts for host in host_names(word))

    def _is_named_in(self, text: str) -> bool:
        return any(map(self._is_named_by, _HOST_WORD.findall(text)))

    def rows(self, analysis: Analysis, among: Mask, report: Reporter) -> Mask:
        mask, ids = self._written_by.rows(analysis, among, report), analysis.corpus.ids
        left = among & ~mask
        wanted = {stream: left[ids.span(stream)] for stream in ids.streams}
        for row in Search(self._hosts.rough_pattern).rows(ids.streams, report, wanted):
            mask[ids.id_of(row)] = self._is_named_in(row.stream.text(row.number))
        return mask

    def holds(self, analysis: Analysis, subject: Subject) -> bool:
        if self._written_by.holds(analysis, subject):
            return True
        return not subject.has_all_hosts and any(self._is_named_in(stream.text(row)) for stream, row in subject.rows)

    def alternatives(self, analysis: Analysis) -> str:
        return "`tracelens nodes` lists the nodes"
