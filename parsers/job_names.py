"""Finds jobs in names that could be any scheduler's: of files, scripts and cgroups."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from operator import call

from tracelens.parsers.patterns import lazy
from tracelens.parsers.system import JobIds


def _any_of(patterns: Iterable[str | None]) -> re.Pattern[str]:
    return lazy("|".join(dict.fromkeys(filter(None, patterns))))


def _id_in(found: re.Match[str] | None) -> str | None:
    return next(filter(None, found.groups()), None) if found else None


class JobNames:
    def __init__(self, schedulers: Sequence[JobIds]) -> None:
        self._outputs = _any_of(each.output_file for each in schedulers)
        self._scripts = _any_of(each.script for each in schedulers)
        self._cgroups = _any_of(each.cgroup for each in schedulers)
        self._arrays = _any_of(each.array for each in schedulers)
        self._internal_ids = _any_of(each.internal for each in schedulers)
        self.both_ids = [each.both_ids for each in schedulers if each.both_ids]
        self._alias_tests = [each.has_alias for each in schedulers if each.has_alias]
        self._with_spellings = [
            (_any_of((each.output_file, each.cgroup)), each) for each in schedulers if each.spellings
        ]
        self.of_output = cache(self._of_output)

    def _of_output(self, path: str) -> str | None:
        found = self._outputs.search(path)
        return self._reported(found) if found else None

    def _reported(self, found: re.Match[str]) -> str:
        job = _id_in(found) or ""
        for pattern, each in self._with_spellings:
            if pattern.search(found[0]):
                return each.reported(job)
        return job

    def of_script(self, text: str) -> str | None:
        return _id_in(self._scripts.search(text))

    def in_cgroups(self, message: str) -> list[str]:
        if "/" not in message:
            return []
        return list(filter(None, map(self._reported, self._cgroups.finditer(message))))

    def array_of(self, job: str) -> str | None:
        return _id_in(self._arrays.match(job))

    def is_internal(self, job: str) -> bool:
        return self._internal_ids.fullmatch(job) is not None

    def internal_ids_in(self, message: str, job: str) -> list[str]:
        """Those that the message gives for this job."""
        pairs = (found for pattern in self.both_ids for found in re.finditer(pattern, message))
        return [found["internal"] for found in pairs if found["job"] == job]

    def has_alias(self, job: str) -> bool:
        return any(map(call, self._alias_tests, repeat(job)))
