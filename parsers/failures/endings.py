"""Tables for signatures in which a signal, a status or the name of a limit decides what the line shows."""

import re
from dataclasses import replace
from functools import cache

from tracelens.parsers.failures import types
from tracelens.parsers.failures.vocabulary import Blame, Confidence, Role, Verdict
from tracelens.parsers.signals import FAULTS
from tracelens.parsers.signatures import Match, SignalRole

_DETAIL = Verdict(circumstance=types.DETAIL, role=Role.CONTEXT)
_LIMIT_SIGNALS = {"SIGXCPU": "passed its limit on CPU time", "SIGXFSZ": "passed its limit on file size"}
_FROM_EXIT_CODE = "ended with exit code {exit_code}, which stands for {signal}"
_OF_A_SHELL = {
    126: "failed with exit code 126, which a shell gives for a command that it cannot run",
    127: "failed with exit code 127, which stands for a command or library that was not found",
}
OTHER_CPU = "Compare the CPU of this node with the one that the program was built for."


def by_fatal_signal(match: Match) -> Verdict | None:
    """For a line that a process, or the one who watched it, prints only when a signal ends it."""
    if match.signal is None or match.signal.name in match.signature.routine_signals:
        return None
    verdict = _of_signal(match.signal.name, bool(match.sender))
    if match.exit_code:
        # A program may exit with 139 for reasons of its own.
        return replace(verdict, role=Role.WAY_OUT, confidence=Confidence.LIKELY, says=_FROM_EXIT_CODE)
    return verdict


@cache
def _of_signal(name: str | None, has_sender: bool) -> Verdict:
    if name in _LIMIT_SIGNALS:
        return Verdict(failure=types.LIMIT_EXCEEDED, says=_LIMIT_SIGNALS[name] + " ({signal})")
    if name not in FAULTS:
        return Verdict(failure=types.KILL_SIGNAL, role=Role.WAY_OUT)
    if name == "SIGABRT":
        return Verdict(failure=types.CRASH, role=Role.WAY_OUT, says="aborted (SIGABRT)")
    if has_sender:
        return Verdict(failure=types.CRASH, says="died of {signal}, sent to it by pid {sender}", blame=Blame.SYSTEM)
    if name == "SIGILL":
        return Verdict(failure=types.CRASH, advice=OTHER_CPU)
    return Verdict(failure=types.CRASH)


def by_signal(match: Match) -> Verdict | None:
    """A signal that is only sent or received need not end anything."""
    if match.signal is None:
        return None
    if match.signal_role is SignalRole.DIED:
        return by_fatal_signal(match)
    # Some runtimes catch SIGSEGV in the normal course of things, which a trace of the writer itself shows as well.
    is_fault = match.signal.name in FAULTS - {"SIGTRAP"} and not match.signature.about_writer
    if match.signal_role is SignalRole.RECEIVED and is_fault:
        return by_fatal_signal(match)
    return _DETAIL


def by_job_ending(match: Match) -> Verdict | None:
    """For the status of a job or of one of its tasks."""
    if match.signal is None and match.is_failure:
        return _job_failed(_OF_A_SHELL.get(match.exit_code or 0))
    return by_signal(match)


@cache
def _job_failed(says: str | None) -> Verdict:
    return Verdict(failure=types.JOB_FAILED, role=Role.WAY_OUT, says=says)


def by_daemon_ending(match: Match) -> Verdict | None:
    """For the status of a process that may be a daemon."""
    if match.signal is None and match.is_failure:
        return Verdict(failure=types.DAEMON_EXIT, role=Role.WAY_OUT, daemons_only=True)
    return by_signal(match)


def by_limit(match: Match) -> Verdict:
    """For a pattern whose group `limit` has the scheduler's name for the limit."""
    limit = match.values.get("limit", "")
    if re.search("(?i)wall|^run|_rt$|duration", limit):
        return Verdict(failure=types.TIME_LIMIT)
    if re.search("(?i)mem|rss|swap", limit):
        return Verdict(failure=types.MEMORY_LIMIT)
    return Verdict(failure=types.LIMIT_EXCEEDED)
