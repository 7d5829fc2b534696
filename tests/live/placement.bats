#!/usr/bin/env bats
# Where a job goes when nodes are free, and what stays the admin's.

load helpers
load scenes

GPUS=(--node 'g1 CPUs=2 Gres=gpu:t4:1 Features=a' --node 'g2 CPUs=2 Gres=gpu:v100:1 Features=b'
	--node 'g3 CPUs=2 Gres=gpu:a100:1 Features=c'
	--param 'hetero_gres=gpu:v100:2,hetero_gres=gpu:a100:4')
GENERATIONS=(--conf 'PartitionName=old Nodes=base Default=YES')

# goes_to NODE [SBATCH OPTION]...
goes_to() {
	ran_on "$(submit "${@:2}" true)" "$1"
	await queue_is_empty
}

srun_goes_to() {
	equal "$(srun "${@:2}" printenv SLURMD_NODENAME)" "$1"
	await queue_is_empty
}

@test "sbatch, salloc and srun take the fastest node, shared or exclusive" {
	cluster_up --node 'base CPUs=2' --node 'fast CPUs=2 Features=perf:4'
	goes_to fast
	goes_to fast --exclusive
	goes_to fast -n 2
	srun_goes_to fast --immediate
	equal "$(salloc -Q printenv SLURM_JOB_NODELIST)" fast
	await queue_is_empty
	goes_to base --comment hetero:off
}

@test "the fast node's CPUs fill up before the slow node's" {
	cluster_up --node 'base CPUs=2' --node 'fast CPUs=2 Features=perf:1.2'
	for node in fast fast base; do ran_on "$(gated)" "$node"; done
}

@test "backfill places by speed too" {
	cluster_up --node base --node 'fast Features=perf:4' --node busy --param bf_interval=1
	occupy busy 100
	submit -N 3 true
	job=$(submit -t 1 true)
	ran_on "$job" fast
	scontrol show job "$job" | grep -q Scheduler=Backfill
}

placements() {
	cluster_up --node 'a CPUs=4 Weight=2' --node 'b CPUs=2' --node 'c CPUs=3' "$@"
	for cpus in 1 2 1 3 1; do await job_has_started "$(gated -c "$cpus")"; done
	squeue -h -S i -o %N >"$BATS_TEST_TMPDIR/${1:-hetero}"
	cluster_down
}

@test "without factors, placement is exactly stock's" {
	placements --stock
	placements
	equal "$(cat "$BATS_TEST_TMPDIR/hetero")" "$(cat "$BATS_TEST_TMPDIR/--stock")"
}

@test "a GPU job takes the fastest GPU that its request allows" {
	cluster_up "${GPUS[@]}"
	goes_to g3 --gpus=1
	goes_to g2 --gpus=1 -C 'a|b'
	goes_to g1 --gres=gpu:t4:1
	srun_goes_to g3 --gres=gpu:1
}

@test "a GPU job waits for the faster GPU, but only inside its constraint" {
	cluster_up "${GPUS[@]}"
	on_g2=$(occupy g2 20 --gpus=1)
	occupy g3 20 --gpus=1
	job=$(submit --gpus=1 -C 'a|b' --comment hetero:est=400 true)
	await note_is "$job" node g2
	finish "$on_g2"
	ran_on "$job" g2
}

@test "CPU jobs stay off fast GPU nodes of a high Weight, and do not wait for them" {
	cluster_up --node 'cpu Weight=1' --node 'gpu Weight=100 Features=perf:8 Gres=gpu:a100:1'
	goes_to cpu
	srun_goes_to cpu
	blocker=$(occupy gpu 8)
	ran_on "$(gated --comment hetero:est=500)" cpu
	finish "$blocker"
	ran_on "$(submit true)" gpu
}

@test "among nodes of one Weight, speed decides" {
	cluster_up --node base --node 'mid Features=perf:2' --node 'fast Features=perf:4 Weight=9'
	goes_to mid
}

