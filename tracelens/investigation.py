"""The one entry to the engine, for the TUI, the commands and the Python API.

What only some of them need is imported where it is used: each module adds to the start of every run.
"""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from tracelens.bundle.collected import with_manifests
from tracelens.bundle.exports import Exports
from tracelens.bundle.files import BundleFile, bundle_name, check_paths, is_pipe, list_files
from tracelens.bundle.following import Follower
from tracelens.bundle.layouts import with_layouts
from tracelens.bundle.pacing import pause_after
from tracelens.bundle.unpacking import Unpacker
from tracelens.diagnosis.analysis import Analysis
from tracelens.diagnosis.finding import Evidence, Finding
from tracelens.diagnosis.signals import SignalMention
from tracelens.diagnosis.stacks import Stack
from tracelens.diagnosis.tree import Branch, merged_stacks
from tracelens.errors import TracelensError
from tracelens.index.arrays import Column, Mask
from tracelens.index.cache import SMALLEST_FILE, StreamCache
from tracelens.index.growth import FollowedStreams
from tracelens.index.stream import Event, Row
from tracelens.options import Options, Selection
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.gists import gist_of
from tracelens.parsers.signals import Platform
from tracelens.progress import Progress, Reporter, quietly
from tracelens.query.conditions import InTime
from tracelens.query.filtering import condition_of
from tracelens.query.scope import Scope
from tracelens.records.batch import Batch
from tracelens.records.gist_cache import GistCache
from tracelens.sources.addresses import Symbolizer
from tracelens.sources.binaries import Binaries
from tracelens.sources.cores import with_cores_read
from tracelens.sources.locator import Location
from tracelens.sources.lookup import SourceLookup
from tracelens.storage import compiled
from tracelens.storage.cache import CacheFolder
from tracelens.storage.config import load_config
from tracelens.storage.notes import NoteStore
from tracelens.timeline.corpus import Corpus, indexed_files, settled
from tracelens.timeline.merge import Arrangement
from tracelens.timeline.order_cache import cached_order
from tracelens.timeline.ordering import merged_order
from tracelens.timeline.positions import Timeline
from tracelens.timeline.so_far import Extent, SoFar

if TYPE_CHECKING:
    from tracelens.bundle.local import LocalLogs
    from tracelens.diagnosis.history.job import Job
    from tracelens.diagnosis.history.node_table import Node
    from tracelens.diagnosis.messages.baseline import Comparison
    from tracelens.diagnosis.messages.census import Message
    from tracelens.query.asking import Asking
    from tracelens.records.templates import Templates
    from tracelens.sources.statements.finder import Statement
    from tracelens.views.files import FileInfo
    from tracelens.views.notebook import Notebook
    from tracelens.views.timeline_view import TimelineView, ViewSettings

_ROWS_WORTH_CACHING = 1_000_000
_OUTPUT_SUFFIXES = (".out", ".err", ".stdout", ".stderr")


class PartialReader:
    """Reads what there is of a bundle that another thread is opening."""

    def __init__(self, so_far: SoFar, reading_of: Callable[[Corpus, Extent, Reporter], Investigation]) -> None:
        self._so_far, self._reading_of = so_far, reading_of

    @property
    def extent(self) -> Extent | None:
        """None while there is nothing to read."""
        return self._so_far.extent

    def read(self, most_suspects: int, report: Reporter) -> Investigation | None:
        """Its diagnosis looks at about so many of the rows that may tell of trouble. Raises TracelensError."""
        found = self._so_far.read(most_suspects, report)
        return self._reading_of(*found, report) if found else None


# It is called once the files are listed, and must not wait.
Watcher = Callable[[PartialReader], None]


