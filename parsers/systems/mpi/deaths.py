"""What MPI libraries and launchers print when a signal ends a rank."""

from tracelens.parsers.failures import types
from tracelens.parsers.failures.endings import by_fatal_signal, by_job_ending, by_signal
from tracelens.parsers.failures.vocabulary import Confidence, Role
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature
from tracelens.parsers.statuses import Ending, shell_status, wait_status


def _hydra_status(status: int) -> Ending:
    """Hydra prints a raw wait status for a rank that a signal killed, and else its exit code."""
    return wait_status(status) if status in (4, 6, 7, 8, 9, 11, 15) else shell_status(status)


_HYDRA_RANK = r"PID {pid} RUNNING AT (?:[\w.-]+@)?{host}[\s=]+"


SIGNATURES = (
    Signature(
        id="mpi.open-mpi-signal",
        table=by_fatal_signal,
        trigger=r"\] Signal: ",
        pattern=r"\[?{host}:{pid}\] Signal: (?:{description}|[^()\n]{1,40}?)(?:: \d+)? \({number}\)",
        signal_role=SignalRole.RECEIVED,
        samples=[
            Sample(
                "[n1:04410] Signal: Segmentation fault (11)",
                "process 4410 on n1 died of SIGSEGV",
                host="n1",
                pid=4410,
                signal="SIGSEGV",
            )
        ],
        near_misses=["[n1:04410] Signal code: Address not mapped (1)"],
    ),
    Signature(
        id="mpi.old-open-mpi-signal",
        table=by_fatal_signal,
        trigger="info.si_errno",
        pattern=r"Signal:{number} info\.si_errno",
        signal_role=SignalRole.RECEIVED,
        samples=[
            Sample(
                "Signal:11 info.si_errno:0(Success) si_code:1(SEGV_MAPERR)",
                "a process died of SIGSEGV",
                signal="SIGSEGV",
            )
        ],
        near_misses=["Signal:11 was ignored"],
    ),
    Signature(
        id="mpi.ucx-signal",
        table=by_signal,
        trigger=r"[0-9]\] Caught signal",
        pattern=r"\[{host}: ?{pid} ?:[\d: ]+\] Caught signal {number} \((?:{description})?",
        signal_role=SignalRole.RECEIVED,
        samples=[
            Sample(
                "[n1:4410:0:4410] Caught signal 11 (Segmentation fault: address not mapped)",
                "process 4410 on n1 died of SIGSEGV",
                host="n1",
                pid=4410,
                signal="SIGSEGV",
            )
        ],
        near_misses=["[n1:4410:0:4410] Caught an exception"],
    ),
    Signature(
        id="mpi.mvapich-signal",
        table=by_signal,
        trigger="Caught error: ",
        pattern=r"\[{host}:mpi_rank_(?P<tasks>\d+)\]\[\w+\] Caught error: {description} \(signal {number}\)",
        signal_role=SignalRole.RECEIVED,
        samples=[
            Sample(
                "[n1:mpi_rank_5][error_sighandler] Caught error: Bus error (signal 7)",
                "rank 5 on n1 died of SIGBUS",
                host="n1",
                signal="SIGBUS",
                rank=5,
            )
        ],
        near_misses=["[n1:mpi_rank_5][error_sighandler] Caught nothing"],
    ),
    Signature(
        id="mpi.p4-signal",
        table=by_fatal_signal,
        trigger="p4_error: interrupt",
        pattern=r"p4_error: interrupt (?:SIGx|{signal}): {number}",
        signal_role=SignalRole.RECEIVED,
        samples=[Sample("p4_error: interrupt SIGSEGV: 11", "a process died of SIGSEGV", signal="SIGSEGV")],
        near_misses=["p4_error: net_recv read: probable EOF on socket: 1"],
    ),
    Signature(
        id="mpi.mpirun-rank-signal",
        table=by_signal,
        trigger=r"noticed that[ \t]*(?:process|job|\r?$)",
        pattern=r"noticed that (?:process|job) rank (?P<tasks>\d+) with PID {pid} on node {host} exited on "
        r"signal {number}(?: ?\({description})?",
        signal_role=SignalRole.DIED,
        samples=[
            Sample(
                "mpirun noticed that process rank 3 with PID 4410 on node n1 exited on signal 9 (Killed).",
                "process 4410 (rank 3) on n1 was ended by SIGKILL; no line says why",
                pid=4410,
                host="n1",
                signal="SIGKILL",
                rank=3,
            )
        ],
        near_misses=["mpirun noticed that the job aborted, but has no info as to the process"],
    ),
    Signature(
        id="mpi.cray-rank-signal",
        table=by_signal,
        trigger="exit signal ",
        pattern=r"PE RANK (?P<tasks>\d+) exit signal {description}",
        signal_role=SignalRole.DIED,
        samples=[Sample("PE RANK 12 exit signal Bus error", "rank 12 died of SIGBUS", signal="SIGBUS", rank=12)],
        near_misses=["PE RANK 12 exit code 1"],
    ),
    Signature(
        id="mpi.hydra-signal",
        table=by_signal,
        trigger="RUNNING AT",
        pattern=r"(?:RANK {rank} )?" + _HYDRA_RANK + r"KILLED BY SIGNAL: {number}(?: \({description})?",
        signal_role=SignalRole.DIED,
        samples=[
            Sample(
                "=   RANK 2 PID 4410 RUNNING AT n1\n=   KILLED BY SIGNAL: 9 (Killed)",
                "process 4410 (rank 2) on n1 was ended by SIGKILL; no line says why",
                rank=2,
                pid=4410,
                host="n1",
                signal="SIGKILL",
            )
        ],
        near_misses=["=   PID 4410 RUNNING AT n1\n=   EXIT CODE: 9"],
    ),
    Signature(
        id="mpi.hydra-status",
        table=by_job_ending,
        trigger="RUNNING AT",
        pattern=_HYDRA_RANK + "EXIT CODE: {status}",
        status=_hydra_status,
        samples=[
            Sample(
                "=   PID 4410 RUNNING AT n1\n=   EXIT CODE: 139",
                "process 4410 on n1 ended with exit code 139, which stands for SIGSEGV; no line says why",
                pid=4410,
                host="n1",
                signal="SIGSEGV",
            )
        ],
        near_misses=["=   PID 4410 RUNNING AT n1\n=   CLEANING UP"],
    ),
    Signature(
        id="mpi.old-hydra-status",
        table=by_job_ending,
        trigger="BAD TERMINATION",
        pattern=r"YOUR APPLICATION PROCESSES[\s=]+EXIT CODE: {status}",
        status=_hydra_status,
        samples=[
            Sample(
                "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   EXIT CODE: 9",
                "a process was ended by SIGKILL; no line says why",
                signal="SIGKILL",
            )
        ],
        near_misses=["=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   PID 4410"],
    ),
    Signature(
        id="mpi.hydra-exit-string",
        table=by_signal,
        trigger="EXIT STRING",
        pattern=r"EXIT STRING: (?:{description}|[^()\n]{1,40}?)(?:: \d+)? \(signal (?!1\)){number}\)",
        signal_role=SignalRole.DIED,
        samples=[
            Sample(
                "YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Bus error (signal 7)",
                "a process died of SIGBUS",
                signal="SIGBUS",
            )
        ],
        near_misses=["YOUR APPLICATION TERMINATED WITH THE EXIT STRING: 0"],
    ),
    # In MPICH 3.4 and 4.0, Hydra gives a rank that leaves early the raw status 1, and then decodes that as SIGHUP.
    Signature(
        id="mpi.hydra-left-early",
        failure=types.JOB_FAILED,
        role=Role.WAY_OUT,
        confidence=Confidence.LIKELY,
        trigger="EXIT STRING: Hangup",
        pattern=r"EXIT STRING: Hangup(?:: 1)? \(signal 1\)",
        says="had a rank exit without MPI_Finalize or get SIGHUP, which Hydra reports alike",
        samples=[
            Sample(
                "YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Hangup (signal 1)",
                "a job had a rank exit without MPI_Finalize or get SIGHUP, which Hydra reports alike; no line says why",
            )
        ],
        near_misses=["YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Killed (signal 9)"],
    ),
    Signature(
        id="mpi.signal-forwarded",
        scan=Scan.SIGNALS,
        trigger="Forwarding signal",
        pattern=r"Forwarding signal {number} to job",
        signal_role=SignalRole.SENT,
        samples=[Sample("mpirun: Forwarding signal 18 to job", signal="SIGCONT")],
        near_misses=["mpirun: Forwarding stdin to job"],
    ),
    Signature(
        id="mpi.signal-code",
        circumstance=types.DETAIL,
        trigger=r"\] Signal code: ",
        pattern=r"\[?{host}:{pid}\] Signal code: [^(\n]*\((?P<si_code>-?\d{1,3})\)",
        samples=[Sample("[n1:04410] Signal code: Address not mapped (1)", host="n1", pid=4410, si_code="1")],
        near_misses=["[n1:04410] Signal: Bus error (7)"],
    ),
    Signature(
        id="mpi.fault-address",
        circumstance=types.DETAIL,
        trigger=r"\] Failing at address",
        pattern=r"\[?{host}:{pid}\] Failing at address: {address}",
        samples=[Sample("[n1:04410] Failing at address: 0x8", host="n1", pid=4410, address="0x8")],
        near_misses=["[n1:04410] Failing at addr"],
    ),
)
