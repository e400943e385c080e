"""What a stack says by itself."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tracelens.diagnosis.stacks import Stack
from tracelens.parsers.patterns import lazy
from tracelens.parsers.stacks.arguments import reaped_child
from tracelens.parsers.stacks.noise import Noise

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
_CLEAN_EXIT = lazy(r"EXITING WITH STATUS (\d+)")
_RECURSION = 12
HEAP_ADVICE = "Run it under valgrind, or build it with -fsanitize=address: they stop at the write that does the damage."


@dataclass(frozen=True, slots=True)
class Insight:
    frame: int
    why: str
    phrase: str | None = None  # for the title
    unknown: str | None = None
    advice: str | None = None


def _first(stack: Stack, pattern: re.Pattern[str], frames: range | None = None) -> int | None:
    indexes = range(len(stack.frames)) if frames is None else frames
    return next((index for index in indexes if pattern.fullmatch(stack.frames[index].function or "")), None)


def _inner_frames(stack: Stack) -> range:
    """What was running, down to the first frame worth reading."""
    return range(stack.interrupted, len(stack.frames) if stack.top is None else stack.top)


def shows_heap_check(stack: Stack) -> bool:
    return _first(stack, _HEAP_CHECK) is not None


def shows_death(stack: Stack) -> bool:
    """A trace with no header may still be that of an abort or of a signal handler."""
    aborts = any(
        noise is Noise.ABORT and "abort" in (frame.function or "")
        for frame, noise in zip(stack.frames, stack.noise, strict=True)
    )
    return aborts or stack.interrupted > 0


def mpi_call(stack: Stack) -> int | None:
    """The outermost, which is the one that the program made."""
    return _first(stack, _MPI_CALL, range(len(stack.frames) - 1, -1, -1))


def is_waiting(stack: Stack) -> bool:
    innermost = range(min(len(stack.frames), 4))
    return any(
        found is not None
        for found in (_first(stack, _WAIT, innermost), _first(stack, _LOCK, innermost), mpi_call(stack))
    )


def crash_insights(stack: Stack) -> Iterator[Insight]:
    if (index := _first(stack, _EXIT)) is not None and index > (stack.top or 0):
        above = stack.row.stream.record_above(stack.row.number)
        logged = _CLEAN_EXIT.search(stack.row.stream.text(above)) if above < stack.row.number else None
        after = f", after it had logged status {logged[1]}" if logged else ""
        yield Insight(
            index,
            f"It was inside exit(){after}: a destructor or exit handler faulted once the work was done.",
            "inside exit()",
            advice="Look for something in that destructor which the shutdown has already freed.",
        )
    if (index := _first(stack, _LAZY_BINDING, _inner_frames(stack))) is not None:
        yield Insight(
            index,
            "The dynamic loader was binding a symbol on its first use, which reads the mapped binary and libraries.",
            "while the loader bound a symbol",
            "Whether a binary or library was replaced or unreadable, which is the usual cause there.",
            "Compare the times of the binary and its libraries with the process's start, and check their file system.",
        )
    if (index := _first(stack, _ALLOCATOR, _inner_frames(stack))) is not None and stack.trace.dialect not in (
        "sanitizer",
        "valgrind",
    ):
        yield Insight(
            index,
            "The allocator ran into damage that was done earlier: this stack found it, and need not have caused it.",
            unknown="Which code damaged the heap, and when.",
            advice=HEAP_ADVICE,
        )
    calls = Counter(frame.function or frame.address for frame in stack.frames)
    repeated, count = calls.most_common(1)[0]
    if count >= _RECURSION and repeated:
        index = next(index for index, frame in enumerate(stack.frames) if repeated in (frame.function, frame.address))
        yield Insight(
            index,
            f"{stack.frames[index].function or 'One frame'} occurs {count} times: likely runaway recursion.",
            "in a deep recursion",
            advice="Check the recursion's end condition. If the depth is real, raise `ulimit -s`.",
        )


def hang_insights(stack: Stack) -> Iterator[Insight]:
    innermost = range(min(len(stack.frames), 4))
    if (index := _first(stack, _LOCK, innermost)) is not None:
        yield Insight(index, "It waits for a lock.", "for a lock", "Which thread or process holds the lock.")
    elif (index := mpi_call(stack)) is not None:
        call = (stack.frames[index].function or "").removeprefix("P").removeprefix("p")
        yield Insight(
            index,
            f"It waits in {call}, which returns only when other ranks do their part.",
            f"in {call}",
            advice="Take the stack of every rank: the one that is somewhere else is the one to read.",
        )
    elif (index := _first(stack, _WAIT, innermost)) is not None:
        yield Insight(index, f"It waits in {stack.frames[index].function}, as an idle process also does.")
    loops = [index for index, frame in enumerate(stack.frames) if _EVENT_LOOP.fullmatch(frame.function or "")]
    again = [
        index
        for index in loops
        if any(stack.frames[outer].function == stack.frames[index].function for outer in loops if outer > index)
    ]
    if again:
        caller = stack.frames[again[0] + 1].function or "a callback"
        yield Insight(
            again[0],
            f"{stack.frames[again[0]].function} was entered twice: {caller} runs it again from inside one of its "
            "callbacks, and the outer loop cannot go on until that returns.",
            "in an event loop entered twice",
            f"What {caller} is waiting for.",
        )
    for index, frame in enumerate(stack.frames):
        if child := reaped_child(frame):
            yield Insight(
                index, f"Child {child.pid} is already reaped, so it is not what is awaited. {child.ending.explanation}"
            )
            break
