"""syslog files and journalctl's output. Each record names its own host and daemon."""

import json
import re
from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import (
    Fields,
    LogFormat,
    Record,
    WriterKey,
    level_of_message,
    level_of_priority,
    plain_record,
)
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature, Use
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import System
from tracelens.parsers.text import decode, tidy

_PRIORITY = r"(?:<(?P<priority>\d{1,3})>)?"
# The priority; and a daemon's own header, with its stamp and its level of detail, where the message has one.
_SIGNIFICANT_DIGITS = r"^<\d+>|\(D_[\w:|]+|(?<=[:|\]-] )(?:\[?(?:[\w/.-]{1,10}[ T_]+){1,3}\d\d?:\d\d:\d\d|\d{10}\b)"
_NO_HOST = r"(?!(?:DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|\d{4}) )"
# OpenPBS's own name for its daemon, as in Server@head1.
_PBS_TAG = lazy(r"^(Server|Comm)@.*")
_ESCAPES = {"#012": "\n", "#011": "\t", "#015": ""}


def _read_record(fields: Fields, message: str) -> Record:
    if "#01" in message:
        message = re.sub("#01[125]", lambda escape: _ESCAPES[escape[0]], message).strip()
    # journalctl indents a message's further lines to the width of the header.
    if margins := re.findall(r"\n( {16,})\S", message):
        message = re.sub(rf"\n {{1,{min(map(len, margins))}}}", "\n", message)
    # systemd brackets the name of a process that it has forked and not yet executed.
    daemon = (fields.get("daemon") or "").strip("()")
    fields = {**fields, "daemon": _PBS_TAG.sub(r"pbs_\1", daemon) if "@" in daemon else daemon}
    record = plain_record({name: value for name, value in fields.items() if value != "-"}, message)
    priority = fields.get("priority")
    # All that a daemon prints to its standard error has one priority, so the message's own word comes first.
    return replace(record, level=level_of_message(message) or level_of_priority(int(priority))) if priority else record


def _read_journal_entry(_fields: Fields, line: str) -> Record:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return Record(line)

    def field(*names: str) -> str | None:
        value = next((entry[name] for name in names if entry.get(name)), None)
        # A value that is not UTF-8 comes as a list of bytes.
        is_bytes = isinstance(value, list) and all(isinstance(byte, int) and 0 <= byte < 256 for byte in value)
        return None if value is None else decode(bytes(value)) if is_bytes else str(value)

    priority = field("PRIORITY")
    header = {
        "host": field("_HOSTNAME"),
        "daemon": field("SYSLOG_IDENTIFIER", "_COMM"),
        "pid": field("_PID", "SYSLOG_PID"),
        "priority": priority if priority in tuple("01234567") else None,
    }
    return _read_record(header, tidy(field("MESSAGE") or "").strip())


LOG = LogFormat(
    name="syslog",
    stamps=(
        stamp_pattern(_PRIORITY + "%b %e %T "),
        stamp_pattern(_PRIORITY + "%FT%T%z "),
        stamp_pattern("%a %F %T %Z "),  # journalctl -o short-full
        stamp_pattern(r"(?P<epoch>\d{10})\.(?P<fraction>\d{6}) "),  # journalctl -o short-unix
    ),
    proof=lazy(r":\d\d\S{0,16} [\w.-]{1,200} (?:[\w.-]{1,100}\[\d+\]|kernel): "),
    header=lazy(
        _NO_HOST + r"(?P<host>[\w][\w.:-]{0,200})(?<!:) +"
        r"(?:(?P<daemon>[^\s\[:]{1,100})(?:\[(?P<pid>\d{1,10})\])?:(?: |$)|(?=last message rep|-- MARK|syslogd ))",
        re.M,
    ),
    read=_read_record,
    level_marks="^<[0-9]+>",
    significant_digits=_SIGNIFICANT_DIGITS,
    is_often_reversed=True,
    writer_key=WriterKey(stops=b"[:"),
    samples={
        "Jul  4 01:02:03 n1 slurmd[812]: error: Job 43 ran over#012twice": {
            "time": "07-04T01:02:03",
            "host": "n1",
            "daemon": "slurmd",
            "pid": 812,
            "level": "error",
            "jobs": ("43",),
            "message": "error: Job 43 ran over\ntwice",
        },
        "2023-07-04T01:02:03.500000+0200 n1 kernel: eth0: link up": {"utc_offset": 7200, "daemon": "kernel"},
        "<27>Mär 14 01:02:03 n1 /usr/sbin/CRON[5]: failed": {"daemon": "cron", "level": "error"},
        "déc. 14 01:02:03 n1 sshd[5]: ready": {"time": "12-14T01:02:03"},
    },
)

