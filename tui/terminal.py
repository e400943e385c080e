"""The real terminal: one that is not UTF-8, bytes that are not valid, and a link that drops."""

import codecs
import locale
import os
import re
import select
import signal
import sys
import termios
from collections.abc import Callable
from contextlib import suppress

from rich.cells import cell_len
from textual.drivers import linux_driver

# Every symbol that the screens draw, and a stand-in of the same width.
_AS_ASCII = str.maketrans("─│┆├└╰╯▌→←↓✖≡•●▶◀▼ƒ…·×‹›█░▁▂▃▄▅▆▇", "-|:+``'>><vX=o*><vf~.x<>#._.-:=+*")
# No mouse, paste, focus or key reports; line wrap, the main screen and the cursor.
_PLAIN_MODES = b"\x1b[?1000;1003;1006;1015;2004;1004l\x1b[<u\x1b[?7h\x1b[?1049l\x1b[?25h"
_BLANKS = re.compile(" {12,}")
_UNSTYLED = re.compile(r"\x1b\[(?:0m|\d+;\d+H)[^\x1b]{12,}")


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


# Keys arrive a byte at a time, and a terminal may send Latin-1 whatever the locale says.
codecs.register_error("tracelens-latin-1", _as_latin_1)


def terminal_encoding() -> str:
    """What the user's locale says. Python itself takes a locale that is C, or not installed, for UTF-8."""
    is_coerced = sys.flags.utf8_mode and os.environ.get("LC_CTYPE") in ("C.UTF-8", "C.utf8")
    name = os.environ.get("LC_ALL") or (None if is_coerced else os.environ.get("LC_CTYPE")) or os.environ.get("LANG")
    if name in ("C", "POSIX"):
        return "ascii"
    with suppress(LookupError):
        return codecs.lookup(re.split("[.@]", name)[1] if name and "." in name else locale.getencoding()).name
    return "ascii"


def terminal_restorer() -> Callable[[], None]:
    """After a hang-up, Textual's own way out may block for ever. This one may fail, but does not wait."""
    try:
        modes = termios.tcgetattr(0)
    except termios.error:
        return lambda: None

    def restore() -> None:
        with suppress(OSError, termios.error):
            termios.tcsetattr(0, termios.TCSANOW, modes)
            if select.select([], [2], [], 0)[1]:
                os.write(2, _PLAIN_MODES)

    return restore


def _with_blanks_erased(unstyled: re.Match[str]) -> str:
    """Most of a screen of lanes is blank, and erasing takes fewer bytes than writing blanks."""
    return _BLANKS.sub(lambda blanks: f"\x1b[{len(blanks[0])}X\x1b[{len(blanks[0])}C", unstyled[0])


def _hang_up() -> None:
    os.kill(os.getpid(), signal.SIGHUP)


def driver_for(encoding: str, ascii_only: bool) -> type[linux_driver.LinuxDriver]:
    class KeyDecoder:
        def __init__(self) -> None:
            self._decoder = codecs.getincrementaldecoder("utf-8" if encoding == "ascii" else encoding)(
                "tracelens-latin-1"
            )

        def decode(self, data: bytes, final: bool = False) -> str:
            if not data:
                _hang_up()  # under nohup or sudo, no signal tells of it
            return self._decoder.decode(data, final)

    def writable(match: re.Match[str]) -> str:
        return match[0] if match[0].encode(encoding, "ignore") else "?" * cell_len(match[0])

    class Driver(linux_driver.LinuxDriver):
        def write(self, data: str) -> None:
            if ascii_only or encoding != "utf-8":
                data = re.sub(r"[^\x00-\x7f]", writable, data.translate(_AS_ASCII))
            super().write(_UNSTYLED.sub(_with_blanks_erased, data))

        def run_input_thread(self) -> None:
            try:
                super().run_input_thread()
            except OSError:
                _hang_up()

    # Textual reads keys as strict UTF-8, and has no option for it: one Latin-1 letter would end the program.
    setattr(linux_driver, "getincrementaldecoder", lambda _name: KeyDecoder)  # noqa: B010
    getattr(sys.__stderr__, "reconfigure")(encoding=encoding, errors="replace")  # noqa: B009
    return Driver
