"""What a report says about the log that is pasted into it: whose it is, and when it was sent."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line
from tracelens.parsers.stamps import CTIME_DATE, ISO_DATE, MAIL_DATE, Stamp, find_stamp

_DATE_HEADER = lazy(
    r"(?:^\s*(?:Date|Sent|Datum|Gesendet|Envoyé|Reported|Opened|Created|Date of creation) ?:|^From \S+ |^On "
    r"|\bsince (?=\S{1,5} \d{4}-)|, end at |Journal begins at |\bTimestamp: "
    r"|\bGesendet:|\bsent=\"|^(?=\w{3} \w{3} +\d+ [\d:]+ \w+ \d{4}$))(?P<date>.{6,70})"
)
_MINUTES = lazy(r":\d\d")
_OBITUARY_HOST = lazy(
    r"from the (?:HT)?Condor system\s+on machine\s+\"([\w.-]+)\"|\" on \"([\w.-]+)\" (?:died|exited|was)"
)
_PROMPT_HOST = lazy(r"^\[?[\w.-]+(?:@|_at_)([\w.-]+)(?:[ :][^\s#$]*)?\]?[#$] (?!.*\b(?:ssh|clush|pdsh)\b)", re.M)
_CLUSH_HOST = lazy(r"^-{10,}\n([A-Za-z][\w.-]*)\n-{10,}$", re.M)
_NAMED_HOST = lazy(
    r"(?:[Ll]og\b[^\n]{0,20}?\b(?:on|from|of) (?:node |host )?|\.log\.)([A-Za-z][A-Za-z-]*\d[\w.-]*?):?\Z"
)
_TAIL_HEADER = lazy(r"^==> (\S+) <==$", re.M)
_TRACEJOB = lazy(r"^Job: (\d+(?:\[\d*\])?)", re.M)
# How many lines above a pasted log can introduce it.
_INTRODUCTION = 8


@dataclass(frozen=True, slots=True)
class Surroundings:
    host: str | None = None
    job: str | None = None
    path: str | None = None
    sent: Stamp | None = None
    introduction: str = ""


def _date_in(line: Line) -> Stamp | None:
    header = _DATE_HEADER.search(line.text) if _MINUTES.search(line.text) else None
    return find_stamp(header["date"], MAIL_DATE, CTIME_DATE, ISO_DATE) if header else None


def _first_date(lines: Iterable[Line]) -> Stamp | None:
    return next(filter(None, (_date_in(line) for line in lines if ":" in line.text and not line.fits)), None)


def _host(introduction: str, all_above: str) -> str | None:
    """The surest way to name it wins. Each is tried only where the text has one of its marks."""
    for pattern, text, marks in (
        (_OBITUARY_HOST, all_above, ("Condor system", '" on "')),
        (_NAMED_HOST, introduction.rpartition("\n")[2], ("log", "Log")),
        (_CLUSH_HOST, introduction, ("----------",)),
        (_PROMPT_HOST, introduction, ("# ", "$ ")),
    ):
        if any(map(text.__contains__, marks)) and (matches := list(pattern.finditer(text))):
            return next(filter(None, matches[-1].groups()))
    return None


class Report:
    """The prose of a document, as far as it has been read."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        self._searched = 0
        self._sent: Stamp | None = None

    @cached_property
    def _first(self) -> Stamp | None:
        return _first_date(self._lines)

    def _date_above(self, index: int) -> Stamp | None:
        """A mail's header stands above its text; failing that, the report's first date will do."""
        self._sent = _first_date(reversed(self._lines[self._searched : index])) or self._sent
        self._searched = index
        return self._sent or self._first

    def around(self, index: int, previous_log_end: int) -> Surroundings:
        """The surroundings of the log that starts at this line. Logs are asked for in their order."""
        above = self._lines[max(previous_log_end, index - 4 * _INTRODUCTION) : index]
        texts = [line.text[-300:] for line in above if line.text.strip()]
        introduction = "\n".join(texts[-_INTRODUCTION:])
        jobs = _TRACEJOB.findall(introduction) if "Job: " in introduction else []
        paths = _TAIL_HEADER.findall(introduction) if "==> " in introduction else []
        return Surroundings(
            host=_host(introduction, "\n".join(texts)),
            job=jobs[-1] if jobs else None,
            path=paths[-1] if paths else None,
            sent=self._date_above(index),
            introduction=introduction,
        )
