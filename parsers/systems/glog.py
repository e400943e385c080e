"""The log lines of glog and Abseil, and PyTorch's two imitations of them."""

from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, Level, LogFormat, Record, plain_record
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import System

_LEVELS = {"V": Level.DEBUG, "I": Level.INFO, "W": Level.WARNING, "E": Level.ERROR, "F": Level.FATAL}
_MARK = r"(?:\[rank\d{1,7}\]: ?)?\[?(?P<letter>[VIWEF])"
_PLACE = r"[^\s\]]{1,300}:\d+\] ?"


def _read_record(fields: Fields, message: str) -> Record:
    return replace(plain_record(fields, message), level=_LEVELS[fields["letter"] or "I"])


LOG = LogFormat(
    name="glog",
    is_any_programs=True,
    stamps=(
        # PyTorch's C++ leaves out the month's leading zero.
        stamp_pattern(_MARK + r"%m(?P<day>\d\d) %T "),
        stamp_pattern(_MARK + r"%Y(?P<month>\d\d)(?P<day>\d\d) %T "),
        # Abseil, before it is initialized.
        stamp_pattern(_MARK + r"\d{4} \d\d:\d\d:%s "),
    ),
    # PyTorch's Python writes the pid where the others write a thread's id.
    header=lazy(rf" *(?:(?P<pid>\d+) (?=\S+\.py:)|\d+ +)?{_PLACE}"),
    read=_read_record,
    significant_digits="",
    indentation_continues=False,
    level_marks=r"^(?:\[rank\d+\]: ?)?\[?[VWEF]\d",
    samples={
        "E0704 01:02:03.250000  4411 solver.cc:12] no mesh": {
            "time": "07-04T01:02:03.250000",
            "level": "error",
            "pid": None,
            "message": "no mesh",
        },
        "I20230704 01:02:03.250000 4411 solver.cc:12] ready": {"time": "2023-07-04T01:02:03.250000", "level": "info"},
        "W0000 00:00:1700000000.250000    4411 init.cc:7] twice": {"time": "2023-11-14T22:13:20.250000"},
        "W0704 01:02:03.250000 4410 torch/distributed/run.py:852] one thread": {"pid": 4410, "level": "warning"},
        "[rank12]:[E704 01:02:03.250000111 ProcessGroupNCCL.cpp:616] [Rank 12] late": {
            "time": "07-04T01:02:03.250000",
            "message": "[Rank 12] late",
        },
        "[F1103 01:02:03.250000111 socket.cpp:9] gone": {"time": "11-03T01:02:03.250000", "level": "fatal"},
    },
)

SYSTEM = System(name="glog", formats=(LOG,))
