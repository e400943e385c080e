"""Any other log whose lines start with an ISO or an epoch stamp."""

from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, LogFormat, Record, WriterKey, level_named, plain_record
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import System

_ISO = r"%Y[-/]%m[-/]%d[T _]%T(?: ?%z)?"
_EPOCH_MILLISECONDS = r"(?P<epoch>\d{10})(?P<fraction>\d{3})"
_CAPITALS = lazy(r"\b[A-Z]{3,8}\b|(?<=level=)\w+|(?<=\[)\w+(?=\])")


def _read_record(fields: Fields, message: str) -> Record:
    levels = (level_named(word) for word in _CAPITALS.findall(message, 0, 80))
    return replace(plain_record(fields, message), level=next(filter(None, levels), None))


UCX_LOG = LogFormat(
    name="generic",
    is_any_programs=True,
    stamps=(stamp_pattern(r"\[%s\] "),),
    header=lazy(r"\[(?P<host>[\w.-]{1,100}): ?(?P<pid>\d{1,9}) *:[\w ]+\] +"),
    read=_read_record,
    significant_digits="",
    writer_key=WriterKey(stops=b":"),
    samples={
        "[1700000000.000250] [n1:4410 :0]   sock.c:9   UCX  ERROR no route": {
            "host": "n1",
            "pid": 4410,
            "level": "error",
        }
    },
)
LOG = LogFormat(
    name="generic",
    is_any_programs=True,
    loose=True,
    stamps=(
        stamp_pattern(rf"\[{_ISO}\]"),
        stamp_pattern(rf"{_ISO}[\s:;|]"),
        stamp_pattern(r"\[%a %b %e %T %Y\]"),
        stamp_pattern(r"\[%s\]"),
        stamp_pattern(r"%s[\s:;|]"),
        stamp_pattern(rf"{_EPOCH_MILLISECONDS}[\s:;|]"),
    ),
    header=lazy(r"(?:[ |:-]*\[(?P<pid>\d{2,9})\]:? )?"),
    read=_read_record,
    significant_digits="",
    samples={
        "2023-07-04 01:02:03,250 [4410] portal WARNING slow": {"time": "2023-07-04T01:02:03.250", "level": "warning"},
        "2023-07-04T01:02:03Z ready": {"utc_offset": 0, "message": "ready"},
        "[2023-07-04 01:02:03 +0200] [error] no": {"utc_offset": 7200, "level": "error"},
        "1700000000.5 tick": {"time": "2023-11-14T22:13:20.5"},
        "1700000000250 tick": {"time": "2023-11-14T22:13:20.250"},
    },
)

SYSTEM = System(name="other", formats=(UCX_LOG, LOG))
