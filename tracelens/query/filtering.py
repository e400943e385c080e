"""From the selecting options and the text of a filter to one condition."""

import re
from collections.abc import Callable
from difflib import get_close_matches

from tracelens.errors import TracelensError
from tracelens.options import Selection
from tracelens.parsers.filters import Combination, FilterError, Term
from tracelens.parsers.records import Level, level_named
from tracelens.query import conditions
from tracelens.query.conditions import AllOf, AnyOf, Condition, Not
from tracelens.query.messages import NewAround, OfMessage
from tracelens.query.owners_and_nodes import AboutNodes, OfUsers


def _level(operator: str, word: str) -> Condition:
    levels, level = list(Level), level_named(word)
    if level is None:
        raise TracelensError(f"{word!r} is not a level; there are {', '.join(levels)}")
    at = levels.index(level)
    chosen = {">=": levels[at:], ">": levels[at + 1 :], "<=": levels[: at + 1], "<": levels[:at]}
    as_logged = conditions.AtLevels(chosen.get(operator, [level]))
    if operator in (">=", ">") and Level.ERROR in chosen[operator]:
        return AnyOf([as_logged, conditions.Deaths()])
    return as_logged


def _time(operator: str, value: str) -> Condition:
    since, is_range, until = value.partition("..")
    if operator in (">=", "<="):
        return conditions.InTime(since=value) if operator == ">=" else conditions.InTime(until=value)
    if operator in (">", "<"):
        return Not(_time("<=" if operator == ">" else ">=", value))
    return conditions.InTime(since, until if is_range else since)


_ORDERED_FIELDS = {"level": _level, "time": _time}
_FIELDS: dict[str, Callable[[str], Condition]] = {
    "host": lambda value: conditions.OnHosts([value]),
    "daemon": lambda value: conditions.OfDaemons([value]),
    "message": OfMessage,
    "new": NewAround,
    "node": AboutNodes,
    "user": OfUsers,
    "file": conditions.InFiles,
    "job": lambda value: AnyOf([conditions.OfJob(job) for job in value.split(",")]),
    "signal": conditions.WithSignals,
    "since": lambda value: conditions.InTime(since=value),
    "until": lambda value: conditions.InTime(until=value),
    "text": lambda value: conditions.WithText(re.escape(value)),
    "regex": conditions.WithText,
}


def _of_term(term: Term, text: str) -> Condition:
    names = [*_FIELDS, *_ORDERED_FIELDS]
    if term.field not in names:
        close = get_close_matches(term.field, names, 1)
        advice = f"did you mean {close[0]}?" if close else "put text in quotes"
        raise FilterError(f"no field is called {term.field}; {advice}", text, term.start)
    if term.field in _FIELDS and term.operator not in (":", "=", "!="):
        raise FilterError(
            f"only level and time can be compared with {term.operator}", text, term.start + len(term.field)
        )
    try:
        ordered = _ORDERED_FIELDS.get(term.field)
        condition = ordered(term.operator, term.value) if ordered else _FIELDS[term.field](term.value)
    except TracelensError as error:
        raise FilterError(str(error), text, term.value_start) from error
    condition = Not(condition) if term.operator == "!=" else condition
    condition.text = text[term.start : term.end]
    return condition


def _of_tree(tree: Term | Combination, text: str) -> Condition:
    if isinstance(tree, Term):
        return _of_term(tree, text)
    parts = [_of_tree(part, text) for part in tree.parts]
    written = f" {tree.operator} ".join(part.text for part in parts)
    condition = Not(parts[0]) if tree.operator == "not" else AllOf(parts) if tree.operator == "and" else AnyOf(parts)
    condition.text = f"not {written}" if tree.operator == "not" else f"({written})"
    return condition


def condition_of_filter(text: str) -> Condition:
    """Raises FilterError."""
    if not text.strip():
        return AllOf()
    # Building the grammar takes longer than reading a small bundle.
    from tracelens.parsers.filter_grammar import parse_filter

    return _of_tree(parse_filter(text), text)


def narrowed(text: str, term: str) -> str:
    """A filter with one more term."""
    needs_brackets = isinstance(condition_of_filter(text), AnyOf) and re.search(r"(?i)\bor\b", text)
    return f"({text}) {term}" if needs_brackets else f"{text.strip()} {term}".lstrip()


def condition_of(selection: Selection) -> AllOf:
    """Raises TracelensError, which names the option."""
    options: dict[str, tuple[str | None, Callable[[str], Condition]]] = {
        "--since": (selection.since, _FIELDS["since"]),
        "--until": (selection.until, _FIELDS["until"]),
        "--host": (" ".join(selection.hosts) or None, lambda _: conditions.OnHosts(selection.hosts)),
        "--daemon": (" ".join(selection.daemons) or None, lambda _: conditions.OfDaemons(selection.daemons)),
        "--job": (selection.job, conditions.OfJob),
        "--grep": (selection.grep or None, conditions.WithText),
        "--where": (selection.where, condition_of_filter),
    }
    parts: list[Condition] = []
    for option, (value, build) in options.items():
        try:
            if value is not None:
                condition = build(value)
                condition.text = condition.text or f"{option} {value}"
                parts += condition.parts if isinstance(condition, AllOf) else [condition]
        except TracelensError as error:
            raise TracelensError(f"{option}: {error}") from error
    return AllOf(parts)
