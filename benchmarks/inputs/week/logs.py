"""The cluster's files. Lines are given in any order, and written in the order of their times."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path

from benchmarks.inputs.writing import slurm_stamp, syslog_stamp

CONTROLLER = "ctl1"
_TIME = itemgetter(0)


class Logs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pending: dict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)
        self._silences: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self._started: set[Path] = set()
        (folder / "outputs").mkdir(parents=True, exist_ok=True)

    def slurmctld(self, second: float, text: str) -> None:
        self._add(CONTROLLER, "slurmctld.log", second, text, "")

    def slurmd(self, host: str, second: float, text: str, step: str = "") -> None:
        self._add(host, "slurmd.log", second, text, step and f"[{step}] ")

    def syslog(self, host: str, second: float, text: str) -> None:
        """Each line starts with its daemon."""
        self._add(host, "messages", second, text, f"{host} ")

    def output(self, job: str, lines: list[str]) -> None:
        (self._folder / f"outputs/slurm-{job}.out").write_text("\n".join(lines) + "\n")

    def silence(self, host: str, start: float, end: float) -> None:
        """The host writes nothing in this time."""
        self._silences[host].append((start, end))

    def _add(self, host: str, name: str, second: float, text: str, prefix: str) -> None:
        """The lines of the text follow each other within milliseconds."""
        if not any(start < second < end for start, end in self._silences[host]):
            lines = enumerate(text.strip("\n").split("\n"))
            self._pending[host, name] += [(second + number * 0.0013, prefix + line) for number, line in lines]

    def flush(self, before: float) -> None:
        for (host, name), lines in self._pending.items():
            lines.sort(key=_TIME)
            count, path = bisect_left(lines, before, key=_TIME), self._folder / host / name
            stamp: Callable[[float], str] = syslog_stamp if name == "messages" else slurm_stamp
            path.parent.mkdir(exist_ok=True)
            with path.open("a" if path in self._started else "w") as file:
                file.writelines(f"{stamp(second)} {line}\n" for second, line in lines[:count])
            self._started.add(path)
            del lines[:count]
