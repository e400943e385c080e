import pytest
from helpers import pick
from pilot import opened

import tracelens
from tracelens.cli.main import main
from tracelens.options import Selection


def controller(*messages, day=2):
    """One a second."""
    return "".join(
        f"[2024-01-{day:02}T03:{at // 60:02}:{at % 60:02}.000] {message}\n" for at, message in enumerate(messages)
    )


def life(job, node="n1", end="WEXITSTATUS 0"):
    return f"sched: Allocate JobId={job} NodeList={node} #CPUs=1 Partition=p", f"_job_complete: JobId={job} {end}"


def completion(job, user, state="COMPLETED", node="n1", code="0:0", uid=1001):
    return (
        f"JobId={job} UserId={user}({uid}) GroupId=g1(100) Name=sim JobState={state} Partition=p "
        f"StartTime=2024-01-02T03:00:00 EndTime=2024-01-02T03:10:00 NodeList={node} NodeCnt=1 ExitCode={code}\n"
    )


SUBMIT = "_slurm_rpc_submit_batch_job: JobId=43 InitPrio=1 usec=1"
CANCEL = "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=43 uid 1002"
START = life(43)[0]
WEEK = {
    "srv/slurmctld.log": controller(
        *life(43),
        *life(44, "n[1-2]", "WEXITSTATUS 3"),
        "update_node: node n2 reason set to: bad fan",
        "update_node: node n2 state set to DRAINED",
    ),
    "srv/jobcomp.log": completion(43, "ann") + completion(44, "ben", "FAILED", "n[1-2]", "3:0", 1002),
    "srv/slurm-44.out": "step one\nstep two\n",
}


def printed(capsys, *words):
    assert main(list(map(str, words))) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([SUBMIT], ("pending", None, None, 0)),
        ([SUBMIT, START], ("running", None, None, 1)),
        (life(43), ("completed", 0, None, 1)),
        (life(43, end="WEXITSTATUS 139"), ("failed", 139, "SIGSEGV", 1)),
        (life(43, end="WTERMSIG 53"), ("failed", None, None, 1)),
        (life(43, end="OOM failure"), ("out-of-memory", None, None, 1)),
        ([START, "Time limit exhausted for JobId=43", life(43, end="WTERMSIG 15")[1]], ("timeout", None, "SIGTERM", 1)),
        ([START, "Killing JobId=43 on failed node n1"], ("node-fail", None, None, 1)),
        ([SUBMIT, CANCEL], ("cancelled", None, None, 0)),
        ([*life(43), CANCEL], ("completed", 0, None, 1)),
        (
            [START, CANCEL, "error: Security violation, REQUEST_KILL_JOB RPC for JobId=43 from uid 1002"],
            ("running", None, None, 1),
        ),
        ([START, "Requeuing JobId=43", life(43)[1]], ("pending", None, None, 1)),
        ([SUBMIT, "sched: _hold_job_rec: hold on JobId=43 by uid 0"], ("held", None, None, 0)),
    ],
)
def test_the_controllers_log_gives_a_jobs_state(listing, messages, expected):
    jobs = listing("jobs", {"slurmctld.log": controller(*messages)})
    assert pick(jobs, "state", "exit_code", "signal", "attempts") == [expected]


def test_a_requeue_that_succeeded_says_so(listing):
    log = controller(START, "requeue job JobId=43 due to failure of node n1", "Requeuing JobId=43", *life(43, "n2"))
    (job,) = listing("jobs", {"slurmctld.log": log})
    assert (job["state"], job["attempts"], job["hosts"], job["cause"]) == ("completed", 2, "n2", "node-lost")
    assert job["verdict"].startswith("completed on attempt 2, after a requeue: n1 ")


def test_a_uid_gets_its_name_from_another_jobs_record(listing):
    files = {"slurmctld.log": controller(START, CANCEL), "jobcomp.log": completion(50, "ben", uid=1002)}
    assert pick(listing("jobs", files, "--job", 43), "verdict") == ["was cancelled by ben"]


def test_an_id_that_is_used_again_is_another_job(listing):
    log = controller(SUBMIT, *life(43, end="WEXITSTATUS 1")) + controller(SUBMIT, *life(43), day=9)
    assert pick(listing("jobs", {"slurmctld.log": log}), "state", "cause") == [
        ("failed", "job-failed"),
        ("completed", None),
    ]


