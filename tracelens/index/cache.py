"""Keeps the streams of large files on disk, and tells whether they still hold."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32

from tracelens import __version__
from tracelens.bundle.content import Content, FileContent, MemoryContent
from tracelens.bundle.files import BundleFile
from tracelens.index.arrays import Column
from tracelens.index.building import Index
from tracelens.index.clock import StreamClock, no_times
from tracelens.index.growth import Recalled
from tracelens.index.stream import Stream
from tracelens.index.watched_content import WatchedContent
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.recover.document import Origin
from tracelens.parsers.stamps import Dating, Stamp, StampKind
from tracelens.storage.cache import CacheFolder

# A smaller file is read as quickly as its entry.
SMALLEST_FILE = 128 << 10
# A file may change again within the tick of its time stamp, or have one from another host's clock.
_SETTLING_SECONDS = 3
_CHECKSUM_BLOCK = 1 << 20
_PACKAGE = Path(__file__).parent.parent
_READING_CODE = ("parsers", "bundle", "index", "clocks", "records", "timeline")


@cache
def state_of_the_code() -> list[object]:
    """A version number alone would miss an edit in a clone."""
    folders = (each for name in _READING_CODE for each in os.walk(_PACKAGE / name))
    paths = sorted(f"{folder}/{name}" for folder, _, names in folders for name in names if name.endswith(".py"))
    return [__version__, *((status.st_size, status.st_mtime_ns) for status in map(os.stat, paths))]


def _checksums(content: Content, ends: Sequence[int]) -> Iterator[int]:
    """Of the bytes up to each end."""
    checksum = start = 0
    for end in ends:
        for offset in range(start, end, _CHECKSUM_BLOCK):
            checksum = crc32(content.read(offset, min(_CHECKSUM_BLOCK, end - offset)), checksum)
        start = end
        yield checksum


def _status(content: Content) -> list[int] | None:
    """What changes whenever a plain file does."""
    if not isinstance(content, FileContent):
        return None
    status = os.stat(content.path) if content.held is None else os.fstat(content.held.descriptor)
    is_settled = abs(time.time() - status.st_ctime) > _SETTLING_SECONDS
    is_as_listed = (status.st_ino, status.st_size) == (content.inode, content.size)
    return (
        [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns] if is_settled and is_as_listed else None
    )


class StreamCache:
    def __init__(self, folder: CacheFolder, catalog: Catalog, settings: object) -> None:
        """`settings` is all else that the reading of a file depends on."""
        self._folder, self._catalog = folder, catalog
        self._settings = repr(settings)
        self._code = hashlib.sha256(repr(state_of_the_code()).encode()).hexdigest()
        self._states: dict[BundleFile, dict[str, Any]] = {}

    def _name(self, file: BundleFile) -> str:
        key = self._settings, file.name, file.location, file.host, file.is_reference
        return hashlib.sha256(ascii(key).encode()).hexdigest()[:32]

    def recall(self, file: BundleFile) -> Recalled | None:
        content = file.content
        if content is None or content.size < SMALLEST_FILE:
            return None
        stored, arrays = self._folder.read(self._name(file)) or ({}, [])
        known_size = stored["size"] if stored.get("code") == self._code and stored["size"] <= content.size else 0
        status = _status(content)
        if not (known_size and status and stored["status"] == status):
            # Before the file is indexed: if it changes in between, the entry will not match it again.
            known, whole = _checksums(content, (known_size, content.size))
            self._states[file] = {"code": self._code, "size": content.size, "checksum": whole, "status": status}
            if not known_size or known != stored["checksum"]:
                return None
        columns = iter(arrays)
        streams = [self._stream(file, content, each, columns) for each in stored["streams"]]
        if known_size == content.size and status and stored["status"] != status:
            self.keep(file, streams)
        return Recalled(known_size, streams)

    def keep(self, file: BundleFile, streams: list[Stream]) -> None:
        if state := self._states.pop(file, None):
            arrays: list[Column] = []
            self._folder.write(
                self._name(file), state | {"streams": [self._described(s, arrays) for s in streams]}, arrays
            )

    def _described(self, stream: Stream, arrays: list[Column]) -> dict[str, Any]:
        index, origin, sent = stream.index, stream.origin, stream.origin.sent
        repaired = None if stream.line_numbers is None else stream.content.read(0, stream.content.size)
        optional = {
            "micros": stream.clock.column if origin.format else None,
            "writer_numbers": index.writer_numbers,
            "line_numbers": stream.line_numbers,
            "text": None if repaired is None else np.frombuffer(repaired, np.uint8),
        }
        arrays += [index.offsets, index.kinds, index.surplus_rows, index.surpluses, stream.trace_rows]
        arrays += [*(array for array in optional.values() if array is not None), *stream.signature_rows.values()]
        return {
            "optional": [name for name, array in optional.items() if array is not None],
            "signatures": list(map(self._catalog.signatures.index, stream.signature_rows)),
            "format": origin.format and self._catalog.formats.index(origin.format),
            "origin": astuple(replace(origin, format=None, sent=None)),
            "sent": sent and (sent.micros, _plain_kind(sent.kind), sent.digits),
            "stamp_kinds": [_plain_kind(kind) for kind in stream.clock.stamp_kinds if kind],
            "writers": index.writers,
            "is_ascii": index.is_ascii,
            "writer": (stream.host, stream.daemon),
            "doubts": stream.doubts,
        }

    def _stream(self, file: BundleFile, content: Content, stored: dict[str, Any], arrays: Iterator[Column]) -> Stream:
        signatures = [self._catalog.signatures[number] for number in stored["signatures"]]
        stamp_kinds = [_kind(*kind) for kind in stored["stamp_kinds"]]
        offsets, kinds, surplus_rows, surpluses, trace_rows = (next(arrays) for _ in range(5))
        optional = {name: next(arrays) for name in stored["optional"]}
        sent = stored["sent"]
        origin = replace(
            Origin(*stored["origin"]),
            format=None if stored["format"] is None else self._catalog.formats[stored["format"]],
            sent=sent and Stamp(sent[0], _kind(*sent[1]), sent[2]),
        )
        index = Index(
            offsets,
            kinds,
            optional.get("writer_numbers"),
            [(host, daemon) for host, daemon in stored["writers"]],
            surplus_rows,
            surpluses,
            stored["is_ascii"],
        )
        if "text" in optional:
            content = MemoryContent(optional["text"].tobytes())
        return Stream(
            file,
            WatchedContent(content),
            origin,
            self._catalog,
            index,
            StreamClock(optional.get("micros", no_times(len(kinds))), kinds, (None, *stamp_kinds)),
            optional.get("line_numbers"),
            {signature: next(arrays) for signature in signatures},
            trace_rows,
            host=stored["writer"][0],
            daemon=stored["writer"][1],
            doubts=tuple(stored["doubts"]),
        )


def _plain_kind(kind: StampKind) -> tuple[str, int | None, bool]:
    return kind.dating.name, kind.utc_offset, kind.is_local


def _kind(dating: str, utc_offset: int | None, is_local: bool) -> StampKind:
    return StampKind(Dating[dating], utc_offset, is_local)
