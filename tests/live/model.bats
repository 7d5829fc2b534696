#!/usr/bin/env bats
# The plugin's picture of jobs and nodes, and the forecasts, against a real controller.

load helpers
load scenes

journal() {
	jq -sc "map(select(.type == \"job\")) | $1" "$HETERO_CLUSTER/state/hetero/jobs.jsonl"
}

journal_has() {
	[ "$(journal length 2>/dev/null)" = "$1" ]
}

why() {
	shetero why --json "$1" | jq -c ".jobs[0] | $2"
}

# requeue JOB: without Slurm's two minutes of rest.
requeue() {
	await scontrol requeue "$1"
	await_state "$1" PENDING
	# slurmd refuses a launch within a second or two of the last one's end.
	sleep 3
}

counts_are() {
	[ "$(shetero queue -n -o Jobs,Done | xargs)" = "$1" ]
}

@test "a shard goes by its GPU's factor, and a GPU's shards fill it" {
	cluster_up --no-start --node 'g1 CPUs=8 Gres=gpu:v100:1,shard:2' --node 'g2 CPUs=8 Gres=gpu:a100:1,shard:2' \
		--conf GresTypes=gpu,shard --param hetero_gres=gpu:a100:4
	printf 'NodeName=%s Name=shard Count=2\n' g1 g2 >>"$HETERO_CLUSTER/gres.conf"
	cluster start all
	await_note "$(submit -H true)"
	for _ in 1 2; do
		ran_on "$(gated --gres=shard:1 --comment hetero:est=40)" g2
	done
	job=$(submit_planned -t 120 --gres=shard:1 --comment hetero:est=4000 true)
	decided "$job" wait
	equal "$(noted "$job" node)" g2
}

@test "memory for each GPU is not taken for the whole node's" {
	cluster_up --node 'old CPUs=4 Gres=gpu:old:4' --node 'new CPUs=4 Gres=gpu:new:4' \
		--param hetero_gres=gpu:new:4,bf_interval=1 --conf SelectTypeParameters=CR_CPU_Memory
	await_note "$(occupy new 1200 -t 20 --gres=gpu:new:1 --mem-per-gpu=100)"
	job=$(submit_planned -t 120 --gres=gpu:1 --mem-per-gpu=100 'sleep 600')
	ran_on "$job" new
	decided "$job" placed
}

@test "a small job goes round a waiter's booking" {
	cluster_up --node 'old1 CPUs=8' --node 'old2 CPUs=8' --node 'new CPUs=8 Features=perf:3' --param bf_interval=1
	blocker=$(occupy new 600 -t 30 -c6)
	await_note "$blocker"
	big=$(submit_planned -t 200 -c8 --comment hetero:est=6000 'sleep 600')
	decided "$big" wait
	await_state "$(submit -t 30 --comment hetero:est=3 false)" FAILED
	long=$(submit_planned -t 200 --comment hetero:est=6000 'sleep 600')
	await_state "$long" RUNNING
	[[ $(field "$long" nodelist) == old? ]]
	equal "$(field "$big" state)" PENDING
	finish "$blocker" 1
	ran_on "$big" new
}

@test "a job of several tasks that fits one node waits as one of several CPUs does" {
	cluster_up --node 'base CPUs=32' --node 'fast CPUs=32 Features=perf:4' --param bf_interval=1
	blocker=$(occupy fast 400 --exclusive)
	await_note "$blocker"
	job=$(submit_planned -t 120 -n16 --comment hetero:est=7000 'sleep 600')
	decided "$job" wait
	await_backfill
	finish "$blocker" 1
	ran_on "$job" fast
}

@test "after a timeout, the next job of that kind and limit waits for a faster node" {
	slow_and_fast --param bf_interval=1
	blocker=$(occupy fast 9000 -t 60)
	AWAIT_SECONDS=150 await_state "$(submit -J align -t 1 'sleep 600')" TIMEOUT
	finish "$blocker" 1
	await_note "$(occupy fast 1200)"
	retry=$(submit_planned -J align -t 1 true)
	decided "$retry" limit
	ran_on "$(submit_planned -J align -t 2 true)" base
	equal "$(field "$retry" state)" PENDING
}

