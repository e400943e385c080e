"""The cause rules that hold under every scheduler. A system's own rules are tried before these."""

from dataclasses import replace

from tracelens.parsers.failures import types
from tracelens.parsers.failures.node_faults import NODE_FAULT_RULES
from tracelens.parsers.failures.rules import (
    ANYWHERE,
    CauseRule,
    Failures,
    Link,
    LoopRule,
    Relation,
    Window,
)
from tracelens.parsers.failures.vocabulary import Confidence, Entity, FailureType, Role
from tracelens.parsers.stamps import DAY, MINUTE, SECOND


def of_type(*failure_types: FailureType) -> Failures:
    return Failures(types=failure_types)


# A process ended of itself.
DEATH = Failures(entity=Entity.PROCESS, fatal=True, excluding=(types.KILL_SIGNAL,))
_PROCESS_REASON = Failures(entity=Entity.PROCESS, roles=(Role.REASON,), excluding=(types.WAITING, types.RESTART_LOOP))
# The scheduler or a person ended a job, and says why.
_JOB_STOP = Failures(entity=Entity.JOB, fatal=True, roles=(Role.REASON,))
_ABORT = Failures(types=(types.CRASH,), roles=(Role.WAY_OUT,))
_SIGKILL = Failures(types=(types.KILL_SIGNAL,), signals=("SIGKILL",))
_KILLS = Failures(types=(types.KILLED, types.KILL_SIGNAL), roles=(Role.WAY_OUT, Role.ECHO))
_FAILING_END = Failures(types=(types.JOB_FAILED,), roles=(Role.WAY_OUT,))
_ENDS = Failures(types=(types.KILLED, types.KILL_SIGNAL, types.JOB_FAILED), roles=(Role.WAY_OUT, Role.ECHO))
_ECHO = Failures(roles=(Role.ECHO,))

# Writing a core takes a while, and a debugger may print the stack above the message.
_WHILE_DYING = Window(-10 * SECOND, 3 * MINUTE, lines_above=100)
_JUST_AFTER = Window(0, 30 * SECOND, lines_below=60)
# Ranks write into one output in no fixed order, and a launcher waits a while before it ends the others.
_TEARDOWN = Window(-10 * SECOND, 3 * MINUTE, lines_above=ANYWHERE, lines_below=ANYWHERE)
_TEARDOWN_IN_ORDER = Window(-2 * SECOND, 3 * MINUTE, lines_below=ANYWHERE)
# Several daemons report one end of a job, and their clocks differ a little.
AROUND_THE_END = Window(-30 * SECOND, 10 * MINUTE, lines_above=ANYWHERE, lines_below=ANYWHERE)
# A scheduler sets a node down some minutes after it fell silent.
NODE_TIMEOUT = Window(-SECOND, 30 * MINUTE, lines_below=ANYWHERE)
UNTIL_THE_LIMIT = Window(1, 60 * DAY, lines_below=30)
WAITED_FOR_IT = "Nothing shows that the job did any more work: the rest of it waited until the limit."
END_ALL_RANKS = (
    "More time will not help. Have the job end when one rank fails, with MPI_Abort or the launcher's option."
)

_TIMEOUT = of_type(types.COLLECTIVE_TIMEOUT)
_ERRORS_OF_ITS_OWN = (types.FATAL_ERROR, types.FAILED_ALLOCATION, types.GPU_PROGRAM_FAULT, types.DEVICE_ERROR)
_OF_ONE_RANK = Failures(entity=Entity.PROCESS, fatal=True, roles=(Role.REASON,), least_ranks=1, most_ranks=1)
# The time that the ranks waited, where they give it, comes on top.
_UNTIL_THEY_GIVE_UP = Window(-10 * SECOND, 30 * MINUTE, lines_above=ANYWHERE, lines_below=ANYWHERE)

