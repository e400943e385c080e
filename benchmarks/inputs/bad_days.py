"""Bundles that are mostly trouble. Each function writes one at `scale` times its usual size."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs.writing import condor_stamp, epoch, slurm_stamp, syslog_stamp, write

CRASHES, TASKS, OOM_REPORTS, HOSTS, JOBS = 20_000, 100_000, 50_000, 1000, 200_000
_JOURNAL_ENTRIES = 665_000
_SYSLOG_LINES_A_HOST = 1140

_SCHEDD_FRAMES = (
    ("/lib64/libcondor_utils_23_0_4.so", "dprintf_dump_stack+0x28"),
    ("/lib64/libcondor_utils_23_0_4.so", "_Z17unix_sig_coredumpiP9siginfo_tPv+0x6d"),
    ("/lib64/libc.so.6", "+0x54db0"),
    ("condor_schedd", "_ZN9Scheduler10count_jobsEv+0x7c4"),
    ("condor_schedd", "_ZN9Scheduler7timeoutEi+0x11a"),
    ("/lib64/libcondor_utils_23_0_4.so", "_ZN12TimerManager7TimeoutEPiPd+0x3a3"),
    ("/lib64/libcondor_utils_23_0_4.so", "_ZN10DaemonCore6DriverEv+0x7f2"),
    ("/lib64/libc.so.6", "__libc_start_main+0x80"),
)


def crash_loop(folder: Path, scale: float) -> None:
    """Each run has its own pid and its own load addresses."""

    def lines() -> Iterator[str]:
        rng = random.Random(1)
        for run in range(int(CRASHES * scale)):
            second, pid, base = run * 12, 3000 + run * 7, 0x7F0000000000 + (rng.getrandbits(27) << 12)
            yield f"{condor_stamp(second)} (pid:{pid}) ** condor_schedd (CONDOR_SCHEDD) STARTING UP"
            yield f"{condor_stamp(second)} (pid:{pid}) ** PID = {pid}"
            yield f"{condor_stamp(second + 2)} (pid:{pid}) TransferQueueManager stats: active up=0/100 down=0/100"
            yield "Caught signal 11: si_code=1, si_pid=24, si_uid=0, si_addr=0x18"
            yield f"Stack dump for process {pid} at timestamp {epoch(second + 2)} ({len(_SCHEDD_FRAMES)} frames)"
            for number, (module, symbol) in enumerate(_SCHEDD_FRAMES):
                yield f"{module}({symbol})[{base + 0x1A3C4 * number:#x}]"

    write(folder / "submit1/SchedLog", lines())


def failed_array(folder: Path, scale: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for task in range(int(TASKS * scale)):
        (folder / f"slurm-8800_{task}.out").write_text(
            f"Task {task} starts on node{task % 500:03}\n"
            f"Reading shard {task} of {TASKS}\n"
            "Traceback (most recent call last):\n"
            '  File "/home/u7/sweep/run.py", line 88, in <module>\n'
            "    main()\n"
            '  File "/home/u7/sweep/run.py", line 61, in main\n'
            "    table = load(arguments.shard)\n"
            f"ValueError: shard {task} has {task % 13} columns, and 14 are needed\n"
            f"srun: error: node{task % 500:03}: task 0: Exited with exit code 1\n"
        )


def _oom_report(pid: int, job: int, rng: random.Random) -> Iterator[str]:
    """Twenty lines."""
    cgroup, used = f"/system.slice/slurmstepd.scope/job_{job}", 4_000_000 + rng.randrange(190_000)
    yield "solver invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0"
    yield f"CPU: {pid % 64} PID: {pid} Comm: solver Not tainted 5.14.0-427.13.1.el9_4.x86_64 #1"
    yield "Call Trace:"
    yield " <TASK>"
    yield " dump_stack_lvl+0x34/0x48"
    yield " dump_header+0x4a/0x201"
    yield " oom_kill_process.cold+0xb/0x10"
    yield " out_of_memory+0xed/0x2e0"
    yield " mem_cgroup_out_of_memory+0x131/0x150"
    yield " try_charge_memcg+0x763/0x820"
    yield " handle_mm_fault+0xcd/0x290"
    yield " </TASK>"
    yield f"memory: usage 4194304kB, limit 4194304kB, failcnt {rng.randrange(9000)}"
    yield f"Memory cgroup stats for {cgroup}:"
    yield "Tasks state (memory values in pages):"
    yield "[  pid  ]   uid  tgid total_vm      rss pgtables_bytes swapents oom_score_adj name"
    yield f"[{pid - 1:7}]  1007 {pid - 1:5}    55821      901    69632        0             0 slurm_script"
    yield f"[{pid:7}]  1007 {pid:5}  {used // 3:7}  {used // 4:7}  8531968        0             0 solver"
    yield (
        f"oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=task_0,mems_allowed=0-1,oom_memcg={cgroup},"
        f"task_memcg={cgroup}/step_batch/user/task_0,task=solver,pid={pid},uid=1007"
    )
    yield (
        f"Memory cgroup out of memory: Killed process {pid} (solver) total-vm:{used + 900_000}kB, anon-rss:{used}kB, "
        "file-rss:5120kB, shmem-rss:0kB, UID:1007 pgtables:8332kB oom_score_adj:0"
    )


def oom_reports(folder: Path, scale: float) -> None:
    def lines() -> Iterator[str]:
        rng = random.Random(1)
        for report in range(int(OOM_REPORTS * scale)):
            header = f"{syslog_stamp(report * 20)} node0007 kernel: [{9000 + report * 20}.{rng.randrange(10**6):06}] "
            yield from (header + line for line in _oom_report(5000 + report * 3, 70_000 + report, rng))

    write(folder / "messages", lines())


def _routine_message(rng: random.Random) -> tuple[str, int, str]:
    """Its daemon, pid and text."""
    pid, user = rng.randrange(2000, 60000), f"u{rng.randrange(90)}"
    return rng.choice(
        (
            ("systemd", 1, f"Started Session {pid} of User {user}."),
            ("sshd", pid, f"Accepted publickey for {user} from 198.51.100.{pid % 250} port {pid} ssh2"),
            ("slurmd", 1811, f"Launching batch job {pid * 9} for UID {1000 + pid % 90}"),
            ("chronyd", 912, f"Source 198.51.100.{pid % 250} replaced with 198.51.100.{pid % 199}"),
        )
    )


def _killed(pid: int) -> str:
    return f"Out of memory: Killed process {pid} (solver) total-vm:9120448kB, anon-rss:8011220kB, file-rss:0kB"


def central_syslog(folder: Path, scale: float) -> None:
    """No line names the job of a killed process, so each host's other records have to be searched for its pid."""
    hosts = int(HOSTS * scale)

    def lines() -> Iterator[str]:
        rng = random.Random(1)
        for number in range(hosts * _SYSLOG_LINES_A_HOST):
            stamp, (daemon, pid, text) = syslog_stamp(number / 20), _routine_message(rng)
            yield f"{stamp} node{rng.randrange(hosts):05} {daemon}[{pid}]: {text}"
            if number % _SYSLOG_LINES_A_HOST == 0:
                yield f"{stamp} node{number // _SYSLOG_LINES_A_HOST:05} kernel: {_killed(pid + 17)}"

    write(folder / "messages", lines())


