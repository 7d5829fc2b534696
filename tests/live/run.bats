#!/usr/bin/env bats
# shetero run and shetero split inside real allocations.
# shellcheck disable=SC2016 # the tasks expand their own variables

load helpers

four_nodes() {
	cluster_up --stock --node 'n1 Features=perf:1' --node 'n2 Features=perf:1' \
		--node 'n3 Features=perf:2' --node 'n4 Features=perf:4'
}

gpu_nodes() {
	cluster_up --stock --param hetero_gres=gpu:a100:4,bf_interval=1 \
		--node 'c1 CPUs=2 Features=perf:1' --node 'c2 CPUs=2 Features=perf:3' \
		--node 'g1 CPUs=4 Gres=gpu:a100:2' --node 'g2 CPUs=2 Gres=gpu:v100:1'
}

# repeat COUNT LINE
repeat() {
	for _ in $(seq "$1"); do printf '%s\n' "$2"; done
}

on_all() {
	salloc --quiet --no-kill -N4 --exclusive "$@"
}

has_lines() {
	[ -f "$2" ] && [ "$(wc -l <"$2")" -ge "$1" ]
}

no_step_runs() {
	[ "$(squeue -hs -o %j)" = batch ]
}

# Every task marks its start, waits for the file "go", and marks its end.
write_gated() {
	repeat "$1" 'echo $SLURMD_NODENAME $$ >>started; until [ -e go ]; do sleep 0.1; done; echo $SHETERO_TASK >>ended' >list
}

@test "each task runs once, and fast nodes take more" {
	four_nodes
	repeat 48 'sleep $((400 / SHETERO_FACTOR))e-3; echo $SHETERO_TASK >>ended' >list
	on_all shetero run --json list >report
	equal "$(sort -n ended)" "$(seq 48)"
	jq -e '.done == 48 and .nodes[3].tasks > 1.5 * .nodes[0].tasks and
		.efficiency > 0 and .equal_shares.efficiency < 0.9' report
}

@test "work moves off a node that is slower than its factor" {
	four_nodes
	repeat 60 '[ $SLURMD_NODENAME != n4 ] || sleep 1; sleep 0.1' >list
	on_all shetero run --method relation --json <list >report
	jq -e '.nodes[3].tasks < .nodes[0].tasks and
		.nodes[3].observed_factor < .nodes[0].observed_factor' report
}

@test "output stays whole and exact, and exit codes are each task's own" {
	four_nodes
	head -c 300000 /dev/urandom >bytes
	repeat 3 'cat bytes' >list
	on_all shetero run -Q list | cmp - <(cat bytes bytes bytes)

	printf '%s\n' 'echo "@end 0 0 0"; echo e >&2' 'exit 7' 'kill -9 $$' \
		'[ $SHETERO_ATTEMPT = 2 ]' 'echo s; exit 5 # hetero:step' >list
	run -1 on_all shetero run --retries 1 --output-dir out --log log list
	[[ $output == *"list:2: exit code 7 on n"*"2 done, 3 failed"* ]]
	equal "$(cat out/1.out out/1.err out/5.out)" $'@end 0 0 0\ne\ns'
	equal "$(jq -r 'select(.outcome | IN("done", "failed")) | "\(.line):\(.exit_code)"' log |
		sort | xargs)" "1:0 2:7 3:137 4:0 5:5"
}

@test "tasks are bound to CPUs of their own" {
	cpus=$(nproc)
	cluster_up --stock --node "n1 CPUs=$cpus"
	repeat $((3 * cpus)) 'c=$(awk "/Cpus_allowed_list/ { print \$2 }" /proc/self/status); mkdir $c && sleep 0.2 && rmdir $c && echo $c' >list
	salloc --quiet --exclusive shetero run -Q list >out
	equal "$(sort -u out | grep -cx '[0-9]*')" "$cpus"
}

