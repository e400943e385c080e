"""lsb.acct, lsb.events and lsb.stream. Their fields have no names, so the end of a job is retold with LSF's."""

import re
from dataclasses import replace

from tracelens.parsers.failures import types
from tracelens.parsers.failures.endings import by_job_ending, by_limit
from tracelens.parsers.failures.vocabulary import Role, Verdict
from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, Level, LogFormat, Record
from tracelens.parsers.signatures import Match, Sample, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.statuses import wait_status
from tracelens.parsers.systems.lsf.jobs import by_termination

# By their numbers in exitInfo, from 1. With 0, LSF knows no reason.
_TERMINATIONS = (
    "PREEMPT WINDOW LOAD OTHER RUNLIMIT DEADLINE PROCESSLIMIT FORCE_OWNER FORCE_ADMIN REQUEUE_OWNER REQUEUE_ADMIN "
    "CPULIMIT CHKPNT OWNER ADMIN MEMLIMIT EXTERNAL_SIGNAL RMS ZOMBIE SWAP THREADLIMIT SLURM BUCKET_KILL CTRL_PID "
    "CWD_NOTEXIST REMOVE_HUNG_JOB ORPHAN_SYSTEM PRE_EXEC_FAIL DATA MC_RECALL REQUEUE_RC CSM_ALLOC KUBE RC"
)
_TERM_NAMES = {str(number): f"TERM_{name}" for number, name in enumerate(_TERMINATIONS.split(), 1)}
_STATES = {"32": "EXIT", "64": "DONE"}

_TEXT = r'(?:"[^"]*+")++'  # a quote within it is doubled
_NUMBER = r"-?\d[\d.e+]*+"
_USAGE = rf"(?: {_NUMBER}){{19}}"
_OPENING = r' "[\d.]+" (?P<endTime>\d{10}) (?P<jobId>\d{1,12})'
_FINISH = lazy(
    rf'"JOB_FINISH"{_OPENING}(?: {_NUMBER}){{6}} (?P<startTime>\d{{1,10}}) (?P<userName>{_TEXT}) (?P<queue>{_TEXT})'
    rf"(?: {_TEXT}){{6}} (?P<outFile>{_TEXT})(?: {_TEXT}){{2}} \d+(?: {_TEXT})*+ \d+(?P<execHosts>(?: {_TEXT})*+)"
    rf" (?P<jStatus>\d+) {_NUMBER} (?P<jobName>{_TEXT})"
    # A record that was cut short still gives the state. OpenLava's has no timeEvent, and ends before rsvId.
    rf"(?: {_TEXT}{_USAGE}(?: {_TEXT}){{2}} (?P<exitStatus>-?\d{{1,9}}) {_NUMBER}(?: {_TEXT}){{1,2}} (?P<idx>\d+)"
    rf"(?:(?: {_NUMBER}){{2}}(?: {_TEXT}){{4}} {_NUMBER} {_TEXT} (?P<exitInfo>\d+))?)?"
)
_STATUS = lazy(
    rf'"JOB_STATUS"{_OPENING} (?P<jStatus>\d+)(?: {_NUMBER}){{4}} (?:0|1{_USAGE})'
    r" (?P<exitStatus>-?\d{1,9}) (?P<idx>\d+)(?: (?P<exitInfo>\d+))?"
)
# Other events open with a user's id or a host.
_JOB_OF_EVENT = lazy(
    r'"JOB_(?:NEW|START|START_ACCEPT|EXECUTE|STATUS|SIGNAL|SIGACT|REQUEUE|CLEAN|FINISH2?)" "[\d.]+" \d+ (\d{1,12})\b'
)
_RETOLD = ("jobId", "jStatus", "exitStatus", "exitInfo", "userName", "queue", "execHosts", "jobName")


def _unquoted(value: str) -> str:
    return value[1:-1].replace('""', '"') if value.startswith('"') else value


def job_end(line: str) -> dict[str, str] | None:
    """The fields that have a value, if the record says that a job is done or has exited."""
    match = _FINISH.match(line) or _STATUS.match(line)
    if match is None or match["jStatus"] not in _STATES:
        return None
    written = match.groupdict("")
    fields = {name: _unquoted(value) for name, value in written.items()}
    fields["jStatus"] = _STATES[written["jStatus"]]
    # A host is listed once for each slot, or as "4*n1".
    fields["execHosts"] = ",".join(dict.fromkeys(re.findall(r'"(?:\d+\*)?([\w.-]+)"', written.get("execHosts", ""))))
    if written["idx"].strip("0"):
        fields["jobId"] += f"[{written['idx']}]"
    if written["exitInfo"] == "0":
        del fields["exitInfo"]
    else:
        fields["exitInfo"] = _TERM_NAMES.get(written["exitInfo"], written["exitInfo"])
    return {name: value for name, value in fields.items() if value}


