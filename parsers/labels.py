"""What grep, clush, pdsh, srun, mpirun and CI systems put in front of other programs' lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tracelens.parsers.patterns import lazy

_CTIME = r"\w{3} \w{3} +\d+ [\d:]+ \d{4}"
_PATH = r"(?P<path>(?=[^\s:]{0,300}[A-Za-z/])[\w./+-]{1,300}?)"
# The surest first.
_FAMILIES = {
    "mpirun": f"(?:{_CTIME})?" + r"\[[\w.@-]*\d+,(?P<rank>\d{1,7})\](?:\[[^\]]{1,60}\])*<std(?:err|out)>: ?",
    "timed mpirun": rf"{_CTIME}<std(?:err|out)>: ?",
    "GitHub clock": r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z(?: |$)",
    "clock": r"\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]?(?: |$)",
    "srun": r" {0,6}(?P<rank>\d{1,7}):(?: |$)",
    "hydra": r"\[(?:rank)?(?P<rank>\d{1,7})\]:?(?: |$)(?!func:)",
    "clush": r"(?P<host>[A-Za-z][\w.-]{0,100}):(?: |$)",
    "grep": _PATH + r"(?::\d{1,10}:(?!\d\d\b[: ])|:)",
    "grep context": _PATH + r"(?:-\d{1,10})?-(?=[\[#\s/]|\d\d?/|\d{4}-\d\d-|[A-Z][a-z]{2} )",
    "line number": r"\d{1,10}[:-](?!\d\d[:-])| *\d{1,10}\t",
    "compose": r"(?P<host>[A-Za-z][\w.-]{0,60}) +\|(?: |$)",
    "bullet": r"[-*] ",
}
_PATTERNS = {family: lazy(pattern) for family, pattern in _FAMILIES.items()}
CLOCKS = ("GitHub clock", "clock")
_ALIKE = {"grep context": "grep"}


@dataclass(frozen=True, slots=True)
class Label:
    family: str
    length: int
    host: str | None = None
    path: str | None = None
    rank: int | None = None

    @property
    def owner(self) -> tuple[object, ...]:
        return self.host, self.path, self.rank


def labels_at_start(line: str) -> list[Label]:
    """Every way to read the start of the line as a label."""
    return [
        Label(
            _ALIKE.get(family, family), match.end(), fields.get("host"), fields.get("path"), int(rank) if rank else None
        )
        for family, pattern in _PATTERNS.items()
        if (match := pattern.match(line))
        for fields in [match.groupdict()]
        for rank in [fields.get("rank")]
    ]


def shared_family(frame_lines: Sequence[str]) -> str | None:
    """The kind of label that the lines of some traces carry, if they do."""
    labelled = [{label.family: label for label in labels_at_start(line)} for line in frame_lines]
    for family, count in Counter(family for labels in labelled for family in labels).most_common():
        labels = [labels[family] for labels in labelled if family in labels]
        owners = Counter(label.owner for label in labels)
        # A handler that numbers its frames looks like srun labelling its ranks.
        steps = [
            after.rank - before.rank for before, after in pairwise(labels) if before.rank is not None and after.rank
        ]
        counts_up = steps.count(1) > 0.7 * len(labels) and not any(
            re.search(r"#\d|\[ ?\d+\] \S", line) for line in frame_lines
        )
        if 2 * count >= len(frame_lines) and max(owners.values()) > 1 and not counts_up:
            return family
    return None


def label_of_family(line: str, family: str | None) -> Label | None:
    return next((label for label in labels_at_start(line) if label.family == family), None) if family else None


def rank_in_label(line: str) -> int | None:
    # A shell's job number looks like a label, but is padded.
    if re.match(r"\[\d+\]  ", line):
        return None
    return next((label.rank for label in labels_at_start(line) if label.rank is not None), None)


def without_rank_label(line: str) -> str:
    labels = (label for label in labels_at_start(line) if label.rank is not None or label.family == "timed mpirun")
    return line[next((label.length for label in labels), 0) :]
