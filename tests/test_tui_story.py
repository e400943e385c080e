"""The first screen: a finding's story, whole lines, the list of findings, and keys that come early."""

import threading

import pytest
from conftest import SAMPLES
from helpers import SHARED, require_shared, slurm_log, varied_log
from logs import slurm, traceback
from pilot import Session, opened
from test_findings import SHUTDOWN
from textual.events import Key

from tracelens.cli.main import main
from tracelens.investigation import Investigation
from tracelens.options import Selection
from tracelens.tui.app import TracelensApp
from tracelens.views.clock_faces import RowTime
from tracelens.views.story import time_between

GPU = SAMPLES / "gpu-training-hang"
BUNDLES = [SAMPLES / "demo/bundle", *(path for path in SAMPLES.iterdir() if path.is_dir() and path.name != "demo")]
SIZES = [(80, 24), (160, 45)]


def letters(text):
    """What is left where a line is wrapped between lanes."""
    return "".join(character for character in text if character.isascii() and not character.isspace())


async def assert_the_reason_is_whole(path, size):
    finding = Investigation([path]).findings()[0]
    stream, number = finding.reason.row
    is_a_record = stream.is_record(number) and "\n" not in stream.message(number)
    async with opened(path, size) as tui:
        story = "".join(line[12:] for line in tui.lines[3:])
        assert letters(stream.message(number) if is_a_record else finding.reason.text) in letters(story)
        assert letters(finding.title)[:150] in letters("".join(tui.lines[1:7]))


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("path", BUNDLES, ids=lambda path: path.name)
async def test_the_reasons_line_is_whole_on_the_first_screen(path, size):
    await assert_the_reason_is_whole(path, size)


@pytest.mark.parametrize("case", sorted(SHARED.glob("cases/founding/*/input")), ids=lambda path: path.parent.name)
async def test_so_it_is_for_the_founding_reports(case):
    require_shared()
    await assert_the_reason_is_whole(case, (80, 24))


async def test_the_story_has_its_arrows_times_counts_and_blame():
    async with opened(GPU) as tui:
        heading = next(line for line in tui.lines if "gpu12 kernel" in line)
        arrow = next(line for line in tui.lines if "+ 10 min" in line)
        assert (arrow.index("╰"), arrow.index("▶") + 1) == (heading.index("│ gpu12"), heading.index("│ slurm-8841"))
        assert "14 rows" in arrow
        assert "a hardware matter · led to: ranks 0-5,7" in tui.text
        assert "which rank: Rank 6 on gpu12" in tui.text
        assert "gpu13" not in tui.text


async def test_arrows_lead_from_a_signals_sender_to_its_target(bundle):
    async with opened(bundle(SHUTDOWN), (160, 45)) as tui:
        lanes_left = [line.index("╰") for line in tui.lines if "╰" in line]
        assert len(lanes_left) == 2
        assert lanes_left == sorted(set(lanes_left))


async def test_a_gap_unfolds_and_the_whole_timeline_is_one_key_away():
    async with opened(GPU, (160, 45)) as tui:
        await tui.press("j", "z")
        assert tui.text.count("Starting system activity") == 3
        await tui.press("k", "z")
        assert "Starting system activity" not in tui.text
        here = tui.cursor_line[:8]
        await tui.press("u")
        assert (tui.cursor_line[:8], "[Rank 1] Watchdog" in tui.cursor_line) == (here, True)
        assert "gpu13" in tui.text
        await tui.press("u")
        assert "gpu13" not in tui.text
        assert "[Rank 1] Watchdog" in tui.cursor_line


async def test_q_ends_a_search_then_returns_to_the_story_and_only_then_quits():
    async with opened(GPU) as tui:
        await tui.enter("/", "JobId=8842")
        await tui.press("q")
        assert ("JobId=8842" in tui.cursor_line, "/JobId" in tui.lines[0]) == (True, False)
        await tui.press("q")
        assert "which rank" in tui.text
        await tui.pilot.press("q")
        assert tui.app.return_code == 0


async def test_q_leaves_an_empty_findings_screen_and_not_the_program(bundle):
    async with opened(bundle({"slurmd.log": varied_log(3)})) as tui:
        await tui.press("F", "q")
        assert "line 2" in tui.cursor_line


async def test_text_runs_over_other_lanes_to_either_side(bundle):
    words = "a message that is far longer than a lane"
    root = bundle({f"node0{n}/slurmd.log": slurm_log(1, n, words) for n in (1, 2, 3, 4)})
    async with opened(root, (90, 24)) as tui:
        heading, *rows = tui.lines[3:8]
        assert all(words in row for row in rows)
        assert rows[0].index(f"● {words}") == heading.index("│ node01")
        assert rows[3].index("●") == heading.index("│ node04") > rows[3].index(words)


