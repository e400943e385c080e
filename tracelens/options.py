"""What a user can tell tracelens about a bundle."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Which records to show. Values are spelled as on the command line."""

    since: str | None = None
    until: str | None = None
    hosts: tuple[str, ...] = ()
    daemons: tuple[str, ...] = ()
    job: str | None = None
    grep: str | None = None
    where: str | None = None  # in the filter language
    context: int = 0  # rows to keep before and after each selected one, in its file


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    year: int | None = None
    zones: tuple[str, ...] = ()  # "[NODESET=]ZONE"
    formats: tuple[tuple[str, str], ...] = ()  # (glob, format name)
    align: bool = False  # order by the clocks as corrected for their skew
    source_roots: tuple[Path, ...] = ()
    path_maps: tuple[tuple[str, str], ...] = ()  # (old prefix, new prefix)
    binary_folders: tuple[Path, ...] = ()
    debuginfod: str | None = None  # the address of a server; the only use of the network
    config: Path | None = None  # in place of the one in the user's config folder
    selection: Selection = Selection()
    baseline: Path | None = None  # a bundle of a good run, to compare the messages with
    baseline_job: str | None = None  # or a good job in this one
    cache: bool = True  # keep the indexes of large files in the cache folder
    follow: bool = False  # Investigation.refreshed() is to see what the files gain
