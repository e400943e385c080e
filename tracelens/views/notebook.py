"""The user's marks and notes, tied to the rows of an open bundle."""

import hashlib
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tracelens.bundle.content import Content
from tracelens.errors import TracelensError, cause_of
from tracelens.index.loading import LoadedFile
from tracelens.index.stream import Row
from tracelens.parsers.progress_bars import may_have_a_bar
from tracelens.scan.search import Search
from tracelens.sources.paths import shared_suffix
from tracelens.storage.notes import NoteStore, StoredNote
from tracelens.timeline.corpus import Corpus

# These three are part of the stored format.
_FIRST_LINE_BYTES = 256
_START_BYTES = 4096
_QUOTE_LENGTH = 300


@dataclass(frozen=True, slots=True)
class Note:
    row: Row | None  # None: its line is no longer in the file
    frame: int | None
    file: str
    line: int
    quote: str
    text: str  # empty for a mere mark
    saved: float
    paths: tuple[Path, ...]  # several where two copies wrote on one row

    @property
    def place(self) -> str:
        frame = "" if self.frame is None else f", frame {self.frame}"
        return f"{self.file}:{self.line}{frame}{'' if self.row else ', no longer in the file'}"


def _first_line_hash(content: Content) -> str:
    return hashlib.sha256(content.read(0, _FIRST_LINE_BYTES).partition(b"\n")[0]).hexdigest()[:32]


def _start_hash(content: Content, length: int) -> str:
    return hashlib.sha256(content.read(0, length)).hexdigest()


def _starts_as(content: Content | None, stored: StoredNote) -> bool:
    return content is not None and _start_hash(content, stored.start_length) == stored.start_hash


def _quote(row: Row) -> str:
    return row.stream.text(row.number).partition("\n")[0][:_QUOTE_LENGTH]


def _is_a_twin(loaded: LoadedFile, stored: StoredNote) -> bool:
    """Two nodes or two jobs may write the very same. The noted log is then still in its own folder."""
    here, there = Path(loaded.file.location), Path(stored.location)
    if not loaded.file.location or shared_suffix(here.parts, there.parts) > 1 or not os.path.isfile(there):
        return False
    with suppress(OSError), there.open("rb") as file:
        is_still_there = hashlib.sha256(file.read(stored.start_length)).hexdigest() == stored.start_hash
        return is_still_there and not there.samefile(here)
    return False


def _quote_patterns(quote: str) -> Iterator[str]:
    """The exact one first. Earlier releases read every byte outside UTF-8 as Latin-1, and quoted it so."""
    yield re.escape(quote)
    if re.search("[\x80-\xff]", quote):
        yield r"[^\x00-\x7f]+".join(map(re.escape, re.split(r"[^\x00-\x7f]+", quote)))


def _find_row(loaded: LoadedFile, stored: StoredNote) -> Row | None:
    # Earlier releases quoted a progress bar's first states, which are no longer in the row.
    if may_have_a_bar(stored.quote) and (rows := loaded.rows_on_line(stored.line)):
        return rows[0]
    for pattern in _quote_patterns(stored.quote):
        rows = [row for row in loaded.rows_on_line(stored.line) if re.match(pattern, row.stream.text(row.number))]
        if rows:
            return rows[min(max(stored.nth, 0), len(rows) - 1)]
        if stored.quote and (moved := list(Search(pattern).rows(loaded.streams))):
            return min(moved, key=lambda row: abs(row.stream.line(row.number) - stored.line))
    return None


def _exact_place(files: list[LoadedFile], stored: StoredNote) -> tuple[LoadedFile, Row] | None:
    """A note's own file or line may be yet to come. Shown on a likeness of it, the note could be written over."""
    for loaded in files:
        if (loaded.file.name, loaded.file.location) == (stored.file, stored.location):
            rows = [row for row in loaded.rows_on_line(stored.line) if _quote(row) == stored.quote]
            if 0 <= stored.nth < len(rows):
                return loaded, rows[stored.nth]
    return None


def _place_in_export(files: list[LoadedFile], stored: StoredNote) -> tuple[LoadedFile, Row | None]:
    """For a note on the export's own text: that of an earlier release, or one made under --format."""
    for loaded in files:
        line = loaded.file.taken_from and loaded.file.taken_from.line_here(stored.line)
        if line and (rows := loaded.rows_on_line(line)):
            return loaded, rows[0]
    found = ((loaded, _find_row(loaded, stored)) for loaded in files)
    return next((place for place in found if place[1]), (files[0], None))


