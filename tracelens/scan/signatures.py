"""Scans indexed streams for the triggers of signatures that are not looked for on opening."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from tracelens.index.arrays import Integers, Mask
from tracelens.index.scanner import Hits
from tracelens.index.stream import Stream
from tracelens.index.triggers import Triggers
from tracelens.parsers.signatures import TEXT, Signature
from tracelens.progress import Reporter
from tracelens.scan.sweep import Piece, sweep

_SAMPLE_BYTES = 128 << 10


class SignatureScanner(Triggers):
    def __init__(self, signatures: Sequence[Signature]) -> None:
        super().__init__(signatures)
        self._formats: set[str] | None = None
        if all(signature.formats and TEXT not in signature.formats for signature in signatures):
            self._formats = {name for signature in signatures for name in signature.formats}

    def scan(
        self, streams: Sequence[Stream], stage: str, report: Reporter, wanted: Mapping[Stream, Mask] | None = None
    ) -> dict[Stream, dict[Signature, Integers]]:
        def look(piece: Piece) -> tuple[Stream, Hits]:
            return piece.stream, self.scanner.scan(piece.data, piece.stream.byte_range(piece.rows)[0])

        parts = defaultdict(list)
        for stream, hits in sweep(streams, look, stage, report, wanted):
            parts[stream].append(hits)
        return {stream: self.signature_rows(stream.index, Hits.joined(hits)) for stream, hits in parts.items()}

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
