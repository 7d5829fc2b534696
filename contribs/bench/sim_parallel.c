/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contribs/bench/sim_bench.h"
#include "src/shetero/formats/history/history.h"
#include "src/shetero/formats/source.h"

#define MAX_JOBS 12000

static const char help[] =
	"Usage: sim_parallel [--param LIST] TRACE_DIRECTORY "
	"[KTH|HPC2N|Curie]\n\n"
	"Replays three archive traces on nodes of three speeds, and prints "
	"each\n"
	"policy's mean turnaround over that of the best stock set-up.\n";

static const struct {
	const char *name;
	const char *file;
	int nodes;
	int cpus;
} machines[] = {
	{ "KTH", "kth-sp2-1996.swf.gz", 10, 10 },
	{ "HPC2N", "hpc2n-2002-excerpt.swf", 30, 8 },
	{ "Curie", "cea-curie-2012-sample.swf.gz", 630, 128 },
};
static const double loads[] = { 0.7, 0.85 };

/* Stretches the arrivals of the first jobs, and gives how many those are. */
static size_t _set_load(trace_t *trace, double load)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	size_t count = HT_MIN(trace->job_count, MAX_JOBS);
	double work = 0, speed = 0,
	       span = trace->jobs[count - 1].submit - trace->jobs->submit;

	for (size_t i = 0; i < cluster->node_count; i++)
		speed += cluster->nodes[i].cpus * cluster->nodes[i].traits.perf;
	for (size_t i = 0; i < count; i++)
		work += trace->jobs[i].work *
			ht_request_cpus(&trace->jobs[i].needs->request);
	for (size_t i = 0; i < count; i++) {
		trace_job_t *job = &trace->jobs[i];

		job->submit *= work / speed / load / span;
		/*
		 * The load counts every job as work that a faster node speeds
		 * up.
		 */
		job->timing = TIMING_WORK;
		job->limit = fmaxf(job->limit, (float) job->work + 60);
	}
	return count;
}

/* Prints a row, and gives hetero's ratio. */
static double _run_cell(trace_t *trace, const char *name, double load)
{
	static const policy_t shown[] = { POLICY_STOCK, POLICY_TUNED,
					  POLICY_ONE_CLASS, POLICY_HETERO };
	size_t count = _set_load(trace, load);
	double means[POLICY_COUNT], best = INFINITY;

	for (policy_t policy = 0; policy < POLICY_COUNT; policy++) {
		outcome_t outcome = replay_run(&(replay_t){
			.trace = trace, .end = count, .policy = policy });

		if (outcome.all.timeouts ||
		    (outcome.all.jobs != (double) count))
			cli_die("some jobs did not complete");
		means[policy] =
			outcome.all.turnaround / outcome.all.submissions;
		if (policy != POLICY_HETERO)
			best = fmin(best, means[policy]);
		free(outcome.users);
	}
	printf("| %s | %g | %.2f |", name, load, best / 3600);
	for (size_t i = 0; i < HT_COUNT(shown); i++)
		printf(" %.2f |", means[shown[i]] / best);
	puts("");
	fflush(stdout);
	return means[POLICY_HETERO] / best;
}

/* Gives the sum of the logarithms of hetero's ratios. */
static double _run_machine(size_t index, const char *directory,
			   const char *parameters)
{
	int fifth = machines[index].nodes / 5;
	char *path = ht_format("%s/%s", directory, machines[index].file),
	     *nodes = ht_format(
		     "SelectTypeParameters=CR_CPU\nNodeName=DEFAULT CPUs=%d\n"
		     "NodeName=a[1-%d] Features=perf:1\nNodeName=b[1-%d] "
		     "Features=perf:1.4\nNodeName=c[1-%d] Features=perf:1.9\n",
		     machines[index].cpus, 2 * fifth, 2 * fifth, fifth);
	site_t site;
	trace_t trace = { .site = &site };
	source_t source;
	ht_error_t error;
	double sum = 0;

	bench_parse_site(&site, nodes, parameters);
	if (source_read(&source, path, TRACE_MAX_BYTES, &error) ||
	    trace_parse(&trace, path, source.text, &error))
		cli_die("%s", error.text);
	trace_finish(&trace);
	if (trace.job_count < 2)
		cli_die("%s has too few jobs", path);
	for (size_t i = 0; i < HT_COUNT(loads); i++)
		sum += log(_run_cell(&trace, machines[index].name, loads[i]));
	trace_free(&trace);
	site_free(&site);
	free(source.text);
	free(nodes);
	free(path);
	return sum;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "param", required_argument, NULL, 'p' }, { 0 }
	};
	const char *parameters = "";
	double sum = 0;
	size_t cells = 0;

	while (cli_option(argc, argv, "", options, help) != -1)
		parameters = optarg;
	if (optind == argc)
		cli_usage_error("name the directory of the traces");
	puts("| Trace | Load | Best stock, hours | Default | Tuned | One-class "
	     "| hetero |\n|---|--:|--:|--:|--:|--:|--:|");
	for (size_t i = 0; i < HT_COUNT(machines); i++) {
		if (argv[optind + 1] &&
		    (strcmp(argv[optind + 1], machines[i].name) != 0))
			continue;
		sum += _run_machine(i, argv[optind], parameters);
		cells += HT_COUNT(loads);
	}
	if (!cells)
		cli_usage_error("there is no trace %s", argv[optind + 1]);
	printf("\nGeometric mean: %.3f\n", exp(sum / (double) cells));
	return EXIT_SUCCESS;
}
