"""The lines with which Grid Engine's daemons start and stop."""

from tracelens.parsers.failures.lifetimes import DAEMON_STARTED, DAEMON_STOPPED
from tracelens.parsers.signatures import Sample, Signature

SIGNATURES = (
    Signature(
        id="gridengine.daemon-started",
        circumstance=DAEMON_STARTED,
        trigger=r"\|I\|starting up ",
        pattern=r"^starting up (?:\S*GE\S* )?\d",
        formats=("gridengine",),
        about_writer=True,
        samples=[Sample("06/30/2023 10:00:00|  main|n1|I|starting up SGE 8.1.9 (lx-amd64)")],
        near_misses=["06/30/2023 10:00:00|  main|n1|I|starting up communication"],
    ),
    Signature(
        id="gridengine.daemon-stopped",
        circumstance=DAEMON_STOPPED,
        trigger="controlled shutdown",
        pattern=r"^controlled shutdown",
        formats=("gridengine",),
        about_writer=True,
        samples=[Sample("06/30/2023 10:00:00|  main|n1|I|controlled shutdown 8.1.9")],
        near_misses=["06/30/2023 10:00:00|  main|n1|W|no controlled shutdown"],
    ),
)
