#!/usr/bin/env bats
# The statistics that the plugin exports from a real controller.
# shellcheck disable=SC2016 # jq programs and job scripts expand their own

load helpers

# start [OPTION]...: a slow node and a fast one, and files written each second.
start() {
	cluster_up --node 'slow Features=perf:1,watts:100' \
		--node 'fast Features=perf:4,watts:300' \
		--param hetero_stats_period=1 "$@"
	STATS=$HETERO_CLUSTER/state/hetero
}

teardown() {
	[ -z "${DISK:-}" ] || umount -l "$DISK"
	cluster_down
}

# holds FILTER [OPTION]...: whether the jq filter is true of shetero stats.
holds() {
	shetero stats --json "${@:2}" 2>/dev/null | jq -en "input | ($1)" >/dev/null
}

await_stats() {
	await holds "$@" || { shetero stats --long; return 1; }
}

# record TYPE ID: its line of jobs.jsonl.
record() {
	jq -c --arg type "$1" --argjson id "$2" \
		'select(.type == $type and .id == $id)' "$STATS/jobs.jsonl"
}

# near ACTUAL EXPECTED: to a second.
near() {
	jq -en "($1) - ($2) | fabs <= 1" >/dev/null ||
		{ echo "got $1, expected $2"; return 1; }
}

# timed NAME SECONDS [OPTION]...: a job that notes its own times in NAME.*.
timed() {
	submit -J "$1" "${@:3}" "date +%s.%N >$1.start; sleep $2; date +%s.%N >$1.end"
	date +%s.%N >"$1.submit"
}

# A job's own clock starts once slurmd has launched it, which takes a while on a
# busy machine. Its start lies between that, and Slurm's StartTime.
own_start() {
	jq -n "[$(<"$1.start"), $(SLURM_TIME_FORMAT=%s field "$2" starttime) + 1] | min"
}

@test "counts and waits agree with what the jobs recorded" {
	start
	declare -A id
	id[first]=$(timed first 4 -w fast)
	await test -s first.start
	id[queued]=$(timed queued 2 -w fast)
	id[child]=$(timed child 1 -w slow -d "afterok:${id[first]}")
	scancel "$(submit --hold true)"
	await_stats '.jobs == 4 and .workflows == 1'

	queued=$(jq -n "$(own_start queued "${id[queued]}") - $(<queued.submit)")
	for name in first queued child; do
		line=$(record job "${id[$name]}")
		near "$(jq .start <<<"$line")" "$(own_start "$name" "${id[$name]}")"
		near "$(jq .end <<<"$line")" "$(<"$name.end")"
	done
	near "$(record job "${id[child]}" | jq .blocked)" "$(<first.end) - $(<child.submit)"
	equal "$(record job "${id[child]}" | jq -c .parents)" "[${id[first]}]"

	shetero stats --json >stats.json
	near "$(jq .wait_seconds.max stats.json)" "$queued"
	near "$(jq .wait_seconds.mean stats.json)" "($queued +
		$(own_start first "${id[first]}") - $(<first.submit) +
		$(own_start child "${id[child]}") - $(<first.end)) / 3"
	equal "$(jq -c '[.states.completed, .states.cancelled, .wait_seconds.count,
		.classes["perf:4"].jobs, .classes["perf:1"].jobs,
		.partitions.main.jobs, .heterogeneity]' stats.json)" '[3,1,3,2,1,4,4]'
	holds '.classes["perf:4"].utilisation > .classes["perf:1"].utilisation'
	holds '.classes["perf:4"] | .modelled_energy_joules / .job_cpu_seconds | round == 300'
	holds '.jobs == 4' -u "$(id -un)" -r main -S now-1hour
}

