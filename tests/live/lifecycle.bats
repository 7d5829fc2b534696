#!/usr/bin/env bats
# The plugin goes in and out, and follows slurm.conf.
# shellcheck disable=SC2154 # two_branches sets the jobs' ids

load helpers
load scenes

restart_with() {
	cluster stop slurmctld
	sed -i "$1" "$SLURM_CONF"
	cluster start slurmctld
}

@test "it goes in and out around running, pending and heterogeneous jobs" {
	cluster_up --stock --param bf_interval=1 --node 'a Features=perf:1' \
		--node 'b Features=perf:2' --node 'c Features=perf:4'
	cp "$HETERO_BUILD"/plugins/*.so "$HETERO_CLUSTER/plugins"
	running=$(occupy a 100)
	het=$(gated -n1 : -n1 -t 10)
	await test -p "gate.$het"
	two_branches
	pending_het=$(submit -n1 : -n1 -t 10 'echo het >>het')

	restart_with "s|^PluginDir=|&$HETERO_CLUSTER/plugins:|"
	await goes_before "$long" "$short"
	restart_with "s|^PluginDir=[^:]*:|PluginDir=|"
	goes_before "$short" "$long"
	restart_with "s|^PluginDir=|&$HETERO_CLUSTER/plugins:|"

	finish "$running"
	finish "$het"
	await queue_is_empty
	for job in "$running" "$het+0" "$short" "$long" "$join" "$pending_het+0"; do
		field_is "$job" state COMPLETED
	done
	equal "$(sort order het | xargs)" "het join long short"
}

@test "each bad value is logged once, by name, and takes its default" {
	cluster_up --node 'a Features=perf:0' --node 'b Features=perf:fast' \
		--node 'c Features=perf:2' --param hetero_mdoe=off,hetero_alpha=big
	# From 23.11 on, a reconfigure starts a new process, which logs anew.
	slurm_since 23.11 || scontrol reconfigure
	ran_on "$(submit true)" c
	for word in 'node a: feature perf:0' 'node b: feature perf:fast' \
		hetero_mdoe=off hetero_alpha=big; do
		equal "$(log_count "error: hetero: .*$word")" 1
	done
}

@test "factors follow a reconfigure and a change of a node's features" {
	slow_and_fast
	ran_on "$(submit true)" fast
	scontrol update NodeName=base AvailableFeatures=perf:8 ActiveFeatures=perf:8
	await shows_class perf:8
	ran_on "$(submit true)" base
	await queue_is_empty
	reconfigure 's/perf:4/perf:16/'
	await shows_class perf:16
	ran_on "$(submit true)" fast
}

shows_class() {
	local job
	job=$(submit true)
	await field_has "$job" system_comment on=
	await_state "$job" COMPLETED
	field_has "$job" system_comment "on=$1@"
}

@test "turning it off gives back Slurm's priorities and removes its notes" {
	cluster_up --node a
	blocker=$(occupy a 100)
	two_branches
	await goes_before "$long" "$short"
	reconfigure 's/^SchedulerParameters=/&hetero_mode=off,/'
	await goes_before "$short" "$long"
	await field_is "$long" system_comment '(null)'
	reconfigure 's/hetero_mode=off/hetero_mode=on/'
	await goes_before "$long" "$short"
	finish "$blocker"
	ran_in_order long short join
}

@test "observe mode explains, and decides nothing" {
	slow_and_fast --param hetero_mode=observe
	blocker=$(occupy fast 100)
	scontrol update PartitionName=main State=DOWN
	two_branches
	await note_is "$long" observe 1
	scontrol update PartitionName=main State=UP
	ran_on "$long" base
	finish "$blocker"
	ran_in_order short long join
	ran_on "$join" base
}

@test "a pilot leaves the other partitions alone" {
	slow_and_fast --param hetero_partitions=pilot \
		--conf 'PartitionName=main Nodes=ALL Default=YES' \
		--conf 'PartitionName=pilot Nodes=ALL'
	job=$(submit true)
	ran_on "$job" base
	await queue_is_empty
	ran_on "$(submit -p pilot true)" fast
	field_is "$job" system_comment '(null)'
}

@test "with one wrapper in use, it only forwards" {
	slow_and_fast --conf SchedulerType=sched/builtin
	ran_on "$(submit true)" base
	cluster_down
	slow_and_fast --conf SelectType=select/linear --conf SelectTypeParameters=CR_Memory
	ran_on "$(submit true)" base
	equal "$(log_count 'hetero: .*not in use')" 1
}

@test "AdminComment is never written" {
	cluster_up --node a
	blocker=$(occupy a 100)
	two_branches
	scontrol update "JobId=$long" AdminComment='{"tool": 1}'
	await goes_before "$long" "$short"
	finish "$blocker"
	await queue_is_empty
	field_is "$long" admin_comment '{"tool": 1}'
	field_is "$short" admin_comment '(null)'
}
