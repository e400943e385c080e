"""The commands that read a bundle."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from tracelens.cli.json_lines import BY_THE_BLOCK, LINES_A_BLOCK, json_blocks, json_lines
from tracelens.cli.listings import LISTINGS, followed
from tracelens.cli.opening import open_investigation
from tracelens.cli.output import complain, write_lines
from tracelens.cli.progress_bar import ProgressBar
from tracelens.errors import TracelensError
from tracelens.investigation import Investigation
from tracelens.options import Options
from tracelens.progress import Progress

_REPORT_EVERY = 1000


def warn(investigation: Investigation, told: set[str], bar: ProgressBar) -> None:
    bar.clear()
    for warning in investigation.warnings:
        if warning not in told:
            told.add(warning)
            complain(warning)


def _with_progress(lines: Iterable[str], bar: ProgressBar, lines_in_each: int = 1) -> Iterator[str]:
    # Behind a pipe there may be a pager, which owns the terminal too.
    is_to_file = stat.S_ISREG(os.fstat(1).st_mode)
    for number, line in enumerate(lines):
        if number == 0 and not is_to_file:
            bar.close()
        elif number * lines_in_each % _REPORT_EVERY < lines_in_each:
            bar(Progress("Lines written:", number * lines_in_each))
        yield line


def refuse_to_follow(options: Options, command: str) -> None:
    if options.follow:
        raise TracelensError(f"--follow: {command} is about a bundle as it is now; follow events or findings")


def print_listing(
    command: str, bundles: Sequence[Path], options: Options, as_json: bool, by: str | None = None
) -> None:
    if command not in ("events", "findings", "stacks", "signals"):
        refuse_to_follow(options, {"rarest": "messages", "templates": "--templates"}.get(command, command))
    with closing(ProgressBar()) as bar:
        investigation, told = open_investigation(bundles, options, bar), set[str]()
        batches: Iterable[tuple[Investigation, Iterable[object]]]
        if options.follow:
            batches = followed(command, investigation)
        elif by:
            from tracelens.views.job_rows import jobs_by

            command, batches = "groups", [(investigation, jobs_by(investigation.jobs(), by))]
        else:
            batches = [(investigation, LISTINGS[command](investigation))]
        for number, (investigation, items) in enumerate(batches):
            warn(investigation, told, bar)
            if as_json and command in BY_THE_BLOCK and not options.follow:
                write_lines(
                    _with_progress(json_blocks(command, investigation, items), bar, LINES_A_BLOCK), as_utf8=True
                )
            elif as_json:
                write_lines(_with_progress(json_lines(command, investigation, items), bar), as_utf8=True)
            else:
                from tracelens.cli.tables import table_lines  # it brings the screens' views with it

                write_lines(_with_progress(table_lines(command, investigation, items, is_sequel=number > 0), bar))
            bar.close()
            warn(investigation, told, bar)


def write_report(bundles: Sequence[Path], options: Options, path: Path, redact: bool) -> None:
    from tracelens.report import writing

    refuse_to_follow(options, "a report")
    writing.format_of(path)
    with closing(ProgressBar()) as bar:
        investigation = open_investigation(bundles, options, bar)
        text = writing.report_text(investigation, investigation.timeline_view(), path, redact)
        warn(investigation, set(), bar)
    if why := investigation.why_empty():
        complain(f"{path}: the report is empty. {why}")
    if path == writing.STANDARD_OUTPUT:
        write_lines([text], as_utf8=True)
    else:
        writing.save(investigation, path, text)
