"""The ordinary jobs: who submits what, and when."""

from benchmarks.inputs.week import jobs
from benchmarks.inputs.week.cluster import HOUR, MINUTE, USERS, Cluster
from benchmarks.inputs.week.endings import ENDINGS
from benchmarks.inputs.week.jobs import Job
from benchmarks.inputs.week.programs import ANALYSIS, COMPILED, TRAINING

_LONGEST = 4 * HOUR
_TIME_LIMITS = (10 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR)
_NAMES, _PERCENTS = list(ENDINGS), [ending.percent for ending in ENDINGS.values()]


def submit(cluster: Cluster, hour_start: float, count: int) -> None:
    """So many jobs and array tasks, within an hour."""
    rng, sizes = cluster.rng, []
    while count > 0:
        sizes.append(min(rng.randint(4, 20), count) if rng.random() < 0.02 else 1)
        count -= sizes[-1]
    for second, size in zip(sorted(hour_start + rng.random() * HOUR for _ in sizes), sizes, strict=True):
        # A few users submit most of the jobs.
        job_id, user, has_gpus = cluster.new_job_id(), int(USERS * rng.random() ** 2), rng.random() < 0.22
        jobs.log_submission(cluster, job_id, second)
        for task in range(size):
            # An array's last task keeps the array's own id.
            own_id = job_id if task == size - 1 else cluster.new_job_id()
            _run(cluster, own_id, f"{job_id}_{task}" if size > 1 else None, user, has_gpus, second)


def _run(cluster: Cluster, job_id: int, task: str | None, user: int, has_gpus: bool, submitted: float) -> None:
    rng = cluster.rng
    (ending,) = rng.choices(_NAMES, _PERCENTS)
    program = COMPILED[user % len(COMPILED)]
    if has_gpus:
        program = TRAINING
    elif ending == "exception" or user % 3 == 0:
        program = ANALYSIS
    seconds = min(20 + rng.lognormvariate(7, 1.2), _LONGEST)
    if ending == "time limit":
        seconds = rng.choice(_TIME_LIMITS) + rng.random() * 30
    count = rng.choice((1, 1, 1, 2, 2, 4)) if program in COMPILED and not task else 1
    nodes, start = cluster.place(count, has_gpus, submitted + 0.3 + rng.random() * 3, seconds)
    job = Job(job_id, user, program, nodes, start, start + seconds, task)
    jobs.start(cluster, job)
    write = ENDINGS[ending].write
    assert write
    write(cluster, job)
    cluster.endings[job.name] = ending
