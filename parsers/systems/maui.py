"""The Maui scheduler's log."""

from collections.abc import Iterator

from tracelens.parsers.failures import types
from tracelens.parsers.failures.endings import by_limit
from tracelens.parsers.failures.vocabulary import Confidence, Role
from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import LogFormat
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import JobIds, System
from tracelens.parsers.systems import batch

_JOB = lazy(r"(?:\b[Jj]ob(?: |\[)'? *|^M(?:PBS|RM)?Job[A-Z]\w+\()(\d{1,12}(?:\[\d+\])?)(?![\d:])")


def _jobs_in(message: str) -> Iterator[str]:
    return (match[1] for match in _JOB.finditer(message))


# The stamp is that of HTCondor 7.4, so it is the padded level or a call trace that tells the two apart.
LOG = LogFormat(
    name="maui",
    shared_stamps=(stamp_pattern(r"%m/%d %T\s"),),
    signature=lazy(r"\d (?:INFO: |ALERT: |(?:WARNING|ERROR):  |_*M[A-Z][A-Za-z]+\()|(?:WARNING|ERROR): .*job '\d"),
    daemon="maui",
    file_daemons={r"(?i:maui)[^/]*$": "maui"},
    samples={
        "07/04 01:02:03 ALERT:    job '  77' has invalid task layout": {"level": "warning", "jobs": ("77",)},
        "07/04 01:02:03 MJobStart(78)": {"time": "07-04T01:02:03", "jobs": ("78",), "level": "info"},
    },
)


_SIGNATURES = (
    Signature(
        id="maui.signal-received",
        scan=Scan.SIGNALS,
        trigger="received signal ",
        pattern=r"received signal {number}\.",
        formats=("maui",),
        signal_role=SignalRole.RECEIVED,
        about_writer=True,
        samples=[
            Sample(
                "07/04 01:02:03 INFO:     received signal 15.  shutting down server", signal="SIGTERM", program="maui"
            )
        ],
        near_misses=["07/04 01:02:03 INFO:     received service request"],
    ),
    Signature(
        id="maui.crash-mode",
        failure=types.CRASH,
        trigger="CRASH MODE",
        pattern=r"CRASH MODE: crash occurred",
        about_writer=True,
        samples=[
            Sample(
                "07/04 01:02:03 MSchedProcessJobs()\n07/04 01:02:03 CRASH MODE:  crash occurred on iteration 12",
                "maui died",
            )
        ],
        near_misses=["07/04 01:02:03 INFO:     CRASH MODE is off"],
    ),
    Signature(
        id="maui.resource-limit",
        table=by_limit,
        trigger="exceeds requested",
        pattern=r"job '?{job}'? exceeds requested (?P<limit>\w+) limit \((?P<reason>[^)]{1,40})\)",
        says="exceeded its {limit} limit ({reason})",
        advice="RESOURCELIMITPOLICY in maui.cfg decides what happens to such a job.",
        samples=[
            Sample(
                "INFO:     job 77 exceeds requested memory limit (900 > 512)",
                "job 77 exceeded its memory limit (900 > 512)",
                job="77",
            )
        ],
        near_misses=["INFO:     job 77 meets requested memory limit (500 < 512)"],
    ),
    Signature(
        id="maui.limit",
        table=by_limit,
        trigger="has exceeded",
        pattern=r"job '{job}' in state '\w+' has exceeded (?:its )?(?P<limit>\w+) (?:resource )?limit",
        says="exceeded its {limit} limit",
        samples=[
            Sample(
                "ALERT:    job '77' in state 'Running' has exceeded its wallclock limit",
                "job 77 exceeded its wallclock limit",
                job="77",
            )
        ],
        near_misses=["ALERT:    job '77' in state 'Running' has reached its reservation"],
    ),
    Signature(
        id="maui.cancelled",
        failure=types.KILLED,
        role=Role.WAY_OUT,
        trigger="successfully cancelled",
        pattern=r"job '{job}' successfully cancelled",
        says="was cancelled by Maui",
        samples=[
            Sample(
                "INFO:     job '77' successfully cancelled", "job 77 was cancelled by Maui; no line says why", job="77"
            )
        ],
        near_misses=["INFO:     job '77' successfully started"],
    ),
    Signature(
        id="maui.not-started",
        failure=batch.NOT_STARTED,
        role=Role.WAY_OUT,
        trigger=r"cannot be started: \(rc|cannot start job - RM failure",
        pattern=r"(?:job '{job}' cannot be started: \(rc: \d+ err|cannot start job - RM failure, rc: \d+, )"
        r"msg: '(?P<reason>[^'\n]{1,300})",
        advice="The MOM log of the node says why. Then run releasehold on the job.",
        samples=[
            Sample(
                "ERROR:    job '77' cannot be started: (rc: 15041  errmsg: 'Execution server rejected request')",
                "job 77 could not be started: Execution server rejected request; no line says why",
                job="77",
            )
        ],
        near_misses=["INFO:     job '77' cannot be started yet"],
    ),
    Signature(
        id="maui.node-down",
        failure=types.NODE_LOST,
        confidence=Confidence.LIKELY,
        trigger="to Down",
        pattern=r"node '{host}' changed states from \w+ to Down",
        says="went down",
        samples=[Sample("INFO:     node 'n4' changed states from Running to Down", "n4 went down", host="n4")],
        near_misses=["INFO:     node 'n4' changed states from Down to Idle"],
    ),
    Signature(
        id="maui.node-unseen",
        failure=types.NODE_LOST,
        confidence=Confidence.LIKELY,
        trigger="' not detected in",
        pattern=r"node '{host}' not detected in (?P<reason>[\d:]+)",
        says="was not seen for {reason}",
        samples=[Sample("ALERT:    node 'n4' not detected in 00:10:00", "n4 was not seen for 00:10:00", host="n4")],
        near_misses=["ALERT:    node 'n4' not configured"],
    ),
    Signature(
        id="maui.job-table-full",
        circumstance=types.HOST_TROUBLE,
        scan=Scan.NEARBY,
        trigger="job buffer is full",
        pattern=r"job buffer is full",
        says="Maui's job table was full",
        samples=[Sample("ERROR:    job buffer is full  (ignoring job '77')")],
        near_misses=["INFO:     job buffer is resized"],
    ),
)

SYSTEM = System(
    name="Maui",
    formats=(LOG,),
    signatures=_SIGNATURES,
    daemons="maui",
    job_ids=JobIds(in_message=_jobs_in, reported=lambda written: written.partition(".")[0]),
    folders="maui",
    signal_meanings={
        ("maui", "SIGTERM"): "Shuts Maui down cleanly.",
        ("maui", "SIGHUP"): "Makes Maui reload its configuration.",
    },
    controllers=frozenset({"maui"}),
)
