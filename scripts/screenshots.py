"""Makes the pictures in docs/ by running the TUI on the bundles of the demo."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from tracelens.investigation import Investigation
from tracelens.options import Options
from tracelens.tui.app import TracelensApp

ROOT = Path(__file__).parent.parent
# The keys that lead to each, and its height.
SCREENS = {"story": ([], 26), "timeline": (["]", "u"], 32), "stack": (["]", "enter"], 36)}


async def capture(keys: list[str], height: int) -> str:
    options = Options(source_roots=(Path("demo/src"),))
    app = TracelensApp(
        "bundle/", lambda report, _: Investigation(["gpu-training-hang", "demo/bundle"], options, report)
    )
    async with app.run_test(size=(140, height)) as pilot:
        for key in [None, *keys]:
            await pilot.press(*filter(None, [key]))
            for _ in range(3):
                await pilot.pause(0.2)
                await app.workers.wait_for_complete()
        # Without its web fonts, the picture loads nothing from elsewhere.
        picture = re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(title="tracelens bundle/"), flags=re.S)
        picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
        return picture.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, monospace")


if __name__ == "__main__":
    os.chdir(ROOT / "samples")
    # Without the marks and the position of whoever runs this.
    for name, (keys, height) in SCREENS.items():
        with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
            (ROOT / "docs" / f"{name}.svg").write_text(asyncio.run(capture(keys, height)))
