"""Where thousands of ranks print one line, only its first and last copies become observations, with all the ranks."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from tracelens.index.stream import Stream
from tracelens.parsers.failures.by_words import without_rank_details
from tracelens.parsers.labels import own_rank_in_label, rank_in_label, without_rank_label
from tracelens.parsers.signatures import Signature, integer
from tracelens.parsers.stamps import SECOND
from tracelens.records.batch import batches

_WORTH_FOLDING = 128
_DIGITS = str.maketrans("", "", "0123456789")
# A line with one of these tells more of its process than its rank.
_OF_ONE_PROCESS = frozenset(("pid", "host", "hosts", "job", "tasks"))


class Repeat(NamedTuple):
    row: int
    rank: int | None


def rank_of_line(text: str, values: Mapping[str, str], is_record: bool) -> int | None:
    if written := values.get("rank") or values.get("tasks"):
        return integer(written)
    if "[rank" in text and (own := own_rank_in_label(text)) is not None:
        return own
    # It is the rank only where the group is the whole job.
    if in_group := values.get("rank_in_group"):
        return int(in_group)
    return None if is_record else rank_in_label(text)


def folded(stream: Stream, signature: Signature, rows: list[int]) -> dict[int, tuple[Repeat, ...]]:
    """The rows that have to be observed, each with those that say the same. Nothing where all have to be."""
    # Every mention of a signal is listed, and a wording that runs on may differ further down.
    is_foldable = not (signature.signal_role or signature.status or signature.runs_on or signature.printout)
    if len(rows) < _WORTH_FOLDING or not is_foldable:
        return {}
    kept: dict[int, tuple[Repeat, ...]] = {}
    for first, *others in _alike(stream, signature, rows):
        kept[first.row] = tuple(others[:-1])
        kept.update((last.row, ()) for last in others[-1:])
    return kept


def _alike(stream: Stream, signature: Signature, rows: list[int]) -> Iterable[list[Repeat]]:
    by_wording: dict[Hashable, list[Repeat]] = defaultdict(list)
    columns = (
        zip(batch.numbers, batch.texts, batch.levels, batch.writers, batch.times.instants, strict=True)
        for batch in batches(stream, np.array(rows))
    )
    for row, text, level, (host, _), instant in chain.from_iterable(columns):
        is_record = level is not None
        found = signature.regex.search(without_rank_label(text))
        values = {name: value for name, value in found.groupdict().items() if value} if found else {}
        repeat = Repeat(row, rank_of_line(text, values, is_record))
        if found is None or not _OF_ONE_PROCESS.isdisjoint(values) or (is_record and host):
            by_wording[row].append(repeat)
            continue
        values["reason"] = without_rank_details(values.get("reason", ""))
        said = (value for name, value in values.items() if not name.startswith("rank"))
        second = is_record and (instant or 0) // SECOND
        by_wording[text.translate(_DIGITS), second, repeat.rank is None, *said].append(repeat)
    return by_wording.values()
