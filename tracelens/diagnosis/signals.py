"""Every mention of a signal being sent, being received or ending a process."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.observing import observe_row
from tracelens.diagnosis.stacks import Stack
from tracelens.index.moments import Moment
from tracelens.index.stream import Row
from tracelens.parsers.signals import general_meaning, identify
from tracelens.parsers.signatures import SignalRole
from tracelens.parsers.stacks.arguments import reaped_child
from tracelens.timeline.corpus import Corpus


class SignalMention(NamedTuple):
    row: Row
    line: int
    name: str | None
    number: int | None
    role: SignalRole
    meaning: str
    target_pid: int | None = None
    target_program: str | None = None
    sender_pid: int | None = None
    job: str | None = None
    daemon: str | None = None
    host: str | None = None
    time: Moment | None = None
    exit_code: int | None = None  # where the signal is only read from a shell's exit code

    @property
    def file(self) -> str:
        return self.row.stream.file.name


@lru_cache(maxsize=1024)
def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def mention_in(corpus: Corpus, seen: Observation) -> SignalMention | None:
    match = seen.match
    if match.signal_role is None:
        return None
    name = match.signal.name if match.signal else None
    meaning = corpus.catalog.signal_meaning(name, match.signature, seen.program)
    # A daemon that died of SIGTERM did not do what SIGTERM means to it.
    if match.signal_role is SignalRole.DIED and seen.program and not match.signature.meaning:
        meaning = general_meaning(name)
    return SignalMention(
        seen.row,
        seen.line,
        name,
        match.signal.number if match.signal else None,
        match.signal_role,
        _joined(match.explanation, meaning, match.signal.assumed if match.signal else None),
        seen.pid,
        seen.program,
        seen.sender,
        seen.job,
        seen.daemon,
        seen.host,
        seen.time,
        match.exit_code,
    )


def mentions_in_arguments(corpus: Corpus, stack: Stack) -> Iterator[SignalMention]:
    """The children whose death a wait callback was handling."""
    if not any(frame.arguments for frame in stack.model.trace.frames):
        return
    seen = set()
    for frame, row, line in zip(stack.frames, stack.frame_rows, stack.frame_lines, strict=True):
        child = reaped_child(frame)
        signal = child and identify(None, child.ending.signal_number, corpus.platform(stack.row.stream))
        if child and signal and child not in seen:
            seen.add(child)
            sentences = (
                f"{child.argument} in {frame.function}.",
                child.ending.explanation,
                general_meaning(signal.name),
            )
            yield SignalMention(
                Row(stack.row.stream, row),
                line,
                signal.name,
                signal.number,
                SignalRole.DIED,
                _joined(*sentences, signal.assumed),
                target_pid=child.pid,
                host=stack.host,
                time=stack.time,
            )


def mentions_on_row(corpus: Corpus, row: Row, stacks: Sequence[Stack]) -> list[SignalMention]:
    """In its own text, and in the stacks that it stands for."""
    own = [mention for seen in observe_row(corpus, row) if (mention := mention_in(corpus, seen))]
    return own + [mention for stack in stacks for mention in mentions_in_arguments(corpus, stack)]
