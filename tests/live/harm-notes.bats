#!/usr/bin/env bats
# A note shares SystemComment with what others write there.

load helpers
load scenes

# squeue would break a comment of several lines.
comment_of() {
	squeue -h -j "$1" -O system_comment:2000 | sed 's/ *$//'
}

comment_has() {
	[[ $(comment_of "$1") == *"$2"* ]]
}

# change_note JOB ESTIMATE
change_note() {
	scontrol update "JobId=$1" "Comment=hetero:est=$2"
	await note_is "$1" est "$2"
}

# A burst buffer whose stage-in fails once the file "fail" exists.
failing_burst_buffer() {
	local call
	echo Directive=BB_LUA >"$HETERO_CLUSTER/burst_buffer.conf"
	{
		for call in job_process pools job_teardown setup real_size paths pre_run \
			post_run data_out get_status test_data_in test_data_out; do
			echo "function slurm_bb_$call() return slurm.SUCCESS end"
		done
		cat <<-EOF
			function slurm_bb_data_in()
				os.execute("until [ -e $PWD/fail ]; do sleep 0.2; done")
				return slurm.ERROR, "no such file: /data/in"
			end
		EOF
	} >"$HETERO_CLUSTER/burst_buffer.lua"
}

# Sets $job: one that has a note, and then a burst buffer's error.
job_with_an_error() {
	local plugins
	need_root
	slow_and_fast --no-start --param hetero_mode=on --conf BurstBufferType=burst_buffer/lua
	plugins=$(sed -n 's/^PluginDir=\(.*:\)\?//p' "$SLURM_CONF")
	[ -f "$plugins/burst_buffer_lua.so" ] || skip "this Slurm has no burst_buffer/lua"
	failing_burst_buffer
	cluster start all
	job=$(printf '%s\n' '#!/bin/sh' '#BB_LUA x' true |
		as_user nobody sbatch --parsable -o /dev/null -t 5)
	await_note "$job"
	touch fail
	await field_is "$job" priority 0.00000000000000
}

@test "a burst buffer's error outlasts a new note, and then hetero itself" {
	job_with_an_error
	change_note "$job" 77
	comment_has "$job" 'no such file: /data/in'
	reconfigure s/hetero_mode=on/hetero_mode=off/
	await has_no_note "$job"
	comment_has "$job" 'no such file: /data/in'
}

has_no_note() {
	! comment_has "$1" hetero:
}
