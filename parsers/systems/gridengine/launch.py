"""Grid Engine's `failed` codes and error states, and the jobs that it refuses."""

import re
from dataclasses import replace

from tracelens.parsers.failures import types
from tracelens.parsers.failures.vocabulary import Blame, Role, Verdict
from tracelens.parsers.signatures import Match, Sample, Signature
from tracelens.parsers.systems import batch
from tracelens.parsers.systems.gridengine.formats import ACCOUNTED, JOB_PRINTOUT, QUEUED_JOB

_CLEAR = "Put that right, then clear the error with qmod -cj[ {job}]."
_JOBS_FAULT = Verdict(failure=types.LAUNCH_FAILURE, advice=_CLEAR)
_HOSTS_FAULT = Verdict(
    failure=types.LAUNCH_FAILURE, blame=Blame.SYSTEM, advice="Read the execd's messages file[ on {host}]."
)
_AFTERWARDS = Verdict(failure=batch.EPILOG_FAILED)
_LOST_TRACK = Verdict(
    failure=types.KILLED, blame=Blame.SYSTEM, advice="Check the execd's spool folder[ on {host}], and for a reboot."
)
_KILLED = Verdict(failure=types.KILLED, role=Role.WAY_OUT)

# From execution_states.h, with the words that the logs and mails have in place of the code.
_FAILED = {
    1: ("assumedly before job", _HOSTS_FAULT),
    2: ("on executing shepherd", _HOSTS_FAULT),
    3: ("before writing config", _HOSTS_FAULT),
    4: ("before writing pid", _HOSTS_FAULT),
    5: ("on reading config file", _HOSTS_FAULT),
    6: ("setting processor set", _HOSTS_FAULT),
    7: ("before prolog", _HOSTS_FAULT),
    8: ("in prolog", _HOSTS_FAULT),
    9: ("before pestart", _HOSTS_FAULT),
    10: ("in pestart", _HOSTS_FAULT),
    11: ("before job", _HOSTS_FAULT),
    12: ("before pestop", _AFTERWARDS),
    13: ("in pestop", _AFTERWARDS),
    14: ("before epilog", _AFTERWARDS),
    15: ("in epilog", _AFTERWARDS),
    16: ("releasing processor set", _AFTERWARDS),
    17: ("through signal", _KILLED),
    18: ("shepherd returned error", _LOST_TRACK),
    19: ("before writing exit_status", _LOST_TRACK),
    20: ("found unexpected error file", _LOST_TRACK),
    21: ("in recognizing job", _LOST_TRACK),
    22: ("removed manually", _LOST_TRACK),
    26: ("opening input/output file", _JOBS_FAULT),
    27: ("searching requested shell", _JOBS_FAULT),
    28: ("changing into working directory", _JOBS_FAULT),
    29: ("setting up AFS", _HOSTS_FAULT),
    30: ("rescheduling on application error", Verdict(failure=types.JOB_FAILED, role=Role.WAY_OUT, advice=_CLEAR)),
    31: ("accessing sgepasswd file", _HOSTS_FAULT),
    32: ("entry is missing in password file", _JOBS_FAULT),
    33: ("wrong password", _JOBS_FAULT),
    36: ("checking configured daemons", _HOSTS_FAULT),
    38: ("adding supplementary group", _HOSTS_FAULT),
    100: ("assumedly after job", _KILLED),
}
_BY_STAGE = dict(_FAILED.values())
# A migration, a rescheduling that was asked for, and a limit, which has a signature of its own.
_NO_FAILURE_HERE = (0, 24, 25, 37)
_LOWEST_SIGNAL_STATUS = 129


def _with_full_disk(match: Match, verdict: Verdict) -> Verdict:
    if verdict.failure is types.LAUNCH_FAILURE and batch.tells_of_no_space(match):
        return batch.by_start_error(match)
    return verdict


def _by_stage(match: Match) -> Verdict:
    verdict = _BY_STAGE[" ".join(match.values["stage"].split())]
    return replace(_with_full_disk(match, verdict), role=Role.REASON)


def _by_code(match: Match) -> Verdict | None:
    code = int(match.values["code"])
    if code in _NO_FAILURE_HERE:
        return None
    if code not in _FAILED:
        return Verdict(failure=types.JOB_FAILED, role=Role.WAY_OUT, says="failed with code {code}[: {stage}]")
    stage, verdict = _FAILED[code]
    # The exit status then names the signal, which says more.
    if verdict is _KILLED and int(match.values.get("job_status", 0)) >= _LOWEST_SIGNAL_STATUS:
        return None
    return replace(verdict, says=f"failed {stage} (code {code})")


def _by_error_reason(match: Match) -> Verdict:
    reason = match.values["reason"]
    if re.search("exit_status of (?:epilog|pe_stop)", reason):
        return _AFTERWARDS
    if re.search("exit_status of job", reason):
        return Verdict(failure=types.JOB_FAILED, advice=_CLEAR)
    is_hosts = re.search(r"exit_status of|password entry|active_jobs|can't (?:create|make) directory \S*spool", reason)
    return _with_full_disk(match, _HOSTS_FAULT if is_hosts else _JOBS_FAULT)


_STAGES = "|".join(_BY_STAGE)
_SHEPHERDS_STAMP = r"(?:\d\d/\d\d/\d{4} [\d:.]+ \[\d+:\d+\]: )?(?:error: )?"

