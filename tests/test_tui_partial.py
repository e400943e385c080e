"""The timeline while its bundle is still being read. The test says when the reading goes on, and no clock does."""

import os
import random
import threading
from contextlib import asynccontextmanager

import pytest
from conftest import SAMPLES
from helpers import varied_log
from pilot import Session, opened

from tracelens.investigation import Investigation
from tracelens.options import Options
from tracelens.timeline import corpus
from tracelens.tui.app import TracelensApp
from tracelens.views.pacing import Pacing

SCHEDD_LOG = (SAMPLES / "htcondor-schedd-crash/head01/SchedLog").read_text()
STILL_READING = "Still reading. Findings will appear here as they come."


class HeldSession(Session):
    """The opening stops when one file is indexed, and again in the diagnosis, until it is let on."""

    def __init__(self, pilot, gates):
        super().__init__(pilot)
        self.gates = gates

    async def settle(self):
        """The opening, and whatever waits for it, may not end."""
        if self.gates[-1].is_set():
            return await super().settle()
        for _ in range(2):
            await self._handle_messages()
            while any(
                not each.is_finished and not each.name.startswith(("_load", "wait")) for each in self.app.workers
            ):
                await self.pilot.pause(0.002)
        return await self._handle_messages()

    async def index_all(self):
        self.gates[0].set()
        await self.wait_for("provisional: ")
        await self.settle()

    async def finish(self, sign="finding 1 of"):
        for gate in self.gates:
            gate.set()
        await self.settle()
        while "[partial" in self.text:
            await self.pilot.pause(0.02)
        await self.wait_for(sign)
        await self.settle()


@pytest.fixture
def logs(bundle):
    files = {"a/slurmd.log": varied_log(300, text="early"), "b/slurmd.log": varied_log(300, text="late")}
    return bundle({**files, "head01/SchedLog": SCHEDD_LOG})


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setattr(corpus, "_BATCH_FILES", 1)

    @asynccontextmanager
    async def start(path):
        gates, readers, held_at, seen = [threading.Event(), threading.Event()], [], [None], set()

        def due(_pacing, extent, _now):
            is_new = extent == held_at[0] and extent not in seen
            seen.update([extent] if is_new else [])
            return 24 if is_new else None

        def load(report, watch):
            def hold(progress):
                report(progress)
                if readers and (extent := readers[0].extent) and (extent.is_indexed or extent.files == 1):
                    held_at[0] = extent
                    gates[extent.is_indexed].wait(60)

            return Investigation([path], Options(), hold, watch=lambda reader: (readers.append(reader), watch(reader)))

        monkeypatch.setattr(Pacing, "due", due)
        async with TracelensApp(str(path), load).run_test(size=(120, 30)) as pilot:
            tui = HeldSession(pilot, gates)
            try:
                await tui.wait_for(STILL_READING)
                await tui.settle()
                yield tui
            finally:
                for gate in gates:
                    gate.set()

    return start


async def test_rows_and_then_findings_come_early_and_the_end_is_the_usual_first_screen(held, logs):
    async with held(logs) as tui:
        assert "[partial: indexing" in tui.lines[0]
        assert "early 0" in tui.cursor_line
        assert "late" not in tui.text
        await tui.press("?", "q")
        await tui.index_all()
        assert tui.lines[1].startswith("provisional: CRASH")
        await tui.finish()
        after_parts = tui.lines
    async with opened(logs, (120, 30)) as tui:
        assert after_parts == tui.lines


async def test_a_partial_reading_vouches_for_nothing(held, logs):
    async with held(logs) as tui:
        for key in "ed]u'":
            await tui.press(key)
            assert "in what has been read so far" in tui.lines[-1]
        await tui.press("F")
        assert STILL_READING in tui.text
        await tui.press("q")
        await tui.index_all()
        await tui.press("F")
        assert "[provisional] 1 finding" in tui.lines[0]
        await tui.press("Y")
        assert tui.app.clipboard.startswith("Provisional")


async def test_the_cursor_keeps_its_row_and_its_line_and_the_filter_stays(held, logs):
    async with held(logs) as tui:
        await tui.enter("f", "not /7/")
        await tui.press("space", "space", *"jjjjj")
        row, line = tui.cursor_line[:30], tui.lines.index(tui.cursor_line)
        await tui.index_all()
        await tui.finish("All is read")
        assert (tui.cursor_line[:30], tui.lines.index(tui.cursor_line)) == (row, line)
        assert "[not /7/]" in tui.lines[0]
        assert "late" in tui.text
        await tui.press("q")
        assert "[not /7/]" not in tui.lines[0]


async def test_a_story_that_is_being_read_stays(held, logs):
    async with held(logs) as tui:
        await tui.index_all()
        await tui.press("G")
        row = tui.cursor_line
        await tui.finish("All is read")
        assert tui.cursor_line == row
        await tui.press("ctrl+l")
        assert "u all rows" in tui.lines[-1]


async def test_another_screen_is_left_alone_and_its_note_is_kept(held, logs):
    async with held(logs) as tui:
        await tui.index_all()
        await tui.press("u", "g", "d", "enter")
        await tui.finish("Still reading.")
        await tui.enter("A", "this frame")
        await tui.press("q")
        await tui.wait_for("All is read")
        await tui.press("'")
        assert "─ 1 mark" in tui.lines[0]
        assert "this frame" in tui.text


async def test_the_stored_position_outlives_a_partial_reading(held, logs):
    first = Investigation([logs])
    first.notebook.remember_position(first.corpus.files[0].rows_on_line(100)[0])
    async with held(logs) as tui:
        await tui.press("j", "j")
        tui.app.remember_position()
        await tui.finish("All is read")
        tui.app.remember_position()
    async with held(logs) as tui:
        await tui.finish("Back where you left off")
        assert "early 99" in tui.cursor_line


async def test_a_report_and_the_list_of_files_wait_for_the_complete_reading(held, logs, tmp_path):
    async with held(logs) as tui:
        await tui.enter("w", str(tmp_path / "report.md"))
        await tui.press("I")
        await tui.wait_for("Waiting for the complete reading")
        assert not (tmp_path / "report.md").exists()
        await tui.finish("head01/SchedLog")
    assert "SIGSEGV" in (tmp_path / "report.md").read_text()


async def test_the_wait_can_be_cancelled(held, logs):
    async with held(logs) as tui:
        await tui.press("B", "escape")
        await tui.finish("All is read")
        assert "early 0" in tui.cursor_line


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRACELENS_RANDOM_KEYS", "250")) // 125))
async def test_random_keys_while_readings_arrive(held, logs, seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TMUX", raising=False)
    rng = random.Random(seed)
    async with held(logs) as tui:
        timeline = tui.app.screen
        for count in range(120):
            if count in (40, 80):
                tui.gates[count == 80].set()
            screen = tui.app.screen
            if screen.prompt:
                keys = ["ctrl+u", *rng.choice(["e", "job:2", "/late/", "10:00", "y", "out.md"]), "enter", "escape"]
            else:
                ways_out = ("quit", "suspend", "edit", *["back"] * (screen is timeline))
                keys = [rng.choice([binding.keys[0] for _, binding in screen.bound() if binding.id not in ways_out])]
            for key in keys:
                tui.send(key)
            await tui.pilot.pause(0)
            await (tui.settle() if rng.random() < 0.5 and count < 80 else tui.pilot.pause(0))
        while timeline.is_partial:
            tui.send("escape")
            await tui.pilot.pause(0.02)
        assert tui.app.is_running
        assert len(timeline.investigation.corpus.files) == 3
