"""Mail quoting."""

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line

_QUOTE = lazy(r" {0,8}>(?: {0,2}>){0,30}+ ?")


def unquote(lines: list[Line]) -> None:
    for line in [line for line in lines if ">" in line.text]:
        if quote := _QUOTE.match(line.text):
            line.text = line.text[quote.end() :]
            line.quote_depth += quote[0].count(">")
            line.margin += quote.end()
