"""From a file to its streams: a clean log is indexed as it lies, and a document is repaired first."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from tracelens.bundle.content import Content, MemoryContent, Slice
from tracelens.bundle.files import BundleFile
from tracelens.bundle.names import host_in_path
from tracelens.errors import cause_of
from tracelens.index.batching import index_together
from tracelens.index.building import Indexed, build_index
from tracelens.index.first_look import HEAD_BYTES, FirstLook, Recognizer, path_of
from tracelens.index.growth import Recalled, StreamMemory, joined_stream, resuming_row
from tracelens.index.reversal import is_newest_first, oldest_first
from tracelens.index.stream import Row, Stream
from tracelens.index.triggers import Triggers
from tracelens.index.watched_content import WatchedContent
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.progress_bars import with_bars_as_shown
from tracelens.parsers.records import LogFormat
from tracelens.parsers.recover.document import Document, Origin, Part, recover
from tracelens.parsers.signatures import Scan
from tracelens.parsers.stacks import DIALECTS
from tracelens.parsers.text import decode

# Any stray line sends a file up to this size through repair. A larger one goes only if its head needs repair.
SMALL_FILE = 1 << 20
LARGEST_REPAIR = 128 << 20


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


class Loader:
    def __init__(
        self,
        catalog: Catalog,
        formats: tuple[tuple[str, str], ...],
        memory: StreamMemory | None,
        advance: Callable[[int], None],
    ) -> None:
        self._catalog, self._memory, self._advance = catalog, memory, advance
        self._recognizer = Recognizer(catalog, formats)
        on_opening = [signature for signature in catalog.signatures if signature.scan is Scan.OPENING]
        self._triggers = Triggers(on_opening, [dialect.trigger for dialect in DIALECTS])
        self._scanners = self._triggers.scanners

    def load(self, files: Sequence[BundleFile]) -> list[LoadedFile]:
        """One file, or many small ones, which are indexed together."""
        by_format: dict[LogFormat, list[tuple[BundleFile, FirstLook]]] = defaultdict(list)
        looks = {}
        for file in files if len(files) > 1 else ():
            with suppress(OSError):  # it is tried again below
                if file.content and file.content.size and not (self._memory and self._memory.recall(file)):
                    look = looks[file] = self._recognizer.first_look(file, file.content.read(0, SMALL_FILE))
                    if look.is_plausible and look.origin.format and look.data.endswith(b"\n"):
                        by_format[look.origin.format].append((file, look))
        for log_format, own in by_format.items():
            indexed = index_together([look.data for _, look in own], log_format, self._scanners)
            for (_, look), result in zip(own, indexed, strict=True):
                look.indexed = result
        return [self._load(file, looks.get(file)) for file in files]

    def _load(self, file: BundleFile, look: FirstLook | None) -> LoadedFile:
        if file.content is None or not file.content.size:
            return LoadedFile(file)
        try:
            return LoadedFile(file, self._recalled_or_indexed(file, file.content, look))
        except OSError as error:
            return LoadedFile(replace(file, content=None, skipped=cause_of(error)))

    def _recalled_or_indexed(self, file: BundleFile, content: Content, look: FirstLook | None) -> list[Stream]:
        known = self._memory.recall(file) if self._memory else None
        if known and known.size == content.size:
            self._advance(known.size)
            return known.streams
        streams = (known and self._grown(known, content)) or [
            self._in_order(stream) for stream in self._streams(file, content, look) if len(stream)
        ]
        if self._memory:
            self._memory.keep(file, streams)
        return streams

    def _in_order(self, stream: Stream) -> Stream:
        # What is being followed grows at its end, whatever its stamps say.
        if stream.file.identity or not is_newest_first(stream):
            return stream
        if stream.content.size > LARGEST_REPAIR:
            doubt = f"it is newest first, but only files up to {LARGEST_REPAIR >> 20} MiB are turned round"
            return replace(stream, doubts=(*stream.doubts, doubt))
        text, line_numbers = oldest_first(stream)
        origin = replace(stream.origin, was_reversed=True)
        turned = self._stream(stream.file, MemoryContent(text), origin, decode(text[:HEAD_BYTES]))
        doubts = (*turned.doubts, "it is newest first, and is read from its end")
        return replace(turned, line_numbers=line_numbers, doubts=doubts)

    def _grown(self, known: Recalled, content: Content) -> list[Stream] | None:
        """Only a large file is read by its head alone, so only there can new lines not change how."""
        old = known.streams[0] if known.size > SMALL_FILE and len(known.streams) == 1 else None
        if old is None or old.line_numbers is not None or (row := resuming_row(old)) is None:
            return None
        start = int(old.index.offsets[row])
        self._advance(start)
        new = self._stream(old.file, Slice(content, start, content.size - start), old.origin, "")
        return [joined_stream(old, row, new, content.size)]

    def _streams(self, file: BundleFile, content: Content, look: FirstLook | None) -> list[Stream]:
        look = look or self._recognizer.first_look(file, content.read(0, HEAD_BYTES))
        head, origin, forced = look.head, look.origin, look.forced
        if look.is_mere_text:
            return [self._stream(file, content, origin, head)]
        if content.size > SMALL_FILE:
            return self._large_file(file, content, origin, head, forced, look.is_plausible)
        as_it_lies = self._stream(file, content, origin, head, look.indexed) if look.is_plausible else None
        if as_it_lies and np.count_nonzero(as_it_lies.index.kinds) == len(as_it_lies):
            return [as_it_lies]
        document = self._recover(file, content, forced)
        if document.is_clean_log:
            found = document.logs[0].origin
            if as_it_lies and found.format is origin.format:
                return [as_it_lies]
            return [self._stream(file, content, origin if found.format is origin.format else found, head)]
        if not document.changed and not document.logs:
            return [self._stream(file, content, Origin(), head)]
        return [self._repaired(file, part) for part in document.parts]

    def _large_file(
        self,
        file: BundleFile,
        content: Content,
        origin: Origin,
        head: str,
        forced: tuple[LogFormat, ...],
        plausible: bool,
    ) -> list[Stream]:
        head = head.rpartition("\n")[0] or head
        log_format = origin.format
        if plausible and log_format and all(log_format.match_stamp(f"{line}\n") for line in head.split("\n")):
            return [self._stream(file, content, origin, head)]
        # Progress bars are also undone as each row is read, so they are no reason for a slow repair.
        document = recover(with_bars_as_shown(head), path_of(file), self._catalog, forced)
        needs_repair = document.changed or len({part.origin.format for part in document.logs}) > 1
        if needs_repair and content.size <= LARGEST_REPAIR:
            return [self._repaired(file, part) for part in self._recover(file, content, forced).parts]
        stream = self._stream(file, content, document.logs[0].origin if document.logs else origin, head)
        if needs_repair:
            doubt = f"it looks damaged, but only files up to {LARGEST_REPAIR >> 20} MiB are repaired"
            return [replace(stream, doubts=(*stream.doubts, doubt))]
        return [stream]

    def _recover(self, file: BundleFile, content: Content, forced: tuple[LogFormat, ...]) -> Document:
        return recover(decode(content.read(0, content.size)), path_of(file), self._catalog, forced)

    def _repaired(self, file: BundleFile, part: Part) -> Stream:
        text = "\n".join(part.lines) + "\n"
        stream = self._stream(file, MemoryContent(text.encode(errors="replace")), part.origin, text[:HEAD_BYTES])
        return replace(stream, line_numbers=np.array(part.line_numbers, np.int64))

    def _stream(
        self, file: BundleFile, content: Content, origin: Origin, head: str, indexed: Indexed | None = None
    ) -> Stream:
        index, clock, hits = indexed or build_index(content, origin.format, self._scanners, self._advance)
        self._advance(content.size if indexed else 0)
        signature_rows, trace_rows = self._triggers.signature_rows(index, hits), self._triggers.stack_rows(index, hits)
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
            line_numbers=None,
            signature_rows=signature_rows,
            trace_rows=trace_rows,
            host=host,
            daemon=_daemon_of(file, origin, head),
            doubts=tuple(doubts),
        )


def _daemon_of(file: BundleFile, origin: Origin, head: str) -> str | None:
    log_format = origin.format
    if log_format is None:
        return None
    by_name = log_format.daemon_of_file(path_of(file))
    return log_format.daemon or origin.daemon or by_name or log_format.daemon_of_text(head)
