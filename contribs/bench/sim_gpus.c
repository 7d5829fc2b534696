/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contribs/bench/gpu_world.h"

/* The ready jobs that keep the cluster full. */
#define BACKLOG 200

static const char help[] =
	"Usage: sim_gpus [OPTION]... GPU_SPEEDS_CSV\n\n"
	"Simulates 120 GPUs of three types, and prints hetero over tuned "
	"stock.\n\n"
	"      --spread S       of a kind's log run times (default: 0.3)\n"
	"      --fair-share     with users of unequal activity\n"
	"      --at-factors     no kind has speeds of its own\n"
	"      --lies           one user hints a tenth of the true work\n"
	"      --changes        one user's kinds keep changing\n" BENCH_HELP(
		1001) "      --jobs N         in each run (default: 24000)\n";

static const double loads[] = { 0.7, 0.9 };

typedef struct {
	gpu_world_t world;
	bench_runs_t runs;
	uint32_t jobs;
} gpu_bench_t;

/* Sums of turnarounds. */
typedef struct {
	double all;
	double users[USERS];
	double widths[WIDTHS];
} turnarounds_t;

/* Sums over the seeds: of logarithms, but for the worst user. */
typedef struct {
	double mean;
	double least, most;
	double worst_user;
	double widths[WIDTHS];
} ratios_t;

/* The first tenth warms the cluster up, and the last twentieth drains it. */
static size_t _first_counted(const trace_t *trace)
{
	return trace->job_count / 10;
}

static size_t _last_counted(const trace_t *trace)
{
	return trace->job_count - (trace->job_count / 20);
}

static job_result_t *_run(const gpu_bench_t *bench, const trace_t *trace,
			  policy_t policy, size_t backlog)
{
	job_result_t *results = ht_alloc(trace->job_count, sizeof(*results));
	outcome_t outcome = replay_run(
		&(replay_t){ .trace = trace,
			     .policy = policy,
			     .max_queued = backlog,
			     .fair_share = bench->world.unequal_users,
			     .results = results });

	if (outcome.all.timeouts || (outcome.all.jobs != bench->jobs))
		cli_die("some jobs did not complete");
	free(outcome.users);
	return results;
}

/* What the job costs on the type that is cheapest for it. */
static double _value(const trace_job_t *job, const double *prices)
{
	double least = INFINITY;

	for (int c = 0; c < TYPES; c++)
		if (job->speeds[c] > 0)
			least = fmin(least, prices[c] / job->speeds[c]);
	return least * job->work * job->needs->request.gpus;
}

/* At any prices, no schedule ends more jobs a second than this. */
static double _rate_bound(const trace_t *trace, const double *prices)
{
	double value = 0;

	for (size_t i = _first_counted(trace); i < _last_counted(trace); i++)
		value += _value(&trace->jobs[i], prices);
	return TYPE_GPUS * (prices[0] + prices[1] + prices[2]) *
	       (double) (_last_counted(trace) - _first_counted(trace)) / value;
}

/* The prices of the tightest bound are the fluid linear program's. */
static double _find_prices(const trace_t *trace, double *prices)
{
	double least = _rate_bound(trace, prices);

	for (int halvings = 0; halvings < 10;) {
		double before = least;

		for (int move = 0; move < 2 * TYPES; move++) {
			double was = prices[move / 2], bound;

			prices[move / 2] *=
				exp(ldexp((move % 2) - 0.5, -halvings));
			if ((bound = _rate_bound(trace, prices)) <
			    least * (1 - 1e-9))
				least = bound;
			else
				prices[move / 2] = was;
		}
		halvings += (least == before);
	}
	return least;
}

static int _by_start(const void *left, const void *right)
{
	return HT_COMPARE(((const job_result_t *) left)->start,
			  ((const job_result_t *) right)->start);
}

/*
 * With the queue kept full: the value done, over the cluster's. Counting jobs
 * would reward a policy for leaving the long ones in the queue.
 */
static double _efficiency(const gpu_bench_t *bench, const trace_t *trace,
			  policy_t policy, const double *prices)
{
	size_t count = trace->job_count;
	job_result_t *results = _run(bench, trace, policy, BACKLOG),
		     *sorted = memcpy(ht_alloc(count, sizeof(*results)),
				      results, count * sizeof(*results));
	double from, until, value = 0;

	qsort(sorted, count, sizeof(*sorted), _by_start);
	from = sorted[_first_counted(trace)].start;
	until = sorted[_last_counted(trace) - BACKLOG].start;
	for (size_t i = 0; i < count; i++)
		value += _value(&trace->jobs[i], prices) *
			 fmax(0, fmin(until, results[i].end) -
					 fmax(from, results[i].start)) /
			 (results[i].end - results[i].start);
	free(results);
	free(sorted);
	return value / (until - from) / TYPE_GPUS /
	       (prices[0] + prices[1] + prices[2]);
}

