"""A clean log or trace reads the same after any mix of damage, and repair leaves a clean log alone."""

import random
from pathlib import Path

import damage
import pytest
from helpers import pick

from tracelens.investigation import Investigation
from tracelens.options import Options

CLEAN = sorted((Path(__file__).parent / "clean").glob("*.txt"))
RANDOM_MIXES = 40


def reading(path):
    """Runs of blanks are not compared: a wrap or a flattening destroys them for good."""
    bundle = Investigation([path], Options(year=2024))
    events = [(event.time, event.format, event.pid, event.level, event.message.split()) for event in bundle.events()]
    stacks = [
        (stack.trace.dialect, stack.pid, stack.signal, frame.address, frame.function, frame.module, frame.place)
        for stack in bundle.stacks()
        for frame in stack.frames
    ]
    return events, stacks


@pytest.mark.parametrize("clean", CLEAN, ids=lambda path: path.stem)
def test_any_mix_of_damage_reads_the_same(clean, bundle):
    expected, choose = reading(clean), random.Random(clean.name)
    assert any(expected)
    mixes = [[name] for group in damage.GROUPS for name in group]
    mixes += [
        [choose.choice(list(group)) for group in damage.GROUPS if choose.random() < 0.4] for _ in range(RANDOM_MIXES)
    ]
    for mix in mixes:
        assert reading(bundle({"report.txt": damage.damaged(clean.read_text(), mix)})) == expected, mix


@pytest.mark.parametrize("name", ["slurmd.log", "copied"])
@pytest.mark.parametrize("seed", range(10))
def test_repair_never_joins_or_changes_the_lines_of_a_clean_log(listing, name, seed):
    choose = random.Random(seed)
    words = [
        "node01:",
        "a&gt;b",
        r"x\_y",
        "`quoted`",
        ">",
        "/a/path/",
        "half-",
        "(open",
        "[2020-01-01T00:00:00]",
        "word",
    ]
    messages = [f"m{number} " + " ".join(choose.sample(words, choose.randint(0, 9))) for number in range(30)]
    lines = [f"[2024-01-02T03:04:{second:02}] {message}" for second, message in enumerate(messages)]
    lines.insert(choose.randint(1, 30), "output that a library wrote to standard error")
    assert pick(listing("events", {name: "\n".join(lines) + "\n"}), "message") == [text.strip() for text in messages]


RECORDS = "[2024-01-02T03:04:05] error: Job 7 failed on café\n[2024-01-02T03:04:06] second\n"


@pytest.mark.parametrize("padding", [0, 30_000], ids=["small file", "large file"])
def test_a_record_after_the_nuls_of_a_crashed_writer(listing, padding):
    log = RECORDS * padding + "[2024-01-02T03:04:07] cut sho" + "\0" * 3000 + "[2024-01-02T03:09:00] started\n"
    events = listing("events", {"slurmd.log": log}, "--since", "03:04:07")
    assert pick(events, "line", "message") == [(2 * padding + 1, "cut sho"), (2 * padding + 1, "started")]


def test_lines_are_those_of_the_file_as_given(listing):
    lines = ["First:", *damage.terminal_wrapped(["[2024-01-02T03:04:04] " + "long " * 40]), *RECORDS.splitlines()]
    page = "\n".join(damage.archive_html(lines))
    assert pick(listing("events", page), "line") == [4, 10, 12]


def test_labels_say_whose_lines_they_are(listing):
    text = "$ clush -w n[1-2] tail slurmd.log\nn1: [2024-01-02T03:04:05] a\nn2: [2024-01-02T03:04:06] b\n"
    text += "n1: [2024-01-02T03:04:07] c\n\n$ grep -r d .\n./n3/slurmctld.log:[2024-01-02T03:04:08] d\n"
    assert pick(listing("events", text), "host", "daemon", "message") == [
        ("n1", "slurmd", "a"),
        ("n2", "slurmd", "b"),
        ("n1", "slurmd", "c"),
        ("n3", "slurmctld", "d"),
    ]


@pytest.mark.parametrize("label", ["{}: ", "[1,{}]<stderr>:", "[{}] ", "node{}: "])
def test_labelled_ranks_that_take_turns_line_by_line(listing, label):
    frames = "#{number}  0x4000{rank}{number} in step_{rank}_{number}\n\tat a.f90:{number}1\n"
    lines = [
        label.format(rank) + frames.format(rank=rank, number=number).splitlines()[half]
        for number in range(3)
        for half in range(2)
        for rank in range(2)
    ]
    stacks = listing("stacks", "\n".join(lines))
    assert [pick(stack["frames"], "function", "line") for stack in stacks] == [
        [(f"step_{rank}_{number}", number * 10 + 1) for number in range(3)] for rank in range(2)
    ]


