"""The source settings in force: those of the command line, those remembered for the bundle, and those added since."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tracelens.bundle.files import is_pipe
from tracelens.errors import TracelensError
from tracelens.options import Options
from tracelens.parsers.stacks.traces import Frame
from tracelens.sources.locator import Locator, choice_key
from tracelens.sources.paths import PathMapper
from tracelens.storage.state import SourceMemory, SourceSettings, merged

if TYPE_CHECKING:
    from tracelens.sources.statements.finder import StatementFinder

_DEBUG_SOURCES = Path("/usr/src/debug")


class SourceLookup:
    def __init__(self, bundle: Sequence[Path], options: Options) -> None:
        for root in options.source_roots:
            if not root.is_dir():
                raise TracelensError(f"--source: {root} is not a folder")
        self._other_roots = [*filter(Path.is_dir, bundle), _DEBUG_SOURCES]
        # What comes through a pipe is another bundle each time.
        self._memory = None if any(map(is_pipe, bundle)) else SourceMemory(bundle)
        self.problem: str | None = None
        maps = dict(options.path_maps) | dict(reversed(options.path_maps))  # in order, and the first of a prefix wins
        self._settings = SourceSettings(list(map(str, options.source_roots)), maps)
        try:
            self._settings = merged(self._settings, self._memory.load() if self._memory else SourceSettings())
        except TracelensError as error:
            self.problem = str(error)
        self.locator = self._new_locator()
        self._finder: StatementFinder | None = None

    @property
    def has_roots(self) -> bool:
        return bool(self._settings.roots)

    @property
    def statements(self) -> "StatementFinder":
        """In the source trees that were given, and not in the bundle."""
        from tracelens.sources.statements.finder import StatementFinder  # most runs look for none

        self._finder = self._finder or StatementFinder(PathMapper([*map(Path, self._settings.roots)], (), ()).files)
        return self._finder

    def _new_locator(self) -> Locator:
        settings = self._settings
        return Locator(
            PathMapper(list(map(Path, settings.roots)), list(settings.maps.items()), self._other_roots), settings.chosen
        )

    def _add(self, more: SourceSettings) -> None:
        self._settings = merged(more, self._settings)
        self.locator, self._finder = self._new_locator(), None if more.roots else self._finder
        if self._memory:
            self._memory.add(more)

    def add(self, text: str) -> None:
        """A source root, or OLD=NEW. Raises TracelensError."""
        old, is_rule, new = text.strip().partition("=")
        target = os.path.abspath(os.path.expanduser(new if is_rule else old))
        if not old or (is_rule and not new) or not (os.path.exists if is_rule else os.path.isdir)(target):
            raise TracelensError(f"{new if is_rule else old!r} is not a folder")
        self._add(SourceSettings(maps={old: target}) if is_rule else SourceSettings(roots=[target]))

    def choose(self, frame: Frame, path: Path) -> None:
        """Raises TracelensError if the choice cannot be remembered."""
        self._add(SourceSettings(chosen={choice_key(frame): os.path.abspath(path)}))
