#!/usr/bin/env bats
# Plain srun steps, placed through "shetero steps" or the site's cli_filter.lua.
# shellcheck disable=SC2016 # the jobs expand their own variables

load helpers

nodes_up() {
	[[ $* == *--node* ]] || set -- --node 'a Features=perf:1' \
		--node 'b Features=perf:2' --node 'c Features=perf:4' "$@"
	cluster_up --stock "$@"
	export TMPDIR=$HETERO_CLUSTER/work
}

filter_up() {
	nodes_up "$@"
	cp "$HETERO_ROOT/contribs/steps/cli_filter.lua" "$HETERO_CLUSTER"
	echo CliFilterPlugins=lua >>"$SLURM_CONF"
}

# job [SBATCH OPTION]... <SCRIPT: runs it on three nodes, and prints its output
# on one line. It has three ways to run a step. "where" prints its nodes.
# "named" prints the nodes that srun was given, or "-". "hold NAME" starts one
# that writes its node to NAME, and lasts until the file NAME.end or end exists.
job() {
	cat - <(echo 'touch end; wait') >body
	cat >script <<-'EOF'
		#!/bin/bash
		where() { srun -Q "$@" printenv SLURMD_NODENAME | sort -u | paste -sd+; }
		named() {
			srun -v "$@" true 2>said || cat said
			awk '$2 == "nodelist" { list = $4 } END { print list ? list : "-" }' said
		}
		hold() {
			srun -Q "${@:2}" sh -c 'echo $SLURMD_NODENAME >$0
				until [ -e $0.end ] || [ -e end ]; do sleep 0.1; done' "$1" &
		}
		started() { for name; do until [ -s "$name" ]; do sleep 0.1; done; done; }
		. ./body
	EOF
	rm -f end
	await_state "$(sbatch --parsable -N3 -o out -e errors "$@" script)" COMPLETED >&2
	cat errors >&2
	xargs <out
}

@test "steps in sequence go to the fastest nodes, once the script asks" {
	nodes_up
	equal "$(job <<-'EOF'
		named -N1 -n1
		eval "$(shetero steps)"
		where -N1 -n1; where -n1; where --nodes 1 --exclusive -J name; where -N2
		echo SLURMD_NODENAME | xargs srun -N1 printenv
		SHETERO_STEPS=off named -N1
	EOF
	)" "- c c c b+c c -"
}

@test "the site's filter does the same, also beside the user's line" {
	filter_up
	equal "$(job <<-'EOF'
		where -N1 -n1; where -n1; where -N2; where -N1 -w b; named
		SHETERO_STEPS=off named -N1
		eval "$(shetero steps)"
		named -N1
	EOF
	)" "c c b+c b - - c"
	equal "$(salloc -Q -N3 srun -N1 printenv SLURMD_NODENAME)" c
}

@test "outside an allocation nothing is asked or changed" {
	filter_up
	printf '#!/bin/sh\ntouch asked\n' >spy
	chmod +x spy
	eval "$(shetero steps)"
	equal "$(SHETERO_PROGRAM=./spy srun -N1 printenv SLURMD_NODENAME)" a
	[ ! -e asked ]
}

@test "a step that names nodes, spans the job or is not understood is left alone" {
	nodes_up
	echo b >hosts
	equal "$(job <<-'EOF'
		eval "$(shetero steps)"
		where -N1 -w b; where -N1 --nodel=a; where -N1 -F ./hosts; SLURM_HOSTFILE=./hosts where -n1
		named -N1 -x c; named -N1 -r 1; named; named -N3; named -N1 --overlap; named -N1-2 -n2
		named -N1 true : -N1; named -N1
	EOF
	)" "b a b b - - - - - - - c"
}

@test "a heterogeneous job is left alone" {
	filter_up --param bf_interval=1
	sbatch -W -o out -N2 -w a,b : -w c --wrap 'srun -N1 printenv SLURMD_NODENAME'
	equal "$(cat out)" a
}

@test "steps that start together take the fastest nodes, one each" {
	nodes_up
	equal "$(job <<-'EOF'
		eval "$(shetero steps)"
		hold one -N1; hold two -N1
		started one two; sort one two
	EOF
	)" "b c"
}

@test "a step never waits for a fast node while another is free" {
	nodes_up
	equal "$(job <<-'EOF'
		hold unseen -N1 -w c; started unseen
		eval "$(shetero steps)"
		where -N1
		hold named -N1 -w b; started named
		where -N1
		hold last -N1; started last
		hold queued -N1
		until scontrol show step "$SLURM_JOB_ID" | grep -q PENDING; do sleep 0.1; done
		touch last.end; started queued; cat queued
	EOF
	)" "b a a"
}

@test "of a crowd of steps, none is bound to a node that another took" {
	filter_up
	# Whichever step gets c keeps it, so one that waited for c would hang.
	equal "$(job <<-'EOF'
		for n in $(seq 12); do
			srun -Q -N1 sh -c 'echo $SLURMD_NODENAME >>ran
				while [ $SLURMD_NODENAME = c ] && [ $(wc -l <ran) != 12 ]; do sleep 0.1; done' &
		done
		wait; grep -c c ran
	EOF
	)" 1
}

