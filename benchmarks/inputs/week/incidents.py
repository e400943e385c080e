"""What goes wrong with the cluster itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks.inputs.week import background, endings, jobs
from benchmarks.inputs.week.cluster import HOUR, MINUTE, Cluster, Node
from benchmarks.inputs.week.jobs import Job
from benchmarks.inputs.week.programs import ANALYSIS, COMPILED, TRAINING, Program
from benchmarks.inputs.writing import epoch

_TARGET = "scratch-OST0003"
_SERVER = "10.2.0.14@o2ib"
_CUDA_ERROR = """\
RuntimeError: CUDA error: unspecified launch failure
CUDA kernel errors might be asynchronously reported at some other API call, so the stacktrace below might be incorrect.
For debugging consider passing CUDA_LAUNCH_BLOCKING=1."""


@dataclass(frozen=True)
class Incident:
    what: str
    kind: str  # of the finding that should tell of it
    hosts: list[str]  # those that show the fault itself
    second: float
    jobs: list[str]  # that it ended


def _victim(cluster: Cluster, ending: str, program: Program, nodes: list[Node], end: float) -> Job:
    start = end - cluster.rng.uniform(20, 35) * MINUTE
    job = Job(cluster.new_job_id(), cluster.rng.randrange(40), program, nodes, start, end)
    jobs.log_submission(cluster, job.id, start - 2)
    jobs.start(cluster, job)
    cluster.endings[job.name] = ending
    return job


def _gpu_falls_off(cluster: Cluster, nodes: list[Node], second: float) -> Incident:
    (node,) = nodes
    job = _victim(cluster, "lost GPU", TRAINING, nodes, second + 3)
    cluster.logs.syslog(
        node.name,
        second,
        "kernel: NVRM: GPU at PCI:0000:3b:00: GPU-5c1e0a52-7d0b-43c6-9a1f-0e6b2d8c4f77\n"
        "kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.\n"
        "kernel: NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.",
    )
    endings.raise_in_python(cluster, job, "loss.backward()", _CUDA_ERROR)
    return Incident("a GPU falls off the bus", "hardware-fault", [node.name], second, [job.name])


def _node_goes_silent(cluster: Cluster, nodes: list[Node], second: float) -> Incident:
    """It has one task of a job that may not be requeued. SlurmdTimeout is five minutes."""
    lost, logs = nodes[-1], cluster.logs
    down, back = second + 5 * MINUTE + 20, second + 50 * MINUTE
    job = _victim(cluster, "lost node", COMPILED[0], nodes, down)
    logs.silence(lost.name, second, back)
    logs.slurmctld(second + 150, f"error: Nodes {lost.name} not responding")
    logs.slurmctld(down, f"Killing {job.in_controller} on failed node {lost.name}")
    logs.slurmctld(down + 0.001, f"error: Nodes {lost.name} not responding, setting DOWN")
    job.output.append(f"srun: error: Node failure on {lost.name}")
    endings.terminate(cluster, job, " DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS")
    background.boot(cluster, lost, back)
    logs.slurmctld(back + 41, f"Node {lost.name} now responding\nnode {lost.name} returned to service")
    return Incident("a node stops responding", "node-lost", [lost.name], second, [job.name])


def _slurmd_crashes(cluster: Cluster, nodes: list[Node], second: float) -> Incident:
    """The node is idle, and the daemon is started again before the controller misses it."""
    (node,) = nodes
    cluster.logs.syslog(
        node.name,
        second,
        f"kernel: slurmd[{node.slurmd_pid}]: segfault at 18 ip 00007f3a5c2d41b7 sp 00007f3a4bffe9d0 error 4 "
        "in libslurmfull.so[7f3a5c240000+14e000] likely on CPU 12 (core 12, socket 0)\n"
        "systemd[1]: slurmd.service: Main process exited, code=killed, status=11/SEGV\n"
        "systemd[1]: slurmd.service: Failed with result 'signal'.\n"
        "systemd[1]: slurmd.service: Consumed 14min 2.511s CPU time.",
    )
    node.slurmd_pid = node.new_pid()
    background.start_slurmd(cluster, node, second + 70)
    return Incident("slurmd crashes", "crash", [node.name], second, [])


def _file_server_fails(cluster: Cluster, nodes: list[Node], second: float) -> Incident:
    """Every node loses one Lustre target for a quarter of an hour. Those that were writing to it are then evicted."""
    rng, back = cluster.rng, second + 15 * MINUTE
    for node in cluster.nodes:
        client, lost = f"{_TARGET}-osc-ffff{rng.getrandbits(36):09x}800", second + rng.uniform(0, 25)
        restored = back + rng.uniform(0, 20)
        cluster.logs.syslog(
            node.name,
            lost,
            f"kernel: Lustre: {rng.randrange(3000, 4000)}:0:(client.c:2295:ptlrpc_expire_one_request()) @@@ "
            f"Request sent has timed out for slow reply: [sent {epoch(lost - 7)}/real {epoch(lost - 7)}]  "
            f"req@00000000{rng.getrandbits(32):08x} x{rng.getrandbits(50)}/t0(0) o400->{client}@{_SERVER}:28/4 "
            f"lens 224/224 e 0 to 1 dl {epoch(lost)} ref 1 fl Rpc:XNQr/0/ffffffff rc 0/-1 job:''\n"
            f"kernel: Lustre: {client}: Connection to {_TARGET} (at {_SERVER}) was lost; "
            "in progress operations using this service will wait for recovery to complete",
        )
        if node in nodes:
            evicted = f"This client was evicted by {_TARGET}; in progress operations using this service will fail."
            cluster.logs.syslog(node.name, restored - 0.1, f"kernel: LustreError: 167-0: {client}: {evicted}")
        restoration = f"kernel: Lustre: {client}: Connection restored to {_SERVER} (at {_SERVER})"
        cluster.logs.syslog(node.name, restored, restoration)
    victims = [_victim(cluster, "lost file server", ANALYSIS, [node], back + 22) for node in nodes]
    for job in victims:
        error = (
            f"BrokenPipeError: [Errno 108] Cannot send after transport endpoint shutdown: '/scratch/u{job.user}/out'"
        )
        endings.raise_in_python(cluster, job, "results.to_csv(path)", error)
    hosts = [node.name for node in nodes]
    return Incident("a file server fails", "storage-fault", hosts, second, [job.name for job in victims])


def plant(cluster: Cluster) -> dict[int, Callable[[], Incident]]:
    """Keeps the nodes free for each incident, and gives what writes it, by the hour in which it is due."""
    nodes = cluster.nodes
    planned = (
        (30, _gpu_falls_off, nodes[-2:-1]),
        (62, _node_goes_silent, nodes[2:4]),
        (99, _slurmd_crashes, nodes[6:7]),
        (131, _file_server_fails, [nodes[0], nodes[4], nodes[8], nodes[10]]),
    )
    for hour, _, own in planned:
        for node in own:
            node.reserved.append((hour * HOUR, (hour + 2) * HOUR))
    return {hour: partial(write, cluster, own, hour * HOUR + 37 * MINUTE) for hour, write, own in planned}
