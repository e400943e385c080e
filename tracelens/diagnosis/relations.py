"""Whether two subjects stand in a rule's relation and window, and a quick way to those that may."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from operator import itemgetter
from typing import Generic, TypeVar

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.entities import Subject
from tracelens.diagnosis.failures import Failure
from tracelens.parsers.failures.rules import Relation, Window

_Item = TypeVar("_Item")
# To either side, for each key. This keeps the cost linear where one job or host has thousands of failures.
_NEIGHBOURS = 8
_Keys = Callable[[Subject, Relation], list[Hashable]]
_FIRST, _SECOND = itemgetter(0), itemgetter(1)
_OF_ONE_JOB = (Relation.SAME_STEP, Relation.OTHER_RANKS, Relation.SAME_JOB, Relation.LAST_IN_JOB)


def agree(one: Set[object], other: Set[object]) -> bool:
    return not one or not other or not one.isdisjoint(other)


def share(one: Set[object], other: Set[object]) -> bool:
    return not one.isdisjoint(other)


def sharing_a_key(keyed: Sequence[tuple[Hashable, _Item]]) -> list[list[_Item]]:
    """The items of each key that has several, in order. Of thousands of failures, often no two share one."""
    if len(dict(keyed)) == len(keyed):
        return []
    by_key = defaultdict(list)
    for key, item in keyed:
        by_key[key].append(item)
    return [items for items in by_key.values() if len(items) > 1]


def share_text(one: Subject, other: Subject) -> bool:
    """One of them is text in a file that holds the other too."""
    return any(file in other.lines for file in one.text_files) or any(file in one.lines for file in other.text_files)


def _same_pid(one: Subject, other: Subject) -> bool:
    return share(one.pids, other.pids) and agree(one.hosts, other.hosts)


def _same_job(one: Subject, other: Subject) -> bool:
    if one.jobs and other.jobs:
        return share(one.jobs, other.jobs)
    return share_text(one, other) or _same_pid(one, other)


def _same_step(one: Subject, other: Subject) -> bool:
    return _same_job(one, other) and agree(one.steps, other.steps)


def _same_process(one: Subject, other: Subject) -> bool:
    if one.pids and other.pids:
        return _same_pid(one, other)
    if not (agree(one.hosts, other.hosts) and agree(one.programs, other.programs) and agree(one.ranks, other.ranks)):
        return False
    return _same_step(one, other) or (share(one.programs, other.programs) and agree(one.jobs, other.jobs))


def _in_one_hosts_log(one: Subject, other: Subject) -> bool:
    """A log that names no host, such as dmesg, is still one host's."""
    return not (one.hosts or other.hosts) and share(one.lines.keys(), other.lines.keys())


def _same_host(one: Subject, other: Subject) -> bool:
    if one.hosts and other.hosts:
        return share(one.hosts, other.hosts)
    return share_text(one, other) or _in_one_hosts_log(one, other)


class Relations:
    def __init__(self, last_lines: Mapping[BundleFile, int]) -> None:
        self._last_lines = last_lines

    def hold(self, relation: Relation, window: Window, one: Subject, other: Subject) -> bool:
        """For ON_NODE, the hosts of `other` include its job's nodes."""
        match relation:
            case Relation.SAME_PROCESS:
                is_related = _same_process(one, other)
            case Relation.SAME_STEP:
                is_related = _same_step(one, other)
            case Relation.OTHER_RANKS:
                is_related = _same_step(one, other) and not share(one.ranks, other.ranks)
            case Relation.SAME_JOB:
                is_related = _same_job(one, other)
            case Relation.LAST_IN_JOB:
                is_last = self._in_line_window(window, one, other) if one.text_files else share(one.steps, other.steps)
                is_related = _same_step(one, other) and is_last
            case Relation.SAME_HOST:
                is_related = _same_host(one, other) and agree(one.jobs, other.jobs)
            case Relation.ON_NODE:
                is_related = share(one.hosts, other.hosts) or _same_job(one, other) or _in_one_hosts_log(one, other)
            case Relation.SAME_CLUSTER:
                is_related = True
        return is_related and self._in_window(window, one, other)

    def _in_window(self, window: Window, one: Subject, other: Subject) -> bool:
        if one.first is None or one.last is None or other.first is None:
            return self._in_line_window(window, one, other)
        if window.trusts_an_output and (outputs := one.text_files & other.text_files):
            return any(_in_lines(window, one.lines[file], other.lines[file]) for file in outputs)
        start = other.first
        if start == one.first:
            # Within one stamp, the order of the lines tells which came first.
            start += _line_order(one, other)
        return one.first + window.start <= start <= one.last + window.end + other.waited

    def _in_line_window(self, window: Window, one: Subject, other: Subject) -> bool:
        if shared := [file for file in one.lines if file in other.lines]:
            return any(_in_lines(window, one.lines[file], other.lines[file]) for file in shared)
        if window.needs_order:
            return False
        # Other files tell how the job ended, which is after the last line of its output.
        lines_left = (self._last_lines[file] - one.lines[file][1] for file in one.text_files)
        return min(lines_left, default=0) <= window.lines_below