class Investigation:
    """An open bundle. Raises TracelensError for a wrong option, or a bundle of which nothing can be read."""

    def __init__(
        self,
        paths: Sequence[str | PathLike[str]],
        options: Options | None = None,
        report: Reporter | None = None,
        local: LocalLogs | None = None,  # in place of paths
        watch: Watcher | None = None,
    ) -> None:
        self.paths = [Path(path) for path in paths]
        self.options = options = options or Options()
        self._report = report or quietly
        check_paths([*self.paths, *filter(None, [options.baseline])])
        condition_of(options.selection)  # so that a wrong option is told before the long work
        self.name = bundle_name(self.paths)
        self._config = load_config(options.config)
        compiled.allow_writing_at_home(options.cache and bool(self._config.cache_bytes))
        self._catalog = Catalog(self._config.systems)
        self.sources = SourceLookup(self.paths, options)
        self._binaries = Binaries(options.binary_folders, options.debuginfod)
        self._listing = local.files if local else partial(list_files, self.paths)
        self._local_warnings = local.warnings if local else []
        self._exports = Exports(self._catalog, options.formats)
        self._follower = Follower(self.paths, self._listing, self._exports) if options.follow else None
        self._followed = FollowedStreams() if options.follow else None
        self._notes, self._positions = NoteStore("notes"), NoteStore("positions")
        self.extent: Extent | None = None  # of a partial reading
        self._read(watch)
        files = self.corpus.files
        if files and all(loaded.file.content is None for loaded in files):
            first, more = min(files, key=lambda loaded: loaded.file.is_expected), len(files) - 1
            problem = f"{first.file.name}: {first.skipped}"
            if more:
                problem += f" (and {more} more that cannot be read)"
            raise TracelensError(problem)

    def _list_files(self) -> list[BundleFile]:
        files: list[BundleFile] = []

        def tell() -> None:
            self._report(Progress("Listing and unpacking files", len(files)))

        if self._follower:
            return self._follower.files(tell)
        unpacker = Unpacker(self._exports, tell)
        for file in (inner for outer in self._listing() for inner in unpacker.unpack(outer)):
            files.append(file)
            tell()
        return files

    def _cache_folder(self, files: Sequence[BundleFile]) -> CacheFolder | None:
        """What comes through a pipe is not seen twice."""
        is_wanted = self.options.cache and self._config.cache_bytes and not any(map(is_pipe, self.paths))
        is_worthwhile = any(file.content and file.content.size >= SMALLEST_FILE for file in files)
        folder = CacheFolder(self._config.cache_bytes) if is_wanted and is_worthwhile else None
        return folder if folder and folder.is_usable else None

    def _read(self, watch: Watcher | None = None) -> None:
        files = with_cores_read(with_manifests(with_layouts(self._list_files()), self.paths), self._binaries)
        self._cache = self._cache_folder(files)
        settings = list(map(os.path.realpath, self.paths)), self.options.formats, self._config.text
        self._gist_cache = GistCache(self._cache, settings) if self._cache and not self.options.follow else None
        cache = StreamCache(self._cache, self._catalog, settings) if self._cache else None
        so_far = SoFar(self.options, self._catalog)
        if watch:
            so_far.expect(files)
            watch(PartialReader(so_far, copy.copy(self)._partial_reading))
        try:
            memory = self._followed.backed_by(cache) if self._followed else cache
            indexed = indexed_files(files, self.options, self._catalog, memory, self._report, so_far.add)
        finally:
            if self._cache:
                self._cache.trim()
        so_far.let_go()
        self._report(Progress("Settling the clocks"))
        self._analyse(Corpus(settled(indexed, self.options, self._catalog), self._catalog))
        so_far.finish(self.corpus)

    def _partial_reading(self, corpus: Corpus, extent: Extent, report: Reporter) -> Investigation:
        reading = copy.copy(self)
        # Its merged order must not take the place of the whole bundle's in the cache.
        reading.extent, reading._report, reading._cache, reading._gist_cache = extent, report, None, None
        reading._binaries = Binaries((), None)  # they are for one thread, and looking into them is slow
        reading._analyse(corpus)
        return reading

    def _analyse(self, corpus: Corpus) -> None:
        self.corpus = corpus
        selection = self.options.selection
        window = (
            InTime(selection.since, selection.until).bounds(self.corpus) if selection.since or selection.until else None
        )
        self._analysis = Analysis(self.corpus, Symbolizer(self._binaries), self._report, window, self._gist_cache)
        self._scope = Scope(self._analysis, self.options.selection, self._report)
        self._last_order: tuple[Arrangement, Column] | None = None
        self._notebook: Notebook | None = None
        self._asking: Asking | None = None

    def refreshed(self) -> Investigation | None:
        """With Options.follow: a new reading if a file has changed. This one stays as it is."""
        if self._follower is None or not self._follower.has_changed():
            return None
        return self.reloaded()

    def reloaded(self) -> Investigation:
        """A new reading of the files as they are now. Raises TracelensError."""
        if any(map(is_pipe, self.paths)):
            raise TracelensError("What came through a pipe cannot be read again.")
        later = copy.copy(self)
        later._read()
        return later

    def changed_files(self) -> list[str]:
        """Each file that was found to be no longer the one that was indexed, with what happened to it."""
        streams = self.corpus.streams
        return [f"{stream.file.name}: {stream.content.failure}" for stream in streams if stream.content.failure]

    def pause_before_refresh(self, seconds: float, has_changed: bool) -> float:
        """How long to wait after a refresh that took so many seconds."""
        return pause_after(seconds, has_changed)

    def survive_slow_patterns(self, tell: Callable[[str], object]) -> None:
        """From now on, a regex of the configuration that takes too long is told of once and then matches nothing.

        A screen reads rows as it draws them, where an error would end the program. `tell` is called on any thread.
        """
        for pattern in self._config.patterns:
            pattern.never_raise(tell)

    def has_row(self, row: Row) -> bool:
        """False for a row of an earlier reading."""
        return self.corpus.ids.has(row)

    def own_row(self, row: Row) -> Row | None:
        """The row itself or, if it is from an earlier reading, the same row in this one."""
        return row if self.has_row(row) else self.corpus.same_row(row)

    def _is_empty_output(self, file: BundleFile) -> bool:
        """Many jobs print nothing."""
        if file.content is None or file.content.size or file.skipped != "it is empty":
            return False
        return file.name.endswith(_OUTPUT_SUFFIXES) or self._catalog.job_names.of_output(file.name) is not None

    @property
    def warnings(self) -> list[str]:
        files = (loaded for loaded in self.corpus.files if loaded.warning and not self._is_empty_output(loaded.file))
        of_files = (f"{loaded.file.name}: {loaded.warning}" for loaded in files)
        others = [*self._binaries.problems, *self._notes.problems, *(self._follower.problems if self._follower else ())]
        others += self._asking.warnings if self._asking else []
        return [*self._local_warnings, *of_files, *others, *filter(None, [self.sources.problem])]

    @property
    def notebook(self) -> Notebook:
        from tracelens.views.notebook import Notebook

        self._notebook = self._notebook or Notebook(self.corpus, self._notes, self._positions, bool(self.extent))
        return self._notebook

    @property
    def asking(self) -> Asking:
        """For messages, and the comparison with a good run."""
        from tracelens.query.asking import Asking

        self._asking = self._asking or Asking(self._analysis, self.options.baseline_job, self._baseline)
        return self._asking

    def _baseline(self, report: Reporter) -> tuple[Analysis, list[str]] | None:
        """With its warnings."""
        if self.options.baseline is None:
            return None
        options = replace(self.options, baseline=None, selection=Selection(), follow=False)
        good = Investigation([self.options.baseline], options, report)
        return good._analysis, good.warnings

    def messages(self) -> list[Message]:
        """The commonest first. With a baseline, those that are new or far more frequent."""
        comparison = self.comparison()
        return comparison.messages if comparison else self.asking.messages(self._scope, self._report)

    def comparison(self) -> Comparison | None:
        comparison = self.asking.comparison(self._scope, self._report)
        if comparison and not comparison.bad_row_count:
            raise TracelensError("no row is selected, so there is nothing to compare with the good run")
        return comparison

    def templates(self) -> Templates:
        return self.asking.templates(self._report)

    def leads(self, finding: Finding, report: Reporter | None = None) -> list[Evidence]:
        """What is new before a failure that has no reason."""
        is_wanted = finding.unexplained is not None and not self.extent
        return self._analysis.inquiry.leads(finding, report or self._report) if is_wanted else []

    def info(self, report: Reporter = quietly) -> list[FileInfo]:
        from tracelens.views.files import describe_file

        infos: list[FileInfo] = []
        for loaded in self.corpus.files:
            report(Progress("Describing the files", len(infos), len(self.corpus.files)))
            infos.append(describe_file(loaded))
        return infos

    def events(self) -> Iterator[Event]:
        """In timeline order."""
        return chain.from_iterable(self.rows().converted(Batch.events))

    def rows(self, among: Mask | None = None) -> Timeline:
        """Those of the selection, in timeline order."""
        arrangement, selected = self._arrangement(self.options.align), self._scope.rows
        if selected is None:
            visible = among
        elif among is None:
            visible = selected
        else:
            visible = among & selected
        return Timeline(self.corpus.ids, self._order(arrangement), arrangement, visible)

    def why_empty(self) -> str | None:
        """If there is no row at all, or the selection leaves none."""
        rows = self._scope.rows
        return None if (len(self.corpus.ids) if rows is None else rows.any()) else self._scope.why_empty()

    def why_no_findings(self) -> str:
        """Where "no findings" alone would read as good health."""
        if not self._scope.is_everything and (outside := len(self._analysis.findings)):
            return f"{outside:,} outside the selection."
        from tracelens.views.checked import what_was_checked

        return what_was_checked(self._analysis, self._scope, self._report)

    def scope(self, report: Reporter) -> Scope:
        """What the options select."""
        return self._scope if report is self._report else Scope(self._analysis, self.options.selection, report)

    def jobs(self) -> Sequence[Job]:
        """By id."""
        return self._scope.jobs(self._report)

    def nodes(self) -> list[Node]:
        """By name."""
        return self._scope.nodes(self._report)

    def jobs_with_id(self, job: str, report: Reporter = quietly) -> list[Job]:
        """One job, or the tasks of an array, whatever the selection."""
        return self._analysis.tables.jobs_with_id(job, report)

    def stacks(self) -> list[Stack]:
        """In file order."""
        return self._scope.stacks

    def views_of(self, stack: Stack) -> tuple[Stack, ...]:
        """It and the other stacks of the same crash, such as a backtrace and its core. The best comes first."""
        return self._analysis.crash_views.get(stack, (stack,))

    def stack_tree(self, stacks: list[Stack] | None = None) -> list[Branch]:
        """These stacks, or else all, merged by their common outer frames."""
        return list(merged_stacks(self.stacks() if stacks is None else stacks))

    def signals(self) -> list[SignalMention]:
        """In timeline order."""
        mentions, arrangement = self._scope.signals(), self._arrangement(self.options.align)
        order = arrangement.in_order(self.corpus.ids, [mention.row for mention in mentions])
        return list(map(mentions.__getitem__, order.tolist()))

    def findings(self) -> list[Finding]:
        """Most serious first."""
        return self._scope.findings

    def finding_of(self, stack: Stack) -> Finding | None:
        findings = self._analysis.findings
        return next(
            (
                found
                for found in findings
                if stack.row in found.rows or any(piece.row == stack.row for piece in found.evidence)
            ),
            None,
        )

    def chain(self, row: Row) -> list[Evidence]:
        """The signal chain that a row is part of, from whoever asked to whoever died."""
        return self._analysis.chain(row)

    def locate(self, stack: Stack) -> list[Location]:
        """The source of each frame."""
        return self.sources.locator.locate(stack.frames, stack.program)

    def statements(self, row: Row, report: Reporter | None = None) -> list[Statement]:
        """Those in the source trees that could have printed a row."""
        if not self.sources.has_roots:
            return []
        stream, number = row
        said = stream.message(number), stream.text(number), stream.writer(number)[1]
        return self.sources.statements.find(*said, report or self._report)

    def statement_of(self, message: Message) -> Statement | None:
        """If there is just one, and it does not spell out a word in which the message's rows differ."""
        statements, (stream, number) = self.statements(message.example), message.example
        if len(statements) != 1:
            return None
        varying = set(gist_of(stream.message(number)).split()) - set(message.text.split())
        return statements[0] if varying.isdisjoint(statements[0].fixed.split()) else None

    def timeline_view(self, settings: ViewSettings | None = None, report: Reporter | None = None) -> TimelineView:
        """The timeline for a screen or a report; by default as the options have it."""
        from tracelens.views.timeline_view import TimelineView, ViewSettings

        settings = settings or ViewSettings(self.options.selection, self.options.align)
        report = report or self._report
        is_own = settings.selection == self.options.selection and report is self._report
        scope = self._scope if is_own else Scope(self._analysis, settings.selection, report)
        arrangement = Arrangement(self._arrangement(settings.align).shifts, self._analysis.places)
        # The merge leaves the interpreter to the findings.
        with ThreadPoolExecutor(1) as merger:
            order = merger.submit(self._order, arrangement)
            _ = scope.findings
            report(Progress("Merging the timeline"))
        return TimelineView(self._analysis, scope, settings, arrangement, order.result())

    def check_report_name(self, path: Path) -> None:
        """Raises TracelensError unless the name says which format to write."""
        from tracelens.report import writing  # most runs write no report

        writing.format_of(path.absolute())

    def write_report(self, timeline_view: TimelineView, path: Path, redact: bool, report: Reporter = quietly) -> None:
        """Raises TracelensError."""
        from tracelens.report import writing

        if self.extent:
            raise TracelensError("A report needs the complete reading.")
        text = writing.report_text(self, timeline_view, path, redact)
        report(Progress("Writing"))
        writing.save(self, path, text)

    @property
    def has_skew(self) -> bool:
        return bool(self._analysis.skews)

    def platform(self, row: Row) -> Platform | None:
        return self.corpus.platform(row.stream)

    def _arrangement(self, align: bool) -> Arrangement:
        return Arrangement(self._analysis.clock_corrections) if align else Arrangement()

    def _order(self, arrangement: Arrangement) -> Column:
        last = self._last_order
        if last is None or last[0] != arrangement:
            ids, bundle = self.corpus.ids, (list(map(os.path.realpath, self.paths)), bool(arrangement.shifts))
            if self._cache and not self.options.follow and len(ids) > _ROWS_WORTH_CACHING:
                last = self._last_order = arrangement, cached_order(self._cache, bundle, ids, arrangement)
            else:
                last = self._last_order = arrangement, merged_order(ids, arrangement)
        return last[1]
