/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts each workflow's eligible jobs by rank into the places that they already
 * hold, and finds priorities that make Slurm read the queue in that order.
 */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/state.h"

/* Slurm keeps the values above this for itself. */
#define TOP_PRIORITY 0xfffffff0
#define MAX_ATTEMPTS 4
/* hetero_queue=work: how much of its own run time a workflow waits out. */
#define WORK_DELAY 0.5

/* Jobs may trade places only if all of this is equal. */
typedef struct {
	uint64_t peers;
	uint32_t workflow;
	uint32_t run;
} circle_t;

typedef struct {
	circle_t circle;
	double due;
	job_t *job;
	size_t place;
} trader_t;

static int _compare_circles(const circle_t *a, const circle_t *b)
{
	return memcmp(a, b, sizeof(*a));
}

static int _by_place(const void *left, const void *right)
{
	const trader_t *a = left, *b = right;
	int order = _compare_circles(&a->circle, &b->circle);

	return order ? order : HT_COMPARE(a->place, b->place);
}

static int _by_rank(const void *left, const void *right)
{
	const trader_t *a = left, *b = right;
	int order = _compare_circles(&a->circle, &b->circle);

	if (!order)
		order = HT_COMPARE(a->due, b->due);
	if (!order)
		order = HT_COMPARE(b->job->rank, a->job->rank);
	return order ? order : HT_COMPARE(a->place, b->place);
}

static bool _may_trade(const job_t *job)
{
	return !job->opted_out && !job->facts.excluded &&
	       !job->facts.keeps_turn && !job->facts.fixed_priority &&
	       !(job->workflow && job->workflow->too_large);
}

/* Arrival, plus a share of the time that the whole cluster would take. */
static double _due(const job_t *job, double cluster_speed)
{
	const workflow_t *workflow = job->workflow;

	if (workflow)
		return workflow->submit +
		       (WORK_DELAY *
			(workflow->cpu_work + workflow->work_left) /
			cluster_speed);
	return job->facts.submit +
	       (WORK_DELAY * job->work * job->facts.demand.cpus *
		job->facts.demand.nodes / cluster_speed);
}

static void _trade(job_t **queue, trader_t *traders, size_t count)
{
	size_t *places = ht_alloc(count, sizeof(*places));

	qsort(traders, count, sizeof(*traders), _by_place);
	for (size_t i = 0; i < count; i++)
		places[i] = traders[i].place;
	qsort(traders, count, sizeof(*traders), _by_rank);
	for (size_t i = 0; i < count; i++)
		queue[places[i]] = traders[i].job;
	free(places);
}

static void _trade_across_users(const ht_engine_t *engine, job_t **queue,
				size_t count, trader_t *traders)
{
	double speed = cost_cluster_speed(engine);
	size_t trading = 0;

	for (size_t i = 0; i < count; i++)
		if (_may_trade(queue[i]))
			traders[trading++] = (trader_t){
				{ .peers = queue[i]->facts.partitions[0],
				  .run = queue[i]->facts.level },
				_due(queue[i], speed),
				queue[i],
				i
			};
	_trade(queue, traders, trading);
}

/*
 * A pending array is many jobs in one place. It moves only within a run of its
 * user's jobs, or the sequence of users would change.
 */
static void _trade_in_workflows(job_t **queue, size_t count, trader_t *traders,
				bool within_runs)
{
	size_t trading = 0;
	uint32_t run = 0;

	for (size_t i = 0; i < count; i++) {
		job_t *job = queue[i];

		if (within_runs && i &&
		    (job->facts.uid != queue[i - 1]->facts.uid))
			run++;
		if (job->workflow && _may_trade(job) &&
		    (within_runs || (job->facts.tasks <= 1)))
			traders[trading++] =
				(trader_t){ { job->facts.peers,
					      job->workflow->id, run },
					    0,
					    job,
					    i };
	}
	_trade(queue, traders, trading);
}

static void _permute(const ht_engine_t *engine, job_t **queue, size_t count)
{
	const ht_settings_t *settings = engine->site.settings;
	trader_t *traders = ht_alloc(count, sizeof(*traders));
	bool has_array = false;

	if (settings->queueing == HT_QUEUE_WORK)
		_trade_across_users(engine, queue, count, traders);
	if (settings->order != HT_ORDER_STOCK) {
		for (size_t i = 0; i < count; i++)
			has_array |= (queue[i]->facts.tasks > 1);
		_trade_in_workflows(queue, count, traders, false);
		if (has_array)
			_trade_in_workflows(queue, count, traders, true);
	}
	free(traders);
}

/*
 * Each place keeps its priority, lifted by the least that beats Slurm's way of
 * breaking ties. Gives the last place that cannot be lifted so, or "count".
 */
static size_t _find_priorities(job_t *const *stock, job_t *const *queue,
			       size_t count, size_t total, uint32_t *priorities)
{
	turn_t behind = { 0 };

	/* The jobs from "count" to "total" stay put, and must stay behind. */
	if (count < total) {
		behind = ready_own_turn(stock[count]);
		behind.priority = stock[count]->turn.priority;
	}
	for (size_t i = count; i--;) {
		turn_t turn = ready_own_turn(queue[i]);

		turn.priority = stock[i]->turn.priority;
		if ((i + 1 < total) &&
		    (queue[i]->facts.level == queue[i + 1]->facts.level)) {
			turn.priority = HT_MAX(turn.priority, behind.priority);
			turn.priority +=
				(ready_compare_turns(&turn, &behind) > 0);
		}
		if ((turn.priority != stock[i]->turn.priority) &&
		    (queue[i]->facts.fixed_priority ||
		     (turn.priority > TOP_PRIORITY)))
			return i;
		priorities[i] = turn.priority;
		behind = turn;
	}
	return count;
}

static void _seat(ht_engine_t *engine, job_t *job, job_t *lender,
		  uint32_t priority)
{
	if (job != lender) {
		if (!job->reordered)
			changes_count(engine, "reordered");
		job->reordered = true;
	}
	if (engine->site.settings->mode != HT_MODE_ON)
		return;
	if (job != lender) {
		job->lender = lender;
		lender->borrower = job;
	}
	if (job->advice.priority != priority) {
		job->advice.priority = priority;
		changes_mark(engine, job, true);
	}
}

void order_window(ht_engine_t *engine)
{
	size_t count = engine->window_count, ordered = count;
	job_t **stock = engine->window,
	      **queue = ht_alloc(count, sizeof(*queue));
	uint32_t *priorities = ht_alloc(count, sizeof(*priorities));

	/* Behind a job whose priority is not ours to lift, stock order stays.
	 */
	for (int attempt = 1;; attempt++) {
		size_t stuck;

		memcpy(queue, stock, count * sizeof(*queue));
		_permute(engine, queue, ordered);
		stuck = _find_priorities(stock, queue, ordered, count,
					 priorities);
		if (stuck == ordered)
			break;
		ordered = (attempt < MAX_ATTEMPTS) ? stuck : 0;
	}
	for (size_t i = 0; i < count; i++) {
		queue[i]->window_slot = (int32_t) i;
		_seat(engine, queue[i], stock[i],
		      (i < ordered) ? priorities[i] : stock[i]->turn.priority);
	}
	engine->window = queue;
	free(stock);
	free(priorities);
}
