"""The daemon logs of IBM Spectrum LSF."""

from collections.abc import Iterator
from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, LogFormat, Record, System, level_of_priority, plain_record
from tracelens.parsers.signatures import Kind, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.statuses import shell_status

_JOB = lazy(r"\b[Jj]ob(?: ?[Ii][Dd])?[ =]<?(\d{1,12}(?:\[\d+\])?)")


def _jobs_in(message: str) -> Iterator[str]:
    return (match[1] for match in _JOB.finditer(message))


def _read_record(fields: Fields, message: str) -> Record:
    severity = fields.get("severity")
    return replace(plain_record(fields, message), level=level_of_priority(int(severity)) if severity else None)


LOG = LogFormat(
    name="lsf",
    stamps=(stamp_pattern("%b %e %T %Y "),),
    header=lazy(r"(?P<pid>\d{1,9})(?::\d+)? (?P<severity>\d) \d+(?:\.\d+)+(?:\s|$)"),
    read=_read_record,
    level_marks=r"[0-9] [0-9] [0-9]+\.",
    file_daemons={r"\b(mbatchd|sbatchd|mbschd|lim|res|pim)\.log[^/]*$": r"\1"},
    samples={
        "Jul  4 01:02:03 2021 900:901 3 10.1 rusageJob: Job <77[2]> is gone": {
            "time": "2021-07-04T01:02:03",
            "pid": 900,
            "level": "error",
            "jobs": ("77[2]",),
        }
    },
)

# fmt: off
_RULES = (
    Signature(Kind.LIMIT_HIT, "TERM_[A-Z]+LIMIT", r"TERM_(?P<limit>[A-Z]+)LIMIT",
         "TERM_RUNLIMIT: job killed after reaching LSF run time limit.", says="was killed at its {limit}LIMIT"),
    Signature(Kind.KILL_REQUESTED, "TERM_(?:FORCE_)?(?:OWNER|ADMIN)",
         r"TERM_(?:FORCE_)?(?:OWNER|ADMIN): job killed (?P<detail>by [a-z ]+)", "TERM_OWNER: job killed by owner.",
         says="was killed {detail}"),
    Signature(Kind.SIGNALLED, "> requested by", r"Signal <{signal}> requested by",
         "Signal <KILL> requested by user or administrator <u1>", role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.ENDED, "Exited with exit code 1[2-5][0-9]\\.", r"(?<!:\s)Exited with exit code {status}\.",
         "Exited with exit code 130.", status=shell_status),
)
# fmt: on

SYSTEM = System(name="LSF", formats=(LOG,), signatures=_RULES, daemons="mbatchd|sbatchd|mbschd", jobs_in=_jobs_in)
