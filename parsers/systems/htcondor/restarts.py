"""The lines with which HTCondor's long-lived daemons start and stop."""

from tracelens.parsers.failures.lifetimes import DAEMON_STARTED, DAEMON_STOPPED
from tracelens.parsers.signatures import Sample, Signature

_LONG_LIVED = "(?:MASTER|SCHEDD|STARTD|COLLECTOR|NEGOTIATOR)"

SIGNATURES = (
    Signature(
        id="htcondor.daemon-started",
        circumstance=DAEMON_STARTED,
        trigger=_LONG_LIVED + r"\) STARTING UP",
        pattern=rf"\*\* (?P<program>condor_\w+) \(CONDOR_{_LONG_LIVED}\) STARTING UP",
        formats=("htcondor",),
        about_writer=True,
        samples=[
            Sample(
                "06/30/23 10:00:00 (pid:4410) ** condor_schedd (CONDOR_SCHEDD) STARTING UP",
                program="condor_schedd",
                pid=4410,
            )
        ],
        near_misses=["06/30/23 10:00:00 (pid:4410) ** condor_starter (CONDOR_STARTER) STARTING UP"],
    ),
    # A master restarts by exec, and then writes no last line.
    Signature(
        id="htcondor.daemon-stopped",
        circumstance=DAEMON_STOPPED,
        trigger=_LONG_LIVED + r"\) (?:pid [0-9]+ )?EXITING|Doing exec\(|Restarting master",
        pattern=rf"_{_LONG_LIVED}\) (?:pid \d+ )?EXITING|Doing exec\(|Restarting master",
        formats=("htcondor",),
        about_writer=True,
        samples=[
            Sample(
                "06/30/23 10:00:00 (pid:4410) **** condor_schedd (condor_SCHEDD) pid 4410 EXITING WITH STATUS 0",
                pid=4410,
                program="condor_schedd",
            )
        ],
        near_misses=[
            "06/30/23 10:00:00 (pid:4410) **** condor_shadow (condor_SHADOW) pid 4410 EXITING WITH STATUS 100"
        ],
    ),
)
