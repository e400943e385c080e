"""Grid Engine: the daemons' messages files, the shepherd's trace and the accounting file."""

from collections.abc import Iterator

from tracelens.parsers.patterns import lazy
from tracelens.parsers.printouts import Printout
from tracelens.parsers.records import Fields, Level, LogFormat, Record, System, WriterKey
from tracelens.parsers.signatures import Confidence, Kind, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.statuses import shell_status, wait_status

_LEVELS = {"C": Level.FATAL, "E": Level.ERROR, "W": Level.WARNING, "D": Level.DEBUG, "P": Level.DEBUG}
# The second field is a thread. Only "main" exists in both daemons, and old versions put the daemon there.
_THREAD_DAEMONS = {"main": None, "execd": "sge_execd", "schedd": "sge_schedd", "shadow": "sge_shadowd"}
_JOB = lazy(r"\b(?:[Jj]ob(?:-array task)?|task) \"?(\d{1,12}(?:\.\d{1,9})?)\b|\bjid: (\d{1,12}) jatask: (\d{1,9})")


def _jobs_in(message: str) -> Iterator[str]:
    return (match[1] or f"{match[2]}.{match[3]}" for match in _JOB.finditer(message))


def _read_message(fields: Fields, message: str) -> Record:
    return Record(
        message,
        host=fields.get("host"),
        daemon=_THREAD_DAEMONS.get(fields.get("thread") or "main", "sge_qmaster"),
        level=_LEVELS.get(fields.get("severity") or "", Level.INFO),
    )


def _read_accounting(fields: Fields, message: str) -> Record:
    columns = message.split(":")
    task = f".{columns[35]}" if len(columns) > 35 and columns[35].isdigit() and columns[35] != "0" else ""
    level = Level.INFO if fields["failed"] == "0" else Level.WARNING
    return Record(message, host=fields["host"], level=level, jobs=(f"{fields['job']}{task}",))


MESSAGES = LogFormat(
    name="gridengine",
    stamps=(stamp_pattern(r"%m/%d/%Y %T\|"),),
    header=lazy(r" *(?P<thread>[\w-]{1,20})\|(?:\d+\|)?(?P<host>[^|\s]{1,200})\|(?P<severity>[A-Z])\|"),
    read=_read_message,
    level_marks=r"\|[CEWDP]\|",
    writer_key=WriterKey(stops=b"|", nth=3),
    file_daemons={r"qmaster/messages": "sge_qmaster", r"execd/(?:[^/]+/)?messages": "sge_execd"},
    text_daemons={
        r"\|(?:worker|schedu|listen|event_| timer|qmaste)\|": "sge_qmaster",
        r"registered at qmaster|shepherd|SIGNAL jid|exceed(?:ed|s) (?:job )?(?:hard|soft)|reaping job|PDC": "sge_execd",
    },
    samples={
        "07/04/2012 01:02:03|worker|srv1|W|job 77.1 failed on host n1 | twice": {
            "time": "2012-07-04T01:02:03",
            "daemon": "sge_qmaster",
            "host": "srv1",
            "level": "warning",
            "jobs": ("77.1",),
        },
        "07/04/2012 01:02:03.250|  main|n1|I|SIGNAL jid: 77 jatask: 3 signal: KILL": {
            "jobs": ("77.3",),
            "daemon": None,
        },
    },
)
SHEPHERD_TRACE = LogFormat(
    name="gridengine",
    stamps=(stamp_pattern(r"%m/%d/%Y %T \["),),
    header=lazy(r"\d{1,10}:(?P<pid>\d{1,9})\]:"),
    daemon="sge_shepherd",
    samples={
        "07/04/2012 01:02:03 [0:900]: forked job with pid 901": {"pid": 900, "message": "forked job with pid 901"}
    },
)
_ACCOUNTED = r"[^:\s]+:(?P<host>[^:\s]+):[^:\n]*:[^:\n]*:[^:\n]*:(?P<job>\d{1,12}):[^:\n]*:-?\d+:\d+:\d+:"
ACCOUNTING = LogFormat(
    name="gridengine",
    # The time is the job's end. Univa counts it in milliseconds.
    stamps=(stamp_pattern(_ACCOUNTED + r"(?P<epoch>\d{10})(?P<fraction>\d{3})?:(?P<failed>\d+):"),),
    stamps_move=True,
    read=_read_accounting,
    level_marks="^.*",
    writer_key=WriterKey(),
    daemon="sge_qmaster",
    samples={
        "all.q:n1:staff:u1:run.sh:77:sge:0:1699999000:1699999100:1700000000:100:137:900": {
            "time": "2023-11-14T22:13:20",
            "jobs": ("77",),
            "level": "warning",
        }
    },
)
# qacct -j, and the mail about a job's end.
_JOB_PRINTOUT = Printout(
    r"^qname +\S|^Job(?:-array task)? \d[\d.]* \(.*\) (?:Aborted|Complete)",
    (
        r"^(?:jobnumber +|Job(?:-array task)? )(?P<job>\d+(?:\.\d+)?)",
        r"^taskid +(?P<task>\d+)",
        r"^(?:hostname| *Host +=) +(?P<host>[\w.-]+)",
        r"^(?:end_time| *End Time +=) +(?P<when>.*)",
    ),
)

