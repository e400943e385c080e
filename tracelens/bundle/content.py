"""Random access to bytes. Files are read with pread, never mapped: a log cut short under a mapping is SIGBUS."""

import io
import os
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import IO, Any, Protocol

BLOCK_SIZE = 4 << 20
_PAGE_SIZE = 16 << 10
_EDGE = 4096
PAGES_KEPT = 1024


class Content(Protocol):
    @property
    def size(self) -> int: ...

    def read(self, offset: int, length: int) -> bytes: ...


@dataclass(frozen=True, eq=False)
class MemoryContent:
    data: bytes

    @property
    def size(self) -> int:
        return len(self.data)

    def read(self, offset: int, length: int) -> bytes:
        return self.data[offset : offset + length]


@dataclass(frozen=True, eq=False)
class Slice:
    whole: Content
    start: int
    size: int

    def read(self, offset: int, length: int) -> bytes:
        length = min(length, self.size - offset)
        return self.whole.read(self.start + offset, length) if length > 0 else b""


class HeldFile:
    """Stays readable when it is renamed or removed."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        weakref.finalize(self, os.close, descriptor)

    def size(self) -> int:
        return os.fstat(self.descriptor).st_size


class _Edges:
    """How a file started and ended when it was first read. Appending to it leaves both, and rewriting it does not."""

    __slots__ = ("_checked_at", "_checksum")

    def __init__(self) -> None:
        self._checksum: int | None = None
        self._checked_at: tuple[int, int] | None = None

    def check(self, descriptor: int, status: os.stat_result, size: int) -> None:
        state = status.st_ctime_ns, status.st_size
        if state == self._checked_at:
            return
        if status.st_size < size:
            raise OSError("it was cut short while being read")
        length = min(size, _EDGE)
        checksum = hash((os.pread(descriptor, length, 0), os.pread(descriptor, length, size - length)))
        if self._checksum not in (None, checksum):
            raise OSError("it was rewritten while being read")
        self._checksum, self._checked_at = checksum, state


@dataclass(frozen=True, eq=False)
class FileContent:
    """The first `size` bytes of a file. It is opened for each read, since a bundle may outnumber `ulimit -n`."""

    path: str
    size: int
    inode: int
    held: HeldFile | None = None
    is_kept: bool = False  # in memory, once it has been read
    _edges: _Edges = field(default_factory=_Edges, init=False, repr=False)

    def read(self, offset: int, length: int) -> bytes:
        length = min(length, self.size - offset)
        if length <= 0:
            return b""
        if self.is_kept:
            return self._whole[offset : offset + length]
        if length > _PAGE_SIZE // 4:
            return self._pread(offset, length)
        page, start = divmod(offset, _PAGE_SIZE)
        data = _page(self, page)[start : start + length]
        return data if len(data) >= length else data + _page(self, page + 1)[: length - len(data)]

    @cached_property
    def _whole(self) -> bytes:
        return self._pread(0, self.size)

    def _open(self) -> int:
        # O_NONBLOCK: the name may have become a FIFO since the bundle was listed.
        descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        if os.fstat(descriptor).st_ino != self.inode:
            os.close(descriptor)
            raise OSError("it was replaced while being read")
        return descriptor

    def hold(self) -> HeldFile:
        return HeldFile(self._open())

    def _pread(self, offset: int, length: int) -> bytes:
        descriptor = self.held.descriptor if self.held else self._open()
        try:
            data = os.pread(descriptor, length, offset)
            if not self.is_kept:
                self._edges.check(descriptor, os.fstat(descriptor), self.size)
        finally:
            if not self.held:
                os.close(descriptor)
        if len(data) < length:
            raise OSError("it was cut short while being read")
        return data


@lru_cache(maxsize=PAGES_KEPT)
def _page(content: FileContent, page: int) -> bytes:
    offset = page * _PAGE_SIZE
    return content._pread(offset, max(min(_PAGE_SIZE, content.size - offset), 0))


class _RawReader(io.RawIOBase):
    def __init__(self, content: Content) -> None:
        self._content, self._position = content, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._content.size}[whence]
        if position < 0:
            raise OSError("it points before its own start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._content.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def reader(content: Content) -> IO[bytes]:
    """For the libraries that want a file."""
    return io.BufferedReader(_RawReader(content), 64 << 10)


def padded_blocks(content: Content, block_size: int, padding: int) -> Iterator[tuple[int, bytes, int]]:
    """The offset, bytes and length of blocks that end at a newline, unless a line is longer than a block.

    The bytes go on for `padding` more, which saves copying them to cut them off.
    """
    offset = 0
    while offset < content.size:
        data, left = content.read(offset, block_size + padding), content.size - offset
        length = len(data) if left <= block_size else data.rfind(b"\n", 0, block_size) + 1 or block_size
        yield offset, data if len(data) - length >= padding else data + b"\n" * padding, length
        offset += length


def blocks(content: Content) -> Iterator[tuple[int, bytes]]:
    return ((offset, data[:length]) for offset, data, length in padded_blocks(content, BLOCK_SIZE, 0))
