#!/usr/bin/env bats
# shetero split without a cluster.

load ../live/helpers

teardown() { :; } # There is no cluster to take down.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	unset SLURM_JOB_ID
	export SLURM_CONF=$PWD/none.conf
}

# refused TEXT ARGUMENT...
refused() {
	run ! shetero split "${@:2}"
	[[ $output == *"$1"* ]] || { echo "got: $output"; return 1; }
}

@test "shares and ranges follow the speeds" {
	equal "$(shetero split --perf '1*2,big=4' --total 600 -nP | xargs)" \
		"0|-|1|0.166667|0|100 1|-|1|0.166667|100|100 2|big|4|0.666667|200|400"
	equal "$(shetero split --perf 1,3 --json | jq -c '[.nodes[].share]')" "[0.25,0.75]"
}

@test "the assignment is in input order, however the file was saved" {
	printf '\xef\xbb\xbf# sizes\r\n1\r\n\r\n 8 \r\n"2e0"' >sizes
	for method in performance relation; do
		shetero split --perf 1,2,8 --sizes sizes --method $method --json >out
		equal "$(jq -c '[.assignment, .makespan, .efficiency]' out)" "[[0,2,1],1,1]"
		equal "$(jq .equal_shares.makespan out)" 4
	done
}

@test "both methods reach 99.9% on every kernel, on 6 and on 8 nodes" {
	need_data
	awk 'BEGIN { for (i = 0; i < 20000; i++) print 5 + 95 * rand() }' >sizes
	while IFS=, read -r _ _ _ _ small large _; do
		for perf in "$small*3,$large*3" "$small*3,$large*3,1*2"; do
			for method in performance relation; do
				shetero split --perf "$perf" --sizes sizes --method $method --json |
					jq .efficiency
			done
		done
	done < <(tail -n +2 "$DATA/node-factors.csv") >efficiencies
	equal "$(awk '$1 >= 0.999' efficiencies | wc -l)" 56
}

@test "the relation weights and the frequency steps come from slurm.conf" {
	echo 10 >sizes
	node() { shetero split --perf 1,2 --sizes sizes --method relation --no-refine -nPo Index "$@"; }
	equal "$(node)" 1
	printf '%s\n' 'NodeName=n1' \
		'SchedulerParameters=hetero_capacity=9,hetero_cpu_steps=1000:2000,hetero_gpu_steps=700:1400' \
		>"$SLURM_CONF"
	equal "$(node)" 0
	equal "$(node --param hetero_capacity=0)" 1
	run -0 shetero split --perf 1,4 --total 100 --deadline 40 --watts 100,300
	[[ $output == *"modelled, not metered"*"--cpu-freq=1000000 --gpu-freq=700" ]]
}

@test "a deadline trades time for modelled energy" {
	shetero split --perf 1,1 --total 90 --deadline 100 --watts 100,400 --json >out
	jq -e '.seconds <= 100.000001 and (.cpu.share - 2 / 3 | fabs) < 0.002 and
		.modelled_joules < .fastest.modelled_joules / 5' out
	refused "at top speed the work takes 45 s" --perf 1,1 --total 90 --deadline 44 --watts 1,1
}

@test "a host file repeats the fast nodes" {
	equal "$(shetero split --perf a=1,b=3 --hostfile 4 | xargs)" "a b b b"
	refused "needs names" --perf 1,3 --hostfile 4
}

@test "mistakes are named" {
	printf '1\n2,5\n' >sizes
	refused 'sizes:2: expected one size' --perf 1 --sizes sizes
	refused 'standard input:1: expected one size' --perf 1 --sizes - <<<-1
	refused 'cannot read missing' --perf 1 --sizes missing
	refused 'not "0"' --perf 1,0
	refused 'at most 10000000 speeds' --perf '1*10000001'
	refused 'not inside a Slurm allocation' --total 5
	refused 'only one of' --perf 1 --sizes sizes --hostfile 2
	refused 'cannot be above' --perf 1,1 --total 1 --deadline 1 --watts 1,1 --idle-watts 2,0
	seq 30000 >sizes
	refused "relation-aware method's limit" --perf '1*100000,2*100000' --sizes sizes --method relation
}

@test "--srun is for a program, and may not change the ranks" {
	refused '--srun needs a program' --perf 1 --srun -l
	refused '--srun: ' --srun "-J 'open" true
	for option in -n2 --ntasks=2 --nodelist=a --export=NONE :; do
		refused "--srun cannot take \"$option\"" --srun "-l $option" true
	done
}
