"""Which formats' stamps and headers fit the start of a line."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from tracelens.lazy import Memo
from tracelens.parsers.alternatives import needs
from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import STAMP_REACH, LogFormat
from tracelens.parsers.stamps import read_stamp
from tracelens.parsers.text import DIGITS_ALIKE

MOST_SHAPES = 20_000
LONGEST_SHAPE = 500
# A signature speaks for a single line's stamp if it follows within this many characters.
_SIGNATURE_REACH = 36
_HAS_DIGIT = re.compile("[0-9]")
# In a regex, the digits that stand for no particular one.
_ANY_DIGIT = lazy(r"\{[\d,]+\}|0-9|\\x[89a-f].|\\u(?!00)....")


class Fit(NamedTuple):
    """A format whose stamp and header fit a line."""

    format: LogFormat
    needs_evidence: bool
    is_weak: bool  # by this line alone, it is a bare stamp that a sentence could start with too


class _StampCheck:
    """Whether a line's stamp is a possible time. One in the same hour as the last need not be read for that."""

    def __init__(self, pattern: re.Pattern[str], stamps_move: bool) -> None:
        self._pattern, self._reach = pattern, None if stamps_move else STAMP_REACH
        names = pattern.groupindex.keys()
        self._has_clock = "epoch" not in names and names >= {"hour", "minute", "second"}
        self._hour_fields = [name for name in ("year", "month", "month_name", "day", "hour") if name in names]
        self._last_hour: object = None
        # The last stamp up to its minutes, and where its seconds start, if nothing after them can be wrong.
        self._last_start = "\n", 0

    def passes(self, line: str) -> bool:
        """For a line that the pattern matches."""
        start, second = self._last_start
        if line.startswith(start) and line[len(start)] < "6" > line[second : second + 1]:
            return True
        stamp = self._pattern.match(line[: self._reach] + "\n")
        if stamp is None:
            return False
        hour = stamp.group(*self._hour_fields)
        if self._has_clock and hour == self._last_hour and max(stamp["minute"] or "", stamp["second"] or "") < "60":
            return True
        if read_stamp(stamp) is None:
            return False
        self._last_hour, minute = hour, stamp.start("minute") if self._has_clock else -1
        if minute > 0 and stamp["second"] and all(stamp.end(name) <= minute for name in self._hour_fields):
            self._last_start = line[:minute], stamp.start("second")
        return True


class _Shape(NamedTuple):
    """What holds for all lines that differ only in their digits, provided that they pass the checks."""

    fits: tuple[Fit, ...]
    checks: tuple[_StampCheck, ...]


class Fitter:
    def __init__(self, formats: tuple[LogFormat, ...]) -> None:
        self._formats = formats
        self._shapes = Memo[bytes, _Shape](MOST_SHAPES)
        self._checks: dict[tuple[str, bool], _StampCheck] = {}

    def fits(self, line: str) -> tuple[Fit, ...]:
        """The formats in which this line could start a record, most specific first."""
        if not _HAS_DIGIT.search(line, 0, STAMP_REACH):
            return ()
        if ":" not in line and not self._stamp_without_a_colon.match(line + "\n"):
            return ()
        if len(line) >= LONGEST_SHAPE:
            return self._worked_out(line, None)
        key = line.encode(errors="backslashreplace").translate(DIGITS_ALIKE)
        if (shape := self._shapes.get(key)) is None:
            return self._worked_out(line, key)
        for check in shape.checks:
            if not check.passes(line):
                return self._worked_out(line, None)
        return shape.fits

    def _worked_out(self, line: str, key: bytes | None) -> tuple[Fit, ...]:
        match = self._all_stamps.match(line + "\n")
        formats = compress(self._formats, match.groups()) if match and match.lastindex else ()
        fits, checks, is_general = [], {}, not self._stamps_name_digits
        for log_format in formats:
            is_general = is_general and log_format not in self._naming_digits
            head = line + "\n" if log_format.stamps_move else line[:STAMP_REACH] + "\n"
            for number, pattern in enumerate(log_format.stamps + log_format.shared_stamps):
                if not (stamp := pattern.match(head)):
                    continue
                check = self._check_of(pattern, log_format)
                if check in checks or check.passes(line):
                    checks[check] = True
                    if fit := _fit_after(stamp, log_format, line, is_shared=number >= len(log_format.stamps)):
                        fits.append(fit)
                    break
                is_general = False
        if key and is_general:
            self._shapes[key] = _Shape(tuple(fits), tuple(checks))
        return tuple(fits)

    def _check_of(self, pattern: re.Pattern[str], log_format: LogFormat) -> _StampCheck:
        """Several formats have the same stamp."""
        key = pattern.pattern, log_format.stamps_move
        if key not in self._checks:
            self._checks[key] = _StampCheck(pattern, log_format.stamps_move)
        return self._checks[key]

    @cached_property
    def _stamps(self) -> list[re.Pattern[str]]:
        return [stamp for each in self._formats for stamp in each.stamps + each.shared_stamps]

    @cached_property
    def _stamps_name_digits(self) -> bool:
        return any(map(_names_a_digit, self._stamps))

    @cached_property
    def _naming_digits(self) -> set[LogFormat]:
        """The formats to which lines of one shape may not be alike."""
        return {each for each in self._formats if _names_a_digit(each.header) or _names_a_digit(each.signature)}

    @cached_property
    def _all_stamps(self) -> re.Pattern[str]:
        """One match says which formats' stamps start a line: each has a lookahead, and a group that is then set."""
        alternatives = (_any_of(each.stamps + each.shared_stamps) for each in self._formats)
        return re.compile("".join(f"(?:(?={stamps})(?=(.))|)" for stamps in alternatives), re.ASCII)

    @cached_property
    def _stamp_without_a_colon(self) -> re.Pattern[str]:
        """Prose has many numbers and few colons, and most stamps need one."""
        return re.compile(_any_of(stamp for stamp in self._stamps if not needs(stamp.pattern, ":")), re.ASCII)


def fit_of(log_format: LogFormat, line: str) -> Fit | None:
    found = log_format.match_stamp((line if log_format.stamps_move else line[:STAMP_REACH]) + "\n")
    if found is None:
        return None
    is_shared = all(found[0].re.pattern != own.pattern for own in log_format.stamps)
    return _fit_after(found[0], log_format, line, is_shared=is_shared)


def _fit_after(stamp: re.Match[str], log_format: LogFormat, line: str, *, is_shared: bool) -> Fit | None:
    if not log_format.header.match(line if log_format.stamps_move else line[stamp.end() :]):
        return None
    signature = log_format.signature
    is_bare = is_shared and not (signature and signature.search(line, 0, stamp.end() + _SIGNATURE_REACH))
    return Fit(log_format, is_shared, log_format.loose or is_bare)


def _any_of(stamps: Iterable[re.Pattern[str]]) -> str:
    return re.sub(r"\(\?P<\w+>", "(?:", "|".join(stamp.pattern for stamp in stamps))


def _names_a_digit(pattern: re.Pattern[str] | None) -> bool:
    return bool(pattern and _HAS_DIGIT.search(_ANY_DIGIT.sub("", pattern.pattern)))
