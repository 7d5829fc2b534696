#!/usr/bin/env bats
# A file system that hangs costs statistics, and nothing else.

load helpers
load scenes

# A cluster that is yet to start, whose controller obeys "hang".
hanging_cluster() {
	slow_and_fast --no-start --param hetero_mode=on,hetero_stats_period=1
	HISTORY=$HETERO_CLUSTER/state/hetero_history.json
	cc -shared -fPIC -o hang.so "$HETERO_ROOT/tests/fixtures/hang.c"
	export HETERO_CTLD_ENV="${HETERO_CTLD_ENV:-} HANG_LINK=$PWD/hung
		LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}$PWD/hang.so"
	HETERO_CTLD_ENV=$(xargs <<<"$HETERO_CTLD_ENV")
}

# hang PREFIX: of the paths in StateSaveLocation; until the link "hung" goes.
hang() {
	ln -s "$HETERO_CLUSTER/state/$1" hung
}

run_a_job() {
	await_state "$(submit -J "$1" 'sleep 1')" COMPLETED
}

@test "with the statistics hung, run times are saved and slurmctld stops" {
	hanging_cluster
	hang hetero/
	cluster start all
	run_a_job lesson
	await grep -qs lesson "$HISTORY"
	await log_has 'does not answer'
	cluster stop slurmctld
	equal "$(log_count 'does not answer')" 1
}

@test "with the statistics hung, hetero can be turned off and on" {
	hanging_cluster
	hang hetero/
	cluster start all
	job=$(submit -H true)
	decided "$job" held
	run_a_job lesson
	reconfigure s/hetero_mode=on/hetero_mode=off/
	await field_is "$job" system_comment '(null)'
	reconfigure s/hetero_mode=off/hetero_mode=on/
	decided "$job" held
}

@test "files that hang at start-up stop no steering, and are not overwritten" {
	hanging_cluster
	cp "$HETERO_ROOT/tests/fixtures/history-version-1.json" "$HISTORY"
	chmod 600 "$HISTORY"
	hang hetero_
	cluster start all
	decided "$(submit -H true)" held
	ran_on "$(submit true)" fast
	rm hung
	run_a_job lesson
	cluster stop slurmctld
	cmp "$HETERO_ROOT/tests/fixtures/history-version-1.json" "$HISTORY"
	equal "$(log_count 'hetero_history.json.*does not answer')" 1
}
