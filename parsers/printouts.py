"""A printout describes one job or service with a field on each line, as `qstat -f` and `systemctl status` print it."""

import re
from dataclasses import dataclass

# In bytes, to either side of a line. Environments and host lists make printouts long.
PRINTOUT_REACH = 8 << 10


@dataclass(frozen=True, slots=True)
class Printout:
    """The regexes' groups: `job`, `task`, `host`, `other_host`, `pid`, `program`, `owner`, `job_name` and `when`."""

    opening: str
    fields: tuple[str, ...]
    has_empty_lines: bool = False  # only the next printout ends it

    def values(self, above: str, below: str) -> dict[str, str]:
        """Of the printout that holds the first line of `below`. It ends at an empty line or at the next printout."""
        if not self.has_empty_lines:
            above = re.split(r"\n[ \t\r]*\n", above)[-1]
            below = re.split(r"\n[ \t\r]*\n", below, maxsplit=1)[0]
        text = above + below
        line_end = len(above) + len(below.partition("\n")[0])
        starts = [match.start() for match in re.finditer(self.opening, text, re.M)]
        start = max((at for at in starts if at < line_end), default=None)
        if start is None:
            return {}
        text = text[start : min((at for at in starts if at >= line_end), default=len(text))]
        matches = filter(None, (re.search(pattern, text, re.M) for pattern in (self.opening, *self.fields)))
        return {name: value for match in matches for name, value in match.groupdict().items() if value}