@test "tasks get GPUs of their own, however the job asked for them" {
	gpu_nodes
	{
		repeat 8 'd=$SLURMD_NODENAME.$CUDA_VISIBLE_DEVICES; mkdir $d && sleep 0.2 && rmdir $d && echo $d # hetero:gpus=1'
		echo 'echo pair $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES $SHETERO_FACTOR # hetero:gpus=2'
		echo 'echo typed $SLURMD_NODENAME # hetero:gpus=v100:1'
		echo 'echo step $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES # hetero:step,gpus=a100:2'
		echo 'echo "none $SHETERO_CPUS [$CUDA_VISIBLE_DEVICES]" # hetero:cpus=4'
	} >list
	for request in --gpus=3 --gres=gpu:1; do
		salloc --quiet --exclusive -w g1,g2 $request shetero run -Q list >out
		equal "$(grep -v '^g2.0$' out | sort -u | paste -sd/)" \
			"g1.0/g1.1/none 4 []/pair g1 0,1 4/step g1 0,1/typed g2"
	done
	equal "$(on_all shetero run -Q <<<'echo $SLURMD_NODENAME # hetero:cpus=4')" g1
	run -1 on_all shetero run <<<'true # hetero:gpus=1'
	[[ $output == *"standard input:1: the task needs"*"1 gpu, which is more than the job asked for" ]]
}

@test "in a node of two GPU types, a task has its own GPU's factor" {
	cluster_up --stock --param hetero_gres=gpu:fast:4 --node 'a CPUs=4 Gres=gpu:slow:1,gpu:fast:3'
	say='echo $SHETERO_TASK $((CUDA_VISIBLE_DEVICES > 0)) $SHETERO_FACTOR # hetero:gpus'
	printf '%s\n' "$say=slow:1" "$say=1,size=100" >list
	salloc --quiet -c4 --gres=gpu:4 shetero run -Q list >out
	equal "$(sort out | paste -sd/)" "1 0 1/2 1 4"
}

@test "a heterogeneous job runs small tasks and real steps in both components" {
	gpu_nodes
	{
		repeat 40 'touch on.$SLURMD_NODENAME; until [ $(ls on.* | wc -l) = 4 ]; do sleep 0.1; done; echo small $SLURMD_NODENAME'
		echo 'echo rank $SLURM_PROCID $SLURMD_NODENAME $SLURM_STEP_NUM_TASKS # hetero:nodes=2,ntasks-per-node=2,gpus=1'
	} >list
	cat >job <<-'EOF'
		#!/bin/sh
		shetero run list >out &&
			shetero split --total 100 sh -c 'echo $SLURM_PROCID $SLURMD_NODENAME $SHETERO_FIRST $SHETERO_END "$0"' : >ranks
	EOF
	sbatch -o /dev/null -w c1,c2 -N2 --ntasks-per-node=2 --mem=100 : \
		-w g1,g2 -N2 --ntasks-per-node=1 -c2 --gres=gpu:1 job
	await queue_is_empty
	equal "$(sort -u out | paste -sd/)" \
		"rank 0 g1 4/rank 1 g1 4/rank 2 g2 4/rank 3 g2 4/small c1/small c2/small g1/small g2"
	equal "$(sort ranks | paste -sd/)" \
		"0 c1 0 8 :/1 c1 8 16 :/2 c2 16 41 :/3 c2 41 66 :/4 g1 66 83 :/5 g2 83 100 :"
}

@test "when a node dies its task moves, and every task is done once" {
	four_nodes
	write_gated 30
	on_all shetero run --node-timeout 8 --json list >report 2>errors &
	await has_lines 4 started
	cluster kill n3
	touch go
	wait $!
	equal "$(sort -n ended)" "$(seq 30)"
	jq -e '.done == 30 and .retries == 1 and [.nodes[].lost] == [false, false, true, false]' report
	grep -q 'going on without n3' errors
}

@test "what cannot move off a dead node is reported as failed" {
	four_nodes
	write_gated 8
	sed -i '1s/$/ # hetero:nodes=4/; 2s/$/ # hetero:nodes=4/' list
	on_all shetero run --node-timeout 8 --no-requeue --json list >report &
	await has_lines 4 started
	cluster kill n4
	await grep -q '"failed"' list.runlog
	touch go
	wait $! || status=$?
	equal "$status" 1
	jq -e '.done == 6 and .failed == 2 and .unfinished == 0' report
	equal "$(jq -r 'select(.outcome == "failed").line' list.runlog | sort | xargs)" "1 2"
}

