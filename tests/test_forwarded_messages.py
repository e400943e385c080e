"""A Slurm or HTCondor daemon's message means the same in syslog, in the journal and in its own log."""

import json
import re

import pytest
from helpers import pick
from logs import condor, slurm, syslog

from tracelens.diagnosis.observing import observe_row
from tracelens.index.stream import Row
from tracelens.investigation import Investigation
from tracelens.parsers.systems import htcondor
from tracelens.parsers.systems import slurm as slurm_system

SLURM_PRIORITIES = {"fatal": 2, "error": 3, "warning": 4, "debug": 7}
INFO = 6
DAEMON_FACILITY = 3 << 3
# What stands before the message in a sample: a log's header, or a daemon's name on its standard error.
HEADER = re.compile(r"\[20\S+\] |slurm(?:ctl|db|step)?d: |\d\d/\d\d/\d\d \S+ (?:\(pid:\d+\) |\(\S+\) \(\d+\): )?")
OF_NO_DAEMON = re.compile(r"s(?:run|batch|alloc|info|acct): |(?:un)?munged?: |\d{3} \(|\d+[.| ]|JobId=\d+ UserId|\s")


def messages(system):
    """Each sample that one of its daemons could log. Printouts and job events have several lines."""
    for signature in system.signatures:
        if signature.formats != ("text",):
            for sample in signature.samples:
                if "\n" not in sample.text and not OF_NO_DAEMON.match(sample.text):
                    header = HEADER.match(sample.text)
                    yield signature, sample.text[header.end() if header else 0 :]


def in_syslog(daemon, _priority, message):
    return f"Jan  2 03:00:00 n1 {daemon}[900]: {message}\n"


def with_priority(daemon, priority, message):
    return f"<{DAEMON_FACILITY + priority}>1 2024-01-02T03:00:00Z n1 {daemon} 900 - - {message}\n"


def in_short_journal(daemon, _priority, message):
    return f"2024-01-02T03:00:00+0000 n1 {daemon}[900]: {message}\n"


def in_json_journal(daemon, priority, message):
    entry = {"__REALTIME_TIMESTAMP": "1704164400000000", "_HOSTNAME": "n1", "_PID": "900", "MESSAGE": message}
    return json.dumps(entry | {"SYSLOG_IDENTIFIER": daemon, "PRIORITY": str(priority)}) + "\n"


each_log = pytest.mark.parametrize("write", [in_syslog, with_priority, in_short_journal, in_json_journal])


@pytest.fixture
def meanings(bundle):
    def read(name, lines):
        corpus = Investigation([bundle({f"n1/{name}": "".join(lines)})]).corpus
        (stream,) = corpus.streams
        found = []
        for number in range(len(stream)):
            event, observations = stream.event(number), observe_row(corpus, Row(stream, number))
            own = (each for each in observations if not each.signature.id.startswith("syslog."))
            seen = {(each.signature.id, each.jobs, each.step, each.verdict) for each in own}
            found.append((event.message, event.level, event.jobs, seen))
        return found

    return read


def assert_same(samples, own, forwarded):
    assert len(samples) > 40
    for (signature, _), in_own_log, elsewhere in zip(samples, own, forwarded, strict=True):
        assert signature.id in {seen[0] for seen in in_own_log[-1]}
        assert elsewhere == in_own_log


@each_log
@pytest.mark.parametrize(
    ("daemon", "prefix", "on_stderr"),
    [
        ("slurmctld", "", None),
        ("slurmstepd", "[43.0] ", None),
        ("slurmstepd", "[43.extern stepmgr] ", None),
        ("slurmd", "", "slurmd: "),
        ("slurmd", "", "[2024-01-02T03:00:00.250] "),
    ],
    ids=["syslog call", "step", "step manager", "stderr", "stderr since 25.05"],
)
def test_slurm(meanings, write, daemon, prefix, on_stderr):
    samples = [each for each in messages(slurm_system.SYSTEM) if each[0].id != "slurm.fatal-on-stderr"]
    own, forwarded = [], []
    for _, message in samples:
        own.append(slurm(f"03:00:00 {prefix}{message}"))
        priority = INFO if on_stderr else SLURM_PRIORITIES.get(message.partition(":")[0], INFO)
        forwarded.append(write(daemon, priority, (on_stderr or prefix) + message))
    name = "slurmctld.log" if daemon == "slurmctld" else "slurmd.log"
    assert_same(samples, meanings(name, own), meanings("messages", forwarded))


@each_log
@pytest.mark.parametrize("on_stderr", ["", "01/02/24 03:00:00 (pid:900) "], ids=["syslog call", "stderr"])
def test_htcondor(meanings, write, on_stderr):
    samples = list(messages(htcondor.SYSTEM))
    own = [condor(f"03:00:00 (pid:900) {message}") for _, message in samples]
    forwarded = [write("condor_schedd", INFO, on_stderr + message) for _, message in samples]
    assert_same(samples, meanings("SchedLog", own), meanings("messages", forwarded))


def test_a_shadows_job_is_known_without_its_header(listing):
    log = syslog(
        "03:00:00 sub1 condor_shadow[900]: Initializing a VANILLA shadow for job 43.0",
        "03:00:01 sub1 condor_shadow[901]: Initializing a VANILLA shadow for job 44.0",
        '03:00:09 sub1 condor_shadow[900]: ERROR "Error from slot1@n1: no GPU" at line 5 in file ops.cpp',
    )
    assert pick(listing("findings", {"messages": log}), "jobs") == [["43.0"]]


def test_the_level_filter_goes_by_the_message(listing):
    log = in_json_journal("slurmd", INFO, "slurmd: error: no") + in_json_journal("slurmd", INFO, "slurmd: fine")
    assert pick(listing("events", {"journal.json": log}, "--where", "level>=error"), "message") == ["error: no"]
