"""The way from a bundle's observations and stacks to its findings."""

from collections import defaultdict
from collections.abc import Sequence

from tracelens.diagnosis.finding import Finding, FindingKind
from tracelens.diagnosis.jobs import jobs_of_processes
from tracelens.diagnosis.nearby import NearbyLines
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.old.clues import Clue, clue_of_observation, clue_of_stack
from tracelens.diagnosis.old.evidence import Context, look_around
from tracelens.diagnosis.old.grouping import grouped, is_no_incident, with_restart_loops
from tracelens.diagnosis.old.incident import Incident
from tracelens.diagnosis.old.joining import join_clues
from tracelens.diagnosis.old.telling import tell_incident, tell_skew
from tracelens.diagnosis.skew import Skew
from tracelens.diagnosis.stacks import Stack
from tracelens.parsers.signatures import Confidence, Kind
from tracelens.parsers.stacks.traces import Occasion
from tracelens.timeline.corpus import Corpus

# Per host. Past this many, a process that no line ties to a job stays without one.
_MOST_LOOKUPS = 100


def _add_jobs(corpus: Corpus, nearby_lines: NearbyLines, clues: Sequence[Clue]) -> None:
    """The kernel knows a pid, and the scheduler which job it started it for."""
    by_host = defaultdict(list)
    for clue in clues:
        if (
            clue.kind
            and clue.pid
            and clue.host
            and not clue.jobs
            and not corpus.catalog.system_of_daemon(clue.program or "")
        ):
            by_host[clue.host].append(clue)
    for host, own in by_host.items():
        deaths = [(clue.pid or 0, clue.instant) for clue in own[:_MOST_LOOKUPS]]
        for clue, jobs in zip(own, jobs_of_processes(corpus, nearby_lines, host, deaths), strict=False):
            clue.jobs = jobs


def _was_cleanup(incident: Incident, context: Context) -> bool:
    """Only kills that may be routine, at the moment when the job ended well, and with nothing that led to them."""
    rules = [clue.seen.fact.rule if clue.seen else None for clue in incident.clues if clue.kind]
    unexplained = incident.confidence is Confidence.POSSIBLE and not context.lead_up
    return context.finished and unexplained and all(rule and rule.may_be_cleanup for rule in rules)


def find_incidents(
    corpus: Corpus, nearby_lines: NearbyLines, observations: Sequence[Observation], stacks: Sequence[Stack]
) -> list[Incident]:
    clues = [clue_of_observation(corpus, seen) for seen in observations if seen.fact.rule.kind is not Kind.HOST_TROUBLE]
    # A backtrace that a daemon logs in passing is no part of its later death.
    clues += (
        clue_of_stack(stack)
        for stack in stacks
        if stack.trace.occasion is not Occasion.REMARK or stack.trace.dialect != "glibc"
    )
    _add_jobs(corpus, nearby_lines, clues)
    return [incident for incident in join_clues(clues) if not is_no_incident(incident)]


def diagnose(
    incidents: Sequence[Incident],
    skews: Sequence[Skew],
    nearby_lines: NearbyLines,
    observations: Sequence[Observation],
) -> list[Finding]:
    """Most serious first."""
    site_trouble = [seen for seen in observations if seen.fact.rule.kind is Kind.HOST_TROUBLE]
    # Grouping marks the incidents, and another selection will group them otherwise.
    incidents = [incident.ungrouped() for incident in incidents]
    told: dict[object, tuple[Incident, Context]] = {}
    for incident in grouped(with_restart_loops(incidents)):
        context = look_around(incident, nearby_lines, site_trouble)
        # One shutdown kills many jobs.
        origin = context.lead_up[0].row if context.lead_up and incident.kind is FindingKind.KILLED else incident
        if origin in told:
            told[origin][0].repeats += (incident, *incident.repeats)
        elif not _was_cleanup(incident, context):
            told[origin] = incident, context
    findings = [*map(tell_skew, skews), *(tell_incident(*pair) for pair in told.values())]
    return sorted(findings, key=lambda finding: finding.seriousness)
