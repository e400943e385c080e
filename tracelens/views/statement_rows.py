"""A row's statement in words."""

from collections.abc import Sequence

from tracelens.index.stream import Row
from tracelens.parsers.text import shortened
from tracelens.sources.locator import Location
from tracelens.sources.statements.finder import Statement

_MOST_LISTED = 6


def title(row: Row, statements: Sequence[Statement], number: int) -> str:
    among = f" · {number + 1} of {len(statements)} that fit" if len(statements) > 1 else ""
    return f"what printed {row.file_and_line}{among}"


def value_lines(statement: Statement, width: int, most: int) -> list[tuple[str, str]]:
    """Each argument, padded, with its value. Those for which there is no room share the last line."""
    values = statement.values
    own = values if len(values) <= most else values[: most - 1]
    widest = min(max((len(name) for name, _ in own), default=0), width // 2)
    lines = [(f"  {shortened(name, widest):{widest}} = ", value) for name, value in own]
    rest = ", ".join(f"{name} = {value}" for name, value in values[len(own) :])
    return [*lines, ("  ", rest)] if rest else lines


def location_of(statements: Sequence[Statement], number: int) -> Location:
    statement, notes = statements[number], []
    if statement.is_by_position:
        notes.append("The row names this place. No text here fits it, so check that this is the same version.")
    if statement.is_partial:
        notes.append("This makes only a part of the message.")
    if others := [f"{each.path.name}:{each.line}" for each in statements if each is not statement]:
        notes.append(f"These fit as well: {', '.join(others[:_MOST_LISTED])}{', …' * (len(others) > _MOST_LISTED)}")
    return Location(statement.path, statement.line, " ".join(notes))
