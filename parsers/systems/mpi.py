"""What Open MPI, MPICH and UCX print when a rank dies. They keep no log: this is a job's standard error."""

from tracelens.parsers.records import System
from tracelens.parsers.signatures import Confidence, Kind, Scan, SignalRole, Signature
from tracelens.parsers.statuses import Ending, shell_status, wait_status


def _hydra_status(status: int) -> Ending:
    """Hydra prints a raw wait status for a rank that a signal killed, and else its exit code."""
    return wait_status(status) if status in (4, 6, 7, 8, 9, 11, 15) else shell_status(status)


_HYDRA_RANK = r"PID {pid} RUNNING AT (?:[\w.-]+@)?{host}[\s=]+"
_PEER_IS_GONE = r"[\s\S]{0,1000}?(?:A process has failed|Process failed|Communication error with rank|reset by peer)"
# ruff: noqa: E501
# fmt: off
_RULES = (
    Signature(Kind.SIGNALLED, r"\] Signal: ",
         r"\[?{host}:{pid}\] Signal: (?:{description}|[^()\n]{1,40}?)(?:: \d+)? \({number}\)",
         "[n1:04410] Signal: Segmentation fault (11)", role=SignalRole.RECEIVED),
    Signature(Kind.SIGNALLED, "info.si_errno", r"Signal:{number} info\.si_errno",
         "Signal:11 info.si_errno:0(Success) si_code:1(SEGV_MAPERR)", role=SignalRole.RECEIVED),
    Signature(Kind.SIGNALLED, r"[0-9]\] Caught signal",
         r"\[{host}: ?{pid} ?:[\d: ]+\] Caught signal {number} \((?:{description})?",
         "[n1:4410:0:4410] Caught signal 11 (Segmentation fault: address not mapped)", role=SignalRole.RECEIVED),
    Signature(Kind.ENDED, "noticed that",
         r"noticed that (?:process|job) rank (?P<tasks>\d+) with PID {pid} on node {host} exited on "
         r"signal {number}(?: ?\({description})?",
         "mpirun noticed that process rank 3 with PID 4410 on node n1 exited on signal 9 (Killed).", role=SignalRole.DIED),
    Signature(Kind.SIGNALLED, "Forwarding signal", r"Forwarding signal {number} to job",
         "mpirun: Forwarding signal 18 to job", role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.ENDED, "RUNNING AT", _HYDRA_RANK + "EXIT CODE: {status}",
         "=   PID 4410 RUNNING AT n1\n=   EXIT CODE: 139", status=_hydra_status),
    Signature(Kind.ENDED, "RUNNING AT", _HYDRA_RANK + r"KILLED BY SIGNAL: {number}(?: \({description})?",
         "=   RANK 2 PID 4410 RUNNING AT n1\n=   KILLED BY SIGNAL: 9 (Killed)", role=SignalRole.DIED),
    Signature(Kind.ENDED, "BAD TERMINATION", r"YOUR APPLICATION PROCESSES[\s=]+EXIT CODE: {status}",
         "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   EXIT CODE: 9", status=_hydra_status),
    Signature(Kind.ENDED, "EXIT STRING", r"EXIT STRING: (?:{description}|[^()\n]{1,40}?)(?:: \d+)? \(signal {number}\)",
         "YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Bus error (signal 7)", role=SignalRole.DIED),

    Signature(Kind.DETAIL, r"\] Signal code: ", r"\[?{host}:{pid}\] Signal code: [^(\n]*\((?P<si_code>-?\d{1,3})\)",
         "[n1:04410] Signal code: Address not mapped (1)"),
    Signature(Kind.DETAIL, r"\] Failing at address", r"\[?{host}:{pid}\] Failing at address: {address}",
         "[n1:04410] Failing at address: 0x8"),
    Signature(Kind.FATAL, "MPI_ABORT was invoked",
         r"MPI_ABORT was invoked on rank (?P<tasks>\d+)(?:[\s\S]{0,120}?[Ee]rrorcode:? (?P<code>-?\d+))?",
         "MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD\nwith errorcode 5.",
         says="called MPI_Abort on rank {tasks}[ with code {code}]",
         advice="The program's own message stands above this one."),
    Signature(Kind.FATAL, r"called MPI_Abort\(", r"called MPI_Abort\([^,]+, (?P<code>-?\d+)\) - process (?P<tasks>\d+)",
         "application called MPI_Abort(MPI_COMM_WORLD, 1) - process 2",
         says="called MPI_Abort on rank {tasks} with code {code}",
         advice="The program's own message stands above this one."),
    Signature(Kind.FATAL, "An error occurred in MPI_",
         r"(?:\[{host}:{pid}\] \*+ )?An error occurred in (?P<detail>MPI_\w+)"
         r"(?:[\s\S]{0,400}?(?P<error>MPI_ERR_[A-Z_]+))?", "[n1:04410] *** An error occurred in MPI_Recv",
         says="was aborted by an error in {detail}[ ({error})]"),
    Signature(Kind.FATAL, "Fatal error in P?MPI_",
         rf"Fatal error in P?(?P<detail>MPI_\w+)\b(?!{_PEER_IS_GONE})(?:: (?P<error>[\w ]{{1,60}}),)?",
         "Fatal error in PMPI_Recv: Message truncated, error stack:",
         says="was aborted by an error in {detail}[ ({error})]"),
    Signature(Kind.FATAL, "Fatal error in P?MPI_", rf"Fatal error in P?(?P<detail>MPI_\w+)\b(?={_PEER_IS_GONE})",
         "Fatal error in PMPI_Test: A process has failed, error stack:", says="lost another rank during {detail}",
         confidence=Confidence.POSSIBLE, advice="Look for the rank that ended first: this one only noticed it."),
    Signature(Kind.FATAL, "Assertion failed in file",
         r"Assertion failed in file (?P<source>\S+) at line (?P<source_line>\d+): (?P<detail>[^\n]{1,200})",
         "Assertion failed in file ch3_progress.c at line 90: pkt != NULL",
         says="stopped on a failed assertion: {detail}",
         advice="The check that failed is at {source}:{source_line}."),
    Signature(Kind.FATAL, "has exited due to process",
         r"has exited due to process rank (?P<tasks>\d+) with PID {pid} on node {host} exiting",
         "mpirun has exited due to process rank 2 with PID 4410 on\nnode n1 exiting improperly.",
         says="left rank {tasks} without calling MPI_Finalize", confidence=Confidence.LIKELY),
    Signature(Kind.NODE_LOST, "lost communication with",
         r"(?:ORTE|PRTE) has lost communication with (?:a remote daemon|its daemon)"
         r"(?:[\s\S]{0,300}?(?:Remote daemon ?: \S+ on node|hostname:) {host})?",
         "ORTE has lost communication with a remote daemon.\n HNP daemon: [[1,0],0] on node n1\n Remote daemon: "
         "[[1,0],1] on node n4", says="was lost to mpirun", confidence=Confidence.LIKELY,
         advice="Fetch that node's syslog: an OOM kill of its daemon looks the same as a network failure."),
    Signature(Kind.LIMIT_HIT, "user-provided time limit", r"The user-provided time limit for job execution has been reached",
         "The user-provided time limit for job execution has been reached:", says="ran past mpirun's --timeout"),

    Signature(Kind.SIGNALLED, "Caught error: ",
         r"\[{host}:mpi_rank_(?P<tasks>\d+)\]\[\w+\] Caught error: {description} \(signal {number}\)",
         "[n1:mpi_rank_5][error_sighandler] Caught error: Bus error (signal 7)", role=SignalRole.RECEIVED),
    Signature(Kind.SIGNALLED, "p4_error: interrupt", r"p4_error: interrupt (?:SIGx|{signal}): {number}",
         "p4_error: interrupt SIGSEGV: 11", role=SignalRole.RECEIVED),
    Signature(Kind.ENDED, "exit signal ", r"PE RANK (?P<tasks>\d+) exit signal {description}",
         "PE RANK 12 exit signal Bus error", role=SignalRole.DIED),
)
# fmt: on

SYSTEM = System(name="MPI", signatures=_RULES, daemons=r"mpirun|mpiexec|orterun|orted|prterun|prted")