@test "counters survive a restart, and kill -9 loses at most one period" {
	start --param hetero_stats_period=3600
	await_state "$(submit true)" COMPLETED
	cluster stop slurmctld
	holds '.jobs == 1'
	since=$(jq .since "$STATS/stats.json")

	sed -i 's/,hetero_stats_period=3600//' "$SLURM_CONF"
	cluster start slurmctld
	await_state "$(submit false)" FAILED
	await_stats '.jobs == 2'
	await_saved_state
	cluster kill slurmctld
	# As if it had been killed in the middle of each write.
	printf '{"version":1,"ty' | tee -a "$STATS/jobs.jsonl" "$STATS/stats.json.new" \
		"$HETERO_CLUSTER/state/hetero_totals.json.new" >/dev/null
	holds '.jobs == 2'

	cluster start slurmctld
	await_state "$(submit true)" COMPLETED
	await_stats '.states.completed >= 2'
	holds ".jobs == 3 and .states.failed == 1 and .since == $since"
	holds '.jobs == 3' -S now-1hour
}

@test "totals of version 1 are continued" {
	start --no-start
	install -m 600 -t "$HETERO_CLUSTER/state" \
		"$HETERO_ROOT/tests/fixtures/statistics-version-1/hetero_totals.json"
	cluster start all
	submit true
	await_stats '.jobs == 8'
	holds '.modes.observe.wait_seconds.mean == 200 and .since == 1767225600'
}

@test "observe mode counts, and stays apart from on" {
	start --param hetero_mode=observe
	submit -d "afterok:$(submit 'sleep 1')" true
	await_stats '.modes.observe | .jobs == 2 and .workflows == 1'
	reconfigure 's/hetero_mode=observe/hetero_mode=on/'
	await_stats '.mode == "on"'
	submit true
	await_stats '.jobs == 3'
	equal "$(shetero stats -nP --by mode -o name,jobs | xargs)" 'all|3 observe|2 on|1'
}

@test "with PrivateData, no file that names users or jobs is readable by others" {
	start --param hetero_stats_users=yes
	submit -J secret true
	await_stats '.jobs == 1'
	grep -q "user=\"$(id -u)\"" "$STATS/hetero.prom"
	equal "$(stat -c %a "$STATS/jobs.jsonl")" 644

	cluster stop slurmctld
	install -m 644 /dev/null "$STATS/jobs.jsonl.1"
	echo PrivateData=jobs >>"$SLURM_CONF"
	cluster start slurmctld
	submit -J secret true
	await_stats '.jobs == 2'
	equal "$(cd "$STATS" && stat -c %a . hetero.prom stats.json jobs.jsonl \
		jobs.jsonl.1 ../hetero_totals.json | xargs)" '755 644 644 600 600 600'
	run -1 grep -E 'secret|user' "$STATS/hetero.prom" "$STATS/stats.json"
	holds '.users[].jobs == 2' --by user

	[ "$(id -u)" = 0 ] || return 0
	cp "$(command -v shetero)" .
	equal "$(as_user nobody ./shetero stats -nP -o jobs | head -n 1)" 2
	run -1 as_user nobody ./shetero stats -u root
	[[ $output == *'Permission denied'*PrivateData* ]]
}

# answered QUERY: whether Prometheus has a number for it.
answered() {
	curl -sS --noproxy '*' --data-urlencode "query=$1" \
		"http://$PROMETHEUS/api/v1/query" 2>/dev/null |
		jq -en 'input | any(.data.result[].value[1]; . != "NaN")' >/dev/null
}

start_prometheus() {
	local port exporter
	port=$(sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF")
	PROMETHEUS=127.0.0.1:$((port + 1)) exporter=127.0.0.1:$((port + 3))
	jq -n --arg target "$exporter" '{global: {scrape_interval: "1s"}, scrape_configs:
		[{job_name: "node", static_configs: [{targets: [$target]}]}]}' >prometheus.yml
	cluster start exporter -- prometheus-node-exporter --web.listen-address="$exporter" \
		--collector.disable-defaults --collector.textfile \
		--collector.textfile.directory="$STATS"
	cluster start prometheus -- prometheus --web.listen-address="$PROMETHEUS" \
		--config.file="$PWD/prometheus.yml" --storage.tsdb.path="$PWD/series"
}

