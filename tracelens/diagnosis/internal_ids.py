"""Some lines know a job only by an id that its scheduler uses internally. A routine record gives both ids."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from tracelens.diagnosis.observations import Observation
from tracelens.progress import quietly
from tracelens.scan.sweep import Piece, sweep
from tracelens.timeline.corpus import Corpus


def _jobs_by_internal_id(corpus: Corpus, wanted: Collection[str]) -> dict[str, str]:
    patterns = [re.compile(pattern.encode()) for pattern in corpus.catalog.job_names.both_ids]

    def pairs(piece: Piece) -> Iterator[tuple[str, str]]:
        for pattern in patterns:
            yield from ((found["internal"].decode(), found["job"].decode()) for found in pattern.finditer(piece.data))

    def look(piece: Piece) -> dict[str, str]:
        return {internal: job for internal, job in pairs(piece) if internal in wanted}

    jobs: dict[str, str] = {}
    for found in sweep(corpus.streams, look, "Reading the jobs' ids", quietly):
        jobs |= found
    return jobs


def with_usual_job_ids(corpus: Corpus, observations: Sequence[Observation]) -> Sequence[Observation]:
    """Replaces each internal id with the one that the job's other lines have."""
    wanted = set(
        filter(
            corpus.catalog.job_names.is_internal,
            {seen.jobs[0] for seen in observations if seen.jobs and not seen.jobs[0].isdigit()},
        )
    )
    if not wanted:
        return observations
    jobs = _jobs_by_internal_id(corpus, wanted)

    def translated(seen: Observation) -> Observation:
        if seen.job in jobs:
            return replace(seen, jobs=(jobs[seen.job],))
        # An id that was only part of a path would keep the line apart from the rest of its job's.
        if seen.job in wanted and not seen.match.job:
            return replace(seen, jobs=())
        return seen

    return list(map(translated, observations))
