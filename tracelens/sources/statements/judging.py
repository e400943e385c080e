"""Whether a format explains enough of a message, and which of several equal ones printed it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tracelens.sources.functions import function_at
from tracelens.sources.statements.formats import ERRNO, Fit

# A word of a sentence, and no part of a name, a path or a key.
_PLAIN_WORD = re.compile(r"(?<![^\s(\"'])[a-z][a-z']+(?![^\s,.;)\"'!])")
_ANY_WORD = re.compile(r"[A-Za-z]{2,}")
# What a logger adds is set off by punctuation.
_ENDS_A_PREFIX = re.compile(r"(?:^\W*|[:\])>|;,\"]|\s-+|\d\s|\b[A-Z]{4,}\s)\s*$")
_STARTS_A_SUFFIX = re.compile(r"\s*(?:$|[:(<\[\".,;!]|- )")
_OWN_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")
_LEVEL = re.compile(r"\b(fatal|error|warning|debug\d?):")
_TESTS = re.compile(r"(?i)(?:^|[/_.])(?:tests?|testsuite|unit_?tests?|examples?|scaffolding|contribs?)(?:[/_.]|$)")
_PRINTS = re.compile(
    r"(?i)print|log|write|puts|err|warn|info|debug|verbose|fatal|except|abort|format|fmt|<<"
    r"|die|fail|panic|assert|check|m(?:sg|essage)|report|notice|trace"
)
# These make a text that another function may log under its own name.
_COMPOSES = re.compile(r"^\W*$|(?i:sn?printf|dup|cat|cpy|format|fmt|append|push|set|except)|\wError$|_error$")
_COMPARES = re.compile(r"cmp$|^(?:strstr|compare|find|startswith|endswith)$")
_FUNCTION_IN_FRONT = re.compile(r"\b(\w*_\w+): $")
_SURE_WORDS = 5
_FEWEST_LETTERS = 8
_SLACK = 20


class Said(NamedTuple):
    message: str
    daemon: str | None
    line: int | None  # that the row gives, in the candidates' file


class Candidate(NamedTuple):
    path: Path
    line: int
    called: str
    fit: Fit

    @property
    def values(self) -> tuple[tuple[str, str], ...]:
        """The first slot may have taken the logger's prefix too."""
        own = ((name, value.rpartition(" ")[2] if name in _OWN_NAMES else value) for name, value in self.fit.values)
        return tuple(pair for pair in own if pair[0])

    @property
    def is_partial(self) -> bool:
        """The message says more than it and a logger would."""
        return bool(_sentence_words(self.fit.before) or _sentence_words(self.fit.after))


def _sentence_words(text: str) -> int:
    """One word alone is a value."""
    count = len(_PLAIN_WORD.findall(text))
    return count if count > 1 else 0


def is_credible(fit: Fit, called: str) -> bool:
    """A loose format such as "%s: %s failed" fits much that it never printed."""
    if _COMPARES.search(called) or not _ENDS_A_PREFIX.search(fit.before) or not _STARTS_A_SUFFIX.match(fit.after):
        return False
    if fit.values and fit.fixed.startswith(":") and not fit.before and _LEVEL.fullmatch(f"{fit.values[0][1]}:"):
        return False  # its first slot has taken the logger's word
    if "/" in fit.fixed and " " not in fit.fixed:
        return False  # it makes a path
    is_whole = not fit.after.strip(" .") and not _LEVEL.sub("", fit.before).strip()
    if not is_whole and not fit.values and (" " not in fit.fixed or not _PRINTS.search(called)):
        return False  # a name, or a text that some other statement puts into the message
    values = [value for name, value in fit.values if name != ERRNO and "strerror" not in name]
    fixed, loose = len(_ANY_WORD.findall(fit.fixed)), sum(map(_sentence_words, (*values, fit.before, fit.after)))
    if fixed >= 2 and fit.size >= _FEWEST_LETTERS:
        return fixed >= _SURE_WORDS or fixed >= loose
    is_marked = fit.size >= _FEWEST_LETTERS or not fit.fixed.isalpha()
    return fixed > 0 and not loose and not fit.after.strip() and (is_marked or not (values or fit.before))


def is_in_a_test(inner_path: Path) -> bool:
    return _TESTS.search(str(inner_path)) is not None


def _is_in_another_function(candidate: Candidate) -> bool:
    """Than the one whose name it would have printed."""
    printed = [value for name, value in candidate.values if name in _OWN_NAMES]
    function = function_at(candidate.path, candidate.line) if printed else None
    return function is not None and function not in re.findall(r"\w+", printed[0])


def other_function_named(candidate: Candidate) -> str | None:
    """A name just before a short text of a statement that prints by itself, if that is not its own function's."""
    named = _FUNCTION_IN_FRONT.search(candidate.fit.before)
    if (
        named is None
        or _COMPOSES.search(candidate.called)
        or len(_ANY_WORD.findall(candidate.fit.fixed)) >= _SURE_WORDS
    ):
        return None
    return named[1] if function_at(candidate.path, candidate.line) not in (None, named[1]) else None


def likeliest(candidates: Sequence[Candidate], said: Said) -> list[Candidate]:
    """Of those that explain the most. In another version a function may have another name."""
    # Of a message that one statement starts and another ends, the first is the one that logs it.
    first = min((each.fit.start for each in candidates if each.fit.fixed.count(" ") >= _SURE_WORDS), default=None)
    outer = [each for each in candidates if first is None or each.fit.start <= first + _SLACK]
    by_size = sorted(outer, key=lambda each: -each.fit.size)
    sizes = (each.fit.size for each in by_size if not _is_in_another_function(each))
    size = next(sizes, by_size[0].fit.size if by_size else 0)
    longest = [each for each in by_size if each.fit.size == size]
    ranks = {each: _rank_of(each, said) if len(longest) > 1 else () for each in longest}
    return [each for each in longest if ranks[each] == max(ranks.values())]


def _is_named_in(value: str, argument: str) -> bool:
    letters = re.sub("[^a-z]", "", value.lower())
    return len(letters) > 3 and letters in re.sub("[^a-z]", "", argument.lower())


def _rank_of(candidate: Candidate, said: Said) -> tuple[int, ...]:
    """The higher, the likelier."""
    fit, path = candidate.fit, candidate.path
    function = function_at(path, candidate.line)
    names = [value for name, value in candidate.values if name in _OWN_NAMES] + re.findall(r"\w+", fit.before)
    is_named = function is not None and any(function in re.findall(r"\w+", name) for name in names)
    level = _LEVEL.search(said.message[: said.message.find(fit.fixed.partition(" ")[0]) + 1])
    called_level = _LEVEL.search(candidate.called.rpartition("_")[2] + ":")
    daemon = (said.daemon or "").rpartition("_")[2]
    return (
        -abs(candidate.line - said.line) if said.line else 0,
        is_named,
        sum(_is_named_in(value, argument) for argument, value in fit.values),
        bool(_PRINTS.search(candidate.called)),
        not fit.after.strip(),
        -len(fit.before.strip()) if not is_named else 0,
        bool(daemon) and any(daemon in re.split(r"[_.-]", part.lower()) for part in path.parts[-4:]),
        "linux" in path.parts,
        (level and level[1]) == (called_level and called_level[1]),
    )
