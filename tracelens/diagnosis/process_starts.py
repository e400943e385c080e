"""The kernel knows a pid, and the scheduler which job it started it for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tracelens.diagnosis.nearby import NearbyLines
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.observing import observe_rows
from tracelens.hostlists import short_host
from tracelens.parsers.signatures import Use
from tracelens.parsers.stamps import SECOND
from tracelens.progress import quietly
from tracelens.records.numbers import rows_with_numbers
from tracelens.scan.signatures import SignatureScanner
from tracelens.timeline.corpus import Corpus


def _starts(
    corpus: Corpus, nearby_lines: NearbyLines, deaths: Sequence[Observation]
) -> dict[tuple[str, int | None], list[Observation]]:
    """By host and pid, the latest first. Each log is passed over once, however many hosts write to it."""
    hosts = dict.fromkeys(seen.failed_host for seen in deaths)
    streams = list(dict.fromkeys(stream for host in hosts for stream in nearby_lines.streams_of(host)))
    scanner = SignatureScanner([each for each in corpus.catalog.signatures if each.use is Use.PROCESS_START])
    pids, starts = {b"%d" % (seen.pid or 0) for seen in deaths}, defaultdict(list)
    for stream, hits in scanner.scan(streams, "Looking for processes", quietly).items():
        for signature, rows in hits.items():
            with_a_pid = (row for _, row in rows_with_numbers(stream, rows, pids))
            for seen in observe_rows(corpus, stream, with_a_pid, signature):
                if seen.host:
                    starts[short_host(seen.host), seen.pid].append(seen)
    for own in starts.values():
        own.sort(key=lambda seen: seen.instant or 0, reverse=True)
    return starts


def with_jobs_of_processes(
    corpus: Corpus, nearby_lines: NearbyLines, observations: list[Observation]
) -> list[Observation]:
    """A failed process that names no job gets the one that had last started its pid on that host."""
    deaths = [
        seen
        for seen in observations
        if seen.pid and not seen.jobs and seen.failed_host and seen.verdict and seen.verdict.failure
        if corpus.catalog.system_of_daemon(seen.program or "") is None
    ]
    starts, placed = _starts(corpus, nearby_lines, deaths) if deaths else {}, {}
    for seen in deaths if starts else ():
        for start in starts.get((short_host(seen.failed_host or ""), seen.pid), ()):
            if seen.instant is None or (start.instant or 0) <= seen.instant + SECOND:
                placed[seen] = replace(seen, jobs=start.jobs, step=start.step)
                break
    return [placed.get(seen, seen) for seen in observations] if placed else observations
