"""What shows that a long-lived daemon started or stopped, and what follows from a start with no stop."""

from dataclasses import replace

from tracelens.parsers.failures import types
from tracelens.parsers.failures.rules import ContextRule, Failures, Relation, RestartRule, Window
from tracelens.parsers.failures.vocabulary import Circumstance, Entity
from tracelens.parsers.signatures import Signature
from tracelens.parsers.stamps import DAY, MINUTE, SECOND

DAEMON_STARTED = Circumstance("A long-lived daemon started.")
DAEMON_STOPPED = Circumstance("A long-lived daemon was told to stop, or stopped in good order.")
HANDED_OVER = Circumstance("A daemon's earlier run gave way to the one that has just started.")

RESTART_RULE = RestartRule(
    becomes=replace(types.UNCLEAN_RESTART, says=types.UNCLEAN_RESTART.says + "[, {silence} after its last record]"),
    started=DAEMON_STARTED,
    stopped=DAEMON_STOPPED,
    handed_over=HANDED_OVER,
    deaths=Failures(entity=Entity.PROCESS),
    outages=Failures(entity=Entity.NODE, fatal=True),
    start_up=10 * SECOND,
    return_says="{program} was started again[ after {gap}].",
    outage_delay=2 * MINUTE,
    last_record=Signature(
        id="last-record",
        circumstance=Circumstance("The last record of a daemon's earlier run."),
        says="The earlier run wrote this last.",
        samples=(),
        near_misses=(),
    ),
    note=ContextRule(
        id="started-again",
        about=Failures(),
        circumstances=(DAEMON_STARTED,),
        relation=Relation.SAME_HOST,
        window=Window(0, 60 * DAY),
    ),
)
