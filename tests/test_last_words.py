"""What a program that no signature knows said about its failure."""

import pytest
from helpers import pick
from logs import slurm, syslog

EXIT_1 = "srun: error: n1: task 0: Exited with exit code 1\n"
ABORT = "MPI_ABORT was invoked on rank 0 in communicator MPI_COMM_WORLD\nwith errorcode 1.\n"
TIME_LIMIT = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2024-01-02T04:00:00 DUE TO TIME LIMIT ***\n"
PROGRESS = "".join(f"cycle {number} of the run\n" for number in range(100))


@pytest.fixture
def output(listing):
    return lambda text, **others: listing("findings", {"slurm-7.out": text, **others})


@pytest.mark.parametrize(
    ("said", "quoted"),
    [
        ("ERROR: the cell is smaller than the cutoff\n", "ERROR: the cell is smaller than the cutoff"),
        ("mesher: cannot read grid 4\n", "mesher: cannot read grid 4"),
        ("[E::load_index] bad magic in ref.idx\n", "[E::load_index] bad magic in ref.idx"),
        ("Fatal error:\nThe box has no volume.\nSee the manual.\n", "Fatal error: The box has no volume."),
        (" %%%%%%\n Error in routine solve (3):\n  matrix is singular\n %%%%%%\n", "solve (3): matrix is singular"),
        ("p0 setup : ERROR\np0   too few bands.\n", "ERROR too few bands."),
        ("ERROR: no basis for Xe\nERROR: setup gave up\nrun failed\n", "ERROR: no basis for Xe"),
        ("Error in fit(x) : object 'y' not found\nExecution halted\n", "object 'y' not found"),
        ("Error in rule sort:\n    jobid: 3\nsort: bad header in a.sam, invalid\n", "bad header in a.sam, invalid"),
        ("We cannot go on with a negative density.\n", "We cannot go on with a negative density."),
        ("EXITING: because the index is too old\n10:00:00 ... FATAL ERROR, exiting\n", "the index is too old"),
        ("step 3 of 9\rERROR: lost 4 atoms\n", "ERROR: lost 4 atoms"),
    ],
)
@pytest.mark.parametrize("way_out", [EXIT_1, ABORT])
def test_the_complaint_before_a_way_out_is_quoted(output, said, quoted, way_out):
    (finding,) = output(PROGRESS + said + way_out)
    assert f'{quoted}"' in finding["title"]
    assert (finding["confidence"], finding["job"], finding["signature"]) == ("likely", "7", None)
    assert finding["evidence"][0]["line"] > 100


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("writer: out.h5: No space left on device", "storage-fault"),
        ("Error: cannot allocate vector of size 9.1 Gb", "out-of-memory"),
        ("run.sh: line 4: solver: command not found", "launch-failure"),
        ("fatal: write to /sys/fs/cgroup/cpuset/a/tasks: No space left on device", "fatal-error"),
        ("FATAL: no such species", "fatal-error"),
    ],
)
def test_some_words_give_the_kind(output, said, kind):
    assert pick(output(f"{said}\n{EXIT_1}"), "kind") == [kind]


@pytest.mark.parametrize(
    "harmless",
    [
        "WARNING: cannot open the cache",
        "rms error = 1.2e-05",
        "0 errors, 3 warnings",
        "connect failed, will retry",
        "mem.c:20 LIB DEBUG no huge pages: Cannot allocate memory",
        '+ echo "ERROR: no input"',
    ],
)
def test_what_only_sounds_like_a_complaint_is_not_one(output, harmless):
    assert output(f"{PROGRESS}{harmless}\n") == []
    (finding,) = output(f"{PROGRESS}{harmless}\nwrote step 9\n{EXIT_1}")
    assert 'no line says why, and its output ends with "wrote step 9"' in finding["title"]


def test_an_error_that_the_program_survived_before_is_not_the_reason(output):
    (finding,) = output(f"ERROR: probe 1 timed out\n{PROGRESS}ERROR: probe 2 timed out\nsaving\n{EXIT_1}")
    assert "last words" not in finding["title"]


def test_an_error_that_good_runs_print_too_is_not_the_reason(output):
    noise = "ERROR: ld.so: object 'hook.so' has no version\n"
    assert "hook.so" in output(f"{noise}saving\n{EXIT_1}")[0]["title"]
    (finding,) = output(f"{noise}saving\n{EXIT_1}", **{"slurm-8.out": noise + PROGRESS})
    assert "hook.so" not in finding["title"]


def test_the_controller_shows_the_failure_and_the_output_its_reason(output):
    controller = slurm("03:00:00 _job_complete: JobId=7 WEXITSTATUS 2", "03:00:00 _job_complete: JobId=7 done")
    (finding,) = output("reading\nalign: index is missing\n", **{"head/slurmctld.log": controller})
    assert 'failed with exit code 2; its last words: "align: index is missing"' in finding["title"]
    assert finding["time"].startswith("2024-01-02T03:00:00")


