#!/bin/bash
# A played job: it sleeps for as long as its slowest node needs. HETERO_TIMES
# has NODE=MICROSECONDS for every node.
set -eu
nodes=$SLURM_JOB_NODELIST${SLURM_JOB_NODELIST_HET_GROUP_1:+,$SLURM_JOB_NODELIST_HET_GROUP_1}
[[ $nodes != *[[,]* ]] || nodes=$(scontrol show hostnames "$nodes")
longest=0
for node in $nodes; do
	[[ " $HETERO_TIMES" =~ \ $node=([0-9]+) ]]
	longest=$((BASH_REMATCH[1] > longest ? BASH_REMATCH[1] : longest))
done
printf -v longest %07d "$longest"
exec sleep "${longest:0:-6}.${longest: -6}"
