/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each run draws a variation of the history, and replays it under every set-up.
 * A long history is shared out, so that each run has a stretch of its own.
 */
#include "src/shetero/advise/gain.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/common/stats/distribution.h"
#include "src/shetero/advise/variation.h"
#include "src/shetero/simulator/batch.h"
#include "src/shetero/simulator/replay.h"

/* A history is shared out only in stretches of at least so many jobs. */
#define LEAST_STRETCH 20000
/* The share of a run's time for hetero's replay, which is the slowest. */
#define HETERO_SHARE 0.4
/* Student's t for 9 in 10, with GAIN_RUNS - 1 degrees of freedom. */
#define T_VALUE 1.9
/*
 * Shorter mean waits count as this many seconds, so that no ratio is of
 * noughts.
 */
#define LEAST_WAIT 1.0

typedef struct {
	double turnaround, billed, timeouts;
	double held[2];
	wait_figures_t waits;
} run_sums_t;

typedef struct {
	double jobs;
	bool cut_short;
	run_sums_t setups[SETUPS];
	wait_figures_t real_waits;
	group_gain_t *groups[GROUPINGS];
} run_outcome_t;

typedef struct {
	const gain_request_t *request;
	gain_t *gain;
	uint32_t (*groups_of_job)[GROUPINGS];
	bool may_span;
	run_outcome_t runs[GAIN_RUNS];
} estimator_t;

static const char *_group_name(const trace_t *trace, const trace_job_t *job,
			       grouping_id_t grouping)
{
	if (grouping == GROUP_USER)
		return trace->users[job->user];
	if (grouping == GROUP_ACCOUNT)
		return job->record ? job->record->account : NULL;
	return ht_size_name(ht_request_cpus(&job->needs->request),
			    ht_request_gpus(&job->needs->request));
}

/* Equal names are one pointer. */
static void _find_groups(estimator_t *estimator, grouping_id_t grouping)
{
	const trace_t *trace = estimator->request->trace;
	gain_t *gain = estimator->gain;
	ht_map_t firsts = { 0 };

	for (size_t i = 0; i < trace->job_count; i++) {
		const char *name =
			_group_name(trace, &trace->jobs[i], grouping);
		const uint32_t *known = ht_map_get(&firsts, HT_KEY(name));
		uint32_t *own = &estimator->groups_of_job[i][grouping];

		*own = known ? *known : gain->group_counts[grouping];
		if (known)
			continue;
		ht_map_put(&firsts, HT_KEY(name), own);
		HT_PUSH(gain->groups[grouping], gain->group_counts[grouping],
			(group_gain_t){ .name = name });
	}
	ht_map_clear(&firsts, NULL);
}

static bool _has_fair_share(const site_t *site)
{
	const char *type = site_value(site, "PriorityType"),
		   *weight = site_value(site, "PriorityWeightFairshare");

	return (!type || strcasestr(type, "multifactor")) && weight &&
	       (strtod(weight, NULL) > 0);
}

/* Frees the distribution. */
static wait_figures_t _wait_figures(ht_distribution_t *waits)
{
	wait_figures_t figures = { waits->sum / (double) waits->count,
				   ht_distribution_quantile(waits, 0.5),
				   ht_distribution_quantile(waits, 0.95) };

	ht_distribution_free(waits);
	return figures;
}

static bool _ran_in_all(job_result_t *const results[SETUPS], size_t index)
{
	for (setup_t setup = 0; setup < SETUPS; setup++)
		if (results[setup][index].end == 0)
			return false;
	return true;
}

static void _count_job(const estimator_t *estimator, run_outcome_t *run,
		       setup_t setup, size_t index, const job_result_t *result)
{
	const trace_job_t *job = &estimator->request->trace->jobs[index];
	run_sums_t *sums = &run->setups[setup];

	sums->turnaround += result->end - job->submit;
	sums->billed += result->billed;
	sums->held[job->needs->request.gpus > 0] += result->held;
	sums->timeouts += result->overran;
	for (grouping_id_t grouping = 0;
	     (setup <= SETUP_PRESENT) && (grouping < GROUPINGS); grouping++) {
		group_gain_t *group =
			&run->groups[grouping]
				    [estimator->groups_of_job[index][grouping]];

		group->jobs += (setup == SETUP_PRESENT);
		group->turnaround[setup] += result->end - job->submit;
		group->billed[setup] += result->billed;
	}
}

/*
 * After a replay that was cut short, only the jobs before the first that is
 * missing count.
 */
static void _sum_up(const estimator_t *estimator, run_outcome_t *run,
		    job_result_t *const results[SETUPS], size_t first,
		    size_t end)
{
	ht_distribution_t waits[SETUPS] = { 0 }, real = { 0 };

	for (size_t i = first; i < end; i++) {
		const trace_job_t *job = &estimator->request->trace->jobs[i];

		if (!_ran_in_all(results, i - first)) {
			if (run->cut_short)
				break;
			continue;
		}
		run->jobs++;
		ht_distribution_add(&real,
				    job->record ? job->record->wait : NAN);
		for (setup_t setup = 0; setup < SETUPS; setup++) {
			_count_job(estimator, run, setup, i,
				   &results[setup][i - first]);
			ht_distribution_add(&waits[setup],
					    results[setup][i - first].start -
						    job->submit);
		}
	}
	run->real_waits = _wait_figures(&real);
	for (setup_t setup = 0; setup < SETUPS; setup++)
		run->setups[setup].waits = _wait_figures(&waits[setup]);
}

