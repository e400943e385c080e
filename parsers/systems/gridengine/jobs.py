"""What Grid Engine says when a job passes a limit, is deleted or ends, and when a host is lost."""

from tracelens.parsers.failures import types
from tracelens.parsers.failures.endings import by_job_ending, by_limit, by_signal
from tracelens.parsers.failures.vocabulary import Confidence
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature
from tracelens.parsers.statuses import shell_status, wait_status
from tracelens.parsers.systems.gridengine.formats import ACCOUNTED, JOB_PRINTOUT

SIGNATURES = (
    Signature(
        id="gridengine.wallclock-limit",
        failure=types.TIME_LIMIT,
        trigger="exceeded hard wallclock",
        pattern=r"job {job} exceeded hard wallclock time",
        says="ran past its h_rt limit",
        advice="Ask for more with qsub -l h_rt=...",
        samples=[
            Sample(
                "job 77.1 exceeded hard wallclock time - initiate terminate method",
                "job 77.1 ran past its h_rt limit",
                job="77.1",
            )
        ],
        near_misses=["job 77.1 exceeded soft wallclock time - initiate soft notify method"],
    ),
    Signature(
        id="gridengine.hard-limit",
        table=by_limit,
        trigger="hard limit ",
        pattern=r"job {job} exceeds (?:job|queue) (?:master )?hard limit "
        r'"(?P<limit>\w+)"(?:[^(\n]*\((?P<reason>[^)]+)\))?',
        says="exceeded its {limit} limit[ ({reason})]",
        advice="Ask for more with qsub -l {limit}=...",
        samples=[
            Sample(
                'job 77 exceeds job hard limit "h_vmem" of queue "q@n1" (9.0 > limit:8.0) - sending SIGKILL',
                "job 77 exceeded its h_vmem limit (9.0 > limit:8.0)",
                job="77",
            )
        ],
        near_misses=['job 77 exceeds job soft limit "s_vmem" of queue "q@n1"'],
    ),
    Signature(
        id="gridengine.limit-enforced",
        failure=types.LIMIT_EXCEEDED,
        trigger="qmaster enforced",
        pattern=r"(?:on host {host} )?qmaster enforced h_rt",
        printout=JOB_PRINTOUT,
        says="was ended at its h_rt, h_cpu or h_vmem limit",
        samples=[
            Sample(
                "failed 37 : qmaster enforced h_rt, h_cpu, or h_vmem limit",
                "a job was ended at its h_rt, h_cpu or h_vmem limit",
            )
        ],
        near_misses=["failed 100 : assumedly after job"],
    ),
    Signature(
        id="gridengine.deleted",
        failure=types.CANCEL_REQUEST,
        confidence=Confidence.LIKELY,
        trigger="for deletion|has deleted job",
        pattern=r"{user} has (?:registered the job(?:-array task)?|deleted job) {job}",
        says="was deleted by {user}",
        samples=[Sample("u1 has registered the job 77 for deletion", "job 77 was deleted by u1", job="77")],
        near_misses=["u1 has registered the job 77 for execution"],
    ),
    Signature(
        id="gridengine.job-signal",
        table=by_signal,
        trigger="died through signal",
        pattern=r"(?:failed on host {host} [^\n]{0,200}?)?job {job} died through signal {signal} \({number}\)",
        signal_role=SignalRole.DIED,
        samples=[
            Sample(
                "job 77.1 failed on host n1 assumedly after job because: job 77.1 died through signal SEGV (11)",
                "job 77.1 on n1 died of SIGSEGV",
                host="n1",
                signal="SIGSEGV",
                job="77.1",
            )
        ],
        near_misses=["job 77.1 finished on host n1"],
    ),
    Signature(
        id="gridengine.shepherd-wait",
        table=by_signal,
        trigger=r"wait3 returned [0-9]+ \(status: [1-9]",
        pattern=r"wait3 returned {pid} \(status: {status};",
        status=wait_status,
        samples=[
            Sample(
                "wait3 returned 901 (status: 9; WIFSIGNALED: 1,  WIFEXITED: 0, WEXITSTATUS: 0)",
                "process 901 was ended by SIGKILL; no line says why",
                pid=901,
                signal="SIGKILL",
            )
        ],
        near_misses=["wait3 returned -1"],
    ),
    Signature(
        id="gridengine.accounted-signal",
        table=by_job_ending,
        trigger=":1[0-9]{9,12}:[0-9]{1,3}:[1-9][0-9]{0,2}:",
        is_in_tables=True,
        pattern="^" + ACCOUNTED + r"\d+:\d+:{status}:",
        status=shell_status,
        samples=[
            Sample(
                "all.q:n1:staff:u1:run.sh:77:sge:0:1699999000:1699999100:1700000000:100:137:900",
                "job 77 on n1 ended with exit code 137, which stands for SIGKILL; no line says why",
                host="n1",
                signal="SIGKILL",
                job="77",
            )
        ],
        near_misses=["all.q:n1:staff:u1:run.sh:77"],
    ),
    Signature(
        id="gridengine.shown-signal",
        table=by_job_ending,
        trigger="^ *exit_status +[1-9]|Exit Status +=  ?[1-9]",
        pattern=r"^ ?(?:exit_status|Exit Status =) {status}",
        printout=JOB_PRINTOUT,
        status=shell_status,
        samples=[
            Sample(
                "exit_status  137",
                "a process ended with exit code 137, which stands for SIGKILL; no line says why",
                signal="SIGKILL",
            )
        ],
        near_misses=["exit_status  unknown"],
    ),
    Signature(
        id="gridengine.signal-delivered",
        scan=Scan.SIGNALS,
        trigger="SIGNAL jid",
        pattern=r"SIGNAL jid: \d+ jatask: \d+ signal: {signal}",
        signal_role=SignalRole.SENT,
        samples=[Sample("SIGNAL jid: 77 jatask: 1 signal: KILL", signal="SIGKILL")],
        near_misses=["SIGNAL jid: 77"],
    ),
    Signature(
        id="gridengine.limit-signal",
        table=by_signal,
        trigger="- sending SIG",
        pattern=r"\) - sending {signal}",
        signal_role=SignalRole.SENT,
        samples=[
            Sample(
                'job 77 exceeds job soft limit "s_vmem" of queue "q@n1" (9.0 > limit:8.0) - sending SIGXCPU',
                signal="SIGXCPU",
            )
        ],
        near_misses=['job 77 exceeds job soft limit "s_vmem"'],
    ),
    Signature(
        id="gridengine.shepherd-signal",
        scan=Scan.SIGNALS,
        trigger="now sending signal",
        pattern=r"now sending signal {signal} to pid -?{pid}",
        signal_role=SignalRole.SENT,
        samples=[Sample("now sending signal KILL to pid -901", pid=901, signal="SIGKILL")],
        near_misses=["now sending mail"],
    ),
    Signature(
        id="gridengine.host-unheard",
        failure=types.NODE_LOST,
        trigger="unheard timeout",
        pattern=r'unheard timeout for target "execd" on host "{host}"',
        says="was not heard from for too long",
        samples=[
            Sample(
                'got max. unheard timeout for target "execd" on host "n4", can\'t deliver job "77"',
                "n4 was not heard from for too long",
                host="n4",
            )
        ],
        near_misses=["commlib error: got read error"],
    ),
    Signature(
        id="gridengine.critical",
        failure=types.FATAL_ERROR,
        confidence=Confidence.LIKELY,
        trigger=r"\|C\|",
        pattern=r"\A(?P<reason>[^\n]{1,200})",
        formats=("gridengine",),
        about_writer=True,
        says="logged a critical error: {reason}",
        samples=[
            Sample(
                "07/04/2012 01:02:03|  main|n1|C|cannot open the spool",
                "a process on n1 logged a critical error: cannot open the spool",
            )
        ],
        near_misses=["07/04/2012 01:02:03;0008;pbs_mom;Job;77.srv;cannot open the spool"],
    ),
)
