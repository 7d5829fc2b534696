#!/usr/bin/env bats
# shetero advise, and what check --conf says of a slurm.conf.
# shellcheck disable=SC2154 # run sets $stderr

load ../live/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir plugins
	printf '%s\n' ClusterName=alpha SlurmctldHost=localhost SelectType=select/cons_tres \
		'NodeName=old[1-4] # since 2019' 'NodeName=new[1-4] Features=new' \
		'PartitionName=main Nodes=ALL Default=YES' >slurm.conf
}

teardown() {
	cd /
}

make_history() {
	"$BATS_TEST_DIRNAME/histories.py" 1 "$@" >"jobs"
}

# advise FILTER [OPTION]...
advise() {
	shetero advise jobs --conf slurm.conf --plugin-dir "$PWD/plugins" --json "${@:2}" | jq -c "$1"
}

# verdicts FILE: what decides in each partition.
verdicts() {
	{ shetero check --conf "$1" --json 2>/dev/null || true; } |
		jq -r '[.partitions[] | "\(.name)=\(.decided_by)"] | join(" ")'
}

# scontrol reads the whole file before it answers this, and asks no controller.
slurm_accepts() {
	run -0 env SLURM_CONF="$PWD/$1" scontrol show hostnames 'n[1-2]'
	[[ $output != *rror* ]]
}

@test "factors are found though users with long jobs favour the fast nodes" {
	make_history 4000 'old[1-4]=1' 'new[1-4]=2'
	equal "$(advise '[.nodes.old4.factor, (.nodes.new1 | .low < 2 and 2 < .high and .high < 2.2)]')" '[1,true]'
	advise '.kinds[0].speeds | .new1.speed > 1.7 * .old1.speed' | grep true
}

@test "a user who sends a kind's large jobs to the fast nodes biases nothing" {
	make_history 4000 'old[1-4]=1' 'new[1-4]=2' by-size
	advise '.nodes.new1.factor | . > 1.85 and . < 2.15' | grep true
}

@test "on one speed it advises against installing, first, and changes nothing" {
	make_history 2000 'old[1-4]=1' 'new[1-4]=1'
	run -0 shetero advise jobs --conf slurm.conf --output new.conf
	[[ ${lines[0]} == "Nothing to gain: the nodes have one speed"* ]]
	cmp slurm.conf new.conf
	equal "$(advise '[.install, .turnaround_ratio.mean, .nodes.new1.factor]')" '[false,1,1]'
}

@test "nodes that the history does not know are named for calibrating" {
	make_history 300 'old[1-4]=1'
	equal "$(advise '[.install, .nodes.new1.source, .calibrate.cpus]')" '[false,"unknown","old1,new1"]'
}

@test "it says so if the site has GPUs and the history shows none" {
	make_history 20 'old[1-4]=1'
	echo 'NodeName=gpu Gres=gpu:v100:1' >>slurm.conf
	shetero advise jobs --conf slurm.conf | xargs -d '\n' | grep -F 'only if AccountingStorageTRES has gres/gpu'
}

@test "the plugin is not credited with what a Weight would do" {
	sed -i s/old/base/ slurm.conf
	make_history 1000 'base[1-4]=1' 'new[1-4]=4'
	awk -F '|' -v OFS='|' 'NR > 1 { for (i = 6; i < 9; i++) $i = sprintf("%d", $i + NR * 90000) } 1' jobs >idle
	mv idle jobs
	equal "$(advise '[.install, .best_stock, .turnaround_ratio.high < 0.4, .replay.matches]')" '[false,"tuned",true,true]'
}

@test "the file keeps comments and includes, the diff gives the same, and Slurm accepts both" {
	make_history 1500 'old[1-4]=1' 'new[1-4]=2'
	printf '%s\r\n' 'NodeName=DEFAULT RealMemory=1000' "NodeName=old[1-4] \\" ' Weight=20 # since 2019' \
		'NodeName=new[1-4] Feature=new weight = 10' 'NodeName=big RealMemory=9000 Weight=90' \
		'NodeName=gpu Gres=gpu:1 Weight=99' >nodes.conf
	echo GresTypes=gpu >other.conf
	sed -i '/^NodeName/d; s/^Partition/Include nodes.conf\nInclude other.conf\n&/; s/cons_tres/cons_res/' slurm.conf
	printf '# The end' >>slurm.conf
	equal "$(verdicts slurm.conf)" main=plugin
	mkdir elsewhere
	advise . --output elsewhere/new.conf --diff changes >/dev/null
	grep -F ' Weight=10 Features=perf:1 # since 2019' elsewhere/new.conf
	grep -x "Include $PWD/other.conf" elsewhere/new.conf
	grep -x '# The end' elsewhere/new.conf
	grep -F 'big RealMemory=9000 Weight=90' elsewhere/new.conf
	grep -F 'Weight=99' elsewhere/new.conf
	patch --binary -p0 <changes
	for file in elsewhere/new.conf slurm.conf; do
		equal "$(verdicts "$file")" main=hetero
		slurm_accepts "$file"
	done
	equal "$(advise .changes)" '[]'
}

