"""What stands beside "No findings", which alone would read as good health."""

import numpy as np

from tracelens.diagnosis.analysis import Analysis
from tracelens.parsers.text import counted
from tracelens.progress import Reporter
from tracelens.query.scope import Scope
from tracelens.views.job_rows import job_totals, node_totals


def what_was_checked(analysis: Analysis, scope: Scope, report: Reporter) -> str:
    corpus = analysis.corpus
    if not any(stream.origin.format for stream in corpus.streams) and not scope.stacks and not scope.jobs(report):
        return "Nothing was read as a log or a stack; `tracelens info` says what each file was taken for."
    records = sum(int(np.count_nonzero(stream.index.kinds)) for stream in corpus.streams)
    read = f"{counted(records, 'record')} in {counted(len(corpus.files), 'file')}"
    if not analysis.tables.are_cheap(report):
        return f"Checked {read}; `tracelens jobs` and `tracelens nodes` list the jobs and nodes."
    jobs, nodes = scope.jobs(report), scope.nodes(report)
    if not nodes:
        return f"Checked {read}: {job_totals(jobs)}."
    if not jobs:
        return f"{node_totals(nodes)}, and no job in {read}."
    return f"{job_totals(jobs)}, {node_totals(nodes)}."
