"""Columns on their way into DuckDB. Text goes as Arrow arrays and bound values, and never into a statement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import nanoarrow
import numpy as np
from nanoarrow.c_array_stream import CArrayStream

from tracelens.index.arrays import Integers


def _text_array(data: bytes, starts: Integers) -> Any:
    """Each text runs to the start of the next."""
    buffers = [None, np.append(starts, len(data)), data]
    return nanoarrow.c_array_from_buffers(nanoarrow.large_string(), len(starts), buffers)


@dataclass
class Feed:
    """So many rows. Each column of the table is an expression over some arrays."""

    length: int
    expressions: dict[str, str] = field(default_factory=dict)
    arrays: dict[str, Any] = field(default_factory=dict)
    bound: dict[str, object] = field(default_factory=dict)

    def add_numbers(self, name: str, numbers: Integers) -> None:
        self.arrays[name] = nanoarrow.c_array(np.ascontiguousarray(numbers, np.int64), nanoarrow.int64())

    def add_bytes(self, name: str, data: bytes, starts: Integers) -> None:
        """They are valid UTF-8."""
        self.arrays[name] = _text_array(data, starts)

    def add_texts(self, name: str, texts: Sequence[str], at: Integers | slice = slice(None)) -> None:
        """For the rows at these positions. The others get an empty one."""
        encoded, lengths = [text.encode(errors="replace") for text in texts], np.zeros(self.length, np.int64)
        lengths[at] = list(map(len, encoded))
        self.add_bytes(name, b"".join(encoded), lengths.cumsum() - lengths)

    def add_coded(self, name: str, codes: Integers, numbers: Mapping[str | None, int]) -> None:
        """A column with few different texts, which `numbers` numbers in their order."""
        self.add_numbers(name, codes + 1)
        self.bound[name] = [text and text.encode(errors="replace").decode() for text in numbers]
        self.expressions[name] = f'(${name}::VARCHAR[])["{name}"]'

    def stream(self) -> Any:
        schema = nanoarrow.c_schema(nanoarrow.struct({name: array.schema for name, array in self.arrays.items()}))
        rows = nanoarrow.c_array_from_buffers(schema, self.length, [None], children=self.arrays.values())
        return nanoarrow.Array(CArrayStream.from_c_arrays([rows], schema))
