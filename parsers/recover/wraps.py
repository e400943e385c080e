"""Joins records that a mailer or a terminal broke over several lines.

Nothing marks such a break, so it is inferred for a whole block of records at once: a wrapper leaves lines that stop
just short of one width, each followed by a line that has no stamp.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from tracelens.parsers.alternatives import Alternatives
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.labels import without_rank_label
from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line, is_furniture, is_prose
from tracelens.parsers.recover.quoted_stamps import is_quoted, record_of
from tracelens.parsers.recover.sieve import from_each, spliced, without
from tracelens.parsers.stacks import LINE_START, TRIGGER

_NARROWEST = 60
_MAIL_WIDTH = 82
_TERMINAL_WIDTH = 80
_WIDEST_TERMINAL = 132
# Names were often replaced and blanks squeezed after the wrapping, so a full line may fall this much short.
_SLACK = 14
_LONGEST_TAIL = 60  # lines of one wrapped record
_DATE_ALONE = lazy(r"\[?\d{1,4}[/-]\d\d[/-]\d{2,4}(?:[ T][\d:.]*)?")  # a record that was cut short
_HALF_A_HEADER = lazy(r"\[?\d+[/-]\d|\w{3} +\d")
_TRIGGERS = Alternatives(TRIGGER.pattern)


@dataclass(frozen=True, slots=True)
class _Wrap:
    width: int
    cuts_words: bool  # a terminal breaks at the last column, a mailer at a blank
    proven: bool


def glue(before: str, after: str, *, was_full: bool = True) -> str:
    """What stood between two halves of a line: one blank, or nothing inside a token."""
    last = before.rpartition(" ")[2]
    if not last or not after or after[0] == " ":
        return " "
    if re.search(r"[\w.][/-]$", last) and re.match(r"[\w.]", after) and ("/" in last or last[-1] == "-"):
        return ""
    # A mailer would have kept the next word on a line this short, so something else cut the path.
    continues_path = "/" in last and "/" in after.partition(" ")[0][1:] and after[0] != "/"
    return "" if continues_path and not was_full else " "


def unwrap(lines: list[Line], catalog: Catalog, in_document: bool, is_output: bool) -> list[Line]:
    lines = without(lines, _joined_to_half_headers(lines, catalog))
    lines = without(lines, _joined_quoted_stamps(lines)) if in_document else lines
    return spliced(lines, _unwrapped_blocks(lines, in_document, is_output))


def _unwrapped_blocks(lines: list[Line], in_document: bool, is_output: bool) -> Iterator[tuple[int, int, list[Line]]]:
    end = 0
    for start in [index for index, line in enumerate(lines) if line.fits]:
        if start < end:
            continue
        records = _block_at(lines, start)
        end = start + sum(map(len, records))
        if end - start > len(records) and (wrap := _wrap_of(records, in_document)):
            # In a job's own file, what stands between a program's records is what it printed.
            if is_output and all(fit.is_weak for fit in records[0][0].fits) and not wrap.cuts_words:
                continue
            yield start, end, [line for each in records for line in _joined(each, wrap, is_last=each is records[-1])]


def _starts_a_trace_line(line: Line) -> bool:
    return bool(LINE_START.match(without_rank_label(line.text).lstrip()))


def _breaks(lines: list[Line], indices: Iterable[int]) -> list[tuple[Line, Line]]:
    """Those of these lines that are a trace's, each with the line below it, where that may be its tail."""
    pairs = ((lines[index], lines[index + 1]) for index in indices if index + 1 < len(lines))
    return [
        (above, below)
        for above, below in pairs
        if below.text[:1].strip()
        and not below.fits
        and _starts_a_trace_line(above)
        and not _starts_a_trace_line(below)
        and not is_prose(below.text)
    ]


