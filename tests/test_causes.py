"""Scenarios in which it matters what caused what, and what only happened side by side."""

import pytest
from helpers import pick
from logs import condor, gdb, pbs, slurm, syslog, traceback

TIME_LIMIT = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2024-01-02T04:00:00 DUE TO TIME LIMIT ***\n"
STEP_CANCELLED = "slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2024-01-02T03:00:00 ***\n"
EXIT_1 = "srun: error: n1: task 0: Exited with exit code 1\n"
PROGRESS = "step done\n" * 400
CANCEL = "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=7 uid {}".format
REFUSAL = "_slurm_rpc_kill_job: job_str_signal() uid=5 JobId=7 sig=9 returned: Access/permission denied"
SEGFAULT = "{} kernel: {}[{}]: segfault at 0 ip 1 sp 2 error 4".format


def kinds(findings):
    """Each finding's kind with those of its effects."""
    return [(finding["kind"], *pick(finding["effects"], "kind")) for finding in findings]


@pytest.fixture
def output(listing):
    return lambda text, **others: listing("findings", {"slurm-7.out": text, **others})


@pytest.fixture
def controller(listing):
    return lambda *records: listing("findings", {"head/slurmctld.log": slurm(*records)})


def test_a_segfault_and_a_later_loss_of_another_node_are_two(listing):
    files = {
        "head/slurmctld.log": slurm(
            "02:00:00 sched: Allocate JobId=7 NodeList=n[1-2]",
            "03:01:00 Killing JobId=7 on failed node n2",
            "03:01:00 Killing JobId=8 on failed node n2",
            "03:01:00 error: Nodes n2 not responding, setting DOWN",
        ),
        "n1/slurmd.log": slurm("03:00:00 [7.0] task 0 (50) exited. Killed by signal 11"),
    }
    findings = listing("findings", files)
    assert kinds(findings) == [("crash",), ("node-lost", "killed", "killed")]
    assert pick(findings, "host", "jobs", "blame") == [("n1", ["7"], "job"), ("n2", ["7", "8"], "system")]
    assert pick(findings[1]["effects"], "job", "line") == [("7", 2), ("8", 3)]
    assert pick(listing("findings", files, "--job", "8"), "kind") == ["node-lost"]


def test_a_lost_node_ends_only_the_jobs_that_ran_on_it(controller):
    findings = controller(
        "02:00:00 sched: Allocate JobId=7 NodeList=n[1-2]",
        "02:00:00 sched: Allocate JobId=8 NodeList=n3",
        "03:00:00 error: Nodes n2 not responding, setting DOWN",
        "03:00:05 _job_complete: JobId=7 WEXITSTATUS 1",
        "03:00:05 _job_complete: JobId=8 WEXITSTATUS 1",
    )
    assert pick(findings, "kind", "jobs", "confidence") == [
        ("node-lost", ["7"], "likely"),
        ("job-failed", ["8"], "likely"),
    ]


def test_two_steps_die_of_two_things(listing):
    log = slurm(
        "03:00:00 [7.0] error: Detected 1 oom_kill event in StepId=7.0.",
        "03:00:20 [7.1] task 0 (50) exited. Killed by signal 11",
        "03:00:40 [7.2] task 0 (60) exited. Killed by signal 11",
    )
    findings = listing("findings", {"n1/slurmd.log": log})
    assert pick(findings, "kind", "pid", "count") == [("crash", 50, 2), ("out-of-memory", None, 1)]
    assert findings[0]["last_time"] == "2024-01-02T03:00:40"
    # The OOM kill is of a type that could have caused it.
    assert findings[0]["confidence"] == "likely"


def test_two_jobs_on_one_host_at_one_moment_are_two(listing):
    log = slurm(*(f"03:00:00 [{job}.0] task 0 ({job}0) exited. Killed by signal 11" for job in (7, 8)))
    assert pick(listing("findings", {"n1/slurmd.log": log}), "job", "pid") == [("7", 70), ("8", 80)]


def test_one_pid_on_two_hosts_is_two_processes(listing):
    log = syslog("03:00:00 " + SEGFAULT("n1", "sim", 50), "03:00:00 " + SEGFAULT("n2", "sim", 50))
    assert pick(listing("findings", log), "host", "count") == [("n1", 1), ("n2", 1)]


