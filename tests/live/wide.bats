#!/usr/bin/env bats
# Jobs of several nodes, heterogeneous jobs, and the tails of arrays.

load helpers
load scenes

mixed_nodes() {
	cluster_up --node a1 --node a2 --node 'b1 Features=perf:2' --node 'b2 Features=perf:2' \
		--node 'c1 Features=perf:4' --param hetero_stats_period=1 "$@"
}

@test "a multi-node job gets like nodes, and leaves the lone fast one free" {
	mixed_nodes
	ran_on "$(submit -N 2 true)" 'b[1-2]'
	await queue_is_empty
	ran_on "$(submit -N 3 true)" 'b[1-2],c1'
	await queue_is_empty
	ran_on "$(submit -N 4 true)" 'a[1-2],b[1-2]'
	await balances_are '1 0.75 0.67'
}

balances_are() {
	[ "$(jq 'select(.balance) | .balance * 100 | round / 100' \
		"$HETERO_CLUSTER/state/hetero/jobs.jsonl" | xargs)" = "$1" ]
}

@test "a multi-node job spans no more switches than under stock" {
	mixed_nodes --conf TopologyPlugin=topology/tree --no-start
	printf 'SwitchName=%s\n' 'left Nodes=a1,b1' 'right Nodes=a2,b2,c1' 'top Switches=left,right' \
		>"$HETERO_CLUSTER/topology.conf"
	cluster start all
	ran_on "$(submit -N 2 --switches 1 true)" b2,c1
	await queue_is_empty
	ran_on "$(submit -N 2 true)" b2,c1
}

@test "a heterogeneous job's heaviest component gets the fastest node" {
	mixed_nodes --param bf_interval=1
	scontrol update PartitionName=main State=DOWN
	job=$(gated --comment hetero:est=100 : -t 10 --comment hetero:est=400)
	parent=$(submit -H --comment hetero:est=4 true)
	scontrol update "JobId=$job+0" "Dependency=afterany:$parent"
	# One task of its workflow, as long as its heaviest component.
	await note_is "$parent" path 101
	scancel "$parent"
	scontrol update PartitionName=main State=UP
	ran_on "$job+1" c1
	ran_on "$job+0" a1
	finish "$job"
	await balances_are '1 1'
}

# Sets $array: two tasks, of which the fast node takes the first.
array_tail() {
	cluster_up --node base --node 'fast Features=perf:4' "$@"
	array=$(gated --begin now+2 -a 0-1 --comment hetero:est=400)
	ran_on "${array}_0" fast
}

@test "an array's last task waits for the fast node that is about to free" {
	array_tail
	decided "${array}_1" wait
	finish "$(field "${array}_0" jobid)"
	ran_on "${array}_1" fast
}

@test "the relation weights act on an array's tail" {
	array_tail --param hetero_capacity=20
	ran_on "${array}_1" base
}

@test "a long array uses the slow nodes too" {
	slow_and_fast
	array=$(gated -a 0-9 --comment hetero:est=400)
	ran_on "${array}_0" fast
	ran_on "${array}_1" base
}
