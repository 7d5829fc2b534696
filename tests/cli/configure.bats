#!/usr/bin/env bats
# configure accepts only the source of the Slurm release that is installed.

load ../live/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	cd /
}

# source_tree MAJOR MINOR MICRO: as much of Slurm's source as configure reads.
source_tree() {
	mkdir -p slurm/src/slurmctld slurm/slurm
	echo '#undef SLURM_VERSION_NUMBER' >slurm/slurm/slurm_version.h.in
	touch slurm/src/slurmctld/slurmctld.h
	printf '  Major:\t%s\n  Minor:\t%s\n  Micro:\t%s\n' "$@" >slurm/META
}

# A relative path, because configure refuses one with spaces.
configure() {
	"$(realpath --relative-to=. "$HETERO_ROOT")/configure" "$@"
}

@test "the source of another release stops configure, with both named" {
	installed=$(slurm_version)
	IFS=. read -r major minor micro <<<"$installed"
	source_tree "$major" "$minor" $((micro + 1))
	run ! configure --with-slurm-source=slurm
	[[ $output == *"error: "*"is $installed, "*" $major.$minor.$((micro + 1))"* ]]
	[ ! -e Makefile ]
}

@test "SLURM_VERSION names a release that is not installed here" {
	source_tree 23 02 10
	configure --with-slurm-source=slurm SLURM_VERSION=23.02.10
	grep -q 'SLURM_VERSION_NUMBER 0x17020a$' slurm-include/slurm/slurm_version.h
	[ -f Makefile ]
}

@test "a release before 22.05 is refused" {
	source_tree 21 08 8
	run ! configure --with-slurm-source=slurm SLURM_VERSION=21.08.8
	[[ $output == *"21.08.8 is too old"* ]]
}

@test "a directory that is not Slurm's source is refused" {
	mkdir empty
	run ! configure --with-slurm-source=empty
	[[ $output == *"empty is not a Slurm source tree"* ]]
}
