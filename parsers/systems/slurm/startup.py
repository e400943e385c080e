"""A Slurm or MUNGE daemon cannot start. Often only `error:` lines say why."""

from dataclasses import replace

from tracelens.parsers.failures import types
from tracelens.parsers.failures.causes import of_type
from tracelens.parsers.failures.rules import CauseRule, Failures, Link, Relation, Window
from tracelens.parsers.failures.vocabulary import Blame, Confidence, Role
from tracelens.parsers.signatures import Sample, Signature
from tracelens.parsers.stamps import SECOND
from tracelens.parsers.systems.slurm.formats import ERROR

# Each layer adds an error of its own, and the innermost is declared first.
CANNOT_START = replace(
    types.FATAL_ERROR,
    blame=Blame.SYSTEM,
    says="could not start: {reason}",
    has_one_reason=False,
    host_reach=2 * SECOND,
    advice="Run it in the foreground with -D -vvv[ on {host}].",
)
_FUNCTION = r"(?:\w+: )?"
# It runs on without the others, such as mpi/pmix and serializer/json.
_NEEDED_PLUGIN = (
    r"(?:auth|cred|crypto|cgroup|proctrack|task|select|sched|priority|switch|topology|gres|gpu|job_submit|jobcomp"
    r"|job_container|jobacct_gather|acct_gather_\w+|accounting_storage|node_features|burst_buffer|preempt)/\w+"
)
# A sound daemon logs these as it starts.
HARMLESS_ERRORS = (
    r"error: +(?:Couldn't load specified plugin name for mpi/|MPI: Cannot create context|mpi/pmix\w*: init: |chdir\("
    r"|Configured MailProg|Domain socket directory|xcpuinfo_hwloc_topo_load|Database settings not recommended"
    r"|Could not open \w+ state file|NOTE: Trying backup state)"
)

