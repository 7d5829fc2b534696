#!/usr/bin/env bats
# shetero calibrate, on real daemons. The nodes share one machine, so commands
# that report a time stand in for different hardware.
# shellcheck disable=SC2016,SC2154 # expanded in jobs; bats sets $stderr

load helpers

# The seconds on n1 to n4: n1 and n2 are nearly alike.
TIMES='echo noise; case $SLURMD_NODENAME in n1) echo 8;; n2) echo 8.1;; n3) echo 3.2;; n4) echo 2;; esac'

four_nodes() {
	cluster_up --stock --node 'n1 Features=old' --node 'n2 Features=old' \
		--node 'n3 Features=perf:2,ib,watts:300' --node n4 "$@"
}

@test "the lines group like nodes, keep other features, and are valid slurm.conf" {
	four_nodes
	run -0 shetero calibrate --self-timed -r 2 sh -c "$TIMES"
	equal "$(grep ^NodeName <<<"$output")" \
		"NodeName=n[1-2] Features=old,perf:1  # spread 0.7%
NodeName=n3 Features=ib,watts:300,perf:2.5  # spread 0.0%
NodeName=n4 Features=perf:4  # spread 0.0%"
	# shellcheck disable=SC2046 # one word a key
	scontrol update $(grep -o '^NodeName=n4 [^ ]*' <<<"$output")
	run -0 shetero calibrate -w 'n[3-4]' --reference n3 -nP --self-timed sh -c "$TIMES"
	equal "$output" $'n3|3.200|0.0%|2|2\nn4|2.000|0.0%|3.2|4'
}

@test "the built-in benchmark runs on the chosen partition's nodes" {
	four_nodes --conf 'PartitionName=a Nodes=n[1-3] Default=YES' --conf 'PartitionName=b Nodes=n4'
	shetero calibrate -p b -r 2 --json >result
	jq -e '.targets | length == 1 and (.[0] | .name == "n4" and .factor == 1 and
		(.seconds | length == 2 and min > 0.01))' result
	equal "$(squeue -h -t all -o '%N %P %k')" "n4 b hetero:off"
}

@test "a command is timed by the clock" {
	four_nodes
	shetero calibrate -w n1,n4 -r 1 --json \
		sh -c '[ $SLURMD_NODENAME = n4 ] || sleep 2' >result
	jq -e '.targets | .[0].median_seconds >= 2 and .[0].factor == 1 and .[1].factor > 1.5' result
}

@test "each GPU type is measured on a GPU of that type" {
	cluster_up --stock --node 'g1 CPUs=2 Gres=gpu:k80:1,gpu:a100:1' --node 'g2 Gres=gpu:k80:1' --node n1
	run -0 shetero calibrate --gres --self-timed sh -c \
		'case $(scontrol -d show job $SLURM_JOB_ID | grep TresPerNode)/$CUDA_VISIBLE_DEVICES in
		*k80*/0) echo 9;; *a100*/1) echo 1.5;; esac'
	[[ $output == *SchedulerParameters=*hetero_gres=gpu:k80:1* ]]
	[[ $output == *SchedulerParameters=*hetero_gres=gpu:a100:6* ]]
}

@test "drained, busy and failing nodes are named, and the rest are reported" {
	four_nodes
	scontrol update NodeName=n1 State=DRAIN Reason=test
	await_state "$(submit -w n2 'sleep 600')" RUNNING
	run -1 --separate-stderr shetero calibrate --wait 8 -r 1 -nP -o Name,Factor \
		sh -c '[ $SLURMD_NODENAME = n4 ] || { echo no licence >&2; exit 3; }'
	equal "$output" "n4|1"
	[[ $stderr == *"n1 was not measured: node n1 is drained"* ]]
	[[ $stderr == *"n2 was not measured: "*busy* ]]
	[[ $stderr == *"n3 was not measured: "*"no licence"* ]]
	equal "$(squeue -h -t pending)" ""
}

@test "a wrong node, partition, reference or column costs no job" {
	four_nodes
	run -1 shetero calibrate -w n1,n9
	[[ $output == *'no partition has a node "n9"'* ]]
	run -1 shetero calibrate -p nowhere
	[[ $output == *"nothing to measure"* ]]
	run -1 shetero calibrate --reference n9
	run -1 shetero calibrate --gres true
	run ! shetero calibrate -o Nonsense
	equal "$(squeue -h -t all)" ""
}
