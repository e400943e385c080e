# Slurm with munge on head01, node01 and node02, and the scenarios that use it. Sourced by run.sh.

controller_log=/var/log/hosts/head01/slurmctld.log

as_munge() { setpriv --reuid munge --regid munge --clear-groups "$@"; }

# start_slurmd NODE [COMMAND]: the command prepares what only that node sees.
start_slurmd() {
    unshare --uts --mount bash -c "hostname $1 && ${2:-true} && slurmd -N $1"
    wait_for 'slurmd started on' "/var/log/hosts/$1/slurmd.log"
}

# start_slurm [SETTING...]
start_slurm() {
    install -d -o munge /run/munge /var/lib/munge /var/log/munge
    install -d -o slurm /var/lib/slurm /var/log/hosts/head01
    printf '%s\n' ClusterName=lab 'SlurmctldHost=head01(127.0.0.1)' SlurmUser=slurm MailProg=/bin/true \
        CommunicationParameters=NoInAddrAny,NoCtldInAddrAny ProctrackType=proctrack/linuxproc \
        SelectType=select/cons_tres SlurmdParameters=config_overrides SlurmdTimeout=20 SlurmdDebug=verbose \
        StateSaveLocation=/var/lib/slurm SlurmdSpoolDir=/var/lib/slurm/%n \
        SlurmctldPidFile=/run/slurmctld.pid SlurmdPidFile=/run/%n.pid \
        SlurmctldLogFile=$controller_log SlurmdLogFile=/var/log/hosts/%n/slurmd.log \
        'NodeName=node01 NodeAddr=127.0.0.1 Port=17001 CPUs=2' 'NodeName=node02 NodeAddr=127.0.0.1 Port=17002 CPUs=2' \
        'PartitionName=batch Nodes=ALL Default=YES' "$@" >/etc/slurm/slurm.conf
    echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
    as_munge mungekey --create --keyfile /var/lib/munge/key
    as_munge munged --key-file /var/lib/munge/key
    slurmctld
    wait_for 'Running as primary' $controller_log
    start_slurmd node01
    start_slurmd node02 "${on_node02:-}"
    sleep 2
}

stop_slurm() {
    sleep 2
    find . -maxdepth 1 -name 'slurm-*.out' -exec cp {} /var/log/hosts/head01/ \;
    for daemon in "$@" slurmctld; do kill "$(cat "/run/$daemon.pid")"; done
    wait_for 'Saving all slurm state' $controller_log
}

build_heat() {
    cp -r "$scratch/src" heat-1.0
    mkdir heat-1.0/build
    (cd heat-1.0/build && mpicc.openmpi -g -rdynamic -I../include ../solver/*.c -o ../../heat)
    chown -R user1 .
}

mpirun_heat="mpirun.openmpi --bind-to none --mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo \
    --mca mpi_yield_when_idle 1 ./heat"

scenario_slurm_healthy() {
    start_slurm
    build_heat
    as_user sbatch -n4 --wrap "$mpirun_heat 64"
    as_user sbatch --array 1-2 --wrap 'srun sleep 1'
    wait_for 'JobId=2_2\([0-9]+\) done' $controller_log
    stop_slurm node01 node02
}

scenario_slurm_cancel() {
    start_slurm
    as_user sbatch -N2 --wrap 'srun sleep 600'
    wait_for 'task 1 .* started' /var/log/hosts/node02/slurmd.log
    sleep 2
    as_user scancel 1
    wait_for '1.batch\] done with job' /var/log/hosts/node01/slurmd.log
    stop_slurm node01 node02
}

scenario_slurm_task_segfault() {
    start_slurm
    echo 'int main(void) { return *(volatile int *)8; }' | gcc -x c -o reader -
    as_user sbatch -N2 --wrap 'srun sh -c "[ \$SLURM_PROCID = 0 ] || exec ./reader"'
    wait_for 'JobId=1 done' $controller_log
    stop_slurm node01 node02
}

scenario_slurm_node_lost() {
    start_slurm
    as_user sbatch -N2 --wrap 'srun sleep 600'
    wait_for 'task 1 .* started' /var/log/hosts/node02/slurmd.log
    kill -KILL "$(cat /run/node02.pid)"
    wait_for 'setting DOWN' $controller_log
    stop_slurm node01
}

# 70 rows do not divide among four ranks, which is what heat's bug needs.
scenario_mpi_segfault() {
    ulimit -c unlimited
    start_slurm
    build_heat
    as_user sbatch -n4 --wrap "$mpirun_heat 64"
    wait_for 'JobId=1 done' $controller_log
    as_user sbatch -n4 --wrap "$mpirun_heat 70"
    wait_for 'JobId=2 done' $controller_log
    # Where cores go is a setting of the whole machine, so there may be none.
    for core in core*; do
        [ ! -f "$core" ] || gdb -batch -ex bt ./heat "$core" >/var/log/hosts/node02/heat-core.txt 2>&1
    done
    stop_slurm node01 node02
}

scenario_slurm_collect() {
    start_slurm
    as_user sbatch -N2 --wrap 'srun sh -c "kill -SEGV \$\$"'
    wait_for 'JobId=1 done' $controller_log
    collect_job 1
}

scenario_slurm_prolog_fails() {
    printf '#!/bin/sh\n[ "$SLURMD_NODENAME" = node01 ] || { echo "/data is not mounted"; exit 1; }\n' >/etc/slurm/prolog
    chmod +x /etc/slurm/prolog
    start_slurm Prolog=/etc/slurm/prolog
    as_user sbatch -w node02 --wrap true
    wait_for 'Requeuing JobId=1' $controller_log
    stop_slurm node01 node02
}

# node02 sees a munged with another key in place of the others'.
scenario_slurm_wrong_key() {
    install -d -o munge /run/munge02 /var/lib/munge /var/log/munge
    as_munge mungekey --create --keyfile /var/lib/munge/key02
    as_munge munged --key-file /var/lib/munge/key02 --socket /run/munge02/munge.socket.2 \
        --pid-file /run/munge02/pid --seed-file /var/lib/munge/seed02 --log-file /var/log/munge/munged02.log
    on_node02='mount --bind /run/munge02 /run/munge' start_slurm
    wait_for 'Munge decode failed' /var/log/hosts/node02/slurmd.log
    stop_slurm node01 node02
}

submit_failing_job() {
    as_user sbatch --wrap 'echo "error: no mesh in case.cfg" >&2; exit 1'
    wait_for 'JobId=1 done' $controller_log
}

scenario_slurm_exit_1() {
    start_slurm
    submit_failing_job
    stop_slurm node01 node02
}

scenario_slurm_controller_killed() {
    start_slurm
    kill -KILL "$(cat /run/slurmctld.pid)"
    sleep 12
    slurmctld
    stop_slurm node01 node02
}

# The daemons' logs are closed to the user, as on most clusters.
scenario_slurm_no_bundle() {
    start_slurm
    submit_failing_job
    chmod -R go-rwx /var/log/hosts/*/*.log
    tracelens_as_user --job 1 >"$scratch/bundle/answer.txt" 2>&1
    stop_slurm node01 node02
}
