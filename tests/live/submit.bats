#!/usr/bin/env bats
# shetero submit on a cluster without the plugin.
# shellcheck disable=SC2016

load helpers

two_nodes() {
	cluster_up --stock --node 'c1 CPUs=4 Features=a,x' \
		--node 'g1 CPUs=2 Gres=gpu:a100:1,gpu:v100:1 Features=b,x' \
		--conf 'PartitionName=main Nodes=ALL Default=YES' \
		--conf 'PartitionName=other Nodes=ALL' "$@"
}

# A task that takes 10 s on the A100, or 35 s on all of c1's CPUs.
variant_tasks() {
	cat <<-'END'
		defaults:
		  command: echo "$HETERO_VARIANT" >>"$HETERO_TASK.ran"
		  variants:
		    cpu: {cpus: 4, estimate: 35}
		    gpu: {gpus: a100, estimate: 40}
		tasks:
	END
	printf '  %s:\n' "$@"
}

@test "the example runs to its result, with hints and in order" {
	two_nodes
	shetero submit -P "$HETERO_ROOT/etc/workflow.yaml" -- --comment mine >ids
	field_is "$(job_of count-long)" comment "mine hetero:est=20,kind=count,task=count-long"
	await_state "$(job_of total)" COMPLETED
	equal "$(cat total.count)" 201000
}

@test "a DAX file keeps its edges and its order in the queue" {
	two_nodes
	need_data
	shetero submit -P --command true "$DATA/dax/Montage_25.xml" -- --begin now+1hour >ids
	equal "$(squeue -h -o %E | grep -o afterok | wc -l)" 45
	equal "$(squeue -h -o %i -S -p)" "$(cut -d ' ' -f 2 ids)"
	field_is "$(job_of ID00000)" name mProjectPP
}

@test "a rejected job takes the others with it" {
	two_nodes
	printf 'tasks:\n  a: touch ran\n  b: {command: x, options: --licenses=none}\n' >flow.yaml
	run -1 shetero submit flow.yaml
	[[ $output == *'flow.yaml:3: task "b": sbatch failed'*"cancelled 1 submitted job" ]]
	equal "$(squeue -h -t all -o %T)" CANCELLED
	[ ! -e ran ]
}

@test "no held job stays behind, whatever sbatch answers" {
	two_nodes
	echo 'tasks: {a: "true", b: {parents: a, command: touch ran}}' >flow.yaml
	other=$(submit --hold -J b true)
	mkdir bin
	# wrapped TEXT: submits through an sbatch that runs the text for task b.
	wrapped() {
		printf '#!/bin/sh\nPATH=${PATH#*:}\ncase $* in *name=b*) %s ;; *) sbatch "$@" ;; esac\n' "$1" >bin/sbatch
		chmod +x bin/sbatch
		PATH=$PWD/bin:$PATH shetero submit flow.yaml
	}
	run -1 wrapped 'sbatch "$@" >/dev/null; echo Socket timed out >&2; exit 1'
	[[ $output == *"timed out; cancelled 2 submitted jobs" ]]
	run -1 wrapped 'sbatch "$@" >/dev/null; echo Thanks'
	[[ $output == *'"Thanks", not a job id; cancelled 2 submitted jobs' ]]
	run -1 wrapped 'echo Socket timed out >&2; exit 1'
	[[ $output == *"a held job may yet appear"* ]]
	equal "$(squeue -h -o %i)" "$other"

	wrapped 'echo Hello; sbatch "$@"; echo Hours left: 1200'
	await test -e ran
}

@test "a signal cancels what was submitted" {
	two_nodes
	{ echo tasks:; seq -f '  %g: touch ran' 5000; } >flow.yaml
	shetero submit flow.yaml 2>said 3>&- &
	await field_is 2 state PENDING
	kill $!
	wait $! || status=$?
	equal "$status" 143
	grep 'interrupted; cancelled' said
	equal "$(squeue -h -t all -o %T | sort -u)" CANCELLED
	[ ! -e ran ]
}

