/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/shetero/report/progress.h"
#include "src/shetero/simulator/jobs.h"
#include "src/shetero/simulator/nodes.h"
#include "src/shetero/simulator/passes.h"

/* As with Slurm's MaxJobCount, further jobs wait outside a queue this long. */
#define MAX_QUEUED 10000
#define USAGE_SAMPLES 1000
#define PROGRESS_EVENTS 256

/* The times at which something is next due; INFINITY if nothing is. */
typedef struct {
	double pass;
	double backfill;
	double plan;
} next_events_t;

void totals_add(totals_t *sum, const totals_t *part)
{
	sum->jobs += part->jobs;
	sum->wait += part->wait;
	sum->submissions += part->submissions;
	sum->turnaround += part->turnaround;
	sum->workflows += part->workflows;
	sum->workflow_turnaround += part->workflow_turnaround;
	sum->timeouts += part->timeouts;
	sum->billed += part->billed;
	sum->joules += part->joules;
}

static void _job_ended(void *context, const ht_job_record_t *job)
{
	controller_t *controller = context;
	totals_t *totals = &controller->outcome.users[job->uid];

	if (!isnan(job->start)) {
		totals->jobs++;
		totals->wait += job->start - job->eligible;
		totals->joules += job->joules;
	}
	if (controller->replay->tally) {
		ht_job_record_t record = *job;

		record.mode = NULL;
		if (controller->replay->policy != POLICY_HETERO)
			record.predicted = 0;
		ht_tally_job(controller->replay->tally, &record);
	}
}

static void _workflow_ended(void *context, const ht_workflow_record_t *workflow)
{
	const controller_t *controller = context;
	ht_workflow_record_t record = *workflow;

	record.mode = NULL;
	if (controller->replay->tally)
		ht_tally_workflow(controller->replay->tally, &record);
}

static void _decided(void *context, const char *decision)
{
	const controller_t *controller = context;

	if (controller->replay->tally)
		ht_tally_decisions(controller->replay->tally, NULL, decision,
				   1);
}

/* INFINITY if the site does not backfill. */
static double _backfill_interval(const site_t *site)
{
	const char *type = site_value(site, "SchedulerType");

	return (type && strcasestr(type, "builtin"))
		       ? INFINITY
		       : site->settings.backfill_interval;
}

static double _round_up(double time, double step)
{
	if (isinf(step))
		return INFINITY;
	return (step > 0) ? fmax(time, ceil(time / step) * step) : time;
}

/* Plans and passes until nothing more starts. */
static void _schedule(controller_t *controller, next_events_t *due,
		      double interval)
{
	bool backfill = (due->backfill <= controller->now);
	pass_result_t result = { 0 };

	due->pass = due->plan = INFINITY;
	if (backfill)
		due->backfill = INFINITY;
	jobs_follow_fair_share(controller);
	while (controller->queued && controller->free_cpus) {
		due->plan = ht_engine_plan(controller->engine, controller->now)
				    .next_plan;
		if (jobs_switch_variants(controller))
			continue;
		result = passes_run(controller, backfill);
		if (!result.started || (!result.waiting && result.blocked))
			break;
	}
	if (!(due->plan > controller->now))
		due->plan = nextafter(controller->now, INFINITY);
	if (!backfill && result.blocked && (controller->queued > 1))
		due->backfill = _round_up(controller->now, interval);
	while (ht_engine_take_change(controller->engine, true) ||
	       ht_engine_take_change(controller->engine, false))
		;
}

static double _next_submission(const controller_t *controller)
{
	const trace_job_t *job = &controller->jobs[controller->submitted];

	if ((controller->submitted == controller->job_count) ||
	    (controller->queued >= (controller->replay->max_queued
					    ? controller->replay->max_queued
					    : MAX_QUEUED)))
		return INFINITY;
	return job->submit;
}

/* Gives whether anything happened. */
static bool _take_events(controller_t *controller)
{
	bool any = false;

	for (; controller->ends.count &&
	       (controller->ends.items->key <= controller->now);
	     any = true)
		jobs_end(controller, ht_heap_pop(&controller->ends).id);
	for (; _next_submission(controller) <= controller->now; any = true)
		jobs_submit(controller, controller->submitted++);
	return any;
}

static void _tell_node_states(controller_t *controller)
{
	for (size_t i = 0; i < controller->cluster->node_count; i++)
		ht_engine_set_node(controller->engine, i,
				   controller->cluster->nodes[i].unavailable
					   ? HT_NODE_UNAVAILABLE
					   : HT_NODE_UP);
}

static void _sample_usage(controller_t *controller, double *since)
{
	double *busy = ht_alloc(controller->cluster->node_count, sizeof(*busy));

	_tell_node_states(controller);
	ht_engine_take_usage(controller->engine, controller->now, busy);
	ht_tally_usage(controller->replay->tally, NULL, controller->cluster,
		       busy, controller->now - *since);
	*since = controller->now;
	free(busy);
}

