#!/usr/bin/env bats
# What shetero calibrate does without a cluster.
# shellcheck disable=SC2016 # must reach the command unexpanded

load ../live/helpers

@test "--local prints a line for each run, and passes the arguments as they are" {
	run -0 shetero calibrate --local -r 2 --self-timed printf '%s\r\n' '$(a b);' ' 1.5 '
	equal "$output" $'seconds 1.5\nseconds 1.5'
}

@test "a command that fails or reports no time is an error" {
	run -1 shetero calibrate --local /no/such/program
	[[ $output == *"cannot run /no/such/program"* ]]
	for last in '' 0 -1 nan fast; do
		run -1 shetero calibrate --local --self-timed echo "$last"
		[[ $output == *"not a number of seconds"* ]]
	done
}

@test "bad options are usage errors" {
	run -2 shetero calibrate --gres
	run -2 shetero calibrate --self-timed
	run -2 shetero calibrate --runs 0
	run -2 shetero calibrate --tolerance wide
}

@test "inside an allocation it refuses" {
	SLURM_JOB_ID=7 run -1 shetero calibrate
	[[ $output == *"outside an allocation"* ]]
}
