import subprocess
import sys

import pytest
from helpers import COMMAND

from tracelens import __version__
from tracelens.cli.arguments import COMMANDS
from tracelens.cli.main import main
from tracelens.diagnosis import observing
from tracelens.diagnosis.analysis import Analysis


def test_version():
    assert subprocess.check_output([*COMMAND, "--version"], text=True) == f"tracelens {__version__}\n"


def test_help_names_every_command():
    text = subprocess.check_output([*COMMAND, "--help"], text=True)
    assert all(command in text for command in COMMANDS)


def test_without_a_terminal_the_findings_are_printed(capsys, samples):
    assert main([str(samples / "demo/bundle")]) == 0
    assert capsys.readouterr().out.startswith("CRASH  heat")


@pytest.mark.parametrize(
    ("command", "expected"),
    [("events", "Allocate JobId=2"), ("stacks", "> #1  pack_row"), ("signals", "SIGSEGV"), ("info", "slurmctld")],
)
def test_tables(capsys, samples, command, expected):
    assert main([command, str(samples / "demo/bundle")]) == 0
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["events", "no/such/bundle"], "no/such/bundle: No such file or directory"),
        (["report", "."], "-o"),
        (["events", ".", "--since", "soon"], "--since: 'soon'"),
        (["events", ".", "--grep", "("], "'(' is not a regular expression"),
        (["events", ".", "--host", "n[1-"], "--host: 'n[1-'"),
        (["events", ".", "--tz", "Mars/Base"], "--tz: 'Mars/Base'"),
        (["events", ".", "--format", "*=nope"], "--format: no format is called 'nope'"),
        (["events", ".", "--year", "24"], "--year"),
        (["stacks", ".", "--source", "nowhere"], "--source: nowhere is not a folder"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(capsys, monkeypatch, tmp_path, words, expected):
    monkeypatch.chdir(tmp_path)
    assert main(words) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert expected in line


def test_a_closed_pipe_gets_no_traceback(bundle):
    root = bundle({"slurmd.log": "[2024-01-02T03:04:05] a line of some length\n" * 20_000})
    with subprocess.Popen([*COMMAND, "events", root], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_log_text_cannot_drive_the_terminal(capsys, bundle, options):
    root = bundle({"slurmd\x1b[2J.log": "[2024-01-02T03:04:05] \x1b]0;title\x07 \x9b2J\n"})
    for command in ("events", "info"):
        assert main([command, str(root), *options]) == 0
        assert not set(capsys.readouterr().out) & set("\x1b\x07\x9b")


def test_the_commands_do_not_import_textual(samples):
    script = "import sys; from tracelens.cli.main import main; main(sys.argv[1:]); print('textual' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script, "stacks", samples / "demo/bundle"], text=True)
    assert output.splitlines()[-1] == "False"


def test_trouble_far_outside_since_and_until_is_not_parsed(listing, monkeypatch):
    log = "".join(f"[2024-01-{day:02}T03:00:00] Time limit exhausted for JobId={day}\n" for day in range(1, 29))
    parsed, match = [], observing.matches_in_row
    monkeypatch.setattr(observing, "matches_in_row", lambda *given: parsed.append(given[2]) or match(*given))
    monkeypatch.setattr(Analysis, "skews", [])
    (finding,) = listing("findings", {"slurmctld.log": log}, "--since", "2024-01-09", "--until", "2024-01-09")
    assert (finding["job"], parsed) == ("9", [8])


@pytest.mark.parametrize(
    ("files", "expected"), [({}, "The bundle holds no text."), ({"app.log": "02|01 ok\n"}, "Nothing was read as a log")]
)
def test_what_was_not_understood_does_not_pass_for_healthy(capsys, bundle, files, expected):
    assert main(["findings", str(bundle(files))]) == 0
    assert expected in capsys.readouterr().out


def test_a_zone_west_of_greenwich_is_no_option(listing):
    assert listing("events", "[2024-01-02T03:04:05] error: slurm\n", "--tz", "-05:00")[0]["utc_offset"] == "-05:00"


def test_a_mistyped_command_gets_a_hint(capsys, samples):
    assert main(["finding", str(samples)]) == 2
    assert "did you mean findings?" in capsys.readouterr().err
