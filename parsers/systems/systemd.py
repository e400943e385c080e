"""What systemd and systemd-coredump say about the services that they watch."""

from tracelens.parsers.printouts import Printout
from tracelens.parsers.records import System
from tracelens.parsers.signatures import Kind, Scan, SignalRole, Signature
from tracelens.parsers.statuses import Ending, shell_status


def _service_status(status: int) -> Ending:
    if status >= 200:
        return Ending(f"Status {status} is systemd's own: it could not set the process up or run it.", exit_code=status)
    return shell_status(status)


_CLEAN_STOPS = ("SIGHUP", "SIGINT", "SIGTERM", "SIGPIPE")
_UNIT = r"(?P<program>[\w@.:\\-]{1,200})\.service:?"
_STATUS = Printout(
    r"^(?:\S )? *(?P<program>[\w@.:\\-]{1,200})\.service(?: - |$)",
    (r"^ *Active: failed .*\bsince (?P<when>.*)", r"^ *Main PID: (?P<pid>\d{1,9})"),
)
# ruff: noqa: E501
# fmt: off
_RULES = (
    Signature(Kind.ENDED, "code=(?:killed|dumped), ",
         _UNIT + r" (?:[Mm]ain|[Cc]ontrol) process exited, code=(?:killed|dumped),? status={number}/{signal}",
         "slurmd.service: Main process exited, code=dumped, status=11/SEGV", role=SignalRole.DIED,
         routine_signals=_CLEAN_STOPS),
    Signature(Kind.ENDED, "code=exited, status=[1-9]", _UNIT + r" [Mm]ain process exited, code=exited, status={status}",
         "slurmd.service: Main process exited, code=exited, status=203/EXEC", status=_service_status,
         routine_signals=_CLEAN_STOPS),
    Signature(Kind.ENDED, "code=(?:killed|dumped), ", r"Main PID: {pid} \(code=(?:killed|dumped), signal={signal}\)",
         "Main PID: 812 (code=killed, signal=KILL)", role=SignalRole.DIED, routine_signals=_CLEAN_STOPS, printout=_STATUS),
    Signature(Kind.ENDED, "code=exited, status=[1-9]", r"Main PID: {pid} \(code=exited, status={status}",
         "Main PID: 812 (code=exited, status=1/FAILURE)", status=_service_status, routine_signals=_CLEAN_STOPS,
         printout=_STATUS),
    Signature(Kind.SIGNALLED, "Killing process ",
         r"Killing process {pid} \((?P<program>[^)\n]{1,20})\) with signal {signal}",
         "slurmd.service: Killing process 812 (slurmd) with signal SIGKILL.", role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.CRASHED, r"\) of user [0-9]+ dump", r"Process {pid} \((?P<program>[^)\n]{1,40})\) of user \d+ dump",
         "Process 812 (slurmd) of user 0 dumped core.", says="dumped core"),
    Signature(Kind.CRASHED, "terminated abnormally with",
         r"Process {pid} \((?P<program>[^)\n]{1,40})\) of user \d+ terminated abnormally with signal {number}/{signal}",
         "Process 812 (slurmd) of user 0 terminated abnormally with signal 6/ABRT, processing...", role=SignalRole.DIED),
    Signature(Kind.CRASHED, r"\) of user [0-9]+ killed by",
         r"Process {pid} \((?P<program>[^)\n]{1,40})\) of user \d+ killed by {signal}",
         "Process 812 (slurmd) of user 0 killed by SIGSEGV - dumping core", role=SignalRole.DIED),
    Signature(Kind.CRASHED, r"Signal: [0-9]+ \([A-Z]",
         r"^ ?Signal: {number} \({signal}\)",
         "   Signal: 11 (SEGV)", role=SignalRole.DIED),

    Signature(Kind.OUT_OF_MEMORY, "killed by the OOM killer|result 'oom-kill'",
         _UNIT + r" (?:A process of this unit has been killed by the OOM|Failed with result 'oom-kill')",
         "slurmd.service: A process of this unit has been killed by the OOM killer.",
         says="lost a process to the OOM killer"),
    Signature(Kind.OUT_OF_MEMORY, "Result: oom-kill", r"failed \(Result: oom-kill\)", "Active: failed (Result: oom-kill)",
         says="failed after an OOM kill", printout=_STATUS),
    Signature(Kind.STUCK, "Result: watchdog", r"failed \(Result: watchdog\)", "Active: failed (Result: watchdog)",
         says="gave no sign of life in time", printout=_STATUS),
    Signature(Kind.STUCK, "atchdog timeout", _UNIT + r" [Ww]atchdog timeout \(limit (?P<limit>[^)]+)\)",
         "slurmd.service: Watchdog timeout (limit 3min)!", says="gave no sign of life for {limit}"),
    Signature(Kind.DETAIL, r"timed out\. Killing", _UNIT + r" [^\n]{0,40}timed out\. Killing",
         "slurmd.service: State 'stop-sigterm' timed out. Killing.", says="did not stop in time, so systemd killed it"),
    Signature(Kind.RESTARTED, "restart counter is at",
         _UNIT + r" Scheduled restart job, restart counter is at (?P<count>\d+)",
         "slurmd.service: Scheduled restart job, restart counter is at 2.", says="is restarted (number {count})"),
    Signature(Kind.RESTART_LOOP, "repeated too quickly",
         r"(?:(?=\S+: Start)|start request repeated too quickly for )" + _UNIT.removesuffix(":?"),
         "slurmd.service: Start request repeated too quickly.", says="was restarted so often that systemd gave up",
         advice="Fix the cause, then run: systemctl reset-failed {program}"),
)
# fmt: on

SYSTEM = System(name="systemd", signatures=_RULES)
