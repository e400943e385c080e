"""Fuzzes the whole reading path with atheris: `make fuzz`. Turn what it finds into a test."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tracelens"]):
    from tracelens.cli.arguments import COMMANDS
    from tracelens.cli.objects import json_lines
    from tracelens.errors import TracelensError
    from tracelens.investigation import Investigation


def read_everything(data):
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        try:
            investigation = Investigation([Path(file.name)])
        except TracelensError:
            return
        for command in COMMANDS:
            for line in json_lines(command, investigation):
                line.encode()
        timeline_view = investigation.timeline_view()
        for row in list(timeline_view.timeline)[:8]:
            timeline_view.row_view(row)
            investigation.chain(row)


if __name__ == "__main__":
    atheris.Setup(sys.argv, read_everything)
    atheris.Fuzz()
