"""Grid Engine's messages files, the shepherd's trace, the accounting file, and its job ids."""

from collections.abc import Iterator
from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.printouts import Printout
from tracelens.parsers.records import Fields, Level, LogFormat, Record, WriterKey
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import JobIds, SyslogForm

_LEVELS = {"C": Level.FATAL, "E": Level.ERROR, "W": Level.WARNING, "D": Level.DEBUG, "P": Level.DEBUG}
# The second field is a thread. Only "main" exists in both daemons, and old versions put the daemon there.
_THREAD_DAEMONS = {"main": None, "execd": "sge_execd", "schedd": "sge_schedd", "shadow": "sge_shadowd"}
_HEADER = lazy(r" *(?P<thread>[\w-]{1,20})\|(?:\d+\|)?(?P<host>[^|\s]{1,200})\|(?P<severity>[A-Z])\|")
_LEVEL_MARKS = r"\|[CEWDP]\|"
_JOB = lazy(r"\b(?:[Jj]ob(?:-array task)?|task) \"?(\d{1,12}(?:\.\d{1,9})?)\b|\bjid: (\d{1,12}) jatask: (\d{1,9})")


def _jobs_in(message: str) -> Iterator[str]:
    return (match[1] or f"{match[2]}.{match[3]}" for match in _JOB.finditer(message))


def _read_message(fields: Fields, message: str) -> Record:
    return Record(
        message,
        host=fields.get("host"),
        daemon=_THREAD_DAEMONS.get(fields.get("thread") or "main", "sge_qmaster"),
        level=_LEVELS.get(fields.get("severity") or "", Level.INFO),
    )


def _read_in_syslog(record: Record) -> Record:
    """With USE_SYSLOG, a daemon sends all of its record but the stamp."""
    header = _HEADER.match(record.message)
    if header is None:
        return record
    own = _read_message(header.groupdict(), record.message[header.end() :].strip())
    return replace(record, message=own.message, level=own.level)


def _read_accounting(fields: Fields, message: str) -> Record:
    columns = message.split(":")
    task = f".{columns[35]}" if len(columns) > 35 and columns[35].isdigit() and columns[35] != "0" else ""
    level = Level.INFO if fields["failed"] == "0" else Level.WARNING
    return Record(message, host=fields["host"], level=level, jobs=(f"{fields['job']}{task}",))


MESSAGES = LogFormat(
    name="gridengine",
    stamps=(stamp_pattern(r"%m/%d/%Y %T\|"),),
    header=_HEADER,
    read=_read_message,
    level_marks=_LEVEL_MARKS,
    significant_digits="",
    writer_key=WriterKey(stops=b"|", nth=3),
    file_daemons={r"qmaster/messages": "sge_qmaster", r"execd/(?:[^/]+/)?messages": "sge_execd"},
    text_daemons={
        r"\|(?:worker|schedu|listen|event_| timer|qmaste)\|": "sge_qmaster",
        r"registered at qmaster|shepherd|SIGNAL jid|exceed(?:ed|s) (?:job )?(?:hard|soft)|reaping job|PDC": "sge_execd",
    },
    samples={
        "07/04/2012 01:02:03|worker|srv1|W|job 77.1 failed on host n1 | twice": {
            "time": "2012-07-04T01:02:03",
            "daemon": "sge_qmaster",
            "host": "srv1",
            "level": "warning",
            "jobs": ("77.1",),
        },
        "07/04/2012 01:02:03.250|  main|n1|I|SIGNAL jid: 77 jatask: 3 signal: KILL": {
            "jobs": ("77.3",),
            "daemon": None,
        },
    },
)
IN_SYSLOG = SyslogForm(read=_read_in_syslog, level_marks=_LEVEL_MARKS)
SHEPHERD_TRACE = LogFormat(
    name="gridengine",
    stamps=(stamp_pattern(r"%m/%d/%Y %T \["),),
    header=lazy(r"\d{1,10}:(?P<pid>\d{1,9})\]:"),
    daemon="sge_shepherd",
    is_quoted=True,
    samples={
        "07/04/2012 01:02:03 [0:900]: forked job with pid 901": {"pid": 900, "message": "forked job with pid 901"}
    },
)
ACCOUNTED = (
    r"[^:\s]+:(?P<host>[^:\s]+):[^:\n]*:(?P<owner>[^:\n]*):(?P<job_name>[^:\n]*):"
    r"(?P<job>\d{1,12}):[^:\n]*:-?\d+:\d+:\d+:"
)
ACCOUNTING = LogFormat(
    name="gridengine",
    # The time is the job's end. Univa counts it in milliseconds.
    stamps=(stamp_pattern(ACCOUNTED + r"(?P<epoch>\d{10})(?P<fraction>\d{3})?:(?P<failed>\d+):"),),
    stamps_move=True,
    is_table=True,
    read=_read_accounting,
    level_marks="^.*",
    writer_key=WriterKey(),
    daemon="sge_qmaster",
    samples={
        "all.q:n1:staff:u1:run.sh:77:sge:0:1699999000:1699999100:1700000000:100:137:900": {
            "time": "2023-11-14T22:13:20",
            "jobs": ("77",),
            "level": "warning",
        }
    },
)
# qacct -j, and the mail about a job's end.
JOB_PRINTOUT = Printout(
    r"^ *(?:qname +\S|Job(?:-array task)? \d[\d.]* (?:\(.*\) (?:Aborted|Complete|Set in error)|caused action))",
    (
        r"^ *(?:jobnumber +|Job(?:-array task)? )(?P<job>\d+(?:\.\d+)?)",
        r"^ *taskid +(?P<task>\d+)",
        r"^ *(?:hostname|Host +=) +(?P<host>[\w.-]+)",
        r"^ *(?:end_time|End Time +=) +(?P<when>.*)",
        r"^ *(?:owner|User +=) +(?P<owner>\S+)",
        r"^ *jobname +(?P<job_name>\S+)",
    ),
)
# qstat -j.
QUEUED_JOB = Printout(
    r"^[ \t]*job_number: +(?P<job>\d+)", (r"^[ \t]*owner: +(?P<owner>\S+)", r"^[ \t]*job_name: +(?P<job_name>\S+)")
)

JOB_IDS = JobIds(
    in_message=_jobs_in,
    # A job that is no array is written both as N and as N.1.
    key=lambda job: job.removesuffix(".1"),
    array=r"(\d+)\.",
    script=r"/job_scripts/(\d{1,12})\b",
    output_file=r"\.[oe](\d+(?:\.\d+)?)$",
)
