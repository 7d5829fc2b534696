#!/usr/bin/env bats
# Users take their turns as under stock Slurm, whatever the site's policy.
# shellcheck disable=SC2154 # two_branches sets the jobs' ids

load helpers
load scenes

setup() {
	need_root
}

# The plugin has seen the whole workflow, and has had its chance to reorder it.
await_workflow() {
	decided "$join" blocked
	await_note "$long"
	await_backfill
}

@test "a workflow does not overtake a user who has a priority for each partition" {
	cluster_up --node h --node l --param bf_interval=1 \
		--conf PriorityType=priority/multifactor --conf PriorityWeightPartition=1000 \
		--conf 'PartitionName=high Nodes=h PriorityJobFactor=100' \
		--conf 'PartitionName=low Nodes=l PriorityJobFactor=10 Default=YES'
	occupy h 600 -p high
	blocker=$(occupy l 600)
	AS=bin logged first -p high,low
	install -m 666 /dev/null order
	chmod -t .
	AS=daemon two_branches
	await_workflow
	finish "$blocker"
	await queue_has_only 1
	equal "$(head -n 1 order)" first
}

queue_has_only() {
	[ "$(squeue -h | wc -l)" = "$1" ]
}

@test "where preemption compares priorities, a workflow preempts no equal" {
	need_accounting
	cluster_up --accounting --no-start --node a --param bf_interval=1,sched_interval=1 \
		--conf PriorityType=priority/multifactor --conf PriorityWeightPartition=1000 \
		--conf PreemptType=preempt/qos --conf PreemptMode=CANCEL
	sacctmgr -i add qos within PreemptMode=within,cancel
	add_user root,daemon QOS=within DefaultQOS=within
	cluster start all
	victim=$(AS=daemon occupy a 600)
	two_branches
	submit -N1 --begin now --nice=1 true
	await_workflow
	equal "$(field "$victim" state)" RUNNING
	equal "$(priority "$short") $(priority "$long")" "$(priority "$victim") $(priority "$victim")"
}

users_by() {
	squeue -h -n aging -S "$1" -o %u | xargs
}

has_aged_past() {
	[ "$(sprio -h -j "$1" -o %A)" -gt "$2" ]
}

@test "the sequence of users stays that of their age through recalculations" {
	local users=(daemon bin sys) index user
	local -A parents
	need_accounting
	cluster_up --accounting --fast-clock --no-start --node a --node 'b Features=perf:4' \
		--conf PriorityType=priority/multifactor --conf PriorityWeightAge=1000 \
		--conf PriorityMaxAge=600 --conf PriorityCalcPeriod=1
	add_user root,daemon,bin,sys
	cluster start all
	await_state "$(submit -N2 -t 6000 'sleep 600')" RUNNING
	for index in {1..30}; do
		user=${users[index * 7 / 5 % 3]}
		job=$(AS=$user submit -J aging --comment "hetero:est=$((index * 10))" true)
		parents[$user]+=:$job
	done
	for user in daemon bin; do
		join=$(AS=$user submit -d "afterok${parents[$user]}" --comment hetero:est=1 true)
	done
	decided "$join" blocked
	for _ in {1..6}; do
		await has_aged_past "$job" "$(sprio -h -j "$job" -o %A)"
		equal "$(users_by -p,i)" "$(users_by i)"
	done
}

# [HOLD=yes] top_passes_no_user WHO [CLUSTER OPTION]...
top_passes_no_user() {
	cluster_up --node 'a CPUs=8' --param bf_interval=1 "${@:2}" \
		--conf PriorityType=priority/multifactor --conf PriorityWeightJobSize=8000
	occupy a 600 -c8
	other=$(AS=bin submit -c6 true)
	short=$(AS=daemon submit -c5 --comment hetero:est=10 true)
	long=$(AS=daemon submit -c1 --comment hetero:est=500 true)
	join=$(AS=daemon submit -d "afterok:$short:$long" true)
	await_workflow
	[ "$1" != root ] || await goes_before "$long" "$short"
	as_user "$1" scontrol top "$short"
	if [ -n "${HOLD:-}" ]; then
		scontrol hold "$short"
		decided "$short" held
		scontrol release "$short"
	fi
	await_backfill
	# A restart has Slurm work out the priorities without waiting for its period.
	cluster stop slurmctld
	cluster start slurmctld
	await_backfill
	goes_before "$other" "$short"
	goes_before "$other" "$long"
}

@test "a user's scontrol top takes a job past no other user, and check says what that costs" {
	top_passes_no_user daemon --param enable_user_top
	run -0 shetero check --json
	[[ $(jq -r '.findings[] | select(.topic == "unordered")[]' <<<"$output") == *enable_user_top* ]]
}

@test "an operator's scontrol top on a job that hetero moved down takes it past no other user" {
	top_passes_no_user root
}

@test "nor does it when the job is held before hetero has seen the top" {
	HOLD=yes top_passes_no_user root
}

@test "a job that was just updated keeps its turn in backfill" {
	cluster_up --node free --node busy --param bf_interval=4
	occupy busy 30000 -t 600
	submit -N2 -t 600 true
	await backfill_has_reached $(($(backfill_cycles) + 1))
	first=$(AS=daemon submit 'sleep 600')
	await_note "$(AS=bin submit 'sleep 600')"
	as_user daemon scontrol update "JobId=$first" TimeLimit=9
	ran_on "$first" free
}

@test "the first job in the queue gets the licence that comes free" {
	cluster_up --node 'a CPUs=4' --node 'b CPUs=4' --conf Licenses=solver:1 \
		--conf 'PartitionName=one Nodes=a Default=YES' --conf 'PartitionName=two Nodes=b'
	holder=$(occupy a 600 -L solver)
	first=$(AS=daemon submit -L solver 'sleep 600')
	await_note "$(AS=bin submit -p two -L solver 'sleep 600')"
	finish "$holder"
	ran_on "$first" a
}
