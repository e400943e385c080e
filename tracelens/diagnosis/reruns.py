"""Finds the jobs of an incident that were put back into the queue, ran again and succeeded."""

from collections.abc import Iterator, Sequence

from tracelens.diagnosis.entities import Entities
from tracelens.diagnosis.incidents import Incident
from tracelens.diagnosis.observations import Observation
from tracelens.parsers.signatures import Signature
from tracelens.parsers.stamps import MINUTE, SECOND
from tracelens.parsers.system import RerunRecords

# A requeue any later than this has another reason.
_REQUEUE_REACH = 30 * MINUTE


def _first(entities: Entities, job: str, signature: Signature, since: int) -> Observation | None:
    records = entities.job_records.about(job, [signature])
    later = (seen for seen in records if seen.instant is not None and seen.instant >= since)
    return min(later, key=lambda seen: seen.instant or 0, default=None)


def successful_reruns(incidents: Sequence[Incident], entities: Entities) -> list[Observation]:
    """The record of each such job's success. The attempt that was ended may have reported one too."""
    known = [system.rerun_records for system in entities.corpus.catalog.systems if system.rerun_records]
    requeues = entities.job_records.present([records.requeued for records in known])
    present = [records for records in known if records.requeued in requeues]
    return [seen for incident in incidents for seen in _successes(incident, present, entities)] if present else []


def _successes(incident: Incident, known: Sequence[RerunRecords], entities: Entities) -> Iterator[Observation]:
    instants = [seen.instant for seen in incident.observations if seen.instant is not None]
    if not instants:
        return
    start, end = min(instants) - SECOND, max(instants) + _REQUEUE_REACH
    for records in known:
        for job in incident.jobs:
            requeue = _first(entities, job, records.requeued, start)
            if requeue is None or requeue.instant is None or requeue.instant > end:
                continue
            again = _first(entities, job, records.started, requeue.instant + 1)
            if again and (success := _first(entities, job, records.succeeded, again.instant or 0)):
                yield success
