"""A stack's frames beside the source of the selected one."""

from collections.abc import Callable
from itertools import groupby

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal

from tracelens.errors import TracelensError
from tracelens.investigation import Investigation
from tracelens.tui import one_liners, styles
from tracelens.tui.base_screen import BaseScreen
from tracelens.tui.choice_screen import ChoiceScreen
from tracelens.tui.copying import Copying
from tracelens.tui.editor import edit
from tracelens.tui.keys import key
from tracelens.tui.lines import CursorList, Lines
from tracelens.tui.noting import Noting
from tracelens.tui.original_screen import OriginalScreen
from tracelens.tui.prompt import Prompt
from tracelens.tui.source_pane import SourcePane
from tracelens.tui.tree_screen import TreeScreen
from tracelens.views.frames import frame_line, frame_notes, printed_source, trace_lines, view_name
from tracelens.views.names import Location, Row, Stack
from tracelens.views.notebook import Note
from tracelens.views.source_text import at_function_start
from tracelens.views.text import counted


class StackScreen(BaseScreen):
    FIRST_HINTS = (
        "settle",
        "other-view",
        "add-source",
        "next-stack",
        "tree",
        "fold",
        "edit",
        "to-source",
        "frame-original",
    )

    def __init__(self, investigation: Investigation, stack: Stack, frame: int | None = None) -> None:
        """It opens the best view of the stack's crash, unless a frame of this very stack is asked for."""
        super().__init__()
        best = investigation.views_of(stack)[0]
        self._investigation, self._first_frame = investigation, frame
        self._stack = best if frame is None else stack
        stacks = list(dict.fromkeys(investigation.views_of(each)[0] for each in investigation.stacks()))
        self._stacks = stacks if best in stacks else [best, *stacks]
        self._locations: list[Location] = []
        self._items: list[list[int]] = [[0]]  # the frames of each line of the list
        self._is_folded = False
        self.pane = self._frames = CursorList(0, self._draw_item, name="frames")
        self._source = SourcePane()
        self._other_views = Lines(self._draw_other_views, name="other-views")
        self.parts = [
            Noting(self, lambda: investigation.notebook, lambda: (self._row_of(self._index), self._index)),
            Copying(self, self._text_to_copy),
        ]

    def compose_body(self) -> ComposeResult:
        yield Lines(self._draw_title, name="headline")
        yield self._other_views
        with Horizontal(id="panes"):
            yield self._frames
            yield Lines(lambda _, height: [Text("│", styles.DIM)] * height, name="divider")
            yield self._source
        yield Lines(self._draw_detail, name="frame-detail")

    def on_mount(self) -> None:
        self._open(self._stack, self._first_frame)

    @property
    def _index(self) -> int:
        return self._items[self._frames.cursor][0]

    @property
    def _location(self) -> Location | None:
        return self._locations[self._index] if self._locations else None

    @property
    def _views(self) -> tuple[Stack, ...]:
        return self._investigation.views_of(self._stack)

    @property
    def _place_in_list(self) -> int:
        return self._stacks.index(self._views[0])

    @property
    def _next_view(self) -> Stack:
        return self._views[(self._views.index(self._stack) + 1) % len(self._views)]

    def _open(self, stack: Stack, frame: int | None = None) -> None:
        self._stack, self._locations = stack, []
        self._other_views.display = len(self._views) > 1
        self._list_frames((stack.top or 0) if frame is None else frame)
        self.background.start("locate", lambda _: self._investigation.locate(stack), self._located, quiet=True)

    def _list_frames(self, selected: int) -> None:
        noise = self._stack.noise
        runs = groupby(range(len(noise)), key=lambda index: -1 if self._is_folded and noise[index] else index)
        self._items = [list(run) for _, run in runs]
        self._frames.reset(len(self._items), next(at for at, item in enumerate(self._items) if selected in item))
        self.redraw()

    def _located(self, locations: list[Location]) -> None:
        self._locations = list(locations)
        is_printed = any(frame.printed_source for frame in self._stack.frames)
        self.set_class(not is_printed and not any(location.path for location in locations), "no-source")
        self.redraw()

    def _row_of(self, index: int) -> Row:
        return Row(self._stack.row.stream, self._stack.frame_rows[index])

    def _note_on(self, index: int) -> Note | None:
        return self._investigation.notebook.at(self._row_of(index), index)

    def redraw(self) -> None:
        self._source.show(self._location, printed_source(self._stack, self._index))
        super().redraw()

    def _draw_title(self, width: int, _height: int) -> list[Text]:
        which = f"  stack {self._place_in_list + 1} of {len(self._stacks)}" if len(self._stacks) > 1 else ""
        title = styles.spread(styles.literal(self._stack.description, styles.TITLE), Text(which), width)
        finding = self._investigation.finding_of(self._stack)
        if self._investigation.extent:
            return [title, one_liners.provisional_headline(finding) if finding else Text("Still reading.", styles.DIM)]
        return [title, one_liners.headline(finding) if finding else Text("No finding quotes this stack.", styles.DIM)]

    def _draw_other_views(self, width: int, _height: int) -> list[Text]:
        label = "Same crash, better view: " if self._next_view is self._views[0] else "Same crash, also as: "
        more = f" and {len(self._views) - 2} more" if len(self._views) > 2 else ""
        name = styles.literal(f"{label}{view_name(self._next_view)}{more}", styles.PLACE)
        return [styles.spread(name, Text.assemble(" ", (self.key_name("other-view"), styles.KEY), " shows it"), width)]

    def _draw_item(self, item: int, width: int) -> list[Text]:
        stack, index = self._stack, self._items[item][0]
        frame, digits = stack.frames[index], len(str(len(stack.frames)))
        if self._is_folded and stack.noise[index]:
            kinds = ", ".join(dict.fromkeys(str(stack.noise[inner]) for inner in self._items[item]))
            return [Text(f"{'…':>{digits}} {counted(len(self._items[item]), 'frame')}: {kinds}", styles.DIM)]
        inlined = [
            styles.literal(f"{'':{digits}} {call.function or '??'} (inlined)", "italic") for call in frame.inlined
        ]
        number = f"{index:>{digits}}{'▶' if index == stack.top else ' '}"
        if note := self._note_on(index):
            number += "# " if note.text else "* "
        name = styles.literal(f"{number}{frame.function or '??'}", styles.DIM if stack.noise[index] else "")
        place = (frame.place if frame.file or not frame.function else frame.module or "").rpartition("/")[2]
        where = styles.literal(
            f" {place} ", styles.PLACE if self._locations and self._locations[index].path else styles.DIM
        )
        if not frame.function:
            return [*inlined, Text.assemble(name, where)]
        return [*inlined, name if name.cell_len + where.cell_len > width else styles.spread(name, where, width)]

    def _draw_detail(self, width: int, _height: int) -> list[Text]:
        title = f"frame {self._index} · {self._stack.file}:{self._stack.frame_lines[self._index]}"
        notes = frame_notes(self._stack, self._index, self._investigation.platform(self._stack.row))
        texts = [styles.paragraph(note.text[:2000], styles.SIGNAL if note.is_explanation else "") for note in notes]
        if (own := self._note_on(self._index)) and own.text:
            texts.insert(0, styles.paragraph(f"Note: {own.text}", styles.NOTE))
        return [
            styles.rule(styles.literal(title), width),
            *(line for text in texts for line in text.wrap(self.app.console, width)),
        ]

    def _text_to_copy(self, whole: bool) -> str:
        if whole:
            return "\n".join(trace_lines(self._stack, self._locations))
        return frame_line(self._stack, self._index, self._location)

    @property
    def _has_source(self) -> bool:
        return bool(self._location and self._location.path)

    def _change_sources(self, change: Callable[[], None]) -> None:
        try:
            change()
        except TracelensError as error:
            self.say(str(error))
        self._open(self._stack, self._index)

    def _settle_hint(self) -> str | None:
        location = self._location or Location()
        if location.choices:
            return "choose"
        return "to the function" if location.function_line else None

    @key("settle", "enter", "choose among files that fit; in another version, go to the function", hint=_settle_hint)
    def settle(self) -> None:
        location, frame = self._location or Location(), self._stack.frames[self._index]

        def choose(number: int) -> None:
            self._change_sources(lambda: self._investigation.sources.choose(frame, location.choices[number]))

        if location.choices:
            question = f"Which file is {frame.file or frame.function}?"
            self.app.push_screen(ChoiceScreen(question, list(map(str, location.choices)), choose))
        elif location.function_line:
            self._locations[self._index] = at_function_start(location)

    @key(
        "add-source",
        "s",
        "add a source folder or an OLD=NEW rule, and remember it",
        hint=lambda screen: None if screen._has_source else "add source",
    )
    def add_source(self) -> None:
        sources = self._investigation.sources
        self.ask(Prompt("source folder, or OLD=NEW: ", lambda text: self._change_sources(lambda: sources.add(text))))

    @key(
        "next-stack",
        "]",
        "go to the next stack or thread",
        1,
        hint=lambda screen: "next stack" if len(screen._stacks) > 1 else None,
    )
    @key("previous-stack", "[", "go to the previous stack or thread", -1)
    def to_stack(self, step: int) -> None:
        self._open(self._stacks[(self._place_in_list + step) % len(self._stacks)])

    @key(
        "other-view",
        "v",
        "switch between the stacks of one crash, such as its backtrace and its core",
        hint=lambda screen: "other view" if len(screen._views) > 1 else None,
    )
    def to_other_view(self) -> None:
        if len(self._views) == 1:
            raise TracelensError("No other stack shows the same crash.")
        self._open(self._next_view)

    @key("tree", "T", "merge all stacks into one tree", hint=lambda screen: "tree" if len(screen._stacks) > 1 else None)
    def open_tree(self) -> None:
        self.app.push_screen(TreeScreen(self._investigation, self._stacks, self._open))

    def _fold_hint(self) -> str | None:
        if not any(self._stack.noise):
            return None
        return "unfold" if self._is_folded else "fold"

    @key("fold", "z", "fold or unfold handler, abort and libc frames", hint=_fold_hint)
    def fold(self) -> None:
        self._is_folded = not self._is_folded
        self._list_frames(self._index)

    @key("edit", "e", "open $EDITOR at this line", hint=lambda screen: "edit" if screen._has_source else None)
    def edit_source(self) -> None:
        location = self._location
        if location is None:
            self.say("Still looking for the source.", "")
        elif location.path is None:
            self.say("This frame has no source to edit.")
        elif problem := edit(self.app, location.path, location.line or 1):
            self.say(problem)

    @key(
        "to-source",
        "l,right",
        "move into the source, to scroll it",
        True,
        hint=lambda screen: "source" if screen._has_source else None,
    )
    @key("to-frames", "h,left", "move back from the source to the frames", False)
    def to_pane(self, is_source: bool) -> None:
        self.pane = self._source if is_source else self._frames

    @key("frame-original", "o", "open the file as it was given, at this frame", hint="original")
    def open_original(self) -> None:
        stream, number = self._row_of(self._index)
        self.app.push_screen(OriginalScreen(stream.file, self._stack.frame_lines[self._index], stream.text(number)))
