#!/usr/bin/env bats
# Where Slurm's releases differ most: reconfiguring, and a job's priorities.

load helpers
load scenes

STOCK_ONLY='s|^PluginDir=[^:]*:|PluginDir=|'

priorities() {
	echo "$(priority "$short") $(priority "$long")"
}

# Sets $stock to Slurm's priorities of two jobs, and has hetero reorder them.
reordered_pair() {
	blocker=$(occupy a 100)
	short=$(logged short --comment hetero:est=1 "$@")
	long=$(logged long --comment hetero:est=50 "$@")
	stock=$(priorities)
	logged join -d "afterok:$short:$long" "$@"
	await goes_before "$long" "$short"
}

restart_as_stock() {
	cluster stop slurmctld
	sed -i "$STOCK_ONLY" "$SLURM_CONF"
	cluster start slurmctld
}

@test "after a reconfigure the order holds, and a shutdown still undoes it" {
	cluster_up --node a
	reordered_pair
	written=$(priorities)
	scontrol reconfigure
	await equal_priorities "$written"
	restart_as_stock
	equal "$(priorities)" "$stock"
}

equal_priorities() {
	[ "$(priorities)" = "$1" ]
}

@test "a reconfigure that takes the plugins out gives back Slurm's priorities" {
	slurm_since 23.11 || skip "this release keeps its plugins until a restart"
	cluster_up --node a
	reordered_pair
	reconfigure "$STOCK_ONLY"
	await equal_priorities "$stock"
	finish "$blocker"
	ran_in_order short long join
}

@test "jobs with a priority for each of two partitions are reordered" {
	cluster_up --node a --conf PriorityType=priority/multifactor \
		--conf PriorityWeightPartition=1000 \
		--conf 'PartitionName=main Nodes=a Default=YES PriorityJobFactor=2' \
		--conf 'PartitionName=other Nodes=a PriorityJobFactor=2'
	reordered_pair -p main,other
	finish "$blocker"
	ran_in_order long short join
}
