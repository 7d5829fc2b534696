# shellcheck shell=bash
# The fast clock of a private cluster: slurmctld alone runs under libfaketime,
# so that jobs of seconds meet backfill, limits and reservations, which count
# in minutes. contribs/cluster sets the variables.
# shellcheck disable=SC2154,SC2034

CLOCK_RATE=60
CLOCK_PARAMETERS=bf_interval=15,bf_resolution=15,bf_window=10080,bf_max_time=600

# The other daemons keep real time, so the controller must be patient with them.
clock_settings() {
	cat <<-EOF
		MessageTimeout=900
		TCPTimeout=120
		BatchStartTimeout=3000
		SlurmdTimeout=0
		OverTimeLimit=60
	EOF
}

faketime_library() {
	local library
	for library in /usr/lib{/*,64,}/{,lib}faketime/libfaketimeMT.so.1; do
		[ ! -f "$library" ] || { echo "$library"; return; }
	done
	die "the fast clock needs libfaketime: run contribs/bootstrap --tests"
}

# Prints how many seconds the controller's clock is ahead. All are counted from
# the cluster's start, so that a restart does not turn the clock back.
clock_lead() {
	echo $(((${EPOCHREALTIME/[.,]/} - HETERO_CLOCK_ORIGIN * 1000000) *
		(HETERO_CLOCK_RATE - 1) / 1000000))
}

# Adds the fast clock to the array $environment, after the libraries that it
# preloads: a sanitizer's must come first.
add_fast_clock() {
	local word preload=${LD_PRELOAD:-} library
	library=$(faketime_library)
	for word in "${environment[@]}"; do
		[[ $word != LD_PRELOAD=* ]] || preload=${word#*=}${LD_PRELOAD:+:$LD_PRELOAD}
	done
	# Without the "fix", a wait for a time on the monotonic clock never ends.
	environment=("FAKETIME=+$(clock_lead) x$HETERO_CLOCK_RATE"
		FAKETIME_FORCE_MONOTONIC_FIX=1 "${environment[@]}"
		"LD_PRELOAD=${preload:+$preload:}$library")
}

# libfaketime leaves these behind unless its process exits by itself.
remove_clock_files() {
	local pid
	[ -f "$dir/run/clocks" ] || return 0
	while read -r pid; do
		rm -f "/dev/shm/faketime_shm_$pid" "/dev/shm/sem.faketime_sem_$pid"
	done <"$dir/run/clocks"
}
