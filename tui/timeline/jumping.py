"""The keys that move the cursor far: to a time, an error, a signal, along a chain, and back again."""

from collections.abc import Callable

from tracelens.errors import TracelensError
from tracelens.progress import Reporter
from tracelens.tui.keys import key
from tracelens.tui.prompt import Prompt
from tracelens.tui.timeline.core import TimelineCore
from tracelens.views.jump_targets import JumpTargets
from tracelens.views.names import Evidence
from tracelens.views.prompts import history_of
from tracelens.views.time_jumps import position_of_time

_Finder = Callable[[JumpTargets, int, int, Reporter], int | None]


class Jumping:
    def __init__(self, screen: TimelineCore) -> None:
        self._screen, self._history = screen, history_of("time")
        self._chain: list[Evidence] = []

    def _finding_hint(self) -> str | None:
        return "next finding" if len(self._screen.timeline_view.findings) > 1 else None

    @key("next-finding", "]", "go to the next finding", 1, hint=_finding_hint)
    @key("previous-finding", "[", "go to the previous finding", -1)
    def to_finding(self, step: int) -> None:
        screen, findings = self._screen, self._screen.timeline_view.findings
        if screen.finding is None:
            raise TracelensError(f"There is no finding to go to{screen.so_far}.")
        screen.show_finding(findings[(findings.index(screen.finding) + step) % len(findings)])

    @key("time", "t", "go to a time in this lane: 10:15, a date and time, +5m or -2h", hint="time")
    def ask_for_time(self) -> None:
        screen = self._screen
        screen.here()
        if not screen.strip.activity.counts:
            raise TracelensError("No row here has a date.")
        crib = "10:15:30, 2024-03-04 10:15, or from here: +5m -2h +1h30m"
        screen.ask(Prompt("go to time: ", self._to_time, crib=crib, history=self._history))

    def _to_time(self, text: str) -> None:
        screen, lanes, activity = self._screen, self._screen.lanes, self._screen.strip.activity
        if text.strip() and activity.counts:
            lane = None if lanes.is_merged else screen.timeline_view.all_lanes.of(screen.here().row)
            position, remark = position_of_time(
                text, screen.timeline_view, activity, lanes.cursor, lanes.face.zone, lane
            )
            screen.jump(position, unfold=True)
            if remark:
                screen.say(remark)

    @key("next-error", "e", "go to the next error or death", "error", JumpTargets.next_error, 1, hint="error")
    @key("previous-error", "E", "go to the previous error or death", "error", JumpTargets.next_error, -1)
    @key("next-signal", "s", "go to the next signal", "signal", JumpTargets.next_signal, 1, hint="signal")
    @key("previous-signal", "S", "go to the previous signal", "signal", JumpTargets.next_signal, -1)
    @key("next-dump", "d", "go to the next stack dump", "stack", JumpTargets.next_stack, 1)
    @key("previous-dump", "D", "go to the previous stack dump", "stack", JumpTargets.next_stack, -1)
    def to_target(self, noun: str, find: _Finder, step: int) -> None:
        screen, jump_targets = self._screen, self._screen.jump_targets
        screen.here()
        # A folded run is passed as one.
        start = screen.timeline_view.position_of(screen.lanes.current_rows[-1 if step > 0 else 0]) or 0

        def go(position: int | None) -> None:
            if position is None:
                screen.say(f"No {noun} {'below' if step > 0 else 'above'} this row{screen.so_far}.")
            else:
                screen.jump(position, unfold=False)

        screen.background.start("jump", lambda report: find(jump_targets, start, step, report), go)

    @key("strip-on", ">", "go one step on in the activity strip", 1)
    @key("strip-back", "<", "go one step back in the activity strip", -1)
    def along_strip(self, step: int) -> None:
        screen = self._screen
        if (position := screen.strip.activity.step_from(screen.lanes.cursor, step)) is None:
            raise TracelensError(f"This is the {'end' if step > 0 else 'start'} of the strip.")
        screen.jump(position, unfold=True)

    def _chain_hint(self) -> str | None:
        view = self._screen.lanes.current
        return "chain" if view and view.mark and not view.stacks else None

    @key("chain-on", "c", "follow the signal's chain towards who died", 1, hint=_chain_hint)
    @key("chain-back", "C", "follow the signal's chain back towards who asked", -1)
    def along_chain(self, step: int) -> None:
        screen, row, investigation = self._screen, self._screen.here().row, self._screen.investigation

        def follow(chain: list[Evidence]) -> None:
            self._chain = chain
            if len(chain) < 2:
                unlinked = f"No other record is linked to this signal{screen.so_far}."
                screen.say(unlinked if chain else "This row is about no signal.")
                return
            at = max(min([link.row for link in chain].index(row) + step, len(chain) - 1), 0)
            screen.say(f"link {at + 1} of {len(chain)}: {chain[at].why}", "")
            screen.go_to(chain[at].row)

        # Staying on the chain that is being followed keeps to its branch.
        if any(link.row == row for link in self._chain):
            follow(self._chain)
        else:
            screen.background.start("jump", lambda _: investigation.chain(row), follow)

    @key("jump-back", "ctrl+o,backspace", "go back to where the last jump started", -1)
    @key("jump-forward", "tab", "go forward through the jumps again", 1)
    def retrace(self, step: int) -> None:
        screen, here = self._screen, self._screen.here().row
        source, sink = (screen.behind, screen.ahead) if step < 0 else (screen.ahead, screen.behind)
        while source:
            position = screen.timeline_view.position_of(source.pop())
            if position is not None and position != screen.lanes.cursor:
                sink.append(here)
                screen.lanes.jump(position)
                return
        raise TracelensError(f"No jump to go {'back' if step < 0 else 'forward'} through.")
