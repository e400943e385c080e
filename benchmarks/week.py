"""A realistic week of a Slurm cluster, with every job's end and every planted incident checked."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from ClusterShell.NodeSet import NodeSet

from benchmarks.inputs.week import Planted, write_week
from benchmarks.inputs.week.endings import ENDINGS
from benchmarks.inputs.week.incidents import Incident
from benchmarks.inputs.writing import START
from benchmarks.measuring import Bench, check, findings, listing, run

# A fault may be logged this long after it began.
_SECONDS_TO_NOTICE = 20 * 60


def _write(path: Path, scale: float) -> None:
    planted = write_week(path / "bundle", scale)
    (path / "planted.json").write_text(json.dumps(asdict(planted)))


def _planted(path: Path) -> Planted:
    values = json.loads((path / "planted.json").read_text())
    return Planted(values["endings"], [Incident(**incident) for incident in values["incidents"]])


def _jobs_of(finding: dict) -> set[str]:
    return {*finding["jobs"], *(effect["job"] for effect in finding["effects"] if effect["job"])}


def _tells_of(finding: dict, incident: Incident) -> bool:
    hosts = set(NodeSet(finding["hosts"]))
    if finding["kind"] != incident.kind or not finding["time"] or not hosts.issuperset(incident.hosts):
        return False
    second = (datetime.fromisoformat(finding["time"]).replace(tzinfo=START.tzinfo) - START).total_seconds()
    return -1 <= second - incident.second <= _SECONDS_TO_NOTICE


def _wrong_incidents(planted: Planted, found: list[dict]) -> Iterator[str]:
    """Each is one finding with just the jobs that it ended, and no other finding is without a job."""
    for incident in planted.incidents:
        own = [finding for finding in found if _tells_of(finding, incident)]
        if len(own) != 1:
            yield f"{incident.what}: {len(own)} findings of the kind {incident.kind}"
        elif _jobs_of(own[0]) != set(incident.jobs):
            yield f"{incident.what}: it ended the jobs {incident.jobs}, not {sorted(_jobs_of(own[0]))}"
    for finding in found:
        if not _jobs_of(finding) and not any(_tells_of(finding, incident) for incident in planted.incidents):
            yield f"nothing was planted for: {finding['title']}"


def _differences(what: str, expected: dict[str, object], given: dict[str, object]) -> Iterator[str]:
    """One line for each way of being wrong, with a job to look at."""
    wrong = {
        job: (expected.get(job), given.get(job)) for job in expected | given if expected.get(job) != given.get(job)
    }
    examples = {values: job for job, values in wrong.items()}
    for (right, answer), count in Counter(wrong.values()).most_common():
        yield f"{what} is {answer} and not {right} for {count} jobs, such as {examples[right, answer]}"


def _wrong_jobs(planted: Planted, found: list[dict], listed: list[dict]) -> Iterator[str]:
    endings = {job: ENDINGS[name] for job, name in planted.endings.items()}
    if len(listed) != len(endings):
        yield f"{len(listed)} jobs are listed, and {len(endings)} ran"
    states = {job: ending.state for job, ending in endings.items()}
    yield from _differences("the state", states, {each["job"]: each["state"] for each in listed})
    causes = {job: ending.kind for job, ending in endings.items()}
    yield from _differences("the cause", causes, {each["job"]: each["cause"] for each in listed})
    kinds: dict[str, list[str]] = {}
    for finding in found:
        for job in _jobs_of(finding):
            kinds.setdefault(job, []).append(finding["kind"])
    yield from _differences("the finding", causes, {job: " with ".join(sorted(own)) for job, own in kinds.items()})


def week(bench: Bench, scale: float = 1) -> None:
    path = bench.made(f"week-{scale:g}", lambda path: _write(path, scale))
    bundle, planted = path / "bundle", _planted(path)
    found, listed = bench.side_by_side(lambda: run(findings(bundle)), lambda: run(listing("jobs", bundle)), runs=1)
    megabytes = sum(file.stat().st_size for file in bundle.rglob("*") if file.is_file()) / 1e6
    failed = sum(name != "completed" for name in planted.endings.values())
    what = f"a week of {megabytes:.0f} MB, with {len(planted.endings):,} jobs of which {failed:,} fail"
    bench.row(f"{what}: `findings`", found)
    bench.row(f"{what}: `jobs`", listed)
    problems = [*_wrong_incidents(planted, found.objects), *_wrong_jobs(planted, found.objects, listed.objects)]
    check(not problems, "\n".join(problems))
