"""Slurm's everyday incidents: each is one finding, and what only happened nearby stays apart."""

import pytest
from helpers import pick
from logs import slurm, syslog

ALLOCATED = "sched: Allocate JobId=7 NodeList=n1"
PROLOG_DRAIN = "error: validate_node_specs: Prolog or job env setup failure on node n1, draining the node"
PROLOG = ("02:00:01 error: prolog failed: rc:1 output:no /data", "02:00:01 error: [job 7] prolog failed status=1:0")
BAD_KEY = "error: Munge decode failed: Invalid credential"
CANCEL = "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=7 uid {}".format


def kinds(findings):
    return [(finding["kind"], *pick(finding["effects"], "kind")) for finding in findings]


def completion(job, user, state, code="0:0"):
    return (
        f"JobId={job} UserId={user} GroupId=g1(100) Name=sim JobState={state} Partition=batch "
        f"StartTime=2024-01-02T01:00:00 EndTime=2024-01-02T02:00:00 NodeList=n1 DerivedExitCode=0:0 ExitCode={code}\n"
    )


@pytest.fixture
def cluster(listing):
    def findings(*controller, jobcomp=None, **nodes):
        files = {f"{node}/slurmd.log": slurm(*records) for node, records in nodes.items()}
        if controller:
            files["head/slurmctld.log"] = slurm(*controller)
        if jobcomp:
            files["head/jobcomp.log"] = jobcomp
        return listing("findings", files)

    return findings


def test_a_failed_prolog_quotes_its_output_and_causes_the_drain(cluster):
    findings = cluster(f"02:00:00 {ALLOCATED}", f"02:00:01 {PROLOG_DRAIN}", n1=PROLOG)
    assert kinds(findings) == [("launch-failure", "node-drained")]
    assert findings[0]["title"] == "job 7 on n1 could not be started: the prolog failed: no /data"


def test_the_jobs_records_include_the_prologs_output(listing):
    events = listing("events", {"n1/slurmd.log": slurm("01:00:00 error: other", *PROLOG)}, "--job", 7)
    assert pick(events, "line") == [2, 3]


def test_it_does_not_cause_another_nodes_drain(cluster):
    assert kinds(cluster("02:00:01 drain_nodes: node n2 state set to DRAIN", n1=PROLOG)) == [
        ("launch-failure",),
        ("node-drained",),
    ]


def test_the_controllers_log_alone_ties_the_job_to_the_drain(cluster):
    findings = cluster(
        f"02:00:00 {ALLOCATED}", "02:00:01 error: Prolog launch failure, JobId=7", f"02:00:01 {PROLOG_DRAIN}"
    )
    assert pick(findings, "host", "jobs") == [("n1", ["7"])]


@pytest.mark.parametrize(("status", "says_so"), [(0, True), (1, False)])
def test_a_requeued_job_that_later_succeeded_says_so(cluster, status, says_so):
    findings = cluster(
        f"02:00:00 {ALLOCATED}",
        "02:05:00 requeue job JobId=7 due to failure of node n1",
        "02:05:01 _job_complete: JobId=7 WEXITSTATUS 0",
        "02:20:00 sched: Allocate JobId=7 NodeList=n2",
        f"03:00:00 _job_complete: JobId=7 WEXITSTATUS {status}",
    )
    assert findings[0]["title"].endswith("; job 7 was requeued and later succeeded") is says_so


def test_a_node_set_down_by_hand_is_not_lost_and_its_return_is_told(cluster):
    findings = cluster(
        "02:00:00 update_node: node n1 reason set to: new cable",
        "02:00:00 Killing JobId=7 on failed node n1",
        "02:00:00 update_node: node n1 state set to DOWN",
        "04:00:00 update_node: node n1 state set to IDLE",
    )
    assert kinds(findings) == [("node-drained", "killed")]
    assert findings[0]["blame"] == "person"
    assert findings[0]["evidence"][-1]["why"] == "n1 was returned to service after 2 h."


def test_a_drained_node_that_fails_later_is_lost(cluster):
    findings = cluster(
        "02:00:00 update_node: node n1 reason set to: new cable", "02:10:00 Killing JobId=7 on failed node n1"
    )
    assert pick(findings, "kind") == ["node-lost", "node-drained"]


def test_a_step_that_outlives_sigkill_causes_the_drain(cluster):
    stuck = "*** JOB 7 STEPD TERMINATED ON n1 AT 2024-01-02T02:00:00 DUE TO JOB NOT ENDING WITH SIGNALS ***"
    findings = cluster(
        "02:00:00 update_node: node n1 reason set to: Kill task failed", n1=[f"02:00:00 [7.batch] error: {stuck}"]
    )
    assert kinds(findings) == [("hang", "node-drained")]


