"""Writes a report to a file."""

import os
from collections.abc import Callable
from pathlib import Path

from tracelens.bundle.layouts import OWN_REPORT
from tracelens.errors import TracelensError, cause_of
from tracelens.report.contents import Contents, gather
from tracelens.report.markdown import as_markdown
from tracelens.report.page import as_page
from tracelens.report.redaction import redacted
from tracelens.report.subject import Subject
from tracelens.views.timeline_view import TimelineView

STANDARD_OUTPUT = Path("-")
_FORMATS = {".md": as_markdown, ".markdown": as_markdown, ".html": as_page, ".htm": as_page}


def format_of(path: Path) -> Callable[[Contents], str]:
    """Raises TracelensError."""
    if path != STANDARD_OUTPUT and path.suffix.lower() not in _FORMATS:
        raise TracelensError(f"{path}: the name of a report must end in .md or .html")
    return _FORMATS.get(path.suffix.lower(), as_markdown)


def report_text(investigation: Subject, timeline_view: TimelineView, path: Path, redact: bool) -> str:
    contents = gather(investigation, timeline_view)
    return format_of(path)(redacted(contents, timeline_view.analysis) if redact else contents)


def save(investigation: Subject, path: Path, text: str) -> None:
    """Raises TracelensError, also for a file that the bundle consists of."""
    real = os.path.realpath(path)
    if any(real == os.path.realpath(given) for given in investigation.paths) or any(
        loaded.file.skipped != OWN_REPORT and loaded.file.location and real == os.path.realpath(loaded.file.location)
        for loaded in investigation.corpus.files
    ):
        raise TracelensError(f"{path}: it is part of the bundle, and is not overwritten")
    try:
        path.write_text(text, encoding="utf-8")
    except (OSError, ValueError) as error:
        raise TracelensError(f"{path}: {cause_of(error)}") from error