static void _play(controller_t *controller)
{
	const replay_t *replay = controller->replay;
	double interval = _backfill_interval(replay->trace->site),
	       tick = controller->settings.handoff ? 0 : replay->tick,
	       sampled = controller->now,
	       period = fmax(
		       controller->settings.stats_period,
		       (controller->jobs[controller->job_count - 1].submit -
			controller->now) /
			       USAGE_SAMPLES);
	next_events_t due = { INFINITY, INFINITY, INFINITY };

	for (size_t step = 0; controller->awaited &&
			      (controller->ends.count || controller->queued ||
			       (controller->submitted < controller->job_count));
	     step++) {
		double next =
			fmin(fmin(due.pass, due.backfill),
			     fmin(due.plan, _next_submission(controller)));

		if (controller->ends.count)
			next = fmin(next, controller->ends.items->key);
		if (isinf(next) || ((replay->deadline > 0) &&
				    (ht_monotonic() > replay->deadline)))
			break;
		controller->now = fmax(controller->now, next);
		if (_take_events(controller))
			due.pass = fmin(due.pass,
					_round_up(controller->now, tick));
		if (fmin(due.pass, fmin(due.backfill, due.plan)) <=
		    controller->now)
			_schedule(controller, &due, interval);
		if (replay->tally && (controller->now >= sampled + period))
			_sample_usage(controller, &sampled);
		if (replay->progress && !(step % PROGRESS_EVENTS))
			progress_show(replay->progress,
				      (double) (controller->submitted -
						controller->queued),
				      (double) controller->job_count);
	}
	controller->outcome.cut_short =
		(replay->deadline > 0) && (ht_monotonic() > replay->deadline);
	if (replay->tally)
		_sample_usage(controller, &sampled);
}

/* Later jobs come first, so that a workflow's first job collects its end. */
static void _sum_up(controller_t *controller)
{
	outcome_t *outcome = &controller->outcome;

	for (size_t i = controller->job_count; i--;) {
		const trace_job_t *job = &controller->jobs[i];
		totals_t *totals = &outcome->users[job->user];
		size_t first =
			(job->workflow >= controller->replay->first)
				? (job->workflow - controller->replay->first)
				: i;
		simulated_job_t *run = &controller->runs[i],
				*head = &controller->runs[first];

		outcome->makespan = fmax(outcome->makespan,
					 run->end - controller->jobs->submit);
		if (first != i) {
			head->end = fmax(head->end, run->end);
			head->leads = true;
			continue;
		}
		totals->submissions++;
		totals->turnaround += run->end - job->submit;
		if (run->leads) {
			totals->workflows++;
			totals->workflow_turnaround += run->end - job->submit;
		}
	}
	for (size_t i = 0; i < controller->replay->trace->user_count; i++)
		totals_add(&outcome->all, &outcome->users[i]);
}

static void _configure(controller_t *controller)
{
	const replay_t *replay = controller->replay;
	const site_t *site = replay->trace->site;

	controller->settings =
		replay->settings ? *replay->settings : site->settings;
	controller->settings.mode = HT_MODE_ON;
	if (replay->policy != POLICY_HETERO) {
		controller->settings.order = HT_ORDER_STOCK;
		controller->settings.place = HT_PLACE_STOCK;
		controller->settings.queueing = HT_QUEUE_STOCK;
		controller->settings.handoff = false;
	}
	controller->billing = site_billing(site);
}

static void _run_engine(controller_t *controller)
{
	const replay_t *replay = controller->replay;
	ht_listener_t listener = { controller, _job_ended, _workflow_ended,
				   _decided, NULL };
	ht_site_t site = { &controller->settings, controller->cluster,
			   controller->billing };
	ht_history_t *fresh = (!replay->history && !replay->learns_nothing &&
			       (replay->policy == POLICY_HETERO))
				      ? ht_history_create()
				      : NULL;

	controller->now = controller->jobs->submit;
	controller->engine =
		ht_engine_create(&site, fresh ? fresh : replay->history,
				 &listener, controller->now);
	if (replay->fair_share)
		controller->fair_share = fair_share_create(
			replay->trace->user_count, controller->now);
	_tell_node_states(controller);
	_play(controller);
	fair_share_destroy(controller->fair_share);
	ht_engine_destroy(controller->engine);
	if (fresh)
		ht_history_destroy(fresh);
}

outcome_t replay_run(const replay_t *replay)
{
	const trace_t *trace = replay->trace;
	controller_t controller = {
		.replay = replay,
		.cluster = &trace->site->cluster,
		.job_count = (replay->end ? replay->end : trace->job_count) -
			     replay->first,
		.outcome.users = ht_alloc(trace->user_count, sizeof(totals_t)),
	};

	if (!controller.job_count)
		return controller.outcome;
	controller.jobs = trace->jobs + replay->first;
	controller.runs =
		ht_alloc(controller.job_count, sizeof(*controller.runs));
	_configure(&controller);
	nodes_create(&controller);
	jobs_prepare(&controller);
	_run_engine(&controller);
	_sum_up(&controller);
	nodes_free(&controller);
	ht_heap_free(&controller.ends);
	for (size_t i = 0; i < controller.job_count; i++)
		free(controller.runs[i].grants);
	free(controller.runs);
	free(controller.billing);
	return controller.outcome;
}
