/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contribs/bench/sim_bench.h"
#include "src/common/base/random.h"
#include "src/shetero/formats/history/history.h"
#include "src/shetero/formats/source.h"

#define MAX_JOBS 12000
/*
 * A seed moves each run time by about this share, which gives another schedule.
 */
#define JITTER 0.01

static const char help[] =
	"Usage: sim_parallel [OPTION]... TRACE_DIRECTORY [KTH|HPC2N|Curie]\n\n"
	"Replays three archive traces on nodes of three speeds, and prints "
	"each\n"
	"policy's mean turnaround over that of the best stock "
	"set-up.\n\n" BENCH_HELP(1001);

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
	}
	return count;
}

static double _mean_turnaround(const trace_t *trace, size_t count,
			       policy_t policy)
{
	outcome_t outcome = replay_run(
		&(replay_t){ .trace = trace, .end = count, .policy = policy });

	if (outcome.all.timeouts || (outcome.all.jobs != (double) count))
		cli_die("some jobs did not complete");
	free(outcome.users);
	return outcome.all.turnaround / outcome.all.submissions;
}

/* Fills in each policy's mean turnaround. */
static void _run_seed(const trace_t *trace, size_t count, uint64_t seed,
		      double *means)
{
	trace_t moved = *trace;
	ht_random_t random = { seed };

	moved.jobs = ht_alloc(count, sizeof(*moved.jobs));
	for (size_t i = 0; i < count; i++) {
		trace_job_t *job = &moved.jobs[i];

		*job = trace->jobs[i];
		job->work *= exp(JITTER * ht_random_normal(&random));
		job->limit = fmaxf(job->limit, (float) job->work + 60);
	}
	for (policy_t policy = 0; policy < POLICY_COUNT; policy++)
		means[policy] = _mean_turnaround(&moved, count, policy);
	free(moved.jobs);
}

/* Prints a row of geometric means over the seeds, and gives hetero's ratio. */
static double _run_cell(const bench_runs_t *runs, trace_t *trace,
			const char *name, double load)
{
	static const policy_t shown[] = { POLICY_STOCK, POLICY_TUNED,
					  POLICY_ONE_CLASS, POLICY_HETERO };
	size_t count = _set_load(trace, load);
	double logs[POLICY_COUNT] = { 0 }, least = INFINITY, most = 0,
	       best = INFINITY;

	for (uint64_t i = 0; i < runs->seeds; i++) {
		double means[POLICY_COUNT];

		_run_seed(trace, count, runs->first_seed + i, means);
		for (policy_t policy = 0; policy < POLICY_COUNT; policy++)
			logs[policy] +=
				log(means[policy]) / (double) runs->seeds;
		least = fmin(least, means[POLICY_HETERO]);
		most = fmax(most, means[POLICY_HETERO]);
	}
	for (policy_t policy = 0; policy < POLICY_COUNT; policy++)
		if (policy != POLICY_HETERO)
			best = fmin(best, exp(logs[policy]));
	printf("| %s | %g | %.2f |", name, load, best / 3600);
	for (size_t i = 0; i < HT_COUNT(shown); i++)
		printf(" %.2f |", exp(logs[shown[i]]) / best);
	printf(" %.2f to %.2f |\n", least / best, most / best);
	fflush(stdout);
	return exp(logs[POLICY_HETERO]) / best;
}

/* Gives the sum of the logarithms of hetero's ratios. */
static double _run_machine(size_t index, const char *directory,
			   const bench_runs_t *runs)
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

	bench_parse_site(&site, nodes, runs->parameters);
	if (source_read(&source, path, TRACE_MAX_BYTES, &error) ||
	    trace_parse(&trace, path, source.text, &error))
		cli_die("%s", error.text);
	trace_finish(&trace);
	if (trace.job_count < 2)
		cli_die("%s has too few jobs", path);
	for (size_t i = 0; i < HT_COUNT(loads); i++)
		sum += log(_run_cell(runs, &trace, machines[index].name,
				     loads[i]));
	trace_free(&trace);
	site_free(&site);
	free(source.text);
	free(nodes);
	free(path);
	return sum;
}

int main(int argc, char **argv)
{
	static const struct option options[] = { BENCH_OPTIONS, { 0 } };
	bench_runs_t runs = BENCH_RUNS(1001);
	double sum = 0;
	size_t cells = 0;

	for (int key; (key = cli_option(argc, argv, "", options, help)) != -1;)
		bench_option(&runs, key, optarg);
	if (optind == argc)
		cli_usage_error("name the directory of the traces");
	puts("| Trace | Load | Best stock, hours | Default | Tuned | One-class "
	     "| hetero | Its range |\n|---|--:|--:|--:|--:|--:|--:|--:|");
	for (size_t i = 0; i < HT_COUNT(machines); i++) {
		if (argv[optind + 1] &&
		    (strcmp(argv[optind + 1], machines[i].name) != 0))
			continue;
		sum += _run_machine(i, argv[optind], &runs);
		cells += HT_COUNT(loads);
	}
	if (!cells)
		cli_usage_error("there is no trace %s", argv[optind + 1]);
	printf("\nGeometric mean: %.3f\n", exp(sum / (double) cells));
	return EXIT_SUCCESS;
}