def test_a_pid_that_is_used_again_hours_later_is_another_process(listing):
    log = syslog("03:00:00 " + SEGFAULT("n1", "sim", 50), "09:00:00 " + SEGFAULT("n1", "sim", 50))
    assert pick(listing("findings", log), "count", "last_time") == [(2, "2024-01-02T09:00:00")]


def test_a_rank_that_raises_is_the_cause_of_the_time_limit(output):
    (finding,) = output(traceback("ValueError: no shard") + TIME_LIMIT)
    assert kinds([finding]) == [("fatal-error", "limit-exceeded")]
    assert (finding["function"], finding["confidence"]) == ("fit", "likely")
    assert "ValueError: no shard" in finding["title"]
    assert "--time" not in " ".join(finding["next"])


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        (traceback("ValueError: no shard"), [("limit-exceeded",), ("fatal-error",)]),
        ("srun: error: n1: task 0: Bus error\n", [("crash",), ("limit-exceeded",)]),
    ],
)
def test_but_not_if_the_job_went_on(output, earlier, expected):
    assert kinds(output(earlier + PROGRESS + TIME_LIMIT)) == expected


def test_a_step_that_lost_a_task_and_reached_the_limit(listing):
    def findings(step):
        log = slurm(
            "03:00:00 [7.0] task 1 (50) exited. Killed by signal 11",
            f"04:00:00 [7.{step}] error: *** STEP 7.{step} ON n1 CANCELLED AT x DUE TO TIME LIMIT ***",
        )
        return kinds(listing("findings", {"n1/slurmd.log": log}))

    assert findings(0) == [("crash", "limit-exceeded")]
    assert findings(1) == [("crash",), ("limit-exceeded",)]


def test_a_kill_is_the_limits_only_if_it_comes_after_it(output):
    killed = "srun: error: n1: task 3: Killed\n"
    assert kinds(output(TIME_LIMIT + killed)) == [("limit-exceeded",)]
    assert kinds(output(killed + TIME_LIMIT)) == [("killed", "limit-exceeded")]


def test_what_dies_while_a_job_is_stopped_is_an_effect(output):
    assert kinds(output(TIME_LIMIT + traceback("OSError: closed"))) == [("limit-exceeded", "fatal-error")]


def test_an_oom_notice_in_the_clean_up_did_not_end_the_job(output):
    (finding,) = output(TIME_LIMIT + "slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.\n")
    assert (kinds([finding]), finding["confidence"]) == ([("limit-exceeded", "out-of-memory")], "likely")


def test_an_oom_kill_explains_the_errors_above_its_notice(output):
    text = traceback("RuntimeError: worker vanished") + "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.\n"
    assert kinds(output(text)) == [("out-of-memory", "fatal-error")]


@pytest.mark.parametrize(
    "way_out",
    [
        "Aborted (core dumped)\n",
        "MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD\nwith errorcode 1.\n",
        "mpirun has exited due to process rank 1 with PID 50 on\nnode n1 exiting improperly.\n",
        EXIT_1,
    ],
)
def test_the_title_quotes_the_reason_and_not_the_way_out(output, way_out):
    reason = "terminate called after throwing an instance of 'std::runtime_error'\n  what():  mesh is empty\n"
    (finding,) = output(reason + way_out)
    assert pick([finding], "kind", "confidence", "effects") == [("fatal-error", "certain", [])]
    assert finding["signature"] == "runtime.uncaught-exception"
    assert finding["title"].endswith("mesh is empty")
    assert pick(finding["evidence"], "line")[-1] == 3
    (alone,) = output(way_out)
    assert alone["title"].endswith("no line says why")
    assert alone["confidence"] == "likely"


def test_an_exception_is_certain_once_the_job_is_seen_to_end(output):
    assert pick(output(traceback("KeyError: 1")), "confidence") == ["likely"]
    assert pick(output(traceback("KeyError: 1") + EXIT_1), "confidence") == ["certain"]
    assert pick(output(traceback("KeyError: 1") + PROGRESS), "confidence") == ["possible"]


