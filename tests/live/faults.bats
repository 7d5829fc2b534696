#!/usr/bin/env bats
# Faults, each while jobs run, wait for a fast node, and are reordered.
# shellcheck disable=SC2154,SC2030,SC2031,SC2034 # the scene's jobs are in faults.bash

load helpers
load scenes
load faults

# crash_and_start [SED SCRIPT for slurm.conf]
crash_and_start() {
	await_saved_state
	cluster kill slurmctld
	sed -i "${1:-}" "$SLURM_CONF"
	cluster start slurmctld
}

@test "after kill -9, the next load finds Slurm's own priorities again" {
	three_nodes
	set_scene
	crash_and_start
	decided "$(submit -H -J new true | tee new)" held
	scancel "$(<new)"
	is_reordered
	crash_and_start 's/^SchedulerParameters=/&hetero_order=stock,/'
	await has_stock_priorities
	all_ends_well "short long join"
}

@test "no pin outlives a plugin that is removed after kill -9" {
	three_nodes
	set_scene
	crash_and_start 's|^PluginDir=[^:]*:|PluginDir=|'
	waiter_ran_on base

	# The swap stays until the plugin is loaded once more, even turned off.
	goes_before "$long" "$short"
	crash_and_start "s|^PluginDir=|&$HETERO_CLUSTER/plugins:|
		s/^SchedulerParameters=/&hetero_mode=off,/"
	await has_stock_priorities
	all_ends_well "short long join"
}

@test "a storm of reconfigures loses no job and no priority" {
	three_nodes --param hetero_mode=on
	set_scene
	# From 23.11 on, Slurm drops a launch that meets a reconfigure. So let no job start.
	if slurm_since 23.11; then scontrol update NodeName=base State=DRAIN Reason=storm; fi
	for mode in on observe on off on on off observe on on; do
		sed -i "s/hetero_mode=[a-z]*/hetero_mode=$mode/
			/^NodeName=fast/s/perf:[0-9]*/perf:$((4 + ++round))/" "$SLURM_CONF"
		scontrol reconfigure &
		long_job "storm$round"
		wait $! || true
	done
	await scontrol reconfigure
	is_reordered
	await note_is "$long" prio "${stock_priorities#* }"
	all_ends_well
}

@test "a waiter moves on when its node drains, goes down or is removed" {
	three_nodes --conf JobRequeue=0 --conf ReturnToService=0
	set_scene
	scontrol update NodeName=fast State=DRAIN Reason=test
	waiter_ran_on base

	resume_fast
	new_waiter down
	scontrol update NodeName=fast State=DOWN Reason=test
	waiter_ran_on base
	await_state "$blocker" NODE_FAIL

	resume_fast
	blocker=$(occupy fast 1000)
	new_waiter removed
	cluster stop slurmctld
	cluster kill fast
	sed -i '/^NodeName=fast/d; s/Nodes=base,fast/Nodes=base/' "$SLURM_CONF"
	cluster start slurmctld
	waiter_ran_on base
	blocker=
	is_reordered
	all_ends_well
}

@test "holds and cancels reach waiting and reordered jobs" {
	three_nodes --param hetero_handoff=no
	set_scene
	scontrol hold "$waiter" "$long"
	decided "$waiter" held
	decided "$long" held
	priority_is "$waiter" 0
	priority_is "$long" 0
	await priority_is "$short" "${stock_priorities% *}"
	scontrol release "$waiter" "$long"
	is_reordered

	scancel "$blocker"
	waiter_ran_on 'base|fast'
	blocker=$(occupy fast 1000)
	new_waiter cancelled
	scancel "$waiter"
	unset 'waiters[-1]'
	new_waiter next
	scancel "$blocker"
	blocker=
	waiter_ran_on fast
	all_ends_well
}

@test "the awaited job is suspended, requeued or resized" {
	three_nodes
	set_scene
	scontrol suspend "$blocker"
	waiter_ran_on 'base|fast'
	scontrol resume "$blocker"

	new_waiter requeued
	scontrol requeuehold "$blocker"
	waiter_ran_on 'base|fast'
	scancel "$blocker"

	blocker=$(occupy base,fast 50 -N 2 --no-kill)
	long_job resized
	decided "$waiter" queued
	scontrol update "JobId=$blocker" NodeList=base
	waiter_ran_on fast
	all_ends_well
}

@test "a reservation or a preemptor takes the awaited node" {
	three_nodes --conf PreemptType=preempt/partition_prio --conf PreemptMode=CANCEL \
		--conf 'PartitionName=urgent Nodes=fast PriorityTier=2' \
		--param hetero_handoff=no
	set_scene
	scontrol create reservation ReservationName=taken Nodes=fast StartTime=now \
		Duration=60 "Users=$(id -un)" Flags=IGNORE_JOBS
	waiter_ran_on base
	scontrol delete ReservationName=taken

	new_waiter preempted
	preemptor=$(occupy fast 1e6 -p urgent -t 600)
	await_state "$blocker" PREEMPTED
	blocker=$preemptor
	waiter_ran_on base
	all_ends_well
}

controller_is_off_by() {
	local job seen
	job=$(submit -H true)
	seen=$(SLURM_TIME_FORMAT=%s field "$job" submittime)
	decided "$job" held
	scancel "$job"
	(((seen - EPOCHSECONDS - $1) ** 2 < 300 ** 2))
}

jump_clock() {
	echo "$1" >clock.new && mv clock.new clock
	controller_is_off_by "$1"
}

@test "a clock that jumps neither ends a wait nor enters the statistics" {
	library=$(find /usr/lib{,64} -name libfaketimeMT.so.1 -print -quit 2>/dev/null) || true
	[ -n "$library" ] || skip "faketime is not installed"
	# Only the controller's clock jumps, which Slurm must be told to bear.
	three_nodes --no-start --conf SlurmdTimeout=0 --conf OverTimeLimit=UNLIMITED \
		--conf MinJobAge=20000 --param hetero_stats_period=1
	sed -i 's/^AuthInfo=.*/&,cred_expire=20000/' "$SLURM_CONF"
	echo +0 >clock
	HETERO_CTLD_ENV="LD_PRELOAD=$library${LD_PRELOAD:+:$LD_PRELOAD} FAKETIME_NO_CACHE=1 \
		FAKETIME_TIMESTAMP_FILE=$PWD/clock FAKETIME_DONT_FAKE_MONOTONIC=1" \
		cluster start all
	set_scene
	jump_clock +7200
	sleep 2
	still_waits
	is_reordered
	# For Slurm, no job is eligible before the time of its submission.
	jump_clock -7200
	jump_clock +9000
	is_reordered
	all_ends_well
	await grep -q '"name":"join"' "$HETERO_CLUSTER/state/hetero/jobs.jsonl"
	shetero stats --json | jq -e '[.wait_seconds, .run_seconds] |
		all(.mean >= 0 and .max != null and .max < 3600)'
}