@test "a partition for each generation gets one that spans them, and dearer nodes stay allowed" {
	make_history 1500 'old[1-4]=1' 'new[1-4]=2'
	sed -i '/^Partition/d; s/Features=new/& CPUs=4/' slurm.conf
	printf '%s\n' 'PartitionName=one Nodes=old[1-4] Default=YES TRESBillingWeights=CPU=1' \
		'PartitionName=two Nodes=new[1-4] TRESBillingWeights=CPU=2' >>slurm.conf
	advise '.turnaround_ratio.mean < 1' --output new.conf | grep true
	equal "$(verdicts new.conf)" 'one=one_speed two=one_speed any=hetero'
	grep -x 'PartitionName=any .* TRESBillingWeights=CPU=1 Default=YES' new.conf
	grep -x SchedulerParameters=hetero_dearer=yes new.conf
	slurm_accepts new.conf
}

@test "without the plugin's directory the file still reads, and no input is overwritten" {
	make_history 500 'old[1-4]=1' 'new[1-4]=2'
	run -0 --separate-stderr shetero advise jobs --conf slurm.conf --plugin-dir "$PWD/none" --output new.conf
	[[ $stderr == *"only a comment"* ]]
	slurm_accepts new.conf
	run -1 shetero advise jobs --conf slurm.conf --output ./slurm.conf
	[[ $output == *"is an input"* ]]
}

@test "the page has plots, and keeps names as text" {
	make_history 500 'old[1-4]=1' 'new[1-4]=2'
	sed -i 's/|user\([0-9]*\)|/|<b>\1|/' jobs
	equal "$(advise '[.users, .accounts, .sizes | length]' --html page.html)" '[20,4,1]'
	grep -q '<svg' page.html
	grep -q '&#60;b&#62;' page.html
	run -1 grep '<b>\|<script\|src=' page.html
}

@test "check and simulate say what decides in each partition" {
	make_history 20 'old[1-4]=1'
	printf '%s\n' 'NodeName=old[1-4] Gres=gpu:v100:1' 'NodeName=new Features=perf:2' 'NodeName=heavy Features=perf:2 Weight=5' \
		'NodeName=a100 Gres=gpu:a100:1' SchedulerParameters=hetero_gres=gpu:a100:3 \
		'PartitionName=both Nodes=old1,new Default=YES' 'PartitionName=one Nodes=old2' \
		'PartitionName=weights Nodes=old1,heavy' 'PartitionName=spread Nodes=old1,new LLN=yes' \
		'PartitionName=bills Nodes=old1,a100 TRESBillingWeights=GRES/gpu:v100=1,GRES/gpu:a100=2' >slurm.conf
	equal "$(verdicts slurm.conf)" 'both=hetero one=one_speed weights=weight spread=packing bills=billing'
	shetero simulate jobs --conf slurm.conf | grep 'In partition weights, hetero cannot change placement: Weight decides'
	sed -i 's/a100:3/&,hetero_dearer=bill/' slurm.conf
	[[ $(verdicts slurm.conf) == *bills=hetero ]]
	sed -i 's/a100=2/a100=4/' slurm.conf
	[[ $(verdicts slurm.conf) == *bills=billing ]]
}

