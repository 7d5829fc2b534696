/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: balance speed            time and memory beside qsort()
 *        balance few              efficiency with few tasks
 *        balance kernels FILE     efficiency for each row of node-factors.csv
 *
 * Sizes are uniform on [5, 100), as in the paper. Prints Markdown tables.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "src/common/balance/balance.h"
#include "src/common/base/clock.h"
#include "src/common/base/random.h"
#include "src/shetero/cli.h"
#include "src/shetero/runner/lines.h"

#define TASKS 1000000
#define ROUNDS 7
#define DRAWS 200

static ht_balance_problem_t _problem(size_t count, uint64_t seed)
{
	double *sizes = ht_alloc(count, sizeof(*sizes));
	ht_random_t random = { seed };
	ht_settings_t defaults;

	for (size_t i = 0; i < count; i++)
		sizes[i] = ht_random_between(&random, 5, 100);
	ht_settings_parse(&defaults, NULL, NULL);
	return (ht_balance_problem_t){ .sizes = sizes,
				       .task_count = count,
				       .weights =
					       ht_relation_weights(&defaults) };
}

/* NAN if the problem is refused. */
static double _efficiency(ht_balance_problem_t problem,
			  ht_balance_method_t method)
{
	ht_balance_t result;
	ht_error_t error;
	double efficiency;

	problem.method = method;
	if (ht_balance(&problem, &result, &error))
		return NAN;
	efficiency = ht_balance_quality(problem.speeds, result.loads,
					problem.node_count)
			     .efficiency;
	ht_balance_free(&result);
	return 100 * efficiency;
}

static int _rising(const void *left, const void *right)
{
	return HT_COMPARE(*(const double *) left, *(const double *) right);
}