def test_an_output_that_ends_on_an_error_may_have_failed(output):
    (finding,) = output(f"{PROGRESS}ERROR: no basis for Xe\n")
    assert finding["confidence"] == "possible"
    assert "may have failed" in finding["title"]
    assert output(f"ERROR: no basis for Xe\n{PROGRESS}") == []
    assert output("ERROR: no basis for Xe\nRun completed\n") == []


def test_a_known_reason_is_not_replaced_by_words(output):
    (finding,) = output(f"ERROR: probe 1 timed out\n{PROGRESS}{TIME_LIMIT}")
    assert (finding["kind"], finding["confidence"]) == ("limit-exceeded", "certain")


def test_an_error_just_before_a_fault_is_named_and_makes_it_less_sure(output):
    fault = "srun: error: n1: task 0: Segmentation fault (core dumped)\n"
    (finding,) = output(f"{PROGRESS}ERROR: grid.bin is short\n{fault}")
    assert (finding["kind"], finding["confidence"]) == ("crash", "likely")
    assert 'just before, it printed "ERROR: grid.bin is short"' in finding["title"]


def test_a_report_is_about_its_paste_and_not_its_title(listing):
    report = (
        "Fatal runtime error\n\nHi, I ran my usual input and it stopped at once.\n\nERROR: no basis for Xe\n\nThanks!\n"
    )
    (finding,) = listing("findings", {"ticket.txt": report})
    assert '"ERROR: no basis for Xe"' in finding["title"]


def test_a_script_that_prints_an_error_is_no_output(listing):
    assert listing("findings", {"run.sh": "ERROR: no basis for Xe\n", "slurm-7.out": PROGRESS}) == []


def test_a_daemons_last_error_is_the_reason_for_its_exit(listing):
    files = {
        "n1/slurmd.log": slurm("02:00:00 error: old trouble", "03:00:00 error: the widget table is locked"),
        "n1/messages": "2024-01-02T03:00:00+00:00 n1 systemd[1]: slurmd.service: Main process exited, code=exited, "
        "status=1/FAILURE\n",
    }
    (finding,) = listing("findings", files)
    assert "the widget table is locked" in finding["title"]
    assert finding["blame"] == "system"


def test_a_paste_that_lost_its_line_ends_is_read_up_to_its_way_out(listing):
    paste = "<br />".join(["Hi, my run stops:", "writing psi", "lock_file() failed with errno 38", *ABORT.splitlines()])
    (finding,) = listing(
        "findings", {"post.html": f"<html><title>A run stops</title>\n<body><div>{paste}</div></body>"}
    )
    assert '"lock_file() failed with errno 38"' in finding["title"]


@pytest.mark.parametrize(
    ("pasted", "quoted"),
    [
        ('It ran successfully once, but now I get "FATAL:   image is gone" on the queue.', '"FATAL: image is gone"'),
        ("Could not map 9 GB of heap", '"Could not map 9 GB of heap"'),
        ("```\nthe mesh is invalid\n```", '"the mesh is invalid"'),
        ("01/02/2024 03:00:00;0001;pbs_mom;Svr;pbs_mom;peer n4 is unauthorized", 'peer n4 is unauthorized"'),
    ],
)
def test_a_report_with_no_known_line_gives_a_guess(listing, pasted, quoted):
    report = f"Hello,\n\nI think that something is missing here.\n\n{pasted}\n\nThanks, and I hope that it helps.\n"
    (finding,) = listing("findings", {"ticket.txt": report})
    assert quoted in finding["title"]
    assert finding["confidence"] == "possible"


def test_a_question_with_no_paste_gives_nothing(listing):
    assert listing("findings", {"ticket.txt": "Job failed\n\nHi, I cannot find my output, as the job failed.\n"}) == []


def test_a_daemons_vague_fatal_error_is_given_the_error_before_it(listing):
    log = slurm("03:00:00 error: open /var/acct: Permission denied", "03:00:00 fatal: failed to initialize the plugin")
    (finding,) = listing("findings", {"head/slurmctld.log": log})
    assert 'just before, it printed "error: open /var/acct: Permission denied"' in finding["title"]


def test_a_unit_with_another_name_is_known_by_its_pid(listing):
    log = syslog(
        "03:00:00 n1 slurmctld[50]: error: the widget table is locked",
        "03:00:00 n1 cron[51]: error: no such user",
    )
    status = "* slurm.service - Slurm\n   Active: failed\n Main PID: 50 (code=exited, status=1/FAILURE)\n"
    (finding,) = listing("findings", {"ticket.txt": f"{status}\n{log}"})
    assert "the widget table is locked" in finding["title"]
