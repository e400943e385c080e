"""Makes one finding of incidents that repeat: a restart loop, an array's tasks, a node's outages."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from tracelens.diagnosis.failures import reason_without_numbers, service_of
from tracelens.diagnosis.incidents import Incident
from tracelens.hostlists import short_host
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.failures.rules import LoopRule
from tracelens.parsers.failures.vocabulary import Confidence, Entity, FailureType, Role
from tracelens.parsers.stamps import MINUTE

# Up to this many incidents that have only their reason in common are listed one by one.
MOST_LISTED = 10
# Nodes that have the same trouble this close together have it for one reason.
_AT_ONCE = 5 * MINUTE
# A client notices that a server is gone only when it next needs it.
_ONE_OUTAGE = 30 * MINUTE


@dataclass(eq=False)
class Group:
    """The incidents of one finding, the earliest first."""

    members: list[Incident]
    loop_type: FailureType | None = None
    server: str | None = None  # whose outage the members are the clients of

    @property
    def first(self) -> Incident:
        return self.members[0]


def in_time_order(incidents: Iterable[Incident]) -> list[Incident]:
    return sorted(incidents, key=_in_time)


def _in_time(incident: Incident) -> tuple[bool, int, str, int]:
    instant, lead = incident.instant, incident.lead
    return instant is None, instant or 0, lead.row.stream.file.name, lead.line


def _is_a_daemons_death(incident: Incident, catalog: Catalog) -> bool:
    """Of one that is meant to stay up."""
    rule = catalog.loop_rule
    if incident.instant is None or incident.type.entity is not Entity.PROCESS or not incident.program:
        return False
    if incident.type is rule.becomes:
        return True
    for seen in incident.observations:
        if seen.verdict and seen.verdict.circumstance is rule.restart:
            return True
    system = catalog.system_of_daemon(incident.program)
    if system is None or incident.root.subject.jobs or incident.program in system.per_job_daemons:
        return False
    return incident.type.is_fatal


def _runs(deaths: list[Incident], rule: LoopRule) -> Iterator[list[Incident]]:
    run: list[Incident] = []
    for death in in_time_order(deaths):
        if run and (death.instant or 0) - (run[-1].instant or 0) > rule.longest_pause:
            yield run
            run = []
        run.append(death)
    yield run


def _loops(incidents: Iterable[Incident], catalog: Catalog) -> tuple[list[Group], list[Incident]]:
    """The restart loops, and the incidents that are in none."""
    rule, loops, others = catalog.loop_rule, [], []
    by_daemon = defaultdict(list)
    for incident in incidents:
        if _is_a_daemons_death(incident, catalog):
            by_daemon[*map(short_host, incident.hosts), incident.program].append(incident)
        else:
            others.append(incident)
    for deaths in by_daemon.values():
        for run in _runs(deaths, rule):
            if len(run) >= rule.deaths or any(death.type is rule.becomes for death in run):
                loops.append(Group(run, rule.becomes))
            else:
                others += run
    return loops, others


def _outages(incidents: list[Incident]) -> tuple[list[Group], list[Incident]]:
    """A group for each time that several hosts complained of one server, and the incidents that are in none."""
    with_servers = {
        each: None for each in incidents for seen in each.root.observations if "server" in seen.match.values
    }
    others = [incident for incident in incidents if incident not in with_servers]
    groups = []
    latest: dict[str, Group] = {}
    for incident in in_time_order(with_servers):
        servers = _servers(incident)
        going_on = (server for server in servers if server in latest and _goes_on(latest[server], incident))
        if server := next(going_on, None):
            group = latest[server]
            group.members.append(incident)
            group.server = group.server or server
        else:
            group = Group([incident])
            groups.append(group)
        latest.update(dict.fromkeys(servers, group))
    outages = []
    for group in groups:
        if any(member.hosts != group.first.hosts for member in group.members):
            outages.append(group)
        else:
            others += group.members
    return outages, others


def _servers(incident: Incident) -> list[str]:
    lines = (incident.lead, *incident.root.observations)
    return list(dict.fromkeys(seen.match.values["server"] for seen in lines if "server" in seen.match.values))


def _goes_on(outage: Group, incident: Incident) -> bool:
    last = outage.members[-1].root.subject.last
    if last is None or incident.instant is None:
        return last is None and incident.instant is None
    return incident.instant - last <= _ONE_OUTAGE


def _place(incident: Incident) -> str | None:
    if incident.stack and incident.stack.function:
        return incident.stack.function
    return incident.lead.match.values.get("module")


def _reason(incident: Incident) -> Hashable:
    lead, failure_type = incident.lead, incident.type
    match, root = lead.match, incident.root
    if match.signature.is_collective:
        return failure_type
    return (
        failure_type,
        reason_without_numbers(lead),
        match.signal and match.signal.name,
        match.exit_code,
        lead.verdict and lead.verdict.blame,
        root.role is Role.REASON,
        root.confidence is Confidence.POSSIBLE,
        (incident.program, _place(incident)) if failure_type.needs_stack else service_of(lead),
    )


def _kinship(incident: Incident, catalog: Catalog) -> Hashable:
    """What incidents with one reason must share to be one finding, however few they are."""
    if incident.lead.signature.is_collective:
        return "waiting", incident.job
    is_placed = incident.type.needs_stack or (incident.type.is_fatal and incident.job is None)
    if is_placed and (place := _place(incident)):
        return "place", incident.program, place
    if incident.type.entity is Entity.NODE or (incident.job is None and incident.hosts):
        return "node", *map(short_host, incident.hosts or [incident.lead.file])
    if incident.job is None:
        is_daemon = incident.program and incident.instant is not None and catalog.system_of_daemon(incident.program)
        return ("daemon", incident.lead.file, incident.program) if is_daemon else incident
    if array := catalog.job_names.array_of(incident.job):
        return "array", array
    owner, name = incident.job_fact("owner"), incident.job_fact("job_name")
    return ("jobs", owner, name) if owner and name else ("job", incident.job)


def _by_kinship(alike: list[Incident], catalog: Catalog) -> list[list[Incident]]:
    if len(alike) == 1 or len(alike) > MOST_LISTED:
        return [alike]
    by_kinship = defaultdict(list)
    for incident in in_time_order(alike):
        by_kinship[_kinship(incident, catalog)].append(incident)
    parts: list[list[Incident]] = []
    for members in by_kinship.values():
        if parts and _befell_nodes_at_once(parts[-1][0], members[0]):
            parts[-1] += members
        else:
            parts.append(members)
    return parts


def _befell_nodes_at_once(first: Incident, second: Incident) -> bool:
    if first.type.entity is not Entity.NODE or first.instant is None or second.instant is None:
        return False
    # What followed on each node is a story of its own.
    if first.jobs or second.jobs:
        return False
    has_same_words = first.lead.match.values.get("reason") == second.lead.match.values.get("reason")
    return has_same_words and second.instant - first.instant <= _AT_ONCE


def grouped(incidents: Iterable[Incident], catalog: Catalog) -> list[Group]:
    groups, others = _loops(incidents, catalog)
    outages, others = _outages(others)
    groups += outages
    by_reason = defaultdict(list)
    for incident in others:
        by_reason[_reason(incident)].append(incident)
    divided = [(alike, _by_kinship(alike, catalog)) for alike in by_reason.values()]
    # Many rows that give no reason would bury those that do.
    unexplained = Counter(
        part[0].type for _, parts in divided for part in parts if part[0].root.role is not Role.REASON
    )
    for alike, parts in divided:
        is_folded = alike[0].root.role is not Role.REASON and unexplained[alike[0].type] > MOST_LISTED
        groups += (Group(in_time_order(members)) for members in ([alike] if is_folded else parts))
    return groups
