"""What is new at an incident, the leads that come of it, and the comparison with a good run."""

from datetime import datetime, timedelta

import pytest

from tracelens.cli.main import main
from tracelens.parsers.versions import versions_in

FAILED_AT = 300  # minutes


def at(minute):
    return datetime(2024, 1, 2) + timedelta(minutes=minute)


def syslog(host, *more, minutes=range(0, 600, 2)):
    lines = sorted([*((minute, f"sweeper[3]: swept {minute} files") for minute in minutes), *more])
    return "".join(f"{at(minute):%Y-%m-%dT%H:%M:%S}.0+00:00 {host} {text}\n" for minute, text in lines)


def cluster(on_n1=(), on_others=(), end="WEXITSTATUS 1", **options):
    records = ((200, "sched: Allocate JobId=7 NodeList=n1 #CPUs=1"), (FAILED_AT, f"_job_complete: JobId=7 {end}"))
    return {
        "head/slurmctld.log": "".join(f"[{at(minute):%Y-%m-%dT%H:%M:%S}] {text}\n" for minute, text in records),
        "n1/messages": syslog("n1", *on_n1, **options),
        **{f"{host}/messages": syslog(host, *on_others, **options) for host in ("n2", "n3")},
    }


ODD = "sweeper[3]: taking the lid off"


def leads(listing, files):
    (finding,) = listing("findings", files)
    return [(lead["file"], lead["text"], lead["why"]) for lead in finding["leads"]]


@pytest.mark.parametrize(
    ("on_n1", "on_others", "why"),
    [
        ([299], [], "not seen earlier in this log, nor on other hosts"),
        ([299], [299], "not seen earlier in this log"),
        ([*range(1, 600, 7)], [], "on none of the 2 other hosts"),
        ([299], [20], None),
        ([299], [500], None),
        ([21, 101, 201, 299], [25], None),
        ([250], [], None),
        ([301], [], None),
    ],
)
def test_a_lead_is_new_in_its_log_or_on_its_host(listing, on_n1, on_others, why):
    files = cluster(*([(minute, ODD) for minute in minutes] for minutes in (on_n1, on_others)))
    assert leads(listing, files) == ([("n1/messages", "taking the lid off", why)] if why else [])


def test_a_short_log_gives_no_lead(listing):
    assert leads(listing, cluster([(299, ODD)], minutes=range(280, 300, 4))) == []


def test_a_finding_with_a_reason_has_no_lead(listing):
    files = cluster([(299, ODD)])
    files["slurm-7.out"] = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2024-01-02T05:00:00 DUE TO TIME LIMIT ***\n"
    assert leads(listing, files) == []


def test_an_error_comes_before_a_nearer_remark_and_other_hosts_give_none(listing):
    files = cluster([(295, "sweeper[3]: error: the lid is stuck"), (299, ODD)], [(299, "sweeper[3]: error: no lid")])
    assert [text for _, text, _ in leads(listing, files)] == ["error: the lid is stuck", "taking the lid off"]


def test_a_login_is_one_lead_and_the_last(listing):
    login = ["sshd[5]: Accepted publickey for u1 from 10.0.0.1", "systemd-logind[2]: New session 4 of user u1."]
    found = leads(listing, cluster([(290, ODD), *((299, line) for line in login)]))
    assert [text == "taking the lid off" for _, text, _ in found] == [True, False]


def test_an_output_is_compared_with_those_of_good_jobs(listing):
    steps, files = "".join(f"step {number} done\n" for number in range(40)), cluster()
    files["slurm-6.out"] = f"{steps}flushing the buffers\n"
    files["slurm-7.out"] = f"{steps}switching to the slow path\nflushing the buffers\n"
    why = "not seen earlier in this output, nor in any good job's"
    assert leads(listing, files) == [("slurm-7.out", "switching to the slow path", why)]


def test_what_one_rank_alone_prints_is_new(listing):
    lines = (
        f"{rank}: step {step} done\n" + f"{rank}: link is slow\n" * (rank == 2)
        for step in range(30)
        for rank in range(6)
    )
    assert leads(listing, cluster() | {"slurm-7.out": "".join(lines) + "0: step 30 done\n"}) == [
        ("slurm-7.out", "2: link is slow", "only rank 2 prints it")
    ]


def test_the_filter_keeps_what_is_new_on_any_host_and_the_finding(listing, bundle, capsys):
    path = bundle(cluster([(299, ODD)], [(298, "sweeper[3]: lid missing")]))
    where = ("--where", "new:head/slurmctld.log:2")
    assert [event["host"] for event in listing("events", path, *where)] == ["n2", "n3", "n1", "head"]
    assert len(listing("findings", path, *where)) == 1
    for place, words in (("nowhere", "is not a place"), ("gone.log:2", "has no line 2")):
        assert main(["events", str(path), "--where", f"new:{place}"]) == 2
        assert words in capsys.readouterr().err


def test_a_baseline_leaves_what_is_new_or_far_more_frequent(listing, bundle):
    def output(user, retries, *more):
        lines = [
            f"hello {user} again",
            *(f"step {n} done" for n in range(50)),
            *["retrying the write"] * retries,
            *more,
        ]
        return {"slurm-1.out": "\n".join(["hello ann again", *lines, ""])}

    good, bad = bundle(output("bob", 2)), output("eve", 40, "lid missing")
    shown = listing("messages", bad, "--baseline", good)
    assert [(each["text"], each["count"], each["baseline_count"]) for each in shown] == [
        ("lid missing", 1, 0),
        ("retrying the write", 40, 2),
    ]
    longer = {"slurm-1.out": (good / "slurm-1.out").read_text() * 20}
    assert listing("messages", longer, "--baseline", good) == []


def test_a_good_job_shows_where_it_went_on_and_what_differs(samples, capsys):
    assert main(["messages", str(samples / "worked-yesterday"), "--job", "812", "--baseline-job", "811"]) == 0
    new, output, _, nodes, versions = capsys.readouterr().out.split("\n\n")
    assert ("above the high mark" in new, "in use" in new) == (True, False)
    assert "ends with step 1500" in output
    assert "good:  Gathering the fields" in output
    assert nodes.split() == ["Nodes", "bad:", "node07", "good:", "node03"]
    assert [line.split()[2] for line in versions.splitlines()[1:]] == ["openmpi/4.1.5", "openmpi/5.0.3"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--baseline-job", "5"], "no row of job 5"),
        (["--baseline-job", "811", "--job", "5"], "nothing to compare"),
        (["--baseline", "/nowhere"], "/nowhere"),
        (["--follow"], "--follow"),
    ],
)
def test_a_wrong_baseline_gets_one_line(samples, capsys, options, words):
    assert main(["messages", str(samples / "worked-yesterday"), *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


@pytest.mark.parametrize(
    ("line", "versions"),
    [
        ("Linux version 5.14.0-362.el9.x86_64 (gcc)", ("5.14.0-362.el9.x86_64",)),
        ("Loading cuda/12.4 and intel/2023", ("12.4", "2023")),
        ("solver v2.1, commit 3fa9c1d", ("2.1", "3fa9c1d")),
        ("from 10.1.2.3 on 02.01.2024, residual 1.25", ()),
    ],
)
def test_versions_are_told_from_addresses_dates_and_measurements(line, versions):
    assert versions_in(line) == versions
