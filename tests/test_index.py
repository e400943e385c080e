"""The columnar index gives what a plain line-by-line reading gives."""

import random
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracelens.bundle.content import MemoryContent
from tracelens.index.batching import index_together
from tracelens.index.building import Scanners, build_index
from tracelens.index.scanner import Scanner
from tracelens.investigation import Investigation
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.patterns import needed_words
from tracelens.timeline import ordering

FORMATS = Catalog().formats
SCANNER = Scanners(Scanner(["needle"]))
STRAY_LINES = ["", "\r", "   ", "\tindented", "some prose", "99/99/24 25:61:61 no time", "Name = value", "...", "é"]


def read_plainly(log_format, lines):
    """(line, micros, writer) per row; micros and writer are None for text that is no record."""
    rows, in_record = [], False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if parsed := log_format.parse(line):
            writer = (parsed[1].host, parsed[1].daemon) if log_format.writer_key else (None, None)
            rows.append((number, parsed[0].micros, writer))
            in_record = True
        elif not (in_record and log_format.continues(line)):
            rows.append((number, None, None))
            in_record = False
    return rows


def read_by_column(log_format, text, block_size):
    index, clock, _ = build_index(MemoryContent(text.encode()), log_format, SCANNER, lambda _: None, block_size)
    return rows_of(index, clock)


def rows_of(index, clock):
    numbers = [0] * len(index) if index.writer_numbers is None else index.writer_numbers
    return [
        (index.line(row), clock.micros(row), index.writers[numbers[row]])
        if index.kinds[row]
        else (index.line(row), None, None)
        for row in range(len(index))
    ]


@st.composite
def with_other_digits(draw, samples):
    line = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(0, 2))):
        position = draw(st.sampled_from([at for at, character in enumerate(line) if character.isdigit()]))
        line = line[:position] + draw(st.sampled_from("0123456789")) + line[position + 1 :]
    return line


@pytest.mark.parametrize("log_format", FORMATS, ids=lambda log_format: log_format.name)
@settings(max_examples=30, derandomize=True, deadline=None)
@given(data=st.data())
def test_columns_equal_a_plain_reading(log_format, data):
    line = with_other_digits(list(log_format.samples)) | st.sampled_from(STRAY_LINES)
    lines = data.draw(st.lists(line, max_size=25)) * 3
    text = "\n".join(lines) + data.draw(st.sampled_from(["", "\n"]))
    assert read_by_column(log_format, text, data.draw(st.sampled_from([900, 1 << 20]))) == read_plainly(
        log_format, lines
    )


def test_a_line_longer_than_a_block_is_one_row():
    slurm = next(log_format for log_format in FORMATS if log_format.name == "slurm")
    stamp = "[2024-01-02T03:04:05] "
    text = f"{stamp}one\n{stamp}{'x' * 78}{stamp * 30}\n{stamp}three"
    assert [line for line, _, _ in read_by_column(slurm, text, 100)] == [1, 2, 3]


def test_triggers_are_found_in_every_block():
    text = b"hay\n" * 100 + b"a needle\n" + b"hay\n" * 100 + b"needle"
    index, _, hits = build_index(MemoryContent(text), None, SCANNER, lambda _: None, 64)
    assert index.rows_at(hits.offsets).tolist() == [100, 201]


@pytest.mark.parametrize("log_format", FORMATS, ids=lambda log_format: log_format.name)
@settings(max_examples=15, derandomize=True, deadline=None)
@given(data=st.data())
def test_small_logs_indexed_together_equal_a_plain_reading(log_format, data):
    line = with_other_digits(list(log_format.samples))
    logs = data.draw(st.lists(st.lists(line | line | st.sampled_from(STRAY_LINES), min_size=1, max_size=4), max_size=8))
    logs.append([next(iter(log_format.samples))] * 9)
    indexed = index_together(["".join(f"{line}\n" for line in log).encode() for log in logs], log_format, SCANNER)
    assert indexed[-1]
    for log, result in zip(logs, indexed, strict=True):
        assert result is None or rows_of(result.columns, result.clock) == read_plainly(log_format, log)


def test_large_blocks_with_many_writers_equal_a_plain_reading():
    syslog, rng = next(log_format for log_format in FORMATS if log_format.name == "syslog"), random.Random(3)
    names = [f"n{number}{'.a-long-domain.example.org' * (number % 7 == 0)}" for number in range(400)]
    lines = [
        f"Jan {1 + n // 900:2} {n // 40 % 24:02}:{n % 60:02}:07 {rng.choice(names)} {rng.choice('abc')}[{n}]: text"
        for n in range(12_000)
    ]
    lines[7000:7000] = STRAY_LINES
    assert read_by_column(syslog, "\n".join(lines), 100_000) == read_plainly(syslog, lines)


@pytest.mark.parametrize("seed", range(8))
def test_merging_by_windows_equals_one_stable_sort(bundle, monkeypatch, seed):
    monkeypatch.setattr(ordering, "_WINDOW_ROWS", 64)
    monkeypatch.setattr(ordering, "_ROWS_OF_A_STREAM", 1)
    rng, files = random.Random(seed), {}
    for number in range(5):
        seconds = [rng.randrange(rng.choice([5, 3000, 10**9])) for _ in range(rng.randrange(1, 400))]
        # Only a log of several hosts is ordered by its stamps alone.
        stamps = (
            datetime(1995, 1, 1) + timedelta(seconds=second) for second in (seconds if number % 2 else sorted(seconds))
        )
        files[f"log{number}"] = "".join(
            f"{at:%FT%T}Z n{n % 2 * (number % 2)} app: text\n" for n, at in enumerate(stamps)
        )
    events = [(event.time.micros, event.file, event.line) for event in Investigation([bundle(files)]).events()]
    assert events == sorted(events)
    assert len(events) == sum(text.count("\n") for text in files.values())


def test_every_match_of_a_trigger_holds_one_of_its_words():
    catalog = Catalog()
    for signature in catalog.signatures:
        for sample in signature.samples:
            assert signature in catalog.signatures_triggered(sample.text), signature.id
    assert needed_words(r"ab?cd(?:xyz|w)\.e|[q|]+ \d\(r") == ("cd", "(r")
