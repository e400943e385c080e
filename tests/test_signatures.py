"""Every signature against the samples and the near misses that it ships with."""

import re
from pathlib import Path

import pytest
from reading import fields_of, read

import tracelens
from tracelens.index.scanner import Scanner
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.failures import types
from tracelens.parsers.signatures import Scan, StackSignature

CATALOG = Catalog()
SIGNATURES = (*CATALOG.signatures, *CATALOG.stack_signatures)
SCHEDULERS = [system for system in CATALOG.systems if system.job_ids]
each_signature = pytest.mark.parametrize("signature", SIGNATURES, ids=lambda signature: signature.id)


@pytest.fixture
def reading(bundle):
    return lambda text: read(bundle({"report.txt": text + "\n"}))


@each_signature
def test_its_samples_give_their_fields_and_titles(signature, reading):
    assert signature.samples
    for sample in signature.samples:
        observations, findings = reading(sample.text)
        (seen,) = (seen for seen in observations if seen.signature is signature)
        assert sample.fields.items() <= fields_of(seen).items()
        is_a_failure = seen.verdict and seen.verdict.failure and signature.scan is Scan.OPENING
        if is_a_failure or sample.title:
            assert [finding.title for finding in findings] == [sample.title]
        if not isinstance(signature, StackSignature):
            assert len(Scanner([signature.trigger]).scan(sample.text.encode() + b"\n", 0).offsets)


@each_signature
def test_its_near_misses_give_nothing(signature, reading):
    assert signature.near_misses
    for text in signature.near_misses:
        assert signature not in [seen.signature for seen in reading(text)[0]]


def test_ids_are_unique_and_rules_name_signatures_that_exist():
    ids = [signature.id for signature in SIGNATURES]
    assert len(set(ids)) == len(ids)
    about = [part for rule in CATALOG.cause_rules for part in (rule.cause, rule.effect)]
    about += (rule.about for rule in CATALOG.context_rules)
    assert {name for failures in about for name in failures.signatures} <= set(ids)


def test_no_released_id_is_gone():
    released = Path(__file__).with_name("signature_ids.txt").read_text().split()
    assert sorted(signature.id for signature in SIGNATURES if signature.failure or signature.table) == released


@pytest.mark.parametrize("scheduler", SCHEDULERS, ids=lambda system: system.name)
def test_a_scheduler_reads_no_other_schedulers_text(scheduler):
    for other in (other for other in SCHEDULERS if other is not scheduler):
        for sample in (sample for signature in other.signatures for sample in signature.samples):
            triggered = CATALOG.signatures_triggered(sample.text)
            own = [each for each in triggered if each in scheduler.signatures and CATALOG.applies(each, None, None)]
            assert [each.id for each in own if (each.failure or each.table) and each.regex.search(sample.text)] == []


def test_nor_its_own_words_in_another_schedulers_record(listing):
    words = "Time limit exhausted for JobId=7\n"
    assert listing("findings", "[2024-01-02T03:04:05] " + words)
    assert listing("findings", "01/02/2024 03:04:05;0008;pbs_mom;Job;7.srv;" + words) == []


def test_the_engine_names_no_scheduler_signature_or_kind():
    root = Path(tracelens.__file__).parent
    schedulers = r"(?i)slurm|srun|sacct|condor|\bpbs|torque|maui|grid ?engine|\bsge|\blsf|mpirun|\bshadow|starter"
    names = [*(signature.id for signature in SIGNATURES), *types.BY_KIND]
    quoted = "[\"'](?:{})[\"']".format("|".join(map(re.escape, names)))
    knowledge = r"import.*\btypes\b|failures\.(?:types|causes|endings)|parsers\.systems"
    paths = [path for folder in ("diagnosis", "query", "index") for path in (root / folder).rglob("*.py")]
    assert len(paths) > 30
    for path in paths:
        for pattern in (schedulers, quoted, knowledge):
            assert re.findall(pattern, path.read_text()) == [], path
