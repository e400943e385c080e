"""A stack as an observation, read by the first stack signature that applies to it."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from tracelens.diagnosis.observations import Observation, is_output
from tracelens.diagnosis.stacks import Stack
from tracelens.parsers.failures.by_words import refined
from tracelens.parsers.failures.vocabulary import Verdict
from tracelens.parsers.recover.lines import is_prose
from tracelens.parsers.signatures import Match, SignalRole, StackSignature
from tracelens.parsers.stacks.shapes import StackInText
from tracelens.parsers.text import shortened
from tracelens.timeline.corpus import Corpus

_PROSE_ROWS = 25
_QUOTE_ROWS = 10
_PROSE_ROW_LENGTH = 2000
_LONGEST_STATEMENT = 150
# In lines. No signature tells greater distances apart.
_FAR_FROM_THE_END = 1000


def _prose_above(stack: Stack) -> str:
    stream, number = stack.row
    return " ".join(stream.text(row)[-_PROSE_ROW_LENGTH:] for row in range(max(number - _PROSE_ROWS, 0), number))


def _is_quoted(stack: Stack) -> bool:
    stream = stack.row.stream
    below = range(stack.last_row + 1, min(stack.last_row + _QUOTE_ROWS, len(stream)))
    texts = (stream.text(row) for row in below if stream.line(row) > (stack.title_line or 0))
    return any(text.startswith(("```", "~~~")) or is_prose(text) for text in texts)


def _verdict(corpus: Corpus, match: Match, first_of_chain: str | None) -> Verdict | None:
    """A full disk is one still, whatever was raised while it was handled."""
    words = corpus.catalog.reason_words
    verdict = refined(match.signature.verdict_on(match), match.values.get("reason"), words)
    by_first = refined(verdict, first_of_chain, words)
    return replace(by_first, says=verdict.says) if verdict and by_first and by_first is not verdict else verdict


class _Chooser:
    """The signatures that apply to a stack apply to its copies too, unless they asked for the text around it."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._applying: dict[Hashable, list[StackSignature]] = {}

    def signature_of(self, stack: Stack, is_in_output: bool) -> StackSignature:
        lines_after = self._corpus.last_lines[stack.row.stream.file] - max(stack.last_line, stack.report_line)
        key = stack.model, is_in_output, min(lines_after, _FAR_FROM_THE_END), stack.has_own_rank
        for signature in self._applying.get(key, ()):
            if not signature.pattern or signature.regex.search(stack.title or ""):
                return signature
        asked: list[bool] = []

        def is_quoted() -> bool:
            if stack.row.stream.job_of_output is not None:
                return False
            asked.append(True)
            return _is_quoted(stack)

        def text_above() -> str:
            if stack.row.stream.origin.format is not None:
                return ""
            asked.append(True)
            return _prose_above(stack)

        in_text = StackInText(stack.model, is_in_output, lines_after, stack.has_own_rank, is_quoted, cache(text_above))
        applying = []
        for signature in self._corpus.catalog.stack_signatures:
            if signature.applies(in_text):
                applying.append(signature)
                if not signature.pattern or signature.regex.search(stack.title or ""):
                    break
        if not asked:
            self._applying[key] = applying
        return applying[-1]


def _values(stack: Stack) -> dict[str, str]:
    trace, title, values = stack.model.trace, stack.title, {}
    # Only an exception's title is its reason. Another, such as "freed by", says what the stack is of.
    if title and stack.title_line is not None:
        values["reason"] = title
    # A failed `assert` has no message of its own.
    if title == "AssertionError" and (statement := trace.frames[0].printed_source):
        values["statement"] = shortened(" ".join(statement.split()), _LONGEST_STATEMENT)
    if stack.earlier_title and stack.earlier_title != title:
        values["cause" if trace.earlier_is_cause else "earlier"] = stack.earlier_title
    if trace.group_size > 1:
        values["group_size"] = str(trace.group_size)
    return values


def observe_stacks(corpus: Corpus, stacks: Iterable[Stack]) -> Iterator[Observation]:
    chooser = _Chooser(corpus)
    for stack in stacks:
        stream, number = stack.row
        job = stream.job_of_output
        is_text = job is not None or not stream.is_record(number)
        signature = chooser.signature_of(stack, is_text and is_output(stream))
        match = Match(signature, values=_values(stack), signal_role=SignalRole.DIED, signal=stack.signal)
        yield Observation(
            match,
            _verdict(corpus, match, stack.earlier_title),
            stack.row,
            stack.line,
            stack.last_line,
            stack.time,
            stack.instant,
            is_text,
            stack.host,
            stack.host,
            stack.pid,
            stack.program,
            (job,) if job else (),
            rank=stack.rank,
            is_second_hand=signature.is_second_hand,
            stack=stack,
        )
