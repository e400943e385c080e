"""The lines with which the server and the MOMs of Torque and OpenPBS start and stop."""

from tracelens.parsers.failures.lifetimes import DAEMON_STARTED, DAEMON_STOPPED
from tracelens.parsers.signatures import Sample, Signature

SIGNATURES = (
    Signature(
        id="pbs.daemon-started",
        circumstance=DAEMON_STARTED,
        trigger="Server Ready, pid|(?:Mom|Server) pid = |;Is up",
        pattern=r"Server Ready, pid = |(?:Mom|Server) pid = \d+ ready|\bIs up$",
        formats=("pbs",),
        about_writer=True,
        samples=[Sample("06/30/2023 10:00:00;0002;pbs_mom;Svr;pbs_mom;Is up", program="pbs_mom")],
        near_misses=["06/30/2023 10:00:00;0002;pbs_mom;Svr;Log;Log opened"],
    ),
    Signature(
        id="pbs.daemon-stopped",
        circumstance=DAEMON_STOPPED,
        trigger="Server shutdown completed|Starting to shutdown|;Is down|caught signal 15|Will be restarting",
        pattern=r"Server shutdown completed|Starting to shutdown the server|\bIs down$|caught signal 15\b|Will be "
        r"restarting",
        formats=("pbs",),
        about_writer=True,
        samples=[Sample("06/30/2023 10:00:00;0002;pbs_mom;Svr;pbs_mom;Is down", program="pbs_mom")],
        near_misses=["06/30/2023 10:00:00;0002;pbs_mom;Svr;Log;Log closed"],
    ),
)