def test_an_old_traceback_does_not_explain_a_late_exit(output):
    assert pick(output(traceback("KeyError: 1") + PROGRESS + EXIT_1), "kind") == ["job-failed", "fatal-error"]


def test_a_job_that_went_on_and_ended_well_had_caught_its_exception(output):
    ended_well = {"slurmctld.log": slurm("04:00:00 _job_complete: JobId=7 WEXITSTATUS 0")}
    assert output(traceback("KeyError: 1") + PROGRESS, **ended_well) == []
    # A script's status is that of its last command.
    assert pick(output(traceback("KeyError: 1") + "done\n", **ended_well), "kind") == ["fatal-error"]


def test_an_ignored_exception_is_none(output):
    assert output("Exception ignored in: <function Pool.__del__>\n" + traceback("OSError: closed")) == []


def test_a_chain_of_exceptions_is_one_failure(output):
    handling = "\nDuring handling of the above exception, another exception occurred:\n\n"
    (finding,) = output(traceback("KeyError: 'a'", "look") + handling + traceback("ValueError: no a"))
    assert finding["title"] == "job 7 stopped on ValueError: no a, raised while handling KeyError: 'a', in fit"


def test_a_stamped_line_does_not_hide_a_traceback(listing):
    text = "2024-01-02 03:00:00,100 INFO start\n2024-01-02 03:00:01,100 INFO loading\n" + traceback("KeyError: 1")
    for name in ("slurm-7.out", "train.log"):
        assert pick(listing("findings", {name: text}), "kind", "function") == [("fatal-error", "fit")]


def test_a_launchers_traceback_is_not_where_its_child_died(output):
    launcher = traceback("subprocess.CalledProcessError: Command '['./sim']' died with <Signals.SIGSEGV: 11>.", "run")
    assert pick(output(launcher), "kind", "program", "function") == [("crash", "sim", None)]
    assert pick(output(gdb("solve", "main") + launcher), "kind", "function") == [("crash", "solve")]


def test_an_echo_follows_from_a_reason_that_is_printed_below_it(output):
    echo = traceback("RuntimeError: Connection closed by peer", "reduce", "[rank0]: ")
    (finding,) = output(echo + traceback("IndexError: 9", "gather", "[rank3]: "))
    assert pick([finding], "rank", "function") == [(3, "gather")]
    assert pick(finding["effects"], "title") == [
        "rank 0 of job 7 " + output(echo)[0]["title"].split("job 7 ")[1].split(";")[0]
    ]
    assert "echoes a failure" in output(echo)[0]["title"]


def test_the_ranks_that_the_launcher_ends_are_effects_and_lend_nothing(output):
    (finding,) = output(traceback("KeyError: 1") + STEP_CANCELLED + "srun: error: n2: tasks 1-3: Terminated\n")
    assert kinds([finding]) == [("fatal-error", "killed", "killed")]
    assert (finding["signal"], finding["count"]) == (None, 1)


def test_two_different_errors_in_one_output_are_two(output):
    findings = output(traceback("KeyError: 1") + traceback("OSError: gone", "save"))
    assert pick(findings, "function") == ["fit", "save"]


def test_two_crashes_in_two_places_in_one_report_are_two(listing):
    findings = listing("findings", gdb("solve", "main") + "\nAnd later:\n\n" + gdb("store", "main"))
    assert sorted(filter(None, pick(findings, "function"))) == ["solve", "store"]


def test_a_shells_exit_code_lends_neither_pid_nor_host(listing):
    files = {
        "n1/slurmd.log": slurm("03:00:00 [7.batch] task 0 (40) exited with exit code 139."),
        "n2/slurmd.log": slurm("03:00:01 [7.0] task 1 (50) exited. Killed by signal 11"),
    }
    assert pick(listing("findings", files), "pid", "hosts", "count", "rank") == [(50, "n2", 1, 1)]


def test_the_details_of_one_process_do_not_go_to_another(listing, samples):
    (finding,) = listing("findings", samples / "demo/bundle")
    assert pick(finding["effects"], "title") == [
        "rank 2 of job 2 on node02 lost another rank: Connection reset by peer"
    ]
    assert " ".join([finding["title"], *pick(finding["evidence"], "why")]).count("SIGSEGV") == 1


