"""Slurm's logs in every LogTimeFormat, its accounting rows, and its job ids."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, Level, LogFormat, Record, WriterKey, level_of_message
from tracelens.parsers.signatures import FIELDS
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.system import JobIds

# Since 25.11 each run of a job also has a SLUID. Commands take it as a job id, and 26.05 names the cgroup by it.
SLUID = r"s[0-9A-HJKMNP-TV-Z]{13}"
# An array task or a heterogeneous component is followed by its real id: JobId=120_3(123).
_JOB = lazy(
    r"(?:\b(?:Job|Step)I[dD][= ]|\b(?:job|JOB|STEP|[Jj]ob_?id|step|Job|launch task|batch_request:)[ =]|^\[)"
    r"(\d{1,10}(?:[_+]\d{1,10})?)(?!\d|:\d\d:)(?:\((\d{1,10})\))?"
    rf"(?: SLUID={SLUID})?"
    r"(?: StepId=\d{1,10}(?![\d._+]))?"  # a step's number after its job is no job
    rf"|\b(?:JobId|StepId|SLUID)=({SLUID})\b"
)


def _jobs_in(message: str) -> Iterator[str]:
    return (job for match in _JOB.finditer(message) for job in match.groups() if job)


def _job_id(written: str) -> str:
    """The tasks of an array that have not yet started are written 120_*."""
    return written.partition(".")[0].removesuffix("_")


def _step(written: str) -> str | None:
    return written.partition(".")[2] or None


def _read_record(fields: Fields, message: str) -> Record:
    step, pid = fields.get("step"), fields.get("pid")
    return Record(
        message,
        daemon="slurmstepd" if step else None,
        pid=int(pid) if pid else None,
        level=level_of_message(message),
        jobs=(_job_id(step),) if step else (),
        step=_step(step or ""),
    )


def _log(stamps: tuple[str, ...], shared: tuple[str, ...], samples: dict[str, dict[str, object]]) -> LogFormat:
    return LogFormat(
        name="slurm",
        stamps=tuple(map(stamp_pattern, stamps)),
        shared_stamps=tuple(map(stamp_pattern, shared)),
        signature=lazy(r"(?i)slurm|JobId=|StepId=|\[\d+\.(?:batch|extern|\d+)\] "),
        header=lazy(r"(?:\[(?P<step>\d[\w.+]{0,40})(?: stepmgr)?\] *)?"),
        read=_read_record,
        significant_digits="",
        writer_key=WriterKey(width=2),
        file_daemons={r"(?i)(slurmctld|slurmdbd|slurmrestd|slurmd)[^/]*$": r"\1"},
        text_daemons={
            r"\] (slurmctld|slurmdbd|slurmd) version \S+ started": r"\1",
            r"\] (?:sched: |_job_complete|_slurm_rpc_|backfill: |Time limit exh|error: Nodes )": "slurmctld",
            r"\] (?:Launching batch|launch task|\[\d+\.\w+\] |task/affinity)": "slurmd",
        },
        samples=samples,
    )


LOG = _log(
    (
        r"\[%FT%T(?:%z)?\]\s",
        r"\[%b %e %T\]\s",
        r"\[%b %e %H:%M:(?P<second>\d\d)\.(?P<unpadded_micros>\d{1,6}) +(?P<pid>\d{1,9}) [^\]\n]{1,50}\]\s",
    ),
    (r"\[\d{1,18}\]\s",),  # LogTimeFormat=clock is CPU time, which cannot be dated
    {
        "[2023-06-30T10:00:00.125] sched: Allocate JobId=40_2(43) NodeList=n1": {"jobs": ("40_2", "43")},
        "[2023-06-30T10:00:00.125+02:00] [43.batch] error: no such file": {
            "time": "2023-06-30T10:00:00.125",
            "utc_offset": 7200,
            "daemon": "slurmstepd",
            "level": "error",
            "jobs": ("43",),
        },
        "[2023-06-30T10:00:00] Killing JobId=43 StepId=2 due to failed node n4": {"jobs": ("43",)},
        "[2023-06-30T10:00:00] [43.extern stepmgr] fatal: no": {"daemon": "slurmstepd", "jobs": ("43",)},
        "[Jun 30 10:00:00] debug2: tick": {"time": "06-30T10:00:00", "level": "debug"},
        "[Jun  3 10:00:00.4512   812 slurmctld 0x7f10] fatal: no": {"time": "06-03T10:00:00.004512", "pid": 812},
        "[81234] slurmd version 23.02.1 started": {"time": None},
    },
)


# Since 25.05 slurmstepd stamps what it writes into a job's standard error. In slurmd's log, its step follows the stamp.
_TOLD_TO_THE_JOB = (
    r"Detected \d+ oom|\*\*\* |execve\(|couldn't chdir|StepId=\S+ exceeded|Exceeded job memory|Task(?:Pro|Epi)log "
    r"|pyxis: |spank: |Failed to invoke|mpi/pmix\w*: _?(?:pmixp|errhandler)|Unable to create TMPDIR|Setting TMPDIR"
)
JOB_OUTPUT = LogFormat(
    name="slurm",
    stamps=LOG.stamps,
    header=lazy(rf"(?=error: +(?:{_TOLD_TO_THE_JOB}))"),
    significant_digits="",
    is_any_programs=True,
    file_daemons=LOG.file_daemons,
    samples={"[2025-06-30T10:00:00.125] error: *** JOB 43 ON n1 CANCELLED ***": {"level": "error", "jobs": ("43",)}},
)


def read_from_syslog(record: Record) -> Record:
    """The journal also gets a daemon's standard error, at priority info and after a stamp or the daemon's name."""
    message = record.message
    if stamped := LOG.match_stamp(message):
        message = message[stamped[0].end() :]
    own = _read_message(message.removeprefix(f"{record.daemon}: "))
    return replace(record, message=own.message, level=own.level or record.level, jobs=own.jobs, step=own.step)


def _read_message(text: str) -> Record:
    header = LOG.header.match(text)
    return _read_record(header.groupdict() if header else {}, text[header.end() if header else 0 :])


def _read_json_record(_fields: Fields, line: str) -> Record:
    try:
        text = str(json.loads(line).get("log", "")).strip()
    except (ValueError, RecursionError):
        return Record(line)
    return _read_message(text)


JSON_LOG = LogFormat(
    name="slurm",
    stamps=(stamp_pattern(r'\{(?=.*"log" ?:)(?=.*"stream" ?:).*"time" ?: ?"%FT%T(?:%z)?"'),),
    stamps_move=True,
    read=_read_json_record,
    writer_key=WriterKey(),
    file_daemons=LOG.file_daemons,
    samples={
        '{"log":"error: JobId=43 is lost\\n","stream":"stderr","time":"2023-06-30T10:00:00.5+02:00"}': {
            "level": "error",
            "jobs": ("43",),
            "message": "error: JobId=43 is lost",
        }
    },
)

STATES = "COMPLETED|FAILED|CANCELLED|TIMEOUT|OUT_OF_ME|NODE_FAIL|PREEMPTED|RUNNING|REQUEUED|DEADLINE|BOOT_FAIL"
SACCT_ROW = r"(?P<job>\d{1,10}(?:[_+]\d{1,10})?)(?:\.(?P<step>[\w+]{1,20}))?(?=[ |])"


def _read_accounting_row(fields: Fields, line: str) -> Record:
    is_well = re.search(r"\b(?:COMPLETED|RUNNING)\b", line)
    return Record(" ".join(line.split()), level=Level.INFO if is_well else Level.WARNING, jobs=(fields["job"] or "",))


# The columns are the user's choice. A row is placed at the last time that it gives, which is normally its End.
ACCOUNTING = LogFormat(
    name="slurm",
    stamps=(
        stamp_pattern(rf"{SACCT_ROW}(?=.{{0,2000}}?[ |](?:{STATES})).{{0,2000}}[ |]%FT%T"),
        stamp_pattern(r"JobId=(?P<job>\d{1,10}) UserId=.{0,2000}? EndTime=%FT%T"),  # jobcomp/filetxt
    ),
    stamps_move=True,
    is_table=True,
    read=_read_accounting_row,
    level_marks="^.",
    indentation_continues=False,
    daemon="sacct",
    samples={
        "43.batch|batch|2023-06-30T10:00:00|2023-06-30T11:00:00|CANCELLED|0:15": {
            "time": "2023-06-30T11:00:00",
            "jobs": ("43",),
            "level": "warning",
        },
        "JobId=44 UserId=u1(1000) JobState=COMPLETED StartTime=2023-06-30T10:00:00 EndTime=2023-06-30T10:05:00": {
            "time": "2023-06-30T10:05:00"
        },
    },
)


# The controller logs a request with the id that its user typed.
JOB_OR_SLUID = rf"(?P<job>{FIELDS['job']}|{SLUID})"
JOB_ID = rf"(?:JobI[dD]=|job ){JOB_OR_SLUID}(?:\(\d+\)|\*| SLUID=\w+)?"
REQUEUE = r"(?:Requeuing|(?<!to[ ])(?<!expedited[ ])[Rr]equeue(?: job)?) "
JOB_IDS = JobIds(
    in_message=_jobs_in,
    reported=_job_id,
    step=_step,
    # Before 20.11 these two were written as numbers.
    enclosing_steps=frozenset({"batch", "extern", "4294967294", "4294967295"}),
    always_killed_steps=frozenset({"extern", "4294967295"}),
    has_alias=lambda job: "_" in job or "+" in job,
    array=r"(\d+)_",
    output_file=r"(?:^|/)slurm-(\d+(?:_\d+)?)\.(?:out|err)$",
    script=r"/job0*(\d{1,12})/slurm_script",
    cgroup=rf"/job_(\d{{1,12}})\b|slurmstepd\.scope/({SLUID})\b",
    internal=SLUID,
    both_ids=rf"JobId=(?P<job>\d{{1,10}})(?: [^\n]{{0,300}}\n +| )SLUID=(?P<internal>{SLUID})",
)
# On standard error, and so in the journal too, the program's name comes before the level.
ERROR = r"(?:\b(?P<program>slurm[a-z]+|s(?:run|batch|alloc|info|queue|control|acct|acctmgr))(?:-\S+)?: )?error: "
