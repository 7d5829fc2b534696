# shellcheck shell=bash
# The centres of doc/centres.md, and their baselines; contribs/cluster sets the
# variables. Nodes are named and ordered slow first, so that Slurm's own choice
# is not the fastest by accident. A node's first feature names its class.
# shellcheck disable=SC2154,SC2034

# The geometric means of the kinds' speeds, against a V100.
declare -A GPU_FACTORS=([k80]=0.3 [p100]=0.94 [v100]=1)
# Accounts that every Debian system has stand in for people.
CENTRE_USERS=(daemon bin sys games man lp)
CENTRE_ACCOUNTS=(physics biology chemistry)
MAINTENANCE_AFTER=$((60 * 60))

# add_nodes PREFIX COUNT FACTOR WEIGHT SETTINGS: they are numbered on from the
# last. Where the baseline is tuned, the faster is the lighter.
add_nodes() {
	local count=$2 weight=$4 number
	number=$(printf '%s\n' "${nodes[@]}" | grep -c "^$1") || true
	case $baseline in
	tuned | one-class | handoff) weight=$(awk "BEGIN { print int($4 * 100 / $3) }") ;;
	esac
	for (( ; count > 0; count--)); do
		nodes+=("$1$((++number)) Weight=$weight RealMemory=16000 $5")
	done
}

# add_cpu_nodes CPUS OLD MID NEW: the last three are counts.
add_cpu_nodes() {
	add_nodes c "$2" 1 1 "CPUs=$1 Features=old,perf:1"
	add_nodes c "$3" 1.4 1 "CPUs=$1 Features=mid,perf:1.4"
	add_nodes c "$4" 1.9 1 "CPUs=$1 Features=new,perf:1.9"
}

# add_gpu_nodes GPUS K80 P100 V100: heavy, so that other jobs come here last.
add_gpu_nodes() {
	local gpus=$1 type
	for type in k80 p100 v100; do
		shift
		add_nodes g "$1" "${GPU_FACTORS[$type]}" 10 \
			"CPUs=8 Features=$type Gres=gpu:$type:$gpus"
		parameters+=${parameters:+,}hetero_gres=gpu:$type:${GPU_FACTORS[$type]}
	done
}

policy_settings() {
	local gpu_rates=GRES/gpu:k80=4,GRES/gpu:p100=4,GRES/gpu:v100=8
	cat <<-EOF
		SelectTypeParameters=CR_CPU_Memory
		DefMemPerCPU=1000
		AccountingStorageTRES=gres/gpu,gres/gpu:k80,gres/gpu:p100,gres/gpu:v100
		PriorityType=priority/multifactor
		PriorityWeightFairshare=10000
		PriorityWeightQOS=2000
		PriorityWeightAge=1000
		PriorityWeightJobSize=500
		PriorityMaxAge=1-0
		PreemptType=preempt/partition_prio
		PreemptMode=REQUEUE
		Licenses=solver:4
		TopologyPlugin=topology/tree
		PartitionName=main Nodes=c[1-8] Default=YES PriorityTier=2 PreemptMode=OFF TRESBillingWeights=CPU=1,Mem=0.25G
		PartitionName=gpu Nodes=g[1-4] PriorityTier=2 PreemptMode=OFF TRESBillingWeights=CPU=1,$gpu_rates
		PartitionName=scavenger Nodes=ALL PriorityTier=1 TRESBillingWeights=CPU=0.25
	EOF
}

# The second leaf mixes two classes, and the middle class spans both islands.
policy_topology() {
	printf 'SwitchName=%s\n' 'leaf1 Nodes=c[1-2]' 'leaf2 Nodes=c[3-4]' \
		'leaf3 Nodes=c[5-6]' 'leaf4 Nodes=c[7-8]' 'leaf5 Nodes=g[1-2]' \
		'leaf6 Nodes=g[3-4]' 'island1 Switches=leaf[1-2,5]' \
		'island2 Switches=leaf[3-4,6]' 'core Switches=island[1-2]'
}

# Only root can act as others.
centre_users() {
	local user
	for user in "${CENTRE_USERS[@]}"; do
		[ "$(id -u)" != 0 ] || id -un "$user" 2>/dev/null || true
	done | grep . || id -un
}

policy_accounts() {
	local user index=0
	administer add qos narrow MaxJobsPerUser=3 MaxTRESPerUser=cpu=24,gres/gpu=2
	administer add qos urgent Priority=10 MaxJobsPerUser=1 MaxTRESPerJob=node=2 \
		Flags=DenyOnLimit
	administer modify account root set QOS=normal,narrow,urgent DefaultQOS=normal
	for index in "${!CENTRE_ACCOUNTS[@]}"; do
		administer add account "${CENTRE_ACCOUNTS[index]}" \
			Fairshare=$((3 - index)) GrpTRES=gres/gpu=6
	done
	index=0
	for user in $(centre_users); do
		administer add user "$user" \
			"Account=${CENTRE_ACCOUNTS[index++ % ${#CENTRE_ACCOUNTS[@]}]}"
	done
}

# A reservation needs a running controller, and its time is the controller's.
reserve_maintenance() {
	local start=$((EPOCHSECONDS + $(clock_lead) + MAINTENANCE_AFTER))
	[ ! -e "$dir/run/reserved" ] || return 0
	scontrol create reservation ReservationName=maintenance Users="$(id -un)" \
		"StartTime=$(date -d "@$start" +%FT%T)" Duration=20 Nodes=c4,c8,g2 \
		Flags=MAINT,IGNORE_JOBS >"$dir/run/reserved"
}

# Prints what the races' contender of that name has, apart from its nodes.
baseline_options() (
	# shellcheck source=contribs/lib/race.sh
	. "$HETERO_ROOT/contribs/lib/race.sh"
	RACE_FACTORS=()
	contender_options "${1/one-class/tuned}"
)

# Turns --centre and --baseline into the options that they stand for.
choose_centre() {
	local options settings=
	[ "${#nodes[@]}" = 0 ] || die "a centre has its own nodes: leave out --node"
	[[ $baseline =~ ^(default|tuned|one-class|handoff|)$ ]] ||
		die "no baseline \"$baseline\": choose default, tuned, one-class or handoff"
	: "${clock:=fast}"
	case $centre in
	cpu) add_cpu_nodes 10 4 4 2 ;;
	gpu) add_gpu_nodes 4 2 2 2 ;;
	policy)
		add_cpu_nodes 8 3 3 2
		add_gpu_nodes 2 2 1 1
		accounting=enforce settings=$(policy_settings)
		;;
	*) die "no centre \"$centre\": choose cpu, gpu or policy" ;;
	esac
	mapfile -t options < <(baseline_options "${baseline:-hetero}")
	parse_options "${options[@]}"
	# contribs/play asks the controller for the jobs that have ended.
	mapfile -t options < <(printf '%s\n' MinJobAge=31536000 MaxJobCount=100000 "$settings" |
		grep . | without_overridden)
	extra=("${options[@]}" "${extra[@]}")
}

write_centre() {
	[ "$centre" != policy ] || policy_topology >"$dir/topology.conf"
	printf 'export %s=%q\n' HETERO_CENTRE "$centre" HETERO_BASELINE "$baseline" \
		HETERO_USERS "${centre:+$(centre_users | paste -sd' ')}" >>"$dir/env"
}
