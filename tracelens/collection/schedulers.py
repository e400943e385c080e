"""Asks the scheduler on this machine where and when a job ran."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from tracelens.errors import TracelensError, cause_of
from tracelens.hostlists import expand_hosts

_SECONDS = 60
_TIME_FORMATS = ("%Y-%m-%dT%H:%M:%S", "%a %b %d %H:%M:%S %Y", "%m/%d/%Y %H:%M:%S", "%Y-%m-%d %H:%M:%S")
_Ask = Callable[..., str]


@dataclass(frozen=True, slots=True)
class Job:
    nodes: list[str]
    start: int
    end: int | None  # None while it runs
    controllers: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()  # where its output is, or may be


def _seconds(text: str) -> int | None:
    text = re.sub(r"(?<=:\d\d)\.\d+", "", text.strip())
    if re.fullmatch(r"[1-9]\d{8,9}", text):
        return int(text)
    for time_format in _TIME_FORMATS:
        with suppress(ValueError):
            return int(time.mktime(time.strptime(text, time_format)))
    return None


def _job(
    runs: Iterable[tuple[str, str, str]], controllers: Iterable[str] = (), outputs: Iterable[str] = ()
) -> Job | None:
    """From the host list, start and end of each run of it: an array has many, and so has a job that was requeued."""
    started = [(hosts, seconds, _seconds(end)) for hosts, start, end in runs if (seconds := _seconds(start))]
    try:
        lists = (hosts for hosts, _, _ in started if hosts not in ("", "(null)", "None assigned", "undefined"))
        nodes = [node for hosts in lists for node in expand_hosts(hosts)]
    except ValueError as error:
        raise TracelensError(f"--job: the scheduler's list of nodes cannot be read: {error}") from error
    if not nodes:
        return None
    ends = [end for _, _, end in started]
    end = None if None in ends else max(filter(None, ends))
    return Job(nodes, min(start for _, start, _ in started), end, tuple(controllers), tuple(dict.fromkeys(outputs)))


def _slurm(job: str, ask: _Ask) -> Job | None:
    def value(key: str, text: str) -> str:
        return next(iter(re.findall(rf"(?:^|\s){key}=(\S*)", text)), "")

    current = ask("scontrol", "--oneliner", "show", "job", job).splitlines()
    accounted = ask("sacct", "-j", job, "-X", "-D", "-n", "-P", "-o", "NodeList,Start,End,WorkDir").splitlines()
    rows = [row for line in accounted if len(row := line.split("|", 3)) == 4]
    runs = [(value("NodeList", line), value("StartTime", line), value("EndTime", line)) for line in current]
    outputs = [value(key, line) for line in current for key in ("StdOut", "StdErr")]
    outputs = [path for path in outputs if path] or [f"{row[3]}/slurm-{job}.out" for row in rows]
    if found := _job([*runs, *((row[0], row[1], row[2]) for row in rows)]):
        controllers = re.findall(
            r"(?m)^(?:SlurmctldHost\S*|ControlMachine) *= *([\w.-]+)", ask("scontrol", "show", "config")
        )
        return Job(found.nodes, found.start, found.end, tuple(controllers), tuple(dict.fromkeys(outputs)))
    return None


def _htcondor(job: str, ask: _Ask) -> Job | None:
    current = ask("condor_q", job, "-af:t", "RemoteHost", "JobStartDate", "CompletionDate", "UserLog")
    earlier = ask("condor_q", job, "-af:t", "LastRemoteHost", "JobStartDate", "EnteredCurrentStatus", "UserLog")
    past = ask(
        "condor_history",
        job,
        "-limit",
        "1000",
        "-af:t",
        "LastRemoteHost",
        "JobStartDate",
        "EnteredCurrentStatus",
        "UserLog",
    )
    rows = [row for line in f"{current}\n{earlier}\n{past}".splitlines() if len(row := line.split("\t")) == 4]
    runs = ((row[0].rpartition("@")[2], row[1], row[2]) for row in rows if row[0] != "undefined")
    return _job(runs, outputs=(row[3] for row in rows if row[3].startswith("/")))


def _pbs(job: str, ask: _Ask) -> Job | None:
    # OpenPBS needs -x for a finished job; to Torque it means XML.
    text = (ask("qstat", "-f", job) or ask("qstat", "-x", "-f", job)).replace("\n\t", "")
    values = dict(re.findall(r"(?m)^ +(\S+) = (.*)$", text))
    hosts = ",".join(dict.fromkeys(part.partition("/")[0] for part in values.get("exec_host", "").split("+")))
    is_over = values.get("job_state") in ("C", "F")
    end = values.get("comp_time") or values.get("obittime") or values.get("mtime", "") if is_over else ""
    outputs = (values[key].partition(":")[2] for key in ("Output_Path", "Error_Path") if key in values)
    servers = [values["server"].partition(":")[0]] if "server" in values else []
    return _job([(hosts, values.get("stime") or values.get("start_time", ""), end)], servers, outputs)


def _grid_engine(job: str, ask: _Ask) -> Job | None:
    number, _, task = job.partition(".")
    records = re.split(r"(?m)^=+$", ask("qacct", "-j", number, *(("-t", task) if task else ())))
    tables = (dict(re.findall(r"(?m)^(\w+) +(.*\S)", record)) for record in records)
    return _job((table.get("hostname", ""), table.get("start_time", ""), table.get("end_time", "")) for table in tables)


def find_job(job: str) -> Job:
    """Raises TracelensError with all that the schedulers answered."""
    if not re.fullmatch(r"[0-9][\w.+\[\]-]*", job):
        raise TracelensError(f"--job: {job!r} is not a job id such as 120_3, 257.23 or 51431.server")
    answers: dict[str, str] = {}

    def ask(*words: str) -> str:
        if not shutil.which(words[0]):
            return ""
        environment = os.environ | {"LC_ALL": "C", "SLURM_TIME_FORMAT": "standard"}
        try:
            done = subprocess.run(
                words,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_SECONDS,
                env=environment,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            answers.setdefault(words[0], cause_of(error))
            return ""
        answers.setdefault(words[0], done.stderr.strip().partition("\n")[0] or "it has not run on any node")
        return "" if done.returncode else done.stdout

    for scheduler in (_slurm, _htcondor, _pbs, _grid_engine):
        if found := scheduler(job, ask):
            return found
    told = "; ".join(f"{tool}: {answer}" for tool, answer in answers.items())
    raise TracelensError(f"--job {job}: {told or 'no scheduler has its commands on the PATH'}; give -w and --since")
