"""Three days of four logs on each host. One record in a hundred mentions a signal, and one daemon crashes."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs.writing import condor_stamp, epoch, pbs_stamp, slurm_stamp, syslog_stamp, write

CRASHED_FUNCTION = "Claim::spawnStarter"
_SECONDS = 3 * 24 * 3600
_BYTES_A_RECORD = 85


class _Log(NamedTuple):
    name: str
    stamp: Callable[[float], str]
    routine: tuple[str, ...]
    with_a_signal: str


_LOGS = (
    _Log(
        "StartLog",
        condor_stamp,
        (
            " (pid:{daemon}) slot1_{small}: Got activate_claim request from shadow (198.51.100.{small})",
            " (pid:{daemon}) slot1_{small}: Remote owner is u{small}@example.org",
            " (pid:{daemon}) slot1_{small}: Changing state: Claimed -> Preempting",
            " (pid:{daemon}) slot1_{small}: Called deactivate_claim_forcibly()",
            " (pid:{daemon}) Starter pid {pid} exited with status 0",
        ),
        " (pid:{daemon}) Send_Signal(): Doing kill({pid},3) [SIGQUIT]",
    ),
    _Log(
        "mom_logs/20250512",
        pbs_stamp,
        (
            ";0008;   pbs_mom;Job;{job}.pbs.example.org;JOIN JOB as node {small}",
            ";0001;   pbs_mom;Job;TMomFinalizeJob3;job {job}.pbs.example.org started, pid = {pid}",
            ";0080;   pbs_mom;Job;{job}.pbs.example.org;scan_for_terminated: task {small} terminated, sid={pid}",
            ";0002;   pbs_mom;Svr;pbs_mom;Torque Mom Version = 6.1.3, loglevel = {small}",
        ),
        ";0008;   pbs_mom;Job;{job}.pbs.example.org;kill_task: killing pid {pid} task 1 with sig 18",
    ),
    _Log(
        "slurmd.log",
        slurm_stamp,
        (
            " Launching batch job {job} for UID {pid}",
            " task/affinity: lllp_distribution: JobId={job} implicit auto binding: cores, dist {small}",
            " [{job}.extern] task/cgroup: _memcg_initialize: job: alloc={pid}MB mem.limit={pid}MB",
            " [{job}.0] done with job",
        ),
        " [{job}.batch] debug:  Sent signal 18 to StepId={job}.batch",
    ),
    _Log(
        "messages",
        syslog_stamp,
        (
            " {host} systemd-logind[{daemon}]: New session {job} of user u{small}.",
            " {host} sshd[{pid}]: Disconnected from user u{small} 198.51.100.{small} port {pid}",
            " {host} CROND[{pid}]: (root) CMD (/usr/lib64/sa/sa1 1 {small})",
        ),
        " {host} sshd[{pid}]: Received signal 15; terminating.",
    ),
)


def _crash(pid: int, second: float) -> Iterator[str]:
    yield "Caught signal 11: si_code=1, si_pid=8, si_uid=0, si_addr=0x8"
    yield f"Stack dump for process {pid} at timestamp {epoch(second)} (4 frames)"
    yield "/lib64/libcondor_utils_23_0_4.so(dprintf_dump_stack+0x28)[0x7f51c8a41b08]"
    yield "/lib64/libc.so.6(+0x54db0)[0x7f51c7c54db0]"
    yield "condor_startd(_ZN5Claim12spawnStarterEP7StarterP7ClassAdP6Stream+0x9c)[0x55d0e1a3c2ac]"
    yield "condor_startd(main+0x1b2)[0x55d0e1a29f12]"


def _lines(log: _Log, host: str, records: int, crashes: bool) -> Iterator[str]:
    rng = random.Random(f"{host} {log.name}")
    daemon = rng.randrange(900, 9000)
    for number in range(records):
        second, bits = number * _SECONDS / records, rng.getrandbits(40)
        message = log.routine[(bits >> 7) % len(log.routine)] if bits % 100 else log.with_a_signal
        small, pid, job = 1 + (bits >> 12) % 48, 2000 + (bits >> 20) % 60000, 500_000 + int(second) // 9
        yield log.stamp(second) + message.format(host=host, daemon=daemon, small=small, pid=pid, job=job)
        if crashes and number == records * 3 // 5:
            yield from _crash(daemon, second)


def write_quiet(folder: Path, megabytes: float, hosts: int = 16) -> None:
    records = max(int(megabytes * 1e6 / hosts / len(_LOGS) / _BYTES_A_RECORD), 2)
    for number in range(hosts):
        host = f"node{number + 1:04}"
        for log in _LOGS:
            write(folder / host / log.name, _lines(log, host, records, number == hosts // 3 and log is _LOGS[0]))
