"""A batch says of each row what the plain reading of that row says."""

import random
import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tracelens.cli.json_lines import json_blocks, json_lines
from tracelens.investigation import Investigation
from tracelens.options import Options
from tracelens.parsers.catalog import Catalog
from tracelens.records.batch import Batch

CATALOG = Catalog()
LINES = [
    *(line for log_format in CATALOG.formats for line in log_format.samples),
    *(sample.text for each in CATALOG.signatures for sample in each.samples),
]
ODD_MESSAGES = [
    "debug2: job 007.010 and job 7.10 (pid 5)",
    'error: "JobId=43" left\tStepId=43.0 \\ for Job 44(45)',
    "matched job (12.3.0) and Job 0.0",
    "café \x1b[31mred\x1b[0m #012 next\x7f",
    "(D_ALWAYS:2) /job_77/step_0",
    "[2023-06-30T10:00:00] [43.batch] error: inner stamp",
    "goes on\n    below\n",
    "ends as on Windows\r",
]
FORMATS = [each for each in CATALOG.formats if each.samples]


def other_digits(line, log_format, rng):
    """Mostly after the stamp, so that it stays a record."""
    start = 0 if rng.random() < 0.2 else log_format.match_stamp(line + "\n")[0].end()
    return line[:start] + re.sub(r"\d", lambda digit: rng.choice([digit[0], *"00123456789"]), line[start:])


def assert_alike(investigation, rng):
    for stream in investigation.corpus.streams:
        some = sorted(rng.sample(range(len(stream)), len(stream) * 2 // 3))
        for rows in (list(range(len(stream))), some):
            batch = Batch(stream, np.array(rows, np.int64))
            assert batch.events() == list(map(stream.event, rows))
            assert batch.texts == list(map(stream.text, rows))
            assert batch.messages == list(map(stream.message, rows))
            assert batch.steps == [parsed and parsed[1].step for parsed in map(stream.record, rows)]
            assert batch.times.instants == list(map(stream.instant, rows))
            assert batch.times.moments([0] * len(rows)) == list(map(stream.moment, rows))
    plain = filter(None, (stream.event(number) for stream, number in investigation.rows()))
    assert "\n".join(json_blocks("events", investigation, ())) == "\n".join(json_lines("events", investigation, plain))


@pytest.mark.parametrize("log_format", FORMATS, ids=lambda each: each.name)
@settings(max_examples=3, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(), count=st.integers(1, 10))
def test_records_that_differ_in_their_digits(log_format, seed, count, bundle):
    rng = random.Random(seed)
    own = [line for line in LINES if log_format.match_stamp(line + "\n")]
    own += [f"{sample} {message}" for sample in log_format.samples for message in ODD_MESSAGES]
    headers = [sample.removesuffix(log_format.parse(sample)[1].message) for sample in log_format.samples]
    own += [line for header in headers for each in ODD_MESSAGES if log_format.match_stamp(line := header + each)]
    lines = [other_digits(line, log_format, rng) for line in rng.choices(own, k=count) for _ in range(30)]
    # The head decides whether a file is repaired, and these lines are to be read as they lie.
    head = next(iter(log_format.samples))
    lines = [head] * 20 + rng.sample([*lines, "a stray line"], len(lines))
    options = Options(formats=(("*", log_format.name),), cache=False)
    assert_alike(Investigation([bundle({"n1/log": "\n".join(lines) + "\n"})], options), rng)


@pytest.mark.parametrize("zones", [(), ("Europe/Berlin",)])
@pytest.mark.parametrize("start", [datetime(2023, 3, 25, 22), datetime(2023, 10, 28, 22)])
def test_times_across_a_change_of_clocks_and_pids_from_banners(start, zones, bundle):
    lines = []
    for number in range(600):
        at = start + timedelta(minutes=number)
        shown = at + timedelta(hours=0 if number < 300 else 1 if start.month == 3 else -1)
        lines.append(f"{shown:%m/%d/%y %T} " + (f"** PID = {number + 9}" if number % 97 == 5 else f"tick {number}"))
        if number == 100:
            epoch = int((at - datetime(1970, 1, 1, 2)).total_seconds())
            lines += [f"Stack dump for process 9 at timestamp {epoch} (1 frames)", "condor_schedd(main+0x1)[0x401000]"]
    investigation = Investigation([bundle({"n1/SchedLog": "\n".join(lines) + "\n"})], Options(zones=zones))
    assert len({event.pid for event in investigation.events()}) > 5
    assert any(event.time.utc_offset is not None for event in investigation.events())
    assert_alike(investigation, random.Random(1))


def test_alike_records_are_not_parsed_one_by_one(bundle, monkeypatch):
    text = "".join(f"[2023-06-30T10:00:00] _job_complete: JobId={job} done\n" for job in range(1000, 3000))
    investigation, parsed, read = Investigation([bundle({"slurmctld.log": text})]), [], Catalog.read
    monkeypatch.setattr(Catalog, "read", lambda *arguments: parsed.append(1) or read(*arguments))
    assert [event.jobs for event in investigation.events()] == [(str(job),) for job in range(1000, 3000)]
    assert len(parsed) < 20
