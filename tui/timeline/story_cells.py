"""How the steps of a story are drawn, with as much of each as the screen has room for."""

from dataclasses import dataclass

from rich.text import Text

from tracelens.tui import one_liners, styles
from tracelens.tui.timeline.cells import Cell
from tracelens.views.rows import RowView
from tracelens.views.story import Part, Step

_LONGEST_TEXT = 2000
_LINES_FOR_THE_REASON = 8
_STYLES = {Part.REASON: styles.TITLE, Part.LOGGED: "", Part.LABEL: "", Part.REMARK: styles.SIGNAL}


@dataclass(frozen=True, slots=True)
class Fullness:
    """The most lines that a paragraph may take. With none, it is left out."""

    first: int  # of a step
    further: int
    remark: int


# The first with which the whole story fits is taken, and else the last.
FULLNESSES = (
    Fullness(4, 3, 3),
    Fullness(2, 1, 2),
    Fullness(1, 1, 1),
    Fullness(2, 1, 0),
    Fullness(1, 1, 0),
    Fullness(1, 0, 0),
)


def cell_of_step(step: Step, view: RowView, fullness: Fullness, tag: Text | None) -> Cell:
    paragraphs: list[tuple[Text, int]] = []
    for paragraph in step.paragraphs:
        if paragraph.part is Part.REASON:
            most = _LINES_FOR_THE_REASON
        elif paragraph.part is Part.REMARK:
            most = fullness.remark
        else:
            most = fullness.further if paragraphs else fullness.first
        if most:
            style = one_liners.mark(view)[1] if paragraph.part is Part.LABEL else _STYLES[paragraph.part]
            text = Text.assemble(styles.literal(paragraph.text[:_LONGEST_TEXT], style))
            paragraphs.append((tag + text if tag and not paragraphs else text, most))
    return Cell(one_liners.mark(view), str(view.lane), paragraphs)
