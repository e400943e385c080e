"""A row or a finding in one line."""

from rich.text import Text

from tracelens.tui.parts import Part
from tracelens.tui.styles import ALARM, DIM, KEY, NOTICE, PLACE, SIGNAL, TITLE, literal
from tracelens.views.names import Confidence, Finding, Level
from tracelens.views.rows import Mark, RowView
from tracelens.views.runs import RunSummary
from tracelens.views.text import visible

_MARK_STYLES = {
    Mark.SENT: SIGNAL,
    Mark.RECEIVED: SIGNAL,
    Mark.DIED: ALARM,
    Mark.CRASH_STACK: ALARM,
    Mark.STACK: PLACE,
    None: "",
}
_LEVELS = {
    Level.DEBUG: ("", DIM),
    Level.INFO: ("", ""),
    Level.WARNING: ("! ", "bold"),
    Level.ERROR: ("!! ", "red"),
    Level.FATAL: ("!!! ", ALARM),
    None: ("", "italic"),
}


def mark(view: RowView) -> Part:
    return view.symbol, _MARK_STYLES[view.mark]


def summary(view: RowView, run: tuple[int, RunSummary] | None, length: int) -> Text:
    """A row or a run in one line, of which only so many characters matter."""
    message = " ".join((run[1].message if run else view.message)[: length + 200].split())
    count = (f"×{run[0]} " if run else "", KEY)
    if view.mark is None:
        prefix, style = _LEVELS[view.level]
        if run is None and not style:
            return Text(visible(message))
        return Text.assemble(count, (visible(prefix + message), style))
    label = run[1].label if run else view.label
    return Text.assemble(count, (visible(label), _MARK_STYLES[view.mark]), (visible(f"  {message}".rstrip()), DIM))


def headline(finding: Finding | None, outside: int = 0, checked: str = "") -> Text:
    """`outside` counts the findings that a filter hides, and `checked` says what a bundle with none holds."""
    if finding is None and outside:
        return Text(f"No finding within this filter; {outside:,} outside it.", DIM)
    if finding is None:
        return literal(f"No findings. {checked or 'Counting the jobs and nodes…'}", DIM)
    doubt = "" if finding.confidence is Confidence.CERTAIN else f" ({finding.confidence})"
    return Text.assemble((f"{finding.kind.upper()}{doubt}  ", ALARM), literal(finding.title, TITLE))


def provisional_headline(finding: Finding | None) -> Text:
    """For a partial reading, which can vouch for nothing."""
    if finding is None:
        return Text("Still reading. Findings will appear here as they come.", DIM)
    return Text.assemble(("provisional: ", NOTICE), headline(finding))


def consequence(finding: Finding) -> Text:
    """Whose it is to mend, and what it led to."""
    text = Text(finding.whose or "whose it is to mend is unknown", NOTICE if finding.whose else DIM)
    if finding.effects:
        text.append(" · led to: ", NOTICE).append(visible("; ".join(finding.led_to)), "not bold default")
    return text
