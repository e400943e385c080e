"""Everyday incidents under LSF, each told by several lines."""

import pytest
from helpers import pick
from logs import traceback


def report(job, ending, outcome="Exited"):
    return f"""
------------------------------------------------------------
Sender: LSF System <lsfadmin@n1>
Subject: Job {job}: <sim{job}> in cluster <c1> {outcome}

Job <sim{job}> was submitted from host <login1> by user <u1> in cluster <c1> at Tue Jan  2 02:00:00 2024
Job was executed on host(s) <4*n1>, in queue <normal>, as user <u1> in cluster <c1> at Tue Jan  2 02:00:01 2024
Terminated at Tue Jan  2 03:00:00 2024

Your job looked like:

------------------------------------------------------------
# LSBATCH: User input
./sim
------------------------------------------------------------

{ending}

Resource usage summary:
"""


@pytest.mark.parametrize(
    ("ending", "kind", "words"),
    [
        ("Exited with exit code 2.", "job-failed", "exit code 2"),
        ("Exited with exit code 137.", "killed", "SIGKILL"),
        ("Exited with signal termination: 11.", "crash", "SIGSEGV"),
        (
            "TERM_RUNLIMIT: job killed after reaching LSF run time limit.\nExited with exit code 140.",
            "limit-exceeded",
            "RUNLIMIT",
        ),
        (
            "TERM_SWAP: job killed after reaching LSF swap usage limit.\nExited with exit code 1.",
            "limit-exceeded",
            "TERM_SWAP",
        ),
        ("TERM_ADMIN: job killed by root or an administrator.\nExited with exit code 130.", "killed", "administrator"),
        (
            "TERM_EXTERNAL_SIGNAL: job killed by a signal external to LSF.\nExited with exit code 143.",
            "killed",
            "outside LSF",
        ),
        (
            "TERM_CWD_NOTEXIST: current working directory is not accessible.\nExited with exit code 2.",
            "launch-failure",
            "directory",
        ),
    ],
)
def test_a_report_is_one_finding_with_its_job_user_host_and_time(listing, ending, kind, words):
    (finding,) = listing("findings", report(43, ending))
    assert pick([finding], "kind", "job", "user", "host", "time") == [(kind, "43", "u1", "n1", "2024-01-02T03:00:00")]
    assert words in finding["title"]


def test_a_job_that_is_done_gives_nothing(listing):
    assert listing("findings", report(43, "Successfully completed.", "Done")) == []


def test_reports_that_were_appended_to_one_file_stay_apart(listing):
    text = report(43, "Successfully completed.", "Done") + report(44, "Exited with exit code 2.")
    text += report(45, "TERM_OWNER: job killed by owner.\nExited with exit code 130.")
    assert pick(listing("findings", text), "job", "kind") == [("44", "job-failed"), ("45", "killed")]


def test_the_output_above_a_report_is_that_jobs(listing):
    text = traceback("ValueError: bad mesh") + report(43, "Exited with exit code 1.")
    assert pick(listing("findings", text), "kind", "job", "user") == [("fatal-error", "43", "u1")]


def test_the_interrupt_that_lsf_sends_is_no_finding_of_its_own(listing):
    ending = "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.\nExited with exit code 1."
    assert pick(listing("findings", traceback("KeyboardInterrupt") + report(43, ending)), "kind") == ["limit-exceeded"]


def test_saved_bjobs_is_one_finding(listing):
    text = """Job <43[2]>, Job Name <sim[2]>, User <u1>, Project <default>, Status <EXIT>, Qu
                     eue <normal>, Command <./sim>
Tue Jan  2 02:00:00: Submitted from host <login1>, CWD <$HOME>;

 RUNLIMIT
 60.0 min of n1
Tue Jan  2 02:00:01: Started 1 Task(s) on Host(s) <n1>, Allocated 1 Slot(s) on
                     Host(s) <n1>;
Tue Jan  2 03:00:01: Exited with exit code 140. The CPU time used is 9.0 seconds.
Tue Jan  2 03:00:01: Completed <exit>; TERM_RUNLIMIT: job killed after reaching
                      LSF run time limit.
"""
    assert pick(listing("findings", text), "kind", "job", "user", "host") == [("limit-exceeded", "43[2]", "u1", "n1")]


def test_a_full_host_is_in_service(listing):
    row = "{}       {}         -      8      0      0      0      0      0\n".format
    text = row("n1", "ok") + row("n2", "closed_Full") + row("n3", "unreach") + row("n4", "closed_Adm")
    assert pick(listing("findings", text), "host", "kind", "blame") == [
        ("n3", "node-lost", "system"),
        ("n4", "node-drained", "person"),
    ]


def test_the_path_of_the_script_names_the_job(listing):
    line = "/home/u1/.lsbatch/1700000000.43.shell: line 2:  900 Segmentation fault      ./sim\n"
    assert pick(listing("findings", line), "kind", "job") == [("crash", "43")]
