"""The words for jobs that were requeued and then succeeded."""

from collections.abc import Sequence

from tracelens.diagnosis.explaining import wording
from tracelens.diagnosis.finding import Evidence
from tracelens.diagnosis.observations import Observation

_MOST_SHOWN = 2


def rerun_afterword(successes: Sequence[Observation]) -> str:
    """Ends a title."""
    jobs = {seen.job for seen in successes}
    if not jobs:
        return ""
    if len(jobs) == 1:
        return f"; job {jobs.pop()} was requeued and later succeeded"
    return f"; {len(jobs):,} jobs were requeued and later succeeded"


def rerun_evidence(successes: Sequence[Observation]) -> list[Evidence]:
    return [
        Evidence(seen.row, seen.line, wording.logged_text(seen), f"Job {seen.job} ran again, and succeeded.")
        for seen in list(dict.fromkeys(successes))[:_MOST_SHOWN]
    ]
