"""The text of the detail pane: a row in full, and all that there is to say about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from tracelens.tui import styles
from tracelens.views.names import Evidence, Finding, Row, lead_sentence
from tracelens.views.notebook import Note
from tracelens.views.rows import RowView
from tracelens.views.runs import RunSummary

# Of a record's text, no pane has room for more.
_LONGEST_DETAIL = 4000
_BEFORE_A_MATCH = 30


@dataclass(frozen=True, slots=True)
class RowDetail:
    view: RowView
    run: tuple[int, RunSummary] | None
    finding: Finding | None
    notes: Sequence[Note]
    search: re.Pattern[str] | None
    assumed: Sequence[str]  # those of the row's assumptions that are to be said

    def paragraphs(self, limit: int | None = None, reach: int = 0) -> list[Text]:
        """The record comes first. With a limit, it starts at a match that lies beyond `reach`."""
        view, found = self.view, self.search.search(self.view.text) if self.search and limit else None
        start = found.start() - _BEFORE_A_MATCH if found and found.start() > reach else 0
        record = styles.paragraph("…" * bool(start) + view.text[start : limit and start + limit])
        if self.search:
            record.highlight_regex(self.search, styles.MATCH)
        result = [record, *(styles.paragraph(f"Note: {note.text}", styles.NOTE) for note in self.notes if note.text)]
        if self.run:
            varied = "; ".join(self.run[1].variations) or "nothing in their messages"
            result.append(styles.paragraph(f"The first of {self.run[0]:,} alike. What varies: {varied}", styles.PLACE))
        result += (styles.paragraph(f"Stack: {stack.description}.", styles.PLACE) for stack in view.stacks)
        result += (styles.paragraph(note, styles.SIGNAL) for note in view.notes)
        if self.finding and not view.notes:
            rows = {view.row, *(Row(view.row.stream, row) for stack in view.stacks for row in stack.extent)}
            remarks = (piece.remark for piece in self.finding.evidence if piece.row in rows)
            result += (styles.paragraph(f"• {remark}") for remark in remarks if remark)
        if self.assumed:
            result.append(Text(" · ").join(map(styles.assumption, self.assumed)))
        return result

    def pane(self, open_key: str, console: Console, width: int, height: int) -> list[Text]:
        reach = max(max((height - 1) // 2, 1) * width * 2 // 3, _BEFORE_A_MATCH)
        record, *notes = (list(part.wrap(console, width)) for part in self.paragraphs(_LONGEST_DETAIL, reach))
        explained = [line for note in notes for line in note]
        # The explanations may take half of the pane from a long record.
        room = max(height - 1 - len(explained), (height - 1) // 2, 1)
        lines = record[:room] + explained
        is_cut = (len(record) > room or len(lines) >= height) and not self.view.stacks
        if len(lines) >= height > 1:
            lines[height - 2] = styles.fitted(lines[height - 2] + " …", width)
        title = styles.tail(self.view.place, width - 22) + f" · {open_key} for all" * is_cut
        return [styles.rule(styles.literal(title), width), *lines]


def conclusions_pane(
    view: RowView, finding: Finding, leads: Sequence[Evidence], title: str, console: Console, width: int, height: int
) -> list[Text]:
    """Below a story, whose rows are on the screen already: what to do, and what this row's signal means."""
    labelled = [(label, sentence) for label, sentence in finding.conclusions if label != "led to"]
    labelled[:0] = (("lead", lead_sentence(lead)) for lead in leads[:1])
    labelled.sort(key=lambda pair: pair[0] == "unknown")
    paragraphs = [Text.assemble((f"{label}: ", styles.NOTICE), styles.literal(words)) for label, words in labelled]
    paragraphs += (styles.paragraph(note, styles.SIGNAL) for note in view.notes)
    lines = [line for text in paragraphs for line in styles.wrapped(text, console, width, height)]
    if len(lines) >= height > 1:
        lines[height - 2] = styles.fitted(lines[height - 2] + " …", width)
    return [styles.rule(styles.literal(styles.tail(view.place, width - len(title) - 6) + title), width), *lines]