@pytest.mark.parametrize(
    "later",
    [
        "03:00:00 " + REFUSAL,
        "03:00:00 error: Security violation, REQUEST_KILL_JOB RPC for JobId=7 from uid 5",
        "04:00:00 _job_complete: JobId=7 WEXITSTATUS 0",
    ],
)
def test_a_later_line_undoes_a_cancel(controller, later):
    assert pick(controller("03:00:00 " + CANCEL(5)), "kind", "blame") == [("killed", "person")]
    assert controller("03:00:00 " + CANCEL(5), later) == []
    assert pick(controller("03:00:00 " + CANCEL(5), later.replace("=7", "=8")), "job") == ["7"]


def test_a_signal_is_not_blamed_for_a_much_later_failure(controller):
    findings = controller("03:00:00 " + CANCEL(5), "03:05:00 _job_complete: JobId=7 WEXITSTATUS 2")
    assert pick(findings, "kind") == ["job-failed"]


def test_a_refusal_withdraws_only_its_own_request(controller):
    (finding,) = controller("03:00:00 " + CANCEL(5), "03:00:00 " + REFUSAL, "03:00:02 " + CANCEL(0))
    assert finding["title"] == "job 7 was cancelled by root"
    (finding,) = controller("03:00:00 " + CANCEL(0), "03:00:02 " + CANCEL(5), "03:00:02 " + REFUSAL)
    assert finding["title"] == "job 7 was cancelled by root"


def test_a_cancel_is_not_the_cause_of_a_step_that_outlives_sigkill(listing):
    files = {
        "head/slurmctld.log": slurm("03:00:00 " + CANCEL(5)),
        "n1/slurmd.log": slurm("03:01:30 [7.0] error: *** STEP 7.0 STEPD TERMINATED ON n1 AT x DUE TO JOB NOT ENDING"),
    }
    assert kinds(listing("findings", files)) == [("hang",), ("killed",)]


def test_a_delete_that_enforces_a_limit_is_the_limits(listing):
    files = {
        "server": pbs(
            "PBS_Server", "03:00:00|7.srv;Job deleted at request of maui@srv", "03:00:03|7.srv;Exit_status=271"
        ),
        "mom": pbs("pbs_mom", "03:00:01|7.srv;mem job total 4194304 kb exceeded limit 2097152 kb"),
    }
    (finding,) = listing("findings", files)
    assert finding["title"] == "job 7 exceeded its mem limit of 2,048 MiB with 4,096 MiB"
    assert (finding["signal"], finding["blame"]) == ("SIGTERM", "job")


def test_a_dead_daemon_is_the_cause_of_its_nodes_loss(listing):
    def findings(host):
        files = {
            "head/slurmctld.log": slurm("03:05:00 error: Nodes n1 not responding, setting DOWN"),
            "messages": syslog("03:00:00 " + SEGFAULT(host, "slurmd", 50)),
        }
        return listing("findings", files, "--tz", "UTC")

    assert kinds(findings("n1")) == [("crash", "node-lost")]
    assert pick(findings("n1"), "blame", "confidence") == [("system", "likely")]
    assert kinds(findings("n2")) == [("crash",), ("node-lost",)]


def test_trouble_that_could_lie_behind_a_failure_makes_it_less_than_certain(listing):
    def finding(trouble):
        log = syslog(f"02:59:00 {trouble}", "03:00:00 n1 kernel: INFO: task sim:50 blocked for more than 120 seconds.")
        return pick(listing("findings", log), "confidence", "unknown")

    stall = "kernel: nfs: server fs1 not responding"
    assert finding(f"n1 {stall}") == [("likely", ["Whether the trouble at report.txt:1 lay behind it."])]
    assert finding(f"n2 {stall}") == [("certain", [])]


def test_outages_are_counted_even_when_they_are_minutes_apart(controller):
    records = [
        f"03:{2 * number:02}:{record}"
        for number in range(4)
        for record in ("00 error: Nodes n1 not responding, setting DOWN", "30 Node n1 now responding")
    ]
    assert pick(controller(*records), "count", "time", "last_time") == [
        (4, "2024-01-02T03:00:00", "2024-01-02T03:06:00")
    ]


