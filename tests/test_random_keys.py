"""Whatever is pressed, on whatever screen and size, nothing raises."""

import os
import random

import pytest
from conftest import SAMPLES
from pilot import opened

from tracelens.tui.timeline.screen import TimelineScreen

PRESSES = int(os.environ.get("TRACELENS_RANDOM_KEYS", "250"))
ANSWERS = [
    "",
    "e",
    "(",
    "job:2",
    "level>=error or signal:any",
    "not host:n*",
    "+1s",
    "10:00",
    "out.md",
    "y",
    "漢\\",
    "a=b",
]
SIZES = [(80, 24), (200, 50), (40, 10), (12, 4)]


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir() if path.is_dir()))
async def test_random_keys(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TMUX", raising=False)
    rng, screens = random.Random(f"{name}{PRESSES}"), set()
    async with opened(SAMPLES / name) as tui:
        for _ in range(PRESSES):
            screen = tui.app.screen
            screens.add(type(screen))
            if screen.prompt:
                keys = ["ctrl+u", *rng.choice(ANSWERS), rng.choice(["enter", "enter", "escape", "up"])]
            else:
                is_first = isinstance(screen, TimelineScreen)
                ways_out = ("quit", "suspend", "edit", *["back"] * (is_first and screen.way_back == "quit"))
                keys = [rng.choice([binding.keys[0] for _, binding in screen.bound() if binding.id not in ways_out])]
            for key in keys:
                tui.send(key)
            # Half of the keys come while the work of the last one is still running.
            await (tui.settle() if rng.random() < 0.5 else tui.pilot.pause(0))
            if rng.random() < 0.03:
                await tui.pilot.resize_terminal(*rng.choice(SIZES))
            if not tui.app.is_running:
                break
        await tui.settle()
    assert tui.app.return_code in (None, 0)
    assert len(screens) > 2
