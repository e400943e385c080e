"""Every format and rule against the samples that it ships with."""

import pytest

from tracelens.index.scanner import Scanner
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.samples import sample_errors

CATALOG = Catalog()


@pytest.mark.parametrize("log_format", CATALOG.formats, ids=lambda log_format: log_format.name)
def test_format_reads_its_samples(log_format):
    assert log_format.samples
    assert list(sample_errors(CATALOG, log_format)) == []


@pytest.mark.parametrize("log_format", CATALOG.formats, ids=lambda log_format: log_format.name)
def test_samples_are_detected_as_their_own_format(log_format):
    assert CATALOG.choose(list(log_format.samples), "").format is log_format


@pytest.mark.parametrize("rule", CATALOG.signatures, ids=lambda rule: rule.sample[:50])
def test_rule_is_triggered_by_its_sample_and_reads_it(rule):
    assert len(Scanner([rule.trigger]).scan(rule.sample.encode() + b"\n", 0).offsets)
    assert len(list(rule.facts_in(rule.sample, None))) == 1