def _in_lines(window: Window, one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one[0] - window.lines_above <= other[0] <= one[1] + window.lines_below


def _line_order(one: Subject, other: Subject) -> int:
    for file, (line, _) in one.lines.items():
        if file in other.lines and other.lines[file][0] != line:
            return 1 if other.lines[file][0] > line else -1
    return 0


def distance(one: Subject, other: Subject) -> tuple[int, int]:
    """In time and then in lines, each 0 where it is unknown."""
    in_time = 0 if one.first is None or other.first is None else abs(one.first - other.first)
    in_lines = (abs(one.lines[file][1] - other.lines[file][0]) for file in one.lines if file in other.lines)
    return in_time, min(in_lines, default=0)


def _keys(subject: Subject, relation: Relation) -> list[Hashable]:
    """A pid is its own key, and so is a job."""
    if relation is Relation.SAME_HOST:
        return [("host", host) for host in subject.hosts or subject.lines]
    keys: list[Hashable] = [*subject.jobs, *subject.pids]
    if relation is Relation.ON_NODE:
        return [*(("host", host) for host in subject.hosts or subject.lines), *keys]
    return [relation, *keys] if relation is Relation.SAME_CLUSTER else keys


def _program_keys(subject: Subject, _relation: Relation) -> list[Hashable]:
    return [*subject.programs, *((program, host) for program in subject.programs for host in subject.hosts)]


class _Index(Generic[_Item]):
    """Items by key, in the order of their places. Some have no place."""

    def __init__(self, entries: Iterable[tuple[Hashable, int | None, _Item]]) -> None:
        self._placed: dict[Hashable, list[tuple[int, _Item]]] = defaultdict(list)
        self._unplaced: dict[Hashable, list[_Item]] = defaultdict(list)
        for key, place, item in entries:
            if place is None:
                self._unplaced[key].append(item)
            else:
                self._placed[key].append((place, item))
        for own in self._placed.values():
            if len(own) > 1:
                own.sort(key=_FIRST)

    def __bool__(self) -> bool:
        return bool(self._placed or self._unplaced)

    def around(self, keys: Iterable[Hashable], place: int | None) -> list[_Item]:
        found: list[_Item] = []
        for key in keys:
            if own := self._placed.get(key):
                if len(own) > _NEIGHBOURS:
                    at = len(own) if place is None else bisect_left(own, place, key=_FIRST)
                    own = own[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
                found += map(_SECOND, own)
            if key in self._unplaced:
                found += self._unplaced[key][-_NEIGHBOURS:]
        return found


class Neighbours(Generic[_Item]):
    """Items by what their subjects have that a relation could rest on. Each index is made when it is first needed."""

    def __init__(self, items: Sequence[_Item], subjects: Sequence[Subject], relation: Relation) -> None:
        self._relation, self._pairs = relation, list(zip(items, subjects, strict=True))

    def _index(self, pairs: Iterable[tuple[_Item, Subject]], keys: _Keys) -> _Index[_Item]:
        relation = self._relation
        return _Index([(key, subject.first, item) for item, subject in pairs for key in keys(subject, relation)])

    @cached_property
    def _by_key(self) -> _Index[_Item]:
        return self._index(self._pairs, _keys)

    @cached_property
    def _by_program(self) -> _Index[_Item]:
        return self._index(self._pairs, _program_keys)

    @cached_property
    def _without_pids(self) -> _Index[_Item]:
        return self._index((pair for pair in self._pairs if not pair[1].pids), _program_keys)

    @cached_property
    def _by_file(self) -> _Index[_Item]:
        return _Index([(file, lines[0], item) for item, own in self._pairs for file, lines in own.lines.items()])

    @cached_property
    def _by_text(self) -> _Index[_Item]:
        return _Index([(file, own.lines[file][0], item) for item, own in self._pairs for file in own.text_files])

    @cached_property
    def _jobs(self) -> set[str] | None:
        """None unless the relation rests on jobs, and every item has one."""
        if self._relation not in _OF_ONE_JOB or not all(subject.jobs for _, subject in self._pairs):
            return None
        return {job for _, subject in self._pairs for job in subject.jobs}

    def may_fit(self, failures: Iterable[Failure]) -> list[Failure]:
        """Leaves out at once those whose job no item has."""
        if (jobs := self._jobs) is None:
            return list(failures)
        return [each for each in failures if not each.subject.jobs or not jobs.isdisjoint(each.subject.jobs)]

    def of(self, subject: Subject) -> list[_Item]:
        found = self._by_key.around(_keys(subject, self._relation), subject.first)
        is_by_name = self._relation is Relation.SAME_PROCESS and subject.programs
        # Two that have pids are one process only by those.
        if is_by_name and (by_name := self._without_pids if subject.pids else self._by_program):
            found += by_name.around(_program_keys(subject, self._relation), subject.first)
        for file, (line, _) in subject.lines.items():
            if by_line := self._by_file if file in subject.text_files else self._by_text:
                found += by_line.around((file,), line)
        return list(dict.fromkeys(found)) if len(found) > 1 else found
