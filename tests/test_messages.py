"""Gists, templates, and the command and the filter that go by them."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tracelens
from tracelens.cli.main import main
from tracelens.investigation import Investigation
from tracelens.parsers.gists import gist_of
from tracelens.parsers.joining import templates_of
from tracelens.progress import quietly
from tracelens.records import gist_cache, gists


def log(messages, day=2):
    return "".join(
        f"[2024-01-{day:02}T10:{at // 60 % 60:02}:{at % 60:02}] {each}\n" for at, each in enumerate(messages)
    )


@pytest.mark.parametrize(
    ("message", "gist"),
    [
        ("Allocate JobId=12 NodeList=n[01-04,07] #CPUs=8", "Allocate JobId=<*> NodeList=<*> #CPUs=<*>"),
        ("cannot open /home/a/in.dat: Permission denied", "cannot open <*>: Permission denied"),
        ("from login.hpc.example.org port 22", "from <*> port <*>"),
        ("due on Mon Jan  8 10:00:00 2024, with 12 MB", "due on <*>, with <*>"),
        ("mlx5_core at 0x7ffd1a2b", "mlx<*>_core at <*>"),
        (" 12: rank is   done", "rank is done"),
        ("session opened for user ann", "session opened for user <*>"),
        ("task 3 exited with exit code 139.", "task <*> exited with exit code 139."),
        ("NVRM: Xid (PCI:0000:3b:00): 79, pid=7", "NVRM: Xid (PCI:<*>): 79, pid=<*>"),
        ("sent SIGUSR2 to 44, errno=110, rc = -5", "sent SIGUSR2 to <*>, errno=110, rc = -5"),
        ("Invalid user id", "Invalid user id"),
        ("UserId=ada(7) GroupId=lab(8)", "UserId=<*>(<*>) GroupId=<*>(<*>)"),
        ("cafe\u0301 is shut", "caf\xe9 is shut"),
        ("error: 10.0.0.1 is away", "error: <*> is away"),
    ],
)
def test_a_gist_masks_values_and_keeps_those_that_tell(message, gist):
    assert gist_of(message) == gist


@pytest.mark.parametrize(
    ("form", "words", "count"),
    [
        ("queue {} is full", ["short", "long", "serial"], 1),
        ("queue {} is full", ["short", "long"], 2),
        ("node state set to {}", ["DOWN", "DRAINED", "IDLE", "RESUME"], 4),
        ("job changed state to {}", "RQHE", 4),
        ("child got {} again", ["SIGTERM", "SIGKILL", "SIGBUS"], 3),
        ("write failed with {}", ["ENOSPC", "EDQUOT", "ESTALE"], 3),
        ("worker raised {}", ["KeyError", "ValueError", "IndexError"], 3),
        ("child left with status {}", [0, 1, 139], 3),
    ],
)
def test_names_are_joined_and_states_are_not(form, words, count):
    assert len(set(templates_of(gist_of(form.format(word)) for word in words).values())) == count


PIECES = [
    "status ",
    "Xid: ",
    "signal=",
    "0",
    "7",
    "139",
    "65536",
    "0x",
    "7f3a",
    "be",
    "ef",
    " ",
    ".",
    "/",
    "job",
    "_",
    "é",
]
PIECES += ["\x1b[31m", "SIGUSR", "x" * 170]


@settings(deadline=None, max_examples=40)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), min_size=1, max_size=12), st.booleans())
def test_each_row_gets_the_gist_of_its_own_message(tmp_path_factory, forms, with_hex):
    rng, path = random.Random(1), tmp_path_factory.mktemp("bundle")
    lines = ["".join(rng.choice("0189") if each.isdigit() else each for each in form) for form in forms * 8]
    (path / "slurmd.log").write_text(log(f"said {line}" for line in lines))
    (path / "slurm-1.out").write_text("".join(f"said {line}\n" for line in lines))
    ids, reader = Investigation([path]).corpus.ids, gists.GistReader()
    reader._has_hex = with_hex
    for stream in ids.streams:
        numbers = reader.numbers(gists.Piece.read(stream, range(len(stream))))
        assert [reader.texts[each] for each in numbers] == [gist_of(stream.message(row)) for row in range(len(stream))]


FILES = {
    "n1/slurmd.log": log(["Launching batch job 1 for UID 5", "error: queue short is full", "error: queue a is full"]),
    "n2/slurmd.log": log(["error: queue long is full", "Launching batch job 22 for UID 6"], day=3),
    "slurm-1.out": "step 1 of 20\nstep 10 of 20\n",
}


def test_messages_have_counts_hosts_and_times(listing):
    full, launching, step = listing("messages", FILES)
    assert full | {"template": None} == {
        "template": None,
        "text": "error: queue <*> is full",
        "count": 3,
        "hosts": "n[1-2]",
        "daemon": "slurmd",
        "level": "error",
        "first": "2024-01-02T10:00:01",
        "last": "2024-01-03T10:00:00",
        "file": "n1/slurmd.log",
        "line": 2,
        "source": None,
        "source_line": None,
        "baseline_count": None,
    }
    assert (launching["count"], step["text"], step["count"], step["first"]) == (2, "step <*> of <*>", 2, None)
    assert listing("messages", FILES, "--rarest")[-1] == full
    assert [each["count"] for each in listing("messages", FILES, "--host", "n2")] == [1, 1]


def test_a_print_between_long_records_is_a_message_of_its_own(listing):
    record = "2025-06-10 10:00:0{0},000 INFO train: Saving checkpoint number {0} to the disk now\n"
    prints = ["ok", "loss is nan", "lr decayed", "warm restart", "done"]
    shown = listing(
        "messages", {"slurm-6.out": "".join(f"{record.format(at)}{each}\n" for at, each in enumerate(prints))}
    )
    assert [each["count"] for each in shown] == [5, 1, 1, 1, 1, 1]


def test_ids_do_not_depend_on_the_order_of_files_or_lines(listing):
    turned = {name: "".join(reversed(text.splitlines(keepends=True))) for name, text in FILES.items()}
    turned["a0/slurmd.log"] = turned.pop("n2/slurmd.log")
    one, other = ({each["text"]: each["template"] for each in listing("messages", files)} for files in (FILES, turned))
    assert one == other


def test_events_and_filters_name_the_same_templates(listing, bundle):
    path = bundle(FILES)
    full = listing("messages", path)[0]
    with_ids = listing("events", path, "--templates")
    own = [each for each in with_ids if each.pop("template") == full["template"]]
    assert (with_ids, len(own)) == (listing("events", path), 3)
    for name in (full["template"], f'"{full["text"]}"', '"error: queue long is full"'):
        assert listing("events", path, "--where", f"message:{name}") == own
    assert listing("events", path, "--where", "message:nothing") == []
    assert next(tracelens.open_bundle(path).messages()).template == full["template"]


def test_past_the_cap_rows_are_counted_together_with_a_warning(listing, monkeypatch):
    for module in ("records.gists", "records.templates", "query.asking"):
        monkeypatch.setattr(f"tracelens.{module}.MOST_GISTS", 20)
    rng = random.Random(1)
    lines = (" ".join("".join(rng.choices("ghjklm", k=6)) for _ in range(4)) for _ in range(100))
    messages = listing("messages", {"slurmd.log": log(lines)})
    assert (len(messages), messages[0]["text"], messages[0]["count"]) == (21, "(other messages)", 80)
    assert "over 20 different messages" in listing.warnings[0]


def test_the_gists_are_cached_until_a_file_changes(listing, bundle, monkeypatch):
    monkeypatch.setattr(gist_cache, "_ROWS_WORTH_CACHING", 10)
    path = bundle({"slurmd.log": log(f"Launching batch job {job} for UID 5" for job in range(3500))})
    passes, read = [], gist_cache.read_gists
    monkeypatch.setattr(gist_cache, "read_gists", lambda *given: passes.append(1) or read(*given))
    assert listing("messages", path) == listing("messages", path)
    assert len(passes) == 1
    (path / "slurmd.log").write_text((path / "slurmd.log").read_text().replace("Launching", "Finishing"))
    assert listing("messages", path)[0]["text"].startswith("Finishing")


def test_the_histogram_counts_each_dated_row_once(bundle):
    investigation = Investigation([bundle(FILES)])
    listed = investigation.timeline_view().messages(investigation.asking, quietly)
    full, _, step = (listed.spread[message.number] for message in listed.messages)
    assert (full[0], full[-1], full.sum(), np.count_nonzero(step)) == (2, 1, 3, 0)


def test_a_file_called_messages_is_still_opened(bundle, monkeypatch, capsys):
    monkeypatch.chdir(bundle({"messages": "Jan  2 10:00:00 n1 crond[1]: hello there\n"}))
    assert main(["messages"]) == 0
    opened = capsys.readouterr()
    assert (opened.out.startswith("No findings"), "tracelens messages --table" in opened.err) == (True, True)
    assert main(["messages", "--table", "messages"]) == 0
    assert "1 message in 1 row" in capsys.readouterr().out
