"""From the engine's own values to the stable ones of the Python API and of JSON."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tracelens import values
from tracelens.diagnosis.finding import Effect, Evidence, Finding
from tracelens.diagnosis.ranks.culprit import Culprit
from tracelens.diagnosis.signals import SignalMention
from tracelens.diagnosis.stacks import Stack
from tracelens.hostlists import fold_hosts
from tracelens.index.moments import Moment, format_offset
from tracelens.index.stream import Event
from tracelens.parsers.ranks import fold_numbers
from tracelens.parsers.stacks.traces import Frame
from tracelens.parsers.stamps import iso_time
from tracelens.sources.locator import Location

if TYPE_CHECKING:
    from tracelens.diagnosis.history.job import Job
    from tracelens.diagnosis.history.node_table import Node
    from tracelens.diagnosis.messages.census import Message
    from tracelens.sources.statements.finder import Statement
    from tracelens.views.files import FileInfo


def _time(moment: Moment | None) -> str | None:
    return iso_time(moment.micros, moment.digits) if moment else None


def _hex(number: int | None) -> str | None:
    return None if number is None else hex(number)


def event(event: Event) -> values.Event:
    offset = event.time.utc_offset if event.time else None
    return values.Event(
        file=event.file,
        line=event.line,
        time=_time(event.time),
        utc_offset=None if offset is None else format_offset(offset),
        format=event.format,
        host=event.host,
        daemon=event.daemon,
        pid=event.pid,
        level=event.level.value,
        jobs=event.jobs,
        message=event.message,
    )


def _frame(index: int, frame: Frame, location: Location) -> values.Frame:
    return values.Frame(
        index=index,
        address=_hex(frame.address),
        function=frame.function,
        symbol=frame.symbol,
        module=frame.module,
        offset=_hex(frame.offset),
        module_offset=_hex(frame.module_offset),
        file=frame.file,
        line=frame.line,
        arguments=frame.arguments,
        source=str(location.path) if location.path else None,
        source_line=location.line,
        source_is_function_start=location.is_function_start,
        source_note=location.note,
        inlined=tuple(
            values.InlinedCall(function=call.function, file=call.file, line=call.line) for call in frame.inlined
        ),
        locals=frame.local_variables,
    )


def stack(stack: Stack, locations: list[Location]) -> values.Stack:
    return values.Stack(
        file=stack.file,
        line=stack.line,
        dialect=stack.trace.dialect,
        program=stack.program,
        pid=stack.pid,
        host=stack.host,
        thread=stack.trace.thread,
        time=_time(stack.time),
        signal=stack.signal.name if stack.signal else None,
        frames=tuple(_frame(index, *pair) for index, pair in enumerate(zip(stack.frames, locations, strict=True))),
        caveat=stack.trace.caveat,
    )


def signal_fields(mention: SignalMention) -> dict[str, Any]:
    """There may be so many that JSON is written from these, with no value made."""
    return {
        "file": mention.row.stream.file.name,
        "line": mention.line,
        "name": mention.name,
        "number": mention.number,
        "role": str(mention.role),
        "target_pid": mention.target_pid,
        "sender_pid": mention.sender_pid,
        "job": mention.job,
        "daemon": mention.daemon,
        "host": mention.host,
        "time": _time(mention.time),
        "meaning": mention.meaning,
    }


def signal(mention: SignalMention) -> values.Signal:
    return values.Signal(**signal_fields(mention))


def _effect(effect: Effect) -> values.Effect:
    return values.Effect(
        file=effect.file,
        line=effect.line,
        kind=effect.kind,
        title=effect.title,
        host=effect.host,
        job=effect.job,
        time=_time(effect.time),
        confidence=effect.confidence.value,
    )


def _culprit(culprit: Culprit) -> values.Culprit:
    return values.Culprit(
        ranks=fold_numbers(culprit.suspicion.ranks) or None,
        hosts=fold_hosts(culprit.hosts) or None,
        device=culprit.device,
        pid=culprit.pid,
        how=culprit.suspicion.how,
        is_a_guess=culprit.suspicion.is_a_guess,
    )


def _evidence(pieces: Sequence[Evidence]) -> tuple[values.Evidence, ...]:
    return tuple(values.Evidence(file=each.file, line=each.line, why=each.why, text=each.text) for each in pieces)


def finding(finding: Finding, leads: Sequence[Evidence]) -> values.Finding:
    return values.Finding(
        file=finding.place.file,
        line=finding.place.line,
        kind=finding.kind,
        title=finding.title,
        confidence=finding.confidence.value,
        count=finding.count,
        program=finding.program,
        host=finding.host,
        hosts=fold_hosts(finding.hosts) or None,
        pid=finding.pid,
        job=finding.job,
        jobs=finding.jobs,
        signal=finding.signal,
        time=_time(finding.time),
        function=finding.function,
        evidence=_evidence(finding.evidence),
        leads=_evidence(leads),
        unknown=finding.unknown,
        next=finding.next,
        effects=tuple(map(_effect, finding.effects)),
        blame=finding.blame.value if finding.blame else None,
        rank=finding.rank,
        user=finding.user,
        signature=finding.signature,
        last_time=_time(finding.last_time),
        ranks=fold_numbers(finding.ranks) or None,
        culprit=_culprit(finding.culprit) if finding.culprit else None,
    )


def file_info(info: FileInfo) -> values.FileInfo:
    return values.FileInfo(
        file=info.file,
        format=info.format,
        host=info.host,
        daemon=info.daemon,
        records=info.records,
        first=_time(info.first),
        last=_time(info.last),
        assumed=info.assumed,
        skipped=info.skipped,
    )


@lru_cache(maxsize=4096)
def folded_hosts(hosts: tuple[str, ...]) -> str | None:
    return fold_hosts(hosts) or None


def job_fields(job: Job) -> dict[str, Any]:
    return {
        "file": job.file,
        "line": job.line,
        "job": job.ids[0],
        "user": job.user,
        "name": job.name,
        "hosts": folded_hosts(job.hosts),
        "start": _time(job.start),
        "end": _time(job.end),
        "state": job.state and str(job.state),
        "exit_code": job.exit_code,
        "signal": job.signal,
        "attempts": job.attempts,
        "cause": job.incident and job.incident.type.kind,
        "verdict": job.verdict,
        "output": job.outputs[0].name if job.outputs else None,
    }


def job(job: Job) -> values.Job:
    return values.Job(**job_fields(job))


def node(node: Node) -> values.Node:
    return values.Node(
        host=node.host,
        state=node.state.value,
        reason=node.reason,
        since=_time(node.since),
        outages=node.outages,
        jobs=len(node.jobs),
        failed_jobs=len(node.failed_jobs),
        findings=len(node.findings),
        remark=node.remark,
    )


def message(message: Message, statement: Statement | None) -> values.Message:
    return values.Message(
        file=message.file,
        line=message.line,
        template=message.id,
        text=message.text,
        count=message.count,
        hosts=folded_hosts(message.hosts),
        daemon=message.daemon,
        level=message.level.value if message.level else None,
        first=_time(message.first),
        last=_time(message.last),
        source=str(statement.path) if statement else None,
        source_line=statement.line if statement else None,
        baseline_count=message.baseline_count,
    )