def unwrap_traces(lines: list[Line]) -> list[Line]:
    """The dialects cope with a break at a blank. One at a terminal's last column can fall inside any token."""
    wide = sorted((line for line in lines if len(line.text) >= _TERMINAL_WIDTH), key=lambda line: -len(line.text))
    width = next((len(line.text) for line in wide if _starts_a_trace_line(line)), None)
    if width is None:
        return lines
    at_edge = _breaks(lines, [index for index, line in enumerate(lines) if len(line.text) == width])
    if not _cuts_words(at_edge, width) or 2 * len(at_edge) < len(_breaks(lines, range(len(lines)))):
        return lines
    if not _TRIGGERS.may_occur_in("\n".join(line.text for line in lines if not line.fits)):
        return lines
    result: list[Line] = []
    goes_on = False
    for line in lines:
        is_start = (goes_on or len(line.text) == width) and _starts_a_trace_line(line)
        joins = goes_on and not is_start and not line.fits and bool(line.text)
        goes_on = len(line.text) == width and (is_start or joins)
        if joins:
            result[-1].text += line.text
        else:
            result.append(line)
    return result


def _joined_to_half_headers(lines: list[Line], catalog: Catalog) -> Iterator[int]:
    """A line that is the start of a header, and makes a record together with the next, was wrapped for certain.

    Gives the index of each line that it has joined to the one above.
    """
    match, joined = _HALF_A_HEADER.match, -1
    for index in [index for index, line in enumerate(lines[:-1]) if line.text and match(line.text)]:
        above, line = lines[index], lines[index + 1]
        if index == joined or line.fits or not line.text or not _may_be_half_a_header(above):
            continue
        for between in (" ", ""):
            fits = catalog.fits(above.text.rstrip() + between + line.text)
            if any(not fit.is_weak for fit in fits):
                # The margin keeps the width of the last physical line.
                above.text = above.text.rstrip() + between + line.text
                above.fits, above.margin = fits, line.width - len(above.text)
                joined = index + 1
                yield joined
                break


def _joined_quoted_stamps(lines: list[Line]) -> Iterator[int]:
    """A wrap may move a stamp that a record quotes to the start of a line. Gives the index of each that it joins."""
    record: Line | None = None
    above = Line("", 0)
    stamped = [index for index, line in enumerate(lines) if line.fits]
    indices = from_each(stamped, len(lines), lambda: record)
    for index in indices:
        line = lines[index]
        if record and line.fits and not line.ends_record and _is_pushed_down(record, above, line):
            # Another log that is pasted straight under this one goes on in its own format.
            following = next((each.fits for each in lines[index + 1 : index + _LONGEST_TAIL] if each.fits), ())
            if not following or following[0].format is record.fits[0].format or above.text.endswith(":"):
                above.text = f"{above.text.rstrip()} {line.text}"
                above.margin = line.width - len(above.text)
                yield index
                continue
        record, above = record_of(line, record), line


def _is_pushed_down(record: Line, above: Line, line: Line) -> bool:
    return above.width <= _MAIL_WIDTH and is_quoted(record, above.text, line) and _reach(above, line) > _NARROWEST


def _may_be_half_a_header(line: Line) -> bool:
    return len(line.text) <= 140 and all(fit.is_weak for fit in line.fits)


def _block_at(lines: list[Line], start: int) -> list[list[Line]]:
    """Records that follow each other, each with the unstamped lines directly under it."""
    records = [[lines[start]]]
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if line.fits:
            records.append([line])
        elif _ends_block(line, records[-1]):
            break
        else:
            records[-1].append(line)
    return records


def _ends_block(line: Line, record: list[Line]) -> bool:
    text = line.text
    if not text.strip() or line.ends_record or len(record) > _LONGEST_TAIL or (line.path, line.host) != (None, None):
        return not (text.strip() and record[0].fits[0].format.continues(text) and not line.ends_record)
    if record[0].fits[0].format.continues(text):
        return False
    # A reply's mailer wraps quoted lines again and leaves the tail with less quoting.
    if line.quote_depth > record[0].quote_depth or (line.quote_depth < record[0].quote_depth and is_prose(text)):
        return True
    # A banner's row of stars looks like furniture, wherever it was broken.
    is_banner = is_furniture(text) and (record[-1].text.endswith(text[0] * 3) or _is_bare_header(record))
    return (is_furniture(text) and not is_banner) or bool(LINE_START.match(text) or _DATE_ALONE.fullmatch(text))