@test "a worker that falls silent is given up" {
	four_nodes
	repeat 30 '[ $SLURMD_NODENAME != n2 ] || { kill -STOP $PPID; exec sleep 300; }; sleep 0.1; echo $SHETERO_TASK >>ended' >list
	run -0 on_all shetero run --node-timeout 5 list
	[[ $output == *"without n2: its worker does not answer"* ]]
	equal "$(sort -n ended)" "$(seq 30)"
}

@test "Ctrl-C leaves nothing running, and --resume does the rest" {
	four_nodes
	write_gated 20
	# The first six to start do not wait.
	sed -i 's/until/for n in 1 2 3 4 5 6; do mkdir $n 2>\/dev\/null \&\& break; done || &/; 20s/$/ # hetero:step/' list
	sbatch -N4 -o errors --wrap 'sh -c "echo \$\$ >pid; exec shetero run list"; echo $? >code
		until [ -e go ]; do sleep 0.1; done; shetero run --resume --json list >report'
	await has_lines 10 started
	kill -INT "$(cat pid)"
	await test -s code
	equal "$(cat code)" 130
	grep -q '6 done, 0 failed, 14 unfinished; --resume' errors
	await no_step_runs
	while read -r _ pid; do await test ! -d "/proc/$pid"; done <started
	touch go
	await queue_is_empty
	equal "$(sort -n ended)" "$(seq 20)"
	jq -e '.done == 14 and .done_earlier == 6' report

	run -1 on_all shetero run --log ended list
	[[ $output == *'ended is not a log of "shetero run"'* ]]
	equal "$(sort -n ended)" "$(seq 20)"
}

@test "split serves the example, and srun -m arbitrary" {
	four_nodes
	INTERVALS=8000 sbatch --ntasks=4 -o out "$HETERO_ROOT/etc/split-pi.sh"
	await queue_is_empty
	equal "$(cut -d: -f1 out | sort | paste -sd/)" \
		"n1 took 1000 intervals/n2 took 1000 intervals/n3 took 2000 intervals/n4 took 4000 intervals/pi = 3.141592655"
	on_all sh -c 'shetero split --hostfile 8 >hosts &&
		srun -n8 --overcommit -m arbitrary -w ./hosts printenv SLURMD_NODENAME' >out
	equal "$(sort out | xargs)" "n1 n2 n3 n3 n4 n4 n4 n4"
}

@test "split passes options on to srun" {
	four_nodes
	on_all shetero split --total 8 --srun "--label -J 'my step'" --srun=--output=out \
		sh -c 'echo $SHETERO_COUNT $(squeue -hs -o %j)'
	equal "$(sort out | paste -sd/)" "0: 1 my step/1: 1 my step/2: 2 my step/3: 4 my step"
}

@test "under an srun of several tasks, the work is done once" {
	four_nodes
	echo 'echo x >>count' >list
	run -1 on_all srun shetero run -Q list
	[[ $output == *"task 3 of an srun step would repeat"* ]]
	equal "$(cat count)" x
	run -1 on_all srun --overlap shetero split sh -c 'echo $SLURM_PROCID >>ranks'
	equal "$(sort ranks | xargs)" "0 1 2 3"
}

@test "a job that was submitted from inside another goes by its own request" {
	cluster_up --stock --param bf_interval=1 --conf SelectTypeParameters=CR_CPU_Memory \
		--node 'a CPUs=4 Gres=gpu:2' --node 'b CPUs=1'
	cat >child <<-'EOF'
		#!/bin/sh
		shetero split sh -c 'echo $SLURM_PROCID $SHETERO_SHARE $CUDA_VISIBLE_DEVICES' | sort
		echo 'echo step # hetero:step' | shetero run -Q
	EOF
	children='sbatch -o plain -wa -n2 --mem=200 child; sbatch -o gpus -n2 --gpus-per-task=1 --mem=200 child'
	for parent in '-c4 --mem-per-cpu=100 --gpus=2' '--gres=gpu:1 --cpus-per-gpu=3 --mem-per-gpu=900' '-wa : -wb'; do
		# shellcheck disable=SC2086 # several options
		sbatch -o /dev/null --wrap "$children" $parent
		await queue_is_empty
		equal "$(paste -sd/ plain)" "0 0.5/1 0.5/step"
		equal "$(paste -sd/ gpus)" "0 0.5 0/1 0.5 1/step"
		rm plain gpus
	done
}
