"""Text that lost its line breaks, with a blank in their place or nothing."""

import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

from tracelens.parsers.alternatives import Alternatives
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.fitting import Fit
from tracelens.parsers.patterns import lazy, needed_words
from tracelens.parsers.records import STAMP_REACH
from tracelens.parsers.recover.lines import PROSE_START, Line, fits_of
from tracelens.parsers.recover.quoted_stamps import is_quoted, record_of
from tracelens.parsers.recover.sieve import from_each, last_clocks, paragraphs_with, spliced, with_digits
from tracelens.parsers.stacks import LINE_START, TRIGGER

_Starts = dict[int, tuple[Fit, ...]]  # positions in a line at which records start
_Numbers = list[tuple[int, int]]  # positions in a joined line, and the lines of the file that start there
_CLOCK = lazy(r"\d:\d\d:\d\d|(?<!\d)1\d{9}(?:\.\d+)?[ \]]|\[ *\d+\.\d{6}\]")
# Where a stamp can begin. A digit may be the last of the message before it, when no blank was left.
_STAMP_START = lazy(r"(?=[\[<]|[IWEF]\d{4} |\d{1,4}[/.-]\d|\d{3} \(|\d{10}|[A-Z][a-zä]{2} |(?<= )[a-zéû]{3,5}\.? +\d)")
_QUOTES_A_TIME = lazy(r"(?:\b(?:touched|at|AT|since|until|started|time:|on|before|after)\s|[=\"'(/])$")
_LEFTOVER_QUOTING = lazy(r"(?:\s>+)+\s*$")
_AFTER_LOG = lazy(rf"(?<= )(?:{PROSE_START.pattern}(?=[a-z\[])|```|\*\*\* End of file|-{{10}})")
_FRAME_NUMBER = lazy(r"\[ ?\d+\] ?$")
_AFTER_FRAME = lazy(r"\[0x[0-9a-f ]{4,18}\] +(?=\S)")
# A line with this many headers in it is flattened, whatever else it looks like.
_MANY = 3
# A trace's lines are cut apart only in a line longer than any that a mailer would leave.
_LONG = 200
# A format's signature counts for a stamp if it stands within this many characters of it.
_HEADER = 56
_SETTLED = 50
_SHORTEST_DATE = 6
_MID_LINE = 30
_OF_SENTENCES = f"{string.ascii_letters} .,;!?'-".encode()
_TRACE_LINES = Alternatives(LINE_START.pattern)
_TRACE_WORDS = needed_words(TRIGGER.pattern)


def _start_before(
    text: str, clock: re.Match[str], covered: int, catalog: Catalog
) -> tuple[int, tuple[Fit, ...]] | None:
    # The earliest start that fits: "12/10 16:43" must not be read from its middle.
    for start in _STAMP_START.finditer(text, max(covered, clock.start() - 48), clock.end()):
        if start.start() > clock.start():
            break
        candidate = text[start.start() : start.start() + 400]
        if fits := tuple(fit for fit in catalog.fits(candidate) if not fit.is_weak and not fit.format.stamps_move):
            return start.start(), fits
    return None


def _record_starts(text: str, catalog: Catalog) -> Iterator[tuple[int, tuple[Fit, ...]]]:
    covered = lead = alike = 0
    last: tuple[str, tuple[Fit, ...]] = "", ()
    for clock in _CLOCK.finditer(text):
        # In kern.log, the kernel's own stamp follows syslog's header.
        if clock.start() < covered or text.endswith("kernel: ", 0, clock.start()):
            continue
        # In a long run of one log, the date that the last records began with begins the next.
        start = clock.start() - lead
        is_sequel = alike > _SETTLED and text.startswith(last[0], start) and not text.endswith(") ", 0, start)
        found = (start, last[1]) if is_sequel else _start_before(text, clock, covered, catalog)
        if found:
            yield found
            latest = text[found[0] : clock.start()], found[1]
            alike = alike + 1 if is_sequel or (latest == last and len(latest[0]) >= _SHORTEST_DATE) else 0
            covered, lead, last = clock.end(), clock.start() - found[0], latest


