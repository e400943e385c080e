"""strace with -t, -tt or -ttt. Its lines about signals are read without stamps too."""

from tracelens.parsers.failures.endings import by_signal
from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import LogFormat
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import System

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


_SIGNATURES = (
    Signature(
        id="strace.fault-delivered",
        table=by_signal,
        trigger=f"--- SIG{_FAULTS}",
        pattern=_LINE_PID + f"--- (?P<signal>SIG{_FAULTS})" + _SIGINFO,
        signal_role=SignalRole.RECEIVED,
        about_writer=True,
        samples=[
            Sample(
                "--- SIGSEGV {si_signo=SIGSEGV, si_code=SEGV_MAPERR, si_addr=0x8} ---",
                si_name="SEGV_MAPERR",
                address="0x8",
                signal="SIGSEGV",
            )
        ],
        near_misses=["--- SIGCHLD {si_signo=SIGCHLD} ---"],
    ),
    Signature(
        id="strace.signal-delivered",
        scan=Scan.SIGNALS,
        trigger="--- SIG",
        pattern=_LINE_PID + f"--- (?!SIG{_FAULTS}){{signal}}" + _SIGINFO,
        signal_role=SignalRole.RECEIVED,
        about_writer=True,
        samples=[
            Sample(
                "--- SIGCHLD {si_signo=SIGCHLD, si_code=CLD_EXITED, si_pid=9} ---",
                si_name="CLD_EXITED",
                sender=9,
                signal="SIGCHLD",
            )
        ],
        near_misses=["--- SIGSEGV {si_signo=SIGSEGV} ---"],
    ),
    Signature(
        id="strace.killed",
        table=by_signal,
        trigger=r"\+ killed by SIG",
        pattern=_LINE_PID + r"\+\+\+ killed by {signal}",
        signal_role=SignalRole.DIED,
        about_writer=True,
        samples=[
            Sample("+++ killed by SIGKILL +++", "a process was ended by SIGKILL; no line says why", signal="SIGKILL")
        ],
        near_misses=["+++ exited with 1 +++"],
    ),
    Signature(
        id="strace.kill-call",
        scan=Scan.SIGNALS,
        trigger=r"kill\(-?[0-9]",
        pattern=r"\b(?:tg)?kill\(-?{pid},(?: \d+,)? (?P<signal>SIG[A-Z0-9]+)(?:\) = 0| <unfin)",
        signal_role=SignalRole.SENT,
        samples=[Sample("kill(4411, SIGTERM) = 0", pid=4411, signal="SIGTERM")],
        near_misses=["kill(4411, SIGTERM) = -1 ESRCH (No such process)"],
    ),
)

SYSTEM = System(name="strace", formats=(TRACE,), signatures=_SIGNATURES)
