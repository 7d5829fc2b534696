#!/usr/bin/env bats
# The order inside a workflow, and between users.
# shellcheck disable=SC2030,SC2031,SC2154 # two_branches sets the ids in each test

load helpers
load scenes

MULTIFACTOR=(--conf PriorityType=priority/multifactor)

# The branch that starts with the shorter job has the longer path.
runs_critical_path_first() {
	local blocker wide deep tail
	blocker=$(occupy a 100)
	wide=$(logged wide --comment hetero:est=20)
	deep=$(logged deep --comment hetero:est=2)
	tail=$(logged tail -d "afterok:$deep" --comment hetero:est=40)
	logged join -d "afterok:$wide:$tail" --comment hetero:est=1
	await goes_before "$deep" "$wide"
	finish "$blocker"
	ran_in_order deep tail wide join
}

@test "the critical path goes first under priority/basic" {
	cluster_up --node a
	runs_critical_path_first
}

@test "the critical path goes first when all priorities are equal" {
	cluster_up --node a "${MULTIFACTOR[@]}"
	runs_critical_path_first
}

@test "the critical path goes first by HEFT's ranks too" {
	cluster_up --node a --param hetero_order=heft
	runs_critical_path_first
}

@test "the order outlasts multifactor's own rewrites of priorities" {
	cluster_up --node a "${MULTIFACTOR[@]}" --conf PriorityWeightPartition=1000 \
		--conf 'PartitionName=main Nodes=ALL Default=YES PriorityJobFactor=1'
	blocker=$(occupy a 100)
	two_branches
	await priority_is "$long" 1001
	# Slurm works a job's priority out afresh at each update.
	scontrol update "JobId=$long" MailUser=nobody
	await priority_is "$long" 1001
	scontrol update "JobId=$short,$long" SiteFactor=4000
	await priority_is "$long" 5001
	priority_is "$short" 5000
	finish "$blocker"
	ran_in_order long short join
}

@test "hetero_order=stock and hetero:off keep Slurm's order" {
	cluster_up --node a
	blocker=$(occupy a 100)
	short=$(logged short --comment hetero:est=1)
	long=$(logged long --comment hetero:est=50,off)
	decided "$(logged join -d "afterok:$short:$long")" blocked
	finish "$blocker"
	ran_in_order short long join

	rm order
	reconfigure 's/^SchedulerParameters=/&hetero_order=stock,/'
	blocker=$(occupy a 100)
	two_branches
	decided "$join" blocked
	finish "$blocker"
	ran_in_order short long join
}

as_nobody() {
	as_user nobody sbatch --parsable -o /dev/null -t 10 "${@:2}" --wrap "echo $1 >>order"
}

two_users_keep_their_order() {
	local blocker a1 a2 a3 b1 b2
	install -m 666 /dev/null order
	blocker=$(occupy a 100)
	a1=$(logged a1 --comment hetero:est=1)
	b1=$(as_nobody b1 --comment hetero:est=1)
	a2=$(logged a2 --comment hetero:est=20)
	b2=$(as_nobody b2 --comment hetero:est=500)
	a3=$(logged a3 --comment hetero:est=30)
	logged a4 -d "afterok:$a1:$a2:$a3"
	as_nobody b3 -d "afterok:$b1:$b2"
	await goes_before "$b2" "$b1"
	finish "$blocker"
	ran_in_order a3 b2 a2 b1 a1 a4 b3
}

@test "two users keep their order under priority/basic" {
	need_root
	cluster_up --node a
	two_users_keep_their_order
}

@test "two users keep their order when all priorities are equal" {
	need_root
	cluster_up --node a "${MULTIFACTOR[@]}"
	two_users_keep_their_order
}

@test "a priority that an admin has set is neither changed nor overtaken" {
	cluster_up --node a "${MULTIFACTOR[@]}"
	blocker=$(occupy a 100)
	urgent=$(logged urgent)
	scontrol update "JobId=$urgent" Priority=2
	# Reversing three equal jobs takes the priorities 3, 2 and 1.
	for estimate in 1 2 3; do
		parents+=:$(logged "$estimate" --comment "hetero:est=$estimate")
	done
	decided "$(logged join -d "afterok$parents")" blocked
	priority_is "$urgent" 2
	finish "$blocker"
	await queue_is_empty
	equal "$(head -n 1 order)" urgent
}

@test "a clean shutdown gives back Slurm's priorities" {
	cluster_up --node a
	occupy a 100
	short=$(logged short --comment hetero:est=1)
	long=$(logged long --comment hetero:est=50)
	before="$(priority "$short") $(priority "$long")"
	logged join -d "afterok:$short:$long"
	await goes_before "$long" "$short"
	cluster stop slurmctld
	sed -i 's|^PluginDir=[^:]*:|PluginDir=|' "$SLURM_CONF"
	cluster start slurmctld
	equal "$(priority "$short") $(priority "$long")" "$before"
}

# Slurm's own passes come every 5 minutes here, so only a hand-off can do it.
chain_of_two() {
	cluster_up --node a --param sched_interval=300,bf_interval=300 "$@"
	parent=$(occupy a 100)
	reconfigure 's/batch_sched_delay=0/batch_sched_delay=300/'
	child=$(submit -d "afterok:$parent" true)
	decided "$child" blocked
	sleep 2
	finish "$parent"
	await_state "$parent" COMPLETED
}

@test "a parent's end starts its child without waiting for Slurm's timer" {
	chain_of_two
	await_state "$child" COMPLETED
}

@test "there is no hand-off under defer" {
	handoffs_with defer
	equal "$handoffs" 0
	# Later releases start the child on a tick of their own.
	! slurm_since 23.11 || return 0
	chain_of_two --param defer
	sleep 3
	field_is "$child" state PENDING
}

# handoffs_with PARAMETER: how many follow the end of a parent.
handoffs_with() {
	cluster_up --node a --param "$1,hetero_stats_period=1"
	# shellcheck disable=SC2016 # expanded in the job
	salloc -Q sh -c 'sbatch -Q -o /dev/null -d afterany:$SLURM_JOB_ID --wrap true; sleep 1'
	await has_counted_a_job
	sleep 2
	handoffs=$(shetero stats --json | jq '.decisions.handoff // 0')
	cluster_down
}

has_counted_a_job() {
	shetero stats --json | jq -en 'input | .jobs > 0'
}

@test "there is no hand-off while max_rpc_cnt is reached, or when it is turned off" {
	handoffs_with max_rpc_cnt=100
	equal "$handoffs" 1
	# Later releases count no thread for the listener, so 1 is not reached.
	if ! slurm_since 24.11; then
		handoffs_with max_rpc_cnt=1
		equal "$handoffs" 0
	fi
	handoffs_with hetero_handoff=no
	equal "$handoffs" 0
}

@test "a job outside the pilot keeps its turn when all priorities are equal" {
	cluster_up --node a "${MULTIFACTOR[@]}" --param hetero_partitions=pilot \
		--conf 'PartitionName=main Nodes=ALL Default=YES' \
		--conf 'PartitionName=pilot Nodes=ALL'
	blocker=$(occupy a 100)
	logged other
	two_branches -p pilot
	await goes_before "$long" "$short"
	finish "$blocker"
	ran_in_order other long short join
}
