"""The argument parser."""

import argparse
import difflib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from tracelens import __version__
from tracelens.errors import TracelensError
from tracelens.options import Options, Selection

COMMANDS = {
    "findings": "what went wrong, most serious first",
    "jobs": "every job, and how it ended",
    "nodes": "every node, its state and its failed jobs",
    "messages": "the different messages, with how often and where each is printed",
    "sql": "the result of an SQL query",
    "events": "every timestamped record, in timeline order",
    "stacks": "every stack trace, with its frames",
    "signals": "every signal sent, received or fatal",
    "info": "what was made of each file, and what was assumed",
    "report": "a report for a ticket, in Markdown or HTML",
    "collect": "fetch the logs of a time window from the nodes, over ssh",
}
# Before these were commands, the same words opened a folder of that name.
_LATER_COMMANDS = ("jobs", "nodes", "messages", "sql")
_ONLY_FOR_COMMANDS = ("--json", "--table", "--by", "--rarest", "--baseline", "--baseline-job", "-o", "--help", "-h")
SQL_TABLES = ("events", "jobs", "nodes", "findings", "signals", "frames", "messages")
_GROUP_KEYS = ("user", "name", "host", "cause", "state", "day")
DESCRIPTION = """Investigate the logs and crash reports of an HPC cluster. Without a command,
open them in the terminal UI; into a pipe, print the findings."""
TIMES = """T is a date and time (2024-03-04T10:15), a time of day, today, yesterday, or an age
such as 2h: counted from the last event or, for collect, from now."""
EXIT_STATUS = """0 the bundle was read or collected, 1 a collection is partial,
2 a wrong call or a bundle that cannot be read."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise TracelensError(f"{message} (see {self.prog} --help)")


class DocumentWantedError(Exception):
    """In place of a run. Its argument is "man", "bash" or "zsh"."""


class _Print(argparse.Action):
    def __call__(self, _parser: object, _namespace: object, values: object, _option: object = None) -> NoReturn:
        raise DocumentWantedError(values or "man")


def _pair(text: str) -> tuple[str, str]:
    left, _, right = text.partition("=")
    if not left or not right:
        raise argparse.ArgumentTypeError(f"{text!r} needs something on both sides of an =")
    return left, right


def _year(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1970 <= int(text) < 2100):
        raise argparse.ArgumentTypeError(f"{text!r} is not a year from 1970 to 2099")
    return int(text)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return int(text)


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < 1e9:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")


def usage_of(command: str | None) -> str:
    words = {
        "collect": "-o DIR (-w NODESET | --job ID)",
        "report": "[BUNDLE...] -o FILE",
        "sql": "QUERY [BUNDLE...] [--json | -o FILE.parquet]",
        None: "[BUNDLE...]",
    }
    return " ".join(filter(None, ("tracelens", command, words.get(command, "[BUNDLE...] [--json]"), "[options]")))


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """For one command, or for the TUI."""
    listing = "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        prog=f"tracelens {command}" if command else "tracelens",
        usage=usage_of(command) + "\n       tracelens COMMAND ... (see tracelens COMMAND --help)" * (not command),
        description=f"{COMMANDS[command][0].upper()}{COMMANDS[command][1:]}."
        if command
        else f"{DESCRIPTION}\n\ncommands:\n{listing}",
        epilog=f"{TIMES}\n\nExit status: {EXIT_STATUS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if command == "collect":
        _add_collecting(parser)
    else:
        if command == "sql":
            parser.add_argument("query", metavar="QUERY", help=f"one SELECT, over the tables {', '.join(SQL_TABLES)}")
        parser.add_argument(
            "bundles",
            nargs="*",
            type=Path,
            metavar="BUNDLE",
            help="a folder, a file, an archive, or - for standard input; with none, this machine's own logs",
        )
        _add_own(parser.add_argument, command)
        if command in (None, "messages"):
            _add_baselines(parser.add_mutually_exclusive_group().add_argument)
        _add_reading(parser)
    return parser


def options_of_command(command: str | None) -> list[argparse.Action]:
    return [action for action in build_parser(command)._actions if action.option_strings]


def _add_own(add: Callable[..., object], command: str | None) -> None:
    add("--version", action="version", version=f"tracelens {__version__}", help="print the version")
    if command is None:
        add("--mouse", action="store_true", help="take the mouse; the terminal then selects no text")
        add("--man", action=_Print, nargs=0, help="print the man page, for: tracelens --man | man -l -")
        add(
            "--completion",
            action=_Print,
            choices=("bash", "zsh"),
            metavar="SHELL",
            help="print the completion for bash or zsh",
        )
    elif command == "report":
        add("-o", "--output", required=True, type=Path, metavar="FILE", help="NAME.md or NAME.html, or - to print it")
        add("--redact", action="store_true", help="give hosts, users and addresses aliases, and remove secrets")
    else:
        add("--json", action="store_true", help="print one JSON object a line")
    if command in _LATER_COMMANDS:
        add("--table", action="store_true", help=f"print the table, also where ./{command} exists")
    if command == "jobs":
        add("--by", choices=_GROUP_KEYS, metavar="KEY", help=f"count them by one of: {', '.join(_GROUP_KEYS)}")
    if command == "messages":
        add("--rarest", action="store_true", help="list the rarest first")
    if command == "events":
        add("--templates", action="store_true", help="with the id of each record's message")
    if command == "sql":
        add("-o", "--output", type=Path, metavar="FILE", help="write the result to NAME.parquet")
    if command == "stacks":
        add("--tree", action="store_true", help="merge the stacks of all threads and ranks into one tree")


def _add_baselines(add: Callable[..., object]) -> None:
    add("--baseline", type=Path, metavar="BUNDLE", help="compare the messages with those of this good run")
    add("--baseline-job", metavar="ID", help="compare the messages with those of this good job in the bundle")


def _add_collecting(parser: argparse.ArgumentParser) -> None:
    add, which = parser.add_argument, parser.add_mutually_exclusive_group(required=True).add_argument
    add("-o", "--output", required=True, type=Path, metavar="DIR", help="the bundle; a second run completes it")
    which("-w", dest="nodes", action="append", metavar="NODESET", help="these nodes, as in node[001-512] or @compute")
    which("--job", metavar="ID", help="this job's nodes and time, and this machine")
    add("--since", metavar="T", help="from this time on; by default 24h, or the job's start")
    add("--until", metavar="T", help="up to this time; by default now, or the job's end")
    add("--path", action="append", default=[], metavar="GLOB", help="also these files and folders on each node")
    add("--stacks", metavar="PROGRAM", help="the stacks of your processes of this name; with --sudo, anyone's")
    add("--sudo", action="store_true", help="read as root, through sudo -n")
    add("--dry-run", action="store_true", help="look at the nodes and list what would be fetched")
    add(
        "--max-mb", type=_positive, default=500, metavar="N", help="the most text from one node (500); the newest stays"
    )
    add("--timeout", type=_positive, default=600, metavar="SECONDS", help="the longest wait for one node (600)")
    add("--fanout", type=_positive, metavar="N", help="nodes at a time (as in clush.conf, or 64)")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    select = parser.add_argument_group("select").add_argument
    select("--since", metavar="T", help="from this time on")
    select("--until", metavar="T", help="up to this time")
    select("--host", action="append", default=[], metavar="NODESET", help="these hosts, as in node[01-08]")
    select(
        "--daemon", action="append", default=[], metavar="NAME", help="this daemon; schedd will do for condor_schedd"
    )
    select("--job", metavar="ID", help="this job: 120_3, 51431.server, or 257 for all of 257.*")
    select("--grep", metavar="REGEX", help="records that match; case counts only if REGEX has a capital")
    select("--where", metavar="FILTER", help="as in 'host:node[01-08] (level>=warning or signal:KILL) not /regex/'")
    select("--context", type=_count, default=0, metavar="N", help="also N records before and after each, in its file")

    overrule = parser.add_argument_group("overrule a guess").add_argument
    overrule("--year", type=_year, metavar="N", help="the year in which logs without one start")
    overrule("--tz", action="append", default=[], metavar="[NODESET=]ZONE", help="Europe/Berlin or +01:00")
    overrule("--format", action="append", default=[], type=_pair, metavar="GLOB=NAME", help="read these files as NAME")
    overrule("--align", action="store_true", help="order the hosts' records by the estimated skew of their clocks")

    source = parser.add_argument_group("find source").add_argument
    source("--source", action="append", default=[], type=Path, metavar="DIR", help="a source tree to search")
    source(
        "--map", action="append", default=[], type=_pair, metavar="OLD=NEW", help="replace a prefix of traces' paths"
    )
    source(
        "--binaries", action="append", default=[], type=Path, metavar="DIR", help="binaries, a sysroot or debug files"
    )
    source("--debuginfod", metavar="URL", help="fetch the debug files of those binaries from this server")

    other = parser.add_argument_group("other").add_argument
    other("--config", type=Path, metavar="FILE", help="own formats, rules and keys (~/.config/tracelens/config.toml)")
    other("--no-cache", action="store_true", help="neither use nor write the index cache")
    other("--follow", action="store_true", help="go on reading as the logs grow and rotate")


def _with_dashed_values_attached(words: Sequence[str]) -> list[str]:
    """argparse would take -05:00 and -host:head01 for options."""
    attached: list[str] = []
    for word in words:
        if attached and attached[-1] in ("--tz", "--where", "--grep") and word[:1] == "-" and word[:2] != "--":
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


def names_a_bundle(words: Sequence[str]) -> bool:
    """Whether the first word is a command, and yet means the file or folder of that name."""
    if not words or words[0] not in _LATER_COMMANDS or not os.path.exists(words[0]):
        return False
    return not any(word.partition("=")[0] in _ONLY_FOR_COMMANDS for word in words)


def parse(words: Sequence[str]) -> tuple[str | None, argparse.Namespace]:
    command = words[0] if words and words[0] in COMMANDS and not names_a_bundle(words) else None
    parser = build_parser(command)
    if command is None and len(words) > 1 and words[0].isalpha() and not os.path.lexists(words[0]):
        for meant in difflib.get_close_matches(words[0], COMMANDS, n=1):
            raise TracelensError(f"{words[0]}: no such file or command; did you mean {meant}?")
    return command, parser.parse_intermixed_args(_with_dashed_values_attached(words[bool(command) :]))


def options_of(arguments: argparse.Namespace) -> Options:
    return Options(
        year=arguments.year,
        zones=tuple(arguments.tz),
        formats=tuple(arguments.format),
        source_roots=tuple(path.expanduser() for path in arguments.source),
        path_maps=tuple((old, str(Path(new).expanduser())) for old, new in arguments.map),
        binary_folders=tuple(path.expanduser() for path in arguments.binaries),
        debuginfod=arguments.debuginfod,
        align=arguments.align,
        config=arguments.config,
        baseline=getattr(arguments, "baseline", None),
        baseline_job=getattr(arguments, "baseline_job", None),
        cache=not arguments.no_cache,
        follow=arguments.follow,
        selection=Selection(
            since=arguments.since,
            until=arguments.until,
            hosts=tuple(arguments.host),
            daemons=tuple(arguments.daemon),
            job=arguments.job,
            grep=arguments.grep,
            where=arguments.where,
            context=arguments.context,
        ),
    )
