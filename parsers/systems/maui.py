"""The Maui scheduler's log."""

from collections.abc import Iterator

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import LogFormat, System
from tracelens.parsers.signatures import Confidence, Kind, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern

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

# fmt: off
_RULES = (
    Signature(Kind.SIGNALLED, "received signal ", r"received signal {number}\.",
         "INFO:     received signal 15.  shutting down server",
         role=SignalRole.RECEIVED, about_writer=True, scan=Scan.SIGNALS, formats=("maui",)),
    Signature(Kind.CRASHED, "CRASH MODE", r"CRASH MODE: crash occurred", "CRASH MODE:  crash occurred on iteration 12",
         about_writer=True),

    Signature(Kind.LIMIT_HIT, "exceeds requested",
         r"job '?{job}'? exceeds requested (?P<limit>\w+) limit \((?P<detail>[^)]{1,40})\)",
         "INFO:     job 77 exceeds requested memory limit (900 > 512)", says="exceeded its {limit} limit ({detail})",
         advice="RESOURCELIMITPOLICY in maui.cfg decides what happens to such a job."),
    Signature(Kind.LIMIT_HIT, "has exceeded",
         r"job '{job}' in state '\w+' has exceeded (?:its )?(?P<limit>\w+) (?:resource )?limit",
         "ALERT:    job '77' in state 'Running' has exceeded its wallclock limit", says="exceeded its {limit} limit"),
    Signature(Kind.KILLED, "successfully cancelled", r"job '{job}' successfully cancelled",
         "INFO:     job '77' successfully cancelled", says="was cancelled by Maui"),
    Signature(Kind.NODE_LOST, "to Down", r"node '{host}' changed states from \w+ to Down",
         "INFO:     node 'n4' changed states from Running to Down", says="went down", confidence=Confidence.LIKELY),
    Signature(Kind.NODE_LOST, "' not detected in", r"node '{host}' not detected in (?P<detail>[\d:]+)",
         "ALERT:    node 'n4' not detected in 00:10:00", says="was not seen for {detail}",
         confidence=Confidence.LIKELY),
    Signature(Kind.HOST_TROUBLE, "job buffer is full", r"job buffer is full",
         "ERROR:    job buffer is full  (ignoring job '77')", scan=Scan.NEARBY, says="Maui's job table was full"),
)
# fmt: on

SYSTEM = System(
    name="Maui",
    formats=(LOG,),
    signatures=_RULES,
    daemons="maui",
    jobs_in=_jobs_in,
    job_id=lambda written: written.partition(".")[0],
    signal_meanings={
        ("maui", "SIGTERM"): "Shuts Maui down cleanly.",
        ("maui", "SIGHUP"): "Makes Maui reload its configuration.",
    },
    controllers=frozenset({"maui"}),
)
