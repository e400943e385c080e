"""A mailing list's archive: threads of questions and replies, with logs and traces pasted into them."""

import base64
import html
import quopri
import random
import textwrap
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs.writing import condor_stamp, epoch, mail_date, slurm_stamp, syslog_stamp, write

MAILS = 17_000
_SECONDS_APART = 600
_LONGEST_QUOTE = 36

_OPENERS = (
    "Since the upgrade,|As far as I can tell,|After a reboot,|In our setup,|For some reason|Most of the time|However,|"
    "I think that|We noticed that|It turns out that|According to the manual,|Last night|On the test cluster|Oddly,|"
    "My guess is that|If I remember right,|With the default settings|Under heavy load|Once in a while|By design,"
)
_SUBJECTS = (
    "the controller|a compute node|the backfill scheduler|our prolog|the accounting database|each array task|"
    "the login node|a user's script|the cgroup plugin|the health check|the file server|an interactive job|the epilog|"
    "the backup controller|one of the GPU nodes|the submit filter|the monitoring agent|a reservation|the MPI library"
)
_VERBS = (
    "ignores|reads|waits for|changes|depends on|keeps|reports|resets|overrides|checks|needs|drops|doubles|inherits|"
    "does not see|never updates|slowly fills|still uses|should respect|seems to cache"
)
_OBJECTS = (
    "the memory limit|the state directory|its fair share|the node's features|the default partition|the time limit|"
    "the list of accounts|the task affinity|the environment|the scratch space|the priority weights|the host name|"
    "the value of MaxArraySize|/etc/slurm/gres.conf|the topology file|the open file limit|the licence count|its QOS"
)
_ENDINGS = (
    "for about {n} minutes|on {n} of the nodes|until it is restarted|when the queue is long|in version 23.11.{n}|"
    "without any message|as described in the FAQ|but only for new users|even with --exclusive|on node{n:03}|"
    "before the job starts|more often than it used to|(which surprised me)|unless the option is set|at every cycle"
)
_VOCABULARY = [words.split("|") for words in (_OPENERS, _SUBJECTS, _VERBS, _OBJECTS, _ENDINGS)]
_GREETINGS = ("Hello,", "Hi all,", "Dear list,", "Hi,", "Good morning,")
_FAREWELLS = ("Thanks,", "Best regards,", "Cheers,", "Grüße,", "Any ideas?")
_SLURM_MESSAGES = (
    "Launching batch job {job} for UID {uid}",
    "task/affinity: batch_bind: job {job} CPU input mask for node: 0x00000000{pid:08X}",
    "launch task StepId={job}.0 request from UID:{uid} GID:100 HOST:192.0.2.{n} PORT:{pid}",
    "[{job}.batch] done with job",
    "debug:  Waiting for job {job}'s prolog to complete",
    "sched: Allocate JobId={job} NodeList=node{n:03} #CPUs=8 Partition=batch",
)
_CONDOR_MESSAGES = (
    "(pid:{pid}) Activity on stashed negotiator socket: <192.0.2.{n}:9618>",
    "(pid:{pid}) Finished negotiating for u{n} in local pool: 1 matched, 0 rejected",
    "(pid:{pid}) Number of Active Workers 0",
)
_SYSLOG_MESSAGES = (
    "systemd[1]: Started Session {pid} of User u{n}.",
    "sshd[{pid}]: Accepted publickey for u{n} from 198.51.100.{n} port {pid} ssh2",
    "slurmd[1811]: Launching batch job {job} for UID {uid}",
)
_FUNCTIONS = ("read_config", "load_table", "solve", "exchange_halo", "write_restart", "assemble", "advance")
_FOOTER = ("-- ", "users mailing list -- users@lists.example.org", "Archive: https://lists.example.org/users/")


def _sentence(rng: random.Random) -> str:
    words = " ".join(rng.choice(choices) for choices in _VOCABULARY)
    return words.format(n=rng.randrange(2, 200)) + rng.choice("......?")


def _paragraph(rng: random.Random, width: int) -> list[str]:
    return [*textwrap.wrap(" ".join(_sentence(rng) for _ in range(rng.randint(1, 4))), width), ""]


