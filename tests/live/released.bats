#!/usr/bin/env bats
# What users of release b302aa1 rely on, on a real cluster: its files and notes
# still open, and its JSON fields and Prometheus metrics are still there.
# shellcheck disable=SC2016 # jq programs and job scripts expand their own

load helpers
load ../fixtures/released-b302aa1/compare

# start [OPTION]...: the nodes on which the release wrote its files.
start() {
	cluster_up --node 'n1 Features=perf:1,watts:100' --node 'n2 Features=perf:1,watts:100' \
		--node 'n3 Features=perf:4,watts:300 Gres=gpu:a100:1' \
		--param hetero_gres=gpu:a100:2,hetero_stats_users=yes,hetero_stats_period=1 "$@"
	STATE=$HETERO_CLUSTER/state
}

# upgrade FILE...: starts on these files of the release, which were root's.
upgrade() {
	local file
	start --no-start
	mkdir "$STATE/hetero"
	for file; do
		sed "s/\"uid\":0,/\"uid\":$(id -u),/g" "$RELEASED/${file##*/}" |
			install -m 600 /dev/stdin "$STATE/$file"
	done
	cluster start all
}

nothing_set_aside() {
	equal "$(find "$STATE" -name '*.aside.*')" ""
}

# estimate [SBATCH OPTION]...: the source, samples and seconds that a new job gets.
estimate() {
	local job
	job=$(submit --hold "$@" true)
	await_note "$job" >&2
	shetero why --json "$job" |
		jq -r '.jobs[0].estimate | "\(.source) \(.samples) \(.seconds * 10 | round / 10)"'
}

stats_show() {
	jq -e "$1" "$STATE/hetero/stats.json" >/dev/null 2>&1
}

# Prints each metric's type, and each series' name with the names of its labels.
metrics() {
	sed -E '/^# HELP/d; s/^# TYPE //; t; s/="[^"]*"//g; s/ [^ ]*$//' "$1" | sort -u
}

@test "the release's history gives its estimates and its drift" {
	upgrade hetero_history.json
	equal "$(estimate -J align)" "learned 3 8.1"
	equal "$(estimate -J steady)" "learned 9 1.6"
	equal "$(estimate -J wide)" "learned 1 1"
	equal "$(estimate -J train --gres gpu:1)" "learned 1 6"
	# That kind has run only with a GPU.
	[[ $(estimate -J train) == "habit 14 "* ]]

	shetero check --json >check.json
	is '[.drift[] | [.node, (.ratio * 10 | round / 10), .samples]]' '[["n1",0.5,4]]' <check.json
	keeps_fields check check.json
	nothing_set_aside
}

@test "the release's totals and journal are continued" {
	upgrade hetero_totals.json hetero/jobs.jsonl
	submit -w n2 true
	await stats_show '.jobs == 17'
	cluster stop slurmctld
	shetero stats --json >stats.json
	is '[.jobs, .states.completed, .states.failed, .states.cancelled, .workflows,
		.failed_workflows, .wait_seconds.count, ([.wait_seconds.histogram[].count] | add),
		.partitions.main.jobs, .modes.on.jobs, .classes["perf:1"].jobs, ([.users[].jobs] | add),
		(.since | floor)]' '[17,15,1,1,1,1,16,16,17,17,11,17,1798545683]' <stats.json
	# The new job has left these as they were.
	for filter in .workflow_makespan_seconds .balance_efficiency '.classes["perf:4+gpu:a100"] |
		[.jobs, .wait_seconds.mean, .run_seconds.median, .modelled_energy_joules]'; do
		filter+=' | [.. | numbers | . * 1000 | round]'
		is "$filter" "$(jq -c "$filter" "$RELEASED/stats.json")" <stats.json
	done
	shetero stats --json --by user | is '[.jobs, .workflows]' '[17,1]'
	nothing_set_aside
}

