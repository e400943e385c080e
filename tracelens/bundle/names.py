"""What a file's name and folders say: its host, and the day it was written."""

import re
from fnmatch import fnmatch
from functools import lru_cache

from tracelens.parsers.patterns import lazy
from tracelens.parsers.stamps import Stamp, find_stamp, stamp_pattern
from tracelens.parsers.systems import SYSTEMS
from tracelens.parsers.text import ZEROS

_PLAIN_FOLDERS = lazy(
    r"(?i)var|tmp|opt|usr|etc|run|srv|lib|proc|sys|root|home|scratch|local|spool|default|common|old|new|archived?|current"
    r"|(?:\w+[_-])?logs?(?:[_.-]\w+)?|sos_\w+|journal|rsyslog|syslog|remote|hosts|nodes?"
    r"|jobs?(?:[_-]?\d.*)?|out(?:put)?s?|in(?:put)?s?|attachments?|cgi-.*|bundle.*|incident.*|ticket.*|case.*|issue.*|bug.*|reports?"
    r"|crash(?:es)?|cores?|dumps?|stacks?|traces?|data|files|results?|run[_-]?\d+|debug|src|source|bin|audit|before|after"
    r"|[\d_.-]+|.*\d{4}-?\d\d-?\d\d.*|.*\.(?:tar|tgz|tbz2?|txz|zip|gz|bz2|xz|zst|eml|mbox|d)|"
    + "|".join(system.folders for system in SYSTEMS if system.folders)
)
_HOST_SHAPE = lazy(r"[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.[A-Za-z0-9-]+)*")
_SOS_REPORT = lazy(r"(?:^|/)sosreport-([A-Za-z][\w.-]*?)(?:-\d{6,9})?-(?:\d{4}-\d\d-\d\d|\d{14})[^/]*/")
_LOG_NAMES = "|".join(("dmesg|messages|syslog|journal", *(system.log_names for system in SYSTEMS if system.log_names)))
_IN_FILE_NAME = lazy(
    rf"(?:{_LOG_NAMES}|\d{{8}})[-._](?!log\b|old\b|txt\b|json\b|prev|gz|xz|bz2|zst)"
    r"([A-Za-z][A-Za-z_-]*\d[\w-]*)(?:\.(?:log|txt|json))?(?:[.-]\d+)?(?:\.(?:gz|bz2|xz|zst))?"
    rf"|([A-Za-z][A-Za-z-]*\d[\w-]*?)[._-](?:{_LOG_NAMES}|\w+Log)(?:\..*)?"
)
_ARCHIVE_OF_HOST = lazy(r"(?<![^/])([A-Za-z][A-Za-z-]*\d+)(?:[-_]logs?)?\.(?:tar(?:\.\w+)?|tgz|zip)/")
# Below these, a copied system's own folders begin: the host's name is above them.
_SYSTEM_ROOT = lazy(r"(?:^|/)(?:var|home|opt|usr|etc|scratch|tmp|proc|sos_commands)/")
_FOLDER_PER_HOST = lazy(r"/spool/(?:\w+/)*?([^/]+)/messages[^/]*$|/(?:remote|hosts)/([^/]+)/[^/]+$")
_ROTATION = lazy(r"(?:\.old|(?<=[a-z])\.\d{1,3}|[.-]\d{8}(?:T\d{6}|\d\d)?)?(?:\.(?:gz|bz2|xz|zst))?$")
_DAY_IN_NAME = stamp_pattern(r"(?<!\d)(?P<year>(?:19|20)\d\d)-?(?P<month>\d\d)-?(?P<day>\d\d)T(?P<hour>00)")


def _is_host(folder: str) -> bool:
    return bool(_HOST_SHAPE.fullmatch(folder)) and not _PLAIN_FOLDERS.fullmatch(folder)


def host_in_path(name: str) -> str | None:
    """The nearest folder that is not one of the usual ones, unless the file's own name carries a host."""
    # No digit's value decides whether there is one, and an array's outputs differ in nothing else.
    return _host_in(name.translate(ZEROS)) and _host_in(name)


@lru_cache(maxsize=1024)
def _host_in(name: str) -> str | None:
    # An archive of one node's logs is often named after it.
    name = _ARCHIVE_OF_HOST.sub(r"\1/", name)
    folders, _, file_name = name.rpartition("/")
    if found := _SOS_REPORT.search(name) or _IN_FILE_NAME.fullmatch(file_name):
        return next(filter(None, found.groups()))
    if (found := _FOLDER_PER_HOST.search("/" + name)) and _is_host(host := next(filter(None, found.groups()))):
        return host
    if system_root := _SYSTEM_ROOT.search(name):
        folders = name[: system_root.start()]
    return next(filter(_is_host, reversed(folders.split("/"))), None)


def given_format(formats: tuple[tuple[str, str], ...], name: str) -> str | None:
    """`formats` has the globs and names of --format."""
    if not formats:
        return None
    base_name = name.rpartition("/")[2]
    return next((given for glob, given in formats if fnmatch(name, glob) or fnmatch(base_name, glob)), None)


def without_rotation(name: str) -> str:
    """The name of the live log that a rotated or compressed file was once."""
    return name if name.endswith((".out", ".err", ".log")) else _ROTATION.sub("", name) or name


def may_be_rotated_from(name: str, live_name: str) -> bool:
    """logrotate may move a log to any folder, and put any date or number before or after its extension."""
    own, live = name.rpartition("/")[2], live_name.rpartition("/")[2]
    stem = live.rpartition(".")[0] or live
    return own != live and own.startswith(stem) and not own[len(stem) : len(stem) + 1].isalnum()


def day_in_name(name: str) -> Stamp | None:
    """The date nearest to the end of the path, as in messages-20240304 or SchedLog.20240304T101500."""
    days = re.findall(r"(?<!\d)(?:19|20)\d\d-?\d\d-?\d\d(?=\d{6}\b|\D|$)", name)
    return next(filter(None, (find_stamp(f"{day}T00", _DAY_IN_NAME) for day in reversed(days))), None)
