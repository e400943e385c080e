"""The daemon logs of IBM Spectrum LSF."""

from collections.abc import Iterator
from dataclasses import replace

from tracelens.parsers.failures import types
from tracelens.parsers.failures.endings import by_job_ending, by_limit
from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, LogFormat, Record, level_of_priority, plain_record
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.statuses import shell_status
from tracelens.parsers.system import JobIds, System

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


_SIGNATURES = (
    Signature(
        id="lsf.limit",
        table=by_limit,
        trigger="TERM_[A-Z]+LIMIT",
        pattern=r"TERM_(?P<limit>[A-Z]+)LIMIT",
        says="was killed at its {limit}LIMIT",
        samples=[
            Sample("TERM_RUNLIMIT: job killed after reaching LSF run time limit.", "a job was killed at its RUNLIMIT")
        ],
        near_misses=["TERM_OWNER: job killed by owner."],
    ),
    Signature(
        id="lsf.killed-by-person",
        failure=types.CANCEL_REQUEST,
        trigger="TERM_(?:FORCE_)?(?:OWNER|ADMIN)",
        pattern=r"TERM_(?:FORCE_)?(?:OWNER|ADMIN): job killed (?P<reason>by [a-z ]+)",
        says="was killed {reason}",
        samples=[Sample("TERM_OWNER: job killed by owner.", "a job was killed by owner")],
        near_misses=["TERM_PREEMPT: job killed after preemption."],
    ),
    Signature(
        id="lsf.signal-requested",
        scan=Scan.SIGNALS,
        trigger="> requested by",
        pattern=r"Signal <{signal}> requested by",
        signal_role=SignalRole.SENT,
        samples=[Sample("Signal <KILL> requested by user or administrator <u1>", signal="SIGKILL")],
        near_misses=["Signal <KILL> delivered"],
    ),
    Signature(
        id="lsf.exit-code",
        table=by_job_ending,
        trigger=r"Exited with exit code [1-9][0-9]*\.",
        pattern=r"(?<!:\s)Exited with exit code {status}\.",
        status=shell_status,
        samples=[
            Sample(
                "Exited with exit code 130.",
                "a process ended with exit code 130, which stands for SIGINT; no line says why",
                signal="SIGINT",
            )
        ],
        near_misses=["Successfully completed."],
    ),
)

SYSTEM = System(
    name="LSF",
    formats=(LOG,),
    signatures=_SIGNATURES,
    job_ids=JobIds(in_message=_jobs_in, array=r"(\d+)\["),
    daemons="mbatchd|sbatchd|mbschd",
    folders="lsf",
)
