"""Gives frames that have only an address or a symbol their function, file and line."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace

from tracelens.parsers.stacks.names import function_name
from tracelens.parsers.stacks.noise import interrupted_frame
from tracelens.parsers.stacks.traces import Frame, Inlined, Trace
from tracelens.sources.binaries import Binaries, local_path
from tracelens.sources.elf import Elf
from tracelens.sources.load_base import MismatchError, check_calls, load_base
from tracelens.sources.tools import ToolError, run_tool

# These print an address inside the call already.
_STEPPED_BACK = ("sanitizer", "valgrind", "gfortran")
# In these, frame 0 is where the thread stood. backtrace() has only return addresses.
_START_AT_THE_PC = ("gdb", "elfutils", "lldb")
_POSITION = re.compile(r"(.*):(\d+|\?)(?: \(discriminator \d+\))?")


def _running_frames(trace: Trace, signal: str | None) -> set[int]:
    """Those whose address is the instruction itself, and not the one after a call."""
    running = {0} if trace.dialect in _START_AT_THE_PC else set()
    return running | {interrupted} if (interrupted := interrupted_frame(trace, signal)) else running


class Symbolizer:
    def __init__(self, binaries: Binaries) -> None:
        self._binaries = binaries
        self._calls: dict[tuple[Elf, int], list[Inlined]] = {}

    @property
    def has_binaries(self) -> bool:
        return bool(self._binaries)

    def resolved(self, trace: Trace, program: str | None, signal: str | None) -> Trace:
        if not self._binaries or trace.dialect in ("kernel", "python"):
            return trace
        if program is None and trace.dialect in _STEPPED_BACK and not any(frame.module for frame in trace.frames):
            program = self._binaries.program_returning_to([(frame.address or 0) + 1 for frame in trace.frames])
        by_module = defaultdict(list)
        for index, frame in enumerate(trace.frames):
            # Debuggers name the module of a library's frames only.
            if frame.address and (module := frame.module or (program if trace.dialect != "elfutils" else None)):
                by_module[module].append(index)
        frames, running = list(trace.frames), _running_frames(trace, signal)
        for module, indexes in by_module.items():
            if any(frames[index].file is None for index in indexes):
                steps = [trace.dialect not in _STEPPED_BACK and index not in running for index in indexes]
                for index, frame in zip(
                    indexes, self._in_module(module, [frames[i] for i in indexes], steps, trace.dialect), strict=True
                ):
                    frames[index] = frame
        return replace(trace, frames=tuple(frames))

    def _in_module(self, module: str, frames: list[Frame], steps_back: list[bool], dialect: str) -> list[Frame]:
        remark = None
        for binary in self._binaries.candidates(module):
            debug = self._binaries.debug_file(binary)
            try:
                base = load_base(frames, binary, debug, dialect)
                if base is not None:
                    check_calls([frame for frame, step in zip(frames, steps_back, strict=True) if step], binary, base)
            except MismatchError as error:
                remark = remark or f"{binary.name}: not the build that the trace is of, since {error}; it is not used"
                continue
            if base is None:
                return [replace(frame, remark=_unplaced(frame, module)) for frame in frames]
            addresses = [(frame.address or 0) - base - step for frame, step in zip(frames, steps_back, strict=True)]
            remark = self._look_up(debug, addresses)
            return [
                self._completed(frame, debug, address, remark) for frame, address in zip(frames, addresses, strict=True)
            ]
        if remark:
            self._binaries.problems[remark] = None
        return [replace(frame, remark=remark and f"{remark}.") for frame in frames]

    def _look_up(self, debug: Elf, addresses: Iterable[int]) -> str | None:
        """All of a module's addresses in one run. Returns what is missing, if there are no lines to be had."""
        if not debug.has_lines:
            return f"{debug.name} has no debug info; add its separate debug file to --binaries."
        wanted = [
            address for address in dict.fromkeys(addresses) if address >= 0 and (debug, address) not in self._calls
        ]
        if not wanted:
            return None
        try:
            with ExitStack() as cleanup:
                words = [
                    "addr2line",
                    "--addresses",
                    "--functions",
                    "--inlines",
                    "--exe",
                    str(local_path(debug, cleanup)),
                ]
                output = run_tool(words, "binutils", "".join(f"{address:#x}\n" for address in wanted))
        except (ToolError, OSError) as error:
            self._binaries.problems[f"{debug.name}: {error}; only its symbol table is used"] = None
            return f"{error}, so there are names but no lines."
        for address, answer in zip(wanted, re.split(r"(?m)^0x[0-9a-f]+\n", output)[1:], strict=False):
            lines = answer.splitlines()
            self._calls[debug, address] = [_call(*pair) for pair in zip(lines[::2], lines[1::2], strict=False)]
        return None

    def _completed(self, frame: Frame, debug: Elf, address: int, remark: str | None) -> Frame:
        if frame.file:
            return frame
        *inlined, own = self._calls.get((debug, address)) or [Inlined(None, None, None)]
        # The symbol has the scopes, which debug info leaves out for a static function.
        symbol = None if frame.function else debug.function_at(address)
        function = frame.function or (function_name(symbol.name) if symbol else own.function if own.file else None)
        if own.file is None:
            return replace(frame, function=function, remark=remark or f"{debug.name} has no line for this address.")
        return replace(
            frame, function=function, file=own.file, line=own.line, inlined=tuple(inlined), remark=f"From {debug.name}."
        )


def _unplaced(frame: Frame, module: str) -> str:
    if frame.module:
        return f"Nothing in the trace tells where {module} was loaded."
    return f"The trace does not tell whether this address is in {module} or in a library, nor where that was loaded."


def _call(symbol: str, position: str) -> Inlined:
    found = _POSITION.fullmatch(position)
    line = int(found[2]) if found and found[2] != "?" else 0
    return Inlined(function_name(symbol), found[1] if found and line else None, line or None)
