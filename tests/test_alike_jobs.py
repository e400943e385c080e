"""A large controller's log is read by the column. That must give what reading each record and each job gives."""

import json
import random
from datetime import datetime, timedelta

import pytest

from tracelens.diagnosis import crowds
from tracelens.diagnosis.history import alike_jobs, playing, reading
from tracelens.export import converting
from tracelens.investigation import Investigation
from tracelens.views import job_rows

ENDS = ["WEXITSTATUS 0"] * 3 + ["WEXITSTATUS 1", "WEXITSTATUS 2", "WTERMSIG 11", "WTERMSIG 9", None]
MISHAPS = [
    "error: Nodes {node} not responding, setting DOWN",
    "Killing JobId={job} on failed node {node}",
    "update_node: node {node} reason set to: Kill task failed",
    "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId={job} uid 1000",
    "Requeuing JobId={job}",
    "Time limit exhausted for JobId={job}",
    "_job_complete: JobId=7_{job}({job}) WEXITSTATUS 3",
    "fatal: cannot go on",
    "slurmctld version 23.02.1 started on cluster c",
]
ON_NODES = [
    "kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.",
    "kernel: Kernel panic - not syncing: Fatal exception",
    "slurmd[5]: Slurmd shutdown completing",
    "slurmstepd[7]: error: Detected 1 oom-kill event(s) in StepId={job}.batch.",
    "slurmstepd[7]: [{job}.batch] sending REQUEST_COMPLETE_BATCH_SCRIPT, error:0 status:0",
]


def cluster(rng):
    """It spans the end of summer time, and its ids grow a digit, start again and are once padded."""
    files = {}

    def write(name, second, line, stamp="[%Y-%m-%dT%H:%M:%S]"):
        time = datetime(2024, 10, 20) + timedelta(seconds=second)
        files[name] = f"{files.get(name, '')}{time.strftime(stamp)} {line}\n"

    for number, job in enumerate([*range(600, 1400), *range(600, 620), "0777"]):
        second, node = number * 1500, f"n{rng.randrange(12)}"
        lines = [f"_slurm_rpc_submit_batch_job: JobId={job} InitPrio=1", f"sched: Allocate JobId={job} NodeList={node}"]
        if rng.random() < 0.04:
            lines.append(rng.choice(MISHAPS).format(job=job, node=node))
        lines += [f"_job_complete: JobId={job} {end}" for end in [rng.choice(ENDS)] if end]
        for step, line in enumerate(lines[rng.random() < 0.05 :]):
            write("head/slurmctld.log", second + step, line)
        if node != "n0":
            write(f"{node}/slurmd.log", second + 1, f"Launching batch job {job} for UID {rng.choice([1000, 1001])}")
        if rng.random() < 0.03:
            write(f"{node}/messages", second + 1, f"{node} {rng.choice(ON_NODES).format(job=job)}", "%Y-%m-%dT%H:%M:%S")
        if rng.random() < 0.02:
            files[f"slurm-{job}.out"] = rng.choice(["done\n", "Error: no input\n", "Segmentation fault\n"])
    return files


@pytest.mark.parametrize("seed", range(4))
def test_jobs_nodes_and_findings_are_those_of_reading_one_by_one(listing, bundle, monkeypatch, seed):
    path, played, play = bundle(cluster(random.Random(seed))), [], playing.Player.play
    monkeypatch.setattr(crowds, "_FEWEST_MEMBERS", 10)
    monkeypatch.setattr(playing.Player, "play", lambda *given: played.append(1) or play(*given))
    investigation = Investigation([path])
    assert len(investigation.jobs()) > 800 > 2 * len(played)
    assert sum(len(lone.jobs) for lone in investigation._analysis._diagnosis.lone) > 100
    quick = [listing(command, path) for command in ("jobs", "nodes", "findings", "signals")]
    monkeypatch.setattr(crowds, "_FEWEST_MEMBERS", 10**9)
    monkeypatch.setattr(alike_jobs.Life, "of", lambda *_: None)
    monkeypatch.setattr(reading, "can_be_copied", lambda _: False)
    monkeypatch.setattr(reading.Reader, "_is_dense", lambda *_: False)
    assert [listing(command, path) for command in ("jobs", "nodes", "findings", "signals")] == quick


def test_the_columns_say_what_the_jobs_do(listing, bundle):
    path = bundle(cluster(random.Random(9)))
    table = Investigation([path]).jobs()
    assert listing("jobs", path) == json.loads(json.dumps(list(map(converting.job_fields, table))))
    assert list(zip(*job_rows.job_columns(table), strict=True)) == list(map(job_rows.job_cells, table))
    assert job_rows.job_totals(table) == job_rows.job_totals(list(table))
