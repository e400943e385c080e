"""The man page, made from the argument parsers."""

from argparse import Action
from collections.abc import Iterable, Iterator

from tracelens import __version__
from tracelens.cli.arguments import COMMANDS, DESCRIPTION, EXIT_STATUS, TIMES, options_of_command, usage_of

_FILES = {
    "~/.config/tracelens/config.toml": "A site's own formats and rules, your keys, and the size of the cache.",
    "~/.local/state/tracelens/": "Marks, notes, positions, history and source settings.",
    "~/.cache/tracelens/": "Indexes, which may be removed at any time.",
}


def _text(words: str) -> str:
    return "\\&" + " ".join(words.split()).replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def _entry(term: str, meaning: str) -> Iterator[str]:
    yield from (".TP", f"\\fB{_text(term)}\\fR", _text(meaning))


def _options(actions: Iterable[Action]) -> Iterator[str]:
    for action in actions:
        yield from _entry(
            ", ".join(action.option_strings) + f" {action.metavar}" * (action.nargs != 0), action.help or ""
        )


def _lines() -> Iterator[str]:
    yield from (f'.TH TRACELENS 1 "" "tracelens {__version__}"', ".nh", ".ad l", ".SH NAME")
    yield "tracelens \\- say why a daemon or a job of an HPC cluster died"
    yield from (".SH SYNOPSIS", *(line for command in (None, *COMMANDS) for line in (_text(usage_of(command)), ".br")))
    yield from (".SH DESCRIPTION", _text(DESCRIPTION), ".PP")
    yield _text("A BUNDLE is a folder, a file, an archive, or - for standard input.")
    yield _text("With none, this machine's own logs are read, and --job adds that job's output and records.")
    yield _text(f"In the terminal UI, ? lists the keys. {TIMES}")
    shared = {each.option_strings[-1] for each in options_of_command("info")}
    yield from (".SH OPTIONS", *_options(options_of_command("info")))
    yield ".SS Of the terminal UI"
    yield from _options(each for each in options_of_command(None) if each.option_strings[-1] not in shared)
    yield ".SH COMMANDS"
    for command, summary in COMMANDS.items():
        yield from (f".SS {command}", _text(f"{summary[0].upper()}{summary[1:]}."))
        own = (
            each
            for each in options_of_command(command)
            if command == "collect" or each.option_strings[-1] not in shared
        )
        yield from _options(each for each in own if each.dest != "help")
    yield from (".SH EXIT STATUS", _text(EXIT_STATUS), ".SH FILES")
    yield from (line for path, meaning in _FILES.items() for line in _entry(path, meaning))
    yield from (".SH SEE ALSO", _text("clush(1), and the manual in the docs folder of the project."))


def man_page() -> str:
    return "\n".join(_lines())
