"""Some words say what kind of failure a reason is, whoever prints them: an exception, `what():` or last words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from tracelens.parsers.failures import types
from tracelens.parsers.failures.vocabulary import Confidence, Role, Verdict
from tracelens.parsers.patterns import lazy

_RANK_DETAIL = lazy(r"\d(?:(?<=[Rr]ank \d)\d*|\d*(?:\.\d+){3}|(?<![\da-fx]\d)\d{3,})")


@dataclass(frozen=True, eq=False)
class ReasonWords:
    """The verdict gives the type, and may give a role, confidence, blame, advice and words. A function is a table."""

    words: re.Pattern[str]  # make it with `lazy`
    verdict: Verdict | Callable[[re.Match[str]], Verdict | None]

    def verdict_on(self, reason: str) -> Verdict | None:
        found = self.words.search(reason)
        if found is None:
            return None
        return self.verdict(found) if callable(self.verdict) else self.verdict


NO_THREAD = Verdict(
    failure=types.FATAL_ERROR,
    confidence=Confidence.LIKELY,
    unknown="Whether the limit on processes or that on memory refused the thread.",
    advice="Check `ulimit -u`, the cgroup's pids.max and `ulimit -v`, and how many threads each rank starts.",
)
# A system's own words are tried before these.
REASON_WORDS = (
    ReasonWords(
        lazy(
            r"can't start new thread|Thread creation failed|pthread_create(?:\(\))? (?:has )?failed|"
            r"unable to create (?:new )?native thread|thread\. Out of system resources"
        ),
        NO_THREAD,
    ),
    ReasonWords(
        # Under /sys, the kernel means a cpuset or a limit by it.
        lazy(r"(?i)^(?!.*/sys/).*(?:no space left on device|quota exceeded|disk (?:is )?full)"),
        Verdict(failure=types.FULL_STORAGE),
    ),
    ReasonWords(
        lazy(
            r"(?i)(?:cannot|could not|can't|unable to|failed to) allocate (?:\w+ ){0,2}(?:memory|vector|"
            r"[\d.]+ ?[kmgt]i?b|\d+ bytes)|"
            r"out of memory|OutOfMemory|insufficient (?:virtual )?memory|not enough memory|bad_alloc|"
            r"memory allocation (?:of .* )?fail|allocation would exceed memory|memory exhausted|"
            r"reserve enough space for"
        ),
        Verdict(failure=types.FAILED_ALLOCATION),
    ),
)


def without_rank_details(reason: str) -> str:
    """Thousands of ranks give one reason, each with its own rank, address and sizes. An error's code is shorter."""
    return _RANK_DETAIL.sub("0000", reason)


@lru_cache(maxsize=1 << 14)
def _first_fitting(reason: str, known: tuple[ReasonWords, ...]) -> ReasonWords | None:
    return next((entry for entry in known if entry.verdict_on(reason)), None)


def shown_by(reason: str, known: Sequence[ReasonWords]) -> Verdict | None:
    """That of the first entry whose words are in it."""
    entry = _first_fitting(without_rank_details(reason), tuple(known))
    return entry.verdict_on(reason) if entry else None


def refined(verdict: Verdict | None, reason: str | None, known: Sequence[ReasonWords]) -> Verdict | None:
    """A program's own error is a full disk, a lack of memory or the like if its text says so."""
    if verdict is None or reason is None or verdict.failure not in (types.FATAL_ERROR, types.FAILED_ALLOCATION):
        return verdict
    shown = shown_by(reason, known)
    if shown is None or shown.failure is None:
        return verdict
    # Of a lack of memory, the words can only add which memory it was.
    if verdict.failure is types.FAILED_ALLOCATION and shown.failure.variety_of is not verdict.failure:
        return verdict
    return replace(
        verdict,
        failure=shown.failure,
        role=max(verdict.role, shown.role, key=list(Role).index),
        confidence=max(verdict.confidence, shown.confidence, key=list(Confidence).index),
        blame=shown.blame or verdict.blame,
        says=shown.says or verdict.says,
        advice=shown.advice,
        unknown=shown.unknown or verdict.unknown,
    )
