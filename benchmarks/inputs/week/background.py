"""What the daemons log whether or not there are jobs: starts, timers, logins, and harmless complaints."""

from benchmarks.inputs.week import chatter
from benchmarks.inputs.week.cluster import DAY, HOUR, USERS, Cluster, Node
from benchmarks.inputs.week.logs import CONTROLLER
from benchmarks.inputs.writing import epoch, mail_date

_SYSLOG_EVENTS_AN_HOUR = 36
_CONTROLLER_EVENTS_AN_HOUR = 25


def _filled(cluster: Cluster, text: str, second: float, node: Node | None = None) -> str:
    rng = cluster.rng
    user = rng.randrange(USERS)
    return text.format(
        pid=node.new_pid() if node else rng.randrange(3000, 4_000_000),
        user=f"u{user}",
        uid=1000 + user,
        n=rng.randrange(2, 250),
        big=rng.randrange(1024, 61_000),
        session=int(second) // 9 + 1,
        hex=f"{rng.getrandbits(128):032x}",
        node=(node or rng.choice(cluster.nodes)).name,
        epoch=epoch(second),
        date=mail_date(second),
    )


def start_slurmd(cluster: Cluster, node: Node, second: float) -> None:
    cluster.logs.syslog(node.name, second, "systemd[1]: Started Slurm node daemon.")
    cluster.logs.slurmd(node.name, second + 0.1, _filled(cluster, chatter.SLURMD_START, second))


def boot(cluster: Cluster, node: Node, second: float) -> None:
    cluster.logs.syslog(node.name, second, _filled(cluster, chatter.BOOT, second, node))
    start_slurmd(cluster, node, second + 40)


def start_daemons(cluster: Cluster) -> None:
    """The week starts at the end of a maintenance."""
    cluster.logs.slurmctld(0, chatter.CONTROLLER_START.format(nodes=len(cluster.nodes)))
    for node in cluster.nodes:
        booted = cluster.rng.uniform(1, 30)
        boot(cluster, node, booted)
        node.free_from = [booted + 45 for _ in node.free_from]


def write_hour(cluster: Cluster, start: int, busyness: float) -> None:
    rng, logs = cluster.rng, cluster.logs
    first = max(start, 90)

    def moments(rate: float) -> list[float]:
        return [rng.uniform(first, start + HOUR) for _ in range(int(rate * busyness + rng.random()))]

    for node in (*cluster.nodes, None):
        host = node.name if node else CONTROLLER
        events = chatter.SYSLOG + chatter.GPU_SYSLOG if node and node.has_gpus else chatter.SYSLOG
        for second in moments(_SYSLOG_EVENTS_AN_HOUR):
            logs.syslog(host, second, _filled(cluster, rng.choice(events), second, node))
        if start % DAY == 3 * HOUR:
            logs.syslog(host, start + rng.uniform(0, HOUR), _filled(cluster, chatter.NIGHTLY, start, node))
    for second in moments(_CONTROLLER_EVENTS_AN_HOUR * len(cluster.nodes) / 64):
        logs.slurmctld(second, _filled(cluster, rng.choice(chatter.CONTROLLER), second))
