"""A job's output mostly has no times, but what it tells happened between the job's start and its end."""

from collections.abc import Sequence
from functools import cached_property

from tracelens.diagnosis.entities import Entities
from tracelens.diagnosis.failures import Failure
from tracelens.parsers.failures.rules import Window
from tracelens.parsers.failures.vocabulary import Entity


class JobSpans:
    def __init__(self, failures: Sequence[Failure], entities: Entities) -> None:
        self._failures, self._entities = failures, entities

    @cached_property
    def _ends(self) -> dict[str, int]:
        ends: dict[str, int] = {}
        for failure in self._failures:
            if failure.type.entity is Entity.JOB and (last := failure.subject.last) is not None:
                for job in failure.subject.jobs:
                    ends[job] = max(last, ends.get(job, last))
        return ends

    def within_reach(self, causes: list[Failure], effect: Failure, window: Window) -> list[Failure]:
        """The causes, less those that came too long before an undated effect's job or after it."""
        if effect.subject.first is not None or not causes:
            return causes
        start = self._entities.start_of(effect.observations)
        end = max((self._ends[job] for job in effect.subject.jobs if job in self._ends), default=None)

        def reaches(cause: Failure) -> bool:
            first, last = cause.subject.first, cause.subject.last
            if first is None or last is None:
                return True
            return (start is None or start <= last + window.end) and (end is None or first + window.start <= end)

        return list(filter(reaches, causes))
