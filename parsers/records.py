"""What a log format consists of."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from tracelens.parsers.patterns import multiline, needed_words
from tracelens.parsers.stamps import Stamp, read_stamp


class Level(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"
    FATAL = "fatal"


@dataclass(frozen=True, slots=True)
class Record:
    """What a record's own text says; the file and the bundle may know more."""

    message: str
    host: str | None = None
    daemon: str | None = None
    pid: int | None = None
    level: Level | None = None
    jobs: tuple[str, ...] = ()
    step: str | None = None  # of the job that its writer serves


@dataclass(frozen=True, slots=True)
class WriterKey:
    """The bytes after the stamp that settle a record's host and daemon: up to the nth stop, or a fixed few.

    In JSON they are the values of some fields. With none of these, every record is parsed for them.
    """

    stops: bytes = b""
    nth: int = 1
    width: int = 0
    fields: tuple[bytes, ...] = ()


Fields = Mapping[str, str | None]
# No stamp reaches further into its line, unless the format says that its stamps move.
STAMP_REACH = 96


def plain_record(fields: Fields, message: str) -> Record:
    """A record from header groups named host, daemon, pid and level."""
    daemon, pid = fields.get("daemon"), fields.get("pid")
    return Record(
        message,
        host=fields.get("host") or None,
        daemon=daemon.rpartition("/")[2].lower() if daemon else None,
        pid=int(pid) if pid and re.fullmatch(r"[0-9]{1,10}", pid) else None,
        level=level_named(fields.get("level")),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class LogFormat:
    """A line starts a record if it starts with a valid stamp. The header then only has to fit for detection."""

    name: str
    stamps: tuple[re.Pattern[str], ...] = ()
    # Stamps that other software writes too. They count only where the signature or the file name agrees.
    shared_stamps: tuple[re.Pattern[str], ...] = ()
    signature: re.Pattern[str] | None = None
    proof: re.Pattern[str] | None = None  # text that settles it for this format, whatever the file's name says
    header: re.Pattern[str] = re.compile("")
    read: Callable[[Fields, str], Record] = plain_record
    is_quoted: bool = False  # other logs quote its records, stamp and all
    loose: bool = False  # little more than a stamp, which a sentence could start with too
    stamps_move: bool = False  # the stamp has no fixed columns, so each line takes the slow path
    micros_field: bytes = b""  # in JSON, the field that has the stamp as microseconds since 1970
    stamps_are_padded: bool = False  # a record may start with blanks
    is_table: bool = False  # its records are rows of an accounting table
    is_often_reversed: bool = False  # the tool that prints it has an option for newest first
    writer_key: WriterKey | None = None  # None: one host and one daemon per file
    continuation: re.Pattern[str] | None = None  # further lines of a record, besides indented ones
    indentation_continues: bool = True
    level_marks: str | None = None  # regex for all that can set a record's level, besides a word such as "error"
    # Regex for the places where a digit's value changes how a record is read; it may not depend on those values itself.
    # Records that are alike but for other digits are read by one plan. None: each is read by itself.
    significant_digits: str | None = None
    daemon: str | None = None
    is_any_programs: bool = False  # no daemon's own: a job may write it into its output
    is_about_other_hosts: bool = False  # its jobs did not run where it is written
    # For a log of one job that does not name it: regexes that find `job` in the text above it, or in its path.
    job_headings: tuple[str, ...] = ()
    file_daemons: Mapping[str, str] = field(default_factory=dict)  # regex on the path -> daemon
    text_daemons: Mapping[str, str] = field(default_factory=dict)  # regex on the text -> daemon, best first
    samples: Mapping[str, Mapping[str, object]] = field(default_factory=dict)  # line -> what it must read as

    def match_stamp(self, line: str) -> tuple[re.Match[str], Stamp] | None:
        for pattern in self.stamps + self.shared_stamps:
            if (match := pattern.match(line)) and (stamp := read_stamp(match)):
                return match, stamp
        return None

    def stamp_may_start_with(self, text: str) -> bool:
        import regex  # `re` has no partial match, and few bundles need one

        patterns = self.stamps + self.shared_stamps
        return any(regex.match(each.pattern, text, regex.ASCII, partial=True) for each in patterns)

    def parse(self, text: str) -> tuple[Stamp, Record] | None:
        """Read a whole record, further lines included."""
        found = self.match_stamp(text + "\n")
        if found is None:
            return None
        stamp_match, stamp = found
        fields, rest = stamp_match.groupdict(), text if self.stamps_move else text[stamp_match.end() :]
        if header := self.header.match(rest):
            fields, rest = fields | header.groupdict(), rest[header.end() :]
        return stamp, self.read(fields, rest.strip())

    def continues(self, line: str) -> bool:
        if self.indentation_continues and line[:1] in (" ", "\t"):
            return True
        return bool(self.continuation and self.continuation.match(line))

    def job_named_in(self, *texts: str) -> str | None:
        matches = (multiline(pattern).search(text) for text in texts for pattern in self.job_headings)
        return next((match["job"] for match in matches if match), None)

    def daemon_of_file(self, path: str) -> str | None:
        return _first_named(self.file_daemons, self.file_daemons, path)

    def daemon_of_text(self, text: str) -> str | None:
        present = (pattern for pattern in self.text_daemons if any(map(text.__contains__, needed_words(pattern))))
        return _first_named(self.text_daemons, present, text)


def _first_named(daemons: Mapping[str, str], patterns: Iterable[str], text: str) -> str | None:
    for pattern in patterns:
        if match := multiline(pattern).search(text):
            return (match[1] if daemons[pattern] == r"\1" else daemons[pattern]).lower()
    return None


LEVEL_WORDS = {
    Level.DEBUG: ("debug", "trace", "verbose", "debug1", "debug2", "debug3", "debug4", "debug5"),
    Level.INFO: ("info", "notice", "note"),
    Level.WARNING: ("warn", "warning", "alert"),
    Level.ERROR: ("err", "error", "severe"),
    Level.FATAL: ("fatal", "crit", "critical", "emerg", "panic"),
}
_LEVELS = {word: level for level, words in LEVEL_WORDS.items() for word in words}
_SEVERITIES = (*[Level.FATAL] * 3, Level.ERROR, Level.WARNING, Level.INFO, Level.INFO, Level.DEBUG)
PRIORITIES = {Level.FATAL: 2, Level.ERROR: 3, Level.WARNING: 4, Level.INFO: 6, Level.DEBUG: 7}
# The second form is a module's name, as in "broker.err[0]: ", perhaps after the user and the instance.
_BEFORE_A_LEVEL = r"(?:(?:[\w./()-]{1,60}: ){0,2}?[\[<]?(?:LOG_)?|(?:\S{1,32} )??[\w-]{1,60}\.(?=[a-z]+\[\d+\]: ))"
# No part of these may depend on digits, since records that differ only in them are taken to have one level.
_FILE_NAME = r"""(?:["']?[/~][^:\n]*\.\d*[a-z]\w*["']?|[^\s/]*/\S*|[^\s.]*\.[\d.]*[a-z]\S*)"""
# As in "Error file: job.err", "Error log is /tmp/x" or "error = job.err", with nothing after it.
_NAMES_AN_ERROR_FILE = (
    r"(?i:err(?:or)?(?:"
    r" (?:file ?name|file|path|dir|directory) *[:=] *\S*"
    r"|(?: (?:log|output|stream|file|path|dir|directory|name|logfile|filename)){1,3}"
    rf"(?: *[:=] *| is | set to ){_FILE_NAME}"
    rf"| += *{_FILE_NAME}"
    r"|/\S*"
    r")[ \t]*(?:\n|$))"
)
_LEADING_LEVEL = re.compile(rf"{_BEFORE_A_LEVEL}(?!{_NAMES_AN_ERROR_FILE})(?i:({'|'.join(_LEVELS)}))\b(?![-=.])")


def level_named(word: str | None) -> Level | None:
    return _LEVELS.get(word.lower()) if word else None


def level_of_priority(priority: int) -> Level:
    """From a syslog priority or severity."""
    return _SEVERITIES[priority % 8]


def level_of_message(message: str) -> Level | None:
    """The level that a message opens with, perhaps after a slot or function name."""
    match = _LEADING_LEVEL.match(message)
    return level_named(match[1]) if match else None
