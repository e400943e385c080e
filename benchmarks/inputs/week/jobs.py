"""One job's life, as the controller, its nodes and its output tell it. The words are those of Slurm 23.02."""

from dataclasses import dataclass, field

from benchmarks.inputs.week.cluster import CPUS_A_SLOT, Cluster, Node, host_list
from benchmarks.inputs.week.programs import Program
from benchmarks.inputs.writing import slurm_stamp

_PROLOG = """
debug:  Checking credential with {credential} bytes of sig data
debug:  Waiting for job {id}'s prolog launch request
debug:  Finished wait for job {id}'s prolog launch request
"""
_BATCH_REQUEST = """
task/affinity: task_p_slurmd_batch_request: task_p_slurmd_batch_request: {id}
task/affinity: batch_bind: job {id} CPU input mask for node: {mask}
task/affinity: batch_bind: job {id} CPU final HW mask for node: {mask}
debug:  Waiting for job {id}'s prolog to complete
debug:  Finished wait for job {id}'s prolog to complete
Launching batch job {id} for UID {uid}
"""
_STEP_REQUEST = """
launch task StepId={id}.0 request from UID:{uid} GID:{uid} HOST:{address} PORT:{port}
task/affinity: lllp_distribution: JobId={id} implicit auto binding: cores,one_thread, dist 8192
task/affinity: _task_layout_lllp_block: _task_layout_lllp_block
task/affinity: _lllp_generate_cpu_bind: _lllp_generate_cpu_bind jobid [{id}]: mask_cpu,one_thread, {mask}
"""
_STEP_START = """
debug:  cgroup/v2: init: Cgroup v2 plugin loaded
debug:  Setting slurmstepd({pid}) oom_score_adj to -1000
debug:  Message thread started pid = {pid}
task/cgroup: _memcg_initialize: job: alloc={memory}MB mem.limit={memory}MB memsw.limit=unlimited
task/cgroup: _memcg_initialize: step: alloc={memory}MB mem.limit={memory}MB memsw.limit=unlimited
"""
_STEP_END = """
debug:  Waiting for IO
debug:  Closing debug channel
debug:  Message thread exited
done with job
"""
_TERMINATION = """
debug:  _rpc_terminate_job: uid = 450 JobId={id}
debug:  credential for job {id} revoked
"""
_EPILOG = """
debug:  Waiting for job {id}'s prolog to complete
debug:  Finished wait for job {id}'s prolog to complete
debug:  completed epilog for jobid {id}
debug:  JobId={id}: sent epilog complete msg: rc = 0
"""


@dataclass
class Job:
    id: int
    user: int
    program: Program
    nodes: list[Node]
    start: float
    end: float
    task: str | None = None  # as in 120_3, for a task of an array
    pids: list[int] = field(default_factory=list)  # of the program on each node
    script_pid: int = 0
    output: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.task or str(self.id)

    @property
    def in_controller(self) -> str:
        return f"JobId={self.task}({self.id})" if self.task else f"JobId={self.id}"

    @property
    def uid(self) -> int:
        return 1000 + self.user

    @property
    def megabytes(self) -> int:
        return 4096 << self.user % 4


def iso_second(second: float) -> str:
    return slurm_stamp(second)[1:20]


def log_submission(cluster: Cluster, job_id: int, second: float) -> None:
    priority, micros = cluster.rng.randrange(1000, 90_000), cluster.rng.randrange(200, 4000)
    cluster.logs.slurmctld(second, f"_slurm_rpc_submit_batch_job: JobId={job_id} InitPrio={priority} usec={micros}")


def start(cluster: Cluster, job: Job) -> None:
    """The script runs on the first node, and starts the program on all of them with srun."""
    rng, logs, first = cluster.rng, cluster.logs, job.nodes[0]
    hosts, partition = host_list(job.nodes), "gpu" if first.has_gpus else "batch"
    cpus = CPUS_A_SLOT * len(job.nodes)
    scheduled = f"sched: Allocate {job.in_controller} NodeList={hosts} #CPUs={cpus} Partition={partition}"
    backfilled = f"sched/backfill: _start_job: Started {job.in_controller} in {partition} on {hosts}"
    logs.slurmctld(job.start, scheduled if rng.random() < 0.7 else backfilled)
    values = {"id": job.id, "uid": job.uid, "address": first.address, "memory": job.megabytes}
    values |= {"mask": f"0x{0xFFFF << 16 * rng.randrange(4):016X}", "credential": rng.randrange(900, 1200)}

    def start_step(node: Node, step: str, second: float) -> int:
        logs.slurmd(node.name, second, _STEP_START.format(pid=node.new_pid(), **values), f"{job.id}.{step}")
        pid = node.new_pid()
        if step != "extern":
            started = f"task {job.nodes.index(node)} ({pid}) started {iso_second(second)}"
            logs.slurmd(node.name, second + 0.02, started, f"{job.id}.{step}")
        return pid

    for node in job.nodes:
        logs.slurmd(node.name, job.start + 0.01, _PROLOG.format(**values))
        start_step(node, "extern", job.start + 0.2)
        if node is first:
            logs.slurmd(node.name, job.start + 0.3, _BATCH_REQUEST.format(**values))
            job.script_pid = start_step(node, "batch", job.start + 0.35)
        logs.slurmd(node.name, job.start + 1.1, _STEP_REQUEST.format(port=rng.randrange(32768, 61000), **values))
        job.pids.append(start_step(node, "0", job.start + 1.15))
    job.output = [f"Job {job.name} starts on {hosts}", *job.program.progress(rng)]


def end(cluster: Cluster, job: Job, tasks: list[str], script: str, status: int) -> None:
    """`tasks` and `script` are how each exited, and `status` is the script's as wait() gives it."""
    logs = cluster.logs
    for rank, (node, pid, exited) in enumerate(zip(job.nodes, job.pids, tasks, strict=True)):
        logs.slurmd(node.name, job.end + 0.1, f"task {rank} ({pid}) {exited}.{_STEP_END}", f"{job.id}.0")
        logs.slurmd(node.name, job.end + 0.52, f"debug:  Sent signal 15 to StepId={job.id}.extern", f"{job.id}.extern")
        logs.slurmd(node.name, job.end + 0.54, _STEP_END, f"{job.id}.extern")
        logs.slurmd(node.name, job.end + 0.51, _TERMINATION.format(id=job.id))
        logs.slurmd(node.name, job.end + 0.9, _EPILOG.format(id=job.id))
    ending = f"task 0 ({job.script_pid}) {script}.\njob {job.id} completed with slurm_rc = 0, job_rc = {status}"
    logs.slurmd(job.nodes[0].name, job.end + 0.4, ending + _STEP_END, f"{job.id}.batch")
    logs.output(job.name, job.output)


def log_completion(cluster: Cluster, job: Job, how: str) -> None:
    prefix = f"_job_complete: {job.in_controller}"
    cluster.logs.slurmctld(job.end + 0.5, f"{prefix} {how}\n{prefix} done")
