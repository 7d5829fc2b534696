#!/usr/bin/env bats
# The centres of contribs/cluster, and contribs/play on them. A loaded machine
# only lengthens times, so these tests set lower bounds alone.

load helpers

setup() {
	command -v faketime >/dev/null || skip "faketime is not installed"
	[ -x /usr/bin/python3 ] || skip "python3 is not installed"
}

play() {
	"$HETERO_ROOT/contribs/play" "$@"
}

# holds FILE JQ_CONDITION
holds() {
	jq -e "$2" "$1" >/dev/null || { echo "not true: $2"; cat "$1"; return 1; }
}

controller_time() {
	sdiag | sed -n 's/^sdiag output at .*(\([0-9]*\))$/\1/p'
}

# swf_row SUBMIT RUN_TIME PROCESSORS USER
swf_row() {
	echo "1 $1 -1 $2 $3 -1 -1 $3 $(($2 * 2)) -1 1 $4 1 -1 -1 -1 -1 -1"
}

write_trace() {
	echo '; Computer: none'
	swf_row 0 100 100 1
	swf_row 10 50 4 2
	swf_row 20 -1 4 2
	swf_row 30 50 101 2
	swf_row 40 80 25 2
}

@test "a centre's clock runs fast, and a restart does not turn it back" {
	cluster_up --centre cpu
	before=$(controller_time)
	sleep 2
	cluster kill slurmctld
	cluster start slurmctld
	[ "$(controller_time)" -ge $((before + 100)) ]
	await_state "$(submit true)" COMPLETED
	BATS_TEST_COMPLETED=1 cluster_down

	cluster_up --centre cpu --real-clock
	[ "$(controller_time)" -le "$(date +%s)" ]
}

@test "the CPU centre plays a trace at its load, each job at its slowest node's pace" {
	cluster_up --centre cpu --baseline one-class
	write_trace >trace.swf
	play --trace trace.swf --load 2 --minutes 1 --json >played 2>remarks
	grep 'no run time or no processors: 1$' remarks
	grep 'more than 100 processors: 1$' remarks
	holds played '[.runs[] | [.cpus, .state]] == ([100, 4, 25] | map([., "COMPLETED"]))'
	holds played '.users | map_values(.jobs) == {user1: 1, user2: 2}'
	# The centre does the work of 40 + 40 * 1.4 + 20 * 1.9 slow CPUs.
	holds played '[.runs[] | .work * .cpus] | add / (134 * 60) * 100 | round == 200'
	holds played '.runs[0] | .end - .start >= .work - 1'
	holds played '.overall.turnaround > .overall.wait and .overall.wait > 0'
	equal "$(squeue -h -t all -S i -o %f | paste -sd' ')" '(null) [old|mid|new] [old|mid|new]'
}

@test "a trace may be packed or come from Windows, and a bad row is named" {
	cluster_up --centre cpu --stock
	write_trace >clean.swf
	{ printf '\xef\xbb\xbf'; sed 's/$/\r\n\r/' clean.swf; } | gzip >windows.gz
	play --list --trace clean.swf >clean
	play --list --trace windows.gz | diff clean -
	equal "$(wc -l <clean)" 3

	sed '3s/ 50 / soon /' clean.swf >bad.swf
	run -1 play --trace bad.swf
	equal "$output" "play: bad.swf:3: field 4 is 'soon', not a number"
	echo '1 2 3' >>clean.swf
	run -1 play --trace clean.swf
	equal "$output" "play: clean.swf:7: 3 fields, where SWF has 18"
	head -c 40 windows.gz >cut.gz
	run -1 play --trace cut.gz
	[[ $output == "play: cut.gz: "* ]]
	equal "$(squeue -h -t all)" ''
}

@test "the same seed gives the same jobs, under any baseline" {
	cluster_up --centre cpu
	play --list --seed 7 --jobs 30 >"$BATS_TEST_TMPDIR/first"
	equal "$(sinfo -h -o %w)" 1
	BATS_TEST_COMPLETED=1 cluster_down

	cluster_up --centre cpu --baseline tuned
	equal "$(sinfo -h -S w -o %f | cut -d, -f1 | paste -sd' ')" 'new mid old'
	play --list --seed 7 --jobs 30 | cmp "$BATS_TEST_TMPDIR/first"
	play --list --seed 8 --jobs 30 >other
	run -1 cmp "$BATS_TEST_TMPDIR/first" other
	play --jobs 6 --minutes 1 --load 0.3 | grep -E '^overall +6 '
}

@test "on the GPU centre a job runs at its kind's own speed" {
	need_data
	cluster_up --centre gpu
	play --data "$DATA" --jobs 30 --minutes 1 --load 1 --json >played
	holds played '.overall.jobs == 30 and all(.runs[]; .state == "COMPLETED" and .gpus == 1)'
	holds played '[.runs[].speeds] | unique | length > 3'
	holds played 'all(.runs[]; .end - .start + 1 >= .work /
		.speeds[["k80", "p100", "v100"][(.nodes[1:] | tonumber - 1) / 2 | floor]])'
}

@test "a table of GPU speeds may come from a spreadsheet" {
	cluster_up --centre gpu --stock
	printf 'Kind, GPUs, K80, P100, V100\r\n,,,,\r\n"net, small", 1, 0.25, 0.5, 1\r\n' >gpu-speeds.csv
	play --list --data . --jobs 1 >listed
	holds listed '.speeds == {k80: 0.25, p100: 0.5, v100: 1}'
}

policy_centre() {
	need_accounting
	cluster_up --centre policy
}

@test "the policy centre enforces its limits, its licences and its tiers" {
	policy_centre
	scontrol show reservation maintenance | grep MAINT
	scontrol delete ReservationName=maintenance
	scontrol show topology | grep 'core Level=2'
	lasting=(-t 1-0 'sleep 600')
	await_state "$(submit -p gpu -q narrow --gres gpu:v100:2 -L solver:4 "${lasting[@]}")" RUNNING
	squeue -h -O tres-alloc:200 | grep billing=17,
	await field_has "$(submit -p gpu -q narrow --gres gpu:1 true)" reason QOSMaxGRESPerUser
	await field_is "$(submit -L solver true)" reason Licenses

	victim=$(submit -p scavenger -w c1 -n 8 "${lasting[@]}")
	await_state "$victim" RUNNING
	await_state "$(submit -w c1 true)" COMPLETED
	await field_is "$victim" restartcnt 1
}

@test "every form of job in the policy mix completes" {
	policy_centre
	play --list --jobs 900 | jq -s 'map(.count = ([.tasks, 1] | max))' >mix
	holds mix '(map(select(.qos + .licence != "" or .tasks > 0 or
		(.partition | test("scavenger"))).count) | add) > 450'

	play --seed 98 --jobs 30 --minutes 2 --load 0.4 --json >played
	holds played '.overall.jobs >= 30 and all(.runs[]; .state == "COMPLETED")'
	holds played '[.runs[].kind | split("-")[1]] | unique == ["array", "gpu", "heterogeneous",
		"interactive", "named", "parallel", "plain", "workflow"]'
	[ "$(id -u)" != 0 ] || [ "$(squeue -h -t all -o %u | sort -u | wc -l)" -gt 3 ]
}

@test "the plugin's timers follow the fast clock" {
	cluster_up --fast-clock --node a
	# A held job calls no hook, so only a timer finds it.
	for _ in {1..5}; do
		await_note "$(submit -H true)"
	done
}
