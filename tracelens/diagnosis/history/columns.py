"""Makes the entries of a wording that is one regex on one line, column by column."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat
from operator import itemgetter, not_

from tracelens.diagnosis.history.entry import LONGEST_RECORD, OWN_FIELDS, Entry, Source
from tracelens.parsers.history import JobWording, Wording
from tracelens.parsers.patterns import multiline
from tracelens.parsers.system import JobIds
from tracelens.records.batch import Batch


def is_one_regex(wording: Wording) -> bool:
    has_more = wording.table or wording.is_printout or wording.read or wording.fields
    return not has_more and "task" not in multiline(wording.pattern).groupindex


def entries_in(batch: Batch, wanted: Iterable[object], wording: Wording, job_ids: JobIds) -> Iterator[Entry]:
    """Of the rows for which `wanted` is true. They are all records."""
    pattern = multiline(wording.pattern)
    matches = list(map(pattern.search, batch.texts, repeat(0), repeat(LONGEST_RECORD)))
    is_kept = [match and is_wanted for match, is_wanted in zip(matches, wanted, strict=False)]
    kept = list(filter(None, compress(matches, is_kept)))
    columns = {name: list(map(itemgetter(name), kept)) for name in pattern.groupindex}
    nothing: Sequence[str | None] = [None] * len(kept)
    jobs, nodes = nothing, columns.get("nodes", nothing)
    if isinstance(wording, JobWording):
        written = columns.get("job", nothing)
        if not all(written):
            pairs = zip(written, compress(batch.jobs, is_kept), strict=True)
            written = columns["job"] = [job or next(iter(of_record), None) for job, of_record in pairs]
        jobs = [job and job_ids.reported(job) for job in written]
    times = list(compress(batch.times.moments([0] * len(batch)), is_kept))
    said = [column for name, column in columns.items() if name not in OWN_FIELDS]
    gists = list(zip(repeat(wording), map(not_, times), map(bool, nodes), *said, strict=False))
    entries = map(
        Entry,
        repeat(Source(wording, job_ids, batch.stream, list(columns))),
        compress(batch.numbers, is_kept),
        compress(batch.times.instants, is_kept),
        times,
        zip(*columns.values(), strict=True) if columns else repeat(()),
        jobs,
        columns.get("alias", nothing),
        nodes,
        map(dict(zip(gists, gists, strict=True)).get, gists),  # one object for those that are equal
    )
    return compress(entries, jobs) if isinstance(wording, JobWording) else entries
