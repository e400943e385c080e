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
            self._explanation.reset(1 + len(finding.evidence) + len(finding.unknown) + len(finding.next), cursor=1)
        super().redraw()

    def _draw_finding(self, number: int, _width: int) -> list[Text]:
        return [one_liners.headline(self._findings[number])]

    def _draw_rule(self, width: int, _height: int) -> list[Text]:
        finding = self._finding
        time = finding.time.isoformat().replace("T", " ") if finding.time else "time unknown"
        return [
            styles.rule(
                Text(f"finding {self._list.cursor + 1} of {len(self._findings)} · {finding.confidence} · {time}"), width
            )
        ]

    def _draw_part(self, number: int, width: int) -> list[Text]:
        finding = self._finding
        parts = [("", one_liners.headline(finding))]
        for step, piece in enumerate(finding.evidence, 1):
            place = styles.paragraph(f"  {piece.file}:{piece.line}", styles.PLACE)
            parts.append((f"{step:>3} ", Text.assemble(styles.paragraph(piece.why), place)))
        for label, sentences in (("unknown ", finding.unknown), ("next    ", finding.next)):
            parts += ((label, styles.paragraph(sentence)) for sentence in sentences)
        label, text = parts[number]
        lines = text.wrap(self.app.console, max(width - len(label), 10))
        return [
            Text.assemble((label if not at else " " * len(label), styles.NOTICE), line) for at, line in enumerate(lines)
        ]

    def _text_to_copy(self, whole: bool) -> str:
        lines = list(finding_lines(self._finding))
        return (
            "\n".join(lines)
            if whole
            else [lines[0], *lines[2:]][self._explanation.cursor * self._explanation.has_keys].strip()
        )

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
