"""`tracelens collect`: its run, and what it prints."""

import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing

from tracelens.cli.output import complain, write_lines
from tracelens.cli.progress_bar import ProgressBar
from tracelens.collection.collector import Collector
from tracelens.collection.request import Request
from tracelens.hostlists import fold_hosts
from tracelens.index.moments import format_lead
from tracelens.parsers.text import counted, visible

_PARTIAL = 1
_AGAIN = "Another run into this folder fetches only what is missing."


def _by_nodes(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    """What holds for many nodes is said once."""
    nodes = defaultdict(list)
    for node, words in pairs:
        nodes[words].append(node)
    return (f"{fold_hosts(own)}: {words}" for words, own in nodes.items())


def _plan_lines(collector: Collector) -> Iterator[str]:
    parcels = [(node, parcel.item) for node, own in collector.plans.items() for parcel in own]
    yield from _by_nodes((node, item.key) for node, item in parcels)
    size = sum(item.size for _, item in parcels)
    yield f"Would fetch {counted(len(parcels), 'item')}; the files have {size / 1e6:,.1f} MB before they are cut."


def _summary_lines(collector: Collector, request: Request) -> Iterator[str]:
    records = {node: collector.manifest.nodes[node] for node in collector.nodes}
    leads = {node: record.facts.correction for node, record in records.items() if record.facts}
    yield from _by_nodes(
        (node, f"its clock is {format_lead(lead)}, which the timeline corrects") for node, lead in leads.items() if lead
    )
    named = (
        (node, parcel) for node, own in collector.plans.items() for parcel in own if parcel.item.asked_by != "found"
    )
    yield from _by_nodes(
        (node, f"{parcel.item.key}: all its stamps are outside the window")
        for node, parcel in named
        if parcel.item.size and parcel.size_in_window == 0 and not parcel.errors
    )
    files = [file for record in records.values() for file in record.files.values() if file.name]
    complete = sum(not any(record.shortcomings()) for record in records.values())
    untouched = len(records) - len(collector.visited)
    yield (
        f"{request.output}: {counted(len(files), 'file')}, {sum(file.size for file in files) / 1e6:,.1f} MB;"
        f" {complete:,} of {counted(len(records), 'node')} complete"
        + f", {untouched:,} of them from before" * bool(untouched)
        + "."
    )


def collect(arguments: Namespace) -> int:
    request = Request(
        output=arguments.output,
        nodes=tuple(arguments.nodes or ()),
        job=arguments.job,
        since=arguments.since,
        until=arguments.until,
        paths=tuple(arguments.path),
        stacks=arguments.stacks,
        sudo=arguments.sudo,
        dry_run=arguments.dry_run,
        cap_bytes=int(arguments.max_mb * 1e6),
        timeout=arguments.timeout,
        fanout=arguments.fanout and int(arguments.fanout),
    )
    with closing(ProgressBar(is_sparse=True)) as bar:
        collector = Collector(request, bar)
        ends = (
            time.strftime("%F %T", time.localtime(end)) for end in (collector.manifest.since, collector.manifest.until)
        )
        nodes = fold_hosts(collector.nodes)
        write_lines([visible("{} from {} to {}".format(nodes, *ends)) + ", as the first time" * collector.is_resumed])
        try:
            collector.run()
        except KeyboardInterrupt:
            bar.close()
            write_lines([f"Interrupted. {_AGAIN}"] * (not request.dry_run))
            raise
    records = {node: collector.manifest.nodes[node] for node in collector.nodes}
    for node in collector.plans if request.dry_run else ():
        records[node].problem = None
    problems = [*_by_nodes((node, why) for node, record in records.items() for why in record.shortcomings())]
    problems += (f"{wish}: no node has any" for wish in collector.unmatched)
    for problem in problems:
        complain(problem)
    write_lines(map(visible, _plan_lines(collector) if request.dry_run else _summary_lines(collector, request)))
    if problems and not request.dry_run:
        write_lines([f"The bundle is partial. {_AGAIN}"])
    return _PARTIAL if problems else 0