_OF_ONE_PROCESS = (
    # Before the rules for other reasons, as these ranks abort because they gave up.
    CauseRule(
        id="abort-on-a-time-out",
        cause=_TIMEOUT,
        effect=Failures(types=(types.CRASH, types.ABORT_CALL), roles=(Role.WAY_OUT,)),
        relation=Relation.SAME_PROCESS,
        window=Window(-10 * SECOND, 10 * MINUTE, lines_above=100, lines_below=ANYWHERE),
        link=Link.EXIT,
    ),
    CauseRule(
        id="abort",
        cause=_PROCESS_REASON,
        effect=_ABORT,
        relation=Relation.SAME_PROCESS,
        window=_WHILE_DYING,
        link=Link.EXIT,
    ),
    CauseRule(
        id="fault-after-heap-damage",
        cause=of_type(types.HEAP_CORRUPTION),
        effect=of_type(types.CRASH),
        relation=Relation.SAME_PROCESS,
        window=_WHILE_DYING,
        link=Link.EXIT,
    ),
    CauseRule(
        id="abort-call-aborts",
        cause=of_type(types.ABORT_CALL),
        effect=_ABORT,
        relation=Relation.SAME_PROCESS,
        window=_WHILE_DYING,
        link=Link.EXIT,
    ),
    CauseRule(
        id="abort-call-or-exit",
        cause=Failures(entity=Entity.PROCESS, fatal=True, excluding=(types.KILL_SIGNAL, types.CRASH)),
        effect=of_type(types.ABORT_CALL, types.DAEMON_EXIT),
        relation=Relation.SAME_PROCESS,
        window=_WHILE_DYING,
        link=Link.EXIT,
    ),
    # A fault below the call is part of the teardown.
    CauseRule(
        id="handler-aborts-or-exits",
        cause=of_type(types.CRASH),
        effect=of_type(types.ABORT_CALL, types.DAEMON_EXIT),
        relation=Relation.SAME_PROCESS,
        window=_TEARDOWN_IN_ORDER,
        link=Link.EXIT,
    ),
    CauseRule(
        id="killed-for-it",
        cause=of_type(types.OUT_OF_MEMORY, types.HANG),
        effect=_SIGKILL,
        relation=Relation.SAME_PROCESS,
        window=_TEARDOWN,
        link=Link.EXIT,
    ),
    CauseRule(
        id="panic-on-lockup",
        cause=of_type(types.HANG),
        effect=Failures(types=(types.KERNEL_CRASH,), roles=(Role.WAY_OUT,)),
        relation=Relation.SAME_HOST,
        window=Window(0, 30 * SECOND, lines_below=150),
        link=Link.EXIT,
    ),
    CauseRule(
        id="stack-of-it",
        cause=Failures(entity=Entity.PROCESS, excluding=(types.WAITING, types.KILL_SIGNAL)),
        effect=of_type(types.WAITING),
        relation=Relation.SAME_PROCESS,
        window=_TEARDOWN,
        link=Link.EXIT,
    ),
)
_OF_A_STOPPED_JOB = (
    CauseRule(
        id="memory-limit-on-oom-kill",
        cause=of_type(types.OUT_OF_MEMORY),
        effect=of_type(types.MEMORY_LIMIT, types.JOB_HELD),
        relation=Relation.SAME_JOB,
        window=_TEARDOWN,
        link=Link.REPORT,
    ),
    CauseRule(
        id="cancel-at-a-limit",
        cause=of_type(types.LIMIT_EXCEEDED, types.NODE_LOST),
        effect=of_type(types.CANCEL_REQUEST),
        relation=Relation.SAME_JOB,
        window=_TEARDOWN,
        link=Link.REPORT,
    ),
    CauseRule(
        id="job-lost-its-node",
        cause=of_type(types.NODE_LOST),
        effect=_KILLS,
        relation=Relation.SAME_JOB,
        window=AROUND_THE_END,
    ),
    CauseRule(
        id="kills-of-a-stopped-job",
        cause=_JOB_STOP,
        effect=_KILLS,
        relation=Relation.SAME_JOB,
        window=AROUND_THE_END,
        link=Link.REPORT,
    ),
    CauseRule(
        id="death-while-being-stopped",
        cause=Failures(types=(types.LIMIT_EXCEEDED, types.CANCEL_REQUEST, types.KILLED), roles=(Role.REASON,)),
        effect=Failures(entity=Entity.PROCESS, fatal=True, excluding=(types.OUT_OF_MEMORY,)),
        relation=Relation.SAME_JOB,
        window=Window(0, 3 * MINUTE, needs_order=True),
        confidence=Confidence.LIKELY,
        because="This came while the job was being ended.",
    ),
    CauseRule(
        id="waited-until-the-limit",
        cause=DEATH,
        effect=of_type(types.TIME_LIMIT),
        relation=Relation.LAST_IN_JOB,
        window=UNTIL_THE_LIMIT,
        confidence=Confidence.LIKELY,
        because=WAITED_FOR_IT,
        advice=END_ALL_RANKS,
    ),
)
_OF_OTHER_RANKS = (
    CauseRule(
        id="errors-after-an-oom-kill",
        cause=of_type(types.OUT_OF_MEMORY),
        effect=of_type(types.FATAL_ERROR, types.CRASH),
        relation=Relation.SAME_STEP,
        # A scheduler reports an OOM kill only when the step has ended.
        window=Window(-2 * MINUTE, 2 * MINUTE, lines_above=300),
        confidence=Confidence.LIKELY,
        because="A process of the same step was killed for memory.",
    ),
    CauseRule(
        id="fault-after-an-error",
        cause=Failures(types=(types.FATAL_ERROR, types.FAILED_ALLOCATION, types.HEAP_CORRUPTION, types.ABORT_CALL)),
        effect=of_type(types.CRASH, types.HEAP_CORRUPTION),
        relation=Relation.SAME_STEP,
        window=_JUST_AFTER,
        confidence=Confidence.LIKELY,
        because="It came just after the first failure, in the same run.",
    ),
    CauseRule(
        id="error-after-a-fault",
        cause=Failures(types=(types.CRASH, types.HEAP_CORRUPTION, types.FAILED_ALLOCATION)),
        effect=of_type(types.FATAL_ERROR, types.HEAP_CORRUPTION),
        relation=Relation.SAME_STEP,
        window=_JUST_AFTER,
        confidence=Confidence.LIKELY,
        because="It came just after the first failure, in the same run.",
    ),
    CauseRule(
        id="only-different-error",
        cause=_OF_ONE_RANK,
        effect=Failures(types=(types.FATAL_ERROR, types.UNREACHABLE_RANKS), least_ranks=3),
        relation=Relation.OTHER_RANKS,
        window=_TEARDOWN,
        confidence=Confidence.LIKELY,
        because="Many ranks say this, and one has an error of its own.",
    ),
    CauseRule(
        id="later-error-of-another-rank",
        cause=Failures(types=_ERRORS_OF_ITS_OWN, roles=(Role.REASON,), least_ranks=1),
        effect=Failures(types=(types.FATAL_ERROR, types.UNREACHABLE_RANKS), least_ranks=1),
        relation=Relation.OTHER_RANKS,
        window=_JUST_AFTER,
        confidence=Confidence.LIKELY,
        because="It came just after another rank had failed.",
    ),
    CauseRule(
        id="others-wait-for-the-dead",
        cause=Failures(entity=Entity.PROCESS, fatal=True, roles=(Role.REASON,)),
        effect=_TIMEOUT,
        relation=Relation.SAME_STEP,
        window=_UNTIL_THEY_GIVE_UP,
    ),
    CauseRule(
        id="other-ranks-abort",
        cause=DEATH,
        effect=Failures(types=(types.CRASH, types.ABORT_CALL), roles=(Role.WAY_OUT,)),
        relation=Relation.SAME_STEP,
        window=_TEARDOWN_IN_ORDER,
        link=Link.REPORT,
    ),
    CauseRule(
        id="launcher-ends-the-others",
        cause=DEATH,
        effect=_KILLS,
        relation=Relation.SAME_STEP,
        window=_TEARDOWN,
        because="The rest of the job was ended after the first failure.",
    ),
    CauseRule(id="echo-of-a-death", cause=DEATH, effect=_ECHO, relation=Relation.SAME_STEP, window=_TEARDOWN),
    CauseRule(id="echo-of-a-stop", cause=_JOB_STOP, effect=_ECHO, relation=Relation.SAME_JOB, window=_TEARDOWN),
    CauseRule(
        id="exit-after-a-death",
        cause=DEATH,
        effect=_FAILING_END,
        relation=Relation.SAME_STEP,
        window=AROUND_THE_END,
        link=Link.REPORT,
    ),
    CauseRule(
        id="exit-after-a-stop",
        cause=_JOB_STOP,
        effect=_FAILING_END,
        relation=Relation.SAME_JOB,
        window=AROUND_THE_END,
        link=Link.REPORT,
    ),
)
_OF_A_NODE = (
    CauseRule(
        id="kill-after-an-oom-kill",
        cause=of_type(types.OUT_OF_MEMORY),
        effect=_SIGKILL,
        relation=Relation.SAME_HOST,
        window=Window(-2 * SECOND, 30 * SECOND, lines_above=100),
        link=Link.REPORT,
        confidence=Confidence.LIKELY,
    ),
    CauseRule(
        id="job-lost-its-daemon",
        cause=Failures(entity=Entity.PROCESS, fatal=True, of_daemon=True),
        effect=_KILLS,
        relation=Relation.SAME_HOST,
        window=Window(-2 * SECOND, 30 * SECOND),
        confidence=Confidence.LIKELY,
        because="A daemon had just died on that host.",
    ),
    CauseRule(
        id="node-out-of-service",
        cause=Failures(
            types=(types.KERNEL_CRASH, types.HARDWARE_FAULT, types.NETWORK_FAULT, types.STORAGE_FAULT),
        ),
        effect=of_type(types.NODE_LOST, types.NODE_DRAINED),
        relation=Relation.SAME_HOST,
        window=NODE_TIMEOUT,
        confidence=Confidence.LIKELY,
    ),
    CauseRule(
        id="echo-of-a-lost-node",
        cause=of_type(types.NODE_LOST, types.KERNEL_CRASH),
        effect=_ECHO,
        relation=Relation.ON_NODE,
        window=Window(-10 * MINUTE, 30 * MINUTE, lines_above=ANYWHERE, lines_below=ANYWHERE),
        confidence=Confidence.LIKELY,
        because="The job ran on that node.",
    ),
    CauseRule(
        id="end-on-a-lost-node",
        cause=of_type(types.NODE_LOST, types.KERNEL_CRASH),
        effect=_ENDS,
        relation=Relation.ON_NODE,
        window=AROUND_THE_END,
        confidence=Confidence.LIKELY,
        because="The job ran on that node.",
    ),
)
# With no reason in the bundle, the ways out and the echoes are still one incident.
_WITHOUT_A_REASON = (
    CauseRule(
        id="abort-of-a-failed-launch",
        cause=of_type(types.LAUNCH_FAILURE),
        effect=_ABORT,
        relation=Relation.SAME_STEP,
        window=_JUST_AFTER,
        link=Link.REPORT,
    ),
    CauseRule(
        id="end-of-a-failed-launch",
        cause=of_type(types.LAUNCH_FAILURE),
        effect=_ENDS,
        relation=Relation.SAME_STEP,
        window=_TEARDOWN,
        link=Link.REPORT,
    ),
    CauseRule(
        id="others-wait-for-the-killed",
        cause=_SIGKILL,
        effect=_TIMEOUT,
        relation=Relation.SAME_STEP,
        window=replace(_UNTIL_THEY_GIVE_UP, lines_above=0, needs_order=True),
        confidence=Confidence.LIKELY,
    ),
    CauseRule(
        id="lost-a-rank-that-gave-up",
        cause=_TIMEOUT,
        effect=of_type(types.LOST_PEER),
        relation=Relation.SAME_STEP,
        window=_TEARDOWN,
        link=Link.REPORT,
    ),
    CauseRule(
        id="echo-of-a-kill",
        cause=_SIGKILL,
        effect=Failures(roles=(Role.ECHO,), excluding=(types.COLLECTIVE_TIMEOUT,)),
        relation=Relation.SAME_STEP,
        window=_TEARDOWN,
    ),
    CauseRule(
        id="way-out-after-an-echo",
        cause=_ECHO,
        effect=Failures(roles=(Role.WAY_OUT,), excluding=(types.KERNEL_CRASH, types.DAEMON_EXIT)),
        relation=Relation.SAME_STEP,
        window=_TEARDOWN_IN_ORDER,
        link=Link.REPORT,
    ),
    CauseRule(
        id="kills-after-an-exit",
        cause=_FAILING_END,
        effect=_KILLS,
        relation=Relation.SAME_STEP,
        # Only the launcher tells of a task's exit at once. The controller's stamp for it is after the kills.
        window=Window(0, 3 * MINUTE, trusts_an_output=True),
        because="The rest of the job was ended after the first failure.",
    ),
    CauseRule(
        id="signals-of-a-killed-job",
        cause=of_type(types.KILLED),
        effect=of_type(types.KILL_SIGNAL),
        relation=Relation.SAME_JOB,
        window=AROUND_THE_END,
        link=Link.REPORT,
    ),
    CauseRule(
        id="exit-after-a-kill",
        cause=_KILLS,
        effect=Failures(types=(types.JOB_FAILED, types.DAEMON_EXIT), roles=(Role.WAY_OUT,)),
        relation=Relation.SAME_STEP,
        window=AROUND_THE_END,
        link=Link.REPORT,
    ),
)
# The rules of node_faults.py come last, since a failure takes its time from the lines that the others join to it.
CAUSE_RULES = (
    *_OF_ONE_PROCESS,
    *_OF_A_STOPPED_JOB,
    *_OF_OTHER_RANKS,
    *_OF_A_NODE,
    *_WITHOUT_A_REASON,
    *NODE_FAULT_RULES,
)

# What two records show whose known order reads the other way round.
REVERSED_ORDER = types.CLOCK_SKEW
LOOP_RULE = LoopRule(becomes=types.RESTART_LOOP, restart=types.RESTART, deaths=3, longest_pause=30 * MINUTE)


def node_daemon_rule(rule_id: str, daemons: str) -> CauseRule:
    """For a scheduler whose nodes answer through a daemon with this name."""
    return CauseRule(
        id=rule_id,
        cause=Failures(entity=Entity.PROCESS, programs=daemons),
        effect=of_type(types.NODE_LOST),
        relation=Relation.SAME_HOST,
        window=NODE_TIMEOUT,
        confidence=Confidence.LIKELY,
        because="With that daemon gone, the node no longer answered.",
    )
