"""GPFS (Spectrum Scale, Storage Scale): mmfs.log, and the same messages in syslog. A `server` is a cluster."""

from dataclasses import replace

from tracelens.parsers.failures import types
from tracelens.parsers.failures.vocabulary import Confidence
from tracelens.parsers.patterns import lazy
from tracelens.parsers.records import Fields, Level, LogFormat, Record
from tracelens.parsers.signatures import Sample, Scan, Signature
from tracelens.parsers.stamps import stamp_pattern
from tracelens.parsers.systems.storage.outages import OUTAGE, SERVER_ANSWERS, STALL

_LEVELS = {"X": Level.FATAL, "E": Level.ERROR, "W": Level.WARNING, "D": Level.DEBUG}
_SEVERITY = lazy(r"(?:GPFS: 6027-\d+ )?\[([A-Z])\] ")


def _read_record(_fields: Fields, message: str) -> Record:
    severity = _SEVERITY.match(message)
    return Record(message, level=_LEVELS.get(severity[1], Level.INFO) if severity else None)


LOG = LogFormat(
    name="generic",
    stamps=(stamp_pattern(r"%F_%T%z: "),),
    # Before 4.2.3.
    shared_stamps=(stamp_pattern(r"%a %b %e %T (?:%Z )?%Y: "),),
    signature=lazy(r"\d{4}: (?:\[[XEWNID]\] |GPFS: |mmfsd|runmmfs)"),
    read=_read_record,
    significant_digits="",
    level_marks=r"\[[XEWD]\] ",
    daemon="mmfsd",
    file_daemons={r"mmfs\.log[^/]*$": "mmfsd"},
    samples={
        "2023-07-04_01:02:03.250+0200: [E] Unable to contact any quorum nodes during cluster probe.": {
            "time": "2023-07-04T01:02:03.250",
            "utc_offset": 7200,
            "level": "error",
        },
        "Tue Jul  4 01:02:03.250 2023: [N] mmfsd ready": {"time": "2023-07-04T01:02:03.250", "level": "info"},
    },
)

_CLUSTER = r"(?P<server>\w[\w.-]{0,200}(?<![.]))"
_NODE = r"[\d.]+ \({host}(?: in \S+)?\)"
_WHY_EXPELLED = (
    "The cluster manager's mmfs.log says who asked and why. Check the network and the free memory of {host}."
)
_LOST_THE_MOUNT = replace(OUTAGE, advice=_WHY_EXPELLED)

