"""The filter as it is typed, extended and shown."""

from dataclasses import replace

from tracelens.index.stream import Row
from tracelens.options import Selection
from tracelens.parsers.filters import as_value
from tracelens.query.filtering import condition_of, condition_of_filter, narrowed


def with_filter(selection: Selection, text: str) -> Selection:
    """An empty text takes the filter away. Raises FilterError."""
    condition_of_filter(text)
    return replace(selection, where=text.strip() or None)


def filter_with_term(selection: Selection, term: str) -> str:
    return narrowed(selection.where or "", term)


def term_for_node(host: str) -> str:
    return f"node:{as_value(host)}"


def term_for_message(name: str) -> str:
    return f"message:{as_value(name)}"


def term_for_news(row: Row) -> str:
    return f"new:{as_value(row.file_and_line)}"


def selection_text(selection: Selection) -> str:
    """The selecting options without their dashes, and then the filter."""
    parts = [part.text.removeprefix("--") for part in condition_of(replace(selection, where=None)).parts]
    if selection.where:
        parts.append(selection.where)
    return " ".join(parts)
