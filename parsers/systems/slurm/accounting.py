"""Slurm's own records of jobs: sacct, jobcomp, scontrol show job and seff."""

from tracelens.parsers.failures import types
from tracelens.parsers.printouts import Printout
from tracelens.parsers.signatures import Sample, Scan, Signature, Use
from tracelens.parsers.systems.slurm.formats import SACCT_ROW, STATES
from tracelens.parsers.systems.slurm.statuses import by_terminating_signal, terminating_signal

# scontrol show job, and seff.
JOB_PRINTOUT = Printout(
    r"^(?:JobId=|Job ID: )(?P<job>\d+)",
    (
        r"\bEndTime=(?P<when>\S+)",
        r"^ *NodeList=(?P<host>[\w.-]+)(?=\s)",
        r"(?:UserId=|^User/Group: )(?P<owner>[\w.-]+)",
        r"\bJobName=(?P<job_name>\S+)",
    ),
)
JOB_STATE = r"(?:\bJobState=|^State: )"


SIGNATURES = (
    Signature(
        id="slurm.accounted-timeout",
        failure=types.TIME_LIMIT,
        trigger="[ |]TIMEOUT",
        pattern=f"^{SACCT_ROW}" + r"[^\n]*?[ |]TIMEOUT\b",
        samples=[Sample("43  sim  TIMEOUT  0:0", "job 43 ran past its time limit", job="43")],
        near_misses=["43  sim  COMPLETED  0:0"],
    ),
    Signature(
        id="slurm.accounted-oom",
        failure=types.OUT_OF_MEMORY,
        trigger="[ |]OUT_OF_ME",
        pattern=f"^{SACCT_ROW}" + r"[^\n]*?[ |]OUT_OF_ME",
        says="ended with an OOM kill",
        samples=[Sample("43|sim|OUT_OF_MEMORY|0:125", "job 43 ended with an OOM kill", job="43")],
        near_misses=["43|sim|FAILED|1:0"],
    ),
    Signature(
        id="slurm.accounted-node-failure",
        failure=types.NODE_LOST,
        trigger="[ |]NODE_FAIL",
        pattern=f"^{SACCT_ROW}" + r"[^\n]*?[ |]NODE_FAIL\b",
        says="failed under job {job}",
        samples=[Sample("43  sim  NODE_FAIL  1:0", "a node failed under job 43", job="43")],
        near_misses=["43  sim  FAILED  1:0"],
    ),
    Signature(
        id="slurm.accounted-cancel",
        failure=types.CANCEL_REQUEST,
        trigger=r"CANCELLED(?: by|\+)",
        pattern=f"^{SACCT_ROW}" + r"[^\n]*?[ |]CANCELLED(?: by (?P<user>\d+)|\+)",
        says="was cancelled[ by {user:uid}]",
        samples=[Sample("43|sim|CANCELLED by 1000|0:0", "job 43 was cancelled by uid 1000", job="43")],
        near_misses=["43.batch|batch|CANCELLED|0:15"],
    ),
    Signature(
        id="slurm.accounted-signal",
        table=by_terminating_signal,
        trigger="[ |=]0:[1-9][0-9]{0,2}(?:[ |\\r]|$)",
        is_in_tables=True,
        pattern=rf"^{SACCT_ROW}(?=[^\n]*[ |](?:{STATES}))[^\n]*?[ |]0:(?P<status>[1-9]\d{{0,2}})(?![^\s|])",
        status=terminating_signal,
        may_be_cleanup=True,
        samples=[
            Sample(
                "43.0          sim   CANCELLED     0:11", "job 43 died of SIGSEGV", step="0", signal="SIGSEGV", job="43"
            )
        ],
        near_misses=["43.0  sim  FAILED  1:0"],
    ),
    Signature(
        id="slurm.accounted-success",
        circumstance=types.JOB_FINISHED,
        scan=Scan.JOB,
        trigger="[ |]COMPLETED",
        pattern=r"^(?P<job>\d+(?:_\d+)?)[ |][^\n]*?\bCOMPLETED",
        samples=[Sample("43  sim  COMPLETED  0:0", job="43")],
        near_misses=["43.extern  extern  COMPLETED  0:0"],
    ),
    Signature(
        id="slurm.shown-timeout",
        failure=types.TIME_LIMIT,
        trigger="State(?:=|: )TIMEOUT",
        pattern=JOB_STATE + "TIMEOUT",
        printout=JOB_PRINTOUT,
        samples=[Sample("JobState=TIMEOUT Reason=TimeLimit", "a job ran past its time limit")],
        near_misses=["JobState=RUNNING Reason=None"],
    ),
    Signature(
        id="slurm.shown-oom",
        failure=types.OUT_OF_MEMORY,
        trigger="State(?:=|: )OUT_OF_ME",
        pattern=JOB_STATE + "OUT_OF_MEMORY",
        printout=JOB_PRINTOUT,
        says="ended with an OOM kill",
        samples=[Sample("State: OUT_OF_MEMORY (exit code 0)", "a process ended with an OOM kill")],
        near_misses=["State: FAILED (exit code 1)"],
    ),
    Signature(
        id="slurm.shown-node-failure",
        failure=types.NODE_LOST,
        trigger="State(?:=|: )NODE_FAIL",
        pattern=JOB_STATE + "NODE_FAIL",
        printout=JOB_PRINTOUT,
        says="failed under its job[ {job}]",
        samples=[Sample("JobState=NODE_FAIL Reason=NodeDown", "a node failed under its job")],
        near_misses=["JobState=FAILED Reason=NonZeroExitCode"],
    ),
    Signature(
        id="slurm.completion-record",
        use=Use.JOB_FACTS,
        scan=Scan.JOB,
        trigger=" UserId=",
        pattern=r"^JobId={job} UserId={owner}\(\d+\) \S+ Name=(?P<job_name>\S+)(?:[^\n]*? NodeList={nodes})?",
        samples=[
            Sample(
                "JobId=43 UserId=u1(1000) GroupId=g1(100) Name=sim JobState=FAILED NodeList=n[1-2] NodeCnt=2",
                owner="u1",
                job_name="sim",
                nodes="n[1-2]",
                job="43",
            )
        ],
        near_misses=["JobId=43 JobName=sim"],
    ),
)
