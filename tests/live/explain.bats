#!/usr/bin/env bats
# shetero queue and shetero why against a running controller.

load helpers

NODES=(--node 'slow Features=perf:1' --node 'fast Features=perf:4')

# job SECONDS [SBATCH OPTION]...: has that estimate, and runs until cancelled.
job() {
	submit -t 600 --comment "hetero:est=$1" "${@:2}" 'sleep 600'
}

# These ask whether a jq test holds of the first workflow or job.
queue_shows() {
	shetero queue --json | jq -e ".workflows[0] | $1" >/dev/null
}

why_shows() {
	shetero why --json "$1" | jq -e ".jobs[0] | $2" >/dev/null
}

# The words of why's answer, on one line.
why() {
	shetero why "$@" | tr -s ' \n' ' '
}

@test "queue follows a workflow's path, progress and death" {
	cluster_up "${NODES[@]}"
	first=$(submit --hold true)
	root=$(job 4000 -d "afterok:$first")
	short=$(job 400 -d "afterok:$root")
	long=$(job 8000 -d "afterok:$root")
	last=$(job 400 -d "afterok:$short:$long")
	equal "$(shetero queue -nP -o state,jobs,held,end)" "HELD|5|1|Unknown"
	scontrol release "$first"
	await_state "$root" RUNNING
	# 1000 + 2000 + 100 seconds on the fast node.
	await queue_shows '.left_seconds > 3000 and .left_seconds <= 3100'
	equal "$(shetero queue -nP -j "$short" -o state,jobs,done,running,criticalpath)" \
		"RUNNING|5|1|1|$root>$long>$last"
	equal "$(shetero queue -n -u daemon)" ""
	await why_shows "$long" '.critical and .decision == "blocked" and
		.estimate.source == "hint" and [.classes[].run_seconds] == [2000, 8000]'
	[[ $(why "$long") == *"depends on job $root"*"number 1 of the 3 pending"* ]]
	[[ $(why "$root") == *"runs on fast (perf:4)"* ]]

	scancel "$root"
	await queue_shows '.state == "DEAD" and .jobs.dead == 3 and .jobs.done == 2 and
		.predicted_end == null'
	[[ $(why "$last") == *"It is dead"* ]]
}

@test "why says what a job waits for, and what it gains" {
	cluster_up "${NODES[@]}"
	busy=$(job 400)
	await_state "$busy" RUNNING
	waiter=$(job 8000 --begin now+2)
	await why_shows "$waiter" '.decision == "wait" and .node == "fast" and
		.gain_seconds > 5800 and .classes[0].end < .classes[1].end'
	[[ $(why "$waiter") == *"waits for fast (perf:4)"*"sooner"*"from the hint"* ]]
	scancel "$busy"
	await why_shows "$waiter" '.decision == "waited"'
}

@test "arrays count by task, and the end allows for their work and throttle" {
	cluster_up "${NODES[@]}"
	gate=$(job 4 --begin now+1hour)
	array=$(job 1000 --array 0-99 -d "afterok:$gate")
	# 100 tasks of 1000 s on a speed of 5, an hour from now.
	await queue_shows '.jobs.total == 101 and (.left_seconds - 23550 | fabs) < 60'
	scontrol update "JobId=$array" ArrayTaskThrottle=1
	await queue_shows '(.left_seconds - 28550 | fabs) < 60'
	why_shows "${array}_57" ".id == \"${array}_57\" and .decision == \"blocked\""
	why_shows "$array" ".id == \"${array}_[0-99]\""
	run -1 shetero why "${array}_100"

	parts=$(sbatch --parsable --hold -o /dev/null -n1 : -n1 --wrap true)
	equal "$(shetero why --json "$parts" | jq -r '[.jobs[].id] | join(" ")')" \
		"$parts+0 $parts+1"
	why_shows "$parts+1" ".id == \"$parts+1\""
}

@test "aftercorr kills only the task whose partner failed" {
	cluster_up "${NODES[@]}"
	# shellcheck disable=SC2016 # expanded in the job
	parents=$(submit --hold --array 0-3 '[ $SLURM_ARRAY_TASK_ID != 0 ] && sleep 600')
	children=$(job 10 --array 0-3 -d "aftercorr:$parents")
	scontrol release "$parents"
	await queue_shows ".dead_jobs == [\"${children}_0\"] and .jobs.total == 8"
}

@test "jobs that Slurm has purged still count as done" {
	cluster_up "${NODES[@]}" --conf MinJobAge=2
	first=$(submit --hold true)
	second=$(submit -d "afterok:$first" true)
	job 400 -d "afterok:$second"
	scontrol release "$first"
	await queue_shows '.jobs.done == 2 and .jobs.running == 1'
	second_is_purged() {
		! squeue -h -t all -o %i | grep -qx "$second"
	}
	POLL_INTERVAL=1 AWAIT_SECONDS=120 await second_is_purged
	equal "$(shetero queue -nP -o workflow,jobs,done)" "$first|3|2"
}

@test "names and comments stay text, and forge nothing" {
	cluster_up --stock "${NODES[@]}"
	name=$'a|b"<i>\e[2J\n99|root|x|RUNNING\r\xff%s'
	first=$(submit --hold -J "$name" --comment $'\nhetero: x [v1 do=wait]\n' true)
	second=$(submit -J "$name" -d "afterok:$first" true)
	equal "$(shetero queue -nP -o workflow,name,jobs)" \
		"$first"'|a?b"<i>?[2J?99?root?x?RUNNING??%s|2'
	queue_shows '.name == "a|b\"<i>?[2J?99|root|x|RUNNING??%s"'
	why_shows "$first" '.has_note == false and .decision == "held"'
	run -0 shetero why "$second"
	[[ $output != *[$'\e\r']* && $output != *$'\n99|'* ]]
	[[ $(why "$second") == *"depends on job $first"*"no note"*"shetero check"* ]]
	run -2 shetero why 1x
}

@test "under PrivateData a user sees their own workflows and no others" {
	need_root
	cluster_up "${NODES[@]}" --conf PrivateData=jobs
	cp "$HETERO_BUILD/shetero" .
	chmod 700 "$HETERO_CLUSTER"/{state,log}
	secret=$(job 100 --hold)
	job 100 -d "afterok:$secret"
	own=$(as_user nobody sbatch --parsable -t 5 --hold --wrap true)
	child=$(as_user nobody sbatch --parsable -t 5 -d "afterok:$own" --wrap true)
	await field_has "$child" system_comment "wf=$own"
	equal "$(as_user nobody ./shetero queue -nP -o workflow,user,jobs)" "$own|nobody|2"
	equal "$(shetero queue -n -o user --me)" root
	run -0 as_user nobody ./shetero why "$child"
	[[ $output == *"Rank:"*"Estimate:"*"perf:4"* ]]
	run -1 as_user nobody ./shetero why "$secret"
	[[ $output == *PrivateData* ]]
}