@test "steps share a fast node as far as its CPUs and memory go" {
	nodes_up --conf SelectTypeParameters=CR_CPU_Memory --node 'a CPUs=4 Features=perf:1' \
		--node 'b CPUs=4 Features=perf:2' --node 'c CPUs=3 Features=perf:4'
	equal "$(job --exclusive --mem-per-cpu=200 <<-'EOF'
		eval "$(shetero steps)"
		where -n1 -c4; where -n1 --mem=700
		hold one -n1 -c1; hold two -n1 --exact; started one two; cat one two
		where -n1 -c1; where -n1 -c2; where -n1 -c1 --mem=300; where -n1
		touch one.end two.end; wait
		hold whole -n1 --mem=100; started whole; cat whole
		where -n1 -c1
	EOF
	)" "b b c c c b b b c b"
}

@test "the job's CPUs and GPUs for each task do not keep a step from being placed" {
	nodes_up --param hetero_gres=gpu:a100:4 --node 'a CPUs=2 Gres=gpu:v100:1' \
		--node 'b CPUs=2 Gres=gpu:a100:1' --node 'c CPUs=2 Gres=gpu:v100:1'
	equal "$(job -n3 -c2 --gpus-per-task=1 <<-'EOF'
		eval "$(shetero steps)"
		named -n1; named -N1 -n1
	EOF
	)" "b b"
}

@test "a step with GPUs goes by their factors, and one without by the CPUs'" {
	nodes_up --param hetero_gres=gpu:a100:4 --node 'a CPUs=2 Gres=gpu:v100:1' \
		--node 'b CPUs=2 Gres=gpu:a100:1' --node 'c CPUs=2 Gres=gpu:v100:1 Features=perf:2'
	equal "$(job --exclusive --gres=gpu:1 <<-'EOF'
		eval "$(shetero steps)"
		where -n1; where -n1 --gres=gpu:1; where -n1 --gres=none
		hold one -n1 -c1; started one; where -n1 -c1
	EOF
	)" "b b c a"
}

@test "a node that the job has lost is not named" {
	nodes_up
	equal "$(job --no-kill <<-'EOF'
		eval "$(shetero steps)"
		where -N1
		scontrol update NodeName=c State=DOWN Reason=test
		named -N1
	EOF
	)" "c -"
}

@test "a shetero that is missing, crashes, hangs or babbles stops nothing" {
	filter_up
	printf '#!/bin/sh\necho c; kill -SEGV $$\n' >crashes
	printf '#!/bin/sh\ntrap "" TERM; sleep 1000\n' >hangs
	printf '#!/bin/sh\necho "no such command"; echo oops >&2\n' >babbles
	chmod +x crashes hangs babbles
	equal "$(job <<-'EOF'
		eval "$(shetero steps)"
		for name in missing crashes hangs babbles; do SHETERO_PROGRAM=./$name named -N1; done
		SHETERO_PROGRAM=./babbles srun -N1 true
	EOF
	)" "- - - -"
	[ ! -s errors ]
}

@test "a step keeps its arguments, input, variables, process id and exit code" {
	filter_up
	equal "$(job <<-'EOF'
		greet() { echo hello; }
		export -f greet
		export nodes=mine IFS SHELLOPTS
		variables() { srun -N1 -wc env | grep -v '^SLURM\|^_=' | sort; }
		variables >before
		eval "$(shetero steps)"
		variables | grep -v ^SHETERO_PROGRAM= | diff before -
		echo input | srun -N1 -J '$(touch run)' bash -c 'greet; cat; echo "$SLURMD_NODENAME$0$1"; exit 7' '*' ';'
		echo $?
		hold one -N1; started one
		scontrol show step "$SLURM_JOB_ID" | grep -c "Pid=.*:$!\$"
	EOF
	)" "hello input c*; 7 1"
	[ ! -e run ]
}

@test "the steps' file is private, and a damaged one starts afresh" {
	nodes_up
	equal "$(job <<-'EOF'
		eval "$(shetero steps)"
		own=$TMPDIR/shetero-steps-$UID
		mkdir -m 777 "$own"; named -N1; ls "$own"; rmdir "$own"
		mkdir -m 700 elsewhere; ln -s elsewhere "$own"; named -N1; ls elsewhere; rm "$own"
		mkdir -m 700 "$own"; touch -d '2 days ago' "$own/old"
		where -N1; stat -c %a "$own"/*; jq .version "$own"/*
		truncate -s 20 "$own"/*; where -N1
	EOF
	)" "- - c 600 1 c"
}

@test "each task of an array goes by its own nodes and steps" {
	nodes_up --node 'a CPUs=2 Features=perf:1' --node 'b CPUs=2 Features=perf:4'
	array=$(submit --hold -N2 --array=1-2 'eval "$(shetero steps)"
		srun -N1 sh -c "printenv SLURMD_NODENAME >>ran; until [ -e end ]; do sleep 0.1; done"')
	scontrol release "${array}_1"
	await test -s ran
	scontrol release "${array}_2"
	await awk 'END { exit NR != 2 }' ran
	equal "$(xargs <ran)" "b b"
}

@test "an installed shetero finds its srun" {
	nodes_up
	make -s -C "$HETERO_BUILD" install-binPROGRAMS install-dist_stepsSCRIPTS \
		install-dist_stepsDATA DESTDIR="$PWD/in here" prefix=/usr
	equal "$(job <<-'EOF'
		eval "$(./in*/usr/bin/shetero steps)"
		where -N1; ls "${PATH%%:*}"
	EOF
	)" "c cli_filter.lua srun"
}