@test "constraints, node lists, exclusions and reservations hold" {
	slow_and_fast
	goes_to base -C perf:1
	goes_to base -w base
	goes_to base -x fast
	scontrol create reservation ReservationName=r Nodes=fast StartTime=now Duration=60 "Users=$(id -un)"
	goes_to base --comment hetero:est=500
	goes_to fast --reservation r
}

@test "a partition's nodes and limits hold" {
	slow_and_fast "${GENERATIONS[@]}" --conf 'PartitionName=new Nodes=fast MaxTime=5'
	goes_to base
	goes_to base -p old,new -t 10
	srun_goes_to base -p old,new -t 10 --immediate
}

@test "a powered-down node keeps its penalty" {
	slow_and_fast --conf SuspendProgram=/bin/true --conf ResumeProgram=/bin/true \
		--conf SuspendTime=3600 --conf SuspendTimeout=1 \
		--conf 'NodeName=cloud Features=perf:16 State=CLOUD NodeAddr=127.0.0.1 Port=1'
	goes_to fast --comment hetero:est=500
}

@test "a job that names several partitions ends first among equal tiers" {
	slow_and_fast "${GENERATIONS[@]}" --conf 'PartitionName=new Nodes=fast'
	goes_to fast -p old,new
	srun_goes_to fast -p old,new --immediate
	blocker=$(occupy fast 20 -p new)
	job=$(submit_planned -p old,new --comment hetero:est=400 true)
	decided "$job" wait
	ran_on "$(submit -p old true)" base
	finish "$blocker"
	ran_on "$job" fast
	await queue_is_empty
	scontrol update PartitionName=old PriorityTier=5
	goes_to base -p old,new
}

@test "a dearer partition needs the owner's or the admin's leave" {
	slow_and_fast --conf 'PartitionName=old Nodes=base TRESBillingWeights=CPU=1' \
		--conf 'PartitionName=new Nodes=fast TRESBillingWeights=CPU=3'
	goes_to base -p old,new
	goes_to fast -p old,new --comment hetero:dearer
	reconfigure 's/^SchedulerParameters=/&hetero_dearer=yes,/'
	goes_to fast -p old,new
}

@test "a dearer whole node needs the owner's leave" {
	cluster_up --node 'base CPUs=2' --node 'big CPUs=8 Features=perf:4' \
		--conf 'PartitionName=main Nodes=ALL Default=YES TRESBillingWeights=CPU=1'
	goes_to base --exclusive
	goes_to big --exclusive --comment hetero:dearer
	goes_to big
}

@test "an oversubscribed fast node does not beat an idle slow one" {
	slow_and_fast --conf 'PartitionName=main Nodes=ALL Default=YES OverSubscribe=FORCE:2' \
		--param hetero_place=fastest
	ran_on "$(gated)" fast
	ran_on "$(gated)" base
}

@test "hetero_energy trades finish time against modelled joules" {
	cluster_up --node 'hot Features=perf:2,watts:800' --node 'cool Features=perf:1,watts:100' \
		--param hetero_energy=0.1
	goes_to hot
	reconfigure 's/hetero_energy=0.1/hetero_energy=0.8/'
	goes_to cool
}

@test "a child goes to its parent's data, or else to its switch" {
	local traits=Features=bw:100M
	cluster_up --node "a $traits" --node "b $traits" --node "c $traits" --node "d $traits" \
		--conf TopologyPlugin=topology/tree --no-start
	printf 'SwitchName=%s\n' 'left Nodes=a,b' 'right Nodes=c,d' 'top Switches=left,right' \
		>"$HETERO_CLUSTER/topology.conf"
	cluster start all
	parent=$(occupy d 10,out=10G)
	near=$(gated -d "afterok:$parent" --comment hetero:est=500)
	beside=$(gated -d "afterok:$parent" --comment hetero:est=400)
	decided "$beside" blocked
	finish "$parent"
	ran_on "$near" d
	ran_on "$beside" c
}