@test "what cannot run is refused before any job is made" {
	two_nodes --conf MaxJobCount=50
	printf 'tasks:\n  a: x\n  b: {command: x, cpus: 3, devices: b}\n' >flow.yaml
	run -1 shetero submit flow.yaml
	[[ $output == *'flow.yaml:3: task "b": no node can run it: no suitable node has 3 CPUs' ]]
	run -1 shetero submit - <<<'tasks: {a: {command: x, gpus: A100}}'
	[[ $output == *'task "a": the cluster spells gpu:A100 as gpu:a100' ]]
	{ echo tasks:; seq -f '  %g: x' 51; } >flow.yaml
	run -1 shetero submit flow.yaml
	[[ $output == *"MaxJobCount is 50" ]]
	equal "$(squeue -h -t all)" ""
}

@test "devices join a constraint of the user's" {
	two_nodes
	echo 'tasks: {t: {command: "true", devices: [a, b], options: -C b}}' |
		shetero submit -P - >ids
	await_state "$(job_of t)" COMPLETED
	field_is "$(job_of t)" nodelist g1
}

@test "a stage-in runs when its own producer ends" {
	two_nodes
	cat >flow.yaml <<-'END'
		tasks:
		  quick: echo 1 >quick.out
		  slow: until [ -e go ]; do sleep 0.1; done; echo 2 >slow.out
		  use:
		    parents: [quick, slow]
		    stage_in: cp "$HETERO_PARENT.out" "$HETERO_PARENT.local"
		    cpus: 2
		    command: cat quick.local slow.local | xargs >result
	END
	shetero submit -P flow.yaml >ids
	await_state "$(job_of use:stage-in:quick)" COMPLETED
	field_is "$(job_of use:stage-in:quick)" numcpus 1
	field_is "$(job_of use)" state PENDING
	touch go
	await_state "$(job_of use)" COMPLETED
	equal "$(cat result)" "1 2"
}

@test "a free GPU is chosen, and one behind a long queue is not" {
	two_nodes --param hetero_gres=gpu:a100:4,hetero_variants=yes
	variant_tasks first | shetero submit -P - >ids
	await_state "$(job_of first)" COMPLETED
	equal "$(cat first.ran)" gpu

	# The running job alone would be worth waiting for.
	busy=$(submit --gres=gpu:a100:1 --comment hetero:est=80 'sleep 600')
	await_state "$busy" RUNNING
	variant_tasks t | shetero submit --dry-run - | grep kind=t.gpu
	submit --gpus=a100:1 'sleep 600'
	variant_tasks second | shetero submit -P - >ids
	await_state "$(job_of second)" COMPLETED
	equal "$(cat second.ran)" cpu
}

@test "the choice counts the workflow's own jobs, and nodes that are out" {
	two_nodes --param hetero_gres=gpu:a100:4
	chosen() {
		variant_tasks a b c d e | shetero submit --dry-run "$@" - |
			sed -n 's/.*HETERO_VARIANT=//p' | xargs
	}
	equal "$(chosen)" "gpu gpu gpu cpu gpu"
	equal "$(chosen --variant cpu)" "cpu cpu cpu cpu cpu"
	scontrol update node=g1 state=drain reason=test
	equal "$(chosen)" "cpu cpu cpu cpu cpu"
}

@test "one job runs the variant that it was switched to" {
	two_nodes
	cat >flow.yaml <<-'END'
		defaults:
		  command: echo "$HETERO_VARIANT $HETERO_WORK" >>"$HETERO_TASK.ran"
		  partition: main
		  options: --hold
		  variants:
		    one: {estimate: 1}
		    two: {estimate: 2, cpus: 2}
		    away: {estimate: 3, partition: other}
		    a100: {estimate: 4, gpus: a100}
		    v100: {estimate: 5, gpus: v100}
		tasks: {one: , two: , away: , a100: , v100: , none: }
	END
	shetero submit -P --choose ready flow.yaml >ids
	# Slurm 24.11 can ask to try an update again.
	await scontrol update job="$(job_of two)" cpuspertask=2 numcpus=2 mincpusnode=2
	await scontrol update job="$(job_of away)" partition=other
	await scontrol update job="$(job_of a100)" gres=gpu:a100:1
	await scontrol update job="$(job_of v100)" gres=gpu:v100:1
	await scontrol update job="$(job_of none)" cpuspertask=3 numcpus=3 mincpusnode=3
	scontrol release "$(cut -d ' ' -f 2 ids | paste -sd ,)"
	await queue_is_empty
	equal "$(cat {one,two,away,a100,v100}.ran | xargs)" \
		"one 1.000000 two 2.000000 away 3.000000 a100 4.000000 v100 5.000000"
	field_is "$(job_of none)" state FAILED
	grep 'no variant of none fits' "slurm-$(job_of none).out"
}

