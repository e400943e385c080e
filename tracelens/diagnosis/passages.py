"""The stretches of a job's output, a report or a daemon's log in which last words are looked for."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.entities import COMMAND_LENGTH, Subject
from tracelens.diagnosis.observations import Observation, is_output
from tracelens.diagnosis.relations import agree
from tracelens.hostlists import short_host
from tracelens.index.stream import Row, Stream
from tracelens.parsers.labels import without_rank_label
from tracelens.parsers.last_words.choosing import TextLine
from tracelens.parsers.last_words.forms import LONGEST_LINE, form_of
from tracelens.parsers.records import Level
from tracelens.parsers.recover.lines import is_prose
from tracelens.parsers.stamps import MINUTE, SECOND, Dating
from tracelens.parsers.text import decode, tidy
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.merge import rows_between

_ROWS_ABOVE = 400
# Standard output and standard error are not written in order.
_ROWS_BELOW = 40
_LONGEST_REPORT = 3000
_LONGEST_PASTED_LOG = 300
_TAIL_BYTES = 16 << 10
_TAIL_LINES = 100
_ONES = str.maketrans("023456789", "111111111")
_NO_OUTPUT = re.compile(
    r"\.(?:[chfF]|[ch]pp|cc|cxx|[fF]9[05]|py|pl|rb|js|R|jl|java|go|rs|c?sh|bash|sbatch|conf|cfg|ini|toml|ya?ml|json|xml|"
    r"csv|tsv|rst|patch|diff|in|inp)$|(?:^|/)(?:README|LICENSE|CHANGE|NEWS|Makefile)[^/]*$"
)
_REPORT_NAME = re.compile(r"\.(?:md|html?|eml|mbox)$")
_PAGE_NAME = re.compile(r"\.html?$")
_FIRST_PERSON = re.compile(r"\b(?:I|I'm|I've|[Mm]y|[Tt]hanks?|[Hh]ello|Hi|Dear)\b[ ,!]|^```")


@dataclass(frozen=True, slots=True)
class Passage:
    rows: Sequence[Row]
    lines: Sequence[TextLine]  # one for each row
    end: int  # the index at which the program gave up
    is_report: bool = False  # a person wrote it, and pasted into it
    daemon: str | None = None  # whose records these are


class Passages:
    def __init__(self, corpus: Corpus, observations: Sequence[Observation]) -> None:
        self._corpus = corpus
        self.texts: dict[BundleFile, list[Stream]] = defaultdict(list)
        self.outputs: dict[str, dict[BundleFile, None]] = defaultdict(dict)
        for stream in corpus.streams:
            # A name rules out only unstamped text, and never the one file that was given.
            is_ruled_out = len(corpus.files) > 1 and not stream.origin.format and _NO_OUTPUT.search(stream.file.name)
            if is_output(stream) and not stream.file.is_reference and not is_ruled_out:
                self.texts[stream.file].append(stream)
                if job := stream.job_of_output:
                    self.outputs[job][stream.file] = None
        self._observations = observations
        self._taken: dict[BundleFile, set[Row]] = {}

    @cached_property
    def _read(self) -> dict[BundleFile, list[Observation]]:
        by_file = defaultdict(list)
        for seen in self._observations:
            if seen.stack or seen.verdict or seen.match.signal:
                by_file[seen.row.stream.file].append(seen)
        return by_file

    def _taken_rows(self, file: BundleFile) -> set[Row]:
        if file not in self._taken:
            rows = self._taken[file] = set()
            for seen in self._read.get(file, ()):
                stream, first = seen.row
                rows.update(Row(stream, repeat.row) for repeat in seen.repeats)
                last = seen.stack.last_row if seen.stack else first + seen.match.lines.count("\n")
                # A flattened paste has the complaint in the same row as what a signature read.
                if len(stream.text(first)) <= LONGEST_LINE:
                    rows.update(Row(stream, row) for row in range(first, last + 1))
                if seen.stack and seen.stack.title_line:
                    below = range(last + 1, min(last + 5, len(stream)))
                    rows.update(Row(stream, row) for row in below if stream.line(row) <= seen.stack.title_line)
        return self._taken[file]

    def _line(self, row: Row) -> TextLine:
        stream, number = row
        text = without_rank_label(stream.message(number).partition("\n")[0][:LONGEST_LINE])
        is_taken = row in self._taken_rows(stream.file) or self._corpus.catalog.is_standard_text(text)
        if stream.level(number) in (Level.ERROR, Level.FATAL) and not re.search(
            r"(?i:^\W*(?:error|fatal)|\b(?:error|fatal):)|ERROR\b", text
        ):
            text = f"error: {text}"
        return TextLine(stream.line(number), text, is_taken, not is_output(stream))

    def _rows_near(self, file: BundleFile, stop: Row | None, above: int, below: int) -> tuple[list[Row], list[Row]]:
        """Those above `stop`, and those from it on. Without it, the file's last ones."""
        before, after = [], []
        for stream in self.texts.get(file, ()):
            if stop is None:
                at = len(stream)
            elif stop.stream is stream:
                at = stop.number  # a flattened paste has many rows in one line
            else:
                at = bisect_left(range(len(stream)), stop.stream.line(stop.number), key=stream.line)
            before += [Row(stream, row) for row in range(max(at - above, 0), at)]
            after += [Row(stream, row) for row in range(at, min(at + below, len(stream)))]
        for rows in (before, after):
            rows.sort(key=lambda row: row.stream.line(row.number))
        return before[-above:], after[:below]

    def _is_report(self, file: BundleFile) -> bool:
        streams = self.texts.get(file, [])
        if not streams or streams[0].job_of_output or sum(map(len, streams)) > _LONGEST_REPORT:
            return False
        if _REPORT_NAME.search(file.name):
            return True
        texts = (
            stream.text(row)[:LONGEST_LINE] for stream in streams for row in {*range(len(stream))[:20], len(stream) - 1}
        )
        return any(_FIRST_PERSON.search(text) and (is_prose(text) or text.startswith("```")) for text in texts)

    def around(self, file: BundleFile, stop: Row | None) -> Passage:
        is_report = self._is_report(file)
        reach = (_LONGEST_REPORT, _LONGEST_REPORT) if is_report else (_ROWS_ABOVE, _ROWS_BELOW)
        before, after = self._rows_near(file, stop, *reach)
        rows = [*before, *after]
        lines = list(map(self._line, rows))
        if is_report:
            lines = list(_with_fenced_blocks(lines))
        return Passage(rows, _without_title(lines) if _PAGE_NAME.search(file.name) else lines, len(before), is_report)

    def just_above(self, stop: Row, count: int) -> Passage:
        rows, _ = self._rows_near(stop.stream.file, stop, count, 0)
        return Passage(rows, list(map(self._line, rows)), len(rows), self._is_report(stop.stream.file))

    def may_complain(self, file: BundleFile) -> bool:
        """A quick look at the end of an output, which spares reading the rows of most healthy ones."""
        streams = self.texts[file]
        if streams[0].job_of_output is None or len(streams) > 1:
            return True
        content = streams[0].content
        with suppress(OSError):
            tail = tidy(decode(content.read(max(content.size - _TAIL_BYTES, 0), _TAIL_BYTES)))
            # A zero may make a line harmless, as in "0 errors", and no other digit matters.
            last_lines = list(filter(str.strip, tail.translate(_ONES).splitlines()))[-_TAIL_LINES:]
            return any(_has_a_form(line[:LONGEST_LINE]) for line in dict.fromkeys(reversed(last_lines)))
        return False

    def of_daemon(self, subject: Subject) -> Iterator[Passage]:
        """What it logged in the minute before it ended, in each log that it writes."""
        for stream in self._corpus.streams:
            writers = {each for each in map(stream.complete_writer, stream.writers_in_use) if _is_it(each, subject)}
            # A unit may have another name than its program.
            if stream.file in subject.lines and len(stream) <= _LONGEST_PASTED_LOG:
                writers |= {stream.writer(row) for row in range(len(stream)) if _has_its_pid(stream, row, subject)}
            if not writers:
                continue
            if subject.first is not None and stream.has_dating(Dating.FULL):
                numbers = rows_between(stream, subject.first - MINUTE, subject.first + SECOND)
            else:
                numbers = range(len(stream) if stream.file in subject.lines else 0)
            rows = [Row(stream, row) for row in numbers[-10 * _ROWS_ABOVE :] if stream.writer(row) in writers]
            if rows := rows[-_ROWS_ABOVE:]:
                yield Passage(rows, list(map(self._line, rows)), len(rows), daemon=stream.writer(rows[-1].number)[1])

    def pasted_logs(self) -> Iterator[Passage]:
        """The logs of a bundle that is one short file."""
        streams = self._corpus.streams
        if len({stream.file for stream in streams}) == 1 and sum(map(len, streams)) <= _LONGEST_PASTED_LOG:
            for stream in (stream for stream in streams if not is_output(stream)):
                rows = [Row(stream, row) for row in range(len(stream))]
                daemons = {stream.writer(row.number)[1] for row in rows}
                daemon = daemons.pop() if len(daemons) == 1 else None
                yield Passage(rows, list(map(self._line, rows)), len(rows), self._is_report(stream.file), daemon)


@lru_cache(maxsize=1 << 15)
def _has_a_form(line: str) -> bool:
    return form_of(without_rank_label(line)) is not None


def _with_fenced_blocks(lines: Iterable[TextLine]) -> Iterator[TextLine]:
    is_inside = False
    for line in lines:
        is_inside ^= line.text.count("```") % 2 == 1
        yield replace(line, is_pasted=True) if is_inside else line


def _without_title(lines: list[TextLine]) -> list[TextLine]:
    """A web page starts with its title, which is a person's words, and repeats it above each post."""
    title = lines[0].text if lines else ""
    return [replace(line, is_taken=True) if line.text.strip() in title else line for line in lines]


def _has_its_pid(stream: Stream, row: int, subject: Subject) -> bool:
    event = stream.event(row)
    return event is not None and event.pid in subject.pids


def _is_it(writer: tuple[str | None, str | None], subject: Subject) -> bool:
    host, daemon = writer
    hosts = {short_host(host)} if host else set()
    return daemon is not None and daemon[:COMMAND_LENGTH] in subject.programs and agree(hosts, subject.hosts)
