#!/usr/bin/env bats
# A variant that can no longer run gives way to one that can.

load helpers
load scenes

# Sets $job: a task that is queued as its GPU variant, which is worth the wait.
queued_for_the_gpu() {
	cluster_up --node 'cpu CPUs=2' --node 'gpu Gres=gpu:a100:1 Weight=9' \
		--param hetero_variants=yes,bf_interval=1 \
		--conf 'PartitionName=main Nodes=ALL Default=YES' --conf 'PartitionName=plain Nodes=cpu'
	occupy gpu 300 --gres=gpu:1
	cat >flow.yaml <<-EOF
		version: 1
		tasks:
		  work:
		    variants:
		      gpu: {command: echo gpu >>order, estimate: 40, gpus: "a100:1"}
		      cpu: {command: echo cpu >>order, estimate: 6000, cpus: 2}
	EOF
	job=$(shetero submit --parsable flow.yaml | awk '{ print $2 }')
	await_note "$job"
	await_backfill
	field_is "$job" state PENDING
	field_has "$job" tres-per-node gpu
}

ran_as_cpu_variant() {
	await_state "$job" COMPLETED
	equal "$(<order) $(field "$job" nodelist)" 'cpu cpu'
}

@test "a GPU variant that is moved to a partition without GPUs runs on CPUs" {
	queued_for_the_gpu
	move_job "$job" plain
	ran_as_cpu_variant
}

@test "a GPU variant whose nodes are all drained runs on CPUs" {
	queued_for_the_gpu
	scontrol update NodeName=gpu State=DRAIN Reason=test
	ran_as_cpu_variant
}
