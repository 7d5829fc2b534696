/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the statistics cost, and how near their quantiles are, beside keeping
 * every job's wait and sorting them.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/common/base/random.h"
#include "src/common/stats/journal.h"
#include "src/common/stats/tally.h"

#define JOBS 1000000
#define LINES 50000

static double _cpu_time(void)
{
	return ht_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static int _rising(const void *a, const void *b)
{
	return HT_COMPARE(*(const double *) a, *(const double *) b);
}

static ht_job_record_t _job(size_t i, const double *times)
{
	static const char *const partitions[] = { "a", "b", "c", "d", "e" };
	static const char *const classes[] = { "perf:1", "perf:2", "perf:4",
					       "perf:8" };
	double wait = times[i], run = times[JOBS - 1 - i];

	return (ht_job_record_t){ .id = i,
				  .name = "job",
				  .state = "completed",
				  .mode = "on",
				  .partition =
					  partitions[i % HT_COUNT(partitions)],
				  .class_name = classes[i % HT_COUNT(classes)],
				  .start = wait,
				  .end = wait + run,
				  .run_time = run,
				  .blocked = wait,
				  .predicted = 1000,
				  .cpus = 1,
				  .decision = "fastest" };
}

static void _time_flush(const ht_tally_t *tally)
{
	double start = _cpu_time();
	json_object *totals = ht_tally_encode(tally),
		    *summary = ht_tally_json(tally);
	size_t bytes = strlen(ht_json_line(totals));

	ht_json_pretty(summary);
	free(ht_tally_metrics(tally, "on", 0));
	json_object_put(totals);
	json_object_put(summary);
	printf("a period's files: %.0f ms; the totals take %zu kB\n",
	       1e3 * (_cpu_time() - start), bytes / 1000);
}

static void _compare_with_sorting(const ht_tally_t *tally, double *times,
				  double tally_time)
{
	static const struct {
		const char *key;
		size_t percent;
	} quantiles[] = { { "median", 50 }, { "p95", 95 }, { "p99", 99 } };
	json_object *summary = ht_tally_json(tally);
	const json_object *waits =
		ht_json_member(summary, "wait_seconds", json_type_object);
	double start = _cpu_time();

	qsort(times, JOBS, sizeof(*times), _rising);
	printf("all figures: %.2f us a job, %.1f times a sort of the waits "
	       "alone\n",
	       1e6 * tally_time / JOBS, tally_time / (_cpu_time() - start));
	for (size_t i = 0; i < HT_COUNT(quantiles); i++)
		printf("%s wait / exact: %.4f\n", quantiles[i].key,
		       ht_json_get_number(waits, quantiles[i].key, NAN) /
			       times[(JOBS / 100 * quantiles[i].percent) - 1]);
	json_object_put(summary);
}

int main(void)
{
	double *times = ht_alloc(JOBS, sizeof(*times)), start;
	ht_tally_t *tally = ht_tally_create();
	ht_random_t random = { 1 };

	/* From 0.1 s to 11 days, evenly on a logarithmic scale. */
	for (size_t i = 0; i < JOBS; i++)
		times[i] = pow(10, ht_random_between(&random, -1, 6));
	start = _cpu_time();
	for (size_t i = 0; i < JOBS; i++) {
		ht_job_record_t job = _job(i, times);

		ht_tally_job(tally, &job);
	}
	_compare_with_sorting(tally, times, _cpu_time() - start);
	start = _cpu_time();
	for (size_t i = 0; i < LINES; i++) {
		ht_job_record_t job = _job(i, times);

		free(ht_journal_job_line(&job));
	}
	printf("a line of jobs.jsonl: %.0f us\n",
	       1e6 * (_cpu_time() - start) / LINES);
	_time_flush(tally);
	ht_tally_free(tally);
	free(times);
	return 0;
}
