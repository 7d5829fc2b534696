#!/usr/bin/env bats
# Every kind of dependency, as the ranks and notes show it. "path" is a job's
# longest chain to the workflow's end, in seconds.

load helpers
load scenes

# task SECONDS [SBATCH OPTION]...
task() {
	submit --comment "hetero:est=$1" "${@:2}" true
}

path_is() {
	await note_is "$1" path "$2"
}

@test "a failed parent's subtree is dead, and adds nothing to ranks" {
	cluster_up --node a
	parent=$(occupy a 5)
	other=$(task 10 -H)
	child=$(task 100 -d "afterok:$parent:$other")
	grandchild=$(task 100 -d "afterany:$child")
	path_is "$other" 210
	finish "$parent" 1
	decided "$child" dead
	decided "$grandchild" dead
	path_is "$other" 10
}

@test "parents that are purged in mid-run leave the workflow whole" {
	cluster_up --node a --conf MinJobAge=2
	first=$(occupy a 5)
	second=$(gated -d "afterok:$first")
	third=$(gated -d "afterok:$first:$second")
	decided "$third" blocked
	finish "$first"
	await is_purged "$first"
	finish "$second"
	await note_is "$third" "done" 2
	note_is "$third" wf "$first"
	finish "$third"
}

is_purged() {
	! squeue -h -t all -o %i | grep -qx "$1"
}

@test "aftercorr pairs tasks by index, and one failure dooms only its partner" {
	cluster_up --node 'a CPUs=2' --param bf_interval=1
	# shellcheck disable=SC2016 # expanded in the job
	parents=$(submit -H -a 0-2 '[ $SLURM_ARRAY_TASK_ID != 1 ]')
	# shellcheck disable=SC2016
	children=$(submit -a 0-2 -d "aftercorr:$parents" 'echo $SLURM_ARRAY_TASK_ID >>order')
	scontrol release "$parents"
	await_state "${children}_0" COMPLETED
	await_state "${children}_2" COMPLETED
	decided "${children}_1" dead
	equal "$(sort order | xargs)" "0 2"
}

@test "after:ID+N counts from the parent's start, not its end" {
	cluster_up --node a
	parent=$(task 100 -H)
	task 200 -d "after:$parent+1"
	path_is "$parent" 260
}

@test "500 singleton jobs rank as one chain" {
	cluster_up --node a
	first=$(task 1 -J serial -d singleton -H)
	for _ in {1..498}; do
		sbatch -Q -t 10 -J serial -d singleton --comment hetero:est=1 --wrap true
	done
	last=$(task 1 -J serial -d singleton)
	await path_exceeds "$first" 390
	path_is "$last" 1
	equal "$(noted "$last" wf)" "$first"
}

# In a large workflow, notes follow a rank only when it has changed by a quarter.
path_exceeds() {
	[ "$(noted "$1" path)" -gt "$2" ]
}

@test "a throttled array is estimated in waves, and the throttle holds" {
	cluster_up --node 'a CPUs=8'
	parent=$(occupy a 10)
	array=$(gated -a 0-99%4 -d "afterok:$parent" --comment hetero:est=10)
	path_is "${array}_99" 250
	finish "$parent"
	await running_count_is 4
	sleep 2
	running_count_is 4
}

running_count_is() {
	[ "$(squeue -h -t running | wc -l)" = "$1" ]
}

@test "a retry does not lengthen the expected path" {
	cluster_up --node a
	attempt=$(task 10 -H)
	retry=$(task 300 -d "afternotok:$attempt")
	after=$(task 20 -d "afterok:$attempt?afterok:$retry")
	path_is "$retry" 320
	path_is "$attempt" 30
	scontrol release "$attempt"
	await_state "$after" COMPLETED
	decided "$retry" dead
}

@test "ranks follow an updated dependency, and survive a cycle" {
	cluster_up --node a --conf DependencyParameters=max_depend_depth=2
	first=$(task 10 -H)
	second=$(task 10 -H)
	last=$(task 100 -d "afterok:$first")
	path_is "$first" 110
	scontrol update "JobId=$last" "Dependency=afterok:$second"
	path_is "$first" 10
	path_is "$second" 110

	for _ in {1..6}; do last=$(task 10 -d "afterok:$last"); done
	scontrol update "JobId=$second" "Dependency=afterok:$last"
	await note_is "$second" path ""
	await_state "$(task 1)" COMPLETED
}

@test "held children book no node, and are planned once released" {
	slow_and_fast
	blocker=$(occupy fast 40)
	held=$(task 400 -H)
	decided "$held" held
	waiter=$(submit_planned --comment hetero:est=400 true)
	decided "$waiter" wait
	scancel "$waiter"
	scontrol update "JobId=$held" StartTime=now+3
	scontrol release "$held"
	decided "$held" wait
	finish "$blocker"
	ran_on "$held" fast
}
