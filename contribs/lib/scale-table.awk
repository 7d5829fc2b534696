# Turns the figures of contribs/bench/scale into tables, and checks the targets.
# A figure is the mean of the rounds, but the longest lock and a query's time
# are the worst of them.

BEGIN { FS = "\t" }

!($1 in seen) { seen[$1]; shapes[++shape_count] = $1 }

{
	sum[$1, $2, $3] += $4
	count[$1, $2, $3]++
	if ($4 > most[$1, $2, $3])
		most[$1, $2, $3] = $4
}

function mean(contender, name) {
	if (!count[shape, contender, name])
		return 0
	return sum[shape, contender, name] / count[shape, contender, name]
}

function check(holds, target) {
	if (!holds)
		missed = missed "\n" shape " misses the target for " target
}

# hetero's figure beside stock's. Their ratio must lie from "low" to "high".
function pair(name, low, high, target,    ours, stock) {
	ours = mean("hetero", name)
	stock = mean("stock", name)
	check(stock && ours >= low * stock && (!high || ours <= high * stock), target)
	return sprintf("%.1f / %.1f (%.2f)", ours, stock, stock ? ours / stock : 0)
}

function counts(name) {
	return sprintf("%.0f / %.0f", mean("hetero", name), mean("stock", name))
}

function locks(    longest, share) {
	longest = most[shape, "hetero", "lock_ms"]
	share = mean("hetero", "lock_share")
	check(control || (longest && longest <= 10 && share <= 0.02), "the locks")
	return sprintf("%.1f | %.2f%%", longest, 100 * share)
}

function queue_row(    bytes) {
	if (!queue_rows++) {
		print "| Shape | Jobs | Nodes | Submissions/s | Main, total ms | Main cycles |" \
			" Backfill, total ms | Backfill cycles | Started | Longest lock, ms | Lock share | Bytes a job |"
		print "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
	}
	bytes = (mean("hetero", "bytes") - mean("stock", "bytes")) / jobs
	check(mean("hetero", "started") && mean("stock", "started"), "starting jobs")
	check(bytes < 1000, "memory")
	printf "| %s | %d | %d | %s | %s | %s | %s | %s | %s | %s | %d |\n", shape, jobs, nodes,
		pair("rate", 0.95, 0, "submissions"), pair("main_ms", 0, 1.1, "the main scheduler"),
		counts("main_cycles"), pair("backfill_ms", 0, 1.1, "backfill"),
		counts("backfill_cycles"), counts("started"), locks(), bytes
}

function churn_table() {
	print "\n| Jobs finished/s | Longest lock, ms | Lock share | Idle CPU: hetero's threads | Idle CPU: stock slurmctld |"
	print "|--:|--:|--:|--:|--:|"
	check(mean("hetero", "idle") < 0.0005, "idle CPU")
	printf "| %s | %s | %.3f%% | %.3f%% |\n", pair("rate", 0.95, 0, "jobs finished"), locks(),
		100 * mean("hetero", "idle"), 100 * mean("stock", "idle")
}

function query_table(    queues, commands, i, j, slowest) {
	print "\n| Queue | why, s | queue, s | submit, s |\n|---|--:|--:|--:|"
	split("chains fans array", queues, " ")
	split("why queue submit", commands, " ")
	for (i = 1; i in queues; i++) {
		printf "| %s |", queues[i]
		for (j = 1; j in commands; j++) {
			slowest = most[shape, queues[i], commands[j]]
			check(slowest && slowest <= 2, commands[j] " on " queues[i])
			printf " %.2f |", slowest
		}
		print ""
	}
}

END {
	if (!NR)
		exit 1
	for (i = 1; i <= shape_count; i++)
		if ((shape = shapes[i]) != "churn" && shape != "queries")
			queue_row()
	if ((shape = "churn") in seen)
		churn_table()
	if ((shape = "queries") in seen)
		query_table()
	print missed ? missed : "\nEvery target is met."
	exit missed != ""
}