def test_one_outage_that_is_told_twice_is_one(controller):
    findings = controller(
        "03:00:00 error: Nodes n1 not responding", "03:05:00 error: Nodes n1 not responding, setting DOWN"
    )
    assert pick(findings, "count", "confidence") == [(1, "certain")]


def test_tasks_of_an_array_are_grouped_by_their_reason(listing):
    files = {f"slurm-7_{task}.out": traceback(f"OSError: no part {task}") for task in (1, 2, 3)}
    files |= {"slurm-7_4.out": traceback("KeyError: 1"), "slurm-8.out": traceback("OSError: no part 9")}
    assert pick(listing("findings", files), "count", "job", "jobs") == [
        (3, "7_1", ["7_1", "7_2", "7_3"]),
        (1, "7_4", ["7_4"]),
        (1, "8", ["8"]),
    ]


def test_jobs_of_one_user_and_name_are_grouped(listing):
    records = []
    for job, user in ((7, "u1"), (8, "u1"), (9, "u2")):
        records += [f"01/02/2024 03:00:0{job};E;{job}.srv;user={user} group=g jobname=sim Exit_status=2\n"]
    assert pick(listing("findings", "".join(records)), "user", "jobs") == [("u1", ["7", "8"]), ("u2", ["9"])]


def test_a_restart_loop_quotes_the_reason_that_only_one_death_gives(listing):
    deaths = [f"03:0{at}:00 The STARTD (pid 1{at}) exited with status 4" for at in range(3)]
    files = {
        "n1/MasterLog": condor(*deaths),
        "n1/StartLog": condor('03:01:00 (pid:11) ERROR "no execute folder" at line 9 in file a.cpp'),
    }
    (finding,) = listing("findings", files)
    assert pick([finding], "kind", "count", "time") == [("restart-loop", 3, "2024-01-02T03:00:00")]
    assert finding["title"].endswith("no execute folder")


def test_a_handler_that_waits_is_no_death(listing):
    def stack(innermost):
        return (
            f"#0  0x401000 in {innermost} ()\n#1  0x402000 in log ()\n#2  <signal handler called>\n#3  0x403000 "
            "in log ()\n"
        )

    assert pick(listing("findings", stack("__lll_lock_wait")), "kind", "function") == [("hang", "log")]
    assert pick(listing("findings", stack("write_report")), "kind") == ["crash"]


def test_a_fault_is_the_cause_of_an_abort_call_only_if_it_comes_first(output):
    fault, call = "forrtl: severe (174): SIGSEGV\n", "application called MPI_Abort(MPI_COMM_WORLD, 1) - process 0\n"
    assert kinds(output(fault + call)) == [("crash",)]
    assert kinds(output(call + fault)) == [("fatal-error", "crash")]


def test_a_traceback_that_a_person_quotes_is_a_failure_however_long_the_ticket(listing):
    text = traceback("KeyError: 1") + "I do not know what this means, can you help me with it?\n" + PROGRESS
    assert pick(listing("findings", text), "confidence") == ["likely"]


def test_two_nodes_that_fail_under_one_job_are_two_outages(controller):
    findings = controller("03:00:00 Killing JobId=7 on failed node n1", "03:01:00 Killing JobId=7 on failed node n2")
    assert pick(findings, "kind", "hosts") == [("node-lost", "n1"), ("node-lost", "n2")]


def test_a_ticket_about_two_jobs_keeps_them_apart(listing):
    assert pick(listing("findings", TIME_LIMIT + TIME_LIMIT.replace("JOB 7", "JOB 8")), "job") == ["7", "8"]
    findings = listing("findings", TIME_LIMIT + STEP_CANCELLED.replace("7.0", "8.0"))
    assert pick(findings, "kind", "jobs") == [("limit-exceeded", ["7"]), ("killed", ["8"])]


