"""tracelens for Python programs. All that `tracelens` itself exports is kept stable, and nothing else is."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

from tracelens.errors import TracelensError
from tracelens.export import converting
from tracelens.investigation import Investigation
from tracelens.options import Options, Selection
from tracelens.parsers.stamps import YEARS
from tracelens.values import Event, FileInfo, Finding, Job, Message, Node, Signal, Stack

_Path = str | PathLike[str]


class Bundle:
    """Made by open_bundle. It holds no file open, so it needs no closing."""

    def __init__(self, investigation: Investigation) -> None:
        self._investigation = investigation

    def events(self) -> Iterator[Event]:
        """In timeline order. Each is parsed when it is asked for."""
        return map(converting.event, self._investigation.events())

    def stacks(self) -> Iterator[Stack]:
        """In file order."""
        return (converting.stack(stack, self._investigation.locate(stack)) for stack in self._investigation.stacks())

    def signals(self) -> Iterator[Signal]:
        """In timeline order."""
        return map(converting.signal, self._investigation.signals())

    def findings(self) -> Iterator[Finding]:
        """Most serious first."""
        return (converting.finding(each, self._investigation.leads(each)) for each in self._investigation.findings())

    def jobs(self) -> Iterator[Job]:
        """By id."""
        return map(converting.job, self._investigation.jobs())

    def nodes(self) -> Iterator[Node]:
        """By name."""
        return map(converting.node, self._investigation.nodes())

    def messages(self) -> Iterator[Message]:
        """The commonest first."""
        messages = self._investigation.messages()
        return (converting.message(each, self._investigation.statement_of(each)) for each in messages)

    def files(self) -> Iterator[FileInfo]:
        return map(converting.file_info, self._investigation.info())

    @property
    def warnings(self) -> list[str]:
        """So far. Each names a file that could not be read, or not whole."""
        return self._investigation.warnings


def _paths(given: _Path | Sequence[_Path]) -> tuple[Path, ...]:
    paths = [given] if isinstance(given, str | PathLike) else given
    if "" in paths:
        raise TracelensError("a path is empty")
    return tuple(map(Path, paths))


def open_bundle(
    path: _Path | Sequence[_Path],
    *,
    where: str | None = None,
    year: int | None = None,
    tz: str | Sequence[str] = (),
    formats: Mapping[str, str] | None = None,
    align: bool = False,
    source: _Path | Sequence[_Path] = (),
    path_map: Mapping[str, str] | None = None,
    binaries: _Path | Sequence[_Path] = (),
    config: _Path | None = None,
    cache: bool = True,
) -> Bundle:
    """Reads folders, files or archives. The keywords are the command's options. Raises TracelensError."""
    if year is not None and year not in YEARS:
        raise TracelensError(f"year: {year} is not from {YEARS.start} to {YEARS.stop - 1}")
    options = Options(
        year=year,
        zones=(tz,) if isinstance(tz, str) else tuple(tz),
        formats=tuple((formats or {}).items()),
        align=align,
        source_roots=_paths(source),
        path_maps=tuple((path_map or {}).items()),
        binary_folders=_paths(binaries),
        config=None if config is None else Path(config),
        selection=Selection(where=where),
        cache=cache,
    )
    return Bundle(Investigation(_paths(path), options))
