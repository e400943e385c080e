"""The tables hold what the commands print, whichever of their columns a query names."""

import json
import re
import shlex
import threading
from datetime import datetime
from pathlib import Path

import duckdb
import pytest

from tracelens.cli.main import main
from tracelens.export.sql import events, querying
from tracelens.export.sql.tables import TABLES
from tracelens.investigation import Investigation

ROOT = Path(__file__).parent.parent
AWKWARD = {
    "n1/slurmd.log": "".join(
        f"[2024-01-02T10:00:{second:02}] {text}\n"
        for second, text in enumerate(
            ["'); DROP TABLE events; --", "café \x1b[31mred", "error: JobId=7 two\n  lines", "", "x" * 3000, "tail  "]
            * 9
        )
    ).encode()
    + b"[2024-01-02T10:01:00] bad \xff byte\nno stamp\n",
    "it's/messages": "Jan  2 10:00:00 n2 a[5]: one#012two\nJan  2 10:00:01 n3 b: one#345two\n" * 20,
    "dmesg": "[    1.500000] undated\n",
}


@pytest.fixture
def sql(capsys):
    def run(query, path, *options):
        assert main(["sql", query, str(path), "--json", *map(str, options)]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


TIMES = {name for columns in TABLES.values() for name, kind in columns.items() if kind == "TIMESTAMP"}


def in_order(rows, columns):
    def plain(name, value):
        return str(datetime.fromisoformat(value)) if name in TIMES and value else value

    return sorted(json.dumps([plain(name, row[name]) for name in columns], sort_keys=True) for row in rows)


@pytest.mark.parametrize("table", [name for name in TABLES if name != "frames"])
@pytest.mark.parametrize("sample", ["demo/bundle", "gpu-training-hang", "torque-ticket", None])
def test_a_table_has_what_its_command_prints(sql, listing, samples, bundle, monkeypatch, table, sample):
    monkeypatch.setattr(events, "_ROWS_AT_ONCE", 20)
    path = samples / sample if sample else bundle(AWKWARD)
    printed = listing(table, path, *["--templates"] * (table == "events"))
    assert in_order(sql(f"from {table}", path), TABLES[table]) == in_order(printed, TABLES[table])


def test_frames_have_their_own_line_and_their_source(sql, samples):
    query = "select file, line, printed_line, source from frames where dialect = 'gdb' and index = 0"
    (frame,) = sql(query, samples / "demo/bundle", "--source", samples / "demo/src")
    assert "#0 " in (samples / "demo/bundle" / frame["file"]).read_text().splitlines()[frame["line"] - 1]
    assert (frame["printed_line"], frame["source"]) == (16, str(samples / "demo/src/solver/halo.c"))


@pytest.mark.parametrize(
    ("query", "used"),
    [
        ("select count(*) from events", {"events": ["line"]}),
        ("select HOST from Events e where e.message like '%a%'", {"events": ["host", "message"]}),
        ("select state from nodes join events using (host)", {"nodes": ["host", "state"], "events": ["host"]}),
        ("select n from nodes n", {"nodes": list(TABLES["nodes"])}),
        ("select nodes from nodes", {"nodes": list(TABLES["nodes"])}),
        ("select columns('o') from nodes", {"nodes": list(TABLES["nodes"])}),
        ("describe nodes", {"nodes": list(TABLES["nodes"])}),
    ],
)
def test_only_the_columns_that_may_be_used_are_loaded(sql, samples, query, used):
    with querying.query_of(query) as checked:
        assert checked._used == used
    assert sql(query, samples / "demo/bundle")


def test_a_table_may_be_named_in_a_text(sql, samples):
    assert sql("select count(*) as n from query_table('jobs')", samples / "worked-yesterday") == [{"n": 2}]


def test_times_are_timestamps_and_options_select(sql, samples):
    query = (
        "select max(time) - min(time) > interval 1 second as lasts, list(distinct host) as hosts, 'nan'::double as x"
    )
    assert sql(f"{query} from events", samples / "demo/bundle", "--host", "node01") == [
        {"lasts": True, "hosts": ["node01"], "x": None}
    ]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["selec 1"], "syntax error"),
        (["select end from jobs"], 'is written "end"'),
        (["/"], "the query comes before the bundle"),
        (["select nothing from events"], '"nothing" not found'),
        (["from nothing"], "there are events, jobs"),
        (["drop table events"], "one SELECT"),
        (["install httpfs"], "one SELECT"),
        (["select 1; select 2"], "one SELECT"),
        (["from 'http://127.0.0.1:9/a.parquet'"], "httpfs"),
        (["select message::int from events"], "Conversion"),
        (["select 1", "-o", "a.csv"], ".parquet"),
        (["select 1", "-o", "/nowhere/a.parquet"], "/nowhere/a.parquet"),
    ],
)
def test_a_wrong_query_gets_one_line(samples, capsys, words, problem):
    assert main(["sql", *words, str(samples / "demo/bundle")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert problem in line


def test_a_missing_extra_gets_one_line(samples, capsys, monkeypatch):
    monkeypatch.setattr(querying, "find_spec", lambda _: None)
    assert main(["sql", "select 1", str(samples / "demo/bundle")]) == 2
    assert capsys.readouterr().err.endswith("the extra [sql]\n")


def test_a_running_query_can_be_cancelled(samples):
    def report(progress):
        if threading.current_thread() is not threading.main_thread():
            raise InterruptedError

    with pytest.raises(InterruptedError):
        querying.answer_to(
            "select sum(range) from range(100_000_000_000_000)", Investigation([samples / "demo"]), report
        )


def test_the_manuals_way_to_years_of_history(tmp_path, monkeypatch, capsys):
    commands, program, printed = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.S)[-3:]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    (tmp_path / "history").mkdir()
    for command in commands.splitlines()[1:]:
        assert main(shlex.split(command)[1:]) == 0
    exec(program, {"duckdb": duckdb})
    assert capsys.readouterr().out == printed
    assert sorted(path.suffix for path in (tmp_path / "history").iterdir()) == [".parquet"] * 2
