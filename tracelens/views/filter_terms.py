"""The filter terms that are offered for a row."""

import re

from tracelens.parsers.filters import FilterError, as_value
from tracelens.query.filtering import condition_of_filter
from tracelens.views.rows import RowView

_LONGEST_WORDING = 60


def terms_for(view: RowView) -> list[str]:
    """The terms that a row meets."""
    stream, number = view.row
    host, daemon = stream.writer(number)
    signal = (view.mention and view.mention.name) or next((s.signal.name for s in view.stacks if s.signal), None)
    values = {
        "host": host,
        "daemon": daemon,
        "job": view.job,
        "level": view.level,
        "signal": signal,
        "file": stream.file.name,
    }
    terms = [f"{name}:{as_value(value)}" for name, value in values.items() if value]
    words = (view.message or view.text).strip().partition("\n")[0][:_LONGEST_WORDING]
    wording = re.sub(r"[0-9]+", r"\\d+", re.sub(r"[][\\.^$*+?{}()|/]", r"\\\g<0>", words))
    return [*[f"/{wording}/"] * (bool(words) and words.isprintable()), *filter(_is_valid, terms)]


def _is_valid(text: str) -> bool:
    try:
        return bool(condition_of_filter(text))
    except FilterError:
        return False
