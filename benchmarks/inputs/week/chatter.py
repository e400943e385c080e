"""The words of the background. Events are set apart by blank lines, and the lines of one are logged together."""


def _events(text: str) -> list[str]:
    return text.strip().split("\n\n")


CONTROLLER_START = """
slurmctld version 23.02.6 started on cluster example
accounting_storage/slurmdbd: clusteracct_storage_p_register_ctld: Registering slurmctld at port 6817 with slurmdbd
No memory enforcing mechanism configured.
Recovered state of {nodes} nodes
Recovered information about 0 jobs
select/cons_tres: part_data_create_array: select/cons_tres: preparing for 2 partitions
Recovered state of 0 reservations
read_slurm_conf: backup_controller not specified
select/cons_tres: select_p_reconfigure: select/cons_tres: reconfigure
Running as primary controller
No parameter for mcs plugin, default values set
mcs: MCSParameters = (null). ondemand set.
"""
CONTROLLER = _events("""
SchedulerParameters=default_queue_depth=100,max_rpc_cnt=0,max_sched_time=2,partition_job_depth=0,\
sched_max_job_start=0,sched_min_interval=2

error: slurm_receive_msg [10.1.9.{n}:{big}]: Zero Bytes were transmitted or received

RPC rate limit exceeded by uid {uid} with REQUEST_JOB_INFO, telling to back off

sched: {n} pending RPCs at cycle end, consider configuring max_rpc_cnt

sched/backfill: _attempt_backfill: beginning
sched/backfill: _attempt_backfill: no jobs to backfill

Set debug level to 'info'

Set DebugFlags to none

_update_node_weight: nodes {node} weight set to: {n}

update_part: setting max_time to 2880 for partition batch
""")
SLURMD_START = """
debug:  Log file re-opened
debug:  CPUs:64 Boards:1 Sockets:2 CoresPerSocket:32 ThreadsPerCore:1
debug:  cgroup/v2: init: Cgroup v2 plugin loaded
debug:  Resource spec: No specialized cores configured by default on this node
debug:  Resource spec: Reserved system memory limit not configured for this node
task/affinity: init: task affinity plugin loaded with CPU mask 0xffffffffffffffff
debug:  task/cgroup: init: Tasks containment cgroup plugin loaded
cred/munge: init: Munge credential signature plugin loaded
slurmd version 23.02.6 started
debug:  jobacct_gather/cgroup: init: Job accounting gather cgroup plugin loaded
debug:  MPI: Loading all types
slurmd started on {date}
CPUs=64 Boards=1 Sockets=2 Cores=32 Threads=1 Memory=515214 TmpDisk=1830 Uptime={n} CPUSpecList=(null) \
FeaturesAvail=(null) FeaturesActive=(null)
debug:  _handle_node_reg_resp: slurmctld sent back 9 TRES.
"""
BOOT = """
kernel: Linux version 5.14.0-427.13.1.el9_4.x86_64 (mockbuild@build.example.org) (gcc (GCC) 11.4.1) #1 SMP
kernel: Command line: BOOT_IMAGE=(hd0,gpt2)/vmlinuz-5.14.0-427.13.1.el9_4.x86_64 root=/dev/sda3 ro crashkernel=512M
kernel: BIOS-provided physical RAM map:
kernel: BIOS-e820: [mem 0x0000000000000000-0x000000000009ffff] usable
kernel: NX (Execute Disable) protection: active
kernel: SMBIOS 3.3.0 present.
kernel: tsc: Detected 2600.000 MHz processor
kernel: ACPI: Early table checksum verification disabled
kernel: Booting paravirtualized kernel on bare hardware
kernel: rcu: Hierarchical RCU implementation.
kernel: Console: colour dummy device 80x25
kernel: pid_max: default: 65536 minimum: 512
kernel: Spectre V2 : Mitigation: Enhanced / Automatic IBRS
kernel: NMI watchdog: Enabled. Permanently consumes one hw-PMU counter.
kernel: smp: Bringing up secondary CPUs ...
kernel: smp: Brought up 2 nodes, 64 CPUs
kernel: devtmpfs: initialized
kernel: HEST: Table parsing has been initialized.
kernel: GHES: APEI firmware first mode is enabled by APEI bit and WHEA _OSC.
kernel: PCI: Using configuration type 1 for base access
kernel: iommu: Default domain type: Passthrough
kernel: SCSI subsystem initialized
kernel: EDAC MC: Ver: 3.0.0
kernel: clocksource: Switched to clocksource tsc
kernel: NET: Registered PF_INET protocol family
kernel: pcieport 0000:3a:00.0: AER: enabled with IRQ {n}
kernel: ERST: Error Record Serialization Table (ERST) support is initialized.
kernel: Run /init as init process
kernel: ata1: SATA link up 6.0 Gbps (SStatus 133 SControl 300)
kernel: ata2: SATA link down (SStatus 0 SControl 300)
kernel: sd 0:0:0:0: [sda] Write Protect is off
kernel: sd 0:0:0:0: [sda] Attached SCSI disk
kernel: XFS (sda3): Mounting V5 Filesystem
kernel: XFS (sda3): Ending clean mount
kernel: mlx5_core 0000:5e:00.0: firmware version: 20.39.1002
kernel: mlx5_core 0000:5e:00.0: Port module event: module 0, Cable plugged
kernel: IPv6: ADDRCONF(NETDEV_CHANGE): ib0: link becomes ready
kernel: ipmi_si IPI0001:00: IPMI kcs interface initialized
kernel: RPC: Registered tcp transport module.
kernel: Key type dns_resolver registered
kernel: NFS: Registering the id_resolver key type
kernel: libcfs: loading out-of-tree module taints kernel.
kernel: LNet: HW NUMA nodes: 2, HW CPU cores: 64, npartitions: 2
kernel: Lustre: Lustre: Build Version: 2.15.4
kernel: LNet: Added LNI 10.2.1.{n}@o2ib [8/256/0/180]
kernel: Lustre: Mounted scratch-client
systemd[1]: Detected architecture x86-64.
systemd[1]: Hostname set to <{node}>.
systemd[1]: Queued start job for default target Multi-User System.
systemd[1]: Listening on Journal Socket.
systemd[1]: Mounting Huge Pages File System...
systemd[1]: Mounted Huge Pages File System.
systemd[1]: Starting Journal Service...
systemd-journald[702]: Journal started
systemd[1]: Finished Load Kernel Modules.
systemd[1]: Finished Apply Kernel Variables.
systemd[1]: Reached target Local File Systems.
systemd-udevd[741]: Using default interface naming scheme 'rhel-9.0'.
auditd[851]: Init complete, auditd 3.1.2 listening for events (startup state enable)
systemd[1]: Reached target System Initialization.
systemd[1]: Started D-Bus System Message Bus.
systemd-logind[905]: New seat seat0.
chronyd[912]: Frequency -{n}.204 +/- 0.031 ppm read from /var/lib/chrony/drift
chronyd[912]: Using right/UTC timezone to obtain leap second data
NetworkManager[960]: <info>  [{epoch}.1021] device (eno1): carrier: link connected
NetworkManager[960]: <info>  [{epoch}.1180] manager: startup complete
systemd[1]: Reached target Network is Online.
sshd[1102]: Server listening on 0.0.0.0 port 22.
rpc.statd[1190]: Version 2.5.4 starting
sssd[880]: Starting up
crond[1240]: (CRON) STARTUP (1.5.7)
crond[1240]: (CRON) INFO (running with inotify support)
smartd[901]: Device: /dev/sda [SAT], is SMART capable. Adding to "monitor" list.
systemd[1]: Started MUNGE authentication service.
systemd[1]: Reached target Remote File Systems.
systemd[1]: Reached target Multi-User System.
"""
NIGHTLY = """
systemd[1]: Starting Rotate log files...
systemd[1]: logrotate.service: Deactivated successfully.
systemd[1]: Finished Rotate log files.
rsyslogd[1201]: [origin software="rsyslogd" swVersion="8.2310.0-4.el9" x-pid="1201" \
x-info="https://www.rsyslog.com"] rsyslogd was HUPed
anacron[{pid}]: Job `cron.daily' started
anacron[{pid}]: Job `cron.daily' terminated
anacron[{pid}]: Normal exit (1 job run)
systemd[1]: Starting Cleanup of Temporary Directories...
systemd[1]: systemd-tmpfiles-clean.service: Deactivated successfully.
systemd[1]: Finished Cleanup of Temporary Directories.
"""
SYSLOG = _events("""
sshd[{pid}]: Accepted publickey for root from 10.1.9.{n} port {big} ssh2: ED25519 SHA256:{hex}
systemd[1]: Created slice User Slice of UID 0.
systemd[1]: Starting User Runtime Directory /run/user/0...
systemd-logind[905]: New session {session} of user root.
systemd[1]: Finished User Runtime Directory /run/user/0.
systemd[1]: Starting User Manager for UID 0...
systemd[1]: Started User Manager for UID 0.
systemd[1]: Started Session {session} of User root.
sshd[{pid}]: pam_unix(sshd:session): session opened for user root(uid=0) by root(uid=0)
sshd[{pid}]: Received disconnect from 10.1.9.{n} port {big}:11: disconnected by user
sshd[{pid}]: Disconnected from user root 10.1.9.{n} port {big}
sshd[{pid}]: pam_unix(sshd:session): session closed for user root
systemd[1]: session-{session}.scope: Deactivated successfully.
systemd-logind[905]: Session {session} logged out. Waiting for processes to exit.
systemd-logind[905]: Removed session {session}.
systemd[1]: Stopping User Manager for UID 0...
systemd[1]: user@0.service: Deactivated successfully.
systemd[1]: Stopped User Manager for UID 0.
systemd[1]: Removed slice User Slice of UID 0.

sshd[{pid}]: pam_access(sshd:account): access denied for user `{user}' from `10.1.9.{n}'
sshd[{pid}]: fatal: Access denied for user {user} by PAM account configuration [preauth]

sshd[{pid}]: error: kex_exchange_identification: Connection closed by remote host
sshd[{pid}]: Connection closed by 10.1.9.{n} port {big}

CROND[{pid}]: (root) CMD (run-parts /etc/cron.hourly)
run-parts[{pid}]: (/etc/cron.hourly) starting 0anacron
run-parts[{pid}]: (/etc/cron.hourly) finished 0anacron
CROND[{pid}]: (root) CMDEND (run-parts /etc/cron.hourly)

systemd[1]: Starting system activity accounting tool...
systemd[1]: sysstat-collect.service: Deactivated successfully.
systemd[1]: Finished system activity accounting tool.

systemd[1]: Starting dnf makecache...
dnf[{pid}]: Metadata cache refreshed recently.
systemd[1]: dnf-makecache.service: Deactivated successfully.
systemd[1]: Finished dnf makecache.

systemd[1]: Starting SSSD Kerberos Cache Manager...
systemd[1]: Started SSSD Kerberos Cache Manager.
sssd_kcm[{pid}]: Starting up

systemd[1]: Starting Hostname Service...
systemd[1]: Started Hostname Service.
systemd[1]: systemd-hostnamed.service: Deactivated successfully.

sudo[{pid}]:  monitor : PWD=/ ; USER=root ; COMMAND=/usr/bin/ipmitool sdr
sudo[{pid}]: pam_unix(sudo:session): session opened for user root(uid=0) by (uid=480)
sudo[{pid}]: pam_unix(sudo:session): session closed for user root

puppet-agent[{pid}]: Requesting catalog from puppet.example.org:8140 (10.1.9.1)
puppet-agent[{pid}]: Applied catalog in 9.{n} seconds

NetworkManager[960]: <info>  [{epoch}.{n:04}] dhcp4 (eno1): state changed new lease, address=10.3.0.{n}

chronyd[912]: Selected source 10.1.9.{n} (ntp.example.org)

chronyd[912]: Source 10.1.9.{n} replaced with 10.1.9.2 (ntp.example.org)

smartd[901]: Device: /dev/sda [SAT], SMART Usage Attribute: 194 Temperature_Celsius changed from 71 to 70

rsyslogd[1201]: imjournal: journal files changed, reloading...  [v8.2310.0-4.el9 try https://www.rsyslog.com/e/0 ]

kernel: perf: interrupt took too long ({big} > 1000), lowering kernel.perf_event_max_sample_rate to {n}000

kernel: hrtimer: interrupt took {big} ns

kernel: sh ({pid}): drop_caches: 3

kernel: loop{n}: detected capacity change from 0 to {big}

systemd[1]: home.automount: Got automount request for /home, triggered by {pid} (bash)
systemd[1]: Mounting /home...
systemd[1]: Mounted /home.

auditd[851]: Audit daemon rotating log files
""")
GPU_SYSLOG = _events("""
nvidia-persistenced[1320]: device 0000:3b:00.0 - persistence mode enabled.
nvidia-persistenced[1320]: device 0000:3b:00.0 - NUMA memory onlined.

kernel: nvidia-uvm: Loaded the UVM driver, major device number {n}.
""")
