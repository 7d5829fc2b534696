# shellcheck shell=bash
# The scene that faults strike, and what must be true after any of them.
# Load helpers and scenes first.
# shellcheck disable=SC2154 # two_branches sets the jobs' ids

# A slow and a fast node, and a third in a partition of its own.
three_nodes() {
	slow_and_fast --node side --conf 'PartitionName=side Nodes=side' \
		--conf 'PartitionName=main Nodes=base,fast Default=YES' \
		--param sched_interval=2,bf_interval=2 "$@"
}

# submit_once NAME ARGUMENT...: a fault can cost the answer to a submission that was taken.
submit_once() {
	local job
	job=$(squeue -h -t all -n "$1" -o %i) || return
	if [ -n "$job" ]; then echo "$job"; else submit -J "$@"; fi
}

# long_job NAME: sets $waiter. It fails, or its short run would discredit hints.
long_job() {
	waiter=$(await submit_once "$1" -t 100 --comment hetero:est=3000 "echo $1 >>order; false")
	waiters+=("$1")
}

# new_waiter NAME: a long job that passes up the idle slow node.
new_waiter() {
	local filler
	filler=$(occupy base 100)
	long_job "$1"
	decided "$waiter" queued
	scancel "$filler"
	await_state "$filler" CANCELLED
	still_waits
}

# A resumed node takes no job, and so no waiter, until it has answered a ping.
resume_fast() {
	scontrol update NodeName=fast State=RESUME
	await fast_responds
}

fast_responds() {
	[[ $(sinfo -h -n fast -p main -o %T) =~ ^(idle|allocated|mixed)$ ]]
}

waiter_ran_on() {
	await grep -qsx "${waiters[-1]}" order
	[[ $(field "$waiter" nodelist) =~ ^($1)$ ]]
}

still_waits() {
	decided "$waiter" wait
	field_is "$waiter" state PENDING
}

# Two jobs run, one waits for the fast node, and two have swapped priorities.
set_scene() {
	blocker=$(occupy fast 1000)
	side_blocker=$(occupy side 200 -p side)
	short=$(logged short -p side --comment hetero:est=1)
	long=$(logged long -p side --comment hetero:est=50)
	stock_priorities=$(priorities)
	logged join -p side -d "afterok:$short:$long" --comment hetero:est=1
	is_reordered
	new_waiter waiter
}

priorities() {
	echo "$(priority "$short") $(priority "$long")"
}

is_reordered() {
	await goes_before "$long" "$short"
}

has_stock_priorities() {
	[ "$(priorities)" = "$stock_priorities" ]
}

# all_ends_well [ORDER]: lets everything end. Each job must have run just once.
all_ends_well() {
	local job
	[ "${#markers[@]}" = 0 ] || scancel "${markers[@]}"
	for job in $blocker $side_blocker; do finish "$job"; done
	await queue_is_empty
	for job in $blocker $side_blocker; do
		equal "$(field "$job" state)" COMPLETED
	done
	equal "$(grep -xE 'long|short|join' order | xargs)" "${1:-long short join}"
	equal "$(grep -vxE 'long|short|join' order | sort | xargs)" \
		"$(printf '%s\n' "${waiters[@]}" | sort | xargs)"
}
