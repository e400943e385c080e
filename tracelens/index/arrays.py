"""The kinds of NumPy array that stand for rows."""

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