def controller_log(folder: Path, scale: float) -> None:
    """Of ten jobs, one crashes, one is killed and one runs out of time."""
    ends = {0: "WTERMSIG 11", 3: "WTERMSIG 9"}

    def lines() -> Iterator[str]:
        for number in range(int(JOBS * scale)):
            job, stamp = 100_000 + number, slurm_stamp(number * 2.01)
            yield f"{stamp} _slurm_rpc_submit_batch_job: JobId={job} InitPrio=4294 usec={300 + number % 700}"
            yield f"{stamp} sched: Allocate JobId={job} NodeList=node{number % 500:03} #CPUs=8 Partition=batch"
            stamp = slurm_stamp(number * 2.01 + 2)
            if number % 10 == 7:
                yield f"{stamp} Time limit exhausted for JobId={job}"
                continue
            yield f"{stamp} _job_complete: JobId={job} {ends.get(number % 10, 'WEXITSTATUS 0')}"
            yield f"{stamp} _job_complete: JobId={job} done"

    write(folder / "slurmctld.log", lines())


def journal(folder: Path, scale: float) -> None:
    """As `journalctl -o json` prints it. Its last entry is an OOM kill."""
    entries = int(_JOURNAL_ENTRIES * scale)

    def lines() -> Iterator[str]:
        rng = random.Random(1)
        boot, machine = f"{rng.getrandbits(128):032x}", f"{rng.getrandbits(128):032x}"
        for number in range(entries):
            daemon, pid, text = _routine_message(rng) if number < entries - 1 else ("kernel", 0, _killed(4410))
            micros = epoch(0) * 10**6 + number * 200_017
            entry = {
                "__CURSOR": f"s={machine};i={number:x};b={boot};m={number * 200_017:x};t={micros:x};x={pid:016x}",
                "__REALTIME_TIMESTAMP": str(micros),
                "__MONOTONIC_TIMESTAMP": str(number * 200_017),
                "_BOOT_ID": boot,
                "_MACHINE_ID": machine,
                "_HOSTNAME": "node0007",
                "PRIORITY": "6",
                "SYSLOG_FACILITY": "3",
                "SYSLOG_IDENTIFIER": daemon,
                "_TRANSPORT": "syslog" if pid else "kernel",
                "MESSAGE": text,
            }
            if pid:
                entry |= {"_PID": str(pid), "_UID": "0", "_GID": "0", "_COMM": daemon, "_EXE": f"/usr/sbin/{daemon}"}
                entry |= {"_CMDLINE": f"/usr/sbin/{daemon} -D", "_CAP_EFFECTIVE": "1ffffffffff"}
                entry |= {"_SYSTEMD_CGROUP": f"/system.slice/{daemon}.service", "_SYSTEMD_UNIT": f"{daemon}.service"}
                entry |= {"_SYSTEMD_SLICE": "system.slice", "_SOURCE_REALTIME_TIMESTAMP": str(micros - 41)}
            # The journal keeps no order of fields.
            fields = rng.sample(list(entry.items()), len(entry))
            yield json.dumps(dict(fields), separators=(",", ":"))

    write(folder / "journal.json", lines())
