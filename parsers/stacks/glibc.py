"""backtrace_symbols() traces as glibc, HTCondor and programs' own handlers print them."""

import re
from collections.abc import Iterable, Iterator

from tracelens.parsers.patterns import lazy
from tracelens.parsers.signals import DESCRIPTION_PATTERN
from tracelens.parsers.stacks import memory_map
from tracelens.parsers.stacks.interleaving import MIXED, affinity, copies, shared_frames
from tracelens.parsers.stacks.symbol_lines import SymbolLine, symbol_lines
from tracelens.parsers.stacks.traces import Dialect, Frame, Landmarks, Occasion, Trace, base_name, group, number

TRIGGER = r"\[0x[0-9a-f]{4}|0x[0-9a-f]{8} [^\s]+ \+ [0-9]"
_HEADER = lazy(
    r"(?:Caught\s+signal\s+(?P<number>\d{1,2}):[^:]{0,100}?)?"
    r"Stack\s+dump\s+for\s+process\s+(?P<pid>\d{1,9})\s+at\s+timestamp\s+(?P<epoch>\d{10})"
    r"|(?P<abort>glibc\s+detected\s+[*\\]+\s+(?:(?P<detected>[^\s:(]+):\s)?|Error\s+in\s+[`'](?P<error>[^\s']+)"
    r"|(?:smashing|overflow)\s+detected\s+[*\\]+:\s+(?P<fortified>\S+))"
    r"|(?P<remark>Backtrace\s+bt:\w+:\d+\s+is)"
    r"|(?:\b(?:PID|pid|[Pp]rocess)\s+(?P<own_pid>\d{1,9})\s+)?(?i:received|caught|got|fatal|error:)\s+(?i:signal:?\s+)?"
    rf"\(?(?:(?P<name>SIG[A-Z]{{3,6}})|(?<=[l:]\s)(?P<own_number>\d{{1,2}})\b(?!:\s+si_)|(?P<description>{DESCRIPTION_PATTERN}))"
)
# What may stand between two frames: blanks, and a handler's own numbering or tag.
_BETWEEN = lazy(r"[\s>]*(?:[\w.-]{0,20}\s?(?:\[bt\]|\[\s*\d+\]|\(\d+\)|#?\d+:?|Frame \d+:?|[|:*-])\s*){0,3}[\s>]*")
_SNIP = lazy(r"\s*(?:[\[<(]?(?:\.{3,}|…|snip\w*)[\]>)]?\s*)+")
_MVAPICH_TAG = lazy(r"\[(?P<host>[\w.-]+):mpi_rank_(?P<rank>\d{1,7})\]")
_OUTERMOST = ("_start", "clone", "__clone")
_PAGE = 4096
_LONGEST_TAG = 120
_HEADER_REACH = 600


def program_of(frames: Iterable[Frame]) -> str | None:
    """The outermost module that is no library."""
    modules = [name for frame in frames if (name := base_name(frame.module))]
    return next((name for name in reversed(modules) if not re.search(r"\.so\b|\.dylib$|^dyld$|^linux-", name)), None)


def _identity(line: SymbolLine) -> tuple[object, ...]:
    frame = line.frame
    return frame.module, frame.symbol, frame.offset, (frame.address or 0) % _PAGE


def _fit(lines: list[SymbolLine], line: SymbolLine) -> int:
    return affinity([own.frame for own in lines], line.frame)


def _separated(lines: list[SymbolLine]) -> Iterator[tuple[list[SymbolLine], str | None]]:
    """The traces of processes that print at once, each with its caveat. They all start in the same handler."""
    count = sum(_identity(line) == _identity(lines[0]) for line in lines)
    if count > 1 and (found := copies(lines, _identity, count, fit=_fit)):
        yield from ((trace, found.caveat) for trace in found.traces)
    else:
        yield from ((trace, MIXED) for trace in shared_frames(lines, _identity, count))


