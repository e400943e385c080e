"""The records of HTCondor that settle a log's zone and bound the skew between clocks."""

from tracelens.parsers.signatures import Sample, Scan, Signature, Use

SIGNATURES = (
    Signature(
        id="htcondor.dump-time",
        use=Use.CLOCK,
        trigger="at timestamp ",
        pattern=r"Stack dump for process \d+ at timestamp (?P<when>\d{10})",
        samples=[Sample("Stack dump for process 4410 at timestamp 1700000000 (9 frames)", when="1700000000")],
        near_misses=["Stack dump for process 4410"],
    ),
    Signature(
        id="htcondor.end-time",
        use=Use.CLOCK,
        scan=Scan.SAMPLE,
        trigger="own accord at ",
        pattern=r"of its own accord at (?P<when>\S+Z)",
        formats=("htcondor-joblog",),
        samples=[
            Sample(
                "005 (088.004.000) 2023-06-30 10:00:00 Job terminated of its own accord at 2023-06-30T08:00:00Z "
                "with exit-code 0.",
                when="2023-06-30T08:00:00Z",
                job="88.4",
            )
        ],
        near_misses=["005 (088.004.000) 2023-06-30 10:00:00 Job terminated."],
    ),
    Signature(
        id="htcondor.order-shadow-started",
        use=Use.ORDER,
        order=("htcondor claim", False),
        scan=Scan.SAMPLE,
        trigger="Started shadow for",
        pattern=r"Started shadow for job {job}",
        says="is given a shadow",
        samples=[Sample("Started shadow for job 88.4 on slot1@n1", job="88.4")],
        near_misses=["Shadow pid 5120 for job 88.4"],
    ),
    Signature(
        id="htcondor.order-job-arrived",
        use=Use.ORDER,
        order=("htcondor claim", True),
        scan=Scan.SAMPLE,
        trigger="Remote job ID is",
        pattern=r"Remote job ID is {job}",
        says="arrives at the startd",
        samples=[Sample("slot1: Remote job ID is 88.4", job="88.4")],
        near_misses=["slot1: Remote owner is u1"],
    ),
    Signature(
        id="htcondor.order-process-exited",
        use=Use.ORDER,
        order=("htcondor end", False),
        scan=Scan.SAMPLE,
        trigger="Process exited, pid",
        pattern=r"Process exited, pid=",
        says="ends under its starter",
        samples=[Sample("Process exited, pid=5130, status=0")],
        near_misses=["Process started, pid=5130"],
    ),
    Signature(
        id="htcondor.order-end-reported",
        use=Use.ORDER,
        order=("htcondor end", True),
        scan=Scan.SAMPLE,
        trigger="terminated: ",
        pattern=r"Job {job} terminated: ",
        says="is reported as ended to its shadow",
        samples=[Sample("Job 88.4 terminated: exited with status 0", job="88.4")],
        near_misses=["Job 88.4 is being evicted"],
    ),
)
