#!/usr/bin/env bats
# shetero plan against configuration files.
# shellcheck disable=SC2154 # run sets $stderr

load ../live/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	conf "NodeName=slow Features=perf:1" "NodeName=fast Features=perf:4"
	flow "a: {estimate: 40}" "b: {estimate: 80, parents: [a]}" "c: {estimate: 10, parents: [a]}"
}

teardown() {
	cd /
}

conf() {
	printf '%s\n' ClusterName=test SlurmctldHost=head GresTypes=gpu "$@" \
		"PartitionName=main Nodes=ALL Default=YES MaxTime=60" >slurm.conf
}

# Eight nodes of factors 1, 1, 1, 1, 2, 2, 4, 4, with idle power in percent.
reference_conf() {
	conf SchedulerParameters=hetero_cpu_steps=400:500:600:700:800:900:1000 \
		"NodeName=a[1-4] Features=perf:1,watts:100,idle_watts:$1" \
		"NodeName=b[1-2] Features=perf:2,watts:200,idle_watts:$((2 * $1))" \
		"NodeName=c[1-2] Features=perf:4,watts:400,idle_watts:$((4 * $1))"
}

flow() {
	{ echo "tasks:"; printf '  %s\n' "$@"; } >flow.yaml
}

plan() {
	shetero plan --conf slurm.conf "$@"
}

# ask FILTER [OPTION]...: about the plan of flow.yaml.
ask() {
	plan flow.yaml --json "${@:2}" | jq -c "$1"
}

@test "the JSON has the makespan, the measures and each task's place" {
	equal "$(ask '[.makespan, (.tasks[] | [.id, .node, .start, .end])]')" \
		'[30,["a","fast",0,10],["b","fast",10,30],["c","slow",10,20]]'
	equal "$(ask '[.lower_bound, .critical_path.tasks, .levels, .density, .paths]')" '[30,["a","b"],2,1,2]'
	for method in hcmms heft peft umda ga; do
		equal "$(ask '[.method, .makespan >= 30]' --method $method)" "[\"$method\",true]"
	done
}

@test "the text has a summary and a chart, and the table follows sacct" {
	run -0 plan flow.yaml
	[[ $output == *"30.00 s, 1.000 times the lower bound of 30.00 s"* ]]
	[[ $output == *"fast |a#####"*"|b#####"*"slow ....."*"|c====="* ]]
	[[ $output != *$'\e'* ]]
	equal "$(plan flow.yaml -nP -o task,node,end | paste -sd,)" "a|fast|10.00,b|fast|30.00,c|slow|20.00"
}

@test "tasks share a node's CPUs and memory" {
	conf "NodeName=one CPUs=4 RealMemory=1000"
	flow {a,b,c,d}": {estimate: 10, cpus: 2}"
	equal "$(ask '[.makespan, .allocation_quality]')" "[20,1]"
	flow {a,b,c,d}": {estimate: 10, memory: 600M}"
	equal "$(ask .makespan)" 40
}

@test "variants share the work between GPUs and CPUs" {
	conf SchedulerParameters=hetero_gres=gpu:a100:4 "NodeName=cpu CPUs=2" "NodeName=gpu Gres=gpu:a100:1"
	flow {a,b,c,d,e}": {variants: {c: {command: c, estimate: 30}, g: {command: g, estimate: 40, gpus: 1}}}"
	equal "$(ask '[.makespan, (.tasks | map("\(.variant) \(.node) \(.end)") | sort)]')" \
		'[30,["c cpu 30","c cpu 30","g gpu 10","g gpu 20","g gpu 30"]]'
}

@test "devices and partitions keep a task off the fast node" {
	conf "NodeName=slow Features=fpga" "NodeName=fast Features=perf:4" "PartitionName=old Nodes=slow"
	flow "a: {estimate: 8, devices: [fpga]}" "b: {estimate: 8, partition: old}" "c: {estimate: 8}"
	equal "$(ask '[.tasks[].node]')" '["slow","slow","fast"]'
	equal "$(ask .makespan --partition old)" 24
}

@test "a task that no node can run is named, with its line and the cause" {
	for case in "cpus: 3/has 3 CPUs" "gpus: 1/has 1 of gpu" "memory: 9G/has 9216 MB" \
		"devices: [fpga]/feature \"fpga\"" "partition: nowhere/no node in partition nowhere" \
		"time: 2h/more than MaxTime"; do
		flow "a: {estimate: 1}" "b: {estimate: 1, ${case%/*}}"
		run -1 plan flow.yaml
		[[ $output == *'flow.yaml:3: no node can run task "b": '*"${case#*/}"* ]]
	done
}

@test "a child follows its parent's output to its node, or else its switch" {
	conf "NodeName=n[1-4] Features=bw:1M" TopologyPlugin=topology/tree
	flow "a: {estimate: 10, output: 4M}" {b,c}": {estimate: 20, parents: [a]}"
	printf 'SwitchName=%s\n' "top Switches=s[1-4]" "s1 Nodes=n1" "s2 Nodes=n2" "s3 Nodes=n3" "s4 Nodes=n4" >topology.conf
	equal "$(ask '[.tasks[].start] | sort')" "[0,10,18]"
	printf 'SwitchName=%s\n' "top Switches=s[1-2]" "s1 Nodes=n[1,4]" "s2 Nodes=n[2-3]" >topology.conf
	equal "$(ask '[.tasks[] | [.node, .start]]' -m heft)" '[["n1",0],["n1",10],["n4",14]]'
}

