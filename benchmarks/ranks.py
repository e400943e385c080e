"""Outputs of 4,096 ranks, of which one is the culprit."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import Bench, check, findings, run

RANKS, CULPRIT = 4096, 1234
OTHERS = [rank for rank in range(RANKS) if rank != CULPRIT]
LIBRARY = "/opt/env/lib/python3.11/site-packages/torch"


def _stamped(rank: int, message: str) -> str:
    return f"[rank{rank}]:[E304 03:10:0{rank % 4}.{rank * 7919:09} ProcessGroupNCCL.cpp:629] {message}\n"


def _timeout(rank: int) -> str:
    return (
        f"[Rank {rank}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7100, OpType=ALLREDUCE, "
        f"NumelIn=8192, NumelOut=8192, Timeout(ms)=600000) ran for {600000 + rank % 97} milliseconds before timing out."
    )


def _group(rank: int) -> str:
    return f"[PG ID 0 PG GUID 0(default_pg) Rank {rank}]"


def _watchdog_lines(rank: int) -> str:
    status = "PG status: last enqueued work: 7100, last completed work: 7099"
    return (
        _stamped(rank, _timeout(rank))
        + _stamped(rank, f"{_group(rank)} failure detected by watchdog at work sequence id: 7100 {status}")
        + _stamped(rank, f"[Rank {rank}] To avoid data inconsistency, we are taking the entire process down.")
    )


def _traceback(rank: int, exception: str) -> str:
    calls = [("/home/u1/train.py", "<module>"), ("/home/u1/train.py", "step"), (f"{LIBRARY}/c10d.py", "all_reduce")]
    lines = ["Traceback (most recent call last):"]
    for number, (file, function) in enumerate(calls):
        lines += [f'  File "{file}", line {40 + number}, in {function}', "    work.wait()"]
    return "".join(f"[rank{rank}]: {line}\n" for line in (*lines, exception))


def _stack(rank: int) -> str:
    functions = ("c10::Error::Error()", "c10d::ProcessGroupNCCL::WorkNCCL::checkTimeout()", "<unknown function>")
    functions += ("c10d::ProcessGroupNCCL::watchdogHandler()", "<unknown function>", "clone")
    return "Exception raised from checkTimeout at ProcessGroupNCCL.cpp:632 (most recent call first):\n" + "".join(
        f"frame #{number}: {function} + 0x{96 + number:x} (0x7f{rank:04x}{number:06x} in {LIBRARY}/lib/libtorch.so)\n"
        for number, function in enumerate(functions)
    )


def _timeouts() -> Iterator[str]:
    return map(_watchdog_lines, OTHERS)


def _tracebacks() -> Iterator[str]:
    for rank in range(RANKS):
        peer = f"[10.0.{rank // 256}.{rank % 256}]:{20000 + rank}"
        lost = f"RuntimeError: [gloo/transport/tcp/pair.cc:553] Connection closed by peer {peer}"
        yield _traceback(rank, "ValueError: shard 7 has no labels" if rank == CULPRIT else lost)


def _aborts() -> Iterator[str]:
    for rank in OTHERS:
        ended = f"{_group(rank)} Process group watchdog thread terminated with exception: {_timeout(rank)}"
        yield _watchdog_lines(rank) + _stamped(rank, ended) + _stack(rank)
        yield f"\nterminate called after throwing an instance of 'c10::DistBackendError'\n  what():  {ended}\n"
        yield _stack(rank)


def _write(text: Callable[[], Iterator[str]], path: Path) -> None:
    path.write_text("".join(text()))


OUTPUTS = (
    ("4,096 ranks: the watchdog's three lines each", "slurm-11.out", _timeouts),
    ("4,096 ranks: a traceback each", "slurm-12.out", _tracebacks),
    ("4,096 ranks: the watchdog's lines, the abort and two C++ stacks each", "slurm-13.out", _aborts),
)


def many_ranks(bench: Bench) -> None:
    for what, name, text in OUTPUTS:
        path = bench.made(name, partial(_write, text))
        (own,) = bench.side_by_side(partial(run, findings(path)))
        check([finding["rank"] for finding in own.objects] == [CULPRIT], f"{what}: {own.objects[0]['title']}")
        bench.row(what, own)
