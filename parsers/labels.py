"""What grep, clush, pdsh, srun, mpirun and CI systems put in front of other programs' lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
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
    "pals": r"(?P<host>nid\d{1,8}|[a-z][\w-]{0,40}\d\.[a-z][\w.-]{1,100}) (?P<rank>\d{1,7}):(?: |$)",
    "torch": r"\[rank(?P<rank>\d{1,7})\]:(?: |$)",
    "torchrun": r"\[(?P<worker>(?:default|trainer|[a-z]{1,20}:)\d{1,3})\]:",
    "ray": r"\((?P<worker>[\w.-]{1,80}(?: rank=\d+)? pid=\d{1,9}(?:, ip=[\d.]+)?)\) ",
    "hydra": r"\[(?:rank)?(?P<rank>\d{1,7})\]:?(?: |$)(?!func:|signal \(?\d|[^ \[].{0,300} at \S+\.jl:\d)",
    "clush": r"(?P<host>[A-Za-z][\w.-]{0,100}):(?: |$)",
    "grep": _PATH + r"(?::\d{1,10}:(?!\d\d\b[: ])|:(?!(?<=\.go:)\d))",
    "grep context": _PATH + r"(?:-\d{1,10})?-(?=[\[#\s/]|\d\d?/|\d{4}-\d\d-|[A-Z][a-z]{2} )",
    "line number": r"\d{1,10}[:-](?!\d\d[:-])| *\d{1,10}\t",
    "compose": r"(?P<host>[A-Za-z][\w.-]{0,60}) +\|(?: |$)",
    "bullet": r"[-*] ",
}
_PATTERNS = {family: lazy(pattern) for family, pattern in _FAMILIES.items()}
_RANK_LABEL = lazy(
    "|".join(
        re.sub(r"\?P<\w+>", "?:", pattern)
        for family, pattern in _FAMILIES.items()
        if "<rank>" in pattern or family == "timed mpirun"
    )
)
_ANY_LABEL = "|".join(re.sub(r"\?P<\w+>", "?:", pattern) for pattern in _FAMILIES.values())
# No label starts with a word of prose, except a day's name, or a host's before a bar.
_PLAIN_WORD = r"[A-Za-z,']++(?: (?! *\||\w{3} +\d)|$)"
LABEL = lazy(f"(?!{_PLAIN_WORD})(?:{_ANY_LABEL})")
CLOCKS = ("GitHub clock", "clock")
# Nothing else looks like these, and they are on some lines only: a launcher's own traceback has none.
_UNMISTAKABLE = ("torchrun", "ray", "torch")
_GLUED_TO_A_PROGRESS_BAR = lazy(r"\[rank(?P<rank>\d{1,7})\]: (?=Traceback)")
_OWN_RANK = lazy(r"\[rank(\d{1,7})\]:")
_ALIKE = {"grep context": "grep"}


@dataclass(frozen=True, slots=True)
class Label:
    family: str
    length: int
    host: str | None = None
    path: str | None = None
    rank: int | None = None
    worker: str | None = None  # a name for the process that is no rank

    @property
    def owner(self) -> tuple[object, ...]:
        return self.host, self.path, self.rank, self.worker


def _label(family: str, match: re.Match[str]) -> Label:
    fields = match.groupdict()
    rank = int(fields["rank"]) if fields.get("rank") else None
    return Label(
        _ALIKE.get(family, family), match.end(), fields.get("host"), fields.get("path"), rank, fields.get("worker")
    )


def labels_at_start(line: str) -> list[Label]:
    """Every way to read the start of the line as a label."""
    if not LABEL.match(line):
        return []
    return [_label(family, match) for family, pattern in _PATTERNS.items() if (match := pattern.match(line))]


def clock_at_start(line: str) -> Label | None:
    for family in CLOCKS:
        if match := _PATTERNS[family].match(line):
            return Label(family, match.end())
    return None


def _numbers_frames(labels: list[Label], frame_lines: Sequence[str]) -> bool:
    """A handler that numbers the lines of backtrace_symbols() looks like srun labelling its ranks."""
    if labels[0].family not in ("srun", "hydra") or not any("[0x" in line for line in frame_lines):
        return False
    steps = [after.rank - before.rank for before, after in pairwise(labels) if before.rank is not None and after.rank]
    has_own_numbers = any(re.search(r"#\d|\[ ?\d+\] \S", line) for line in frame_lines)
    return steps.count(1) > 0.7 * len(labels) and not has_own_numbers


def shared_family(frame_lines: Sequence[str]) -> str | None:
    """The kind of label that the lines of some traces carry, if they do."""
    labelled = [{label.family: label for label in labels_at_start(line)} for line in frame_lines]
    for family, count in Counter(family for labels in labelled for family in labels).most_common():
        labels = [labels[family] for labels in labelled if family in labels]
        owners = Counter(label.owner for label in labels)
        if 2 * count >= len(frame_lines) and max(owners.values()) > 1 and not _numbers_frames(labels, frame_lines):
            return family
    return next((family for family in _UNMISTAKABLE if any(family in labels for labels in labelled)), None)


@lru_cache(maxsize=16384)
def _recurring_label(family: str, written: str) -> Label:
    match = _PATTERNS[family].match(written)
    assert match
    return _label(family, match)


def label_of_family(line: str, family: str) -> Label | None:
    match = _PATTERNS[family].match(line)
    if match and family in _UNMISTAKABLE:
        return _recurring_label(family, match[0])
    if match is None and family == "grep":
        match = _PATTERNS["grep context"].match(line)
    if match is None and family == "torch":
        match = _GLUED_TO_A_PROGRESS_BAR.search(line)
    return _label(family, match) if match else None


def own_rank_in_label(line: str) -> int | None:
    """The label that PyTorch writes itself. It may follow a launcher's, or a progress bar."""
    label = _OWN_RANK.search(line)
    return int(label[1]) if label else None


def rank_in_label(line: str) -> int | None:
    if (own := own_rank_in_label(line)) is not None:
        return own
    # A shell's job number looks like a label, but is padded.
    if not _RANK_LABEL.match(line) or re.match(r"\[\d+\]  ", line):
        return None
    return next((label.rank for label in labels_at_start(line) if label.rank is not None), None)


def without_rank_label(line: str) -> str:
    label = _RANK_LABEL.match(line)
    return line[label.end() :] if label else line
