"""Times as users type them."""

import re

from tracelens.errors import TracelensError
from tracelens.index.moments import Zone
from tracelens.parsers.stamps import DAY, HOUR, MINUTE, SECOND, Dating, iso_time, read_stamp, stamp_pattern

_AGE = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*(s|min|m|h|d|w)")
_UNITS = {"s": SECOND, "m": MINUTE, "min": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_NAMED_DAY = re.compile(r"(?i)(?:today|(?P<before>yesterday))(?=$|[ T]\d)")
_TIME = stamp_pattern(r"(?:%F[T ])?%H:%M(?::%S)? ?%z?")


def _with_date(text: str, last: int, zone: Zone) -> str:
    """Today is the day of the instant `last`."""
    named = _NAMED_DAY.match(text)
    if named is None:
        return text
    # A bundle with no times ends at instant 0, and no date lies before that.
    wall_clock = max(last + zone.offset_at_instant(last) * SECOND, DAY)
    return iso_time(wall_clock - DAY if named["before"] else wall_clock)[:10] + text[named.end() :]


def parse_time(text: str, last: int, zone: Zone, *, to_its_end: bool = False) -> int:
    """An instant from a date and time, a time of day, today or yesterday, or an age before the instant `last`."""
    text = _with_date(text.strip(), last, zone)
    if age := _AGE.fullmatch(text):
        return last - int(float(age[1]) * _UNITS[age[2]])
    is_date = bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text))
    match = _TIME.fullmatch(f"{text} 00:00" if is_date else text)
    stamp = read_stamp(match) if match else None
    if match is None or stamp is None:
        raise TracelensError(f"{text!r} is not a time such as 2024-03-04T10:15, 10:15:30, yesterday or 2h")
    micros = stamp.micros
    if stamp.kind.dating is Dating.TIME_OF_DAY:
        # On the day of the last event, or the day before if that would be after it.
        end = last + zone.offset_at_instant(last) * SECOND
        micros += end // DAY * DAY
        micros -= DAY if micros > end + (12 * HOUR if to_its_end else 0) else 0
    if to_its_end:
        micros += (DAY if is_date else 1 if stamp.digits else SECOND if match["second"] else MINUTE) - 1
    offset = zone.offset_at(micros) if stamp.kind.utc_offset is None else stamp.kind.utc_offset
    return micros - offset * SECOND


def parse_target(text: str, here: int, span: tuple[int, int], zone: Zone) -> int:
    """An instant to go to: a date and time, a time of day, or a step from `here` such as +5m."""
    text = _with_date(text.strip(), span[1], zone)
    if text[:1] in ("+", "-") and (steps := re.fullmatch(rf"(?:{_AGE.pattern}\s*)+", text[1:].strip())):
        length = sum(int(float(number) * _UNITS[unit]) for number, unit in _AGE.findall(steps[0]))
        return here + length if text[0] == "+" else here - length
    day = zone.written(here)[:10]
    try:
        if not _AGE.fullmatch(text):
            is_time_of_day = bool(re.match(r"\d\d?:", text))
            target = parse_time(f"{day} {text}" if is_time_of_day else text, here, zone)
            # The day of `here`, unless the logs have that time only on the day after or before.
            days = (0, DAY, -DAY) if is_time_of_day else ()
            return next((target + shift for shift in days if span[0] - MINUTE < target + shift <= span[1]), target)
    except TracelensError:
        pass
    raise TracelensError(f"{text!r} is not a time such as 10:15:30, 2024-03-04 10:15, +5m or -2h")
