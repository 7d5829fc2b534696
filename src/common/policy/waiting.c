/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>

#include "src/common/balance/relation.h"
#include "src/common/policy/availability.h"
#include "src/common/policy/candidates.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/user_usage.h"
#include "src/common/policy/waiting.h"
#include "src/common/policy/walk.h"

/* How much an estimate's spread, up to 1, adds to hetero_wait_gain. */
#define CAUTION 0.1
/* How much a user's hold on a class adds to it, on a cluster full of others. */
#define CROWDING 3.0
/* A job yields if a slow node costs it less than this ratio of run time... */
#define YIELD_LOSS 1.25
/* ...and a later job of its user would lose more than this one. */
#define YIELD_GAIN 1.5
#define YIELD_LOOKAHEAD 256

double waiting_bound(const pass_t *pass, const job_t *job, double seconds)
{
	const ht_settings_t *settings = pass->engine->site.settings;

	if (settings->max_wait_is_set || job->facts.interactive ||
	    job->workflow)
		return settings->max_wait;
	return fmax(settings->max_wait, round(seconds));
}

/* A long job loses little by a long wait, but that takes a real estimate. */
static double _bound(const pass_t *pass, const job_t *job,
		     const candidate_t *free)
{
	return waiting_bound(pass, job,
			     (job->source < HT_SOURCE_LEARNED)
				     ? 0
				     : cost_run_time(job, free->class));
}

bool waiting_is_allowed(const pass_t *pass, const job_t *job, double max_wait)
{
	const ht_settings_t *settings = pass->engine->site.settings;

	/* Waiters count against the depth to which Slurm reads the queue. */
	return (settings->place == HT_PLACE_FINISH) &&
	       job_is_steered(pass->engine, job) && !job->facts.cannot_wait &&
	       (pass->waiters < settings->queue_depth / 2) && (max_wait > 0) &&
	       isfinite(pass->engine->latency.least_gain) &&
	       !(pass->now >= job->waiting_since + max_wait);
}

ht_class_set_t waiting_accepts(const ht_engine_t *engine, const job_t *job,
			       int class)
{
	ht_class_set_t accept = 0;

	for (int c = 0; c < engine->site.cluster->class_count; c++)
		if (job->advice.preference.class_order[c] <=
		    job->advice.preference.class_order[class])
			accept |= HT_CLASS_BIT(c);
	return accept;
}

static size_t _own_bookings(const pass_t *pass, const job_t *job, int class)
{
	size_t own = 0;

	for (size_t i = 0; i < pass->booking_count; i++)
		own += (pass->bookings[i].place.class == class) &&
		       (pass->bookings[i].uid == job->facts.uid);
	return own;
}

static bool _class_takes_waiter(const pass_t *pass, const job_t *job, int class)
{
	size_t capacity =
		       (size_t) cost_class_capacity(pass->engine, job, class),
	       all = 0;

	for (size_t i = 0; i < pass->booking_count; i++)
		all += (pass->bookings[i].place.class == class);
	return (all < capacity) &&
	       (!pass->several_users ||
		(_own_bookings(pass, job, class) + 1 < capacity));
}

/*
 * Waiters keep fast nodes full, and so cost other users the chance of finding
 * one free. Prices do not show that of a workflow, whose later jobs are not yet
 * eligible. The more of a class a user has already, and the more others there
 * are to lose, the more a further wait has to gain. Alone, it is 1.
 */
static double _crowding(const pass_t *pass, const job_t *job, int class)
{
	const ht_engine_t *engine = pass->engine;
	class_usage_t holding = user_usage_of(pass->usage, engine, job, class);

	double booked = (double) _own_bookings(pass, job, class) /
			fmax(cost_class_capacity(engine, job, class), 1);

	return 1 + (CROWDING * (holding.own + booked) * holding.others);
}

static bool _frees_in_time(const pass_t *pass, const job_t *job,
			   const candidate_t *free, const candidate_t *busy)
{
	return (busy->node != HT_NO_NODE) &&
	       (pass->now + busy->wait <=
		fmin(job->waiting_since, pass->now) + _bound(pass, job, free));
}

