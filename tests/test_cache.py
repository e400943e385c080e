"""The cache may cost time, and never changes an answer."""

import gzip
import os
import stat
import subprocess

import pytest
from helpers import COMMAND, SHARED, slurm_log

from tracelens import investigation
from tracelens.index import cache as caching
from tracelens.index import loading
from tracelens.timeline import corpus

KILL = "[2024-01-02T09:00:00] Time limit exhausted for JobId=1\n"
COMMANDS = ("info", "events", "findings", "stacks", "signals")


@pytest.fixture(autouse=True)
def _cache_small_files_too(monkeypatch):
    for module in (caching, corpus, investigation):
        monkeypatch.setattr(module, "SMALLEST_FILE", 1)
    monkeypatch.setattr(investigation, "_ROWS_WORTH_CACHING", 0)
    monkeypatch.setattr(caching, "_SETTLING_SECONDS", -1)


@pytest.fixture
def entries(tmp_path):
    return lambda: sorted((tmp_path / "cache/tracelens/index").iterdir())


@pytest.fixture
def indexed(monkeypatch):
    """The sizes of all that is indexed."""
    sizes, build = [], loading.build_index
    monkeypatch.setattr(
        loading, "build_index", lambda content, *rest: sizes.append(content.size) or build(content, *rest)
    )
    return sizes


def answers(listing, path, *options):
    return [listing(command, path, *options) for command in COMMANDS]


def test_answers_from_the_cache_are_the_same(listing, samples, indexed):
    for path in (samples, *SHARED.glob("cases/founding/*/input")):
        expected = answers(listing, path, "--no-cache")
        assert listing("info", path) == expected[0]
        indexed.clear()
        assert answers(listing, path) == expected
        assert indexed == []


def test_it_is_private_and_no_cache_leaves_none(listing, bundle, entries, tmp_path):
    root = bundle({"slurmd.log": slurm_log(9)})
    listing("events", root, "--no-cache")
    assert not (tmp_path / "cache").exists()
    listing("events", root)
    assert {stat.S_IMODE(path.stat().st_mode) for path in entries()} == {0o600}
    assert stat.S_IMODE(entries()[0].parent.stat().st_mode) == 0o700


def test_of_a_log_that_grew_only_the_end_is_indexed(listing, bundle, indexed, monkeypatch):
    monkeypatch.setattr(loading, "SMALL_FILE", 1000)
    log = bundle({"slurmctld.log": slurm_log(500)}) / "slurmctld.log"
    listing("events", log)
    log.write_text(slurm_log(500) + KILL)
    indexed.clear()
    cached = answers(listing, log)
    assert sum(indexed) < 100
    assert cached == answers(listing, log, "--no-cache")
    assert len(cached[2]) == 1


def rewritten_with_its_old_time(log):
    before = log.stat()
    log.write_text(log.read_text().replace("03:04:10", "02:04:10"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))


def rewritten_and_longer(log):
    log.write_text(log.read_text().replace("line 250\n", "\n" + KILL) + KILL)


def rotated(log):
    log.rename(f"{log}.1")
    log.write_text(slurm_log(600, 1000))


@pytest.mark.parametrize(
    "change", [rewritten_with_its_old_time, rewritten_and_longer, rotated, lambda log: log.write_text(KILL)]
)
def test_a_changed_file_is_noticed(listing, bundle, monkeypatch, change):
    monkeypatch.setattr(loading, "SMALL_FILE", 1000)
    root = bundle({"slurmctld.log": slurm_log(500), "old.gz": gzip.compress(slurm_log(50).encode())})
    before = answers(listing, root)
    change(root / "slurmctld.log")
    assert before != answers(listing, root) == answers(listing, root, "--no-cache")


@pytest.mark.parametrize("options", [("--year", 2001), ("--tz", "a1=+09:00"), ("--format", "messages=text")])
def test_changed_options_are_noticed(listing, bundle, options):
    root = bundle({"a1/messages": "Jan  2 03:00:05 a1 app: hello\n", "b1/slurmd.log": slurm_log(9)})
    assert answers(listing, root) != answers(listing, root, *options) == answers(listing, root, *options, "--no-cache")


def test_another_release_or_configuration_reads_anew(listing, bundle, indexed, monkeypatch, tmp_path):
    root = bundle({"slurmd.log": slurm_log(9)})
    listing("info", root)
    (tmp_path / "site.toml").write_text("version = 1\n")
    listing("info", root, "--config", tmp_path / "site.toml")
    monkeypatch.setattr(caching, "state_of_the_code", lambda: ["later"])
    listing("info", root)
    assert len(indexed) == 3


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:-20] + b"\x7f" + data[-19:], lambda _: b""]
)
def test_a_corrupt_entry_is_made_again(listing, bundle, entries, damage):
    root = bundle({"slurmctld.log": slurm_log(90) + KILL})
    expected, intact = answers(listing, root), [path.read_bytes() for path in entries()]
    for path in entries():
        path.write_bytes(damage(path.read_bytes()))
    assert answers(listing, root) == expected
    assert [path.read_bytes() for path in entries()] == intact


def test_a_cache_that_is_full_or_no_folder_is_done_without(listing, bundle, entries, tmp_path, monkeypatch):
    root = bundle({"slurmctld.log": slurm_log(90) + KILL})
    expected = answers(listing, root, "--no-cache")
    (tmp_path / "cache").write_text("in the way")
    assert answers(listing, root) == expected
    (tmp_path / "cache").unlink()

    def no_room(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", no_room)
    assert answers(listing, root) == expected
    assert (entries(), listing.warnings) == ([], [])


def test_the_entries_used_longest_ago_make_room(listing, bundle, entries, indexed, tmp_path):
    (tmp_path / "small.toml").write_text("[cache]\nmegabytes = 1\n")
    first, second, third = (bundle({"slurmd.log": slurm_log(30_000)}) for _ in range(3))
    for root in (first, second, first, third):
        listing("info", root, "--config", tmp_path / "small.toml")
        # The order must not hang on how finely the file system tells time.
        for path in entries():
            os.utime(path, (0, path.stat().st_mtime - 60))
    assert sum(path.stat().st_size for path in entries()) <= 1_000_000
    indexed.clear()
    listing("info", first, "--config", tmp_path / "small.toml")
    assert indexed == []


def test_copies_share_it(bundle):
    root = bundle({f"n{number}/slurmctld.log": slurm_log(6000) + KILL for number in range(6)})
    copies = [subprocess.Popen([*COMMAND, "findings", root, "--json"], stdout=subprocess.PIPE) for _ in range(4)]
    outputs = {copy.communicate()[0] for copy in copies}
    assert outputs == {subprocess.check_output([*COMMAND, "findings", root, "--json", "--no-cache"])}
