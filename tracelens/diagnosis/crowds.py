"""A controller tells of job after job that failed in the same words. Such records are a crowd, kept as columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from tracelens.diagnosis.alike_records import own_groups
from tracelens.diagnosis.observations import Observation, is_output
from tracelens.diagnosis.observing import observe, observe_hits
from tracelens.index.arrays import Column, Integers, Mask, are_among, distinct, groups_of, numbered
from tracelens.index.stream import Row, Stream
from tracelens.parsers.failures.vocabulary import Entity
from tracelens.parsers.signatures import Signature
from tracelens.parsers.text import DIGITS_ALIKE
from tracelens.records.alike_rows import MOST_DIGITS, Excerpts, is_plain, numbered_shapes
from tracelens.records.times import Times
from tracelens.timeline.corpus import Corpus

_FEWEST_MEMBERS = 200
# A line with one of these is tied to others by more than its job.
_WIDER_VALUES = frozenset(("reason", "waited", "tasks", "server", "service", "nodes", "other_clock"))


@dataclass(frozen=True, eq=False)
class Crowd:
    corpus: Corpus
    model: Observation  # of a record that is no member
    signatures: Sequence[Signature]  # whose triggers hit each of them
    rows: Integers
    jobs: Integers
    instants: Integers

    def part(self, members: Mask | slice) -> "Crowd":
        return replace(self, rows=self.rows[members], jobs=self.jobs[members], instants=self.instants[members])

    def observed(self) -> list[Observation]:
        """One for each member."""
        return observe_hits(self.corpus, self.model.row.stream, dict.fromkeys(self.signatures, self.rows))


def _place_of_job(observations: Sequence[Observation]) -> slice | None:
    """In the message, if that tells of a failure and of nobody but a job with a plain number."""
    seen, match = observations[0], observations[0].match
    failure_type = seen.verdict and not seen.verdict.circumstance and seen.verdict.failure
    if len(observations) > 1 or not failure_type or failure_type.entity is Entity.NODE or failure_type.needs_an_effect:
        return None
    if seen.pid or seen.failed_host or seen.program or seen.step or seen.rank is not None or seen.is_text:
        return None
    if seen.instant is None or match.signature.site_regex or not _WIDER_VALUES.isdisjoint(match.values):
        return None
    is_plain_number = seen.jobs == (match.job,) and seen.jobs[0].isdecimal() and len(seen.jobs[0]) <= MOST_DIGITS
    own = dict(own_groups(match) or ()) if is_plain_number else {}
    return own["job"] if list(own) == ["job"] else None


def _of_one_shape(
    corpus: Corpus, stream: Stream, signatures: Sequence[Signature], rows: Integers, raw: Sequence[bytes]
) -> Iterator[Crowd]:
    first = observe(corpus, Row(stream, int(rows[0])), signatures)
    job = _place_of_job(first) if first else None
    if job is None or not raw[0].rstrip().endswith(message := first[0].match.text.encode()):
        return
    buffer = np.frombuffer(b"".join(raw), np.uint8)
    starts = np.arange(len(rows)) * len(raw[0]) + len(raw[0].rstrip()) - len(message)
    before, jobs, after = (
        Excerpts(buffer, starts + start, np.full(len(rows), stop - start))
        for start, stop in ((0, job.start), (job.start, job.stop), (job.stop, len(message)))
    )
    numbers, instants = jobs.integers(), Times(stream, rows).instant_column
    assert instants is not None
    for alike in groups_of(numbered([*before.words, *after.words, jobs.first_bytes == ord("0")])[1]):
        if len(alike) > _FEWEST_MEMBERS and jobs.first_bytes[alike[0]] != ord("0"):
            model, members = observe(corpus, Row(stream, int(rows[alike[0]])), signatures), alike[1:]
            if model and _place_of_job(model) == job:
                yield Crowd(corpus, model[0], signatures, rows[members], numbers[members], instants[members])


def crowds_in(corpus: Corpus, stream: Stream, hits: Mapping[Signature, Integers]) -> list[Crowd]:
    """`hits` has the rows at which each signature's trigger hit."""
    of_jobs = [rows for each, rows in hits.items() if len(rows) > _FEWEST_MEMBERS and "job" in each.regex.groupindex]
    if not of_jobs or is_output(stream):
        return []
    rows = distinct(np.concatenate(of_jobs))
    raw = stream.raw_rows(rows)
    shapes, numbers = numbered_shapes(list(map(bytes.translate, raw, repeat(DIGITS_ALIKE))))
    are_hit = {signature: are_among(rows, hits[signature]) for signature in hits}
    keys: list[Column] = [numbers, stream.clock.kinds[rows], *are_hit.values()]
    if stream.index.writer_numbers is not None:
        keys.append(stream.index.writer_numbers[rows])
    crowds: list[Crowd] = []
    for alike in groups_of(numbered(keys)[1]):
        if len(alike) > _FEWEST_MEMBERS and is_plain(shapes[numbers[alike[0]]]):
            signatures = [signature for signature, is_hit in are_hit.items() if is_hit[alike[0]]]
            crowds += _of_one_shape(corpus, stream, signatures, rows[alike], [raw[at] for at in alike.tolist()])
    return crowds


def without_members(hits: Mapping[Signature, Integers], crowds: Sequence[Crowd]) -> Mapping[Signature, Integers]:
    if not crowds:
        return hits
    members = np.concatenate([crowd.rows for crowd in crowds])
    return {signature: rows[~are_among(rows, members)] for signature, rows in hits.items()}
