"""What the dynamic loader prints when a program cannot start, and what is known of scripts."""

from tracelens.parsers.failures import types
from tracelens.parsers.failures.vocabulary import Confidence
from tracelens.parsers.signatures import Sample, Signature, Use

_SAME_MODULES = (
    "Load the modules that it was built with in the job's script; `ldd` on a compute node lists what is missing."
)
SIGNATURES = (
    Signature(
        id="runtime.missing-library",
        failure=types.NOT_STARTED,
        confidence=Confidence.LIKELY,
        trigger="while loading shared",
        pattern=r"(?:{program}: )?error while loading shared libraries: (?P<reason>[^\s:]+(?:: [^:\n]+)?)",
        about_writer=True,
        says="could not load a library: {reason}",
        advice=_SAME_MODULES,
        samples=[
            Sample(
                "./sim: error while loading shared libraries: libfft.so.3: cannot open shared object file",
                "sim could not load a library: libfft.so.3: cannot open shared object file",
            )
        ],
        near_misses=["unable to open mca_mtl_psm: libpsm.so.1: cannot open shared object file (ignored)"],
    ),
    Signature(
        id="runtime.library-too-old",
        failure=types.NOT_STARTED,
        confidence=Confidence.LIKELY,
        trigger=r"not found \(required by",
        pattern=r"^ ?(?!\w+Error){program}: (?P<reason>\S+: version [`']\S+' not found) \(required by",
        says="needs a newer library: {reason}",
        advice="It was built on a newer system than this node's. Build it on the cluster, or load its compiler's "
        "module.",
        samples=[
            Sample(
                "./sim: /lib64/libc.so.6: version `GLIBC_2.34' not found (required by ./sim)",
                "sim needs a newer library: /lib64/libc.so.6: version `GLIBC_2.34' not found",
            )
        ],
        near_misses=["./sim: /lib64/libz.so.1: no version information available (required by ./sim)"],
    ),
    Signature(
        id="runtime.missing-symbol",
        failure=types.NOT_STARTED,
        confidence=Confidence.LIKELY,
        trigger="symbol lookup error",
        pattern=r"{program}: symbol lookup error: {reason}",
        says="met another version of a library than it was built with: {reason}",
        advice=_SAME_MODULES,
        samples=[
            Sample(
                "./sim: symbol lookup error: /opt/lib/libfft.so.3: undefined symbol: plan_many",
                "sim met another version of a library than it was built with: /opt/lib/libfft.so.3: undefined "
                "symbol: plan_many",
            )
        ],
        near_misses=["unable to open mca_btl_ofi: undefined symbol: fi_open (ignored)"],
    ),
    Signature(
        id="runtime.job-script",
        use=Use.JOB_OF_TEXT,
        trigger=r"(?:_script|\.SC|scripts/[0-9]+|\.shell): (?:line )?[0-9]",
        pattern=r"(?P<script>/\S{1,300}): (?:line )?\d+: ",
        formats=("text",),
        samples=[
            Sample(
                "/var/spool/slurmd/job00043/slurm_script: line 9: sim: command not found",
                script="/var/spool/slurmd/job00043/slurm_script",
                job="43",
            )
        ],
        near_misses=["/var/spool/slurmd/job00043/slurm_script"],
    ),
)
