"""How one row of the timeline reads: its time, its mark, and what there is to explain about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from tracelens.diagnosis.observing import jobs_of_row, observe_row
from tracelens.diagnosis.signals import SignalMention, mention_in, mentions_in_arguments
from tracelens.diagnosis.stacks import Stack
from tracelens.index.moments import Zone, format_duration, format_offset
from tracelens.index.stream import LONGEST_ROW, Row
from tracelens.parsers.records import Level
from tracelens.parsers.signatures import SignalRole
from tracelens.parsers.stacks.traces import Occasion
from tracelens.parsers.stamps import SECOND
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.lanes import Lane, short_program, writer_lane
from tracelens.timeline.merge import Arrangement
from tracelens.views.lane_grid import PLAIN_MARK


class Mark(Enum):
    SENT = auto()
    RECEIVED = auto()
    DIED = auto()
    CRASH_STACK = auto()
    STACK = auto()


_SYMBOLS = {Mark.SENT: "→", Mark.RECEIVED: "←", Mark.DIED: "✖", Mark.CRASH_STACK: "✖", Mark.STACK: "≡"}


@dataclass(frozen=True)
class RowView:
    """What only the row under the cursor needs is worked out when it is asked for."""

    row: Row
    level: Level | None  # None: no record, but other text
    mark: Mark | None
    label: str  # what the mark stands for
    message: str
    notes: tuple[str, ...]  # what its signals and statuses mean
    stacks: tuple[Stack, ...]
    mention: SignalMention | None
    lane: Lane  # of its own host and daemon, however the timeline view groups them
    _corpus: Corpus = field(repr=False, compare=False)
    _arrangement: Arrangement = field(repr=False, compare=False)

    @property
    def line(self) -> int:
        return self.row.stream.line(self.row.number)

    @cached_property
    def text(self) -> str:
        """As written, header and all."""
        return self.row.stream.text(self.row.number)

    @cached_property
    def job(self) -> str | None:
        return next(iter(jobs_of_row(self._corpus, self.row)), None)

    @cached_property
    def assumed(self) -> tuple[str, ...]:
        stream, number = self.row
        instant, assumed = stream.instant(number), [*_zone_notes(self.row, self._corpus.axis), *stream.assumed]
        if instant is not None and (shift := self._arrangement.shift_of(self.row)):
            amount, way = format_duration(abs(shift) / SECOND), "later" if shift > 0 else "earlier"
            assumed.insert(0, f"ordered {amount} {way} than written, as its clock is guessed to be off")
        elif instant is None and stream in self._arrangement.places:
            assumed.insert(0, "it has no times; its place is guessed from the finding that it is part of")
        return tuple(assumed)

    @property
    def symbol(self) -> str:
        """Its mark in its lane."""
        return _SYMBOLS[self.mark] if self.mark else PLAIN_MARK

    @property
    def place(self) -> str:
        return f"{self.row.stream.file.name}:{self.line}"


_ROLE_MARKS = {SignalRole.SENT: Mark.SENT, SignalRole.RECEIVED: Mark.RECEIVED, SignalRole.DIED: Mark.DIED}


def view_row(corpus: Corpus, row: Row, arrangement: Arrangement, stacks: Sequence[Stack]) -> RowView:
    stream, number = row
    parsed = stream.record(number)
    observations = observe_row(corpus, row)
    mentions = [mention for seen in observations if (mention := mention_in(corpus, seen))]
    statuses = [
        seen.match.explanation for seen in observations if seen.match.explanation and not seen.match.signal_role
    ]
    mark, label = (_ROLE_MARKS[mentions[0].role], _signal_label(mentions[0])) if mentions else (None, "")
    message = parsed[1].message if parsed else stream.text(number)
    if stacks:
        is_death = any(stack.trace.occasion is Occasion.DEATH for stack in stacks)
        mark, label = Mark.CRASH_STACK if is_death else Mark.STACK, _stack_label(stacks)
        mentions += [mention for stack in stacks for mention in mentions_in_arguments(corpus, stack)]
        message = message if parsed else ""
    start, end = stream.byte_range(range(number, number + 1))
    if end - start > LONGEST_ROW:
        statuses.append("This row is longer than 1 MiB, and its middle is left out; the original has all of it.")
    return RowView(
        row,
        parsed[1].level if parsed else None,
        mark,
        label,
        message,
        notes=(*map(_signal_note, mentions), *statuses),
        stacks=tuple(stacks),
        mention=next(iter(mentions), None),
        lane=writer_lane(stream, stream.writer(number)),
        _corpus=corpus,
        _arrangement=arrangement,
    )


def _zone_notes(row: Row, axis: Zone) -> list[str]:
    instant = row.stream.instant(row.number)
    own = row.stream.utc_offset(row.stream.record_above(row.number))
    if instant is None or own == (shown := axis.offset_at_instant(instant)):
        return []
    return [f"written in UTC{format_offset(own)}; most records are in UTC{format_offset(shown)}"]


def _signal_name(mention: SignalMention) -> str:
    return mention.name or (f"signal {mention.number}" if mention.number else "a signal")


def _target(mention: SignalMention) -> str:
    program = short_program(mention.target_program) if mention.target_program else "pid" if mention.target_pid else ""
    words = f"{program} {mention.target_pid or ''}".strip()
    return words or (f"job {mention.job}" if mention.job else "")


def _signal_label(mention: SignalMention) -> str:
    name, target = _signal_name(mention), _target(mention)
    if mention.exit_code:
        return f"exit {mention.exit_code} ({name})"
    if mention.role is SignalRole.RECEIVED:
        return f"{name} from pid {mention.sender_pid}" if mention.sender_pid else name
    return f"{name} {'to' if mention.role is SignalRole.SENT else 'ended'} {target}" if target else name


def _signal_note(mention: SignalMention) -> str:
    number = f" ({mention.number})" if mention.name and mention.number else ""
    verb = {SignalRole.SENT: "sent to", SignalRole.RECEIVED: "received by", SignalRole.DIED: "ended"}[mention.role]
    target = _target(mention) or "a process"
    job = f" of job {mention.job}" if mention.job and not target.startswith("job") else ""
    return f"{_signal_name(mention)}{number} {verb} {target}{job}. {mention.meaning}"


def _stack_label(stacks: Sequence[Stack]) -> str:
    stack = stacks[0]
    what = stack.trace.title or "stack"
    if len(stacks) > 1:
        return f"{len(stacks)} stacks"
    signal = f"{stack.signal.name} " if stack.signal and stack.signal.name else ""
    where = f" in {re.sub(r'<.*>', '<>', stack.function)}" if stack.function else ""
    return f"{signal}{what}{where}, {len(stack.frames)} frame{'s' * (len(stack.frames) != 1)}"
