"""Runs one query: loads the columns that it names, and gives its result."""

import json
import os
import re
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from tracelens.errors import TracelensError, cause_of
from tracelens.export.sql.events import event_feeds
from tracelens.export.sql.feeds import Feed
from tracelens.export.sql.tables import TABLES, json_rows
from tracelens.investigation import Investigation
from tracelens.progress import Progress, Reporter, thread_count

# Past this, DuckDB keeps its data in a private folder under $TMPDIR.
MEMORY_LIMIT = "1GB"
_ROWS_AT_ONCE = 20_000
_LOOK_SECONDS = 0.1
_SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": MEMORY_LIMIT,
}


def _one_line(message: str) -> TracelensError:
    words = " ".join(re.split(r"\n+LINE \d+:|\nPlease try installing|\nPossible solutions", message)[0].split())
    return TracelensError("sql: " + re.sub(r"^(?:Binder|Catalog|Parser|Invalid Input) Error: ", "", words)[:400])


def _hint(text: str, problem: str) -> str:
    if os.path.exists(text):
        return "; the query comes before the bundle"
    return '; the column is written "end", with the quotes' if problem.lower().endswith('near "end"') else ""


def _nodes(tree: object) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


def _used_in(statement: object) -> dict[str, list[str]]:
    """The columns of each table that a parsed query may read. It errs on the side of more."""
    nodes = list(_nodes(statement))
    if any(str(node.get("function_name")).lower() in ("query", "query_table") for node in nodes):
        return {table: list(columns) for table, columns in TABLES.items()}  # they name theirs in a text
    named = {name.lower() for node in nodes for name in (*node.get("column_names", ()), *node.get("using_columns", ()))}
    tables = [node for node in nodes if str(node.get("table_name")).lower() in TABLES]
    # A table's own name or alias stands for its whole row.
    alone = {node["column_names"][0].lower() for node in nodes if len(node.get("column_names", ())) == 1}
    takes_all = any(
        node.get("class") in ("STAR", "POSITIONAL_REFERENCE") or node.get("ref_type") == "NATURAL" for node in nodes
    )
    takes_all |= any(node.get("column_name_alias") or node.get("alias", "").lower() in alone for node in tables)
    used = {}
    for table in (node["table_name"].lower() for node in tables):
        is_whole = takes_all or (table in alone and not any(table in columns for columns in TABLES.values()))
        used[table] = [name for name in TABLES[table] if is_whole or name in named] or [*TABLES[table]][1:2]
    return used


def _without_twins(names: list[str]) -> Iterator[str]:
    """A join may give two columns one name."""
    for at, name in enumerate(names):
        yield f"{name}_{earlier}" if (earlier := names[:at].count(name)) else name


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Query:
    """Making one checks the query, so that a wrong one is told before the bundle is read."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, text: str) -> None:
        self._connection, self._text = connection, text
        (written,) = connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [text]).fetchall()[0]
        parsed = json.loads(written)
        if parsed["error"] and parsed["error_type"] == "parser":
            raise _one_line(parsed["error_message"] + _hint(text, parsed["error_message"]))
        if parsed["error"] or len(parsed["statements"]) != 1:
            raise TracelensError("sql: give one SELECT, DESCRIBE or SUMMARIZE")
        self._used = _used_in(parsed["statements"])
        for table, columns in TABLES.items():
            self._create(table, columns)
        try:
            result = connection.sql(text)
        except duckdb.CatalogException as error:
            if missing := re.match(r"Catalog Error: Table with name (\S+) does not exist", str(error)):
                raise TracelensError(f"sql: no table is called {missing[1]}; there are {', '.join(TABLES)}") from error
            raise
        self._types, self.names = list(map(str, result.types)), list(_without_twins(result.columns))

    def _create(self, table: str, columns: Collection[str]) -> None:
        declared = ", ".join(f"{_quoted(name)} {TABLES[table][name]}" for name in columns)
        self._connection.execute(f"CREATE OR REPLACE TABLE {table} ({declared})")

    def _insert(self, table: str, feed: Feed, source: str = "feed") -> None:
        self._connection.register("feed", feed.stream())
        values = ", ".join(feed.expressions[name] for name in self._used[table])
        self._connection.execute(f"INSERT INTO {table} SELECT {values} FROM {source}", feed.bound)
        self._connection.unregister("feed")

    def load(self, investigation: Investigation, report: Reporter) -> None:
        for table, columns in self._used.items():
            self._create(table, columns)
            if table == "events":
                for feed in event_feeds(investigation, columns, report):
                    self._insert(table, feed)
                continue
            rows, shape = (
                json_rows(table, columns, investigation, report),
                {name: TABLES[table][name] for name in columns},
            )
            while some := list(islice(rows, _ROWS_AT_ONCE)):
                report(Progress(f"Reading the {table}"))
                feed = Feed(len(some), {name: f"own.{_quoted(name)}" for name in columns})
                feed.add_texts("written", some)
                self._insert(table, feed, f"(SELECT from_json(written, '{json.dumps(shape)}') AS own FROM feed)")

    @contextmanager
    def cancelled_by(self, report: Reporter) -> Iterator[None]:
        """DuckDB is interrupted as soon as reporting raises, and that is then raised here."""
        is_over, raised = threading.Event(), list[BaseException]()

        def watch() -> None:
            try:
                while not is_over.wait(_LOOK_SECONDS):
                    report(Progress("Running the query"))
            except Exception as error:
                raised.append(error)
                self._connection.interrupt()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        except duckdb.InterruptException:
            raise (raised or [KeyboardInterrupt()])[0] from None
        finally:
            is_over.set()
            watcher.join()

    def rows(self) -> Iterator[tuple[Any, ...]]:
        # Python's form of a time with a zone would need another package.
        values = (f"#{number}" + "::VARCHAR" * ("TIME ZONE" in kind) for number, kind in enumerate(self._types, 1))
        result = self._connection.execute(f"SELECT {', '.join(values)} FROM query(?)", [self._text])
        while some := result.fetchmany(_ROWS_AT_ONCE):
            yield from some

    def write_parquet(self, path: Path) -> None:
        """An older file is replaced only by a whole one."""
        try:
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
                self._connection.sql(self._text).write_parquet(part := os.path.abspath(f"{folder}/part.parquet"))
                os.replace(part, path)
        except OSError as error:
            raise TracelensError(f"{path}: {cause_of(error)}") from error


@contextmanager
def checked(text: str) -> Iterator[Query]:
    """Whatever DuckDB raises meanwhile becomes a TracelensError of one line."""
    try:
        with tempfile.TemporaryDirectory(prefix="tracelens-") as folder:
            settings: dict[str, Any] = {**_SETTINGS, "threads": thread_count(), "temp_directory": folder}
            with closing(duckdb.connect(config=settings)) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield Query(connection, text.encode(errors="replace").decode())
    except duckdb.Error as error:
        raise _one_line(str(error)) from error
