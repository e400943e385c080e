"""Time stamps: a strftime template becomes a pattern, and a match becomes microseconds."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from tracelens.parsers.months import MONTH_NAME, month_number
from tracelens.parsers.patterns import lazy

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# Stands in until the year is known; a leap year, so that 29 February fits.
PLACEHOLDER_YEAR = 2000
YEARS = range(1970, 2100)
# Ten digits outside 1990 to 2100 are some other number.
EPOCHS = range(631_152_000, 4_102_444_800)
CENTURY_PIVOT = 70
_EPOCH = datetime(1970, 1, 1)
_TWO_DIGITS = [f"{second:02}" for second in range(60)]
_EPOCH_DAY = _EPOCH.toordinal()


class Dating(Enum):
    """How much of the date a stamp gives."""

    FULL = auto()
    NO_YEAR = auto()
    TIME_OF_DAY = auto()
    UPTIME = auto()
    NONE = auto()


@dataclass(frozen=True, slots=True)
class StampKind:
    dating: Dating
    utc_offset: int | None = None  # seconds, where the stamp states it
    is_local: bool = False  # the offset is the writer's own, which an epoch or a Z does not tell


class Stamp(NamedTuple):
    micros: int  # the written wall clock, counted from 1970
    kind: StampKind
    digits: int = 0  # of the fraction


IN_UTC = StampKind(Dating.FULL, 0)
_FRACTION = r"(?:[.,](?P<fraction>\d{1,9}))?"
_DIRECTIVES = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<year>\d\d)",
    "m": r"(?P<month>\d\d?)",
    "d": r"(?P<day>\d\d?)",
    "e": r" ?(?P<day>\d\d?)",
    "b": rf"(?P<month_name>{MONTH_NAME})",
    "B": rf"(?P<month_name>{MONTH_NAME})",
    "a": r"[A-Za-z\x80-\u04ff]{2,9}\.?",
    "H": r"(?P<hour>\d\d?)",
    "M": r"(?P<minute>\d\d)",
    "S": r"(?P<second>\d\d)" + _FRACTION,
    "s": r"(?P<epoch>\d{10})" + _FRACTION,
    "z": r"(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)",
    "Z": r"(?P<zone>[A-Z]{1,5})",
    "%": "%",
}
_SHORTHANDS = {"%T": "%H:%M:%S", "%F": "%Y-%m-%d", "%D": "%m/%d/%y", "%S.%f": "%S", "%S,%f": "%S"}


def stamp_pattern(template: str, *, literal: bool = False) -> re.Pattern[str]:
    """Compile a regex in which strftime directives stand for fields; with `literal`, a plain strftime format.

    Seconds may always carry a fraction. A template must end with the character that follows its last field.
    """
    for shorthand, meaning in _SHORTHANDS.items():
        template = template.replace(shorthand, meaning)

    def expand(piece: re.Match[str]) -> str:
        if piece[1] is None:
            return re.escape(piece[0]) if literal else piece[0]
        if piece[1] not in _DIRECTIVES:
            raise ValueError(f"%{piece[1]} is not a supported time directive")
        return _DIRECTIVES[piece[1]]

    return lazy(re.sub(r"%(.)|[^%]+", expand, template), re.ASCII)


@lru_cache(maxsize=256)
def zone_offset(zone: str | None) -> int | None:
    """Seconds east of UTC. Abbreviations such as CST and IST are ambiguous, so they state nothing."""
    if zone in ("Z", "UTC", "GMT"):
        return 0
    found = re.fullmatch(r"([+-])(0\d|1[0-4])(?::?([0-5]\d))?", zone or "")
    if not found:
        return None
    return (int(found[2]) * 3600 + int(found[3] or 0) * 60) * (-1 if found[1] == "-" else 1)


def read_stamp(match: re.Match[str]) -> Stamp | None:
    """The time in a match of a stamp pattern, or None for an impossible one such as 99/99/24."""
    fields = match.groupdict()
    fraction = (fields.get("fraction") or "")[:6]
    micros, digits = int(fraction.ljust(6, "0")), len(fraction)
    if unpadded := fields.get("unpadded_micros"):
        micros, digits = int(unpadded), 6
    if epoch := fields.get("epoch"):
        return Stamp(int(epoch) * SECOND + micros, IN_UTC, digits) if int(epoch) in EPOCHS else None
    if (uptime := fields.get("uptime")) is not None:
        return Stamp(int(uptime or 0) * SECOND + micros, StampKind(Dating.UPTIME), digits)
    if not fields.get("hour"):
        return Stamp(0, StampKind(Dating.NONE))
    hour, minute, second = int(fields["hour"]), int(fields.get("minute") or 0), int(fields.get("second") or 0)
    if hour > 23 or minute > 59 or second > 60:
        return None
    micros += hour * HOUR + minute * MINUTE + second * SECOND
    if not fields.get("day"):
        return Stamp(micros, StampKind(Dating.TIME_OF_DAY), digits)
    day = _day_number(fields.get("year"), fields.get("month"), fields.get("month_name"), fields["day"])
    return (
        None
        if day is None
        else Stamp(day * DAY + micros, _kind_of(bool(fields.get("year")), fields.get("zone")), digits)
    )


@lru_cache(maxsize=256)
def _kind_of(has_year: bool, zone: str | None) -> StampKind:
    return StampKind(
        Dating.FULL if has_year else Dating.NO_YEAR, zone_offset(zone), (zone or "").startswith(("+", "-"))
    )


@lru_cache(maxsize=1024)
def _day_number(written_year: str | None, month: str | None, month_name: str | None, day: str) -> int | None:
    year = int(written_year or PLACEHOLDER_YEAR)
    if written_year and len(written_year) == 2:
        year += 1900 if year >= CENTURY_PIVOT else 2000
    try:
        number = int(month) if month else month_number(month_name or "") or 0
        return date(year, number, int(day)).toordinal() - _EPOCH_DAY if year in YEARS else None
    except ValueError:
        return None


def find_stamp(text: str, *patterns: re.Pattern[str]) -> Stamp | None:
    """The first valid stamp that one of the patterns finds anywhere in the text."""
    for pattern in patterns:
        if (match := pattern.search(text)) and (stamp := read_stamp(match)):
            return stamp
    return None


def to_datetime(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


def iso_time(micros: int, digits: int = 0) -> str:
    """With no zone, and so many digits of the fraction."""
    minute, rest = divmod(micros, MINUTE)
    if not digits:
        return _iso_minute(minute) + _TWO_DIGITS[rest // SECOND]
    return _iso_minute(minute) + _TWO_DIGITS[rest // SECOND] + "." + str(SECOND + rest % SECOND)[1 : 1 + digits]


@lru_cache(maxsize=8192)
def _iso_minute(minute: int) -> str:
    return to_datetime(minute * MINUTE).isoformat(timespec="minutes") + ":"


ISO_DATE = stamp_pattern(r"%F[T _]%T(?: ?%z\b)?")
MAIL_DATE = stamp_pattern(r"\b%d\.? %b,? %Y,? (?:at )?%H:%M(?::%S)?(?: %z\b)?")
CTIME_DATE = stamp_pattern(r"\b%b +%d %T (?:%Z )?%Y\b")
US_DATE = stamp_pattern(r"\b%m/%d/%Y %T")
EPOCH_DATE = stamp_pattern(r"\b%s\b")
WRITTEN_DATES = (ISO_DATE, MAIL_DATE, CTIME_DATE, EPOCH_DATE)
