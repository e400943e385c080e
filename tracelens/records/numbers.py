"""Finds the rows that hold one of many numbers, with no regex run on each row."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache

from tracelens.index.arrays import Integers
from tracelens.index.stream import Stream
from tracelens.records.batch import batches

# A number that is no part of a date, a time or a name.
_NUMBER = re.compile(rb"(?<![\w:/.-])\d+(?![\d:/]|-\d\d-)")
_LONGEST_SHAPE = 1000


def _spans(shape: bytes) -> list[slice]:
    return [slice(*found.span()) for found in _NUMBER.finditer(shape)]


_known_spans = lru_cache(maxsize=4096)(_spans)


def rows_with_numbers(stream: Stream, rows: Integers, wanted: Set[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each wanted number with a row that holds it, in file order. Zeros that pad a number are ignored."""
    for batch in batches(stream, rows):
        yield from [
            (number, row)
            for row, raw, shape in zip(batch.numbers, batch.raw, batch.shapes, strict=True)
            for span in (_known_spans if len(shape) <= _LONGEST_SHAPE else _spans)(shape)
            if (number := raw[span].lstrip(b"0") or b"0") in wanted
        ]
