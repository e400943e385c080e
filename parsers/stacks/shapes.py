"""What the frames of a stack say by themselves."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tracelens.parsers.patterns import lazy
from tracelens.parsers.stacks.arguments import reaped_child
from tracelens.parsers.stacks.noise import Noise, classify, interrupted_frame
from tracelens.parsers.stacks.traces import Occasion, Trace

_EXIT = lazy(r"_*(?:GI_)?(?:exit|run_exit_handlers|cxa_finalize)|_dl_fini")
_LAZY_BINDING = lazy(r"_dl_(?:fixup|runtime_resolve\w*)")
_ALLOCATOR = lazy(
    r"_*(?:GI_+)?(?:libc_|int_)?(?:c?free|[mc]alloc|realloc|malloc_\w+|unlink_chunk\w*)|operator (?:new|delete).*"
)
_HEAP_CHECK = lazy(r"malloc_printerr|malloc_error_break|malloc_v?report")
_EVENT_LOOP = lazy(r".*(?:event(?:_base)?_loop|main_loop_run|::Driver|uv_run)")
_LOCK = lazy(r".*(?:mutex_lock\w*|lll_lock_wait\w*|rwlock_\w*lock|spin_lock|sem_wait\w*|L_lock_\d+)")
_MPI_CALL = lazy(r"[pP]?(?:MPI|mpi)_[A-Za-z]\w*")
_WAIT = lazy(
    r"_*(?:GI_+)?(?:libc_)?(?:p?select|p?poll|epoll_p?wait|\w*cond_(?:timed)?wait\w*|futex\w*|(?:clock_)?nanosleep|u?sleep|"
    r"sched_yield|wait(?:pid|4)|pause|sigwait\w*|sigsuspend|accept4?|recv\w*|read|pthread_join\w*)(?:_nocancel)?"
    r"|opal_progress|\w+_progress|\w*condition_wait"
)
_RECURSION = 12
_INNERMOST = 4
HEAP_ADVICE = "Run it under valgrind, or build it with -fsanitize=address: they stop at the write that does the damage."


@dataclass(frozen=True, eq=False)
class Shape:
    """A trace, with the frames that only tell how the process died marked as noise."""

    trace: Trace
    signal: str | None

    @cached_property
    def interrupted(self) -> int:
        """The index of the frame below the signal handler's, or 0."""
        return interrupted_frame(self.trace, self.signal)

    @cached_property
    def noise(self) -> tuple[Noise | None, ...]:
        # A handler that waits is not reporting a death: its own frames are the ones to read.
        return classify(self.trace, 0 if self.waits_in_handler else self.interrupted)

    @cached_property
    def top(self) -> int | None:
        """The index of the first named frame worth reading."""
        if self.trace.lacks_innermost:
            return None
        for index, frame in enumerate(self.trace.frames):
            if frame.function and not self.noise[index]:
                return index
        return None

    @cached_property
    def function(self) -> str | None:
        return self.trace.running or (None if self.top is None else self.trace.frames[self.top].function)

    def first(self, pattern: re.Pattern[str], among: range | None = None) -> int | None:
        frames = self.trace.frames
        for index in range(len(frames)) if among is None else among:
            if pattern.fullmatch(frames[index].function or ""):
                return index
        return None

    def innermost(self, pattern: re.Pattern[str]) -> int | None:
        return self.first(pattern, range(min(len(self.trace.frames), _INNERMOST)))

    @property
    def running_frames(self) -> range:
        """What was running, down to the first frame worth reading."""
        return range(self.interrupted, len(self.trace.frames) if self.top is None else self.top)

    @property
    def is_from_a_debugger(self) -> bool:
        """The traces that ranks print themselves may be interleaved, and fall into pieces."""
        return self.trace.dialect in ("gdb", "lldb", "elfutils")

    @property
    def is_of_a_live_process(self) -> bool:
        """py-spy and faulthandler's watchdog see no dead one, as a debugger with a core does."""
        return self.trace.dialect == "python" and self.trace.occasion is Occasion.SNAPSHOT

    @property
    def top_is_a_caller(self) -> bool:
        """The process was in a function of its own that the trace does not name."""
        if self.trace.running or self.trace.dialect == "python":
            return False
        # After an error or `call abort`, gfortran's nameless frames are its own runtime's.
        if self.trace.dialect == "gfortran" and (self.signal is None or self.trace.title):
            return False
        return None in self.noise[: self.top]

    @property
    def blocks(self) -> bool:
        return self.trace.is_idle or self.innermost(_WAIT) is not None or self.innermost(_LOCK) is not None

    @property
    def waits_in_handler(self) -> bool:
        if self.signal is not None or self.interrupted == 0:
            return False
        handler = range(min(self.interrupted, _INNERMOST))
        return self.first(_WAIT, handler) is not None or self.first(_LOCK, handler) is not None

    @property
    def shows_heap_check(self) -> bool:
        return self.first(_HEAP_CHECK) is not None

    @property
    def shows_abort(self) -> bool:
        pairs = zip(self.trace.frames, self.noise, strict=True)
        return any(noise is Noise.ABORT and "abort" in (frame.function or "") for frame, noise in pairs)

    @property
    def shows_death(self) -> bool:
        """A trace with no header may still be that of an abort or of a signal handler."""
        return self.shows_abort or (self.interrupted > 0 and not self.waits_in_handler)

    @property
    def mpi_call(self) -> int | None:
        """The outermost, which is the one that the program made."""
        return self.first(_MPI_CALL, range(len(self.trace.frames) - 1, -1, -1))


