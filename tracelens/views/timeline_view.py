"""One way of looking at the timeline: a selection, in one order, in some lanes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

import numpy as np

from tracelens.diagnosis.analysis import Analysis
from tracelens.diagnosis.finding import Finding
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.node_table import Node
from tracelens.diagnosis.stacks import Stack
from tracelens.index.arrays import Column, Mask
from tracelens.index.stream import Row
from tracelens.options import Selection
from tracelens.progress import Reporter
from tracelens.query.asking import Asking
from tracelens.query.scope import Scope
from tracelens.timeline.lanes import Grouping, Lane, Lanes
from tracelens.timeline.merge import Arrangement
from tracelens.timeline.positions import CHUNK, Timeline, chunks
from tracelens.views.checked import what_was_checked
from tracelens.views.message_rows import PERIODS, MessageList
from tracelens.views.rows import RowView, view_row


@dataclass(frozen=True, slots=True)
class ViewSettings:
    selection: Selection = field(default_factory=Selection)
    align: bool = False
    grouping: Grouping = Grouping.WRITER
    hidden: frozenset[Lane] = frozenset()


class TimelineView:
    """The rows and lanes that some settings leave. The constructor does all the slow work, so call it on a worker."""

    def __init__(
        self, analysis: Analysis, scope: Scope, settings: ViewSettings, arrangement: Arrangement, order: Column
    ) -> None:
        self.analysis, self.settings, self._scope = analysis, settings, scope
        self.findings, self.stacks = scope.findings, scope.stacks
        self.axis = analysis.corpus.axis
        ids = analysis.corpus.ids
        self.stack_ids = np.array([ids.id_of(stack.row) for stack in self.stacks], np.int64)
        self.all_lanes = Lanes(ids, settings.grouping)
        visible, lane_column = self._rows_with_stacks_folded(), self.all_lanes.column()
        self.lane_sizes = self.all_lanes.sizes(visible)  # hidden ones too
        self.lanes = [lane for lane in self.lane_sizes if lane not in settings.hidden]
        if settings.hidden:
            is_shown = np.array([lane not in settings.hidden for lane in self.all_lanes.numbers])
            for part in chunks(len(ids)):
                visible[part] &= is_shown.take(lane_column[part])
        self.event_count = sum(int(np.count_nonzero((s.index.kinds != 0) & visible[ids.span(s)])) for s in ids.streams)
        self.timeline = timeline = Timeline(ids, order, arrangement, visible)
        self.lane_column = lane_column  # by id
        self.lanes_in_chunk = cache(lambda number: lane_column.take(timeline.order[number * CHUNK :][:CHUNK]))
        self.why_empty = None if len(timeline) else self._why_empty()
        self.row_view = lru_cache(maxsize=2048)(self._row_view)

    def _rows_with_stacks_folded(self) -> Mask:
        ids, rows = self.analysis.corpus.ids, self._scope.rows
        visible = np.ones(len(ids), bool) if rows is None else rows.copy()
        selected = set(self.stacks)
        for stack in self.analysis.stacks:
            stream, first = stack.row
            # A filter may keep an exception's line and not its stack.
            own = stack.extent if stack in selected else range(first + 1, stack.last_row + 1)
            visible[ids.span(stream)][own.start : own.stop] &= stream.index.kinds[own.start : own.stop] != 0
        visible[self.stack_ids] = True
        return visible

    def _why_empty(self) -> str:
        return "Every lane that has rows is hidden." if self.lane_sizes else self._scope.why_empty()

    def _row_view(self, row: Row) -> RowView:
        analysis = self.analysis
        return view_row(analysis.corpus, row, self.timeline.arrangement, analysis.stacks_by_row.get(row, ()))

    @property
    def unfiltered_finding_count(self) -> int:
        return len(self.analysis.findings)

    @property
    def findings_outside(self) -> int:
        return max(self.unfiltered_finding_count - len(self.findings), 0)

    def jobs(self, report: Reporter) -> Sequence[Job]:
        return self._scope.jobs(report)

    def nodes(self, report: Reporter) -> list[Node]:
        return self._scope.nodes(report)

    def messages(self, asking: Asking, report: Reporter) -> MessageList:
        comparison = asking.comparison(self._scope, report)
        messages = comparison.messages if comparison else asking.messages(self._scope, report)
        return MessageList(messages, self.analysis.inquiry.census(report).spread(self._scope.rows, PERIODS), comparison)

    def what_was_checked(self, report: Reporter) -> str:
        return what_was_checked(self.analysis, self._scope, report)

    def stack_with_frame(self, row: Row, frame: int) -> Stack | None:
        """The stack whose frame of this number is printed in this row, selected or not."""
        for stack in self.analysis.stacks:
            if stack.row.stream is row.stream and stack.frame_rows[frame:][:1] == (row.number,):
                return stack
        return None

    def is_context(self, row: Row) -> bool:
        """It is shown only for standing near a match."""
        matching = self._scope.matching
        return (
            matching is not None
            and self.settings.selection.context > 0
            and not matching[self.analysis.corpus.ids.id_of(row)]
        )

    @cached_property
    def _stack_rows(self) -> dict[Row, Row]:
        folded = {Row(stack.row.stream, number): stack.row for stack in self.stacks for number in stack.extent}
        return folded | {stack.row: stack.row for stack in self.stacks}

    def shown_for(self, row: Row) -> Row:
        """A frame's row is folded into that of its stack."""
        return row if row.stream.is_record(row.number) else self._stack_rows.get(row, row)

    def position_of(self, row: Row) -> int | None:
        return self.timeline.position_of(self.shown_for(row))

    def position_near(self, row: Row) -> int | None:
        """Of the row or, where it is hidden, of the next one in time."""
        position, timeline = self.position_of(row), self.timeline
        if position is not None or not len(timeline):
            return position
        return min(timeline.position_at(timeline.arrangement.instant_of(row)), len(timeline) - 1)

    def lanes_for(self, finding: Finding | None) -> list[Lane]:
        """Those that take part in the finding first, then the others of its hosts. With none, the busiest first."""
        if finding is None:
            return sorted(self.lanes, key=lambda lane: -self.lane_sizes[lane])
        evidence = [finding.reason, finding.place, *finding.evidence]
        ranks = {lane: rank for rank, lane in enumerate(dict.fromkeys(self.all_lanes.of(p.row) for p in evidence))}
        hosts = {host.partition(".")[0] for host in finding.hosts}
        return sorted(self.lanes, key=lambda lane: (ranks.get(lane, len(ranks)), lane.host not in hosts))
