"""Torque, OpenPBS and PBS Pro: daemon logs, accounting records and tracejob's output."""

import re
from collections.abc import Iterator

from tracelens.parsers.patterns import lazy
from tracelens.parsers.printouts import Printout
from tracelens.parsers.records import Fields, Level, LogFormat, Record, System, WriterKey, level_of_message
from tracelens.parsers.signatures import Confidence, Kind, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.statuses import Ending, shell_status, wait_status

_ID = r"\d{1,12}(?:\[\d*\]|-\d+)?"
_JOB_OBJECT = lazy(rf"({_ID})(?:\.[\w.-]+)?")
_JOB_IN_TEXT = lazy(rf"(?:\b[Jj]obs?(?: ?[Ii][Dd])?[ =:]+['\"]?|^)({_ID})\.[A-Za-z]")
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


def _read_daemon_record(fields: Fields, message: str) -> Record:
    # The number after Torque's daemon name is a thread, not the pid.
    name, _, host = (fields.get("writer") or "").partition("@")
    name = name.partition(".")[0].lower()
    # The event mask is a category and no severity: "job started" carries the error bit.
    level = Level.ERROR if message.startswith("LOG_ALERT") else level_of_message(message)
    jobs = _job_object(fields.get("object")) if fields.get("class") in ("Job", "Hook", "Fil", "Act", "Req") else ()
    # OpenPBS names a node only in the object field.
    if fields.get("class") == "Node" and message.startswith("node down"):
        message = f"{fields['object']}: {message}"
    return Record(message, host=host or None, daemon=_DAEMONS.get(name, name) or None, level=level, jobs=jobs)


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
ACCOUNTING = LogFormat(
    name="pbs-accounting",
    stamps=(_STAMP,),
    header=lazy(r"(?P<type>[A-Za-z]);(?P<object>[^;\s]{1,300});"),
    read=_read_accounting_record,
    level_marks=";A;",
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

_START_FAILURES = {
    -1: "the job could not start, before its files were set up",
    -2: "the job could not start, after its files were set up",
    -3: "the job could not start and will be tried again",
    -4: "the job was aborted when the MOM started",
    -5: "the job was aborted when the MOM started",
    -6: "the job was aborted when the MOM started",
    -7: "restarting the job failed",
    -8: "in Torque, the job could not be executed",
    -9: "in Torque, the job's stdout or stderr could not be opened",
    -10: "the memory limit in Torque, a bad uid in OpenPBS",
    -11: "the walltime limit in Torque, a rerun in OpenPBS",
    -12: "the CPU time limit in Torque, a checkpoint in OpenPBS",
    -13: "a cgroup failure in Torque, a bad password in OpenPBS",
    -14: "a sister MOM was lost",
    -16: "a hook rejected the job",
    -17: "a hook requeued the job",
    -18: "a hook requeued the job",
    -19: "a hook deleted the job",
    -20: "the mother superior was lost",
    -22: "a hook failed",
    -24: "the ncpus limit (burst)",
    -25: "the ncpus limit (sum)",
    -26: "the vmem limit",
    -27: "the mem limit",
    -28: "the CPU time limit",
    -29: "the walltime limit",
}


def _job_status(status: int) -> Ending:
    if status < 0:
        reason = _START_FAILURES.get(status, "PBS itself ended the job")
        return Ending(f"Status {status} is PBS's own: {reason}.", exit_code=status)
    for base in (10000, 256):
        if status > base:
            return Ending(f"PBS status {status} is {base} + signal {status - base}.", status - base)
    return shell_status(status)


# The server's mail, and qstat -f.
_JOB_PRINTOUT = Printout(
    rf"^ *(?:PBS )?Job Id: +(?P<job>{_ID})",
    (
        r"^ *(?:Exec host:|exec_host =) +(?P<host>[\w.-]+)(?:.*?\+(?!(?P=host)/)(?P<other_host>\w))?",
        r"^ *(?:comp_time|obittime) = (?P<when>.*)",
    ),
)
_UNUSUAL = "(?:-[1-9]|[1-9][0-9][0-9])"
# ruff: noqa: E501
# fmt: off
_RULES = (
    Signature(Kind.BANNER, "Server Ready, pid", r"Server Ready, pid = {pid}", "Server Ready, pid = 3100, loglevel=0"),
    Signature(Kind.BANNER, "(?:Mom|Server) pid = ", r"(?:Mom|Server) pid = {pid} ready", "Mom pid = 800 ready, using ports"),
    Signature(Kind.CLOCK, " end=", r"\bend=(?P<when>\d{10})\b", "user=u end=1700000000 Exit_status=0",
         scan=Scan.SAMPLE, formats=("pbs-accounting",)),

    Signature(Kind.SIGNALLED, "killing pid ",
         r"(?<!not\s)killing pid {pid} task (?P<task>\d+) (?:gracefully )?with sig {number}",
         "kill_task: killing pid 900 task 1 gracefully with sig 15", role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "sending signal ", r"sending signal {number}(?:, \"\w+\")? to (?:task|job)",
         "sending signal 15 to task", role=SignalRole.SENT, scan=Scan.SIGNALS, formats=("pbs",)),
    Signature(Kind.SIGNALLED, "Job sent signal", r"Job sent signal {signal} on delete", "Job sent signal SIGTERM on delete",
         role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "caught signal ", r"\bcaught signal {number}", "caught signal 15: leaving jobs running",
         role=SignalRole.RECEIVED, about_writer=True, scan=Scan.SIGNALS, formats=("pbs",)),
    Signature(Kind.CRASHED, "fatal core signal", r"\({number}\) in \w+, Caught fatal core signal",
         "LOG_ERROR::Resource temporarily unavailable (11) in mom_main, Caught fatal core signal",
         role=SignalRole.RECEIVED, about_writer=True,
         meaning="Torque prints the signal's number as if it were an errno, so ignore the error text. The MOM aborts."),
    Signature(Kind.ENDED, f"[Ee]xit_status ?= ?{_UNUSUAL}", r"(?:Exit_status=|^ ?[Ee]xit_status = ){status}",
         "Exit_status=271 resources_used.cput=00:00:01", status=_job_status, printout=_JOB_PRINTOUT),
    Signature(Kind.ENDED, f", exitcode={_UNUSUAL}", r"for job {job}, task (?P<task>\d+), pid={pid}, exitcode={status}",
         "for job 77.srv, task 1, pid=900, exitcode=267", status=_job_status),
    Signature(Kind.ENDED, "not tracked, (?:exitcode|statloc)=[1-9]", r"pid {pid} not tracked, (?:exitcode|statloc)={status}",
         "pid 901 not tracked, statloc=9", status=wait_status, scan=Scan.SIGNALS),

    Signature(Kind.LIMIT_HIT, "exceeded limit",
         r"\b(?P<limit>walltime|cput|pcput|p?v?mem|ncpus)(?: job total)? (?:(?P<used>[\d.:]+(?: ?kb)?) )?exceeded "
         r"limit "
         r"(?P<allowed>[\d:]+(?: ?kb)?)", "walltime 3630 exceeded limit 3600",
         says="exceeded its {limit} limit of {allowed}[ with {used}]",
         advice="Ask for more with qsub -l {limit}=..., or find out why the job needs it.", printout=_JOB_PRINTOUT),
    Signature(Kind.LIMIT_HIT, r"ob exceeded (?:its|some|wallclock)|and exceeded\s",
         r"(?:Job exceeded (?:its|some resource)|_INFO: job exceeded|\) and exceeded resource) "
         r"(?:(?P<limit>[a-z]+(?: time)?)(?<!limit)\b|limit)",
         "Job exceeded its walltime limit. Job was aborted", says="exceeded its [{limit} ]limit", printout=_JOB_PRINTOUT,
         advice="Ask for more with qsub -l, or find out why the job needs it."),
    Signature(Kind.LIMIT_HIT, "usage hard limit",
         r"job {job} exceeded (?P<limit>\w+) usage hard limit \((?P<detail>[^)]{1,40})\)",
         "job 77 exceeded MEM usage hard limit (900 > 512)", says="exceeded its {limit} limit ({detail})",
         printout=_JOB_PRINTOUT),
    Signature(Kind.LIMIT_HIT, "Exit_status ?= ?-2[4-9]", r"Exit_status ?= ?(?P<code>-2[4-9])\b", "Exit_status=-29",
         says="was ended at a limit (status {code})", printout=_JOB_PRINTOUT),
    Signature(Kind.OUT_OF_MEMORY, "Cgroup mem(?:ory|sw) limit exc", r"Cgroup mem(?:ory|sw) limit exceeded: Killed",
         "Cgroup memory limit exceeded: Killed process 900", says="had a process killed at its cgroup's memory limit"),
    Signature(Kind.KILL_REQUESTED, "deleted at request", r"Job (?:to be )?deleted at request of (?P<user>\S+(?: at \S+)?)",
         "Job deleted at request of u1@login1", says="was deleted at the request of {user}",
         confidence=Confidence.LIKELY, printout=_JOB_PRINTOUT),
    Signature(Kind.KILL_REQUESTED, "requestor=", r"^requestor=(?P<user>\S+)", "requestor=u1@login1",
         formats=("pbs-accounting",), says="was deleted at the request of {user}", confidence=Confidence.LIKELY),
    Signature(Kind.KILLED, r"task (?:[2-9]|[1-9][0-9]+) with sig 9",
         r"(?<!not\s)killing pid {pid} task (?P<task>[2-9]|\d\d+) with sig {number}",
         "kill_task: killing pid 901 task 2 with sig 9", says="was killed by the MOM, which was ending task {task}",
         confidence=Confidence.POSSIBLE, may_be_cleanup=True,
         advice="Set $loglevel 7 in the MOM's config: it then logs why it ends a task."),
    Signature(Kind.DETAIL, "exitcode=0", r"for job {job}, task (?P<task>[2-9]|\d\d+), pid=(?P<leader>\d+), exitcode=0",
         "for job 77.srv, task 2, pid=900, exitcode=0", scan=Scan.NEARBY,
         says="lost the leader {leader} of task {task}, which exited by itself; the MOM then kills the rest of "
         "that session", confidence=Confidence.LIKELY),
    Signature(Kind.FINISHED, "task 1 terminated|task 1, pid=|KILL_JOB|kill_job received",
         r"task 1 terminated|task 1, pid=\d+, exitcode=|request '?KILL_JOB|kill_job received",
         "scan_for_terminated: job 77.srv task 1 terminated, sid 900", scan=Scan.ROW),
    Signature(Kind.FINISHED, "Exit_status=0", r"Exit_status=0\b", "Exit_status=0", scan=Scan.NEARBY,
         says="ended with status 0"),
    Signature(Kind.NODE_LOST, "requested job (?:terminate|die)",
         r"node \d+ \({host}\) requested job (?:terminate|die)(?:, '(?P<detail>\w+)')?",
         "node 3 (n4) requested job terminate, 'EOF' (code 1099)",
         says="dropped out of its job[ ({detail})], so the MOM ended the job", confidence=Confidence.LIKELY),
    Signature(Kind.NODE_LOST, "marking node down", r"node {host} not detected in (?P<seconds>\d+) seconds",
         "node n4 not detected in 300 seconds, marking node down",
         says="was silent for {seconds} s and was marked down"),
    Signature(Kind.NODE_LOST, "killing job now", r"lost communication with {host} for > \d+ secs, killing job now",
         "lost communication with n4 for > 1200 secs, killing job now", says="was out of reach, so its job was killed"),
    Signature(Kind.NODE_LOST, "node down: ", r"^{host}: node down: (?P<detail>[^\n]{1,80})",
         "n4: node down: communication closed", formats=("pbs",), says="was marked down: {detail}",
         confidence=Confidence.LIKELY),
    Signature(Kind.NODE_LOST, "Exit_status ?= ?-(?:14|20)", r"Exit_status ?= ?-(?:14|20)\b", "Exit_status=-14",
         says="was lost to its job", printout=_JOB_PRINTOUT),
    Signature(Kind.NODE_LOST, r"\(node failure\)", r"job \w+ \(node failure\)", "job preempted (node failure)",
         says="failed, so the scheduler ended its job[ {job}]", printout=_JOB_PRINTOUT),

    Signature(Kind.STARTED, "tarted, pid = ", r"[Ss]tarted, pid = {pid}", "job 77.srv started, pid = 900", scan=Scan.ROW),
    Signature(Kind.STARTED, "task started, tid", r"task started, tid \d+, sid {pid}",
         "start_process: task started, tid 2, sid 901", scan=Scan.ROW),
    Signature(Kind.ORDER, "Job Run at", r"^Job Run at request", "Job Run at request of maui@srv", scan=Scan.SAMPLE,
         order=("pbs start", False), says="is sent to its MOM"),
    Signature(Kind.ORDER, "tarted, pid = ", r"[Ss]tarted, pid = ", "job 77.srv started, pid = 900", scan=Scan.SAMPLE,
         order=("pbs start", True), says="is started by the MOM"),
    Signature(Kind.ORDER, "task (?:0000000)?1 terminated", r"task (?:0000000)?1 terminated",
         "job 77.srv task 1 terminated, sid 900", scan=Scan.SAMPLE, order=("pbs end", False), says="ends on its node"),
    Signature(Kind.ORDER, "Exit_status=", r"^Exit_status=", "Exit_status=0", scan=Scan.SAMPLE, order=("pbs end", True),
         says="is reported as ended to the server"),
)
# fmt: on

SYSTEM = System(
    name="PBS",
    formats=(DAEMON_LOG, ACCOUNTING, TRACEJOB),
    signatures=_RULES,
    daemons=r"pbs_\w+|trqauthd",
    jobs_in=_jobs_in,
    job_id=_job_id,
    signal_meanings={
        ("pbs_mom", "SIGHUP"): "Makes the MOM reread its configuration.",
        ("pbs_mom", "SIGTERM"): "Stops the MOM. Its jobs are left running.",
        ("pbs_server", "SIGTERM"): "A quick shutdown of the server. Jobs are left running.",
        ("", "SIGKILL"): "The MOM kills what is left of a task when the task ends, is deleted or passes a limit.",
        ("", "SIGTERM"): "PBS asks a job to end on qdel or at a limit; SIGKILL follows after kill_delay.",
    },
    controllers=frozenset({"pbs_server", "pbs_sched"}),
    advice={
        "crash": "Set PBSCOREDUMP=1 in the daemon's environment for a core, and raise its log level.",
        "killed": "Look for a delete or a limit in the server's log and the first node's MOM log: tracejob {job}",
        "node-lost": "Fetch the MOM log and the syslog of {host}, and run: pbsnodes {host}",
    },
)
