#!/bin/sh
# Integrates 4 / (1 + x^2) from 0 to 1, which gives pi. "shetero split" starts
# a rank for each of the job's tasks, and gives the faster ones more of the
# intervals, so that all end together.
#
#   sbatch --ntasks=8 etc/split-pi.sh
#SBATCH --job-name=pi
#SBATCH --time=5
#SBATCH --comment=hetero:balanced

# shellcheck disable=SC2016 # the $ words are awk's
shetero split --total "${INTERVALS:-10000000}" awk 'BEGIN {
	width = 1 / ENVIRON["SHETERO_TOTAL"]
	end = ENVIRON["SHETERO_END"] + 0
	for (i = ENVIRON["SHETERO_FIRST"] + 0; i < end; i++)
		sum += 4 * width / (1 + ((i + 0.5) * width) ^ 2)
	printf "%s took %d intervals: %.15f\n", ENVIRON["SLURMD_NODENAME"],
		ENVIRON["SHETERO_COUNT"], sum
}' | awk '{ print; pi += $NF } END { printf "pi = %.9f\n", pi }'
