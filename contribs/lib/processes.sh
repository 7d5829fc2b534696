# shellcheck shell=bash
# Daemons of a private cluster in $dir. Each runs below a subreaper of its own,
# so that whatever it starts, even a job that detaches, can be found and ended.
# shellcheck disable=SC2154 # $dir is the caller's

# Prints a process's start time, which tells it from a later one with its id.
birth() {
	local stat
	read -r stat 2>/dev/null <"/proc/$1/stat" || return 1
	read -ra stat <<<"${stat##*) }"
	[ "${stat[0]}" != Z ] && echo "${stat[19]}"
}

has_ended() {
	! birth "$1" >/dev/null
}

# Runs a command that outlives this script and holds none of its descriptors.
detach() {
	(
		for fd in /proc/"$BASHPID"/fd/*; do
			fd=${fd##*/}
			[ "$fd" -le 2 ] || exec {fd}>&-
		done
		exec setsid "$@"
	) </dev/null &
}

# launch NAME COMMAND...
launch() {
	local name=$1
	shift
	# shellcheck disable=SC2016 # expanded by the inner shell
	detach tini -s -- sh -c '"$@"; true >"$0.$PPID"; exec sleep infinity' \
		"$dir/run/exited" "$@" >>"$dir/log/$name.out" 2>&1
	echo "$! $(birth $!)" >>"$dir/run/$name.reaper"
}

# Whether the command that was last launched as NAME has exited.
has_exited() {
	local launches
	mapfile -t launches <"$dir/run/$1.reaper"
	[ -e "$dir/run/exited.${launches[-1]%% *}" ]
}

# Prints the ids of NAME's subreapers that still run.
reapers() {
	local pid born
	[ -f "$dir/run/$1.reaper" ] || return 0
	while read -r pid born; do
		[[ -z $born || $(birth "$pid") != "$born" ]] || echo "$pid"
	done <"$dir/run/$1.reaper"
}

# descendants PID...: prints the ids of the live processes below the given ones.
descendants() {
	ps -e -o pid=,ppid=,stat= | awk -v roots="$*" '
		function walk(pid,  count, child, i) {
			count = split(children[pid], child, " ")
			for (i = 1; i <= count; i++) {
				print child[i]
				walk(child[i])
			}
		}
		$3 !~ /^Z/ { children[$2] = children[$2] " " $1 }
		END { for (n = split(roots, root, " "); n; n--) walk(root[n]) }'
}

# destroy NAME...: kills the daemons and all that they started.
destroy() {
	local name roots victims
	# Again and again, because a subreaper may not have started its command yet.
	while mapfile -t roots < <(for name; do reapers "$name"; done) &&
		[ "${#roots[@]}" != 0 ]; do
		# Stopped, a subreaper stays to adopt the orphans.
		kill -STOP "${roots[@]}" 2>/dev/null || true
		while mapfile -t victims < <(descendants "${roots[@]}") &&
			[ "${#victims[@]}" != 0 ]; do
			kill -KILL "${victims[@]}" 2>/dev/null || true
		done
		# Its child is dead, so it reaps the rest and exits.
		kill -CONT "${roots[@]}" 2>/dev/null || true
		sleep 0.05
	done
	for name; do rm -f "$dir/run/$name.reaper"; done
}

# Prints the first of COUNT free ports, all below the ephemeral range. A link
# that points at the cluster claims the block against clusters that are starting.
# Ports belong to the whole machine, so the links do not follow TMPDIR.
claim_ports() {
	local count=$1 base claim
	for _ in {1..200}; do
		base=$((10000 + RANDOM % (22000 / count) * count))
		claim=/tmp/hetero-ports.$base
		[ ! -L "$claim" ] || [ -e "$claim" ] || rm -f "$claim" 2>/dev/null
		echo "$claim" >"$dir/run/ports"
		ln -sT "$dir" "$claim" 2>/dev/null || continue
		if cat /proc/net/tcp /proc/net/tcp6 2>/dev/null |
			awk -v low="$(printf %04X "$base")" \
				-v high="$(printf %04X $((base + count)))" '
				{ sub(/.*:/, "", $2) }
				$4 == "0A" && $2"" >= low"" && $2"" < high"" { used = 1 }
				END { exit used }'; then
			echo "$base"
			return
		fi
		rm -f "$claim"
	done
	die "no block of $count free ports"
}

release_ports() {
	local claim
	read -r claim 2>/dev/null <"$dir/run/ports" || return 0
	[ "$(readlink "$claim")" != "$dir" ] || rm -f "$claim"
}
