"""Everyday incidents under Grid Engine, each told by several lines."""

import pytest
from helpers import pick


def qmaster(*records):
    return {
        "srv1/qmaster/messages": "".join(f"01/02/2024 {record}\n".replace("|", "|worker|srv1|W|") for record in records)
    }


def qacct(failed, status):
    return f"""==============================================================
qname        all.q
hostname     n1
owner        u1
jobname      sim
jobnumber    43
taskid       undefined
failed       {failed}
exit_status  {status}
"""


def test_a_failed_prolog_puts_the_queue_in_error_state(listing):
    files = qmaster(
        "03:00:00|job 43.1 failed on host n1 general in prolog because: 01/02/2024 03:00:00 [0:90]: exit_status of "
        "prolog = 1",
        "03:00:00|rescheduling job 43.1",
        "03:00:00|queue all.q marked QERROR as result of job 43's failure at host n1",
        "03:00:05|queue all.q marked QERROR as result of job 44's failure at host n2",
    )
    first, other = listing("findings", files)
    assert (first["title"], first["blame"]) == ("job 43.1 on n1 failed in prolog: exit_status of prolog = 1", "system")
    assert pick(first["effects"], "kind", "host") == [("node-drained", "n1")]
    assert (other["kind"], other["host"]) == ("node-drained", "n2")


def test_the_error_reason_explains_the_listed_state(listing):
    text = """My job is stuck:

    $ qstat
         43 0.55500 sim        u1           Eqw   01/02/2024 03:00:00                  1
    $ qstat -j 43
    job_number:                 43
    owner:                      u1
    error reason    1:          01/02/2024 03:00:05 [500:90]: error: can't chdir to /w: No such file or directory
    scheduling info:            (Collecting of scheduler job information is turned off)
    """
    assert pick(listing("findings", text), "title", "user", "blame") == [
        ("job 43 is in error state: can't chdir to /w: No such file or directory", "u1", "job")
    ]


@pytest.mark.parametrize(
    ("failed", "status", "kind"),
    [
        ("0", 2, "job-failed"),
        ("28  : changing into working directory", 0, "launch-failure"),
        ("8   : in prolog", 1, "launch-failure"),
        ("37  : qmaster enforced h_rt, h_cpu, or h_vmem limit", 137, "limit-exceeded"),
        ("100 : assumedly after job", 139, "crash"),
        ("100 : assumedly after job", 137, "killed"),
        ("19  : before writing exit_status", 0, "killed"),
    ],
)
def test_qacct_gives_one_finding(listing, failed, status, kind):
    assert pick(listing("findings", qacct(failed, status)), "kind", "job", "user") == [(kind, "43", "u1")]


def test_the_accounting_file_gives_each_failing_job(listing):
    row = "all.q:n1:staff:u1:{}:{}:sge:0:1699999000:{}:900:0:0\n".format
    ran = "1699999100:1700000000"
    text = (
        row("a", 41, f"{ran}:0:0") + row("b", 42, f"{ran}:0:2") + row("c", 43, "0:0:26:0") + row("d", 44, f"{ran}:0:0")
    )
    assert pick(listing("findings", {"accounting": text}), "job", "kind") == [
        ("43", "launch-failure"),
        ("42", "job-failed"),
    ]


def test_only_the_queues_that_are_out_of_service_are_findings(listing):
    row = "all.q@{}                BIP   0/0/8          0.01     lx-amd64      {}\n".format
    text = row("n1", "") + row("n2", "a") + row("n3", "au") + row("n4", "d") + row("n5", "E")
    assert sorted(pick(listing("findings", text), "host", "kind", "blame")) == [
        ("n3", "node-lost", "system"),
        ("n4", "node-drained", "person"),
        ("n5", "node-drained", "system"),
    ]


def test_a_mail_takes_its_reason_from_the_shepherds_line(listing):
    mail = """Job 43 (sim) Aborted
 Exit Status      = -1
 User             = u1
 Host             = n1
failed changing into working directory because:
01/02/2024 03:00:00 [500:90]: error: can't chdir to /w: No such file or directory
"""
    assert pick(listing("findings", mail), "title") == [
        "job 43 on n1 failed changing into working directory: can't chdir to /w: No such file or directory"
    ]


def test_the_path_of_the_script_names_the_job(listing):
    line = "/var/spool/sge/n1/job_scripts/43: line 2:  900 Segmentation fault      ./sim\n"
    assert pick(listing("findings", line), "kind", "job") == [("crash", "43")]
