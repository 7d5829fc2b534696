#!/usr/bin/env bats
# A workflow after its submission: submit --wait and --resume, wait, cancel, and
# failures in queue.
# shellcheck disable=SC2016

load helpers
load scenes

# Each task that succeeds adds its id to "ran". A row's align runs its cell.
sheet_workflow() {
	cat >flow.yaml <<-'END'
		version: 2
		defaults: {command: echo "$HETERO_TASK" >>ran}
		tasks:
		  index:
		  align:
		    foreach: samples.csv
		    parents: index
		    command: eval "$step" | cat; echo "$HETERO_TASK" >>ran
		  call: {foreach: samples.csv, parents: align}
		  merge: {parents: call}
	END
	printf '%s\n' sample,step "$@" >samples.csv
}

ran() {
	equal "$(sort ran | xargs)" "$*"
}

has() {
	[[ $output == *"$1"* ]] || { echo "no \"$1\" in: $output"; return 1; }
}

slurm_shows_no_job() {
	[ -z "$(squeue -h -t all)" ]
}

@test "a row fails, is mended and resumed, and every task has succeeded once" {
	cluster_up --node 'n1 CPUs=4'
	sheet_workflow a,true 'b b,echo no reads >&2; false' c,true
	run -1 shetero submit --wait flow.yaml
	has 'align.b b (job '
	has '5 of 8 jobs succeeded, 1 failed, 2 dead in the queue'
	equal "$(cat "$(sed -n 's/.*ended as FAILED; see //p' <<<"$output")")" "no reads"
	dead=$(squeue -h -o %i | paste -sd ,)

	printf '\xef\xbb\xbfsample;step\r\na;true\r\n"b b";true\r\nc;true\r\n;\r\n' >samples.csv
	equal "$(shetero submit --dry-run --resume flow.yaml | sed -n 's/^# //p' | xargs)" \
		"align.b b call.b b merge"
	equal "$(squeue -h -o %i | paste -sd ,)" "$dead"
	shetero submit --resume --wait "$PWD/flow.yaml"
	ran align.a align.b b align.c call.a call.b b call.c index merge
	equal "$(squeue -h -t all -j "$dead" -o %T | xargs)" "CANCELLED CANCELLED"
	shetero wait "${dead%,*}"

	run -0 shetero submit --resume --wait flow.yaml
	equal "$output" "Nothing is left to submit of flow.yaml"
	echo 'd;true' >>samples.csv
	shetero submit --resume -P flow.yaml >ids
	equal "$(cut -d ' ' -f 1 ids | xargs)" "align.d call.d merge"
	shetero wait "$(job_of merge)"
	equal "$(shetero submit -P flow.yaml -- --hold | wc -l)" 10
	equal "$(find .shetero -type f)" .shetero/flow.yaml/jobs.json
}

@test "wait and resume know the outcome after Slurm has forgotten the jobs" {
	cluster_up --stock --node 'n1 CPUs=4' --conf MinJobAge=2
	mkdir -p "it's 100%" && cd "it's 100%"
	cat >flow.yaml <<-'END'
		defaults: {options: -o /dev/null}
		tasks:
		  away: {command: exec echo away >>"$SLURM_SUBMIT_DIR/ran", options: -D /}
		  parts:
		    options: --array=1-3
		    command: test "$SLURM_ARRAY_TASK_ID" != 2 -o -e mended; echo "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" >>ran
		  stopped: test -e mended || { trap 'sleep 1; echo tidied >>ran; exit 0' TERM; touch started; while :; do sleep 0.1 || true; done; }; echo stopped >>ran
		  whole: {options: --array=1-2, command: echo whole >>ran}
		  last: {parents: [away, parts, whole], command: echo last >>ran}
	END
	shetero submit -P flow.yaml -- --kill-on-invalid-dep=yes >ids
	await test -e started
	scancel "$(job_of stopped)"
	await slurm_shows_no_job
	run -1 shetero wait "$(job_of away)"
	has "parts (job $(job_of parts)) is gone, and has not succeeded"
	has '2 of 5 jobs succeeded, 3 gone'
	touch mended
	shetero submit --resume --wait flow.yaml
	ran 1/3 2/3 3/3 away last stopped tidied whole whole
}

@test "a resume keeps the jobs that may still succeed, and waits for them" {
	cluster_up --node 'n1 CPUs=4'
	sheet_workflow 'a,until [ -e go ]; do sleep 0.1; done' b,false
	shetero submit -P flow.yaml >ids
	await_state "$(job_of align.b)" FAILED
	await_state "$(job_of align.a)" RUNNING
	call=$(job_of call.a)
	sed -i s/false/true/ samples.csv

	sed 's/parents: index/parents: [index, new]/; $a\  new:' -i.old flow.yaml
	run -1 shetero submit --resume flow.yaml
	has 'task "align.a": it must be submitted again, but job'
	mv flow.yaml.old flow.yaml

	shetero submit --resume -P flow.yaml >ids
	equal "$(cut -d ' ' -f 1 ids | xargs)" "align.b call.b merge"
	field_has "$(job_of merge)" dependency "afterok:$call("
	touch go
	shetero wait "$call"
	ran align.a align.b call.a call.b index merge
}

