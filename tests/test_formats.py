"""Every format against the samples that it ships with."""

import pytest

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
