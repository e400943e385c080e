# HTCondor on head01, from the tree that install.sh unpacked, and the scenarios that use it. Sourced by run.sh.

condor_logs=/var/log/hosts/head01

start_htcondor() {
    useradd --system condor
    install -d -o condor $condor_logs /etc/condor /var/lib/condor/{,spool,execute}
    {
        printf '%s\n' RELEASE_DIR=/usr LIBEXEC=/usr/libexec/condor LOCAL_DIR=/var/lib/condor LOG=$condor_logs \
            'DAEMON_LIST=MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD' CONDOR_HOST=head01 MAIL=/bin/true \
            NEGOTIATOR_INTERVAL=5 NEGOTIATOR_CYCLE_DELAY=2 RUNBENCHMARKS=false CREATE_CORE_FILES=false
        printf '%s\n' NETWORK_INTERFACE=127.0.0.1 BIND_ALL_INTERFACES=false \
            SEC_DEFAULT_AUTHENTICATION=REQUIRED SEC_DEFAULT_AUTHENTICATION_METHODS=FS
        printf 'ALLOW_%s=*/127.0.0.1\n' READ WRITE
        printf 'ALLOW_%s=condor@*/127.0.0.1 root@*/127.0.0.1\n' DAEMON NEGOTIATOR ADMINISTRATOR
        # Left to itself, a root master retunes the kernel and creates cgroups, which no namespace contains.
        printf '%s\n' ENABLE_KERNEL_TUNING=false BASE_CGROUP= DOCKER= SINGULARITY= MOUNT_UNDER_SCRATCH=
    } >/etc/condor/condor_config
    mount --bind "$scratch/condor/usr" /usr
    hash -r
    condor_master -pidfile /var/lib/condor/master.pid
    wait_for 'Benchmarking -> Idle|Owner -> Unclaimed' $condor_logs/StartLog
}

submit_sleep() {
    printf '%s\n' executable=/bin/sleep "arguments=$1" log=job.log queue | as_user condor_submit
    wait_for 'Job executing' job.log
}

# stop_htcondor [SIGNAL]
stop_htcondor() {
    kill -s "${1:-TERM}" "$(cat /var/lib/condor/master.pid)"
    wait_for 'condor_master.*EXITING' $condor_logs/MasterLog
    cp job.log $condor_logs/
    rm -f $condor_logs/.[a-z]*
}

scenario_htcondor_healthy() {
    start_htcondor
    submit_sleep 2
    wait_for 'Job terminated' job.log
    stop_htcondor
}

scenario_htcondor_remove() {
    start_htcondor
    submit_sleep 600
    sleep 2
    as_user condor_rm 1.0
    wait_for 'Job was aborted' job.log
    stop_htcondor
}

scenario_htcondor_held() {
    start_htcondor
    printf '%s\n' executable=/bin/true should_transfer_files=yes transfer_output_files=result.dat log=job.log queue |
        as_user condor_submit
    wait_for 'Job was held' job.log
    # The starter lingers after a failed transfer, and a graceful shutdown would wait minutes for it.
    sleep 2
    stop_htcondor QUIT
}

scenario_htcondor_daemon_crash() {
    start_htcondor
    submit_sleep 1
    wait_for 'Job terminated' job.log
    sleep 2
    kill -SEGV "$(sed -n 's/.*condor_schedd", pid and pgroup = //p' $condor_logs/MasterLog)"
    wait_for 'restarting .*condor_schedd' $condor_logs/MasterLog
    sleep 13
    stop_htcondor
}

scenario_htcondor_collect() {
    cp /usr/bin/umount "$scratch"
    start_htcondor
    submit_sleep 600
    as_user condor_rm 1.0
    wait_for 'Job was aborted' job.log
    sleep 2
    # Python does not run on the /usr that this HTCondor brings, so from here on only its tools see that.
    "$scratch/umount" -l /usr
    hash -r
    mkdir "$scratch/bin"
    for tool in condor_q condor_history condor_config_val; do
        printf '#!/bin/sh\nexec unshare --mount sh -c \047mount --bind %s /usr && exec /usr/bin/%s "$@"\047 - "$@"\n' \
            "$scratch/condor/usr" $tool >"$scratch/bin/$tool"
    done
    chmod +x "$scratch"/bin/*
    PATH=$scratch/bin:$PATH collect_job 1.0
}