def _log(second: int, rng: random.Random) -> Iterator[str]:
    kind, host = rng.random(), f"node{rng.randrange(12):03}"
    for line in range(rng.randint(2, 10)):
        at, n = second - 90 + line + rng.random(), rng.randrange(1, 250)
        values = {"job": second // 60 + line, "uid": 1000 + n, "pid": rng.randrange(2000, 60000), "n": n}
        if kind < 0.7:
            yield f"{slurm_stamp(at)} {rng.choice(_SLURM_MESSAGES).format(**values)}"
        elif kind < 0.85:
            yield f"{condor_stamp(at)} {rng.choice(_CONDOR_MESSAGES).format(**values)}"
        else:
            yield f"{syslog_stamp(at)} {host} {rng.choice(_SYSLOG_MESSAGES).format(**values)}"


def _trace(rng: random.Random) -> Iterator[str]:
    functions = rng.sample(_FUNCTIONS, 4)
    if rng.random() < 0.5:
        yield "Program received signal SIGSEGV, Segmentation fault."
        for number, name in enumerate(functions):
            address = 0x400000 + rng.randrange(1 << 16)
            yield f"#{number}  {address:#018x} in {name} (grid=0x6021a0, steps=12) at src/{name}.c:{address % 900}"
    else:
        yield "Traceback (most recent call last):"
        for name in functions:
            yield f'  File "/home/u7/model/{name}.py", line {rng.randrange(1, 900)}, in {name}'
            yield "    return step(state)"
        yield f"KeyError: 'field_{rng.randrange(40)}'"


def _pasted(number: int, rng: random.Random) -> list[str]:
    second = number * _SECONDS_APART
    lines = list(_log(second, rng)) if rng.random() < 0.5 else []
    if number % 100 == 0:
        lines += ["", f"{slurm_stamp(second - 70)} fatal: Unable to determine this slurmd's NodeName"]
    if number % 50 == 25:
        lines += ["", *_trace(rng)]
    if lines and rng.random() < 0.3:
        lines.insert(0, f"[root@node{rng.randrange(12):03} ~]# tail /var/log/messages /var/log/slurm/slurmd.log")
    return [*lines, ""] if lines else []


def _body(number: int, quoted: list[str], rng: random.Random) -> list[str]:
    """Half of the mailers wrap everything, and the others leave a paragraph on one line."""
    wraps = rng.random() < 0.5
    width = rng.choice((72, 76)) if wraps else 1000
    lines = [rng.choice(_GREETINGS), ""]
    for _ in range(rng.randint(1, 3)):
        lines += _paragraph(rng, width)
    for line in _pasted(number, rng):
        lines += textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False) or [""]
    lines += [*_paragraph(rng, width), rng.choice(_FAREWELLS), f"u{rng.randrange(300)}", ""]
    if quoted:
        lines.append(f"On {mail_date((number - 1) * _SECONDS_APART)}, u{rng.randrange(300)}@example.org wrote:")
        lines += (f">{line}" if line[:1] in (">", "") else f"> {line}" for line in quoted[:_LONGEST_QUOTE])
    return lines


def _text_part(lines: list[str], subtype: str, encoding: str) -> list[str]:
    if encoding == "quoted-printable":
        lines = quopri.encodestring("\n".join(lines).encode()).decode().split("\n")
    elif encoding == "base64":
        lines = base64.encodebytes("\n".join(lines).encode()).decode().splitlines()
    return [f"Content-Type: text/{subtype}; charset=utf-8", f"Content-Transfer-Encoding: {encoding}", "", *lines]


def _multipart(subtype: str, parts: list[list[str]], rng: random.Random) -> Iterator[str]:
    boundary = f"{rng.getrandbits(96):028x}"
    yield from (f"Content-Type: multipart/{subtype};", f' boundary="{boundary}"', "")
    for part in parts:
        yield from (f"--{boundary}", *part, "")
    yield f"--{boundary}--"


def _content(number: int, lines: list[str], rng: random.Random) -> Iterator[str]:
    encoding = rng.choices(("8bit", "quoted-printable", "base64"), (70, 25, 5))[0]
    plain, kind = _text_part(lines, "plain", encoding), rng.random()
    if kind < 0.15:
        page = ['<div dir="ltr">', *(f"<div>{html.escape(line) or '<br>'}</div>" for line in lines), "</div>"]
        yield from _multipart("alternative", [plain, _text_part(page, "html", "quoted-printable")], rng)
    elif kind < 0.16:
        log = _text_part([*_log(number * _SECONDS_APART, rng), ""], "plain", "base64")
        yield from _multipart(
            "mixed", [plain, [f'Content-Disposition: attachment; filename="{number}.log"', *log]], rng
        )
    else:
        yield from plain


def _headers(number: int, subject: str, rng: random.Random) -> Iterator[str]:
    second, sender = number * _SECONDS_APART, f"u{rng.randrange(300)}@example.org"
    date = mail_date(second)
    weekday, day, month, year, time, _ = date.split()
    yield f"From {sender} {weekday[:3]} {month} {day} {time} {year}"
    yield f"Received: from mail.example.org (mail.example.org [192.0.2.{rng.randrange(250)}])"
    yield f"\tby lists.example.org with ESMTPS id {rng.getrandbits(40):X}; {date}"
    yield f"From: {sender}"
    yield "To: users@lists.example.org"
    yield f"Subject: {subject}"
    yield f"Date: {date}"
    yield f"Message-ID: <{epoch(second)}.{rng.getrandbits(64):x}@example.org>"
    yield "MIME-Version: 1.0"


def _mails(count: int) -> Iterator[str]:
    rng = random.Random(1)
    body: list[str] = []
    topic = ""
    for number in range(count):
        is_reply = bool(body) and rng.random() < 0.65
        if not is_reply:
            topic = " ".join(rng.choice(choices) for choices in _VOCABULARY[1:4])
        body = _body(number, body if is_reply else [], rng)
        yield from _headers(number, f"Re: [users] {topic}" if is_reply else f"[users] {topic}", rng)
        yield from _content(number, [*body, "", *_FOOTER], rng)
        yield ""


def mailbox(folder: Path, scale: float) -> None:
    """50 MB at scale 1. Half of the mails show a log, one in fifty a trace, and one in a hundred a fatal error."""
    write(folder / "users.mbox", _mails(int(MAILS * scale)))
