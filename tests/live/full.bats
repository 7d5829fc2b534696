#!/usr/bin/env bats
# Prices and parallel waiters, on a real controller.

load helpers
load scenes

two_speeds() {
	cluster_up --node old1 --node old2 --node 'new1 Features=perf:4' --node 'new2 Features=perf:4' \
		--param bf_interval=1
	on_new=$(occupy new1 240 -t 10)
	await_note "$on_new"
	await_note "$(occupy old1 90000 -t 1500)"
}

@test "a parallel job refuses mixed nodes, and reserves those of one speed" {
	two_speeds
	job=$(submit_planned -N2 -t 120 --comment hetero:est=4000 'sleep 600')
	decided "$job" wait
	await_backfill
	await field_is "$job" schednodes 'new[1-2]'
	# A long job is kept off the reserved node, and a short one may use it.
	long=$(submit -t 600 --comment hetero:off 'sleep 600')
	await_backfill
	ran_on "$long" old2
	short=$(submit -t 1 true)
	await_backfill
	ran_on "$short" new2
	equal "$(field "$job" state)" PENDING
	scancel "$on_new"
	ran_on "$job" 'new[1-2]'
	decided "$job" waited
}

@test "a parallel waiter takes another speed that gets room first" {
	two_speeds
	job=$(submit_planned -N2 -t 120 --comment hetero:est=4000 'sleep 600')
	decided "$job" wait
	scancel -w old1
	ran_on "$job" 'old[1-2]'
}

@test "a parallel job that fits nowhere yet reserves the one speed that frees first" {
	cluster_up --node old1 --node old2 --node 'new1 Features=perf:4' --node 'new2 Features=perf:4' \
		--node 'lone Features=perf:2' --param bf_interval=1
	occupy old1 600 -t 10
	occupy new1 600 -t 20
	occupy old2 600 -t 30
	occupy new2 600 -t 40
	job=$(submit_planned -n2 -t 120 --comment hetero:est=4000 'sleep 600')
	decided "$job" yield
	await_backfill
	await field_is "$job" schednodes 'old[1-2]'
	shetero why "$job" | xargs | grep -F 'waits for nodes of like speed'
}

@test "a parallel job's wait ends at hetero_max_wait" {
	cluster_up --node old --node 'new1 Features=perf:4' --node 'new2 Features=perf:4' \
		--param bf_interval=1,hetero_max_wait=8
	await_note "$(occupy new1 4 -t 10)"
	job=$(submit_planned -N2 -t 120 --comment hetero:est=4000 'sleep 600')
	ran_on "$job" new2,old
	decided "$job" gave_up
}

@test "a job stops waiting for a class that other jobs need" {
	cluster_up --node slow --node 'fast Features=perf:4,quick' --param bf_interval=1
	await_note "$(occupy fast 240 -t 10)"
	job=$(submit_planned -t 600 --comment hetero:est=20000 'sleep 600')
	decided "$job" wait
	shetero why "$job" | xargs | grep -F 'It waits 5.6 h at most'
	submit -C quick -t 10 --array 1-2 true
	submit -C quick -t 10 true
	ran_on "$job" slow
}

@test "stats shows the speeds that a kind has had, to those who may read the history" {
	slow_and_fast --param batch_sched_delay=0
	for node in base fast base fast base fast; do
		await_state "$(submit -J flat -w "$node" 'sleep 2')" COMPLETED
	done
	cluster stop slurmctld
	shetero stats --speeds -n -P | grep -F "$(id -un)|flat|cpu=1|6|perf:4|4|"
	shetero stats --speeds --json | jq -e '.kinds[0].classes["perf:4"].factor == 4'
	equal "$(shetero stats --speeds -n -u nobody)" ''
	equal "$(stat -c %a "$HETERO_CLUSTER/state/hetero_history.json")" 600
}
