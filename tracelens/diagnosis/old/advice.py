"""What the bundle cannot show about an incident, and what to check next."""

from collections.abc import Iterator

from tracelens.diagnosis.finding import FindingKind
from tracelens.diagnosis.old.evidence import Context
from tracelens.diagnosis.old.incident import FAULT_KINDS, Incident
from tracelens.diagnosis.old.insights import HEAP_ADVICE
from tracelens.parsers.signatures import Kind, SignalRole, fill

_ALWAYS_UNKNOWN = {
    FindingKind.RESTART_LOOP: "Why it kept ending: only its restarts are logged here.",
    FindingKind.FATAL_ERROR: "What brought about the condition that it stopped on.",
    FindingKind.HANG: "Whether the wait would ever have ended, and what was to end it.",
    FindingKind.OUT_OF_MEMORY: "Whether it needs that much memory or leaks it.",
    FindingKind.LIMIT_EXCEEDED: "Whether the limit was too low or the job misbehaved.",
    FindingKind.NODE_LOST: "Whether the node, its daemon or the network failed.",
    FindingKind.CLOCK_SKEW: "Which host sent the credential, and which of the two clocks is wrong.",
    FindingKind.HEAP_CORRUPTION: "Which code damaged the heap, and when.",
}
_GENERAL_ADVICE = {
    FindingKind.HEAP_CORRUPTION: HEAP_ADVICE,
    FindingKind.FATAL_ERROR: "Read the records just above the error: the reason is usually there.",
    FindingKind.HANG: "Take its stack a few times, a minute apart: gdb -batch -ex 'thread apply all bt' -p PID",
    FindingKind.OUT_OF_MEMORY: "journalctl -k[ on {host}] lists the memory of every process at that moment.",
    FindingKind.LIMIT_EXCEEDED: "Compare what the job asked for with what earlier runs used.",
    FindingKind.NODE_LOST: "Fetch the syslog[ of {host}], and check whether it rebooted (last -x).",
    FindingKind.KILLED: "Fetch the scheduler's log and the kernel's (journalctl -k[ on {host}]) for that minute.",
    FindingKind.CLOCK_SKEW: "Compare the clocks (clush -a date) and check chronyc tracking.",
    FindingKind.RESTART_LOOP: "Fetch the daemon's own log: its last lines before each restart give the reason.",
}


def _was_caught_in_the_act(incident: Incident) -> bool:
    return incident.stack is not None and incident.stack.trace.dialect in ("sanitizer", "valgrind")


def unknowns(incident: Incident, context: Context) -> Iterator[str]:
    stack = incident.stack
    if incident.kind in _ALWAYS_UNKNOWN and not _was_caught_in_the_act(incident):
        yield _ALWAYS_UNKNOWN[incident.kind]
    if incident.kind in FAULT_KINDS:
        if incident.signal is None and not _was_caught_in_the_act(incident):
            yield "Which signal ended it: no line names one."
        if stack is None:
            yield "Where in the code it was: there is no stack."
        elif stack.top is None:
            yield "Which function it was in: the program's frames have addresses only."
        elif not stack.frames[stack.top].file:
            yield f"Which line of {stack.function} it was: the trace has no source positions."
        else:
            yield "Where the bad value came from: a stack shows only where it was used."
    if incident.kind is FindingKind.KILLED:
        asked = any(clue.fact_kind is Kind.KILL_REQUESTED for clue in incident.clues)
        if asked:
            yield "Why it was asked for" + ("." if len(incident.clues) > 1 else ", and whether the job was running.")
        elif context.lead_up:
            yield "What set off the first of these steps."
        else:
            yield "Who asked for it: a user, a limit and the OOM killer all look like this from here."
    if incident.cause.is_hearsay:
        yield "Whether the exit code really stands for a signal: a program can also exit with it."
    if context.host_trouble and incident.kind is not FindingKind.OUT_OF_MEMORY:
        yield "Whether the trouble on the host had anything to do with it."
    if incident.instant is None and not any(clue.time for clue in incident.clues):
        yield "When it happened: none of these lines has a time."


def next_steps(incident: Incident) -> Iterator[str]:
    cause, stack = incident.cause, incident.stack
    catalog = cause.row.stream.catalog
    values = {"host": incident.host, "job": incident.job, "pid": incident.pid}
    specific = [
        clue.seen.fact.worded(clue.seen.fact.rule.advice)
        for clue in (cause, *incident.clues[:50])
        if clue.seen and clue.kind is incident.kind
    ]
    daemon_system = catalog.system_of_daemon(incident.program or "")
    # A scheduler's advice on crashes and hangs is about its own daemons.
    about_process = incident.kind in (*FAULT_KINDS, FindingKind.HANG)
    systems = (
        [daemon_system]
        if about_process
        else [catalog.system_of(clue.seen.fact.rule) for clue in incident.clues[:50] if clue.seen]
    )
    kinds = [incident.kind, *[FindingKind.RESTART_LOOP] * incident.is_loop]
    specific += (
        fill(system.advice[kind], values) for system in systems if system for kind in kinds if kind in system.advice
    )
    if incident.kind in FAULT_KINDS:
        specific.append(_crash_step(incident))
    is_request = any(clue.fact_kind is Kind.KILL_REQUESTED for clue in incident.clues)
    needs_general = not any(specific) or incident.kind in (FindingKind.HEAP_CORRUPTION, FindingKind.OUT_OF_MEMORY)
    if needs_general and incident.kind in _GENERAL_ADVICE and not _was_caught_in_the_act(incident):
        specific.append(
            "Ask whoever requested it."
            if is_request and incident.kind is FindingKind.KILLED
            else fill(_GENERAL_ADVICE[incident.kind], values)
        )
    if stack is None and any(
        clue.seen and clue.seen.fact.role is SignalRole.DIED and clue.signal == "SIGILL" for clue in incident.clues
    ):
        specific.append("Compare the CPU of this node with the one that the program was built for.")
    yield from filter(None, specific)


def _crash_step(incident: Incident) -> str:
    stack = incident.stack
    if stack is None:
        where = f" on {incident.host}" if incident.host else ""
        return f"Get a stack: look for a core{where} (coredumpctl list), or set `ulimit -c unlimited` and run it again."
    if stack.top is not None and stack.frames[stack.top].file:
        return f"Read {stack.frames[stack.top].place}: the stack screen shows it if --source or the bundle has it."
    return "Give that very build of the program with --binaries DIR to get lines, or its source with --source DIR."
