"""`make live-test`: causes each incident on real daemons, and checks what tracelens makes of the fresh logs."""

import subprocess
import sys
from pathlib import Path

import pytest

DIAGNOSES = {
    "slurm-healthy": [],
    "slurm-cancel": [{"kind": "killed", "job": "1", "title": "job 1 on node01 was cancelled by "}],
    "slurm-task-segfault": [{"kind": "crash", "job": "1", "host": "node02", "signal": "SIGSEGV"}],
    "slurm-node-lost": [{"kind": "node-lost", "host": "node02", "job": "1"}],
    "mpi-segfault": [{"kind": "crash", "program": "heat", "host": "node02", "job": "2", "function": "pack_row"}],
    "slurm-collect": [{"kind": "crash", "job": "1", "signal": "SIGSEGV"}],
    "htcondor-collect": [{"kind": "killed", "job": "1.0"}],
    "htcondor-healthy": [],
    "htcondor-remove": [{"kind": "killed", "job": "1.0", "title": "job 1.0 on head01 was removed via condor_rm"}],
    "htcondor-daemon-crash": [{"kind": "crash", "program": "condor_schedd", "signal": "SIGSEGV"}],
}


@pytest.mark.parametrize("scenario", DIAGNOSES)
def test_diagnosis(scenario, listing, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON", sys.executable)
    subprocess.run([Path(__file__).with_name("run.sh"), scenario, tmp_path / "logs"], check=True, timeout=400)
    assert len(listing("events", tmp_path / "logs")) > 50
    for finding, expected in zip(listing("findings", tmp_path / "logs"), DIAGNOSES[scenario], strict=True):
        assert finding["title"].startswith(expected.get("title", ""))
        assert {key: finding[key] for key in expected.keys() - {"title"}} == {
            key: value for key, value in expected.items() if key != "title"
        }
