# shellcheck shell=bash
# Writes the configuration of a private cluster; contribs/cluster sets the
# variables.
# shellcheck disable=SC2154

stock_plugin_dir() {
	local prefix candidate
	prefix=$(dirname "$(dirname "$(command -v slurmctld)")")
	for candidate in "$prefix"/lib{,64}/slurm "$prefix"/lib/*/slurm-wlm \
		/usr/lib/*/slurm-wlm /usr/lib64/slurm; do
		if [ -f "$candidate/select_cons_tres.so" ]; then
			echo "$candidate"
			return
		fi
	done
	die "cannot find Slurm's plugins below $prefix"
}

# fake_gpus NODE GRES: a device for each GPU of "gpu:TYPE:COUNT,...".
fake_gpus() {
	local node=$1 entries entry name type count index=0 device
	IFS=, read -ra entries <<<"$2"
	for entry in "${entries[@]}"; do
		IFS=: read -r name type count <<<"$entry"
		[ "$name" = gpu ] || continue
		[ -n "$count" ] || { count=$type; type=; }
		for (( ; count > 0; count--)); do
			device=$dir/dev/$node-gpu$((index++))
			# Slurm insists on a character device.
			ln -s /dev/null "$device"
			echo "NodeName=$node Name=gpu ${type:+Type=$type }File=$device"
		done
	done
}

node_lines() {
	local spec name port=$((base_port + 4))
	for spec in "${nodes[@]}"; do
		name=${spec%% *}
		echo "NodeName=$name NodeHostname=$name NodeAddr=127.0.0.1 Port=$((port++))${spec#"$name"}"
		if [[ $spec =~ [Gg]res=([^ ]+) ]]; then
			fake_gpus "$name" "${BASH_REMATCH[1]}" >>"$dir/gres.conf"
		fi
	done
}

# Slurm complains of a key that is set twice, so a --conf line replaces ours.
without_overridden() {
	awk -F= -v lines="$(printf '%s\n' "${extra[@]%%=*}")" '
		BEGIN { for (n = split(tolower(lines), key, "\n"); n; n--) set[key[n]] }
		!(tolower($1) in set)'
}

# Of two settings of one parameter Slurm takes the first, which is the caller's.
# There is no SrunPortRange: on 22.05, an srun fails if another binds its port at once.
write_slurm_conf() {
	local plugin_dirs parameters=$parameters
	[ "$clock" != fast ] || parameters+=${parameters:+,}$CLOCK_PARAMETERS
	plugin_dirs=${plugins:+$dir/plugins:}$(stock_plugin_dir)
	without_overridden <<-EOF
		ClusterName=hetero
		SlurmctldHost=localhost(127.0.0.1)
		SlurmctldPort=$base_port
		CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
		SlurmUser=$(id -un)
		SlurmdUser=$(id -un)
		AuthType=auth/munge
		AuthInfo=socket=$dir/run/munge.socket
		StateSaveLocation=$dir/state
		SlurmdSpoolDir=$dir/spool/%n
		SlurmctldPidFile=$dir/run/slurmctld.pid
		SlurmdPidFile=$dir/run/%n.pid
		SlurmctldLogFile=$dir/log/slurmctld.log
		SlurmdLogFile=$dir/log/%n.log
		PlugStackConfig=$dir/plugstack.conf
		PluginDir=$plugin_dirs
		MailProg=/bin/true
		MpiDefault=none
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SlurmdParameters=config_overrides
		ReturnToService=2
		KillWait=2
		GresTypes=gpu
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SchedulerType=sched/backfill
		PriorityType=priority/basic
		${parameters:+SchedulerParameters=$parameters}
	EOF
	[ -z "$accounting" ] || accounting_settings | without_overridden
	[ "$clock" != fast ] || clock_settings | without_overridden
	echo "NodeName=DEFAULT CPUs=1 RealMemory=1000"
	node_lines
	printf '%s\n' "${extra[@]}"
	grep -qi '^PartitionName=' < <(printf '%s\n' "${extra[@]}") ||
		echo "PartitionName=main Nodes=ALL Default=YES"
}

# Slurm listens on the address of the host's name. Where that is not 127.0.0.1,
# nss_wrapper gives the cluster's processes a name for which it is.
write_env() {
	local rate=1
	[ "$clock" != fast ] || rate=$CLOCK_RATE
	printf 'export %s=%q\n' HETERO_CLUSTER "$dir" SLURM_CONF "$dir/slurm.conf" \
		HETERO_CLOCK_RATE "$rate" HETERO_CLOCK_ORIGIN "$EPOCHSECONDS"
	# shellcheck disable=SC2016 # expanded where the file is sourced
	printf 'export PATH=%q:$PATH\n' \
		"$HETERO_BUILD${HETERO_SLURM_PREFIX:+:$HETERO_SLURM_PREFIX/bin}"
	if [ "$(getent ahostsv4 "$(uname -n)" | awk '{ print $1; exit }')" != \
		127.0.0.1 ]; then
		echo "127.0.0.1 localhost" >"$dir/hosts"
		printf 'export %s=%q\n' LD_PRELOAD libnss_wrapper.so \
			NSS_WRAPPER_HOSTS "$dir/hosts" NSS_WRAPPER_HOSTNAME localhost \
			NSS_WRAPPER_DISABLE_DEEPBIND 1
	fi
}

write_config() {
	: >"$dir/gres.conf"
	: >"$dir/plugstack.conf"
	case $(slurm_version) in
	22.* | 23.* | 24.05.*) ;;
	*) echo CgroupPlugin=disabled >"$dir/cgroup.conf" ;;
	esac
	write_slurm_conf >"$dir/slurm.conf"
	write_env >"$dir/env"
}