def test_a_wrong_key_is_one_finding_with_the_node_that_it_silences(cluster):
    findings = cluster(
        f"02:00:00 {BAD_KEY}",
        "02:05:00 error: Nodes n1 not responding, setting DOWN",
        "05:00:00 error: Nodes n2 not responding, setting DOWN",
        n1=[f"02:00:01 {BAD_KEY}", "02:00:02 error: Unable to register: Zero Bytes were transmitted or received"],
    )
    assert kinds(findings) == [("misconfiguration", "node-lost"), ("node-lost",)]
    assert pick(findings, "host") == ["n1", "n2"]


START_UP = (
    "error: Couldn't find the specified plugin name for cgroup/v2 looking at all files",
    "error: cannot create cgroup context for cgroup/v2",
    "error: slurmd initialization failed",
)
UNIT_FAILED = "02:00:00 n1 systemd[1]: slurmd.service: Main process exited, code=exited, status=1/FAILURE"


@pytest.mark.parametrize(
    "files",
    [
        {"n1/slurmd.log": slurm(*(f"02:00:00 {line}" for line in START_UP))},
        {"syslog": syslog(*(f"02:00:00 n1 slurmd[9]: slurmd: {line}" for line in START_UP), UNIT_FAILED)},
        {"report.txt": "".join(f"slurmd: {line}\n" for line in START_UP)},
    ],
)
def test_a_daemon_that_only_logs_errors_is_quoted_by_the_first(listing, files):
    (finding,) = listing("findings", files)
    assert pick([finding], "kind", "program", "blame", "confidence") == [("fatal-error", "slurmd", "system", "certain")]
    assert finding["title"].endswith(START_UP[0].removeprefix("error"))


def test_a_plugin_that_the_daemon_runs_without_is_no_finding(cluster):
    missing = "02:00:00 error: Couldn't load specified plugin name for mpi/pmix: init() failed"
    assert cluster(n1=[missing, "02:00:00 slurmd version 23.02.1 started"]) == []


def test_a_cancel_names_its_user_from_any_jobs_record(cluster):
    records = completion(3, "u2(1002)", "COMPLETED") + completion(7, "u1(1001)", "CANCELLED")
    (finding,) = cluster(f"02:00:00 {CANCEL(1002)}", jobcomp=records)
    assert pick([finding], "title", "user") == [("job 7 was cancelled by u2", "u1")]
    (finding,) = cluster(f"02:00:00 {CANCEL(1003)}", jobcomp=records)
    assert finding["title"] == "job 7 was cancelled by uid 1003"


@pytest.mark.parametrize(
    ("state", "code", "kind"),
    [
        ("FAILED", "2:0", "job-failed"),
        ("FAILED", "0:0", "job-failed"),
        ("FAILED", "0:11", "crash"),
        ("FAILED", "0:53", "launch-failure"),
        ("TIMEOUT", "0:0", "limit-exceeded"),
        ("DEADLINE", "0:0", "limit-exceeded"),
        ("OUT_OF_MEMORY", "0:125", "out-of-memory"),
        ("NODE_FAIL", "0:0", "node-lost"),
        ("BOOT_FAIL", "0:0", "launch-failure"),
        ("PREEMPTED", "0:0", "killed"),
        ("CANCELLED", "0:0", "killed"),
    ],
)
def test_every_failing_state_in_jobcomp(cluster, state, code, kind):
    records = completion(7, "u1(1001)", state, code) + completion(8, "u1(1001)", "COMPLETED")
    assert pick(cluster(jobcomp=records), "kind", "job") == [(kind, "7")]


def test_sinfo_gives_each_reason_its_kind_and_blame(listing):
    report = (
        "REASON               USER      TIMESTAMP           NODELIST\n"
        "Low RealMemory       slurm     2024-01-02T01:00:00 n1\n"
        "Not responding       slurm     2024-01-02T01:00:00 n2\n"
        "Kill task failed     root      2024-01-02T01:00:00 n3\n"
        "new cable            u1        2024-01-02T02:00:00 n4\n"
    )
    assert sorted(pick(listing("findings", report), "host", "kind", "blame")) == [
        ("n1", "misconfiguration", "system"),
        ("n2", "node-lost", "system"),
        ("n3", "node-drained", "system"),
        ("n4", "node-drained", "person"),
    ]


def test_a_launch_that_failed_on_a_node_is_not_certain_by_the_kills_after_it(listing):
    report = (
        "srun: error: Task launch for StepId=7.0 failed on node n2: Invalid job credential\n"
        "srun: error: n1: task 0: Killed\n"
    )
    assert pick(listing("findings", report), "kind", "host", "confidence") == [("launch-failure", "n2", "likely")]


def test_a_programs_own_table_is_not_sinfos(listing):
    assert listing("findings", "last sync   worker  2024-01-02T01:00:00 done\n") == []
