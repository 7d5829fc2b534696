# shellcheck shell=bash
# What every live test uses: a cluster of its own, and questions to ask of it.

bats_require_minimum_version 1.5.0
# shellcheck source=contribs/lib/common.sh
. "$BATS_TEST_DIRNAME/../../contribs/lib/common.sh"

# cluster_up [OPTION]...: see contribs/cluster. Jobs run in a scratch directory.
cluster_up() {
	HETERO_CLUSTER=$(mktemp -d "${TMPDIR:-/tmp}/hetero-test.XXXXXX")
	export HETERO_CLUSTER
	cluster up --owner $$ --param batch_sched_delay=0 "$@" >/dev/null
	# shellcheck source=/dev/null
	. "$HETERO_CLUSTER/env"
	cd "$HETERO_CLUSTER/work" || return
}

controller_log() {
	cat "$HETERO_CLUSTER/log/slurmctld.log"
}

# Shown only if the test failed. A file with a teardown of its own calls this.
cluster_down() {
	[ -f "${HETERO_CLUSTER:-/none}/env" ] || return 0
	if [ -z "${BATS_TEST_COMPLETED:-}" ]; then
		timeout 5 squeue -t all -O jobid:8,name:12,state:12,nodelist:10,reason:20,prioritylong:12,system_comment:200 || true
		tail -n 40 "$HETERO_CLUSTER/log/slurmctld.out"
	fi
	cd / && cluster down
}

teardown() {
	cluster_down
}

# submit [SBATCH OPTION]... COMMAND: prints the job's id. $AS names its user.
submit() {
	${AS:+as_user "$AS"} sbatch --parsable -o /dev/null -t 10 "${@:1:$#-1}" --wrap "${!#}"
}

# As submit, but hetero has planned for the job by the time that Slurm may start
# it, which is when this returns. Otherwise Slurm could get to it first.
submit_planned() {
	submit --begin now+2 "$@"
	sleep 2
}

# job_of TASK: from the output of "shetero submit -P", kept in "ids".
job_of() {
	awk -v task="$1" '$1 == task { print $2 }' ids
}

# field JOB NAME: one of squeue's --Format fields.
field() {
	# squeue answers for all components of a heterogeneous job, such as 7+1.
	squeue -h -t all -j "$1" -O "jobarrayid:40,$2:1000" |
		awk -v id="$1" 'id !~ /[+]/ || $1 == id { print substr($0, 41) }' |
		sed 's/ *$//'
}

field_is() {
	[ "$(field "$1" "$2")" = "$3" ]
}

field_has() {
	[[ $(field "$1" "$2") == *"$3"* ]]
}

# The time-out only bounds a failure. It exceeds sched_interval, since a job whose
# --begin has passed may have to wait that long for a pass.
await() {
	poll "${AWAIT_SECONDS:-90}" "$@" || { echo "timed out: $*"; return 1; }
}

await_state() {
	await field_is "$1" state "$2"
}

# move_job JOB PARTITION. Without accounting, Slurm answers this request with
# whatever errno its thread had before, and clears that.
move_job() {
	await scontrol update "JobId=$1" "Partition=$2"
}

# Slurm saves its jobs every few seconds; a crash loses what came later.
await_saved_state() {
	local name=marker$RANDOM marker
	marker=$(submit -H -J "$name" true)
	await grep -qa "$name" "$HETERO_CLUSTER/state/job_state"
	markers+=("$marker")
}

# The plugin has read the job, whatever it decided.
await_note() {
	await field_has "$1" system_comment hetero:
}

# Also pokes backfill, which rests while no job changes.
backfill_has_reached() {
	scancel "$(submit -H true)"
	[ "$(backfill_cycles)" -ge "$1" ]
}

backfill_cycles() {
	sdiag | awk '/^Backfilling stats/ { found = 1 } found && /Total cycles/ { print $3; exit }'
}

# Lets a whole cycle of backfill pass. One counts only if a job is ready.
await_backfill() {
	await backfill_has_reached $(($(backfill_cycles) + 2))
}

# equal ACTUAL EXPECTED
equal() {
	[ "$1" = "$2" ] || { echo "got \"$1\", expected \"$2\""; return 1; }
}

# Edits slurm.conf with a sed script, and has the controller read it.
reconfigure() {
	sed -i "$1" "$SLURM_CONF"
	scontrol reconfigure
}

# as_user NAME COMMAND...: for tests with several users, which need root.
as_user() {
	setpriv --reuid "$1" --regid "$(id -g "$1")" --clear-groups "${@:2}"
}

# add_user NAME[,NAME]... [SETTING]...: to an account that later jobs use.
add_user() {
	sacctmgr -i add account everyone
	sacctmgr -i add user "$1" Account=everyone "${@:2}"
	export SBATCH_ACCOUNT=everyone SALLOC_ACCOUNT=everyone
}

# slurm_since RELEASE: whether the installed Slurm is that one or later.
slurm_since() {
	printf '%s\n' "$1" "$(slurm_version)" | sort -CV
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "acting as other users needs root"
}

need_accounting() {
	hash mariadbd slurmdbd 2>/dev/null || skip "accounting needs MariaDB and slurmdbd"
}

need_snakemake() {
	hash snakemake 2>/dev/null || skip "Snakemake is not installed"
}

# Sets $DATA to the public inputs beside the project.
need_data() {
	DATA=${HETERO_DATA:-$HETERO_ROOT/../shared/data}
	[ -d "$DATA" ] || skip "no public inputs in $DATA"
}
