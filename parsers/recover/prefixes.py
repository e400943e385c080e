"""Takes labels and indentation off the lines of a pasted log. A prefix goes only if a record lies under it."""

import re
from functools import lru_cache
from itertools import groupby

from tracelens.parsers.catalog import Catalog
from tracelens.parsers.labels import Label, clock_at_start, labels_at_start
from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line, fits_of
from tracelens.parsers.recover.sieve import from_each
from tracelens.parsers.stacks import TRIGGER
from tracelens.parsers.text import ZEROS

_DEEPEST = 3
_INDENT = "indent"
_LONGEST_CLOCK = 40
_HAS_STAMP = lazy(r"\d:\d\d:\d\d|\d{10}|\.\d{6}\]")
_WORD_AND_COLON = lazy(r"[a-z]+: ")
# What a program's own name looks like in front of its message.
_NO_HOST = lazy(
    r"(?i)s(?:run|batch|alloc|lurm\w+)(?:-.*)?|error|warning|note|info|debug|date|sent|subject|time|\w*time"
)


def _prefixes(text: str) -> list[Label]:
    labels = [label for label in labels_at_start(text) if not (label.host and _NO_HOST.fullmatch(label.host))]
    indent = len(text) - len(text.lstrip(" \t"))
    return [*labels, Label(_INDENT, indent)] if indent else labels


def _over_record(text: str, catalog: Catalog, depth: int = _DEEPEST) -> tuple[Label, ...]:
    for label in _prefixes(text) if depth else ():
        rest = text[label.length :]
        fits = catalog.fits(rest)
        is_loose = all(fit.is_weak for fit in fits)
        if is_loose and (inner := _over_record(rest, catalog, depth - 1)):
            return (label, *inner)
        # "Started: 2024-01-02 03:04:05" is no host's log.
        if fits and not (is_loose and label.host and not re.search(r"\d", label.host)):
            return (label,)
    return ()


def _apply(line: Line, labels: tuple[Label, ...]) -> None:
    for label in labels:
        line.text, line.margin = line.text[label.length :], line.margin + label.length
        line.host, line.path = label.host or line.host, label.path or line.path


def _apply_like(line: Line, model: tuple[Label, ...]) -> None:
    """To a further line of a record, or a line of a dump."""
    for wanted in model:
        label = next((label for label in _prefixes(line.text) if label.family == wanted.family), None)
        if wanted.path and re.match(re.escape(wanted.path) + "[:-]", line.text):
            numbered = re.compile(r"[:-](?:\d+[:-])?" if wanted.length > len(wanted.path) + 1 else "[:-]")
            end = numbered.match(line.text, len(wanted.path))
            label = Label(wanted.family, end.end(), path=wanted.path) if end else None
        elif label and (label.path or (label.host and not re.search(r"\d", label.host) and label.host != wanted.host)):
            label = None
        if label is None or (label.family == _INDENT and label.length < wanted.length):
            return
        _apply(line, (wanted if label.family == _INDENT else label,))


def _is_a_ranks_own_record(line: Line, labels: tuple[Label, ...], catalog: Catalog) -> bool:
    """The labels of the lines below it stay: they say which rank a traceback or an error is from."""
    has_rank = any(label.rank is not None for label in labels)
    return has_rank and any(fit.format.is_any_programs for fit in fits_of(line, catalog))


def strip_prefixes(lines: list[Line], clocks: dict[int, int], catalog: Catalog) -> None:
    _strip_clocks([lines[index] for index in clocks], catalog)
    model: tuple[Label, ...] = ()
    under_bare_record = in_bare_paragraph = False
    indices = from_each(clocks, len(lines), lambda: model or under_bare_record or in_bare_paragraph)
    for index in indices:
        line = lines[index]
        if index in clocks and fits_of(line, catalog):
            model, under_bare_record, in_bare_paragraph = (), True, True
            continue
        stamped = index in clocks and _HAS_STAMP.search(line.text, 0, 500)
        in_bare_paragraph &= bool(line.text.strip())
        # A wrapped record may go on with "because: " and a line that it quotes.
        is_a_tail = in_bare_paragraph and _WORD_AND_COLON.match(line.text)
        labels = _over_record(line.text, catalog) if stamped and not is_a_tail else ()
        # An indented line under a record that is not indented is that record's own.
        if labels and not (under_bare_record and labels[0].family == _INDENT):
            model, under_bare_record = labels, False
            _apply(line, labels)
            if _is_a_ranks_own_record(line, labels, catalog):
                model = ()
        elif line.text.strip():
            under_bare_record &= line.text[0] in " \t"
            _apply_like(line, model)


def _clock_of(line: Line) -> Label | None:
    if ":" not in line.text[:16]:
        return None
    return _clock_in_shape(line.text[:_LONGEST_CLOCK].translate(ZEROS))


_clock_in_shape = lru_cache(maxsize=1024)(clock_at_start)


def _strip_clocks(lines: list[Line], catalog: Catalog) -> None:
    """A CI system's clock looks like a log's stamp. It is a prefix where what follows is mostly a log or a trace."""
    clocked = [(line, clock) for line in lines if (clock := _clock_of(line))]
    # On an empty line, the blank after the clock may be gone.
    for (family, _), group in groupby(
        clocked, key=lambda pair: (pair[1].family, len(pair[0].text[: pair[1].length].rstrip()))
    ):
        run = list(group)
        sample = run[:: len(run) // 200 + 1]
        # Slurm's stamps look like Jenkins's, but never end in Z.
        fits = (fit for line, _ in sample if "Z]" not in line.text[:32] for fit in fits_of(line, catalog))
        if family != "GitHub clock" and not all(fit.is_weak for fit in fits):
            continue
        rests = (line.text[clock.length :] for line, clock in sample)
        inner = sum(bool(catalog.fits(rest) or _over_record(rest, catalog) or TRIGGER.search(rest)) for rest in rests)
        if inner and (family == "GitHub clock" or 3 * inner >= len(sample)):
            for line, clock in run:
                _apply(line, (clock,))
