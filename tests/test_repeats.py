"""Trouble that repeats is read once. Each shortcut must give what reading every copy gives."""

import json
import random
import re
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from tracelens.diagnosis import stack_reading
from tracelens.diagnosis.alike_records import AlikeRecords
from tracelens.diagnosis.observing import observe, observe_rows
from tracelens.diagnosis.stack_models import Model
from tracelens.index import matching
from tracelens.index.stream import Row
from tracelens.investigation import Investigation
from tracelens.options import Options
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.patterns import with_any_digits
from tracelens.parsers.recover import alike
from tracelens.parsers.signatures import Signature

START = datetime(2024, 1, 2)
TRACES = sorted((Path(__file__).parent / "clean").iterdir())
CATALOG = Catalog()


def at(second, time_format="[%Y-%m-%dT%H:%M:%S]"):
    return (START + timedelta(seconds=second)).strftime(time_format)


def counting(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or original(*given))
    return calls


def with_other_numbers(text, rng):
    """Addresses and numbers of four or five digits change in every copy, and a short number in some."""
    new = {}

    def other(found):
        if found[0].startswith("0x"):
            return found[0][:-6] + f"{rng.getrandbits(24):06x}"
        if len(found[0]) < 4 and rng.random() > 0.002:
            return found[0]
        return new.setdefault(found[0], str(rng.randrange(10 ** (len(found[0]) - 1), 10 ** len(found[0]))))

    return re.sub(r"0x[0-9a-f]{10,}|(?<![\w./:-])\d{1,5}(?![\w./:-])", other, text)


def crash(run, signal=8, function="_ZN9Scheduler7timeoutEi"):
    pid, second = 3000 + run, run * 20
    return (
        f"{at(second, '%m/%d/%y %H:%M:%S')} ** condor_schedd (CONDOR_SCHEDD) STARTING UP\n"
        f"{at(second, '%m/%d/%y %H:%M:%S')} ** PID = {pid}\n"
        f"Caught signal {signal}: si_code=1, si_pid=0, si_uid=0, si_addr=0x0\n"
        f"Stack dump for process {pid} at timestamp {1704153602 + second} (2 frames)\n"
        f"condor_schedd({function}+0x11a)[0x7f{run * 7919:010x}]\n"
        f"condor_schedd(main+0x1b2)[0x7f{run * 7919 + 90:010x}]\n"
    )


def answers(listing, path):
    return [listing(command, path, "--no-cache") for command in ("findings", "stacks", "signals", "jobs")]


def test_a_crash_loop_is_parsed_a_few_times_and_its_odd_dumps_stay_odd(listing, bundle, monkeypatch):
    odd = {200: {"signal": 4}, 300: {"function": "_ZN9Scheduler7cleanupEi"}}
    path = bundle({"n1/SchedLog": "".join(crash(run, **odd.get(run, {})) for run in range(400))})
    parsed = counting(monkeypatch, stack_reading, "_passages")
    assert [finding["count"] for finding in listing("findings", path)] == [400]
    assert len(parsed) < 60
    quick = answers(listing, path)
    assert [stack["pid"] for stack in quick[1]] == list(range(3000, 3400))
    assert (quick[1][200]["signal"], quick[1][300]["frames"][0]["function"]) == ("SIGILL", "Scheduler::cleanup")
    monkeypatch.setattr(Model, "values_in", lambda *_: None)
    assert answers(listing, path) == quick


@pytest.mark.parametrize("trace", TRACES, ids=lambda path: path.name)
@pytest.mark.parametrize("in_one_file", [True, False])
def test_copies_of_any_trace(listing, bundle, monkeypatch, trace, in_one_file):
    rng = random.Random(1)
    copies = [with_other_numbers(trace.read_text(), rng) for _ in range(36 if in_one_file else 12)]
    files = {f"slurm-7_{task}.out": copy for task, copy in enumerate(copies)}
    path = bundle({"slurm-7.out": "".join(f"step\nstep\nstep\n{copy}" for copy in copies)} if in_one_file else files)
    quick = answers(listing, path)[:2]
    monkeypatch.setattr(stack_reading.Symbolizer, "has_binaries", True)
    monkeypatch.setattr(alike, "_LARGEST", 0)
    assert [listing(command, path, "--no-cache") for command in ("findings", "stacks")] == quick


