"""What a line of context does to a failure under every scheduler: it undoes it, casts doubt on it or adds to it."""

from tracelens.parsers.failures import types
from tracelens.parsers.failures.causes import of_type
from tracelens.parsers.failures.rules import (
    ANYWHERE,
    ContextRule,
    Failures,
    Outcome,
    Relation,
    Window,
)
from tracelens.parsers.failures.vocabulary import Confidence, Entity
from tracelens.parsers.stamps import DAY, MINUTE, SECOND

_CLEANUP_KILLS = Failures(types=(types.KILLED, types.KILL_SIGNAL), may_be_cleanup=True)
_JUST_BEFORE = Window(-15 * MINUTE, SECOND, lines_above=300, lines_below=0)
CONTEXT_RULES = (
    ContextRule(
        id="cleaning-up",
        about=_CLEANUP_KILLS,
        circumstances=(types.JOB_FINISHED,),
        relation=Relation.SAME_JOB,
        window=Window(-10 * MINUTE, -1, lines_above=300, lines_below=0),
        outcome=Outcome.UNDOES,
    ),
    ContextRule(
        id="ended-well-regardless",
        about=_CLEANUP_KILLS,
        circumstances=(types.JOB_SUCCEEDED,),
        relation=Relation.SAME_JOB,
        window=Window(-10 * MINUTE, 30 * SECOND, lines_above=300),
        outcome=Outcome.UNDOES,
        unless_confirmed=True,
    ),
    ContextRule(
        id="went-on-and-ended-well",
        about=Failures(entity=Entity.PROCESS, at_most=Confidence.POSSIBLE),
        circumstances=(types.JOB_SUCCEEDED,),
        relation=Relation.SAME_JOB,
        window=Window(0, 60 * DAY, lines_above=ANYWHERE, lines_below=ANYWHERE),
        outcome=Outcome.UNDOES,
        unless_confirmed=True,
    ),
    ContextRule(
        id="missed-a-ping",
        about=Failures(types=(types.NODE_LOST,), at_most=Confidence.POSSIBLE),
        circumstances=(types.NODE_RETURNED,),
        relation=Relation.SAME_HOST,
        window=Window(0, 30 * MINUTE),
        outcome=Outcome.UNDOES,
    ),
    ContextRule(
        id="node-returned",
        about=of_type(types.NODE_LOST, types.NODE_DRAINED),
        circumstances=(types.NODE_RETURNED,),
        relation=Relation.SAME_HOST,
        window=Window(0, 60 * DAY),
    ),
    ContextRule(
        id="detail",
        about=Failures(entity=Entity.PROCESS),
        circumstances=(types.DETAIL,),
        relation=Relation.SAME_PROCESS,
        window=Window(-30 * SECOND, 10 * SECOND, lines_above=100),
    ),
    ContextRule(
        id="restarted",
        about=Failures(entity=Entity.PROCESS),
        circumstances=(types.RESTART,),
        relation=Relation.SAME_PROCESS,
        window=Window(-SECOND, 2 * MINUTE, lines_below=30),
    ),
    ContextRule(
        id="storage-behind-it",
        about=of_type(types.HANG, types.UNKILLABLE, types.NODE_LOST, types.TIME_LIMIT, types.FATAL_ERROR, types.CRASH),
        circumstances=(types.STORAGE_TROUBLE,),
        relation=Relation.SAME_HOST,
        window=_JUST_BEFORE,
        outcome=Outcome.DOUBTS,
    ),
    ContextRule(
        id="hardware-behind-it",
        about=of_type(types.CRASH, types.KERNEL_CRASH, types.HANG, types.NODE_LOST, types.FATAL_ERROR),
        circumstances=(types.HARDWARE_TROUBLE,),
        relation=Relation.SAME_HOST,
        window=_JUST_BEFORE,
        outcome=Outcome.DOUBTS,
    ),
    ContextRule(
        id="network-behind-it",
        about=of_type(types.NODE_LOST, types.HANG, types.LOST_PEER),
        circumstances=(types.NETWORK_TROUBLE,),
        relation=Relation.SAME_HOST,
        window=_JUST_BEFORE,
        outcome=Outcome.DOUBTS,
    ),
    ContextRule(
        id="other-trouble",
        about=Failures(),
        circumstances=(types.HOST_TROUBLE, types.STORAGE_TROUBLE, types.HARDWARE_TROUBLE, types.NETWORK_TROUBLE),
        relation=Relation.SAME_HOST,
        window=_JUST_BEFORE,
    ),
)