SIGNATURES = (
    Signature(
        id="gridengine.job-failed",
        table=_by_stage,
        trigger=f"failed on host |failed (?:{_STAGES})(?: because)?:",
        pattern=rf"(?:job {{job}} failed on host {{host}}|^ ?failed) (?:general )?(?P<stage>{_STAGES})(?: because)?: ?"
        rf"(?:\Z|(?!\s|job \S+ died through signal){_SHEPHERDS_STAMP}{{reason}})",
        printout=JOB_PRINTOUT,
        says="failed {stage}[: {reason}]",
        samples=[
            Sample(
                "job 43.1 failed on host n1 general changing into working directory because: 07/04/2012 01:02:03 "
                "[500:900]: error: can't chdir to /w: No such file or directory",
                "job 43.1 on n1 failed changing into working directory: can't chdir to /w: No such file or directory",
                host="n1",
                job="43.1",
            ),
            Sample(
                'Job 43 caused action: Queue "all.q@n1" set to ERROR\n Host = n1\nfailed in prolog: exit_status of '
                "prolog = 1",
                "job 43 on n1 failed in prolog: exit_status of prolog = 1",
                host="n1",
                job="43",
            ),
        ],
        near_misses=["job 43.1 failed on host n1 assumedly after job because: job 43.1 died through signal KILL (9)"],
    ),
    Signature(
        id="gridengine.error-reason",
        table=_by_error_reason,
        trigger="error reason +[0-9]+:",
        pattern=rf"^ ?error reason \d+: {_SHEPHERDS_STAMP}{{reason}}",
        printout=QUEUED_JOB,
        says="is in error state: {reason}",
        samples=[
            Sample(
                'job_number:  43\nowner:  u1\nerror reason    1:  can\'t get password entry for user "u1"',
                'job 43 is in error state: can\'t get password entry for user "u1"',
                job="43",
            )
        ],
        near_misses=["error reason: unknown"],
    ),
    Signature(
        id="gridengine.shepherd-error",
        table=batch.by_start_error,
        trigger="error: can't (?:chdir to|open output file)|\" as std(?:out|err)_path",
        pattern=r"^ ?(?:\d\d/\d\d/\d{4} [\d:.]+ \[\d+:\d+\]: )?(?:error: (?=can't (?:chdir to /|open output file \"))"
        r"|(?=can't stat\(\) \"[^\"\n]+\" as std)){reason}",
        advice=_CLEAR,
        samples=[
            Sample(
                '07/04/2012 01:02:03 [500:900]: error: can\'t open output file "/w/o": Permission denied',
                'a job could not be started: can\'t open output file "/w/o": Permission denied',
            )
        ],
        near_misses=["cron: can't chdir to /home/u1"],
    ),
    Signature(
        id="gridengine.shown-failure",
        table=_by_code,
        trigger="^[ \t]*failed +[1-9][0-9]{0,2} +: ",
        pattern=r"^ ?failed (?P<code>\d{1,3}) : (?P<stage>[^\n]{1,80})(?:\n(?:deleted_by[^\n]*\n)? ?exit_status "
        r"(?P<job_status>\d{1,3}))?",
        printout=JOB_PRINTOUT,
        samples=[
            Sample(
                "qname  all.q\nhostname  n1\njobnumber  43\nfailed       26  : opening input/output file",
                "job 43 on n1 failed opening input/output file (code 26)",
                host="n1",
                job="43",
            )
        ],
        near_misses=["failed       0"],
    ),
    Signature(
        id="gridengine.accounted-failure",
        table=_by_code,
        # A job that never started has 0 for its start and its end.
        trigger=":1[0-9]{9,12}:[1-9][0-9]{0,2}:|:-?[0-9]{1,4}:1[0-9]{9,12}:0:0:[1-9]",
        is_in_tables=True,
        pattern="^" + ACCOUNTED + r"\d+:(?P<code>[1-9]\d{0,2}):(?P<job_status>\d{1,3}):",
        samples=[
            Sample(
                "all.q:n1:staff:u1:run.sh:43:sge:0:1699999000:0:0:28:0:0",
                "job 43 on n1 failed changing into working directory (code 28)",
                host="n1",
                owner="u1",
                job_name="run.sh",
                job_status="0",
                job="43",
            )
        ],
        near_misses=["all.q:n1:staff:u1:run.sh:43:sge:0:1699999000:1699999100:1700000000:0:0:900"],
    ),
    Signature(
        id="gridengine.error-state",
        failure=batch.NOT_STARTED,
        role=Role.WAY_OUT,
        trigger=r" Eh?R?qw |\) Set in error state",
        pattern=r"^ ?(?:Job(?:-array task)? )?(?P<job>\d+(?:\.\d+)?) "
        r"(?:[\d.]+ (?P<job_name>\S+) {owner} Eh?R?qw\b|\([^\n]{1,200}\) Set in error state)",
        formats=("text",),
        says="is in error state (Eqw)",
        advice="Run: qstat -j {job} | grep error",
        samples=[
            Sample(
                "     43 0.55500 sim        u1           Eqw   07/04/2012 01:02:03       1",
                "job 43 is in error state (Eqw); no line says why",
                job_name="sim",
                owner="u1",
                job="43",
            )
        ],
        near_misses=["     43 0.55500 sim        u1           qw    07/04/2012 01:02:03       1"],
    ),
    Signature(
        id="gridengine.submission-refused",
        failure=batch.SUBMISSION_REFUSED,
        trigger="Unable to (?:run job: |read script file because)",
        pattern=r"Unable to (?:run job: (?!\s|unable to (?:send|contact)|denied: host)|(?=read script file "
        r"because)){reason}",
        samples=[
            Sample(
                'Unable to run job: Job was rejected because job requests unknown queue "long".',
                'a submission was refused: Job was rejected because job requests unknown queue "long".',
            )
        ],
        near_misses=["Unable to run job 43"],
    ),
)
