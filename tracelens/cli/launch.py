"""Starts the TUI on the real terminal."""

import asyncio
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from tracelens.bundle.files import bundle_name, check_paths, is_pipe
from tracelens.bundle.pipes import drained
from tracelens.errors import TracelensError, cause_of
from tracelens.options import Options
from tracelens.progress import Reporter
from tracelens.sources.tools import stop_tools

if TYPE_CHECKING:
    from tracelens.investigation import Investigation, Watcher

_CLEAN_UP_SECONDS = 0.3


def _drain_pipes(paths: Sequence[Path]) -> None:
    """Before the first key is read: the ssh at the other end of a pipe reads the terminal too."""
    for path in filter(is_pipe, paths):
        print(f"tracelens: reading {bundle_name([path])} to its end...", file=sys.stderr)
        drained(path)
    if not os.isatty(0):
        try:
            terminal = os.open("/dev/tty", os.O_RDWR)
        except OSError as error:
            raise TracelensError(
                f"no terminal to read keys from: {cause_of(error)}; try `tracelens findings`"
            ) from error
        os.dup2(terminal, 0)
        os.close(terminal)


def _end_at_once(status: int) -> NoReturn:
    """The threads only read, and the spool has no name, so there is nothing to wait for but a tool's clean-up."""
    if stop_tools():
        time.sleep(_CLEAN_UP_SECONDS)
    os._exit(status)


def _open(paths: Sequence[Path], options: Options, report: Reporter, watch: "Watcher") -> "Investigation":
    from tracelens.cli.opening import open_investigation

    # Modules never die, and one look through their objects for dead ones takes 30 ms.
    gc.freeze()
    return open_investigation(paths, options, report, watch)


def run_tui(paths: Sequence[Path], options: Options, mouse: bool) -> int:
    check_paths(paths)
    if not sys.stderr.isatty():
        raise TracelensError("the TUI draws on standard error, which is no terminal; try `tracelens findings`")
    if not options.follow:
        _drain_pipes(paths)
    # Textual reads this when it is imported. An animated page costs hundreds of kilobytes.
    os.environ.setdefault("TEXTUAL_ANIMATIONS", "none")
    # Nothing is animated, so this only shortens the wait for the next frame.
    os.environ.setdefault("TEXTUAL_FPS", "240")
    from tracelens.storage.config import load_config
    from tracelens.tui.app import TracelensApp
    from tracelens.tui.terminal import driver_for, terminal_encoding, terminal_restorer

    # Lets the thread that reads keys in quickly while others are parsing.
    sys.setswitchinterval(0.0005)
    config = load_config(options.config)
    driver = driver_for(terminal_encoding(), config.ascii_only)
    app = TracelensApp(bundle_name(paths), partial(_open, paths, options), config, driver)

    def hang_up(_number: int, _frame: object) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        try:
            app.remember_position()
            restore_terminal()
        finally:
            _end_at_once(128 + signal.SIGHUP)

    # With a loop of its own, Textual would wait for every worker thread before it returned.
    loop, restore_terminal = asyncio.new_event_loop(), terminal_restorer()
    signal.signal(signal.SIGHUP, hang_up)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: loop.call_soon_threadsafe(app.exit, None, 128 + number))
    error = app.run(mouse=mouse or config.mouse, loop=loop)
    app.remember_position()
    if error:
        raise error
    if threading.active_count() > 1:
        sys.stdout.flush()
        _end_at_once(app.return_code or 0)
    return app.return_code or 0
