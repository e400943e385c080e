"""Checks a format against the samples that it ships with."""

from collections.abc import Iterator
from dataclasses import asdict

from tracelens.parsers.catalog import Catalog
from tracelens.parsers.fitting import fit_of
from tracelens.parsers.records import LogFormat
from tracelens.parsers.stamps import Dating, Stamp, iso_time

_FIRST_CHARACTER = {Dating.FULL: 0, Dating.NO_YEAR: len("2000-"), Dating.TIME_OF_DAY: len("2000-01-01T")}


def _time(stamp: Stamp) -> str | None:
    """As much of the time as the stamp gives."""
    start = _FIRST_CHARACTER.get(stamp.kind.dating)
    return None if start is None else iso_time(stamp.micros, stamp.digits)[start:]


def sample_errors(catalog: Catalog, log_format: LogFormat) -> Iterator[str]:
    for line, expected in log_format.samples.items():
        parsed = catalog.read(log_format, line)
        if parsed is None:
            yield f"the stamp does not match {line!r}"
        elif not fit_of(log_format, line):
            yield f"the header does not match {line!r}"
        else:
            stamp, record = parsed
            found = asdict(record) | {
                "daemon": record.daemon or log_format.daemon,
                "level": str(record.level),
                "time": _time(stamp),
                "utc_offset": stamp.kind.utc_offset,
            }
            for key, value in expected.items():
                if found[key] != value:
                    yield f"{key} is {found[key]!r}, not {value!r}, in {line!r}"