def _cuts_at_records(line: Line, record: Line | None, catalog: Catalog, in_document: bool) -> _Starts:
    text = line.text
    if len(text) < 30 or not _CLOCK.search(text, STAMP_REACH // 3 if line.fits else 0):
        return {}
    starts = {
        position: fits
        for position, fits in _record_starts(text, catalog)
        if position == 0 or not _QUOTES_A_TIME.search(text, max(0, position - 9), position) or not line.fits
    }
    starts = _unquoted(text, starts, record)
    if len(starts) >= _MANY:
        return starts
    if not in_document:
        return {}
    return {
        position: fits
        for position, fits in starts.items()
        if _is_distinctive(text[position : position + _HEADER], fits)
        and not _QUOTES_A_TIME.search(text, max(0, position - 9), position)
    }


def _unquoted(text: str, starts: _Starts, record: Line | None) -> _Starts:
    """`record` is the one that the text starts in."""
    formats = [None, *(fits[0].format for fits in starts.values()), None]
    kept = {}
    for number, (at, fits) in enumerate(starts.items()):
        before, own = text[max(0, at - _HEADER) : at], Line(text[at : at + STAMP_REACH], 0, fits=fits)
        is_after_a_colon = all(fit.format.is_quoted for fit in fits) and before.rstrip().endswith(":")
        # Several records of another format in a row are a log of their own.
        starts_a_log = record and record.fits[0].format is not fits[0].format is formats[number + 2]
        if not at or not (is_after_a_colon or (record and not starts_a_log and is_quoted(record, before, own))):
            kept[at], record = fits, own
    return kept


def _is_distinctive(text: str, fits: tuple[Fit, ...]) -> bool:
    """A date in a sentence is no record; a date with a daemon's header after it is."""
    return (
        any(fit.format.signature is None or fit.format.signature.search(text, 0, _HEADER) for fit in fits)
        or text[0] == "["
    )


def _is_only_words(text: str) -> bool:
    """It has too few digits and signs for several frames."""
    return len(text.encode(errors="replace").translate(None, _OF_SENTENCES)) < _MANY


def _cuts_at_traces(text: str, records: _Starts) -> list[int]:
    if len(text) < _LONG or _is_only_words(text) or not _TRACE_LINES.may_occur_in(text, _MANY):
        return []
    spans = [(0, len(text))]
    if len(records) > _SETTLED:
        between = pairwise([0, *records, len(text)])
        spans = [span for span in between if any(map(text[slice(*span)].__contains__, _TRACE_WORDS))]
    cuts = [
        match.start()
        for span in spans
        for match in LINE_START.finditer(text, *span)
        # A frame's number stays on its line.
        if "[0x" not in match[0] or not _FRAME_NUMBER.search(text, max(0, match.start() - 8), match.start())
    ]
    if len(cuts) < _MANY:
        return []
    if last_frame := _AFTER_FRAME.search(text, cuts[-1]):
        cuts.append(last_frame.end())
    return cuts


def _is_filled(line: Line) -> bool:
    return 0 < len(line.text.strip()) <= _LONG and not line.ends_record


def _refilled(paragraph: list[Line], catalog: Catalog) -> tuple[Line, _Numbers] | None:
    """A mailer may fill a flattened log into a paragraph, whose line breaks then mean nothing."""
    # More records start in the middle of a line than at its start.
    if not sum(bool(_CLOCK.search(line.text, _MID_LINE)) for line in paragraph) * 4 >= len(paragraph) > 1:
        return None
    text = " ".join(line.text for line in paragraph)
    positions = [0, *accumulate(len(line.text) + 1 for line in paragraph[:-1])]
    found = _unquoted(text, dict(_record_starts(text, catalog)), None)
    starts = {at for at in found if not _QUOTES_A_TIME.search(text, max(at - 9, 0), at)}
    inside = starts.difference(positions)
    if len(inside) < 2 or 2 * len(inside) < len(starts):
        return None
    return replace(paragraph[0], text=text), [(at, line.number) for at, line in zip(positions, paragraph, strict=True)]


def _refilled_paragraphs(
    lines: list[Line], clocks: dict[int, int], catalog: Catalog
) -> tuple[list[Line], dict[int, _Numbers]]:
    """The lines with each such paragraph as one, and its line numbers by its new index."""
    changes, numbers, saved = [], {}, 0
    for start, end in paragraphs_with(lines, (at for at, column in clocks.items() if column >= _MID_LINE), _is_filled):
        if refilled := _refilled(lines[start:end], catalog):
            changes.append((start, end, [refilled[0]]))
            numbers[start - saved] = refilled[1]
            saved += end - start - 1
    return spliced(lines, changes), numbers


def _fitted(lines: list[Line], catalog: Catalog) -> list[int]:
    """Sets `fits` in all lines, and gives the indices of those that start a record."""
    for line in [line for line in lines if line.fits]:
        fits_of(line, catalog)  # it may have changed since
    return [index for index in with_digits(lines) if fits_of(lines[index], catalog)]


def unflatten(lines: list[Line], clocks: dict[int, int], catalog: Catalog, in_document: bool) -> list[Line]:
    """Cut lines apart where records and frames start, and find out which lines start records.

    `clocks` is what last_clocks() gave for these lines, which may have lost prefixes since.
    """
    lines, numbers = _refilled_paragraphs(lines, clocks, catalog) if in_document else (lines, {})
    clocks = last_clocks(lines) if numbers else clocks
    stamped = _fitted(lines, catalog)
    long = [index for index, line in enumerate(lines) if len(line.text) >= _LONG]
    changes = []
    record: Line | None = None
    indices = from_each(sorted([*stamped, *clocks, *long]), len(lines), lambda: record)
    for index in indices:
        line = lines[index]
        record = record_of(line, record) if in_document or line.fits else None
        has_more_clocks = clocks.get(index, -1) >= (STAMP_REACH // 3 if line.fits else 0)
        records = _cuts_at_records(line, record, catalog, in_document) if has_more_clocks else {}
        cuts = list(records)
        if any(cuts) or not line.fits or (in_document and "Stack dump for process" in line.text):
            cuts += _cuts_at_traces(line.text, records)
        if any(cuts):
            pieces = _pieces(line, sorted({0, *cuts}), records | {0: line.fits}, numbers.get(index, []))
            changes.append((index, index + 1, list(pieces)))
    return spliced(lines, changes)


def _pieces(line: Line, cuts: list[int], records: _Starts, numbers: _Numbers) -> Iterator[Line]:
    for start, end in zip(cuts, [*cuts[1:], len(line.text)], strict=True):
        text = (
            _LEFTOVER_QUOTING.sub("", line.text[start:end]) if ">" in line.text[end - 3 : end] else line.text[start:end]
        )
        fits = records.get(start, ())
        if numbers:
            line = replace(line, number=numbers[bisect_right(numbers, (start, 1 << 62)) - 1][1])
        prose = _AFTER_LOG.search(text, _message_start(text, fits) + 1) if fits and end == len(line.text) else None
        # The margin keeps the line's own width, by which a wrap at its end is recognised.
        margin = line.margin + start if end == len(line.text) else 0
        own = text[: prose.start() if prose else None].rstrip()
        yield replace(line, text=own, fits=fits, fitted=None, margin=margin, ends_record=start > 0)
        if prose:
            yield replace(line, text=text[prose.start() :], fits=(), fitted=None, ends_record=True)


def _message_start(text: str, fits: tuple[Fit, ...]) -> int:
    parsed = fits[0].format.parse(text)
    return max(text.find(parsed[1].message[:40]), 0) if parsed else 0