TRACEBACK = """Traceback (most recent call last):
  File "a.py", line 3, in <module>
    f()
  File "a.py", line 2, in f
    raise ValueError("bad")
ValueError: bad
"""
FOAM = """#0  Foam::error::printStack(Foam::Ostream&) at ??:?
#1  Foam::sigFpe::sigHandler(int) at ??:?
#%d  ? at ??:?
#%d  main at a.C:71
"""
ASAN = """==%d==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000014 at pc 0x556775a20396
READ of size 4 at 0x602000000014 thread T0
    #0 0x556775afd395 in at /build/grid.cpp:2
    #1 0x556775ae6292 in main /build/grid.cpp:3

0x602000000014 is located 4 bytes inside of 16-byte region [0x602000000010,0x602000000020)
freed by thread T0 here:
    #0 0x556775ac73d5 in drop /build/grid.cpp:2
    #1 0x556775add27a in main /build/grid.cpp:3

"""


def labelled(label, text=TRACEBACK):
    return "".join(f"{label}: {line}" for line in text.splitlines(keepends=True))


@pytest.mark.parametrize(
    "outputs",
    [
        pytest.param([labelled(rank) for rank in ("01", "02", "13", "00")], id="padded ranks"),
        pytest.param([labelled(rank) for rank in "12a"], id="a letter for a rank"),
        pytest.param([ASAN % 4001, ASAN % 4002, ASAN.replace("%d", "0000")], id="zeros for a pid"),
        pytest.param([FOAM % numbers for numbers in ((2, 0), (9, 3), (2, 3))], id="damaged frame numbers"),
        pytest.param(["".join(labelled(rank, ASAN % (4000 + rank)) for rank in range(10, 40))], id="runs of frames"),
    ],
)
def test_what_looks_like_a_copy_is_read_as_it_is_alone(listing, bundle, monkeypatch, outputs):
    path = bundle({f"slurm-{job}.out": output for job, output in enumerate(outputs, 1)})
    quick = answers(listing, path)
    monkeypatch.setattr(stack_reading.Symbolizer, "has_binaries", True)
    assert quick[1]
    assert answers(listing, path) == quick


def test_records_with_other_numbers_are_observed_as_each_is_alone(bundle, monkeypatch):
    rng, copied, copy = random.Random(1), [], AlikeRecords.copy
    monkeypatch.setattr(AlikeRecords, "copy", lambda *given: copied.append(seen := copy(*given)) or seen)
    samples = [(each, sample.text) for each in CATALOG.signatures for sample in each.samples if "\n" not in sample.text]
    for signature, text in samples[::3]:
        fits = CATALOG.fits(text)
        log_format = fits[0].format if fits else next(each for each in CATALOG.formats if each.name == "syslog")
        line = text if fits else f"Jan  2 03:04:05 n1 app[812]: {text}"
        start = log_format.match_stamp(line + "\n")[0].end()

        def other(found):
            return "".join(rng.choices("0123456789", k=len(found[0]))) if rng.random() < 0.3 else found[0]

        lines = [line[:start] + re.sub(r"\d+", other, line[start:]) for _ in range(24)]
        options = Options(formats=(("*", log_format.name),), cache=False)
        corpus = Investigation([bundle({"n1/log": "\n".join([line, *lines, ""])})], options).corpus
        for stream in corpus.streams:
            together = observe_rows(corpus, stream, range(len(stream)), signature)
            alone = [seen for row in range(len(stream)) for seen in observe(corpus, Row(stream, row), [signature])]
            assert list(map(repr, together)) == list(map(repr, alone)), signature.id
    assert sum(map(bool, copied)) > 1000


