#!/usr/bin/env bats
# The manual's examples, run as they are printed.

load helpers
load scenes

# follow PAGE [TOOL]: runs the page's blocks that are marked "tested", or "tested
# TOOL", in one shell. A conf block replaces slurm.conf's line of the same key.
follow() {
	awk -v tool="${2:-}" '/^```/ { kind = ($2 == "tested" && $3 == tool) ? substr($1, 4) : ""; next }
		kind == "sh"
		kind == "conf" {
			key = substr($0, 1, index($0, "="))
			printf "sed -i \"s|^%s.*|%s|\" \"$SLURM_CONF\"\n", key, $0
		}' "$HETERO_ROOT/doc/$1" >examples.sh
	run -0 bash -e -o pipefail examples.sh
}

# printed PATTERN: by the examples.
printed() {
	grep -qE -- "$1" <<<"$output" || { echo "nothing matches $1"; return 1; }
}

@test "the user's examples work" {
	slow_and_fast
	ln -s "$HETERO_ROOT/etc" etc
	TMPDIR=$PWD INTERVALS=10000 follow users.md
	printed '^Job [0-9]+ \(align\)'
	printed '^Estimate: .* from the hint'
	printed '^Makespan +5.50 s'
	printed ' 200 +400$'
	await queue_is_empty
	printed 'make.kidney .* ended as FAILED'
	equal "$(squeue -h -t all -o '%T %j' | grep -v COMPLETED | sort | xargs)" "CANCELLED total FAILED make"
	equal "$(cat lines.txt)" 4000
	equal "$(cat total.count count.[1-6] | xargs)" "201000 1000 2000 3000 4000 5000 6000"
	equal "$(xargs <steps.out)" "prepared on fast solved on fast"
	grep -q '^fast took 8000 ' pi.out
	grep -q '^pi = 3.14159' pi.out
}

@test "the recipe for Snakemake works" {
	need_snakemake
	slow_and_fast
	CI=true HOME=$PWD follow users.md snakemake
	equal "$(xargs <report.txt)" "KIDNEY LIVER"
	equal "$(squeue -h -t all -O system_comment:400 | grep -o ' of=snakemake wf=[0-9]*' | uniq -c | xargs)" \
		"5 of=snakemake wf=1"
}

# Apart from the examples, whose estimates are far from their run times.
@test "a waiter can opt out, and the completion asks the cluster" {
	slow_and_fast
	blocker=$(occupy fast 20)
	waiter=$(submit_planned --comment hetero:est=400 true)
	decided "$waiter" wait
	scontrol update "JobId=$waiter" Comment=hetero:off
	ran_on "$waiter" base
	finish "$blocker"
	await queue_is_empty

	# shellcheck source=contribs/completion/shetero
	. "$HETERO_ROOT/contribs/completion/shetero"
	held=$(submit --hold true)
	equal "$(_shetero_words shetero why why '')" "$held"
	equal "$(_shetero_words shetero plan --partition '')" main
}

@test "a new site's path works, from advice to switching off" {
	slow_and_fast
	ln -s "$SLURM_CONF" slurm.conf
	# An SWF trace: two users' jobs of 1 to 9 minutes, two minutes apart.
	seq 200 | awk '{ print $1, $1 * 120, 0, ($1 * 7 % 9 + 1) * 60, 1, -1, -1, 1, 600,
		-1, 1, $1 % 2 + 1, 1, -1, 1, 1, -1, -1 }' >history
	follow admin.md
	printed '^(Install hetero|Nothing to gain)'
	printed '^NodeName=.* Features=perf:1'
	printed '[Tt]uned'
	printed 'SchedulerParameters=|defaults'
	equal "$(sed -n 's/^Settings: mode \([a-z]*\).*/\1/p' <<<"$output" | xargs)" "on observe on off"
	ran_on "$(submit true)" base
}