def test_a_trace_inside_syslog_escapes(listing):
    line = (
        "Jan  2 03:04:05 n1 systemd-coredump[9]: Process 7 (sim) of user 0 dumped core.#012#012Stack trace of thread 7:"
    )
    (stack,) = listing(
        "stacks", line + "#012#0  0x0000000000401000 f (sim + 0x1000)#012#1  0x0000000000401100 main (sim)\n"
    )
    assert pick([stack], "line", "host", "pid", "program") == [(1, "n1", 7, "sim")]
    assert pick(stack["frames"], "function") == ["f", "main"]


def test_gdbs_pager_asks_in_the_middle_of_a_name(listing):
    prompt = "--Type <RET> for more, q to quit, c to continue without paging--\n"
    text = f"#7  0x0000000000401000 in long_na{prompt}me (a=1) at x.c:3\n{prompt}#8  0x0000000000401100 in main ()\n"
    assert pick(listing("stacks", text)[0]["frames"], "index", "function") == [(0, "long_name"), (1, "main")]


def test_a_mailbox_with_alternatives_flowed_text_and_an_attachment(listing):
    mbox = """From a@example.org Tue Jan  2 09:00:00 2018
Date: Tue, 2 Jan 2018 09:00:00 +0100
Content-Type: multipart/mixed; boundary=outer

--outer
Content-Type: multipart/alternative; boundary=inner

--inner
Content-Type: text/plain; format=flowed

Jan  1 03:04:05 n1 app: one\x20
record
--inner
Content-Type: text/html

<p>Jan  1 03:04:05 n1 app: one record</p>
--inner--
--outer
Content-Type: application/octet-stream; name="../slurmd.log"
Content-Transfer-Encoding: base64

WzIwMTgtMDEtMDFUMDM6MDQ6MDZdIGF0dGFjaGVkCg==
--outer--

From b@example.org Fri Jan  3 09:00:00 2020
Date: Fri, 3 Jan 2020 09:00:00 +0100

Jan  2 03:04:05 n1 app: again
"""
    assert pick(listing("events", {"list.mbox": mbox}), "file", "line", "time", "message") == [
        ("list.mbox", 11, "2018-01-01T03:04:05", "one record"),
        ("list.mbox/slurmd.log", 1, "2018-01-01T03:04:06", "attached"),
        ("list.mbox", 28, "2020-01-02T03:04:05", "again"),
    ]


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        (
            "It says `[2024-01-02T03:04:05] error: one` and stops.\n**[2024-01-02T03:04:06] two**\n",
            ["error: one", "two"],
        ),
        (
            "Held:\n012 (7.000.000) 01/02 03:04:05 Job was held.\nCode 34 Subcode 0\n...\n",
            ["Job was held.\nCode 34 Subcode 0"],
        ),
        (
            "See: 01/02/24 03:04:05 (pid:4) one 01/02/24 03:04:06 (pid:4) two and\n"
            "more 01/02/24\n03:04:07 (pid:4) three\n",
            ["one", "two and more", "three"],
        ),
        ("Rank 3 [Tue Jan  2 03:04:05 2024] [c0-0] Fatal error in MPI_Send\n", []),
    ],
    ids=["inline Markdown", "lost tabs", "flattened and wrapped again", "a date in a line"],
)
def test_records_inside_prose(listing, text, messages):
    assert pick(listing("events", text), "message") == messages


def test_a_wrapped_dump_in_a_pasted_log_stays_one_stack(listing):
    text = "Log:\n01/02/24 03:04:05 (pid:4) x\nStack dump for process 4 at timestamp 1704164645 (2 frames)\n"
    text += "/lib/a.so(_ZN5Queue3\npopEv+0x1)[0x400100]\n/lib/b.so(g+0x2)[0x4002\n00]\n"
    assert [pick(stack["frames"], "function") for stack in listing("stacks", text)] == [["Queue::pop", "g"]]


def test_a_long_flattened_log_keeps_its_records_and_its_dump(listing):
    lines = [f"01/02/24 {9 + n // 100:02}:{n % 60:02}:00 (pid:7) step {n}" for n in range(300)]
    frames = [f"condor_startd(work{n}+0x1d)[0x4af4b{n}]" for n in range(4)]
    lines[200:200] = ["Stack dump for process 7 at timestamp 1704193200 (4 frames)", *frames]
    clean, flat = {"StartLog": "\n".join(lines)}, {"StartLog": " ".join(lines)}
    assert pick(listing("events", flat), "time", "message") == pick(listing("events", clean), "time", "message")
    assert pick(listing("stacks", flat)[0]["frames"], "function") == ["work0", "work1", "work2", "work3"]
