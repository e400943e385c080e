"""Finds the statements that could have printed a row, and chooses among them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from threading import Lock

from tracelens.parsers.gists import LONGEST
from tracelens.parsers.labels import without_rank_label
from tracelens.progress import Reporter, patiently
from tracelens.sources.paths import shared_suffix
from tracelens.sources.statements.formats import Fit, fit_of, lines_of
from tracelens.sources.statements.judging import (
    Candidate,
    Said,
    is_credible,
    is_in_a_test,
    likeliest,
    other_function_named,
)
from tracelens.sources.statements.literals import Literals, text_of
from tracelens.sources.statements.reading import Printing, Source

_MOST_FILES_READ = 60
_SLURMS_OWN = re.compile(r"(?:slurmstepd(?:-\S+)?|srun|sbatch|salloc): ")
_POSITION = re.compile(
    r"[Aa]t line (?P<line>\d{1,7}) (?:in|of) file (?P<file>[\w./+-]+)"
    r"|(?<![\w./+-])(?P<path>[\w./+-]+\.(?:c|cc|cpp|cxx|cu|C|h|hpp|py|[fF]\d*))(?:\"?, line |[:(])(?P<number>\d{1,7})\b"
)


@dataclass(frozen=True, slots=True)
class Statement:
    path: Path
    line: int
    values: tuple[tuple[str, str], ...]  # each argument as the source has it, with what was printed for it
    fixed: str = ""  # the texts between them
    is_partial: bool = False  # it makes only a part of the message
    is_by_position: bool = False  # the row names this place, and no text there was found to fit


class StatementFinder:
    """Several threads may use it."""

    def __init__(self, files: Callable[[], Iterable[Path]]) -> None:
        self._list_files, self._lock = files, Lock()
        self._literals: Literals | None = None
        self._source = lru_cache(maxsize=256)(self._read)
        self._has_text = lru_cache(maxsize=1024)(self._any_file_has)
        self._files_using = lru_cache(maxsize=256)(self._files_with_name)

    def _read(self, path: Path) -> Source:
        assert self._literals
        return Source(text_of(path), self._literals.files[path])

    def _files_with_name(self, name: str) -> list[Path]:
        assert self._literals
        return [path for path in self._literals.files if name in text_of(path)]

    def _any_file_has(self, pattern: str) -> bool:
        assert self._literals
        return any(map(re.compile(pattern).search, map(text_of, self._literals.files)))

    def _is_anothers(self, candidate: Candidate, message: str) -> bool:
        """The row is Slurm's, which the tree never mentions, or that of another of the tree's functions."""
        if _SLURMS_OWN.match(message) and not self._has_text("slurm"):
            return True
        name = other_function_named(candidate)
        return name is not None and self._has_text(rf"{name}\((?<=\b{name}\()")

    def _printings(self, path: Path, literal: str) -> Iterator[tuple[Path, Printing]]:
        source = self._source(path)
        for position in [position for position, own in source.literals.items() if own == literal]:
            if printing := source.printing_at(position):
                yield path, printing

    def _uses(self, own_path: Path, definition: Printing) -> Iterator[tuple[Path, Printing]]:
        """Of a named text, in calls."""
        assert definition.constant
        is_shared = own_path.suffix.startswith(".h") or not self._source(own_path).is_private(definition.start)
        for path in self._files_using(definition.constant) if is_shared else [own_path]:
            source = self._source(path)
            printings = (source.printing_at(at, definition.parts) for at in source.uses_of(definition.constant))
            yield from ((path, printing) for printing in printings if printing and printing.function)

    def _candidates(self, literals: Literals, message: str) -> Iterator[Candidate]:
        pairs = ((path, literal) for literal, paths in literals.within(message) for path in paths)
        for path, literal in islice(pairs, _MOST_FILES_READ):
            for own_path, printing in self._printings(path, literal):
                found = [] if printing.constant else [(own_path, printing)]
                if printing.constant:
                    as_text = printing._replace(parts=self._source(path).filled(printing.parts, ()))
                    if _best_fit(as_text, message):
                        found = list(self._uses(path, printing)) or [(own_path, as_text)]
                for place, each in found:
                    if fit := _best_fit(each, message):
                        yield Candidate(place, self._source(place).line_at(each.start), each.function, fit)

    def find(self, message: str, text: str, daemon: str | None, report: Reporter) -> list[Statement]:
        """One, several that fit equally well, or none. `text` is the whole row, whose header may name a place."""
        with patiently(self._lock, "Reading the source", report):
            self._literals = literals = self._literals or Literals(self._list_files(), report)
            message = without_rank_label(message.strip().partition("\n")[0][:LONGEST])
            candidates = list(dict.fromkeys(self._candidates(literals, message)))
        named, line = _named_place(text[: 2 * LONGEST], literals.files)
        if named and not any(each.path in named for each in candidates):
            return [Statement(path, line, (), is_by_position=True) for path in named]
        candidates = [each for each in candidates if each.path in named or not named]
        # A test may spell out in full what the program puts together.
        candidates = [
            each for each in candidates if not is_in_a_test(literals.within_the_tree(each.path))
        ] or candidates
        best = {
            (each.path, each.line): each
            for each in likeliest(candidates, Said(message, daemon, line if named else None))
            if named or not self._is_anothers(each, message)
        }
        return [Statement(*place, each.values, each.fit.fixed, each.is_partial) for place, each in sorted(best.items())]


def _best_fit(printing: Printing, message: str) -> Fit | None:
    fits = filter(None, (fit_of(line, message) for line in lines_of(printing.parts)))
    return max((fit for fit in fits if is_credible(fit, printing.function)), key=lambda fit: fit.size, default=None)


def _named_place(text: str, files: Iterable[Path]) -> tuple[list[Path], int]:
    """The files whose paths end most like one that the text gives with a line."""
    found = _POSITION.search(text)
    if found is None:
        return [], 0
    written = Path(found["file"] or found["path"])
    shared = {path: shared_suffix(path.parts, written.parts) for path in files if path.name == written.name}
    return [path for path in shared if shared[path] == max(shared.values())], int(found["line"] or found["number"])