def _traces(text: str) -> Iterator[tuple[list[SymbolLine], str | None]]:
    """A handler's frame occurs once in a trace. If it comes again before the outermost one, processes overlap."""
    pending: list[list[SymbolLine]] = []
    started = ended = 0
    for run in _runs(text):
        if pending and run[0].frame.position - pending[-1][-1].end > _HEADER_REACH:
            yield from ((each, None) for each in pending)
            pending, started, ended = [], 0, 0
        pending.append(run)
        started += sum(_identity(line) == _identity(pending[0][0]) for line in run)
        ended += sum(line.frame.function in _OUTERMOST for line in run)
        if ended >= started:
            lines = [line for each in pending for line in each]
            is_mixed = ended == started > 1 and len(set(map(_identity, lines))) > 2
            yield from _separated(lines) if is_mixed else ((each, None) for each in pending)
            pending, started, ended = [], 0, 0
    yield from ((each, None) for each in pending)


def _runs(text: str) -> Iterator[list[SymbolLine]]:
    run: list[SymbolLine] = []
    for line in symbol_lines(text):
        if run and not _continues(text, run[-1], line):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _continues(text: str, previous: SymbolLine, line: SymbolLine) -> bool:
    between = text[previous.end : line.frame.position]
    if previous.frame.function == "_start" or len(between) > _LONGEST_TAG:
        return False
    if _BETWEEN.fullmatch(between) or _SNIP.fullmatch(between):
        return True
    tags = [_tag(text, frame.position) for frame in (previous.frame, line.frame)]
    return between.strip() == tags[1].strip() and len({re.sub(r"[\d\s]+", "0", tag) for tag in tags}) == 1


def _tag(text: str, position: int) -> str:
    """What stands before a frame on its line."""
    return text[max(position - _LONGEST_TAG, 0) : position].rpartition("\n")[2]


def _read(text: str) -> Iterator[Trace]:
    headers, previous_end, header = Landmarks(_HEADER, text), 0, None
    for run, caveat in sorted(_traces(text), key=lambda trace: trace[0][0].frame.position):
        first = run[0].frame.position
        if first >= previous_end:
            header = headers.last_before(first, max(previous_end, first - _HEADER_REACH))
        elif header:
            # Processes overlap, and nothing tells which header is whose.
            header = headers.last_before(first)
        # Many messages hold an address in brackets; a trace also names files or symbols.
        named = sum(line.frame.offset is not None or "/" in (line.frame.module or "") for line in run)
        if named < (1 if header or caveat else 2):
            continue
        regions, previous_end = memory_map.read_map(text, run[-1].end)
        frames = tuple(memory_map.with_module_offset(line.frame, regions) for line in run)
        occasion = Occasion.REMARK if group(header, "remark") else Occasion.DEATH if header else Occasion.SNAPSHOT
        is_dump = group(header, "pid", "abort", "remark")
        tag = _MVAPICH_TAG.match(_tag(text, first))
        yield Trace(
            dialect="glibc",
            frames=frames,
            start=header.start() if header and is_dump else first,
            end=previous_end,
            occasion=occasion,
            title="diagnostic backtrace" if occasion is Occasion.REMARK else None,
            program=base_name(group(header, "detected", "error", "fortified")) or program_of(frames),
            host=group(tag, "host"),
            rank=number(tag, "rank"),
            pid=number(header, "pid", "own_pid"),
            signal_word="SIGABRT" if group(header, "abort") else group(header, "name", "description"),
            signal_number=number(header, "number", "own_number"),
            epoch=number(header, "epoch"),
            regions=regions,
            caveat=caveat,
        )


DIALECT = Dialect(
    trigger=f"{TRIGGER}|0 (?:r-xp|r--p|rw-p|rwxp|---p) [0-9a-f]{{8}} ",
    line_start=(
        r"Stack dump for process \d|Caught signal \d+: si_code|\*\*\* (?:glibc detected|Error in `)"
        rf"|=======? (?:Backtrace|Memory map):|{memory_map.LINE_START}"
        r"|(?<![^\s\]=])[\w./+@~-]{1,400}(?:\([^\s()]{0,4000}\))? ?\[0x[0-9a-f ]{4,18}\]"
    ),
    read=_read,
    positions=lambda text: (line.frame.position for line in symbol_lines(text)),
)
