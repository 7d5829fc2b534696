#!/usr/bin/env bats
# shetero stats on stored files. The fixture has seven jobs and two workflows:
# an hour in observe mode (in jobs.jsonl.1), and then an hour with hetero on.

load ../live/helpers

setup() {
	export TZ=UTC
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$HETERO_ROOT/tests/fixtures/statistics-version-1" hetero
}

stats() {
	shetero stats --dir hetero "$@"
}

# figures FILTER [OPTION]...
figures() {
	stats --json "${@:2}" | jq -c "$1"
}

@test "version 1 totals show as a table and as JSON" {
	equal "$(figures '[.jobs, .wait_seconds.mean, .workflows]')" '[7,110,2]'
	run -0 stats
	equal "${lines[0]}" "Jobs that ended from 2026-01-01T00:00:00 until 2026-01-01T02:00:00"
	[[ ${lines[2]} =~ ^all\ +all\ +7\ +1.8\ min\ +30\ s\  ]]
	equal "$(stats -nP -o name,jobs,wait --by mode | xargs)" \
		'all|7|110 observe|3|200 on|4|20'
}

@test "--long sets observe mode beside on" {
	run -0 stats --long -P
	equal "${lines[0]}" 'Figure|all|observe|on'
	[[ $output == *'Makespan, mean|790|1300|280'* ]]
	[[ $output == *'Decision: wait|2|0|2'* ]]
}

# The fixture is of a release whose histogram had fewer buckets.
@test "the records, rotated ones too, add up to the totals" {
	same='[., .classes[], .partitions.main, .modes[]] | map({jobs, states,
		wait_seconds, blocked_seconds, bounded_slowdown, placements,
		prediction_error, balance_efficiency, modelled_energy_joules,
		workflows, scheduling_efficiency} | del(.wait_seconds.histogram))'
	equal "$(figures "$same" -S 2025-01-01)" "$(figures "$same")"
}

@test "filters choose by time, user, partition and mode" {
	count='[.jobs, .workflows, .wait_seconds.mean]'
	equal "$(figures "$count" -S 2026-01-01T01:00)" '[4,1,20]'
	equal "$(figures "$count" -E 2026-01-01T01:00)" '[3,1,200]'
	equal "$(TZ=EET-2 figures "$count" -E '2026-01-01 03:00')" '[3,1,200]'
	equal "$(figures "$count" -S @1767226300 -E @1767227000)" '[1,0,100]'
	equal "$(figures "$count" -u root)" '[4,2,110]'
	equal "$(figures "$count" -u 54321,root -r fast)" '[2,0,200]'
	equal "$(figures "$count" -u 54321 --mode ON)" '[2,0,20]'
	equal "$(figures "$count" -r nowhere)" '[0,0,null]'
	equal "$(stats -nP -o name,jobs --by user | xargs)" 'all|7 54321|3 root|4'
}

@test "relative times count from now" {
	at() {
		faketime '2026-01-01 02:00:00' shetero stats --dir hetero --json "$@" | jq .jobs
	}
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0
	equal "$(at -S now-1hour)" 4
	equal "$(at -S today -E now-60minutes)" 3
	equal "$(at -S 01:10)" 1
}

@test "filtered utilisation counts only the time inside the window" {
	# Job 1 held one of perf:1's two CPUs until 00:11:40.
	equal "$(figures '[.classes["perf:1"].utilisation, .utilisation]' \
		-S 2026-01-01T00:10 -E 2026-01-01T00:13:20)" '[0.25,0.05]'
}

@test "the files are found through slurm.conf, with no controller" {
	export SLURM_CONF=$PWD/slurm.conf
	printf '%s\n' "NodeName=n1" "StateSaveLocation=$PWD" >slurm.conf
	equal "$(shetero stats --json | jq .jobs)" 7
	mv hetero moved
	run -1 shetero stats
	[[ $output == *"$PWD/hetero/stats.json: No such file"* ]]
	echo "SchedulerParameters=hetero_stats_dir=$PWD/moved" >>slurm.conf
	equal "$(shetero stats --json | jq .jobs)" 7
}

@test "the page has its plots, fetches nothing, and keeps names as text" {
	stats --html page.html
	equal "$(grep -c '<svg' page.html)" 3
	grep -qF '<th>all</th><th>observe</th><th>on</th>' page.html
	grep -qF '4 &#60;script&#62;alert(&#34;x&#34;)' page.html
	run ! grep -Ei '<script|src=|href=|url\(|\b(nan|inf)\b' page.html
	run -0 stats --html - -r nowhere
	[[ $output == *'Nothing has been recorded.'*'</html>' ]]
	run -1 stats --html /dev/full
}

@test "a torn line is named, and the rest is counted" {
	printf '{"version":1,"type":"job","id":8,' >>hetero/jobs.jsonl
	run -0 --separate-stderr stats -nP -o jobs -u root,54321
	equal "${lines[0]}" 7
	# shellcheck disable=SC2154 # set by run
	[[ $stderr == *'jobs.jsonl:6: line skipped'* ]]
}

@test "newer and damaged files are refused, with the cause" {
	sed -i 's/"version": *1/"version":2/' hetero/stats.json hetero/jobs.jsonl
	run -1 stats
	[[ $output == *'stats.json: it is newer'* ]]
	run -1 stats -u root
	[[ $output == *'jobs.jsonl:1: version 2 is newer'* ]]
	truncate -s 100 hetero/stats.json
	run -1 stats
	[[ $output == *'stats.json: it is damaged: line'* ]]
}

@test "bad options are usage errors" {
	for options in '-S 2026-02-30' '-S 01/02/26' '-E now-1fortnight' \
		'-S 2026-01-02 -E 2026-01-01' '-u no-such-user' '-r a,,b' \
		'--by colour' '--mode fast' '-o nothing' '--json --html x' extra; do
		# shellcheck disable=SC2086 # several words
		run -2 stats $options
		[[ $output == 'shetero: error: '* ]]
	done
}
