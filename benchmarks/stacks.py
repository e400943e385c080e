"""Reading and merging the stacks of 10,000 ranks."""

from pathlib import Path

from benchmarks.measuring import Bench, check, listing, run

RANKS, DEPTH = 10_000, 20


def _write(path: Path) -> None:
    with path.open("w") as file:
        for rank in range(RANKS):
            names = [f"wait_{rank % 7}", *(f"step_{level}" for level in range(DEPTH - 2)), "main"]
            file.writelines(
                f"[n{rank // 10}:{rank + 1}] [{at:2}] ./app({name}+0x1)[0x401000]\n" for at, name in enumerate(names)
            )


def merged_stacks(bench: Bench) -> None:
    path = bench.made("stacks.txt", _write)
    (own,) = bench.side_by_side(lambda: run(listing("stacks", path, "--tree")), runs=1)
    check(own.objects[0]["count"] == RANKS, f"the tree's root has {own.objects[0]['count']} stacks")
    bench.row(f"`stacks --tree` on {RANKS:,} stacks of {DEPTH} frames", own)