SIGNATURES = (
    Signature(
        id="slurm.configuration-unreadable",
        failure=CANNOT_START,
        confidence=Confidence.LIKELY,
        trigger="Parse error in file|Parsing error at unrec|s_p_parse_file: (?:unable|cannot)",
        pattern=ERROR + _FUNCTION + r"(?P<reason>(?:Parse error in file|Parsing error at unrecognized key|(?:unable to "
        r"(?:status|read)|cannot stat) (?:file|\"))[^\n]{1,300})",
        about_writer=True,
        says="could not read its configuration: {reason}",
        advice="Mend that line. A key may belong to another release of Slurm.",
        samples=[
            Sample(
                "slurmctld: error: _parse_next_key: Parsing error at unrecognized key: Colour",
                "slurmctld could not read its configuration: Parsing error at unrecognized key: Colour",
            )
        ],
        near_misses=["debug: Reading slurm.conf file: /etc/slurm/slurm.conf"],
    ),
    Signature(
        id="slurm.cgroups-unusable",
        failure=CANNOT_START,
        confidence=Confidence.LIKELY,
        trigger="cgroup namespace '|unable to mount [a-z]+ cgroup|Could not create scope|cannot create cgroup context"
        "|plugin name for cgroup/|cgroup mountpoint does not|cannot setup the scope|cannot connect to dbus",
        pattern=ERROR
        + _FUNCTION
        + r"(?P<reason>(?:cgroup namespace '\w+' not mounted|unable to mount \w+ cgroup|Could "
        r"not create scope|cannot create cgroup context|Couldn't (?:find the|load) specified plugin name for cgroup/"
        r"|The cgroup mountpoint does not align|cannot setup the scope|cannot connect to dbus)[^\n]{0,200})",
        about_writer=True,
        advice="Compare `stat -fc %T /sys/fs/cgroup` with CgroupPlugin in cgroup.conf. Version 2 needs Slurm 22.05 or "
        "later, built with the dbus and bpf headers.",
        samples=[
            Sample(
                "slurmd: error: cgroup namespace 'cpuset' not mounted. aborting",
                "slurmd could not start: cgroup namespace 'cpuset' not mounted. aborting",
            )
        ],
        near_misses=["debug: cgroup namespace 'cpuset' is now mounted"],
    ),
    Signature(
        id="slurm.port-taken",
        failure=CANNOT_START,
        confidence=Confidence.LIKELY,
        trigger="Error binding slurm stream|Unable to bind listen port",
        pattern=ERROR + r"(?P<reason>(?:Error binding slurm stream socket|Unable to bind listen port)[^\n]{0,100})",
        about_writer=True,
        says="could not listen on its port: {reason}",
        advice="`ss -ltnp` shows who has the port: often an earlier run of the same daemon.",
        samples=[
            Sample(
                "slurmd: error: Error binding slurm stream socket: Address already in use",
                "slurmd could not listen on its port: Error binding slurm stream socket: Address already in use",
            )
        ],
        near_misses=["debug: listening on port 6818"],
    ),
    Signature(
        id="slurm.spool-unusable",
        failure=CANNOT_START,
        confidence=Confidence.LIKELY,
        trigger="Unable to initialize slurmd spool",
        pattern=ERROR + r"(?P<reason>Unable to initialize slurmd spooldir)",
        about_writer=True,
        advice="Create the SlurmdSpoolDir of slurm.conf[ on {host}].",
        samples=[
            Sample(
                "slurmd: error: Unable to initialize slurmd spooldir",
                "slurmd could not start: Unable to initialize slurmd spooldir",
            )
        ],
        near_misses=["error: Domain socket directory /var/spool/slurmd: No such file or directory"],
    ),
    Signature(
        id="slurm.plugin-not-loaded",
        failure=CANNOT_START,
        confidence=Confidence.LIKELY,
        trigger="specified plugin name for|context for [a-z_]+/|Incompatible Slurm plugin",
        pattern=ERROR
        + rf"(?:\S+: ){{0,2}}(?P<reason>(?:(?:Couldn't (?:find the|load) specified plugin name|cannot create "
        rf"\w+ context) for {_NEEDED_PLUGIN}|Incompatible Slurm plugin)[^\n]{{0,200}})",
        about_writer=True,
        advice="Check that PluginDir has that plugin, of this release, and that `ldd` finds its libraries.",
        samples=[
            Sample(
                "slurmctld: error: cannot create auth context for auth/munge",
                "slurmctld could not start: cannot create auth context for auth/munge",
            )
        ],
        near_misses=["error: Couldn't load specified plugin name for mpi/pmix_v4: Plugin init() callback failed"],
    ),
    Signature(
        id="slurm.munged-refuses-to-start",
        failure=CANNOT_START,
        trigger="(?:file|Socket|dir) is insecure|Failed to [a-z]+ (?:key|log)file|Keyfile must be|Found pid [0-9]+ "
        "bound",
        pattern=r"(?:(?P<program>munged): )?Error: (?P<reason>(?:(?:Keyfile|Logfile|P[Ii][Dd]file|Socket|PRNG seed "
        r"dir) is "
        r"insecure|Failed to (?:check|find|open) (?:key|log)file \"|Keyfile must be|Found pid \d+ bound to socket)"
        r"[^\n]{0,300})",
        about_writer=True,
        advice="MUNGE's key, log and socket folders must belong to the user who runs munged, and nobody else may write "
        "to them.",
        samples=[
            Sample(
                'munged: Error: Keyfile is insecure: "/etc/munge/munge.key" should be owned by UID 990',
                'munged could not start: Keyfile is insecure: "/etc/munge/munge.key" should be owned by UID 990',
            )
        ],
        near_misses=['munged: Warning: Logfile is insecure: group-writable permissions set on "/var/log"'],
    ),
    Signature(
        id="slurm.command-not-configured",
        failure=CANNOT_START,
        trigger="fatal: (?:Could not establish|Unable to process conf)",
        pattern=r"^(?P<program>s(?:batch|alloc|info|queue|control|acct|acctmgr)): fatal: (?P<reason>Could not "
        r"establish a "
        r"configuration source|Unable to process configuration file)",
        advice="Give this host the cluster's slurm.conf, or set SLURM_CONF or SLURM_CONF_SERVER.",
        confidence=Confidence.LIKELY,
        samples=[
            Sample(
                "sinfo: fatal: Could not establish a configuration source",
                "sinfo could not start: Could not establish a configuration source",
            )
        ],
        near_misses=["git: fatal: Unable to process configuration file"],
    ),
    Signature(
        id="slurm.initialization-failed",
        failure=types.DAEMON_EXIT,
        role=Role.WAY_OUT,
        trigger="slurmd initialization failed",
        pattern=r"error: (?P<program>slurmd) initialization failed",
        says="could not start",
        advice="The errors just above this line give the reason, as does: slurmd -D -vvv",
        samples=[Sample("error: slurmd initialization failed", "slurmd could not start; no line says why")],
        near_misses=["debug: slurmd initialization done"],
    ),
    Signature(
        id="slurm.state-not-saved",
        failure=types.STORAGE_FAULT,
        trigger="Can't save state|Error writing file",
        pattern=ERROR + r"(?P<reason>(?:Can't save state,|Error writing file \S+(?:_state|_usage|/script|/environment))"
        r"[^\n]{1,300})",
        formats=("slurm",),
        says="could not save Slurm's state: {reason}",
        advice="Check the space in StateSaveLocation, and that the SlurmUser may write there.",
        samples=[
            Sample(
                "[2023-06-30T10:00:00] error: Can't save state, create file /var/spool/job_state.new error "
                "Permission denied",
                "a node could not save Slurm's state: Can't save state, create file /var/spool/job_state.new error "
                "Permission denied",
            )
        ],
        near_misses=["[2023-06-30T10:00:00] error: Could not open job state file /var/spool/job_state"],
    ),
)

CAUSE_RULES = (
    CauseRule(
        id="slurm.gave-up-starting",
        cause=of_type(CANNOT_START),
        effect=Failures(signatures=("slurm.initialization-failed", "slurm.fatal", "slurm.fatal-on-stderr")),
        relation=Relation.SAME_HOST,
        window=Window(0, 2 * SECOND, lines_below=15),
        link=Link.EXIT,
    ),
)
