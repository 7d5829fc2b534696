# shellcheck shell=bash
# Steps that the tests of the plugin's decisions share. Load helpers first.

# A slow node and one four times as fast; stock Slurm takes the first by name.
slow_and_fast() {
	cluster_up --node 'base Features=perf:1' --node 'fast Features=perf:4' "$@"
}

# gated [SBATCH OPTION]...: submits a job that runs until "finish JOB".
gated() {
	# shellcheck disable=SC2016 # expanded in the job
	submit "$@" 'mkfifo -m 666 gate.$SLURM_JOB_ID; exit "$(cat gate.$SLURM_JOB_ID)"'
}

# finish JOB [EXIT CODE]
finish() {
	await test -p "gate.$1"
	echo "${2:-0}" >"gate.$1"
	rm "gate.$1"
}

# occupy NODE SECONDS [SBATCH OPTION]...: a gated job, running, with that estimate.
occupy() {
	local job
	job=$(gated -w "$1" --comment "hetero:est=$2" "${@:3}")
	await test -p "gate.$job" >&2
	echo "$job"
}

# logged NAME [SBATCH OPTION]...: a job that adds its name to the file "order".
logged() {
	submit -J "$1" "${@:2}" "echo $1 >>order"
}

# ran_in_order NAME...
ran_in_order() {
	await queue_is_empty
	equal "$(xargs <order)" "$*"
}

# ran_on JOB NODES
ran_on() {
	await job_has_started "$1"
	equal "$(field "$1" nodelist)" "$2"
}

job_has_started() {
	[[ $(field "$1" state) =~ ^(RUNNING|COMPLET) ]]
}

# noted JOB KEY: a field of the job's note.
noted() {
	field "$1" system_comment | sed -n "s/.*[[ ]$2=\([^] ]*\).*/\1/p"
}

note_is() {
	[ "$(noted "$1" "$2")" = "$3" ]
}

# decided JOB DECISION
decided() {
	await note_is "$1" "do" "$2"
}

priority() {
	field "$1" prioritylong
}

priority_is() {
	[ "$(priority "$1")" = "$2" ]
}

goes_before() {
	[ "$(priority "$1")" -gt "$(priority "$2")" ]
}

log_count() {
	controller_log | grep -c -- "$1" || true
}

log_has() {
	controller_log | grep -q -- "$1"
}

# Submits two jobs of one workflow, the longer one last, and a child of both.
# shellcheck disable=SC2034 # for the tests
two_branches() {
	short=$(logged short --comment hetero:est=1 "$@")
	long=$(logged long --comment hetero:est=50 "$@")
	join=$(logged join -d "afterok:$short:$long" --comment hetero:est=1 "$@")
}
