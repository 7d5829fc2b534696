#!/usr/bin/env bats
# shetero submit --dry-run, which needs no cluster.
# shellcheck disable=SC2016

load ../live/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export XDG_CONFIG_HOME=$PWD/config SLURM_CONF=$PWD/site/slurm.conf
}

teardown() {
	cd /
}

# Runs the printed script with an sbatch that keeps call N's arguments in callN.
replay() {
	shetero submit --dry-run "$@" >script
	mkdir -p bin
	cat >bin/sbatch <<-'END'
		#!/bin/sh
		echo >>count
		n=$(wc -l <count)
		printf '%s\n' "$@" >"call$n"
		for script; do :; done
		printf '%s\n' "$script" >"job$n"
		echo "$((100 + n))"
	END
	printf '#!/bin/sh\necho "$*" >>released\n' >bin/scontrol
	chmod +x bin/*
	PATH=$PWD/bin:$PATH sh script
}

has_argument() {
	grep -qxF -- "$2" "call$1" || { cat "call$1"; return 1; }
}

@test "the example runs, parents first" {
	replay "$HETERO_ROOT/etc/workflow.yaml"
	has_argument 2 --job-name=count
	has_argument 2 --comment=hetero:est=20,kind=count,task=count-long
	has_argument 4 --dependency=afterok:102:103
	equal "$(cat released)" "release 101,102,103,104"
	for job in job?; do sh "$job"; done
	equal "$(cat total.count)" 201000
}

@test "ids, names and values stay text" {
	cat >flow.yaml <<-'END'
		tasks:
		  "a'; touch injected #":
		    name: $(touch injected) `touch injected`
		    env: {TEXT: "\"$(touch injected)\n'"}
		    command: printf %s "$HETERO_TASK|$TEXT" >seen
	END
	replay flow.yaml -- --comment '$(touch injected)'
	sh job1
	[ ! -e injected ]
	has_argument 1 '--job-name=$(touch injected) `touch injected`'
	equal "$(cat seen)" "a'; touch injected #|\"\$(touch injected)"$'\n'"'"
}

@test "rows pair up by sheet, and plan and simulate see them too" {
	printf 'sample\na\nb\n' | tee one.csv >other.csv
	cat >flow.yaml <<-'END'
		defaults: {command: x, estimate: 1}
		tasks:
		  index:
		  call: {foreach: ./one.csv, parents: align}
		  align: {foreach: one.csv, parents: index}
		  cross: {foreach: other.csv, parents: call}
		  merge: {parents: [cross, align.a]}
	END
	replay flow.yaml
	equal "$(sed -n 's/^# //p' script | xargs)" \
		"index align.a call.a align.b call.b cross.a cross.b merge"
	equal "$(sed -n 's/^--dependency=afterok://p' call? | xargs)" \
		"101 102 101 104 103:105 103:105 106:107:102"
	has_argument 4 --job-name=align
	has_argument 4 --comment=hetero:est=1,kind=align,task=align.b
	conf=$HETERO_ROOT/etc/slurm.conf
	equal "$(shetero plan --conf "$conf" --json flow.yaml | jq '.workflows[0].tasks')" 8
	equal "$(shetero simulate --conf "$conf" --stream 1 --json flow.yaml | jq .trace.jobs)" 8
}

@test "a sheet is sought here, and then beside the workflow" {
	replay "$HETERO_ROOT/etc/workflow-samples.yaml"
	for job in job?; do sh "$job"; done
	equal "$(xargs <report.txt)" "kidney.lines:1000 liver.lines:3000 lung.lines:2000"
	printf 'sample,size\nmine,1\n' >samples.csv
	shetero submit --dry-run "$HETERO_ROOT/etc/workflow-samples.yaml" | grep -x '# make.mine'
}

@test "a sheet's cells stay text, however it was saved" {
	first=$'$(touch injected) ../%j\\ hetero:off\e[2J'
	printf 'id,note\n%s,"a;""b"", `é`\nc"\n' "$first" >plain
	printf '\xef\xbb\xbfsep=;\r\n;;\r\n"id"; note ;\r\n\r\n %s ;"a;""b"", `é`\r\nc";\r\n;;' "$first" >excel
	printf 'id\tnote\n%s\t"a;""b"", `é`\nc"\n' "$first" | iconv -f UTF-8 -t UTF-16 >unicode
	for sheet in plain excel unicode; do
		rm -f count
		replay - <<<"{version: 2, tasks: {t: {foreach: $sheet, command: printenv id note}}}"
		equal "$(sh job1)" "$first"$'\n''a;"b", `é`'$'\nc'
		has_argument 1 --comment=hetero:kind=t,task=t.__touch_injected__..__j__hetero_off__2J
		has_argument 1 --output=logs/t.__touch_injected__..__j__hetero_off__2J-%j.log
		grep -qxF '# t.$(touch injected) ../%j\ hetero:off?[2J' script
	done
	[ ! -e injected ]
}

@test "a column is also set in lower case, unless that name is taken" {
	printf 'Sample,A,a,B\nx,1,2,3\n' >sheet
	replay - <<<'tasks: {t: {foreach: sheet, env: {b: own}, command: printenv Sample sample A a B b}}'
	equal "$(sh job1 | xargs)" "x x 1 2 3 own"
}

@test "a command stops at its first failing line" {
	printf 'tasks:\n  a: |\n    false\n    touch reached\n' >flow.yaml
	replay flow.yaml
	run ! sh job1
	[ ! -e reached ]
}

@test "only from version 2 on, logs have a folder and a broken pipeline fails" {
	tasks='tasks: {a/%j: false | cat, b: {command: x, options: -o mine}, c: {command: x, options: -a 1-2 -D /}}'
	replay - <<<"$tasks"
	sh job1
	run ! grep -e --output call1
	[ ! -e logs ]

	replay - <<<"{version: 2, $tasks}"
	run ! sh job4
	has_argument 4 --output=logs/a__j-%j.log
	equal "$(grep -e --output call5)" --output=mine
	has_argument 6 "--output=$(pwd -P)/logs/c-%A_%a.log"
	[ -d logs ]
}

@test "the command line wins over the file, and joins its lists" {
	cat >flow.yaml <<-'END'
		tasks:
		  a: {estimate: 10, output: 1K, memory: 1G, time: 5}
		  b: {parents: a, devices: [x, y], gpus: 1, options: -C z --gres=tmp:2}
	END
	replay flow.yaml --scale 0.5 --command 'echo "$HETERO_WORK"' \
		-- -t 7 --mem=0 -d afterany:9 --comment 'mine hetero:dearer'
	has_argument 1 '--comment=mine hetero:est=5,kind=a,out=1024,task=a,dearer'
	has_argument 1 --time=7
	equal "$(grep -e --mem call1)" --mem=0
	equal "$(sh job1)" 5.000000
	has_argument 2 '--constraint=(x|y)&z'
	has_argument 2 --gres=gpu:1,tmp:2
	has_argument 2 --dependency=afterany:9,afterok:101
}

@test "the later way to ask for CPUs, GPUs or memory replaces the earlier" {
	# asks DEFAULTS TASK [SBATCH OPTION]...
	asks() {
		echo "{defaults: {command: x, $1}, tasks: {a: {$2}}}" |
			shetero submit --dry-run - -- "${@:3}" | grep -oE -- '--(mem|cpus|gpus|gres)[^ ]*' | xargs
	}
	equal "$(asks 'memory: 1G' 'options: --mem-per-cpu=9M')" --mem-per-cpu=9M
	equal "$(asks 'options: --mem-per-cpu=9M' 'memory: 1G')" --mem=1024M
	equal "$(asks 'options: --mem=0' 'variants: {v: {memory: 1G, estimate: 1}}')" \
		"--cpus-per-task=1 --mem=1024M"
	equal "$(asks 'memory: 1G' '' --mem-per-gpu=9M)" --mem-per-gpu=9M
	equal "$(asks '' 'options: --mem-per-cpu=9M' --mem=1G)" --mem=1024M
	equal "$(asks 'cpus: 4, gpus: 1' '' --cpus-per-gpu=2)" "--cpus-per-gpu=2 --gres=gpu:1"
	equal "$(asks '' 'options: --gpus=1 --gres=tmp:1' --gres=gpu:2)" --gres=gpu:2,tmp:1
	equal "$(asks 'gpus: 1' '' --gres=gpu:0)" ""
	equal "$(asks 'gpus: 1' '' --gpus=4 --gpus-per-node=2)" "--gpus=4 --gpus-per-node=2"
}

@test "--no-hints leaves the comment alone, and --hold the jobs" {
	replay - --no-hints -- --comment mine -H <<<'tasks: {a: {command: x, estimate: 1}}'
	has_argument 1 --comment=mine
	[ ! -e released ]
}

@test "a task with more parents than one --dependency holds gets join jobs" {
	{
		echo tasks:
		seq -f '  %g: x' 10001
		echo "  last: {command: x, parents: [$(seq -s , 10001)]}"
	} >flow.yaml
	shetero submit --dry-run flow.yaml >script
	equal "$(grep -c '^# last:join' script)" 2
	# Every job but the last is waited for exactly once.
	equal "$(grep -o ':$job[0-9]*' script | sort | uniq -u | wc -l)" 10003
	[ "$(wc -L <script)" -lt 60000 ]
}

@test "variants come from the user's file before the site's" {
	echo 'tasks: {a: {variants: train, scale: 0.5, time: 90}}' >flow.yaml
	run -1 shetero submit --dry-run --choose ready flow.yaml
	[[ $output == *'flow.yaml:1: no variants named "train"'* ]]

	mkdir -p site config/hetero
	cp "$HETERO_ROOT/etc/hetero-variants.yaml" site
	replay --choose ready flow.yaml
	has_argument 1 --cpus-per-task=8
	has_argument 1 '--comment=hetero:est=3600,kind=train,task=a hetero-variants/1:cpu,est=3600,cpus=8,time=90+a100,est=1200,cpus=1,gres=gpu:a100:1,time=90'

	echo 'variants: {train: {mine: {command: x, estimate: 2}}}' >config/hetero/variants.yaml
	replay flow.yaml
	has_argument 2 --comment=hetero:est=1,kind=train.mine,task=a

	printf 'variants:\n  train: {mine: {cpu: 1}}\n' >config/hetero/variants.yaml
	run -1 shetero submit --dry-run flow.yaml
	[[ $output == *'config/hetero/variants.yaml:2: unknown key "cpu"'* ]]
}

@test "mistakes print no script" {
	printf 'tasks:\n  a: x\n  b: {estimate: 1}\n' >flow.yaml
	run -1 --separate-stderr shetero submit --dry-run flow.yaml
	equal "$output" ""
	run -1 shetero submit --dry-run flow.yaml
	[[ $output == *'flow.yaml:3: task "b": it has no command'* ]]
	run -1 shetero submit --dry-run --variant gpu flow.yaml
	[[ $output == *'no task has a variant named "gpu"'* ]]
	run -2 shetero submit flow.yaml -- --wrap x
	run -2 shetero submit --scale 0 flow.yaml
	run -2 shetero submit

	echo 'tasks: {a: {command: x, estimate: 1, variants: {x: {}, y: {cpus: 2}}}}' >flow.yaml
	run -1 shetero submit --dry-run flow.yaml -- -c 4
	[[ $output == *"cannot be told apart"* ]]
}

@test "a resume without a record runs all, and one with a bad record nothing" {
	echo 'tasks: {a: x}' >flow.yaml
	run -0 shetero submit --dry-run --resume flow.yaml
	[[ $output == *"not submitted from this directory"*"# a"* ]]
	mkdir -p .shetero/flow.yaml
	# refused TEXT CAUSE
	refused() {
		printf '{"format": "hetero-submission",\n%s' "$1" >.shetero/flow.yaml/jobs.json
		run -1 shetero submit --resume flow.yaml
		[[ $output == *".shetero/flow.yaml/jobs.json: it is $2"* ]]
	}
	refused '"version": 1, "jo' "damaged: line 2"
	refused '"version": 2, "jobs": []}' newer
	refused '"version": 1}' "damaged: it has no list"
	refused '"version": 1, "jobs": [{"id": 1, "task": "a", "marker": "../x"}]}' \
		"damaged: item 1 of its jobs has a bad marker"
}

@test "wait and cancel take one id" {
	run -2 shetero wait
	run -2 shetero cancel 1 2
	run -2 shetero cancel all
	run -2 shetero submit --wait --dry-run flow.yaml
}

@test "a file past the size limit is refused unread" {
	truncate -s 2G huge
	run -1 shetero submit --dry-run huge
	[[ $output == *"limit of 1024 MiB"* ]]
}
