#!/usr/bin/env bats
# A minute of tests/soak.

load helpers

@test "a minute of random use breaks no invariant under ASan and UBSan" {
	run -0 "$HETERO_ROOT/tests/soak" --seconds 60 --pause 0.4
	[[ ${lines[-1]} =~ ^ok:.*\ [1-9][0-9]*\ starts ]]
}
