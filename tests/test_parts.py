"""Lines as parts look as Rich would draw them."""

import random

from rich.console import Console
from rich.style import Style
from rich.text import Text

from tracelens.tui import styles
from tracelens.tui.parts import parts_of, segments_of

STYLES = [styles.DIM, styles.CURSOR, styles.ALARM, styles.MATCH, styles.MATCH_ON_CURSOR, "not bold default", ""]


def by_letter(segments):
    return [(letter, str(segment.style or Style.null())) for segment in segments for letter in segment.text]


def test_overlapping_styles_combine_as_in_rich():
    rng, console = random.Random(1), Console()
    for _ in range(300):
        text = Text("a line 漢 of text", rng.choice(STYLES))
        for _ in range(rng.randrange(5)):
            text.stylize(rng.choice(STYLES), *sorted(rng.sample(range(20), 2)))
        expected = Text.assemble(text).render(console)
        assert by_letter(segments_of(parts_of(text), has_colour=True)) == by_letter(expected)