static void _run(void *context, size_t number)
{
	static const policy_t policies[SETUPS] = { POLICY_HETERO, POLICY_STOCK,
						   POLICY_STOCK, POLICY_TUNED,
						   POLICY_ONE_CLASS };
	estimator_t *estimator = context;
	const gain_request_t *request = estimator->request;
	run_outcome_t *run = &estimator->runs[number];
	size_t all = request->trace->job_count,
	       count = HT_MIN(all, HT_MAX(LEAST_STRETCH,
					  (all + GAIN_RUNS - 1) / GAIN_RUNS)),
	       first = number * (all - count) / (GAIN_RUNS - 1),
	       waves = (GAIN_RUNS + request->threads - 1) / request->threads;
	double seconds = request->seconds / (double) waves,
	       began = ht_monotonic();
	variation_t variation =
		variation_draw(request, (request->seed * GAIN_RUNS) + number,
			       first, first + count);
	setup_t last = estimator->may_span ? SETUP_ONE_CLASS : SETUP_TUNED;
	job_result_t *results[SETUPS] = { 0 };

	for (setup_t setup = 0; setup <= last; setup++) {
		outcome_t outcome = replay_run(&(replay_t){
			.trace = (setup == SETUP_PRESENT) ? &variation.present
							  : &variation.proposed,
			.first = first,
			.end = first + count,
			.policy = policies[setup],
			.fair_share = _has_fair_share(variation.present.site),
			.deadline = began + (seconds * (HETERO_SHARE +
							((1 - HETERO_SHARE) *
							 setup / last))),
			.results = results[setup] =
				ht_alloc(count, sizeof(job_result_t)) });

		run->cut_short |= outcome.cut_short;
		free(outcome.users);
	}
	results[SETUP_ONE_CLASS] = results[last];
	for (grouping_id_t grouping = 0; grouping < GROUPINGS; grouping++)
		run->groups[grouping] =
			ht_alloc(estimator->gain->group_counts[grouping],
				 sizeof(group_gain_t));
	_sum_up(estimator, run, results, first, first + count);
	for (setup_t setup = 0; setup <= last; setup++)
		free(results[setup]);
	variation_free(&variation);
}

/* Of the runs' ratios, without those that are not finite. */
static ratio_range_t _range(const double ratios[GAIN_RUNS])
{
	double count = 0, mean = 0, squares = 0, deviation, margin;

	for (size_t i = 0; i < GAIN_RUNS; i++) {
		double value = log(ratios[i]), off = value - mean;

		if (!isfinite(value))
			continue;
		mean += off / ++count;
		squares += off * (value - mean);
	}
	if (!count)
		return (ratio_range_t){ NAN, NAN, NAN, NAN };
	deviation = sqrt(squares / fmax(count - 1, 1));
	margin = T_VALUE * deviation * sqrt(1 + (1 / count));
	return (ratio_range_t){ exp(mean), exp(mean - margin),
				exp(mean + margin), deviation / sqrt(count) };
}

/* "field" is the offset of a double in run_sums_t. */
static ratio_range_t _compare(const estimator_t *estimator, setup_t above,
			      setup_t below, size_t field, double least)
{
	double ratios[GAIN_RUNS];

	for (size_t i = 0; i < GAIN_RUNS; i++) {
		const run_outcome_t *run = &estimator->runs[i];
		double values[2];

		memcpy(&values[0], (const char *) &run->setups[above] + field,
		       sizeof(double));
		memcpy(&values[1], (const char *) &run->setups[below] + field,
		       sizeof(double));
		ratios[i] = run->jobs ? (fmax(values[0], least) /
					 fmax(values[1], least))
				      : NAN;
	}
	return _range(ratios);
}

static void _add_waits(wait_figures_t *sum, const wait_figures_t *waits,
		       double share)
{
	sum->mean += share * waits->mean;
	sum->median += share * waits->median;
	sum->p95 += share * waits->p95;
}

static void _add_run(gain_t *gain, const run_outcome_t *run)
{
	double share = 1 / (double) gain->runs;

	gain->jobs_each += share * run->jobs;
	_add_waits(&gain->real_waits, &run->real_waits, share);
	for (setup_t setup = 0; setup < SETUPS; setup++) {
		gain->setups[setup].turnaround +=
			share * run->setups[setup].turnaround / run->jobs;
		gain->setups[setup].timeouts +=
			share * run->setups[setup].timeouts / run->jobs;
		_add_waits(&gain->setups[setup].waits,
			   &run->setups[setup].waits, share);
	}
	for (grouping_id_t grouping = 0; grouping < GROUPINGS; grouping++) {
		for (size_t i = 0; i < gain->group_counts[grouping]; i++) {
			group_gain_t *sum = &gain->groups[grouping][i];

			sum->jobs += run->groups[grouping][i].jobs;
			for (setup_t setup = 0; setup <= SETUP_PRESENT;
			     setup++) {
				sum->turnaround[setup] +=
					run->groups[grouping][i]
						.turnaround[setup];
				sum->billed[setup] +=
					run->groups[grouping][i].billed[setup];
			}
		}
	}
}

