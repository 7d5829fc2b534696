# shellcheck shell=bash
# Races of one workflow under several schedulers, for the demo and benchmarks.
#
# A lane is a private reference cluster under one contender, and is named by its
# directory. Each job runs $RACE_JOB, which adds a line to LANE/records: task,
# name, node, start, end and work, with tabs between.

# Numbers are read and written with a decimal point.
export LC_ALL=C

RACE_JOB=$HETERO_ROOT/contribs/lib/race-job
RACE_FACTORS=(1 1 1 1 2 2 4 4)
declare -A RACE_TITLES=(
	[default]="default stock"
	[tuned]="tuned stock"
	[handoff]="tuned stock with hand-off"
	[hetero]="hetero"
)
# A quiet lane is asked for its queue this often, and given up after so many
# answers in a row in which nothing runs.
RACE_CHECK_SECONDS=10
RACE_IDLE_CHECKS=12

# Callers may set these: CPUs a node, and further SchedulerParameters for hetero.
race_cpus=1 race_parameters=''

race_lanes=()
declare -A lane_title lane_jobs lane_ended lane_checked lane_idle

# need_number OPTION VALUE, and need_count for a whole one; both above 0.
need_number() {
	[[ $2 =~ ^[0-9]*\.?[0-9]+$ && $2 =~ [1-9] ]] ||
		die "$1 needs a number above 0, not \"$2\""
}

need_count() {
	[[ $2 =~ ^[1-9][0-9]{0,5}$ ]] ||
		die "$1 needs a whole number above 0, not \"$2\""
}

# Sets the array $contenders from a list with commas.
read_contenders() {
	local name seen=,
	IFS=, read -ra contenders <<<"$1"
	for name in "${contenders[@]:-}"; do
		[ -n "${RACE_TITLES[${name:-?}]:-}" ] ||
			die "no contender \"$name\": choose from default, tuned, handoff and hetero"
		[[ $seen != *,$name,* ]] || die "contender $name is named twice"
		seen+=$name,
	done
}

# Takes every lane down. A second Ctrl-C must not cut this short.
race_clear() {
	local lane
	for lane in "${race_lanes[@]}"; do
		(
			trap '' INT TERM HUP
			[ ! -f "$lane/run/nodes" ] ||
				cluster down -d "$lane"
			rm -rf "$lane"
		) || true
	done
	race_lanes=()
}

# From here on, no lane outlives the script.
race_begin() {
	trap 'trap "" INT TERM HUP; race_clear' EXIT
	trap 'exit 130' INT
	trap 'exit 143' TERM HUP PIPE
}

# Prints a contender's options for contribs/cluster, one a line.
contender_options() {
	local index factor weight
	case $1 in
	default) echo --stock ;;
	tuned) printf '%s\n' --stock --param batch_sched_delay=0 ;;
	handoff)
		printf '%s\n' --param \
			batch_sched_delay=0,hetero_order=stock,hetero_place=stock
		;;
	hetero)
		printf '%s\n' --param \
			"batch_sched_delay=0${race_parameters:+,$race_parameters}"
		;;
	esac
	for index in "${!RACE_FACTORS[@]}"; do
		factor=${RACE_FACTORS[index]} weight=
		[[ $1 != tuned && $1 != handoff ]] || weight=" Weight=$((100 / factor))"
		printf '%s\n' --node \
			"n$((index + 1)) CPUs=$race_cpus Features=perf:$factor$weight"
	done
}

# lane_up CONTENDER: starts a lane, sets $lane, and adds it to $race_lanes.
lane_up() {
	local options index
	mapfile -t options < <(contender_options "$1")
	lane=$(mktemp -d "${TMPDIR:-/tmp}/hetero-race.XXXXXX")
	race_lanes+=("$lane")
	lane_title[$lane]=${RACE_TITLES[$1]}
	cluster up -d "$lane" --owner $$ "${options[@]}" \
		>/dev/null
	mkdir "$lane/factors"
	for index in "${!RACE_FACTORS[@]}"; do
		echo "${RACE_FACTORS[index]}" >"$lane/factors/n$((index + 1))"
	done
	# Slurm falls back on its own plugins in silence, which would void the race.
	[ "${options[0]}" = --stock ] ||
		grep -q '/plugins/sched_backfill.so' \
			"/proc/$(<"$lane/run/slurmctld.pid")/maps" ||
		die "slurmctld did not load the plugins in $HETERO_BUILD/plugins"
}

