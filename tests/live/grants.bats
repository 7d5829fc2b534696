#!/usr/bin/env bats
# The model's grants beside real allocations, on seeded random sites and requests.
# HETERO_GRANT_SEED moves every test to other seeds.

load helpers

REQUESTS=14 MOST_COPIES=6

# pick NAME CHOICE...: sets the variable. Bash's own generator differs by release.
pick() {
	state=$(((state * 1103515245 + 12345) % 2147483648))
	printf -v "$1" %s "${@:2+(state >> 16) % ($# - 1):1}"
}

# Nodes a1 and a2 are alike, and g has GPUs: of one type, of MIG profiles, or shared.
random_site() {
	local sockets cores threads kept nodes=() name gres defaults
	for name in a g; do
		pick sockets 1 2
		pick cores 2 3 4
		pick threads 1 2
		pick kept '' '' MemSpecLimit=500 CoreSpecCount=1
		[[ $1 != CR_Socket* ]] || kept=
		nodes+=("CPUs=$((sockets * cores * threads)) Sockets=$sockets CoresPerSocket=$cores ThreadsPerCore=$threads RealMemory=8000 $kept")
	done
	pick defaults '' DefMemPerCPU=300 DefMemPerNode=2500 'DefMemPerCPU=200 DefMemPerGPU=1500' \
		'DefMemPerCPU=400 MaxMemPerCPU=800'
	gres=$2
	cluster_up --stock --no-start --node "a1 ${nodes[0]}" --node "a2 ${nodes[0]}" \
		--node "g ${nodes[1]} Gres=$gres" --conf "SelectTypeParameters=$1" --conf GresTypes=gpu,shard \
		--conf "PartitionName=main Nodes=ALL Default=YES $defaults" \
		--conf "PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE $defaults"
	[[ $gres != *shard:* ]] || echo "NodeName=g Name=shard Count=${gres##*:}" >>"$HETERO_CLUSTER/gres.conf"
	cluster start all
	echo "# a: ${nodes[0]}; g: ${nodes[1]}; $defaults"
}

# Sets the array "request". GPU options come from the arguments.
random_request() {
	local partition layout memory extra gpus
	pick partition main main main main whole
	pick layout '' --cpus-per-task=2 --cpus-per-task=3 '--nodes=1 --ntasks=3' \
		'--nodes=1 --ntasks=2 --cpus-per-task=2' --ntasks=2 spread spread
	pick memory '' '' --mem=1000 --mem=3G --mem-per-cpu=250 --mem=0
	pick extra '' '' '' '' --exclusive --threads-per-core=1
	pick gpus '' "$@"
	if [ "$layout" = spread ]; then
		pick layout '--nodes=2' '--nodes=2 --ntasks-per-node=2' --ntasks=9
		gpus='' extra="$extra --exclude=g"
	else
		extra="$extra --exclude=$([ -n "$gpus" ] && echo 'a[1-2]' || echo a2,g)"
	fi
	# Slurm 22.05 refuses shards to an exclusive job.
	[[ $gpus != *shard* ]] || partition=main extra=${extra/--exclusive/}
	[[ $gpus != *--mem* ]] || memory=
	[[ $gpus != *--cpus* ]] || layout=
	read -ra request <<<"--partition=$partition $layout $memory $extra $gpus"
}

# Prints what tests/live/grant does, of real jobs.
allocate() {
	local copies job
	for ((copies = 0; copies < MOST_COPIES; copies++)); do
		job=$(salloc --no-shell --immediate=1 "$@" 2>&1 | sed -n 's/.*Granted job allocation //p')
		[ -n "$job" ] || break
		[ "$copies" != 0 ] || scontrol --details show job "$job" | describe
	done
	echo "copies=$copies"
	scancel -u "$(id -un)"
	await queue_is_empty
	await nodes_are_idle
}

nodes_are_idle() {
	[ "$(sinfo -h -o %T | sort -u)" = idle ]
}

describe() {
	local names ids memory gres name range cpus
	sed -n 's/^ *Nodes=\(\S*\) CPU_IDs=\(\S*\) Mem=\(\S*\) GRES=\(.*\)/\1 \2 \3 \4/p' |
		while read -r names ids memory gres; do
			cpus=0
			for range in ${ids//,/ }; do
				cpus=$((cpus + ${range#*-} - ${range%-*} + 1))
			done
			[[ $parameters == *Memory* ]] || memory=0
			gres=$(sed 's/([^)]*)//g; s/shard:[a-z0-9]*:/shard:/' <<<"$gres" | tr , '\n' | sed -n 's/:\([1-9][0-9]*\)$/=\1/p' | sort | xargs)
			[[ $gres != *gpu*shard* ]] || gres=${gres% shard*}
			for name in $(scontrol show hostnames "$names"); do
				echo "$name cpus=$cpus mem=$memory${gres:+ $gres}"
			done
		done
}

# compare SEED SELECT_TYPE_PARAMETERS GRES GPU_OPTIONS...
compare() {
	local state=$(($1 + 100 * ${HETERO_GRANT_SEED:-0})) parameters=$2 request real expected wrong=0 granted=0
	random_site "$2" "$3"
	for _ in $(seq "$REQUESTS"); do
		random_request "${@:4}"
		expected=$("$HETERO_BUILD/tests/live/grant" live "${request[@]}")
		equal "$("$HETERO_BUILD/tests/live/grant" "$SLURM_CONF" "${request[@]}")" "$expected"
		real=$(allocate "${request[@]}")
		[ "$real" = copies=0 ] || granted=$((granted + 1))
		[ "$real" != "$expected" ] || continue
		echo "${request[*]}: Slurm gave [${real//$'\n'/; }], the model [${expected//$'\n'/; }]"
		wrong=$((wrong + 1))
	done
	equal "$wrong" 0
	[ "$granted" -gt $((REQUESTS / 2)) ]
}

WHOLE_GPUS=(--gres=gpu:1 --gres=gpu:a100:2 --gpus=2 '--gpus=1 --mem-per-gpu=3000' '--gpus=1 --cpus-per-gpu=2')

@test "grants are Slurm's by the CPU" {
	compare 1 CR_CPU gpu:a100:4 "${WHOLE_GPUS[@]}"
}

@test "grants are Slurm's by the CPU, with memory" {
	compare 2 CR_CPU_Memory gpu:a100:4 "${WHOLE_GPUS[@]}"
}

@test "grants are Slurm's by the core, with memory" {
	compare 3 CR_Core_Memory gpu:a100:4 "${WHOLE_GPUS[@]}"
}

@test "grants are Slurm's with one task a core" {
	compare 4 CR_Core_Memory,CR_ONE_TASK_PER_CORE gpu:a100:2 --gres=gpu:1
}

@test "grants are Slurm's by the socket" {
	# By default 22.05 deals tasks out over the sockets, and 24.11 does not.
	compare 5 CR_Socket_Memory,CR_CORE_DEFAULT_DIST_BLOCK gpu:a100:2 --gres=gpu:1
}

@test "grants are Slurm's for MIG profiles" {
	compare 6 CR_Core gpu:1g.5gb:3,gpu:3g.20gb:1 --gres=gpu:1g.5gb:1 --gres=gpu:1g.5gb:2 --gres=gpu:3g.20gb:1
}

@test "grants are Slurm's for shards" {
	compare 7 CR_Core_Memory gpu:a100:2,shard:4 --gres=shard:1 --gres=shard:2 --gres=gpu:1
}