SIGNATURES = (
    Signature(
        id="gpfs.expelled",
        failure=_LOST_THE_MOUNT,
        trigger="node (?:is being|will be|got|was|has been) expelled from",
        pattern=rf"This node (?:is being|will be|got|was|has been) expelled from (?:the )?cluster(?: "
        rf"(?!due){_CLUSTER})?"
        r"(?: due to (?P<detail>[^\n]{1,120}))?",
        says="was expelled from the GPFS cluster[ {server}][ due to {detail}]",
        samples=[
            Sample(
                "2023-07-04_01:02:03.250+0200: [E] This node is being expelled from the cluster.",
                "a node was expelled from the GPFS cluster",
            )
        ],
        near_misses=["This node is being added to the cluster."],
    ),
    Signature(
        id="gpfs.node-expelled",
        failure=_LOST_THE_MOUNT,
        trigger=r"\) is being expelled|Expelling:? [0-9]",
        pattern=r"(?:Node (?=[^\n]{1,200}\) is being expelled)|Expelling:? )"
        + _NODE
        + r"(?: is being expelled (?:due to|because of) (?P<detail>[\w ]{1,60}))?",
        says="was expelled from the GPFS cluster[ due to {detail}]",
        samples=[
            Sample(
                "Jul  4 01:02:03 fs1 mmfs: [E] Node 10.0.0.2 (n2) is being expelled due to expired lease.",
                "n2 was expelled from the GPFS cluster due to expired lease",
                host="n2",
            ),
            Sample(
                "Tue Jul  4 01:02:03.250 2023: [N] Expel 10.0.0.2 (n2) request from 10.0.0.1 (n1). Expelling: "
                "10.0.0.2 (n2)",
                "n2 was expelled from the GPFS cluster",
                host="n2",
            ),
        ],
        near_misses=["[N] Node 10.0.0.2 (n2) lease renewal is overdue. Pinging to check if it is alive"],
    ),
    Signature(
        id="gpfs.membership-lost",
        failure=_LOST_THE_MOUNT,
        trigger="Lost membership in cluster",
        pattern=rf"Lost membership in cluster {_CLUSTER}\. Unmounting",
        says="lost its membership in the GPFS cluster {server}, whose file systems were unmounted",
        samples=[
            Sample(
                "2023-07-04_01:02:03.250+0200: [E] Lost membership in cluster store.example. Unmounting file systems.",
                "a node lost its membership in the GPFS cluster store.example, whose file systems were unmounted",
            )
        ],
        near_misses=["[I] Joined remote cluster store.example"],
    ),
    Signature(
        id="gpfs.daemon-died",
        failure=types.STORAGE_FAULT,
        trigger="shutting down abnormally|logAssertFailed",
        pattern=r"(?:\[X\] logAssertFailed: (?P<check>[^\n]{1,200})|The mmfs daemon is shutting down abnormally)",
        says="lost its GPFS daemon, which shut down abnormally[ on a failed assertion: {check}]",
        advice="Read the end of /var/adm/ras/mmfs.log.previous[ on {host}], and keep a gpfs.snap for IBM.",
        samples=[
            Sample(
                "2023-07-04_01:02:03.250+0200: [X] The mmfs daemon is shutting down abnormally.",
                "a node lost its GPFS daemon, which shut down abnormally",
            )
        ],
        near_misses=["2023-07-04_01:02:03.250+0200: [N] mmfsd is shutting down."],
    ),
    Signature(
        id="gpfs.forced-unmount",
        failure=types.STORAGE_FAULT,
        trigger="unmounted by the system|MMFS_SYSTEM_UNMOUNT",
        pattern=r"File System (?P<volume>\S+) unmounted by the system with return code (?P<code>\d+)"
        r"|Error=MMFS_SYSTEM_UNMOUNT",
        says="had a GPFS file system[, {volume},] unmounted by force[ with return code {code}]",
        advice="Check its disks with `mmlsdisk -e`, and read the file system manager's mmfs.log.",
        samples=[
            Sample(
                "2023-07-04_01:02:03.250+0200: [X] File System scratch unmounted by the system with return code 218 "
                "reason code 0",
                "a node had a GPFS file system, scratch, unmounted by force with return code 218",
            )
        ],
        near_misses=["[I] Command: successful unmount scratch"],
    ),
    Signature(
        id="gpfs.no-quorum",
        failure=STALL,
        confidence=Confidence.LIKELY,
        trigger="Unable to contact any quorum",
        pattern=r"Unable to contact any quorum nodes",
        says="was unable to contact any quorum nodes of its GPFS cluster",
        advice="Check the network to the quorum nodes, TCP port 1191 too, and `mmgetstate -a`.",
        samples=[
            Sample(
                "2023-07-04_01:02:03.250+0200: [E] Unable to contact any quorum nodes during cluster probe.",
                "a node was unable to contact any quorum nodes of its GPFS cluster",
            )
        ],
        near_misses=["[I] Connected to 2 quorum nodes"],
    ),
    Signature(
        id="gpfs.joined",
        circumstance=SERVER_ANSWERS,
        trigger="mmfsd ready|Disk lease reacquired|Remounted [a-z]",
        pattern=r"mmfsd ready|Disk lease reacquired|\] Remounted \w",
        samples=[Sample("2023-07-04_01:02:03.250+0200: [N] Disk lease reacquired in cluster store.example.")],
        near_misses=["EXT4-fs (sda1): Remounted read-write"],
    ),
    Signature(
        id="gpfs.trouble",
        circumstance=types.STORAGE_TROUBLE,
        scan=Scan.NEARBY,
        trigger="Disk lease period expired|Bad TCP state|VERBS RDMA|MMFS_DISKFAIL|Disk failure\\. |Unable to contact "
        "any q",
        pattern=r"(?P<detail>Disk lease period expired|Bad TCP state detected|MMFS_DISKFAIL|Disk failure(?=\. Volume)"
        r"|Unable to contact any quorum nodes|VERBS RDMA:? (?:failed to start|fatal \w+ \w+|\w+ \w* ?error \w+))",
        says='GPFS reported "{detail}"',
        samples=[
            Sample(
                "[N] Disk lease period expired 0.430 seconds ago in cluster store.example.",
                detail="Disk lease period expired",
            )
        ],
        near_misses=["[I] VERBS RDMA started."],
    ),
)
