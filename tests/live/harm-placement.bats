#!/usr/bin/env bats
# A faster node is never worth a broken limit, a worse network or a lost job.

load helpers
load scenes

@test "backfill starts a job in the faster of its partitions" {
	cluster_up --node 'g1 Gres=gpu:v100:1' --node 'g2 Gres=gpu:h200:1' \
		--param sched_interval=-1,bf_interval=1,hetero_gres=gpu:h200:4 \
		--conf 'PartitionName=old Nodes=g1 Default=YES' --conf 'PartitionName=new Nodes=g2'
	await_note "$(submit -H true)"
	for _ in 1 2 3; do
		job=$(submit -t 600 -p old,new --gres=gpu:1 --comment hetero:est=7200 false)
		await_state "$job" FAILED
		equal "$(field "$job" nodelist)" g2
	done
}

@test "a job with several QOS leaves slurmctld alive, in either mode" {
	slurm_since 24.11 || skip "a job has one QOS before Slurm 24.11"
	need_accounting
	slow_and_fast --accounting --no-start --param hetero_mode=on
	sacctmgr -i add qos a,b
	add_user "$(id -un)" QOS=normal,a,b
	cluster start all
	for mode in on observe; do
		reconfigure "s/hetero_mode=on/hetero_mode=$mode/"
		await log_has "hetero: version.*mode $mode"
		await_note "$(submit -H true)"
		timeout 60 salloc --qos=a,b -t 1 true
		scontrol ping | grep -q UP
	done
}

# tree_cluster SUFFIX FACTOR...: eight nodes, under four leaves and two islands.
tree_cluster() {
	local nodes=() factor leaf
	for factor in "${@:2}"; do
		nodes+=(--node "n$((${#nodes[@]} / 2 + 1))$1 Features=perf:$factor")
	done
	cluster_up --no-start "${nodes[@]}" --conf TopologyPlugin=topology/tree
	{
		for leaf in 0 1 2 3; do
			echo "SwitchName=leaf$leaf Nodes=n$((2 * leaf + 1))$1,n$((2 * leaf + 2))$1"
		done
		echo 'SwitchName=east Switches=leaf[0-1]'
		echo 'SwitchName=west Switches=leaf[2-3]'
		echo 'SwitchName=core Switches=east,west'
	} >"$HETERO_CLUSTER/topology.conf"
	cluster start all
	await_note "$(submit -H true)"
}

# nodes_match JOB PATTERN: for the nodes' numbers, run together.
nodes_match() {
	local numbers
	await job_has_started "$1"
	numbers=$(scontrol show hostnames "$(field "$1" nodelist)" | sort | tr -dc 0-9)
	[[ $numbers =~ ^($2)$ ]] || { echo "it ran on nodes $numbers"; return 1; }
}

@test "a job that fits one island does not cross the core switch" {
	tree_cluster '' 1 1 4 4 1 1 4 4
	nodes_match "$(submit -N4 true)" '1234|5678'
}

@test "a job that fits one leaf stays there, also where names have dots" {
	tree_cluster .x 1 1 1 4 1 1 1 4
	nodes_match "$(submit -N2 true)" '12|34|56|78'
}

# limited_cluster LIMIT: the fast node is larger, and every job has that limit.
limited_cluster() {
	need_accounting
	cluster_up --accounting --no-start --node 'base CPUs=4' \
		--node 'fast CPUs=4 RealMemory=4000 Features=perf:2 Gres=gpu:2' \
		--param bf_interval=1 --conf SelectTypeParameters=CR_CPU_Memory
	sacctmgr -i add qos limited "$1"
	add_user "$(id -un)" QOS=limited DefaultQOS=limited
	cluster start all
	await_note "$(submit -H true)"
}

@test "a job that takes all of a node's memory runs where that keeps its limit" {
	limited_cluster MaxTRESPerJob=mem=2000M
	ran_on "$(submit true)" base
}

@test "an exclusive job runs where it keeps its limit on GPUs" {
	limited_cluster MaxTRESPerUser=gres/gpu=1
	ran_on "$(submit --exclusive --mem 100 true)" base
}

@test "a heterogeneous job starts although one component needs the fastest node" {
	cluster_up --node 'a1 CPUs=2' --node 'a2 CPUs=2' \
		--node 'z1 CPUs=2 Features=perf:2,big' --param bf_interval=1
	await_note "$(submit -H true)"
	job=$(printf '%s\n' '#!/bin/sh' '#SBATCH -t 5 -N1' '#SBATCH hetjob' \
		'#SBATCH -t 5 -N1 -C big' 'touch ran' | sbatch --parsable -o /dev/null)
	await test -e ran
	ran_on "$job+1" z1
}

# Prints where each of a fixed mix of jobs runs, if backfill alone starts them.
place_a_mix() {
	local index options shapes=('' -c2 -c4 -n3 -N2 -N1-3 --mem=6000 --mem-per-cpu=3000
		-Cx --prefer=y --gres=gpu:1 '-n4 --spread-job' --hint=nomultithread -xa -a1-3)
	cluster_up "$@" --node 'a CPUs=16 RealMemory=64000 Weight=1 Features=x' \
		--node 'b CPUs=16 RealMemory=16000 Weight=1' \
		--node 'c CPUs=8 Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=32000 Weight=2 Features=x' \
		--node 'd CPUs=32 RealMemory=64000 Weight=2 Gres=gpu:t:4' \
		--node 'e CPUs=32 RealMemory=8000 Weight=5 Features=y Gres=gpu:u:2' \
		--conf SelectTypeParameters=CR_Core_Memory --conf DefMemPerCPU=200 \
		--param sched_interval=-1,bf_interval=1
	scontrol update PartitionName=main State=DOWN
	for index in {1..45}; do
		read -ra options <<<"${shapes[index * 7 % ${#shapes[@]}]}"
		job=$(submit -J mix -t 60 "${options[@]}" 'exec sleep 600')
	done
	[ $# != 0 ] || await_note "$job"
	scontrol update PartitionName=main State=UP
	await_backfill
	# A task's own id depends on the jobs that poke backfill.
	squeue -h -r -n mix -o '%F %K %T %N %C' | sort -n
}

@test "with one speed, the same jobs start on the same nodes as under stock" {
	place_a_mix --stock >"$BATS_TEST_TMPDIR/stock"
	BATS_TEST_COMPLETED=1 cluster_down
	place_a_mix >"$BATS_TEST_TMPDIR/hetero"
	grep -q RUNNING "$BATS_TEST_TMPDIR/stock"
	diff "$BATS_TEST_TMPDIR"/{stock,hetero}
}

@test "why, the log and the statistics say why a job was left to Slurm" {
	slow_and_fast --param hetero_debug=yes,hetero_stats_period=1 --conf Licenses=solver:1
	contiguous=$(submit --contiguous 'sleep 600')
	ran_on "$contiguous" base
	await note_is "$contiguous" why layout
	run -0 shetero why "$contiguous"
	[[ $(xargs <<<"${output//\'/}") == *"does not steer it, as it asks for contiguous nodes"* ]]
	await log_has "hetero: JobId=$contiguous is left to Slurm: layout"
	ran_on "$(submit -L solver 'sleep 600')" fast
	await has_counted stock_layout
	await has_counted nowait_licenses
}

has_counted() {
	shetero stats --json | jq -e --arg name "$1" '.decisions[$name] == 1'
}
