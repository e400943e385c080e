"""Runs processes, and prints the table's rows."""

import json
import resource
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median

from benchmarks.inputs.quiet import CRASHED_FUNCTION, write_quiet

TRACELENS = [str(Path(sys.executable).with_name("tracelens"))]
RELEASE = "63d72e2"
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} s of CPU, {self.megabytes:.0f} MB"

    @property
    def objects(self) -> list[dict]:
        return [json.loads(line) for line in self.output.splitlines()]


def run(words: list, *, open_files: int | None = None, keep_output: bool = True) -> Run:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))

    # A child's peak memory starts at that of its parent, which has held large outputs. So a small one starts it.
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as usage:
        status = subprocess.call(
            [sys.executable, "-I", "-S", "-c", _TIMER, usage.name, *map(str, words)],
            stdin=subprocess.DEVNULL,
            stdout=output if keep_output else subprocess.DEVNULL,
            preexec_fn=limit if open_files else None,
        )
        check(status == 0, f"{words} ended with status {status}")
        output.seek(0)
        return Run(*map(float, usage.read().split()), output.read())


_TIMER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def check(is_right: bool, problem: str) -> None:
    if not is_right:
        sys.exit(f"wrong answer: {problem}")


def listing(command: str, path: Path, *options: str, program: list = TRACELENS) -> list:
    return [*program, command, path, "--json", "--no-cache", *options]


def findings(path: Path, *options: str) -> list:
    return listing("findings", path, *options)


class Bench:
    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments

    def side_by_side(self, *runners: Callable[[], Run], runs: int | None = None) -> list[Run]:
        """The medians, of runs in turn after one that warms the page cache."""
        rounds = [[runner() for runner in runners] for _ in range((runs or self.arguments.runs) + 1)][1:]
        return [
            Run(
                *map(median, zip(*((each.seconds, each.cpu_seconds, each.megabytes) for each in own), strict=True)),
                own[0].output,
            )
            for own in zip(*rounds, strict=True)
        ]

    def row(self, what: str, measured: object) -> None:
        print(f"| {what} | {measured} |", flush=True)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        path, done = self.arguments.work / name, self.arguments.work / f"{name}.done"
        if not done.exists():
            make(path)
            done.touch()
        return path

    def quiet(self, megabytes: float, hosts: int = 16) -> Path:
        return self.made(f"quiet-{megabytes:g}-{hosts}", lambda path: write_quiet(path, megabytes, hosts))

    @cached_property
    def bundle(self) -> Path:
        return self.quiet(1000)

    @cached_property
    def release(self) -> list:
        """The command of the first release, from this clone's history."""

        def unpack(path: Path) -> None:
            archive = subprocess.run(
                ["git", "-C", _HERE.parent, "archive", RELEASE], stdout=subprocess.PIPE, check=False
            )
            if archive.returncode:
                sys.exit(f"this clone lacks the commit {RELEASE}; run: git fetch --unshallow")
            path.mkdir(exist_ok=True)
            subprocess.run(["tar", "x", "-C", path], input=archive.stdout, check=True)
            subprocess.run([sys.executable, "-m", "compileall", "-q", path], check=True)

        return ["env", f"PYTHONPATH={self.made(RELEASE, unpack)}", sys.executable, "-P", "-m", "tracelens"]

    def truth(self, bundle: Path) -> tuple[int, str]:
        """The records and the crashed host, by ripgrep: the dump's lines are the only ones without a stamp."""
        rg = [self.arguments.rg, "--no-ignore"]
        counts = run([*rg, "--count", "--no-filename", r"^(\[?\d|[A-Z][a-z]{2} +\d)", bundle]).output
        crashed = run([*rg, "--files-with-matches", "^Stack dump for", bundle]).output
        return sum(map(int, counts.split())), Path(crashed.split("\n")[0]).parent.name

    def check_answer(self, bundle: Path, found: Run, like: Path | None = None, copies: int = 1) -> int:
        records, host = self.truth(like or bundle)
        first = found.objects[0]
        is_planted = (first["kind"], first["host"], first["function"]) == ("crash", host, CRASHED_FUNCTION)
        check(is_planted, f"the first finding in {bundle} is {first['title']}")
        counted = sum(each["records"] for each in run(listing("info", bundle)).objects)
        check(counted == records * copies, f"{counted} records in {bundle}, which has {records * copies}")
        return counted

    def lnav(self, bundle: Path | None = None, *commands: str) -> Run:
        return run([self.arguments.lnav, "-n", "-q", "-I", _HERE / "lnav", *commands, "-r", bundle or self.bundle])
