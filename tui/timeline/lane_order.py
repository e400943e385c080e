"""Which lanes stand where, as the user pins, moves, zooms and scrolls them."""

from tracelens.views.names import Lane


class LaneOrder:
    def __init__(self) -> None:
        self.lanes: list[Lane] = []  # the pinned ones first
        self.pinned: list[Lane] = []
        self.focus: Lane | None = None
        self.is_zoomed = False
        self._suggested: list[Lane] = []
        self._ranks: dict[Lane, int] = {}  # once the user has moved one
        self._first = 0  # of those that scroll

    def suggest(self, lanes: list[Lane]) -> None:
        """The order for a finding, which holds where the user has not chosen another."""
        self._suggested = lanes
        self.lanes = self.in_order(lanes)
        if self.focus not in self.lanes:
            self.focus, self.is_zoomed = next(iter(self.lanes), None), False

    def in_order(self, lanes: list[Lane]) -> list[Lane]:
        pins = {lane: rank for rank, lane in enumerate(self.pinned)}
        return sorted(lanes, key=lambda lane: (pins.get(lane, len(pins)), self._ranks.get(lane, len(self._ranks))))

    def rewind(self) -> None:
        self._first = 0

    def reset(self) -> None:
        self.pinned, self._ranks = [], {}
        self.suggest(self._suggested)

    def toggle_pin(self, lane: Lane) -> None:
        self.pinned = [each for each in self.pinned if each != lane] + [lane] * (lane not in self.pinned)
        self.suggest(self._suggested)

    def swap(self, lanes: list[Lane], one: Lane, other: Lane) -> None:
        """`lanes` is the present order, hidden ones included."""

        def swapped(order: list[Lane]) -> list[Lane]:
            return [other if lane == one else one if lane == other else lane for lane in order]

        if one in self.pinned and other in self.pinned:
            self.pinned = swapped(self.pinned)
        elif one not in self.pinned and other not in self.pinned:
            self._ranks = {lane: rank for rank, lane in enumerate(swapped(lanes))}
        self.suggest(self._suggested)

    def window(self, room: int) -> tuple[list[Lane], int, int]:
        """The lanes on the screen, and how many lie off it to the left and to the right."""
        if self.focus is None:
            return [], 0, 0
        room = 1 if self.is_zoomed else room
        # One place is always left to scroll through.
        fixed = [lane for lane in self.lanes[: room - 1] if lane in self.pinned]
        others, room = self.lanes[len(fixed) :], room - len(fixed)
        if self.focus not in fixed and self.focus not in others[self._first : self._first + room]:
            at = others.index(self.focus)
            self._first = at if at < self._first else at - room + 1
        self._first = max(min(self._first, len(others) - room), 0)
        shown = others[self._first : self._first + room]
        return fixed + shown, self._first, len(others) - self._first - len(shown)
