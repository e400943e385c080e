"""Records that differ only in their digits have their fields in the same places. A plan says where."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from operator import itemgetter

from tracelens.parsers.catalog import Catalog
from tracelens.parsers.records import Level, LogFormat, Record
from tracelens.parsers.stamps import Stamp
from tracelens.parsers.text import is_tidy

# Making a plan costs about as much as reading this many records one by one.
_WORTH_A_PLAN = 6
_MOST_SHAPES = 50_000
_LONGEST_SHAPE = 2000
_NUMBER = re.compile(r"\d+")
# "debug2" is a level, and "#012" a newline.
_ALWAYS_SIGNIFICANT = r"(?i:debug)\d|#\d{3}"
# A scheduler may print an id without the zeros that its log pads it with.
PADDED = re.compile(r"0(?<!\d0)\d")


@dataclass(slots=True)
class Plan:
    """Each field is a value, or else a place in the record's text."""

    level: Level | None = None  # None: it is no record
    digits: int = 0  # of the stamp's fraction
    message: str = ""
    host: str | None = None
    daemon: str | None = None
    pid: int | None = None
    step: str | None = None
    jobs: tuple[str, ...] = ()
    message_at: slice | None = None
    host_at: slice | None = None
    daemon_at: slice | None = None
    pid_at: slice | None = None
    step_at: slice | None = None
    jobs_at: tuple[slice, ...] = ()

    @classmethod
    def of_one(cls, stamp: Stamp, record: Record) -> "Plan":
        return cls(
            record.level, stamp.digits, record.message, record.host, record.daemon, record.pid, record.step, record.jobs
        )

    def record_in(self, text: str) -> Record:
        return Record(
            text[self.message_at] if self.message_at else self.message,
            text[self.host_at] if self.host_at else self.host,
            text[self.daemon_at] if self.daemon_at else self.daemon,
            int(text[self.pid_at]) if self.pid_at else self.pid,
            self.level,
            tuple(dict.fromkeys(text[place] for place in self.jobs_at)) or self.jobs,
            text[self.step_at] if self.step_at else self.step,
        )


def renumbered(text: str, kept: Sequence[range], cycle: int) -> str:
    """The text with other numbers of the same lengths. Those less than `cycle` apart differ, and none has a zero."""
    numbers = count()

    def other(found: re.Match[str]) -> str:
        if any(found.start() < span.stop and span.start < found.end() for span in kept):
            return found[0]
        turn, place = divmod(next(numbers), cycle)
        return f"{(place + cycle) % 9 + 1}{turn % 9 + 1}".ljust(len(found[0]), str(cycle))[: len(found[0])]

    return _NUMBER.sub(other, text)


def place_of(values: Sequence[str], texts: Sequence[str]) -> slice:
    """Where each text has its value. Raises LookupError unless that is just one place."""
    places, start = list[slice](), texts[0].find(values[0])
    while start >= 0 and len(places) < 2:
        if all(text.startswith(value, start) for text, value in zip(texts, values, strict=True)):
            places.append(slice(start, start + len(values[0])))
        start = texts[0].find(values[0], start + 1)
    if len(places) != 1 or len(set(map(len, values))) > 1:
        raise LookupError
    return places[0]


class Plans:
    """For one format. The format's own reading is the only one: a plan is what it does to some made-up numbers."""

    def __init__(self, catalog: Catalog, log_format: LogFormat) -> None:
        self._catalog, self._format = catalog, log_format
        self._significant = re.compile("|".join(filter(None, (_ALWAYS_SIGNIFICANT, log_format.significant_digits))))
        self.by_shape: dict[Hashable, Plan | None] = {}  # None where the shape has no plan
        self._significant_parts: dict[bytes, Callable[[bytes], object]] = {}
        self._sightings: Counter[Hashable] = Counter()

    def find(self, shape: bytes, raw: bytes) -> Plan | None:
        """For a record for which `by_shape` has none under its shape alone."""
        parts = self._significant_parts.get(shape)
        key = (shape, parts(raw)) if parts else shape
        if key in self.by_shape:
            return self.by_shape.get(key)
        if self._format.significant_digits is None or len(shape) > _LONGEST_SHAPE:
            return None
        if len(self._sightings) > _MOST_SHAPES:
            self._sightings.clear()
        self._sightings[key] += 1
        if self._sightings[key] < _WORTH_A_PLAN:
            return None
        if len(self.by_shape) + len(self._significant_parts) > _MOST_SHAPES:
            self.by_shape, self._significant_parts = {}, {}
        text = raw.decode("latin-1")
        spans = [range(*found.span()) for found in self._significant.finditer(text)]
        if spans and not parts:
            self._significant_parts[shape] = itemgetter(*(slice(span.start, span.stop) for span in spans))
            return None
        is_plain = is_tidy(raw.rstrip()) and b"#000" not in shape
        plan = self.by_shape[key] = self._plan(text.rstrip(), spans) if is_plain else None
        return plan

    def _plan(self, text: str, significant: list[range]) -> Plan | None:
        found = self._format.match_stamp(text + "\n")
        if found is None:
            return None
        kept = [range(found[0].end()), *significant]
        probes = [renumbered(text, kept, cycle) for cycle in (9, 8)]
        # A lone 0 often has a meaning of its own.
        with_zeros = re.sub(r"(?<!\d)\d(?!\d)", lambda digit: _unless_kept(digit, kept), probes[0])
        texts = [*probes, with_zeros, text]
        records = [parsed[1] for each in texts if (parsed := self._catalog.read(self._format, each))]
        if len(records) < len(texts):
            return None
        job_ids = self._catalog.system_of_record(self._format, records[0].daemon).job_ids
        try:
            plan = _plan_from(records[:2], probes, found[1].digits)
        except (LookupError, ValueError):
            return None
        pairs = zip(map(plan.record_in, texts), records, strict=True)
        holds = all(planned == read or PADDED.search(" ".join(planned.jobs)) for planned, read in pairs)
        # Whether a number is an id with several notations depends on its value.
        return plan if holds and not (job_ids and job_ids.spellings) else None


def _unless_kept(digit: re.Match[str], kept: Sequence[range]) -> str:
    return digit[0] if any(digit.start() in span for span in kept) else "0"


def _plan_from(records: Sequence[Record], texts: Sequence[str], digits: int) -> Plan:
    """Raises LookupError or ValueError."""
    plan = Plan(records[0].level, digits)
    for name in ("message", "host", "daemon", "pid", "step"):
        values = [getattr(record, name) for record in records]
        if values[0] is None or not _NUMBER.search(str(values[0])):
            setattr(plan, name, values[0])
        else:
            setattr(plan, f"{name}_at", place_of(list(map(str, values)), texts))
    plan.jobs_at = tuple(place_of(jobs, texts) for jobs in zip(*(record.jobs for record in records), strict=True))
    return plan


@lru_cache(maxsize=64)
def plans_of(catalog: Catalog, log_format: LogFormat) -> Plans:
    """A cluster's thousand logs of one format share their shapes."""
    return Plans(catalog, log_format)
