"""Narrows a list of lanes by typed words."""

from contextlib import suppress

from tracelens.errors import TracelensError
from tracelens.hostlists import HostFilter
from tracelens.timeline.lanes import Lane


def lanes_with(words: str, lanes: list[Lane]) -> list[Lane]:
    """Those that fit every word. A word is part of a name, or a host list such as node[01-08]."""
    for word in words.split():
        lanes = _having(word, lanes)
    return lanes


def _having(word: str, lanes: list[Lane]) -> list[Lane]:
    with suppress(TracelensError):
        if "[" in word or "*" in word or "," in word:
            hosts = HostFilter([word])
            return [lane for lane in lanes if lane.host in hosts]
    return [lane for lane in lanes if word.lower() in f"{lane.host or ''} {lane.name}".lower()]
