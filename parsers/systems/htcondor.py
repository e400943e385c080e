"""HTCondor: daemon logs, job event logs and the master's obituary mail."""

import re
from collections.abc import Iterator

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, Level, LogFormat, Record, System, level_of_message
from tracelens.parsers.signatures import Confidence, Kind, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.statuses import Ending, exit_code, shell_status, wait_status

_HEADER = lazy(
    r"(?:\(fd:\d+\) *)?(?:\(pid:(?P<pid>\d{1,9})\) *)?(?:\((?:tid|cid):\d+\) *){0,2}(?:\(bt:\w+:\d+\) *)?"
    r"(?:\((?P<category>D_[\w:|]+)\) *)?"
    r"(?:\((?:(?P<job>\d{1,12}\.\d{1,9})|\?\.\?)\) \((?:\d+>)?(?P<shadow_pid>\d{1,9})\): ?)?"
    r"(?:: )?"  # the procd's own separator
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


def _read_job_event(fields: Fields, message: str) -> Record:
    lines = (line.strip() for line in message.split("\n"))
    troubled = fields["event"] in ("002", "004", "007", "009", "012", "021", "022", "024")
    return Record(
        "\n".join(line for line in lines if line != "...").removesuffix("...").strip(),
        level=Level.WARNING if troubled else Level.INFO,
        jobs=(_job_id(fields["job"] or ""),),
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
        signature=lazy(r"\(pid:\d+\)|\(D_[A-Z]+|DaemonCore|\*\* condor_|\bslot\d[_\d]*: |\(\d+\.\d+\) \(\d+\):"),
        header=_HEADER,
        read=_read_daemon_record,
        level_marks=r"D_FAILURE|D_ERROR|D_[A-Z_]+:2",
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

_EVENT = r"(?P<event>\d{3}) \((?P<job>\d{1,12}\.\d{1,9})\.\d+\) "
JOB_LOG = LogFormat(
    name="htcondor-joblog",
    stamps=tuple(stamp_pattern(rf"{_EVENT}{stamp}(?:%z)?\s") for stamp in ("%F[T ]%T", "%m/%d(?:/%y)? %T")),
    read=_read_job_event,
    level_marks=r"^0(?:0[2479]|12|2[124]) ",
    continuation=lazy(r"\.\.\.\s*$|\w+ = \S"),
    samples={
        "012 (088.004.000) 2023-06-30 10:00:00Z Job was held.": {"jobs": ("88.4",), "level": "warning"},
        "000 (12.000.000) 06/30 10:00:00 Job submitted": {"time": "06-30T10:00:00", "jobs": ("12.0",)},
    },
)

_SHADOW_REASONS = {
    100: "the job exited",
    101: "the job was checkpointed",
    102: "the job was killed",
    103: "the job dumped core",
    105: "there was not enough memory to start the job",
    106: "the shadow was called wrongly",
    107: "the job goes back to the queue",
    108: "the job could not be started",
    109: "the job's status was bad",
    110: "the job could not be executed",
    111: "the checkpoint file was missing",
    112: "the job is to be held",
    113: "the job is to be removed",
    114: "the job missed its deferral time",
    115: "the job exited and the claim is closing",
    116: "reconnecting to the job failed",
}
_DAEMON_EXITS = {4: "the daemon logged a fatal ERROR", 44: "it could not write its log", 99: "do not restart it"}


def _daemon_status(status: int) -> Ending:
    if status in _SHADOW_REASONS:
        reason = _SHADOW_REASONS[status]
        return Ending(f"Status {status} is a shadow's reason, not the job's exit code: {reason}.", exit_code=status)
    if status in _DAEMON_EXITS:
        return Ending(
            f"Status {status} is no signal: {_DAEMON_EXITS[status]}.", exit_code=status, is_routine=status == 99
        )
    return exit_code(status)


def _program_name(written: str) -> str:
    """The master says STARTD and the schedd says shadow."""
    is_subsystem = written.isupper() or written in ("shadow", "Shadow", "Starter")
    return f"condor_{written.lower()}" if is_subsystem else written


_HOLD_REASONS = "Error from slot|PERIODIC_HOLD|PeriodicHold|put files failure"
_SHELL_CODES = "(?:129|1[345][0-9])"
# ruff: noqa: E501
# fmt: off
_RULES = (
    Signature(Kind.BANNER, r"\* PID = ", r"\* PID = {pid}", "** PID = 4410 RealUID = 0", formats=("htcondor",)),
    Signature(Kind.CLOCK, "at timestamp ", r"Stack dump for process \d+ at timestamp (?P<when>\d{10})",
         "Stack dump for process 4410 at timestamp 1700000000 (9 frames)"),
    Signature(Kind.CLOCK, "own accord at ", r"of its own accord at (?P<when>\S+Z)",
         "Job terminated of its own accord at 2023-06-30T08:00:00Z with exit-code 0.", scan=Scan.SAMPLE,
         formats=("htcondor-joblog",)),

    Signature(Kind.SIGNALLED, "Got SIG", r"Got {signal}\.", "Got SIGTERM. Performing graceful shutdown.",
         role=SignalRole.RECEIVED, about_writer=True, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "Caught SIG", r"Caught {signal}: si_pid={sender}", "Caught SIGHUP: si_pid=77 si_uid=0",
         role=SignalRole.RECEIVED, about_writer=True, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "to shadow ", r"Sent signal {number} to (?P<program>shadow) \[pid {pid}\] for job {job}",
         "Sent signal 15 to shadow [pid 5120] for job 88.4", role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "Sent SIG", r"Sent {signal} to {program} \(pid {pid}\)", "Sent SIGTERM to SCHEDD (pid 4410)",
         role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "Doing kill", r"Doing kill\({pid},{number}\)(?: \[{signal}\])?",
         "Send_Signal(): Doing kill(5120,3) [SIGQUIT]", role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "to family with root", r"sending signal {number} to family with root {pid}",
         "sending signal 9 to family with root 5120", role=SignalRole.SENT, scan=Scan.SIGNALS,
         meaning="The procd sweeps up every process family this way, also after a normal exit."),
    Signature(Kind.STUCK, "appears hung", r"Child pid {pid} appears hung! Killing it hard",
         "ERROR: Child pid 4410 appears hung! Killing it hard.", role=SignalRole.SENT,
         says="stopped answering its parent, which killed it",
         meaning="The parent got no keep-alive in time. It sends SIGKILL, or SIGABRT with NOT_RESPONDING_WANT_CORE."),

    Signature(Kind.CRASHED, "Caught signal ",
         r"Caught signal {number}: si_code=(?P<si_code>-?\d{1,9}), si_pid={sender}, si_uid=\d+, si_addr={address}"
         r"(?: Stack dump for process {pid})?",
         "Caught signal 11: si_code=1, si_pid=0, si_uid=0, si_addr=0x8", role=SignalRole.RECEIVED, about_writer=True),
    Signature(Kind.ENDED, "died due to signal",
         r"The {program} \(pid {pid}\) died due to signal {number}(?: \({description})?",
         "The SCHEDD (pid 4410) died due to signal 6 (Aborted)", role=SignalRole.DIED),
    Signature(Kind.ENDED, '" died|^died due|^due to signal|^to signal',
         r'"{program}" on "{host}" died due to signal {number}',
         '"/usr/sbin/condor_schedd" on "sub1.example.org" died due to signal 11.', role=SignalRole.DIED),
    Signature(Kind.ENDED, "died (?:with|on) signal",
         r"(?P<program>Shadow|Starter) pid {pid} died (?:with|on) signal {number}",
         "Starter pid 5120 died on signal 11 (signal 11 (Segmentation fault))", role=SignalRole.DIED),
    Signature(Kind.ENDED, ", signal=", r"Process exited, pid={pid}, signal={number}", "Process exited, pid=5130, signal=9",
         role=SignalRole.DIED),
    Signature(Kind.ENDED, "terminated: killed by", r"Job {job} terminated: killed by signal {number}",
         "Job 88.4 terminated: killed by signal 11", role=SignalRole.DIED),
    Signature(Kind.ENDED, "Abnormal termination", r"Abnormal termination \(signal {number}\)",
         "(0) Abnormal termination (signal 6)", role=SignalRole.DIED),
    Signature(Kind.ENDED, r"status [1-9][0-9]{0,2}(?:, invoking|; no reg)",
         r"DaemonCore: pid {pid} exited with status {status}",
         "DaemonCore: pid 5120 exited with status 139, invoking reaper 1 <reaper>", status=wait_status),
    Signature(Kind.ENDED, "DefaultReaper unexp", r"DefaultReaper unexpectedly called on pid {pid}, status {status}",
         "DefaultReaper unexpectedly called on pid 4410, status 9.", status=wait_status, scan=Scan.SIGNALS),
    Signature(Kind.ENDED, f", status={_SHELL_CODES}", r"Process exited, pid={pid}, status={status}",
         "Process exited, pid=5130, status=139", status=shell_status),
    Signature(Kind.ENDED, f"terminated: exited with status {_SHELL_CODES}",
         r"Job {job} terminated: exited with status {status}", "Job 88.4 terminated: exited with status 134",
         status=shell_status),
    Signature(Kind.ENDED, f"return value {_SHELL_CODES}", r"Normal termination \(return value {status}\)",
         "(1) Normal termination (return value 137)", status=shell_status),
    Signature(Kind.ENDED, "EXITING WITH", r"\*\*\*\* {program} \(\w+\) (?:pid {pid} )?EXITING WITH STATUS {status}",
         "**** condor_shadow (condor_SHADOW) pid 5120 EXITING WITH STATUS 100", status=_daemon_status, scan=Scan.ROW),
    Signature(Kind.ENDED, r"\) exited with status [1-9]", r"The {program} \(pid {pid}\) exited with status {status}",
         "The STARTD (pid 4411) exited with status 4", status=_daemon_status),
    Signature(Kind.ENDED, "Shadow pid ",
         r"(?P<program>Shadow) pid {pid} for job {job} (?:exited with status|reports job exit reason) {status}",
         "Shadow pid 5120 for job 88.4 exited with status 107", status=_daemon_status, scan=Scan.ROW),

    Signature(Kind.FATAL, 'ERROR "',
         r'ERROR "(?P<detail>[\s\S]{0,2000}?) ?" at line (?P<source_line>\d+) in file (?P<source>\S+)',
         'ERROR "Assertion ERROR on (ad)" at line 90 in file queue.cpp', about_writer=True,
         says="stopped on its own fatal error: {detail}", advice="The check that failed is at {source}:{source_line}."),
    Signature(Kind.FATAL, "had a fatal error", r"dprintf\(\) had a fatal error in pid {pid}",
         "dprintf() had a fatal error in pid 44", about_writer=True, says="could not write its log",
         advice="Check the space and the permissions of $(LOG)."),
    Signature(Kind.STUCK, "no longer responding",
         r"The {program} \(pid {pid}\) was killed because it was no longer responding",
         "The SCHEDD (pid 4410) was killed because it was no longer responding", says="was killed for not responding"),
    Signature(Kind.STUCK, "no longer responding", r'"{program}" on "{host}" was killed because it was no longer',
         '"/usr/sbin/condor_schedd" on "sub1" was killed because it was no longer responding',
         says="was killed for not responding"),
    Signature(Kind.ENDED, '" exited with status', r'"{program}" on "{host}" exited with status {status}',
         '"/usr/sbin/condor_schedd" on "sub1" exited with status 44.', status=_daemon_status),
    Signature(Kind.RESTARTED, "restarting /", r"^restarting {program} in (?P<seconds>\d+) seconds",
         "restarting /usr/sbin/condor_schedd in 10 seconds", says="is to be restarted in {seconds} s"),

    Signature(Kind.OUT_OF_MEMORY, "OOM event|out-of-memory event", r"due to OOM event|encountered an out-of-memory event",
         "Job was held due to OOM event: Job has gone over memory limit of 64 megabytes",
         says="was held after an OOM kill"),
    Signature(Kind.LIMIT_HIT, "has gone over",
         r"(?:from (?:\w+@)?{host}: )?Job has gone over (?:cgroup )?memory limit of (?P<limit>\d+) mega",
         "Error from slot1@n1: Job has gone over cgroup memory limit of 64 megabytes.",
         says="went over its memory limit of {limit} MB", advice="Raise request_memory, then condor_release the job."),
    Signature(Kind.LIMIT_HIT, "exceeded allo",
         r"[Jj]ob (?:has )?exceeded (?P<limit>allocated disk|allowed (?:job|execute) duration)",
         "The job exceeded allowed execute duration of 0:10:00", says="exceeded its {limit}"),
    Signature(Kind.LIMIT_HIT, "Code (?:34|46|47) Subcode", r"Code (?:34|46|47) Subcode", "Code 34 Subcode 0",
         says="was held for passing a limit"),
    Signature(Kind.KILLED, "Code (?:3|26) Subcode", r"Job was held\.\s+(?P<detail>[^\n]{1,200})\s+Code (?:3|26) Subcode",
         "Job was held.\nThe system macro SYSTEM_PERIODIC_HOLD evaluated to TRUE\nCode 26 Subcode 0",
         says="was held by a policy: {detail}"),
    # The other codes are a user's hold, and a job that was submitted on hold or is being spooled.
    Signature(Kind.KILLED, "Code [0-9]+ Subcode",
         r"Job was held\.\s+(?P<detail>[\s\S]{1,1000}?)\s+Code (?!(?:1|3|15|16|26|34|46|47)\s)\d+ Subcode",
         "Job was held.\nFailed to execute '/home/u1/sim': (errno=2: 'No such file')\nCode 6 Subcode 2",
         says="was held: {detail}", advice="Put that right, then condor_release the job."),
    # A row of condor_q -hold.
    Signature(Kind.KILLED, _HOLD_REASONS,
         r"^ ?(?P<job>\d+\.\d+) \S+ \d\d?/\d\d? \d\d:\d\d (?P<detail>[^\n]*(?:" + _HOLD_REASONS + r")[^\n]*)",
         "88.4   u1   6/30 10:00 Error from slot1@n1: Failed to execute '/home/u1/sim'", says="was held: {detail}",
         formats=("text",), advice="Put that right, then condor_release the job."),
    Signature(Kind.KILL_REQUESTED, "Job was aborted", r"^ ?Job was aborted[^\n]*(?:\n(?P<detail>[^\n]{1,200}))?",
         "Job was aborted.\nvia condor_rm (by user u1)", says="was removed[ {detail}]"),
    Signature(Kind.KILL_REQUESTED, "via condor_hold", r"(?P<detail>via condor_hold \(by user [^)]+\))",
         "Job was held.\nvia condor_hold (by user u1)", says="was held {detail}", confidence=Confidence.LIKELY),
    Signature(Kind.KILLED, "Requesting graceful removal", r"Requesting graceful removal of job",
         "Requesting graceful removal of job.", says="was told to end, because it is being removed"),
    Signature(Kind.KILLED, "Job was evicted", r"^Job was evicted", "Job was evicted.", says="was evicted from its slot"),
    Signature(Kind.KILLED, "is being evicted", r"Job {job} is being evicted(?: from (?:\w+@)?{host})?",
         "Job 88.4 is being evicted from slot1@n1", says="was evicted from its slot"),
    Signature(Kind.DETAIL, "Can no longer talk", r"Can no longer talk to condor_starter",
         "Can no longer talk to condor_starter", says="lost the connection to its starter"),
    Signature(Kind.NODE_LOST, "disconnected too long|Reconnect FAILED|reconnection failed",
         r"(?:Job disconnected too long|Reconnect FAILED|Job reconnection failed)(?:[\s\S]{0,300}?reconnect to "
         r"(?:\w+@)?{host})?",
         "Job reconnection failed\nJob lease expired\nCan not reconnect to slot1@n1, rescheduling job",
         says="could not be reached again before the job's lease ran out", confidence=Confidence.LIKELY),
    Signature(Kind.HOST_TROUBLE, "claim lease expired", r"claim lease expired",
         "State change: claim lease expired (condor_schedd gone?)",
         says="a claim's lease ran out, so the schedd had gone quiet", scan=Scan.NEARBY),

    Signature(Kind.STARTED, "Create_Process succeeded", r"Create_Process succeeded, pid={pid}",
         "Create_Process succeeded, pid=5130", scan=Scan.ROW),
    Signature(Kind.STARTED, "shadow pid = ", r"Started shadow for job {job} on .{0,600}?\(shadow pid = {pid}\)",
         "Started shadow for job 88.4 on slot1@n1 for u1, (shadow pid = 5120)", scan=Scan.ROW),
    Signature(Kind.ORDER, "Started shadow for", r"Started shadow for job {job}", "Started shadow for job 88.4 on slot1@n1",
         scan=Scan.SAMPLE, order=("htcondor claim", False), says="is given a shadow"),
    Signature(Kind.ORDER, "Remote job ID is", r"Remote job ID is {job}", "slot1: Remote job ID is 88.4",
         scan=Scan.SAMPLE, order=("htcondor claim", True), says="arrives at the startd"),
    Signature(Kind.ORDER, "Process exited, pid", r"Process exited, pid=", "Process exited, pid=5130, status=0",
         scan=Scan.SAMPLE, order=("htcondor end", False), says="ends under its starter"),
    Signature(Kind.ORDER, "terminated: ", r"Job {job} terminated: ", "Job 88.4 terminated: exited with status 0",
         scan=Scan.SAMPLE, order=("htcondor end", True), says="is reported as ended to its shadow"),
)
# fmt: on

SYSTEM = System(
    name="HTCondor",
    formats=(JOB_LOG, DAEMON_LOG, DAY_FIRST_DAEMON_LOG),
    signatures=_RULES,
    daemons=r"condor_\w+|htcondor",
    jobs_in=_jobs_in,
    job_id=_job_id,
    program_name=_program_name,
    many_writers=frozenset({"condor_shadow"}),
    signal_meanings={
        (
            "condor_.*",
            "SIGQUIT",
        ): "HTCondor's fast shutdown: running jobs are killed at once. It is a request, not a crash.",
        ("condor_.*", "SIGTERM"): "HTCondor's graceful shutdown: running jobs get time to end or to checkpoint.",
        ("condor_.*", "SIGHUP"): "Makes an HTCondor daemon reread its configuration (condor_reconfig).",
        ("condor_shadow", "SIGKILL"): "The schedd kills its shadows outright in a fast shutdown, which is routine.",
    },
    controllers=frozenset({"condor_schedd", "condor_shadow", "condor_negotiator"}),
    exit_words="EXITING",
    job_banners={"condor_starter": "universe job with ID"},
    advice={
        "crash": "Set CREATE_CORE_FILES = true for a core in $(LOG), and add D_FULLDEBUG to the daemon's debug level.",
        "hang": "Set NOT_RESPONDING_WANT_CORE = true: the master then aborts a hung daemon, which dumps its stack.",
        "killed": "Run: condor_history -l {job} | grep -E 'RemoveReason|HoldReason|VacateReason'",
        "node-lost": "Fetch the MasterLog and StartLog of {host}.",
        "restart-loop": "The master backs off further at each restart. Fix the cause, then run condor_restart.",
    },
)
