"""HTCondor's daemon logs and job event logs, and its job ids."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.printouts import Printout
from tracelens.parsers.records import Fields, Level, LogFormat, Record, level_of_message
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import JobIds

_HEADER = lazy(
    r"(?:\(fd:\d+\) *)?(?:\(pid:(?P<pid>\d{1,9})\) *)?(?:\((?:tid|cid):\d+\) *){0,2}(?:\(bt:\w+:\d+\) *)?"
    r"(?:\((?P<category>D_[\w:|]+)\) *)?"
    r"(?:\((?:(?P<job>\d{1,12}\.\d{1,9})|\?\.\?)\) \((?:\d+>)?(?P<shadow_pid>\d{1,9})\): ?)?"
    r"(?:: )?"  # the procd's own separator
)
# Not after syslog's header: its stamps are among those that a site may choose for HTCondor.
_OWN_WORDS = lazy(
    r"(?m)^(?!.{0,40}[\dZ] \S{1,200} [\w/.-]{1,100}\[\d+\]: ).{0,300}?"
    r"(?:\(pid:\d+\)|\(D_[A-Z]+|DaemonCore|\*\* condor_|\bslot\d[_\d]*: |\(\d+\.\d+\) \(\d+\):)"
)
_JOB = lazy(
    r"(?:\b[Jj]ob(?: ID is| with ID:| id| ID)?:? \(?|\bMatched |\bRejected |\bRequest "
    r"|job proc \(|_birthdate\(|, (?=\d+\.\d+\) del))"
    r"(\d{1,12}\.\d{1,9})(?:\.0\)|\b(?!\.\d))"
)


def _job_id(written: str) -> str:
    return ".".join(part.lstrip("0") or "0" for part in written.split(".")[:2])


def _jobs_in(message: str) -> Iterator[str]:
    return (_job_id(match[1]) for match in _JOB.finditer(message))


def _read_daemon_record(fields: Fields, message: str) -> Record:
    category, job, pid = fields.get("category") or "", fields.get("job"), fields.get("shadow_pid") or fields.get("pid")
    level = level_of_message(message)
    if message.startswith('ERROR "'):
        level = Level.FATAL
    elif level is None and re.search("D_FAILURE|D_ERROR", category):
        level = Level.ERROR
    elif level is None and re.search(":2|D_FULLDEBUG", category):
        level = Level.DEBUG
    return Record(message, pid=int(pid) if pid else None, level=level, jobs=(job,) if job else ())


def read_from_syslog(record: Record) -> Record:
    """With LOG_TO_SYSLOG a message has no header and the priority info. On standard error it has its header."""
    stamped = DAEMON_LOG.parse(record.message)
    own = stamped[1] if stamped else _read_daemon_record({}, record.message)
    return replace(record, message=own.message, level=own.level or record.level, jobs=own.jobs)


def _read_job_event(fields: Fields, message: str) -> Record:
    lines = (line.strip() for line in message.split("\n"))
    troubled = fields["event"] in ("002", "004", "007", "009", "012", "021", "022", "024")
    return Record(
        "\n".join(line for line in lines if line != "...").removesuffix("...").strip(),
        level=Level.WARNING if troubled else Level.INFO,
        jobs=(_job_id(fields["job"]),) if fields["job"] else (),
    )


_FILES = {
    "Master": "master",
    "Sched": "schedd",
    "Start": "startd",
    "Starter": "starter",
    "Shadow": "shadow",
    "Collector": "collector",
    "(?:Negotiator|Match)": "negotiator",
    "Proc": "procd",
    "SharedPort": "shared_port",
    "HAD": "had",
    "Replication": "replication",
    "Gridmanager": "gridmanager",
    "Cred": "credd",
    "JobRouter": "job_router",
    "Defrag": "defrag",
}


def _daemon_log(stamps: tuple[str, ...], shared: tuple[str, ...], samples: dict[str, dict[str, object]]) -> LogFormat:
    return LogFormat(
        name="htcondor",
        stamps=tuple(stamp_pattern(rf"{stamp}\s") for stamp in stamps),
        shared_stamps=tuple(stamp_pattern(rf"{stamp}\s") for stamp in shared),
        signature=_OWN_WORDS,
        header=_HEADER,
        read=_read_daemon_record,
        level_marks=r"D_FAILURE|D_ERROR|D_[A-Z_]+:2",
        significant_digits=r"\(D_[\w:|]+",
        # ClassAds are printed one attribute a line, and a fatal error's text may end in a newline.
        continuation=lazy(r'\w+ = \S|" at line \d'),
        file_daemons={rf"(?<![A-Za-z]){stem}Log(?![a-z])[^/]*$": f"condor_{name}" for stem, name in _FILES.items()}
        | {r"\.dagman\.out[^/]*$": "condor_dagman"},
        text_daemons={
            r"\(CONDOR_DAGMAN\) STARTING UP": "condor_dagman",
            r"\*\*? (condor_\w+) (?:\(\w+\) )?(?:STARTING UP|pid \d+ EXITING)": r"\1",
            r"\(\d+\.\d+\) \(\d+\): ": "condor_shadow",
            r"Event: ULOG_|Submitting (?:HT)?Condor Node": "condor_dagman",
            r"Started DaemonCore process|The [A-Z_]+ \(pid \d+\) (?:died|exited)": "condor_master",
            r"Started shadow for job|Shadow pid \d+|to shadow \[pid|Negotiating for owner": "condor_schedd",
            r"\b(?:vm|slot)[\d_]+: (?:State change|Changing)|Starter pid \d+": "condor_startd",
            r"Create_Process succeeded|Process exited, pid=|universe job with ID": "condor_starter",
            r"Negotiation Cycle": "condor_negotiator",
        },
        samples=samples,
    )


DAEMON_LOG = _daemon_log(
    ("%m/%d(?:/%y)? %T",),
    # D_TIMESTAMP, and what sites put in DEBUG_TIME_FORMAT.
    ("%s", "%F[T _]%T(?: ?%z)?", "%m/%d/%Y %T(?: %z)?", "%Y/%m/%d %T", "(?:%a )?%b %e %T(?: %Y)?", "%d[.]%m[.]%Y %T"),
    {
        "3/7 08:15:02 vm1: Changing activity: Idle -> Busy": {"time": "03-07T08:15:02", "pid": None},
        "06/30/23 23:59:01.250 (fd:7) (pid:811) (D_ALWAYS|D_FAILURE) Failed to bind": {
            "time": "2023-06-30T23:59:01.250",
            "pid": 811,
            "level": "error",
            "message": "Failed to bind",
        },
        "1700000000 (88.4) (5120>5121): Job 88.4 terminated": {"time": "2023-11-14T22:13:20", "jobs": ("88.4",)},
        "2023-06-30 10:00:00 (pid:9) Reloading job factories": {"time": "2023-06-30T10:00:00", "pid": 9},
    },
)
DAY_FIRST_DAEMON_LOG = _daemon_log(
    (), ("%d/%m/%y %T", "%d/%m/%Y %T"), {"30/06/23 10:00:00 (pid:9) DaemonCore: ready": {"time": "2023-06-30T10:00:00"}}
)

# Some writers give an event before they know its job.
_EVENT = r"(?P<event>\d{3}) \((?:(?P<job>\d{1,12}\.\d{1,9})\.\d+|-\d+\.-\d+\.-\d+)\) "
JOB_LOG = LogFormat(
    name="htcondor-joblog",
    stamps=tuple(stamp_pattern(rf"{_EVENT}{stamp}(?:%z)?\s") for stamp in ("%F[T ]%T", "%m/%d(?:/%y)? %T")),
    read=_read_job_event,
    is_about_other_hosts=True,
    level_marks=r"^0(?:0[2479]|12|2[124]) ",
    continuation=lazy(r"\.\.\.\s*$|\w+ = \S"),
    samples={
        "012 (088.004.000) 2023-06-30 10:00:00Z Job was held.": {"jobs": ("88.4",), "level": "warning"},
        "000 (12.000.000) 06/30 10:00:00 Job submitted": {"time": "06-30T10:00:00", "jobs": ("12.0",)},
        "001 (-01.-01.-01) 06/30 10:00:00 Job executing": {"jobs": ()},
    },
)

JOB_IDS = JobIds(in_message=_jobs_in, reported=_job_id, array=r"(\d+)\.")
# condor_q -analyze and -better-analyze.
ANALYSIS = Printout(r"^[ \t]*(?P<job>\d+\.\d+): +(?:Job|Request|Run analysis) ", (), has_empty_lines=True)
# condor_q -long, which sorts the attributes by name.
CLASS_AD = Printout(
    r"^[ \t]*ClusterId = \d",
    (
        r"^[ \t]*ClusterId = (?P<job>\d+)",
        r"^[ \t]*ProcId = (?P<task>\d+)",
        r'^[ \t]*Owner = "(?P<owner>[\w.@-]+)"',
    ),
)
JOB_MAIL = Printout(r"^[ \t]*(?:Your )?(?:HT)?[Cc]ondor job (?P<job>\d+\.\d+)", (), has_empty_lines=True)
