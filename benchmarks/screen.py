"""The TUI in a pseudo-terminal of 160x45: from a key's write to the arrival of its paint."""

import fcntl
import os
import random
import select
import shutil
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median, quantiles

from benchmarks.inputs.quiet import CRASHED_FUNCTION
from benchmarks.measuring import TRACELENS, Bench, check, run

BARE_APP = (
    "from textual.app import App; from textual.widgets import Label\n"
    "class Bare(App):\n def compose(self): yield Label('bare is up')\n"
    "Bare().run()"
)
CURSOR = "▌"
SELECTIVE = r"pid 4242\d exited"
LONGEST_WAIT = 120


class Terminal:
    def __init__(self, words: list) -> None:
        self._near, far = os.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("HHHH", 45, 160, 0, 0))
        self.since, self.received = time.perf_counter(), b""
        self.process = subprocess.Popen(
            list(map(str, words)), stdin=far, stdout=far, stderr=far, start_new_session=True
        )
        os.close(far)

    def until(self, *texts: str) -> float:
        """Seconds from the start or the last key to the arrival of one of these."""
        while not any(text.encode() in self.received for text in texts):
            check(bool(select.select([self._near], [], [], LONGEST_WAIT)[0]), f"{texts} never appeared")
            self.received += os.read(self._near, 1 << 16)
        return time.perf_counter() - self.since

    def rest(self, seconds: float = 0.3) -> None:
        while select.select([self._near], [], [], seconds)[0]:
            self.received += os.read(self._near, 1 << 16)

    def press(self, keys: str, *texts: str) -> float:
        self.rest(0.02)
        self.since, self.received = time.perf_counter(), b""
        os.write(self._near, keys.encode())
        return self.until(*texts)

    def type(self, keys: str) -> None:
        os.write(self._near, keys.encode())
        self.rest()

    @property
    def megabytes(self) -> float:
        with open(f"/proc/{self.process.pid}/status") as status:
            return next(int(line.split()[1]) * 1024 / 1e6 for line in status if line.startswith("VmHWM"))


@contextmanager
def terminal(*words: object) -> Iterator[Terminal]:
    shutil.rmtree(os.environ["XDG_STATE_HOME"], ignore_errors=True)
    started = Terminal(list(words))
    try:
        yield started
    finally:
        started.process.kill()
        started.process.wait()


def _until_complete(tui: Terminal) -> float:
    """A partial reading may show the crash too, after the word "provisional"."""
    while True:
        seconds = tui.until(CRASHED_FUNCTION)
        before, _, tui.received = tui.received.partition(CRASHED_FUNCTION.encode())
        if b"provisional" not in before:
            return seconds
        tui.rest(0.01)
        tui.received = b""


def _start_up(bench: Bench) -> None:
    times = []
    for _ in range(bench.arguments.runs + 1):
        with terminal(sys.executable, "-c", BARE_APP) as bare:
            own = [bare.until("bare is up")]
        with terminal(*TRACELENS, bench.bundle, "--no-cache") as cold:
            own += [cold.until("quit"), cold.until(CURSOR), _until_complete(cold)]
            cold.rest(1.5)
            own.append(cold.megabytes)
        with terminal(*TRACELENS, bench.bundle) as cached:
            times.append([*own, _until_complete(cached)])
    bare, first, partial, incident, megabytes, again = map(median, zip(*times[1:], strict=True))
    bench.row("the TUI's peak memory, timeline merged", f"{megabytes:.0f} MB")
    bench.row("a bare Textual app's start-up", f"{bare:.2f} s")
    bench.row("first screen", f"{first:.2f} s")
    bench.row("a partial timeline on screen, with no cache", f"{partial:.2f} s")
    bench.row("the incident on screen, with no cache", f"{incident:.2f} s")
    bench.row("the same from the cache", f"{again:.2f} s")


def _latency(bench: Bench, what: str, seconds: list[float]) -> None:
    slow = quantiles(seconds, n=20, method="inclusive")[-1] * 1000
    bench.row(f"key to paint, p95 of {len(seconds)}: {what}", f"{slow:.0f} ms")


def _keys(bench: Bench) -> None:
    rng, indexing = random.Random(1), []
    for _ in range(bench.arguments.runs):
        with terminal(*TRACELENS, bench.bundle, "--no-cache") as tui:
            tui.until("Indexing", CURSOR)
            tui.press("?", "tracelens keys")
            indexing += [tui.press(key, "\x1b") for key in "jjjjkk b" * 2]
    _latency(bench, "scrolling the help while indexing", indexing)
    with terminal(*TRACELENS, bench.bundle) as tui:
        _until_complete(tui)
        tui.rest(1.5)
        tui.press("u", "story")
        _latency(bench, "`j` `k`", [tui.press(rng.choice("jjk"), CURSOR) for _ in range(200)])
        _latency(bench, "pages", [tui.press(" ", "│") for _ in range(100)])
        _latency(bench, "jumps: `<` `>` `g` `G` `h` `l`", [tui.press(key, "│") for key in "g>>l>l>h<G<<" * 8])
        _latency(bench, "jumps to rows not yet seen", [tui.press("<", "│") for _ in range(100)])
        tui.press("g/e\r", CURSOR)
        _latency(bench, "`j` while a dense search is counted", [tui.press("j", CURSOR) for _ in range(60)])


def _search_and_filter(bench: Bench) -> None:
    (rg,) = bench.side_by_side(lambda: run([bench.arguments.rg, "-i", "--no-filename", SELECTIVE, bench.bundle]))
    filters = ["host:node[0003-0004]", "daemon:slurmd", "time:10:00..12:00", "job:510000"]
    filters += ["level>=warning", "level:debug"]
    times = []
    for _ in range(bench.arguments.runs):
        with terminal(*TRACELENS, bench.bundle) as tui:
            _until_complete(tui)
            tui.rest(1.5)
            own = [tui.press(f"/\x1b[200~{SELECTIVE}\x1b[201~", f" of {rg.output.count(chr(10)):,}")]
            tui.type("\x03/")
            own += [tui.press("e", "\x1b[1;4;30;43m"), tui.press("\x03", "help")]
            for text in filters:
                tui.type(f"f{text}")
                own.append(tui.press("\r", f"[{text}]"))
                tui.press("q", "help")
            times.append(own)
    selective, dense, cancel, *filtered = map(median, zip(*times, strict=True))
    measured = f"{selective:.2f} s: {selective / rg.seconds:.1f} times ripgrep"
    bench.row(f"searching for `{SELECTIVE}`, to the full count", measured)
    bench.row("searching for `e`: the first hit", f"{dense:.2f} s")
    bench.row("cancelling that", f"{cancel:.2f} s")
    for text, seconds in zip(filters, filtered, strict=True):
        bench.row(f"filter `{text}`", f"{seconds:.2f} s")


def screen(bench: Bench) -> None:
    _start_up(bench)
    _keys(bench)
    _search_and_filter(bench)
