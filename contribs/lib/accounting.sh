# shellcheck shell=bash
# The MariaDB and slurmdbd of a private cluster; contribs/cluster sets the
# variables.
# shellcheck disable=SC2154

accounting_settings() {
	cat <<-EOF
		AccountingStorageType=accounting_storage/slurmdbd
		AccountingStorageHost=127.0.0.1
		AccountingStoragePort=$((base_port + 2))
		AccountingStoragePass=$dir/run/munge.socket
	EOF
	[ "$accounting" != enforce ] || printf '%s\n' \
		AccountingStorageEnforce=associations,limits,qos AccountingStorageTRES=gres/gpu
}

sql() {
	mariadb --no-defaults --socket="$dir/database/socket" --user=root -e "$1"
}

# slurmdbd would make its database itself, but then retries on the connection
# that failed, which MariaDB 11.8's client library leaves unusable.
database_up() {
	sql "create database if not exists slurm_acct_db" 2>/dev/null
}

# Root has no password, so it listens only on a socket that others cannot reach.
# Its data end with the cluster, so nothing is synced. A server that starts
# deletes the temporary tables in its tmpdir, those of other servers too.
start_database() {
	local options=(--no-defaults --user="$(id -un)" --datadir="$dir/database"
		--tmpdir="$dir/database" --innodb-log-file-size=8M --innodb-buffer-pool-size=32M
		--innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=0
		--innodb-file-per-table=0 --innodb-stats-persistent=0
		--innodb-use-native-aio=0 --debug-no-sync)
	mkdir -m 700 "$dir/database"
	mariadb-install-db "${options[@]}" --skip-test-db --skip-name-resolve \
		--auth-root-authentication-method=normal >"$dir/log/mariadb.out" 2>&1 ||
		failed_start "the database was not made"
	launch mariadb "$(command -v mariadbd)" "${options[@]}" \
		--socket="$dir/database/socket" --skip-networking
	poll 60 started database_up mariadb || failed_start "mariadb did not start"
}

slurmdbd_up() {
	sacctmgr -n list cluster >/dev/null 2>&1
}

start_slurmdbd() {
	launch slurmdbd env "MYSQL_UNIX_PORT=$dir/database/socket" \
		"$(command -v slurmdbd)" -D
	poll 60 started slurmdbd_up slurmdbd || failed_start "slurmdbd did not start"
}

# administer SACCTMGR_WORD...: sacctmgr is wordy, so only a failure is shown.
administer() {
	sacctmgr -i "$@" >>"$dir/log/sacctmgr.out" 2>&1 ||
		failed_start "sacctmgr $* failed"
}

# Only a running slurmctld registers TRES, and until then sacctmgr could set no
# limit on them. slurmdbd makes their table, and reads it only when it starts.
register_tres() {
	local rows
	rows=$(sed -n 's/^AccountingStorageTRES=//Ip' "$SLURM_CONF" | tr , '\n' |
		sed -nE "s,^(gres|license)/([[:alnum:]:_.-]+)$,(0\, '\L\1'\, '\2'),Ip" | paste -sd,)
	[ -n "$rows" ] || return 0
	destroy slurmdbd
	sql "insert into slurm_acct_db.tres_table (creation_time, type, name) values $rows"
	start_slurmdbd
}

start_accounting() {
	install -m 600 /dev/stdin "$dir/slurmdbd.conf" <<-EOF
		AuthInfo=socket=$dir/run/munge.socket
		CommunicationParameters=NoInAddrAny
		DbdHost=localhost
		DbdPort=$((base_port + 2))
		SlurmUser=$(id -un)
		PidFile=$dir/run/slurmdbd.pid
		StorageType=accounting_storage/mysql
		StorageHost=localhost
		StorageUser=root
	EOF
	start_database
	start_slurmdbd
	register_tres
	administer add cluster "$(sed -n 's/^ClusterName=//Ip' "$SLURM_CONF")"
}
