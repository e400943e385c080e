"""The kinds of NumPy array that stand for rows, and finding equal values in them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Column = NDArray[Any]  # of the smallest integer type that fits

NO_ROWS: Integers = np.empty(0, np.int64)
# Up to this many are quicker one by one than through NumPy's calls.
FEW_ROWS = 16


def distinct(values: Integers) -> Integers:
    """In order. np.unique is slower, and imports all of numpy.ma."""
    values = np.sort(values)
    return values[np.append(True, values[1:] != values[:-1])] if len(values) else values


def are_among(values: Integers, others: Integers | Sequence[int]) -> Mask:
    """As np.isin, which also imports all of numpy.ma."""
    in_order = np.sort(np.asarray(others, np.int64))
    if not len(in_order):
        return np.zeros(len(values), bool)
    found: Mask = in_order.take(in_order.searchsorted(values), mode="clip") == values
    return found


def numbered(columns: Sequence[Column]) -> tuple[Integers, Integers]:
    """Numbers the different rows of a table that has some. Gives the first of each, and each row's number."""
    varying = [_narrow(column) for column in columns if column.min() != column.max()]
    if not varying:
        return np.zeros(1, np.int64), np.zeros(len(columns[0]), np.int64)
    order = np.lexsort(varying)
    in_order = (column[order] for column in varying)
    is_new = np.append(True, np.logical_or.reduce([each[1:] != each[:-1] for each in in_order]))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = is_new.cumsum() - 1
    return order[is_new], numbers


def groups_of(values: Column) -> list[Integers]:
    """The positions of equal values, in order."""
    if not len(values):
        return []
    order = np.argsort(_narrow(values), kind="stable")
    bounds = [0, *(np.flatnonzero(np.diff(values[order])) + 1).tolist(), len(order)]
    return [order[start:stop] for start, stop in pairwise(bounds)]


def _narrow(column: Column) -> Column:
    """NumPy sorts numbers of 16 bits several times as fast."""
    if column.itemsize <= 2:
        return column
    lowest = column.min()
    return (column - lowest).astype(np.uint16) if int(column.max()) - int(lowest) < 1 << 16 else column
