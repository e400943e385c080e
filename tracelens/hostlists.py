"""Host lists as admins write them: node[01-08,12]."""

import re
from collections.abc import Iterable
from fnmatch import fnmatch
from functools import lru_cache
from typing import Any

from tracelens.errors import TracelensError

# A bundle's text can name more hosts than any cluster has.
_MOST_HOSTS = 100_000
_MOST_SPELLED = 64


def _node_set(text: str | None = None) -> Any:
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet

    # With a resolver, "@group" would be looked up through a shell.
    return NodeSet(text, resolver=RESOLVER_NOGROUP)


@lru_cache(maxsize=1 << 16)
def short_host(host: str) -> str:
    """Without the domain, since one log may write it and another not."""
    return host if re.fullmatch(r"[\d.]+", host) else host.partition(".")[0]


def is_same_host(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and short_host(one) == short_host(other)


def expand_hosts(text: str) -> list[str]:
    """Raises ValueError for a list that is malformed or absurdly long."""
    if "[" not in text and "]" not in text and "," not in text:
        return [text]
    from ClusterShell.NodeSet import NodeSetException
    from ClusterShell.RangeSet import RangeSetException

    sizes = [abs(int(last) - int(first)) + 1 for first, last in re.findall(r"(\d{1,18})-(\d{1,18})(?=[^\[]*\])", text)]
    if sum(sizes) > _MOST_HOSTS:
        raise ValueError(f"it names more than {_MOST_HOSTS} hosts")
    try:
        hosts = _node_set(text)
    except (NodeSetException, RangeSetException) as error:
        raise ValueError(str(error)) from error
    if len(hosts) > _MOST_HOSTS:
        raise ValueError(f"it names more than {_MOST_HOSTS} hosts")
    return list(hosts)


def fold_hosts(hosts: Iterable[str]) -> str:
    names = sorted(set(hosts))
    if len(names) < 2 or not all(re.fullmatch(r"[\w.-]{1,255}", name) for name in names):
        return ",".join(names)
    folded = _node_set()
    folded.updaten(names)
    return str(folded)


class HostFilter:
    """Matches a host with or without its domain. A list may also hold globs. Raises TracelensError."""

    def __init__(self, lists: Iterable[str]) -> None:
        self._names: set[str] = set()
        for text in lists:
            try:
                # A comma inside brackets belongs to a range.
                for part in re.split(r",(?![^\[]*\])", text.lower()) if "*" in text else [text.lower()]:
                    self._names.update([part] if "*" in part else expand_hosts(part))
            except ValueError as error:
                raise TracelensError(f"{text!r} is not a host list such as node[01-08]: {error}") from error
        self._globs = [name for name in self._names if "*" in name]
        self._short_names = set(map(short_host, self._names))

    @property
    def rough_pattern(self) -> str:
        """A regex that finds every mention of these hosts, also in a list, and some of others."""
        if len(self._names) > _MOST_SPELLED or self._globs:
            stems = {re.split(r"[\d*?\[]", name)[0] for name in self._short_names}
            return "|".join(map(re.escape, sorted(stems))) if all(stems) else r"\w"
        lists = {re.escape(re.split(r"\d", name)[0]) + r"[\w-]*\[" for name in self._short_names}
        return "|".join(sorted({*map(re.escape, self._short_names), *lists}))

    def __contains__(self, host: str | None) -> bool:
        if host is None:
            return False
        host = host.lower()
        named = host in self._names or short_host(host) in self._names or host in self._short_names
        return named or any(fnmatch(host, glob) for glob in self._globs)
