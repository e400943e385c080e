"""A message's gist is its words, with <*> for each value. Rows with one gist are the same message.

A value that carries a diagnosis, such as a status, a signal, an errno or an Xid, stays as it is.
"""

import re
import unicodedata

from tracelens.parsers.labels import without_rank_label
from tracelens.parsers.patterns import lazy

ANY = "<*>"
# Of a longer message, only the start counts.
LONGEST, _MOST_WORDS = 1000, 40
# Wherever this finds a value, it finds one in every text that differs only in its digits.
TELLING_VALUE = lazy(
    r"(?:(?:[Ss]ig(?:nal|no)?|SIG|[Ss]tatus|STATUS|[Cc]ode|[Ee]xit(?:ed)?|[Ee]rr(?:no|or)?|severe|\brc|\bRC"
    r"|\b[Rr]et(?:urn(?:ed)?|val)?|\b[Rr]eason)(?: (?:number|value|with))?(?:[ =:(#]{1,3}|(?<=SIG)(?:USR|RTMIN\+))"
    r"|Xid(?: \([^)\n]{1,24}\))?:? )(?P<value>-?\d{1,5}(?::\d{1,2})?|\dx[\da-f]{1,4})(?!\w|[.:-]\d)"
)
_VALUE = lazy(
    # A list of hosts, an address or a path.
    r"(?<![\w.-])[\w.-]++\[\d++[,-][\d,-]++\]|(?<!\w)(?:[a-z]{2,8}://|~?/(?=[\w.])|\.\.?/|[A-Z]:\\)[^\s,;:()\[\]<>'\"]*+"
    # A word with a digit, a domain name, a path from no root, or a number in hex.
    r"|(?<![\w.+-])(?=[\w.@+-]*?\d|[\w-]++(?:\.[\w-]++)+?\.[a-z]{2,5}\b(?!\.?\w)|[a-f]{8,}+\b)[\w.@+-]*\w"
    r"|(?<![\w.-])[\w.-]++(?:/[\w.-]++){2,}+"
    # Whose it is.
    r"|(?:(?<=[Uu]ser=)|(?<=for user )|(?<=(?:by|as|of) user )|(?<=nvalid user )(?!(?:id|name)\b)"
    r"|(?<=UserId=)|(?<=GroupId=)|(?<=[Nn]ame=)|(?<=[Oo]wner=)"
    r"|(?<=[Pp]artition=)|(?<=[Aa]ccount=)|(?<=[Qq]ueue=)|(?<=group=))"
    r"[\w.@-]++"
)
_NAME_WITH_A_NUMBER = lazy(r"_*[A-Za-z]+\d{0,2}(?:_[A-Za-z]{2,}\d{0,2})+")
_CALENDAR = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_UNIT = r"(?: ?(?:[kKMGT]i?B|bytes?|[mun]?s|secs?|seconds?|minutes?|[AP]M|UTC|GMT|[CE][ES][SD]?T|P[SD]T)\b)?"
# A date, an address or a list is one value, however many parts it has.
_RUN_OF_VALUES = lazy(rf"(?:\b{_CALENDAR},? )*<\*>{_UNIT}(?:[ ,:/|]{{1,2}}(?:\b{_CALENDAR},? )*<\*>{_UNIT})*+")
# Stand-ins from Unicode's private use area, which no pattern takes for part of a value.
_HIDDEN = {ord(digit): 0xE000 + ord(digit) for digit in "0123456789"}
_SHOWN = {hidden: digit for digit, hidden in _HIDDEN.items()}


def _hidden(found: re.Match[str]) -> str:
    return found[0][: found.start("value") - found.start()] + found["value"].translate(_HIDDEN)


def _masked(found: re.Match[str]) -> str:
    """What is in a name such as mlx5_core says more than its number."""
    is_a_name = "_" in found[0] and _NAME_WITH_A_NUMBER.fullmatch(found[0]) and not found[0].replace("_", "").isalpha()
    return re.sub(r"\d+", ANY, found[0]) if is_a_name else ANY


def _plain(message: str) -> str:
    """The part of a message that its gist is made of."""
    return " ".join(without_rank_label(unicodedata.normalize("NFC", message[:LONGEST])).split())


def gist_of(message: str) -> str:
    text, telling = TELLING_VALUE.subn(_hidden, _plain(message))
    gist = _RUN_OF_VALUES.sub(ANY, _VALUE.sub(_masked, text))
    if gist.count(" ") >= _MOST_WORDS:
        gist = " ".join(gist.split(" ")[:_MOST_WORDS]) + " …"
    return gist.translate(_SHOWN) if telling else gist


def has_telling_value(gist: str) -> bool:
    return any(map(gist.__contains__, "0123456789"))
