"""The command `sql`."""

import json
import math
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from tracelens.cli.commands import refuse_to_follow, warn
from tracelens.cli.json_lines import safe
from tracelens.cli.opening import open_investigation
from tracelens.cli.output import write_lines
from tracelens.cli.progress_bar import ProgressBar
from tracelens.errors import TracelensError
from tracelens.export.sql.querying import cell_of, plain_value, query_of
from tracelens.options import Options

_encode = json.JSONEncoder(ensure_ascii=False, default=plain_value).encode


def _for_json(value: object) -> object:
    """It has no NaN and no infinity, and its keys are texts."""
    if isinstance(value, dict):
        return {str(key): _for_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def run_query(text: str, bundles: Sequence[Path], options: Options, as_json: bool, output: Path | None) -> None:
    refuse_to_follow(options, "a query")
    if output and (as_json or output.suffix != ".parquet"):
        raise TracelensError(f"-o: {'--json prints the result' if as_json else 'the name must end in .parquet'}")
    with query_of(text) as query, closing(ProgressBar()) as bar:
        investigation = open_investigation(bundles, options, bar)
        query.load(investigation, bar)
        warn(investigation, set(), bar)
        bar.close()
        if output:
            query.write_parquet(output)
        elif as_json:
            rows = (dict(zip(query.names, map(_for_json, row), strict=True)) for row in query.rows())
            write_lines(map(safe, map(_encode, rows)), as_utf8=True)
        else:
            from tracelens.cli.tables import result_lines  # it brings the screens' views with it

            write_lines(result_lines(query.names, ([*map(cell_of, row)] for row in query.rows())))
