# shellcheck shell=bash
# The Debian packages that each activity needs, and their installation.
# shellcheck disable=SC2034 # the lists are for the scripts that source this

BUILD_PACKAGES=(gcc libc6-dev make autoconf automake pkg-config dpkg-dev xz-utils
	libjson-c-dev libexpat1-dev libyaml-dev zlib1g-dev uthash-dev
	libcmocka-dev munge tini procps libnss-wrapper jq)
SLURM_PACKAGES=(slurmctld slurmd slurm-client)
TEST_PACKAGES=(bats parallel curl faketime snakemake prometheus
	prometheus-node-exporter slurmdbd mariadb-server python3)
LINT_PACKAGES=(clang-format clang-tidy cppcheck shellcheck flake8 mypy git)

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "run this as root, then try again: $*"
	fi
}

# The project starts private copies of the daemons. Unless the system has a
# policy of its own, keep apt from starting the packaged ones.
apt_install_quietly() {
	local policy=/usr/sbin/policy-rc.d
	# shellcheck disable=SC2016 # expanded by the inner shell
	as_root sh -ec '
		policy=$1; shift
		if [ ! -e "$policy" ]; then
			trap "rm -f $policy" EXIT
			trap "exit 130" INT TERM
			printf "#!/bin/sh\nexit 101\n" >"$policy"
			chmod 755 "$policy"
		fi
		export DEBIAN_FRONTEND=noninteractive
		apt-get -qq update
		apt-get -qq -o DPkg::Lock::Timeout=300 install -y \
			--no-install-recommends "$@" >/dev/null' sh "$policy" "$@"
}

install_missing() {
	local package missing=()
	if ! command -v dpkg-query >/dev/null; then
		say "not a Debian system: make sure of the equivalents of $*"
		return
	fi
	for package; do
		[ "$(dpkg-query -Wf '${db:Status-Status}' "$package" \
			2>/dev/null)" = installed ] || missing+=("$package")
	done
	[ "${#missing[@]}" != 0 ] || return 0
	say "installing ${missing[*]}"
	apt_install_quietly "${missing[@]}"
}
