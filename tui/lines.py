"""The base of every scrolling view: it draws only the lines on screen, and moves with the keys of less and vi."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tracelens.tui import styles
from tracelens.tui.keys import key
from tracelens.tui.parts import Parts, parts_of, segments_of, text_of, width_of
from tracelens.tui.styles import CURSOR, fitted

_WHEEL_LINES = 3
Line = Text | Parts


class Lines(Widget):
    """Repaints the lines that changed and no others, which is what a slow link needs."""

    def __init__(
        self, compose_lines: Callable[[int, int], Sequence[Line]] | None = None, *, name: str | None = None
    ) -> None:
        super().__init__(id=name)
        self._compose_lines = compose_lines
        self._strips: list[Strip] = []
        self._rendered: dict[Parts, Strip] = {}
        self._width = 0  # of those

    @property
    def room(self) -> Size:
        """A key may come before the layout, which gives it a size."""
        size = self.size
        return size if size.area else Size(max(self.app.size.width, 1), max(self.app.size.height, 1))

    def lines(self, width: int, height: int) -> Sequence[Line]:
        return self._compose_lines(width, height) if self._compose_lines else []

    def redraw(self) -> None:
        width, height = self.size
        if not width or not height:
            return
        lines = [_as_parts(line, width) for line in self.lines(width, height)[:height]]
        lines += [()] * (height - len(lines))
        known, has_colour = self._rendered if width == self._width else {}, not self.app.no_color
        self._rendered = {
            line: known[line] if line in known else _strip(line, width, has_colour) for line in dict.fromkeys(lines)
        }
        before, self._strips, self._width = self._strips, [self._rendered[line] for line in lines], width
        changed = [
            Region(0, y, _changed_width(before[y], strip) if y < len(before) else width, 1)
            for y, strip in enumerate(self._strips)
            if y >= len(before) or strip is not before[y]
        ]
        if changed:
            self.refresh(*changed)

    def render_line(self, y: int) -> Strip:
        return self._strips[y] if y < len(self._strips) else Strip.blank(self.size.width)

    def render_lines(self, crop: Region) -> list[Strip]:
        # There is no border or padding for Textual to add, and adding none takes as long as all the rest.
        return [self.render_line(y).crop_extend(crop.x, crop.right, None) for y in crop.line_range]

    def on_resize(self) -> None:
        self.redraw()


def _as_parts(line: Line, width: int) -> Parts:
    """The style of a whole text also covers the blanks after it."""
    if isinstance(line, Text):
        return parts_of(fitted(line, width) if line.style else line)
    return line


def _strip(line: Parts, width: int, has_colour: bool) -> Strip:
    if (spare := width - width_of(line)) < 0:
        line, spare = parts_of(fitted(text_of(line), width)), 0
    return Strip(segments_of((*line, (" " * spare, "")), has_colour), width)


def _changed_width(old: Strip, new: Strip) -> int:
    """What two lines have in common at their end need not be sent again."""
    same = 0
    for before, after in zip(reversed(old), reversed(new), strict=False):
        if before != after:
            if before.style == after.style:
                same += min(len(each.text) - len(each.text.rstrip(" ")) for each in (before, after))
            break
        same += after.cell_length
    return max(new.cell_length - same, 1) if old.cell_length == new.cell_length else new.cell_length


def title_line(title: Callable[[], str]) -> Lines:
    return Lines(lambda width, _: [styles.rule(styles.literal(title(), styles.TITLE), width)], name="title")


class Scroller(Lines):
    class Moved(Message):
        """By the mouse; after a key, the screen redraws anyway."""

    @property
    def has_keys(self) -> bool:
        return getattr(self.screen, "pane", None) is self

    def move(self, count: int, *, scroll: bool) -> None:
        raise NotImplementedError

    def point_at(self, y: int) -> None:
        """Moves the cursor, where there is one, to a line of the screen."""

    @key("down", "j,down", "move down a line", 1)
    @key("up", "k,up", "move up a line", -1)
    def step(self, count: int) -> None:
        self.move(count, scroll=False)

    @key("page-down", "space,pagedown,ctrl+f", "move down a page", 1)
    @key("page-up", "b,pageup,ctrl+b", "move up a page", -1)
    @key("half-page-down", "ctrl+d", "move down half a page", 0.5)
    @key("half-page-up", "ctrl+u", "move up half a page", -0.5)
    def page(self, pages: float) -> None:
        self.move(int(pages * max(self.room.height - 2, 2)), scroll=True)

    @key("top", "g,home", "go to the top", -1)
    @key("bottom", "G,end", "go to the bottom; with --follow, stay there", 1)
    def go_to_end(self, direction: int) -> None:
        raise NotImplementedError

    def on_mouse_scroll_down(self, _event: events.MouseScrollDown) -> None:
        self.move(_WHEEL_LINES, scroll=True)
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self, _event: events.MouseScrollUp) -> None:
        self.move(-_WHEEL_LINES, scroll=True)
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        self.point_at(event.y)
        self.post_message(self.Moved())


class CursorList(Scroller):
    """`draw` gives an item's lines for a width."""

    def __init__(
        self, count: int, draw: Callable[[int, int], list[Text]], cursor: int = 0, *, name: str | None = None
    ) -> None:
        super().__init__(name=name)
        self._draw = draw
        self.reset(count, cursor)

    def reset(self, count: int, cursor: int) -> None:
        self.count, self.cursor, self._top = count, cursor, 0

    def move(self, count: int, *, scroll: bool) -> None:
        self.cursor = max(min(self.cursor + count, self.count - 1), 0)
        self._top += count * scroll

    def go_to_end(self, direction: int) -> None:
        self.move(direction * self.count, scroll=False)

    def point_at(self, y: int) -> None:
        items = range(self._top, min(self._top + y + 1, self.count))
        self.cursor = [self.cursor, *(item for item in items for _ in self._draw(item, self.room.width))][: y + 2][-1]

    def _first_of_page_ending_at(self, item: int, width: int, height: int) -> int:
        height -= len(self._draw(item, width))
        while item > 0 and (height := height - len(self._draw(item - 1, width))) >= 0:
            item -= 1
        return item

    def lines(self, width: int, height: int) -> list[Text]:
        if not self.count:
            return []
        highest, last_page = (
            self._first_of_page_ending_at(item, width, height) for item in (self.cursor, self.count - 1)
        )
        if not highest <= self._top <= self.cursor:
            # Scrolling repaints every line, so it goes half a screen at a time.
            self._top = self._first_of_page_ending_at(self.cursor, width, height // 2)
        self._top = max(min(self._top, last_page), highest)
        lines: list[Text] = []
        for item in range(self._top, min(self._top + height, self.count)):
            for line in self._draw(item, width):
                lines.append(Text.assemble(fitted(line, width)))
                if item == self.cursor:
                    lines[-1].stylize(CURSOR if self.has_keys else "underline")
        return lines