@test "the time that a node takes to boot is not the job's" {
	cluster_up --param hetero_stats_period=1 --node a --node 'b Features=perf:2' --conf SuspendProgram=/bin/true \
		--conf ResumeProgram=/bin/true --conf SuspendTime=600 --conf SuspendTimeout=2 --conf ResumeTimeout=120
	scontrol update NodeName=b State=power_down
	cluster stop b
	await sh -c 'sinfo -h -n b -o %T | grep -q "~"'
	job=$(submit -w b 'sleep 2')
	await_state "$job" CONFIGURING
	sleep 8
	cluster start b -- "$(command -v slurmd)" -D -N b -b
	await_state "$job" COMPLETED
	await journal_has 1
	used=$(field "$job" timeused)
	equal "$(journal ".[0].run_time - $((10#${used#*:})) | fabs < 2")" true
	equal "$(journal '.[0].end - .[0].submit > .[0].run_time + 7')" true
}

@test "a job that is requeued while it runs has all its CPU time, and teaches nothing" {
	cluster_up --param hetero_stats_period=1 --node a
	job=$(submit -J legs '[ -e again ] || { touch again; sleep 600; }')
	await test -e again
	sleep 3
	requeue "$job"
	await scontrol update "JobId=$job" StartTime=now
	await_state "$job" COMPLETED
	await journal_has 1
	equal "$(journal '.[0] | [.earlier_cpu_seconds >= 3, .repeated]')" '[true,false]'
	await sh -c 'shetero stats --json | jq -e ".jobs == 1 and .job_cpu_seconds >= 3"'
	next=$(submit -H -J legs true)
	await_note "$next"
	equal "$(noted "$next" src)" limit
}

@test "a job that is requeued after its end counts once" {
	cluster_up --param hetero_stats_period=1 --node a
	parent=$(submit -H 'test -e mended')
	await_note "$(submit -d "afterok:$(submit -H -d "afterany:$parent" true)" true)"
	scontrol release "$parent"
	for round in 1 2 3; do
		await journal_has "$round"
		await counts_are '3 1'
		[ "$round" != 3 ] || break
		[ "$round" != 2 ] || touch mended
		requeue "$parent"
		await note_is "$parent" counted 1
		await counts_are '3 0'
		await scontrol update "JobId=$parent" StartTime=now
	done
	equal "$(journal 'map([.state, .repeated])')" '[["failed",false],["failed",true],["completed",true]]'
	equal "$(shetero stats --json | jq .jobs)" 1
	equal "$(shetero simulate --json "$HETERO_CLUSTER/state/hetero/jobs.jsonl" 2>/dev/null | jq .trace.jobs)" 1
}

@test "the child of one array task lifts that task alone" {
	slow_and_fast
	await_state "$(gated -N2)" RUNNING
	array=$(submit -a 1-40 --comment hetero:est=30 true)
	child=$(submit -t 20 -d "afterok:${array}_5" --comment hetero:est=900 true)
	await note_is "$child" wf "$array"
	await note_is "${array}_39" wf "$array"
	equal "$(shetero queue -n -o CriticalPath | xargs)" "${array}_5>$child"
	equal "$(why "${array}_5" "[.critical, .rank > $(why "$child" .rank)]")" '[true,true]'
	equal "$(why "${array}_39" "[.critical, .rank < $(why "$child" .rank)]")" '[false,true]'
}

@test "of two parents before a long tail, the longer goes first" {
	slow_and_fast
	await_state "$(gated -N2)" RUNNING
	short=$(submit -t 60 --comment hetero:est=10 true)
	long=$(submit -t 60 --comment hetero:est=1000 true)
	submit -t 60 -d "afterok:$short:$long" true
	await goes_before "$long" "$short"
}

@test "a suspended job is said to be so, and its workflow has no end" {
	slow_and_fast
	parent=$(occupy fast 200)
	await_note "$(submit -d "afterok:$parent" --comment hetero:est=2 true)"
	equal "$(shetero queue --json | jq '.workflows[0].left_seconds > 0')" true
	scontrol suspend "$parent"
	equal "$(shetero queue --json | jq '.workflows[0].left_seconds')" null
	[[ $(why "$parent" .why) == *"is suspended on fast"* ]]
}

@test "why and queue count the jobs ahead, of every user" {
	need_root
	cluster_up --node 'base CPUs=16' --node 'fast CPUs=16 Features=perf:2'
	for _ in $(seq 21); do
		AS=daemon submit -c16 -t 20 --comment hetero:est=600 'sleep 600'
	done
	job=$(submit -c16 -t 20 --comment hetero:est=600 'sleep 600')
	await_note "$job"
	# Every 600 s three jobs end, so its turn comes after 4,200 s.
	equal "$(why "$job" "[.classes[].end - now | . / 300 | round]")" '[15,16]'
	equal "$(shetero queue -a --me --json | jq -c '[.workflows[].left_seconds / 300 | round]')" '[15]'
}
