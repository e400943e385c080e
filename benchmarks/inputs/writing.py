"""What all generators share: stamps, and a way to write many lines."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path

START = datetime(2025, 5, 12, tzinfo=UTC)


def epoch(second: float) -> int:
    return int(START.timestamp() + second)


@lru_cache(maxsize=64)
def _written(second: int, time_format: str) -> str:
    return (START + timedelta(seconds=second)).strftime(time_format)


def slurm_stamp(second: float) -> str:
    return f"[{_written(int(second), '%Y-%m-%dT%H:%M:%S')}.{int(second % 1 * 1000):03}]"


def syslog_stamp(second: float) -> str:
    return _written(int(second), "%b %e %H:%M:%S")


def condor_stamp(second: float) -> str:
    return _written(int(second), "%m/%d/%y %H:%M:%S")


def pbs_stamp(second: float) -> str:
    return _written(int(second), "%m/%d/%Y %H:%M:%S")


def mail_date(second: float) -> str:
    return _written(int(second), "%a, %d %b %Y %H:%M:%S +0000")


def write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
