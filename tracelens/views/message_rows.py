"""Messages in words: the cells of their table, and what a comparison with a good run shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracelens.diagnosis.explaining.wording import one_line
from tracelens.diagnosis.messages.baseline import Comparison
from tracelens.diagnosis.messages.census import Message
from tracelens.diagnosis.messages.voices import OUTPUT
from tracelens.hostlists import fold_hosts
from tracelens.index.arrays import Integers
from tracelens.index.stream import Row
from tracelens.parsers.records import Level
from tracelens.parsers.text import counted
from tracelens.views.job_rows import UNKNOWN, written
from tracelens.views.table import Table

PERIODS = 10
_BARS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True, slots=True)
class MessageList:
    messages: Sequence[Message]
    spread: Integers  # by a template's number, its rows in each period
    comparison: Comparison | None


def _histogram(counts: list[int]) -> str:
    most = max(counts)
    return "".join(_BARS[(count * len(_BARS) - 1) // most] if count else " " for count in counts)


def hosts_cell(message: Message) -> str:
    return f"{len(message.hosts):,}" if len(message.hosts) > 1 else message.hosts[0] if message.hosts else UNKNOWN


def message_table(listed: MessageList) -> Table[Message]:
    """In a comparison GOOD is the count in the good run, and the order is that in which the messages came."""
    places = {message: place for place, message in enumerate(listed.messages, 1)}

    def cells(message: Message) -> tuple[str, ...]:
        counts = [f"{message.count:,}"]
        if listed.comparison:
            counts = [str(places[message]), *counts, f"{message.baseline_count:,}"]
        when = _histogram(listed.spread[message.number].tolist())
        return *counts, hosts_cell(message), when, message.daemon or UNKNOWN, message.text

    columns = (*(("#", "COUNT", "GOOD") if listed.comparison else ["COUNT"]), "HOSTS", "WHEN", "DAEMON", "MESSAGE")
    numbers = {
        "COUNT": lambda message: message.count,
        "GOOD": lambda message: message.baseline_count,
        "HOSTS": lambda message: len(message.hosts),
        "WHEN": lambda message: message.first.micros if message.first else 0,
    }
    table = Table(listed.messages, columns, cells, numbers)
    table.is_reversed = not listed.comparison
    return table


def is_alarming(message: Message) -> bool:
    return message.level in (Level.ERROR, Level.FATAL)


def message_totals(messages: Sequence[Message]) -> str:
    return f"{counted(len(messages), 'message')} in {counted(sum(message.count for message in messages), 'row')}"


def message_of(row: Row) -> str:
    return one_line(row.stream.message(row.number))


def _quoted(row: Row) -> str:
    return f"{message_of(row)}  ({row.file_and_line})"


def message_in_brief(message: Message) -> list[str]:
    """A title, its first row, and when and where it is printed."""
    when = " to ".join(dict.fromkeys(written(time) for time in (message.first, message.last) if time))
    facts = (when, fold_hosts(message.hosts), message.level and str(message.level), f"id {message.id}")
    return [message.example.file_and_line, message_of(message.example), " · ".join(filter(None, facts))]


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    """All but its messages. A heading is not indented."""
    for kind, end, rows in comparison.sequels:
        yield f"Where the good run's {'output' if kind == OUTPUT else f'{kind} log'} went on"
        yield f"  bad:   ends with {_quoted(end)}"
        yield from (f"  good:  {_quoted(row)}" for row in rows)
        yield ""
    if not comparison.sequels:
        yield from ("Where the good run went on", "  No output or log that both runs have goes further in it.", "")
    good, bad = comparison.good_nodes, comparison.bad_nodes
    yield "Nodes"
    if good and bad:
        parts = {"bad: ": bad - good, "good:": good - bad, "both:": good & bad}
        yield from (f"  {label}  {fold_hosts(hosts)}" for label, hosts in parts.items() if hosts)
    else:
        yield f"  No log names those of {'either run' if good == bad else 'the bad run' if good else 'the good run'}."
    yield from ("", "Versions")
    for change in comparison.changes:
        yield from (f"  good:  {_quoted(change.good)}", f"  bad:   {_quoted(change.bad)}")
    if not comparison.changes:
        yield "  None differs in a line that both runs print."