async def test_a_lane_with_nothing_in_view_shrinks(bundle):
    files = {"a1/slurmd.log": varied_log(90), "b1/slurmd.log": varied_log(60, 200)}
    async with opened(bundle(files)) as tui:
        assert "│ │ b1 slurmd" in tui.lines[3]
        await tui.press("g")
        assert "│ a1 slurmd" in tui.lines[3]


async def test_chatter_and_the_parts_of_a_traceback_fold_into_the_stacks_row(bundle, samples):
    async with opened(samples / "demo/bundle", (160, 45)) as tui:
        await tui.press("u")
        assert "libthread_db" not in tui.text
        await tui.enter("/", "libthread_db")
        assert "stack in pack_row" in tui.cursor_line
    async with opened(bundle({"slurm-7.out": "before\n" + traceback("KeyError: 'cell'") + "after\n"})) as tui:
        await tui.press("u")
        assert [line[14:].split()[0] for line in tui.lines[4:7]] == ["before", "KeyError:", "after"]


async def test_with_no_finding_it_opens_on_the_last_error_or_the_end_in_the_busiest_lanes(bundle):
    quiet = {f"a{number}/slurmd.log": varied_log(1, number) for number in range(9)}
    busy = varied_log(50, 20) + slurm_log(1, 70, "error: no reply") + varied_log(50, 80)
    async with opened(bundle(quiet | {"z1/slurmd.log": busy})) as tui:
        assert "no reply" in tui.cursor_line
        assert tui.cursor_line.index("●") == 12
    async with opened(bundle({"slurmd.log": varied_log(50)})) as tui:
        assert "line 49" in tui.cursor_line


async def test_an_assumption_is_said_under_one_row(bundle):
    async with opened(bundle({"n1/slurmd.log": varied_log(3)})) as tui:
        assert "taken from the path" in tui.text
        await tui.press("k")
        assert "taken from the path" not in tui.text
        await tui.press("enter")
        assert "taken from the path" in tui.text


async def test_a_jump_in_time_stays_in_the_lane(bundle):
    files = {"a1/slurmd.log": varied_log(100, text="of a1"), "b1/slurmd.log": varied_log(100, text="of b1")}
    async with opened(bundle(files)) as tui:
        await tui.enter("t", "03:00:30")
        assert "of b1 30" in tui.cursor_line


def many_findings():
    days = [f"[2024-01-{day:02}T03:00:00] error: Nodes n{day} not responding, setting DOWN\n" for day in range(2, 12)]
    return {"slurmctld.log": slurm("01:00:00 _job_complete: JobId=2 WTERMSIG 11") + "".join(days)}


async def test_findings_fill_the_screen_and_are_sorted_narrowed_and_limited_to_a_week(bundle):
    async with opened(bundle(many_findings()), (160, 45)) as tui:
        await tui.press("F")
        assert tui.lines[1].split() == ["#↑", "TIME", "N", "KIND", "BLAME", "HOST", "TITLE"]
        assert tui.lines[2].split()[:6] == ["1", "01-02", "01:00", "1", "crash", "job"]
        assert sum("node-lost" in line for line in tui.lines[2:]) == 10
        await tui.press("s", "r")
        assert "Nodes n11 not responding" in tui.text
        await tui.press("w")
        assert "[last week] 8 findings: 8 node-lost" in tui.lines[0]
        await tui.enter("/", "host:n5")
        await tui.press("enter")
        assert tui.lines[1].startswith("NODE-LOST  n5 ")


async def test_a_list_of_findings_with_no_row_survives_keys(bundle):
    async with opened(bundle(many_findings())) as tui:
        await tui.press("F")
        await tui.enter("/", "no such words")
        await tui.press("]", "tab", "j", "y", "Y", "enter")
        assert "no finding fits" in tui.text


async def test_help_keeps_ids_in_a_column_of_their_own():
    async with opened(GPU) as tui:
        await tui.press("?")
        assert len({line.index("│") for line in tui.lines if "│" in line}) == 1
        assert any(line.partition("│")[2].strip() == "findings" for line in tui.lines)


async def while_loading(keys, then=""):
    may_load = threading.Event()

    def load(report, _watch):
        may_load.wait(60)
        return Investigation([GPU], report=report)

    app = TracelensApp("bundle/", load)
    async with app.run_test(size=(120, 30)) as pilot:
        tui = Session(pilot)
        await pilot.press(*keys)
        may_load.set()
        await tui.settle()
        await tui.press(*then)
        return app.return_code, tui.text


