"""The questions about one bundle that need its templates. Those are made when the first is asked."""

from __future__ import annotations

from collections.abc import Iterable
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from tracelens.diagnosis.finding import Evidence, Finding
from tracelens.diagnosis.messages.census import Census
from tracelens.diagnosis.messages.leads import leads_of
from tracelens.diagnosis.messages.novelty import Novelty
from tracelens.diagnosis.observing import jobs_of_row
from tracelens.hostlists import short_host
from tracelens.index.arrays import Mask
from tracelens.index.stream import Row, Stream
from tracelens.lazy import cached_property
from tracelens.progress import Progress, Reporter, patiently
from tracelens.records.gist_cache import GistCache, gists_of
from tracelens.records.templates import Templates

if TYPE_CHECKING:
    from tracelens.diagnosis.analysis import Analysis

# Of a finding on many hosts, so many are looked at for leads.
_MOST_HOSTS = 16


def _anchors(finding: Finding) -> list[Row]:
    return [finding.reason.row, *(piece.row for piece in finding.evidence)]


def _is_whole(stream: Stream) -> bool:
    """A report holds only what somebody chose to paste, so nothing in it is known to be new."""
    return not stream.is_repaired or stream.job_of_output is not None


class Inquiry:
    def __init__(self, analysis: Analysis, cache: GistCache | None) -> None:
        self._analysis, self._corpus, self._cache = analysis, analysis.corpus, cache
        self._census: Census | None = None
        self._counting = Lock()

    def census(self, report: Reporter) -> Census:
        with patiently(self._counting, "Grouping the messages", report):
            ids = self._corpus.ids
            self._census = self._census or Census(self._corpus, Templates(gists_of(ids, self._cache, report)))
            return self._census

    @property
    def is_capped(self) -> bool:
        """So far as is known."""
        return self._census is not None and self._census.templates.is_capped

    @cached_property
    def _novelty(self) -> Novelty:
        assert self._census
        incidents = self._analysis.diagnosed_incidents
        jobs = {job for incident in incidents for job in incident.jobs}
        return Novelty(self._census, jobs.union(incident.lead.file for incident in incidents))

    def new_around(self, row: Row, report: Reporter) -> Mask:
        """With the row itself. If it is a finding's, the incident is that finding's, and its evidence is kept too."""
        self.census(report)
        ids, findings = self._corpus.ids, self._analysis.findings
        finding = next((each for each in findings if row in (each.place.row, *_anchors(each))), None)
        anchors = [*_anchors(finding), row] if finding else [row]
        jobs = set(finding.jobs[:1] if finding else jobs_of_row(self._corpus, row))
        mask = np.zeros(len(ids), bool)
        mask[list(map(ids.id_of, anchors))] = True
        for new in self._novelty.around(anchors, jobs, self._reporting(ids.streams, report)):
            mask[new.rows + ids.span(new.stream).start] = True
        return mask

    def _reporting(self, streams: Iterable[Stream], report: Reporter) -> Iterable[Stream]:
        for stream in streams:
            report(Progress("Looking for what is new"))
            yield stream

    @cached_property
    def _outputs(self) -> dict[str | None, list[Stream]]:
        outputs: dict[str | None, list[Stream]] = {}
        for stream in self._corpus.streams:
            outputs.setdefault(stream.job_of_output, []).append(stream)
        return outputs

    @cached_property
    def _in_stacks(self) -> set[Row]:
        return {Row(stack.row.stream, number) for stack in self._analysis.stacks for number in stack.extent}

    def leads(self, finding: Finding, report: Reporter) -> list[Evidence]:
        """For a finding that has no reason, from the logs of its hosts and the output of its first job."""
        incident, anchors = finding.unexplained, _anchors(finding)
        if incident is None or not any(_is_whole(row.stream) for row in anchors):
            return []
        nodes = incident.nodes() if len(self._corpus.streams) > 1 else ()
        hosts = list(dict.fromkeys(map(short_host, (*incident.hosts, *sorted(nodes)))))[:_MOST_HOSTS]
        streams = [row.stream for row in anchors]
        streams += (stream for host in hosts for stream in self._analysis.nearby_lines.streams_of(host))
        streams += (stream for job in incident.jobs[:1] for stream in self._outputs.get(job, ()))
        self.census(report)
        news = self._novelty.around(anchors, incident.jobs[:1], filter(_is_whole, dict.fromkeys(streams)))
        own = {*anchors, *finding.rows}
        return leads_of(finding, news, hosts, lambda row: row in own or row in self._in_stacks)
