"""Slurm: the daemons' logs in every LogTimeFormat, and what srun and slurmstepd print into a job's output."""

import json
import re
from collections.abc import Iterator

from tracelens.parsers.patterns import lazy
from tracelens.parsers.printouts import Printout
from tracelens.parsers.records import Fields, Level, LogFormat, Record, System, WriterKey, level_of_message
from tracelens.parsers.signatures import Confidence, Kind, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.statuses import Ending, shell_status, wait_status

# An array task or a heterogeneous component is followed by its real id: JobId=120_3(123).
_JOB = lazy(
    r"(?:\b(?:Job|Step)I[dD][= ]|\b(?:job|JOB|STEP|[Jj]ob_?id|step|Job|launch task|batch_request:)[ =]|^\[)"
    r"(\d{1,10}(?:[_+]\d{1,10})?)(?!\d|:\d\d:)(?:\((\d{1,10})\))?"
)


def _jobs_in(message: str) -> Iterator[str]:
    return (job for match in _JOB.finditer(message) for job in match.groups() if job)


def _job_id(written: str) -> str:
    return written.partition(".")[0]


def _read_record(fields: Fields, message: str) -> Record:
    step, pid = fields.get("step"), fields.get("pid")
    return Record(
        message,
        daemon="slurmstepd" if step else None,
        pid=int(pid) if pid else None,
        level=level_of_message(message),
        jobs=(_job_id(step),) if step else (),
    )


def _log(stamps: tuple[str, ...], shared: tuple[str, ...], samples: dict[str, dict[str, object]]) -> LogFormat:
    return LogFormat(
        name="slurm",
        stamps=tuple(map(stamp_pattern, stamps)),
        shared_stamps=tuple(map(stamp_pattern, shared)),
        signature=lazy(r"(?i)slurm|JobId=|StepId=|\[\d+\.(?:batch|extern|\d+)\] "),
        header=lazy(r"(?:\[(?P<step>\d[\w.+]{0,40})\] *)?"),
        read=_read_record,
        writer_key=WriterKey(width=2),
        file_daemons={r"(?i)(slurmctld|slurmdbd|slurmrestd|slurmd)[^/]*$": r"\1"},
        text_daemons={
            r"\] (slurmctld|slurmdbd|slurmd) version \S+ started": r"\1",
            r"\] (?:sched: |_job_complete|_slurm_rpc_|backfill: |Time limit exh|error: Nodes )": "slurmctld",
            r"\] (?:Launching batch|launch task|\[\d+\.\w+\] |task/affinity)": "slurmd",
        },
        samples=samples,
    )


LOG = _log(
    (
        r"\[%FT%T(?:%z)?\]\s",
        r"\[%b %e %T\]\s",
        r"\[%b %e %H:%M:(?P<second>\d\d)\.(?P<unpadded_micros>\d{1,6}) +(?P<pid>\d{1,9}) [^\]\n]{1,50}\]\s",
    ),
    (r"\[\d{1,18}\]\s",),  # LogTimeFormat=clock is CPU time, which cannot be dated
    {
        "[2023-06-30T10:00:00.125] sched: Allocate JobId=40_2(43) NodeList=n1": {"jobs": ("40_2", "43")},
        "[2023-06-30T10:00:00.125+02:00] [43.batch] error: no such file": {
            "time": "2023-06-30T10:00:00.125",
            "utc_offset": 7200,
            "daemon": "slurmstepd",
            "level": "error",
            "jobs": ("43",),
        },
        "[Jun 30 10:00:00] debug2: tick": {"time": "06-30T10:00:00", "level": "debug"},
        "[Jun  3 10:00:00.4512   812 slurmctld 0x7f10] fatal: no": {"time": "06-03T10:00:00.004512", "pid": 812},
        "[81234] slurmd version 23.02.1 started": {"time": None},
    },
)


def _read_json_record(_fields: Fields, line: str) -> Record:
    try:
        text = str(json.loads(line).get("log", "")).strip()
    except (ValueError, RecursionError):
        return Record(line)
    header = LOG.header.match(text)
    return _read_record(header.groupdict() if header else {}, text[header.end() if header else 0 :])


