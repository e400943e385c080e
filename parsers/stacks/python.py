"""Python's tracebacks and faulthandler's dumps."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.stacks.numbered import whole_path
from tracelens.parsers.stacks.traces import Dialect, Frame, Landmarks, Occasion, Trace, group
from tracelens.parsers.text import shortened

_FRAME = lazy(
    r"File\s+\\?\"(?P<file>[^\"]{1,400}?)\\?\",\s+line\s+(?P<line>\d{1,9})(?:,?\s+in\s+(?P<function><\w+>|[\w.]+|\?))?"
)
_HEADER = lazy(
    r"Traceback\s+\(most\s+recent\s+call\s+last\)|(?:(?P<current>Current\s+thread|Stack)|Thread)\s+"
    r"(?:(?P<thread>0x[0-9a-f]+)\s+)?(?:\[[^\]\n]{0,40}\]\s+)?\(most\s+recent\s+call\s+(?P<first>first)\)"
)
_FATAL = lazy(r"Fatal\s+Python\s+error:\s+(?P<description>[A-Z][a-z -]+)")
# A line of its own. An exception's class may have any name, but then it has a module or a message.
_EXCEPTION_LINE = lazy(
    r"^(?P<indent>[ \t]*)(?P<title>(?:[\w.<>]*(?:Error|Exception|Interrupt|Exit|Timeout)(?::.*)?"
    r"|(?:[\w<>]+\.)*_?[A-Z]\w*[a-z]\w*: .*|(?:[\w<>]+\.)+(?:[A-Z]\w*|\w*error|timeout)(?::.*)?|StopIteration))[ \t]*$",
    re.M,
)
# In text that has lost its line breaks.
_EXCEPTION_WORDS = lazy(r"(?:^|(?<=[\s'\"]))[\w.]*(?:Error|Exception|Interrupt|Exit|Timeout)\b(?::[^\n]{0,300})?", re.M)
_NOT_FATAL = lazy(r"Exception ignored|--- Logging error ---|Error in atexit")
_CHAINED = lazy(r"During\s+handling\s+of\s+the\s+above|The\s+above\s+exception\s+was\s+the\s+direct")
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
# A frame's source line and markers are no longer than this.
_LONGEST_GAP = 1000
_LONGEST_TITLE = 300


def _frame(match: re.Match[str]) -> Frame:
    function = None if match["function"] == "?" else match["function"]
    file = whole_path(match["file"]) if "/" in match["file"] else " ".join(match["file"].split())
    return Frame(position=match.start(), function=function, symbol=function, file=file, line=int(match["line"]))


def _runs(text: str, headers: Landmarks) -> list[list[re.Match[str]]]:
    """The frames of each trace."""
    runs: list[list[re.Match[str]]] = []
    for match in _FRAME.finditer(text):
        if not runs or _starts_another(text, headers, runs[-1][-1], match):
            runs.append([])
        runs[-1].append(match)
    return runs


def _starts_another(text: str, headers: Landmarks, last: re.Match[str], frame: re.Match[str]) -> bool:
    if headers.between(last.end(), frame.start()) or frame.start() - last.end() > _LONGEST_GAP:
        return True
    # A syntax error has no header and names no function.
    return frame["function"] is None and _exception_line(text, last, frame.start()) is not None


def _read(text: str) -> Iterator[Trace]:
    headers, fatals = Landmarks(_HEADER, text), Landmarks(_FATAL, text)
    runs = _runs(text, headers)
    previous_end, first_of_chain = 0, None
    for number, run in enumerate(runs):
        header = headers.last_before(run[0].start(), max(run[0].start() - 300, previous_end))
        next_start = runs[number + 1][0].start() if number + 1 < len(runs) else len(text)
        if group(header, "first"):
            assert header
            yield _dump(run, header, fatals.last_before(run[0].start()))
        else:
            trace = _traceback(text, run, header, previous_end, next_start)
            is_syntax_error = (trace.title or "").startswith(_SYNTAX_ERRORS)
            if _CHAINED.search(text, trace.end, next_start):
                first_of_chain = first_of_chain or trace.title
                trace = replace(trace, occasion=Occasion.REMARK)
            else:
                trace, first_of_chain = replace(trace, earlier_title=first_of_chain), None
            if header or len(run) > 1 or is_syntax_error:
                yield trace
        previous_end = run[-1].end()


def _dump(run: list[re.Match[str]], header: re.Match[str], fatal: re.Match[str] | None) -> Trace:
    """faulthandler's, which has the innermost frame first."""
    return Trace(
        dialect="python",
        frames=tuple(map(_frame, run)),
        start=header.start(),
        end=run[-1].end(),
        occasion=Occasion.DEATH if fatal else Occasion.SNAPSHOT,
        thread=group(header, "thread"),
        bystander=fatal is not None and not group(header, "current"),
        signal_word=group(fatal, "description"),
    )


def _traceback(
    text: str, run: list[re.Match[str]], header: re.Match[str] | None, previous_end: int, next_start: int
) -> Trace:
    start = header.start() if header else run[0].start()
    position, title = _exception_after(text, run[-1], next_start)
    line_above = "".join(text[max(start - 300, previous_end) : start].rsplit("\n", 2)[-2:])
    is_fatal = (header is not None or title is not None) and not _NOT_FATAL.search(line_above)
    return Trace(
        dialect="python",
        frames=tuple(map(_frame, reversed(run))),
        start=start,
        end=run[-1].end(),
        occasion=Occasion.EXCEPTION if is_fatal else Occasion.REMARK,
        title=title,
        title_position=position,
    )


def _exception_line(text: str, frame: re.Match[str], end: int) -> re.Match[str] | None:
    """The source line below a frame is indented further than the frame, and may look like an exception too."""
    before_frame = text[max(frame.start() - 100, 0) : frame.start()].rpartition("\n")[2]
    for line in _EXCEPTION_LINE.finditer(text, frame.end(), end):
        if line.start() > frame.end() and len(line["indent"]) <= len(before_frame):
            return line
    return None


def _exception_after(text: str, frame: re.Match[str], next_start: int) -> tuple[int | None, str | None]:
    """Its position and its text."""
    end = min(frame.end() + 2 * _LONGEST_GAP, next_start)
    if line := _exception_line(text, frame, end):
        title = line["title"].strip()
        if title.endswith(":"):
            title += " " + text[line.end() : end].strip().partition("\n")[0]
        return line.start("title"), shortened(title.strip(), _LONGEST_TITLE)
    for words in _EXCEPTION_WORDS.finditer(text, frame.end(), min(frame.end() + _LONGEST_GAP, end)):
        # The source line may name an exception too, as in `raise ValueError(...)`.
        if not text.startswith("(", words.end()):
            return words.start(), words[0].strip()
    return None, None


DIALECT = Dialect(
    trigger=r"\",\s+line\s|File \"[/<.]",
    line_start=r"Traceback \(most recent call last\):(?!')|(?<!'  )File \"[^\"]{1,400}\", line \d",
    read=_read,
)
