#!/usr/bin/env bats

load helpers

@test "shetero plan gives the same plan from the controller as from its files" {
	cluster_up --stock
	echo 'tasks: {a: {estimate: 40}, b: {estimate: 80, parents: [a]}}' >flow.yaml
	shetero plan flow.yaml --json >live.json
	equal "$(jq .makespan live.json)" 30
	equal "$(shetero plan flow.yaml --json --conf "$SLURM_CONF")" "$(cat live.json)"
}
