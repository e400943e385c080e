"""A daemon that starts again: after a stop, after a death, or after nothing."""

import pytest
from helpers import pick
from logs import condor, pbs, slurm, syslog

START = "slurmctld version 23.02.1 started on cluster c1"
NODE_START = "slurmd version 23.11.1 started"
WORK = "sched: Allocate JobId=7 NodeList=n1"


@pytest.fixture
def controller(listing):
    return lambda *records, **others: listing("findings", {"head/slurmctld.log": slurm(*records), **others})


def test_a_start_with_no_stop_says_how_long_the_log_was_silent(controller):
    (finding,) = controller(
        f"01:00:00 {START}", f"02:00:00 {WORK}", "02:09:59 Job accounting information stored", f"02:10:00 {START}"
    )
    assert pick([finding], "kind", "confidence", "blame") == [("unclean-restart", "likely", "system")]
    assert (
        finding["title"] == "slurmctld on head started again with no shutdown before it, 10 min after its last record"
    )
    assert pick(finding["evidence"], "line") == [4, 2]


@pytest.mark.parametrize("stop", ["Terminate signal SIGTERM received", "Attempting to reconfigure"])
def test_a_stop_or_a_reconfigure_is_routine(controller, stop):
    assert controller(f"01:00:00 {START}", f"02:00:00 {stop}", f"02:10:00 {START}") == []


def test_a_handover_excuses_only_its_own_start(listing):
    records = [f"01:00:00 {NODE_START}", f"02:00:00 {NODE_START}", "02:00:00 child started successfully"]
    assert listing("findings", {"n1/slurmd.log": slurm(*records)}) == []
    findings = listing("findings", {"n1/slurmd.log": slurm(*records, f"03:00:00 {NODE_START}")})
    assert pick(findings, "kind", "time") == [("unclean-restart", "2024-01-02T03:00:00")]


def test_the_first_start_of_a_log_is_none_and_one_after_a_rotation_is_possible(controller):
    assert controller("00:59:59 Job accounting information stored", f"01:00:00 {START}") == []
    assert pick(controller(f"00:30:00 {WORK}", f"01:00:00 {START}"), "confidence") == ["possible"]


def test_a_stop_before_the_selected_time_still_counts(listing):
    log = slurm(f"01:00:00 {START}", "02:00:00 Saving all slurm state", f"09:00:00 {START}")
    assert listing("findings", {"head/slurmctld.log": log}, "--since", "2024-01-02T08:00") == []


def test_a_death_in_another_log_explains_it_and_says_how_long_it_was_away(controller):
    death = "02:00:00 {} kernel: slurmctld[50]: segfault at 0 ip 1 sp 2 error 4".format
    records = (f"01:00:00 {START}", f"02:10:00 {START}")
    (finding,) = controller(*records, syslog=syslog(death("head")))
    assert finding["kind"] == "crash"
    assert finding["evidence"][-1]["why"] == "slurmctld was started again after 10 min."
    assert pick(controller(*records, syslog=syslog(death("backup"))), "kind") == ["crash", "unclean-restart"]


def test_a_death_explains_only_the_next_start(controller):
    findings = controller(f"01:00:00 {START}", "02:00:00 fatal: no", f"02:10:00 {START}", f"05:00:00 {START}")
    assert pick(findings, "kind") == ["fatal-error", "unclean-restart"]


def test_a_reboot_explains_it(controller):
    node = {"n1/slurmd.log": slurm(f"01:00:00 {NODE_START}", f"02:00:00 {NODE_START}")}
    assert pick(controller("02:00:01 Node n1 unexpectedly rebooted", **node), "kind") == ["node-lost"]


def test_two_hosts_that_each_start_once_are_no_restart(listing):
    log = syslog(f"01:00:00 n1 slurmd[5]: {NODE_START}", f"02:00:00 n2 slurmd[5]: {NODE_START}")
    assert listing("findings", {"syslog": log}) == []


def gridengine(*records):
    return "".join(f"01/02/2024 {record}\n".replace("|", "|  main|n1|I|") for record in records)


@pytest.mark.parametrize(
    ("name", "write", "start", "stop"),
    [
        (
            "n1/SchedLog",
            condor,
            " ** condor_schedd (CONDOR_SCHEDD) STARTING UP",
            " **** condor_schedd (condor_SCHEDD) pid 5 EXITING WITH STATUS 0",
        ),
        ("n1/mom_logs/20240102", lambda *records: pbs("pbs_mom", *records), "|pbs_mom;Is up", "|pbs_mom;Is down"),
        ("n1/messages", gridengine, "|starting up SGE 8.1.9 (lx-amd64)", "|controlled shutdown 8.1.9"),
    ],
)
def test_the_other_schedulers(listing, name, write, start, stop):
    first, second = "01:00:00" + start, "03:00:00" + start
    assert pick(listing("findings", {name: write(first, second)}), "kind") == ["unclean-restart"]
    assert listing("findings", {name: write(first, "02:00:00" + stop, second)}) == []


def test_a_daemon_that_serves_one_job_starts_all_the_time(listing):
    start = "** condor_shadow (CONDOR_SHADOW) STARTING UP"
    assert listing("findings", {"head/ShadowLog": condor(f"01:00:00 {start}", f"02:00:00 {start}")}) == []
