#!/usr/bin/env bats
# A backup controller takes over and hands back, while jobs run and wait.
# shellcheck disable=SC2154 # the scene's jobs are in faults.bash

load helpers
load scenes
load faults

# Controllers share a port, so the backup gets its own name and address. It
# would end the primary if it found it in the pid file, and would take the name
# localhost for its own.
start_backup() {
	printf '127.0.0.1 localhost\n127.0.0.2 backup\n' >hosts
	sed '/^Slurmctld\(Pid\|Log\)File=/s|/slurmctld\.|/backup.|
		s/^SlurmctldHost=localhost/SlurmctldHost=primary/' "$SLURM_CONF" \
		>"$HETERO_CLUSTER/backup.conf"
	cluster start backup -- env LD_PRELOAD=libnss_wrapper.so \
		"NSS_WRAPPER_HOSTS=$PWD/hosts" NSS_WRAPPER_HOSTNAME=backup \
		"SLURM_CONF=$HETERO_CLUSTER/backup.conf" "$(command -v slurmctld)" -D
	await backup_has_logged 1 'running in background mode'
}

backup_has_logged() {
	[ "$(grep -sc -- "$2" "$HETERO_CLUSTER/log/backup.log")" = "$1" ]
}

# The plugin works in whichever controller is in charge.
plugin_is_in_charge() {
	local job
	job=$(await submit -H true)
	decided "$job" held
	scancel "$job"
	is_reordered
	await note_is "$long" prio "${stock_priorities#* }"
}

@test "the backup takes over after a crash, hands back, and takes over again" {
	three_nodes --conf SlurmctldHost='localhost(127.0.0.1)' \
		--conf SlurmctldHost='backup(127.0.0.2)' --conf SlurmctldTimeout=6 \
		--conf DebugFlags=NO_CONF_HASH
	start_backup
	set_scene
	await_saved_state
	cluster kill slurmctld
	await backup_has_logged 1 'hetero: version'
	plugin_is_in_charge

	# Slurm 26.05 hands back before it has saved, with or without the plugin.
	await_saved_state
	cluster start slurmctld
	await backup_has_logged 2 'running in background mode'
	plugin_is_in_charge

	# The same process loads the plugin for a second time.
	cluster stop slurmctld
	await backup_has_logged 2 'hetero: version'
	plugin_is_in_charge
	all_ends_well
}
