#!/usr/bin/env bats
# The plugin's choice among a task's variants, at the moment that it is ready.

load helpers
load scenes

gpu_cluster() {
	cluster_up --node 'cpu CPUs=2' --node 'gpu Gres=gpu:a100:1 Weight=9' \
		--param hetero_variants=yes,hetero_gres=gpu:a100:2 "$@"
}

# Sets $job: a task of 20 s on the GPU or 60 s on two CPUs, which is ready once
# the file "go" exists. The arguments are the order of its variants.
submit_task() {
	local -A VARIANT=(
		[gpu]='{command: echo gpu >>order, estimate: 40, gpus: "a100:1"}'
		[cpu]='{command: echo cpu >>order, estimate: 60, cpus: 2}'
	)
	cat >flow.yaml <<-EOF
		version: 1
		tasks:
		  gate:
		    command: until [ -e go ]; do sleep 0.2; done
		  work:
		    parents: [gate]
		    variants:
		      $1: ${VARIANT[$1]}
		      $2: ${VARIANT[$2]}
		  child:
		    parents: [work]
		    command: echo child >>order
	EOF
	job=$(shetero submit --parsable flow.yaml | awk '$1 == "work" { print $2 }')
	decided "$job" blocked
}

@test "with the GPU free, the GPU variant runs, and the child follows" {
	gpu_cluster
	submit_task cpu gpu
	touch go
	ran_in_order gpu child
	ran_on "$job" gpu
}

@test "behind a GPU queue that formed after submission, the CPU variant runs" {
	gpu_cluster
	submit_task gpu cpu
	blocker=$(occupy gpu 1000 --gres=gpu:1)
	touch go
	ran_on "$job" cpu
	finish "$blocker"
	ran_in_order cpu child
}

OFFER='hetero-variants/1:slow,est=900,cpus=1+fast,est=1,cpus=1,gres=gpu:a100:1'

@test "without hetero_variants=yes, a job is never switched" {
	cluster_up --node cpu --node 'gpu Gres=gpu:a100:1 Weight=9'
	ran_on "$(submit --comment "$OFFER" true)" cpu
}

@test "a variant gets nothing that its owner could not have asked for" {
	need_root
	gpu_cluster --conf 'PartitionName=main Nodes=cpu Default=YES' \
		--conf 'PartitionName=closed Nodes=gpu AllowGroups=root'
	chmod 777 .
	for extra in part=closed time=999,part=closed; do
		job=$(as_user nobody sbatch --parsable -o /dev/null -t 10 --comment "$OFFER,$extra" --wrap true)
		ran_on "$job" cpu
		field_is "$job" partition main
		field_is "$job" timelimit 10:00
	done
	ran_on "$(submit --comment "$OFFER,part=closed" true)" gpu
}
