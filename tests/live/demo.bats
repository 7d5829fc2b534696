#!/usr/bin/env bats
# The demo, and through it the library that the benchmarks share.

load helpers

setup() {
	# Lanes go here, so whatever the demo leaves is in sight.
	scratch=$(mktemp -d "${TMPDIR:-/tmp}/hetero-test.XXXXXX")
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	rm -rf "$scratch"
}

DEMO=("$HETERO_ROOT/contribs/demo" --no-build)

demo() {
	TMPDIR=$scratch "${DEMO[@]}" "$@"
}

nothing_is_left() {
	[ -z "$(ls -A "$scratch")" ] &&
		! grep -qszxF "TMPDIR=$scratch" /proc/[0-9]*/environ
}

# script_of COMMANDS: writes tiny.sh, in which "job NAME WORK OPTION..." submits.
script_of() {
	# shellcheck disable=SC2016 # expanded by the script
	printf '%s\n' 'job() { HETERO_WORK=$2 sbatch --parsable -t 5 -J "$1" "${@:3}" "$PROGRAM"; }' \
		"$1" >tiny.sh
}

# makespan_of TITLE
makespan_of() {
	sed -n "s/^  $1  *\([0-9.]*\) s.*/\1/p" <<<"$output"
}

at_least() {
	awk -v actual="$1" -v least="$2" 'BEGIN { exit !(actual + 0 >= least) }'
}

@test "the demo races three contenders, and draws where each job ran" {
	# shellcheck disable=SC2016 # expanded by the script
	script_of 'job second 2 -d "afterok:$(job first 2)"'
	run -0 demo tiny.sh
	# Default stock takes the first node, which is slow; the others a fast one.
	at_least "$(makespan_of 'default stock')" 4
	at_least "$(makespan_of 'tuned stock')" 1
	at_least "$(makespan_of hetero)" 1
	grep -A8 -x 'default stock' <<<"$output" | grep -q 'n1 1x  F'
	grep -A8 -x 'tuned stock' <<<"$output" | grep -q 'n[78] 4x  F'
	grep -A8 -x hetero <<<"$output" | grep -q 'n[78] 4x  F'
	[[ $output == *"f first  s second"* ]]
	await nothing_is_left
}

@test "the demo scales a DAX file's run times" {
	cat >tiny.dax <<-EOF
		<adag name="tiny">
		  <job id="a" name="first" runtime="400"/>
		  <job id="b" name="second" runtime="400"/>
		  <child ref="b"><parent ref="a"/></child>
		</adag>
	EOF
	run -0 demo --contenders tuned --scale 0.01 tiny.dax
	[[ $output == *"2 jobs"* ]]
	at_least "$(makespan_of 'tuned stock')" 2
	run ! at_least "$(makespan_of 'tuned stock')" 100
}

@test "a job that fails ends the race with a message" {
	script_of 'sbatch -J broken --wrap false'
	run ! demo --contenders tuned tiny.sh
	[[ $output == *"FAILED: job 1 (broken)"* ]]
	await nothing_is_left
}

@test "Ctrl-C in mid-race leaves nothing" {
	script_of 'job long 2400'
	# As from a terminal: a process group of its own, with SIGINT heeded.
	TMPDIR=$scratch env --default-signal=INT setsid "${DEMO[@]}" \
		--contenders default,tuned tiny.sh >progress 3>&- &
	race=$!
	await grep -q 'jobs ended' progress
	kill -INT -- "-$race"
	wait "$race" && false
	await nothing_is_left
}
