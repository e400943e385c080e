"""Finds the versions of programs, libraries, drivers and kernels in a line."""

from tracelens.parsers.patterns import lazy

_VERSION = lazy(
    # Three parts and no more, since four are an address. A date has a year.
    r"(?<![\d.:])(?!\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d\b)(\d{1,4}\.\d{1,3}\.\d{1,4}(?!\.?\d|:\d)(?:-\d[\w.]*\w)?)"
    r"|(?:(?i:\b(?:version|release|revision|commit|build|cuda|python|driver)\W{1,3}v?|\bv)|(?<![\w/])[A-Za-z][\w+-]*/)"
    r"(\d+\.\d[\w.+-]*(?<![.-])|(?<=[ :=])(?=[a-f]*\d)[0-9a-f]{7,40}\b|20\d\d\b(?![-/]))"
)


def versions_in(line: str) -> tuple[str, ...]:
    return tuple(found[1] or found[2] for found in _VERSION.finditer(line))
