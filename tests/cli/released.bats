#!/usr/bin/env bats
# What users of release b302aa1 rely on, as far as it needs no cluster: its files
# still open, and its options, settings and JSON fields are still there.
# shellcheck disable=SC2016 # jq programs, and commands that are compared as text

load ../live/helpers
load ../fixtures/released-b302aa1/compare

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	unset SLURM_JOB_ID HETERO_VARIANTS
	export XDG_CONFIG_HOME=$PWD/config SLURM_CONF=$PWD/slurm.conf
	# The nodes on which the release wrote its files.
	cat >slurm.conf <<-'END'
		NodeName=n[1-2] Features=perf:1,watts:100
		NodeName=n3 Features=perf:4,watts:300 Gres=gpu:a100:1
		PartitionName=main Nodes=ALL Default=YES
		SchedulerParameters=hetero_gres=gpu:a100:2,hetero_cpu_steps=1000:2000:3000,hetero_gpu_steps=500:1000:1500
	END
}

teardown() {
	cd /
}

# quietly ARGUMENT...: shetero succeeds without a warning; its output is in "out".
quietly() {
	shetero "$@" >out 2>err || { cat err; return 1; }
	equal "$(<err)" ""
}

# has PART...: in "out".
has() {
	local part
	for part; do
		grep -qF -- "$part" out || { echo "no $part in:"; cat out; return 1; }
	done
}

# accepts COMMAND OPTION [VALUE]: options are read in order, so the help comes only
# if this one passed, and did not take --help for its value.
accepts() {
	local word=$2
	[[ $# = 2 || $2 != --* ]] || word+="="
	[[ $(shetero "$1" "$word${3:-}" --help 2>&1) == "Usage: shetero $1 "* ]] ||
		{ echo "shetero $1 does not accept $word${3:-}"; return 1; }
}

@test "the release's stats.json is read whole" {
	cp "$RELEASED/stats.json" .
	quietly stats --dir . --json
	jq -e --slurpfile old stats.json '. as $new | $old[0] | . as $old |
		all(paths(type != "object" and type != "array"); . as $path |
			($new | getpath($path)) == ($old | getpath($path)))' out
	quietly stats --dir . -nP --by class -o name,jobs,failed,cancelled,workflows
	equal "$(xargs <out)" 'all|16|1|1|1 perf:1|10|0|0| perf:4+gpu:a100|5|1|0|'
}

@test "the release's journal is counted whole, and replayed" {
	cp "$RELEASED"/{stats.json,jobs.jsonl} .
	quietly stats --dir . --by user --json
	is '[.jobs, .states.completed, .states.failed, .states.cancelled, .workflows,
		.failed_workflows, .users["0"].jobs, .classes["perf:1"].jobs, .placements.placed]' \
		'[16,14,1,1,1,1,16,10,15]' <out
	is '[.wait_seconds.mean, .blocked_seconds.max, .run_seconds.max, .job_cpu_seconds,
		.modelled_energy_joules, .balance_efficiency.mean, .prediction_error.max,
		.workflow_makespan_seconds.max, .scheduling_efficiency.max | . * 10 | round / 10]' \
		'[3.6,3.6,3,25.3,4546,0.4,590.9,3,1]' <out
	keeps_fields stats-by-user out

	# The cancelled job never ran.
	shetero simulate --conf slurm.conf --json jobs.jsonl >out
	is '.trace | [.jobs, .users, .skipped]' '[15,1,1]' <out
}

@test "the release's example workflow and slurm.conf are read whole" {
	quietly submit --dry-run "$RELEASED/workflow.yaml"
	equal "$(grep -o 'hetero:[a-z0-9=,]*' out | sed 's/,task=.*//' | xargs)" "hetero:est=1,kind=prepare,out=1363149 \
hetero:est=20,kind=count hetero:est=2,kind=count hetero:est=1,kind=total"
	equal "$(grep -o -e '--time=5 ' -e '--output=%x-%j.log' out | wc -l)" 8
	has 'seq 1 1000 >short.txt' TEXT=long TEXT=short 'wc -w <"$TEXT.txt"' '>total.count'

	quietly plan --conf "$RELEASED/slurm.conf" --json "$RELEASED/workflow.yaml"
	is '.workflows[] | [.name, .tasks, .edges, .levels]' '["word-count",4,4,3]' <out
}

