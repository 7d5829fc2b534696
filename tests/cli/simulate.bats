#!/usr/bin/env bats
# shetero simulate and shetero tune, against configuration files.
# shellcheck disable=SC2154 # run sets $stderr

load ../live/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf '%s\n' "NodeName=base[1-4] Features=perf:1,watts:100" \
		"NodeName=fast[1-2] Features=perf:4,watts:1600" \
		"PartitionName=main Nodes=ALL Default=YES" >slurm.conf
	printf '%s\n' "JobID|User|Submit|Start|End|NodeList|State" \
		"1|ann|2024-01-01T00:00:00|2024-01-01T00:10:00|2024-01-01T01:10:00|fast1|COMPLETED" \
		"1.batch||2024-01-01T00:10:00|2024-01-01T00:10:00|2024-01-01T01:10:00|fast1|COMPLETED" \
		"2|<b>ob|2024-01-01T00:00:00|2024-01-01T00:00:00|2024-01-01T04:00:00|base1|FAILED" >sacct.txt
	printf '%s\n' "tasks:" "  a: {estimate: 40}" "  b: {estimate: 40}" \
		"  c: {estimate: 400}" "  d: {estimate: 40, parents: [a, b, c]}" >flow.yaml
}

teardown() {
	cd /
}

# ask COMMAND FILTER ARGUMENT...
ask() {
	shetero "$1" --conf slurm.conf --json "${@:3}" 2>/dev/null | jq -c "$2"
}

@test "run times are scaled by the nodes that they ran on, and billed hours follow" {
	equal "$(ask simulate '[.policies[] | [.jobs, .run_seconds.mean, .billed_hours]]' sacct.txt)" \
		'[[2,14400,8],[2,3600,2],[2,3600,2],[2,3600,2]]'
	equal "$(ask simulate '.policies.hetero | [.users.ann.billed_hours, .states.failed]' sacct.txt)" '[1,1]'
}

@test "rows that cannot be used are counted and explained" {
	echo "3|ann|soon|later|never|base1|COMPLETED" >>sacct.txt
	run --separate-stderr -0 shetero simulate --conf slurm.conf sacct.txt
	[[ $stderr == *"1 row skipped (line 3): it is a job step"* ]]
	[[ $stderr == *"1 row skipped (line 5): its id or one of its times"* ]]
	equal "$(ask simulate '.trace | [.jobs, .skipped, (.remarks | length)]' sacct.txt)" '[2,2,2]'
}

@test "a gzipped file with CRLF and a BOM reads like a clean one" {
	{ printf '\xef\xbb\xbf'; sed 's/$/\r/' sacct.txt; } | gzip >other.gz
	equal "$(ask simulate . - <other.gz)" "$(ask simulate . sacct.txt)"
}

@test "tables show each policy and each user, and the page keeps names as text" {
	run --separate-stderr -0 shetero simulate --conf slurm.conf sacct.txt -P --by user -n
	equal "${lines[0]}" 'ann|1|14400|3600|3600|-75.0000|0.0000|1.00|-75.0000'
	run -0 shetero simulate --conf slurm.conf sacct.txt --html page.html
	[[ $output =~ Billed\ hours\ +8.00\ +2.00\ +2.00\ +-75.0% ]]
	grep -q 'tuned stock' page.html
	grep -q '&#60;b&#62;ob' page.html
	run -1 grep '<b>ob' page.html
}

@test "a workflow keeps its dependencies, and hetero runs its long job first" {
	equal "$(ask simulate '[.policies[].workflow_makespan_seconds.mean]' flow.yaml)" '[440,410,110,410]'
	equal "$(ask simulate .policies.hetero.span_seconds flow.yaml --param hetero_order=stock)" 120
	equal "$(ask simulate '[.policies[].span_seconds]' flow.yaml --launch 1 --tick 7)" '[447,417,112,417]'
}

@test "jobs.jsonl brings dependencies, and damage is counted" {
	local id parents=
	for id in 1 2; do
		printf '{"version":1,"type":"job","id":%d,"uid":7,"workflow":1,"state":"completed",%s,"parents":[%s]}\n' \
			$id '"submit":100,"start":100,"end":110,"run_time":10,"factor":4,"cpus":1' "$parents"
		parents=$id
	done >jobs.jsonl
	sed -i '1s/"submit":100/&.5/' jobs.jsonl # seen after its child
	echo '{"version":1,"ty' >>jobs.jsonl
	equal "$(ask simulate '[.trace.skipped, .policies[].workflow_makespan_seconds.mean]' jobs.jsonl)" \
		'[1,80,20,20,20]'
}

