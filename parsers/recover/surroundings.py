"""What a report says about the log that is pasted into it: whose it is, and when it was sent."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line
from tracelens.parsers.stamps import CTIME_DATE, ISO_DATE, MAIL_DATE, Stamp, find_stamp

_DATE_HEADER = lazy(
    r"(?:^\s*(?:Date|Sent|Datum|Gesendet|Envoyé|Reported|Opened|Created|Date of creation) ?:|^From \S+ |^On "
    r"|\bsince (?=\S{1,5} \d{4}-)|, end at |Journal begins at |\bTimestamp: "
    r"|\bGesendet:|\bsent=\"|^(?=\w{3} \w{3} +\d+ [\d:]+ \w+ \d{4}$))(?P<date>.{6,70})"
)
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


class Report:
    """The prose of a document, as far as it has been read."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        dated = [
            (index, stamp)
            for index, line in enumerate(lines)
            if not line.fits
            and (header := _DATE_HEADER.search(line.text))
            and (stamp := find_stamp(header["date"], MAIL_DATE, CTIME_DATE, ISO_DATE))
        ]
        self._date_positions = [index for index, _ in dated]
        self._dates = [stamp for _, stamp in dated]

    def around(self, index: int, previous_log_end: int) -> Surroundings:
        """The surroundings of the log that starts at this line."""
        above = self._lines[max(previous_log_end, index - 4 * _INTRODUCTION) : index]
        texts = [line.text[-300:] for line in above if line.text.strip()]
        introduction = "\n".join(texts[-_INTRODUCTION:])
        hosts = [
            *_PROMPT_HOST.finditer(introduction),
            *_CLUSH_HOST.finditer(introduction),
            *_NAMED_HOST.finditer(introduction),
            *_OBITUARY_HOST.finditer("\n".join(texts)),
        ]
        jobs = _TRACEJOB.findall(introduction)
        # A mail's header stands above its text; failing that, any date of the report will do.
        date = max(bisect_left(self._date_positions, index) - 1, 0)
        return Surroundings(
            host=next(filter(None, hosts[-1].groups())) if hosts else None,
            job=jobs[-1] if jobs else None,
            path=next(reversed(_TAIL_HEADER.findall(introduction)), None),
            sent=self._dates[date] if self._dates else None,
            introduction=introduction,
        )
