"""How a job ended, in one line."""

import re
from collections.abc import Mapping, Sequence

from tracelens.diagnosis.explaining import titles
from tracelens.diagnosis.failures import ROLE_ORDER
from tracelens.diagnosis.history.accounts import Account
from tracelens.diagnosis.incidents import Incident
from tracelens.parsers.failures.vocabulary import Confidence, Entity, Role
from tracelens.parsers.history import STATE_WORDS, UNFINISHED, JobState, job_state_after
from tracelens.parsers.stamps import MINUTE


def deciding_incident(incidents: Sequence[Incident], last_start: int | None) -> Incident | None:
    """One of its last attempt goes before one of an earlier attempt."""

    def rank(incident: Incident) -> tuple[object, ...]:
        is_earlier = last_start is not None and (incident.instant or last_start) < last_start - MINUTE
        is_doubtful = incident.confidence is Confidence.POSSIBLE
        is_harmless = job_state_after(incident.type) is None
        return is_earlier, is_doubtful, is_harmless, ROLE_ORDER[incident.root.role], -incident.type.severity

    return min(incidents, key=rank, default=None)


def final_state(account: Account, incident: Incident | None) -> JobState | None:
    """The scheduler's word stands. An incident says which sort of kill it was, or stands in for a missing record."""
    if incident is None or incident.confidence is Confidence.POSSIBLE or account.is_stated:
        return account.state
    ending = account.ending
    was_killed = ending is not None and (ending.signal_number is not None or (ending.exit_code or 0) < 0)
    is_stopped = account.state is JobState.RUNNING and incident.type.entity is Entity.JOB and not account.requeues
    if account.state is None or is_stopped or (account.state is JobState.FAILED and was_killed):
        return job_state_after(incident.type) or account.state
    return account.state


def _of_incident(incident: Incident) -> str:
    if incident.type.entity is Entity.NODE or incident.root.is_a_daemons or incident.type.subject:
        words = titles.title_of_effect(incident)
    elif incident.program:
        words = f"{incident.program} {titles.what_happened(incident)}"
    else:
        words = titles.what_happened(incident)
    return f"possibly: {words}" if incident.confidence is Confidence.POSSIBLE else words


def _of_records(state: JobState | None, account: Account, exit_code: int | None, signal: str | None) -> str:
    words = STATE_WORDS[state]
    if state is JobState.FAILED and exit_code:
        words += f" with exit code {exit_code}"
    elif state is JobState.FAILED and signal:
        words = f"was ended by {signal}"
    elif state is JobState.FAILED and account.ending and account.ending.exit_code is None:
        words += f" ({account.ending.explanation.rstrip('.')})"
    elif state is JobState.PENDING and account.requeues:
        words = f"was requeued, and {words}"
    if account.by:
        words += f" by uid {account.by}" if account.by.isdigit() else f" by {account.by}"
    return f"{words}: {account.reason}" if account.reason else words


def verdict(
    state: JobState | None,
    account: Account,
    incident: Incident | None,
    ending: tuple[int | None, str | None],
    attempts: int | None,
    names: Mapping[str, str],
) -> str:
    """`ending` is the exit code and the signal, and `names` gives a uid's user."""
    words = _of_records(state, account, *ending)
    is_retried = attempts is not None and attempts > 1
    if is_retried and state not in UNFINISHED:
        retry = f" on attempt {attempts}, after a requeue" if state is JobState.COMPLETED else f" (attempt {attempts})"
    else:
        retry = ""
    if incident is None:
        words += retry
    elif state is JobState.COMPLETED:
        words += f"{retry}: {_of_incident(incident)}" if retry else f", although: {_of_incident(incident)}"
    elif state is None or _tells_the_end(incident, state, account):
        words = _of_incident(incident) + retry
    else:
        words += f"{retry}; {_of_incident(incident)}"
    return re.sub(r"\buid (\d+)", lambda found: names.get(found[1], found[0]), " ".join(words.split()))


def _tells_the_end(incident: Incident, state: JobState, account: Account) -> bool:
    if state is JobState.HELD:
        return incident.type.entity is Entity.JOB and incident.root.role is Role.REASON
    if state is JobState.CANCELLED and account.by:
        return job_state_after(incident.type) is state and incident.root.role is Role.REASON and incident.type.is_sent
    if state is JobState.FAILED:
        return job_state_after(incident.type) is not JobState.CANCELLED
    return job_state_after(incident.type) is state
