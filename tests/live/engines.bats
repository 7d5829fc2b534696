#!/usr/bin/env bats
# Jobs that a workflow engine submits one by one, and the hints of other tools.
# shellcheck disable=SC2016 # expanded in jobs

load helpers
load scenes

UUID=0b9f6a52-7c1e-4d0a-9a3b-5e2f8c7d1234

# Each is given KIND SAMPLE COMMAND, and submits as that engine does.
nextflow() {
	local task
	task=$PWD/work/$(md5sum <<<"$1 $2" | sed -E 's|(..)(.{30}).*|\1/\2|')
	mkdir -p "$task"
	(cd "$task" && submit -J "nf-$1_($2)" "$3")
}

snakemake_executor() {
	submit -J "$UUID" --comment "rule_$1_wildcards_$2" "$3"
}

ran() {
	await_state "$("$@")" COMPLETED
}

# The large sample's second job is submitted last, and must go first.
ranks_by_sample_and_tail() {
	local sample blocker small large first
	cluster_up --node a
	for sample in one two; do
		ran "$1" trim "$sample" 'sleep 1'
		ran "$1" align "$sample" 'sleep 1'
		ran "$1" call "$sample" 'sleep 1'
	done
	ran "$1" trim small 'sleep 1'
	ran "$1" trim large 'sleep 12'
	blocker=$(occupy a 100)
	small=$("$1" align small "echo small >>$PWD/order")
	large=$("$1" align large "echo large >>$PWD/order")
	first=$("$1" trim new true)
	await goes_before "$large" "$small"
	await field_has "$first" system_comment ' tail='

	run -0 shetero why "$large"
	[[ $(tr -s ' \n' ' ' <<<"$output") == *"Workflow: 1, a run of $2"*"times the usual size"*"should follow it"* ]]
	equal "$(shetero queue --json -j "$large" | jq -c '.workflows[] | [.id, .jobs.done, .jobs.ready]')" "[1,8,3]"
	equal "$(shetero queue -nP -j 1 -o runof,criticalpath)" "${2,,}|align.large"
	finish "$blocker"
	ran_in_order large small
}

@test "Nextflow's jobs are one workflow, ranked by sample and tail" {
	ranks_by_sample_and_tail nextflow Nextflow
}

@test "so are those of Snakemake's Slurm executor" {
	ranks_by_sample_and_tail snakemake_executor Snakemake
}

# learns_from_snakemake OPTION...
learns_from_snakemake() {
	need_snakemake
	cat >Snakefile <<-'EOF'
		rule merge:
		    input: expand("{sample}.bam", sample=["a", "b"])
		    output: "merged"
		    shell: "cat {input} >{output}"
		rule bwa_map:
		    input: "{sample}.fq"
		    output: "{sample}.bam"
		    shell: "cp {input} {output}"
		rule trim:
		    output: "{sample}.fq"
		    shell: "echo {wildcards.sample} >{output}"
	EOF
	# With CI set, it looks for ended jobs each second, not every ten.
	CI=true HOME=$PWD USER=$(id -un) timeout 300 snakemake --jobs 2 "$@"
	equal "$(xargs <merged)" "a b"
	equal "$(squeue -h -t all -O system_comment:400 | grep -o ' of=[a-z]* wf=[0-9]*' | uniq -c | xargs)" \
		"5 of=snakemake wf=1"
	await queue_is_empty
	cluster stop slurmctld
	equal "$(jq -r '[.users[].kinds[] | "\(.kind)>\(.successor.kind)"] | sort | join(" ")' \
		"$HETERO_CLUSTER/state/hetero_history.json")" "bwa_map>merge merge>null trim>bwa_map"
}

@test "a real Snakemake's run is learned, through a profile that names jobs" {
	cluster_up --node a --node b
	learns_from_snakemake --cluster 'sbatch -t 10 -J smk-{rule}-{wildcards}'
}

@test "a real Snakemake's run is learned, through --slurm" {
	cluster_up --node 'a RealMemory=4000' --node 'b RealMemory=4000'
	learns_from_snakemake --slurm --max-status-checks-per-second 1 \
		--default-resources slurm_partition=main runtime=10 mem_mb=100
}

@test "wf= joins jobs, and tail= and size= order them" {
	cluster_up --node a
	blocker=$(occupy a 100)
	small=$(logged small --comment hetero:wf=night,kind=k,size=1G)
	large=$(logged large --comment hetero:wf=night,kind=k,size=9G)
	deep=$(logged deep --comment hetero:wf=night,est=1m,tail=2h)
	logged other --comment hetero:wf=day,est=3h
	await goes_before "$deep" "$large"
	await goes_before "$large" "$small"
	finish "$blocker"
	ran_in_order deep large small other
}

@test "why names the part of a hint that it cannot read" {
	cluster_up --node a
	job=$(submit --hold -t 600 --comment hetero:est=90m,tail=long,nowiat true)
	await note_is "$job" est 5400
	equal "$(shetero why --json "$job" | jq -r '.jobs[0].unread_hint')" tail=long,nowiat
	shetero why "$job" | grep '^Hint: .*"tail=long,nowiat"'
}

@test "nowait and pilots start beside a job that waits" {
	cluster_up --node 'base CPUs=4' --node 'fast Features=perf:4' --param sched_interval=1
	occupy fast 200
	waiter=$(submit_planned -t 60 --comment hetero:est=3000 true)
	decided "$waiter" wait
	scontrol update "JobId=$waiter" Comment=hetero:est=3000,nowait
	ran_on "$waiter" base
	for name in dask-worker parsl.htex.block-0.1712.5; do
		pilot=$(submit_planned -t 60 -J "$name" 'sleep 600')
		ran_on "$pilot" base
		await note_is "$pilot" why pilot
	done
}

@test "a balanced job gets the fastest nodes, and another keeps to one speed" {
	cluster_up --node old1 --node old2 --node old3 --node 'sly1 Features=perf:2' \
		--node 'sly2 Features=perf:2' --node 'top Features=perf:3' --param sched_interval=1
	ran_on "$(submit -N2 true)" 'sly[1-2]'
	await queue_is_empty
	ran_on "$(submit -N2 --comment hetero:balanced true)" sly1,top
	await queue_is_empty
	echo true >commands
	ran_on "$(submit_planned -N4 --exclusive 'shetero run commands')" 'old1,sly[1-2],top'
}

@test "a balanced job of whole nodes goes by their total speed" {
	cluster_up --node 'fast Features=perf:3' --node 'wide CPUs=8'
	ran_on "$(submit --exclusive true)" fast
	await queue_is_empty
	ran_on "$(submit --exclusive --comment hetero:balanced true)" wide
}