JSON_LOG = LogFormat(
    name="slurm",
    stamps=(stamp_pattern(r'\{(?=.*"log" ?:)(?=.*"stream" ?:).*"time" ?: ?"%FT%T(?:%z)?"'),),
    stamps_move=True,
    read=_read_json_record,
    writer_key=WriterKey(),
    file_daemons=LOG.file_daemons,
    samples={
        '{"log":"error: JobId=43 is lost\\n","stream":"stderr","time":"2023-06-30T10:00:00.5+02:00"}': {
            "level": "error",
            "jobs": ("43",),
            "message": "error: JobId=43 is lost",
        }
    },
)

_STATES = "COMPLETED|FAILED|CANCELLED|TIMEOUT|OUT_OF_ME|NODE_FAIL|PREEMPTED|RUNNING|REQUEUED|DEADLINE|BOOT_FAIL"
_SACCT_ROW = r"(?P<job>\d{1,10}(?:[_+]\d{1,10})?)(?:\.[\w+]{1,20})?(?=[ |])"


def _read_accounting_row(fields: Fields, line: str) -> Record:
    is_well = re.search(r"\b(?:COMPLETED|RUNNING)\b", line)
    return Record(" ".join(line.split()), level=Level.INFO if is_well else Level.WARNING, jobs=(fields["job"] or "",))


# The columns are the user's choice. A row is placed at the last time that it gives, which is normally its End.
ACCOUNTING = LogFormat(
    name="slurm",
    stamps=(
        stamp_pattern(rf"{_SACCT_ROW}(?=.{{0,2000}}?[ |](?:{_STATES})).{{0,2000}}[ |]%FT%T"),
        stamp_pattern(r"JobId=(?P<job>\d{1,10}) UserId=.{0,2000}? EndTime=%FT%T"),  # jobcomp/filetxt
    ),
    stamps_move=True,
    read=_read_accounting_row,
    level_marks="^.",
    indentation_continues=False,
    daemon="sacct",
    samples={
        "43.batch|batch|2023-06-30T10:00:00|2023-06-30T11:00:00|CANCELLED|0:15": {
            "time": "2023-06-30T11:00:00",
            "jobs": ("43",),
            "level": "warning",
        },
        "JobId=44 UserId=u1(1000) JobState=COMPLETED StartTime=2023-06-30T10:00:00 EndTime=2023-06-30T10:05:00": {
            "time": "2023-06-30T10:05:00"
        },
    },
)

_NOT_SIGNALS = {
    126: "Slurm's marker for no value: the job was cancelled",
    125: "Slurm's marker for an OOM kill",
    53: "error 4021 cut to seven bits: the job's output files could not be set up",
}


def _terminating_signal(number: int) -> Ending:
    if number in _NOT_SIGNALS:
        return Ending(f"{number} is no signal but {_NOT_SIGNALS[number]}.")
    return Ending(f"It was killed by signal {number}.", number)


def _batch_status(status: int) -> Ending:
    return _terminating_signal(status) if status in _NOT_SIGNALS else wait_status(status)


