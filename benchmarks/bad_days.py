"""Bundles that are mostly trouble, beside the first release and at ten times their size."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs import bad_days as inputs
from benchmarks.inputs.mailbox import mailbox
from benchmarks.measuring import RELEASE, TRACELENS, Bench, Run, check, findings, listing, run


class _BadDay(NamedTuple):
    what: str
    write: Callable[[Path, float], None]
    counts: Mapping[str, float]  # by a kind of finding, at scale 1
    largest: float = 10  # scale


_CONTROLLER = _BadDay(
    "a controller's log of 200,000 jobs",
    inputs.controller_log,
    dict.fromkeys(("crash", "killed", "limit-exceeded"), inputs.JOBS / 10),
)
_BAD_DAYS = (
    _BadDay("a crash loop with 20,000 stack dumps", inputs.crash_loop, {"restart-loop": inputs.CRASHES}),
    _BadDay("100,000 array outputs, each a failure", inputs.failed_array, {"fatal-error": inputs.TASKS}),
    _BadDay("a million kernel lines of OOM reports", inputs.oom_reports, {"out-of-memory": inputs.OOM_REPORTS}),
    _BadDay(
        "a central syslog with an OOM kill on each of 1,000 hosts",
        inputs.central_syslog,
        {"out-of-memory": inputs.HOSTS},
    ),
    _CONTROLLER,
    _BadDay("500 MB of journal JSON", inputs.journal, {}),
    # A larger one than 128 MiB is not repaired.
    _BadDay("a 50 MB mbox", mailbox, {}, largest=2),
)


def _input(bench: Bench, day: _BadDay, scale: float) -> Path:
    return bench.made(f"{day.write.__name__}-{scale:g}", lambda path: day.write(path, scale))


def _measured(bench: Bench, day: _BadDay, scale: float, runs: int) -> Run:
    (own,) = bench.side_by_side(partial(run, findings(_input(bench, day, scale))), runs=runs)
    counts: Counter[str] = Counter()
    for finding in own.objects:
        counts[finding["kind"]] += finding["count"]
    expected = {kind: round(count * scale) for kind, count in day.counts.items()}
    check(counts == expected if expected else bool(counts), f"{day.what}: it counts {dict(counts)}, not {expected}")
    return own


def _beside(bench: Bench, what: str, own: Run, earlier: Run) -> None:
    factor = earlier.cpu_seconds / own.cpu_seconds
    bench.row(what, f"{own}; {RELEASE} takes {earlier.cpu_seconds:.1f} s of CPU, {factor:.1f} times as much")


def beside_the_release(bench: Bench) -> None:
    for day in _BAD_DAYS:
        own, path = _measured(bench, day, 1, runs=3), _input(bench, day, 1)
        earlier = run(listing("findings", path, program=bench.release))
        _beside(bench, day.what, own, earlier)
        if day is _CONTROLLER:
            (jobs,) = bench.side_by_side(partial(run, listing("jobs", path)), runs=3)
            states = Counter(job["state"] for job in jobs.objects)
            check(
                states
                == {"completed": inputs.JOBS * 7 // 10, "failed": inputs.JOBS // 5, "timeout": inputs.JOBS // 10},
                f"the jobs are {states}",
            )
            _beside(bench, "`jobs` on it, beside those findings", jobs, earlier)
    _list(bench, "events", bench.quiet(100), "--no-cache")
    _list(bench, "signals", bench.bundle, "--no-cache")
    for program in (TRACELENS, bench.release):
        run([*program, "findings", bench.bundle])  # fills the cache
    _list(bench, "signals", bench.bundle)


def _list(bench: Bench, command: str, path: Path, *options: str) -> None:
    arguments = [command, path, "--json", *options]
    (own,) = bench.side_by_side(partial(run, [*TRACELENS, *arguments]), runs=3)
    earlier, lines = run([*bench.release, *arguments]), own.output.count("\n")
    check(lines == earlier.output.count("\n"), f"`{command}` lists {lines} lines, and {RELEASE} another number")
    _beside(bench, f"`{' '.join([command, *options])}` on {path.name}: {lines:,} lines", own, earlier)


def ten_times(bench: Bench) -> None:
    for day in _BAD_DAYS:
        small, large = (_measured(bench, day, scale, runs=1) for scale in (day.largest / 10, day.largest))
        slower, larger = large.cpu_seconds / small.cpu_seconds, large.megabytes / small.megabytes
        bench.row(f"{day.what}, tenfold", f"{slower:.1f} times the CPU, {larger:.1f} times the memory")
