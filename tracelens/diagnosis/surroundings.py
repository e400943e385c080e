"""What the routine lines around an incident add to it. They are read only for the incidents that are shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from tracelens.diagnosis.chains import CHAIN_REACH, causes_of, is_link
from tracelens.diagnosis.context import ContextRules
from tracelens.diagnosis.entities import host_names
from tracelens.diagnosis.failures import Context
from tracelens.diagnosis.incidents import Incident
from tracelens.diagnosis.nearby import NearbyLines
from tracelens.diagnosis.observations import Observation
from tracelens.parsers.signatures import SignalRole
from tracelens.parsers.stamps import MINUTE, SECOND

_BEFORE = 15 * MINUTE
_AFTER = 30 * SECOND
_MOST_HOSTS = 4
_MOST_LINES = 50


@dataclass(frozen=True, slots=True)
class Surroundings:
    signal_chain: Sequence[Observation] = ()  # who asked and who sent, up to the signal that ended it
    context: Sequence[Context] = ()


def look_around(incident: Incident, nearby_lines: NearbyLines, context_rules: ContextRules) -> Surroundings:
    start = incident.instant
    if start is None:
        return Surroundings(context=incident.root.context)
    lines = incident.observations[:_MOST_LINES]
    hosts = list(dict.fromkeys([*incident.hosts, *(host for seen in lines for host in host_names(seen.failed_host))]))
    end = min(max(seen.instant or start for seen in lines), start + CHAIN_REACH)
    nearby = nearby_lines.observations(hosts[:_MOST_HOSTS] or [None], start - _BEFORE, end + _AFTER)
    return Surroundings(
        _signal_chain(lines, nearby) if incident.type.is_sent else (),
        [*incident.root.context, *context_rules.among_nearby(incident.root, nearby)],
    )


def _signal_chain(own: Sequence[Observation], nearby: Sequence[Observation]) -> list[Observation]:
    links = [seen for seen in own if is_link(seen)]
    deaths = [seen for seen in links if seen.match.signal_role is SignalRole.DIED]
    if not deaths:
        return []
    death = min(deaths, key=lambda seen: (not seen.pid, seen.instant))
    own_rows = {seen.row for seen in own}
    return [seen for seen in causes_of(death, [*links, *filter(is_link, nearby)]) if seen.row not in own_rows]
