"""The logs, accounting records and printouts of PBS, and its job ids."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.printouts import Printout
from tracelens.parsers.records import Fields, Level, LogFormat, Record, WriterKey, level_of_message
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import JobIds, SyslogForm

_ID = r"\d{1,12}(?:\[\d*\]|-\d+)?"
_JOB_OBJECT = lazy(rf"({_ID})(?:\.[\w.-]+)?")
_JOB_IN_TEXT = lazy(rf"(?:\b[Jj]obs?(?: ?[Ii][Dd])?[ =:]+['\"]?|^)({_ID})\.[A-Za-z]")
_ABOUT_THE_NODE = lazy(r"node (?:down|up)|attributes set: (?:state|comment|note) ")
_WITH_ERRNO = lazy(r"[^\n(]{0,200}\(-?\d+\) in [A-Za-z_]\w*, ")
_ERRNO_MARK = r"\) in [A-Za-z_]"
_SYSLOG_HEADER = lazy(
    r"(?P<class>n/a|Svr|Que|Job|Req|Fil|Act|Node|Resv|Sched|Hook|Resc|TPP);(?P<object>[^;\n]{0,300});"
)
_DAEMONS = {"server": "pbs_server", "comm": "pbs_comm", "pbs_server": "pbs_server", "trqauthd": "trqauthd"}
_TRACEJOB_SOURCES = {"S": "pbs_server", "M": "pbs_mom", "L": "pbs_sched", "A": "pbs_server", "C": "pbs_comm"}


def _job_id(written: str) -> str:
    """Without the server; an array element of Torque before 2.5, 123-4, becomes 123[4]."""
    return re.sub(r"-(\d+)$", r"[\1]", written.partition(".")[0])


def _jobs_in(message: str) -> Iterator[str]:
    return (_job_id(match[1]) for match in _JOB_IN_TEXT.finditer(message))


def _job_object(written: str | None) -> tuple[str, ...]:
    match = _JOB_OBJECT.fullmatch(written or "")
    return (_job_id(match[1]),) if match else ()


def _level(message: str) -> Level | None:
    """The event mask is a category and no severity: "job started" carries the error bit."""
    if message.startswith("LOG_ALERT"):
        return Level.ERROR
    return level_of_message(message) or (Level.ERROR if _WITH_ERRNO.match(message) else None)


def _about_its_object(fields: Fields, message: str) -> Record:
    jobs = _job_object(fields.get("object")) if fields.get("class") in ("Job", "Hook", "Fil", "Act", "Req") else ()
    # OpenPBS names a node only in the object field.
    if fields.get("class") == "Node" and _ABOUT_THE_NODE.match(message):
        message = f"{fields['object']}: {message}"
    return Record(message, level=_level(message), jobs=jobs)


def _read_daemon_record(fields: Fields, message: str) -> Record:
    # The number after Torque's daemon name is a thread, not the pid.
    name, _, host = (fields.get("writer") or "").partition("@")
    name = name.partition(".")[0].lower()
    return replace(_about_its_object(fields, message), host=host or None, daemon=_DAEMONS.get(name, name) or None)


def _read_in_syslog(record: Record) -> Record:
    """OpenPBS sends the class and the object too, and Torque the text alone."""
    header = _SYSLOG_HEADER.match(record.message)
    fields, message = (header.groupdict(), record.message[header.end() :]) if header else ({}, record.message)
    own = _about_its_object(fields, message.strip())
    # OpenPBS gives the highest priorities to events that it survives, such as a node going down.
    level = own.level or (Level.ERROR if record.level is Level.FATAL else record.level)
    return replace(record, message=own.message, level=level, jobs=own.jobs)


def _read_accounting_record(fields: Fields, message: str) -> Record:
    level = Level.WARNING if fields.get("type") == "A" else Level.INFO
    return Record(message, level=level, jobs=_job_object(fields.get("object")))


def _read_tracejob_record(fields: Fields, message: str) -> Record:
    return Record(message, daemon=_TRACEJOB_SOURCES.get(fields.get("source") or ""))


_STAMP = stamp_pattern("%m/%d/%Y +%T;")
DAEMON_LOG = LogFormat(
    name="pbs",
    stamps=(_STAMP,),
    header=lazy(
        r"\s*[0-9a-fA-F]{2,4};\s*(?P<writer>[^;\s]{1,100}) ?;\s*(?P<class>[\w/]{0,12});(?P<object>[^;\n]{0,300});"
    ),
    read=_read_daemon_record,
    level_marks=_ERRNO_MARK,
    significant_digits="",
    writer_key=WriterKey(stops=b";", nth=2),
    file_daemons={r"server_logs/": "pbs_server", r"mom_logs/": "pbs_mom", r"sched_logs/": "pbs_sched"},
    samples={
        "07/04/2012 01:02:03;0001;   pbs_mom;Job;TMomFinalizeJob3;job 77.srv started, pid = 900": {
            "time": "2012-07-04T01:02:03",
            "daemon": "pbs_mom",
            "jobs": ("77",),
            "level": "info",
        },
        "07/04/2017 01:02:03.500;08;PBS_Server.3100;Job;77[2].srv.example.org;Job Run; twice": {
            "daemon": "pbs_server",
            "pid": None,
            "jobs": ("77[2]",),
            "message": "Job Run; twice",
        },
        "07/04/2022 01:02:03.000250;0002;Server@srv1;Svr;Log;Log opened": {"host": "srv1", "daemon": "pbs_server"},
        "07/04/2012 01:02:03;0001;   pbs_mom;Svr;pbs_mom;LOG_ERROR::Bad file descriptor (9) in x": {"level": "error"},
    },
)
IN_SYSLOG = SyslogForm(read=_read_in_syslog, level_marks=_ERRNO_MARK)
ACCOUNTING = LogFormat(
    name="pbs-accounting",
    stamps=(_STAMP,),
    header=lazy(r"(?P<type>[A-Za-z]);(?P<object>[^;\s]{1,300});"),
    read=_read_accounting_record,
    level_marks=";A;",
    significant_digits="",
    daemon="pbs_server",
    samples={"07/04/2012 01:02:03;D;77-2.srv;requestor=root@srv": {"jobs": ("77[2]",)}},
)
TRACEJOB = LogFormat(
    name="pbs",
    stamps=(stamp_pattern("%m/%d/%Y %T "),),
    header=lazy(r" *(?P<source>[SMLAC])(?: +|$)"),
    read=_read_tracejob_record,
    writer_key=WriterKey(width=4),
    samples={"07/04/2012 01:02:03  M    job was terminated": {"daemon": "pbs_mom", "message": "job was terminated"}},
)

JOB_IDS = JobIds(
    in_message=_jobs_in,
    reported=_job_id,
    array=r"(\d+)\[",
    output_file=r"\.[oe](\d+)$|(?:^|/)(\d+)\.[^/]+\.(?:OU|ER)$",
    script=r"mom_priv/jobs/(\d{1,12})\.[\w.-]*SC",
    cgroup=r"/(?:jobid|torque)/(\d{1,12})\b",
)
# The server's mail, and qstat -f.
JOB_PRINTOUT = Printout(
    rf"^ *(?:PBS )?Job Id: +(?P<job>{_ID})",
    (
        r"^ *(?:Exec host:|exec_host =) +(?P<host>[\w.-]+)(?:.*?\+(?!(?P=host)/)(?P<other_host>\w))?",
        r"^ *(?:comp_time|obittime) = (?P<when>.*)",
        r"^ *Job_Owner = (?P<owner>[\w.-]+)",
        r"^ *Job[ _]Name(?::| =) +(?P<job_name>\S+)",
    ),
)
# pbsnodes -a.
NODE_PRINTOUT = Printout(
    r"^[ \t]*(?P<host>\w[\w.-]*)(?:\[\d+\])?[ \t]*\n[ \t]+(?P<layout>Mom|state) = ",
    (r"message=(?P<reason>ERROR[^,\n]*)", r"^[ \t]*(?:note|comment) = (?P<reason>.*)"),
)
# pbsnodes -l has no heading, so only the command above it tells whose rows they are.
NODE_LIST = Printout(r"\bpbsnodes +(?P<layout>-n?ln?)\b", ())
