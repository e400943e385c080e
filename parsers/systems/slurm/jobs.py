"""What Slurm says when a job is stopped or ends: limits, cancels, signals and exit codes."""

from tracelens.parsers.failures import types
from tracelens.parsers.failures.causes import END_ALL_RANKS, UNTIL_THE_LIMIT, WAITED_FOR_IT
from tracelens.parsers.failures.endings import by_job_ending, by_signal
from tracelens.parsers.failures.rules import ANYWHERE, CauseRule, ContextRule, Failures, Outcome, Relation, Window
from tracelens.parsers.failures.vocabulary import Blame, Circumstance, Confidence, Role
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature, Use
from tracelens.parsers.stamps import DAY, MINUTE, SECOND
from tracelens.parsers.statuses import shell_status, wait_status
from tracelens.parsers.system import RerunRecords
from tracelens.parsers.systems.slurm.formats import JOB_ID
from tracelens.parsers.systems.slurm.statuses import batch_status, by_terminating_signal, terminating_signal

REQUEST_REFUSED = Circumstance("The controller refused a cancel.")
REQUEUED = Circumstance("A job was put back into the queue.")
RAN_TO_ITS_END = Circumstance("A job was still running when its script or its time ended.")

_SHELL_CODES = "(?:129|1[345][0-9])"
_CANCELLED = r"(?:JOB|STEP) {job}(?: ON {host})? CANCELLED AT (?P<when>\S+)"
_TASKS = r"{host}: tasks? (?P<tasks>[\d,-]+): "
_MORE_TIME = "Ask for more with --time, or have the job checkpoint on --signal."
_MORE_MEMORY = "Ask for more with --mem[; sacct -j {job} -o jobid,reqmem,maxrss shows what it used]."


