"""Runs the signatures over a text, as opening a bundle does."""

from tracelens.diagnosis.observing import observe_row
from tracelens.diagnosis.stack_observations import observe_stacks
from tracelens.index.stream import Row
from tracelens.investigation import Investigation


def read(path):
    """Every observation of a file, and its findings."""
    investigation = Investigation([path])
    corpus = investigation.corpus
    rows = [Row(stream, number) for stream in corpus.streams for number in range(len(stream))]
    observations = [seen for row in rows for seen in observe_row(corpus, row)]
    observations += observe_stacks(corpus, investigation.stacks())
    return observations, investigation.findings()


def fields_of(seen):
    """All that its own signature made of the line."""
    match = seen.match
    fields = dict(match.values)
    for raw in ("status", "hex_status", "number", "description", "word", "command", "hosts", "signal", "job"):
        fields.pop(raw, None)
    fields |= {
        "signal": seen.signal,
        "exit_code": match.exit_code,
        "pid": seen.pid if match.pid or match.signature.about_writer or seen.stack else None,
        "sender": match.sender,
        "program": seen.program,
        "job": seen.job,
        "step": seen.step,
        "rank": seen.rank,
        "host": match.host,
        "function": seen.stack and seen.stack.function,
    }
    return {name: value for name, value in fields.items() if value is not None}
