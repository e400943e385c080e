"""Where every line once had a label in front, the labels show where the line breaks were."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter

from tracelens.parsers.catalog import Catalog
from tracelens.parsers.labels import CLOCKS, LABEL, labels_at_start
from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line, fits_of, is_prose
from tracelens.parsers.recover.sieve import paragraphs_with, spliced
from tracelens.parsers.recover.wraps import glue
from tracelens.parsers.stacks import TRIGGER
from tracelens.parsers.text import ZEROS

_IS_WEAK = attrgetter("is_weak")
_SAMPLE = 100
_FLATTENED = 160
_NARROWEST_WRAP = 60
_WORDS = lazy(r"(?i)(?:s(?:run|batch|alloc|lurm\w+)|error|warning|note|info|debug|forrtl|kernel)\W*")


def _is_record(line: Line, catalog: Catalog) -> bool:
    return not all(map(_IS_WEAK, fits_of(line, catalog)))


def _shapes(line: Line, catalog: Catalog) -> frozenset[str]:
    """Regexes for the labels that the line may start with, whatever their numbers."""
    text = line.text
    shapes, is_githubs = _label_shapes(text) if len(text) > _FLATTENED else _short_line_shapes(text.translate(ZEROS))
    return shapes if shapes and (is_githubs or not _is_record(line, catalog)) else frozenset()


def _label_shapes(text: str) -> tuple[frozenset[str], bool]:
    """And whether the surest label is GitHub's clock."""
    labels = labels_at_start(text)
    shapes = (_shape(label.family, text[: label.length], len(text) > _FLATTENED) for label in labels)
    return frozenset(filter(None, shapes)), bool(labels) and labels[0].family == "GitHub clock"


# A solver prints the same few lines over and over.
_short_line_shapes = lru_cache(maxsize=4096)(_label_shapes)


@lru_cache(maxsize=1024)
def _shape(family: str, label: str, is_in_a_long_line: bool) -> str | None:
    written = label.strip()
    if family == "bullet" or _WORDS.fullmatch(written):
        return None
    # A bare number says little, so there the number itself has to recur.
    is_number = family in ("srun", "line number") and is_in_a_long_line
    shape = "(?<!#)" + re.escape(written) if is_number else re.sub(r"\d+", r"\\d+", re.escape(written))
    # Digits before a clock belong to the message that it is glued to.
    shape = shape.replace(r"\d+", r"\d{4}", 1) if family in CLOCKS and "-" in written else shape
    # grep marks a hit with a colon and its context with a dash.
    shape = re.sub(r":|\\-", "[:-]", shape) if family == "grep" else shape
    return shape + "(?: |$)" * (label.endswith(" ") and "mpirun" not in family)


def _holds_output(texts: list[str], label: re.Pattern[str], catalog: Catalog) -> bool:
    rests = [text[match.end() :] for text in texts[:_SAMPLE] if (match := label.match(text))]
    return any(TRIGGER.search(rest) or catalog.fits(rest.lstrip()) for rest in rests)


def _cut_at_labels(line: Line, catalog: Catalog, in_document: bool) -> Iterator[Line]:
    for shape in sorted(_shapes(line, catalog), key=len, reverse=True):
        cuts = [match.start() for match in re.finditer(shape, line.text)]
        texts = [line.text[start:end].rstrip() for start, end in pairwise([*cuts, len(line.text)])]
        is_log = in_document and bool(fits_of(line, catalog))
        if len(cuts) > 2 and (is_log or _holds_output(texts, re.compile(shape), catalog)):
            yield from (replace(line, text=text, margin=0, ends_record=True) for text in texts)
            return
    yield line


def _joined_at_labels(block: list[Line], catalog: Catalog) -> list[Line]:
    shapes = Counter(shape for line in block[:_SAMPLE] for shape in _shapes(line, catalog))
    shape, count = max(shapes.items(), key=lambda item: (item[1], len(item[0])), default=("", 0))
    if count < 2:
        return block
    label = re.compile(rf"\s*{shape}")
    labelled = [bool(label.match(line.text)) for line in block]
    width = max(
        (len(line.text) for line, has in zip(block, labelled, strict=True) if has),
        default=0,
    )
    edges = [len(block[at].text) for at in range(len(block) - 1) if labelled[at] and not labelled[at + 1]]
    cuts_words = width >= 80 and 5 * edges.count(width) >= 4 * len(edges)
    result: list[Line] = []
    is_open = False
    for above, line, has in zip([block[0], *block], block, labelled, strict=False):
        reach = len(above.text) + 1 + len(line.text.lstrip().partition(" ")[0])
        is_tail = (
            len(above.text) == width
            if cuts_words
            else reach > max(width - 8, _NARROWEST_WRAP) and not is_prose(line.text)
        )
        # A launcher's own traceback follows those of its ranks.
        if is_open and is_tail and not has and not line.text.startswith("Traceback ("):
            result[-1].text += ("" if cuts_words else glue(above.text, line.text)) + line.text
        else:
            result.append(replace(line))
            is_open = has
    texts = [line.text for line in result]
    return result if len(result) < len(block) and _holds_output(texts, label, catalog) else block


def _may_share_a_label(labelled: list[Line]) -> bool:
    """Whether two lines may start with the same label. A mail's headers do not."""
    starts = {line.text.lstrip()[0] for line in labelled}
    return len(starts) < len(labelled) or sum(map(str.isdigit, starts)) > 1


def _is_text(line: Line) -> bool:
    return bool(line.text) and not line.ends_record and not line.text.startswith("```")


def _with_labels(lines: list[Line], catalog: Catalog) -> list[int]:
    """A record's own stamp is no label, unless it is GitHub's."""
    match = LABEL.match
    found = [index for index, line in enumerate(lines) if line.text and match(line.text)]
    return [index for index in found if "Z" in lines[index].text[:28] or not _is_record(lines[index], catalog)]


def _joined_blocks(lines: list[Line], labelled: list[int], catalog: Catalog) -> Iterator[tuple[int, int, list[Line]]]:
    for start, end in paragraphs_with(lines, labelled, _is_text):
        own = labelled[bisect_left(labelled, start) : bisect_left(labelled, end)]
        if _may_share_a_label([lines[index] for index in own]):
            yield start, end, _joined_at_labels(lines[start:end], catalog)


def restore_labelled_lines(lines: list[Line], catalog: Catalog, in_document: bool) -> list[Line]:
    labelled = _with_labels(lines, catalog)
    long = (index for index in labelled if len(lines[index].text) > _FLATTENED)
    pieces = spliced(lines, ((at, at + 1, list(_cut_at_labels(lines[at], catalog, in_document))) for at in long))
    if len(pieces) > len(lines):
        labelled = _with_labels(pieces, catalog)
    return spliced(pieces, _joined_blocks(pieces, labelled, catalog))
