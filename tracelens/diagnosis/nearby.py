"""Looks at routine lines, which are too many to trigger on, only in the minutes around an incident."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.observing import observe_hits
from tracelens.hostlists import short_host
from tracelens.index.stream import Stream
from tracelens.parsers.signatures import Scan
from tracelens.parsers.stamps import Dating
from tracelens.scan.signatures import SignatureScanner
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.merge import instants, rows_between

# Of a busy log, only this many rows up to the end of the window are searched, and the last hits of each signature read.
_MOST_ROWS = 20_000
_MOST_HITS = 200


class NearbyLines:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._scanner = SignatureScanner(
            [signature for signature in corpus.catalog.signatures if signature.scan in (Scan.SIGNALS, Scan.NEARBY)]
        )
        self._by_host: dict[str | None, dict[Stream, None]] = defaultdict(dict)
        self._spans: dict[Stream, tuple[int, int]] = {}
        self._controllers: dict[Stream, None] = {}
        for stream in (stream for stream in corpus.streams if stream.has_dating(Dating.FULL)):
            for host, daemon in map(stream.complete_writer, stream.writers_in_use):
                self._by_host[host and short_host(host)][stream] = None
                if daemon in corpus.catalog.controllers:
                    self._controllers[stream] = None

    def streams_of(self, host: str | None) -> list[Stream]:
        return list(self._by_host.get(host and short_host(host), ()))

    def observations(self, hosts: Iterable[str | None], start: int, end: int) -> list[Observation]:
        """From these hosts' logs and the controllers', between two instants."""
        streams = dict.fromkeys(stream for host in hosts for stream in self.streams_of(host)) | self._controllers
        return [seen for stream in streams for seen in self._in_stream(stream, start, end)]

    def _overlaps(self, stream: Stream, start: int, end: int) -> bool:
        """A paste is otherwise read whole, and a mailing list's archive has thousands."""
        if stream not in self._spans:
            times = instants(stream).tolist()
            self._spans[stream] = min(times), max(times)
        first, last = self._spans[stream]
        return first <= end and start <= last

    def _in_stream(self, stream: Stream, start: int, end: int) -> Iterator[Observation]:
        if stream.is_repaired and not self._overlaps(stream, start, end):
            return
        rows = rows_between(stream, start, end)[-_MOST_ROWS:]
        hits = self._scanner.scan_rows(stream, rows) if rows else {}
        for seen in observe_hits(
            self._corpus, stream, {signature: found[-_MOST_HITS:] for signature, found in hits.items()}
        ):
            if seen.instant is not None and start <= seen.instant <= end:
                yield seen
