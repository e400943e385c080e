"""A job's life: its records on every host, also those that name only one of its pids."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from tracelens.diagnosis.nearby import NearbyLines
from tracelens.diagnosis.observing import observe_row
from tracelens.diagnosis.stacks import Stack
from tracelens.hostlists import is_same_host
from tracelens.index.arrays import Mask
from tracelens.index.stream import Event, Row
from tracelens.parsers.job_spellings import spellings_of
from tracelens.parsers.stamps import MINUTE, SECOND
from tracelens.progress import Progress, Reporter
from tracelens.scan.search import Search
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.merge import rows_within

# A number is a pid only where the text says so.
_BEFORE_A_PID = r"(?:(?i:pid|process|session|sid|root|pgroup)\W{0,4}|\w\[|task \d+ \(|kill\(|task \S{1,20}:)"
# A process is still talked about for a while after the job's last record.
_AFTERWARDS = 2 * MINUTE
_MOST_PIDS = 500


def is_same_job(wanted: str, job: str) -> bool:
    """257 stands for 257.23, 120 for 120_3 and 123[4]; a server's name is ignored, and N.1 may be written N."""
    if job == wanted or job in spellings_of(wanted):
        return True
    wanted = re.sub(r"\.(?:[A-Za-z].*|\*)$|\[\]$", "", wanted)
    wanted = re.sub(r"(?<![0-9])0+(?=[0-9])", "", wanted)
    return job == wanted or (job.startswith(wanted) and job[len(wanted)] in "._[+") or wanted == f"{job}.1"


@dataclass(frozen=True, slots=True)
class _Process:
    host: str | None
    pid: int
    since: int


def _records_naming(corpus: Corpus, job: str, report: Reporter) -> Iterator[tuple[Row, Event]]:
    number = Search(rf"(?:\b|_)0*{re.split(r'[^0-9]', job)[0].lstrip('0') or '0'}(?:\b|_)")
    if spellings := spellings_of(job):
        number = Search("|".join(map(re.escape, spellings)))
    elif corpus.catalog.job_names.is_internal(job):
        number = Search(re.escape(job))
    whole = (Row(stream, row) for stream in corpus.streams if stream.origin.job for row in range(len(stream)))
    for row in (*whole, *number.rows([stream for stream in corpus.streams if not stream.origin.job], report)):
        report(Progress("Following the job"))
        if (event := row.stream.event(row.number)) and any(is_same_job(job, named) for named in event.jobs):
            yield row, event


def _own_daemons_records(corpus: Corpus, row: Row, event: Event) -> Iterator[tuple[Row, Event]]:
    """All that a daemon wrote which serves this job alone."""
    system = corpus.catalog.system_of_daemon(event.daemon or "")
    if system and system.job_banners.get(event.daemon or "", "\0") in event.message:
        stream, number = row
        for rows in (range(number - 1, -1, -1) if event.pid else (), range(number + 1, len(stream))):
            records = ((Row(stream, other), found) for other in rows if (found := stream.event(other)))
            yield from takewhile(lambda pair: pair[1].pid == event.pid and pair[1].jobs in ((), event.jobs), records)


def _processes(corpus: Corpus, row: Row, event: Event) -> Iterator[_Process]:
    instant = row.stream.instant(row.number) or 0
    system = corpus.catalog.system_of_daemon(event.daemon or "")
    if event.pid and system and (event.daemon in system.job_banners or event.daemon in system.many_writers):
        yield _Process(event.host, event.pid, instant)
    yield from (_Process(seen.host, seen.pid, instant) for seen in observe_row(corpus, row) if seen.pid)


def job_rows(corpus: Corpus, nearby_lines: NearbyLines, stacks: Sequence[Stack], job: str, report: Reporter) -> Mask:
    records = dict(_records_naming(corpus, job, report))
    # The nodes know an array task by its real id.
    for alias in {
        event.jobs[1]
        for event in records.values()
        if len(event.jobs) == 2 and corpus.catalog.job_names.has_alias(event.jobs[0])
    }:
        records.update(pair for pair in _records_naming(corpus, alias, report) if alias in pair[1].jobs)
    internal_ids_in = corpus.catalog.job_names.internal_ids_in
    for internal in {
        found for event in records.values() for named in event.jobs for found in internal_ids_in(event.message, named)
    }:
        records.update(_records_naming(corpus, internal, report))
    for row, event in list(records.items()):
        records.update(_own_daemons_records(corpus, row, event))
    since: dict[str | None, dict[int, int]] = defaultdict(dict)
    for process in (process for row, event in records.items() for process in _processes(corpus, row, event)):
        since[process.host][process.pid] = min(process.since, since[process.host].get(process.pid, process.since))
    until = max((row.stream.instant(row.number) or 0 for row in records), default=0) + _AFTERWARDS
    rows = [*records, *(row for host, pids in since.items() for row in _rows_naming(nearby_lines, host, pids, until))]
    for stack in stacks:
        start, instant = since.get(stack.host, {}).get(stack.pid or 0), stack.row.stream.instant(stack.row.number)
        if start is not None and (instant is None or start <= instant <= until):
            rows += stack.rows
    mask = np.zeros(len(corpus.ids), bool)
    mask[[corpus.ids.id_of(row) for row in rows]] = True
    for stream in corpus.streams:
        if is_same_job(job, stream.job_of_output or ""):
            mask[corpus.ids.span(stream)] = True
    return mask


def _naming(pids: Sequence[int]) -> Search:
    return Search(rf"{_BEFORE_A_PID}(?:{'|'.join(map(str, pids))})\b")


def _rows_naming(nearby_lines: NearbyLines, host: str | None, since: dict[int, int], until: int) -> Iterator[Row]:
    """Pids are reused, so only while the job had them."""
    search = _naming(list(islice(since, _MOST_PIDS)))
    streams, first = nearby_lines.streams_of(host), min(since.values()) - 2 * SECOND
    wanted = {stream: rows_within(stream, first, until) for stream in streams}
    for stream, row in search.rows(streams, wanted=wanted):
        named = (int(re.findall(r"\d+", match[0])[-1]) for match in search.regex.finditer(stream.text(row)))
        instant, writer = stream.instant(row) or 0, stream.writer(row)[0]
        if (writer == host or is_same_host(writer, host)) and any(since[pid] - 2 * SECOND <= instant for pid in named):
            yield Row(stream, row)