@test "without prefetch, an input waits for the last parent" {
	conf "NodeName=x Features=x,bw:1M" "NodeName=y Features=y,bw:1M"
	flow "a: {estimate: 1, output: 4M, devices: [x]}" "b: {estimate: 20, devices: [y]}" \
		"c: {estimate: 1, parents: [a, b], devices: [y]}"
	equal "$(ask .makespan -m hcmms)" 21
	equal "$(ask .makespan -m hcmms --no-prefetch)" 25
}

@test "several files are a queue, each with its wait and makespan" {
	conf "NodeName=one"
	equal "$(ask '[.makespan, (.workflows[] | [.wait, .makespan]), .tasks[3].workflow]' flow.yaml)" \
		"[260,[0,130],[130,130],1]"
	[[ $(plan flow.yaml flow.yaml) =~ flow.yaml\ +3\ +130.00\ +130.00\ +260.00 ]]
}

@test "ids stay text in the pictures" {
	flow "'<b>&\"\\': {estimate: 40}" "next: {estimate: 4, parents: ['<b>&\"\\']}"
	plan flow.yaml --svg plan.svg --dot plan.dot >/dev/null
	equal "$(grep -c '<rect class="task' plan.svg)" 2
	grep -qF '<title>&#60;b&#62;&#38;&#34;\: fast, 0.00 to 10.00 s' plan.svg
	grep -qF 't0 [label="&#60;b&#62;&#38;&#34;\\\nfast' plan.dot
	grep -qF 't0 -> t1;' plan.dot
	equal "$(plan flow.yaml --dot -)" "$(cat plan.dot)"
	run -1 plan flow.yaml --svg /dev/full
	[[ $output == *"cannot write /dev/full"* ]]
}

@test "a deadline sets CPU and GPU frequencies, and says that energy is modelled" {
	conf SchedulerParameters=hetero_cpu_steps=1000:2000,hetero_gpu_steps=300:600:1200 \
		"NodeName=cpu Features=watts:100" "NodeName=gpu Gres=gpu:1 Features=watts:400"
	flow "a: {estimate: 30}" "b: {estimate: 10, gpus: 1}"
	equal "$(ask '[.tasks[0].cpu_mhz, .tasks[1].gpu_mhz, (.deadline | .modelled_joules, .fastest_plan.modelled_joules)]' \
		--deadline 1m --spread 0)" "[1000,300,1000,7000]"
	equal "$(ask '.tasks[0].cpu_mhz' --deadline 1m)" 2000
	equal "$(ask '.tasks[0].cpu_mhz' --deadline 2x --spread 0 --margin 0.1)" 2000
	[[ $(plan flow.yaml --deadline 60) == *"(modelled, not metered)"* ]]
}

@test "a slowed task says when it would catch up" {
	conf SchedulerParameters=hetero_cpu_steps=1000:2000 "NodeName=cpu Features=watts:100"
	flow "a: {estimate: 10}"
	equal "$(ask '.tasks[0] | [.cpu_mhz, (.catch_up[] | .mhz, (.after | round))]' --deadline 100)" "[1000,2000,53]"
	equal "$(ask '.tasks[0] | [.cpu_mhz, .catch_up]' --deadline 100 --no-catch-up)" "[1000,null]"
}

@test "a deadline that is too close is refused, and gaps in the model are told" {
	run -1 plan flow.yaml --deadline 29
	[[ $output == *"the shortest plan found takes 30 s"* ]]
	run -0 --separate-stderr plan flow.yaml --deadline 31
	[[ $stderr == *"not slowed"*"no watts: feature"*"even the fastest plan has a risk"* ]]
	flow "a: {command: x, options: -N2}"
	run -0 --separate-stderr plan flow.yaml
	[[ $stderr == *'flow.yaml:2: task "a" has no estimate'*"needs 2 nodes"* ]]
}

@test "mistaken options are usage errors" {
	for options in "-m quick" "--deadline soon" "--deadline 0x" "--risk 0.5" "--json --dot -" "--seed -1"; do
		# shellcheck disable=SC2086
		run -2 plan flow.yaml $options
	done
	run -2 plan
}

@test "on the reference workflows, best is within 0.99 of HEFT" {
	need_data
	reference_conf 0
	for file in "$DATA"/dax/{Montage_25,{CyberShake,Sipht,Inspiral}_30,Epigenomics_24}.xml "$DATA"/dax/*_100.xml*; do
		for method in best heft; do
			plan "$file" --json -m $method --time-limit 600
		done | jq -s '.[0].makespan / .[1].makespan'
	done >ratios
	jq -es 'length == 10 and max <= 1 and add / length <= 0.99' ratios
}

@test "Sipht saves 40% at a third of the failure overhead, and idle power never makes it worse" {
	need_data
	reference_conf 0
	for option in --overhead=0.333 --risk=1; do
		plan "$DATA/dax/Sipht_30.xml" --json --deadline 1.5x "$option" --time-limit 600
	done | jq -es 'map(.deadline) | .[0].modelled_joules <= 0.6 * .[0].fastest_plan.modelled_joules and
		.[0].failure_overhead_joules <= .[1].failure_overhead_joules / 3'
	reference_conf 30
	plan "$DATA/dax/CyberShake_30.xml" --json --deadline 1.5x --spread 0 |
		jq -e '.deadline | .modelled_joules < .fastest_plan.modelled_joules'
}
