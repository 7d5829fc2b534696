# Turns the TSV of contribs/bench/workflows into a Markdown table for each run:
# the median makespans, and the last contender's as a ratio to each of the others'.

BEGIN { FS = "\t" }

$1 == "workflow" { next }

{
	if (!($1 in jobs)) workflow[++workflows] = $1
	if (!($2 in known)) contender[++contenders] = $2
	if ($3 > runs) runs = $3
	jobs[$1] = $4; known[$2]
	key = $1 SUBSEP $2 SUBSEP $3
	for (n = i = ++races[key]; i > 1 && sorted[key, i - 1] > $6 + 0; i--)
		sorted[key, i] = sorted[key, i - 1]
	sorted[key, i] = $6 + 0
	makespan[key] = (sorted[key, int((n + 1) / 2)] + sorted[key, int(n / 2) + 1]) / 2
}

function header(  c, titles, rule) {
	for (c = 1; c <= contenders; c++) titles = titles " " contender[c] " (s) |"
	for (c = 1; c < contenders; c++)
		titles = titles " " contender[contenders] " / " contender[c] " |"
	for (c = 1; c <= 2 * contenders; c++) rule = rule "---:|"
	print "| Workflow | Jobs |" titles "\n|---|" rule
}

function summary(title, values,  c) {
	printf "| %s | |", title
	for (c = 1; c <= contenders; c++) printf " |"
	for (c = 1; c < contenders; c++) printf " %.3f |", values[c]
	print ""
}

function table(run,  w, c, name, ratio, logs, mean, worst) {
	header()
	for (w = 1; w <= workflows; w++) {
		name = workflow[w]
		printf "| %s | %d |", name, jobs[name]
		for (c = 1; c <= contenders; c++)
			printf " %.1f |", makespan[name, contender[c], run]
		for (c = 1; c < contenders; c++) {
			ratio = makespan[name, contender[contenders], run]
			ratio /= makespan[name, contender[c], run]
			printf " %.3f |", ratio
			logs[c] += log(ratio)
			mean[c] = exp(logs[c] / w)
			if (ratio > worst[c]) worst[c] = ratio
		}
		print ""
	}
	if (contenders == 1) return
	summary("**geometric mean**", mean)
	summary("worst", worst)
}

END {
	for (run = 1; run <= runs; run++) {
		if (runs > 1) printf "%sRun %d:\n\n", (run > 1 ? "\n" : ""), run
		table(run)
	}
}
