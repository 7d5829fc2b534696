#!/usr/bin/env bats
# What shetero run says before it needs a cluster.

load ../live/helpers

teardown() { :; } # There is no cluster to take down.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	unset SLURM_JOB_ID
}

# refused LINE TEXT
refused() {
	printf 'touch ran\n%b\n' "$1" >list
	run -1 shetero run list
	[[ $output == *"list:2: $2"* ]] || { echo "got: $output"; return 1; }
}

@test "outside an allocation it says how to get one" {
	echo 'touch ran' >list
	run -1 shetero run list
	[[ $output == *"not inside a Slurm allocation"*salloc*sbatch* ]]
	equal "$(ls)" list
}

@test "a mistake in the list is named with its line" {
	refused 'x # hetero:sise=3' 'unknown key "sise"'
	refused 'x # hetero:size=-1' 'size: expected a number'
	refused 'x # hetero:cpus=0' 'cpus: expected a whole number from 1'
	refused '# hetero:cpus=2' '"# hetero:" belongs at the end'
	refused 'x \0134' 'a command must be on one line'
	refused 'x\0' 'a NUL byte'
	refused "$(printf '%100001s' x)" 'a line may have at most 100000 bytes'
}
