"""The nodes, who uses them, and when they are free."""

import random
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.inputs.week.logs import Logs

MINUTE, HOUR, DAY, WEEK = 60, 3600, 24 * 3600, 7 * 24 * 3600
USERS = 90
CPUS_A_SLOT = 16
_SLOTS = 4
_PID_LIMIT = 4_194_304
# Between two jobs in one slot, for the epilog and the next round of scheduling.
_GAP = 45


@dataclass
class Node:
    name: str
    address: str
    has_gpus: bool
    last_pid: int
    slurmd_pid: int = 1811
    free_from: list[float] = field(default_factory=lambda: [0.0] * _SLOTS)
    reserved: list[tuple[float, float]] = field(default_factory=list)  # times in which it gets no ordinary job

    def new_pid(self) -> int:
        self.last_pid = (self.last_pid + 7) % _PID_LIMIT
        return self.last_pid

    def is_reserved(self, start: float, end: float) -> bool:
        return any(first < end + _GAP and start < last for first, last in self.reserved)


class Cluster:
    def __init__(self, folder: Path, size: int) -> None:
        self.rng, self.logs = random.Random(1), Logs(folder)
        self.nodes = [self._node(number, has_gpus=number > size * 3 // 4) for number in range(1, size + 1)]
        self.endings: dict[str, str] = {}
        self._last_id = 410_000

    def _node(self, number: int, has_gpus: bool) -> Node:
        name = f"{'gpu' if has_gpus else 'node'}{number:03}"
        return Node(name, f"10.1.{number // 250}.{number % 250 + 1}", has_gpus, self.rng.randrange(10_000, 3_000_000))

    def new_job_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def place(self, count: int, has_gpus: bool, earliest: float, seconds: float) -> tuple[list[Node], float]:
        """Takes one slot on each of so many nodes, and says from when."""
        partition = [node for node in self.nodes if node.has_gpus == has_gpus]
        while True:
            offered = self.rng.sample(partition, min(count + 6, len(partition)))
            nodes = sorted(offered, key=lambda node: max(min(node.free_from), earliest))[:count]
            start = max(earliest, *(min(node.free_from) + self.rng.random() for node in nodes))
            if not any(node.is_reserved(start, start + seconds) for node in nodes):
                break
            earliest += MINUTE
        for node in nodes:
            node.free_from[node.free_from.index(min(node.free_from))] = start + seconds + _GAP
        return sorted(nodes, key=lambda node: node.name), start


def host_list(nodes: list[Node]) -> str:
    """As Slurm writes it: node[001-003,007]."""
    if len(nodes) == 1:
        return nodes[0].name
    prefix = nodes[0].name.rstrip("0123456789")
    ranges: list[list[int]] = []
    for number in (int(node.name.removeprefix(prefix)) for node in nodes):
        if ranges and ranges[-1][-1] == number - 1:
            ranges[-1][1:] = [number]
        else:
            ranges.append([number])
    return f"{prefix}[{','.join('-'.join(f'{end:03}' for end in each) for each in ranges)}]"
