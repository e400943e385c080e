"""Tells a stamp that a record quotes from one that starts the next record."""

from tracelens.parsers.records import STAMP_REACH
from tracelens.parsers.recover.lines import Line, is_furniture, is_prose
from tracelens.parsers.stamps import Stamp

_OPENS_A_QUOTE = (":", '"', "'")


def record_of(line: Line, above: Line | None) -> Line | None:
    """The first line of the record that a line may be part of. `above` is that of the line above."""
    if line.fits:
        return line
    return above if above and line.text.strip() and not (is_prose(line.text) or is_furniture(line.text)) else None


def is_quoted(record: Line, before: str, inner: Line) -> bool:
    """`inner` starts like a record, but stands in `record` after the words `before`."""
    if inner.fits == record.fits and not before.rstrip().endswith(_OPENS_A_QUOTE):
        return False  # the usual case: the next record of the same log
    if not inner.fits or all(fit.is_weak for fit in record.fits):
        return False
    own = {fit.format for fit in record.fits}
    if not own.intersection(fit.format for fit in inner.fits):
        # A syslog record may hold any other log's line.
        return any(each.name == "syslog" for each in own) or all(fit.format.is_quoted for fit in inner.fits)
    if not before.rstrip().endswith(_OPENS_A_QUOTE):
        return False
    # In its own log, what a record quotes is older than it.
    time, quoted_time = _stamp(record), _stamp(inner)
    return bool(time and quoted_time and quoted_time.micros < time.micros)


def _stamp(line: Line) -> Stamp | None:
    found = line.fits[0].format.match_stamp(line.text[:STAMP_REACH] + "\n")
    return found[1] if found else None
