#!/usr/bin/env bats
# With a real slurmdbd, the same jobs are limited, billed and recorded as under
# stock Slurm.

load helpers
load scenes

setup() {
	need_accounting
}

accounted_cluster() {
	cluster_up --accounting --no-start "$@" --node base --node 'fast Features=perf:4' \
		--node 'g1 Gres=gpu:old:1' --node 'g2 Gres=gpu:new:1' \
		--param hetero_gres=gpu:new:4,sched_interval=2 \
		--conf 'PartitionName=main Nodes=base,fast Default=YES TRESBillingWeights=CPU=2' \
		--conf 'PartitionName=gpu Nodes=g1,g2 TRESBillingWeights=GRES/gpu:old=3,GRES/gpu:new=20' \
		--conf PriorityType=priority/multifactor --conf PriorityWeightFairshare=10000 \
		--conf PriorityCalcPeriod=1 --conf AccountingStoreFlags=job_comment \
		--conf AccountingStorageTRES=gres/gpu,gres/gpu:old,gres/gpu:new
	sacctmgr -i add qos single MaxJobsPerUser=1 MaxWall=20 Flags=DenyOnLimit
	for account in used fresh; do
		sacctmgr -i add account "$account"
		sacctmgr -i add user "$(id -un)" "Account=$account" QOS=normal,single
	done
	cluster start all
}

records() {
	sacct -nP -X -S now-1hour -o "$1"
}

all_are_recorded() {
	! records state | grep -qE 'PENDING|RUNNING' && [ "$(records jobid | wc -l)" = "$1" ]
}

# Runs the jobs, and prints what must not depend on the plugin.
workload() {
	local blocker second short long fresh
	blocker=$(occupy fast 40 -A used -q single -J blocker)
	second=$(submit -A used -q single -J second 'exit 3')
	await field_is "$second" reason QOSMaxJobsPerUserLimit
	sbatch -A used -q single -t 30 --wrap true 2>&1 | grep -o 'QOSMaxWall[A-Za-z]*'
	await_state "$(submit -A used -p gpu --gres gpu:1 -J gpu true)" COMPLETED
	sleep 2
	field_is "$second" state PENDING
	finish "$blocker" 1
	await queue_is_empty

	# A restart has Slurm work out the shares without waiting for its period.
	cluster stop slurmctld
	cluster start slurmctld
	# However long the workflow's path, the account with no usage goes first.
	scontrol update PartitionName=main State=DOWN
	two_branches -A used -w base
	fresh=$(logged fresh -A fresh -w base)
	await goes_before "$fresh" "$short"
	[ "$1" = stock ] || await goes_before "$long" "$short"
	scontrol update PartitionName=main State=UP
	await queue_is_empty
	head -n 1 order
	await all_are_recorded 7
	records jobid,jobname,account,qos,partition,state,exitcode,timelimit,reqtres,alloctres,comment,systemcomment
}

@test "fair-share, QOS limits, billing and sacct's records are as under stock" {
	accounted_cluster --stock
	workload stock >"$BATS_TEST_TMPDIR/stock"
	ran_in_order fresh short long join
	BATS_TEST_COMPLETED=1 cluster_down

	accounted_cluster
	workload hetero >"$BATS_TEST_TMPDIR/hetero"
	ran_in_order fresh long short join
	diff "$BATS_TEST_TMPDIR"/{stock,hetero}
	records jobname,alloctres | grep '^gpu|billing=3,.*gpu:old=1'

	# The plugin did know of the faster GPU.
	ran_on "$(submit -A used -p gpu --gres gpu:1 --comment hetero:dearer true)" g2
}
