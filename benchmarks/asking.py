"""Messages and SQL."""

import csv
import json
import random
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.inputs.writing import slurm_stamp, write
from benchmarks.measuring import TRACELENS, Bench, check, findings, listing, run

# Not of slurmd: lnav hides logs that start with the same line, as half of those do.
_WORDS = "exited with status"
_OF_CLUSTERS = ("HPC", "BGL", "Thunderbird", "Linux", "OpenSSH")


def _all_different(path: Path, count: int) -> None:
    rng = random.Random(1)
    words = (" ".join("".join(rng.choices("ghijklmnop", k=7)) for _ in range(8)) for _ in range(count))
    write(path / "slurmd.log", (f"{slurm_stamp(number)} {text}" for number, text in enumerate(words)))


def messages(bench: Bench) -> None:
    cached = [*TRACELENS, "messages", bench.bundle, "--json"]
    plain, own, again = bench.side_by_side(
        partial(run, findings(bench.bundle)), partial(run, listing("messages", bench.bundle)), partial(run, cached)
    )
    records = bench.truth(bench.bundle)[0]
    counted = sum(each["count"] for each in own.objects if each["level"])
    check(counted == records and own.output == again.output, f"the messages have {counted} records, not {records}")
    bench.row("`messages --no-cache`", f"{own}: {own.cpu_seconds / plain.cpu_seconds:.2f} times the CPU of `findings`")
    bench.row("`messages` from the cache", again)
    for count in (100_000, 1_000_000):
        path = bench.made(f"all-different-{count}", partial(_all_different, count=count))
        bench.row(f"`messages` on {count:,} lines that all differ", run(listing("messages", path)))


def sql(bench: Bench) -> None:
    bundle = bench.quiet(100)
    query = f"select count(*) as n from events where message like '%{_WORDS}%'"
    lnavs = f";select count(*) from all_logs where log_body like '%{_WORDS}%'"
    own, lnav = bench.side_by_side(
        partial(run, [*TRACELENS, "sql", query, bundle, "--json", "--no-cache"]),
        partial(bench.lnav, bundle, "-c", lnavs, "-c", ":write-csv-to -"),
    )
    count = own.objects[0]["n"]
    check(0 < count == int(lnav.output.split()[-1]), f"the query counts {count} rows, and lnav's {lnav.output}")
    bench.row("lnav: a substring query over 100 MB", lnav)
    bench.row("`sql --no-cache`", f"{own}: {lnav.seconds / own.seconds:.1f} times as fast")
    whole = [*TRACELENS, "sql", "select * from events", bench.bundle, "-o", bench.arguments.work / "events.parquet"]
    bench.row("`select * from events` on the gigabyte, to Parquet", run([*whole, "--no-cache"]))


def _accuracy(bench: Bench, labelled: Path) -> float:
    """The share of rows whose message has exactly the rows that their label has."""
    with labelled.open(newline="") as file:
        rows = list(csv.DictReader(file))
    log = bench.arguments.work / "loghub" / "slurmd.log"
    write(log, (f"{slurm_stamp(number)} {row['Content']}" for number, row in enumerate(rows)))
    ours, theirs = defaultdict(set), defaultdict(set)
    events = map(json.loads, run(listing("events", log, "--templates")).output.split("\n")[:-1])
    for number, (row, event) in enumerate(zip(rows, events, strict=True)):
        ours[event["template"]].add(number)
        theirs[row["EventId"]].add(number)
    groups = set(map(frozenset, ours.values()))
    return sum(len(group) for group in theirs.values() if frozenset(group) in groups) / len(rows)


def loghub(bench: Bench) -> None:
    folder = bench.arguments.loghub
    if folder is None:
        bench.row("grouping accuracy", "not measured without LOGHUB")
        return
    scores = {path.parent.name: _accuracy(bench, path) for path in sorted(folder.glob("*/*_2k.log_structured.csv"))}
    check(set(_OF_CLUSTERS) < scores.keys(), f"{folder} does not hold Loghub's samples")
    for what, is_wanted in (("the five sets from clusters", True), ("the others", False)):
        own = {name: score for name, score in scores.items() if (name in _OF_CLUSTERS) == is_wanted}
        each = ", ".join(f"{name} {score:.2f}" for name, score in own.items())
        bench.row(f"grouping accuracy on {what}", f"{mean(own.values()):.3f} ({each})")