static int _worst_hit_first(const void *left, const void *right)
{
	const group_gain_t *a = left, *b = right;
	int order = HT_COMPARE(
		b->turnaround[SETUP_HETERO] / b->turnaround[SETUP_PRESENT],
		a->turnaround[SETUP_HETERO] / a->turnaround[SETUP_PRESENT]);

	return order ? order : strverscmp(a->name, b->name);
}

/* Drops those without a name or without jobs. */
static void _sort_groups(group_gain_t *groups, size_t *count)
{
	size_t kept = 0;

	for (size_t i = 0; i < *count; i++)
		if (groups[i].name && (groups[i].turnaround[SETUP_PRESENT] > 0))
			groups[kept++] = groups[i];
	qsort(groups, *count = kept, sizeof(*groups), _worst_hit_first);
}

static ratio_range_t _worth(const estimator_t *estimator, int of_gpus)
{
	const generations_t *hardware = estimator->request->hardware[of_gpus];
	ratio_range_t range = _compare(
		estimator, SETUP_PRESENT, SETUP_HETERO,
		offsetof(run_sums_t, held) + (of_gpus * sizeof(double)), 0);
	const ht_cluster_t *cluster = &estimator->request->trace->site->cluster;
	double units = 0;

	for (size_t g = 0; of_gpus && (g < hardware->count); g++)
		units += (double) hardware->items[g].units;
	for (size_t i = 0; !of_gpus && (i < cluster->node_count); i++)
		units += !cluster->nodes[i].gpu_types;
	return (ratio_range_t){ units * (range.mean - 1),
				units * (range.low - 1),
				units * (range.high - 1), NAN };
}

static void _conclude(const estimator_t *estimator, gain_t *gain)
{
	size_t turnaround = offsetof(run_sums_t, turnaround);

	for (size_t i = 0; i < GAIN_RUNS; i++) {
		gain->runs += (estimator->runs[i].jobs > 0);
		gain->cut_short |= estimator->runs[i].cut_short;
	}
	for (size_t i = 0; i < GAIN_RUNS; i++)
		if (estimator->runs[i].jobs > 0)
			_add_run(gain, &estimator->runs[i]);
	gain->best_stock = SETUP_PRESENT;
	for (setup_t setup = SETUP_DEFAULT; setup < SETUPS; setup++)
		if (_compare(estimator, setup, gain->best_stock, turnaround, 0)
			    .mean < 1)
			gain->best_stock = setup;
	gain->turnaround =
		_compare(estimator, SETUP_HETERO, SETUP_PRESENT, turnaround, 0);
	gain->over_best = _compare(estimator, SETUP_HETERO, gain->best_stock,
				   turnaround, 0);
	gain->best_stock_ratio = _compare(estimator, gain->best_stock,
					  SETUP_PRESENT, turnaround, 0);
	gain->wait = _compare(estimator, SETUP_HETERO, SETUP_PRESENT,
			      offsetof(run_sums_t, waits.mean), LEAST_WAIT);
	gain->bill = _compare(estimator, SETUP_HETERO, SETUP_PRESENT,
			      offsetof(run_sums_t, billed), 0);
	for (int of_gpus = 0; of_gpus < 2; of_gpus++)
		gain->capacity[of_gpus] = _worth(estimator, of_gpus);
	for (grouping_id_t grouping = 0; grouping < GROUPINGS; grouping++)
		_sort_groups(gain->groups[grouping],
			     &gain->group_counts[grouping]);
}

gain_t gain_estimate(const gain_request_t *request)
{
	gain_t gain = { 0 };
	estimator_t estimator = { .request = request,
				  .gain = &gain,
				  .groups_of_job = ht_alloc(
					  request->trace->job_count,
					  sizeof(*estimator.groups_of_job)) };

	for (size_t i = 0; i < request->trace->job_count; i++)
		estimator.may_span |= ht_request_may_span(
			&request->trace->jobs[i].needs->request);
	for (grouping_id_t grouping = 0; grouping < GROUPINGS; grouping++)
		_find_groups(&estimator, grouping);
	batch_run(&(replay_batch_t){ _run, &estimator, GAIN_RUNS,
				     request->threads, "replaying" });
	_conclude(&estimator, &gain);
	for (size_t i = 0; i < GAIN_RUNS; i++)
		for (grouping_id_t grouping = 0; grouping < GROUPINGS;
		     grouping++)
			free(estimator.runs[i].groups[grouping]);
	free(estimator.groups_of_job);
	return gain;
}

void gain_free(gain_t *gain)
{
	for (grouping_id_t grouping = 0; grouping < GROUPINGS; grouping++)
		free(gain->groups[grouping]);
}
