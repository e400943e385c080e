"""A private folder of entries that can all be made again. Whatever goes wrong with one, it is only missing."""

import json
import os
import struct
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray
from platformdirs import user_cache_path

from tracelens.storage.writing import make_private_folder, write_atomically

_MAGIC = b"tracelens cache1"
_HEAD = struct.Struct("<16sIQ")  # the magic, the checksum of all the rest, and the length of the description
_ALIGNMENT = 8
_ABANDONED_SECONDS = 3600
Entry = tuple[Any, list[NDArray[Any]]]  # a description that JSON can hold, and some arrays


class CacheFolder:
    """An entry is written under another name and renamed, so copies that share the folder never see half of one."""

    def __init__(self, limit: int, path: Path | None = None, create: bool = True) -> None:
        """By default it is that of the indexes."""
        self._path = path or user_cache_path("tracelens") / "index"
        self._limit = self._room = limit
        self._lock = threading.Lock()
        self._has_grown = False
        try:
            if create:
                make_private_folder(self._path)
            status = self._path.stat()
            # What another user could have written is not to be believed.
            self.is_usable = status.st_uid == os.geteuid() and not status.st_mode & 0o022
        except OSError:
            self.is_usable = False

    def _claim(self, size: int) -> bool:
        """A bundle that is larger than the cache must not push out its own first files."""
        with self._lock:
            fits = size <= self._room
            self._room -= size * fits
        return fits

    def read(self, name: str) -> Entry | None:
        try:
            with open(f"{self._path}/{name}", "rb", buffering=0) as file:
                magic, checksum, length = _HEAD.unpack(file.read(_HEAD.size))
                left = os.fstat(file.fileno()).st_size - _HEAD.size
                text = file.read(min(length, left))
                (description, shapes), found, arrays = json.loads(text), crc32(text), []
                for kind, size in shapes:
                    padding = file.read(-length % _ALIGNMENT)
                    length += len(padding) + size
                    # A buffer for each array, so that one can be freed while the others are in use.
                    array = np.fromfile(file, np.uint8, min(size, left))
                    found = crc32(array.data, crc32(padding, found))
                    arrays.append((array, kind))
                if magic != _MAGIC or found != checksum or length != left:
                    return None
                with suppress(OSError):
                    os.utime(file.fileno())
        except (OSError, ValueError, TypeError, struct.error):
            return None
        self._claim(left)
        return description, [array.view(kind) for array, kind in arrays]

    def write(self, name: str, description: object, arrays: Sequence[NDArray[Any]]) -> None:
        text = json.dumps([description, [(array.dtype.str, array.nbytes) for array in arrays]]).encode()
        chunks: list[bytes | memoryview] = [text]
        size = len(text)
        for array in arrays:
            chunks += [bytes(-size % _ALIGNMENT), np.ascontiguousarray(array).view(np.uint8).data]
            size += -size % _ALIGNMENT + array.nbytes
        if not self._claim(size):
            return
        checksum = 0
        for chunk in chunks:
            checksum = crc32(chunk, checksum)
        try:
            write_atomically(self._path / name, [_HEAD.pack(_MAGIC, checksum, len(text)), *chunks], durable=False)
            self._has_grown = True
        except OSError:
            self._room = 0  # it is full or read-only, and each further try would take time

    def trim(self) -> None:
        """Removes the entries that were used longest ago, until the rest fit."""
        entries: list[tuple[float, int, Path]] = []
        with suppress(OSError):
            for path in self._path.iterdir() if self._has_grown else ():
                with suppress(OSError):
                    status = path.stat()
                    if not path.name.startswith("."):
                        entries.append((status.st_mtime, status.st_size, path))
                    elif time.time() - status.st_mtime > _ABANDONED_SECONDS:
                        path.unlink()
        total, self._has_grown = 0, False
        for _, size, path in sorted(entries, reverse=True):
            total += size
            if total > self._limit:
                with suppress(OSError):
                    path.unlink()
