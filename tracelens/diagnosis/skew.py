"""Bounds the skew between clocks from pairs of records whose true order is known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.observing import observe_hits
from tracelens.parsers.signatures import Use
from tracelens.parsers.stamps import SECOND, Dating
from tracelens.scan.signatures import SignatureScanner
from tracelens.timeline.corpus import Corpus
from tracelens.timeline.merge import Clock, clock_of

# Stamps are cut to whole seconds, and a daemon may log a step a moment after taking it.
SMALLEST_SKEW = 3 * SECOND
# Per signature, from the tail of a node's log. A controller's log has the other halves for all nodes.
_NODE_HITS = 12
_CONTROLLER_HITS = 1000


@dataclass(frozen=True, slots=True)
class Pair:
    first: Observation
    second: Observation  # truly later

    @property
    def lead(self) -> int:
        """By how much the first seems to come after the second."""
        return (self.first.instant or 0) - (self.second.instant or 0)


@dataclass(frozen=True, slots=True)
class Skew:
    behind: Clock
    ahead: Clock
    proof: Pair  # gives the lower bound
    limit: Pair | None  # gives the upper bound


def _clock(seen: Observation) -> Clock:
    return clock_of(seen.row.stream, seen.row.stream.writer(seen.row.number))


def _is_controller(corpus: Corpus, daemon: str | None) -> bool:
    return daemon in corpus.catalog.controllers


def _halves(corpus: Corpus) -> Iterator[Observation]:
    scanner = SignatureScanner([signature for signature in corpus.catalog.signatures if signature.use is Use.ORDER])
    streams = {
        stream: any(_is_controller(corpus, stream.complete_writer(writer)[1]) for writer in stream.writers_in_use)
        for stream in corpus.streams
        if stream.has_dating(Dating.FULL)
    }
    # Every pair has one half in a controller's log.
    for stream, has_controller in streams.items() if any(streams.values()) else ():
        most = _CONTROLLER_HITS if has_controller else _NODE_HITS
        yield from observe_hits(
            corpus, stream, {signature: rows[-most:] for signature, rows in scanner.scan_sample(stream).items()}
        )


def _pairs(corpus: Corpus) -> Iterator[Pair]:
    halves: dict[tuple[str, str], tuple[list[Observation], list[Observation]]] = defaultdict(lambda: ([], []))
    for seen in _halves(corpus):
        if seen.signature.order and seen.jobs:
            name, is_later = seen.signature.order
            halves[name, seen.jobs[-1]][is_later].append(seen)
    for firsts, seconds in halves.values():
        # A job that ran twice leaves it open which records belong together.
        if len(firsts) == len(seconds) == 1 and _clock(firsts[0]) != _clock(seconds[0]):
            yield Pair(firsts[0], seconds[0])


def find_skews(corpus: Corpus) -> list[Skew]:
    by_clocks: dict[tuple[Clock, Clock], list[Pair]] = defaultdict(list)
    for pair in _pairs(corpus):
        by_clocks[_clock(pair.first), _clock(pair.second)].append(pair)
    skews = []
    for (ahead, behind), pairs in by_clocks.items():
        reversed_pairs = sorted((pair for pair in pairs if pair.lead >= SMALLEST_SKEW), key=lambda pair: pair.lead)
        # One reversed pair among many in order is a requeued job, and no clock.
        if reversed_pairs and 2 * len(reversed_pairs) >= len(pairs):
            proof = reversed_pairs[len(reversed_pairs) // 2]
            limit = max(by_clocks.get((behind, ahead), ()), key=lambda pair: pair.lead, default=None)
            if limit is None or -limit.lead >= proof.lead - SMALLEST_SKEW:
                skews.append(Skew(behind, ahead, proof, limit))
    return skews


def corrections(corpus: Corpus, skews: Sequence[Skew]) -> dict[Clock, int]:
    """The least shift that puts each pair in order. A controller's clock is taken as the true one."""
    shifts = {}
    for skew in skews:
        if _is_controller(corpus, skew.proof.second.daemon):
            shifts[skew.ahead] = -skew.proof.lead - 1
        else:
            shifts[skew.behind] = skew.proof.lead + 1
    return shifts