def test_the_kernels_oom_kill_is_the_one_that_the_scheduler_reports_on_that_host(listing):
    def findings(host):
        files = {
            "messages": syslog(f"03:00:00 {host} kernel: Out of memory: Killed process 50 (sim) total-vm:9kB"),
            "n1/slurmd.log": slurm("03:00:02 [7.0] error: Detected 1 oom_kill event in StepId=7.0."),
        }
        return pick(listing("findings", files, "--tz", "UTC"), "pid", "job")

    assert findings("n1") == [(50, "7")]
    assert findings("n2") == [(50, None), (None, "7")]


def test_a_death_is_not_tied_to_the_limit_on_the_controllers_word_alone(listing, output):
    limit = {"head/slurmctld.log": slurm("04:00:00 Time limit exhausted for JobId=7")}
    died = {"n1/slurmd.log": slurm("03:00:00 [7.0] task 1 (50) exited. Killed by signal 11")}
    assert kinds(listing("findings", limit | died)) == [("crash",), ("limit-exceeded",)]
    fault = "srun: error: n1: task 1: Bus error\n"
    assert kinds(output(fault, **limit)) == [("crash", "limit-exceeded")]
    assert kinds(output(fault + PROGRESS, **limit)) == [("crash",), ("limit-exceeded",)]


def test_a_traceback_that_may_have_been_caught_does_not_swallow_a_crash(output):
    findings = output(traceback("KeyError: 1") + "step done\n" * 50 + "srun: error: n1: task 1: Bus error\n")
    assert kinds(findings) == [("crash",), ("fatal-error",)]


def test_an_exit_goes_to_the_nearest_reason(output):
    findings = output(traceback("KeyError: 1") + traceback("OSError: gone", "save") + EXIT_1)
    assert pick(findings, "function") == ["fit", "save"]
    assert [EXIT_1.strip() in pick(finding["evidence"], "text") for finding in findings] == [False, True]


def test_a_kill_with_a_cause_of_its_own_is_no_clean_up(listing):
    mom = ["03:00:00|7.srv;for job 7.srv, task 2, pid=8, exitcode=0", "03:00:05|7.srv;killing pid 9 task 2 with sig 9"]
    server = pbs("PBS_Server", "03:00:06|7.srv;Exit_status=0")
    assert pick(listing("findings", {"mom": pbs("pbs_mom", *mom), "server": server}), "confidence") == ["likely"]


def test_two_arrays_are_two_findings(listing):
    files = {f"slurm-{array}_{task}.out": traceback("KeyError: 1") for array in (7, 8) for task in (1, 2)}
    assert pick(listing("findings", files), "jobs") == [["7_1", "7_2"], ["8_1", "8_2"]]


def test_nodes_with_one_trouble_at_once_are_one_finding(controller):
    drain = "{} drain_nodes: node {} state set to DRAIN\n{} update_node: node {} reason set to: new disks"
    records = [
        line
        for time, node in (("03:00:00", "n1"), ("03:00:10", "n2"), ("09:00:00", "n3"))
        for line in drain.format(time, node, time, node).splitlines()
    ]
    assert pick(controller(*records), "hosts", "count") == [("n[1-2]", 2), ("n3", 1)]


@pytest.mark.parametrize(("jobs", "counts"), [(10, [1] * 10), (12, [6, 6])])
def test_many_ends_with_no_reason_are_folded_by_their_code(controller, jobs, counts):
    records = (f"03:{job:02}:00 _job_complete: JobId={job + 1} WEXITSTATUS {job % 2 + 1}" for job in range(jobs))
    assert pick(controller(*records), "count") == counts


@pytest.mark.parametrize(
    ("text", "kind"), [(EXIT_1 + STEP_CANCELLED, "job-failed"), (STEP_CANCELLED + EXIT_1, "killed")]
)
def test_the_output_tells_whether_an_exit_came_before_the_cancel_that_the_logs_date_earlier(output, text, kind):
    logs = {
        "n1/slurmd.log": slurm("03:00:00 [7.0] error: *** STEP 7.0 ON n1 CANCELLED AT 2024-01-02T03:00:00 ***"),
        "head/slurmctld.log": slurm("03:00:01 _job_complete: JobId=7 WEXITSTATUS 1"),
    }
    assert pick(output(text, **logs), "kind") == [kind]
