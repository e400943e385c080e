"""Plays a job's records through, for each witness by itself, and decides between the witnesses."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tracelens.diagnosis.history.entry import Entry
from tracelens.index.moments import Moment
from tracelens.parsers.history import UNFINISHED, JobState, JobStep, JobWording, Witness
from tracelens.parsers.signatures import integer
from tracelens.parsers.stamps import MINUTE, SECOND
from tracelens.parsers.statuses import Ending

# A job that goes on for longer after a cancel request was only sent a signal.
_CANCEL_TAKES = 2 * MINUTE


def wording_of(entry: Entry) -> JobWording:
    wording = entry.wording
    assert isinstance(wording, JobWording)
    return wording


def _ending(entry: Entry) -> Ending | None:
    wording, signal, status = wording_of(entry), integer(entry.fields.get("signal")), entry.fields.get("status")
    if signal:
        return wording.signal(signal) if wording.signal else Ending(f"Signal {signal}.", signal)
    return None if status is None else wording.status(int(status))


@dataclass(slots=True)
class Account:
    """What one witness says of a job."""

    state: JobState | None = None
    is_stated: bool = False  # and not only concluded from a status
    has_ended: bool = False
    ending: Ending | None = None
    start: Moment | None = None
    end: Moment | None = None
    nodes: str | None = None
    nodes_from: Entry | None = None
    by: str | None = None
    reason: str | None = None
    attempts: int = 0
    requeues: int = 0
    last: Entry | None = None  # that gave its state
    _cancel: Entry | None = None
    _starts: set[Moment] = field(default_factory=set)

    def add(self, entry: Entry) -> None:
        wording = wording_of(entry)
        stated = wording.states.get(entry.fields.get("state", ""), wording.state)
        if self._cancel and wording.step in (JobStep.STARTED, JobStep.EXITED):
            waited = (entry.instant or 0) - (self._cancel.instant or 0)
            if waited > _CANCEL_TAKES and self._cancel.instant is not None:
                self._cancel = None
        match wording.step:
            case JobStep.SUBMITTED if self.last is None:
                self._begin(entry, JobState.PENDING)
            case JobStep.STARTED:
                self._begin(entry, JobState.RUNNING)
                self.start, self.nodes = entry.time, None
                self.attempts += 1
            case JobStep.REQUEUED:
                self._requeue(entry)
            case JobStep.RELEASED if self.state is JobState.HELD:
                self._begin(entry, JobState.PENDING)
            case JobStep.EXITED:
                self._exit(entry, stated)
            case JobStep.STOPPED:
                self._end(entry, stated)
            case JobStep.ACCOUNTED:
                self._take_summary(entry, stated)
            case JobStep.CANCEL_ASKED if not self.has_ended or self.state is JobState.HELD:
                self._cancel = self._cancel or entry
            case JobStep.CANCEL_REFUSED:
                self._cancel = None
        if "nodes" in entry.fields:
            self.nodes, self.nodes_from = wording.hosts(entry.fields["nodes"]), entry
        restarts = integer(entry.fields.get("restarts"))
        self.attempts = max(self.attempts, integer(entry.fields.get("runs")) or 0)
        if restarts:
            self.attempts = max(self.attempts, restarts + (self.state not in (JobState.PENDING, JobState.HELD)))

    def close(self) -> None:
        """A request that nothing refuted has cancelled the job, unless the scheduler gave another end."""
        if self._cancel and (not self.is_stated or self.state in (JobState.HELD, JobState.CANCELLED)):
            self._end(self._cancel, JobState.CANCELLED)

    def _begin(self, entry: Entry, state: JobState) -> None:
        self.state, self.last = state, entry
        self.is_stated = self.has_ended = False
        self.ending = self.end = self.by = self.reason = None

    def _requeue(self, entry: Entry) -> None:
        # A held or removed job is taken off its node too.
        if self.state not in (JobState.HELD, JobState.CANCELLED):
            self.requeues += 1
            self._begin(entry, JobState.PENDING)

    def _end(self, entry: Entry, stated: JobState | None) -> None:
        self.has_ended, self.last = True, entry
        self.end = self.end or entry.time
        self.by = entry.fields.get("by", self.by)
        self.reason = entry.fields.get("reason", self.reason)
        if stated:
            self.state, self.is_stated = stated, True
        elif not self.is_stated and self.ending is None:
            self.state = None
        elif not self.is_stated and self.ending:
            self.state = JobState.COMPLETED if self.ending.exit_code == 0 else JobState.FAILED

    def _exit(self, entry: Entry, stated: JobState | None) -> None:
        if self.state is JobState.PENDING and self.requeues:
            return
        self.ending = _ending(entry) or self.ending
        self._end(entry, None if self.is_stated else stated)
        start, end = entry.stated_time("start"), entry.stated_time("end")
        if self.start is None and start and end and self.end and wording_of(entry).is_written_at_end:
            self.start = Moment(self.end.micros - (end.micros - start.micros))

    def _take_summary(self, entry: Entry, stated: JobState | None) -> None:
        if self.last and self.last.row == entry.row and len(entry.fields) < len(self.last.fields):
            return  # two wordings read this row
        self._begin(entry, stated or JobState.PENDING)
        self.reason = entry.fields.get("reason")
        # The times of a job that has not got so far are estimates.
        has_run = stated not in (JobState.PENDING, JobState.HELD)
        self.start = entry.stated_time("start") if has_run else None
        if stated not in UNFINISHED:
            self.ending, self.end = _ending(entry), entry.stated_time("end")
            self._end(entry, stated)
        if "nodes" in entry.fields and (start := entry.stated_time("start")):
            self._starts.add(start)
            self.attempts = max(self.attempts, len(self._starts))


def _supersedes(other: Account, best: Account) -> bool:
    """Whether a lesser witness knows what became of the job afterwards."""
    if best.state is None:
        return other.state is not None and (other.has_ended or not best.has_ended)
    instants = [account.last.instant for account in (other, best) if account.last]
    lead = None if None in instants else (instants[0] or 0) - (instants[1] or 0)
    if lead is None or lead < -SECOND:
        return False
    if best.has_ended:
        return other.requeues > 0 and best.state in (JobState.NODE_FAIL, JobState.PREEMPTED) and bool(other.state)
    return best.state is JobState.RUNNING and other.has_ended and lead > 0


def accounts_of(entries: Sequence[Entry]) -> list[Account]:
    """The one to believe first."""
    by_witness: dict[Witness, Account] = {}
    for entry in entries:
        witness = wording_of(entry).witness
        if witness not in by_witness:
            by_witness[witness] = Account()
        by_witness[witness].add(entry)
    accounts = [by_witness[witness] for witness in sorted(by_witness, reverse=True)]
    for account in accounts:
        account.close()
    best = accounts[0] if accounts else Account()
    for other in accounts[1:]:
        if other.last and (best.last is None or _supersedes(other, best)):
            best = other
    for other in accounts:
        if other.state is best.state:
            best.by, best.reason = best.by or other.by, best.reason or other.reason
    return [best, *(account for account in accounts if account is not best)]
