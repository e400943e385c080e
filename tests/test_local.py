"""Calls with no bundle, on a machine that is a folder of logs and mock commands."""

import gzip
import json
import os
import shutil
import socket
import subprocess
import time

import pytest
from cluster import mock_sacct, write_program
from helpers import COMMAND, pick, slurm_log

from tracelens.cli.main import main
from tracelens.cli.opening import open_investigation
from tracelens.collection import journal, local
from tracelens.options import Options, Selection
from tracelens.progress import quietly

HOST = socket.gethostname().partition(".")[0]
DAY = 86400
CONTROLLER = "var/log/slurm/slurmctld.log"
TRACEBACK = 'Traceback (most recent call last):\n  File "sim.py", line 3, in <module>\nValueError: bad shape\n'
# The search adds the system's folders to the PATH, so these must be there to hide the real ones.
SILENT = ("scontrol", "condor_config_val", "journalctl", "dmesg", "flux")
TOOLS = ("sed", "awk", "cat", "ls", "date", "uname", "tail", "timeout", "sleep")


def stamp(seconds_ago, form="%FT%T"):
    return time.strftime(form, time.localtime(time.time() - seconds_ago))


class Machine:
    def __init__(self, root, capsys):
        self.root, self._capsys = root, capsys
        (root / "work").mkdir(parents=True)
        for name in SILENT:
            self.command(name, "")
        for name in filter(shutil.which, TOOLS):
            (root / "bin" / name).symlink_to(shutil.which(name))

    def command(self, name, body):
        write_program(self.root / "bin" / name, body)

    def write(self, name, text, age=0):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        os.utime(path, (time.time() - age,) * 2)
        return path

    def slurm_job(self, output, state="FAILED", age=60, nodes="n1", job="43"):
        record = f"""JobId={job} JobName=sim
   UserId=u1(1000) GroupId=g1(100)
   JobState={state} Reason=None
   StartTime={stamp(age + 600)} EndTime={stamp(age)}
   NodeList={nodes}
   WorkDir={self.root}/work
   StdOut={self.root}/{output}"""
        self.command("scontrol", f"[ \"$2\" != job ] || printf '%s\\n' '{record}'")

    def run(self, *words, status=0):
        assert main([*words, "--json"]) == status
        captured = self._capsys.readouterr()
        self.warnings = captured.err.replace(f"{self.root}/", "")
        return [json.loads(line) for line in captured.out.replace(f"{self.root}/", "").splitlines()]

    def read(self, *words):
        return sorted(row["file"] for row in self.run("info", *words) if not row["skipped"])


