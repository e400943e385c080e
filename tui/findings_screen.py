"""Why it died: the findings, and for the selected one its evidence, its gaps and what to do next."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.app import ComposeResult

from tracelens.tui import one_liners, styles
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.copying import Copying
from tracelens.tui.keys import key
from tracelens.tui.lines import CursorList, Lines
from tracelens.views.names import Finding, Row, finding_lines

_LISTED = 5


class FindingsScreen(BaseScreen):
    def __init__(self, findings: Sequence[Finding], current: int, go_to: Callable[[int, Row], None]) -> None:
        super().__init__()
        self._findings, self._go_to = findings, go_to
        self._list = CursorList(len(findings), self._draw_finding, current, name="findings")
        self.parts = [Copying(self, self._text_to_copy)]
        self.pane = self._explanation = CursorList(0, self._draw_part, name="explanation")
        self._shown: Finding | None = None

    def compose_body(self) -> ComposeResult:
        self._list.styles.height = min(len(self._findings), _LISTED)
        self._list.display = len(self._findings) > 1
        yield self._list
        yield Lines(self._draw_rule, name="title")
        yield self._explanation

    def on_mount(self) -> None:
        self.redraw()

    @property
    def _finding(self) -> Finding:
        return self._findings[self._list.cursor]

    def redraw(self) -> None:
        if (finding := self._finding) is not self._shown:
            self._shown = finding
            self._explanation.reset(1 + len(finding.evidence) + len(finding.conclusions), cursor=1)
        super().redraw()

    def _draw_finding(self, number: int, _width: int) -> list[Text]:
        return [one_liners.headline(self._findings[number])]

    def _draw_rule(self, width: int, _height: int) -> list[Text]:
        facts = [f"finding {self._list.cursor + 1} of {len(self._findings)}", *self._finding.facts]
        return [styles.rule(Text(" · ".join(facts)), width)]

    def _part(self, number: int) -> tuple[str, list[Text]]:
        """Its label and its paragraphs: the title, then each piece of evidence, then each conclusion."""
        finding = self._finding
        if number == 0:
            return "", [one_liners.headline(finding)]
        if number > len(finding.evidence):
            label, sentence = finding.conclusions[number - 1 - len(finding.evidence)]
            return f"{label:8}", [styles.paragraph(sentence)]
        piece = finding.evidence[number - 1]
        paragraphs = [Text.assemble(styles.paragraph(piece.text), styles.paragraph(f"  {piece.place}", styles.PLACE))]
        if piece.remark:
            paragraphs.append(styles.paragraph(piece.remark, styles.SIGNAL))
        return f"{number:>3} ", paragraphs

    def _draw_part(self, number: int, width: int) -> list[Text]:
        label, paragraphs = self._part(number)
        lines = [line for text in paragraphs for line in text.wrap(self.app.console, max(width - len(label), 10))]
        labels = [label, *[" " * len(label)] * (len(lines) - 1)]
        return [Text.assemble((label, styles.NOTICE), line) for label, line in zip(labels, lines, strict=False)]

    def _text_to_copy(self, whole: bool) -> str:
        if whole:
            return "\n".join(finding_lines(self._finding))
        _, paragraphs = self._part(self._explanation.cursor if self._explanation.has_keys else 0)
        return "\n".join(text.plain for text in paragraphs)

    @key("to-evidence", "enter", "go to the row of this piece of evidence", hint="go to row")
    def go(self) -> None:
        finding, step = self._finding, self._explanation.cursor - 1
        on_evidence = self._explanation.has_keys and 0 <= step < len(finding.evidence)
        self.back()
        self._go_to(self._list.cursor, (finding.evidence[step] if on_evidence else finding.place).row)

    @key("next-finding", "]", "the next finding", 1, hint=lambda screen: "next finding" * (len(screen._findings) > 1))
    @key("previous-finding", "[", "the previous finding", -1)
    def to_finding(self, step: int) -> None:
        self._list.cursor = (self._list.cursor + step) % len(self._findings)

    @key(
        "finding-list",
        "tab",
        "between the list and the evidence",
        hint=lambda screen: "list" * (len(screen._findings) > 1),
    )
    def other_pane(self) -> None:
        self.pane = self._list if self._explanation.has_keys and len(self._findings) > 1 else self._explanation

    @key("findings", "F", "back to the timeline")
    def close(self) -> None:
        self.back()