RFC_5424 = LogFormat(
    name="syslog",
    stamps=(stamp_pattern(r"<(?P<priority>\d{1,3})>\d %FT%T%z "),),
    header=lazy(
        r"(?P<host>\S{1,255}) (?P<daemon>\S{1,48}) (?P<pid>\S{1,128}) \S{1,32} (?:-|(?:\[(?:\\.|[^\]\\])*+\])++) ?"
    ),
    read=_read_record,
    level_marks="^<[0-9]+>",
    significant_digits=_SIGNIFICANT_DIGITS,
    writer_key=WriterKey(stops=b" ", nth=2),
    samples={
        '<28>1 2023-07-04T01:02:03.25Z n1 slurmd 812 - [meta a="\\]"] low memory': {
            "time": "2023-07-04T01:02:03.25",
            "host": "n1",
            "pid": 812,
            "level": "warning",
            "message": "low memory",
        },
        "<14>1 2023-07-04T01:02:03+02:00 - - - - - anonymous": {"host": None, "daemon": None, "pid": None},
    },
)
# tracelens writes this for those entries of a log store that are a bare message.
FROM_A_STORE = LogFormat(
    name="syslog",
    stamps=(stamp_pattern(_PRIORITY + "%FT%T%z? host="),),
    header=lazy(r"(?P<host>\S{1,200}) program=(?P<daemon>\S{1,200}) pid=(?P<pid>\S{1,200}) \|(?: |$)"),
    read=_read_record,
    level_marks="^<[0-9]+>",
    significant_digits=_SIGNIFICANT_DIGITS,
    writer_key=WriterKey(stops=b" ", nth=2),
    samples={
        "<4>2023-07-04T01:02:03.25Z host=n1 program=slurmd pid=812 | low memory": {
            "time": "2023-07-04T01:02:03.25",
            "host": "n1",
            "daemon": "slurmd",
            "pid": 812,
            "level": "warning",
            "message": "low memory",
        },
        "2023-07-04T01:02:03 host=- program=- pid=- | anonymous": {"host": None, "daemon": None, "utc_offset": None},
    },
)
JOURNAL_JSON = LogFormat(
    name="syslog",
    stamps=(stamp_pattern(r'\{.*?"__REALTIME_TIMESTAMP" ?: ?"(?P<epoch>\d{10})(?P<fraction>\d{6})"'),),
    stamps_move=True,
    micros_field=b"__REALTIME_TIMESTAMP",
    read=_read_journal_entry,
    level_marks='"PRIORITY" ?: ?"?[0-7]',
    is_often_reversed=True,
    writer_key=WriterKey(fields=(b"_HOSTNAME", b"SYSLOG_IDENTIFIER", b"_COMM")),
    samples={
        '{"MESSAGE":[110,111,233],"_HOSTNAME":"n1","_COMM":"slurmd","__REALTIME_TIMESTAMP":"1700000000000250"}': {
            "time": "2023-11-14T22:13:20.000250",
            "daemon": "slurmd",
            "message": "noé",
        }
    },
)


_SIGNATURES = (
    Signature(
        id="syslog.date-in-message",
        use=Use.CLOCK,
        scan=Scan.SAMPLE,
        trigger="20[0-9][0-9]-[01][0-9]-[0-3][0-9][-T ][0-2]",
        pattern=r"(?P<same_day>20\d\d-\d\d-\d\d)[-T ]\d\d:\d\d",
        formats=("syslog",),
        samples=[
            Sample(
                "Jul  4 01:02:03 n1 sshd[812]: Saved core dump to /var/spool/abrt/ccpp-2015-01-12-03:14:10-812",
                same_day="2015-01-12",
            )
        ],
        near_misses=["Jul  4 01:02:03 n1 sshd[812]: Saved core dump to /var/spool/abrt/ccpp-812"],
    ),
    Signature(
        id="syslog.signal-received",
        scan=Scan.SIGNALS,
        trigger="Received signal ",
        pattern=r"^Received signal {number}\b",
        formats=("syslog",),
        signal_role=SignalRole.RECEIVED,
        about_writer=True,
        samples=[
            Sample(
                "Jul  4 01:02:03 n1 sshd[812]: Received signal 15; terminating.",
                signal="SIGTERM",
                pid=812,
                program="sshd",
            )
        ],
        near_misses=["Jul  4 01:02:03 n1 sshd[812]: Received disconnect from 10.0.0.1"],
    ),
    Signature(
        id="syslog.exiting-on-signal",
        scan=Scan.SIGNALS,
        trigger="[Ee]xiting on signal ",
        pattern=r"\b[Ee]xiting on signal {number}",
        formats=("syslog",),
        signal_role=SignalRole.RECEIVED,
        about_writer=True,
        samples=[
            Sample("Jul  4 01:02:03 n1 sshd[812]: exiting on signal 15.", signal="SIGTERM", pid=812, program="sshd")
        ],
        near_misses=["Jul  4 01:02:03 n1 sshd[812]: exiting on request"],
    ),
)

SYSTEM = System(name="syslog", formats=(LOG, RFC_5424, FROM_A_STORE, JOURNAL_JSON), signatures=_SIGNATURES)
