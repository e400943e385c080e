"""The commands on the generated bundles."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import TRACELENS, Bench, Run, check, findings, run
from tracelens.storage.compiled import BESIDE_THE_BYTECODE


def opening(bench: Bench) -> None:
    own, lnav = bench.side_by_side(lambda: run(findings(bench.bundle)), bench.lnav)
    records, cache = bench.check_answer(bench.bundle, own), Path(os.environ["XDG_CACHE_HOME"], "tracelens")
    tiny, cached = findings(bench.quiet(0.01, 1)), [*TRACELENS, "findings", bench.bundle, "--json"]

    def first_time() -> Run:
        shutil.rmtree(cache / "index", ignore_errors=True)
        return run(cached)

    def with_no_triggers(words: list) -> Callable[[], Run]:
        def first_run() -> Run:
            shutil.rmtree(BESIDE_THE_BYTECODE, ignore_errors=True)
            return run(words)

        return first_run

    start_up, compiling, all_cold, filling, again = bench.side_by_side(
        lambda: run(tiny),
        with_no_triggers(tiny),
        with_no_triggers(findings(bench.bundle)),
        first_time,
        lambda: run(cached),
    )
    check(again.output == filling.output == own.output, "the cache changes the findings")
    bench.row(f"lnav, only indexing {records:,} records", lnav)
    faster, cheaper, smaller = (
        lnav.seconds / own.seconds,
        lnav.cpu_seconds / own.cpu_seconds,
        own.megabytes / lnav.megabytes,
    )
    bench.row(
        "`findings --no-cache`", f"{own}: {faster:.1f} times as fast, {cheaper:.1f} in CPU, {smaller:.2f} of the memory"
    )
    bench.row("the same, compiling the triggers", all_cold)
    bench.row("`findings`, filling the cache", filling)
    bench.row("`findings` from the cache", again)
    bench.row("start-up: `findings` on 10 KB", start_up)
    bench.row("the same, compiling the triggers", compiling)


def many_files(bench: Bench) -> None:
    few, many = bench.quiet(100), bench.quiet(100, 1000)
    base, own = bench.side_by_side(lambda: run(findings(few)), lambda: run(findings(many), open_files=256))
    bench.check_answer(many, own)
    bench.row("100 MB in 64 files", base)
    bench.row("100 MB in 4,000 files, under `ulimit -n 256`", own)


def archive(bench: Bench) -> None:
    packed = bench.made("bundle.tar.gz", lambda path: run(["tar", "czf", path, "-C", bench.bundle, "."]))
    target = bench.arguments.work / "unpacked"

    def unpack() -> Run:
        target.mkdir(exist_ok=True)
        try:
            return run(["tar", "xzf", packed, "-C", target])
        finally:
            shutil.rmtree(target)

    own, tar = bench.side_by_side(lambda: run(findings(packed)), unpack, runs=3)
    bench.check_answer(packed, own, like=bench.bundle)
    bench.row("the bundle as .tar.gz", own)
    bench.row("`tar xzf` of it", tar)


def ten_times(bench: Bench) -> None:
    def link(path: Path) -> None:
        for copy in range(10):
            shutil.copytree(bench.bundle, path / str(copy), copy_function=os.link, dirs_exist_ok=True)

    large = bench.made("ten-times", link)
    own, plain = bench.side_by_side(lambda: run(findings(large)), lambda: run(findings(bench.bundle)), runs=3)
    bench.check_answer(large, own, like=bench.bundle, copies=10)
    slower, larger = own.cpu_seconds / plain.cpu_seconds, own.megabytes / plain.megabytes
    bench.row("the quiet gigabyte, tenfold", f"{slower:.1f} times the CPU, {larger:.1f} times the memory")


def events(bench: Bench) -> None:
    def window(since: str) -> Run:
        return run([*TRACELENS, "events", bench.bundle, "--json", "--since", since], keep_output=since == "1m")

    minute = bench.side_by_side(lambda: window("1m"))[0]
    bench.row(f"`events --json --since 1m` ({len(minute.objects):,} events), from the cache", minute)
    bench.row("the same with `--since 7h`: 420 times as many", window("7h"))
