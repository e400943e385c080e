"""Joins gists that differ in one word, such as a name, into templates. The order of the gists does not matter."""

from collections import defaultdict
from collections.abc import Iterable

from tracelens.parsers.gists import ANY
from tracelens.parsers.patterns import lazy

# So many different words in one place show that it takes a value.
_VARIANTS = 3
_FEWEST_FIXED = 2
# A word that says how something stands or ended is never taken for a value.
_TELLING_WORD = lazy(
    r"\d|^[A-Z]$|SIG[A-Z]|\bE[A-Z]{3,}\b|[a-z](?:Error|Exception|Warning)\b|(?i:(?<![a-z])(?:"
    r"up|down|on|off|ok|no|not|yes|true|false|idle|busy|drain\w*|alloc\w*|resum\w*|mixed|maint|reboot\w*|power\w*"
    r"|on-?line|off-?line|(?:in|un|dis|de)?(?:activ\w+|available|connect\w*|claimed|mounted|healthy|reachable)"
    r"|[ed]\w+abled|pending|running|start\w*|stop\w*|open\w*|clos\w+|suspend\w*|held|releas\w+|requeue\w*|preempt\w*|cancel\w*"
    r"|complet\w+|finished|succe\w+|accepted|fail\w*|timeout|timed|kill\w*|terminat\w+|abort\w*|exit\w*|died|dead|lost"
    r"|refused|reset|denied|invalid|unknown|missing|(?:un)?correct\w+|debug|info|warn\w*|error|fatal|critical|normal"
    r"|hangup|interrupt|segmentation|bus|illegal|out_of_me\w*|node_fail|owner|matched|vacating|retiring)(?![a-z]))"
)
_LEAD = lazy(r"(?:[A-Za-z_]+[=:](?=.)|[(\[{<'\"]+(?!\*>))?")
_Words = tuple[str, ...]


def _as_value(words: Iterable[str]) -> str:
    """With the key or the brackets that they all have."""
    leads, ends = set(), set()
    for word in words:
        lead = _LEAD.match(word)
        leads.add(lead[0] if lead else "")
        ends.add(word[len(word.rstrip(")]}'\",;:.")) :])
    return f"{leads.pop() if len(leads) == 1 else ''}{ANY}{ends.pop() if len(ends) == 1 else ''}"


def _joined_at(place: int, templates: Iterable[_Words]) -> dict[_Words, _Words]:
    by_rest = defaultdict(list)
    for words in templates:
        by_rest[words[:place], words[place + 1 :]].append(words)
    joined: dict[_Words, _Words] = {}
    for (before, after), alike in by_rest.items():
        if len(alike) < 2 or sum(any(map(str.isalpha, word)) for word in before + after) < _FEWEST_FIXED:
            continue
        alike = [words for words in alike if not _TELLING_WORD.search(words[place])]
        variants = [words[place] for words in alike]
        if len(variants) >= _VARIANTS or (len(variants) > 1 and _as_value(variants) in variants):
            joined |= dict.fromkeys(alike, (*before, _as_value(variants), *after))
    return joined


def templates_of(gists: Iterable[str]) -> dict[str, str]:
    """By gist."""
    by_length: dict[int, dict[_Words, list[str]]] = defaultdict(dict)
    for gist in gists:
        words = tuple(gist.split(" "))
        by_length[len(words)][words] = [gist]
    for length, members in by_length.items():
        # Joining at one place can make gists alike but for an earlier one.
        for place in (*range(length), *range(length - 1)) if len(members) > 1 else ():
            for words, template in _joined_at(place, members).items():
                if words != template:
                    members.setdefault(template, []).extend(members.pop(words))
    return {gist: " ".join(words) for members in by_length.values() for words, own in members.items() for gist in own}
