"""Which log format some lines, such as a file's head, are in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tracelens.parsers.fitting import LONGEST_SHAPE, MOST_SHAPES, Fit, Fitter
from tracelens.parsers.records import LogFormat
from tracelens.parsers.text import DIGITS_ALIKE

# A more specific format may leave this share of the lines to a looser one and still win.
_SPECIFIC_SHARE = 0.8
_LINES_KEPT = 4096
_DATE_REACH = 10


@dataclass(frozen=True, slots=True)
class Choice:
    format: LogFormat
    doubt: str | None = None


class Detector:
    def __init__(self, formats: tuple[LogFormat, ...]) -> None:
        self.formats = formats
        # Several steps of repair ask about the same lines.
        self.fits = lru_cache(_LINES_KEPT)(Fitter(formats).fits)
        self._shapes: dict[tuple[str, bytes], tuple[Fit, ...]] = {}

    def _fits_among(self, lines: Sequence[str], text: str) -> Counter[tuple[Fit, ...]]:
        """Lines with one date that differ only in other digits fit alike, and a thousand nodes write the same ones."""
        shapes = text.encode(errors="replace").translate(DIGITS_ALIKE).split(b"\n")
        keys = [(line[:_DATE_REACH], shape) for line, shape in zip(lines, shapes, strict=False)]
        found = list(map(self._shapes.get, keys))
        for at in [at for at, fits in enumerate(found) if fits is None]:
            fits = found[at] = self.fits(lines[at])
            if len(self._shapes) < MOST_SHAPES and len(lines[at]) < LONGEST_SHAPE:
                self._shapes[keys[at]] = fits
        return Counter(filter(None, found))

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


def _has_evidence(log_format: LogFormat, text: str, path: str) -> bool:
    return bool(log_format.daemon_of_file(path) or (log_format.signature and log_format.signature.search(text)))
