"""A PBS node leaves service or returns, in the server's log and in saved output of pbsnodes."""

from tracelens.parsers.failures import types
from tracelens.parsers.failures.causes import of_type
from tracelens.parsers.failures.rules import ContextRule, Relation, Window
from tracelens.parsers.failures.vocabulary import Blame, Circumstance, Confidence, Role, Verdict
from tracelens.parsers.signatures import Match, Sample, Signature
from tracelens.parsers.stamps import MINUTE
from tracelens.parsers.systems import batch
from tracelens.parsers.systems.pbs.formats import NODE_LIST, NODE_PRINTOUT

NOTE = Circumstance("A comment was put on a node.")
_CLEAR = "When it is mended: pbsnodes -r {host} (in Torque, -c)"


def _by_state(match: Match) -> Verdict | None:
    # Other tools print such states too, but not joined by commas.
    if match.host is None or ("layout" not in match.values and "," not in match.values["state"]):
        return None
    if "offline" in match.values["state"]:
        blame = batch.blame_of_note(match.values.get("reason"))
        return Verdict(failure=batch.OUT_OF_SERVICE, blame=blame, advice=_CLEAR)
    if match.values.get("reason", "").startswith("ERROR"):
        return Verdict(failure=types.NODE_DRAINED)
    return Verdict(failure=types.NODE_LOST)


def _by_note(match: Match) -> Verdict:
    """A health check leaves its note only when it takes the node out."""
    if match.values["note"].startswith("NHC"):
        return Verdict(failure=types.NODE_DRAINED, blame=Blame.SYSTEM, says="failed its health check: {note}")
    return Verdict(circumstance=NOTE, role=Role.CONTEXT, says="The comment on {host} was set.")


_STATE = r"(?P<state>(?:[a-z-]+,){0,5}(?:down|offline)(?:,[a-z-]+){0,5})"
_RECORD = "07/04/2012 01:02:03;0004;Server@srv;Node;n4;"

SIGNATURES = (
    Signature(
        id="pbs.health-check",
        failure=types.NODE_DRAINED,
        blame=Blame.SYSTEM,
        trigger="node health script output",
        pattern=r"Setting node to down\. The node health script output the following message: {reason}",
        says="failed its health check: {reason}",
        samples=[
            Sample(
                "Setting node to down. The node health script output the following message: ERROR no /scratch",
                "a node failed its health check: ERROR no /scratch",
            )
        ],
        near_misses=["running the node health script"],
    ),
    Signature(
        id="pbs.node-note",
        table=_by_note,
        trigger="attributes set: (?:comment|note) = ",
        pattern=r"^{host}: attributes set: (?:comment|note) = (?P<note>[^\n]{1,300})",
        formats=("pbs",),
        advice=_CLEAR,
        samples=[
            Sample(
                _RECORD + "attributes set: note = NHC: check_fs_mount: /scratch not mounted",
                "n4 failed its health check: NHC: check_fs_mount: /scratch not mounted",
                host="n4",
            )
        ],
        near_misses=[_RECORD + "attributes set: np = 8"],
    ),
    Signature(
        id="pbs.offlined-by-hook",
        failure=types.NODE_DRAINED,
        blame=Blame.SYSTEM,
        trigger="Updated vnode [^ ]+ attribute (?:state=offline|comment=offlined)",
        pattern=r"Updated vnode {host}'s attribute (?:state=offline|comment=(?P<reason>offlined[^\n]{1,200}?)) per "
        r"mom hook",
        says="was taken offline by a hook[: {reason}]",
        advice="The MOM log of {host} has the hook's own message.",
        samples=[
            Sample(
                "Updated vnode n4's attribute state=offline per mom hook request",
                "n4 was taken offline by a hook",
                host="n4",
            )
        ],
        near_misses=["Updated vnode n4's attribute state=free per mom hook request"],
    ),
    Signature(
        id="pbs.offline-after-failures",
        failure=types.NODE_LOST,
        trigger="failures in close proximity",
        pattern=r"Node '{host}' has had (?P<failures>\d+) failures in close proximity",
        says="was taken offline after the server had failed {failures} times to reach it",
        samples=[
            Sample(
                "Node 'n4' has had 3 failures in close proximity, marking offline.",
                "n4 was taken offline after the server had failed 3 times to reach it",
                host="n4",
            )
        ],
        near_misses=["Node 'n4' is being marked back online after a five minute break for network failures."],
    ),
    Signature(
        id="pbs.node-offline",
        failure=types.NODE_DRAINED,
        # A script may have asked for it.
        confidence=Confidence.LIKELY,
        blame=Blame.PERSON,
        trigger="attributes set: state [+=] offline|state changed from [a-z,-]+ to [a-z,-]*offline",
        pattern=r"^(?:node )?{host}(?:: attributes set: state [+=] offline"
        r"| state changed from (?!\S*offline)\S+ to \S*offline)",
        formats=("pbs",),
        says="was taken offline[: {note}]",
        advice=_CLEAR,
        samples=[Sample(_RECORD + "attributes set: state + offline", "n4 was taken offline", host="n4")],
        near_misses=[_RECORD + "attributes set: state - offline"],
    ),
    Signature(
        id="pbs.node-returned",
        circumstance=types.NODE_RETURNED,
        trigger=";node up|attributes set: state (?:- offline|= free)|state changed from [a-z,-]*(?:offline|down)",
        pattern=r"^(?:node )?{host}(?:: node up|: attributes set: state (?:- offline|= free)"
        r"| state changed from \S*(?:offline|down)\S* to (?!\S*(?:offline|down)))",
        formats=("pbs",),
        says="{host} was back in service[ after {gap}].",
        samples=[
            Sample(_RECORD + "node up", host="n4"),
            Sample(_RECORD + "attributes set: state - offline", host="n4"),
        ],
        near_misses=[_RECORD + "node n4 state changed from down to down,offline"],
    ),
    Signature(
        id="pbs.shown-node",
        table=_by_state,
        trigger=" state = (?:[a-z-]+,)*(?:down|offline)",
        pattern=rf"^ ?state = {_STATE}[ \t]*$",
        formats=("text",),
        printout=NODE_PRINTOUT,
        says="is {state}[: {reason}]",
        samples=[
            Sample(
                "n4\n     state = offline\n     np = 8\n     note = new DIMM on Friday",
                "n4 is offline: new DIMM on Friday",
                host="n4",
                layout="state",
            )
        ],
        near_misses=["n4\n     state = free\n     np = 8"],
    ),
    Signature(
        id="pbs.listed-node",
        table=_by_state,
        trigger="  (?:state-unknown,)?(?:down|offline)(?:[, ]|$)",
        pattern=rf"^[ \t]*{{host}}[ \t]{{2,}}{_STATE}(?:[ \t]+(?P<reason>\S[^\n]{{0,300}})|[ \t]*$)",
        formats=("text",),
        printout=NODE_LIST,
        says="is {state}[: {reason}]",
        samples=[Sample("$ pbsnodes -l\nn4                   down", "n4 is down", layout="-l", host="n4")],
        near_misses=["$ pbsnodes -l all\nn4                   free"],
    ),
)

CONTEXT_RULES = (
    ContextRule(
        id="pbs.note-on-the-node",
        about=of_type(types.NODE_DRAINED),
        circumstances=(NOTE,),
        relation=Relation.SAME_HOST,
        window=Window(-MINUTE, MINUTE),
    ),
)
