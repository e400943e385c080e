"""Jobs as lines of JSON, straight from their columns. They are what `converting.job` gives, once encoded."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.job_table import JobTable
from tracelens.export.converting import folded_hosts, job_fields
from tracelens.index.arrays import Integers
from tracelens.records.times import written_seconds
from tracelens.timeline.merge import NEVER

_encode = json.JSONEncoder(ensure_ascii=False).encode
_BEFORE_HOSTS = ("user", "name")
_AFTER_TIMES = ("state", "exit_code", "signal", "attempts", "cause", "verdict")
_AT_ONCE = 8192


def _shared_parts(model: Job) -> tuple[str, str]:
    fields = job_fields(model)
    before, after = (_encode({key: fields[key] for key in keys})[1:-1] for keys in (_BEFORE_HOSTS, _AFTER_TIMES))
    return f'", {before}, "hosts": ', f', {after}, "output": '


def _times(key: str, micros: Integers) -> list[str]:
    unknown = np.flatnonzero(micros == NEVER)
    written = written_seconds(np.where(micros == NEVER, 0, micros), f', "{key}": "', "T", '"')
    for at in unknown.tolist():
        written[at] = f', "{key}": null'
    return written


def job_blocks(table: JobTable, lines_in_each: int) -> Iterator[str]:
    """Each has that many lines, and no line end after the last."""
    names, files, lines = table.places()
    parts = np.array(list(map(_shared_parts, table.models)), object).reshape(-1, 2)
    heads = np.array([f'{{"file": {_encode(name)}, "line": ' for name in names], object)
    hosts = np.array([_encode(folded_hosts(each)) for each in table.hosts], object)
    outputs = np.full(len(table), "null}\n", object)
    for at, name in table.outputs().items():
        outputs[at] = f"{_encode(name)}}}\n"
    ids, (starts, ends) = table.ids, table.times()
    if len(_encode(joined := "".join(ids))) > len(joined) + 2:
        ids = [_encode(each)[1:-1] for each in ids]
    for first in range(0, len(table), _AT_ONCE):
        some = slice(first, first + _AT_ONCE)
        models = table.model_numbers[some]
        columns: Sequence[list[str]] = (
            heads[files[some]].tolist(),
            [f'{line}, "job": "' for line in lines[some].tolist()],
            ids[some],
            parts[models, 0].tolist(),
            hosts[table.host_numbers[some]].tolist(),
            _times("start", starts[some]),
            _times("end", ends[some]),
            parts[models, 1].tolist(),
            outputs[some].tolist(),
        )
        pieces, step = [""] * (len(models) * len(columns)), lines_in_each * len(columns)
        for at, column in enumerate(columns):
            pieces[at :: len(columns)] = column
        for start in range(0, len(pieces), step):
            block = pieces[start : start + step]
            block[-1] = block[-1].removesuffix("\n")
            yield "".join(block)