/* An array's task compares by the balancing score, over one node a class. */
static double _relation_score(pass_t *pass, const job_t *job,
			      const candidate_t *candidate)
{
	ht_relation_weights_t weights =
		ht_relation_weights(pass->engine->site.settings);
	ht_class_set_t usable = cost_usable_classes(pass->engine, job);
	double speeds[HT_MAX_CLASSES] = { job->speed[candidate->class] },
	       loads[HT_MAX_CLASSES] = { candidate->wait };
	size_t count = 1;

	HT_EACH_CLASS(usable, c) {
		double load = availability_class_wait(pass->availability, c);

		if ((c != candidate->class) && isfinite(load)) {
			speeds[count] = job->speed[c];
			loads[count++] = load;
		}
	}
	return ht_relation_score(&weights, speeds, loads, count, 0, job->work);
}

/* How much sooner the job ends by waiting. */
static double _gain(const ht_engine_t *engine, const job_t *job,
		    const candidate_t *free, const candidate_t *busy)
{
	return cost_run_time(job, free->class) +
	       cost_transfer(engine, job, free->node) - busy->wait -
	       cost_run_time(job, busy->class) -
	       cost_transfer(engine, job, busy->node);
}

/* What its run on the class costs the other pending jobs. */
static double _charge(const pass_t *pass, const job_t *job, int class)
{
	return job->priced ? (cost_of(pass->engine, job, class, 0) *
			      pass->surcharge.prices[class])
			   : 0;
}

static candidate_t _sooner_candidate(pass_t *pass, const job_t *job,
				     const candidate_t *free)
{
	const ht_engine_t *engine = pass->engine;
	double gain = engine->site.settings->wait_gain *
		      (1 + (CAUTION * fmin(job->spread, 1)));
	ht_class_set_t usable =
		cost_usable_classes(engine, job) & ~job->overruns;
	bool must_wait = job->overruns & HT_CLASS_BIT(free->class);
	double least = must_wait
			       ? INFINITY
			       : (free->cost + _charge(pass, job, free->class));
	candidate_t best = NO_CANDIDATE;

	HT_EACH_CLASS(usable, c) {
		candidate_t busy;
		double price;

		if (!must_wait && (((gain * cost_of(engine, job, c, 0)) +
					    _charge(pass, job, c) >=
				    least) ||
				   !_class_takes_waiter(pass, job, c)))
			continue;
		busy = candidate_to_wait_for(pass->availability, job, c, true);
		price = gain * (busy.cost +
				(job->priced ? pass->surcharge.delays[c] : 0));
		if (!_frees_in_time(pass, job, free, &busy) || (price >= least))
			continue;
		if (!must_wait &&
		    (_gain(engine, job, free, &busy) <
		     engine->latency.least_gain) &&
		    (engine->latency.least_gain > 0))
			continue;
		if (!must_wait && job->workflow)
			price *= _crowding(pass, job, c);
		price += _charge(pass, job, c);
		if (price < least) {
			least = price;
			best = busy;
		}
	}
	if (must_wait || (best.node == HT_NO_NODE))
		return best;
	if (job->facts.array_id && (_relation_score(pass, job, &best) >=
				    _relation_score(pass, job, free)))
		return NO_CANDIDATE;
	return best;
}

static bool _later_job_gains(const pass_t *pass, const job_t *job,
			     const candidate_t *fast, int slow)
{
	const ht_engine_t *engine = pass->engine;
	size_t end = HT_MIN(engine->window_count,
			    (size_t) job->window_slot + YIELD_LOOKAHEAD);

	for (size_t i = job->window_slot + 1; i < end; i++) {
		const job_t *later = engine->window[i];

		if ((later->facts.uid == job->facts.uid) &&
		    !later->facts.stalled &&
		    (cost_run_time(later, slow) >
		     YIELD_GAIN * cost_run_time(later, fast->class)) &&
		    candidate_fits_now(pass->availability, later, fast->node))
			return true;
	}
	return false;
}

