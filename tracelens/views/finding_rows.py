"""Findings as the rows of a table."""

from collections import Counter
from collections.abc import Sequence

from tracelens.diagnosis.finding import Finding, finding_lines
from tracelens.hostlists import fold_hosts, short_host
from tracelens.parsers.failures.vocabulary import Confidence
from tracelens.parsers.stamps import DAY
from tracelens.parsers.text import counted
from tracelens.views.job_rows import UNKNOWN, written
from tracelens.views.table import Table

# Each reaches back from the latest finding.
PERIODS = {"": None, "last week": 7 * DAY, "last day": DAY}
_COLUMNS = ("#", "TIME", "N", "KIND", "BLAME", "HOST", "TITLE")


def _latest(finding: Finding) -> int | None:
    moment = finding.last_time or finding.time
    return moment.micros if moment else None


def finding_table(findings: Sequence[Finding]) -> Table[Finding]:
    """`#` is the order of seriousness, and TIME when it last happened."""
    ranks = {finding: rank for rank, finding in enumerate(findings, 1)}

    def cells(finding: Finding) -> tuple[str, ...]:
        moment = finding.last_time or finding.time
        return (
            str(ranks[finding]),
            written(moment)[5:16] if moment else UNKNOWN,
            f"{finding.count:,}",
            finding.kind + "?" * (finding.confidence is Confidence.POSSIBLE),
            finding.blame or UNKNOWN,
            fold_hosts(list(map(short_host, finding.hosts))) or UNKNOWN,
            finding.title,
        )

    return Table(findings, _COLUMNS, cells, {"TIME": lambda each: _latest(each) or 0, "N": lambda each: each.count})


def within(findings: Sequence[Finding], period: str) -> Sequence[Finding]:
    """One with no time is in no period."""
    reach, end = PERIODS[period], max(filter(None, map(_latest, findings)), default=0)
    return findings if reach is None else [each for each in findings if (_latest(each) or -reach - 1) >= end - reach]


def finding_text(finding: Finding, is_provisional: bool) -> str:
    """To be copied, and so read away from the screen that marks it."""
    caveat = ["Provisional: the logs had been read only in part."] if is_provisional else []
    return "\n".join([*caveat, *finding_lines(finding)])


def finding_totals(findings: Sequence[Finding]) -> str:
    kinds = Counter(finding.kind for finding in findings).most_common()
    return counted(len(findings), "finding") + ": " * bool(kinds) + ", ".join(f"{n:,} {kind}" for kind, n in kinds)
