"""Opens the bundle that a call names, or else this machine's own logs."""

import fcntl
import os
import struct
import termios
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracelens.investigation import Investigation, Watcher
from tracelens.options import Options
from tracelens.progress import Reporter


def _is_input_waiting() -> bool:
    """ssh and cron give a pipe too, so only one with text in it is a sign that `-` was forgotten."""
    with suppress(OSError):
        return not os.isatty(0) and struct.unpack("i", fcntl.ioctl(0, termios.FIONREAD, bytes(4)))[0] > 0
    return False


def open_investigation(
    paths: Sequence[Path], options: Options, report: Reporter, watch: Watcher | None = None
) -> Investigation:
    if paths:
        return Investigation(paths, options, report, watch=watch)
    from tracelens.collection.local import find_local_logs  # most runs name a bundle

    logs = find_local_logs(options, report)
    if not options.selection.job and _is_input_waiting():
        logs.warnings.insert(0, "these are this machine's logs; to read standard input, give - as the BUNDLE")
    return Investigation((), options, report, logs, watch)
