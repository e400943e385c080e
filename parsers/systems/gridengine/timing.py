"""The records of Grid Engine that bound the skew between clocks."""

from tracelens.parsers.signatures import Sample, Scan, Signature, Use

SIGNATURES = (
    Signature(
        id="gridengine.order-delete-registered",
        use=Use.ORDER,
        order=("sge delete", False),
        scan=Scan.SAMPLE,
        trigger="for deletion",
        pattern=r"has registered the job {job} for deletion",
        says="is registered for deletion",
        samples=[Sample("u1 has registered the job 77 for deletion", job="77")],
        near_misses=["u1 has deleted job 77"],
    ),
    Signature(
        id="gridengine.order-delete-delivered",
        use=Use.ORDER,
        order=("sge delete", True),
        scan=Scan.SAMPLE,
        trigger="SIGNAL jid",
        pattern=r"SIGNAL jid: {job} jatask: 1 signal: KILL",
        says="is signalled on its node",
        samples=[Sample("SIGNAL jid: 77 jatask: 1 signal: KILL", job="77")],
        near_misses=["SIGNAL jid: 77 jatask: 1 signal: USR1"],
    ),
    Signature(
        id="gridengine.order-limit-passed",
        use=Use.ORDER,
        order=("sge limit", False),
        scan=Scan.SAMPLE,
        trigger="exceeded hard wallclock",
        pattern=r"job {job} exceeded hard",
        says="passes its limit on its node",
        samples=[Sample("job 77.1 exceeded hard wallclock time", job="77.1")],
        near_misses=["job 77.1 exceeded soft wallclock time"],
    ),
    Signature(
        id="gridengine.order-failure-reported",
        use=Use.ORDER,
        order=("sge limit", True),
        scan=Scan.SAMPLE,
        trigger="failed on host",
        pattern=r"job {job} failed on host",
        says="is reported as failed to the qmaster",
        samples=[Sample("job 77.1 failed on host n1", job="77.1")],
        near_misses=["job 77.1 finished on host n1"],
    ),
)