@dataclass(frozen=True, slots=True)
class StackInText:
    shape: Shape
    is_in_output: bool  # a job's output or a report, and not a daemon's record
    lines_after: int  # in its file
    has_own_rank: bool  # PyTorch writes that label on an exception that nothing caught
    is_quoted: Callable[[], bool]  # a person's words follow it, so the file is a report and not the run's output
    text_above: Callable[[], str]  # what a reporter wrote about it


@dataclass(frozen=True, slots=True)
class Remark:
    """What one frame adds to a finding."""

    frame: int
    why: str
    phrase: str | None = None  # for the title
    unknown: str | None = None
    advice: str | None = None


def no_remarks(_shape: Shape) -> Iterator[Remark]:
    return iter(())


def crash_remarks(shape: Shape) -> Iterator[Remark]:
    frames = shape.trace.frames
    if (index := shape.first(_EXIT)) is not None and index > (shape.top or 0):
        yield Remark(
            index,
            "It was inside exit(): a destructor or exit handler faulted once the work was done.",
            "inside exit()",
            advice="Look for something in that destructor which the shutdown has already freed.",
        )
    if (index := shape.first(_LAZY_BINDING, shape.running_frames)) is not None:
        yield Remark(
            index,
            "The dynamic loader was binding a symbol on its first use, which reads the mapped binary and libraries.",
            "while the loader bound a symbol",
            "Whether a binary or library was replaced or unreadable, which is the usual cause there.",
            "Compare the times of the binary and its libraries with the process's start, and check their file system.",
        )
    is_checker = shape.trace.dialect in ("sanitizer", "valgrind")
    if not is_checker and (index := shape.first(_ALLOCATOR, shape.running_frames)) is not None:
        yield Remark(
            index,
            "The allocator ran into damage that was done earlier: this stack found it, and need not have caused it.",
            unknown="Which code damaged the heap, and when.",
            advice=HEAP_ADVICE,
        )
    repeated, count = Counter(frame.function or frame.address for frame in frames).most_common(1)[0]
    if count >= _RECURSION and repeated:
        index = next(index for index, frame in enumerate(frames) if repeated in (frame.function, frame.address))
        yield Remark(
            index,
            f"{frames[index].function or 'One frame'} occurs {count} times: likely runaway recursion.",
            "in a deep recursion",
            advice="Check the recursion's end condition. If the depth is real, raise `ulimit -s`.",
        )


def waiting_remarks(shape: Shape) -> Iterator[Remark]:
    # The kernel's own frames always end in its scheduler.
    if shape.trace.dialect == "kernel":
        return
    yield from _what_it_waits_in(shape)
    yield from _loop_entered_twice(shape)
    for index, frame in enumerate(shape.trace.frames):
        if child := reaped_child(frame):
            why = f"Child {child.pid} is already reaped, so it is not what is awaited. {child.ending.explanation}"
            yield Remark(index, why)
            break


def _what_it_waits_in(shape: Shape) -> Iterator[Remark]:
    frames = shape.trace.frames
    if (index := shape.innermost(_LOCK)) is not None:
        caller = None if shape.top is None else frames[shape.top].function
        if shape.waits_in_handler and caller in (frame.function for frame in frames[shape.interrupted :]):
            yield Remark(
                shape.interrupted - 1,
                f"A signal interrupted {caller}, and its handler calls {caller} again: it waits for its own lock.",
                "for its own lock inside a signal handler",
                advice=f"Keep {caller} out of the handler, or block the signal while the lock is held.",
            )
        else:
            yield Remark(index, "It waits for a lock.", "for a lock", "Which thread or process holds the lock.")
    elif (index := shape.mpi_call) is not None:
        call = (frames[index].function or "").removeprefix("P").removeprefix("p")
        yield Remark(
            index,
            f"It waits in {call}, which returns only when other ranks do their part.",
            f"in {call}",
            advice="Take the stack of every rank: the one that is somewhere else is the one to read.",
        )
    elif (index := shape.innermost(_WAIT)) is not None:
        yield Remark(index, f"It waits in {frames[index].function}, as an idle process also does.")


def _loop_entered_twice(shape: Shape) -> Iterator[Remark]:
    functions = [frame.function or "" for frame in shape.trace.frames]
    for index, function in enumerate(functions):
        if _EVENT_LOOP.fullmatch(function) and function in functions[index + 1 :]:
            caller = functions[index + 1] or "a callback"
            yield Remark(
                index,
                f"{function} was entered twice: {caller} runs it again from inside one of its callbacks, and the "
                "outer loop cannot go on until that returns.",
                "in an event loop entered twice",
                f"What {caller} is waiting for.",
            )
            return
