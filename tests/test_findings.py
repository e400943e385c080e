import pytest
from helpers import pick
from logs import condor, gdb, pbs, slurm, syslog


def places(finding):
    return [f"{piece['file']}:{piece['line']}" for piece in finding["evidence"]]


def whys(finding):
    return " ".join(piece["why"] for piece in finding["evidence"])


@pytest.mark.parametrize(
    ("text", "kind", "job"),
    [
        (condor('03:00:00 (pid:5) ERROR "no spool" at line 9 in file a.cpp'), "fatal-error", None),
        (condor("03:00:00 ERROR: Child pid 5 appears hung! Killing it hard."), "hang", None),
        (condor("03:00:00 (7.1) (5): Job was held due to OOM event: over the limit"), "out-of-memory", "7.1"),
        (condor("03:00:00 (7.1) (5): Reconnect FAILED: Job disconnected too long"), "node-lost", "7.1"),
        (pbs("pbs_mom", "03:00:00|7.srv;mem job total 900 kb exceeded limit 800 kb"), "limit-exceeded", "7"),
        (pbs("PBS_Server", "03:00:00|7.srv;Job deleted at request of u1@login"), "killed", "7"),
        (pbs("PBS_Server", "03:00:00|7.srv;Exit_status=267"), "crash", "7"),
        ("01/02/2024 03:00:00;0002;Server@srv;Node;n4;node down: communication closed\n", "node-lost", None),
        (
            "01/02 03:00:00 ALERT:    job '7' in state 'Running' has exceeded its wallclock limit\n",
            "limit-exceeded",
            "7",
        ),
        (slurm("03:00:00 fatal: no cgroup"), "fatal-error", None),
        (
            slurm("03:00:00 [7.0] error: *** STEP 7.0 STEPD TERMINATED ON n1 AT x DUE TO JOB NOT ENDING WITH"),
            "hang",
            "7",
        ),
        ("01/02/2024 03:00:00|worker|srv|I|u1 has registered the job 7 for deletion\n", "killed", "7"),
        ("MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD\nwith errorcode 5.\n", "fatal-error", None),
        ("=   PID 5 RUNNING AT n1\n=   EXIT CODE: 134\n", "crash", None),
        ("double free or corruption (out)\nAborted (core dumped)\n", "heap-corruption", None),
        (syslog("03:00:00 n1 kernel: Out of memory: Killed process 5 (sim) total-vm:9kB"), "out-of-memory", None),
        (syslog("03:00:00 n1 systemd[1]: munge.service: Start request repeated too quickly."), "restart-loop", None),
        (slurm("03:00:00 error: Munge decode failed: Rewound credential"), "clock-skew", None),
    ],
)
def test_each_kind_starts_with_its_logged_line(listing, text, kind, job):
    (finding,) = listing("findings", text)
    assert (finding["kind"], finding["job"]) == (kind, job)
    assert finding["evidence"][0]["line"] == 1
    assert " ".join(text.split()).startswith(finding["evidence"][0]["text"][:30])
    assert finding["evidence"][0]["why"]


def test_an_oom_kill_told_by_three_logs_is_one_finding_with_the_cause_first(listing, samples):
    (finding,) = listing("findings", samples / "slurm-oom")
    assert pick([finding], "kind", "program", "pid", "job", "host") == [
        ("out-of-memory", "assemble", 48230, "5512", "node07")
    ]
    assert places(finding)[:5] == [
        "node07/messages:5",
        "node07/messages:4",
        "node07/slurmd.log:5",
        "head01/slurmctld.log:5",
        "node07/slurmd.log:4",
    ]
    assert "3 min earlier on node07, the NFS server store1 was not responding" in whys(finding)


def test_the_kernels_pid_is_tied_to_its_job_by_the_start_record(listing):
    files = {
        "n1/slurmd.log": slurm(
            "01:00:00 [3.0] task 0 (50) started",
            "02:00:00 [4.0] task 0 (50) started",
            "04:00:00 [5.0] task 0 (50) started",
        ),
        "n1/messages": syslog("03:00:00 n1 kernel: sim[50]: segfault at 10 ip 1 sp 2 error 6 in sim[1+2]"),
        "head/slurmctld.log": slurm("03:00:01 _job_complete: JobId=4 WEXITSTATUS 139"),
    }
    (finding,) = listing("findings", files)
    assert pick([finding], "job", "pid", "host", "confidence") == [("4", 50, "n1", "certain")]
    assert "error 6 is a write to unmapped memory" in whys(finding)
    assert "16 bytes into a null pointer" in whys(finding)


def test_a_pid_belongs_to_a_host_and_a_time(listing):
    died = "kernel: {}[50]: segfault at 0 ip 1 sp 2 error 4".format
    log = syslog(f"03:00:00 n1 {died('a')}", f"03:00:00 n2 {died('b')}", f"09:00:00 n1 {died('c')}")
    assert pick(listing("findings", log), "program", "count") == [("a", 1), ("b", 1), ("c", 1)]


