"""The ordinary ways in which a job ends."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.inputs.week import jobs
from benchmarks.inputs.week.cluster import Cluster
from benchmarks.inputs.week.jobs import Job, iso_second

_OOM_REPORT = """
kernel: {command} invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0
kernel: CPU: {cpu} PID: {pid} Comm: {command} Not tainted 5.14.0-427.13.1.el9_4.x86_64 #1
kernel: Call Trace:
kernel: <TASK>
kernel: dump_stack_lvl+0x34/0x48
kernel: dump_header+0x4a/0x201
kernel: oom_kill_process.cold+0xb/0x10
kernel: out_of_memory+0xed/0x2e0
kernel: mem_cgroup_out_of_memory+0x131/0x150
kernel: try_charge_memcg+0x763/0x820
kernel: handle_mm_fault+0xcd/0x290
kernel: </TASK>
kernel: memory: usage {limit}kB, limit {limit}kB, failcnt {failures}
kernel: swap: usage 0kB, limit 9007199254740988kB, failcnt 0
kernel: Memory cgroup stats for {cgroup}:
kernel: Tasks state (memory values in pages):
kernel: [  pid  ]   uid  tgid total_vm      rss pgtables_bytes swapents oom_score_adj name
kernel: [{pid:7}]  {uid} {pid:5}  {pages:7}  {pages:7}  8531968        0             0 {command}
kernel: oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=task_0,mems_allowed=0-1,oom_memcg={cgroup},\
task_memcg={cgroup}/step_0/user/task_0,task={command},pid={pid},uid={uid}
kernel: Memory cgroup out of memory: Killed process {pid} ({command}) total-vm:{total}kB, anon-rss:{used}kB, \
file-rss:5120kB, shmem-rss:0kB, UID:{uid} pgtables:8332kB oom_score_adj:0
"""
_EXCEPTIONS = (
    ("table = read_table(path)", "FileNotFoundError: [Errno 2] No such file or directory: 'input/part-{n}.csv'"),
    ("column = header[name]", "KeyError: 'sample_{n}'"),
    ("values = values.reshape(64, 64)", "ValueError: cannot reshape array of size {n} into shape (64,64)"),
    ("mean = total / count", "ZeroDivisionError: division by zero"),
    ("first = rows[start]", "IndexError: list index out of range"),
)
_KILLED = "exited. Killed by signal {}"


def _exited(code: int) -> str:
    return f"exited with exit code {code}"


def _script_exits(cluster: Cluster, job: Job, tasks: list[str], code: int) -> None:
    jobs.end(cluster, job, tasks, _exited(code), code << 8)
    jobs.log_completion(cluster, job, f"WEXITSTATUS {code}")


def _first_task_dies(cluster: Cluster, job: Job, reported: str, exited: str) -> list[str]:
    """With KillOnBadExit, srun ends the others. Gives how each task exited."""
    first, *others = job.nodes
    job.output.append(f"srun: error: {first.name}: task 0: {reported}")
    if others:
        job.output.append(f"srun: Terminating StepId={job.id}.0")
        _log_cancelled(cluster, job, f"STEP {job.id}.0", "0", "")
        job.output += (f"srun: error: {node.name}: task {rank}: Terminated" for rank, node in enumerate(others, 1))
    return [exited, *[_KILLED.format(15)] * len(others)]


def _log_cancelled(cluster: Cluster, job: Job, what: str, step: str, reason: str) -> None:
    host, second = job.nodes[0].name, job.end + 0.05
    message = f"error: *** {what} ON {host} CANCELLED AT {iso_second(second)}{reason} ***"
    cluster.logs.slurmd(host, second, message, f"{job.id}.{step}")
    job.output.append(f"slurmstepd: {message}")


def terminate(cluster: Cluster, job: Job, reason: str) -> None:
    """On the controller's order, which has settled the job's state and logs no completion."""
    job.output.append("srun: Job step aborted: Waiting up to 32 seconds for job step to finish.")
    _log_cancelled(cluster, job, f"STEP {job.id}.0", "0", reason)
    _log_cancelled(cluster, job, f"JOB {job.id}", "batch", reason)
    for node in job.nodes:
        sent = "\n".join(f"debug:  Sent signal {signal} to StepId={job.id}.0" for signal in (18, 15))
        cluster.logs.slurmd(
            node.name, job.end + 0.06, f"debug:  Handling REQUEST_SIGNAL_CONTAINER\n{sent}", f"{job.id}.0"
        )
    jobs.end(cluster, job, [_KILLED.format(15)] * len(job.nodes), _KILLED.format(15), 15)


def raise_in_python(cluster: Cluster, job: Job, statement: str, error: str) -> None:
    path = f"/home/u{job.user}/project/run.py"
    job.output += [
        "Traceback (most recent call last):",
        f'  File "{path}", line {140 + job.user}, in <module>',
        "    main()",
        f'  File "{path}", line {40 + len(statement)}, in main',
        f"    {statement}",
        error,
    ]
    _script_exits(cluster, job, _first_task_dies(cluster, job, "Exited with exit code 1", _exited(1)), 1)


def _complete(cluster: Cluster, job: Job) -> None:
    job.output.append(job.program.farewell)
    _script_exits(cluster, job, [_exited(0)] * len(job.nodes), 0)


def _exit_code(cluster: Cluster, job: Job) -> None:
    code = cluster.rng.choice((1, 1, 2, 3))
    _script_exits(cluster, job, _first_task_dies(cluster, job, f"Exited with exit code {code}", _exited(code)), code)


def _exception(cluster: Cluster, job: Job) -> None:
    statement, error = cluster.rng.choice(_EXCEPTIONS)
    raise_in_python(cluster, job, statement, error.format(n=cluster.rng.randrange(5000)))


def _time_limit(cluster: Cluster, job: Job) -> None:
    cluster.logs.slurmctld(job.end, f"Time limit exhausted for {job.in_controller}")
    terminate(cluster, job, " DUE TO TIME LIMIT")


def _cancel(cluster: Cluster, job: Job) -> None:
    cluster.logs.slurmctld(job.end, f"_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId={job.name} uid {job.uid}")
    terminate(cluster, job, "")


def _out_of_memory(cluster: Cluster, job: Job) -> None:
    host, limit, rng = job.nodes[0].name, job.megabytes * 1024, cluster.rng
    used, cgroup = limit - rng.randrange(9000, 60_000), f"/system.slice/slurmstepd.scope/job_{job.id}"
    sizes = {"limit": limit, "used": used, "pages": used // 4, "total": used + 900_000, "failures": rng.randrange(9000)}
    process = {"command": job.program.command, "pid": job.pids[0], "uid": job.uid, "cpu": rng.randrange(64)}
    cluster.logs.syslog(host, job.end - 0.3, _OOM_REPORT.format(cgroup=cgroup, **sizes, **process))
    message = f"error: Detected 1 oom_kill event in StepId={job.id}.0. Some of the step tasks have been OOM Killed."
    cluster.logs.slurmd(host, job.end + 0.101, message, f"{job.id}.0")
    job.output.append(f"slurmstepd: {message}")
    jobs.end(cluster, job, _first_task_dies(cluster, job, "Out Of Memory", _KILLED.format(9)), _exited(1), 256)
    jobs.log_completion(cluster, job, "OOM failure")


def _segfault(cluster: Cluster, job: Job) -> None:
    command, cpu = job.program.command, cluster.rng.randrange(64)
    cluster.logs.syslog(
        job.nodes[0].name,
        job.end - 0.2,
        f"kernel: {command}[{job.pids[0]}]: segfault at {8 * (job.user % 5):x} ip {0x4A1000 + job.user * 52:016x} "
        f"sp {0x7FFC00000000 + cluster.rng.getrandbits(28) * 16:016x} error 4 in {command}[400000+9c4000] "
        f"likely on CPU {cpu} (core {cpu % 32}, socket {cpu // 32})\n"
        "kernel: Code: 48 89 e5 48 83 ec 20 48 89 7d e8 48 8b 45 e8 <48> 8b 00 48 89 45 f8 48 8b 45 f8 c9 c3",
    )
    _script_exits(cluster, job, _first_task_dies(cluster, job, "Segmentation fault", _KILLED.format(11)), 139)


class Ending(NamedTuple):
    state: str  # as the scheduler has it
    kind: str | None  # of the finding that should tell of it
    percent: float = 0
    write: Callable[[Cluster, Job], None] | None = None  # None: an incident writes it


ENDINGS = {
    "completed": Ending("completed", None, 90, _complete),
    "exit code": Ending("failed", "job-failed", 2.5, _exit_code),
    "exception": Ending("failed", "fatal-error", 2, _exception),
    "time limit": Ending("timeout", "limit-exceeded", 2, _time_limit),
    "cancel": Ending("cancelled", "killed", 1.5, _cancel),
    "out of memory": Ending("out-of-memory", "out-of-memory", 1.2, _out_of_memory),
    "segfault": Ending("failed", "crash", 0.8, _segfault),
    "lost GPU": Ending("failed", "hardware-fault"),
    "lost node": Ending("node-fail", "node-lost"),
    "lost file server": Ending("failed", "storage-fault"),
}
