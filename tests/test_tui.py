import threading

import pytest
from helpers import SHARED, require_shared, slurm_log
from pilot import Session, opened
from rich.cells import cell_len
from test_findings import SHUTDOWN, skewed

from tracelens.options import Selection
from tracelens.progress import Progress
from tracelens.tui.app import TracelensApp


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_it_opens_on_the_crash_and_enter_leads_to_the_source(samples, size):
    async with opened(samples / "demo/bundle", size, source_roots=(samples / "demo/src",)) as tui:
        assert tui.lines[1].startswith("CRASH  heat")
        assert "✖ SIGSEGV stack" in tui.cursor_line
        await tui.press("enter")
        assert any("▶16" in line and "buffer[j] = row[j];" in line for line in tui.lines)
        assert "longest suffix solver/halo.c" in tui.text
        await tui.press("j")
        assert any("▶24" in line and "pack_row(strip, edge" in line for line in tui.lines)
        await tui.press("q")
        assert "✖ SIGSEGV stack" in tui.cursor_line
        await tui.pilot.press("q")
        assert tui.app.return_code == 0


async def test_without_source_the_stack_names_the_option(samples):
    async with opened(samples / "demo/bundle", (120, 30)) as tui:
        await tui.press("enter")
        assert "--source" in tui.text


async def test_lanes_stand_side_by_side_and_gaps_are_marked(bundle):
    root = bundle({"a1/slurmd.log": slurm_log(1, 0, "left"), "b1/slurmd.log": slurm_log(1, 240, "right 漢字" * 3)})
    async with opened(root) as tui:
        heading, first, gap, second = tui.lines[3:7]
        assert [part.strip() for part in heading.split("│")] == ["2024-01-02", "a1 slurmd", "b1 slurmd"]
        assert first.index("● left") == heading.index("│ a1")
        assert "+ 4 min" in gap
        assert second.index("● right") == heading.index("│ b1")
        assert {cell_len(line) for line in tui.lines} == {80}


async def test_h_and_l_scroll_the_lanes_and_m_merges_them(bundle):
    root = bundle({f"n{number}/slurmd.log": slurm_log(1, number, f"from n{number}") for number in range(8)})
    async with opened(root) as tui:
        await tui.press("m", "g", "m")
        assert "3›" in tui.text
        await tui.press(*"lllll", "right")
        assert "from n6" in tui.cursor_line
        assert "‹2" in tui.text
        assert "from n0" not in tui.text
        await tui.press("h")
        assert "from n5" in tui.cursor_line
        await tui.press("m")
        assert all(f"from n{number}" in tui.text for number in range(8))


async def test_movement_keys(bundle):
    async with opened(bundle({"slurmd.log": slurm_log(100)})) as tui:
        await tui.press("g")
        await tui.press("Z")
        moves = [
            ("j", 1),
            ("down", 2),
            ("k", 1),
            ("pagedown", 13),
            ("pageup", 1),
            ("G", 99),
            ("j", 99),
            ("g", 0),
            ("up", 0),
        ]
        for key, line in moves:
            await tui.press(key)
            assert tui.cursor_line.split()[-1] == str(line), key


async def test_search(bundle):
    files = {
        "a1/slurmd.log": slurm_log(3000),
        "b1/slurmd.log": slurm_log(1, 1),
        "c1/slurmd.log": slurm_log(2, 2900, "Needle"),
    }
    async with opened(bundle(files)) as tui:
        await tui.enter("/", "needle")
        assert "Needle 0" in tui.cursor_line
        await tui.press("n")
        assert "Needle 1" in tui.cursor_line
        await tui.press("n")
        assert "round the end" in tui.lines[-1]
        await tui.press("N")
        assert "Needle 1" in tui.cursor_line
        await tui.enter("/", "NEEDLE")
        assert "Nothing matches" in tui.lines[-1]
        await tui.enter("/", "(")
        assert "not a regular expression" in tui.lines[-2]


async def test_search_finds_a_frame_inside_a_folded_stack(samples):
    async with opened(samples / "htcondor-schedd-crash") as tui:
        await tui.press("g")
        await tui.enter("/", "unix_sig_coredump")
        assert "✖ SIGSEGV stack" in tui.cursor_line


async def test_the_original_is_one_key_away(samples):
    async with opened(samples / "torque-ticket") as tui:
        await tui.enter("/", "Job Run")
        await tui.press("o")
        assert " 8 > at request of maui@srv1.example.org" in tui.text
        await tui.press("G")
        assert "Who killed it?" in tui.text


async def test_a_report_without_records_opens_on_its_story_and_leads_to_its_stack(bundle):
    text = "It hangs here:\n#0  0x0000000000400100 in poll ()\n#1  0x0000000000400200 in reap (pid=30, status=9)\n"
    async with opened(bundle({"mail.txt": text})) as tui:
        await tui.press("enter")
        assert "Child 30 died of SIGKILL" in tui.text
        await tui.press("q", "u")
        assert "It hangs here:" in tui.text