SIGNATURES = (
    Signature(
        id="slurm.time-limit",
        failure=types.TIME_LIMIT,
        trigger="Time limit exhausted",
        pattern=r"Time limit exhausted for " + JOB_ID,
        advice=_MORE_TIME,
        samples=[Sample("Time limit exhausted for JobId=43", "job 43 ran past its time limit", job="43")],
        near_misses=["Time limit raised for JobId=43"],
    ),
    Signature(
        id="slurm.cancelled-at-time-limit",
        failure=types.TIME_LIMIT,
        trigger="DUE TO TIME LIMIT",
        pattern=_CANCELLED + " DUE TO TIME LIMIT",
        says="was cancelled at its time limit",
        advice=_MORE_TIME,
        samples=[
            Sample(
                "*** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 DUE TO TIME LIMIT ***",
                "job 43 on n1 was cancelled at its time limit",
                host="n1",
                when="2023-06-30T10:00:00",
                job="43",
            )
        ],
        near_misses=["*** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 ***"],
    ),
    Signature(
        id="slurm.memory-limit",
        failure=types.MEMORY_LIMIT,
        trigger="xceeded (?:virtual |job |step )?memory limit",
        pattern=r"(?:(?:Job|Step) |StepId=){job} exceeded (?:virtual )?memory limit"
        r"(?: \((?P<used>\d+) ?> ?(?P<allowed>\d+)\))?|Exceeded (?:job|step) memory limit(?! at some point)",
        says="exceeded its memory limit[ ({used} > {allowed})]",
        advice="Ask for more with --mem; sacct -o MaxRSS shows what it used.",
        samples=[
            Sample(
                "Job 43 exceeded memory limit (900 > 512), being killed",
                "job 43 exceeded its memory limit (900 > 512)",
                job="43",
            )
        ],
        near_misses=["Exceeded job memory limit at some point."],
    ),
    Signature(
        id="slurm.oom-kill",
        failure=types.OUT_OF_MEMORY,
        trigger="oom[-_]kill event",
        pattern=r"Detected \d+ oom[-_]kill events?(?:\(s\))? in (?:StepId=|step ){job}",
        signal_role=SignalRole.DIED,
        signal="SIGKILL",
        says="was hit by an OOM kill at its memory limit",
        advice=_MORE_MEMORY,
        samples=[
            Sample(
                "error: Detected 1 oom_kill event in StepId=43.batch.",
                "job 43 was hit by an OOM kill at its memory limit",
                signal="SIGKILL",
                job="43",
            )
        ],
        near_misses=["debug: _oom_event_monitor: oom-kill event count: 0"],
    ),
    Signature(
        id="slurm.oom-failure",
        failure=types.OUT_OF_MEMORY,
        trigger="OOM failure",
        pattern=JOB_ID + " OOM failure",
        says="ended with an OOM kill",
        advice=_MORE_MEMORY,
        samples=[Sample("_job_complete: JobId=43 OOM failure", "job 43 ended with an OOM kill", job="43")],
        near_misses=["_job_complete: JobId=43 done"],
    ),
    Signature(
        id="slurm.task-out-of-memory",
        failure=types.OUT_OF_MEMORY,
        trigger=": Out Of Memory",
        pattern=_TASKS + "Out Of Memory",
        signal_role=SignalRole.DIED,
        signal="SIGKILL",
        says="was ended by an OOM kill",
        advice=_MORE_MEMORY,
        samples=[
            Sample(
                "srun: error: n1: task 0: Out Of Memory",
                "rank 0 on n1 was ended by an OOM kill",
                host="n1",
                signal="SIGKILL",
                rank=0,
            )
        ],
        near_misses=["srun: error: n1: task 0: Exited with exit code 1"],
    ),
    Signature(
        id="slurm.cancel-request",
        failure=types.CANCEL_REQUEST,
        confidence=Confidence.LIKELY,
        trigger="REQUEST_KILL_JOB",
        pattern=r"REQUEST_KILL_JOB " + JOB_ID + r" uid (?P<user>\d+)(?![\s\S]*\bsig(?:nal)?=(?!9))",
        says="was cancelled by {user:uid}",
        samples=[
            Sample(
                "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=43 uid 1000", "job 43 was cancelled by uid 1000", job="43"
            )
        ],
        near_misses=["error: Security violation, REQUEST_KILL_JOB RPC for JobId=43 from uid 1000"],
    ),
    Signature(
        id="slurm.cancel-refused",
        circumstance=REQUEST_REFUSED,
        trigger=r"job_str_signal\(\d?\) |Security violation, (?:REQUEST_KILL|JOB_CANCEL)",
        pattern=r"(?:job_str_signal\(\d?\)(?: uid=\d+)?|Security violation, (?:REQUEST_KILL_JOB|JOB_CANCEL) RPC for) "
        r"(?:JobI[dD][= ]|job ){job}",
        samples=[
            Sample(
                "_slurm_rpc_kill_job: job_str_signal() uid=1000 JobId=43 sig=9 returned: Access/permission denied",
                job="43",
            ),
            Sample("_slurm_rpc_kill_job: job_str_signal() JobId=43 sig 9 returned Invalid job id specified", job="43"),
            Sample("error: Security violation, REQUEST_KILL_JOB RPC for JobId=43 from uid 1000", job="43"),
        ],
        near_misses=["_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=43 uid 1000"],
    ),
    Signature(
        id="slurm.preempted",
        failure=types.KILLED,
        blame=Blame.SYSTEM,
        trigger="has been (?:requeued|killed|cancelled)",
        pattern=r"preempted " + JOB_ID + r" has been (?P<action>requeued|killed|cancelled)",
        says="was preempted and {action}",
        samples=[
            Sample(
                "preempted JobId=43 has been requeued to reclaim resources for JobId=44",
                "job 43 was preempted and requeued",
                job="43",
            )
        ],
        near_misses=["preempted JobId=43 has been suspended"],
    ),
    Signature(
        id="slurm.cancelled-for-preemption",
        failure=types.KILLED,
        blame=Blame.SYSTEM,
        trigger="DUE TO PREEMPTION",
        pattern=_CANCELLED + " DUE TO PREEMPTION",
        says="was preempted",
        samples=[
            Sample(
                "*** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 DUE TO PREEMPTION ***",
                "job 43 on n1 was preempted",
                host="n1",
                when="2023-06-30T10:00:00",
                job="43",
            )
        ],
        near_misses=["*** STEP 43.0 ON n1 CANCELLED AT 2023-06-30T10:00:00 ***"],
    ),
    Signature(
        id="slurm.cancelled",
        failure=types.KILLED,
        role=Role.WAY_OUT,
        trigger="CANCELLED AT",
        pattern=_CANCELLED + r"(?: DUE (?:TO|to) (?P<reason>JOB REQUEUE|TASK FAILURE|SIGNAL \w+))? ?\*",
        may_be_cleanup=True,
        says="was cancelled[ due to {reason}]",
        samples=[
            Sample(
                "*** STEP 43.0 ON n1 CANCELLED AT 2023-06-30T10:00:00 ***",
                "job 43 on n1 was cancelled; no line says why",
                host="n1",
                when="2023-06-30T10:00:00",
                job="43",
                step="0",
            )
        ],
        near_misses=["*** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 DUE TO TIME LIMIT ***"],
    ),
    Signature(
        id="slurm.ended-with-its-node",
        failure=types.KILLED,
        role=Role.ECHO,
        trigger="on failed node|failure of node",
        pattern=r"(?:Killing|requeue job) (?:JobI[dD]=|job_id ){job}(?:\(\d+\))? (?:on failed|due to failure of) node",
        says="was ended with its node",
        samples=[Sample("requeue job JobId=43 due to failure of node n4", "n4 failed under job 43", job="43")],
        near_misses=["Killing JobId=43"],
    ),
    Signature(
        id="slurm.unkillable",
        failure=types.UNKILLABLE,
        trigger="STEPD TERMINATED",
        pattern=r"(?:JOB|STEP FOR|STEP) {job} STEPD TERMINATED ON {host} AT (?P<when>\S+) DUE TO JOB NOT ENDING",
        samples=[
            Sample(
                "*** JOB 43 STEPD TERMINATED ON n1 AT 2023-06-30T10:00:00 DUE TO JOB NOT ENDING WITH SIGNALS ***",
                "job 43 on n1 did not end on SIGKILL",
                host="n1",
                when="2023-06-30T10:00:00",
                job="43",
            )
        ],
        near_misses=["*** JOB 43 STEPD TERMINATED ON n1 AT 2023-06-30T10:00:00 DUE TO TIME LIMIT ***"],
    ),
    Signature(
        id="slurm.task-killed",
        table=by_signal,
        trigger="Killed by signal",
        pattern=r"task (?P<tasks>\d+) \({pid}\) exited\. Killed by signal {number}",
        signal_role=SignalRole.DIED,
        may_be_cleanup=True,
        samples=[
            Sample(
                "task 2 (9000) exited. Killed by signal 11 (core dumped).",
                "process 9000 (rank 2) died of SIGSEGV",
                pid=9000,
                signal="SIGSEGV",
                rank=2,
            )
        ],
        near_misses=["task 2 (9000) exited with exit code 0."],
    ),
    Signature(
        id="slurm.task-died",
        scan=Scan.SIGNALS,
        trigger="died by signal",
        pattern=r"get_exit_code task \d+ died by signal:? {status}",
        status=terminating_signal,
        samples=[Sample("get_exit_code task 0 died by signal: 9", signal="SIGKILL")],
        near_misses=["get_exit_code task 0 died with return code: 1"],
    ),
    Signature(
        id="slurm.task-exit-code",
        table=by_signal,
        trigger=f"exited with exit code {_SHELL_CODES}",
        pattern=r"task \d+ \({pid}\) exited with exit code {status}",
        status=shell_status,
        samples=[
            Sample(
                "task 0 (8990) exited with exit code 139.",
                "process 8990 ended with exit code 139, which stands for SIGSEGV; no line says why",
                pid=8990,
                signal="SIGSEGV",
            )
        ],
        near_misses=["task 0 (8990) exited. Killed by signal 9"],
    ),
    Signature(
        id="slurm.srun-task-signal",
        table=by_signal,
        trigger=r": tasks? [0-9][0-9,-]*: [A-DF-Z]",
        pattern=_TASKS + "{description}",
        signal_role=SignalRole.DIED,
        samples=[
            Sample(
                "srun: error: n1: tasks 0-3,7: Bus error (core dumped)",
                "5 processes on n1: each died of SIGBUS",
                host="n1",
                tasks="0-3,7",
                signal="SIGBUS",
            )
        ],
        near_misses=["srun: error: n1: task 0: Exited with exit code 1"],
    ),
    Signature(
        id="slurm.srun-task-exit-code",
        table=by_job_ending,
        trigger="[0-9]: Exited with exit code [1-9]",
        pattern=_TASKS + "Exited with exit code {status}",
        status=shell_status,
        samples=[
            Sample(
                "srun: error: n1: task 0: Exited with exit code 134",
                "rank 0 on n1 ended with exit code 134, which stands for SIGABRT; no line says why",
                host="n1",
                signal="SIGABRT",
                rank=0,
            ),
            Sample(
                "srun: error: n1: tasks 0-3: Exited with exit code 2",
                "a job on n1 failed with exit code 2; no line says why",
                host="n1",
                tasks="0-3",
            ),
        ],
        near_misses=["srun: n1: task 0: Completed"],
    ),
    Signature(
        id="slurm.job-signal",
        table=by_terminating_signal,
        trigger="WTERMSIG ",
        pattern=JOB_ID + r"(?: State=\S+ NodeCnt=\d+)? WTERMSIG {status}",
        status=terminating_signal,
        samples=[
            Sample(
                "_job_complete: JobId=43 WTERMSIG 9",
                "job 43 was ended by SIGKILL; no line says why",
                signal="SIGKILL",
                job="43",
            )
        ],
        near_misses=["_job_complete: JobId=43 WEXITSTATUS 9"],
    ),
    Signature(
        id="slurm.job-exit-code",
        table=by_job_ending,
        trigger="WEXITSTATUS [1-9]",
        pattern=JOB_ID + r"(?: State=\S+ NodeCnt=\d+)? WEXITSTATUS {status}",
        status=shell_status,
        samples=[
            Sample(
                "_job_complete: JobId=43 WEXITSTATUS 137",
                "job 43 ended with exit code 137, which stands for SIGKILL; no line says why",
                signal="SIGKILL",
                job="43",
            ),
            Sample(
                "_job_complete: JobId=43 WEXITSTATUS 2", "job 43 failed with exit code 2; no line says why", job="43"
            ),
        ],
        near_misses=["_job_complete: JobId=43 WTERMSIG 9"],
    ),
    Signature(
        id="slurm.batch-status",
        scan=Scan.SIGNALS,
        trigger="(?:job_rc ?[=:] ?|[0-9] status[: ])[1-9]",
        pattern=r"(?:REQUEST_COMPLETE_BATCH_SCRIPT, error:\S+ (?:status|job_rc):? ?|slurm_rc = \d+, job_rc = ){status}",
        status=batch_status,
        samples=[Sample("sending REQUEST_COMPLETE_BATCH_SCRIPT, error:0 status:15", signal="SIGTERM")],
        near_misses=["sending REQUEST_COMPLETE_PROLOG, error:0 status:15"],
    ),
    Signature(
        id="slurm.task-status",
        scan=Scan.SIGNALS,
        trigger="exited with status 0x",
        pattern=r"exited with status 0x{hex_status}",
        status=wait_status,
        samples=[Sample("task 0 exited with status 0x008b", signal="SIGSEGV")],
        near_misses=["task 0 exited with exit code 1"],
    ),
    Signature(
        id="slurm.signal-sent",
        scan=Scan.SIGNALS,
        trigger="Sent signal ",
        pattern=r"Sent signal {number} to (?:StepId=)?{job}",
        signal_role=SignalRole.SENT,
        samples=[Sample("Sent signal 15 to StepId=43.0", signal="SIGTERM", job="43", step="0")],
        near_misses=["Sent signal to StepId=43.0"],
    ),
    Signature(
        id="slurm.named-signal-sent",
        scan=Scan.SIGNALS,
        trigger="Sent SIG",
        pattern=r"Sent {signal} signal to (?:StepId=)?{job}",
        signal_role=SignalRole.SENT,
        samples=[Sample("Sent SIGKILL signal to StepId=43.0", signal="SIGKILL", job="43", step="0")],
        near_misses=["Sent SIGKILL to nobody"],
    ),
    Signature(
        id="slurm.cancelled-by-signal",
        trigger="DUE to SIGNAL",
        pattern=r"(?:JOB|STEP) {job} ON {host} CANCELLED AT \S+ DUE to SIGNAL {description}",
        signal_role=SignalRole.SENT,
        samples=[
            Sample(
                "error: *** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 DUE to SIGNAL Terminated ***",
                host="n1",
                signal="SIGTERM",
                job="43",
            )
        ],
        near_misses=["*** JOB 43 ON n1 CANCELLED AT 2023-06-30T10:00:00 DUE TO PREEMPTION ***"],
    ),
    Signature(
        id="slurm.srun-got-signal",
        scan=Scan.SIGNALS,
        trigger="srun: got SIG",
        pattern=r"(?P<program>srun): got {signal}",
        signal_role=SignalRole.RECEIVED,
        samples=[Sample("srun: got SIGCONT", program="srun", signal="SIGCONT")],
        near_misses=["srun: got the allocation"],
    ),
    Signature(
        id="slurm.script-ended",
        circumstance=types.JOB_FINISHED,
        scan=Scan.JOB,
        trigger="job_rc = 0|SCRIPT, error:[^ ]+ status:? ?0",
        pattern=r"job_rc = 0\b|BATCH_SCRIPT, error:\S+ status:? ?0\b",
        samples=[Sample("job 43 completed with slurm_rc = 0, job_rc = 0")],
        near_misses=["job 43 completed with slurm_rc = 0, job_rc = 256"],
    ),
    Signature(
        id="slurm.job-succeeded",
        circumstance=types.JOB_SUCCEEDED,
        scan=Scan.JOB,
        trigger="WEXITSTATUS 0",
        pattern=JOB_ID + r" WEXITSTATUS 0\b",
        says="ended with status 0",
        samples=[Sample("_job_complete: JobId=43 WEXITSTATUS 0", job="43")],
        near_misses=["_job_complete: JobId=43 WEXITSTATUS 1"],
    ),
    Signature(
        id="slurm.job-ran-on",
        circumstance=RAN_TO_ITS_END,
        scan=Scan.JOB,
        trigger="WEXITSTATUS [1-9]|Time limit exhausted",
        pattern=r"(?:_job_complete: |Time limit exhausted for )" + JOB_ID + r"(?: WEXITSTATUS|$)",
        samples=[Sample("_job_complete: JobId=43 WEXITSTATUS 2", job="43")],
        near_misses=["_job_complete: JobId=43 done"],
    ),
    Signature(
        id="slurm.requeued",
        circumstance=REQUEUED,
        scan=Scan.JOB,
        trigger="Requeuing JobI|requeue (?:job )?JobI",
        pattern=r"(?:Requeuing|requeue(?: job)?) " + JOB_ID,
        samples=[Sample("Requeuing JobId=43", job="43")],
        near_misses=["Requeue of JobId=43 returned an error"],
    ),
    Signature(
        id="slurm.task-started",
        use=Use.PROCESS_START,
        scan=Scan.ROW,
        trigger=r"\) started",
        pattern=r"task \d+ \({pid}\) started",
        samples=[Sample("task 0 (8990) started 2023-06-30T10:00:00", pid=8990)],
        near_misses=["task 0 (8990) exited with exit code 0."],
    ),
    Signature(
        id="slurm.allocation",
        use=Use.JOB_FACTS,
        scan=Scan.JOB,
        trigger="Allocate JobI|Started JobI|_resources JobI",
        pattern=r"(?:Allocate|Started|allocate_resources) " + JOB_ID + r" (?:NodeList=|in \S+ on ){nodes}",
        samples=[
            Sample("sched: Allocate JobId=43 NodeList=n[1-2] #CPUs=8", nodes="n[1-2]", job="43"),
            Sample("sched/backfill: _start_job: Started JobId=43 in batch on n7", nodes="n7", job="43"),
        ],
        near_misses=["_slurm_rpc_allocate_resources JobId=43 NodeList=(null) usec=90"],
    ),
)
_BY_ID = {signature.id: signature for signature in SIGNATURES}
RERUN_RECORDS = RerunRecords(
    requeued=_BY_ID["slurm.requeued"], started=_BY_ID["slurm.allocation"], succeeded=_BY_ID["slurm.job-succeeded"]
)

