"""The types of everyday failure that HTCondor, PBS, Grid Engine and LSF have in common."""

import re
from dataclasses import replace

from tracelens.parsers.failures import types
from tracelens.parsers.failures.rules import CauseRule, Failures, Relation, Window
from tracelens.parsers.failures.vocabulary import Blame, Confidence, Entity, FailureType, Verdict
from tracelens.parsers.signatures import Match
from tracelens.parsers.stamps import SECOND
from tracelens.parsers.system import System

_FREE_SPACE = "Check df and the user's quota for that folder."
_NO_SPACE = r"No space left|Disk quota exceeded"
_AUTOMATIC_NOTE = r"(?i)\bNHC\b|health.?check|\bhook\b|^ERROR\b|^node down"

NO_SPACE_TO_START = replace(
    types.LAUNCH_FAILURE, variety_of=types.LAUNCH_FAILURE, kind="storage-fault", blame=Blame.SYSTEM, advice=_FREE_SPACE
)
# The scheduler says that the job never ran, and not whose fault that is.
NOT_STARTED = replace(types.LAUNCH_FAILURE, blame=None, variety_of=types.LAUNCH_FAILURE)
SUBMISSION_REFUSED = replace(
    types.LAUNCH_FAILURE, subject="a submission", says="was refused: {reason}", has_one_reason=True
)
# These two come after the job's own end, and so do not explain it.
OUTPUT_NOT_DELIVERED = FailureType(
    kind="job-failed",
    severity=31,
    entity=Entity.JOB,
    says="ran, but its output was not delivered[: {reason}]",
    is_fatal=False,
)
EPILOG_FAILED = FailureType(
    kind="job-failed",
    severity=31,
    entity=Entity.JOB,
    blame=Blame.SYSTEM,
    says="ran, but its epilog failed[: {reason}]",
    is_fatal=False,
    advice="Run the epilog by hand[ on {host}].",
)
NO_SPACE_FOR_OUTPUT = replace(
    OUTPUT_NOT_DELIVERED,
    variety_of=OUTPUT_NOT_DELIVERED,
    kind="storage-fault",
    severity=types.STORAGE_FAULT.severity,
    blame=Blame.SYSTEM,
    advice=_FREE_SPACE,
)
REFUSAL = replace(types.MISCONFIGURATION, subject="{writer}[ on {host}]", says="refused a peer[: {reason}]")
NO_CONTACT = replace(
    types.MISCONFIGURATION,
    subject="a client",
    says="could not reach the scheduler[: {reason}]",
    unknown="Whether the daemon is down, or its name or port is wrong or blocked.",
)
CUT_OFF = replace(NO_CONTACT, subject="{writer}[ on {host}]")
DAEMON_NOT_STARTED = replace(
    types.FATAL_ERROR, variety_of=types.FATAL_ERROR, blame=Blame.SYSTEM, says="could not start: {reason}"
)
# A listing shows the state, and not who set it.
OUT_OF_SERVICE = replace(types.NODE_DRAINED, variety_of=types.NODE_DRAINED, blame=None)

SYSTEM = System(
    name="batch systems",
    cause_rules=(
        # A workflow tool prints the refusal above its own traceback, or within it.
        CauseRule(
            id="error-on-a-refused-submission",
            cause=Failures(types=(SUBMISSION_REFUSED,)),
            effect=Failures(types=(types.FATAL_ERROR,), excluding=(DAEMON_NOT_STARTED,)),
            relation=Relation.SAME_JOB,
            window=Window(-2 * SECOND, 30 * SECOND, lines_above=40, lines_below=40),
            confidence=Confidence.LIKELY,
            because="The program that submitted the job then stopped.",
        ),
    ),
)


def tells_of_no_space(match: Match) -> bool:
    return re.search(_NO_SPACE, " ".join(match.lines.split())) is not None


def by_start_error(match: Match) -> Verdict:
    """For a line that says why a job did not start."""
    return Verdict(failure=NO_SPACE_TO_START if tells_of_no_space(match) else types.LAUNCH_FAILURE)


def by_delivery_error(match: Match) -> Verdict:
    return Verdict(failure=NO_SPACE_FOR_OUTPUT if tells_of_no_space(match) else OUTPUT_NOT_DELIVERED)


def blame_of_note(note: str | None) -> Blame | None:
    """For the comment on a node that is out of service, which is a health check's or a person's own words."""
    if not note:
        return None
    return Blame.SYSTEM if re.search(_AUTOMATIC_NOTE, note) else Blame.PERSON
