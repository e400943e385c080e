"""Takes the streams of a bundle through the steps that give them dates and zones."""

from dataclasses import replace

from tracelens.clocks import dates, zones
from tracelens.clocks.anchors import find_anchors
from tracelens.clocks.given_zones import GivenZones
from tracelens.index.clock import StreamClock
from tracelens.index.loading import LoadedFile
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.signatures import Scan, Use
from tracelens.parsers.stamps import Dating
from tracelens.scan.signatures import SignatureScanner


class Settling:
    """Each step replaces a stream by one with a better clock.

    That frees the earlier column of times, one stream after the other, provided that nothing else keeps the stream.
    So streams are known here by their numbers, and the caller must let go of the files that it passes in.
    """

    def __init__(self, files: list[LoadedFile], catalog: Catalog) -> None:
        self._files = [(loaded.file, len(loaded.streams)) for loaded in files]
        self._streams = [stream for loaded in files for stream in loaded.streams]
        self._numbers = range(len(self._streams))
        sampler = SignatureScanner(
            [each for each in catalog.signatures if each.scan is Scan.SAMPLE and each.use is Use.CLOCK]
        )
        self._anchors = [find_anchors(stream, sampler) for stream in self._streams]

    def settled_files(self, year: int | None, given_zones: GivenZones) -> list[LoadedFile]:
        self._settle_dates(year)
        self._settle_zones(given_zones)
        streams = iter(self._streams)
        return [LoadedFile(file, [next(streams) for _ in range(count)]) for file, count in self._files]

    def _take(self, number: int, clock: StreamClock) -> None:
        if clock is not self._streams[number].clock:
            self._streams[number] = replace(self._streams[number], clock=clock)

    def _settle_dates(self, year: int | None) -> None:
        streams = self._streams
        incomplete = [number for number in self._numbers if streams[number].clock.lacks_dates]
        for number in incomplete:
            if streams[number].has_dating(Dating.NO_YEAR):
                evidence = dates.own_year_evidence(streams[number], self._anchors[number])
                if evidence or year:
                    self._take(number, dates.with_years(streams[number], evidence, year))
        witnesses = self._witnesses()
        self._borrow_years(witnesses)
        for number in incomplete:
            if streams[number].has_dating(Dating.TIME_OF_DAY):
                witness = witnesses[number]
                self._take(number, dates.with_days(streams[number], None if witness is None else streams[witness]))
            if streams[number].has_dating(Dating.UPTIME):
                bundle = zip(streams, self._anchors, strict=True)
                self._take(number, dates.with_boot_time(streams[number], self._anchors[number], bundle))
            self._take(number, dates.with_gaps_filled(streams[number].clock))

    def _witnesses(self) -> list[int | None]:
        """For each stream, the one to borrow a date from: the surest and longest of its host, or else of any host."""
        streams = self._streams
        by_host: dict[str | None, int] = {}
        for number in sorted(self._numbers, key=lambda at: (not streams[at].clock.guessed_date, len(streams[at]))):
            if streams[number].has_dating(Dating.FULL):
                by_host[streams[number].host] = by_host[None] = number
        return [by_host.get(stream.host, by_host.get(None)) for stream in streams]

    def _borrow_years(self, witnesses: list[int | None]) -> None:
        last_dates: dict[int, int] = {}
        for number, witness in enumerate(witnesses):
            stream = self._streams[number]
            if not stream.has_dating(Dating.NO_YEAR):
                continue
            if witness is None:
                evidence = dates.file_time_evidence(stream)
            else:
                if witness not in last_dates:
                    last_dates[witness] = dates.last_date(self._streams[witness])
                evidence = dates.borrowed_year_evidence(stream, self._streams[witness], last_dates[witness])
            self._take(number, dates.with_years(stream, evidence, None))

    def _settle_zones(self, given_zones: GivenZones) -> None:
        self._take_all(zones.zoned_clocks(self._streams, self._anchors, given_zones))
        for number in self._numbers:
            self._take(number, zones.with_dump_times(self._streams[number], self._anchors[number]))
            self._take(number, zones.with_correction_noted(self._streams[number]))

    def _take_all(self, clocks: list[StreamClock]) -> None:
        for number, clock in enumerate(clocks):
            self._take(number, clock)