@test "the release's variants file is read whole" {
	cp "$RELEASED/hetero-variants.yaml" .
	echo 'tasks: {learn: {variants: train}}' >flow.yaml
	quietly submit --dry-run --variant cpu flow.yaml
	has --cpus-per-task=8 hetero:est=7200,kind=train './train --threads 8 "$DATA"'
	quietly submit --dry-run --variant a100 flow.yaml
	has --gres=gpu:a100:1 hetero:est=2400,kind=train './train --cuda "$DATA"'
}

@test "every option of the release is listed and accepted" {
	run ! accepts queue --no-such-option
	run ! accepts split --perf
	run ! accepts queue --me yes
	run ! accepts plan --method no-such-method
	echo 1 >file
	[ -s "$RELEASED/options" ]
	while read -r command names values; do
		help=$(shetero "$command" --help)
		for name in ${names//,/ }; do
			grep -qE -- "^ +(-., )?${name}[ ,]" <<<"$help" ||
				{ echo "shetero $command --help lacks $name"; false; }
			[ -n "$values" ] || accepts "$command" "$name"
			for value in $values; do
				accepts "$command" "$name" "$value"
			done
		done
	done <"$RELEASED/options"
	for command in '' $(cut -d ' ' -f 1 "$RELEASED/options" | uniq); do
		for name in -V --version; do
			[[ $(shetero ${command:+"$command"} "$name") == "shetero "[0-9]* ]]
		done
		[[ $(shetero ${command:+"$command"} -h) == "Usage: shetero $command"* ]]
	done
}

@test "every setting of the release is accepted" {
	run ! quietly split --perf 1 --conf slurm.conf --param hetero_no_such_key=1
	run ! quietly split --perf 1 --conf slurm.conf --param hetero_mode=no-such-mode
	[ -s "$RELEASED/settings" ]
	while read -r key values; do
		for value in $values; do
			quietly split --perf 1 --conf slurm.conf --param "$key=$value"
		done
	done <"$RELEASED/settings"
}

@test "plan has every JSON field of the release" {
	# So loose a deadline slows the tasks down, and leaves them steps to catch up with.
	cat >flow.yaml <<-'END'
		tasks:
		  first: {command: "true", estimate: 400}
		  second:
		    parents: [first]
		    variants:
		      gpu: {command: "true", estimate: 400, gpus: a100}
		  third: {command: "true", estimate: 400, parents: [second]}
	END
	shetero plan --conf slurm.conf --json flow.yaml >out
	keeps_fields plan out
	shetero plan --conf slurm.conf --json --deadline 3x flow.yaml >out
	keeps_fields plan-deadline out
}

@test "split has every JSON field of the release" {
	shetero split --json --perf 1,4 --total 10 >out
	keeps_fields split out
	shetero split --json --perf 1,4 --total 10 --per rank >out
	keeps_fields split-ranks out
	seq 5 | shetero split --json --perf 1,4 --sizes - >out
	keeps_fields split-sizes out
	shetero split --json --perf 2,8 --total 3600 --deadline 600 --watts 200,400 >out
	keeps_fields split-deadline out
}

@test "simulate and tune have every JSON field of the release" {
	shetero simulate --conf slurm.conf --json "$RELEASED/jobs.jsonl" >out
	keeps_fields simulate out
	# Three times over, since tuning needs more jobs.
	shetero tune --conf slurm.conf --json --threads 1 "$RELEASED"/jobs.jsonl{,,} >out
	keeps_fields tune out
}
