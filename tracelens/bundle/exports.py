"""Opens the export of a log store like an archive: each log in it becomes a file."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from tracelens.bundle.content import Content, MemoryContent
from tracelens.bundle.files import BundleFile, TakenFrom
from tracelens.bundle.names import given_format
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.stamps import SECOND
from tracelens.parsers.stores import may_be_an_export, read_export
from tracelens.parsers.stores.entries import Export
from tracelens.parsers.stores.logs import Log, logs_of
from tracelens.parsers.text import decode

LARGEST_EXPORT = 256 << 20


class Exports:
    def __init__(self, catalog: Catalog, formats: tuple[tuple[str, str], ...]) -> None:
        """`formats` has the globs and names of --format."""
        self._catalog, self._formats = catalog, formats

    def opened(self, file: BundleFile, content: Content, head: bytes, tell: Callable[[], None]) -> list[BundleFile]:
        """Nothing for a file that is no export. A job's output is none, whatever it quotes."""
        if (
            self._catalog.job_names.of_output(file.name)
            or not may_be_an_export(head)
            or self._is_something_else(file, head)
        ):
            return []
        if content.size > LARGEST_EXPORT:
            warning = f"a log store's export of more than {LARGEST_EXPORT >> 20} MiB is read as plain text; split it"
            return [replace(file, warning=warning)]
        data = content.read(0, content.size)
        export = read_export(data, head)
        tell()
        if export is None:
            return []
        members = [_member(file, content, export, log) for log in logs_of(export.entries, self._catalog)]
        return [*_other_text(file, content, data, export), *sorted(members, key=lambda member: member.name)]

    def _is_something_else(self, file: BundleFile, head: bytes) -> bool:
        """A log may quote an entry, or be JSON of its own."""
        if given_format(self._formats, file.name):
            return True
        first_line = decode(head).lstrip().partition("\n")[0]
        return any(not fit.is_weak for fit in self._catalog.fits(first_line))


def _member(file: BundleFile, content: Content, export: Export, log: Log) -> BundleFile:
    places, line = [], 1
    for entry, text in zip(log.entries, log.texts, strict=True):
        places.append((entry.lines, line))
        line += text.count("\n") + 1
    return BundleFile(
        f"{file.name}/{log.name}",
        MemoryContent(("\n".join(log.texts) + "\n").encode(errors="replace")),
        modified=log.entries[-1].instant / SECOND,
        skipped=file.skipped,
        assumed=(*file.assumed, f"taken from {export.kind}, oldest first and without the other fields"),
        host=log.host,
        zone=log.zone,
        taken_from=TakenFrom(file.name, content, places),
    )


def _other_text(file: BundleFile, content: Content, data: bytes, export: Export) -> Iterator[BundleFile]:
    """What is no entry, such as the ticket around them or a cut last one, keeps the file's name and its lines."""
    lines = data.split(b"\n")
    for read in export.read_lines:
        lines[read.start - 1 : read.stop - 1] = [b""] * len(read)
    if any(line.strip(b" \t\r,[]{}") for line in lines):
        note = "its entries are in the files under its name, and their lines are left empty here"
        rest = MemoryContent(b"\n".join(lines))
        yield replace(file, content=rest, assumed=(*file.assumed, note), taken_from=TakenFrom(file.name, content, []))
