#!/usr/bin/env bats
# What the plugin learns from completed jobs, and how it keeps it.
# shellcheck disable=SC2016 # expanded in jobs

load helpers

# learning_cluster [OPTION]...: by default, two equal nodes and a fast one.
learning_cluster() {
	[ $# != 0 ] || set -- --node n1 --node n2 --node 'n3 Features=perf:4'
	cluster_up --param hetero_stats_period=1 "$@"
	HISTORY=$HETERO_CLUSTER/state/hetero_history.json
}

# Prints "KIND:SAMPLES ..." from the state file, sorted.
saved_kinds() {
	jq -r '[.users[].kinds[] | "\(.kind):\(.samples | split(" ") | length)"] |
		sort | join(" ")' "$HISTORY" 2>/dev/null
}

saved_is() {
	[ "$(saved_kinds)" = "$1" ]
}

# estimate_of SBATCH OPTION...: prints "SOURCE WORK" for a job that never runs.
estimate_of() {
	local job note
	job=$(submit --hold "$@" true)
	await field_has "$job" system_comment ' est=' >&2
	note=$(field "$job" system_comment)
	scancel "$job"
	[[ $note =~ src=([a-z]+).*\ est=([^] ]+) ]] && echo "${BASH_REMATCH[*]:1}"
}

# expect_estimate SOURCE LOW HIGH SBATCH OPTION...
expect_estimate() {
	local source work
	read -r source work < <(estimate_of "${@:4}")
	equal "$source" "$1"
	awk "BEGIN { exit !($2 <= $work && $work <= $3) }" ||
		{ echo "the work is $work, not $2 to $3"; return 1; }
}

@test "completed jobs are learned, failed ones are not, and a restart keeps it" {
	learning_cluster --node n1 --node 'n3 Features=perf:4' --param hetero_stats_period=3600
	expect_estimate limit 600 600 -J align_0
	submit -J align_1 -w n3 'sleep 2'
	submit -J align_2 -w n1 false
	await queue_is_empty
	# An estimate is made after the completions that came before it.
	expect_estimate learned 7.5 40 -J align_3
	expect_estimate habit 15 80 -J other -t 20

	cluster stop slurmctld
	equal "$(saved_kinds)" align:1
	equal "$(stat -c %a "$HISTORY")" 600
	cluster start slurmctld
	expect_estimate learned 7.5 40 -J align_4
}

@test "one user's jobs teach nothing about another's" {
	need_root
	learning_cluster
	submit -J align true
	await saved_is align:1
	job=$(as_user nobody sbatch --parsable --hold -J align -t 10 -o /dev/null --wrap true)
	await field_has "$job" system_comment src=limit
}

@test "a damaged and a newer state file are set aside, and learning goes on" {
	learning_cluster
	cluster stop slurmctld
	printf '{"format":"hetero-history","version":1,"users":[{"ui' >damaged
	echo '{"format":"hetero-history","version":99}' >newer
	index=0
	for file in damaged newer; do
		install -m 600 "$file" "$HISTORY"
		cluster start slurmctld
		submit -J "after_$file" true
		await saved_is "after_$file:1"
		cmp "$file" "$HISTORY.aside.$((++index))"
		controller_log | grep "set aside as .*aside.$index: it is $file"
		await queue_is_empty
		cluster stop slurmctld
	done
}

@test "kill -9 loses no job that ended a period earlier" {
	learning_cluster
	for round in 1 2; do
		job=$(submit -J early true)
		await saved_is "early:$round"
		# Slurm too must know that it ended, or it would end again.
		await grep -q "JobId=$job .*done" "$HETERO_CLUSTER/log/slurmctld.log"
		await_saved_state
		# What a save that was cut short leaves behind.
		cluster kill slurmctld
		echo '{"format":"hetero-hi' >"$HISTORY.new"
		cluster start slurmctld
	done
	expect_estimate learned 0 20 -J early
	submit -J late true
	await saved_is "early:2 late:1"
	[ ! -e "$HISTORY.aside.1" ]
}

@test "Nextflow's names, Snakemake's comments and hints give the kind" {
	learning_cluster
	uuid=0b9f6a52-7c1e-4d0a-9a3b-5e2f8c7d1234
	submit -J 'nf-FASTQC (sample 1)' true
	submit -J 'nf-FASTQC_(sample_2)' true
	submit -J 'nf-FASTQC__sample_3_' true
	submit -J "$uuid" --comment=rule_sort_wildcards_A true
	submit -J smk-sort-sample=liver true
	submit -J "$uuid" --comment=rule_index true
	submit -J 'nf-FASTQC (3)' --comment=hetero:kind=mine true
	submit -J $'"<b>\e[1m' true
	await saved_is '"<b>?[1m:1 FASTQC:3 index:1 mine:1 sort:2'
	expect_estimate learned 0 20 -J 'nf-FASTQC (sample 9)'
}

check_names() {
	shetero check 2>&1 | grep "node $1 runs at"
}

@test "shetero check names a node that runs steady jobs 50% slower" {
	learning_cluster --node 'good1 CPUs=3' --node 'good2 CPUs=3' --node 'sick CPUs=6'
	# Jobs are long beside the launch of a dozen at once on a busy machine.
	for node in good1 good2 sick good1 good2 sick good1 good2 sick sick sick; do
		submit -J steady -w "$node" \
			'[ "$SLURMD_NODENAME" = sick ] && sleep 15 || sleep 10'
	done
	await saved_is steady:11
	await check_names sick
	run ! check_names 'good[12]'
}

@test "a job is kept off a class where it would hit its time limit" {
	learning_cluster --node slow --node 'fast Features=perf:100'
	for _ in 1 2 3; do submit -J big -w fast 'sleep 1'; done
	await saved_is big:3
	# The fast node is busy for 50 minutes, so waiting gains no time.
	blocker=$(submit -J blocker -w fast -t 60 --comment=hetero:est=3e5 'sleep 600')
	await_state "$blocker" RUNNING

	tight=$(submit_planned -J big -t 1 true)
	await field_has "$tight" system_comment do=limit
	roomy=$(submit -J big -t 600 false)
	await_state "$roomy" FAILED
	equal "$(field "$roomy" nodelist)" slow
	equal "$(field "$tight" state)" PENDING

	scancel "$blocker"
	await_state "$tight" COMPLETED
	equal "$(field "$tight" nodelist)" fast
}
