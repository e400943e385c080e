"""A typed search, and the cursor's place among its matches."""

from dataclasses import dataclass

from tracelens.index.arrays import Integers
from tracelens.scan.search import Search
from tracelens.views.jump_targets import beyond


def search_for(pattern: str) -> Search | None:
    """None for an empty pattern. Raises TracelensError."""
    return Search(pattern) if pattern else None


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    positions: Integers  # on the timeline, in order

    def __len__(self) -> int:
        return len(self.positions)

    def status(self, cursor: int) -> str:
        at = int(self.positions.searchsorted(cursor))
        if at < len(self) and self.positions[at] == cursor:
            return f"{at + 1:,} of {len(self):,}"
        if len(self) > 1:
            return f"{len(self):,} rows"
        return "1 row" if len(self) else "no match"

    def next_from(self, start: int, step: int) -> tuple[int, bool]:
        """The nearest match from `start` itself on, and whether the way there went round the end. There must be one."""
        position = next(beyond(self.positions, start - step, step), None)
        if position is None:
            return int(self.positions[0 if step > 0 else -1]), True
        return position, False
