"""The conditions that go by templates."""

from tracelens.diagnosis.analysis import Analysis
from tracelens.errors import TracelensError
from tracelens.index.arrays import Mask
from tracelens.index.stream import Row
from tracelens.progress import Reporter
from tracelens.query.conditions import Condition, Subject


class _ByMask(Condition):
    cost = 4
    _known: tuple[Analysis, Mask] | None = None

    def _all_rows(self, analysis: Analysis, report: Reporter) -> Mask:
        raise NotImplementedError

    def _mask(self, analysis: Analysis, report: Reporter) -> Mask:
        if self._known is None or self._known[0] is not analysis:
            self._known = analysis, self._all_rows(analysis, report)
        return self._known[1]

    def rows(self, analysis: Analysis, among: Mask, report: Reporter) -> Mask:
        return among & self._mask(analysis, report)

    def holds(self, analysis: Analysis, subject: Subject) -> bool:
        mask = self._mask(analysis, analysis.report)
        return any(mask[analysis.corpus.ids.id_of(row)] for row in subject.rows)


class OfMessage(_ByMask):
    def __init__(self, name: str) -> None:
        self._name = name

    def _all_rows(self, analysis: Analysis, report: Reporter) -> Mask:
        templates = analysis.inquiry.census(report).templates
        number = templates.named(self._name)
        return templates.rows_of(() if number is None else [number])

    def alternatives(self, analysis: Analysis) -> str:
        return "`tracelens messages` lists those that there are"


class NewAround(_ByMask):
    def __init__(self, place: str) -> None:
        self._file, _, line = place.rpartition(":")
        if not (self._file and line.isascii() and line.isdigit() and len(line) < 19):
            raise TracelensError(f"{place!r} is not a place of the form FILE:LINE")
        self._line = int(line)

    def _all_rows(self, analysis: Analysis, report: Reporter) -> Mask:
        row: Row | None = analysis.corpus.row_at(self._file, self._line)
        if row is None:
            raise TracelensError(f"new: the bundle has no line {self._line} in a file {self._file!r}")
        return analysis.inquiry.new_around(row, report)