def test_an_array_task_is_joined_through_its_real_id(listing):
    files = {
        "head/slurmctld.log": slurm("03:00:00 Time limit exhausted for JobId=20_3(24)"),
        "n1/slurmd.log": slurm(
            "03:00:00 [24.batch] error: *** JOB 24 ON n1 CANCELLED AT 2024-01-02T03:00:00 DUE TO TIME LIMIT ***"
        ),
    }
    assert pick(listing("findings", files), "job", "host") == [("20_3", "n1")]
    assert len(listing("events", files, "--job", "20_3")) == 2


def test_of_ranks_that_die_together_the_one_that_faulted_is_named(listing):
    output = (
        "srun: error: n1: tasks 0-1: Killed\nsrun: error: n2: task 2: Bus error\nsrun: error: n3: task 3: Terminated\n"
    )
    assert pick(listing("findings", {"slurm-9.out": output}), "kind", "host", "signal", "job") == [
        ("crash", "n2", "SIGBUS", "9")
    ]


def test_a_crash_during_the_clean_up_of_a_time_limit_is_not_the_cause(listing):
    log = slurm("03:00:00 Time limit exhausted for JobId=9", "03:00:20 _job_complete: JobId=9 WTERMSIG 11")
    assert pick(listing("findings", {"slurmctld.log": log}), "kind") == ["limit-exceeded"]


SHUTDOWN = {
    "n1/MasterLog": condor(
        "03:00:00 (pid:1) Got SIGQUIT.  Performing fast shutdown.", "03:00:00 (pid:1) Sent SIGQUIT to STARTD (pid 2)"
    ),
    "n1/StartLog": condor("03:00:00 (pid:2) Got SIGQUIT.  Performing fast shutdown."),
    "n1/StarterLog.slot1": condor(
        "02:00:00 (pid:3) Starting a VANILLA universe job with ID: 7.0",
        "02:00:00 (pid:3) Create_Process succeeded, pid=4",
        "03:00:01 (pid:3) Caught SIGQUIT: si_pid=2 si_uid=0",
        "03:00:01 (pid:3) Process exited, pid=4, signal=9",
    ),
}


def test_a_signal_chain_from_the_master_to_the_job(listing):
    (finding,) = listing("findings", SHUTDOWN)
    assert pick([finding], "kind", "job", "signal") == [("killed", "7.0", "SIGKILL")]
    assert places(finding) == [
        "n1/MasterLog:1",
        "n1/MasterLog:2",
        "n1/StartLog:1",
        "n1/StarterLog.slot1:3",
        "n1/StarterLog.slot1:4",
    ]


def test_a_jobs_life_has_the_records_that_name_only_its_pids(listing):
    named = "{} n1 kernel: sim[4]: segfault at 0 ip 1 sp 2 error 4".format
    files = SHUTDOWN | {
        "n1/messages": syslog(named("01:00:00"), named("02:30:00"), "02:31:00 n1 app: 4 users", named("09:00:00"))
    }
    assert pick(listing("events", files, "--job", "7", "--tz", "UTC"), "file", "line") == [
        ("n1/StarterLog.slot1", 1),
        ("n1/StarterLog.slot1", 2),
        ("n1/messages", 2),
        ("n1/StarterLog.slot1", 3),
        ("n1/StarterLog.slot1", 4),
    ]


@pytest.mark.parametrize(
    ("stack", "kind", "function", "words"),
    [
        (gdb("Pool::~Pool", "__run_exit_handlers", "exit", "main"), "crash", "Pool::~Pool", "inside exit()"),
        (gdb("_dl_fixup", "_dl_runtime_resolve", "spawn", signal="SIGBUS"), "crash", "spawn", "binding a symbol"),
        (gdb("_int_malloc", "malloc", "grow"), "crash", "grow", "damage that was done earlier"),
        (
            gdb("raise", "abort", "malloc_printerr", "free", "drop", signal=None),
            "heap-corruption",
            "drop",
            "done earlier",
        ),
        (gdb(*["walk"] * 30), "crash", "walk", "runaway recursion"),
        (
            gdb("poll", "event_base_loop", "flush", "event_base_loop", "main", signal=None),
            "hang",
            "event_base_loop",
            "entered twice",
        ),
        (gdb("__lll_lock_wait", "pthread_mutex_lock", "take", signal=None), "hang", "take", "waits for a lock"),
        (gdb("opal_progress", "PMPI_Barrier", "main", signal=None), "hang", "opal_progress", "waits in MPI_Barrier"),
    ],
)
def test_what_a_stack_says_by_itself(listing, stack, kind, function, words):
    (finding,) = listing("findings", stack)
    assert (finding["kind"], finding["function"]) == (kind, function)
    assert words in whys(finding)
    assert kind != "hang" or finding["confidence"] != "certain"


