"""Scans indexed streams for the triggers of signatures that are not looked for on opening."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from tracelens.index.arrays import Integers, Mask, distinct
from tracelens.index.scanner import NO_HITS, Hits
from tracelens.index.stream import Stream
from tracelens.index.triggers import Triggers
from tracelens.parsers.signatures import TEXT, Signature
from tracelens.progress import Reporter
from tracelens.scan.sweep import Piece, sweep

_STREAMS_AT_ONCE = 64
_SAMPLE_BYTES = 128 << 10
_WORTH_ITS_OWN_TRIGGERS = 1 << 20


class SignatureScanner(Triggers):
    def __init__(self, signatures: Sequence[Signature]) -> None:
        super().__init__(signatures)
        self.signatures, self._for_records = signatures, cache(self._triggers_for_records)
        self._formats: set[str] | None = None
        if all(signature.formats and TEXT not in signature.formats for signature in signatures):
            self._formats = {name for signature in signatures for name in signature.formats}

    def scan(
        self, streams: Sequence[Stream], stage: str, report: Reporter, wanted: Mapping[Stream, Mask] | None = None
    ) -> dict[Stream, dict[Signature, Integers]]:
        def look(piece: Piece) -> tuple[Stream, Triggers | None, Hits]:
            stream = piece.stream
            is_large = stream.content.size > _WORTH_ITS_OWN_TRIGGERS
            triggers = self._for_records(stream) if is_large and piece.has_only_records else self
            hits = triggers.scanner.scan(piece.data, stream.byte_range(piece.rows)[0]) if triggers else NO_HITS
            return stream, triggers, hits

        parts: dict[Stream, dict[Triggers, list[Hits]]] = defaultdict(lambda: defaultdict(list))
        for stream, triggers, hits in sweep(streams, look, stage, report, wanted):
            if triggers and hits is not NO_HITS:
                parts[stream][triggers].append(hits)
        return {stream: self._rows_of_all(stream, own) for stream, own in parts.items()}

    def _rows_of_all(self, stream: Stream, hits: Mapping[Triggers, list[Hits]]) -> dict[Signature, Integers]:
        found = [triggers.signature_rows(stream.index, Hits.joined(own)) for triggers, own in hits.items()]
        parts = {each: [rows[each] for rows in found if each in rows] for each in self.signatures}
        return {each: np.sort(np.concatenate(own)) for each, own in parts.items() if own}

    def with_hits(self, streams: Sequence[Stream]) -> list[Stream]:
        """Of small streams. Scanning them as one text costs a fraction of scanning each."""
        found: dict[Stream, None] = {}
        for first in range(0, len(streams), _STREAMS_AT_ONCE):
            some, texts = streams[first : first + _STREAMS_AT_ONCE], []
            for stream in some:
                try:
                    texts.append(stream.content.read(0, stream.content.size))
                except OSError:
                    texts.append(b"")  # the content has noted why
            ends = np.cumsum([len(text) + 1 for text in texts])
            hits = self.scanner.scan(b"\n".join(texts), 0)
            found |= {some[at]: None for at in distinct(ends.searchsorted(hits.offsets, "right")).tolist()}
        return list(found)

    def _triggers_for_records(self, stream: Stream) -> Triggers | None:
        """Those that apply to its writers. A few triggers are found several times as fast as a few dozen."""
        daemons = {stream.complete_writer(writer)[1] for writer in stream.writers_in_use}
        applies, log_format = stream.catalog.applies, stream.origin.format
        own = [each for each in self.signatures if any(applies(each, log_format, daemon) for daemon in daemons)]
        return Triggers(own) if own else None

    def scan_rows(self, stream: Stream, rows: range) -> dict[Signature, Integers]:
        start, end = stream.byte_range(rows)
        return self._scan_ranges(stream, [(start, end - start)])

    def scan_sample(self, stream: Stream) -> dict[Signature, Integers]:
        """The head and the tail only."""
        if self._formats is not None and stream.format_name not in self._formats:
            return {}
        offsets = {0, max(stream.content.size - _SAMPLE_BYTES, 0)}
        return self._scan_ranges(stream, [(offset, _SAMPLE_BYTES) for offset in offsets])

    def _scan_ranges(self, stream: Stream, ranges: list[tuple[int, int]]) -> dict[Signature, Integers]:
        try:
            hits = [self.scanner.scan(stream.content.read(offset, length), offset) for offset, length in ranges]
        except OSError:
            hits = []  # the content has noted why
        return self.signature_rows(stream.index, Hits.joined(hits))
