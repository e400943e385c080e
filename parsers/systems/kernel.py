"""The Linux kernel: dmesg, and the same messages inside syslog."""

from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import LogFormat, System
from tracelens.parsers.signatures import Kind, Scan, SignalRole, Signature
from tracelens.parsers.stamps import stamp_pattern

_LEVEL = r"(?:<\d>|kern *:(?P<level>\w+) *: )?"
_JOB_CGROUP = lazy(r"/(?:job_|jobid/|torque/)(\d{1,12})\b")
_CALLER = lazy(r"(?:\[ *[TC]\d+\] ?)?")

DMESG = LogFormat(
    name="kernel",
    stamps=(stamp_pattern(_LEVEL + r"\[ *(?P<uptime>\d{1,9})\.(?P<fraction>\d{6})\]"),),
    # dmesg -T, and --time-format iso
    shared_stamps=(stamp_pattern(_LEVEL + r"\[%a %b %e %T %Y\] "), stamp_pattern(r"%FT%T%z ")),
    signature=lazy(
        r":\d\d,\d{6}[+-]|\d{4}\] (?:\S+\[\d+\]: (?:segfault|Star)|traps: |INFO: task |Call Trace|Killed process"
        r"|(?:Memory cgroup )?[Oo]ut of mem|\S+ invoked oom|oom[-_]|nfs|Lustre|LNet|NVRM|mce: |EDAC|EXT\d|XFS|BUG: "
        r"|watchdog: |audit|Linux version|(?:eth|ib|mlx|usb |sd |CPU:? ?)\d|IPv6: |perf: )"
    ),
    header=_CALLER,
    daemon="kernel",
    file_daemons={r"dmesg[^/]*$": "kernel"},
    samples={
        "[  812.004512] eth0: link up": {"time": None, "message": "eth0: link up"},
        "[Tue Jul  4 01:02:03 2023] eth0: link down": {"time": "2023-07-04T01:02:03"},
        "kern  :err   : [81234.500000] I/O error": {"level": "error"},
        "2023-07-04T01:02:03,500000+02:00 eth0: link up": {"time": "2023-07-04T01:02:03.500000"},
    },
)