# real_site NAME NODE SED VERDICTS PARTITION: the script gives its generations factors.
real_site() {
	cp -r "$DATA/slurm-conf/$1" .
	chmod -R u+w "$1"
	sed -i -E "$3" "$1"/*.conf
	equal "$(verdicts "$1/slurm.conf")" "$4"
	printf '%s\n' 'JobID|Submit|Elapsed|NodeList' "1|1700000000|01:00:00|$2" >"jobs"
	shetero advise jobs --conf "$1/slurm.conf" --plugin-dir plugins --output "$1/new.conf" >/dev/null
	[[ " $(verdicts "$1/new.conf")" == *" $5=hetero"* ]]
}

@test "what decides at five real sites, and that placement can change under the proposed file" {
	need_data
	real_site ub-ccr n001 's/Gold-6230/&,perf:1.3/' 'general-compute=weight debug=one_speed' general-compute
	grep 'NodeName=b.*Weight=160' ub-ccr/new.conf
	grep 'NodeName=g\[.*Weight=190' ub-ccr/new.conf
	real_site genomedk s01n31 's/Feature=s02/&,perf:1.3/' 'normal=plugin express=plugin fat1=plugin fat2=plugin' normal
	real_site pal goedel 's/^GresTypes.*/&\nSchedulerParameters=hetero_gres=gpu:rtx_3090:2/' \
		'all=hetero goedel=one_speed turing=one_speed hydra=one_speed fear=one_speed' all
	real_site slac nu-gpu01 's/^GresTypes.*/&\nSchedulerParameters=hetero_gres=gpu:v100:2/' \
		'shared=weight ml=one_speed neutrino=one_speed cryoem=weight atlas=one_speed lcls=one_speed' shared
	real_site cirrus r1i0n0 '/^NodeName=r2i[0-2]n/s/$/ Features=perf:1.3/' "$(echo maintenance-{all=weight,cpu=weight} \
		maintenance-{gpu,r1}=one_speed maintenance-r2=weight maintenance-highmem=one_speed standard=weight \
		{highmem,gpu,tds,gpu-tds}=one_speed)" standard
}

# reads_as_one_job: standard input has a job of an hour on "new1".
reads_as_one_job() {
	equal "$(shetero simulate - --conf slurm.conf --json |
		jq -c '[.trace.jobs, .trace.skipped, .policies.stock.run_seconds.mean, .policies.stock.job_cpu_seconds]')" '[1,0,3600,3600]'
}

@test "sacct's output reads alike, however it was saved" {
	head='JobID|JobName|Submit|Start|End|ReqTRES|AllocTRES|NodeList|Comment'
	times='2024-03-04T10:00:00|2024-03-04T10:00:00|2024-03-04T11:00:00'
	row="7|a|$times|cpu=1,node=1|cpu=1,node=1|new1|b"
	for delimiter in '|' ',' ';' '^|^' '<SEP>' $'\t' :::; do
		printf '%s\n' "${head//|/$delimiter}" "${row//|/$delimiter}" | reads_as_one_job
	done
	printf '%s\n' "$head" "${row/|a|/|a|b$'\n\n'c|}|d" 'more of the comment' | reads_as_one_job
	printf '%s\n' "$head" '7|a|2024-03-04T10:00:00-0500|2024-03-04T16:00:00+01:00|2024-03-04T16:00:00Z|||new1|' | reads_as_one_job
	printf '%s\r\n' ',JobID,User,JobName,Submit,Elapsed,NCPUS,Comment' \
		'0,7.0,ann,"a,""b""' 'c",04.03.2024 10:00,0 days 01:00:00,1.0,nan' | reads_as_one_job
	printf '%s\n' 'JobID         Submit ElapsedR ' '----- -------------- -------- ' '7         1700000000     3600 ' | reads_as_one_job
	jq -n '{meta: {}, jobs: [{job_id: 7, nodes: "new1", state: {current: ["COMPLETED"]}, tres: {allocated: [{type: "cpu", count: 1}]},
		time: {submission: 1, start: 5, end: 3605, limit: {set: true, infinite: true, number: 0}}}]}' | reads_as_one_job
	echo '1 0 0 3600 1 -1 -1 1 7200 -1 1 7 1 1 1 1 -1 -1 {3,3} day' | reads_as_one_job
}

@test "what cannot be read is refused for its true cause" {
	run -1 shetero simulate - --conf slurm.conf <<<$'JobID,Submit,Elapsed\n7,3/4/24 10:00,01:00:00'
	[[ $output == *"(line 2): its id or one of its times cannot be read"* ]]
	run -1 shetero simulate - --conf slurm.conf <<<$'{"jobs": [\n{"job_id": 7'
	[[ $output == *":2: this job's JSON is damaged"* ]]
}

@test "slurm.conf's rarer forms are read as Slurm reads them" {
	mkdir -p alpha queues
	echo 'NodeName=n[1-2] Features=x' >nodes.conf
	echo 'Include nodes.conf' >alpha/alpha.conf
	echo 'PartitionName=p Nodes=feature{x} MaxTime=-1' >queues/small.conf
	printf '%s\n' ClusterName=Alpha 'Include %c/%c.conf' 'include /no/such/etc/queues/small.conf' >slurm.conf
	run -0 shetero check --conf slurm.conf --json
	equal "$(jq -c '[.classes[0].nodes, .partitions[0].reason, (.findings[0] | .level, .topic)]' <<<"$output")" \
		'[["n1","n2"],"all its nodes have one speed","warning","file"]'
}
