"""What schedulers, launchers and runtimes print for people rather than log."""

import pytest
from helpers import pick

PBS_MAIL = "PBS Job Id: 81.srv\nJob Name:   sim\nExec host:  {hosts}\n{text}\n"
ONE_NODE, TWO_NODES = "n3/0+n3/1", "n3/0+n3/1+n4/0"
DELETED = "job deleted\nJob deleted at request of root@srv\n"
HELD = "012 (081.002.000) 2024-01-02 03:04:05 Job was held.\n\t{}\n\tCode {} Subcode 2\n...\n"
BANNER = "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n{}=   EXIT CODE: {}\n"
QACCT = "=====\nqname  all.q\nhostname  n{0}\njobnumber  8{0}\ntaskid  {1}\nend_time  Tue Jan  2 03:04:0{0} 2024\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            PBS_MAIL.format(hosts=TWO_NODES, text="Job exceeded its cput limit. Job was aborted\nExit_status=-12"),
            ("limit-exceeded", "81", "n3"),
        ),
        (
            PBS_MAIL.format(hosts=ONE_NODE, text=DELETED + "MOAB_INFO:  job exceeded wallclock limit"),
            ("limit-exceeded", "81", "n3"),
        ),
        (PBS_MAIL.format(hosts=ONE_NODE, text=DELETED + "job preempted (node failure)"), ("node-lost", "81", "n3")),
        (PBS_MAIL.format(hosts=TWO_NODES, text=DELETED + "job preempted (node failure)"), ("node-lost", "81", None)),
        (PBS_MAIL.format(hosts=ONE_NODE, text="\nAnother one had Exit_status=267"), ("crash", None, None)),
        ("Job Id: 81.srv\n    exec_host = n3/0*8\n    Exit_status = -27\n", ("limit-exceeded", "81", "n3")),
        ("Job 81 (sim) Aborted\n Exit Status      = 139\n Host             = n3\n", ("crash", "81", "n3")),
        (
            "JobId=81 JobName=sim\n   JobState=TIMEOUT Reason=TimeLimit\n   NodeList=n3\n",
            ("limit-exceeded", "81", "n3"),
        ),
        ("JobId=81 JobName=sim\n   JobState=NODE_FAIL\n   NodeList=n[3-4]\n", ("node-lost", "81", None)),
        ("Job ID: 81\nCluster: c\nState: OUT_OF_MEMORY (exit code 0)\n", ("out-of-memory", "81", None)),
        (HELD.format("Transfer input files failure: (errno 2) No such file", 13), ("launch-failure", "81.2", None)),
        ("  81.2   u1   1/2  03:04 Error from slot1@n3: Failed to execute 'sim'\n", ("launch-failure", "81.2", "n3")),
        (BANNER.format("", 11), ("crash", None, None)),
        (BANNER.format("=   PID 5 RUNNING AT u1@n3\n", 134), ("crash", None, "n3")),
        (
            "Fatal error in PMPI_Wait: Other MPI error, error stack:\nCommunication error with rank 3\n\n"
            + BANNER.format("", 9),
            ("killed", None, None),
        ),
        ("Assertion failed in file ch3.c at line 9: pkt\n" + BANNER.format("", 9), ("fatal-error", None, None)),
        ("/var/spool/slurmd/job00081/slurm_script: line 9:  50 Killed    ./sim\n", ("killed", "81", None)),
        ("/var/spool/torque/mom_priv/jobs/81.srv.SC: line 9:  50 Bus error    ./sim\n", ("crash", "81", None)),
    ],
)
def test_kind_job_and_host(listing, text, expected):
    assert pick(listing("findings", text), "kind", "job", "host") == [expected]


@pytest.mark.parametrize(
    "text",
    [
        HELD.format("submitted on hold at user's request", 15),
        HELD.format("Spooling input data files", 16),
        PBS_MAIL.format(hosts=ONE_NODE, text="Execution terminated\nExit_status=0"),
        "* nightly.service - Job\n   Active: inactive (dead)\n Main PID: 5 (code=exited, status=0/SUCCESS)\n",
    ],
)
def test_routine(listing, text):
    assert listing("findings", text) == []


def test_each_record_of_qacct_is_its_own_job(listing):
    text = QACCT.format(1, "undefined") + "exit_status  139\n" + QACCT.format(2, 7) + "exit_status  137\n"
    assert pick(listing("findings", text), "kind", "job", "host", "time") == [
        ("crash", "81", "n1", "2024-01-02T03:04:01"),
        ("killed", "82.7", "n2", "2024-01-02T03:04:02"),
    ]


def test_systemctl_status_in_any_locale(listing):
    text = "* munge.service - MUNGE\n   Active: failed (Result: oom-kill) since Di 2019-01-08 03:04:05 UTC; 1h ago\n"
    text += " Main PID: 50 (code=killed, signal=KILL)\n\nJan 08 03:04:05 n3 systemd[1]: Stopped MUNGE.\n"
    assert pick(listing("findings", text), "kind", "program", "pid", "time") == [
        ("out-of-memory", "munge", 50, "2019-01-08T03:04:05")
    ]
    assert pick(listing("events", text), "time") == ["2019-01-08T03:04:05"]


def test_an_mpi_error_belongs_to_its_rank_and_not_to_the_clean_up(listing):
    text = "[n4:00050] *** An error occurred in MPI_Send\n[n4:00050] *** MPI_ERR_RANK: invalid rank\n"
    text += "slurmstepd: error: *** STEP 81.0 ON n3 CANCELLED AT 2024-01-02T03:04:05 ***\n"
    (finding,) = listing("findings", text + "srun: error: n3: task 0: Killed\n")
    assert pick([finding], "host", "pid", "job", "signal") == [("n4", 50, "81", None)]
    assert "MPI_ERR_RANK" in finding["title"]


def test_a_fortran_runtime_error_is_no_crash(listing):
    text = "At line 9 of file io.f90\nFortran runtime error: Bad real number\n\nError termination. Backtrace:\n"
    (finding,) = listing("findings", text + "#0  0x7f0000001000 in ???\n#1  0x401000 in load_\n\tat io.f90:9\n")
    assert pick([finding], "kind", "function", "signal") == [("fatal-error", "load_", None)]


def test_the_clean_up_is_told_after_the_fault(listing):
    text = "srun: error: n4: task 9: Bus error\n"
    (finding,) = listing(
        "findings", text + "slurmstepd: error: *** STEP 81.0 ON n3 CANCELLED AT 2024-01-02T03:04:05 ***\n"
    )
    assert pick(finding["evidence"], "line") == [1, 2]


@pytest.mark.parametrize(
    ("reason", "kinds"), [("softlockup: hung tasks", ["hang"]), ("VFS: no root", ["crash", "hang"])]
)
def test_a_panic_is_one_with_its_trace_and_with_the_lockup_that_it_names(listing, reason, kinds):
    lines = [
        "watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [kworker/1:2:50]",
        f"Kernel panic - not syncing: {reason}",
    ]
    lines += ["Call Trace:", " dump_stack+0x10/0x20", " panic+0x10/0x20", " flush_all+0x10/0x20"]
    findings = listing("findings", "".join(f"[   90.000000] {line}\n" for line in lines))
    assert pick(findings, "kind") == kinds
    assert (findings[0]["function"], findings[-1]["program"]) == ("flush_all", "kworker/1:2")
