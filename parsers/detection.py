"""Which log format a line, or a file's head, is in."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from tracelens.parsers.records import STAMP_REACH, LogFormat
from tracelens.parsers.stamps import read_stamp

# A more specific format may leave this share of the lines to a looser one and still win.
_SPECIFIC_SHARE = 0.8
# A signature speaks for a single line's stamp if it follows within this many characters.
_SIGNATURE_REACH = 36
_DATE_REACH = 10
DIGITS_ALIKE = bytes.maketrans(b"123456789", b"000000000")
_MOST_SHAPES = 20_000
_LONGEST_SHAPE = 500
_HAS_DIGIT = re.compile("[0-9]")


class Fit(NamedTuple):
    """A format whose stamp and header fit a line."""

    format: LogFormat
    needs_evidence: bool
    is_weak: bool  # by this line alone, it is a bare stamp that a sentence could start with too


@dataclass(frozen=True, slots=True)
class Choice:
    format: LogFormat
    doubt: str | None = None


class Detector:
    def __init__(self, formats: tuple[LogFormat, ...]) -> None:
        self.formats = formats
        self._shapes: dict[tuple[str, bytes], tuple[Fit, ...]] = {}

    def fits(self, line: str) -> tuple[Fit, ...]:
        """The formats in which this line could start a record, most specific first."""
        if not _HAS_DIGIT.search(line, 0, STAMP_REACH):
            return ()
        match = self._all_stamps.match(line + "\n")
        if not match or not match.lastindex:
            return ()
        fits = [fit_of(log_format, line) for log_format in compress(self.formats, match.groups())]
        return tuple(filter(None, fits))

    def _fits_among(self, lines: Sequence[str], text: str) -> Counter[tuple[Fit, ...]]:
        """Lines with one date that differ only in other digits fit alike, and a thousand nodes write the same ones."""
        shapes = text.encode(errors="replace").translate(DIGITS_ALIKE).split(b"\n")
        keys = [(line[:_DATE_REACH], shape) for line, shape in zip(lines, shapes, strict=False)]
        found = list(map(self._shapes.get, keys))
        for at in [at for at, fits in enumerate(found) if fits is None]:
            fits = found[at] = self.fits(lines[at])
            if len(self._shapes) < _MOST_SHAPES and len(lines[at]) < _LONGEST_SHAPE:
                self._shapes[keys[at]] = fits
        return Counter(filter(None, found))

    @cached_property
    def _all_stamps(self) -> re.Pattern[str]:
        """One match says which formats' stamps start a line: each has a group inside a lookahead."""
        alternatives = ("|".join(stamp.pattern for stamp in each.stamps + each.shared_stamps) for each in self.formats)
        without_groups = (re.sub(r"\(\?P<\w+>", "(?:", stamps) for stamps in alternatives)
        return re.compile("".join(f"(?:(?=({stamps}))|)" for stamps in without_groups), re.ASCII)

    def choose(
        self,
        lines: Sequence[str],
        path: str,
        among: Sequence[LogFormat] = (),
        known: Sequence[tuple[Fit, ...]] | None = None,
    ) -> Choice | None:
        """The format that explains the most lines.

        `among` narrows the choice and waives the evidence. `known` has what fits each line, if that is known already.
        """
        text = "\n".join(lines)
        sure: dict[LogFormat, int] = {}
        possible: dict[LogFormat, int] = {}
        for fits, count in (Counter(known) if known else self._fits_among(lines, text)).items():
            for log_format, needs_evidence, _ in fits:
                possible[log_format] = possible.get(log_format, 0) + count
                sure[log_format] = sure.get(log_format, 0) + count * (not needs_evidence)
        counts = {
            each: possible[each]
            if among or (sure[each] < possible[each] and _has_evidence(each, text, path))
            else sure[each]
            for each in filter(possible.__contains__, among or self.formats)
        }
        most = max(counts.values(), default=0)
        good = [log_format for log_format, count in counts.items() if count and count >= most * _SPECIFIC_SHARE]
        if not good:
            return Choice(among[0]) if among else None
        # Variants of one format differ in the stamp alone, so there the count decides.
        proven = [log_format for log_format in good if log_format.proof and log_format.proof.search(text)]
        named = [log_format for log_format in good if len(good) == 1 or log_format.daemon_of_file(path)]
        name = ((named and proven) or named or good)[0].name
        best = max((log_format for log_format in good if log_format.name == name), key=counts.__getitem__)
        rivals = [other.name for other in counts if other.name != name and not counts[other]]
        if rivals and best.signature and not _has_evidence(best, text, path):
            return Choice(best, f"format guessed from the stamp alone; {rivals[0]} writes the same one (--format)")
        return Choice(best)


def fit_of(log_format: LogFormat, line: str) -> Fit | None:
    head = (line if log_format.stamps_move else line[:STAMP_REACH]) + "\n"
    for number, pattern in enumerate(log_format.stamps + log_format.shared_stamps):
        if not (stamp := pattern.match(head)) or not read_stamp(stamp):
            continue
        if not log_format.header.match(line if log_format.stamps_move else line[stamp.end() :]):
            return None
        if number < len(log_format.stamps):
            return Fit(log_format, False, log_format.loose)
        is_signed = log_format.signature and log_format.signature.search(line, 0, stamp.end() + _SIGNATURE_REACH)
        return Fit(log_format, True, log_format.loose or not is_signed)
    return None


def _has_evidence(log_format: LogFormat, text: str, path: str) -> bool:
    return bool(log_format.daemon_of_file(path) or (log_format.signature and log_format.signature.search(text)))
