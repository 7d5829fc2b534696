#!/usr/bin/env bats
# The private cluster itself: where it listens, and what it leaves behind.

load helpers

SMALL=(--stock --node a --node b)

setup() {
	scratch=$(mktemp -d "${TMPDIR:-/tmp}/hetero-test.XXXXXX")
	chmod 1777 "$scratch"
	export HETERO_CLUSTER=$scratch/cluster
	# Every process that the cluster starts inherits this, however it detaches.
	mark=HETERO_TEST_MARK=$scratch
}

teardown() {
	[ ! -d "$HETERO_CLUSTER/run" ] || [ -O "$HETERO_CLUSTER" ] ||
		chown -R "$(id -u)" "$HETERO_CLUSTER"
	cluster_down
	rm -rf "$scratch"
}

# marked_up [OPTION]...: like cluster_up, but all that it starts has the mark.
marked_up() {
	env "$mark" "$HETERO_ROOT/contribs/cluster" up --owner $$ "${SMALL[@]}" "$@"
}

# inside COMMAND...: runs it as a user of the cluster.
inside() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	env "$mark" bash -c '. "$HETERO_CLUSTER/env" && cd "$HETERO_CLUSTER/work" &&
		exec "$@"' - "$@"
}

marked_processes() {
	grep -lszxF "$mark" /proc/[0-9]*/environ | cut -d/ -f3
}

nothing_is_left() {
	[ -z "$(marked_processes)" ] && [ ! -e "$HETERO_CLUSTER" ] &&
		[ -z "$(find "${TMPDIR:-/tmp}" -maxdepth 1 -lname "$HETERO_CLUSTER" \
			2>/dev/null)" ]
}

# Prints the local address of each listening or UDP socket of the cluster, in
# the kernel's notation.
open_addresses() {
	local pid
	for pid in $(marked_processes); do
		find "/proc/$pid/fd" -lname 'socket:*' -printf '%l\n' 2>/dev/null
	done | tr -dc '0-9\n' >"$scratch/sockets"
	cat /proc/net/{tcp,udp}{,6} 2>/dev/null | awk '
		NR == FNR { ours[$1]; next }
		$10 in ours && ($4 == "0A" || $4 == "07") { sub(/:.*/, "", $2); print $2 }
	' "$scratch/sockets" -
}

# Three daemons listen, and no socket is on an address other than 127.0.0.1.
assert_loopback_only() {
	run open_addresses
	[ "${#lines[@]}" -ge 3 ]
	equal "$(sort -u <<<"$output")" 0100007F
}

# Starts a job that leaves a process in a session of its own, deaf to SIGTERM.
start_detached_job() {
	inside sbatch -o /dev/null --wrap "
		(setsid sh -c 'trap \"\" TERM; echo \$\$ >detached; exec sleep 600' &)
		sleep 600"
	await test -s "$HETERO_CLUSTER/work/detached"
	marked_processes | grep -qx "$(<"$HETERO_CLUSTER/work/detached")"
}

@test "the daemons listen on loopback only" {
	marked_up
	equal "$(inside srun -N2 printenv SLURMD_NODENAME | sort | xargs)" "a b"
	assert_loopback_only
}

@test "they do so, too, where the host's name does not resolve to 127.0.0.1" {
	unshare --uts true 2>/dev/null || skip "no right to make a UTS namespace"
	# A numeric name resolves to itself, without a name server.
	# shellcheck disable=SC2016 # expanded by the inner shell
	env "$mark" unshare --uts bash -ec '
		echo 127.0.1.1 >/proc/sys/kernel/hostname
		"$HETERO_ROOT/contribs/cluster" up "$@"
		. "$HETERO_CLUSTER/env"
		srun -N2 true' - --owner $$ "${SMALL[@]}"
	assert_loopback_only
}

@test "an ordinary user can run a cluster" {
	user=$(id -un) as=()
	if [ "$user" = root ]; then
		# Slurm 26.05 refuses nobody as its SlurmUser.
		user=daemon as=(as_user daemon)
	fi
	# That user may not be able to read the project where it is.
	cp -r "$HETERO_ROOT/contribs" "$scratch"
	chmod -R a+rX "$scratch/contribs"
	cd "$scratch"
	# shellcheck disable=SC2016 # expanded by the inner shell
	"${as[@]}" env "$mark" bash -ec '
		contribs/cluster up --owner $$ "$@"
		. "$HETERO_CLUSTER/env"
		srun -N2 id -un >ran
		contribs/cluster down' - "${SMALL[@]}"
	equal "$(xargs <ran)" "$user $user"
	await nothing_is_left
}

@test "fake GPUs have types, and run out" {
	marked_up --node 'g CPUs=4 Gres=gpu:a100:2,gpu:v100:1' --node 'h Gres=gpu:t4:1'
	equal "$(inside srun --gres=gpu:t4:1 printenv SLURMD_NODENAME)" h
	equal "$(inside srun --gres=gpu:a100:2 printenv CUDA_VISIBLE_DEVICES)" 0,1
	run ! inside srun --gres=gpu:v100:2 true
	[[ $output == *"not available"* ]]
}

@test "down leaves nothing, not even a job that detached" {
	marked_up
	start_detached_job
	cluster down
	await nothing_is_left
}

@test "a cluster goes down when its owner is killed" {
	sleep 600 3>&- &
	owner=$!
	marked_up --owner "$owner"
	start_detached_job
	kill -KILL "$owner"
	await nothing_is_left
}

@test "Ctrl-C at any stage of up leaves nothing" {
	# A slurmd that never registers keeps "up" from finishing first.
	mkdir "$scratch/bin"
	printf '#!/bin/sh\nexec sleep 600\n' >"$scratch/bin/slurmd"
	chmod +x "$scratch/bin/slurmd"
	for stage in run/nodes run/ports log/munged.out log/slurmctld.out log/b.out; do
		# As from a terminal: a process group of its own, with SIGINT heeded.
		env --default-signal=INT "$mark" PATH="$scratch/bin:$PATH" \
			HETERO_SLURM_PREFIX= setsid "$HETERO_ROOT/contribs/cluster" up \
			"${SMALL[@]}" 3>&- &
		up=$!
		POLL_INTERVAL=0.002 await test -e "$HETERO_CLUSTER/$stage"
		kill -INT -- "-$up"
		wait "$up" && false
		await nothing_is_left
	done
}

@test "a controller that does not start is reported, and leaves nothing" {
	# slurmdbd's clients would trip over the key first.
	HETERO_SLURMDBD='' run ! marked_up --conf NoSuchKey=1
	[[ $output == *NoSuchKey*"slurmctld did not start"* ]]
	await nothing_is_left
}

@test "a directory with other files is neither used nor removed" {
	mkdir "$HETERO_CLUSTER"
	touch "$HETERO_CLUSTER/thesis"
	run ! marked_up
	[[ $output == *"is not empty"* ]]
	run ! cluster down
	equal "$(ls "$HETERO_CLUSTER")" thesis
}
