"""Tells which records are alike, and what varies in a run of them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tracelens.index.arrays import Integers
from tracelens.index.stream import Stream
from tracelens.parsers.signatures import SignalRole
from tracelens.scan.sweep import Piece
from tracelens.timeline.lanes import short_program
from tracelens.views.rows import RowView

# A run stays inside a block of so many rows of its stream, which bounds the work for one screen.
BLOCK_ROWS = 1024
_LARGEST_BLOCK_BYTES = 4 << 20
_DIGITS = b"0123456789"
_ONLY_DIGITS = bytes(byte if byte in _DIGITS else 32 for byte in range(256))
# One status 1 among thirty of status 0 is the very line to see.
_OUTCOME = re.compile(rb"(?i)(?:sig[a-z]*|status|code|exit[a-z]*|errno|\brc|return[a-z]*|reason|^<)\W{0,3}?(-?\d+)")
_MOST_LISTED = 40


class Block:
    def __init__(self, stream: Stream, number: int) -> None:
        self.rows = range(number * BLOCK_ROWS, min((number + 1) * BLOCK_ROWS, len(stream)))
        start, end = stream.byte_range(self.rows)
        try:
            is_small = end - start <= _LARGEST_BLOCK_BYTES
            self.texts = Piece.read(stream, self.rows).raw(np.arange(len(self.rows))) if is_small else []
        except OSError:
            self.texts = []

    @cached_property
    def shapes(self) -> Integers:
        """Equal for rows that differ only in numbers other than signals and statuses."""
        if not self.texts:
            return np.arange(len(self.rows))
        keys: list[object] = [text.translate(None, _DIGITS).rstrip() for text in self.texts]
        examples, counts = dict(zip(keys, self.texts, strict=True)), Counter(keys)
        if with_outcome := {key for key, text in examples.items() if counts[key] > 1 and _OUTCOME.search(text)}:
            keys = [
                (key, *_OUTCOME.findall(text)) if key in with_outcome else key
                for key, text in zip(keys, self.texts, strict=True)
            ]
        return np.array(list(map(hash, keys)), np.int64)


@dataclass(frozen=True, slots=True)
class RunSummary:
    label: str  # for its signal, if it has one
    message: str  # the first one, with a range for each number that varies
    variations: tuple[str, ...]


def summarize(first: RowView, block: Block, rows: Sequence[int]) -> RunSummary:
    numbers = b" ".join(block.texts[row - block.rows.start] for row in rows).translate(_ONLY_DIGITS).split()
    per_row, parts = len(numbers) // len(rows), re.split("([0-9]+)", first.message)
    # The message is the end of its record, so its numbers are the last ones.
    skipped = per_row - len(parts) // 2
    columns = [numbers[column::per_row] for column in range(max(skipped, 0), per_row)]
    if len(numbers) % len(rows) or [column[0].decode() for column in columns] != parts[1::2]:
        columns = []
    variations, targets = [], 1
    for at, column in enumerate(columns):
        values = [value.decode() for value in sorted(set(column), key=lambda value: (len(value), value))]
        if len(values) > 1:
            is_target = first.mention and parts[2 * at + 1] == str(first.mention.target_pid)
            targets = len(values) if is_target else targets
            before = "".join(parts[: 2 * at + 1])
            name = re.search(r"(?:[A-Za-z_]+[^A-Za-z_]{0,24})?$", before[-60:])
            more = f" and {len(values) - _MOST_LISTED} more" * (len(values) > _MOST_LISTED)
            variations.append(f"{name[0] if name else ''}{' '.join(values[:_MOST_LISTED])}{more}")
            parts[2 * at + 1] = f"{values[0]}…{values[-1]}"
    return RunSummary(_label(first, targets), "".join(parts), tuple(variations))


def _label(first: RowView, targets: int) -> str:
    mention = first.mention
    if mention is None or targets == 1 or mention.exit_code or mention.role is SignalRole.RECEIVED:
        return (mention.name or first.label) if mention else first.label
    whom = f"{short_program(mention.target_program)}s" if mention.target_program else "processes"
    return f"{mention.name or 'a signal'} {'to' if mention.role is SignalRole.SENT else 'ended'} {targets} {whom}"
