"""An LSF host leaves service or returns; daemons refuse each other or cannot start."""

from dataclasses import replace

from tracelens.parsers.failures import types
from tracelens.parsers.failures.vocabulary import Blame, Confidence, Role, Verdict
from tracelens.parsers.signatures import Match, Sample, Signature
from tracelens.parsers.systems import batch
from tracelens.parsers.systems.lsf.formats import HOST_PRINTOUT

_OPEN = "To bring it back: badmin hopen {host}"
# The other closed_ states mean that the host is full or busy.
_STATES = {
    "closed_Adm": Verdict(failure=types.NODE_DRAINED, says="was closed by an administrator[: {reason}]", advice=_OPEN),
    "closed_Lock": Verdict(failure=types.NODE_DRAINED, says="was locked by an administrator"),
    "closed_LIM": Verdict(failure=types.NODE_LOST, says="is closed_LIM: its LIM does not answer"),
    "unavail": Verdict(failure=types.NODE_LOST, says="is unavail: neither its LIM nor its sbatchd answers"),
    "unreach": Verdict(failure=types.NODE_LOST, says="is unreach: its sbatchd does not answer"),
}
_STATE = "|".join(_STATES)


def _by_state(match: Match) -> Verdict:
    verdict = _STATES[match.values.get("state", "closed_Adm")]
    if verdict.failure is types.NODE_LOST:
        return verdict
    return replace(verdict, blame=batch.blame_of_note(match.values.get("reason")) or Blame.PERSON)


_RECORD = "Jul  4 01:02:03 2021 900 3 10.1 "

SIGNATURES = (
    Signature(
        id="lsf.host-closed",
        table=_by_state,
        trigger="> closed by ",
        pattern=r"Host <{host}> closed by (?:user or )?administrator <{user}>(?::?[ "
        r"\t]+(?P<reason>[^\n]{1,300}?))?\.?$",
        samples=[
            Sample(
                "Wed Jul  4 01:02:03: Host <n4> closed by administrator <root> new DIMM on Friday.",
                "n4 was closed by an administrator: new DIMM on Friday",
                host="n4",
                user="root",
            )
        ],
        near_misses=["Queue <normal> closed by administrator <root>."],
    ),
    Signature(
        id="lsf.host-opened",
        circumstance=types.NODE_RETURNED,
        trigger="> opened by ",
        pattern=r"Host <{host}> opened by ",
        says="{host} was back in service[ after {gap}].",
        samples=[Sample("Wed Jul  4 01:02:03: Host <n4> opened by administrator <root>.", host="n4")],
        near_misses=["Queue <normal> opened by administrator <root>."],
    ),
    Signature(
        id="lsf.listed-host",
        table=_by_state,
        trigger=f"(?:{_STATE}) +[-0-9]",
        pattern=rf"^[ \t]*(?:{{host}}[ \t]+)?(?P<state>{_STATE})(?:[ \t]+(?:-|[\d.]+)){{7}}",
        formats=("text",),
        printout=HOST_PRINTOUT,
        samples=[
            Sample(
                "n4       unavail         -      8      0      0      0      0      0",
                "n4 is unavail: neither its LIM nor its sbatchd answers",
                host="n4",
            ),
            Sample(
                'HOST  n4\nSTATUS  CPUF\nclosed_Adm  60.00  -  8  0  0  0  0  0  -\n\n ADMIN ACTION COMMENT: "bad fan"',
                "n4 was closed by an administrator: bad fan",
                host="n4",
                state="closed_Adm",
            ),
        ],
        near_misses=["n4       closed_Full     -      8      8      8      0      0      0"],
    ),
    Signature(
        id="lsf.host-unavailable",
        failure=types.NODE_LOST,
        confidence=Confidence.LIKELY,
        trigger="Declaring (?:host )?[^ ]+ un(?:avail|reach)|unable to reach host",
        pattern=r"(?:Declaring (?:host )?(?=\S+ un(?:avail|reach))|Unknown; unable to reach host )<?{host}",
        says="stopped answering",
        samples=[Sample(_RECORD + "checkHostWd: Declaring n4 unavailable", "n4 stopped answering", host="n4")],
        near_misses=[_RECORD + "Declaring n4 available"],
    ),
    Signature(
        id="lsf.peer-refused",
        failure=batch.REFUSAL,
        confidence=Confidence.LIKELY,
        trigger="from (?:a )?non-LSF host|eauth <|External authentication failed",
        pattern=r"(?P<reason>(?:(?:Received r|R)equest (?:\d+ )?from (?:a )?non-LSF host|eauth <[^\n]{1,200} failed"
        r"|External authentication failed)(?![^\n]*Job not submitted)[^\n]{0,200})",
        advice="Check that lsf.cluster lists the host, that its name resolves both ways, and that eauth is setuid "
        "root.",
        samples=[
            Sample(
                _RECORD + "processMsg: Received request from non-LSF host 10.0.0.4:7869",
                "a node refused a peer: Received request from non-LSF host 10.0.0.4:7869",
            )
        ],
        near_misses=[_RECORD + "Received request from host 10.0.0.4:7869"],
    ),
    Signature(
        id="lsf.no-contact",
        failure=batch.NO_CONTACT,
        role=Role.ECHO,
        blame=Blame.SYSTEM,
        trigger="LSF is down|LIM is down|Cannot locate master LIM|daemon (?:\\(LIM\\) )?not responding",
        pattern=r"(?P<reason>LSF is down\. Please wait|LIM is down; try later|Cannot locate master LIM now"
        r"|(?:batch system daemon|(?:LSF|OpenLava) daemon \(LIM\)) not responding)",
        formats=("text",),
        advice="Run lsid, and read the lim and mbatchd logs of the management host.",
        samples=[
            Sample(
                "ls_getclustername(): LIM is down; try later",
                "a client could not reach the scheduler: LIM is down; try later; that echoes a failure which no "
                "line shows",
            )
        ],
        near_misses=["I think LSF is down."],
    ),
    Signature(
        id="lsf.daemon-dying",
        failure=types.DAEMON_EXIT,
        role=Role.WAY_OUT,
        trigger="dying; fatal error",
        pattern=r"daemon on host <{host}> dying; fatal error",
        about_writer=True,
        says="exited on a fatal error",
        samples=[
            Sample(
                _RECORD + "Master daemon on host <srv1> dying; fatal error - see above messages for reason",
                "process 900 on srv1 exited on a fatal error; no line says why",
                host="srv1",
                pid=900,
            )
        ],
        near_misses=[_RECORD + "Master daemon on host <srv1> started"],
    ),
    Signature(
        id="lsf.cannot-start",
        failure=batch.DAEMON_NOT_STARTED,
        trigger="Address already in use",
        pattern=r"(?P<reason>[^\n]{1,200}Address already in use)",
        formats=("lsf",),
        about_writer=True,
        advice="An earlier daemon may still have the port: ss -ltnp",
        samples=[
            Sample(
                _RECORD + "initSock: chanServSocket_() failed, Address already in use",
                "process 900 could not start: initSock: chanServSocket_() failed, Address already in use",
                pid=900,
            )
        ],
        near_misses=["bind: Address already in use"],
    ),
)
