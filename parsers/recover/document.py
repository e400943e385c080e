"""Repairs a document (a ticket, a mail, a paste) and cuts it into streams of one format each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain

from tracelens.parsers.catalog import Catalog
from tracelens.parsers.detection import Choice
from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import LogFormat
from tracelens.parsers.recover.encodings import undo_bare_quoted_printable
from tracelens.parsers.recover.flattened import unflatten
from tracelens.parsers.recover.job_events import classic_job_events, indent_job_bodies, is_structured_job_log
from tracelens.parsers.recover.labelled import restore_labelled_lines
from tracelens.parsers.recover.lines import Line, fits_of, is_furniture, is_prose, numbered, plain_lines
from tracelens.parsers.recover.mail import is_mail, mail_sections
from tracelens.parsers.recover.markup import ENTITY, html_lines, is_escaped, is_html, undo_markdown, unescape
from tracelens.parsers.recover.prefixes import strip_prefixes
from tracelens.parsers.recover.quoting import unquote
from tracelens.parsers.recover.sieve import last_clocks
from tracelens.parsers.recover.spacing import drop_pager_prompts, single_space
from tracelens.parsers.recover.surroundings import Report, Surroundings
from tracelens.parsers.recover.wraps import unwrap, unwrap_traces
from tracelens.parsers.stacks import LINE_START
from tracelens.parsers.stamps import Stamp
from tracelens.parsers.text import is_tidy, tidy

# The format of a long run of records is chosen from this many.
_SAMPLE = 200
_HEAD = 65536
_TIDIED_AT_ONCE = 200
_HALF_A_FRAME = lazy(r"\S+\([\w+]*(?:\) ?(?:\[[0-9a-fx]*)?)?")


@dataclass(frozen=True, slots=True)
class Origin:
    """What is known of a stream apart from its own text."""

    format: LogFormat | None = None  # None: prose and other unstamped text
    host: str | None = None
    daemon: str | None = None
    job: str | None = None
    path: str | None = None  # of the file that it was copied from
    sent: Stamp | None = None  # the date of the mail around it
    doubt: str | None = None
    was_reversed: bool = False  # the file has its newest record first


@dataclass(slots=True)
class Part:
    origin: Origin
    lines: list[str] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)

    def add(self, lines: list[Line]) -> None:
        self.lines += [line.text for line in lines]
        self.line_numbers += [line.number for line in lines]


@dataclass(frozen=True, slots=True)
class Document:
    parts: list[Part]
    changed: bool
    has_prose: bool

    @property
    def logs(self) -> list[Part]:
        return [part for part in self.parts if part.origin.format]

    @property
    def is_clean_log(self) -> bool:
        """One log that needed no repair, perhaps with stray lines in it."""
        stands_alone = not self.has_prose or len(self.parts) == 1
        return not self.changed and stands_alone and len({part.origin.format for part in self.logs}) == 1


def recover(text: str, path: str, catalog: Catalog, forced: tuple[LogFormat, ...] = ()) -> Document:
    written, numbers = plain_lines(text)
    if is_mail(text[:_HEAD]):
        sections = (_repaired(_unquoted(lines), catalog, in_document=True) for lines in mail_sections(written, numbers))
        lines = list(chain.from_iterable(sections))
        return Document(_cut(lines, path, catalog, forced), changed=True, has_prose=True)
    if is_structured_job_log(text[:_HEAD]):
        lines = classic_job_events(numbered(written, numbers))
    elif is_html(text):
        lines = html_lines(numbered(written, numbers))
    else:
        lines = undo_bare_quoted_printable(numbered(written, numbers))
        if (is_escaped(text) and not _is_named_log(path, catalog)) or (
            ENTITY.search(text) and _is_document(lines, path, catalog)
        ):
            for line in lines:
                line.text = unescape(line.text)
    lines = _unquoted(lines)
    in_document = len(lines) != len(numbers) or _is_document(lines, path, catalog)
    lines = _repaired(lines, catalog, in_document, catalog.job_names.of_output(path) is not None)
    unchanged = len(lines) == len(numbers) and [line.text for line in lines] == written.split("\n")[:-1]
    return Document(_cut(lines, path, catalog, forced), not unchanged, in_document)


def _unquoted(lines: list[Line]) -> list[Line]:
    _tidy(lines)
    unquote(lines)
    return lines


def _repaired(lines: list[Line], catalog: Catalog, in_document: bool, is_output: bool = False) -> list[Line]:
    lines = drop_pager_prompts(lines)
    if in_document:
        lines = undo_markdown(lines)
    lines = restore_labelled_lines(single_space(lines), catalog, in_document)
    clocks = last_clocks(lines)
    strip_prefixes(lines, clocks, catalog)
    indent_job_bodies(lines)
    unquote(lines)
    lines = unwrap(unflatten(lines, clocks, catalog, in_document), catalog, in_document, is_output)
    return unwrap_traces(lines)


def _tidy(lines: list[Line]) -> None:
    for start in range(0, len(lines), _TIDIED_AT_ONCE):
        batch = lines[start : start + _TIDIED_AT_ONCE]
        # Few batches have anything to tidy, and one look at a batch is cheaper than one at each line.
        signs = "\n".join([line.text for line in batch]).encode("ascii", "ignore")
        for line in [line for line in batch if not line.text.isascii()] if is_tidy(signs) else batch:
            line.text = tidy(line.text)


def _is_named_log(path: str, catalog: Catalog) -> bool:
    return catalog.daemon_of_file(path) is not None and not path.endswith((".txt", ".md"))


def _is_document(lines: list[Line], path: str, catalog: Catalog) -> bool:
    """Whether a person put this together. A log starts with a record, or is named as its daemon names it."""
    if any(line.margin for line in lines):
        return True
    if _is_named_log(path, catalog):
        return False
    first = next((line for line in lines if line.text.strip()), None)
    if first is None or not catalog.fits(first.text):
        return True
    return len(lines) == 1 or any(is_prose(line.text) and not fits_of(line, catalog) for line in lines)


def _family(line: Line) -> tuple[object, ...]:
    """Equal for records that can be in one log."""
    surest = line.fits[0]
    if surest.needs_evidence:
        surest = next((fit for fit in line.fits if not fit.needs_evidence), surest)
    # Which of several formats a bare stamp belongs to is settled for the whole run.
    return surest.format, line.host, line.path


def _runs(lines: list[Line]) -> Iterator[tuple[int, int]]:
    """Ranges of lines that are one log: its records, their further lines, and the dumps between them."""
    end = 0
    for start in [index for index, line in enumerate(lines) if line.fits]:
        if start >= end:
            end = _end_of_run(lines, start)
            yield start, end


def _end_of_run(lines: list[Line], start: int) -> int:
    first, family, last = lines[start], _family(lines[start]), start
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if not line.fits and not line.text.strip():
            continue
        is_tail = not line.fits and index == last + 1 and not lines[last].fits and _may_be_a_tail(line)
        if not (_family(line) == family if line.fits else is_tail or _belongs(line, first)):
            break
        last = index
    return last + 1


def _may_be_a_tail(line: Line) -> bool:
    """Of a wrapped line of a dump."""
    return not (line.ends_record or is_prose(line.text) or is_furniture(line.text))


def _belongs(line: Line, record: Line) -> bool:
    # A daemon dumps its stack into its log; a debugger's trace is something the reporter added.
    is_dump = (LINE_START.match(line.text) or _HALF_A_FRAME.fullmatch(line.text)) and not line.text.startswith(
        ("#", "(gdb)", "Thread", "Program", "[")
    )
    return bool(is_dump) or (record.fits[0].format.continues(line.text) and not is_prose(line.text.strip()))


def _cut(lines: list[Line], path: str, catalog: Catalog, forced: tuple[LogFormat, ...]) -> list[Part]:
    report = Report(lines)
    prose = Part(Origin())
    parts = {prose.origin: prose}
    previous_end, previous, around = 0, Origin(), Surroundings()
    # clush interleaves its hosts, so the same few logs take turns line by line.
    adjacent: dict[object, Origin] = {}

    def add(origin: Origin, start: int, end: int) -> None:
        parts.setdefault(replace(origin, doubt=None) if origin.doubt else origin, Part(origin)).add(lines[start:end])

    for start, end in _runs(lines):
        first = lines[start]
        adjacent = adjacent if start == previous_end else {}
        if _family(first) in adjacent:
            add(adjacent[_family(first)], start, end)
            previous_end = end
            continue
        around = around if start == previous_end and start else report.around(start, previous_end)
        records = [line for line in lines[start : min(end, start + _SAMPLE)] if line.fits]
        sample = [line.text for line in records]
        choice = _choose(records, [first.path or "", around.introduction, path], previous, catalog, forced)
        if choice is None:
            continue
        headed_job = catalog.job_of_log(choice.format, around.introduction, first.path or "", around.path or "", path)
        origin = Origin(
            choice.format,
            host=first.host or around.host,
            daemon=_daemon(choice.format, sample, first.path or "", around.introduction),
            job=around.job if choice.format.name == "pbs" else headed_job,
            path=first.path or around.path,
            sent=around.sent,
            doubt=choice.doubt,
        )
        # After a snip mark or a stray line, the same log goes on.
        if choice.format is previous.format and start - previous_end <= 2 and not is_prose(around.introduction):
            same_daemon = origin.daemon in (None, previous.daemon) and origin.sent == previous.sent
            origin = previous if same_daemon and not origin.path and not origin.host and not origin.job else origin
        prose.add(lines[previous_end:start])
        prose.add([Line("", first.number)])
        add(origin, start, end)
        previous_end, previous, adjacent[_family(first)] = end, origin, origin
    prose.add(lines[previous_end:])
    return [part for part in parts.values() if any(line.strip() for line in part.lines)]


def _choose(
    records: list[Line], names: list[str], previous: Origin, catalog: Catalog, forced: tuple[LogFormat, ...]
) -> Choice | None:
    sample = [line.text for line in records]
    known = [line.fits if line.fitted else catalog.fits(line.text) for line in records]
    if forced and any(log_format.match_stamp(sample[0] + "\n") for log_format in forced):
        return catalog.choose(sample, "", forced, known)
    choice = catalog.choose(sample, "", known=known)
    if choice and not choice.doubt and not choice.format.loose:
        return choice
    for name in filter(None, (*names[:1], *_words(names[1]), *names[2:])):
        named = catalog.choose(sample, name, known=known) if catalog.daemon_of_file(name) else None
        if named and named.format.daemon_of_file(name):
            return named
    if previous.format and not previous.doubt and previous.format.match_stamp(sample[0] + "\n"):
        return Choice(previous.format)
    return choice


def _words(introduction: str) -> list[str]:
    """The words above a pasted log, nearest first; one of them may be its file's name."""
    return [word.strip(".,:;") for word in reversed(re.findall(r"[\w./-]+", introduction)[-40:])]


def _daemon(log_format: LogFormat, sample: list[str], grep_path: str, introduction: str) -> str | None:
    if daemon := log_format.daemon_of_file(grep_path) or log_format.daemon_of_text("\n".join(sample)):
        return daemon
    words = _words(introduction) if log_format.file_daemons else []
    return next(filter(None, (_daemon_of_word(log_format, word) for word in words)), None)


@lru_cache(maxsize=4096)
def _daemon_of_word(log_format: LogFormat, word: str) -> str | None:
    return log_format.daemon_of_file(word)
