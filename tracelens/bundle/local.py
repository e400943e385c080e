"""This machine's own logs as a bundle: files where they lie, and what commands printed."""

import os
import re
import stat
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from tracelens.bundle.content import FileContent
from tracelens.bundle.files import BundleFile
from tracelens.bundle.names import without_rotation
from tracelens.errors import cause_of


@dataclass(frozen=True, slots=True)
class Place:
    """A file, a folder of logs, or a path with stars in its last part."""

    path: str
    known: BundleFile  # has what is true of every file there: its host, zone, platform and job
    is_literal: bool = False  # a job's owner chose the path, so it is one file, whatever its name and age


def _entries(folder: str, pattern: str) -> list[str]:
    """Raises OSError."""
    wanted = re.compile(".*".join(map(re.escape, pattern.split("*"))))
    return [f"{folder}/{name}" for name in sorted(os.listdir(folder)) if wanted.fullmatch(name)]


def _file(path: str, place: Place) -> BundleFile | None:
    """Raises OSError."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        return None
    os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    content = FileContent(path, status.st_size, status.st_ino)
    return replace(
        place.known, name=path, content=content, modified=status.st_mtime, location=path, is_expected=not content.size
    )


def _unreadable(path: str, error: OSError) -> Iterator[BundleFile]:
    """One warning tells of them all."""
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        yield BundleFile(path, skipped=cause_of(error), is_expected=True)


def _paths_in(place: Place) -> list[str]:
    """Raises OSError."""
    folder, name = os.path.split(place.path)
    if place.is_literal:
        return [place.path]
    if "*" in name:
        live = place.path.removesuffix("*")
        # A folder may let a file be opened without being listed.
        return [live] if os.path.isfile(live) and not os.access(folder, os.R_OK) else _entries(folder, name)
    return _entries(place.path, "*") if stat.S_ISDIR(os.stat(place.path).st_mode) else [place.path]


def _files_in(place: Place) -> Iterator[BundleFile]:
    try:
        paths = _paths_in(place)
    except OSError as error:
        yield from _unreadable(os.path.dirname(place.path) if "*" in place.path else place.path, error)
        return
    for path in paths:
        try:
            yield from filter(None, [_file(path, place)])
        except OSError as error:
            yield from _unreadable(path, error)


def log_of(path: str) -> str:
    """The same for all generations of a log, also where each is named by its day alone."""
    return re.sub(r"/\d{8}$", "", without_rotation(path))


class LocalLogs:
    """It is listed afresh each time, so that following sees new and rotated files."""

    def __init__(
        self, places: Sequence[Place], since: float, printed: Sequence[Callable[[], BundleFile | None]] = ()
    ) -> None:
        """Rotated logs that were last written before `since` are left out."""
        self._places, self._since, self._printed = places, since, printed
        self._taken: set[int] = set()
        self.warnings: list[str] = []

    def files(self) -> Iterator[BundleFile]:
        """One that cannot be opened has no `modified`."""
        generations: dict[str, list[BundleFile]] = defaultdict(list)
        seen: set[str] = set()
        for place in self._places:
            for file in _files_in(place):
                if (real := os.path.realpath(file.name)) in seen:
                    continue
                seen.add(real)
                if file.content and not place.is_literal:
                    generations[log_of(file.name)].append(file)
                else:
                    yield file
        for files in generations.values():
            yield from self._recent(files)
        yield from filter(None, (printed() for printed in self._printed))

    def _recent(self, files: list[BundleFile]) -> Iterator[BundleFile]:
        """The last one with any text is read however old it is: its daemon may have died then."""
        files = sorted(files, key=lambda file: file.modified or 0)
        last = next((file for file in reversed(files) if file.content and file.content.size), None)
        recent, old = [], []
        for file in files:
            inode = file.content.inode if isinstance(file.content, FileContent) else 0
            if file is last or (file.modified or 0) >= self._since or inode in self._taken:
                self._taken.add(inode)
                recent.append(file)
            else:
                old.append(file)
        if old:
            day = time.strftime("%F", time.localtime(old[-1].modified))
            others = f", and so are {len(old) - 1:,} older ones" if len(old) > 1 else ""
            why = f"last written on {day}, it is left out{others}; --since reads further back"
            yield BundleFile(old[-1].name, modified=old[-1].modified, skipped=why, is_expected=True)
        yield from recent