def test_an_array_has_one_row_for_each_task(bundle, listing, capsys):
    path = bundle({"slurmctld.log": controller(SUBMIT, *life("43_1(44)"), *life("43_2(43)", end="WEXITSTATUS 1"))})
    assert pick(listing("jobs", path), "job", "state") == [("43_1", "completed"), ("43_2", "failed")]
    assert pick(listing("jobs", path, "--job", 44), "job") == ["43_1"]
    assert "array 43: 1 of 2 failed" in printed(capsys, "jobs", path)
    assert printed(capsys, "findings", path, "--job", 43).startswith("JOB 43  1 of 2 failed")


PRINTOUTS = {
    "sacct": (
        "JobID           JobName      User      State ExitCode \n"
        "------------ ---------- --------- ---------- -------- \n"
        "43               my sim        u1     FAILED      2:0 \n"
        "43.batch          batch               FAILED      2:0 \n",
        ("43", "u1", "my sim", None, "failed", 2),
    ),
    "sacct -P": (
        "JobID|User|State|End|NodeList\n43|u1|OUT_OF_MEMORY|2024-01-02T03:00:00|n[1-2]\n",
        ("43", "u1", None, "n[1-2]", "out-of-memory", None),
    ),
    "sacct -n": ("43|sim|TIMEOUT|0:0\n", ("43", None, None, None, "timeout", None)),
    "scontrol": (
        "JobId=45 ArrayJobId=43 ArrayTaskId=2 JobName=sim\n   UserId=u1(1001) GroupId=g1(100)\n"
        "   JobState=PENDING Reason=JobHeldUser\n   Restarts=0 ExitCode=0:0\n   ReqNodeList=n9\n   NodeList=(null)\n",
        ("43_2", "u1", "sim", None, "held", None),
    ),
    "seff": (
        "Job ID: 43\nCluster: c1\nUser/Group: u1/g1\nState: FAILED (exit code 4)\n",
        ("43", "u1", None, None, "failed", 4),
    ),
    "job event log": (
        "001 (043.001.000) 2024-01-02 03:00:00 Job executing on host: <10.0.0.1:9618?alias=n1>\n...\n"
        "005 (043.001.000) 2024-01-02 03:01:00 Job terminated.\n\t(1) Normal termination (return value 2)\n...\n",
        ("43.1", None, None, "n1", "failed", 2),
    ),
    "PBS accounting": (
        "01/02/2024 03:00:00;E;43[2].srv;user=u1 jobname=sim exec_host=n1/0+n1/1+n2/0 Exit_status=0\n",
        ("43[2]", "u1", "sim", "n[1-2]", "completed", 0),
    ),
    "PBS server": (
        "01/02/2024 03:00:00;0008;PBS_Server;Job;43.srv;Job Queued at request of u1@a, owner = u1@a, job name = sim\n"
        "01/02/2024 03:00:05;0008;PBS_Server;Job;43.srv;Job Run at request of root@srv\n"
        "01/02/2024 03:00:08;0008;PBS_Server;Job;43.srv;Job deleted at request of u1@a\n"
        "01/02/2024 03:00:09;0010;PBS_Server;Job;43.srv;Exit_status=271 resources_used.cput=00:00:01\n",
        ("43", "u1", "sim", None, "cancelled", None),
    ),
    "qstat -f": (
        "Job Id: 43.srv\n    Job_Name = sim\n    Job_Owner = u1@a\n    job_state = C\n    exec_host = n1/0\n"
        "    exit_status = 7\n",
        ("43", "u1", "sim", "n1", "failed", 7),
    ),
    "Grid Engine accounting": (
        "all.q:n1:g1:u1:sim:43:sge:0:1699999000:1699999100:1700000000:0:0:900\n",
        ("43", "u1", "sim", "n1", "completed", 0),
    ),
    "qacct": (
        "qname        all.q\nhostname     n1\nowner        u1\njobname      sim\njobnumber    43\ntaskid       3\n"
        "failed       26  : opening input/output file\nexit_status  0\n",
        ("43.3", "u1", "sim", "n1", "failed", None),
    ),
    "LSF": (
        "Subject: Job 43: <sim> in cluster <c1> Exited\n\nJob <sim> was submitted from host <a> by user <u1>\n"
        "Job was executed on host(s) <4*n1>, in queue <q>, as user <u1>\n       <4*n2>\n"
        "TERM_RUNLIMIT: job killed after reaching LSF run time limit.\nExited with exit code 140.\n",
        ("43", "u1", "sim", "n[1-2]", "timeout", 140),
    ),
}