@test "a real Prometheus answers every query of the dashboard" {
	command -v prometheus >/dev/null || skip "Prometheus is not installed"
	start
	start_prometheus
	await answered slurm_hetero_info
	parent=$(submit --comment hetero:est=4 'sleep 1')
	submit -d "afterok:$parent" --comment hetero:est=4 'sleep 1'
	submit -N 2 'sleep 1'
	await_stats '.jobs == 3 and .workflows == 1'
	promtool check metrics <"$STATS/hetero.prom"
	run -1 grep user= "$STATS/hetero.prom"

	mapfile -t queries < <(jq -r '.panels[].targets[].expr |
		gsub("\\$window"; "10m") | gsub("\\$instance"; ".*")' \
		"$HETERO_ROOT/contribs/dashboard/grafana.json")
	[ "${#queries[@]}" -ge 25 ]
	for query in "${queries[@]}" 'node_textfile_scrape_error == 0'; do
		await answered "$query"
	done
	run ! answered slurm_hetero_no_such_metric
}

@test "hostile names and comments stay text in every output" {
	start --param hetero_stats_users=yes
	name=$'<script>"\\\'|\n\e[31m\xff} 1'
	parent=$(submit -J "$name" --comment "$name hetero:kind=<b>\"" 'sleep 1')
	submit -J "$name" --comment "$name" -d "afterok:$parent" true
	await_stats '.workflows == 1'

	equal "$(wc -l <"$STATS/jobs.jsonl")" 3
	equal "$(record job "$parent" | jq -r .name)" $'<script>"\\\'|??[31m?} 1'
	! command -v promtool || promtool check metrics <"$STATS/hetero.prom"
	shetero stats --html page.html
	shetero stats --long --by user,class >table
	grep -qF '&#60;script&#62;&#34;\&#39;|??[31m' page.html
	run -1 grep -E '<(script|b)>' page.html
	run -1 env LC_ALL=C grep -a $'[\e\xff]' page.html table "$STATS"/{stats.json,hetero.prom,jobs.jsonl}
}

complaints() {
	controller_log | grep -c "cannot write.*$1"
}

# Jobs run through several periods, and the log says once that they go unsaved.
schedules_without_statistics() {
	await complaints "$1"
	await_state "$(submit -d "afterok:$(submit 'sleep 3')" true)" COMPLETED
	equal "$(complaints "$1")" 1
}

@test "a full disk costs statistics, not scheduling" {
	mkdir "$BATS_TEST_TMPDIR/disk"
	mount -t tmpfs -o size=1m tmpfs "$BATS_TEST_TMPDIR/disk" || skip "mounting needs root"
	DISK=$BATS_TEST_TMPDIR/disk
	start --param "hetero_stats_dir=$DISK"
	await_stats '.jobs == 0'
	# Space that a write in progress held may come free again.
	fill() { ! cat /dev/zero >>"$DISK/ballast" 2>/dev/null && complaints 'No space left'; }
	await fill
	schedules_without_statistics 'No space left'
	holds '.jobs == 0'

	rm "$DISK/ballast"
	await_stats '.jobs == 2'
}

@test "an unwritable directory costs statistics, not scheduling" {
	touch "$BATS_TEST_TMPDIR/file"
	start --param "hetero_stats_dir=$BATS_TEST_TMPDIR/file/stats"
	schedules_without_statistics 'Not a directory'

	rm "$BATS_TEST_TMPDIR/file"
	await_stats '.jobs == 2'
}

is_purged() {
	! scontrol show job "$1" >/dev/null 2>&1
}

@test "a workflow's makespan is whole although its parents were purged" {
	start --conf MinJobAge=2
	first=$(timed first 2)
	gate=$(submit -d "afterok:$first" 'until [ -e open ]; do sleep 0.2; done')
	timed last 1 -d "afterok:$gate"
	await is_purged "$first"
	touch open
	await_stats '.workflows == 1'

	line=$(record workflow "$(record job "$first" | jq .workflow)")
	equal "$(jq -c '[.jobs, .failed]' <<<"$line")" '[3,0]'
	equal "$(jq .start <<<"$line")" "$(record job "$first" | jq .start)"
	near "$(jq .end <<<"$line")" "$(<last.end)"
	holds ".workflow_makespan_seconds.mean >= $(<last.end) - $(<first.start) - 1"
}
