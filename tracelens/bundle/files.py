"""The files that the user's paths stand for."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tracelens.bundle.content import PAGES_KEPT, Content, FileContent
from tracelens.bundle.pipes import STANDARD_INPUT, drained
from tracelens.errors import TracelensError, cause_of
from tracelens.parsers.signals import Platform

_VERSION_CONTROL = {".git", ".hg", ".svn"}
_WORTH_KEEPING = 4096


@dataclass(frozen=True, eq=False)
class TakenFrom:
    """The export of a log store that a file was made from."""

    name: str
    content: Content
    places: Sequence[tuple[range, int]]  # each entry's lines there, and its first line here

    def line_here(self, line_there: int) -> int | None:
        return next((here for there, here in self.places if line_there in there), None)


@dataclass(frozen=True, eq=False)
class BundleFile:
    name: str  # relative to the bundle
    content: Content | None = None
    modified: float | None = None
    skipped: str | None = None  # why it was not read, or not to its end
    is_expected: bool = False  # being skipped is normal for it, and needs no warning
    warning: str | None = None  # about a file that was read all the same
    binary: Content | None = None  # in place of content, where it is no text
    assumed: tuple[str, ...] = ()
    host: str | None = None  # where the collection that it is part of says so
    job: str | None = None  # whose output it is, where the scheduler says so
    zone: str | None = None
    platform: Platform | None = None
    boot: int | None = None  # of its host, in microseconds by that host's clock
    clock_lead: int = 0  # microseconds by which that clock was measured to be ahead
    is_reference: bool = False  # part of a system snapshot, but no log
    location: str = ""  # where it really lies, whose folders may tell its daemon
    taken_from: TakenFrom | None = None
    identity: object = None  # the same from one listing to the next, where the bundle is being followed


def bundle_name(paths: Sequence[Path]) -> str:
    if not paths:
        return "this machine's logs"
    return " ".join("stdin" if path == STANDARD_INPUT else f"{path}{'/' * os.path.isdir(path)}" for path in paths)


def is_pipe(path: Path) -> bool:
    return path == STANDARD_INPUT or path.is_fifo()


def check_paths(paths: Sequence[Path]) -> None:
    for path in paths:
        try:
            if path == STANDARD_INPUT:
                os.fstat(0)
            elif path.is_dir():
                os.scandir(path).close()
            elif stat.S_ISREG(path.stat().st_mode):
                path.open("rb").close()
        except OSError as error:
            raise TracelensError(f"{path}: {cause_of(error)}") from error


def list_files(paths: Sequence[Path]) -> Iterator[BundleFile]:
    """In name order. With several paths, names start with the path as it was typed, to keep them apart."""
    seen: dict[tuple[int, int], str] = {}
    for path in paths:
        name = os.path.normpath(path) if len(paths) > 1 else "" if path.is_dir() else path.name
        if is_pipe(path):
            stored = drained(path)
            problem = cause_of(stored.error) if stored.error else None
            yield BundleFile("stdin" if path == STANDARD_INPUT else name, stored.content, skipped=problem)
        else:
            yield from _walk(path, name, seen)


def _walk(root: Path, root_name: str, seen: dict[tuple[int, int], str]) -> Iterator[BundleFile]:
    # Links come last, so that a file is listed under its own name.
    pending, links = [(str(root), root_name)], list[tuple[str, str]]()
    following_links = False
    while pending or links:
        if not pending:
            pending, links, following_links = links[::-1], [], True
        path, name = pending.pop()
        try:
            status = os.lstat(path)
            is_link = stat.S_ISLNK(status.st_mode)
            if is_link and not following_links and path != str(root):
                links.append((path, name))
                continue
            status = os.stat(path) if is_link else status
            identity = status.st_dev, status.st_ino
            is_folder = stat.S_ISDIR(status.st_mode)
            # Hard links are left alone: two hosts' equal files may have been merged to save space.
            if identity in seen and (is_folder or following_links or status.st_nlink == 1):
                yield BundleFile(name, skipped=f"the same as {seen[identity] or 'the bundle itself'}")
                continue
            seen[identity] = name
            if is_folder:
                children = sorted(set(os.listdir(path)) - _VERSION_CONTROL, reverse=True)
                pending += [(f"{path}/{child}", f"{name}/{child}" if name else child) for child in children]
            elif stat.S_ISREG(status.st_mode):
                # Among so many, each pass would open it again.
                is_kept = len(seen) > PAGES_KEPT and status.st_size <= _WORTH_KEEPING
                content = FileContent(path, status.st_size, status.st_ino, is_kept=is_kept)
                yield BundleFile(name, content, status.st_mtime, location=os.path.abspath(path))
            else:
                yield BundleFile(name, skipped="not a regular file (a pipe, socket or device)")
        except OSError as error:
            yield BundleFile(name or root.name, skipped=cause_of(error))