@pytest.mark.parametrize("name", PRINTOUTS)
def test_every_schedulers_records_are_read(listing, name):
    text, expected = PRINTOUTS[name]
    assert pick(listing("jobs", text), "job", "user", "name", "hosts", "state", "exit_code") == [expected]


def test_prose_names_no_job(listing):
    assert listing("jobs", "43 of my jobs FAILED at 10:15, and the JobID State is lost.\n") == []


DOWN = "error: Nodes n1 not responding, setting DOWN"
DRAIN = ["update_node: node n1 reason set to: bad fan", "update_node: node n1 state set to DRAINING"]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (["error: Nodes n1 not responding", "Node n1 now responding"], ("up", None, 0)),
        ([DOWN], ("down", "not responding", 1)),
        ([DOWN, "node n1 returned to service", DOWN, START], ("up", None, 2)),
        ([*DRAIN, DOWN, "node n1 returned to service"], ("drained", "bad fan", 1)),
        ([*DRAIN, "update_node: node n1 state set to IDLE"], ("up", None, 1)),
    ],
)
def test_the_controllers_log_gives_a_nodes_state(listing, messages, expected):
    assert pick(listing("nodes", {"slurmctld.log": controller(*messages)}), "state", "reason", "outages") == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "REASON               USER      TIMESTAMP           NODELIST\nbad fan   root      2024-01-02T03:00:00 n1\n",
        "NodeName=n1 Arch=x86_64 CoresPerSocket=4\n   CPUAlloc=0\n   State=IDLE+DRAIN ThreadsPerCore=1\n"
        "   Reason=bad fan [root@2024-01-02T03:00:00]\n",
    ],
)
def test_saved_node_listings_are_read(listing, text):
    expected = ("n1", "drained", "bad fan", "2024-01-02T03:00:00")
    assert pick(listing("nodes", text), "host", "state", "reason", "since") == [expected]


@pytest.mark.parametrize(("users", "is_pointed_out"), [("ab", True), ("aa", False)])
def test_a_node_stands_out_only_if_several_users_jobs_fail_on_it(listing, users, is_pointed_out):
    records = [completion(job, users[job % 2], "FAILED", "n1", "1:0") for job in range(1, 7)]
    records += [completion(job, "c", node="n2") for job in range(7, 27)]
    remark = "6 of 6 jobs failed on n1 (100%), those of 2 users; elsewhere 0 of 20 (0%)"
    assert pick(listing("nodes", {"jobcomp.log": "".join(records)}), "remark") == [
        remark if is_pointed_out else None,
        None,
    ]


def test_jobs_are_counted_by_a_key(listing):
    assert pick(listing("jobs", WEEK, "--by", "user"), "key", "jobs", "failed") == [("ben", 1, 1), ("ann", 1, 0)]
    assert pick(listing("jobs", WEEK, "--by", "host"), "key", "jobs", "failed") == [("n1", 2, 1), ("n2", 1, 1)]


def test_user_and_node_select_rows_jobs_and_findings(listing):
    assert pick(listing("events", WEEK, "--where", "user:ann"), "jobs") == [["43"]] * 3
    assert listing("findings", WEEK, "--where", "user:ann") == []
    assert pick(listing("findings", WEEK, "--where", "user:ben"), "job") == ["44"]
    assert pick(listing("jobs", WEEK, "--where", "not user:ann"), "job") == ["44"]
    assert pick(listing("events", WEEK, "--where", "node:n2 daemon:slurmctld"), "line") == [3, 5, 6]
    assert pick(listing("jobs", WEEK, "--where", "node:n2"), "job") == ["44"]
    assert pick(listing("nodes", WEEK, "--where", "node:n2"), "host") == ["n2"]


def test_today_is_the_day_of_the_last_event(listing):
    files = {"slurmctld.log": "".join(controller(*life(day), day=day) for day in (2, 3, 4))}
    assert pick(listing("jobs", files, "--since", "today"), "job") == ["4"]
    assert pick(listing("jobs", files, "--where", "time:yesterday"), "job") == ["3"]
    assert pick(listing("jobs", files, "--until", "yesterday 02:00"), "job") == ["2"]


