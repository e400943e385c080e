"""Fuzzes the whole reading path with atheris: `make fuzz`. Turn what it finds into a test."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tracelens"]):
    from tracelens.cli.json_lines import BY_THE_BLOCK, json_blocks, json_lines
    from tracelens.cli.listings import LISTINGS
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
        for command, listing in LISTINGS.items():
            as_json = json_blocks if command in BY_THE_BLOCK else json_lines
            for line in as_json(command, investigation, listing(investigation)):
                line.encode()
        timeline_view = investigation.timeline_view()
        for row in list(timeline_view.timeline)[:8]:
            timeline_view.row_view(row)
            investigation.chain(row)


if __name__ == "__main__":
    atheris.Setup(sys.argv, read_everything)
    atheris.Fuzz()