@test "a stream depends on its seed alone, and fills the cluster as asked" {
	local stream=(flow.yaml --stream 200 --load 0.5 --users 3 --single-users 1)
	equal "$(ask simulate . "${stream[@]}")" "$(ask simulate . "${stream[@]}" --seed 1)"
	[ "$(ask simulate . "${stream[@]}")" != "$(ask simulate . "${stream[@]}" --seed 2)" ]
	equal "$(ask simulate '.policies.hetero | [.workflows, .users.user3.workflows, (.utilisation * 10 | round)]' \
		"${stream[@]}")" '[200,0,5]'
}

@test "both archive traces replay whole" {
	need_data
	printf '%s\n' "NodeName=a[1-60] CPUs=2" "NodeName=b[1-60] CPUs=2 Features=perf:2" >slurm.conf
	equal "$(ask simulate '[.trace.skipped, .policies[].jobs]' "$DATA"/traces/hpc2n-2002-excerpt.swf)" \
		'[25,3145,3145,3145,3145]'
	equal "$(ask simulate '[.trace.skipped, .policies[].jobs]' "$DATA"/traces/nasa-ipsc-1993-first3000.swf)" \
		'[0,3000,3000,3000,3000]'
}

@test "on nodes of one speed, jobs without dependencies fare as under stock" {
	need_data
	echo "NodeName=a[1-120] CPUs=2" >slurm.conf
	equal "$(ask simulate '[.policies[].wait_seconds] | unique | [length, .[0].mean > 0]' \
		"$DATA"/traces/hpc2n-2002-excerpt.swf)" '[1,true]'
}

@test "bad input is refused with its cause" {
	echo "JobID|User" >short.txt
	run -1 shetero simulate --conf slurm.conf short.txt
	[[ $output == *"short.txt:1: the header needs Submit"* ]]
	run -1 shetero simulate --conf slurm.conf sacct.txt flow.yaml
	[[ $output == *"neither workflow files"* ]]
	run -2 shetero simulate --conf slurm.conf flow.yaml --param hetero_wait_gain=x
	[[ $output == *hetero_wait_gain* ]]
	run -1 shetero tune --conf slurm.conf sacct.txt
	[[ $output == *"too few jobs"* ]]
}

@test "tune mends poor settings and keeps the site's other parameters" {
	echo SchedulerParameters=bf_window=60,hetero_place=stock >>slurm.conf
	run -0 shetero tune --conf slurm.conf flow.yaml --stream 60 --load 0.4
	[[ ${lines[-1]} == SchedulerParameters=bf_window=60,*hetero_place=finish* ]]
	[[ ${lines[-1]} != *place=stock* ]]
	equal "$(ask tune . flow.yaml --stream 60 --threads 1)" "$(ask tune . flow.yaml --stream 60 --threads 4)"
}

@test "tune saves energy only as far as the cap on harm allows" {
	local filter='[.check.best.objective < 0.8 * .check.present.objective, .check.best.harm <= .max_harm]'
	local stream=(flow.yaml --stream 60 --load 0.1 --objective energy)
	equal "$(ask tune "$filter" "${stream[@]}" --max-harm 10)" '[true,true]'
	# With the fast nodes first, stock uses them, and leaving them harms everyone.
	sed -i s/base/slow/ slurm.conf
	sed -i '/ [ab]: /d; s/a, b, c/c/' flow.yaml
	equal "$(ask tune '.tuning.best.harm <= 1.1' "${stream[@]}")" true
	equal "$(ask tune '.tuning.best.harm > 2' "${stream[@]}" --max-harm 10)" true
}

@test "tune says when the defaults are as good" {
	echo "NodeName=n[1-40]" >slurm.conf
	run -0 shetero tune --conf slurm.conf flow.yaml --stream 30 --load 0.05
	[[ ${lines[-1]} == *"defaults"*"as good." ]]
}