def test_asking_for_a_job_always_answers(bundle, capsys):
    path = bundle(WEEK)
    answer = printed(capsys, "findings", path, "--job", 44)
    for words in ("user:   ben", "name:   sim", "n[1-2]", "(10 min)", "failed, exit code 3", "step two"):
        assert words in answer
    assert printed(capsys, "findings", path, "--job", 43).startswith("JOB 43  completed\n")
    assert printed(capsys, "findings", path, "--job", 99).startswith("JOB 99  no scheduler's record")


def test_a_healthy_bundle_says_what_was_checked(bundle, capsys):
    path = bundle({"slurmctld.log": controller(*life(43), *life(44, "n2")), "slurm-43.out": "", "slurmd.log": ""})
    assert main(["findings", str(path)]) == 0
    out, err = capsys.readouterr()
    assert out == "No findings. 2 jobs completed, 2 nodes up.\n"
    assert "slurm-43.out" not in err
    assert "slurmd.log: it is empty" in err


def test_a_folder_called_jobs_is_still_opened(bundle, capsys, monkeypatch):
    monkeypatch.chdir(bundle({"jobs/slurmctld.log": controller(*life(43))}))
    assert main(["jobs"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("No findings.")
    assert "tracelens jobs --table" in err
    assert printed(capsys, "jobs", "--table", "jobs").startswith("JOB ")


def test_the_api_lists_jobs_and_nodes(bundle):
    week = tracelens.open_bundle(bundle(WEEK))
    assert [(job.job, job.output) for job in week.jobs()] == [("43", None), ("44", "srv/slurm-44.out")]
    assert [(node.host, node.failed_jobs) for node in week.nodes() if node.state == "drained"] == [("n2", 1)]


@pytest.mark.parametrize("name", ["report.md", "report.html"])
def test_a_report_lists_them_and_redacts_their_names(bundle, tmp_path, name):
    path = bundle({"sacct.txt": "JobID|JobName|User|State|NodeList\n43|<b>|zelda|FAILED|hydra\n"})
    assert main(["report", str(path), "-o", str(tmp_path / name), "--redact"]) == 0
    text = (tmp_path / name).read_text()
    assert all(words in text for words in ("1 job (1 failed)", "user-1", "host-1"))
    assert not any(words in text for words in ("zelda", "hydra", "<td><b>"))


async def test_the_jobs_screen_narrows_counts_and_opens_a_life(bundle):
    async with opened(bundle(WEEK)) as session:
        await session.press("B")
        assert "2 jobs (1 completed, 1 failed)" in session.lines[0]
        await session.press("r")
        assert session.lines[2].startswith("44 ")
        await session.press("u")
        assert session.lines[2].split() == ["1", "1", "100%", "ben"]
        await session.press("q")
        await session.enter("/", "user:ann")
        assert "1 job completed" in session.lines[0]
        await session.press("enter")
        assert "[job 43]" in session.lines[0]
        await session.press("B")
        assert "2 jobs" in session.lines[0]


async def test_the_nodes_screen_opens_a_history(bundle):
    async with opened(bundle(WEEK)) as session:
        await session.press("U", "j", "enter")
        assert "2024-01-02 03:00:05  is drained: bad fan" in session.text
        await session.press("enter")
        assert "[node:n2]" in session.lines[0]


async def test_the_first_screen_answers_for_a_job_or_says_what_was_checked(bundle):
    async with opened(bundle(WEEK), selection=Selection(job="44")) as session:
        assert session.lines[1].startswith("JOB 44 ")
        assert "step two" in session.text
    async with opened(bundle({"slurmctld.log": controller(*life(43))})) as session:
        await session.wait_for("No findings. 1 job completed, 1 node up.")


def test_too_many_jobs_are_not_read_unasked(bundle, capsys, monkeypatch):
    monkeypatch.setattr("tracelens.diagnosis.history.tables._MOST_RECORDS", 3)
    path = bundle({"slurmctld.log": controller(*life(43), *life(44))})
    assert printed(capsys, "findings", path).startswith("No findings. Checked 4 records in 1 file; ")
    assert "too many for a report" in printed(capsys, "report", path, "-o", "-")
    assert "1 job completed" in printed(capsys, "report", path, "-o", "-", "--job", 43)
