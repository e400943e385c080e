"""The daemon logs and printouts of LSF, and its job ids."""

from collections.abc import Iterator
from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.printouts import Printout
from tracelens.parsers.records import Fields, LogFormat, Record, level_of_priority, plain_record
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import JobIds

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
    significant_digits=r" \d(?= \d+\.)",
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

JOB_IDS = JobIds(in_message=_jobs_in, array=r"(\d+)\[", script=r"\.lsbatch/\d+\.(\d{1,12})(?:\.shell)?(?![.\d])")
# The report in a job's output or mail, and bjobs -l, bhist -l and bacct -l.
JOB_PRINTOUT = Printout(
    r"^[ \t]*(?:Subject: Job |Job <(?=[\d\[\]]+>,))(?P<job>\d{1,12}(?:\[\d+\])?)[:>]",
    (
        r"(?:by user|, User) <(?P<owner>[\w.@-]+)>",
        r"(?:Subject: Job \S+ |, Job Name )<(?P<job_name>[^>\n]+)>",
        r"(?:executed on host\(s\)|(?:Started|Dispatched)[^<\n]{0,60} (?:on|to)[^<\n]{0,40}) "
        r"<(?:\d+\*)?(?P<host>[\w.-]+)>",
        r"^[ \t]*(?:Terminated|Results reported) (?:at|on) (?P<when>.*)",
    ),
    has_empty_lines=True,
)
# bhosts -l.
HOST_PRINTOUT = Printout(
    r"^[ \t]*HOST +(?P<host>[\w.-]+)[ \t]*$", (r'ADMIN ACTION COMMENT: "(?P<reason>[^"\n]+)',), has_empty_lines=True
)
