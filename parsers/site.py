"""A site's own formats and rules, from the tables of its configuration file. Every error names its key."""

import fnmatch
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, TypeVar

from tracelens.parsers.catalog import Catalog
from tracelens.parsers.records import Fields, LogFormat, Record, System, WriterKey, plain_record
from tracelens.parsers.samples import sample_errors
from tracelens.parsers.signals import name_in
from tracelens.parsers.signatures import Kind, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.statuses import exit_code, shell_status, wait_status

_T = TypeVar("_T")
_TYPE_NAMES: dict[type, str] = {
    str: "a string",
    int: "a whole number",
    list: "a list",
    bool: "true or false",
    dict: "a table",
}
_SAMPLE_KEYS = {"time": str, "host": str, "daemon": str, "pid": int, "level": str, "jobs": list, "message": str}
_HEADER_GROUPS = ("host", "daemon", "pid", "level", "job")
_KINDS = {
    "signal": Kind.SIGNALLED,
    "ended": Kind.ENDED,
    "crash": Kind.CRASHED,
    "heap-corruption": Kind.HEAP_DAMAGE,
    "fatal-error": Kind.FATAL,
    "hang": Kind.STUCK,
    "out-of-memory": Kind.OUT_OF_MEMORY,
    "limit-exceeded": Kind.LIMIT_HIT,
    "killed": Kind.KILLED,
    "node-lost": Kind.NODE_LOST,
    "host-trouble": Kind.HOST_TROUBLE,
}
_STATUSES = {"exit": exit_code, "shell": shell_status, "wait": wait_status}


class SiteError(Exception):
    """Its message starts with the key at fault."""


class Table:
    def __init__(self, values: object, path: str, keys: Sequence[str]) -> None:
        if not isinstance(values, dict):
            raise SiteError(f"{path.rstrip('.')}: must be a table")
        self._values: dict[str, Any] = values
        self._path = path
        for key in (key for key in values if key not in keys):
            close = get_close_matches(key, keys, 1)
            raise self.error(
                key, f"unknown key; did you mean {close[0]}?" if close else f"unknown key; there are {', '.join(keys)}"
            )

    def error(self, key: str, problem: str) -> SiteError:
        return SiteError(f"{self._path}{key}: {problem}")

    def get(self, key: str, kind: type[_T]) -> _T | None:
        value = self._values.get(key)
        if value is not None and type(value) is not kind:
            raise self.error(key, f"must be {_TYPE_NAMES[kind]}")
        return value

    def required(self, key: str) -> str:
        if not (value := self.get(key, str)):
            raise self.error(key, "is missing")
        return value

    def strings(self, key: str) -> list[str]:
        values = self.get(key, list) or []
        if not all(isinstance(value, str) for value in values):
            raise self.error(key, "must be a list of strings")
        return values

    def choice(self, key: str, choices: Mapping[str, _T]) -> _T | None:
        value = self.get(key, str)
        if value is not None and value not in choices:
            raise self.error(key, f"must be one of {', '.join(choices)}")
        return None if value is None else choices[value]

    def regex(self, key: str) -> re.Pattern[str] | None:
        pattern = self.get(key, str)
        try:
            return None if pattern is None else re.compile(pattern)
        except re.error as error:
            raise self.error(key, f"not a regular expression: {error}") from error

    def tables(self, key: str, keys: Sequence[str]) -> Iterator["Table"]:
        if isinstance(self._values.get(key), dict):
            raise self.error(key, "needs double brackets, as in [[format]]")
        for number, values in enumerate(self.get(key, list) or [], 1):
            yield Table(values, f"{self._path}{key}[{number}].", keys)


def site_system(table: Table) -> System:
    format_keys = ("name", "stamp", "header", "continuation", "job", "daemon", "files", "sample")
    rule_keys = (
        "kind",
        "trigger",
        "pattern",
        "sample",
        "role",
        "signal",
        "status",
        "about_writer",
        "meaning",
        "says",
        "advice",
    )
    return System(
        name="site",
        formats=tuple(map(_format, table.tables("format", format_keys))),
        signatures=tuple(map(_rule, table.tables("rule", rule_keys))),
    )


