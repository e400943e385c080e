"""Facts in their place: who wrote them, when, and which process and job they are about."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from tracelens.index.arrays import Integers
from tracelens.index.matching import matches_in_row
from tracelens.index.moments import Moment
from tracelens.index.stream import Event, Row, Stream
from tracelens.parsers.recover.lines import is_prose
from tracelens.parsers.signatures import Kind, Match, SignalRole, Signature
from tracelens.parsers.stamps import CTIME_DATE, ISO_DATE, US_DATE, find_stamp
from tracelens.progress import Progress, Reporter, quietly
from tracelens.timeline.corpus import Corpus

# The default names of a job's output: Slurm's, and that of PBS and Grid Engine.
_JOB_OUTPUT = re.compile(
    r"(?:^|/)slurm-(\d+(?:_\d+)?)\.(?:out|err)$|\.[oe](\d+(?:\.\d+)?)$|(?:^|/)(\d+)\.[^/]+\.(?:OU|ER)$"
)
_BANNER_REACH = 256 << 10
_BANNERS_TRIED = 8
_REPORT_EVERY = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    fact: Match
    row: Row
    line: int
    time: Moment | None
    instant: int | None
    daemon: str | None  # the writer
    writer_pid: int | None
    host: str | None  # of the process in question, like the fields below
    pid: int | None
    program: str | None
    jobs: tuple[str, ...]  # its job first, then other ids of the same job
    sender: int | None

    @property
    def job(self) -> str | None:
        return self.jobs[0] if self.jobs else None

    @property
    def file(self) -> str:
        return self.row.stream.file.name


def job_of_file(name: str) -> str | None:
    found = _JOB_OUTPUT.search(name)
    return next(filter(None, found.groups())) if found else None


def jobs_of_row(corpus: Corpus, row: Row, event: Event | None) -> tuple[str, ...]:
    """Those that it names; else that of its file, or of its writer where that serves a single job."""
    stream, number = row
    if event is None or event.jobs:
        return event.jobs if event else tuple(filter(None, [job_of_file(stream.file.name)]))
    system = corpus.catalog.system_of_daemon(event.daemon or "")
    if banner := system and system.job_banners.get(event.daemon or ""):
        for above in islice(stream.rows_above_with(number, banner, _BANNER_REACH), _BANNERS_TRIED):
            if (start := stream.event(above)) and start.pid == event.pid:
                return start.jobs
    return ()


def _with_alias(job: str | None, record_jobs: tuple[str, ...]) -> tuple[str, ...]:
    """Slurm follows an array task's id with its real one."""
    has_alias = job is not None and re.search("[_+]", job) and record_jobs[:1] == (job,)
    return record_jobs[:2] if has_alias else (job,) if job else ()


def _stated_time(fact: Match) -> Moment | None:
    stamp = find_stamp(fact.values.get("when", ""), ISO_DATE, CTIME_DATE, US_DATE)
    return Moment(stamp.micros, stamp.digits, stamp.kind.utc_offset) if stamp else None


def _rules_triggered(corpus: Corpus, row: Row, kind: Kind | None = None) -> Iterator[Signature]:
    stream, number = row
    text = stream.text(number)
    if number + 1 < len(stream) and not stream.is_record(number) and not stream.is_record(number + 1):
        text += "\n" + stream.text(number + 1)
    return (rule for rule in corpus.catalog.rules_triggered(text) if kind in (None, rule.kind))


def _needs_fallback(corpus: Corpus, row: Row) -> bool:
    """Not where a person talks about a signal, nor where a rule of its own reads the line or one wrapped into it."""
    stream, number = row
    is_text = not stream.is_record(number)
    if is_text and is_prose(stream.text(number)):
        return False
    rows = [Row(stream, above) for above in range(max(number - 2 * is_text, 0), number + 1)]
    specific = ((rule, at) for at in rows for rule in _rules_triggered(corpus, at) if not rule.is_fallback)
    return not any(
        (fact.role or fact.rule.status) and (at == row or fact.is_wrapped)
        for rule, at in specific
        for fact in matches_in_row(stream, rule, at.number)
    )


def observe(corpus: Corpus, row: Row, rules: Iterable[Signature]) -> list[Observation]:
    stream, number = row
    facts = [fact for rule in rules for fact in matches_in_row(stream, rule, number)]
    if any(fact.rule.is_fallback for fact in facts) and not _needs_fallback(corpus, row):
        facts = [fact for fact in facts if not fact.rule.is_fallback]
    if not facts:
        return []
    if any(fact.signal and fact.signal.assumed for fact in facts) and (platform := corpus.platform(stream)):
        facts = [
            fact
            for rule in dict.fromkeys(fact.rule for fact in facts)
            for fact in matches_in_row(stream, rule, number, platform)
        ]
    event = stream.event(number)
    host, daemon = stream.writer(number)
    writer_pid = event.pid if event else None
    record_jobs = jobs_of_row(corpus, row, event)
    # A job's output lies on the host that it was submitted from.
    host = None if event is None and job_of_file(stream.file.name) else host
    observations = []
    for fact in sorted(facts, key=lambda fact: fact.position):
        system, own = corpus.catalog.system_of(fact.rule), fact.rule.about_writer
        job = system.job_id(fact.job) if fact.job else next(iter(record_jobs), fact.values.get("script_job"))
        observations.append(
            Observation(
                fact,
                row,
                line=stream.line(number),
                time=event.time if event else stream.moment(number) or _stated_time(fact),
                instant=stream.instant(number),
                daemon=daemon,
                writer_pid=writer_pid,
                host=fact.host or host,
                pid=fact.pid or (writer_pid if own or (daemon and fact.program == daemon) else None),
                program=system.program_name(fact.program) if fact.program else daemon if own else None,
                jobs=_with_alias(job, record_jobs),
                sender=fact.sender or (writer_pid if fact.role is SignalRole.SENT else None),
            )
        )
    return observations


def observe_hits(
    corpus: Corpus, stream: Stream, signature_rows: Mapping[Signature, Integers], report: Reporter = quietly
) -> Iterator[Observation]:
    """In file order."""
    by_row: dict[int, dict[Signature, None]] = {}
    for rule, rows in signature_rows.items():
        for row in rows.tolist():
            by_row.setdefault(row, {})[rule] = None
            # In wrapped text, the wording may start on the line above its trigger.
            if row and not stream.is_record(row) and not stream.is_record(row - 1):
                by_row.setdefault(row - 1, {})[rule] = None
    for done, row in enumerate(sorted(by_row), 1):
        if done % _REPORT_EVERY == 0:
            report(Progress(f"Reading {stream.file.name}", done, len(by_row)))
        yield from observe(corpus, Row(stream, row), by_row[row])


def observe_row(corpus: Corpus, row: Row, kind: Kind | None = None) -> list[Observation]:
    """Everything that any rule, or any of one kind, says about one row."""
    return observe(corpus, row, _rules_triggered(corpus, row, kind))
