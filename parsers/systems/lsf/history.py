"""What LSF's job report says of a job."""

import re

from tracelens.parsers.history import History, JobState, JobStep, JobWording, Witness


def _hosts(written: str) -> str:
    """From <4*n1> <4*n2>, one on each line."""
    return ",".join(dict.fromkeys(re.findall(r"<(?:\d+\*)?([\w.-]+)>", re.sub(r", in queue.*", "", written))))


_REPORT = JobWording(
    step=JobStep.ACCOUNTED,
    witness=Witness.ACCOUNTING,
    states={
        "Successfully": JobState.COMPLETED,
        "Done": JobState.COMPLETED,
        "Exited": JobState.FAILED,
        "RUNLIMIT": JobState.TIMEOUT,
        "DEADLINE": JobState.TIMEOUT,
        "MEMLIMIT": JobState.OUT_OF_MEMORY,
        "OWNER": JobState.CANCELLED,
        "ADMIN": JobState.CANCELLED,
        "PREEMPT": JobState.PREEMPTED,
    },
    hosts=_hosts,
    trigger="Subject: Job [0-9]",
    pattern=r"Subject: Job (?P<job>\d{1,12}(?:\[\d+\])?): <(?P<name>[^\n]{0,200}?)>"
    r"(?: in cluster <\S+>)? (?P<state>\w+)",
    is_printout=True,
    fields=(
        r"by user <(?P<user>[^>\s]+)>",
        r"executed on host\(s\) (?P<nodes>.*(?:\n[ \t]+<\S+>$)*)",
        r"^Started at (?P<start>.*)",
        r"^(?:Terminated at|Results reported (?:at|on)) (?P<end>.*)",
        r"^(?P<state>Successfully) completed\.",
        r"^Exited with exit code (?P<status>\d{1,3})",
        r"^Exited with signal termination: (?P<signal>\d{1,2})",
        r"^TERM_(?:FORCE_)?(?P<state>RUNLIMIT|DEADLINE|MEMLIMIT|OWNER|ADMIN|PREEMPT)",
    ),
)

HISTORY = History(system="LSF", wordings=(_REPORT,))
