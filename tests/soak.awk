# The soak's invariants, over one listing of the queue. Prints what is broken.
# "seen" is its memory: "JOB PRIORITY", "JOB reordered" and "JOB waits".

function noted(key) {
	return match($7, "[[ ]" key "=[^] ]*") ? \
		substr($7, RSTART + length(key) + 2, RLENGTH - length(key) - 2) : ""
}

function remember(fact) {
	if (!(($1 " " fact) in known))
		print $1, fact >>"seen"
}

FILENAME == "touched" { touched[$1] }
FILENAME == "seen" {
	known[$0]
	if (split($0, word, " ") && word[2] ~ /^[0-9]/)
		first_priority[word[1]] = word[2]
}
FILENAME == "started" && starts[$0]++ { print "started twice: job " $0 }

FILENAME == "queue" && $2 == "PENDING" {
	if ($4 != "")
		print "job " $1 " requires node " $4 ", which nobody asked for"
	if (!$3 && !($1 in touched) && $6 == "N/A")
		print "job " $1 " is held (" $5 "), which nobody asked for"
	if (noted("do") == "wait" && !noted("observe")) {
		remember("waits")
		# The slack allows for a busy machine.
		if (now - noted("at") > max_wait + 60)
			print "job " $1 " waits past hetero_max_wait"
	}
	if (noted("to") == $3)
		remember("reordered")

	# Slurm's own priority is the job's or in its note, and never changes.
	stock = (noted("to") == $3) ? noted("prio") : $3
	if (($1 in touched) || $6 != "N/A")
		next
	if (!($1 in first_priority))
		remember(stock)
	else if (first_priority[$1] != stock)
		print "job " $1 " had the stock priority " first_priority[$1] ", now " stock
}
