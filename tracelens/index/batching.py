"""Indexes many small logs of one format as one text. Each by itself would cost more in calls than in work."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from tracelens.bundle.content import MemoryContent
from tracelens.index.building import Index, Indexed, Scanners, build_index
from tracelens.index.clock import StreamClock
from tracelens.index.columns import UNSTAMPED
from tracelens.index.scanner import Hits
from tracelens.parsers.records import LogFormat

_ZERO = np.zeros(1, np.int64)


def index_together(texts: Sequence[bytes], log_format: LogFormat, scanners: Scanners) -> list[Indexed | None]:
    """Each text ends with a newline. None for one with any line that is no record, where its neighbours may matter."""
    whole, clock, hits = build_index(MemoryContent(b"".join(texts)), log_format, scanners, lambda _: None)
    starts = [0, *accumulate(map(len, texts))]
    firsts = whole.offsets.searchsorted(np.array(starts, whole.offsets.dtype)).tolist()
    by_offset = hits.offsets.argsort(kind="stable")
    hit_firsts = hits.offsets[by_offset].searchsorted(starts).tolist()
    results: list[Indexed | None] = []
    for number, text in enumerate(texts):
        rows, own_hits = slice(*firsts[number : number + 2]), by_offset[slice(*hit_firsts[number : number + 2])]
        kinds = whole.kinds[rows]
        is_uniform = (
            len(kinds) == text.count(b"\n") and kinds[0] != UNSTAMPED and not np.count_nonzero(kinds != kinds[0])
        )
        if is_uniform and b"\0" not in text:
            own = Hits(hits.offsets[own_hits] - starts[number], hits.patterns[own_hits])
            index = _part(whole, rows, starts[number], text.isascii())
            own_clock = StreamClock(clock.column[rows], index.kinds, (None, clock.stamp_kind(rows.start)))
            results.append(Indexed(index, own_clock, own))
        else:
            results.append(None)
    return results


def _part(whole: Index, rows: slice, start: int, is_ascii: bool) -> Index:
    numbers, writers = None, whole.writers
    if whole.writer_numbers is not None:
        own = whole.writer_numbers[rows]
        used = list(dict.fromkeys(own.tolist()))
        writers = [whole.writers[number] for number in used]
        if len(used) > 1:
            renumbered = np.zeros(len(whole.writers), np.min_scalar_type(len(used) + 1))
            writers = list(dict.fromkeys([(None, None), *writers]))
            renumbered[used] = [writers.index(whole.writers[number]) for number in used]
            numbers = renumbered.take(own)
    return Index(
        offsets=whole.offsets[rows] - start,
        kinds=np.ones(rows.stop - rows.start, np.uint8),
        writer_numbers=numbers,
        writers=writers,
        surplus_rows=_ZERO,
        surpluses=_ZERO,
        is_ascii=is_ascii,
    )
