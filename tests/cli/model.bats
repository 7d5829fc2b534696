#!/usr/bin/env bats
# plan and simulate see one job and one node, as Slurm does.
# shellcheck disable=SC2154 # run sets $stderr

load ../live/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf 'tasks:\n' >four.yaml
	printf '  t%d: {estimate: 4}\n' 1 2 3 4 >>four.yaml
	site 'NodeName=slow CPUs=16' 'NodeName=fast CPUs=16 Features=perf:4'
}

teardown() {
	cd /
}

# site LINE...: the last line may add to the partition's.
site() {
	printf '%s\n' "$@" "PartitionName=main Nodes=ALL Default=YES ${PARTITION:-}" >slurm.conf
}

tasks() {
	printf 'tasks:\n' >flow.yaml
	printf '  %s\n' "$@" >>flow.yaml
}

simulated() {
	shetero simulate --conf slurm.conf --json "$1" 2>/dev/null | jq -c ".policies.hetero | ${2:-.span_seconds}"
}

# both_take FILE SECONDS
both_take() {
	equal "$(shetero plan --conf slurm.conf --json "$1" 2>/dev/null | jq .makespan)" "$2"
	equal "$(simulated "$1")" "$2"
}

# both_say STATUS TEXT: about flow.yaml, on standard error.
both_say() {
	for command in plan simulate; do
		run "-$1" --separate-stderr shetero "$command" --conf slurm.conf flow.yaml
		[[ $stderr == *"$2"* ]]
	done
}

@test "a job takes a whole node, the default memory, or whole cores" {
	PARTITION=OverSubscribe=EXCLUSIVE site SelectTypeParameters=CR_CPU 'NodeName=a CPUs=4'
	both_take four.yaml 16
	site SelectTypeParameters=CR_CPU_Memory DefMemPerNode=3000 'NodeName=a CPUs=4 RealMemory=4000'
	both_take four.yaml 16
	site SelectTypeParameters=CR_Core 'NodeName=a Sockets=1 CoresPerSocket=2 ThreadsPerCore=2'
	both_take four.yaml 8
	site SelectTypeParameters=CR_Core 'NodeName=a Sockets=1 CoresPerSocket=4 CoreSpecCount=2'
	both_take four.yaml 8
}

@test "recorded jobs do not share a node of an exclusive partition" {
	PARTITION=OverSubscribe=EXCLUSIVE site 'NodeName=old CPUs=8' 'NodeName=new CPUs=32 Features=perf:2'
	echo 'JobID|Submit|ElapsedRaw|NNodes|NCPUS|NodeList' >jobs.txt
	printf '%d|1700000000|3600|1|8|old\n' 1 2 3 4 >>jobs.txt
	equal "$(simulated jobs.txt)" 5400
}

@test "a job of seconds does not end a long job's wait" {
	tasks 'a: {cpus: 4, estimate: 40}' 'b: {cpus: 16, estimate: 40000}' 'c: {cpus: 1, estimate: 4}'
	equal "$(simulated flow.yaml)" 10010
	tasks 'a: {cpus: 4, estimate: 40}' 'b: {cpus: 16, estimate: 40000}' 'c: {cpus: 1, estimate: 4000}'
	equal "$(simulated flow.yaml)" 10010
}

@test "nodes, exclusion, constraints and arrays in a task's options count" {
	site 'NodeName=n[1-8] CPUs=4'
	tasks 'a: {estimate: 100, options: --nodes=8 --exclusive}' 'b: {estimate: 100, options: -N8 --exclusive}'
	both_take flow.yaml 200
	tasks 'a: {estimate: 100, options: --array=1-100}' 'b: {estimate: 1, parents: a}'
	both_take flow.yaml 401
	tasks 'a: {estimate: 10, options: "--array=0-9:3,20%2"}'
	both_take flow.yaml 30
	site 'NodeName=slow Features=ssd,old' 'NodeName=fast Features=perf:4,old'
	tasks 'a: {estimate: 100, options: "-C (ssd|none)&old"}' 'b: {estimate: 100, parents: a, options: -x fast}'
	both_take flow.yaml 200
}

@test "a task that fits no node is an error, and an option that is left out a warning" {
	tasks 'a: {estimate: 100, options: --nodes=8}'
	both_say 1 'flow.yaml:2: no node can run task "a": it needs 8 nodes'
	tasks 'a: {estimate: 100, devices: [nosuch]}'
	both_say 1 'flow.yaml:2: no node can run task "a": no allowed node has the feature "nosuch"'
	tasks 'a: {estimate: 100, options: -o log --licenses=x:1}'
	both_say 0 'flow.yaml:2: --licenses=x:1 is not modelled'
	[[ $stderr != *output* ]]
}

@test "a task without an estimate counts as its time limit" {
	tasks 'a: {estimate: 400}' 'b: {parents: a, time: 1}' 'c: {estimate: 400, parents: b}'
	both_take flow.yaml 215
	both_say 0 'flow.yaml:3: task "b" has no estimate'
}

@test "a job that ran until it was killed does so on any node" {
	echo 'JobID|JobName|Submit|ElapsedRaw|TimelimitRaw|NCPUS|NodeList|State' >jobs.txt
	printf '%d|worker|1700000000|3600|60|1|slow|TIMEOUT\n' 1 2 3 4 >>jobs.txt
	equal "$(simulated jobs.txt '[.span_seconds, .run_seconds.mean]')" '[3600,3600]'
}

@test "a history's job is replayed once, with all its legs and without its pauses" {
	printf '%s\n' 'JobID|Submit|Start|End|Suspended|NodeList|State' \
		'7|1700000000|1700000000|1700000300|00:00:00|slow|REQUEUED' \
		'7|1700000300|1700000400|1700000600|00:01:40|slow|COMPLETED' >jobs.txt
	equal "$(simulated jobs.txt '[.jobs, .span_seconds]')" '[1,100]'
}
