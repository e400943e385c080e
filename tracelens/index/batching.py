"""Indexes many small texts of one format as one. Each by itself would cost more in calls than in work."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from tracelens.bundle.content import MemoryContent
from tracelens.index.arrays import Bytes, Column, Integers
from tracelens.index.building import Index, Indexed, Scanners, build_index
from tracelens.index.clock import StreamClock, no_times
from tracelens.index.columns import UNSTAMPED
from tracelens.index.scanner import NO_HITS, Hits
from tracelens.index.writers import Writer
from tracelens.parsers.records import LogFormat

_ZERO = np.zeros(1, np.int64)


def index_together(texts: Sequence[bytes], log_format: LogFormat | None, scanners: Scanners) -> list[Indexed | None]:
    """Each text ends with a newline. None for a log with a line that is no record: its neighbours may matter."""
    whole, clock, hits = build_index(MemoryContent(b"".join(texts)), log_format, scanners, lambda _: None)
    starts = np.array([0, *accumulate(map(len, texts))])
    firsts = whole.offsets.searchsorted(starts.astype(whole.offsets.dtype))
    offsets = whole.offsets - starts[:-1].astype(whole.offsets.dtype).repeat(np.diff(firsts))
    line_counts = [text.count(b"\n") for text in texts]
    # By how much each row's line in its own text exceeds its number there.
    surpluses = whole.lines(np.arange(len(whole))) - 1 - np.arange(len(whole))
    surpluses -= (np.cumsum([0, *line_counts[:-1]]) - firsts[:-1]).repeat(np.diff(firsts))
    results: list[Indexed | None] = []
    parts = zip(texts, line_counts, pairwise(firsts.tolist()), _hits_in_each(hits, starts), strict=True)
    for text, line_count, (first, stop), own_hits in parts:
        rows, kinds = slice(first, stop), whole.kinds[first:stop]
        has_all_lines = stop - first == line_count
        if b"\0" in text or (log_format and not (has_all_lines and _are_of_one_kind(kinds))):
            results.append(None)
            continue
        changes, own_surpluses = (_ZERO, _ZERO) if has_all_lines else _changes(surpluses[rows])
        if log_format:
            own_clock = StreamClock(clock.column[rows], np.ones(line_count, np.uint8), (None, clock.stamp_kind(first)))
        else:
            own_clock = _clock_of_text(stop - first)
        index = Index(offsets[rows], own_clock.kinds, *_writers(whole, rows), changes, own_surpluses, text.isascii())
        results.append(Indexed(index, own_clock, own_hits))
    return results


def _are_of_one_kind(kinds: Bytes) -> bool:
    written = kinds.tobytes()
    return written[0] != UNSTAMPED and written.count(written[0]) == len(written)


@lru_cache(maxsize=1024)
def _clock_of_text(rows: int) -> StreamClock:
    return StreamClock(no_times(rows), np.zeros(rows, np.uint8), (None,))


def _changes(surpluses: Integers) -> tuple[Integers, Integers]:
    """As an index keeps them."""
    with_start = np.concatenate((_ZERO, surpluses))
    (rows,) = (with_start[1:] != with_start[:-1]).nonzero()
    return np.concatenate((_ZERO, rows)), np.concatenate((_ZERO, surpluses[rows]))


def _hits_in_each(hits: Hits, starts: Integers) -> list[Hits]:
    by_offset = hits.offsets.argsort(kind="stable")
    offsets, patterns = hits.offsets[by_offset], hits.patterns[by_offset]
    firsts = offsets.searchsorted(starts)
    offsets -= starts[:-1].repeat(np.diff(firsts))
    return [
        Hits(offsets[one:stop], patterns[one:stop]) if stop > one else NO_HITS
        for one, stop in pairwise(firsts.tolist())
    ]


def _writers(whole: Index, rows: slice) -> tuple[Column | None, list[Writer]]:
    if whole.writer_numbers is None:
        return None, whole.writers
    own = whole.writer_numbers[rows]
    used = list(dict.fromkeys(own.tolist()))
    writers = [whole.writers[number] for number in used]
    if len(used) == 1:
        return None, writers
    renumbered = np.zeros(len(whole.writers), np.min_scalar_type(len(used) + 1))
    writers = list(dict.fromkeys([(None, None), *writers]))
    renumbered[used] = [writers.index(whole.writers[number]) for number in used]
    return renumbered.take(own), writers
