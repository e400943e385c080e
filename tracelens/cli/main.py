"""The `tracelens` command."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from tracelens.cli import arguments
from tracelens.cli.output import complain, silence_output, write_lines
from tracelens.errors import TracelensError

_WRONG_CALL = 2
_LARGE_BLOCK = 16 << 20
_SELDOM = (100_000, 20, 100)


def _tune_the_process() -> None:
    # A head node is shared, and NumPy would start a thread per core that nothing here uses.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nearly all objects live to the end, so looking for dead ones after every 700 is wasted.
    gc.set_threshold(*_SELDOM)
    # Once it has seen so large a block freed, glibc keeps the memory of each block read for the next one.
    bytes(_LARGE_BLOCK)


def main(words: Sequence[str] | None = None) -> int:
    _tune_the_process()
    try:
        return _run(sys.argv[1:] if words is None else words)
    except TracelensError as error:
        complain(str(error))
        return _WRONG_CALL
    except BrokenPipeError:
        silence_output()
        return 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _run(words: Sequence[str]) -> int:
    # The rest is imported late, so that --help and a wrong call answer at once.
    try:
        command, parsed = arguments.parse(words)
    except arguments.DocumentWantedError as wanted:
        from tracelens.cli import completion, manual

        write_lines([{"man": manual.man_page, "bash": completion.bash, "zsh": completion.zsh}[wanted.args[0]]()])
        return 0
    if arguments.names_a_bundle(words):
        complain(f"opening ./{words[0]}; for the command, run: tracelens {words[0]} --table BUNDLE")
    if command == "collect":
        from tracelens.cli.collect import collect

        return collect(parsed)
    options = arguments.options_of(parsed)
    if command is None and sys.stdout.isatty():
        from tracelens.cli.launch import run_tui

        return run_tui(parsed.bundles, options, parsed.mouse)
    if not options.follow:
        # A listing makes no garbage with cycles in it, and ends soon.
        gc.disable()
    from tracelens.cli import commands

    if command == "report":
        commands.write_report(parsed.bundles, options, parsed.output, parsed.redact)
    elif command == "sql":
        from tracelens.cli.sql import run_query

        run_query(parsed.query, parsed.bundles, options, parsed.json, parsed.output)
    else:
        listing = _listing_of(command, parsed)
        by = parsed.by if command == "jobs" else None
        commands.print_listing(listing, parsed.bundles, options, as_json=bool(command and parsed.json), by=by)
    return 0


def _listing_of(command: str | None, parsed: argparse.Namespace) -> str:
    """Some options make another listing of a command."""
    if command is None:
        return "messages" if parsed.baseline or parsed.baseline_job else "findings"
    return next((name for name in ("tree", "templates", "rarest") if getattr(parsed, name, False)), command)


def run() -> NoReturn:
    """Taking millions of objects apart one by one would take a good part of the whole run."""
    status = main()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(status)
