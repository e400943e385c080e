"""Logs that grow and rotate: every record is told once."""

import gzip
import json
import os
import random
import shutil
import subprocess

import pytest
from helpers import COMMAND, require_program, slurm_log, varied_log
from pilot import opened

from tracelens.cli import listings
from tracelens.index import loading
from tracelens.investigation import Investigation
from tracelens.options import Options


def append(path, text):
    with path.open("a") as file:
        file.write(text)


class Tail:
    def __init__(self, path):
        self.investigation, self._printed = Investigation([path], Options(follow=True)), listings.Printed()
        self.messages = []
        self.look()

    def look(self, times=1):
        for _ in range(times):
            self.investigation = self.investigation.refreshed() or self.investigation
            self._printed.look_at(self.investigation.corpus)
            self.messages += [
                event.message for event in listings.new_items("events", self.investigation, self._printed, set())
            ]


def rename(log, number, _tail):
    log.rename(f"{log}.{number}")


def copy_and_truncate(log, number, tail):
    shutil.copy(log, f"{log}.{number}")
    tail.look()
    log.write_text("")


def compress(log, number, _tail):
    log.with_name(f"{log.name}.{number}.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()


def remove(log, _number, _tail):
    log.unlink()


@pytest.mark.parametrize("whole_folder", [True, False])
@pytest.mark.parametrize("rotate", [rename, copy_and_truncate, compress, remove])
def test_no_record_is_lost_or_repeated(bundle, rotate, whole_folder):
    rng, lines = random.Random(5), slurm_log(120).splitlines(True)
    log = bundle({"slurmd.log": lines[0]}) / "slurmd.log"
    tail = Tail(log.parent if whole_folder else log)
    for number, line in enumerate(lines[1:], 1):
        cut = rng.randrange(len(line))
        append(log, line[:cut])
        tail.look(rng.random() < 0.3)
        append(log, line[cut:])
        tail.look(number % 25 == 3)
        if number % 25 == 0:
            rotate(log, number, tail)
    tail.look(2)
    assert sorted(tail.messages) == sorted(f"line {number}" for number in range(120))
    assert len(list(tail.investigation.events())) == 120


@pytest.mark.parametrize("whole_folder", [True, False])
@pytest.mark.parametrize("how", ["create", "copytruncate", "create;compress", "copytruncate;compress;delaycompress"])
@pytest.mark.parametrize("naming", ["olddir old;createolddir", "dateext;dateformat _%Y.%m.%d", "extension .log"])
def test_with_logrotate(bundle, tmp_path, naming, how, whole_folder):
    require_program("logrotate")
    require_program("faketime")
    log = bundle({"slurmd.log": slurm_log(1)}) / "slurmd.log"
    rules = tmp_path / "rules"
    rules.write_text(f"{log} {{;rotate 9;{naming};{how};}};".replace(";", "\n"))
    rules.chmod(0o644)
    tail, lines = Tail(log.parent if whole_folder else log), slurm_log(13).splitlines(True)
    for number, line in enumerate(lines[1:], 1):
        append(log, line)
        if number % 4 == 3:
            words = ["faketime", "-f", f"+{number}d", "logrotate", "--force", "--state", tmp_path / "status", rules]
            subprocess.run(words, check=True, env=os.environ | {"NO_FAKE_STAT": "1"})
        tail.look(2)
    assert tail.messages == [f"line {number}" for number in range(13)]
    assert len(list(tail.investigation.events())) == 13
    assert not [warning for warning in tail.investigation.warnings if "are gone" in warning]


@pytest.mark.parametrize("name", ["old/slurmd.log.1", "slurmd.log_2024.01.02", "slurmd.1.log"])
def test_a_copy_that_is_seen_before_the_log_is_emptied_is_not_told(bundle, name):
    folder = bundle({"slurmd.log": slurm_log(3), "old/README": "text\n"})
    tail = Tail(folder)
    (folder / name).write_text(slurm_log(2))
    tail.look(2)
    assert tail.messages == ["line 0", "line 1", "line 2"]


def test_a_new_log_that_says_the_same_as_another_nodes_is_told(bundle):
    folder = bundle({"n1/slurmd.log": slurm_log(1), "n2/README": "text\n"})
    tail = Tail(folder)
    (folder / "n2/slurmd.log").write_text(slurm_log(1))
    tail.look(2)
    assert tail.messages == ["line 0", "line 0"]


def test_a_record_is_told_with_the_lines_that_follow_it(bundle):
    log = bundle({"slurmd.log": slurm_log(2)}) / "slurmd.log"
    tail = Tail(log)
    append(log, "  and more\n")
    tail.look(2)
    assert tail.messages == ["line 0", "line 1\n  and more"]
    assert tail.investigation.refreshed() is None


def test_a_log_emptied_with_no_copy_is_reported(bundle):
    log = bundle({"slurmd.log": slurm_log(2)}) / "slurmd.log"
    tail = Tail(log)
    tail.look()
    log.write_text(slurm_log(3, 10, "new"))
    tail.look(2)
    assert tail.messages == ["line 0", "line 1", "new 0", "new 1", "new 2"]
    assert "its earlier records are gone" in tail.investigation.warnings[0]


@pytest.mark.parametrize("name", ["slurmd.log", "messages", "slurm-7.out"])
def test_an_extended_index_equals_a_new_one(bundle, monkeypatch, name):
    monkeypatch.setattr(loading, "SMALL_FILE", 2000)
    monkeypatch.setattr(loading, "HEAD_BYTES", 1000)
    rng = random.Random(1)

    def line(number):
        odd = rng.choice(["", "", "", "  more\n", "\n", "stray text\n", "sim[9]: segfault at 8 ip 40 sp 7f error 6\n"])
        head = {
            "slurmd.log": f"[2024-01-02T03:00:{number // 10:02}] {'[7.batch] ' * (number > 200 and number % 2)}",
            "messages": f"Jan  2 03:00:{number // 10:02} n{number // 150 * rng.randrange(3)} app[1]: ",
        }
        return f"{head.get(name, '')}step {number}\n" + odd * (number > 150)

    log = bundle({name: "".join(map(line, range(260)))}) / name
    followed = Investigation([log], Options(follow=True, year=2024))
    for start in range(260, 500, 30):
        append(log, "".join(map(line, range(start, start + 30))))
        with monkeypatch.context() as only_by_extending:
            only_by_extending.delattr(loading.Loader, "_texts")
            followed = followed.refreshed()
        fresh = Investigation([log], Options(year=2024))
        rows = [
            [
                (stream.line(row), stream.text(row), stream.writer(row), stream.instant(row))
                for stream, row in each.rows()
            ]
            for each in (followed, fresh)
        ]
        assert rows[0] == rows[1]
        assert [each.title for each in followed.findings()] == [each.title for each in fresh.findings()]


def test_the_command_prints_as_the_log_grows(bundle):
    log = bundle({"slurmd.log": slurm_log(1)}) / "slurmd.log"
    with subprocess.Popen(
        [*COMMAND, "events", log, "--follow", "--json", "--grep", "line"], stdout=subprocess.PIPE
    ) as process:
        try:
            assert json.loads(process.stdout.readline())["line"] == 1
            append(log, slurm_log(1, 1, "other") + slurm_log(1, 2))
            assert json.loads(process.stdout.readline())["line"] == 3
        finally:
            process.kill()


async def test_the_screen_keeps_to_the_end_or_to_its_row(bundle):
    log = bundle({"slurmctld.log": varied_log(30)}) / "slurmctld.log"
    async with opened(log.parent, follow=True) as tui:
        append(log, varied_log(3, 30, "fresh"))
        await tui.wait_for("33 events")
        assert "fresh 2" in tui.cursor_line
        await tui.press("k", "M")
        log.rename(f"{log}.1")
        log.write_text("[2024-01-02T03:01:00] Time limit exhausted for JobId=1\n")
        await tui.wait_for("New finding: job 1")
        assert "* ▌● fresh 1" in tui.cursor_line