_SHELL_CODES = "(?:129|1[345][0-9])"
_CANCELLED = r"(?:JOB|STEP) {job}(?: ON {host})? CANCELLED AT (?P<when>\S+)"
_TASKS = r"{host}: tasks? (?P<tasks>[\d,-]+): "
_JOB_ID = r"(?:JobI[dD]=|job ){job}(?:\(\d+\))?"
# scontrol show job, and seff.
_JOB_PRINTOUT = Printout(
    r"^(?:JobId=|Job ID: )(?P<job>\d+)",
    (r"\bEndTime=(?P<when>\S+)", r"^ *NodeList=(?P<host>[\w.-]+)(?=\s)"),
)
_JOB_STATE = r"(?:\bJobState=|^State: )"
# ruff: noqa: E501
# fmt: off
_RULES = (
    Signature(Kind.CLOCK, " started on [MTWFS]", r"slurm\w+ started on (?P<when>\w+, \d+ \w+ \d{4} [\d:]+ [+-]\d{4})",
         "slurmd started on Fri, 30 Jun 2023 10:00:00 +0200"),

    Signature(Kind.SIGNALLED, r"SIGINT or SIGTERM", r"Terminate signal \(SIGINT or SIGTERM\) received",
         "Terminate signal (SIGINT or SIGTERM) received", role=SignalRole.RECEIVED, about_writer=True, scan=Scan.SIGNALS,
         meaning="SIGINT or SIGTERM, the log does not say which: the daemon saves its state and shuts down cleanly."),
    Signature(Kind.SIGNALLED, r"(?:Terminate|Reconfigure|Logrotate) signal",
         r"(?:Terminate|Reconfigure|Logrotate) signal \(?{signal}\)? received", "Reconfigure signal (SIGHUP) received",
         role=SignalRole.RECEIVED, about_writer=True, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "Caught SIG", r"Caught {signal}\. ", "Caught SIGTERM. Shutting down.",
         role=SignalRole.RECEIVED, about_writer=True, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "srun: got SIG", r"(?P<program>srun): got {signal}", "srun: got SIGCONT",
         role=SignalRole.RECEIVED, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "Sent signal ", r"Sent signal {number} to (?:StepId=)?{job}", "Sent signal 15 to StepId=43.0",
         role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "Sent SIG", r"Sent {signal} signal to (?:StepId=)?{job}", "Sent SIGKILL signal to StepId=43.0",
         role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "DUE to SIGNAL", r"(?:JOB|STEP) {job} ON {host} CANCELLED AT \S+ DUE to SIGNAL {description}",
         "error: *** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 DUE to SIGNAL Terminated ***", role=SignalRole.SENT),

    Signature(Kind.ENDED, "Killed by signal", r"task (?P<tasks>\d+) \({pid}\) exited\. Killed by signal {number}",
         "task 2 (9000) exited. Killed by signal 11 (core dumped).", role=SignalRole.DIED, may_be_cleanup=True),
    Signature(Kind.ENDED, "died by signal", r"get_exit_code task \d+ died by signal:? {number}",
         "get_exit_code task 0 died by signal: 9", role=SignalRole.DIED, scan=Scan.SIGNALS),
    Signature(Kind.ENDED, f"exited with exit code {_SHELL_CODES}", r"task \d+ \({pid}\) exited with exit code {status}",
         "task 0 (8990) exited with exit code 139.", status=shell_status),
    Signature(Kind.ENDED, r": tasks? [0-9][0-9,-]*: [A-DF-Z]", _TASKS + "{description}",
         "srun: error: n1: tasks 0-3,7: Bus error (core dumped)", role=SignalRole.DIED),
    Signature(Kind.ENDED, f"Exited with exit code {_SHELL_CODES}", _TASKS + "Exited with exit code {status}",
         "srun: error: n1: task 0: Exited with exit code 134", status=shell_status),
    Signature(Kind.ENDED, "WTERMSIG ", _JOB_ID + r"(?: State=\S+ NodeCnt=\d+)? WTERMSIG {status}",
         "_job_complete: JobId=43 WTERMSIG 9", status=_terminating_signal),
    Signature(Kind.ENDED, f"WEXITSTATUS {_SHELL_CODES}", _JOB_ID + r"(?: State=\S+ NodeCnt=\d+)? WEXITSTATUS {status}",
         "_job_complete: JobId=43 WEXITSTATUS 137", status=shell_status),
    Signature(Kind.ENDED, "(?:job_rc ?[=:] ?|[0-9] status[: ])[1-9]",
         r"(?:REQUEST_COMPLETE_BATCH_SCRIPT, error:\S+ (?:status|job_rc):? ?|slurm_rc = \d+, job_rc = ){status}",
         "sending REQUEST_COMPLETE_BATCH_SCRIPT, error:0 status:15", status=_batch_status, scan=Scan.SIGNALS),
    Signature(Kind.ENDED, "exited with status 0x", r"exited with status 0x{hex_status}",
         "task 0 exited with status 0x008b", status=wait_status, scan=Scan.SIGNALS),
    Signature(Kind.ENDED, "[ |=]0:[1-9][0-9]{0,2}(?:[ |\\r]|$)",
         rf"^{_SACCT_ROW}(?=[^\n]*[ |](?:{_STATES}))[^\n]*?[ |]0:(?P<status>[1-9]\d{{0,2}})(?![^\s|])",
         "43.0          sim   CANCELLED     0:11", status=_terminating_signal, may_be_cleanup=True),

    Signature(Kind.LIMIT_HIT, "Time limit exhausted", r"Time limit exhausted for " + _JOB_ID,
         "Time limit exhausted for JobId=43", says="ran past its time limit",
         advice="Ask for more with --time, or have the job checkpoint on --signal."),
    Signature(Kind.LIMIT_HIT, "DUE TO TIME LIMIT", _CANCELLED + " DUE TO TIME LIMIT",
         "*** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 DUE TO TIME LIMIT ***",
         says="was cancelled at its time limit",
         advice="Ask for more with --time, or have the job checkpoint on --signal."),
    Signature(Kind.LIMIT_HIT, "xceeded (?:virtual |job |step )?memory limit",
         r"(?:(?:Job|Step) |StepId=){job} exceeded (?:virtual )?memory limit(?: \((?P<detail>[\d\s>]+)\))?"
         r"|Exceeded (?:job|step) memory limit(?! at some point)",
         "Job 43 exceeded memory limit (900 > 512), being killed", says="exceeded its memory limit[ ({detail})]",
         advice="Ask for more with --mem; sacct -o MaxRSS shows what it used."),
    Signature(Kind.OUT_OF_MEMORY, "oom[-_]kill event",
         r"Detected \d+ oom[-_]kill events?(?:\(s\))? in (?:StepId=|step ){job}",
         "error: Detected 1 oom_kill event in StepId=43.batch.", says="was hit by an OOM kill at its memory limit",
         role=SignalRole.DIED, signal="SIGKILL"),
    Signature(Kind.OUT_OF_MEMORY, "OOM failure", _JOB_ID + " OOM failure", "_job_complete: JobId=43 OOM failure",
         says="ended with an OOM kill"),
    Signature(Kind.OUT_OF_MEMORY, ": Out Of Memory", _TASKS + "Out Of Memory", "srun: error: n1: task 0: Out Of Memory",
         says="was ended by an OOM kill", role=SignalRole.DIED, signal="SIGKILL"),
    Signature(Kind.KILL_REQUESTED, "REQUEST_KILL_JOB",
         r"REQUEST_KILL_JOB " + _JOB_ID + r" uid (?P<user>\d+)(?![\s\S]*\bsig(?:nal)?=(?!9))",
         "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=43 uid 1000", says="was cancelled at the request of uid {user}",
         confidence=Confidence.LIKELY, advice="Who that is: getent passwd {user}"),
    Signature(Kind.KILLED, "CANCELLED AT",
         _CANCELLED + r"(?: DUE (?:TO|to) (?P<detail>PREEMPTION|JOB REQUEUE|TASK FAILURE|SIGNAL \w+))? ?\*",
         "*** STEP 43.0 ON n1 CANCELLED AT 2023-06-30T10:00:00 ***", says="was cancelled[ due to {detail}]",
         may_be_cleanup=True),
    Signature(Kind.KILLED, "has been (?:requeued|killed|cancelled)",
         r"preempted " + _JOB_ID + r" has been (?P<detail>requeued|killed|cancelled)",
         "preempted JobId=43 has been requeued to reclaim resources for JobId=44", says="was preempted and {detail}"),
    Signature(Kind.NODE_LOST, "not responding, setting", r"Nodes? {hosts} not responding, setting DOWN",
         "error: Nodes n[1-2] not responding, setting DOWN", says="stopped responding and was set DOWN"),
    Signature(Kind.NODE_LOST, "error: Nodes? [^ ]+ not responding", r"Nodes? {hosts} not responding$",
         "error: Nodes n4 not responding", says="stopped responding", confidence=Confidence.POSSIBLE),
    Signature(Kind.NODE_BACK, "now responding", r"Node {host} now responding", "Node n4 now responding",
         says="responds again"),
    Signature(Kind.NODE_LOST, "unexpectedly rebooted", r"Node {host} unexpectedly rebooted", "Node n4 unexpectedly rebooted",
         says="rebooted unexpectedly"),
    Signature(Kind.NODE_LOST, "on failed node|failure of node",
         r"(?:Killing|requeue job) (?:JobI[dD]=|job_id ){job}(?:\(\d+\))? (?:on failed node|due to failure of "
         r"node) {host}", "Killing JobId=43 on failed node n4", says="failed, which ended job {job}"),
    Signature(Kind.NODE_LOST, "DUE TO NODE FAILURE",
         r"(?:JOB|STEP) {job}(?: ON \S+)? CANCELLED AT (?P<when>\S+) DUE TO NODE FAILURE",
         "*** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***",
         says="failed, so the job was cancelled on its other nodes"),
    Signature(Kind.NODE_LOST, "Node failure on", r"srun: error: Node failure on {hosts}", "srun: error: Node failure on n4",
         says="failed under its job"),
    Signature(Kind.STUCK, "STEPD TERMINATED",
         r"(?:JOB|STEP FOR|STEP) {job} STEPD TERMINATED ON {host} AT (?P<when>\S+) DUE TO JOB NOT ENDING",
         "*** JOB 43 STEPD TERMINATED ON n1 AT 2023-06-30T10:00:00 DUE TO JOB NOT ENDING WITH SIGNALS ***",
         says="did not end on SIGKILL",
         advice="A process that outlives SIGKILL is stuck in the kernel, usually on a file system."),
    Signature(Kind.FATAL, "fatal: ", r"^fatal: (?P<detail>[^\n]{1,300})", "fatal: Unable to process configuration file",
         about_writer=True, formats=("slurm",), says="stopped on its own fatal error: {detail}"),
    Signature(Kind.FATAL, "fatal: ", r"^(?P<program>slurm[a-z]+|srun)(?:-\S+)?: fatal: (?P<detail>[^\n]{1,300})",
         "slurmd: fatal: Unable to determine this slurmd's NodeName", says="stopped on its own fatal error: {detail}"),
    Signature(Kind.FATAL, r"\(\): Assertion \(", r"\w+\(\): (?P<detail>Assertion \([^\n]{1,200}\) failed)",
         "error: job_mgr.c:90: purge(): Assertion (job) failed.", about_writer=True,
         says="stopped on its own check: {detail}"),
    Signature(Kind.SKEWED, "out of sync clocks", r"Check for out of sync clocks", "error: Check for out of sync clocks",
         says="rejected a credential from a host whose clock disagrees with its own", confidence=Confidence.LIKELY),
    Signature(Kind.SKEWED, "Rewound credential", r"Rewound credential", "error: Munge decode failed: Rewound credential",
         says="rejected a credential that was made in its future"),
    Signature(Kind.SKEWED, "ENCODED: ", r"ENCODED: (?P<other_clock>\w{3} \w{3} \d+ [\d:]+ \d{4})",
         "ENCODED: Fri Jun 30 10:09:00 2023", says="rejected a credential made at {other_clock}",
         confidence=Confidence.POSSIBLE),
    Signature(Kind.HOST_TROUBLE, "reason set to|to DRAIN",
         r"node {host} (?:reason set to: (?P<detail>[^\n]{1,100})|state (?:set )?to DRAIN)",
         "update_node: node n4 reason set to: NHC: /tmp is full", scan=Scan.NEARBY, says="it was drained[: {detail}]"),

    Signature(Kind.LIMIT_HIT, "[ |]TIMEOUT", f"^{_SACCT_ROW}" + r"[^\n]*?[ |]TIMEOUT\b", "43  sim  TIMEOUT  0:0",
         says="ran past its time limit"),
    Signature(Kind.OUT_OF_MEMORY, "[ |]OUT_OF_ME", f"^{_SACCT_ROW}" + r"[^\n]*?[ |]OUT_OF_ME", "43|sim|OUT_OF_MEMORY|0:125",
         says="ended with an OOM kill"),
    Signature(Kind.NODE_LOST, "[ |]NODE_FAIL", f"^{_SACCT_ROW}" + r"[^\n]*?[ |]NODE_FAIL\b", "43  sim  NODE_FAIL  1:0",
         says="failed under job {job}"),
    Signature(Kind.KILL_REQUESTED, r"CANCELLED(?: by|\+)",
         f"^{_SACCT_ROW}" + r"[^\n]*?[ |]CANCELLED(?: by (?P<user>\d+)|\+)", "43|sim|CANCELLED by 1000|0:0",
         says="was cancelled[ by uid {user}]"),
    Signature(Kind.LIMIT_HIT, "State(?:=|: )TIMEOUT", _JOB_STATE + "TIMEOUT", "JobState=TIMEOUT Reason=TimeLimit",
         says="ran past its time limit", printout=_JOB_PRINTOUT),
    Signature(Kind.OUT_OF_MEMORY, "State(?:=|: )OUT_OF_ME", _JOB_STATE + "OUT_OF_MEMORY",
         "State: OUT_OF_MEMORY (exit code 0)", says="ended with an OOM kill", printout=_JOB_PRINTOUT),
    Signature(Kind.NODE_LOST, "State(?:=|: )NODE_FAIL", _JOB_STATE + "NODE_FAIL", "JobState=NODE_FAIL Reason=NodeDown",
         says="failed under its job[ {job}]", printout=_JOB_PRINTOUT),
    Signature(Kind.FINISHED, "[ |]COMPLETED|job_rc = 0|status:? ?0",
         r"^(?P<job>\d+(?:_\d+)?)[ |][^\n]*?\bCOMPLETED|job_rc = 0\b|BATCH_SCRIPT, error:\S+ status:? ?0\b",
         "job 43 completed with slurm_rc = 0, job_rc = 0", scan=Scan.ROW),
    Signature(Kind.FINISHED, "WEXITSTATUS 0", _JOB_ID + r" WEXITSTATUS 0\b", "_job_complete: JobId=43 WEXITSTATUS 0",
         scan=Scan.NEARBY, says="ended with status 0"),

    Signature(Kind.STARTED, r"\) started", r"task \d+ \({pid}\) started", "task 0 (8990) started 2023-06-30T10:00:00",
         scan=Scan.ROW),
    Signature(Kind.ORDER, "Allocate JobI|Started JobI", r"(?:Allocate|Started) " + _JOB_ID,
         "sched: Allocate JobId=43 NodeList=n1", scan=Scan.SAMPLE, order=("slurm start", False),
         says="is given its nodes"),
    Signature(Kind.ORDER, "Launching batch", r"Launching batch " + _JOB_ID, "Launching batch job 43 for UID 1000",
         scan=Scan.SAMPLE, order=("slurm start", True), says="is launched on its node"),
    Signature(Kind.ORDER, "REQUEST_COMPLETE_BATCH|completed with slurm_rc",
         r"sending REQUEST_COMPLETE_BATCH|completed with slurm_rc", "job 43 completed with slurm_rc = 0, job_rc = 0",
         scan=Scan.SAMPLE, order=("slurm end", False), says="ends on its node"),
    Signature(Kind.ORDER, "WEXITSTATUS|WTERMSIG", _JOB_ID + " W(?:EXITSTATUS|TERMSIG)",
         "_job_complete: JobId=43 WEXITSTATUS 0", scan=Scan.SAMPLE, order=("slurm end", True),
         says="is reported as ended to the controller"),
    Signature(Kind.ORDER, "Time limit exhausted", r"Time limit exhausted for " + _JOB_ID,
         "Time limit exhausted for JobId=43", scan=Scan.SAMPLE, order=("slurm limit", False),
         says="reaches its time limit"),
    Signature(Kind.ORDER, "DUE TO TIME LIMIT", r"JOB {job} ON \S+ CANCELLED AT \S+ DUE TO TIME",
         "*** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 DUE TO TIME LIMIT ***", scan=Scan.SAMPLE,
         order=("slurm limit", True), says="is cancelled on its node"),
)
# fmt: on

SYSTEM = System(
    name="Slurm",
    formats=(LOG, JSON_LOG, ACCOUNTING),
    signatures=_RULES,
    daemons=r"slurm\w*|srun",
    jobs_in=_jobs_in,
    job_id=_job_id,
    signal_meanings={
        ("slurm.*", "SIGTERM"): "A Slurm daemon saves its state and shuts down cleanly.",
        ("slurm.*", "SIGHUP"): "Makes a Slurm daemon reread its configuration (scontrol reconfigure).",
        ("slurm.*", "SIGUSR2"): "Makes a Slurm daemon reopen its log.",
        ("", "SIGTERM"): "Slurm asks a job to end on scancel, a limit or a lost node; SIGKILL follows after KillWait.",
    },
    controllers=frozenset({"slurmctld", "slurmdbd", "sacct"}),
    advice={
        "crash": "Look for a core in the daemon's log or state folder, and run `thread apply all bt` on it.",
        "killed": "Run: sacct -j {job} -o jobid,state%30,exitcode,end",
        "node-lost": "Run `scontrol show node {host}`, and fetch its slurmd log and syslog.",
        "out-of-memory": "Ask for more with --mem; sacct -j {job} -o jobid,reqmem,maxrss shows what it used.",
    },
)
