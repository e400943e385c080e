"""Opens a bundle: indexes its files on a few threads, and settles their clocks."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from tracelens.bundle.files import BundleFile
from tracelens.bundle.names import without_rotation
from tracelens.clocks.given_zones import GivenZones
from tracelens.clocks.zones import axis_zone
from tracelens.index.cache import SMALLEST_FILE
from tracelens.index.first_look import HEAD_BYTES
from tracelens.index.growth import StreamMemory
from tracelens.index.loading import LoadedFile, Loader
from tracelens.index.row_ids import RowIds
from tracelens.index.stream import Row, Stream
from tracelens.options import Options
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.signals import Platform, platform_of
from tracelens.parsers.stamps import Dating
from tracelens.parsers.text import decode
from tracelens.progress import Progress, Reporter, in_parallel
from tracelens.timeline.merge import fixed_offset, instants
from tracelens.timeline.settling import Settling

_BATCH_BYTES = 8 << 20
_BATCH_FILES = 2000

_LONGEST_RECORD_LINES = 200


class Corpus:
    """Every stream of a bundle."""

    def __init__(self, files: list[LoadedFile], catalog: Catalog) -> None:
        """Their clocks are settled."""
        self.files, self.catalog = files, catalog
        self.streams = [stream for loaded in self.files for stream in loaded.streams]
        self.axis = axis_zone(self.streams)
        self.ids = RowIds([stream for loaded in _oldest_first(self.files) for stream in loaded.streams])
        self._platforms: dict[object, Platform | None] = {}

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first and the last instant."""
        ends = [end for stream in self.streams if stream.has_dating(Dating.FULL) for end in _span_of(stream)]
        return min(ends, default=0), max(ends, default=0)

    @cached_property
    def last_lines(self) -> dict[BundleFile, int]:
        """The line on which each file's last row starts."""
        lines: dict[BundleFile, int] = {}
        for stream in self.streams:
            lines[stream.file] = max(stream.line(len(stream) - 1), lines.get(stream.file, 0))
        return lines

    @cached_property
    def _by_identity(self) -> dict[object, LoadedFile]:
        return {loaded.file.identity or loaded.file.name: loaded for loaded in self.files}

    def row_at(self, name: str, line: int) -> Row | None:
        """The one that holds this line of the file of that name."""
        files = [each for each in self.files if each.file.name == name and each.streams]
        lines = range(line, max(line - _LONGEST_RECORD_LINES, 0), -1)
        return next((row for at in lines for loaded in files for row in loaded.rows_on_line(at)), None)

    def same_row(self, row: Row) -> Row | None:
        """For a row of an earlier reading of the bundle."""
        file, line = row.stream.file, row.stream.line(row.number)
        loaded = self._by_identity.get(file.identity or file.name)
        rows = loaded.rows_on_line(line) if loaded else []
        if not file.identity:
            # A file that is known only by its name may have been rewritten.
            rows = [other for other in rows if other.stream.text(other.number) == row.stream.text(row.number)]
        return next((other for other in rows if other.number == row.number), next(iter(rows), None))

    def platform(self, stream: Stream) -> Platform | None:
        """As a collection's manifest states it, or its own file shows it, or else another file of its host."""
        if stream.file.platform:
            return stream.file.platform
        if stream.file not in self._platforms:
            self._platforms[stream.file] = _platform_in(stream)
        if self._platforms[stream.file] is None and stream.host and stream.host not in self._platforms:
            others = (_platform_in(other) for other in self.streams if other.host == stream.host)
            self._platforms[stream.host] = next(filter(None, others), None)
        return self._platforms[stream.file] or self._platforms.get(stream.host)


def _span_of(stream: Stream) -> tuple[int, int]:
    offset = fixed_offset(stream)
    times = instants(stream) if offset is None else stream.clock.column
    return int(times.min()) - (offset or 0), int(times.max()) - (offset or 0)


def _oldest_first(files: list[LoadedFile]) -> Iterator[LoadedFile]:
    """Equal stamps keep the order of the streams, so a rotated file must stand before its successor."""

    def ends(loaded: LoadedFile) -> list[int]:
        return [stream.instant(row) or 0 for stream in loaded.streams[:1] for row in (0, len(stream) - 1)]

    by_log = defaultdict(list)
    for loaded in files:
        by_log[without_rotation(loaded.file.name)].append(loaded)
    for _, rotated in sorted(by_log.items()):
        yield from sorted(rotated, key=ends) if len(rotated) > 1 else rotated


def _platform_in(stream: Stream) -> Platform | None:
    is_document = stream.is_repaired or stream.origin.format is None
    try:
        head = stream.file.content.read(0, HEAD_BYTES * (4 if is_document else 1)) if stream.file.content else b""
    except OSError:
        return None
    return platform_of(decode(head), has_prose=is_document)


def settled(indexed: list[LoadedFile], options: Options, catalog: Catalog) -> list[LoadedFile]:
    """Empties `indexed`, or the written times of all streams would stay alive beside the dated ones."""
    settling = Settling(indexed, catalog)
    indexed.clear()
    return settling.settled_files(options.year, GivenZones(options.zones))


def indexed_files(
    files: Sequence[BundleFile],
    options: Options,
    catalog: Catalog,
    memory: StreamMemory | None,
    report: Reporter,
    on_indexed: Callable[[Sequence[LoadedFile]], None],
) -> list[LoadedFile]:
    """`on_indexed` is told of each file as soon as it is done, on any thread."""
    GivenZones(options.zones)  # so that a wrong zone is told before the long work
    done, total = 0, sum(file.content.size for file in files if file.content)
    lock = threading.Lock()

    def advance(size: int) -> None:
        nonlocal done
        with lock:
            done += size
        report(Progress("Indexing", min(done, total), total))

    loader = Loader(catalog, options.formats, memory, advance)
    # Small files are mostly work for the interpreter, which threads would only fight over.
    sizes = {file: file.content.size if file.content else 0 for file in files}
    large = sorted((file for file in files if sizes[file] >= SMALLEST_FILE), key=lambda file: -sizes[file])
    tasks = [
        list(_batches([file for file in files if sizes[file] < SMALLEST_FILE], sizes)),
        *([[file]] for file in large),
    ]

    def load(batches: list[list[BundleFile]]) -> list[tuple[BundleFile, LoadedFile]]:
        pairs: list[tuple[BundleFile, LoadedFile]] = []
        for batch in batches:
            on_indexed(indexed := loader.load(batch))
            pairs += zip(batch, indexed, strict=True)
        return pairs

    loaded = dict(chain.from_iterable(in_parallel(load, tasks)))
    return [loaded[file] for file in files]


def _batches(files: Sequence[BundleFile], sizes: Mapping[BundleFile, int]) -> Iterator[list[BundleFile]]:
    batch, room = [], _BATCH_BYTES
    for file in files:
        batch.append(file)
        room -= sizes[file]
        if room <= 0 or len(batch) == _BATCH_FILES:
            yield batch
            batch, room = [], _BATCH_BYTES
    yield batch
