"""Which log format a line, or a file's head, is in."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from tracelens.parsers.alternatives import needs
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


class _Fitter:
    """Tries one format on lines."""

    def __init__(self, log_format: LogFormat) -> None:
        self._format = log_format
        self._sure = Fit(log_format, needs_evidence=False, is_weak=log_format.loose)
        self._signed = Fit(log_format, needs_evidence=True, is_weak=log_format.loose)
        self._bare = Fit(log_format, needs_evidence=True, is_weak=True)
        self._stamps = [(_StampCheck(pattern), False) for pattern in log_format.stamps]
        self._stamps += [(_StampCheck(pattern), True) for pattern in log_format.shared_stamps]

    def fit(self, line: str) -> Fit | None:
        log_format = self._format
        head = (line if log_format.stamps_move else line[:STAMP_REACH]) + "\n"
        for check, is_shared in self._stamps:
            if (stamp := check.pattern.match(head)) and check.is_possible(stamp):
                if not log_format.header.match(line if log_format.stamps_move else line[stamp.end() :]):
                    return None
                if not is_shared:
                    return self._sure
                is_signed = log_format.signature and log_format.signature.search(
                    line, 0, stamp.end() + _SIGNATURE_REACH
                )
                return self._signed if is_signed else self._bare
        return None


class _StampCheck:
    """Whether a stamp is a time at all. That costs far less than reading it, since most share the last one's hour."""

    def __init__(self, pattern: re.Pattern[str]) -> None:
        self.pattern = pattern
        self._last_hour: object = None

    @cached_property
    def _hour_fields(self) -> tuple[str, ...]:
        names = self.pattern.groupindex.keys()
        if "epoch" in names or not names >= {"hour", "minute", "second"}:
            return ()
        return tuple(name for name in ("year", "month", "month_name", "day", "hour") if name in names)

    def is_possible(self, stamp: re.Match[str]) -> bool:
        hour = stamp.group(*self._hour_fields)
        if hour == self._last_hour and self._hour_fields and max(stamp["minute"] or "", stamp["second"] or "") < "60":
            return True
        if read_stamp(stamp) is None:
            return False
        self._last_hour = hour
        return True


class Detector:
    def __init__(self, formats: tuple[LogFormat, ...]) -> None:
        self.formats = formats
        self._fitters = [_Fitter(log_format) for log_format in formats]
        self._shapes: dict[tuple[str, bytes], tuple[Fit, ...]] = {}

    def fits(self, line: str) -> tuple[Fit, ...]:
        """The formats in which this line could start a record, most specific first."""
        if not _HAS_DIGIT.search(line, 0, STAMP_REACH):
            return ()
        if ":" not in line and not self._stamp_without_a_colon.match(line + "\n"):
            return ()
        match = self._all_stamps.match(line + "\n")
        if not match or not match.lastindex:
            return ()
        return tuple([fit for fitter in compress(self._fitters, match.groups()) if (fit := fitter.fit(line))])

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
        """One match says which formats' stamps start a line: each has a lookahead, and a group that is then set."""
        alternatives = (_any_of(each.stamps + each.shared_stamps) for each in self.formats)
        return re.compile("".join(f"(?:(?={stamps})(?=(.))|)" for stamps in alternatives), re.ASCII)

    @cached_property
    def _stamp_without_a_colon(self) -> re.Pattern[str]:
        """Prose has many numbers and few colons, and most stamps need one."""
        stamps = (stamp for each in self.formats for stamp in each.stamps + each.shared_stamps)
        return re.compile(_any_of(stamp for stamp in stamps if not needs(stamp.pattern, ":")), re.ASCII)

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


def _any_of(stamps: Iterable[re.Pattern[str]]) -> str:
    return re.sub(r"\(\?P<\w+>", "(?:", "|".join(stamp.pattern for stamp in stamps))


def fit_of(log_format: LogFormat, line: str) -> Fit | None:
    return _Fitter(log_format).fit(line)


def _has_evidence(log_format: LogFormat, text: str, path: str) -> bool:
    return bool(log_format.daemon_of_file(path) or (log_format.signature and log_format.signature.search(text)))
