"""What is made from the parsers, signatures and bindings: the man page, the completions and the generated pages."""

import dataclasses
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, require_program
from test_terminal import tmux  # noqa: F401 - a fixture

from tracelens import values
from tracelens.cli.arguments import COMMANDS, options_of_command

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("keys.md", [sys.executable, ROOT / "scripts/key_table.py"]),
        ("recognised.md", [sys.executable, ROOT / "scripts/recognised.py"]),
        ("tracelens.1", [*COMMAND, "--man"]),
    ],
)
def test_the_generated_docs_are_current(name, command):
    assert (ROOT / "docs" / name).read_text() == subprocess.check_output(command, encoding="utf-8"), "run `make docs`"


def test_man_shows_every_option_without_a_warning():
    require_program("man")
    environment = os.environ | {"MANWIDTH": "200", "LC_ALL": "C"}
    shown = subprocess.run(
        ["man", "--warnings", "-l", ROOT / "docs/tracelens.1"], capture_output=True, text=True, env=environment
    )
    names = {
        name for command in (None, *COMMANDS) for each in options_of_command(command) for name in each.option_strings
    }
    assert (names - set(re.findall(r"-[\w-]+", shown.stdout)), shown.stderr) == (set(), "")


@pytest.mark.parametrize(
    ("command", "classes"),
    [
        ("findings", [values.Finding, values.Evidence, values.Effect, values.Culprit]),
        ("jobs", [values.Job]),
        ("nodes", [values.Node]),
        ("events", [values.Event]),
        ("stacks", [values.Stack, values.Frame, values.InlinedCall]),
        ("signals", [values.Signal]),
        ("info", [values.FileInfo]),
        ("messages", [values.Message]),
    ],
)
def test_every_json_key_is_explained(command, classes):
    section = (ROOT / "docs/json.md").read_text().split(f"\n## {command}\n")[1].split("\n## ")[0]
    first_columns = " ".join(re.findall(r"(?m)^\| ([^|]*) \|", section))
    keys = {field.name for each in classes for field in dataclasses.fields(each)}
    assert keys - set(re.findall(r"`(\w+)`", first_columns)) == set()


def test_links_in_the_docs_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text()) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ], (page, anchor)


@pytest.mark.parametrize(("shell", "start"), [("bash", "bash --norc"), ("zsh", "zsh -f")])
def test_completion_in_a_real_shell(tmux, tmp_path, shell, start):  # noqa: F811
    require_program(shell)
    (tmp_path / "somewhere").mkdir()
    (tmp_path / "completion").write_bytes(subprocess.check_output([*COMMAND, "--completion", shell]))
    tmux.start(f"cd {shlex.quote(str(tmp_path))} && HOME=$PWD {start}")
    tmux("send-keys", "autoload -U compinit && compinit -u; source ./completion; echo $((6 * 7))", "Enter")
    tmux.wait_for("42")
    for typed, completed in [
        ("tracelens fin", "tracelens findings"),
        ("tracelens some", "tracelens somewhere/"),
        ("tracelens collect --dr", "collect --dry-run"),
        ("tracelens stacks x --tr", "x --tree"),
        ("tracelens events x --source so", "--source somewhere/"),
        ("tracelens x --mo", "x --mouse"),
    ]:
        tmux("send-keys", "C-u", typed, "Tab")
        tmux.wait_for(completed)


@pytest.mark.parametrize("page", ["messages.md", "statements.md", "sql.md"])
def test_the_examples_print_what_the_manual_shows(page):
    examples = re.findall(r"```console\n\$ tracelens (.*?)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert examples
    for command, shown in examples:
        printed = subprocess.check_output([*COMMAND, *shlex.split(command)], cwd=ROOT, encoding="utf-8")
        assert re.match(".*".join(map(re.escape, shown.split("…\n"))), printed, re.S), printed