class Notebook:
    def __init__(self, corpus: Corpus, notes: NoteStore, positions: NoteStore, is_partial: bool = False) -> None:
        """A partial one has only the notes that are exactly where they were written, and keeps no position."""
        self._is_partial = is_partial
        self._corpus, self._notes, self._positions = corpus, notes, positions
        self._found: dict[StoredNote, tuple[LoadedFile, Row | None] | None] = {}
        self.reload()

    @cached_property
    def _files(self) -> dict[str, list[LoadedFile]]:
        files = defaultdict(list)
        for loaded in self._corpus.files:
            with suppress(OSError):
                if loaded.file.content and loaded.streams:
                    files[_first_line_hash(loaded.file.content)].append(loaded)
                    if export := loaded.file.taken_from:
                        files[_first_line_hash(export.content)].append(loaded)
        return files

    def _place(self, stored: StoredNote) -> tuple[LoadedFile, Row | None] | None:
        """Of files that start alike, the one whose path ends most like the one that was noted."""
        with suppress(OSError):
            known = self._files.get(stored.first_line_hash, ())
            alike = [each for each in known if _starts_as(each.file.content, stored) and not _is_a_twin(each, stored)]
            if self._is_partial:
                return _exact_place(alike, stored)
            if alike:
                best = max(alike, key=lambda each: shared_suffix(Path(each.file.name).parts, Path(stored.file).parts))
                return best, _find_row(best, stored)
            exported = [
                each for each in known if each.file.taken_from and _starts_as(each.file.taken_from.content, stored)
            ]
            if exported:
                return _place_in_export(exported, stored)
        return None

    def _read(self, store: NoteStore) -> Iterator[Note]:
        """The oldest first."""
        together: dict[object, list[tuple[Path, StoredNote, LoadedFile, Row | None]]] = defaultdict(list)
        hashes = store.hashes()
        stored_notes = [pair for each in hashes and hashes & self._files.keys() for pair in store.load(each).items()]
        for path, stored in sorted(stored_notes, key=lambda pair: pair[1].saved):
            if stored not in self._found:
                self._found[stored] = self._place(stored)
            if place := self._found[stored]:
                together[place[1] or path, stored.frame].append((path, stored, *place))
        for copies in together.values():
            _, last, loaded, row = copies[-1]
            text = " | ".join(dict.fromkeys(stored.text for _, stored, _, _ in copies if stored.text))
            line = row.stream.line(row.number) if row else last.line
            yield Note(
                row, last.frame, loaded.file.name, line, last.quote, text, last.saved, tuple(c[0] for c in copies)
            )

    def reload(self) -> None:
        """Takes in what other copies have written."""
        self.notes = list(self._read(self._notes))
        self._by_place = {(note.row, note.frame): note for note in self.notes}

    def in_time_order(self) -> list[Note]:
        def when(note: Note) -> tuple[bool, int, str, int, int]:
            instant = note.row.stream.instant(note.row.number) if note.row else None
            return instant is None, instant or 0, note.file, note.line, note.frame or 0

        return sorted(self.notes, key=when)

    def at(self, row: Row, frame: int | None = None) -> Note | None:
        return self._by_place.get((row, frame))

    def _stored(self, row: Row, frame: int | None, text: str) -> StoredNote:
        stream, line, quote = row.stream, row.stream.line(row.number), _quote(row)
        content = stream.file.content or stream.content
        twins = [other for other in LoadedFile(stream.file, [stream]).rows_on_line(line) if _quote(other) == quote]
        try:
            return StoredNote(
                first_line_hash=_first_line_hash(content),
                start_length=min(content.size, _START_BYTES),
                start_hash=_start_hash(content, _START_BYTES),
                file=stream.file.name,
                location=stream.file.location,
                line=line,
                nth=twins.index(row) if row in twins else 0,
                quote=quote,
                frame=frame,
                text=text,
                saved=time.time(),
            )
        except OSError as error:
            raise TracelensError(f"{stream.file.name}: {cause_of(error)}") from error

    def write(self, row: Row, frame: int | None, text: str) -> None:
        """Raises TracelensError if it could not be saved."""
        row = row if self._corpus.ids.has(row) else self._corpus.same_row(row) or row
        self._replace(self.at(row, frame), self._stored(row, frame, text))

    def remove(self, note: Note) -> None:
        self._replace(note, None)

    def _replace(self, old: Note | None, new: StoredNote | None) -> None:
        try:
            self._notes.replace(old.paths if old else (), new)
        finally:
            self.reload()

    def last_position(self) -> Row | None:
        latest = max(self._read(self._positions), key=lambda note: note.saved, default=None)
        return latest.row if latest else None

    def remember_position(self, row: Row) -> None:
        """A position is not worth an error message."""
        if self._is_partial:
            return
        with suppress(TracelensError):
            older = [path for note in self._read(self._positions) for path in note.paths]
            self._positions.replace(older, self._stored(row, None, ""))