@test "run resumes from the release's log, and has its JSON fields" {
	start --stock
	cp "$RELEASED"/commands{,.runlog} .
	touch mended
	salloc -Q -N3 shetero run --resume --json commands >report.json
	equal "$(<ran)" three
	is '[.tasks, .done_earlier, .done, .failed]' '[4,3,1,0]' <report.json
	keeps_fields run report.json
	none_missing "$(fields <"$RELEASED/commands.runlog")" \
		"$(tail -n +$(($(wc -l <"$RELEASED/commands.runlog") + 1)) commands.runlog | fields)"
}

# explained DECISION: sets $job to a job with the release's note of that decision,
# and leaves why's answer in why.json.
explained() {
	job=$(submit --begin now+1hour 'sleep 600')
	scontrol update "JobId=$job" AdminComment="$(grep -F " do=$1 " "$RELEASED/notes")"
	PATH=$PWD/bin:$PATH shetero why --json "$job" | jq '.jobs[0]' >why.json
}

@test "the release's notes are read whole" {
	start --stock
	# No command sets a SystemComment, so this squeue gives the AdminComment for it.
	mkdir bin
	printf '#!/bin/bash\nexec %q "${@//system_comment/admin_comment}"\n' \
		"$(command -v squeue)" >bin/squeue
	chmod +x bin/squeue

	explained wait
	is '[.has_note, .decision, .node, .rank, .gain_seconds, .decided, .observed,
		.estimate.source, .estimate.seconds]' \
		'[true,"wait","n3",2000,5901.5,1798545688,false,"hint",8000]' <why.json
	# A pending job's ends are forecast afresh; a running job's are its note's.
	scontrol update "JobId=$job" StartTime=now
	await_state "$job" RUNNING
	PATH=$PWD/bin:$PATH shetero why --json "$job" | jq '.jobs[0]' >why.json
	is '[.classes[] | [.name, .end - 1798545688]] | sort' \
		'[["perf:1",8000],["perf:4+gpu:a100",2099]]' <why.json
	explained placed
	is '[.node, .rank, .decided, .estimate.seconds]' '["n3",100,1798545686.5,400]' <why.json
	explained blocked
	is '[.workflow, .rank, .estimate.source, .estimate.seconds]' '[2,450,"limit",600]' <why.json
	explained held
	is '[.observed, .estimate.source, .estimate.samples, .estimate.seconds]' \
		'[true,"learned",2,4.0654]' <why.json
}

@test "queue, why and calibrate have every JSON field of the release" {
	start
	run -1 --separate-stderr shetero calibrate -w n1,n2 -r 2 --json --self-timed \
		sh -c '[ $SLURMD_NODENAME = n1 ] && echo 1'
	echo "$output" >out
	keeps_fields calibrate out

	parent=$(submit --comment hetero:est=400 'sleep 600')
	child=$(submit -d "afterok:$parent" true)
	await_state "$parent" RUNNING
	await_note "$child"
	shetero queue --json >out
	keeps_fields queue out
	shetero why --json "$child" >out
	keeps_fields why out
}

@test "stats.json, the journal and hetero.prom have every name of the release" {
	start
	parent=$(submit --hold -w n3 --gres gpu:1 true)
	child=$(submit -d "afterok:$parent" -w n3 false)
	dropped=$(submit --hold true)
	submit -w n1,n2 -N2 true
	await_note "$child"
	await_note "$dropped"
	scancel "$dropped"
	scontrol release "$parent"
	await stats_show '.jobs == 4 and .workflows == 1'
	cluster stop slurmctld

	expected=$(fields <"$RELEASED/stats.json")
	none_missing "$expected" "$(fields <"$STATE/hetero/stats.json")"
	none_missing "$expected" "$(shetero stats --json | fields)"
	none_missing "$(jq '{(.type): .}' "$RELEASED/jobs.jsonl" | fields)" \
		"$(jq '{(.type): .}' "$STATE/hetero/jobs.jsonl" | fields)"
	none_missing "$(<"$RELEASED/metrics")" "$(metrics "$STATE/hetero/hetero.prom")"
}