@test "a deadline slows the task that has slack, in a step of its own" {
	cluster_up --stock --node 'fast CPUs=2 Features=perf:2,watts:100' \
		--node 'costly CPUs=2 Features=perf:1,watts:1000' \
		--param hetero_cpu_steps=1000:2000
	cat >flow.yaml <<-'END'
		defaults:
		  command: echo "$SLURM_CPU_FREQ_REQ" >"$HETERO_TASK.khz"
		  time: 10
		tasks:
		  long: {estimate: 200}
		  short: {estimate: 20}
	END
	run -1 shetero submit --deadline 90 flow.yaml
	[[ $output == *"too close"* ]]
	shetero submit -P --deadline 3m flow.yaml >ids 2>said
	grep 'modelled, not metered' said
	await queue_is_empty
	equal "$(cat long.khz short.khz | xargs)" "2000000 1000000"
	field_is "$(job_of short)" timelimit 20:00
	field_has "$(job_of short)" comment est=40,
	equal "$(squeue -h -t all -o '%x %N' | sort -u)" "costly fast"
}

@test "under a deadline, a task that starts late runs faster" {
	cluster_up --stock --node 'n1 Features=watts:100' --param hetero_cpu_steps=1000:2000
	echo 'tasks: {t: {estimate: 1, command: echo "$SLURM_CPU_FREQ_REQ" >khz}}' >flow.yaml
	shetero submit -P --deadline 1h flow.yaml >ids
	await_state "$(job_of t)" COMPLETED
	equal "$(cat khz)" 1000000
	shetero submit --dry-run --deadline 4 flow.yaml | grep 'srun .* --cpu-freq=1000000 '
	shetero submit -P --deadline 4 flow.yaml -- --begin=now+4 >ids
	await_state "$(job_of t)" COMPLETED
	equal "$(cat khz)" 2000000
}

@test "a deadline sets a GPU's frequency" {
	cluster_up --stock --node 'g1 Gres=gpu:a100:1 Features=watts:300' \
		--param hetero_gpu_steps=600:1200
	echo 'tasks: {t: {gpus: 1, estimate: 10, command: echo "$SLURM_STEP_ID" >step}}' >flow.yaml
	shetero submit --dry-run --deadline 1h flow.yaml | grep 'srun .* --gpu-freq=600 '
	shetero submit -P --deadline 1h flow.yaml >ids
	await_state "$(job_of t)" COMPLETED
	equal "$(cat step)" 0
}

@test "a task's steps have its variables, also under --export=NONE" {
	cluster_up --stock --node 'n1 Features=watts:100' --param hetero_cpu_steps=1000:2000
	cat >flow.yaml <<-'END'
		tasks:
		  t: {estimate: 1, env: {DATA: ref}, command: srun --overlap printenv DATA HETERO_TASK >>seen}
	END
	shetero submit flow.yaml -- --export=NONE
	await queue_is_empty
	shetero submit --deadline 1h flow.yaml -- --export=NONE
	await queue_is_empty
	equal "$(xargs <seen)" "ref t ref t"
}

@test "a workflow takes nothing from the job that submits it" {
	cluster_up --stock --node 'n1 CPUs=2' --conf SelectTypeParameters=CR_CPU_Memory
	cat >flow.yaml <<-'END'
		tasks:
		  t: {memory: 200M, command: srun echo "ran$SLURM_ARRAY_TASK_ID" >seen}
	END
	submit -n 2 --mem-per-cpu=100 --array 7 'shetero submit flow.yaml'
	await test -e seen
	await queue_is_empty
	equal "$(cat seen)" ran
}

@test "SBATCH variables are defaults, and cannot stall or multiply the jobs" {
	two_nodes
	echo 'tasks: {a: "true", b: {command: "true", gpus: v100, time: 5}}' >flow.yaml
	SBATCH_WAIT=1 SBATCH_ARRAY_INX=1-3 SBATCH_CLUSTERS=far SBATCH_GPUS=a100:1 SBATCH_TIMELIMIT=7 \
		shetero submit flow.yaml
	await queue_is_empty
	equal "$(squeue -h -t all -r -S i -o '%j %l %T' | xargs)" "a 7:00 COMPLETED b 5:00 COMPLETED"
	SBATCH_WAIT=1 shetero submit --dry-run flow.yaml | grep -x 'unset SBATCH_WAIT'
}
