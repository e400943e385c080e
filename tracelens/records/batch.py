"""Many rows of one stream as columns. Each column says what the stream's method for one row says."""

from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np

from tracelens.index.arrays import FEW_ROWS, Integers
from tracelens.index.columns import UNSTAMPED
from tracelens.index.stream import Event, Stream
from tracelens.index.writers import Writer
from tracelens.lazy import unlocked_property
from tracelens.parsers.records import Level
from tracelens.parsers.text import DIGITS_ALIKE, decode, tidy
from tracelens.records.shapes import PADDED, Plan, plans_of
from tracelens.records.times import Times

# Small enough for its columns to stay in the processor's cache.
_BATCH_ROWS = 4096


class Batch:
    def __init__(self, stream: Stream, rows: Integers) -> None:
        """The rows are in file order."""
        self.stream, self.rows = stream, rows
        self.numbers: list[int] = rows.tolist()
        self.raw = stream.raw_rows(rows)
        self.times = Times(stream, rows)

    def __len__(self) -> int:
        return len(self.numbers)

    @unlocked_property
    def shapes(self) -> list[bytes]:
        """Each row's bytes, with 0 for every digit."""
        return list(map(bytes.translate, self.raw, repeat(DIGITS_ALIKE)))

    @unlocked_property
    def _read(self) -> tuple[list[str], list[Plan]]:
        stream, log_format = self.stream, self.stream.origin.format
        if log_format is None:
            texts = [tidy(decode(raw)).rstrip() for raw in self.raw]
            return texts, [Plan(message=text) for text in texts]
        texts = list(map(str.rstrip, map(bytes.decode, self.raw, repeat("latin-1"))))
        known = plans_of(stream.catalog, log_format)
        plans = list(map(known.by_shape.get, self.shapes))
        for at in np.flatnonzero(stream.index.kinds[self.rows] == UNSTAMPED).tolist():
            texts[at] = tidy(decode(self.raw[at])).rstrip()
            plans[at] = Plan(message=texts[at])
        for at in [at for at, plan in enumerate(plans) if plan is None]:
            plans[at] = known.find(self.shapes[at], self.raw[at])
            if plans[at] is None:
                texts[at] = tidy(decode(self.raw[at])).rstrip()
                plans[at] = self._plan_of_one(texts[at])
        return texts, plans  # type: ignore[return-value]

    def _plan_of_one(self, text: str) -> Plan:
        log_format = self.stream.origin.format
        parsed = log_format and self.stream.catalog.read(log_format, text)
        return Plan.of_one(*parsed) if parsed else Plan(message=text)

    @property
    def texts(self) -> list[str]:
        return self._read[0]

    @property
    def _pairs(self) -> Iterator[tuple[str, Plan]]:
        return zip(*self._read, strict=True)

    @unlocked_property
    def levels(self) -> list[Level | None]:
        """None for a row that is no record."""
        return [plan.level for plan in self._read[1]]

    @unlocked_property
    def digits(self) -> list[int]:
        """Of each stamp's fraction."""
        return [plan.digits for plan in self._read[1]]

    @unlocked_property
    def messages(self) -> list[str]:
        return [text[plan.message_at] if plan.message_at else plan.message for text, plan in self._pairs]

    @unlocked_property
    def hosts(self) -> list[str | None]:
        host = self.stream.host
        return [text[plan.host_at] if plan.host_at else plan.host or host for text, plan in self._pairs]

    @unlocked_property
    def daemons(self) -> list[str | None]:
        daemon = self.stream.daemon
        return [text[plan.daemon_at] if plan.daemon_at else plan.daemon or daemon for text, plan in self._pairs]

    @unlocked_property
    def writers(self) -> list[Writer]:
        stream, numbers = self.stream, self.stream.index.writer_numbers
        if numbers is None:
            return [stream.writer(0)] * len(self)
        own = numbers[self.rows].tolist()
        complete = {number: stream.complete_writer(stream.index.writers[number]) for number in set(own)}
        return list(map(complete.__getitem__, own))

    @unlocked_property
    def steps(self) -> list[str | None]:
        return [text[plan.step_at] if plan.step_at else plan.step for text, plan in self._pairs]

    @unlocked_property
    def pids(self) -> list[int | None]:
        pids = [(int(text[plan.pid_at]) if plan.pid_at else plan.pid) or None for text, plan in self._pairs]
        stream, banners = self.stream, self.stream.banners
        if banners and (lacking := [at for at, level in enumerate(self.levels) if level and not pids[at]]):
            rows = self.rows[lacking]
            if len(unread := banners.unread_around(stream, rows)) > FEW_ROWS:
                banners.read(stream, unread, Batch(stream, unread).messages)
            for at, pid in zip(
                lacking, banners.pids_at(stream, rows, [self.daemons[at] for at in lacking]), strict=True
            ):
                pids[at] = pid
        return pids

    @unlocked_property
    def jobs(self) -> list[tuple[str, ...]]:
        own = (self.stream.origin.job,) if self.stream.origin.job else ()
        jobs = [
            (plan.jobs or own)
            if not (places := plan.jobs_at)
            else (text[places[0]],)
            if len(places) == 1
            else tuple(dict.fromkeys(map(text.__getitem__, places)))
            for text, plan in self._pairs
        ]
        if any(plan.jobs_at for plan in self._read[1]) and PADDED.search(" ".join(chain.from_iterable(jobs))):
            for at in [at for at, ids in enumerate(jobs) if PADDED.search(" ".join(ids))]:
                jobs[at] = self._plan_of_one(self.texts[at]).jobs or own
        return jobs

    @unlocked_property
    def lines(self) -> list[int]:
        return self.stream.lines(self.rows)

    def events(self) -> list[Event | None]:
        name, format_name = self.stream.file.name, self.stream.format_name
        columns = self.lines, self.times.moments(self.digits), self.hosts, self.daemons, self.pids, self.levels
        return [
            level and Event(name, line, time, format_name, host, daemon, pid, level, jobs, message)
            for line, time, host, daemon, pid, level, jobs, message in zip(
                *columns, self.jobs, self.messages, strict=True
            )
        ]


def batches(stream: Stream, rows: Integers) -> Iterator[Batch]:
    return (Batch(stream, rows[start : start + _BATCH_ROWS]) for start in range(0, len(rows), _BATCH_ROWS))
