"""Tells which records are alike, and what varies in a run of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracelens.index.arrays import Integers
from tracelens.index.stream import Stream
from tracelens.parsers.gists import gist_of
from tracelens.parsers.signatures import SignalRole
from tracelens.records.batch import Batch
from tracelens.records.gists import OTHER, GistReader
from tracelens.scan.sweep import Piece
from tracelens.timeline.lanes import short_program
from tracelens.views.rows import RowView

# A run stays inside a block of so many rows of its stream, which bounds the work for one screen.
BLOCK_ROWS = 1024
_LARGEST_BLOCK_BYTES = 4 << 20
_NUMBER, _NO_DIGITS = re.compile("([0-9]+)"), str.maketrans("", "", "0123456789")
_MOST_LISTED = 40


class Block:
    def __init__(self, stream: Stream, number: int) -> None:
        self.stream, self.rows = stream, range(number * BLOCK_ROWS, min((number + 1) * BLOCK_ROWS, len(stream)))
        start, end = stream.byte_range(self.rows)
        try:
            self._piece = Piece.read(stream, self.rows) if end - start <= _LARGEST_BLOCK_BYTES else None
        except OSError:
            self._piece = None
        self._gists = -1 - np.arange(len(self.rows))

    def gists(self, rows: Integers, reader: GistReader) -> Integers:
        """Equal for those of these rows that are the same message. They count from the block's start."""
        if self._piece and len(unread := rows[self._gists[rows] < 0]):
            numbers = reader.numbers(self._piece.part(int(unread.min()), int(unread.max()) + 1))[unread - unread.min()]
            self._gists[unread] = np.where(numbers == reader.texts.index(OTHER), self._gists[unread], numbers)
        return self._gists[rows]


@dataclass(frozen=True, slots=True)
class RunSummary:
    label: str  # for its signal, if it has one
    message: str  # the first one, with a range for each number that varies
    variations: tuple[str, ...]


def _listed(values: Sequence[str]) -> str:
    return " ".join(values[:_MOST_LISTED]) + f" and {len(values) - _MOST_LISTED} more" * (len(values) > _MOST_LISTED)


def _by_words(first: RowView, messages: Sequence[str]) -> RunSummary:
    """Where more than numbers varies."""
    words = [message.split() for message in messages]
    if len(set(map(len, words))) > 1:
        shared = set(words[0]).intersection(*words)
        varied = dict.fromkeys(word for own in words for word in own if word not in shared)
        return RunSummary(_label(first, 1), gist_of(first.message), (_listed([*varied]),))
    columns = [[*dict.fromkeys(column)] for column in zip(*words, strict=True)]
    shown = " ".join(column[0] if len(column) == 1 else f"{column[0]}…{column[-1]}" for column in columns)
    return RunSummary(_label(first, 1), shown, tuple(_listed(column) for column in columns if len(column) > 1))


def summarize(first: RowView, rows: Integers) -> RunSummary:
    messages = Batch(first.row.stream, np.sort(rows)).messages
    parts = _NUMBER.split(first.message)
    if any(message.translate(_NO_DIGITS) != messages[0].translate(_NO_DIGITS) for message in messages):
        return _by_words(first, messages)
    numbers = _NUMBER.findall(" ".join(messages))
    # What a row shows is the end of its message, so its numbers are the last ones.
    per_row = len(numbers) // len(rows)
    columns = [numbers[column::per_row] for column in range(max(per_row - len(parts) // 2, 0), per_row)]
    if len(numbers) % len(rows) or [column[0] for column in columns] != parts[1::2]:
        return _by_words(first, messages)
    variations, targets = [], 1
    for at, column in enumerate(columns):
        values = sorted(set(column), key=lambda value: (len(value), value))
        if len(values) > 1:
            is_target = first.mention and parts[2 * at + 1] == str(first.mention.target_pid)
            targets = len(values) if is_target else targets
            before = "".join(parts[: 2 * at + 1])
            name = re.search(r"(?:[A-Za-z_]+[^A-Za-z_]{0,24})?$", before[-60:])
            variations.append(f"{name[0] if name else ''}{_listed(values)}")
            parts[2 * at + 1] = f"{values[0]}…{values[-1]}"
    return RunSummary(_label(first, targets), "".join(parts), tuple(variations))


def _label(first: RowView, targets: int) -> str:
    mention = first.mention
    if mention is None or targets == 1 or mention.exit_code or mention.role is SignalRole.RECEIVED:
        return (mention.name or first.label) if mention else first.label
    whom = f"{short_program(mention.target_program)}s" if mention.target_program else "processes"
    return f"{mention.name or 'a signal'} {'to' if mention.role is SignalRole.SENT else 'ended'} {targets} {whom}"
