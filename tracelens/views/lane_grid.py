"""Where the lanes stand in a picture of so many columns, and where a row's text and an arrow go."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

PLAIN_MARK = "●"
_STUB = 2
# Text leaves its lane's mark, and takes the lane's name instead, only for so many more columns.
_WORTH_LEAVING = 16
# Text that is cut either way runs to the left only for so many more.
_WORTH_TURNING = 8


class Side(Enum):
    RIGHT = auto()  # of its mark
    LEFT = auto()
    ACROSS = auto()  # the whole row, after the lane's name


@dataclass(frozen=True, slots=True)
class Room:
    side: Side
    start: int
    width: int


@dataclass(frozen=True, slots=True)
class Grid:
    starts: tuple[int, ...]  # the column of each lane's bar
    width: int

    @classmethod
    def of(cls, wanted: Sequence[int], width: int, idle: Sequence[bool] = ()) -> "Grid":
        """Each lane gets the columns that it wants, or else an equal share. An idle one may shrink to a stub."""
        idle = idle or [False] * len(wanted)
        last_busy = max((lane for lane, is_idle in enumerate(idle) if not is_idle), default=0)
        widths = [_STUB] * len(wanted)
        # An idle lane at the right end pushes no text aside, so it may have what is left.
        for lanes in ([n for n in range(len(wanted)) if not idle[n]], range(last_busy + 1, len(wanted))):
            for done, lane in enumerate(sorted(lanes, key=wanted.__getitem__)):
                share = max(width - sum(widths), 0) // (len(lanes) - done)
                widths[lane] = max(min(wanted[lane], _STUB + share), _STUB)
        return cls(tuple(sum(widths[:lane]) for lane in range(len(widths))), width)

    def width_of(self, lane: int) -> int:
        return (*self.starts, self.width)[lane + 1] - self.starts[lane]

    def bars(self, bar: str = "│") -> str:
        return _bars(self.starts, self.width, bar)

    def room_for(self, lane: int, length: int, name_length: int) -> Room:
        """A row holds one record, so its text may run over the other lanes."""
        mark = self.starts[lane]
        right, left = Room(Side.RIGHT, mark + 2, max(self.width - mark - 2, 2)), mark - 1
        if length <= right.width:
            return right
        if length <= left:
            return Room(Side.LEFT, left - length, length)
        across = Room(Side.ACROSS, name_length + 3, self.width - name_length - 3)
        gain = across.width - max(right.width, left)
        if gain >= _WORTH_LEAVING or length <= across.width:
            return across
        return right if right.width + _WORTH_TURNING >= left else Room(Side.LEFT, 0, left)

    def gap_line(self, source: int | None, target: int, words: str) -> str:
        """Above a row in the lane `target`: the arrow from its cause's lane, and what lies between."""
        line, end = self.bars("┆").ljust(self.width), self.starts[target]
        start = end if source is None else self.starts[source]
        if source is not None:
            shaft = "─" * max(abs(end - start) - 2, 0)
            arrow = "▼" if start == end else f"╰{shaft}▶" if start < end else f"┆◀{shaft}╯"
            line = overlaid(line, min(start, end), arrow)
        after, before = max(start, end) + 2, min(start, end) - len(words) - 1
        place = after if after + len(words) <= self.width else before if before >= 0 else min(start, end) + 3
        return overlaid(line, place, words) if words else line


@lru_cache(maxsize=64)
def _bars(starts: tuple[int, ...], width: int, bar: str) -> str:
    return "".join(bar.ljust(end - start) for start, end in pairwise((*starts, width)))[:width]


def after_a_name(symbol: str) -> str:
    """Away from its lane, a plain mark would seem to be on the bar of another."""
    return ": " if symbol == PLAIN_MARK else f" {symbol}"


def overlaid(line: str, start: int, text: str) -> str:
    return line[:start].ljust(start) + text + line[start + len(text) :]
