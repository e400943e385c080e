"""What the command and the screen need of a query. DuckDB is an extra, and is imported only for one."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date, datetime, time
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING

from tracelens.errors import TracelensError
from tracelens.investigation import Investigation
from tracelens.progress import Reporter

if TYPE_CHECKING:
    from tracelens.export.sql.database import Query

MOST_ROWS_SHOWN = 10_000


def query_of(text: str) -> AbstractContextManager[Query]:
    """Raises TracelensError."""
    if not (find_spec("duckdb") and find_spec("nanoarrow")):
        raise TracelensError("sql: it needs DuckDB and nanoarrow; install tracelens with the extra [sql]")
    from tracelens.export.sql.database import checked

    return checked(text)


def plain_value(value: object) -> object:
    """For what JSON has no form of."""
    if isinstance(value, date | time):
        return value.isoformat()
    return float(value) if hasattr(value, "__float__") else str(value)


def cell_of(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(cell_of, value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {cell_of(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, datetime) and value.microsecond:
        return str(value).removesuffix("000")
    return "-" if value is None else str(value)


@dataclass(frozen=True, slots=True)
class Answer:
    query: str
    names: list[str]
    rows: list[tuple[object, ...]]
    is_cut: bool


def answer_to(text: str, investigation: Investigation, report: Reporter) -> Answer | str:
    """Or what is wrong with the query."""
    try:
        with query_of(text) as query:
            query.load(investigation, report)
            with query.cancelled_by(report):
                rows = list(islice(query.rows(), MOST_ROWS_SHOWN + 1))
    except TracelensError as error:
        return str(error)
    return Answer(text, query.names, rows[:MOST_ROWS_SHOWN], len(rows) > MOST_ROWS_SHOWN)
