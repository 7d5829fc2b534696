#!/usr/bin/env bats
# shetero check against a running controller.

load helpers

NODES=(--node 'slow Features=perf:1' --node 'fast Features=perf:4')

# topics LEVEL: of the findings in $output.
topics() {
	jq -r --arg level "$1" \
		'[.findings[] | select(.level == $level).topic] | unique | join(" ")' <<<"$output"
}

restart_controller() {
	cluster stop slurmctld
	cluster start slurmctld
}

# Makes a wrapper look as if it had been built for Slurm 21.08.
backdate() {
	perl -0777 -pi -e '
		@release = /hetero built for Slurm (\d+)\.(\d+)\.(\d+)/ or die;
		($own, $old) = (pack("C4", reverse(@release), 0), pack("C4", $3, 8, 21, 0));
		s/\Q$own/$old/g;
		s/(hetero built for Slurm )\d+\.\d+/${1}21.08/g' "$1"
}

outdated_cluster_up() {
	cluster_up "${NODES[@]}" --no-start
	backdate "$HETERO_CLUSTER/plugins/select_cons_tres.so"
	backdate "$HETERO_CLUSTER/plugins/sched_backfill.so"
	cluster start all
}

@test "check finds the plugin in every mode, and leaves no job" {
	cluster_up "${NODES[@]}"
	SBATCH_WAIT=1 SQUEUE_USERS=nobody run -0 shetero check --strict
	[[ $output == *"is loaded"*"mode on"*"perf:4"*"perf:1"*"H = 4"*"No problems"* ]]
	queue_is_empty
	for mode in observe off; do
		reconfigure "s/^SchedulerParameters=.*/SchedulerParameters=hetero_mode=$mode/"
		run -0 shetero check --json
		equal "$(jq -c '[.loaded, .mode, .classes[0].nodes]' <<<"$output")" \
			"[true,\"$mode\",[\"fast\"]]"
	done
}

@test "mistakes fail the check, and Weight only under --strict" {
	cluster_up --node 'slow Features=perf:1' --node 'fast Features=perf:4 Weight=5' \
		--node 'gpu Features=perf:8 Weight=9 Gres=gpu:a100:1'
	run -0 shetero check --no-probe
	[[ $output == *"warning: "*"fast (perf:4, Weight=5)"*"remark: "*"gpu (perf:8"* ]]
	equal "$(squeue -h -t all)" ""
	run -1 shetero check --no-probe --strict

	reconfigure 's/^SchedulerParameters=/&hetero_mdoe=on,hetero_gres=gpu:h100:2,hetero_partitions=main:pilot,/'
	scontrol update NodeName=slow AvailableFeatures=perf:fast ActiveFeatures=perf:fast
	run -1 shetero check --no-probe
	for word in hetero_mdoe gpu:h100 pilot perf:fast; do
		grep "^error: .*$word" <<<"$output"
	done
}

@test "check tells a missing plugin, a wrong order and a missed restart apart" {
	cluster_up --stock "${NODES[@]}"
	run -1 shetero check --json --timeout 0
	equal "$(topics error)" "missing probe"
	equal "$(jq .loaded <<<"$output")" false

	ours=$HETERO_CLUSTER/plugins
	stock=$(sed -n 's/^PluginDir=//p' "$SLURM_CONF")
	cp "$HETERO_BUILD"/plugins/*.so "$ours"
	sed -i "s|^PluginDir=.*|PluginDir=$stock:$ours|" "$SLURM_CONF"
	restart_controller
	run -1 shetero check --json --timeout 1
	equal "$(topics error)" "order probe"

	rm "$ours"/*.so
	sed -i "s|^PluginDir=.*|PluginDir=$ours:$stock|" "$SLURM_CONF"
	restart_controller
	run -1 shetero check --json --timeout 1
	equal "$(topics error)" "missing probe"
	cp "$HETERO_BUILD"/plugins/*.so "$ours"
	run -1 shetero check --json --timeout 1
	equal "$(topics error)" "probe restart"
	restart_controller
	run -0 shetero check
	queue_is_empty
}

@test "check names the type that leaves one wrapper alone" {
	cluster_up "${NODES[@]}" --conf SchedulerType=sched/builtin
	run -1 shetero check --timeout 1
	[[ $output == *"error: SchedulerType is sched/builtin"* ]]
}

@test "wrappers for another release leave a stock cluster, and check says why" {
	outdated_cluster_up
	submit true
	await_state 1 COMPLETED
	equal "$(field 1 system_comment)" "(null)"
	run -1 shetero check --json --timeout 1
	equal "$(topics error)" "probe release"
	[[ $output == *"built for Slurm 21.08."* ]]
}

@test "wrappers for another release add nothing to what sbatch prints" {
	outdated_cluster_up
	run -0 sbatch -o /dev/null --wrap true
	equal "$output" "Submitted batch job 1"
}

@test "the probe takes a partition, and is cancelled on a signal" {
	cluster_up --stock "${NODES[@]}" --conf 'PartitionName=only Nodes=ALL'
	run -1 shetero check
	[[ $output == *"not known"*"cannot ask the plugin"* ]]
	for signal in INT TERM; do
		env --default-signal=INT shetero check -p only --timeout 600 3>&- &
		pid=$!
		await eval '! queue_is_empty'
		kill "-$signal" "$pid"
		code=0
		wait "$pid" || code=$?
		equal "$code" $((128 + $(kill -l "$signal")))
		queue_is_empty
	done
}

@test "an ordinary user can check, under PrivateData and without the files" {
	need_root
	cluster_up "${NODES[@]}" --conf PrivateData=jobs
	cp "$HETERO_BUILD/shetero" .
	chmod 700 "$HETERO_CLUSTER"/{state,log}
	chmod 600 "$HETERO_CLUSTER"/plugins/*.so
	run -0 as_user nobody ./shetero check --strict
	[[ $output == *"is loaded"* ]]
	run -0 as_user nobody ./shetero check --no-probe --json
	equal "$(topics remark)" unreadable
	queue_is_empty
}
