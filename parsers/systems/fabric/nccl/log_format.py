"""The lines that NCCL stamps."""

from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, Level, LogFormat, Record, WriterKey, plain_record
from tracelens.parsers.stamps import stamp_pattern

_LEVELS = {"WARN": Level.WARNING, "INFO": Level.INFO, "TRACE": Level.DEBUG}
_LEVEL = lazy(r"\bNCCL (WARN|INFO|TRACE)\b")


def _read_record(fields: Fields, message: str) -> Record:
    level = _LEVEL.search(message)
    return replace(plain_record(fields, message), level=_LEVELS[level[1]] if level else None)


# Since 2.26. By default only a WARN has the time.
LOG = LogFormat(
    name="nccl",
    is_any_programs=True,
    stamps=(stamp_pattern(r"\[%F %T\] (?=[\w.-]{1,64}:\d{1,9}:\d)"),),
    header=lazy(r"(?P<host>[\w.-]{1,64}):(?P<pid>\d{1,9}):\d{1,9} (?=\[-?\d+\] )"),
    read=_read_record,
    significant_digits="",
    level_marks="NCCL (?:WARN|TRACE)",
    writer_key=WriterKey(stops=b":"),
    samples={
        "[2025-07-04 01:02:03] n1:4410:4420 [3] init.cc:90 NCCL WARN Invalid rank requested : 9/8": {
            "time": "2025-07-04T01:02:03",
            "host": "n1",
            "pid": 4410,
            "level": "warning",
            "message": "[3] init.cc:90 NCCL WARN Invalid rank requested : 9/8",
        },
        "[2025-07-04 01:02:03.250] n1:4410:4410 [0] NCCL INFO Using network IB": {"level": "info"},
    },
)
