/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contribs/bench/sim_bench.h"

#define USERS 6
#define SINGLE_USERS 2
#define MEAN_TASK_SECONDS 100

static const char help[] =
	"Usage: sim_busy [OPTION]... DAX_DIRECTORY\n"
	"\n"
	"Simulates six users on a busy cluster, and prints hetero's mean\n"
	"turnarounds over tuned stock's. Four users submit Pegasus workflows, "
	"and\n"
	"two submit single jobs.\n"
	"\n" BENCH_HELP(
		3001) "      --workflows N    in each run (default: 60)\n"
		      "      --only H         just this one of 1.25, 2, 4 and "
		      "10\n"
		      "      --cells          also print every cell\n";

static const char *const names[] = { "Montage_25", "CyberShake_30", "Sipht_30",
				     "Epigenomics_24", "Inspiral_30" };
static const double spreads[] = { 1.25, 2, 4, 10 };
static const double loads[] = { 0.3, 0.7, 0.95 };
static const int sizes[] = { 8, 32 };

typedef struct {
	bench_runs_t runs;
	double only;
	bool cells;
	stream_t stream;
} bench_t;

/* Sums over the seeds. */
typedef struct {
	totals_t all;
	totals_t users[USERS];
} cell_t;

/* Over the cells of one H. */
typedef struct {
	double cells;
	double turnaround[ESTIMATES_COUNT];
	double singles;
	double wait;
	double worst_cell;
	double worst_user;
} summary_t;

static cell_t _run_cell(const bench_t *bench, const site_t *site,
			policy_t policy)
{
	stream_t stream = bench->stream;
	cell_t cell = { 0 };

	for (uint64_t i = 0; i < bench->runs.seeds; i++) {
		trace_t trace;
		outcome_t outcome;

		stream.seed = bench->runs.first_seed + i;
		trace = bench_trace(site, &stream);
		outcome = replay_run(
			&(replay_t){ .trace = &trace, .policy = policy });
		if (outcome.all.timeouts ||
		    (outcome.all.jobs != (double) trace.job_count))
			cli_die("some jobs did not complete");
		totals_add(&cell.all, &outcome.all);
		for (int user = 0; user < USERS; user++)
			totals_add(&cell.users[user], &outcome.users[user]);
		free(outcome.users);
		trace_free(&trace);
	}
	return cell;
}

static void _compare(const bench_t *bench, const cell_t *cell,
		     const cell_t *tuned, summary_t *summary)
{
	double ratio = cell->all.workflow_turnaround /
		       tuned->all.workflow_turnaround,
	       singles =
		       (cell->all.turnaround - cell->all.workflow_turnaround) /
		       (tuned->all.turnaround - tuned->all.workflow_turnaround),
	       worst = 0;

	for (int user = 0; user < USERS; user++)
		worst = fmax(worst, cell->users[user].turnaround /
					    tuned->users[user].turnaround);
	summary->cells++;
	summary->turnaround[bench->stream.estimates] += ratio;
	summary->singles += singles;
	summary->wait += cell->all.wait / tuned->all.wait;
	summary->worst_cell = fmax(summary->worst_cell, ratio);
	summary->worst_user = fmax(summary->worst_user, worst);
	if (bench->cells)
		fprintf(stderr, " %s %.3f %.2f %.2f |",
			stream_estimate_names[bench->stream.estimates], ratio,
			singles, worst);
}

static void _run_size(bench_t *bench, double spread, int nodes,
		      summary_t *summary)
{
	double factors[] = { 1, cbrt(spread), pow(spread, 2.0 / 3), spread };
	site_t site;

	bench_site(&site, factors, nodes, bench->runs.parameters);
	for (size_t i = 0; i < HT_COUNT(loads); i++) {
		cell_t tuned;

		/* With one-CPU jobs, estimates make no difference to stock. */
		bench->stream.load = loads[i];
		tuned = _run_cell(bench, &site, POLICY_TUNED);
		if (bench->cells)
			fprintf(stderr, "H %-4g %2d nodes load %-4g |", spread,
				nodes, loads[i]);
		for (int e = 0; e < ESTIMATES_COUNT; e++) {
			cell_t cell;

			bench->stream.estimates = e;
			cell = _run_cell(bench, &site, POLICY_HETERO);
			_compare(bench, &cell, &tuned, summary);
		}
		if (bench->cells)
			fputc('\n', stderr);
	}
	site_free(&site);
}

static void _run_spread(bench_t *bench, double spread)
{
	summary_t summary = { 0 };
	double sum = 0;

	for (size_t i = 0; i < HT_COUNT(sizes); i++)
		_run_size(bench, spread, sizes[i], &summary);
	for (int e = 0; e < ESTIMATES_COUNT; e++)
		sum += summary.turnaround[e];
	printf("| %g | %.3f |", spread, sum / summary.cells);
	for (int e = 0; e < ESTIMATES_COUNT; e++)
		printf(" %.2f |",
		       summary.turnaround[e] * ESTIMATES_COUNT / summary.cells);
	printf(" %.3f | %.2f | %.3f |\n", summary.worst_cell,
	       summary.singles / summary.cells, summary.worst_user);
	fflush(stdout);
}

/* Otherwise the longest kind of workflow would decide every mean. */
static void _read_evenly(workflow_t *file, const char *directory,
			 const char *name)
{
	double work = 0;

	bench_read(file, directory, name);
	for (size_t i = 0; i < file->task_count; i++)
		work += file->tasks[i].estimate;
	for (size_t i = 0; i < file->task_count; i++)
		file->tasks[i].estimate *=
			MEAN_TASK_SECONDS * (double) file->task_count / work;
}

static void _parse_options(bench_t *bench, int argc, char **argv)
{
	static const struct option options[] = {
		BENCH_OPTIONS,
		{ "workflows", required_argument, NULL, 'w' },
		{ "only", required_argument, NULL, 'o' },
		{ "cells", no_argument, NULL, 'c' },
		{ 0 }
	};

	for (int key;
	     (key = cli_option(argc, argv, "", options, help)) != -1;) {
		bench_option(&bench->runs, key, optarg);
		if (key == 'w')
			bench->stream.workflows =
				cli_integer("--workflows", optarg, 1, 100000);
		else if (key == 'o')
			bench->only = cli_number("--only", optarg, 1.25, 10);
		bench->cells |= (key == 'c');
	}
	if (optind + 1 != argc)
		cli_usage_error("name the directory of the DAX files");
}

int main(int argc, char **argv)
{
	workflow_t files[HT_COUNT(names)];
	bench_t bench = { .runs = BENCH_RUNS(3001),
			  .stream = { .files = files,
				      .file_count = HT_COUNT(names),
				      .scale = 1,
				      .workflows = 60,
				      .users = USERS,
				      .single_users = SINGLE_USERS } };

	_parse_options(&bench, argc, argv);
	for (size_t i = 0; i < HT_COUNT(names); i++)
		_read_evenly(&files[i], argv[optind], names[i]);
	puts("| H | workflows | exact | noisy | inflated | absent | worst cell "
	     "| single jobs | worst user |\n"
	     "|---|---|---|---|---|---|---|---|---|");
	for (size_t i = 0; i < HT_COUNT(spreads); i++)
		if (!bench.only || (bench.only == spreads[i]))
			_run_spread(&bench, spreads[i]);
	for (size_t i = 0; i < HT_COUNT(names); i++)
		workflow_free(&files[i]);
	return EXIT_SUCCESS;
}
