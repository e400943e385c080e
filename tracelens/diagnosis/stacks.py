"""A stack: a trace, with where it stands in its stream and whose it is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.parsers.labels import without_rank_label
from tracelens.parsers.signals import Signal
from tracelens.parsers.stacks.chatter import CHATTER
from tracelens.parsers.stacks.noise import Noise
from tracelens.parsers.stacks.shapes import Shape
from tracelens.parsers.stacks.traces import Frame, Trace

# Rows between two hits of one trace (gdb's `bt full` prints every local), and rows of afterword.
LONGEST_GAP = 300
BELOW = 30


@dataclass(frozen=True, slots=True)
class Reading:
    """What only parsing a stack's own text gives."""

    shape: Shape
    frame_rows: tuple[int, ...]
    frame_lines: tuple[int, ...]


@dataclass(eq=False)
class Stack:
    """A copy of another is parsed only when its `reading` is needed, so code that sees every stack avoids that."""

    row: Row  # where its header starts
    last_row: int
    line: int  # of its uppermost frame
    last_line: int  # of its frames and its title
    title_line: int | None  # that of its exception
    report_line: int  # the last of the report that it is part of
    program: str | None
    pid: int | None
    host: str | None
    rank: int | None
    title: str | None
    earlier_title: str | None
    time: Moment | None
    instant: int | None
    signal: Signal | None
    model: Shape  # its own, or that of a stack which differs only in addresses, arguments and the fields above
    has_own_rank: bool  # PyTorch has labelled its frames
    read: Callable[[], Reading]

    @cached_property
    def reading(self) -> Reading:
        return self.read()

    @property
    def file(self) -> str:
        return self.row.stream.file.name

    @property
    def shape(self) -> Shape:
        return self.reading.shape

    @property
    def trace(self) -> Trace:
        return self.reading.shape.trace

    @property
    def frames(self) -> tuple[Frame, ...]:
        return self.trace.frames

    @property
    def frame_rows(self) -> tuple[int, ...]:
        return self.reading.frame_rows

    @property
    def frame_lines(self) -> tuple[int, ...]:
        return self.reading.frame_lines

    @property
    def noise(self) -> tuple[Noise | None, ...]:
        return self.model.noise

    @property
    def top(self) -> int | None:
        """The index of the first named frame worth reading."""
        return self.model.top

    @property
    def function(self) -> str | None:
        return self.model.function

    @property
    def description(self) -> str:
        """Whose it is, in a few words."""
        trace = self.trace
        words = (
            " ".join(str(word) for word in (self.program or (self.pid and "pid"), self.pid) if word),
            self.host and f"on {self.host}",
            trace.rank is not None and f"rank {trace.rank}",
            trace.thread and f"thread {trace.thread}",
            self.signal and self.signal.name,
            self.time and self.time.isoformat().replace("T", " "),
            trace.title,
            f"{len(self.frames)} {trace.dialect} frame{'s' * (len(self.frames) != 1)}",
            trace.caveat,
        )
        return ", ".join(word for word in words if word)

    @property
    def rows(self) -> list[Row]:
        return [Row(self.row.stream, number) for number in range(self.row.number, self.last_row + 1)]

    @cached_property
    def extent(self) -> range:
        """The numbers of its rows, with its exception's line and the chatter around it."""
        stream, chatter = self.row.stream, CHATTER.get(self.model.trace.dialect)

        def belongs(row: int) -> bool:
            if stream.is_record(row):
                return False
            is_up_to_the_title = row > self.last_row and stream.line(row) <= (self.title_line or 0)
            return is_up_to_the_title or bool(chatter and chatter.match(without_rank_label(stream.text(row))))

        above = range(self.row.number - 1, max(self.row.number - LONGEST_GAP, -1), -1)
        below = range(self.last_row + 1, min(self.last_row + BELOW, len(stream)))
        before, after = (sum(1 for _ in takewhile(belongs, rows)) for rows in (above, below))
        return range(self.row.number - before, self.last_row + 1 + after)
