"""The filter language, and the searches under it."""

import re

import pytest
from helpers import SHARED, pick, slurm_log
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from tracelens.cli.main import main
from tracelens.errors import TracelensError
from tracelens.investigation import Investigation
from tracelens.options import Options, Selection
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.records import Level
from tracelens.records.levels import Levels
from tracelens.scan.search import Search

CLUSTER = {
    "head01/SchedLog": "01/02/24 03:00:00 (pid:7) a Started shadow for job 257.23 on slot1@node02\n"
    "01/02/24 03:10:00 (pid:7) b Sent signal 9 to shadow [pid 800] for job 257.23\n"
    "01/02/24 03:20:00 (pid:7) ERROR: c cannot open /var/spool/x\n",
    "node02/slurmd.log": '[2024-01-02T03:05:00] debug: d said "hi"\n[2024-01-02T03:15:00] warning: e disk full\n',
    "node11/messages": "Jan  2 03:25:00 node11 sshd[5]: Received signal 15; f terminating.\n",
}


def letters(events):
    return "".join(re.search(r"\b[a-f]\b", message)[0] for message in pick(events, "message"))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("host:node[01-08]", "de"),
        ("host:node*", "def"),
        ("host:node[01,02],head*", "adbec"),
        ("host!=head01", "def"),
        ("daemon:schedd,sshd", "abcf"),
        ("file:messages", "f"),
        ("job:257", "ab"),
        ("level>=warning", "ec"),
        ("level>warning", "c"),
        ("level<=info", "adbf"),
        ("level:debug", "d"),
        ("signal:KILL", "b"),
        ("signal:15,SIGKILL", "bf"),
        ("signal:any", "bf"),
        ('"disk full"', "e"),
        ('"Disk full"', ""),
        (r'"said \"hi\""', "d"),
        ("/shadow (for|\\[pid)/", "ab"),
        ("/var/spool/x", "c"),
        ("time:03:05..03:15", "dbe"),
        ("time:03:10", "b"),
        ("time>03:15", "cf"),
        ('since:"2024-01-02 03:15" until:03:20', "ec"),
        ("since:6m", "cf"),
        ("host:head01 and not signal:KILL", "ac"),
        ("host:node11 or host:head01 level:error", "cf"),
        ("(host:node11 or host:head01) -level:error !shadow", "f"),
        ("NOT (shadow OR host:node02)", "cf"),
        ("nothing or order", ""),
        (" ", "adbecf"),
    ],
)
def test_where(listing, where, expected):
    assert letters(listing("events", CLUSTER, "--where", where)) == expected


def test_context_is_counted_in_the_same_file(listing):
    assert letters(listing("events", CLUSTER, "--where", "signal:KILL", "--context", 1)) == "abc"
    events = listing("events", {"slurmd.log": slurm_log(30)}, "--grep", "line 12", "--context", 5)
    assert pick(events, "line") == list(range(8, 19))


@pytest.mark.parametrize(
    ("where", "problem", "column"),
    [
        ("host:a levl>=error", "no field is called levl; did you mean level?", 8),
        ("level>=loud", "'loud' is not a level", 8),
        ("host>a", "only level and time can be compared", 5),
        ("a host:", "host: needs a value", 8),
        ("(a or b", "a ) is missing", 8),
        ("a) b", "this ) closes nothing", 2),
        ("a or", "a term is missing", 5),
        ('a "b c', 'this " is never closed', 3),
        ("a /(/", "is not a regular expression", 4),
        ("host:n[1-", "is not a host list", 6),
        ("signal:NOPE", "is not a signal", 8),
        ("time:soon..", "is not a time", 6),
        ("(" * 2000, "nested too deeply", 1),
    ],
)
def test_an_error_points_at_the_place(samples, capsys, where, problem, column):
    assert main(["events", str(samples / "slurm-oom"), "--where", where]) == 2
    error = capsys.readouterr().err
    assert error.startswith("tracelens: --where: ")
    assert problem in error
    assert f"(column {column}," in error


def test_findings_stacks_and_signals_are_filtered_too(listing, samples):
    demo = samples / "demo/bundle"
    for command in ("findings", "stacks", "signals"):
        assert listing(command, demo, "--where", "signal:SEGV host:node02")
        assert not listing(command, demo, "--where", "signal:SEGV and not signal:11")
        assert not listing(command, demo, "--where", "host:elsewhere")


def test_hiding_some_lines_of_a_finding_keeps_it(listing, samples, capsys):
    demo = samples / "demo/bundle"
    assert pick(listing("findings", demo, "--where", "-daemon:slurmctld not /WEXITSTATUS/"), "kind") == ["crash"]
    for about in ("host:node02", "job:2", "daemon:heat", "signal:SEGV"):
        assert main(["findings", str(demo), "--where", f"not {about}"]) == 0
        assert capsys.readouterr().out == "No findings. 1 outside the selection.\n"


def test_levels_found_by_scanning_equal_those_of_the_events(bundle, samples):
    formats = {f"{n}/{each.name}": "\n".join([*each.samples] * 2) + "\n" for n, each in enumerate(Catalog().formats)}
    for path in (bundle(formats), samples, *SHARED.glob("cases/captured/*/input")):
        events = list(Investigation([path]).events())
        for level in (Level.DEBUG, Level.WARNING, Level.ERROR, Level.FATAL) if events else ():
            expected = [event for event in events if event.level is level]
            assert (
                list(Investigation([path], Options(selection=Selection(where=f"level:{level}"))).events()) == expected
            )


def test_a_second_asker_for_levels_waits_can_give_up_and_takes_over_a_cancelled_pass(bundle):
    log = "[2024-01-02T03:04:05] error: no\n[2024-01-02T03:04:06] fine\n"
    levels = Levels(Investigation([bundle({"slurmd.log": log})]).corpus.ids)

    def give_up(progress):
        raise TimeoutError(progress.total)

    def ask_meanwhile(_progress):
        levels.ids_of(Level.ERROR, give_up)

    # A pass of its own would have reported a total.
    with pytest.raises(TimeoutError, match=r"^0$"):
        levels.ids_of(Level.WARNING, ask_meanwhile)
    assert levels.ids_of(Level.ERROR, lambda _: None).tolist() == [0]


PIECES = [
    "] more",
    "00] aab",
    "x\n more",
    "+?",
    "\\x61",
    "a",
    "B",
    "é",
    "É",
    " ",
    "$",
    "^",
    ".",
    "\\b",
    "\\w",
    "\\s",
    "[^a]",
    "a*",
    "(?!b)",
    "|",
    "b{,2}",
    "\\Z",
    "(a)\\1",
]


def test_a_search_finds_what_a_plain_one_does(bundle):
    lines = ["ab", "aéb", "É a  ", "aab\r", "x\n more B", "", "b é"]
    log = "".join(f"[2024-01-02T03:00:00] {line}\n" for line in lines) + slurm_log(300, text="filling")
    (stream,) = Investigation([bundle({"slurmd.log": log})]).corpus.streams

    @settings(max_examples=300, derandomize=True, deadline=None)
    @given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4))
    def check(pieces):
        try:
            search = Search("".join(pieces))
        except TracelensError:
            reject()
        expected = [row for row in range(len(stream)) if search.regex.search(stream.text(row))]
        assert [row.number for row in search.rows([stream])] == expected

    check()
