"""A row or a finding in one line."""

from rich.text import Text

from tracelens.tui.styles import ALARM, DIM, KEY, PLACE, SIGNAL, TITLE, literal
from tracelens.views.names import Confidence, Finding, Level
from tracelens.views.rows import Mark, RowView
from tracelens.views.runs import RunSummary
from tracelens.views.text import visible

_MARKS = {
    Mark.SENT: ("→", SIGNAL),
    Mark.RECEIVED: ("←", SIGNAL),
    Mark.DIED: ("✖", ALARM),
    Mark.CRASH_STACK: ("✖", ALARM),
    Mark.STACK: ("≡", PLACE),
}
_LEVELS = {
    Level.DEBUG: ("", DIM),
    Level.INFO: ("", ""),
    Level.WARNING: ("! ", "bold"),
    Level.ERROR: ("!! ", "red"),
    Level.FATAL: ("!!! ", ALARM),
    None: ("", "italic"),
}


def summary(view: RowView, run: tuple[int, RunSummary] | None, length: int) -> Text:
    """A row or a run in one line, of which only so many characters matter."""
    message = " ".join((run[1].message if run else view.message)[: length + 200].split())
    count = (f"×{run[0]} " if run else "", KEY)
    if view.mark is None:
        prefix, style = _LEVELS[view.level]
        return Text.assemble(count, (visible(prefix + message), style))
    symbol, style = _MARKS[view.mark]
    label = run[1].label if run else view.label
    return Text.assemble(count, (visible(f"{symbol} {label}"), style), (visible(f"  {message}"), DIM))


def headline(finding: Finding | None, outside: int = 0, checked: str = "") -> Text:
    """`outside` counts the findings that a filter hides, and `checked` says what a bundle with none holds."""
    if finding is None and outside:
        return Text(f"No finding within this filter; {outside:,} outside it.", DIM)
    if finding is None:
        return literal(f"No findings. {checked or 'Counting the jobs and nodes…'}", DIM)
    doubt = "" if finding.confidence is Confidence.CERTAIN else f" ({finding.confidence})"
    return Text.assemble((f"{finding.kind.upper()}{doubt}  ", ALARM), literal(finding.title, TITLE))
