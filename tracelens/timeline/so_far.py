"""What has been indexed of a bundle that is still being opened, as a corpus that is quick to diagnose."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tracelens.bundle.content import Slice
from tracelens.bundle.files import BundleFile
from tracelens.index.arrays import NO_ROWS, Integers
from tracelens.index.loading import SMALL_FILE, LoadedFile, Loader
from tracelens.index.stream import Stream
from tracelens.options import Options
from tracelens.parsers.catalog import Catalog
from tracelens.progress import Progress, Reporter
from tracelens.timeline.corpus import Corpus, settled

# More than a small file, so that the start is read in the same way as the whole will be.
_START_BYTES = SMALL_FILE + (256 << 10)
_HUGE_FILE = 16 * _START_BYTES
_MOST_STARTS = 2
_MOST_ROWS_KEPT_TWICE = 2_000_000
# Fewer rows than this seldom hold the whole of one failure.
_FEWEST_SUSPECTS = 12


@dataclass(frozen=True, slots=True)
class Extent:
    """How much of a bundle there is to show."""

    size: int = 0  # in bytes
    total_size: int = 0
    files: int = 0
    rows: int = 0
    is_indexed: bool = False  # all of it, so that only the diagnosis is missing
    has_more_trouble: bool = False  # than a reading has looked at


class SoFar:
    """One thread tells it what is indexed, and another reads that. The indexing never waits for it."""

    def __init__(self, options: Options, catalog: Catalog) -> None:
        self._options, self._catalog = options, catalog
        self._total_size = 0
        self._huge: list[BundleFile] = []
        self._starts: dict[BundleFile, LoadedFile | None] = {}
        self._indexed: list[tuple[Sequence[LoadedFile], int, int]] | None = []  # batches, with their bytes and rows
        self._whole: Corpus | None = None

    def expect(self, files: Sequence[BundleFile]) -> None:
        self._total_size = sum(map(_size, files))
        # The largest are indexed first.
        self._huge = sorted((file for file in files if _size(file) >= _HUGE_FILE), key=_size, reverse=True)

    def add(self, files: Sequence[LoadedFile]) -> None:
        if self._indexed is not None:
            self._indexed.append((files, sum(_size(each.file) for each in files), _rows(files)))

    def let_go(self) -> None:
        """Before the clocks are settled, which frees the times as written only if nothing else keeps them."""
        if sum(rows for _, _, rows in self._indexed or ()) > _MOST_ROWS_KEPT_TWICE:
            self._indexed = None

    def finish(self, corpus: Corpus) -> None:
        self._whole, self._indexed, self._starts = corpus, None, {}

    @property
    def extent(self) -> Extent | None:
        """None while there is nothing to read."""
        total = self._total_size
        if whole := self._whole:
            return Extent(total, total, len(whole.files), len(whole.ids), is_indexed=True)
        if self._indexed is None:
            return None
        batches = list(self._indexed or ())
        files, rows = sum(len(batch) for batch, _, _ in batches), sum(rows for _, _, rows in batches)
        return Extent(sum(size for _, size, _ in batches), total, files, rows) if rows or self._huge else None

    def read(self, most_suspects: int, report: Reporter) -> tuple[Corpus, Extent] | None:
        """Its streams know of only about so many of the rows that may tell of trouble."""
        whole, batches = self._whole, self._indexed
        if whole:
            files, has_more = _with_less_trouble(whole.files, most_suspects)
        elif batches is None:
            return None
        else:
            files = [loaded for batch, _, _ in list(batches) for loaded in batch]
            files += self._starts_beside(files)
            files, has_more = _with_less_trouble(sorted(files, key=lambda each: each.file.name), most_suspects)
            report(Progress("Settling the clocks"))
            files = settled(files, self._options, self._catalog)
        if not (rows := _rows(files)):
            return None
        size = sum(_size(each.file) for each in files)
        return Corpus(files, self._catalog), Extent(size, self._total_size, len(files), rows, bool(whole), has_more)

    def _starts_beside(self, indexed: Sequence[LoadedFile]) -> list[LoadedFile]:
        """Those of the huge files that are being indexed. One that has been shown stays until its file is whole."""
        done, starts = {loaded.file for loaded in indexed}, self._starts
        pending = [file for file in self._huge if file not in done]
        for file in pending[:_MOST_STARTS]:
            if file not in starts:
                # With no memory: the cache must not take a start for the file.
                starts[file] = _start_of(file, Loader(self._catalog, self._options.formats, None, _ignore).load)
        return [start for file in pending if (start := starts.get(file))]


def _ignore(_size: int) -> None:
    """The progress is that of the whole files."""


def _size(file: BundleFile) -> int:
    return file.content.size if file.content else 0


def _rows(files: Sequence[LoadedFile]) -> int:
    return sum(len(stream) for loaded in files for stream in loaded.streams)


def _start_of(file: BundleFile, load: Callable[[Sequence[BundleFile]], list[LoadedFile]]) -> LoadedFile | None:
    with suppress(OSError):  # the indexing will say why
        if file.content and (length := file.content.read(0, _START_BYTES).rfind(b"\n") + 1):
            return load([replace(file, content=Slice(file.content, 0, length))])[0]
    return None


def _suspects(stream: Stream) -> list[Integers]:
    """The rows at which a trigger hit."""
    return [stream.trace_rows, *stream.signature_rows.values()]


def _with_first_suspects(stream: Stream, count: int) -> Stream:
    first = np.sort(np.concatenate([rows[: count + 1] for rows in _suspects(stream)]))
    if len(first) <= count:
        return stream
    end = int(first[count - 1]) + 1
    kept = {signature: rows[: rows.searchsorted(end)] for signature, rows in stream.signature_rows.items()}
    return replace(
        stream,
        signature_rows={signature: rows for signature, rows in kept.items() if len(rows)},
        trace_rows=stream.trace_rows[: stream.trace_rows.searchsorted(end)],
    )


def _is_an_output(stream: Stream) -> bool:
    """Its end is read for last words, even if no trigger hit."""
    return stream.origin.format is None or stream.job_of_output is not None


def _undiagnosed(loaded: LoadedFile) -> LoadedFile:
    """The rows of a reference file are shown, but nothing is concluded from them."""
    file = replace(loaded.file, is_reference=True)
    streams = [replace(each, file=file, signature_rows={}, trace_rows=NO_ROWS) for each in loaded.streams]
    return LoadedFile(file, streams)


def _with_less_trouble(files: Sequence[LoadedFile], most: int) -> tuple[list[LoadedFile], bool]:
    """And whether any was left out. Files with little go first, so a flood in one log hides no crash in another."""
    counts = [sum(len(rows) for stream in loaded.streams for rows in _suspects(stream)) for loaded in files]
    with_hits = sorted((at for at, count in enumerate(counts) if count), key=counts.__getitem__)
    outputs = [at for at, count in enumerate(counts) if not count and any(map(_is_an_output, files[at].streams))]
    result, has_more = list(files), False
    for done, at in enumerate([*with_hits, *outputs]):
        loaded, share = files[at], max(most // max(len(with_hits) - done, 1), _FEWEST_SUSPECTS)
        if most <= 0:
            result[at] = _undiagnosed(loaded)
        elif counts[at] > share:
            own = -(-share // len(loaded.streams))
            result[at] = LoadedFile(loaded.file, [_with_first_suspects(stream, own) for stream in loaded.streams])
        has_more |= result[at] is not loaded
        most -= min(max(counts[at], 1), share)
    return result, has_more
