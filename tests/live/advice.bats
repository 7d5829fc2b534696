#!/usr/bin/env bats
# What keeps a job from faster nodes, and that nothing does so in silence.

load helpers
load scenes

# A whole fast node is billed at twice the rate, and is three times as fast.
billed_nodes() {
	cluster_up --node 'base CPUs=1' --node 'fast CPUs=2 Features=perf:3' --param hetero_stats_period=1 \
		--conf 'PartitionName=main Nodes=ALL Default=YES TRESBillingWeights=CPU=1'
}

has_counted() {
	[ "$(shetero stats --json 2>/dev/null | jq ".$1")" = "$2" ]
}

@test "why and check say that billing decided, and hetero_dearer=bill allows a lower bill alone" {
	billed_nodes
	job=$(gated --exclusive)
	ran_on "$job" base
	await note_is "$job" by billing
	shetero why "$job" | xargs | grep -F 'billing decided'
	shetero check | grep -F 'billing decides for a job that takes whole nodes'
	finish "$job"
	reconfigure 's/^SchedulerParameters=/&hetero_dearer=bill,/'
	await eval 'shetero check | grep -q "No problems"'
	ran_on "$(submit_planned --exclusive true)" fast
	await queue_is_empty
	scontrol update NodeName=fast AvailableFeatures=perf:1.5 ActiveFeatures=perf:1.5
	sleep 3
	ran_on "$(submit_planned --exclusive true)" base
}

@test "why says that Weight decided" {
	cluster_up --node base --node 'fast Features=perf:3 Weight=2'
	job=$(gated)
	await note_is "$job" by weight
	shetero why "$job" | xargs | grep -F 'Weight decided'
	shetero check | grep -F 'hetero can change placement in no partition'
}

@test "observe mode counts the jobs that hetero would have put elsewhere" {
	slow_and_fast --param hetero_mode=observe,hetero_stats_period=1
	job=$(gated)
	ran_on "$job" base
	ran_on "$(gated)" fast
	await has_counted decisions.stock 2
	has_counted decisions.kept_by_mode 1
	shetero why "$job" | xargs | grep -F 'With hetero_mode=on, it would have had them'
}

@test "a job on two classes counts in both, under its size, and is not blocked" {
	billed_nodes
	for _ in 1 2 3; do submit -n3 'sleep 1'; done
	await has_counted jobs 3
	has_counted blocked_seconds.count 0
	has_counted 'sizes["cpu=2-8"].jobs' 3
	shetero stats -S now-1days --json |
		jq -e '[.classes[].utilisation] | length == 2 and max <= 1 and min > 0.1 and max - min < 0.01'
}

@test "the plugin starts with what advise has learned from a history" {
	slow_and_fast
	{
		echo 'JobID|User|JobName|Submit|Elapsed|NCPUS|NodeList'
		for job in 1 2 3; do echo "$job|$(id -un)|fold|1700000000|00:10:00|1|fast"; done
	} >"jobs"
	cluster stop slurmctld
	shetero advise jobs --conf "$SLURM_CONF" --warm-start "$HETERO_CLUSTER/state/hetero_history.json"
	cluster start slurmctld
	job=$(submit -H -J fold -t 60 true)
	await note_is "$job" src learned
	equal "$(shetero why "$job" --json | jq '.jobs[0].estimate.seconds / 100 | round')" 24
}