def test_a_line_is_searched_again_where_other_digits_could_match_elsewhere():
    signature = Signature(id="a", trigger="code [1-9]", pattern=r"code (?P<code>[1-9])", samples=[], near_misses=[])

    def codes(text):
        shape = re.sub(r"\d", "0", text).encode()
        return [
            match.values["code"] for match in matching.matches_by_shape(signature, text, shape, len(text) + 1, None)
        ]

    assert list(map(codes, ["code 0", "code 3", "code 0, code 1", "code 2, code 1"])) == [[], ["3"], ["1"], ["2", "1"]]
    assert with_any_digits(r"a{2}[1-9]\x41(?P<x1>[0-9a-f])0") == r"a{2}(?:[1-9]|\d)\x41(?P<x1>[0-9a-f])\d"


def test_each_of_many_killed_processes_gets_the_job_that_started_it(listing):
    lines = []
    for number in range(300):
        header, pid = f"{at(number * 600, '%b %e %H:%M:%S')} n{number % 2}", 4000 + number // 2
        lines.append(f"{header} slurmstepd[9]: [{100 + number}.0] task 0 ({pid}) started 2024-01-02T00:00:00\n")
        lines.append(f"{header} kernel: Out of memory: Killed process {pid} (sim) anon-rss:1kB\n")
    (finding,) = listing("findings", {"messages": "".join(lines)})
    assert finding["jobs"] == [str(100 + number) for number in range(300)]


def test_the_journals_fields_are_indexed_as_each_entry_is_parsed(bundle):
    rng, lines = random.Random(1), []
    for number in range(400):
        entry = {
            "__REALTIME_TIMESTAMP": str(1704153600_000000 + number * 1000),
            "_HOSTNAME": rng.choice(["n1", "n2", "nœud", [110, 51], ""]),
            "SYSLOG_IDENTIFIER": rng.choice(["slurmd", "/usr/bin/a", 'a"b', None]),
            "_COMM": rng.choice(["sshd", "cron"]),
            "MESSAGE": rng.choice(["ready", '{"_HOSTNAME":"other","__REALTIME_TIMESTAMP":"1600000000000000"}']),
        }
        fields = rng.sample([pair for pair in entry.items() if pair[1] is not None], 4)
        line = json.dumps(dict(fields), separators=(",", rng.choice([":", " : "])))
        lines.append(line[:-9] if number % 50 == 49 else line)
    # A large file with a clean head is read as it lies.
    head = ['{"__REALTIME_TIMESTAMP":"1704153600000000","MESSAGE":"' + "ready " * 20 + '"}'] * 8000
    (stream,) = Investigation([bundle({"journal.json": "\n".join([*head, *lines, ""])})]).corpus.streams
    events = {row: stream.event(row) for row in range(len(head), len(stream))}
    assert [row for row, event in events.items() if event] == list(filter(stream.is_record, events))
    for row in filter(stream.is_record, events):
        assert (stream.writer(row), stream.clock.micros(row)) == (
            (events[row].host, events[row].daemon),
            stream.record(row)[0].micros,
        )


def test_small_outputs_have_the_same_rows_together_as_alone(bundle):
    rng = random.Random(1)
    pieces = ["step 1\n", "\n", "  \n", "\tSegmentation fault\n", "é\n", "a\0b\n", "#0  0x0000000000400100 in f ()\n"]
    path = bundle({f"slurm-{job}.out": "start\n" + "".join(rng.choices(pieces, k=6)) for job in range(1, 60)})

    def rows(streams):
        return [
            (
                [(each.line(row), each.text(row)) for row in range(len(each))],
                each.trace_rows.tolist(),
                [*each.signature_rows],
            )
            for each in streams
        ]

    for loaded in Investigation([path]).corpus.files:
        alone = Investigation([path / loaded.file.name]).corpus.streams
        assert repr(rows(loaded.streams)) == repr(rows(alone))
