"""`make live-test`: causes each incident on real daemons, and checks what tracelens makes of the fresh logs."""

import subprocess
import sys
from pathlib import Path

import pytest

DIAGNOSES = {
    "slurm-healthy": [],
    # Either node may be the first to log the cancel.
    "slurm-cancel": [
        {
            "kind": "killed",
            "job": "1",
            "title": ("job 1 on node01 was cancelled by ", "job 1 on node02 was cancelled by "),
        }
    ],
    "slurm-task-segfault": [{"kind": "crash", "job": "1", "host": "node02", "signal": "SIGSEGV"}],
    "slurm-node-lost": [{"kind": "node-lost", "host": "node02", "job": "1"}],
    "mpi-segfault": [{"kind": "crash", "program": "heat", "host": "node02", "job": "2", "function": "pack_row"}],
    "slurm-collect": [{"kind": "crash", "job": "1", "signal": "SIGSEGV"}],
    "slurm-prolog-fails": [
        {
            "kind": "launch-failure",
            "blame": "system",
            "title": "job 1 on node02 could not be started: the prolog failed: /data is not mounted",
        }
    ],
    "slurm-wrong-key": [{"kind": "misconfiguration", "host": "node02", "blame": "system"}],
    "slurm-exit-1": [{"kind": "job-failed", "job": "1", "blame": "job"}],
    "slurm-controller-killed": [{"kind": "unclean-restart", "program": "slurmctld", "host": "head01"}],
    "htcondor-held": [{"kind": "job-failed", "job": "1.0"}],
    "htcondor-collect": [{"kind": "killed", "job": "1.0"}],
    "htcondor-healthy": [],
    "htcondor-remove": [{"kind": "killed", "job": "1.0", "title": "job 1.0 on head01 was removed via condor_rm"}],
    "htcondor-daemon-crash": [{"kind": "crash", "program": "condor_schedd", "signal": "SIGSEGV"}],
}


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON", sys.executable)
    script = Path(__file__).with_name("run.sh")
    return lambda scenario: subprocess.run([script, scenario, tmp_path / "logs"], check=True, timeout=400)


def test_an_ordinary_user_asks_about_a_job_with_no_bundle(play, tmp_path):
    play("slurm-no-bundle")
    answer = (tmp_path / "logs" / "answer.txt").read_text()
    for words in ("exit code 1", "no mesh in case.cfg", "slurmctld.log", "tracelens collect"):
        assert words in answer


@pytest.mark.parametrize("scenario", DIAGNOSES)
def test_diagnosis(scenario, play, listing, tmp_path):
    play(scenario)
    assert len(listing("events", tmp_path / "logs")) > 50
    for finding, expected in zip(listing("findings", tmp_path / "logs"), DIAGNOSES[scenario], strict=True):
        assert finding["title"].startswith(expected.get("title", ""))
        assert {key: finding[key] for key in expected.keys() - {"title"}} == {
            key: value for key, value in expected.items() if key != "title"
        }
