"""Events as lines of JSON, straight from their columns. They are what `converting.event` gives, once encoded."""

from collections.abc import Iterator
from json.encoder import encode_basestring

import numpy as np

from tracelens.index.moments import format_offset
from tracelens.parsers.records import Level
from tracelens.records.batch import Batch

_LEVELS = {level: f'"{level.value}"' for level in Level}
# An ISO time up to its seconds, and then up to each number of digits.
_TIME_LENGTHS = np.array([19, *range(21, 27)])
_TIME_WIDTH = 26


class _Quoted(dict[str | None, str]):
    def __missing__(self, text: str | None) -> str:
        self[text] = quoted = "null" if text is None else encode_basestring(text)
        return quoted


class _Lists(dict[tuple[str, ...], str]):
    def __missing__(self, texts: tuple[str, ...]) -> str:
        self[texts] = joined = ", ".join(map(encode_basestring, texts))
        return joined


def _times(batch: Batch) -> Iterator[str]:
    """The value of `time`, and the member after it."""
    written = batch.times.micros.astype("M8[us]").astype(f"S{_TIME_WIDTH}")
    letters = written.view(np.uint8).reshape(-1, _TIME_WIDTH)
    letters *= np.arange(_TIME_WIDTH) < _TIME_LENGTHS[batch.digits][:, None]
    times, start = list(map(bytes.decode, written.tolist())), 0
    firsts, lengths = batch.times.stretches()
    for first, length in zip(firsts, lengths.tolist(), strict=True):
        if first is None:
            yield from ['null, "utc_offset": null'] * length
        else:
            offset = "null" if first.utc_offset is None else f'"{format_offset(first.utc_offset)}"'
            yield from [f'"{time}", "utc_offset": {offset}' for time in times[start : start + length]]
        start += length


def event_lines(batch: Batch) -> list[str | None]:
    """None for a row that is no record."""
    name, format_name = encode_basestring(batch.stream.file.name), encode_basestring(batch.stream.format_name)
    quoted, lists = _Quoted(), _Lists()
    columns = batch.lines, _times(batch), batch.hosts, batch.daemons, batch.pids, batch.levels, batch.jobs
    return [
        level
        and f'{{"file": {name}, "line": {line}, "time": {time}, "format": {format_name}, "host": {quoted[host]}, '
        f'"daemon": {quoted[daemon]}, "pid": {pid or "null"}, "level": {_LEVELS[level]}, "jobs": [{lists[jobs]}], '
        f'"message": {message}}}'
        for line, time, host, daemon, pid, level, jobs, message in zip(
            *columns, map(encode_basestring, batch.messages), strict=True
        )
    ]
