"""UCX's backtraces. Its frames carry no prefix, so those of several ranks are told apart by number and load address."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.stacks.glibc import program_of
from tracelens.parsers.stacks.interleaving import affinity
from tracelens.parsers.stacks.names import function_name
from tracelens.parsers.stacks.symbol_lines import symbol_lines
from tracelens.parsers.stacks.traces import Dialect, Frame, Occasion, Trace, group, hexadecimal, number

_CAUGHT = lazy(
    r"\[(?P<host>[\w.-]{1,100}):\s?(?P<pid>\d{1,9})\s*:\d+(?::\s*(?P<tid>\d{1,9}))?\]\s+"
    r"(?:Caught\s+signal\s+(?P<number>\d{1,2})\s+\((?P<description>[A-Za-z\s]+))?"
)
_BANNER = lazy(r"====\s+backtrace\s+(?:\(tid:\s*(?P<tid>\d{1,9})\)\s+)?====")
# Built with BFD, it prints the source position in place of the module.
_RESOLVED = lazy(
    r"(?<!\S)(?P<ordinal>\d{1,3})\s+(?P<address>0x[0-9a-f]{16})\s+(?P<symbol>[^\n]{1,4000}?)\(\)\s+(?P<file>\S+):(?P<line>\d{1,9})"
)
_ORDINAL = lazy(r"(?:^|(?<=[\s\]=]))(\d{1,3})\s+$")


@dataclass
class _Backtrace:
    banner: re.Match[str]
    frames: list[Frame] = field(default_factory=list)
    end: int = 0


def _numbered_frames(text: str) -> Iterator[tuple[int, Frame, int]]:
    for line in symbol_lines(text):
        if ordinal := _ORDINAL.search(text[max(line.frame.position - 8, 0) : line.frame.position]):
            yield int(ordinal[1]), line.frame, line.end
    for match in _RESOLVED.finditer(text):
        known = match["file"] != "???"
        frame = Frame(position=match.start(), address=hexadecimal(match["address"]), symbol=match["symbol"])
        frame = replace(frame, function=function_name(match["symbol"]), file=match["file"] if known else None)
        yield int(match["ordinal"]), replace(frame, line=int(match["line"]) or None), match.end()


def _read(text: str) -> Iterator[Trace]:
    backtraces = [_Backtrace(banner) for banner in _BANNER.finditer(text)]
    waiting: dict[int, list[_Backtrace]] = {}
    unopened = backtraces[::-1]
    for ordinal, frame, end in sorted(_numbered_frames(text), key=lambda found: found[1].position):
        while unopened and unopened[-1].banner.start() < frame.position:
            waiting.setdefault(0, []).append(unopened.pop())
        if candidates := waiting.get(ordinal):
            # Finished traces wait for a frame that never comes, so the latest is the likeliest.
            owner = max(candidates[::-1][:64], key=lambda backtrace: affinity(backtrace.frames, frame))
            candidates.remove(owner)
            owner.frames.append(frame)
            owner.end = end
            waiting.setdefault(ordinal + 1, []).append(owner)
    headers = list(_CAUGHT.finditer(text))
    by_thread = {group(header, "tid", "pid"): header for header in headers}
    # A header stands above its backtrace: one below the last banner belongs to a trace that is cut off.
    above = [header for header in headers if backtraces and header.start() < backtraces[-1].banner.start()]
    for index, backtrace in enumerate(backtraces):
        in_order = above[index] if len(above) == len(backtraces) else None
        header = by_thread.get(backtrace.banner["tid"]) or in_order
        if backtrace.frames:
            yield Trace(
                dialect="ucx",
                frames=tuple(backtrace.frames),
                start=backtrace.banner.start(),
                end=backtrace.end,
                occasion=Occasion.DEATH,
                program=program_of(backtrace.frames),
                pid=number(header, "pid"),
                host=group(header, "host"),
                thread=backtrace.banner["tid"],
                signal_word=group(header, "description"),
                signal_number=number(header, "number"),
            )


DIALECT = Dialect(
    trigger=r"==== backtrace|\(\)  [^\s]+:[0-9]",
    line_start=(
        r"==== backtrace |\[[\w.-]{1,100}:\d+ *:\d+[:\d ]*\] Caught"
        r"|(?<!\S)\d{1,2} +\.?/[^\s()]{1,400}\([^\s()]{0,4000}\) (?=\[)"
    ),
    read=_read,
)