def _read_record(fields: Fields, line: str) -> Record:
    end = job_end(line)
    if end is None:
        job = _JOB_OF_EVENT.match(line)
        return Record(line, level=Level.INFO, jobs=(job[1],) if job else ())
    message = " ".join([fields["event"] or "", *(f"{name}={end[name]}" for name in _RETOLD if name in end)])
    return Record(message, level=Level.WARNING if end["jStatus"] == "EXIT" else Level.INFO, jobs=(end["jobId"],))


def _finish(status: int, exit_status: int, exit_info: int) -> str:
    return (
        f'"JOB_FINISH" "10.1" 1700000000 43 1000 0 2 1699999000 0 0 1699999100 "u1" "normal" "" "" "" "login1" "" "" '
        f'"" "" "1699999000.43" 0 2 "n1" "n2" {status} 60.0 "sim" "./sim"{" -1" * 19} "" "default" {exit_status} 2 '
        f'"" "" 0 2048 0 "" "" "" "" 0 "" {exit_info} "" -1'
    )


# In JOB_FINISH, the state stands before the host's speed and the job's name.
_EXITED = r' 32 [0-9]+\.[0-9]+ "|^"JOB_STATUS" "[0-9.]+" [0-9]+ [0-9]+ 32 '

LOG = LogFormat(
    name="lsf-accounting",
    stamps=(stamp_pattern(r'"(?P<event>[A-Z][A-Z\d_]{2,40})" "\d[\d.]{0,12}" (?P<epoch>\d{10})\s'),),
    stamps_move=True,
    is_table=True,
    read=_read_record,
    level_marks=_EXITED,
    daemon="mbatchd",
    samples={
        _finish(32, 35840, 5): {
            "time": "2023-11-14T22:13:20",
            "jobs": ("43",),
            "level": "warning",
            "message": "JOB_FINISH jobId=43 jStatus=EXIT exitStatus=35840 exitInfo=TERM_RUNLIMIT userName=u1 "
            "queue=normal execHosts=n1,n2 jobName=sim",
        },
        '"JOB_CLEAN" "10.1" 1700000000 43 0 0': {"jobs": ("43",), "level": "info"},
    },
)


def _by_reason(match: Match) -> Verdict:
    term = match.values["term"]
    if term.endswith("LIMIT"):
        return replace(by_limit(replace(match, values={"limit": term})), says="was killed at its {term}")
    return by_termination(match)


def _by_status(match: Match) -> Verdict | None:
    """A job that LSF ended has exited even with status 0."""
    return by_job_ending(match) or Verdict(failure=types.JOB_FAILED, role=Role.WAY_OUT, says="failed")


_FACTS = (
    r"(?: userName={owner})?(?: queue=\S+)?(?: execHosts=(?=(?P<nodes>\S+)){host}\S*)?"
    r"(?: jobName=(?P<job_name>[^\n]{1,200}))?"
)
_FORMATS = (LOG.name,)

SIGNATURES = (
    Signature(
        id="lsf.accounted-reason",
        table=_by_reason,
        trigger=_EXITED,
        is_in_tables=True,
        pattern=r"\A\w+ jobId=\S+ jStatus=EXIT exitStatus=\S+ exitInfo=TERM_(?P<term>\w+)" + _FACTS,
        formats=_FORMATS,
        samples=[
            Sample(_finish(32, 35840, 5), "job 43 on n1 was killed at its RUNLIMIT", job="43", owner="u1", host="n1"),
            Sample(_finish(32, 33280, 14), "job 43 on n1 was killed by owner (TERM_OWNER)"),
        ],
        near_misses=[_finish(32, 256, 0)],
    ),
    Signature(
        id="lsf.accounted-exit",
        table=_by_status,
        trigger=_EXITED,
        is_in_tables=True,
        pattern=r"\A\w+ jobId=\S+ jStatus=EXIT(?: exitStatus=(?:0|{status})\b)?(?: exitInfo=\S+)?" + _FACTS,
        formats=_FORMATS,
        status=wait_status,
        samples=[
            Sample(_finish(32, 512, 0), "job 43 on n1 failed with exit code 2; no line says why", job_name="sim"),
            Sample(_finish(32, 139, 0), "job 43 on n1 died of SIGSEGV", signal="SIGSEGV"),
            Sample(_finish(32, 0, 0), "job 43 on n1 failed; no line says why"),
        ],
        near_misses=[_finish(64, 0, 0)],
    ),
)
