"""Search, filter and jumps."""

import pytest
from helpers import slurm_log, varied_log
from pilot import opened
from test_filters import CLUSTER
from textual.events import Key


async def test_search_moves_and_counts_as_it_is_typed(bundle):
    async with opened(bundle({"slurmd.log": varied_log(200)})) as tui:
        await tui.press("g")
        await tui.press("/", *"line 15")
        assert "line 15 " in tui.cursor_line
        assert tui.lines[-1].endswith("1 of 11")
        await tui.press("3")
        assert "line 153" in tui.cursor_line
        strips = tui.app.screen._compositor.render_strips()
        assert {part.text for strip in strips for part in strip if "on yellow" in str(part.style)} == {"line 153"}
        await tui.press("escape")
        assert "line 0 " in tui.cursor_line
        await tui.enter("/", "line 15")
        await tui.press("n", "n")
        assert "[/line 15/ 3 of 11]" in tui.lines[0]
        await tui.press("escape")
        assert "/line 15/" not in tui.lines[0]


async def test_keys_that_arrive_together_are_taken_in_order(bundle):
    async with opened(bundle(CLUSTER)) as tui:
        for character in "f/sq?hd/\r?q":
            tui.app.post_message(Key("enter" if character == "\r" else character, character))
        await tui.wait_for("1 event [/sq?hd/]")
        assert "q unfilter" in tui.lines[-1]


@pytest.mark.parametrize(
    ("typed", "line"),
    [("03:20", 1200), ("2024-01-02T03:00:07", 7), ("+5m", 300), ("+1m30s", 90), ("-2h", 0), ("09:00", 1999)],
)
async def test_going_to_a_time(bundle, typed, line):
    async with opened(bundle({"slurmd.log": slurm_log(2000)})) as tui:
        await tui.press("g")
        await tui.enter("t", typed)
        assert f"line {line}" in tui.cursor_line


async def test_a_wrong_time_keeps_the_prompt(bundle):
    async with opened(bundle(CLUSTER)) as tui:
        await tui.enter("t", "noon")
        assert "'noon' is not a time" in tui.lines[-2]
        assert tui.lines[-1].startswith("go to time: noon")


async def test_errors_signals_stacks_and_the_way_back(bundle):
    trace = "#0  0x0000000000400100 in compute ()\n#1  0x0000000000400200 in main ()\n"
    async with opened(bundle(CLUSTER | {"trace.txt": trace}), (160, 30)) as tui:
        await tui.press("g")
        for key, expected in [
            ("s", "SIGKILL"),
            ("s", "SIGTERM"),
            ("E", "cannot open"),
            ("d", "stack in compute"),
            ("S", "SIGTERM"),
            ("ctrl+o", "stack in compute"),
            ("ctrl+o", "cannot open"),
            ("tab", "stack in compute"),
            ("tab", "SIGTERM"),
        ]:
            await tui.press(key)
            assert expected in tui.cursor_line, key
        await tui.press("e")
        assert "No error below" in tui.lines[-1]


async def test_the_strip_shows_errors_and_findings_and_keys_move_by_it(bundle):
    log = varied_log(5) + slurm_log(1, 3000, "error: lost") + "[2024-01-02T05:00:00] Time limit exhausted for JobId=1\n"
    async with opened(bundle({"slurmctld.log": log})) as tui:
        await tui.press("u")
        assert tui.lines[2].split() == ["03:00", "▇", "!", "✖", "05:00"]
        await tui.press("<")
        assert "lost" in tui.cursor_line
        await tui.press("<")
        assert tui.lines[2].split()[1] == "^"
        await tui.press(">", ">", ">")
        assert "end of the strip" in tui.lines[-1]


async def test_the_filter_bar_with_history_context_and_undo(bundle):
    root = bundle(CLUSTER)
    async with opened(root, (160, 30)) as tui:
        await tui.enter("f", "host:head01 levl:error")
        assert tui.lines[-2].index("↓") == tui.lines[-1].index("levl")
        await tui.press("ctrl+w", *"signal:KILL", "enter")
        assert "1 event [host:head01 signal:KILL]" in " ".join(tui.lines[0].split())
        await tui.press("+")
        assert [line[10] for line in tui.lines[3:] if line.startswith("03:")] == ["~", " ", "~"]
        await tui.press("-", "q")
        assert "6 events" in tui.lines[0]
    async with opened(root) as tui:
        await tui.press("f", "up")
        assert tui.lines[-1].startswith("filter: host:head01 signal:KILL")


async def test_filtering_by_the_row_under_the_cursor(bundle):
    async with opened(bundle(CLUSTER), (200, 30)) as tui:
        await tui.enter("f", "host:node02 or host:node11")
        await tui.press("g", "x", "j", "enter")
        assert "[(host:node02 or host:node11) not host:node02]" in tui.lines[0]
        await tui.press("q", "q", "G", "i", "enter")
        assert '[message:"Received signal 15; f terminating."]' in tui.lines[0]
        assert "1 event" in tui.lines[0]


@pytest.mark.parametrize(
    ("where", "why"),
    [
        ("level:error host:node99", "No row matches host:node99: the hosts are head01,node[02,11]."),
        ("since:2030-01-01", "the logs run from 2024-01-02 03:00:00 to 2024-01-02 03:25:00"),
        ("level:error host:node02", "No row matches all of these, though some match each"),
    ],
)
async def test_an_empty_result_says_why(bundle, where, why):
    async with opened(bundle(CLUSTER), (120, 24)) as tui:
        await tui.press("j")
        before = tui.cursor_line
        await tui.enter("f", where)
        assert why in tui.text
        await tui.press("q")
        assert tui.cursor_line.split("▌")[1][:12] == before.split("▌")[1][:12]


async def test_the_palette_runs_a_command(bundle):
    async with opened(bundle(CLUSTER)) as tui:
        await tui.enter(":", "merged column")
        assert "all 3 lanes" in tui.lines[3]
        await tui.enter("ctrl+p", "no such thing")
        assert "No command has" in tui.lines[-1]


async def test_the_files_screen_leads_to_each_files_text(bundle):
    async with opened(bundle(CLUSTER | {"picture": b"\x89PNG\r\n\x1a\n\0\0"})) as tui:
        await tui.press("I")
        assert "4 files · 1 not read" in tui.lines[0]
        await tui.enter("/", "node11")
        assert "year 2024 guessed" in tui.text
        await tui.press("enter")
        assert "1 Jan  2 03:25:00 node11 sshd[5]" in tui.text
        await tui.enter("/", "nowhere")
        assert "No line matches" in tui.lines[-1]


async def test_a_time_of_day_is_found_across_midnight_and_a_far_match_is_shown(bundle):
    log = f"[2024-01-02T23:30:00] late\n[2024-01-03T00:30:00] early {'word ' * 900}needle\n[2024-01-03T01:00:00] last\n"
    async with opened(bundle({"slurmd.log": log})) as tui:
        await tui.enter("t", "00:30")
        assert "early" in tui.cursor_line
        await tui.enter("t", "23:30")
        assert "late" in tui.cursor_line
        await tui.enter("/", "ne+dle")
        assert "word needle" in tui.text


async def test_a_mark_outside_the_filter_can_be_gone_to(bundle):
    async with opened(bundle(CLUSTER)) as tui:
        await tui.press("g")
        await tui.press("M")
        await tui.enter("f", "host:NODE02")
        assert "2 events" in tui.lines[0]
        await tui.press("'", "enter", "y")
        assert "a Started shadow" in tui.cursor_line
