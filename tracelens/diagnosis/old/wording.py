"""The sentences for single clues."""

from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.stacks import Stack
from tracelens.parsers.faults import fault_details
from tracelens.parsers.signatures import Kind, SignalRole
from tracelens.parsers.stacks.traces import Occasion

_LONGEST_PHRASE = 200
_PLAIN_PHRASES = {
    Kind.CRASHED: "crashed",
    Kind.HEAP_DAMAGE: "found its heap damaged",
    Kind.FATAL: "stopped on a fatal error",
    Kind.STUCK: "was stuck",
    Kind.OUT_OF_MEMORY: "ran out of memory",
    Kind.LIMIT_HIT: "exceeded a limit",
    Kind.KILLED: "was killed",
    Kind.NODE_LOST: "was lost",
    Kind.HOST_TROUBLE: "the host reported trouble",
}


def subject(program: str | None, pid: int | None, job: str | None, host: str | None = None) -> str:
    process = " ".join(str(word) for word in (program or (pid and "process"), pid) if word)
    whose = f"{process} of job {job}" if process and job else process or (f"job {job}" if job else "a process")
    return f"{whose} on {host}" if host else whose


def phrase(seen: Observation) -> str | None:
    """What happened to the observation's subject."""
    fact, detail = seen.fact, seen.fact.values.get("detail")
    name = (fact.signal.name or f"signal {fact.signal.number}") if fact.signal else "a signal"
    if words := fact.worded(fact.rule.says):
        return words if len(words) <= _LONGEST_PHRASE else words[:_LONGEST_PHRASE] + "…"
    if fact.rule.kind is Kind.HEAP_DAMAGE or (fact.rule.kind is Kind.CRASHED and detail):
        verb = "found its heap damaged" if fact.rule.kind is Kind.HEAP_DAMAGE else "aborted"
        return f"{verb} ({' '.join(detail.split())})" if detail else verb
    if fact.role is SignalRole.DIED:
        return (
            f"ended with exit code {fact.exit_code}, which stands for {name}" if fact.exit_code else f"died of {name}"
        )
    if fact.role:
        verb, way = ("was sent", "by") if fact.role is SignalRole.SENT else ("received", "from")
        return f"{verb} {name} {way} pid {seen.sender}" if seen.sender else f"{verb} {name}"
    if fact.exit_code is not None:
        return f"exited with status {fact.exit_code}"
    return _PLAIN_PHRASES.get(fact.rule.kind)


def sentence(text: str) -> str:
    return text if text.endswith((".", "…")) else text + "."


def why_observation(seen: Observation, signal: str | None) -> str | None:
    """`signal` is the incident's, for a line that gives a fault's details without naming it."""
    fact, words = seen.fact, phrase(seen)
    details = fact.explanation if fact.signal or fact.exit_code else " ".join(fault_details(signal, fact.values))
    if words is None:
        return details or None
    if fact.rule.kind is Kind.NODE_LOST or fact.rule.kind is Kind.NODE_BACK:
        whom = fact.host or "a node"
    elif fact.rule.kind is Kind.SKEWED:
        whom = seen.daemon or "a daemon"
    else:
        rank = fact.values.get("tasks") if fact.role else None
        whom = subject(seen.program, seen.pid, seen.job, fact.host)
        whom = whom.replace("a process", f"task {rank}", 1) if rank else whom
    # Where the wording already says that an exit code stands for a signal, its arithmetic adds nothing.
    return " ".join(filter(None, (sentence(f"{whom} {words}"), None if fact.signal and fact.exit_code else details)))


def why_stack(stack: Stack) -> str:
    trace = stack.trace
    if trace.occasion is Occasion.REMARK and trace.title:
        what = sentence(trace.title[0].upper() + trace.title[1:])[:-1]
    else:
        what = "Another thread's stack" if trace.bystander else "Its stack"
    if stack.top is None:
        return f"{what}: none of its {len(stack.frames)} frames names a function of the program."
    frame = stack.frames[stack.top]
    return f"{what}: the first frame worth reading is {frame.function}" + (f" at {frame.place}." if frame.file else ".")
