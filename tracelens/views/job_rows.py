"""Jobs and nodes in words: the cells of their tables, counts by a key, and the answer for one job."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.job_table import JobTable
from tracelens.diagnosis.history.node_table import Change, Node
from tracelens.hostlists import fold_hosts, short_host
from tracelens.index.moments import Moment, format_duration
from tracelens.parsers.history import JobState, NodeState, NodeStep
from tracelens.parsers.stamps import SECOND
from tracelens.parsers.text import counted, decode, shortened, tidy
from tracelens.records.times import written_seconds
from tracelens.timeline.merge import NEVER

UNKNOWN = "-"
JOB_COLUMNS = ("JOB", "USER", "NAME", "HOSTS", "START", "TOOK", "STATE", "CAUSE", "VERDICT")
NODE_COLUMNS = ("HOST", "STATE", "SINCE", "OUTAGES", "JOBS", "FAILED", "FINDINGS", "REASON")
_TAIL_BYTES = 16 << 10
_TAIL_LINES = 8
_LONGEST_LINE = 300
_MOST_LISTED = 10


def _day(job: Job) -> str | None:
    moment = job.end or job.start
    return moment.isoformat()[:10] if moment else None


# A job on several hosts counts for each of them.
_KEYS: dict[str, Callable[[Job], Sequence[str | None]]] = {
    "user": lambda job: [job.user],
    "name": lambda job: [job.name],
    "host": lambda job: [*dict.fromkeys(map(short_host, job.hosts))] or [None],
    "cause": lambda job: [job.cause],
    "state": lambda job: [job.state.value if job.state else None],
    "day": lambda job: [_day(job)],
}


@dataclass(frozen=True, slots=True, eq=False)
class JobGroup:
    key: str | None
    members: Sequence[Job]
    failed: int


def jobs_by(jobs: Sequence[Job], key: str) -> list[JobGroup]:
    """Most failed first."""
    members = defaultdict(list)
    for job in jobs:
        for value in _KEYS[key](job):
            members[value].append(job)
    groups = (JobGroup(value, own, sum(job.has_failed for job in own)) for value, own in members.items())
    return sorted(groups, key=lambda group: (-group.failed, -len(group.members), group.key or ""))


def written(moment: Moment | None) -> str:
    return moment.isoformat().replace("T", " ")[:19] if moment else UNKNOWN


def seconds_of(job: Job) -> float | None:
    if job.start is None or job.end is None:
        return None
    return _seconds(job.end.micros - job.start.micros)


def _seconds(micros: int) -> float | None:
    # One record may have fractions of a second, and the other not.
    return max(micros / SECOND, 0) if micros > -SECOND else None


def _took(seconds: float | None) -> str:
    return UNKNOWN if seconds is None else format_duration(seconds)


def job_cells(job: Job) -> tuple[str, ...]:
    took = _took(seconds_of(job))
    cells = job.id, job.user, job.name, fold_hosts(job.hosts), written(job.start), took, job.state, job.cause
    return (*(str(cell or UNKNOWN) for cell in cells), job.verdict)


def job_columns(jobs: Sequence[Job]) -> list[Sequence[str]]:
    """What job_cells gives, by the column. There is at least one job."""
    if not isinstance(jobs, JobTable):
        return list(zip(*map(job_cells, jobs), strict=True))
    starts, ends = jobs.times()
    _, user, name, _, _, _, *ending = np.array(list(map(job_cells, jobs.models)), object).T
    user, name, *ending = (column[jobs.model_numbers].tolist() for column in (user, name, *ending))
    hosts = np.array([fold_hosts(each) or UNKNOWN for each in jobs.hosts], object)[jobs.host_numbers].tolist()
    started = np.array(written_seconds(np.where(starts == NEVER, 0, starts)), object)
    started[starts == NEVER] = UNKNOWN
    lengths = np.where((starts == NEVER) | (ends == NEVER), -NEVER, ends - starts).tolist()
    took = {micros: _took(_seconds(micros)) for micros in set(lengths)}
    return [jobs.ids, user, name, hosts, started.tolist(), list(map(took.__getitem__, lengths)), *ending]


def _node_note(node: Node) -> str:
    if node.remark and not node.reason:
        return "(its jobs fail far more often than others)"
    return node.reason or UNKNOWN


def node_cells(node: Node) -> tuple[str, ...]:
    numbers = node.outages, len(node.jobs), len(node.failed_jobs), len(node.findings)
    return node.host, node.state.value, written(node.since), *map(str, numbers), _node_note(node)


def _state_counts(jobs: Sequence[Job]) -> Counter[JobState | None]:
    if isinstance(jobs, JobTable):
        return Counter(np.array([model.state for model in jobs.models], object)[jobs.model_numbers].tolist())
    return Counter(job.state for job in jobs)


def _states(jobs: Sequence[Job]) -> str:
    return ", ".join(f"{count:,} {state or 'with no known end'}" for state, count in _state_counts(jobs).most_common())


def job_totals(jobs: Sequence[Job]) -> str:
    if set(_state_counts(jobs)) == {JobState.COMPLETED}:
        return f"{counted(len(jobs), 'job')} completed"
    return f"{counted(len(jobs), 'job')} ({_states(jobs)})" if jobs else "no job"


def node_totals(nodes: Sequence[Node]) -> str:
    counts = Counter(node.state for node in nodes)
    if set(counts) == {NodeState.UP}:
        return f"{counted(len(nodes), 'node')} up"
    states = ", ".join(f"{count:,} {state}" for state, count in counts.most_common())
    return f"{counted(len(nodes), 'node')} ({states})" if nodes else "no node"


def array_lines(jobs: Sequence[Job]) -> Iterator[str]:
    """One for each array in which a task failed."""
    arrays = defaultdict(list)
    for job in () if isinstance(jobs, JobTable) and not jobs.has_tasks else jobs:
        if job.array:
            arrays[job.array].append(job)
    for array, tasks in arrays.items():
        failed = [task for task in tasks if task.has_failed]
        if failed and len(tasks) > 1:
            yield f"array {array}: {len(failed):,} of {len(tasks):,} failed; first {failed[0].id}: {failed[0].verdict}"


def _end_of(file: BundleFile) -> list[str]:
    with suppress(OSError):
        if file.content:
            start = max(file.content.size - _TAIL_BYTES, 0)
            lines = tidy(decode(file.content.read(start, file.content.size - start))).split("\n")
            whole = lines[1:] if start and len(lines) > 2 else lines
            shown = [line.rstrip() for line in whole if line.strip()]
            return [shortened(line, _LONGEST_LINE) for line in shown[-_TAIL_LINES:]] or ["(it is empty)"]
    return ["(it cannot be read)"]


def _when(job: Job) -> str:
    seconds = seconds_of(job)
    if seconds is not None:
        return f"{written(job.start)} to {written(job.end)} ({format_duration(seconds)})"
    if job.end:
        return f"until {written(job.end)}"
    return f"from {written(job.start)}" if job.start else "unknown"


def job_lines(job: Job) -> Iterator[str]:
    """Who, what, where, how long, how it ended, why, and the end of its output."""
    details = [str(job.state or "unknown")]
    if job.exit_code is not None:
        details.append(f"exit code {job.exit_code}")
    if job.signal:
        details.append(job.signal)
    if job.attempts and job.attempts > 1:
        details.append(f"started {job.attempts} times")
    user = f"uid {job.user}" if job.user and job.user == job.uid else job.user
    yield f"JOB {job.id}  {job.verdict}"
    yield f"  user:   {user or 'unknown'}"
    yield f"  name:   {job.name or 'unknown'}"
    if job.attempts == 0:
        yield "  ran:    never"
    else:
        yield f"  hosts:  {fold_hosts(job.hosts) or 'unknown'}"
        yield f"  ran:    {_when(job)}"
    yield f"  state:  {', '.join(details)}  ({job.file}:{job.line})"
    if job.cause:
        yield f"  cause:  {job.cause}"
    for file in job.outputs[:2]:
        yield f"  output: {file.name} ends with"
        yield from (f"          {line}" for line in _end_of(file))
    if not job.outputs:
        yield "  output: none in the bundle"


def job_in_brief(job: Job) -> list[str]:
    """A title, the verdict, and where and when it ran."""
    title = " · ".join(filter(None, (f"job {job.id}", job.user, job.name, job.cause)))
    if job.attempts == 0:
        return [title, job.verdict, "It never ran."]
    return [title, job.verdict, f"hosts: {fold_hosts(job.hosts) or 'unknown'}; ran: {_when(job)}"]


def answer_lines(wanted: str, jobs: Sequence[Job]) -> Iterator[str]:
    """For an array, the counts, its failed tasks, and the first of those in full."""
    if not jobs:
        yield f"JOB {wanted}  no scheduler's record of it and no output of it is in the bundle"
        return
    failed = [job for job in jobs if job.has_failed]
    if len(jobs) > 1:
        yield f"JOB {wanted}  {len(failed):,} of {len(jobs):,} failed ({_states(jobs)})"
        yield from (f"  {job.id}  {job.verdict}" for job in failed[:_MOST_LISTED])
        if len(failed) > _MOST_LISTED:
            yield f"  and {len(failed) - _MOST_LISTED:,} more"
        yield ""
    yield from job_lines((failed or jobs)[0])


def node_in_brief(node: Node) -> Iterator[str]:
    since = f" since {written(node.since)}" if node.since else ""
    yield f"{node.state}{since}" + (f": {node.reason}" if node.reason else "")
    yield f"{counted(node.outages, 'outage')}, {job_totals(node.jobs)}, {counted(len(node.findings), 'finding')}"
    if node.remark:
        yield node.remark


def _change_line(change: Change) -> str:
    line = f"{written(change.time)}  {change.step.value}"
    return f"{line}: {change.reason}" if change.reason and change.step is not NodeStep.SILENT else line


def node_lines(node: Node) -> Iterator[str]:
    """Its state, every change of it, its findings and its last failed jobs."""
    state, *facts = node_in_brief(node)
    yield f"NODE {node.host}  {state}"
    yield from (f"  {fact}" for fact in facts)
    sections = {
        "Changes": list(map(_change_line, node.changes)),
        "Findings": [f"{finding.kind.upper()}  {finding.title}" for finding in node.findings],
        "Last failed jobs": [f"{job.id}  {job.verdict}" for job in node.failed_jobs[-_MOST_LISTED:]],
    }
    for heading, lines in sections.items():
        if lines:
            yield from ("", heading, *(f"  {line}" for line in lines))
