"""A week of a Slurm cluster: the controller's log, each node's slurmd.log and syslog, and the jobs' outputs."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.inputs.week import background
from benchmarks.inputs.week.cluster import HOUR, WEEK, Cluster
from benchmarks.inputs.week.incidents import Incident, plant
from benchmarks.inputs.week.workload import submit

NODES, JOBS = 64, 26_500
_FEWEST_NODES = 16
# Nothing is submitted in the last hours, so that every job has ended by the end of the logs.
_LAST_HOURS = 8


@dataclass(frozen=True)
class Planted:
    endings: dict[str, str]  # by each job's id, the name of its Ending
    incidents: list[Incident]


def write_week(folder: Path, scale: float) -> Planted:
    """At scale 1, 64 nodes and 300 MB. A larger week has more nodes; a small one has 16, which are less busy."""
    cluster = Cluster(folder, max(round(NODES * scale), _FEWEST_NODES))
    pending = plant(cluster)
    incidents: list[Incident] = []
    hours = WEEK // HOUR
    background.start_daemons(cluster)
    for hour in range(hours):
        if hour in pending:
            incidents.append(pending[hour]())
        background.write_hour(cluster, hour * HOUR, busyness=NODES * scale / len(cluster.nodes))
        due = int(JOBS * scale * min((hour + 1) / (hours - _LAST_HOURS), 1))
        submit(cluster, hour * HOUR, due - len(cluster.endings))
        cluster.logs.flush(before=hour * HOUR)
    cluster.logs.flush(before=float("inf"))
    return Planted(cluster.endings, incidents)
