#!/usr/bin/env bats
# Waiting for a faster busy node, and what it must never cost.
# shellcheck disable=SC2030,SC2031 # each test sets its own variables

load helpers
load scenes

# A job for which the fast node is worth a wait.
long_job() {
	submit_planned --comment hetero:est=400 "$@" true
}

# Sets $blocker and $waiter.
wait_for_fast() {
	blocker=$(occupy fast 40)
	waiter=$(long_job)
	decided "$waiter" wait
}

jobs_behind_still_start() {
	wait_for_fast
	ran_on "$(submit --comment hetero:est=1 true)" base
	equal "$(srun --comment hetero:est=1 printenv SLURMD_NODENAME)" base
	field_is "$waiter" state PENDING
	finish "$blocker"
	ran_on "$waiter" fast
}

@test "a long job waits for the fast node, and blocks nobody" {
	slow_and_fast --param bf_interval=-1
	jobs_behind_still_start
	await note_is "$waiter" "do" waited
}

@test "without hand-off, backfill starts the jobs behind a waiter" {
	slow_and_fast --param bf_interval=1,hetero_handoff=no
	jobs_behind_still_start
}

@test "without hand-off, a wait outlasts the epilog on its node" {
	printf '#!/bin/sh\nexec /bin/sleep 3\n' >"$BATS_TEST_TMPDIR/epilog"
	chmod +x "$BATS_TEST_TMPDIR/epilog"
	slow_and_fast --param sched_interval=1,bf_interval=1,hetero_handoff=no \
		--conf "Epilog=$BATS_TEST_TMPDIR/epilog"
	wait_for_fast
	finish "$blocker"
	ran_on "$waiter" fast
}

@test "without hand-off, no job waits for less than ten backfill intervals gain" {
	slow_and_fast --param bf_interval=30,hetero_handoff=no
	occupy fast 40
	ran_on "$(long_job)" base
	await queue_has 1
	decided "$(long_job --comment hetero:est=500)" wait
}

queue_has() {
	[ "$(squeue -h | wc -l)" = "$1" ]
}

@test "backfill reserves no node for a waiter" {
	slow_and_fast --param bf_interval=1
	wait_for_fast
	await_backfill
	field_is "$waiter" state PENDING
	field_is "$waiter" schednodes '(null)'
}

@test "a job does not wait for too small a gain, or under hetero_place=fastest" {
	slow_and_fast
	occupy fast 400
	ran_on "$(submit_planned --comment hetero:est=100 true)" base
	reconfigure 's/^SchedulerParameters=/&hetero_place=fastest,/'
	ran_on "$(submit_planned -t 100 --comment hetero:est=5000 true)" base
}

@test "no job waits longer than hetero_max_wait" {
	slow_and_fast --param hetero_max_wait=8
	blocker=$(occupy fast 24)
	waiter=$(long_job)
	decided "$waiter" wait
	ran_on "$waiter" base
	field_is "$blocker" state RUNNING
}

@test "a waiter can be moved to another partition" {
	slow_and_fast --conf 'PartitionName=main Nodes=ALL Default=YES' \
		--conf 'PartitionName=old Nodes=base'
	wait_for_fast
	move_job "$waiter" old
	ran_on "$waiter" base
}

@test "a waiter is not held when its node leaves the partition" {
	slow_and_fast
	wait_for_fast
	scontrol update PartitionName=main Nodes=base
	ran_on "$waiter" base
}

@test "the free CPUs of an awaited node stay in use" {
	cluster_up --node 'base RealMemory=500' --node 'fast CPUs=64 Features=perf:4' \
		--conf SelectTypeParameters=CR_CPU_Memory --param bf_interval=-1
	occupy fast 40 --mem 800
	decided "$(long_job --mem 400)" wait
	for _ in 1 2 3; do
		ran_on "$(gated --mem 50 -c 2)" fast
	done
}

@test "an estimate is capped by the time limit, and frozen once the job runs" {
	slow_and_fast
	blocker=$(occupy fast 1e12 -t 1)
	await note_is "$blocker" est 240
	scontrol update "JobId=$blocker" Comment=hetero:est=1
	ran_on "$(submit_planned --comment hetero:est=50 true)" base
	note_is "$blocker" est 240
}

@test "hetero_hints=no ignores estimates" {
	cluster_up --node a --param hetero_hints=no
	await note_is "$(submit -H --comment hetero:est=5 true)" src limit
}

waiters_of() {
	squeue -h -u "$1" -O system_comment:300 | grep -c do=wait' ' || true
}

@test "a flood of waiters books at most its share of the fast nodes" {
	need_root
	cluster_up --node base --node 'f1 Features=perf:4' --node 'f2 Features=perf:4'
	occupy f1 40
	occupy f2 40
	scontrol update PartitionName=main State=DOWN
	for _ in {1..6}; do last=$(gated --comment hetero:est=1e9); done
	as_user nobody sbatch -o /dev/null -t 10 --wrap true
	decided "$last" queued
	scontrol update PartitionName=main State=UP
	await slow_is_taken
	[ "$(waiters_of root)" -le 1 ]
}

slow_is_taken() {
	[ -n "$(squeue -h -w base)" ]
}