CAUSE_RULES = (
    # slurmstepd prints the limit before it sends a signal, so a kill above that line is not the limit's.
    CauseRule(
        id="slurm.killed-and-waited-for",
        cause=Failures(types=(types.KILL_SIGNAL,), signals=("SIGKILL",)),
        effect=Failures(signatures=("slurm.cancelled-at-time-limit",)),
        relation=Relation.LAST_IN_JOB,
        window=UNTIL_THE_LIMIT,
        confidence=Confidence.LIKELY,
        because=WAITED_FOR_IT,
        advice=END_ALL_RANKS,
    ),
    CauseRule(
        id="slurm.oom-notice-in-the-clean-up",
        cause=Failures(types=(types.TIME_LIMIT, types.CANCEL_REQUEST)),
        effect=Failures(signatures=("slurm.oom-kill",)),
        relation=Relation.SAME_JOB,
        window=Window(0, 3 * MINUTE),
        confidence=Confidence.LIKELY,
        because="Slurm reports an OOM kill only when the step ends, so this one may have come much earlier.",
        advice="If the job stalled before it was ended, that OOM kill is the likely reason: raise --mem first.",
    ),
)
_CANCEL_REQUEST = Failures(signatures=("slurm.cancel-request",), at_most=Confidence.LIKELY)
CONTEXT_RULES = (
    ContextRule(
        id="slurm.refused",
        about=_CANCEL_REQUEST,
        circumstances=(REQUEST_REFUSED,),
        relation=Relation.SAME_JOB,
        window=Window(0, 5 * SECOND, lines_below=5),
        outcome=Outcome.WITHDRAWS,
    ),
    # scancel --signal is logged just like a cancel. But the controller logs no status for a cancelled job.
    ContextRule(
        id="slurm.only-a-signal",
        about=_CANCEL_REQUEST,
        circumstances=(types.JOB_SUCCEEDED,),
        relation=Relation.SAME_JOB,
        window=Window(-DAY, 60 * DAY, lines_above=ANYWHERE, lines_below=ANYWHERE),
        outcome=Outcome.UNDOES,
    ),
    ContextRule(
        id="slurm.outlived-the-signal",
        about=_CANCEL_REQUEST,
        circumstances=(RAN_TO_ITS_END,),
        relation=Relation.SAME_JOB,
        window=Window(2 * MINUTE, 60 * DAY, lines_below=0),
        outcome=Outcome.UNDOES,
    ),
)
