#!/bin/bash
# An ordinary Slurm workflow: six samples of uneven size are trimmed, aligned to
# one index and searched for variants, and the results are merged.
#
# All that hetero adds is the comment, and that is optional: it gives the seconds
# that the job needs on a node of factor 1. PROGRAM stands in for the real tools.
set -euo pipefail

# job NAME SECONDS [SBATCH OPTION]...: submits a job and prints its id.
job() {
	HETERO_WORK=$2 sbatch --parsable --job-name="$1" --comment="hetero:est=$2" \
		--time=10 --output=/dev/null --wrap="'${PROGRAM:-true}'" "${@:3}"
}

fetch=$(job fetch 2)
index=$(job index 8 --dependency="afterok:$fetch")

calls='' checks=''
for size in 1 2 1 1 3 2; do
	trim=$(job trim $((2 * size)) --dependency="afterok:$fetch")
	checks+=:$(job quality $((3 * size)) --dependency="afterok:$trim")
	align=$(job align $((8 * size)) --dependency="afterok:$index:$trim")
	calls+=:$(job call $((4 * size)) --dependency="afterok:$align")
done

merge=$(job merge 6 --dependency="afterok$calls")
job report 2 --dependency="afterok:$merge$checks"
