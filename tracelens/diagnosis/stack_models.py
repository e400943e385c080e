"""A parsed stack as the model of its copies: which of its numbers may differ, and where its values stand."""

import re
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from tracelens.diagnosis.stack_reading import dating_rows
from tracelens.diagnosis.stacks import Stack
from tracelens.index.arrays import Bytes

_NUMBER = re.compile(rb"0x[0-9a-f]+|(?<![0-9a-z])[0-9a-f]{8,}(?![0-9a-z])|[0-9]+")
# A small number that stands alone on a frame's line may be the frame's own, which tells where a trace starts.
# One before a time of day is a day.
_ORDINAL = re.compile(rb"(?<![\w:./=-])[0-9]{1,3}(?![\w./-]|:[0-9]| [0-9]{2}:[0-9]{2})")
# A stack's pid, host, rank, title, earlier title and epoch: what a copy may have of its own.
Values = tuple[int | None, str | None, int | None, str | None, str | None, int | None]
_IS_A_NUMBER = (True, False, True, False, False, True)
_RANK = 2


def values_of(stack: Stack) -> Values:
    return stack.pid, stack.host, stack.rank, stack.title, stack.earlier_title, stack.trace.epoch


def outline_of(stack: Stack, first_row: int) -> object:
    """All else that the diagnosis reads."""
    trace, line = stack.trace, stack.row.stream.line(first_row)
    return (
        [(frame.function, frame.module, frame.file, frame.line, frame.printed_source) for frame in trace.frames],
        [frame.arguments is None for frame in trace.frames],
        (trace.dialect, trace.occasion, trace.earlier_is_cause, trace.group_size, trace.running, trace.interrupted),
        (trace.bystander, trace.is_idle, trace.lacks_innermost, trace.signal_word, trace.signal_number, trace.caveat),
        (stack.program, [value is None for value in values_of(stack)]),
        [row - first_row for row in (stack.row.number, stack.last_row, *stack.frame_rows)],
        [each and each - line for each in (stack.title_line, stack.report_line, *stack.frame_lines)],
    )


def _places(value: object, raw: bytes) -> set[tuple[int, int]]:
    """A number may be padded with zeros."""
    written = re.escape(str(value).encode(errors="replace"))
    pattern = rb"(?<![0-9])0*%s(?![0-9])" % written if isinstance(value, int) else written
    return {found.span() for found in re.finditer(pattern, raw)}


class Model:
    """A segment that was parsed. A later one that has to be parsed too may show that more of its numbers are free."""

    def __init__(self, raw: bytes, first_row: int, stacks: Sequence[Stack]) -> None:
        self._raw, self.first_row, self.stacks = raw, first_row, stacks
        self.first_line = stacks[0].row.stream.line(first_row) if stacks else 0
        self.dating_rows = [dating_rows(stack.row, stack.frame_rows) for stack in stacks]
        self._values = list(map(values_of, stacks))
        self._mask = np.full(len(raw), 255, np.uint8)
        self._masked = raw
        # For each stack and each of its values that may differ, everywhere that the value may be read from.
        self._places: list[dict[int, list[slice]]] = [{} for _ in stacks]

    def values_in(self, raw: bytes) -> list[Values] | None:
        """None unless this is a copy."""
        if (np.frombuffer(raw, np.uint8) & self._mask).tobytes() != self._masked:
            return None
        found = []
        for own, places in zip(self._values, self._places, strict=True):
            values = list(own)
            for field, spans in places.items():
                written = raw[spans[0]]
                if len(spans) > 1 and any(map(written.__ne__, map(raw.__getitem__, spans))):
                    return None
                if not _IS_A_NUMBER[field]:
                    values[field] = written.decode()
                elif written.isdigit() and (field == _RANK or written.strip(b"0")):
                    values[field] = int(written)
                else:
                    return None
            found.append(tuple(values))
        return found  # type: ignore[return-value]

    def learns_from(self, raw: bytes, first_row: int, stacks: Sequence[Stack]) -> bool:
        """Whether these stacks are its own but for their values. If so, what differs in their text is free."""
        if [outline_of(each, first_row) for each in stacks] != [
            outline_of(each, self.first_row) for each in self.stacks
        ]:
            return False
        differs = np.frombuffer(raw, np.uint8) != np.frombuffer(self._raw, np.uint8)
        mask, changes = self._mask.copy(), np.append(0, differs.cumsum()).tolist()
        shared = {found.span() for found in _NUMBER.finditer(raw)}
        for start, end in shared.intersection(found.span() for found in _NUMBER.finditer(self._raw)):
            if changes[start] != changes[end]:
                mask[start:end] = 0
        if (differs & (mask != 0)).any():
            return False
        learned = [self._placed(number, values_of(stack), raw, mask) for number, stack in enumerate(stacks)]
        places = [each for each in learned if each is not None]
        if len(places) < len(learned) or self._frees_an_ordinal(mask, places):
            return False
        self._mask, self._masked, self._places = mask, (np.frombuffer(raw, np.uint8) & mask).tobytes(), places
        return True

    def _frees_an_ordinal(self, mask: Bytes, places: Sequence[dict[int, list[slice]]]) -> bool:
        unexplained = mask == 0
        for span in (span for fields in places for spans in fields.values() for span in spans):
            unexplained[span] = False
        starts = [0, *accumulate(len(line) + 1 for line in self._raw.split(b"\n"))]
        lines = {row - self.first_row for stack in self.stacks for row in stack.frame_rows}
        return any(
            unexplained[found.start()]
            for line in lines.intersection(range(len(starts) - 1))
            for found in _ORDINAL.finditer(self._raw, starts[line], starts[line + 1])
        )

    def _placed(self, number: int, values: Values, raw: bytes, mask: Bytes) -> dict[int, list[slice]] | None:
        placed = {}
        for field, (own, other) in enumerate(zip(self._values[number], values, strict=True)):
            if own is None or own == other == self.stacks[number].row.stream.host:
                continue
            spans = _places(own, self._raw) & _places(other, raw)
            if known := self._places[number].get(field):
                spans &= {(span.start, span.stop) for span in known}
            # A value that stands nowhere in the text was put together from it, or comes from outside it.
            if not spans and (own != other or re.search(r"\d", str(own))):
                return None
            if any(not mask[start:end].all() for start, end in spans):
                placed[field] = [slice(*span) for span in sorted(spans)]
        return placed

    @property
    def is_whole(self) -> bool:
        """Whether even an exact copy can be read from it: a banner further up may have given the pid."""
        return all(stack.pid is None or _places(stack.pid, self._raw) for stack in self.stacks)