def _stamp(table: Table) -> re.Pattern[str]:
    template = table.required("stamp")
    try:
        pattern = stamp_pattern(template, literal=True)
        # The index checks the character after a stamp too, so that a longer number is not cut.
        pattern = re.compile(pattern.pattern + r"\s" * bool(re.search("%.$", template)), re.ASCII)
    except (ValueError, re.error) as error:
        raise table.error("stamp", str(error)) from error
    if not {"hour", "epoch"} & pattern.groupindex.keys():
        raise table.error("stamp", "needs a time of day (%H or %T) or an epoch (%s)")
    return pattern


def _format(table: Table) -> LogFormat:
    name, header, job = table.required("name"), table.regex("header") or re.compile(""), table.regex("job")
    for unknown in header.groupindex.keys() - set(_HEADER_GROUPS):
        raise table.error("header", f"unknown group {unknown}; there are {', '.join(_HEADER_GROUPS)}")
    if job and job.groups != 1:
        raise table.error("job", "needs exactly one group, around the id")

    def read(fields: Fields, message: str) -> Record:
        jobs = filter(None, (fields.get("job"), *(job.findall(message) if job else ())))
        return replace(plain_record(fields, message), jobs=tuple(jobs))

    daemon = (table.get("daemon", str) or name).lower()
    log_format = LogFormat(
        name=name,
        stamps=(_stamp(table),),
        header=header,
        read=read,
        writer_key=WriterKey() if {"host", "daemon"} & header.groupindex.keys() else None,
        continuation=table.regex("continuation"),
        daemon=daemon,
        file_daemons={"(?:^|/)" + fnmatch.translate(glob): daemon.replace("\\", "") for glob in table.strings("files")},
    )
    samples = list(table.tables("sample", ("line", *_SAMPLE_KEYS)))
    if not samples:
        raise table.error("sample", "is missing; add a [[format.sample]] with a line of the log")
    for sample in samples:
        expected: dict[str, object] = {
            key: value for key, kind in _SAMPLE_KEYS.items() if (value := sample.get(key, kind)) is not None
        }
        expected |= {"jobs": tuple(sample.strings("jobs"))} if "jobs" in expected else {}
        sampled = replace(log_format, samples={sample.required("line"): expected})
        for problem in sample_errors(Catalog([System(name="site", formats=(sampled,))]), sampled):
            raise sample.error("line", problem)
    # With file names given, it claims no other file that happens to share its stamp.
    return replace(log_format, stamps=(), shared_stamps=log_format.stamps) if log_format.file_daemons else log_format


def _rule(table: Table) -> Signature:
    table.required("kind")
    trigger, signal = table.required("trigger"), table.get("signal", str)
    if signal and not name_in(signal):
        raise table.error("signal", f"{signal!r} is no signal")
    rule = Signature(
        table.choice("kind", _KINDS) or Kind.SIGNALLED,
        re.escape(trigger),
        table.required("pattern"),
        table.required("sample"),
        role=table.choice("role", {role.value: role for role in SignalRole}),
        signal=signal,
        status=table.choice("status", _STATUSES),
        about_writer=bool(table.get("about_writer", bool)),
        meaning=table.get("meaning", str),
        says=table.get("says", str),
        advice=table.get("advice", str),
    )
    try:
        groups = rule.regex.groupindex.keys()
    except re.error as error:
        raise table.error("pattern", f"not a regular expression: {error}") from error
    if trigger not in rule.sample:
        raise table.error("trigger", "does not occur in the sample")
    if not rule.regex.search(rule.sample):
        raise table.error("pattern", "does not match the sample")
    if rule.status and "status" not in groups:
        raise table.error("status", "needs {status} in the pattern")
    if not rule.status and not rule.role and (signal or {"signal", "number"} & groups):
        raise table.error("role", "is missing; a signal is sent, received or died")
    return rule