_PROCESS = r"(?P<program>[^\s\[\]]{1,16})\[{pid}\]:?"
_WHERE = r"(?: in (?P<module>[^\s\[]{1,100}))?"
# ruff: noqa: E501
# fmt: off
_RULES = (
    Signature(Kind.CLOCK, r"\[ *[0-9]+\.[0-9]{6}\] ", r"^\[ ?(?P<uptime>\d{1,9}\.\d{6})\]", "[  812.004512] eth0: link up",
         scan=Scan.SAMPLE, formats=("syslog",)),
    Signature(Kind.CLOCK, " Uptime=", r"\bUptime=(?P<uptime>\d{1,9})\b", "CPUs=8 Memory=64000 TmpDisk=100 Uptime=812"),
    Signature(Kind.CLOCK, "setting system clock", r"setting system clock to [^(]{1,40}\((?P<when>\d{10})\)",
         "rtc_cmos 00:00: setting system clock to 2023-11-14T22:13:20 UTC (1700000000)", formats=("kernel",)),
    Signature(Kind.CLOCK, r"audit\(1", r"\baudit\((?P<when>\d{10}\.\d+):",
         "audit: type=1400 audit(1700000000.250:7): denied", scan=Scan.SAMPLE, formats=("kernel",)),

    Signature(Kind.CRASHED, "segfault at ",
         _PROCESS + r" segfault at {address} r?ip \w+ r?sp \w+ error (?P<page_fault>[0-9a-f]{1,4})\b" + _WHERE,
         "sim[4410]: segfault at 8 ip 0000000000401136 sp 00007ffc0000 error 6 in sim[401000+1000]",
         role=SignalRole.DIED, signal="SIGSEGV"),
    Signature(Kind.CRASHED, "general protection", _PROCESS + r" general protection(?: fault)? r?ip:\S+ \S+ \S+" + _WHERE,
         "traps: sim[4410] general protection fault ip:401136 sp:7ffc0000 error:0 in sim[401000+1000]",
         role=SignalRole.DIED, signal="SIGSEGV"),
    Signature(Kind.CRASHED, "trap divide error", _PROCESS + r" trap divide error(?: r?ip:\S+ \S+ \S+)?" + _WHERE,
         "traps: sim[4410] trap divide error ip:401136 sp:7ffc0000 error:0", role=SignalRole.DIED, signal="SIGFPE"),
    Signature(Kind.CRASHED, "trap invalid opcode", _PROCESS + r" trap invalid opcode(?: r?ip:\S+ \S+ \S+)?" + _WHERE,
         "traps: sim[4410] trap invalid opcode ip:401136 sp:7ffc0000 error:0", role=SignalRole.DIED, signal="SIGILL"),
    Signature(Kind.OUT_OF_MEMORY, "Killed process ",
         r"(?:(?P<cgroup>cgroup) out of memory: )?Killed process {pid},? (?:UID \d+, )?\((?P<program>[^)\n]{1,20})\)"
         r"(?:[^\n]{0,60}?anon-rss:(?P<kilobytes>\d{1,12})kB)?",
         "Out of memory: Killed process 4410 (sim) total-vm:900kB, anon-rss:800kB", role=SignalRole.DIED, signal="SIGKILL",
         meaning="The kernel's OOM killer ended it to free memory.",
         says="was killed by the kernel's OOM killer[ at its {cgroup}'s limit][, holding {kilobytes} kB]"),

    Signature(Kind.OUT_OF_MEMORY, "oom-kill:constraint",
         r"oom-kill:constraint=(?:[^\n]*?task_memcg=\S*?(?:job_|jobid/|"
         r"torque/){job}(?=[/,]))?[^\n]*?,task=(?P<program>[^,]+),pid={pid}",
         "oom-kill:constraint=CONSTRAINT_MEMCG,task_memcg=/slurm/uid_1/job_43/step_0,task=sim,pid=4410,uid=1",
         says="was chosen by the OOM killer"),
    Signature(Kind.OUT_OF_MEMORY, "Kill process ", r"ut of memory: Kill process {pid} \((?P<program>[^)\n]{1,20})\)",
         "Out of memory: Kill process 4410 (sim) score 900 or sacrifice child", says="was chosen by the OOM killer"),
    Signature(Kind.STUCK, "blocked for more than",
         r"task {command}:{pid} blocked for more than (?P<seconds>\d+) seconds",
         "INFO: task sim:4410 blocked for more than 120 seconds.",
         says="was blocked in the kernel for more than {seconds} s",
         advice="The call trace names the file system or lock. `echo w > /proc/sysrq-trigger` lists every "
         "blocked task."),
    Signature(Kind.STUCK, "soft lockup",
         r"soft lockup - CPU#\d+ stuck for (?P<seconds>\d+)s! \[{command}:{pid}\]",
         "watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [sim:4410]",
         says="kept a CPU busy in the kernel for {seconds} s"),
    Signature(Kind.CRASHED, "Kernel panic - ", r"(?P<program>Kernel) panic - not syncing: (?P<detail>[^\n]{1,100})",
         "Kernel panic - not syncing: Fatal exception", says="panicked: {detail}"),

    Signature(Kind.HOST_TROUBLE, "invoked oom-killer", r"(?P<detail>\S+) invoked oom-killer",
         "sim invoked oom-killer: order=0", scan=Scan.NEARBY, says="{detail} asked for memory that was not there"),
    Signature(Kind.HOST_TROUBLE, "nfs: server", r"nfs: server (?P<detail>\S+) not responding",
         "nfs: server fs1 not responding, timed out", scan=Scan.NEARBY,
         says="the NFS server {detail} was not responding"),
    Signature(Kind.HOST_TROUBLE, "Stale (?:NFS )?file", r"Stale (?:NFS )?file handle", "open: Stale file handle",
         scan=Scan.NEARBY, says="an NFS file handle had gone stale"),
    Signature(Kind.HOST_TROUBLE, "No space left|quota exceeded", r"(?P<detail>No space left on device|Disk quota exceeded)",
         "write: No space left on device", scan=Scan.NEARBY, says="a disk was full ({detail})"),
    Signature(Kind.HOST_TROUBLE, "Hardware Error|Machine [Cc]heck|EDAC ",
         r"\A[^\n]*?(?:Hardware Error|Machine [Cc]heck (?:Exc|ev)|EDAC .*\b[CU]E\b)",
         "mce: [Hardware Error]: Machine check events logged", scan=Scan.NEARBY,
         says="the hardware reported a machine check"),
    Signature(Kind.HOST_TROUBLE, "I/O error|-fs error|Remounting filesystem",
         r"\A[^\n]*?(?:I/O error|-fs error|Remounting filesystem read-only)",
         "blk_update_request: I/O error, dev sda, sector 8", scan=Scan.NEARBY, says="a disk or file system failed"),
    Signature(Kind.HOST_TROUBLE, "LustreError|was evicted by", r"\A[^\n]*?(?:LustreError|was evicted by)",
         "LustreError: 11-0: operation ost_write failed", scan=Scan.NEARBY, says="Lustre reported an error"),
    Signature(Kind.HOST_TROUBLE, "[Ll]ink (?:is )?[Dd]own", r"[Ll]ink (?:is )?[Dd]own", "eth0: NIC Link is Down",
         scan=Scan.NEARBY, says="a network link went down"),
    Signature(Kind.HOST_TROUBLE, "NVRM: Xid", r"NVRM: Xid \([^)]*\): (?P<detail>\d+)",
         "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off", scan=Scan.NEARBY, says="a GPU reported Xid {detail}"),
)
# fmt: on

SYSTEM = System(name="Linux", formats=(DMESG,), signatures=_RULES, daemons="kernel", jobs_in=_JOB_CGROUP.findall)
