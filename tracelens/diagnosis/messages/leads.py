"""The best few new rows before a failure whose reason is not known. They are leads, and no diagnosis."""

from collections.abc import Callable, Collection, Iterable

from tracelens.diagnosis.explaining.wording import one_line
from tracelens.diagnosis.finding import Evidence, Finding
from tracelens.diagnosis.messages.novelty import New
from tracelens.diagnosis.messages.voices import OUTPUT
from tracelens.diagnosis.observations import instant_of
from tracelens.index.stream import Row
from tracelens.parsers.labels import without_rank_label
from tracelens.parsers.last_words.forms import LONGEST_LINE, form_of
from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Level
from tracelens.parsers.stamps import SECOND

MOST_LEADS = 3
_SAME_MOMENT = 2 * SECOND
_SOME_HISTORY, _MUCH_HISTORY = 15, 50
# One login makes several lines, and says little.
_LOGIN = lazy(
    r"Accepted [\w/-]+ for |session (?:opened|closed) for |[Ss]ession \w+ of [Uu]ser"
    r"|Removed session |[Ss]lice (?:User|user-)"
)
_ANY_LOGIN = -1
_ALARMS = {Level.WARNING: 2, Level.ERROR: 3, Level.FATAL: 4}


def _last_before(finding: Finding, new: New) -> tuple[Row, int] | None:
    """With its distance from the failure, in rows or seconds."""
    stream, rows = new.stream, new.rows.tolist()
    own = [piece.row.number for piece in finding.evidence if piece.row.stream is stream]
    failed_at = next(filter(None, (instant_of(piece.row) for piece in (finding.reason, *finding.evidence))), None)
    for row in (Row(stream, number) for number in reversed(rows)):
        instant = instant_of(row)
        if own and row.number >= max(own):
            continue
        if instant is None or failed_at is None:
            return row, abs(min(own, default=len(stream)) - row.number)
        if instant <= failed_at + _SAME_MOMENT:
            return row, abs(failed_at - instant) // SECOND
    return None


def _is_well_founded(new: New, is_alarming: bool) -> bool:
    """In a short log, everything is said for the first time."""
    if new.voice.kind == OUTPUT and new.is_alone:
        return is_alarming or new.history >= _SOME_HISTORY
    return new.history >= (_SOME_HISTORY if is_alarming or new.is_alone else _MUCH_HISTORY)


def leads_of(
    finding: Finding, news: Iterable[New], hosts: Collection[str], is_told: Callable[[Row], bool]
) -> list[Evidence]:
    """A row is told if the finding or a stack shows it. Of a log with many hosts, only `hosts` count."""
    writers = {piece.row.stream.writer(piece.row.number) for piece in finding.evidence}
    ranked: list[tuple[tuple[bool, bool, int, int], int, Evidence]] = []
    for new in news:
        stream = new.stream
        found = _last_before(finding, new)
        if found is None or any(is_told(Row(stream, number)) for number in new.rows.tolist()):
            continue
        row, distance = found
        if new.voice.host and new.voice.host not in hosts and stream.writer(row.number) not in writers:
            continue
        event, text = stream.event(row.number), stream.message(row.number)
        if event and event.jobs and finding.jobs and set(event.jobs).isdisjoint(finding.jobs):
            continue
        first_line = without_rank_label(text.partition("\n")[0][:LONGEST_LINE])
        form = form_of(first_line)
        alarm = max(form.strength if form else 0, _ALARMS.get(event.level, 0) if event else 0)
        is_worded = sum(word.isalpha() for word in first_line.split()) >= 2
        if (
            _is_well_founded(new, bool(alarm))
            and (alarm or is_worded)
            and not stream.catalog.is_standard_text(first_line)
        ):
            lead = Evidence(row, stream.line(row.number), one_line(text), new.why)
            is_login = _LOGIN.search(first_line) is not None
            ranked.append(
                ((is_login, not new.is_first, -alarm, distance), _ANY_LOGIN if is_login else new.template, lead)
            )
    best: dict[int, Evidence] = {}
    for _, template, lead in sorted(ranked, key=lambda each: each[0]):
        best.setdefault(template, lead)
    return list(best.values())[:MOST_LEADS]
