"""Turns a measured skew between two clocks into a finding."""

from tracelens.diagnosis.explaining import wording
from tracelens.diagnosis.finding import Evidence, Finding
from tracelens.diagnosis.observations import Observation
from tracelens.diagnosis.skew import Skew
from tracelens.index.moments import format_duration
from tracelens.parsers.failures.vocabulary import Confidence, FailureType
from tracelens.parsers.stamps import MINUTE, SECOND


def _step(seen: Observation, remark: str = "") -> Evidence:
    why = f"Job {seen.job} {wording.what_it_says(seen)}{remark}."
    return Evidence(seen.row, seen.line, wording.logged_text(seen), why)


def _may_be_a_zone(skew: Skew) -> bool:
    lead = skew.proof.lead
    off_the_half_hour = min(lead % (30 * MINUTE), -lead % (30 * MINUTE))
    zones_known = all(seen.time and seen.time.utc_offset is not None for seen in (skew.proof.first, skew.proof.second))
    return lead > 15 * MINUTE and off_the_half_hour < MINUTE and not zones_known


def explain_skew(skew: Skew, failure_type: FailureType) -> Finding:
    second, lead = skew.proof.second, format_duration(skew.proof.lead / SECOND)
    evidence = [_step(skew.proof.first), _step(second, f", which can only be later but reads {lead} earlier")]
    if _may_be_a_zone(skew):
        confidence = Confidence.POSSIBLE
        unknown, check = ["Whether it is a time zone and not a wrong clock."], "Give the zones with --tz NODESET=ZONE."
    else:
        confidence = Confidence.LIKELY
        unknown, check = ["Which of the two clocks is right."], "Check chronyc tracking on both hosts."
    if skew.limit:
        bound = f", so the skew is at most {format_duration(-skew.limit.lead / SECOND)}"
        evidence += [_step(skew.limit.first), _step(skew.limit.second, bound)]
    else:
        unknown.append("How large the skew is at most.")
    host = second.row.stream.writer(second.row.number)[0]
    return Finding(
        kind=failure_type.kind,
        severity=failure_type.severity,
        title=f"clocks {lead} or more apart: {skew.behind} is behind {skew.ahead}",
        confidence=confidence,
        blame=failure_type.blame,
        signature=second.signature.id,
        place=evidence[1],
        evidence=tuple(evidence),
        host=host,
        hosts=(host,) if host else (),
        time=second.time,
        last_time=second.time,
        unknown=tuple(unknown),
        next=(check, "--align, or the key a, orders the timeline by this estimate."),
    )