static turnarounds_t _turnarounds(const gpu_bench_t *bench,
				  const trace_t *trace, policy_t policy)
{
	job_result_t *results = _run(bench, trace, policy, 0);
	turnarounds_t sums = { 0 };

	for (size_t i = _first_counted(trace); i < _last_counted(trace); i++) {
		const trace_job_t *job = &trace->jobs[i];
		double turnaround = results[i].end - job->submit;

		sums.all += turnaround;
		sums.users[job->user] += turnaround;
		sums.widths[ilogb(job->needs->request.gpus)] += turnaround;
	}
	free(results);
	return sums;
}

static void _compare(const gpu_bench_t *bench, const trace_t *trace,
		     ratios_t *ratios)
{
	turnarounds_t tuned = _turnarounds(bench, trace, POLICY_TUNED),
		      hetero = _turnarounds(bench, trace, POLICY_HETERO);
	double ratio = hetero.all / tuned.all, worst = 0;

	ratios->mean += log(ratio);
	ratios->least = ratios->least ? fmin(ratios->least, ratio) : ratio;
	ratios->most = fmax(ratios->most, ratio);
	/* One who misleads the scheduler is not owed the bound. */
	for (int user = bench->world.lies || bench->world.changes; user < USERS;
	     user++)
		worst = fmax(worst, hetero.users[user] / tuned.users[user]);
	ratios->worst_user += worst;
	for (int width = 0; width < WIDTHS; width++)
		ratios->widths[width] +=
			log(hetero.widths[width] / tuned.widths[width]);
}

static trace_t _arriving(const gpu_bench_t *bench, uint64_t seed, double rate)
{
	trace_t trace = world_trace(&bench->world, seed, bench->jobs);

	for (size_t i = 0; i < trace.job_count; i++)
		trace.jobs[i].submit /= rate;
	return trace;
}

/* Load 1 is what tuned stock sustains. Gives the load that hetero sustains. */
static double _run_seed(const gpu_bench_t *bench, uint64_t seed,
			ratios_t *ratios)
{
	trace_t trace = _arriving(bench, seed, INFINITY);
	double prices[TYPES] = { 1, 1, 1 },
	       bound = _find_prices(&trace, prices),
	       tuned = _efficiency(bench, &trace, POLICY_TUNED, prices),
	       hetero = _efficiency(bench, &trace, POLICY_HETERO, prices);

	trace_free(&trace);
	for (size_t i = 0; i < HT_COUNT(loads); i++) {
		trace = _arriving(bench, seed, loads[i] * tuned * bound);
		_compare(bench, &trace, &ratios[i]);
		trace_free(&trace);
	}
	return hetero / tuned;
}

static void _parse_options(gpu_bench_t *bench, int argc, char **argv)
{
	static const struct option options[] = {
		{ "spread", required_argument, NULL, 'd' },
		{ "fair-share", no_argument, NULL, 'u' },
		{ "at-factors", no_argument, NULL, 'a' },
		{ "lies", no_argument, NULL, 'l' },
		{ "changes", no_argument, NULL, 'c' },
		BENCH_OPTIONS,
		{ "jobs", required_argument, NULL, 'j' },
		{ 0 }
	};
	gpu_world_t *world = &bench->world;

	for (int key;
	     (key = cli_option(argc, argv, "", options, help)) != -1;) {
		bench_option(&bench->runs, key, optarg);
		world->unequal_users |= (key == 'u');
		world->at_factors |= (key == 'a');
		world->lies |= (key == 'l');
		world->changes |= (key == 'c');
		if (key == 'd')
			world->spread = cli_number("--spread", optarg, 0, 3);
		else if (key == 'j')
			bench->jobs = cli_integer("--jobs", optarg, 1000,
						  TRACE_MAX_JOBS);
	}
	if (optind + 1 != argc)
		cli_usage_error("name the file of GPU speeds");
}

int main(int argc, char **argv)
{
	static gpu_bench_t bench = { .world.spread = 0.3,
				     .runs = BENCH_RUNS(1001),
				     .jobs = 24000 };
	ratios_t ratios[HT_COUNT(loads)] = { 0 };
	double sustained = 0, seeds;

	_parse_options(&bench, argc, argv);
	world_read_kinds(&bench.world, argv[optind]);
	world_make_site(&bench.world, bench.runs.parameters);
	seeds = (double) bench.runs.seeds;
	for (uint64_t i = 0; i < bench.runs.seeds; i++)
		sustained += log(
			_run_seed(&bench, bench.runs.first_seed + i, ratios));
	puts("| Load | Turnaround | Range of the seeds | Worst user | 1, 2, 4 "
	     "and 8 GPUs |\n|---|--:|--:|--:|--:|");
	for (size_t i = 0; i < HT_COUNT(loads); i++) {
		printf("| %g | %.3f | %.2f to %.2f | %.3f |", loads[i],
		       exp(ratios[i].mean / seeds), ratios[i].least,
		       ratios[i].most, ratios[i].worst_user / seeds);
		for (int width = 0; width < WIDTHS; width++)
			printf("%s %.2f", width ? "," : "",
			       exp(ratios[i].widths[width] / seeds));
		puts(" |");
	}
	printf("\nLoad sustained: %.3f\n", exp(sustained / seeds));
	site_free(&bench.world.site);
	return EXIT_SUCCESS;
}
