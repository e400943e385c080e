"""Why it died: the findings, and for the selected one its evidence, its gaps and what to do next."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.app import ComposeResult

from tracelens.tui import one_liners, styles
from tracelens.tui.copying import Copying
from tracelens.tui.keys import key
from tracelens.tui.lines import CursorList, Lines
from tracelens.tui.list_screen import Layout, ListScreen
from tracelens.views import finding_rows
from tracelens.views.names import Confidence, Evidence, Finding, Row, lead_sentence

_LABEL_WIDTH = 11


class FindingsScreen(ListScreen[Finding]):
    FIRST_HINTS = ("to-evidence", "finding-list", "narrow-table", "sort", "recent-findings")
    LAYOUT = Layout(gives_way=("BLAME", "N", "HOST", "TIME"), shrinks="HOST", alarm="KIND", room_for_last=24)

    def __init__(
        self,
        findings: Sequence[Finding],
        current: int,
        go_to: Callable[[Finding, Row], None],
        leads_of: Callable[[Finding], Sequence[Evidence]],
        are_provisional: bool = False,
    ) -> None:
        super().__init__(finding_rows.finding_table(findings))
        self._findings, self._go_to, self._period = findings, go_to, ""
        self._list.cursor, self._are_provisional = current, are_provisional
        self.parts = [Copying(self, self._text_to_copy)]
        self._explanation = CursorList(0, self._draw_part, name="explanation")
        if len(findings) == 1:
            self.pane = self._explanation
        self._shown: Finding | None = None
        self._leads_of = leads_of
        self._leads: Sequence[Evidence] = ()

    def title_text(self) -> str:
        modes = filter(None, ["provisional" if self._are_provisional else "", self._period])
        return "".join(f"[{mode}] " for mode in modes) + finding_rows.finding_totals(self.table.listed)

    def is_in_trouble(self, item: Finding) -> bool:
        return item.confidence is not Confidence.POSSIBLE

    def compose_body(self) -> ComposeResult:
        yield from super().compose_body()
        yield Lines(self._draw_rule, name="rule")
        yield self._explanation

    def on_mount(self) -> None:
        self.on_resize()
        self.redraw()

    def on_resize(self) -> None:
        """A long list takes half of the screen."""
        self._list.styles.height = min(len(self._findings), max((self.app.size.height - 4) // 2, 1))

    @property
    def _finding(self) -> Finding | None:
        return self.table.listed[self._list.cursor] if self.table.listed else None

    def redraw(self) -> None:
        finding = self._finding
        self._leads = self._leads_of(finding) if finding else ()
        count = 1 + len(finding.evidence) + len(finding.conclusions) + len(self._leads) if finding else 0
        if finding is not self._shown:
            self._shown = finding
            self._explanation.reset(count, cursor=1)
        self._explanation.count = count
        super().redraw()

    def _draw_rule(self, width: int, _height: int) -> list[Text]:
        return [styles.rule(Text(" · ".join(self._finding.facts if self._finding else ["no finding fits"])), width)]

    def _part(self, number: int) -> tuple[str, list[Text]]:
        """Its label and its paragraphs: the title, then each piece of evidence, each conclusion and each lead."""
        finding = self._shown
        assert finding
        if number == 0:
            return "", [one_liners.headline(finding)]
        if lead := self._lead_at(number):
            return f"{'lead':{_LABEL_WIDTH}}", [styles.paragraph(lead_sentence(lead))]
        if number > len(finding.evidence):
            label, sentence = finding.conclusions[number - 1 - len(finding.evidence)]
            return f"{label:{_LABEL_WIDTH}}", [styles.paragraph(sentence)]
        piece = finding.evidence[number - 1]
        paragraphs = [Text.assemble(styles.paragraph(piece.text), styles.paragraph(f"  {piece.place}", styles.PLACE))]
        if piece.remark:
            paragraphs.append(styles.paragraph(piece.remark, styles.SIGNAL))
        return f"{number:>3} ", paragraphs

    def _lead_at(self, number: int) -> Evidence | None:
        from_the_end = number - self._explanation.count
        return self._leads[from_the_end] if -len(self._leads) <= from_the_end < 0 else None

    def _draw_part(self, number: int, width: int) -> list[Text]:
        label, paragraphs = self._part(number)
        room, console = max(width - len(label), 10), self.app.console
        lines = [line for text in paragraphs for line in text.wrap(console, room, no_wrap=False)]
        labels = [label, *[" " * len(label)] * (len(lines) - 1)]
        return [Text.assemble((label, styles.NOTICE), line) for label, line in zip(labels, lines, strict=False)]

    def _text_to_copy(self, whole: bool) -> str | None:
        if self._shown is None:
            return None
        if whole:
            return finding_rows.finding_text(self._shown, self._are_provisional)
        _, paragraphs = self._part(self._explanation.cursor if self._explanation.has_keys else 0)
        return "\n".join(text.plain for text in paragraphs)

    @key("to-evidence", "enter", "go to the finding, or to the row of this piece of evidence or lead", hint="go there")
    def go(self) -> None:
        if finding := self._finding:
            step = self._explanation.cursor - 1
            on_evidence = self._explanation.has_keys and 0 <= step < len(finding.evidence)
            lead = self._lead_at(step + 1) if self._explanation.has_keys else None
            self.close()
            self._go_to(finding, (lead or (finding.evidence[step] if on_evidence else finding.place)).row)

    @key("next-finding", "]", "go to the next finding", 1)
    @key("previous-finding", "[", "go to the previous finding", -1)
    def to_finding(self, step: int) -> None:
        self._list.cursor = (self._list.cursor + step) % max(len(self.table.listed), 1)

    def _other_pane_hint(self) -> str | None:
        if len(self._findings) == 1:
            return None
        return "list" if self._explanation.has_keys else "evidence"

    @key("finding-list", "tab", "move between the list of findings and the evidence", hint=_other_pane_hint)
    def other_pane(self) -> None:
        self.pane = self._list if self._explanation.has_keys and len(self._findings) > 1 else self._explanation

    @key("recent-findings", "w", "list the findings of the last week, of the last day, or all", hint="week")
    def next_period(self) -> None:
        periods = list(finding_rows.PERIODS)
        self._period = periods[(periods.index(self._period) + 1) % len(periods)]
        self.table.items = finding_rows.within(self._findings, self._period)
        self.relist()

    @key("findings", "F", "go back to the timeline")
    def close(self) -> None:
        self.app.pop_screen()
