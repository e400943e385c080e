"""The real command in a real terminal."""

import os
import shlex
import subprocess
import time

import pytest
from helpers import COMMAND, require_program

TRACELENS = shlex.join(COMMAND)


class Tmux:
    def __init__(self, socket):
        self._command = ["tmux", "-u", "-f", os.devnull, "-S", str(socket)]

    def __call__(self, *words):
        return subprocess.check_output([*self._command, *words], text=True, env=os.environ | {"LC_ALL": "C.UTF-8"})

    def start(self, command):
        self("new-session", "-d", "-x", "80", "-y", "24", f"{command}; echo status $?; cat")

    def wait_for(self, text):
        for _ in range(600):
            if text in (screen := self("capture-pane", "-p")):
                return screen
            time.sleep(0.1)
        raise AssertionError(f"{text!r} never appeared on:\n{screen}")


@pytest.fixture
def tmux(tmp_path):
    require_program("tmux")
    socket = tmp_path / "socket"
    terminal = Tmux(socket)
    yield terminal
    # A test that skipped started no server.
    if socket.exists():
        terminal("kill-server")


def test_from_the_first_screen_to_the_source_and_out(tmux, samples):
    demo = shlex.quote(str(samples / "demo"))
    tmux.start(f"{TRACELENS} {demo}/bundle --source {demo}/src")
    assert "CRASH" in tmux.wait_for("Enter stack")
    tmux("send-keys", "Enter")
    tmux.wait_for("▶16")
    tmux("send-keys", "q")
    tmux.wait_for("q quit")
    tmux("send-keys", "q")
    assert "CRASH" not in tmux.wait_for("status 0")


def test_an_error_while_loading_ends_in_one_line(tmux, samples):
    tmux.start(f"{TRACELENS} {shlex.quote(str(samples))} --tz Mars/Base")
    assert "tracelens: --tz: 'Mars/Base'" in tmux.wait_for("status 2")


def test_keys_work_while_the_log_comes_through_a_pipe(tmux, samples):
    tmux.start(f"cat {shlex.quote(str(samples / 'torque-ticket/ticket.txt'))} | {TRACELENS} -")
    tmux.wait_for("6 events")
    tmux("send-keys", "o")
    tmux.wait_for("stdin as given")
    tmux("send-keys", "q")
    tmux.wait_for("q quit")
    tmux("send-keys", "q")
    tmux.wait_for("status 0")


def test_the_editor_opens_at_the_line_and_a_copy_reaches_tmux(tmux, samples, tmp_path):
    editor = tmp_path / "editor"
    editor.write_text('#!/bin/sh\necho "editing $1 ${2##*/}"\nread answer\n')
    editor.chmod(0o755)
    demo = shlex.quote(str(samples / "demo"))
    tmux.start(f"VISUAL={editor} {TRACELENS} {demo}/bundle --source {demo}/src")
    tmux.wait_for("Enter stack")
    tmux("send-keys", "Enter")
    tmux.wait_for("e edit")
    tmux("send-keys", "e")
    tmux.wait_for("editing +16 halo.c")
    tmux("send-keys", "Enter")
    tmux.wait_for("▶16")
    tmux("send-keys", "y")
    tmux.wait_for("Copied")
    assert tmux("show-buffer").endswith("solver/halo.c:16")