/* A slow node for a job that would waste the fast one that is free. */
static candidate_t _yielding_candidate(pass_t *pass, const job_t *job,
				       const candidate_t *free)
{
	const ht_class_t *classes = pass->engine->site.cluster->classes;
	ht_class_set_t usable =
		cost_usable_classes(pass->engine, job) & ~job->overruns;
	const char *gpu = ht_request_gpu(job->request);

	HT_EACH_CLASS(usable, c) {
		candidate_t busy;

		if ((job->advice.preference.class_order[c] >=
		     job->advice.preference.class_order[free->class]) ||
		    (ht_class_factor(&classes[c], gpu) * YIELD_GAIN >
		     ht_class_factor(&classes[free->class], gpu)) ||
		    (cost_run_time(job, c) >
		     YIELD_LOSS * cost_run_time(job, free->class)) ||
		    !_later_job_gains(pass, job, free, c))
			continue;
		busy = candidate_to_wait_for(pass->availability, job, c, true);
		if (_frees_in_time(pass, job, free, &busy))
			return busy;
	}
	return NO_CANDIDATE;
}

static void _book(pass_t *pass, const job_t *job, const candidate_t *candidate)
{
	availability_book(pass->availability, job, candidate);
	HT_PUSH(pass->bookings, pass->booking_count,
		(waiter_booking_t){ job->facts.uid, *candidate });
}

/* Books all the tasks, or none. Gives the first one's place. */
static candidate_t _book_sooner(pass_t *pass, const job_t *job, uint32_t tasks,
				const candidate_t *free)
{
	size_t before = pass->booking_count;
	candidate_t first = NO_CANDIDATE;

	for (uint32_t i = 0; i < tasks; i++) {
		candidate_t busy = _sooner_candidate(pass, job, free);

		if (busy.node == HT_NO_NODE) {
			while (pass->booking_count > before)
				availability_cancel(
					pass->availability, job,
					&pass->bookings[--pass->booking_count]
						 .place);
			return NO_CANDIDATE;
		}
		_book(pass, job, &busy);
		if (!i)
			first = busy;
		/*
		 * The others will have to wait as well, however many they are.
		 */
		if (job->overruns & HT_CLASS_BIT(free->class))
			break;
	}
	return first;
}

bool waiting_books(pass_t *pass, const job_t *job, uint32_t tasks,
		   const candidate_t *free, placement_plan_t *plan)
{
	bool overruns = job->overruns & HT_CLASS_BIT(free->class);
	ht_decision_t decision =
		overruns ? HT_DECISION_LIMIT : HT_DECISION_WAIT;
	candidate_t busy = NO_CANDIDATE;

	if (!waiting_is_allowed(pass, job, _bound(pass, job, free)) ||
	    (job->is_guess && !overruns))
		return false;
	if (overruns || (tasks <= pass->engine->site.settings->queue_depth))
		busy = _book_sooner(pass, job, tasks, free);
	if (busy.node == HT_NO_NODE) {
		/* The job itself gains nothing by yielding. */
		if (pass->engine->latency.least_gain > 0)
			return false;
		decision = HT_DECISION_YIELD;
		busy = _yielding_candidate(pass, job, free);
		if (busy.node == HT_NO_NODE)
			return false;
		_book(pass, job, &busy);
	}
	plan->decision = decision;
	plan->max_wait = _bound(pass, job, free);
	plan->awaited = busy;
	plan->accept = waiting_accepts(pass->engine, job, busy.class);
	/*
	 * It waits for its parent's node, on a class that has room elsewhere.
	 */
	if (plan->accept & HT_CLASS_BIT(free->class))
		plan->accept = 0;
	plan->gain = _gain(pass->engine, job, free, &busy);
	if (job->priced && (decision == HT_DECISION_WAIT) && (plan->gain <= 0))
		plan->decision = HT_DECISION_YIELD;
	return true;
}
