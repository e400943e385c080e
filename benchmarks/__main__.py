"""Measures tracelens beside its first release, lnav and ripgrep. Exits with 1 if one of its answers is wrong."""

import argparse
import os
import shutil
from pathlib import Path

from benchmarks import asking, bad_days, commands, ranks, screen, shapes, stacks, week
from benchmarks.measuring import Bench

PARTS = {
    "open": commands.opening,
    "screen": screen.screen,
    "bad-days": bad_days.beside_the_release,
    "week": week.week,
    "messages": asking.messages,
    "loghub": asking.loghub,
    "sql": asking.sql,
    "files": commands.many_files,
    "archive": commands.archive,
    "events": commands.events,
    "shapes": shapes.other_shapes,
    "ranks": ranks.many_ranks,
    "stacks": stacks.merged_stacks,
    "scale": commands.ten_times,
    "bad-scale": bad_days.ten_times,
}
_WITH_LNAV = {"open", "sql"}
_WITH_RIPGREP = {"open", "screen", "messages", "files", "archive", "scale"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--lnav", default="lnav")
    parser.add_argument("--rg", default="rg")
    parser.add_argument("--work", type=Path, required=True, help="for the bundles, which are kept for the next run")
    parser.add_argument("--loghub", type=Path, help="the folder with Loghub's 2k samples")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    parts = arguments.parts or list(PARTS)
    if unknown := set(parts).difference(PARTS):
        parser.error(f"no part is called {unknown.pop()}")
    for program, needing in ((arguments.lnav, _WITH_LNAV), (arguments.rg, _WITH_RIPGREP)):
        if needing.intersection(parts) and not shutil.which(program):
            parser.error(f"{program} cannot be run; install it, or see docs/performance.md")
    arguments.work = arguments.work.resolve()
    home = arguments.work / "home"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    os.environ.update({f"XDG_{name}_HOME": str(home / name.lower()) for name in ("CACHE", "STATE", "CONFIG")})
    os.environ.update(HOME=str(home), LC_ALL="C.UTF-8", TERM="xterm-256color")
    os.environ.pop("PYTHONUNBUFFERED", None)
    bench = Bench(arguments)
    print("| what | measured |\n| --- | --- |")
    for part in parts:
        PARTS[part](bench)


main()
