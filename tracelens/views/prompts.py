"""What a prompt shows besides the typed text. The first screen waits for this module, so it stays light."""

from typing import Literal

from tracelens.errors import TracelensError
from tracelens.parsers.filters import FilterError
from tracelens.storage.history import History

__all__ = ["History", "history_of", "problem_of"]


def history_of(prompt: Literal["filter", "search", "time", "sql"]) -> History:
    return History(prompt)


def problem_of(error: TracelensError) -> tuple[str, int | None]:
    """What is wrong with an answer, and where in it, if that is known."""
    if isinstance(error, FilterError):
        return error.problem, error.position
    return str(error), None
