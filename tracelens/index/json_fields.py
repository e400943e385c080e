"""Reads single fields from a block of JSON lines, without parsing the lines."""

import re
from functools import cache
from itertools import repeat

from tracelens.index.arrays import Integers


@cache
def _value_after(key: bytes) -> re.Pattern[bytes]:
    return re.compile(re.escape(key) + rb' ?: ?"([^"\\\n]+)"')


def field_values(data: bytes, starts: Integers, ends: Integers, name: bytes) -> list[bytes | None]:
    """For each line, the field's text. It is empty where the field is missing, and None where it is no plain string.

    Inside a string a quotation mark is escaped, so a name in quotation marks is no part of another field's value.
    """
    key = b'"%s"' % name
    places = list(map(data.find, repeat(key), starts.tolist(), ends.tolist()))
    matches = map(_value_after(key).match, repeat(data), places)
    return [b"" if place < 0 else match and match[1] for place, match in zip(places, matches, strict=True)]
