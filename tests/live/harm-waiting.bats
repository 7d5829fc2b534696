#!/usr/bin/env bats
# A wait by choice costs its job nothing but time, and other jobs nothing.

load helpers
load scenes

# A job that would gain much by waiting for "busy_fast_node".
long_job() {
	submit_planned -t 120 --comment hetero:est=7000 "$@" 'sleep 600'
}

busy_fast_node() {
	blocker=$(occupy fast 2000 -t 20)
	await_note "$blocker"
}

@test "an array's second task keeps waiting when the first gets its GPU" {
	cluster_up --node 'base CPUs=8 Gres=gpu:v100:2' --node 'fast CPUs=8 Gres=gpu:a100:2' \
		--param hetero_gres=gpu:a100:3,bf_interval=1
	first=$(occupy fast 900 -t 100 --gpus=1 -c2)
	second=$(occupy fast 1200 -t 100 --gpus=1 -c2)
	array=$(submit_planned -t 100 --gpus=1 -c2 -a 1-2 --comment hetero:est=1800 'sleep 600')
	decided "$array" wait
	# They fail, or their short runs would discredit the hints.
	finish "$first" 1
	await field_is "${array}_1" nodelist fast
	# Backfill counts no cycle with nothing ready, as after a wrong start.
	submit -w fast --exclusive --nice true
	await_backfill
	finish "$second" 1
	ran_on "${array}_2" fast
}

# So fast a node that two seconds on it mean more than a minute on the others.
learn_from_one_run() {
	cluster_up --node s1 --node s2 --node s3 --node 'fast Features=perf:40'
	job=$(submit "$@" 'sleep 2')
	await_state "$job" COMPLETED
	ran_on "$job" fast
	await note_is "$(submit -H "$@" true)" src learned
}

are_running() {
	[ "$(squeue -h -t running -n "$2" | wc -l)" = "$1" ]
}

@test "one run on the fast node does not keep workers of its kind off idle nodes" {
	learn_from_one_run -J worker -t 1
	for _ in 1 2 3 4; do submit --begin now+2 -J worker -t 1 'sleep 50'; done
	await are_running 4 worker
}

@test "one long --wrap job does not keep later short ones off idle nodes" {
	learn_from_one_run
	occupy fast 280000 -t 120 -J other
	for _ in 1 2 3; do short+=("$(submit --begin now+2 -t 1 'sleep 1')"); done
	for job in "${short[@]}"; do await_state "$job" COMPLETED; done
}

@test "a job stops waiting for a node that a wide job cannot do without" {
	need_root
	cluster_up --node base --node 'fast1 Features=perf:4' --node 'fast2 Features=perf:4' \
		--param bf_interval=1
	blockers=("$(occupy fast1 800 -t 240)" "$(occupy fast2 800 -t 240)")
	waiter=$(AS=daemon submit_planned -t 480 --comment hetero:est=20000 'sleep 600')
	decided "$waiter" wait
	wide=$(AS=bin submit -N3 -t 60 'sleep 600')
	later=$(AS=sys submit -t 360 'sleep 600')
	await_state "$waiter" RUNNING
	equal "$(field "$waiter" nodelist)" base
	scancel "$waiter"
	await_state "$waiter" CANCELLED
	await_backfill
	equal "$(field "$later" state)" PENDING
	scancel "${blockers[@]}"
	await_state "$wide" RUNNING
}

@test "backfill reserves no node for a waiter, not even one that is idle in a reservation" {
	cluster_up --node base --node 'fast1 Features=perf:4' --node 'fast2 Features=perf:4' \
		--param bf_interval=1
	scontrol create reservation ReservationName=maint StartTime=now Duration=120 \
		Nodes=fast2 Users="$(id -un)" Flags=MAINT
	occupy fast1 800 -t 30
	waiter=$(submit_planned -t 480 --comment hetero:est=20000 'sleep 600')
	decided "$waiter" wait
	await_backfill
	await_backfill
	decided "$waiter" wait
	equal "$(field "$waiter" schednodes)" '(null)'
}

@test "a job that fits before a maintenance only if it starts now does not wait" {
	slow_and_fast --param bf_interval=1
	busy_fast_node
	scontrol create reservation ReservationName=maint StartTime=now+125minutes \
		Duration=2-0 Nodes=ALL Flags=maint,ignore_jobs Users=root
	ran_on "$(long_job)" base
}

@test "a job with a deadline does not wait" {
	slow_and_fast
	busy_fast_node
	ran_on "$(long_job --deadline now+125minutes)" base
}

@test "a job with a licence does not wait" {
	slow_and_fast --conf Licenses=solver:1
	busy_fast_node
	ran_on "$(long_job -L solver)" base
}

# starts_despite [SBATCH OPTION]...: only the busy fast node lacks a and b.
starts_despite() {
	cluster_up --node 'base Features=a' --node 'other Features=b' \
		--node 'fast Features=perf:4' --param bf_interval=1 \
		--conf 'PartitionName=main Nodes=ALL Default=YES' --conf 'PartitionName=also Nodes=ALL'
	busy_fast_node
	await_state "$(long_job -N1 "$@")" RUNNING
}

@test "a job does not wait for a node that [a|b] forbids" {
	starts_despite -C '[a|b]'
}

@test "a job of two partitions does not wait for a node that [a|b] forbids" {
	starts_despite -C '[a|b]' -p main,also
}

@test "a job does not wait for a node that a*1 forbids" {
	starts_despite -C 'a*1'
}

preempting_cluster() {
	slow_and_fast --param bf_interval=1 \
		--conf PreemptType=preempt/partition_prio --conf PreemptMode=CANCEL \
		--conf 'PartitionName=low Nodes=ALL Default=YES PriorityTier=1' \
		--conf 'PartitionName=high Nodes=ALL PriorityTier=10 PreemptMode=off'
	busy_fast_node
}

@test "a job that may preempt does not wait behind a preemptable one" {
	preempting_cluster
	ran_on "$(long_job -p high)" base
	equal "$(field "$blocker" state)" RUNNING
}

@test "a contiguous job preempts nobody beside an idle node" {
	preempting_cluster
	urgent=$(long_job -H -p high --contiguous)
	behind=$(submit -H -t 600 -w base 'sleep 600')
	decided "$behind" held
	scontrol release "$urgent,$behind"
	ran_on "$urgent" base
	equal "$(field "$blocker" state)" RUNNING
}