@pytest.fixture
def machine(tmp_path, monkeypatch, capsys):
    made = Machine(tmp_path / "machine", capsys)
    for name in ("SLURM_CONF", "PBS_CONF_FILE", "PBS_HOME", "SGE_ROOT", "SGE_CELL"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"TRACELENS_ROOT": made.root, "HOME": made.root, "PATH": made.root / "bin"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture
def deny(monkeypatch):
    """File modes do not stop root, who may be running the tests."""
    denied = set()

    def guarded(real):
        def call(path, *rest, **named):
            if str(path) in denied:
                raise PermissionError(13, "Permission denied")
            return real(path, *rest, **named)

        return call

    for name in ("open", "listdir"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    return lambda path: denied.add(str(path))


def test_the_logs_are_read_where_they_lie_as_this_hosts(machine):
    names = [CONTROLLER, "var/log/condor/SchedLog", "var/log/messages", "var/spool/pbs/server_logs/20240102"]
    for name in [*names, "var/log/unrelated.log"]:
        machine.write(name, slurm_log(2))
    assert sorted(pick(machine.run("info"), "file", "host")) == [(name, HOST) for name in sorted(names)]
    assert machine.warnings == ""


def test_without_a_command_it_prints_the_findings(machine, capsys):
    machine.write(CONTROLLER, "[2024-01-02T03:00:00] Node n4 unexpectedly rebooted\n")
    assert main([]) == 0
    assert "n4 rebooted unexpectedly" in capsys.readouterr().out


@pytest.mark.parametrize("is_down", [False, True])
def test_slurm_says_where_its_logs_are(machine, is_down):
    settings = f"SlurmctldHost={HOST}\nSlurmctldLogFile={machine.root}/a[b]/ctl\n"
    settings += f"JobCompType=jobcomp/filetxt\nJobCompLoc={machine.root}/ended\n"
    for name in ("a[b]/ctl", "ended"):
        machine.write(name, slurm_log(1))
    if is_down:
        machine.write("etc/slurm/slurm.conf", settings)
    machine.command("scontrol", "echo 'no controller' >&2; exit 1" if is_down else f"echo '{settings}'")
    assert machine.read() == ["a[b]/ctl", "ended"]
    assert machine.warnings == ("tracelens: scontrol show config: no controller\n" if is_down else "")


def test_old_generations_are_read_only_when_they_are_asked_for(machine):
    machine.write(CONTROLLER, "")
    machine.write(f"{CONTROLLER}.1", slurm_log(1, 20), age=10 * DAY)
    machine.write(f"{CONTROLLER}.2.gz", gzip.compress(slurm_log(1, 10).encode()), age=20 * DAY)
    machine.write(f"{CONTROLLER}.3", slurm_log(1), age=60 * DAY)
    assert machine.read() == [f"{CONTROLLER}.1"]
    assert machine.warnings == ""
    assert any("--since reads further back" in (row["skipped"] or "") for row in machine.run("info"))
    assert len(machine.read("--since", "25d")) == len(machine.read("--job", "43")) == 2
    machine.slurm_job("work/slurm-43.out", age=70 * DAY)
    assert f"{CONTROLLER}.3" in machine.read("--job", "43")


def test_nothing_found_says_where_it_looked(machine):
    assert machine.run("findings", status=2) == []
    (line,) = machine.warnings.splitlines()
    assert all(place in line for place in (HOST, "var/log/slurm,", "var/log/condor", "var/spool/pbs", "journal"))


def test_an_output_of_any_name_belongs_to_its_job(machine):
    machine.write("work/my run*.log", TRACEBACK)
    machine.write("work/my run2.log", "Segmentation fault\n")
    machine.slurm_job("work/my run*.log")
    assert machine.read("--job", "43") == ["scontrol-show-job-43.txt", "work/my run*.log"]
    first = machine.run("findings", "--job", "43")[0]
    assert (first["job"], "bad shape" in first["title"], first["host"] != HOST) == ("43", True, True)


def test_a_user_is_told_what_was_unreadable_and_how_to_collect(machine, deny):
    for name in (CONTROLLER, f"{CONTROLLER}.1", "var/log/condor/SchedLog"):
        deny(machine.write(name, slurm_log(1)))
    deny(machine.root / "var/log/condor")
    machine.write("work/slurm-43.out", TRACEBACK)
    machine.slurm_job("work/slurm-%j.out")
    assert "bad shape" in machine.run("findings", "--job", "43")[0]["title"]
    unreadable, advice = machine.warnings.splitlines()
    assert unreadable == f"tracelens: {CONTROLLER}, var/log/condor: Permission denied"
    assert advice.endswith("tracelens collect --job 43 --sudo -o bundle")
    machine.run("findings", status=2)
    assert "Permission denied" in machine.warnings


@pytest.mark.parametrize("age", [3600 * 5, 0])
@pytest.mark.parametrize("name", ["work/run.log", "work/seed-43/run.log", "43/run.log"])
def test_a_file_name_that_another_job_reused_is_left_out(machine, name, age):
    machine.write(name, TRACEBACK, age=age)
    machine.slurm_job(name, age=3600)
    assert machine.read("--job", "43") == ["scontrol-show-job-43.txt"]
    assert f"{name}: it was last written while the job was not running" in machine.warnings


@pytest.mark.parametrize(("age", "is_read"), [(0, True), (90 * DAY, False)])
def test_a_file_with_the_jobs_id_may_be_newer_than_the_job_but_not_older(machine, age, is_read):
    machine.write("work/slurm-43.out", TRACEBACK, age=age)
    machine.slurm_job("work/slurm-43.out", age=3600)
    assert ("work/slurm-43.out" in machine.read("--job", "43")) == is_read


def test_an_older_job_with_the_same_id_is_no_part_of_the_answer(machine):
    machine.write(CONTROLLER, slurm_log(1))
    rows = [
        {"JobID": "43", "State": state, "NodeList": "n1", "WorkDir": f"{machine.root}/work"}
        | {"Submit": stamp(age + 700), "Start": stamp(age + 600), "End": stamp(age)}
        for state, age in (("OUT_OF_MEMORY", 400 * DAY), ("TIMEOUT", 60))
    ]
    machine.command("sacct", mock_sacct(machine.root, rows, has_outputs=False))
    assert pick(machine.run("findings", "--job", "43"), "kind") == ["limit-exceeded"]
    assert "the output of 43 was not found, and sacct names it only from Slurm 24.05 on" in machine.warnings


@pytest.mark.parametrize(("nodes", "is_warned"), [("(null)", False), ("n1", True)])
def test_a_missing_output_matters_only_if_the_job_ran(machine, nodes, is_warned):
    machine.write(CONTROLLER, slurm_log(1))
    machine.slurm_job("work/slurm-43.out", nodes=nodes)
    assert "scontrol-show-job-43.txt" in machine.read("--job", "43")
    assert ("slurm-43.out: the job's output is not on this machine" in machine.warnings) == is_warned


def test_an_empty_output_gets_no_warning_and_a_folder_is_not_read(machine):
    machine.write(CONTROLLER, slurm_log(1))
    machine.write("work/slurm-43.out", "")
    for output in ("work/slurm-43.out", "work"):
        machine.slurm_job(output)
        assert machine.read("--job", "43") == ["scontrol-show-job-43.txt", CONTROLLER]
        assert machine.warnings == ""


def test_accounting_alone_finds_an_arrays_outputs(machine):
    machine.write(CONTROLLER, slurm_log(1))
    for name in ("slurm-43_1.out", "t-43-002.txt", "slurm-430.out"):
        machine.write(f"work/{name}", "step 1\n")
    machine.command("scontrol", "[ $2 != job ] || { echo 'error: Invalid job id specified' >&2; exit 1; }")
    row = {"JobID": "43_2", "JobIDRaw": "45", "State": "TIMEOUT", "NodeList": "n1", "StdOut": "t-%A-%3a.txt"}
    row |= {"Start": stamp(600), "End": stamp(60), "WorkDir": f"{machine.root}/work"}
    machine.command("sacct", mock_sacct(machine.root, [row]))
    assert machine.read("--job", "43") == ["sacct-43.txt", CONTROLLER, "work/slurm-43_1.out", "work/t-43-002.txt"]
    assert machine.warnings == ""
    assert pick(machine.run("findings", "--job", "43"), "kind", "job") == [("limit-exceeded", "43_2")]


def test_a_forgotten_job_is_looked_for_in_the_current_folder(machine):
    machine.write("slurm-43.out", TRACEBACK)
    assert pick(machine.run("findings", "--job", "43"), "job") == ["43"]
    assert "--job 43: there is no scheduler's record of it (scontrol: no such job)" in machine.warnings


def test_htcondor(machine):
    for name in ("events", "out"):
        machine.write(f"work/{name}", "step 1\n")
    now, work = int(time.time()), machine.root / "work"
    row = f"slot1@n1\t{now - 60}\t{now}\t{work}/events\t43\t0\t{work}\tout\t/dev/null"
    machine.command("condor_history", f"case $* in *-long*) echo 'ExitCode = 1' ;; *) echo '{row}' ;; esac")
    assert machine.read("--job", "43.0") == ["condor_history-43.0.txt", "work/events", "work/out"]


def test_pbs(machine):
    machine.write("work/out", TRACEBACK)
    record = f"Job Id: 43.s\n    job_state = F\n    exec_host = n1/0\n    stime = {stamp(60, '%c')}\n"
    record += f"    Output_Path = s:{machine.root}/work/\n\tout"
    machine.command("qstat", f"[ $1 = -x ] || {{ echo 'qstat: 43.s Job has finished' >&2; exit 35; }}; echo '{record}'")
    assert machine.read("--job", "43.s") == ["qstat-f-43.s.txt", "work/out"]
    assert "qstat" not in machine.warnings
    assert pick(machine.run("findings", "--job", "43.s"), "job") == ["43"]


def test_grid_engine(machine):
    machine.write("work/sim.e43", TRACEBACK)
    machine.command("qstat", f"[ $1 != -j ] || printf 'job_number:  43\\ncwd:  {machine.root}/work\\n'")
    assert machine.read("--job", "43") == ["qstat-j-43.txt", "work/sim.e43"]


@pytest.mark.parametrize(
    ("body", "told"), [("exec sleep 600", "it did not finish within 1 s"), ("echo down >&2; exit 1", "down")]
)
def test_a_slow_or_failing_command_costs_a_warning(machine, monkeypatch, body, told):
    monkeypatch.setattr(local, "_COMMAND_SECONDS", 1)
    machine.write(CONTROLLER, slurm_log(1))
    machine.command("scontrol", body)
    assert machine.read("--job", "43") == [CONTROLLER]
    assert f"(scontrol: {told})" in machine.warnings


@pytest.mark.parametrize("job", ["43; touch x", "$(touch x)", "--help", "43/../x"])
def test_a_wrong_job_id_reaches_no_command(machine, job):
    machine.command("scontrol", ": >asked")
    machine.run("findings", f"--job={job}", status=2)
    assert "is not a job id" in machine.warnings
    assert not (machine.root / "asked").exists()


def test_the_journal_and_dmesg_stand_in_for_a_missing_system_log(machine):
    machine.command("dmesg", "echo '[   12.000000] eth0: up'")
    assert machine.read() == ["dmesg"]
    machine.command("journalctl", "echo '-- Boot 1 --'; echo '2024-01-02T03:00:00+0000 h1 slurmd[7]: started'")
    assert pick(machine.run("events"), "file", "line", "message") == [("journal", 1, "started")]
    machine.write("var/log/syslog", "Jan  2 03:00:00 h1 slurmd[7]: started\n")
    assert machine.read() == ["var/log/syslog"]


def test_following_sees_growth_rotation_new_logs_and_the_journal(machine, monkeypatch):
    monkeypatch.setattr(journal, "_SECONDS_BETWEEN_ASKS", 0)
    line = "2024-01-02T04:00:00+0000 h1 slurmd[7]:"
    machine.command("journalctl", f"case $* in *--since*) echo '{line} first'; echo '-- cursor: a' ;; esac")
    log = machine.write(CONTROLLER, slurm_log(1, 0, "old"))
    first = open_investigation([], Options(follow=True), quietly)
    assert first.refreshed() is None
    with log.open("a") as file:
        file.write(slurm_log(1, 1, "grown"))
    log.rename(f"{log}.1")
    machine.write(CONTROLLER, slurm_log(1, 2, "rotated"))
    machine.write("var/log/slurm/slurmdbd.log", slurm_log(1, 3, "new"))
    machine.command("journalctl", f"case $* in *cursor=a) echo '{line} second'; echo '-- cursor: b' ;; esac")
    later = first.refreshed()
    words = sorted(event.message.split()[0] for event in later.events())
    assert (words, later.warnings) == (["first", "grown", "new", "old", "rotated", "second"], [])


def test_notes_and_the_cache_outlast_a_run(machine, tmp_path):
    machine.write(CONTROLLER, slurm_log(10_000))
    first = open_investigation([], Options(), quietly)
    first.notebook.write(first.rows()[0], None, "look here")
    entries = sorted((tmp_path / "cache").rglob("index/*"))
    machine.slurm_job("work/slurm-43.out")
    second = open_investigation([], Options(selection=Selection(job="43")), quietly)
    assert [note.text for note in second.notebook.notes] == ["look here"]
    assert any(path.is_file() for path in entries)
    assert sorted((tmp_path / "cache").rglob("index/*")) == entries


@pytest.mark.parametrize("text", ["", slurm_log(5)])
def test_standard_input_is_not_read_and_text_in_it_is_pointed_out(machine, text):
    machine.write(CONTROLLER, slurm_log(1))
    done = subprocess.run([*COMMAND, "events", "--json"], input=text, capture_output=True, text=True)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1)
    assert ("give - as the BUNDLE" in done.stderr) == bool(text)


def test_a_flux_job_is_asked_for_by_any_of_its_ids(machine):
    now = int(time.time())
    event = f'{now - 70}.000250 exception type="cancel" severity=0 note="wrong input" userid=0'
    machine.command(
        "flux",
        f"""case $* in
        "jobs -n -o "*) printf 'u1\\t\\t0.0\\t{now - 70}.5\\tsim\\n' ;;
        "jobs fuZZybuNNy") echo '  fuZZybuNNy u1       sim        CA      8      -        -' ;;
        "job eventlog fuZZybuNNy") echo '{event}' ;;
        *) echo 'No such file or directory' >&2; exit 1 ;;
        esac""",
    )
    for job in ("ƒuZZybuNNy", "6731191091817518"):
        titles = pick(machine.run("findings", "--job", job), "title")
        assert titles == ["job ƒuZZybuNNy was cancelled by root: wrong input"]
        assert "flux" not in machine.warnings