def test_the_same_crash_on_many_hosts_is_one_finding(listing):
    files = {f"n{number:02}/bt.txt": gdb("solve", "main") for number in range(1, 9)} | {
        "n20/bt.txt": gdb("other", "main")
    }
    assert pick(listing("findings", files), "function", "count", "host", "hosts") == [
        ("solve", 8, None, "n[01-08]"),
        ("other", 1, "n20", "n20"),
    ]


def test_thousands_of_alike_incidents_are_grouped_and_each_job_can_still_be_asked_for(listing):
    files = {"slurmctld.log": slurm(*(f"03:00:00 Time limit exhausted for JobId={job}" for job in range(1, 2001)))}
    (finding,) = listing("findings", files)
    assert (finding["count"], finding["job"], len(finding["jobs"])) == (2000, "1", 2000)
    assert len(finding["evidence"]) < 10
    assert pick(listing("findings", files, "--job", "1500"), "job", "line") == [("1500", 1500)]


def test_a_daemon_that_dies_at_every_start_is_a_restart_loop(listing):
    deaths = [
        f"03:0{minute}:00 {text}"
        for minute in range(4)
        for text in (
            f"The STARTD (pid 1{minute}) died due to signal 6",
            "restarting /usr/sbin/condor_startd in 10 seconds",
        )
    ]
    assert pick(listing("findings", {"n1/MasterLog": condor(*deaths)}), "kind", "count", "program") == [
        ("restart-loop", 4, "condor_startd")
    ]
    assert pick(listing("findings", {"n1/MasterLog": condor(*deaths[:2])}), "kind") == ["crash"]


def skewed(*node_times):
    jobs = range(1, len(node_times) + 1)
    return {
        "head/slurmctld.log": slurm(*(f"03:{job}0:00 sched: Allocate JobId={job} NodeList=n1" for job in jobs)),
        "n1/slurmd.log": slurm(
            *(f"{time} Launching batch job {job} for UID 1" for job, time in zip(jobs, node_times, strict=True))
        ),
    }


def test_clock_skew_is_bounded_and_align_restores_the_order(listing):
    files = skewed("03:08:30")
    (finding,) = listing("findings", files)
    assert finding["title"] == "clocks 90 s or more apart: n1 is behind head"
    assert pick(listing("events", files), "host") == ["n1", "head"]
    assert pick(listing("events", files, "--align"), "host", "time") == [
        ("head", "2024-01-02T03:10:00"),
        ("n1", "2024-01-02T03:08:30"),
    ]


def test_a_whole_hour_may_be_a_zone(listing):
    assert pick(listing("findings", skewed("02:10:00")), "confidence") == ["possible"]
    assert listing("findings", skewed("02:10:00"), "--tz", "head=+01:00", "--tz", "UTC") == []


@pytest.mark.parametrize(
    "files",
    [
        skewed("03:05:00", "03:20:01", "03:30:01"),
        {"slurmctld.log": slurm("03:00:00 error: Nodes n1 not responding", "03:00:30 Node n1 now responding")},
        {"slurmd.log": slurm("03:00:00 [7.extern] task 0 (50) exited. Killed by signal 9")},
        {
            "slurmd.log": slurm(
                "03:00:00 [7.batch] job 7 completed with slurm_rc = 0, job_rc = 0",
                "03:00:00 [7.0] error: *** STEP 7.0 ON n1 CANCELLED AT x ***",
            )
        },
        {
            "mom": pbs(
                "pbs_mom",
                "03:00:00|7.srv;job 7.srv task 1 terminated",
                "03:00:01|7.srv;killing pid 9 task 2 with sig 9",
            )
        },
        {
            "sister": pbs("pbs_mom", "03:00:00|7.srv;killing pid 9 task 2 with sig 9"),
            "server": pbs("PBS_Server", "03:00:02|7.srv;Exit_status=0"),
        },
        {"messages": syslog("03:00:00 n1 systemd[1]: getty.service: Main process exited, code=killed, status=15/TERM")},
        {"messages": syslog("03:00:00 n1 kernel: nfs: server fs1 not responding", "03:00:01 n1 app: error: no space")},
        {
            "MasterLog": condor(
                "03:00:00 Got SIGTERM. Performing graceful shutdown.",
                "03:00:01 The STARTD (pid 5) exited with status 99",
            )
        },
        {
            "SchedLog": condor(
                "03:00:00 Sent signal 9 to shadow [pid 5] for job 7.0",
                "03:00:01 Shadow pid 5 for job 7.0 exited with status 100",
            )
        },
    ],
)
def test_routine_is_no_incident(listing, files):
    assert listing("findings", files) == []


def test_a_caller_is_not_named_as_the_place_of_a_crash(listing):
    trace = "Program received signal SIGSEGV, Segmentation fault.\n"
    trace += "#0  0x0000000000400100 in ?? ()\n#1  0x0000000000400200 in inner.0 ()\n"
    (finding,) = listing("findings", trace)
    assert finding["title"].endswith("in an unnamed function called from inner")