@test "a resume repeats a stage-in, and cancels the dead one" {
	cluster_up --stock --node 'n1 CPUs=4'
	cat >flow.yaml <<-'END'
		tasks:
		  left: echo left >>ran
		  right: test -e mended
		  use: {parents: [left, right], stage_in: echo "from-$HETERO_PARENT" >>ran, command: echo use >>ran}
	END
	run -1 shetero submit --wait flow.yaml
	touch mended
	shetero submit --resume --wait flow.yaml
	ran from-left from-left from-right left use
	queue_is_empty
}

@test "another job with a recorded id is left alone" {
	cluster_up --stock --node n1
	echo 'tasks: {a: "true", b: "true"}' >flow.yaml
	shetero submit -P flow.yaml -- --hold >ids
	list=.shetero/flow.yaml/jobs.json
	edited=$(jq '.jobs[].submit -= 1000' "$list")
	echo "$edited" >"$list"
	equal "$(shetero cancel "$(job_of a)")" "Cancelled 1 job"
	equal "$(shetero submit --resume --wait -P flow.yaml | wc -l)" 2
	field_is "$(job_of b)" state PENDING
}

@test "signals for the batch script reach the command" {
	cluster_up --stock --node 'n1 CPUs=2'
	cat >flow.yaml <<-'END'
		defaults:
		  command: trap 'exit 0' USR1; touch "$HETERO_TASK"; while :; do sleep 0.1 || true; done
		tasks: {batch: {options: --signal=B:USR1@1}, full: }
	END
	shetero submit -P flow.yaml >ids
	await test -e batch -a -e full
	scancel --batch --signal=USR1 "$(job_of batch)"
	scancel --full --signal=USR1 "$(job_of full)"
	shetero wait "$(job_of batch)"
}

@test "a directory that cannot keep a record only costs the resume" {
	cluster_up --stock --node n1
	touch .shetero
	run -0 shetero submit --wait - <<<'tasks: {a: touch ran}'
	has '--resume will not know of these jobs'
	[ -e ran ]
}

@test "queue counts failed and cancelled jobs, and names the first failure" {
	cluster_up --node 'n1 CPUs=4'
	sheet_workflow 'a,until [ -e go ]; do sleep 0.1; done; false' b,false c,true
	shetero submit -P flow.yaml -- --kill-on-invalid-dep=yes >ids
	first=$(job_of index) failed=$(job_of align.b)
	await_state "$failed" FAILED
	await_state "$(job_of call.c)" COMPLETED
	await_state "$(job_of merge)" CANCELLED
	equal "$(shetero queue -nP -j "$first" -o criticalpath)" "align.a>call.a"
	# Slurm keeps whole seconds.
	sleep 1
	touch go
	await queue_is_empty
	log=$PWD/logs/align.b-$failed.log
	equal "$(shetero queue -nP -j "$first" -o jobs,done,failed,cancelled,firstfailure,log)" \
		"8|8|2|3|align.b|$log"
	equal "$(shetero queue -j "$first" | tail -n 1)" \
		"First failure in $first: align.b (job $failed) ended as FAILED; see $log"
	equal "$(shetero queue -j "$first" --json |
		jq -r '.workflows[0] | [.jobs.failed, .jobs.cancelled, .first_failure[]] | join(" ")')" \
		"2 3 $failed align align.b FAILED $log"
}

@test "wait follows any workflow, through an outage, with progress on a terminal" {
	cluster_up --stock --node 'n1 CPUs=4'
	first=$(gated)
	submit -d "afternotok:$first" true
	submit -d "afterok:$first" --array 1-2 'echo part >>ran'
	submit --hold true
	mkdir bin
	printf '#!/bin/sh\n! rm outage 2>/dev/null && PATH=${PATH#*:} exec squeue "$@"\n' >bin/squeue
	chmod +x bin/squeue
	PATH=$PWD/bin:$PATH script -qefc "shetero wait $first" seen >/dev/null 3>&- &
	await grep -qs '0 of 4 jobs' seen
	touch outage
	finish "$first"
	wait $!
	ran part part
	[ ! -e outage ]
}

@test "wait names a plain job that failed, and refuses an unknown id" {
	cluster_up --stock --node n1
	job=$(submit -J $'odd\e[2J' false)
	run -1 shetero wait "$job"
	has "odd?[2J (job $job) ended as FAILED"
	run -1 shetero wait 99999
	has 'no workflow or job 99999'
}

@test "cancel takes a whole workflow, all of its file, and nothing else" {
	cluster_up --node 'n1 CPUs=2'
	first=$(occupy n1 600)
	submit -d "afterany:$first" --array 1-3 'touch ran'
	other=$(submit --hold true)
	equal "$(shetero cancel "$first")" "Cancelled 4 jobs"
	run -1 shetero wait "$first"
	has "(job $first) ended as CANCELLED"
	[ ! -e ran ]

	echo 'tasks: {a: &t test -e go || sleep 600, b: *t, c: *t}' >flow.yaml
	shetero submit -P flow.yaml >ids
	await_state "$(job_of a)" RUNNING
	equal "$(shetero cancel "$(job_of a)")" "Cancelled 3 jobs"
	touch go
	run -0 shetero submit --resume --wait flow.yaml
	has "as 3 jobs"
	equal "$(squeue -h -o %i)" "$other"
}

@test "cancel fails on another user's workflow" {
	need_root
	cluster_up --stock --node n1
	job=$(submit --hold true)
	cp "$(command -v shetero)" .
	run -1 as_user nobody ./shetero cancel "$job"
	field_is "$job" state PENDING
}
