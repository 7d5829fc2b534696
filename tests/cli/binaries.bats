#!/usr/bin/env bats
# What the built files export, need and are hardened with.

load ../live/helpers

setup() {
	SELECT=$HETERO_BUILD/plugins/select_cons_tres.so
	SCHED=$HETERO_BUILD/plugins/sched_backfill.so
}

exports() {
	nm -D --defined-only "$1" | awk '{ print $3 }' | LC_ALL=C sort
}

# Besides the C library's own parts.
libraries() {
	readelf -d "$1" | sed -n 's/.*NEEDED.*\[\(.*\)\.so.*/\1/p' |
		grep -vxE 'lib(c|m|dl|pthread)|ld-.*' | xargs
}

@test "the sched wrapper exports only what Slurm looks up, and its mark" {
	equal "$(exports "$SCHED" | xargs)" \
		"fini hetero_built_for init plugin_name plugin_type plugin_version sched_p_reconfig"
}

@test "the select wrapper exports only what Slurm and the sched wrapper look up" {
	exports "$SELECT" | grep -qx select_p_job_test
	equal "$(exports "$SELECT" | grep -v ^select_p_ | sed 's/_[0-9]*$//' | xargs)" \
		"fini hetero_attach hetero_built_for init plugin_id plugin_name plugin_type plugin_version"
}

@test "the select wrapper, which any program may load, needs only the C library" {
	equal "$(libraries "$SELECT")" ""
	equal "$(nm -D --undefined-only "$SELECT" | awk '$1 == "U" && $2 !~ /@GLIBC/')" ""
}

@test "the sched wrapper brings only json-c into slurmctld" {
	equal "$(libraries "$SCHED")" libjson-c
}

@test "every file is position-independent, bound at load and guards its stack" {
	for file in "$SELECT" "$SCHED" "$HETERO_BUILD/shetero"; do
		echo "$file"
		headers=$(readelf -W --file-header --segments --dynamic --dyn-syms "$file")
		grep -qE 'Type: +DYN' <<<"$headers"
		grep -q GNU_RELRO <<<"$headers"
		grep -q BIND_NOW <<<"$headers"
		grep -qE 'GNU_STACK.* RW +0x' <<<"$headers"
		grep -q __stack_chk_fail <<<"$headers"
		grep -qE '__v?sn?printf_chk' <<<"$headers"
		run ! grep -E 'TEXTREL|RPATH|RUNPATH' <<<"$headers"
	done
}