# ruff: noqa: E501
# fmt: off
_RULES = (
    Signature(Kind.ENDED, "died through signal",
         r"(?:failed on host {host} [^\n]{0,200}?)?job {job} died through signal {signal} \({number}\)",
         "job 77.1 failed on host n1 assumedly after job because: job 77.1 died through signal SEGV (11)",
         role=SignalRole.DIED),
    Signature(Kind.SIGNALLED, "SIGNAL jid", r"SIGNAL jid: \d+ jatask: \d+ signal: {signal}",
         "SIGNAL jid: 77 jatask: 1 signal: KILL", role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "- sending SIG", r"\) - sending {signal}",
         'job 77 exceeds job soft limit "s_vmem" of queue "q@n1" (9.0 > limit:8.0) - sending SIGXCPU', role=SignalRole.SENT),
    Signature(Kind.SIGNALLED, "now sending signal", r"now sending signal {signal} to pid -?{pid}",
         "now sending signal KILL to pid -901", role=SignalRole.SENT, scan=Scan.SIGNALS),
    Signature(Kind.ENDED, r"wait3 returned [0-9]+ \(status: [1-9]", r"wait3 returned {pid} \(status: {status};",
         "wait3 returned 901 (status: 9; WIFSIGNALED: 1,  WIFEXITED: 0, WEXITSTATUS: 0)", status=wait_status),
    Signature(Kind.ENDED, ":1[0-9]{9,12}:[0-9]{1,3}:1[2-5][0-9]:", "^" + _ACCOUNTED + r"\d+:\d+:{status}:",
         "all.q:n1:staff:u1:run.sh:77:sge:0:1699999000:1699999100:1700000000:100:137:900", status=shell_status),
    Signature(Kind.ENDED, "^exit_status +1[2-5]|Exit Status +=  ?1[2-5]", r"^(?:exit_status| ?Exit Status =) {status}",
         "exit_status  137", status=shell_status, printout=_JOB_PRINTOUT),

    Signature(Kind.LIMIT_HIT, "exceeded hard wallclock", r"job {job} exceeded hard wallclock time",
         "job 77.1 exceeded hard wallclock time - initiate terminate method", says="ran past its h_rt limit",
         advice="Ask for more with qsub -l h_rt=..."),
    Signature(Kind.LIMIT_HIT, "hard limit ",
         r'job {job} exceeds (?:job|queue) (?:master )?hard limit "(?P<limit>\w+)"(?:[^(\n]*\((?P<detail>[^)]+)\))?',
         'job 77 exceeds job hard limit "h_vmem" of queue "q@n1" (9.0 > limit:8.0) - sending SIGKILL',
         says="exceeded its {limit} limit[ ({detail})]", advice="Ask for more with qsub -l {limit}=..."),
    Signature(Kind.LIMIT_HIT, "qmaster enforced", r"(?:on host {host} )?qmaster enforced h_rt",
         "failed 37 : qmaster enforced h_rt, h_cpu, or h_vmem limit",
         says="was ended at its h_rt, h_cpu or h_vmem limit", printout=_JOB_PRINTOUT),
    Signature(Kind.KILL_REQUESTED, "for deletion|has deleted job",
         r"{user} has (?:registered the job(?:-array task)?|deleted job) {job}",
         "u1 has registered the job 77 for deletion", says="was deleted by {user}", confidence=Confidence.LIKELY),
    Signature(Kind.NODE_LOST, "unheard timeout", r'unheard timeout for target "execd" on host "{host}"',
         'got max. unheard timeout for target "execd" on host "n4", can\'t deliver job "77"',
         says="was not heard from for too long"),
    Signature(Kind.FATAL, r"\|C\|", r"\A(?P<detail>[^\n]{1,200})", "|C|cannot open the spool", about_writer=True,
         formats=("gridengine",), says="logged a critical error: {detail}", confidence=Confidence.LIKELY),
    Signature(Kind.ORDER, "for deletion", r"has registered the job {job} for deletion",
         "u1 has registered the job 77 for deletion", scan=Scan.SAMPLE, order=("sge delete", False),
         says="is registered for deletion"),
    Signature(Kind.ORDER, "SIGNAL jid", r"SIGNAL jid: {job} jatask: 1 signal: KILL", "SIGNAL jid: 77 jatask: 1 signal: KILL",
         scan=Scan.SAMPLE, order=("sge delete", True), says="is signalled on its node"),
    Signature(Kind.ORDER, "exceeded hard wallclock", r"job {job} exceeded hard", "job 77.1 exceeded hard wallclock time",
         scan=Scan.SAMPLE, order=("sge limit", False), says="passes its limit on its node"),
    Signature(Kind.ORDER, "failed on host", r"job {job} failed on host", "job 77.1 failed on host n1",
         scan=Scan.SAMPLE, order=("sge limit", True), says="is reported as failed to the qmaster"),
)
# fmt: on

SYSTEM = System(
    name="Grid Engine",
    formats=(MESSAGES, SHEPHERD_TRACE, ACCOUNTING),
    signatures=_RULES,
    daemons=r"sge_\w+",
    jobs_in=_jobs_in,
    signal_meanings={
        ("", "SIGKILL"): "Grid Engine ends a job with SIGKILL on qdel and at a hard limit.",
        ("", "SIGXCPU"): "Grid Engine's warning that the job passed a soft limit, on memory as well as on CPU time.",
        ("", "SIGUSR1"): "Grid Engine's warning that the job passed s_rt or is about to be suspended.",
        ("", "SIGUSR2"): "Grid Engine's warning, with qsub -notify, that the job is about to be killed.",
    },
    controllers=frozenset({"sge_qmaster"}),
    advice={
        "killed": "Run `qacct -j {job}`, and fetch the execd's messages file from the job's host.",
        "node-lost": "Run `qping {host} 6445 execd 1`, and fetch its messages file and syslog.",
    },
)
