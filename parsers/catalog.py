"""All known systems together: whose a record is, and what it or a signal means."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

from tracelens.parsers.detection import Detector
from tracelens.parsers.failures.by_words import REASON_WORDS
from tracelens.parsers.failures.causes import CAUSE_RULES, LOOP_RULE, REVERSED_ORDER
from tracelens.parsers.failures.circumstances import CONTEXT_RULES
from tracelens.parsers.failures.culprits import RANK_RULE
from tracelens.parsers.failures.lifetimes import RESTART_RULE
from tracelens.parsers.failures.node_faults import SUSPICION_RULE
from tracelens.parsers.job_names import JobNames
from tracelens.parsers.patterns import needed_words, with_any_digits
from tracelens.parsers.records import Level, LogFormat, Record, level_of_message
from tracelens.parsers.signals import general_meaning
from tracelens.parsers.signatures import TEXT, Signature
from tracelens.parsers.stamps import Stamp
from tracelens.parsers.system import System
from tracelens.parsers.systems import SYSTEMS
from tracelens.parsers.text import ZEROS

_MOST_KEPT = 4096
_NO_SYSTEM = System(name="none")
_END_LENGTH = 5
_LONGEST_LOOKED_UP = 2000


class Catalog:
    def __init__(self, site_systems: Iterable[System] = ()) -> None:
        self.systems = (*site_systems, *SYSTEMS)
        self.formats = tuple(log_format for system in self.systems for log_format in system.formats)
        self.signatures = tuple(signature for system in self.systems for signature in system.signatures)
        self.stack_signatures = tuple(signature for system in self.systems for signature in system.stack_signatures)
        self.cause_rules = (*(rule for system in self.systems for rule in system.cause_rules), *CAUSE_RULES)
        self.context_rules = (*(rule for system in self.systems for rule in system.context_rules), *CONTEXT_RULES)
        self.reason_words = (*(words for system in self.systems for words in system.reason_words), *REASON_WORDS)
        self.loop_rule, self.reversed_order = LOOP_RULE, REVERSED_ORDER
        self.suspicion_rule = SUSPICION_RULE
        self.restart_rule, self.rank_rule = RESTART_RULE, RANK_RULE
        self.job_names = JobNames([system.job_ids for system in self.systems if system.job_ids])
        self.controllers = frozenset(daemon for system in self.systems for daemon in system.controllers)
        self.daemons_of_one_job = frozenset(daemon for system in self.systems for daemon in system.job_banners)
        self.declared_order = {each: number for number, each in enumerate((*self.signatures, *self.stack_signatures))}
        self._owners: dict[LogFormat | Signature, System] = {}
        for system in self.systems:
            self._owners |= dict.fromkeys((*system.formats, *system.signatures, *system.stack_signatures), system)
        self._daemon_systems: dict[str, System | None] = {}
        self.applies, self.is_launcher = lru_cache(_MOST_KEPT)(self._applies), lru_cache(_MOST_KEPT)(self._is_launcher)
        self.signal_meaning = lru_cache(_MOST_KEPT)(self._signal_meaning)
        self._daemon_of_name = lru_cache(_MOST_KEPT)(self._daemon_by_patterns)
        self._has_site_formats = any(system.is_site and system.formats for system in self.systems)
        detector = Detector(self.formats)
        self.fits, self.choose = detector.fits, detector.choose

    @cached_property
    def _trigger_words(self) -> list[tuple[str, Signature]]:
        return [(words, signature) for signature in self.signatures for words in needed_words(signature.trigger)]

    @cached_property
    def _trigger_words_by_end(self) -> dict[str, list[int]]:
        """Their numbers. Those that are too short to have such an end are under the empty one."""
        by_end: dict[str, list[int]] = {"": []}
        for number, (words, _) in enumerate(self._trigger_words):
            by_end.setdefault(words[-_END_LENGTH:] if len(words) >= _END_LENGTH else "", []).append(number)
        return by_end

    def _trigger_words_to_try(self, text: str) -> list[tuple[str, Signature]]:
        """A short text has far fewer pieces to look up than there are words to look for."""
        if len(text) > _LONGEST_LOOKED_UP:
            return self._trigger_words
        by_end, every = self._trigger_words_by_end, self._trigger_words
        ends = by_end.keys() & ["", *[text[at : at + _END_LENGTH] for at in range(len(text))]]
        return [every[number] for number in sorted([number for end in ends for number in by_end[end]])]

    def signatures_triggered(self, text: str) -> list[Signature]:
        possible = dict.fromkeys([signature for words, signature in self._trigger_words_to_try(text) if words in text])
        return [signature for signature in possible if signature.trigger_regex.search(text)]

    def system_of(self, part: LogFormat | Signature) -> System:
        return self._owners.get(part, _NO_SYSTEM)

    def daemon_of_file(self, path: str) -> str | None:
        # An array's outputs have one name but for its numbers, which only a site's pattern may care about.
        if not self._has_site_formats and self._daemon_of_name(path.translate(ZEROS)) is None:
            return None
        return self._daemon_of_name(path)

    def _daemon_by_patterns(self, path: str) -> str | None:
        return next(filter(None, (log_format.daemon_of_file(path) for log_format in self.formats)), None)

    def job_of_log(self, log_format: LogFormat, *headings: str) -> str | None:
        """Of a log that is one job's, by what stands above it or by its path."""
        job, job_ids = log_format.job_named_in(*headings), self.system_of(log_format).job_ids
        return job_ids.reported(job) if job and job_ids else job

    def system_of_record(self, log_format: LogFormat, daemon: str | None) -> System:
        """Inside syslog, that of the daemon."""
        return (daemon and self.system_of_daemon(daemon)) or self.system_of(log_format)

    def _applies(self, signature: Signature, log_format: LogFormat | None, daemon: str | None) -> bool:
        """Whether it may read a record of this format and daemon, or unstamped text."""
        if log_format is None:
            return not signature.formats or TEXT in signature.formats
        own, writers = self.system_of(signature), self.system_of_record(log_format, daemon)
        if own.job_ids and writers.job_ids and own is not writers:
            return False
        if not signature.formats or log_format.name in signature.formats:
            return True
        # A daemon's message means the same in syslog as in its own log.
        is_in_other_log = own is writers and own is not self.system_of(log_format)
        return is_in_other_log and own.job_ids is not None and signature.formats != (TEXT,)

    @cached_property
    def _standard_text(self) -> re.Pattern[str]:
        return re.compile("|".join(system.standard_text for system in self.systems if system.standard_text))

    def is_standard_text(self, line: str) -> bool:
        return self._may_be_standard_text(line.translate(ZEROS)) and self._standard_text.search(line) is not None

    @cached_property
    def _may_be_standard_text(self) -> Callable[[str], bool]:
        """By a line's shape, since a solver prints the same few lines over and over."""
        loose = re.compile(with_any_digits(self._standard_text.pattern))
        return lru_cache(maxsize=4096)(lambda shape: loose.search(shape) is not None)

    def _is_launcher(self, program: str) -> bool:
        return any(system.launchers and re.fullmatch(system.launchers, program) for system in self.systems)

    def system_of_daemon(self, daemon: str) -> System | None:
        if daemon not in self._daemon_systems:
            owners = (system for system in self.systems if system.daemons and re.fullmatch(system.daemons, daemon))
            self._daemon_systems[daemon] = next(owners, None)
        return self._daemon_systems[daemon]

    def read(self, log_format: LogFormat, text: str) -> tuple[Stamp, Record] | None:
        """A record with its level and jobs. Inside syslog, the daemon's own system knows the job ids."""
        parsed = log_format.parse(text)
        if parsed is None:
            return None
        stamp, record = parsed
        system = self.system_of_record(log_format, record.daemon)
        if system.syslog_form and system is not self.system_of(log_format):
            record = system.syslog_form.read(record)
        job_ids = system.job_ids
        named = job_ids.in_message(record.message) if job_ids else self._jobs_in_other(record)
        jobs = tuple(dict.fromkeys((*record.jobs, *named)))
        level = record.level or level_of_message(record.message) or Level.INFO
        return stamp, Record(record.message, record.host, record.daemon, record.pid, level, jobs, record.step)

    def level_marks(self, log_format: LogFormat) -> str | None:
        """A log that any daemon may write to has the daemons' marks too."""
        marks = [log_format.level_marks]
        if log_format.writer_key and not self.system_of(log_format).job_ids:
            marks += (system.syslog_form.level_marks for system in self.systems if system.syslog_form)
        return "|".join(filter(None, marks)) or None

    def _jobs_in_other(self, record: Record) -> list[str]:
        """The kernel knows a job only by its cgroup."""
        return self.job_names.in_cgroups(record.message) if record.daemon in (None, "kernel") else []

    def _signal_meaning(self, name: str | None, signature: Signature | None, target: str | None) -> str:
        """What the signal means to the program that gets it, which is "" for a job's process."""
        if signature and signature.meaning:
            return signature.meaning
        system = self.system_of_daemon(target) if target else signature and self.system_of(signature)
        for (daemons, signal), meaning in system.signal_meanings.items() if system else ():
            if signal == name and re.fullmatch(daemons, target or ""):
                return meaning
        return general_meaning(name)
