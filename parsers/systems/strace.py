"""strace with -t, -tt or -ttt. Its lines about signals are read without stamps too."""

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import LogFormat, System
from tracelens.parsers.signatures import Kind, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern

_PID = r"(?:(?:\[pid +)?(?P<pid>\d{1,9})\]? +)?"

TRACE = LogFormat(
    name="strace",
    stamps=(stamp_pattern(_PID + "%T "), stamp_pattern(_PID + "%s ")),
    header=lazy(r"(?=(?:\[[0-9a-f?]+\] )?(?:[a-z_][a-z_0-9]*\(|--- (?:SIG|stopped)|\+\+\+ |<\.\.\. ))"),
    samples={
        "4410  01:02:03.000250 close(3) = 0": {"time": "01:02:03.000250", "pid": 4410, "message": "close(3) = 0"},
        "[pid  4411] 1700000000.250000 +++ exited with 0 +++": {"time": "2023-11-14T22:13:20.250000", "pid": 4411},
    },
)

_LINE_PID = r"(?:^(?:\[pid )?{pid}\]? )?"
_SIGINFO = r"(?: \{si_signo=\w+, si_code=(?P<si_name>\w+)(?:, si_addr=(?:NULL|{address})|, si_pid={sender})?)?"
_FAULTS = "(?:SEGV|BUS|FPE|ILL|ABRT|TERM|SYS)"
# ruff: noqa: E501
# fmt: off
_RULES = (
    Signature(Kind.SIGNALLED, f"--- SIG{_FAULTS}", _LINE_PID + f"--- (?P<signal>SIG{_FAULTS})" + _SIGINFO,
         "--- SIGSEGV {si_signo=SIGSEGV, si_code=SEGV_MAPERR, si_addr=0x8} ---", role=SignalRole.RECEIVED, about_writer=True),
    Signature(Kind.SIGNALLED, "--- SIG", _LINE_PID + f"--- (?!SIG{_FAULTS}){{signal}}" + _SIGINFO,
         "--- SIGCHLD {si_signo=SIGCHLD, si_code=CLD_EXITED, si_pid=9} ---", role=SignalRole.RECEIVED, about_writer=True,
         scan=Scan.SIGNALS),
    Signature(Kind.ENDED, r"\+ killed by SIG", _LINE_PID + r"\+\+\+ killed by {signal}", "+++ killed by SIGKILL +++",
         role=SignalRole.DIED, about_writer=True),
    Signature(Kind.SIGNALLED, r"kill\(-?[0-9]",
         r"\b(?:tg)?kill\(-?{pid},(?: \d+,)? (?P<signal>SIG[A-Z0-9]+)(?:\) = 0| <unfin)", "kill(4411, SIGTERM) = 0",
         role=SignalRole.SENT, scan=Scan.SIGNALS),
)
# fmt: on

SYSTEM = System(name="strace", formats=(TRACE,), signatures=_RULES)