static double _cpu_time(void)
{
	return ht_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static double _qsort_time(const ht_balance_problem_t *problem)
{
	double *copy = ht_alloc(problem->task_count, sizeof(*copy)), start;

	memcpy(copy, problem->sizes, problem->task_count * sizeof(*copy));
	start = _cpu_time();
	qsort(copy, problem->task_count, sizeof(*copy), _rising);
	free(copy);
	return _cpu_time() - start;
}

static void _time_row(ht_balance_problem_t problem, ht_balance_method_t method,
		      size_t nodes)
{
	double *speeds = ht_alloc(nodes, sizeof(*speeds));
	double ours = INFINITY, peer = INFINITY, efficiency = 0;

	for (size_t i = 0; i < nodes; i++)
		speeds[i] = 1 + (0.5 * (double) (i % 8));
	problem.speeds = speeds;
	problem.node_count = nodes;
	for (int round = 0; (round < ROUNDS) && !isnan(efficiency); round++) {
		double start = _cpu_time();

		efficiency = _efficiency(problem, method);
		ours = fmin(ours, _cpu_time() - start);
		peer = fmin(peer, _qsort_time(&problem));
	}
	printf("| %s | %zu | ",
	       (method == HT_BALANCE_RELATION) ? "relation" : "performance",
	       nodes);
	if (isnan(efficiency))
		puts("refused | | | |");
	else
		printf("%.0f | %.0f | %.2f | %.3f%% |\n", 1000 * ours,
		       1000 * peer, ours / peer, efficiency);
	free(speeds);
}

static void _speed(void)
{
	ht_balance_problem_t problem = _problem(TASKS, 1);
	struct rusage usage;

	puts("| Method | Nodes | CPU time (ms) | qsort (ms) | Ratio | "
	     "Efficiency |\n"
	     "|---|---:|---:|---:|---:|---:|");
	_time_row(problem, HT_BALANCE_PERFORMANCE, 8);
	_time_row(problem, HT_BALANCE_PERFORMANCE, 10000);
	_time_row(problem, HT_BALANCE_RELATION, 8);
	_time_row(problem, HT_BALANCE_RELATION, 1000);
	_time_row(problem, HT_BALANCE_RELATION, 10000);
	getrusage(RUSAGE_SELF, &usage);
	printf("\nPeak memory of the whole process: %.0f bytes a task\n",
	       (double) usage.ru_maxrss * 1024 / TASKS);
	free((double *) problem.sizes);
}

static void _few(void)
{
	static const double speeds[] = { 1, 1, 1, 1, 2, 2, 4, 4 };
	static const size_t counts[] = { 12, 30, 100, 1000 };

	puts("| Tasks | Equal shares | Performance, unrefined | Relation, "
	     "unrefined | Performance | Relation |\n"
	     "|---:|---:|---:|---:|---:|---:|");
	for (size_t c = 0; c < HT_COUNT(counts); c++) {
		double sums[5] = { 0 };

		for (int draw = 0; draw < DRAWS; draw++) {
			ht_balance_problem_t problem =
				_problem(counts[c], draw);

			problem.speeds = speeds;
			problem.node_count = HT_COUNT(speeds);
			sums[0] += _efficiency(problem, HT_BALANCE_EQUAL);
			sums[3] += _efficiency(problem, HT_BALANCE_PERFORMANCE);
			sums[4] += _efficiency(problem, HT_BALANCE_RELATION);
			problem.unrefined = true;
			sums[1] += _efficiency(problem, HT_BALANCE_PERFORMANCE);
			sums[2] += _efficiency(problem, HT_BALANCE_RELATION);
			free((double *) problem.sizes);
		}
		printf("| %zu |", counts[c]);
		for (size_t i = 0; i < HT_COUNT(sums); i++)
			printf(" %.1f%% |", sums[i] / DRAWS);
		putchar('\n');
	}
}

/* A row is the kernel, then its seconds on a CPU node and two GPU nodes. */
static int _kernel(void *context, char *text, size_t number, ht_error_t *error)
{
	static const ht_balance_method_t methods[] = { HT_BALANCE_EQUAL,
						       HT_BALANCE_PERFORMANCE,
						       HT_BALANCE_RELATION };
	ht_balance_problem_t problem = *(ht_balance_problem_t *) context;
	const char *name = strsep(&text, ",");
	double seconds[3], speeds[8];

	if (number == 1)
		return 0;
	for (size_t i = 0; i < HT_COUNT(seconds); i++)
		if (!text ||
		    !((seconds[i] = strtod(strsep(&text, ","), NULL)) > 0))
			return HT_FAIL(error, "expected three times");
	for (size_t i = 0; i < HT_COUNT(speeds); i++)
		speeds[i] = seconds[0] / seconds[(1 + (i / 3)) % 3];
	problem.speeds = speeds;
	printf("| %s |", name);
	for (problem.node_count = 6; problem.node_count <= 8;
	     problem.node_count += 2)
		for (size_t m = 0; m < HT_COUNT(methods); m++)
			printf(" %.*f |", m ? 4 : 2,
			       _efficiency(problem, methods[m]));
	putchar('\n');
	return 0;
}

static void _kernels(const char *path)
{
	ht_balance_problem_t problem = _problem(TASKS, 1);
	FILE *file = lines_open(path);
	ht_error_t error;

	puts("| Kernel | 6: equal | 6: performance | 6: relation | 8: equal | "
	     "8: performance | 8: relation |\n"
	     "|---|---:|---:|---:|---:|---:|---:|");
	if (lines_read(file, path, _kernel, &problem, &error))
		cli_die("%s", error.text);
	fclose(file);
	free((double *) problem.sizes);
}

int main(int argc, char **argv)
{
	if ((argc == 2) && !strcmp(argv[1], "speed"))
		_speed();
	else if ((argc == 2) && !strcmp(argv[1], "few"))
		_few();
	else if ((argc == 3) && !strcmp(argv[1], "kernels"))
		_kernels(argv[2]);
	else
		cli_die("usage: balance speed | few | kernels FILE");
	return EXIT_SUCCESS;
}
