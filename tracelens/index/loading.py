"""From a file to its streams: a clean log is indexed as it lies, and a document is repaired first."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from tracelens.bundle.content import BLOCK_SIZE, Content, MemoryContent, Slice
from tracelens.bundle.files import BundleFile
from tracelens.bundle.names import host_in_path
from tracelens.errors import cause_of
from tracelens.index.arrays import Integers
from tracelens.index.batching import index_together
from tracelens.index.building import Indexed, build_index
from tracelens.index.first_look import HEAD_BYTES, NO_ORIGIN, FirstLook, Recognizer, path_of
from tracelens.index.growth import Recalled, StreamMemory, joined_stream, resuming_row
from tracelens.index.reversal import is_newest_first, oldest_first
from tracelens.index.stream import Row, Stream
from tracelens.index.triggers import Triggers
from tracelens.index.watched_content import WatchedContent
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.progress_bars import with_bars_as_shown
from tracelens.parsers.records import LogFormat
from tracelens.parsers.recover.alike import AlikeDocuments
from tracelens.parsers.recover.document import Origin, Part, recover
from tracelens.parsers.signatures import Scan
from tracelens.parsers.stacks import DIALECTS
from tracelens.parsers.text import ZEROS, decode

# Any stray line sends a file up to this size through repair. A larger one goes only if its head needs repair.
SMALL_FILE = 1 << 20
LARGEST_REPAIR = 128 << 20
_START_OF_A_LINE = 32


@dataclass(frozen=True, slots=True)
class LoadedFile:
    file: BundleFile
    streams: list[Stream] = field(default_factory=list)

    @property
    def warning(self) -> str | None:
        return self.file.warning or (None if self.file.is_expected else self.skipped)

    @property
    def skipped(self) -> str | None:
        failures = (stream.content.failure for stream in self.streams)
        return self.file.skipped or next(filter(None, failures), None)

    def rows_on_line(self, line: int) -> list[Row]:
        """Those that start there. A flattened paste has many on one line."""
        return [Row(stream, row) for stream in self.streams for row in _rows_on_line(stream, line)]


def _rows_on_line(stream: Stream, line: int) -> Sequence[int]:
    if stream.origin.was_reversed:
        return [int(row) for row in np.flatnonzero(stream.all_lines() == line)]
    rows = range(len(stream))
    return rows[bisect_left(rows, line, key=stream.line) : bisect_right(rows, line, key=stream.line)]


@dataclass(slots=True)
class _Text:
    """What will be one stream."""

    content: Content
    origin: Origin
    head: str
    data: bytes = b""  # as much of it as has been read
    indexed: Indexed | None = None
    line_numbers: Integers | None = None
    doubt: str | None = None


def _repaired(part: Part) -> _Text:
    text = "\n".join(part.lines) + "\n"
    data, line_numbers = text.encode(errors="replace"), np.array(part.line_numbers, np.int64)
    small = data if len(data) <= SMALL_FILE else b""
    return _Text(MemoryContent(data), part.origin, text[:HEAD_BYTES], small, line_numbers=line_numbers)


def _are_all_stamped(text: str, log_format: LogFormat) -> bool:
    """Lines that start with the same bytes but for their digits are checked once."""
    lines = text.split("\n")
    heads = lines if log_format.stamps_move else [line[:_START_OF_A_LINE].translate(ZEROS) for line in lines]
    return all(log_format.match_stamp(f"{line}\n") for line in dict(zip(heads, lines, strict=True)).values())


def _unreadable(file: BundleFile, error: OSError) -> LoadedFile:
    return LoadedFile(replace(file, content=None, skipped=cause_of(error)))


def _ignore(_size: int) -> None:
    """For an index that may yet be thrown away."""


class Loader:
    def __init__(
        self,
        catalog: Catalog,
        formats: tuple[tuple[str, str], ...],
        memory: StreamMemory | None,
        advance: Callable[[int], None],
    ) -> None:
        self._catalog, self._memory, self._advance = catalog, memory, advance
        self._recognizer, self._documents = Recognizer(catalog, formats), AlikeDocuments(catalog)
        on_opening = [signature for signature in catalog.signatures if signature.scan is Scan.OPENING]
        self._triggers = Triggers(on_opening, [dialect.trigger for dialect in DIALECTS])
        self._scanners = self._triggers.scanners

    def load(self, files: Sequence[BundleFile]) -> list[LoadedFile]:
        """One file, or many small ones, which are indexed together."""
        looks = self._first_looks(files) if len(files) > 1 else {}
        found = [self._found_in(file, looks.get(file)) for file in files]
        self._index_small_texts([text for each in found if isinstance(each, list) for text in each])
        pairs = zip(files, found, strict=True)
        return [self._loaded(file, each) if isinstance(each, list) else each for file, each in pairs]

    def _first_looks(self, files: Sequence[BundleFile]) -> dict[BundleFile, FirstLook]:
        """With the index of each that looks like a clean log."""
        looks, logs = {}, []
        for file in files:
            with suppress(OSError):  # it is tried again later
                if file.content and file.content.size and not (self._memory and self._memory.recall(file)):
                    look = looks[file] = self._recognizer.first_look(file, file.content.read(0, SMALL_FILE))
                    if look.is_plausible:
                        logs.append((look, _Text(file.content, look.origin, look.head, look.data)))
        self._index_small_texts([text for _, text in logs])
        for look, text in logs:
            look.indexed = text.indexed
        return looks

    def _index_small_texts(self, texts: Sequence[_Text]) -> None:
        batches: dict[LogFormat | None, list[list[_Text]]] = {}
        sizes: Counter[LogFormat | None] = Counter()
        for text in texts:
            if not text.indexed and len(text.data) == text.content.size and text.data.endswith(b"\n"):
                log_format = text.origin.format
                if log_format not in batches or sizes[log_format] > BLOCK_SIZE:
                    batches.setdefault(log_format, []).append([])
                    sizes[log_format] = 0
                batches[log_format][-1].append(text)
                sizes[log_format] += len(text.data)
        for log_format, batch in ((each, batch) for each, own in batches.items() for batch in own if len(batch) > 1):
            indexed = index_together([text.data for text in batch], log_format, self._scanners)
            for text, result in zip(batch, indexed, strict=True):
                text.indexed = result

    def _found_in(self, file: BundleFile, look: FirstLook | None) -> LoadedFile | list[_Text]:
        """The file itself where nothing is left to do, or else its texts."""
        if file.content is None or not file.content.size:
            return LoadedFile(file)
        try:
            known = self._memory.recall(file) if self._memory else None
            if known and known.size == file.content.size:
                self._advance(known.size)
                return LoadedFile(file, known.streams)
            if grown := known and self._grown(known, file.content):
                return self._kept(file, grown)
            return self._texts(file, file.content, look)
        except OSError as error:
            return _unreadable(file, error)

    def _loaded(self, file: BundleFile, texts: list[_Text]) -> LoadedFile:
        try:
            streams = (self._stream(file, text) for text in texts)
            return self._kept(file, [self._in_order(stream) for stream in streams if len(stream)])
        except OSError as error:
            return _unreadable(file, error)

    def _kept(self, file: BundleFile, streams: list[Stream]) -> LoadedFile:
        if self._memory:
            self._memory.keep(file, streams)
        return LoadedFile(file, streams)

    def _in_order(self, stream: Stream) -> Stream:
        # What is being followed grows at its end, whatever its stamps say.
        if stream.file.identity or not is_newest_first(stream):
            return stream
        if stream.content.size > LARGEST_REPAIR:
            doubt = f"it is newest first, but only files up to {LARGEST_REPAIR >> 20} MiB are turned round"
            return replace(stream, doubts=(*stream.doubts, doubt))
        text, line_numbers = oldest_first(stream)
        origin = replace(stream.origin, was_reversed=True)
        head, doubt = decode(text[:HEAD_BYTES]), "it is newest first, and is read from its end"
        return self._stream(
            stream.file, _Text(MemoryContent(text), origin, head, line_numbers=line_numbers, doubt=doubt)
        )

    def _grown(self, known: Recalled, content: Content) -> list[Stream] | None:
        """Only a large file is read by its head alone, so only there can new lines not change how."""
        old = known.streams[0] if known.size > SMALL_FILE and len(known.streams) == 1 else None
        if old is None or old.line_numbers is not None or (row := resuming_row(old)) is None:
            return None
        start = int(old.index.offsets[row])
        self._advance(start)
        new = self._stream(old.file, _Text(Slice(content, start, content.size - start), old.origin, ""))
        return [joined_stream(old, row, new, content.size)]

    def _texts(self, file: BundleFile, content: Content, look: FirstLook | None) -> list[_Text]:
        look = look or self._recognizer.first_look(file, content.read(0, HEAD_BYTES))
        as_it_lies = _Text(content, look.origin, look.head, look.data, look.indexed)
        if look.is_mere_text:
            return [as_it_lies]
        if content.size > SMALL_FILE:
            return self._large_file(file, as_it_lies, look)
        if look.is_plausible:
            as_it_lies.indexed = look.indexed or build_index(content, look.origin.format, self._scanners, _ignore)
            if as_it_lies.indexed.columns.kinds.all():
                return [as_it_lies]
        data = look.data if len(look.data) == content.size else content.read(0, content.size)
        document = self._documents.recovered(data, path_of(file), look.forced)
        if document.is_clean_log:
            found = document.logs[0].origin
            return [as_it_lies if found.format is look.origin.format else _Text(content, found, look.head, data)]
        if not document.changed and not document.logs:
            return [_Text(content, NO_ORIGIN, look.head, data)]
        return list(map(_repaired, document.parts))

    def _large_file(self, file: BundleFile, as_it_lies: _Text, look: FirstLook) -> list[_Text]:
        head = as_it_lies.head = look.head.rpartition("\n")[0] or look.head
        content, log_format = as_it_lies.content, look.origin.format
        if look.is_plausible and log_format and _are_all_stamped(head, log_format):
            return [as_it_lies]
        # Progress bars are also undone as each row is read, so they are no reason for a slow repair.
        document = recover(with_bars_as_shown(head), path_of(file), self._catalog, look.forced)
        needs_repair = document.changed or len({part.origin.format for part in document.logs}) > 1
        if needs_repair and content.size <= LARGEST_REPAIR:
            whole = recover(decode(content.read(0, content.size)), path_of(file), self._catalog, look.forced)
            return list(map(_repaired, whole.parts))
        doubt = (
            f"it looks damaged, but only files up to {LARGEST_REPAIR >> 20} MiB are repaired" if needs_repair else None
        )
        return [_Text(content, document.logs[0].origin if document.logs else look.origin, head, doubt=doubt)]

    def _stream(self, file: BundleFile, text: _Text) -> Stream:
        content, origin = text.content, text.origin
        index, clock, hits = text.indexed or build_index(content, origin.format, self._scanners, self._advance)
        if text.indexed:
            self._advance(content.size)
        signature_rows, trace_rows = self._triggers.rows(index, hits)
        if file.is_reference:
            signature_rows, trace_rows = {}, trace_rows[:0]
        doubts = [origin.doubt] if origin.doubt else []
        path = (file.taken_from or file).name
        host = origin.host or (origin.path and host_in_path(origin.path)) or file.host or host_in_path(path)
        if host and not origin.host and not file.host and any(named is None for named, _ in index.writers_in_use):
            doubts.append(f"host {host} taken from the path")
        return Stream(
            file=file,
            content=WatchedContent(content),
            origin=origin,
            catalog=self._catalog,
            index=index,
            clock=clock,
            line_numbers=text.line_numbers,
            signature_rows=signature_rows,
            trace_rows=trace_rows,
            host=host,
            daemon=_daemon_of(file, origin, text.head),
            doubts=(*doubts, text.doubt) if text.doubt else tuple(doubts),
        )


def _daemon_of(file: BundleFile, origin: Origin, head: str) -> str | None:
    log_format = origin.format
    if log_format is None:
        return None
    by_name = log_format.daemon_of_file(path_of(file))
    return log_format.daemon or origin.daemon or by_name or log_format.daemon_of_text(head)
