"""Runs this machine's own commands, with no shell, and keeps what went wrong with each."""

import os
import shutil
import subprocess

from tracelens.errors import cause_of


class Commands:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._answers: dict[tuple[str, ...], str] = {}
        self._hanging: set[str] = set()
        self.asked: dict[str, None] = {}
        self.problems: dict[str, str] = {}  # the first of each program

    def ask(self, *words: str) -> str:
        """What it printed, or nothing if it is missing, slow or failing. It is run only once."""
        if words not in self._answers:
            self._answers[words] = self.run(*words)
        return self._answers[words]

    def attempt(self, *words: str) -> str:
        """For options that not every version has, so that a refusal is no problem."""
        before = dict(self.problems)
        answer = self.ask(*words)
        if words[0] not in self._hanging:
            self.problems = before
        return answer

    def run(self, *words: str) -> str:
        program = words[0]
        if program in self._hanging or not shutil.which(program):
            return ""
        self.asked[program] = None
        try:
            done = subprocess.run(
                words,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=self._seconds,
                env=os.environ | {"LC_ALL": "C", "SLURM_TIME_FORMAT": "standard"},
            )
        except subprocess.TimeoutExpired:
            self._hanging.add(program)
            self.problems[program] = f"it did not finish within {self._seconds:g} s"
            return ""
        except OSError as error:
            self.problems.setdefault(program, cause_of(error))
            return ""
        if done.returncode:
            complaint = done.stderr.strip().partition("\n")[0][:300]
            self.problems.setdefault(program, complaint or f"it ended with status {done.returncode}")
            return ""
        return done.stdout
