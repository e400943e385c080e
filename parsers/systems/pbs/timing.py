"""The records of PBS that settle a log's zone and bound the skew between clocks."""

from tracelens.parsers.signatures import Sample, Scan, Signature, Use

SIGNATURES = (
    Signature(
        id="pbs.end-time",
        use=Use.CLOCK,
        scan=Scan.SAMPLE,
        trigger=" end=",
        pattern=r"\bend=(?P<when>\d{10})\b",
        formats=("pbs-accounting",),
        samples=[
            Sample("07/04/2012 01:02:03;E;77.srv;user=u end=1700000000 Exit_status=0", when="1700000000", job="77")
        ],
        near_misses=["07/04/2012 01:02:03;D;77.srv;user=u start=1700000000"],
    ),
    Signature(
        id="pbs.order-job-run",
        use=Use.ORDER,
        order=("pbs start", False),
        scan=Scan.SAMPLE,
        trigger="Job Run at",
        pattern=r"^Job Run at request",
        says="is sent to its MOM",
        samples=[Sample("Job Run at request of maui@srv")],
        near_misses=["Job Queued at request of u1@login1"],
    ),
    Signature(
        id="pbs.order-job-started",
        use=Use.ORDER,
        order=("pbs start", True),
        scan=Scan.SAMPLE,
        trigger="tarted, pid = ",
        pattern=r"[Ss]tarted, pid = ",
        says="is started by the MOM",
        samples=[Sample("job 77.srv started, pid = 900")],
        near_misses=["job 77.srv started"],
    ),
    Signature(
        id="pbs.order-script-ended",
        use=Use.ORDER,
        order=("pbs end", False),
        scan=Scan.SAMPLE,
        trigger="task (?:0000000)?1 terminated",
        pattern=r"task (?:0000000)?1 terminated",
        says="ends on its node",
        samples=[Sample("job 77.srv task 1 terminated, sid 900")],
        near_misses=["job 77.srv task 2 terminated, sid 900"],
    ),
    Signature(
        id="pbs.order-end-reported",
        use=Use.ORDER,
        order=("pbs end", True),
        scan=Scan.SAMPLE,
        trigger="Exit_status=",
        pattern=r"^Exit_status=",
        says="is reported as ended to the server",
        samples=[Sample("Exit_status=0")],
        near_misses=["obit sent to server"],
    ),
)