def _is_bare_header(record: list[Line]) -> bool:
    parsed = record[0].fits[0].format.parse(record[0].text)
    return len(record) == 1 and parsed is not None and not parsed[1].message


def _reach(above: Line, below: Line) -> int:
    """How wide the upper line would be with the first word of the lower."""
    return above.margin + len(above.text.rstrip()) + 1 + len(below.text.lstrip().partition(" ")[0])


def _wrap_of(records: list[list[Line]], in_document: bool) -> _Wrap | None:
    breaks = [
        (above, below)
        for record in records
        for above, below in pairwise(record)
        if not record[0].fits[0].format.continues(below.text) and not is_prose(below.text)
    ]
    if not breaks:
        return None
    own_lines = [line for record in records[:-1] for line in record] + records[-1][:1]
    widest = max(line.width for line in own_lines)
    # Ranks print one long line each, with other text below it, which only looks like a wrap.
    if widest > _WIDEST_TERMINAL and records[0][0].fits[0].format.is_any_programs:
        return None
    common, count = Counter(above.width for above, _ in breaks).most_common(1)[0]
    if common == widest >= _NARROWEST and count >= max(2, 0.8 * len(breaks)):
        return _Wrap(common, cuts_words=_cuts_words(breaks, common), proven=True)
    # A single word that is longer than the width stays whole.
    width = max((line.margin + len(line.text.rstrip()) for line in own_lines if " " in line.text.strip()), default=0)
    full = sum(_reach(above, below) > max(width - _SLACK, _NARROWEST) for above, below in breaks)
    if full >= 2 and full >= 0.6 * len(breaks) and (in_document or width <= _MAIL_WIDTH or full >= 4):
        return _Wrap(width, cuts_words=False, proven=True)
    return _Wrap(width, cuts_words=False, proven=False) if in_document and width <= _MAIL_WIDTH else None


def _cuts_words(breaks: list[tuple[Line, Line]], width: int) -> bool:
    """Equal lines of a repetitive log also end in one column when a mailer wraps them."""
    if any(above.text.endswith(" ") or below.text.startswith(" ") for above, below in breaks):
        return True
    shapes = {re.sub(r"\d", "0", above.text) for above, _ in breaks if width in (above.width, len(above.text))}
    return len(shapes) > 2 or width in (80, 132)


def _joined(record: list[Line], wrap: _Wrap | None, is_last: bool) -> list[Line]:
    result, above = [record[0]], Line(record[0].text, 0, margin=record[0].margin)
    for index, below in enumerate(record[1:], 1):
        between = _between(result[-1].text, above, below, wrap, is_last) if wrap else None
        if between is not None and ((wrap and wrap.cuts_words) or not record[0].fits[0].format.continues(below.text)):
            result[-1].text = (
                result[-1].text + below.text if not between else f"{result[-1].text.rstrip()} {below.text}"
            )
        elif record[0].fits[0].format.continues(below.text):
            result.append(below)
        else:
            return result + record[index:]
        above = Line(below.text, 0, margin=below.margin)
    return result


def _between(so_far: str, above: Line, below: Line, wrap: _Wrap, is_last: bool) -> str | None:
    """What to join the lower line with, or None if it is no part of the record."""
    if wrap.cuts_words:
        return "" if above.width == wrap.width else None
    reach = _reach(above, below)
    was_full = reach > max(wrap.width - _SLACK, _NARROWEST)
    is_open = so_far.count("(") > so_far.count(")") or so_far.count('"') % 2 == 1
    if is_prose(below.text) and not is_open and (is_last or below.text.endswith(":") or reach <= wrap.width):
        return None
    # After the last record, a capital may start a sentence rather than the rest of a message.
    is_sentence = re.match("[A-Z][a-z]+ ", below.text) and below.text.endswith((".", "!", ":"))
    if is_last and is_sentence and not is_open and not (wrap.proven and reach > wrap.width):
        return None
    between = glue(above.text, below.text, was_full=was_full)
    return between if was_full or (wrap.proven and (is_open or not between)) else None
