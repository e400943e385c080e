"""What Slurm's daemons say about themselves and each other."""

from tracelens.parsers.failures import types
from tracelens.parsers.failures.causes import of_type
from tracelens.parsers.failures.rules import ContextRule, Relation, Window
from tracelens.parsers.failures.vocabulary import Blame, Circumstance, Confidence
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature
from tracelens.parsers.stamps import SECOND

CREDENTIAL_TIME = Circumstance("The time in a rejected credential.")


SIGNATURES = (
    Signature(
        id="slurm.stop-signal",
        scan=Scan.SIGNALS,
        trigger=r"SIGINT or SIGTERM",
        pattern=r"Terminate signal \(SIGINT or SIGTERM\) received",
        signal_role=SignalRole.RECEIVED,
        meaning="SIGINT or SIGTERM, the log does not say which: the daemon saves its state and shuts down cleanly.",
        about_writer=True,
        samples=[Sample("[2023-06-30T10:00:00] Terminate signal (SIGINT or SIGTERM) received")],
        near_misses=["[2023-06-30T10:00:00] Terminate signal SIGTERM received"],
    ),
    Signature(
        id="slurm.signal-received",
        scan=Scan.SIGNALS,
        trigger=r"(?:Terminate|Reconfigure|Logrotate) signal",
        pattern=r"(?:Terminate|Reconfigure|Logrotate) signal \(?{signal}\)? received",
        signal_role=SignalRole.RECEIVED,
        about_writer=True,
        samples=[Sample("[2023-06-30T10:00:00] Reconfigure signal (SIGHUP) received", signal="SIGHUP")],
        near_misses=["[2023-06-30T10:00:00] Terminate signal (SIGINT or SIGTERM) received"],
    ),
    Signature(
        id="slurm.signal-caught",
        scan=Scan.SIGNALS,
        trigger="Caught SIG",
        pattern=r"Caught {signal}\. ",
        signal_role=SignalRole.RECEIVED,
        about_writer=True,
        samples=[Sample("[2023-06-30T10:00:00] Caught SIGTERM. Shutting down.", signal="SIGTERM")],
        near_misses=["[2023-06-30T10:00:00] Caught signal 15"],
    ),
    Signature(
        id="slurm.fatal",
        failure=types.FATAL_ERROR,
        trigger="fatal: ",
        pattern=r"^fatal: (?P<reason>[^\n]{1,300})",
        formats=("slurm",),
        about_writer=True,
        blame=Blame.SYSTEM,
        says="stopped on its own fatal error: {reason}",
        samples=[
            Sample(
                "[2023-06-30T10:00:00] fatal: Unable to process configuration file",
                "a process stopped on its own fatal error: Unable to process configuration file",
            )
        ],
        near_misses=["[2023-06-30T10:00:00] error: this is not fatal: going on"],
    ),
    Signature(
        id="slurm.fatal-on-stderr",
        failure=types.FATAL_ERROR,
        trigger="fatal: ",
        pattern=r"^(?P<program>slurm[a-z]+|srun)(?:-\S+|\[{pid}\])?: fatal: (?P<reason>[^\n]{1,300})",
        says="stopped on its own fatal error: {reason}",
        samples=[
            Sample(
                "slurmd: fatal: Unable to determine this slurmd's NodeName",
                "slurmd stopped on its own fatal error: Unable to determine this slurmd's NodeName",
            )
        ],
        near_misses=["git: fatal: not a repository"],
    ),
    Signature(
        id="slurm.assertion",
        failure=types.FATAL_ERROR,
        trigger=r"\(\): Assertion \(",
        pattern=r"\w+\(\): (?P<reason>Assertion \([^\n]{1,200}\) failed)",
        about_writer=True,
        says="stopped on its own check: {reason}",
        samples=[
            Sample(
                "[2023-06-30T10:00:00] error: job_mgr.c:90: purge(): Assertion (job) failed.",
                "a process stopped on its own check: Assertion (job) failed",
            )
        ],
        near_misses=["[2023-06-30T10:00:00] error: purge(): Assertion skipped"],
    ),
    Signature(
        id="slurm.credential-from-future",
        failure=types.CLOCK_SKEW,
        trigger="Rewound credential",
        pattern=r"Rewound credential",
        says="rejected a credential that was made in its future[ (the clocks are {clock_gap} apart)]",
        samples=[
            Sample(
                "error: Munge decode failed: Rewound credential",
                "a node rejected a credential that was made in its future",
            )
        ],
        near_misses=["error: Munge decode failed: Invalid credential"],
    ),
    Signature(
        id="slurm.clocks-out-of-sync",
        failure=types.CLOCK_SKEW,
        confidence=Confidence.LIKELY,
        trigger="out of sync clocks",
        pattern=r"Check for out of sync clocks",
        says="rejected a credential from a host with another time[ (the clocks are {clock_gap} apart)]",
        samples=[
            Sample("error: Check for out of sync clocks", "a node rejected a credential from a host with another time")
        ],
        near_misses=["error: Check the credential"],
    ),
    Signature(
        id="slurm.credential-expired",
        failure=types.CLOCK_SKEW,
        confidence=Confidence.LIKELY,  # or the message waited for longer than MUNGE's time to live
        trigger="decode failed: Expired cred",
        pattern=r"Munge decode failed: Expired credential",
        says="rejected a MUNGE credential as expired[ (the clocks are {clock_gap} apart)]",
        samples=[
            Sample("error: Munge decode failed: Expired credential", "a node rejected a MUNGE credential as expired")
        ],
        near_misses=["error: Munge decode failed: Invalid credential"],
    ),
    Signature(
        id="slurm.credential-time",
        circumstance=CREDENTIAL_TIME,
        trigger="ENCODED: ",
        pattern=r"ENCODED: (?P<other_clock>\w{3} \w{3} \d+ [\d:]+ \d{4})",
        says="The sender's clock showed {other_clock}.",
        samples=[
            Sample(
                "[2023-06-30T10:00:00] ENCODED: Fri Jun 30 10:09:00 2023",
                other_clock="Fri Jun 30 10:09:00 2023",
                clock_gap="9 min",
            )
        ],
        near_misses=["DECODED: Fri Jun 30 10:09:00 2023"],
    ),
)

CONTEXT_RULES = (
    ContextRule(
        id="slurm.senders-clock",
        about=of_type(types.CLOCK_SKEW),
        circumstances=(CREDENTIAL_TIME,),
        relation=Relation.SAME_HOST,
        window=Window(-SECOND, SECOND, lines_above=5, lines_below=5),
    ),
)