async def test_markup_and_escapes_are_shown_as_text(bundle):
    async with opened(bundle({"[b]x.log": "[2024-01-02T03:04:05] [/var/spool] [pid 4] \x1b]0;x\x07\n"})) as tui:
        assert r"[/var/spool] [pid 4] \x1b]0;x\x07" in tui.cursor_line
        assert "[b]x.log" in tui.text


async def test_a_guessed_year_is_marked(bundle):
    async with opened(bundle({"messages": "Jan  2 03:04:05 h1 app: text\n"})) as tui:
        assert "-01-02?" in tui.lines[3]
        assert "guessed from the file's modification time" in tui.text


async def test_an_empty_selection_says_why_and_survives_keys(samples):
    async with opened(samples / "slurm-oom", selection=Selection(grep="no such words")) as tui:
        await tui.press("j", "G", "l", "m", "enter", "o", "n", "pageup")
        assert "No row matches" in tui.text


async def test_help(samples):
    async with opened(samples / "slurm-oom") as tui:
        await tui.press("?")
        assert "search by regex" in tui.text
        await tui.press("G")
        assert "a signal sent" in tui.text


async def test_loading_shows_progress_and_can_be_quit():
    reported = threading.Event()

    def never_finish(report, _watch):
        while True:
            report(Progress("Indexing", 1, 4))
            reported.set()

    app = TracelensApp("big/", never_finish)
    async with app.run_test() as pilot:
        while not reported.is_set() or "25%" not in Session(pilot).text:
            await pilot.pause()
        await pilot.press("q")
    assert app.return_code == 0


@pytest.mark.parametrize(
    ("case", "keys", "expected"),
    [
        ("founding/condor-schedd-crash-at-exit", ["enter"], "3▶TransferQueueRequest::~TransferQueueRequest"),
        ("founding/condor-startd-sigbus", ["enter"], "2▶DaemonCore::Create_Process"),
        ("founding/maui-heap-corruption", ["enter"], "2▶decode_DIS_replyCmd"),
        ("founding/orted-left-over", ["enter"], "1▶select_dispatch"),
        ("founding/torque-kills-mpich-task", [], "→ SIGKILL to"),
        ("captured/htcondor-schedd-segfault", ["enter"], "3▶Scheduler::spawnShadow"),
        ("captured/slurm-node-down", [], "head01 slurmctld"),
    ],
)
async def test_shared_cases_on_screen(case, keys, expected):
    require_shared()
    async with opened(SHARED / "cases" / case / "input") as tui:
        await tui.press(*keys)
        assert expected in tui.text


async def test_findings_screen_and_enter_on_evidence(samples):
    async with opened(samples / "slurm-oom") as tui:
        await tui.press("F")
        assert all(word in tui.text for word in ("OUT-OF-MEMORY", "48230 (assemble)", "the job's to mend"))
        await tui.press("j", "j", "j", "enter")
        assert "JobId=5512 OOM" in tui.cursor_line
        assert "head01/slurmctld.log:5" in tui.text


async def test_brackets_move_between_findings(bundle):
    log = "[2024-01-02T03:00:00] Time limit exhausted for JobId=1\n"
    log += "[2024-01-02T05:00:00] _job_complete: JobId=2 WTERMSIG 11\n"
    async with opened(bundle({"slurmctld.log": log})) as tui:
        assert tui.lines[1].startswith("CRASH")
        await tui.press("]")
        assert tui.lines[1].startswith("LIMIT-EXCEEDED")
        assert "Time limit" in tui.cursor_line
        await tui.press("[")
        assert "SIGSEGV" in tui.cursor_line


async def test_j_shows_one_job_and_q_all_again(samples):
    async with opened(samples / "slurm-oom", (160, 45)) as tui:
        await tui.press("J")
        assert "[job 5512]" in tui.lines[0]
        assert "JobId=5513" not in tui.text
        assert "oom-kill:" in tui.text
        await tui.press("q", "u")
        assert "JobId=5513" in tui.text


async def test_a_signal_chain_is_walked_from_end_to_end(bundle):
    async with opened(bundle(SHUTDOWN)) as tui:
        assert "✖ SIGKILL" in tui.cursor_line
        await tui.press("C", "C", "C", "C")
        assert "n1/MasterLog:1" in tui.text
        await tui.press("c", "c", "c", "c")
        assert "link 5 of 5" in tui.lines[-1]
        assert "✖ SIGKILL" in tui.cursor_line


async def test_a_aligns_the_lanes_and_keeps_the_written_times(bundle):
    async with opened(bundle(skewed("03:08:30"))) as tui:
        await tui.press("u")
        assert [line[:8] for line in tui.lines[4:8] if line[0] == "0"] == ["03:08:30", "03:10:00"]
        await tui.press("a")
        assert [line[:8] for line in tui.lines[4:8] if line[0] == "0"] == ["03:10:00", "03:08:30"]


async def test_a_jobs_output_stands_at_the_time_of_its_finding(samples):
    async with opened(samples / "demo/bundle", (160, 45)) as tui:
        await tui.press("u")
        below = tui.lines[tui.lines.index(tui.cursor_line) + 1]
        assert "exit 139 (SIGSEGV)" in below
        assert "place is guessed" in tui.text
