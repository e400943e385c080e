"""The forms in which dmesg and /dev/kmsg print the kernel's records."""

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, LogFormat, Record, level_named, level_of_priority
from tracelens.parsers.stamps import stamp_pattern

# dmesg --raw and --decode
_LEVEL = r"(?:<(?P<priority>\d{1,3})>|(?:kern|user|daemon|syslog|auth) *:(?P<level>\w+) *: )?"
_CALLER = lazy(r"(?:\[ *[TC]\d+\] ?)?")


def _read_record(fields: Fields, message: str) -> Record:
    if fields.get("unpadded_micros"):
        message = message.replace("\\x0a", "\n").replace("\\x09", "\t")
    priority = fields.get("priority")
    return Record(message, level=level_of_priority(int(priority)) if priority else level_named(fields.get("level")))


DMESG = LogFormat(
    name="kernel",
    stamps=(
        stamp_pattern(_LEVEL + r"\[ *(?P<uptime>\d{1,9})\.(?P<fraction>\d{6})\]"),
        # /dev/kmsg: the priority, a serial number, microseconds since the boot, and flags
        stamp_pattern(
            r"(?P<priority>\d{1,3}),\d{1,12},(?P<uptime>\d{0,9}?)(?P<unpadded_micros>\d{1,6}),[-c+](?:,caller=[TC]\d+)?;"
        ),
    ),
    # dmesg -T, and --time-format iso
    shared_stamps=(stamp_pattern(_LEVEL + r"\[%a %b %e %T %Y\] "), stamp_pattern(_LEVEL + r"%FT%T%z ")),
    signature=lazy(
        r":\d\d,\d{6}[+-]|\d{4}\] (?:\S+\[\d+\]: (?:segfault|Star)|traps: |INFO: task |Call Trace|Killed process"
        r"|(?:Memory cgroup )?[Oo]ut of mem|\S+ invoked oom|oom[-_]|nfs|Lustre|LNet|NVRM|mce: |EDAC|EXT\d|XFS|BUG: "
        r"|nvidia-|amdgpu|pcieport|(?:\{\d+\})?\[Hardware Error|Memory failure|MCE"
        r"|watchdog: |audit|Linux version|(?:eth|ib|mlx|usb |sd |CPU:? ?)\d|IPv6: |perf: )"
    ),
    header=_CALLER,
    read=_read_record,
    level_marks="^<?[0-9]+[>,]",
    significant_digits=r"^<?\d+[>,]",
    daemon="kernel",
    file_daemons={r"dmesg[^/]*$": "kernel"},
    samples={
        "[  812.004512] eth0: link up": {"time": None, "message": "eth0: link up"},
        "[Tue Jul  4 01:02:03 2023] eth0: link down": {"time": "2023-07-04T01:02:03"},
        "kern  :err   : [81234.500000] I/O error": {"level": "error"},
        "<4>[  812.004512] eth0: link down": {"level": "warning"},
        "3,1812,812004512,-;I/O error\\x0aagain": {"level": "error", "message": "I/O error\nagain"},
        "5,0,0,-,caller=T0;Linux version 6.1.0": {"message": "Linux version 6.1.0"},
        "2023-07-04T01:02:03,500000+02:00 eth0: link up": {"time": "2023-07-04T01:02:03.500000"},
        "kern  :warn  : 2023-07-04T01:02:03,500000+02:00 eth0: link down": {"level": "warning", "utc_offset": 7200},
    },
)
