"""Standard output and standard error."""

import io
import os
import sys
from collections.abc import Iterable

from tracelens.errors import TracelensError, cause_of
from tracelens.parsers.text import visible


def complain(message: str) -> None:
    print(f"tracelens: {visible(message)}", file=sys.stderr)


def silence_output() -> None:
    """Python flushes once more on exit, and would complain then."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def write_lines(lines: Iterable[str], *, as_utf8: bool = False) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8" if as_utf8 else None, errors="backslashreplace", write_through=False)
    try:
        sys.stdout.writelines(f"{line}\n" for line in lines)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        silence_output()
        raise TracelensError(f"standard output: {cause_of(error)}") from error
