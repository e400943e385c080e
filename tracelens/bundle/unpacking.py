"""Opens whatever a file holds, layer by layer, down to text. Trouble in one member costs only that member."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tracelens.bundle import archives, compression, encodings, journals
from tracelens.bundle.content import Content, MemoryContent, Slice
from tracelens.bundle.exports import Exports
from tracelens.bundle.files import BundleFile
from tracelens.bundle.spool import Spool, Stored
from tracelens.errors import cause_of
from tracelens.parsers import flight_recorder
from tracelens.parsers.pickles import LARGEST_PICKLE
from tracelens.parsers.recover.mail import attachments, is_mail
from tracelens.parsers.text import decode

DEEPEST_NESTING = 12
MOST_MEMBERS = 500_000
# Across all its layers, a file may have one member for so many of its bytes, and always the floor.
BYTES_FOR_A_MEMBER = 4
MEMBER_FLOOR = 5000
# One file of the bundle may unpack to this many times its size, and always to the floor.
EXPANSION_FACTOR = 500
EXPANSION_FLOOR = 512 << 20
LARGEST_MAIL = 256 << 20
_HEAD = 8192


class _LimitError(Exception):
    """Stops the unpacking of one file of the bundle."""


class Unpacker:
    def __init__(self, exports: Exports, on_progress: Callable[[], None]) -> None:
        self._spool, self._exports, self._on_progress = Spool(), exports, on_progress
        self._bytes_left = self._members_left = self._allowance = self._most_members = 0

    def unpack(self, file: BundleFile) -> Iterator[BundleFile]:
        size = file.content.size if file.content else 0
        self._bytes_left = self._allowance = max(EXPANSION_FLOOR, EXPANSION_FACTOR * size)
        self._members_left = self._most_members = min(max(MEMBER_FLOOR, size // BYTES_FOR_A_MEMBER), MOST_MEMBERS)
        return self._opened(file, DEEPEST_NESTING)

    def _store(self, chunks: Iterable[bytes]) -> Stored:
        def counted() -> Iterator[bytes]:
            for chunk in chunks:
                self._bytes_left -= len(chunk)
                self._on_progress()
                if self._bytes_left < 0:
                    raise _LimitError(
                        f"it unpacks to more than {self._allowance >> 20} MiB; unpack it yourself if it is real"
                    )
                yield chunk

        return self._spool.store(counted(), (*archives.ERRORS, _LimitError))

    def _opened(self, file: BundleFile, depth: int) -> Iterator[BundleFile]:
        if file.content is None:
            yield file
            return
        try:
            head = file.content.read(0, _HEAD)
            is_packed = compression.is_compressed(head) or archives.is_tar(head) or archives.is_zip(head)
            if is_packed and depth == 0:
                yield replace(file, content=None, skipped=f"packed more than {DEEPEST_NESTING} layers deep")
            elif compression.is_compressed(head):
                yield from self._opened(_holding(file, self._store(compression.decompressed(file.content))), depth - 1)
            elif is_packed:
                members = archives.zip_members if archives.is_zip(head) else archives.tar_members
                yield from self._archive(file, members(file.content), depth - 1)
            elif head.startswith(journals.MAGIC):
                yield self._journal(file, file.content)
            elif flight_recorder.is_a_dump(head):
                yield self._written_out(file, file.content)
            else:
                yield from self._text(file, file.content, head, depth)
        except OSError as error:
            yield replace(file, content=None, skipped=cause_of(error))

    def _archive(self, file: BundleFile, members: Iterable[archives.Member], depth: int) -> Iterator[BundleFile]:
        problem, is_empty = file.skipped, True
        try:
            for member in members:
                self._members_left, is_empty = self._members_left - 1, False
                if self._members_left < 0:
                    raise _LimitError(f"it has more than {self._most_members} members; the rest is left out")
                if member.content and member.is_a_copy:
                    self._bytes_left -= member.content.size
                yield from self._opened(self._member(file, member), depth)
                if self._bytes_left < 0 and (member.content is None or member.is_a_copy):
                    raise _LimitError(f"it unpacks to more than {self._allowance >> 20} MiB; the rest is left out")
        except (*archives.ERRORS, _LimitError) as error:
            problem = problem or _damage(error)
        if problem or is_empty:
            yield replace(file, content=None, skipped=problem or "an empty archive")

    def _member(self, archive: BundleFile, member: archives.Member) -> BundleFile:
        path = posixpath.normpath(member.name)
        inside = "/".join(part for part in path.split("/") if part not in ("", ".", "..")) or "unnamed"
        file = BundleFile(
            f"{archive.name}/{inside}", member.content, member.modified or archive.modified, member.problem
        )
        if path.startswith(("/", "../")):
            file = replace(file, warning=f"its name {member.name} points outside the archive; read as if it lay inside")
        if member.link is not None:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(inside), member.link))
            leaves = target.startswith(("/", "../"))
            cause = f"a link to {member.link}" + ", outside the archive" * leaves
            return replace(file, skipped=cause, is_expected=not leaves)
        return _holding(file, self._store(member.chunks)) if member.chunks else file

    def _journal(self, file: BundleFile, content: Content) -> BundleFile:
        if not journals.can_be_read():
            return replace(file, content=None, skipped=journals.NO_PROGRAM)
        stored = self._store(journals.as_json(content))
        if not stored.content.size:
            return replace(file, content=None, skipped=cause_of(stored.error) if stored.error else "an empty journal")
        return replace(_holding(file, stored), assumed=(*file.assumed, journals.NOTE))

    def _written_out(self, file: BundleFile, content: Content) -> BundleFile:
        try:
            if content.size > LARGEST_PICKLE:
                raise ValueError(f"is larger than {LARGEST_PICKLE >> 20} MiB")
            text = flight_recorder.dump_as_text(content.read(0, content.size), file.name)
        except ValueError as error:
            return replace(file, content=None, skipped=f"a flight recorder dump that {error}")
        self._on_progress()
        note = "a flight recorder dump; its lines are those of the text that tracelens makes of it"
        return replace(file, content=MemoryContent(text.encode(errors="replace")), assumed=(*file.assumed, note))

    def _text(self, file: BundleFile, content: Content, head: bytes, depth: int) -> Iterator[BundleFile]:
        if encoding := encodings.wide_encoding(head):
            file = _holding(file, self._store(encodings.transcoded(content, encoding)))
            file = replace(file, assumed=(*file.assumed, f"encoding {encoding.upper()}"))
        elif head.startswith((b"\0", b"\xef")) and (filler := encodings.leading_filler(content)):
            file = replace(file, content=Slice(content, filler, content.size - filler))
        if file.content is not content:
            content = file.content or MemoryContent(b"")
            head = content.read(0, _HEAD)
        if not head:
            yield replace(file, skipped=file.skipped or "it is empty")
        elif members_of_export := self._exports.opened(file, content, head, self._on_progress):
            yield from members_of_export
        elif kind := encodings.binary_kind(head):
            yield replace(file, content=None, binary=content, skipped=f"not text but {kind}")
        elif encodings.ends_lines_with_returns(content, head):
            yield _holding(file, self._store(encodings.with_newlines(content)))
        else:
            yield file
            if depth and content.size <= LARGEST_MAIL and head[:1].isalpha() and is_mail(decode(head)):
                attached = attachments(content.read(0, content.size))
                members = [archives.Member(name, chunks=iter([data])) for name, data in attached]
                yield from self._archive(replace(file, skipped=None), members, depth - 1) if members else ()


def _damage(error: Exception) -> str:
    if isinstance(error, _LimitError) or "TMPDIR" in str(error):
        return str(error)
    return f"cut short or corrupt ({cause_of(error)}); what came before is read"


def _holding(file: BundleFile, stored: Stored) -> BundleFile:
    """The file with other bytes in it."""
    if stored.error is None:
        return replace(file, content=stored.content)
    keeps = stored.content.size and not isinstance(stored.error, _LimitError)
    return replace(file, content=stored.content if keeps else None, skipped=file.skipped or _damage(stored.error))
