# shellcheck shell=bash
# What every script of the project needs: where things are, and how to fail.

HETERO_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
: "${HETERO_BUILD:=$HETERO_ROOT/build}"
export HETERO_ROOT HETERO_BUILD

# Debian keeps the daemons in sbin, which is not on a user's PATH.
PATH=$HETERO_BUILD:$PATH:/usr/sbin:/sbin
if [ -n "${HETERO_SLURM_PREFIX:-}" ]; then
	PATH=$HETERO_SLURM_PREFIX/bin:$HETERO_SLURM_PREFIX/sbin:$PATH
fi

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints the comment at the top of the calling script.
usage() {
	sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# poll SECONDS COMMAND...: retries the command until it succeeds.
poll() {
	local deadline=$((SECONDS + $1 + 1))
	shift
	until "$@"; do
		[ "$SECONDS" -lt "$deadline" ] || return 1
		sleep "${POLL_INTERVAL:-0.2}"
	done
}

cluster() {
	"$HETERO_ROOT/contribs/cluster" "$@"
}

queue_is_empty() {
	local jobs
	jobs=$(squeue -h -o %i) && [ -z "$jobs" ]
}

# Prints the installed release as MAJOR.MINOR.MICRO.
slurm_version() {
	slurmctld -V | awk '{ sub(/-.*/, "", $2); print $2 }'
}
