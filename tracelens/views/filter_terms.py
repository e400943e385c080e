"""The filter terms that are offered for a row."""

from tracelens.parsers.filters import FilterError, as_value
from tracelens.parsers.gists import gist_of
from tracelens.query.filtering import condition_of_filter
from tracelens.views.filters import term_for_message
from tracelens.views.rows import RowView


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
    gist = gist_of(stream.message(number))
    return [*[term_for_message(gist)] * (bool(gist) and gist.isprintable()), *filter(_is_valid, terms)]


def _is_valid(text: str) -> bool:
    try:
        return bool(condition_of_filter(text))
    except FilterError:
        return False