async def test_keys_typed_while_loading_arrive_in_order_on_their_screens():
    status, screen = await while_loading(["B", "j", "o", "q", "/", "q"])
    assert (status, screen.splitlines()[-1].strip()) == (None, "/q")
    assert "no row has these words" in screen


async def test_the_help_stays_up_when_loading_ends_and_q_then_closes_only_it():
    assert "tracelens keys" in (await while_loading("?"))[1]
    status, screen = await while_loading("?", then="q")
    assert (status, "Xid 119" in screen) == (None, True)


@pytest.mark.parametrize("opening", ["?", "enter", "F", "B", "U", "I", "o", "v"])
async def test_a_scroll_key_may_come_before_a_screens_layout(opening):
    async with opened(GPU) as tui:
        await tui.press(opening)
        shown = type(tui.app.screen)
        for widget in tui.app.screen.walk_children():
            widget.display = False
        await tui.settle()
        assert tui.app.screen.pane.size.width == 0
        for name in ("down", "pagedown", "end", "home"):
            tui.app.screen.press(Key(name, None))
        assert type(tui.app.screen) is shown


@pytest.mark.parametrize("suffix", ["md", "html"])
def test_reports_have_the_story_and_redact_it(tmp_path, suffix):
    path = tmp_path / f"report.{suffix}"
    assert main(["report", str(GPU), "-o", str(path), "--redact"]) == 0
    text = path.read_text()
    heading = next(line for line in text.splitlines() if "│ slurm-8841.out" in line).rpartition(">")[2]
    arrow = next(line for line in text.splitlines() if "+ 10 min" in line)
    assert arrow.index("▶") + 1 == heading.index("│ slurm-8841")
    assert ("Which rank" in text, "gpu12" in text) == (True, False)


async def test_a_filter_that_was_too_slow_is_not_kept(bundle):
    async with opened(bundle({"slurmd.log": varied_log(3, text="w" * 200)})) as tui:
        await tui.enter("f", r"/(\w|\w\w)+(?=!)/")
        assert "q quit" not in tui.lines[-1]
        await tui.press("k")
        assert tui.lines[-1].rstrip().endswith("q quit")
        await tui.press("f")
        assert tui.lines[-1].strip() == "filter:"


def test_a_jobs_output_keeps_its_order_around_its_stamped_lines():
    timeline = Investigation([GPU]).timeline_view().timeline
    lines = [stream.line(number) for stream, number in timeline if stream.file.name.endswith(".out")]
    assert (lines[:12], lines[32:]) == (list(range(1, 13)), list(range(33, len(lines) + 1)))
    instants = [timeline.instant(position) for position in range(len(timeline))]
    assert instants == sorted(instants)


def test_after_a_long_pause_a_story_names_the_day():
    def at(hours, day):
        return RowTime(hours * 3600 * 10**6, day, "10:00:00", False)

    pauses = [time_between(at(0, "2024-02-01"), at(hours, "2024-02-02")) for hours in (3, 20)]
    assert pauses == ["+ 3 h", "2024-02-02"]


async def test_taking_a_filter_off_returns_to_the_story_it_was_set_in():
    async with opened(GPU) as tui:
        story = tui.lines[:-1]
        await tui.press("J")
        assert tui.lines[:-1] != story
        await tui.press("q")
        assert "u all rows" in tui.lines[-1]


async def test_q_takes_the_words_off_a_list_before_it_leaves_it():
    async with opened(GPU) as tui:
        await tui.press("F")
        await tui.enter("/", "host:zzz")
        assert "no finding fits" in "".join(tui.lines)
        await tui.press("q")
        assert "Xid 119" in tui.lines[2]


async def test_a_time_jump_leaves_a_lane_that_has_no_times():
    async with opened(SAMPLES / "demo/bundle") as tui:
        await tui.press("u")
        await tui.enter("t", "10:21:51")
        assert any(line.startswith("10:21:51") and "▌" in line for line in tui.lines)


def test_an_eviction_stands_below_the_signal_of_the_same_second(bundle):
    logs = {
        "head01/ShadowLog": "01/02/24 03:00:00 (7.0) (90): Job 7.0 is being evicted from slot1@node01\n",
        "node01/StartLog": "01/02/24 03:00:00 Got SIGQUIT.  Performing fast shutdown.\n",
    }
    assert [stream.host for stream, _ in Investigation([bundle(logs)]).rows()] == ["node01", "head01"]


async def test_a_jobs_answer_keeps_a_blank_after_each_label():
    async with opened(GPU, (160, 45), selection=Selection(job="8841")) as tui:
        assert "which rank: Rank 6" in tui.text
        assert "unknown: Whether" in tui.text
