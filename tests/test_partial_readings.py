"""What can be read of a bundle before it is open, and when that is worth the time."""

import pytest
from conftest import SAMPLES
from helpers import slurm_log, varied_log

from tracelens.errors import TracelensError
from tracelens.investigation import Investigation
from tracelens.options import Options
from tracelens.progress import quietly
from tracelens.timeline import corpus, so_far
from tracelens.timeline.so_far import Extent
from tracelens.views.pacing import Pacing

GIGABYTE = 10**9
SCHEDD_LOG = (SAMPLES / "htcondor-schedd-crash/head01/SchedLog").read_text()


def read_twice(path, is_time, suspects=24):
    """The partial reading at the first moment that `is_time` accepts, and the complete one."""
    readers, early = [], []

    def report(_progress):
        if readers and not early and (extent := readers[0].extent) and is_time(extent):
            early.append(readers[0].read(suspects, quietly))

    complete = Investigation([path], Options(), report, watch=readers.append)
    complete.findings()
    return early[0], complete


@pytest.fixture
def _file_by_file(monkeypatch):
    monkeypatch.setattr(corpus, "_BATCH_FILES", 1)


def texts(investigation):
    return [stream.text(number) for stream, number in investigation.rows()]


def test_a_huge_file_shows_its_start_and_is_then_read_and_cached_whole(bundle, monkeypatch):
    monkeypatch.setattr(so_far, "_HUGE_FILE", 1 << 20)
    path = bundle({"slurmd.log": slurm_log(50_000, text="a line of some length")})
    early, complete = read_twice(path, lambda extent: not extent.files)
    start = texts(early)
    assert 20_000 < len(start) < 30_000
    assert start == texts(complete)[: len(start)]
    assert complete.own_row(list(early.rows())[-1]).number == len(start) - 1
    assert len(texts(Investigation([path]))) == 50_000


def test_a_flood_of_trouble_is_sampled_and_hides_no_crash_elsewhere(bundle):
    outputs = {f"slurm-{job}.out": "step 1\nfatal error: out of coffee\n" for job in range(100, 200)}
    early, complete = read_twice(bundle({**outputs, "SchedLog": SCHEDD_LOG}), lambda extent: extent.is_indexed)
    assert sorted(texts(early)) == sorted(texts(complete))
    assert early.extent.has_more_trouble
    assert early.findings()[0].title == complete.findings()[0].title
    assert 1 < sum(each.count for each in early.findings()) < 30 < sum(each.count for each in complete.findings())


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir() if path.is_dir()))
@pytest.mark.parametrize("suspects", [1, 24])
def test_a_partial_reading_leaves_the_complete_one_as_it_would_be(name, suspects):
    early, complete = read_twice(SAMPLES / name, lambda extent: extent.is_indexed, suspects)
    assert len(early.timeline_view().timeline)
    plain = Investigation([SAMPLES / name])
    assert [each.title for each in complete.findings()] == [each.title for each in plain.findings()]
    assert texts(complete) == texts(plain)


@pytest.mark.usefixtures("_file_by_file")
def test_a_note_is_not_moved_to_a_likeness_of_a_file_that_is_yet_to_come(bundle):
    path = bundle({"a.log": varied_log(200), "b.log": varied_log(200), "c.log": varied_log(3, 900)})
    first = Investigation([path])
    first.notebook.write(first.corpus.files[1].rows_on_line(5)[0], None, "on b")
    early, _ = read_twice(path, lambda extent: extent.files == 1)
    assert early.notebook.notes == []
    early.notebook.write(early.corpus.files[0].rows_on_line(5)[0], None, "on a")
    notes = Investigation([path]).notebook.notes
    assert [(note.place, note.text) for note in notes] == [("b.log:5", "on b"), ("a.log:5", "on a")]


def test_no_report_is_written_from_a_partial_reading(tmp_path):
    early, _ = read_twice(SAMPLES / "htcondor-schedd-crash", lambda extent: extent.is_indexed)
    with pytest.raises(TracelensError, match="complete reading"):
        early.write_report(early.timeline_view(), tmp_path / "report.md", redact=False)
    assert not (tmp_path / "report.md").exists()


def test_nothing_is_due_for_a_small_or_a_quick_bundle():
    assert Pacing().due(Extent(1000, 500_000, 1, 10), 60) is None
    assert Pacing().due(Extent(1000, GIGABYTE, 1, 10), 0.1) is None
    assert Pacing().due(Extent(GIGABYTE - 1000, GIGABYTE, 60, 10**7), 0.4) is None
    assert Pacing().due(Extent(1000, GIGABYTE, 1, 10), 0.4)


def test_all_rows_are_due_once_the_diagnosis_has_proved_slow():
    pacing, whole = Pacing(), Extent(GIGABYTE, GIGABYTE, 64, 10**7, is_indexed=True)
    assert [bool(pacing.due(whole, now)) for now in (2, 2.4, 3)] == [False, False, True]
    pacing.note(whole, 24, 0.3, has_more_trouble=False)
    assert pacing.due(whole, 1000) is None


@pytest.mark.parametrize("seconds", [10, 100, 1000])
def test_partial_readings_take_under_a_tenth_of_the_time(seconds):
    pacing, costs = Pacing(), []
    for tick in range(1, 20 * seconds):
        extent = Extent(tick * 10**7, 20 * seconds * 10**7, tick, tick * 10**4)
        if suspects := pacing.due(extent, tick / 20):
            costs.append(extent.rows * 3e-8 + suspects * 1e-3)
            pacing.note(extent, suspects, costs[-1], has_more_trouble=True)
    assert len(costs) > 1
    assert sum(costs) < seconds / 10
