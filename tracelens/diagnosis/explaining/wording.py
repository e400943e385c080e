"""The sentences for single lines."""

from tracelens.diagnosis.observations import Observation
from tracelens.parsers.signatures import SignalRole
from tracelens.parsers.templates import fill
from tracelens.parsers.text import shortened

_LONGEST_TEXT = 300


def sentence(text: str) -> str:
    return text if text.endswith((".", "…")) else text + "."


def logged_text(seen: Observation) -> str:
    """In one line. Of a long or a wrapped one, the part that was read."""
    stream, number = seen.row
    text = stream.text(number)
    is_wrapped = seen.match.is_wrapped and not stream.is_record(number)
    if is_wrapped or seen.match.position > _LONGEST_TEXT // 2:
        text = seen.match.lines
    return one_line(text)


def one_line(text: str) -> str:
    return shortened(" ".join(text[: 4 * _LONGEST_TEXT].split()), _LONGEST_TEXT)


def whom(
    program: str | None, pid: int | None, job: str | None, host: str | None = None, rank: int | None = None
) -> str:
    """As in "heat 239 (rank 3) of job 2 on node02"."""
    if program and pid:
        name = f"{program} {pid}"
    elif pid:
        name = f"process {pid}"
    else:
        name = program or ""
    if rank is not None:
        name = f"{name} (rank {rank})" if name else f"rank {rank}"
    if job:
        name = f"{name} of job {job}" if name else f"job {job}"
    name = name or "a process"
    return f"{name} on {host}" if host else name


def values_of(seen: Observation) -> dict[str, object]:
    """For templates."""
    signal = seen.match.signal
    known = {
        "signal": signal and (signal.name or f"signal {signal.number}"),
        "exit_code": seen.match.exit_code,
        "sender": seen.match.sender,
        "host": seen.failed_host,
        "job": seen.job,
        "pid": seen.pid,
        "program": seen.program,
        "writer": seen.daemon,
    }
    return {**seen.match.values, **{name: value for name, value in known.items() if value is not None}}


def what_it_says(seen: Observation) -> str | None:
    """Completes "job 7 ..."."""
    values, verdict = values_of(seen), seen.verdict
    if said := fill(verdict.says if verdict else seen.signature.says, values):
        return said
    if verdict and verdict.failure:
        return fill(verdict.failure.says, values)
    signal = values.get("signal", "a signal")
    if seen.match.signal_role is SignalRole.SENT:
        return f"was sent {signal} by pid {seen.sender}" if seen.sender else f"was sent {signal}"
    if seen.match.signal_role is SignalRole.RECEIVED:
        return f"received {signal} from pid {seen.sender}" if seen.sender else f"received {signal}"
    return f"died of {signal}" if seen.match.signal_role else None


def line_sentence(seen: Observation) -> str:
    """What one line says by itself."""
    said = what_it_says(seen)
    return sentence(f"{whom(seen.program, seen.pid, seen.job, seen.match.host)} {said}") if said else ""
