"""The kernel's OOM killer."""

from tracelens.parsers.failures import types
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature

# As in "(sim)" and "((sd-pam))".
_NAME_IN_BRACKETS = r"\((?P<program>[^\n]{1,20}?)\)(?![^\s,.])"


SIGNATURES = (
    Signature(
        id="kernel.oom-killed",
        failure=types.OUT_OF_MEMORY,
        trigger="Killed process ",
        pattern=r"(?:(?P<cgroup>cgroup) out of memory: )?Killed process {pid},? (?:UID \d+, )?"
        + _NAME_IN_BRACKETS
        + r"(?:[^\n]{0,60}?anon-rss:(?P<kilobytes>\d{1,12})kB)?",
        signal_role=SignalRole.DIED,
        signal="SIGKILL",
        meaning="The kernel's OOM killer ended it to free memory.",
        says="was killed by the kernel's OOM killer[ at its {cgroup}'s limit][, holding {kilobytes:kB}]",
        samples=[
            Sample(
                "Out of memory: Killed process 4410 (sim) total-vm:9000000kB, anon-rss:8388608kB",
                "sim 4410 was killed by the kernel's OOM killer, holding 8,192 MiB",
                pid=4410,
                kilobytes="8388608",
                signal="SIGKILL",
            )
        ],
        near_misses=["oom_reaper: reaped process 4410 (sim)"],
    ),
    Signature(
        id="kernel.oom-victim",
        failure=types.OUT_OF_MEMORY,
        trigger="oom-kill:constraint",
        pattern=r"oom-kill:constraint=(?:[^,\n]*+,)*?(?:task_memcg=(?P<cgroup_path>[^,\s]*)|[^,\n]*+)"
        r",task=(?P<program>[^,]+),pid={pid}",
        says="was chosen by the OOM killer",
        samples=[
            Sample(
                "oom-kill:constraint=CONSTRAINT_MEMCG,task_memcg=/slurm/uid_1/job_43/step_0,task=sim,pid=4410,uid=1",
                "sim 4410 of job 43 was chosen by the OOM killer",
                cgroup_path="/slurm/uid_1/job_43/step_0",
                pid=4410,
                job="43",
            )
        ],
        near_misses=["oom-kill:constraint=CONSTRAINT_NONE,nodemask=(null)"],
    ),
    Signature(
        id="kernel.oom-chosen",
        failure=types.OUT_OF_MEMORY,
        trigger="Kill process ",
        pattern=r"ut of memory: Kill process {pid} " + _NAME_IN_BRACKETS,
        is_second_hand=True,
        says="was chosen by the OOM killer",
        samples=[
            Sample(
                "Out of memory: Kill process 4410 (sim) score 900 or sacrifice child",
                "sim 4410 was chosen by the OOM killer",
                pid=4410,
            )
        ],
        near_misses=["Out of memory: Killed process 4410 (sim)"],
    ),
    Signature(
        id="kernel.oom-killer-invoked",
        circumstance=types.HOST_TROUBLE,
        scan=Scan.NEARBY,
        trigger="invoked oom-killer",
        pattern=r"(?<!\S)(?P<reason>\S+) invoked oom-killer",
        says="{reason} asked for memory that was not there",
        samples=[Sample("sim invoked oom-killer: order=0", reason="sim")],
        near_misses=["sim disabled the oom-killer"],
    ),
)
