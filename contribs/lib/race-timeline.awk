# Draws lanes' records (see race.sh) on one time axis, a row for each node.
# Usage: awk -v width=COLUMNS -v factors="1 1 2" -f THIS title=TEXT RECORDS...

BEGIN { FS = "\t"; nodes = split(factors, factor, " ") }

FNR == 1 { titles[++lanes] = title; first[lanes] = $4 }

{
	lane[NR] = lanes; kind[NR] = $2; node[NR] = $3; start[NR] = $4; end[NR] = $5
	if ($4 < first[lanes]) first[lanes] = $4
	if (!($2 in letter)) name_kind($2)
}

# A kind takes the first letter of its name that is free, else any free one.
function name_kind(name,  candidates, i, c) {
	candidates = tolower(name) "abcdefghijklmnopqrstuvwxyz"
	letter[name] = "#"
	for (i = 1; i <= length(candidates); i++) {
		c = substr(candidates, i, 1)
		if (c !~ /[a-z]/ || c in taken) continue
		taken[c]; letter[name] = c
		gsub(/[^ -~]/, "?", name)
		legend[++kinds] = c " " name
		return
	}
}

# Each column shows the job that fills most of it, so short ones stay visible.
function paint(job,  from, to, column, share, key) {
	from = (start[job] - first[lane[job]]) * width / span
	to = (end[job] - first[lane[job]]) * width / span
	for (column = int(from); column < to; column++) {
		share = (to < column + 1 ? to : column + 1) - (from > column ? from : column)
		key = lane[job] SUBSEP node[job] SUBSEP column
		if (share > filled[key]) { filled[key] = share; cell[key] = job }
	}
}

function row(l, name,  text, column, job, previous) {
	for (column = 0; column < width; column++) {
		job = cell[l, name, column]
		if (!job) text = text "."
		else if (job == previous) text = text letter[kind[job]]
		else text = text toupper(letter[kind[job]])
		previous = job
	}
	return text
}

END {
	for (job = 1; job <= NR; job++)
		if (end[job] - first[lane[job]] > span) span = end[job] - first[lane[job]]
	for (job = 1; job <= NR; job++) paint(job)
	for (l = 1; l <= lanes; l++) {
		printf "\n%s\n", titles[l]
		for (n = 1; n <= nodes; n++)
			printf "  n%d %dx  %s\n", n, factor[n], row(l, "n" n)
	}
	printf "%9s0 s%" (width - 3) "s\n\n", "", sprintf("%.1f s", span)
	line = "A capital starts a job:"
	for (i = 1; i <= kinds; i++) {
		if (length(line legend[i]) > width + 7) { print line; line = "" }
		line = line "  " legend[i]
	}
	print line
}