# in_lane LANE COMMAND...: runs the command as a user of that cluster.
in_lane() (
	# What a login shell sets for a real cluster does not fit this one.
	unset "${!SBATCH_@}" "${!SQUEUE_@}" "${!SLURM_@}"
	# shellcheck source=/dev/null
	. "$1/env"
	cd "$1/work" && "${@:2}"
)

lane_is_empty() {
	in_lane "$1" queue_is_empty
}

# lane_load LANE COMMAND...: the command submits jobs, which wait for race_run.
# So no contender gains or loses by the order or the speed of submission.
lane_load() {
	poll 60 lane_is_empty "$1" || die "${lane_title[$1]}: earlier jobs linger"
	: >"$1/records"
	in_lane "$1" scontrol update PartitionName=main State=DOWN
	in_lane "$@" >"$1/submitted" 2>"$1/submit.err" ||
		{ cat "$1/submit.err" >&2; die "the workflow was not submitted"; }
	lane_jobs[$1]=$(in_lane "$1" squeue -h -r | wc -l)
	[ "${lane_jobs[$1]}" != 0 ] || die "the workflow has no jobs"
}

# submit_dax FILE SCALE [OPTION OF shetero submit]...
submit_dax() {
	SBATCH_OUTPUT=/dev/null shetero submit "$1" --scale "$2" \
		--command "$(printf 'exec %q' "$RACE_JOB")" "${@:3}"
}

# Stops the race if the lane cannot finish.
lane_check() {
	local states ended
	lane_checked[$1]=$SECONDS
	states=$(in_lane "$1" squeue -h -t all -o '%T: job %i (%j)') ||
		die "${lane_title[$1]}: slurmctld does not answer"
	if grep -vE '^(PENDING|RUNNING|COMPLET|CONFIGURING|$)' <<<"$states" >&2; then
		die "${lane_title[$1]}: a job did not complete"
	fi
	ended=$(wc -l <"$1/records")
	[[ $states =~ PENDING|RUNNING || $ended -ge ${lane_jobs[$1]} ]] ||
		die "${lane_title[$1]}: only $ended of ${lane_jobs[$1]} jobs left a record"
	[[ $states == *RUNNING* ]] && lane_idle[$1]=0 ||
		lane_idle[$1]=$((${lane_idle[$1]} + 1))
	[ "${lane_idle[$1]}" -lt "$RACE_IDLE_CHECKS" ] ||
		die "${lane_title[$1]}: the pending jobs do not start"
}

# Counts the jobs that have ended, and succeeds once all have.
lane_finished() {
	local lines
	mapfile lines <"$1/records"
	if [ "${#lines[@]}" != "${lane_ended[$1]}" ]; then
		lane_ended[$1]=${#lines[@]} lane_checked[$1]=$SECONDS lane_idle[$1]=0
	fi
	[ "${#lines[@]}" -lt "${lane_jobs[$1]}" ] || return 0
	[ $((SECONDS - ${lane_checked[$1]})) -lt "$RACE_CHECK_SECONDS" ] ||
		lane_check "$1"
	return 1
}

# race_run PROGRESS: starts the loaded lanes, and waits for their last job.
# The command PROGRESS is called twice a second.
race_run() {
	local lane running=yes
	# Let the work of submission die down before the clock starts.
	sleep 1
	for lane in "${race_lanes[@]}"; do
		lane_ended[$lane]=0 lane_checked[$lane]=$SECONDS lane_idle[$lane]=0
		in_lane "$lane" scontrol update PartitionName=main State=UP
		# Apart, so that the lanes' first jobs do not compete for the CPUs.
		sleep 0.3
	done
	while [ -n "$running" ]; do
		sleep 0.5
		running=
		for lane in "${race_lanes[@]}"; do
			lane_finished "$lane" || running=yes
		done
		"$1"
	done
}

# Prints the seconds from the first job's start to the last one's end.
lane_makespan() {
	awk -F'\t' 'NR == 1 || $4 < first { first = $4 } $5 > last { last = $5 }
		END { printf "%.3f\n", last - first }' "$1/records"
}
