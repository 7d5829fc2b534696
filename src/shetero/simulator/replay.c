/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/shetero/report/progress.h"
#include "src/shetero/simulator/controller.h"

/* As with Slurm's MaxJobCount, further jobs wait outside a queue this long. */
#define MAX_QUEUED 10000
#define DEFAULT_BACKFILL_INTERVAL 30
#define USAGE_SAMPLES 1000
#define PROGRESS_EVENTS 256

/* The times at which something is next due; INFINITY if nothing is. */
typedef struct {
	double pass;
	double backfill;
	double plan;
} agenda_t;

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

void replay_prepare_site(site_t *site)
{
	ht_cluster_t *cluster = &site->cluster;
	ht_partition_t *partition;

	if (cluster->partition_count)
		return;
	partition = ht_cluster_add_partition(cluster, "all");
	for (size_t i = 0; i < cluster->node_count; i++)
		partition->has_node[i] = true;
	ht_cluster_classify(cluster, &site->settings, NULL);
}

static void _job_ended(void *context, const ht_job_record_t *job)
{
	world_t *world = context;
	totals_t *totals = &world->outcome.users[job->uid];

	if (!isnan(job->start)) {
		totals->jobs++;
		totals->wait += job->start - job->eligible;
		totals->joules += job->joules;
	}
	if (world->replay->tally) {
		ht_job_record_t record = *job;

		record.mode = NULL;
		if (world->replay->policy != POLICY_HETERO)
			record.predicted = 0;
		ht_tally_job(world->replay->tally, &record);
	}
}

static void _workflow_ended(void *context, const ht_workflow_record_t *workflow)
{
	const world_t *world = context;
	ht_workflow_record_t record = *workflow;

	record.mode = NULL;
	if (world->replay->tally)
		ht_tally_workflow(world->replay->tally, &record);
}

static void _decided(void *context, const char *decision)
{
	const world_t *world = context;

	if (world->replay->tally)
		ht_tally_decisions(world->replay->tally, NULL, decision, 1);
}

/* INFINITY if the site does not backfill. */
static double _backfill_interval(const site_t *site)
{
	const char *type = site_value(site, "SchedulerType"),
		   *parameters = site_value(site, "SchedulerParameters"),
		   *key = parameters ? strcasestr(parameters, "bf_interval=")
				     : NULL;
	double seconds = key ? strtod(strchr(key, '=') + 1, NULL)
			     : DEFAULT_BACKFILL_INTERVAL;

	if ((type && strcasestr(type, "builtin")) || (seconds < 0))
		return INFINITY;
	return (seconds >= 1) ? seconds : DEFAULT_BACKFILL_INTERVAL;
}

static double _round_up(double time, double step)
{
	if (isinf(step))
		return INFINITY;
	return (step > 0) ? fmax(time, ceil(time / step) * step) : time;
}

/* Plans and passes until nothing more starts. */
static void _schedule(world_t *world, agenda_t *agenda, double interval)
{
	bool backfill = (agenda->backfill <= world->now);
	pass_result_t result = { 0 };

	agenda->pass = agenda->plan = INFINITY;
	if (backfill)
		agenda->backfill = INFINITY;
	while (world->queued && world->free_cpus) {
		agenda->plan =
			ht_engine_plan(world->engine, world->now).next_plan;
		result = passes_run(world, backfill);
		if (!result.started || (!result.waiting && result.blocked))
			break;
	}
	if (!(agenda->plan > world->now))
		agenda->plan = nextafter(world->now, INFINITY);
	if (!backfill && result.blocked && (world->queued > 1))
		agenda->backfill = _round_up(world->now, interval);
	while (ht_engine_take_change(world->engine, true) ||
	       ht_engine_take_change(world->engine, false))
		;
}

static double _next_submission(const world_t *world)
{
	const trace_job_t *job = &world->jobs[world->submitted];

	if ((world->submitted == world->job_count) ||
	    (world->queued >= MAX_QUEUED))
		return INFINITY;
	return job->submit;
}

/* Gives whether anything happened. */
static bool _take_events(world_t *world)
{
	bool any = false;

	for (; world->ends.count && (world->ends.items->key <= world->now);
	     any = true)
		jobs_end(world, ht_heap_pop(&world->ends).id);
	for (; _next_submission(world) <= world->now; any = true)
		jobs_submit(world, world->submitted++);
	return any;
}

static void _sample_usage(world_t *world, double *since)
{
	double *busy = ht_alloc(world->cluster->node_count, sizeof(*busy));

	for (size_t i = 0; i < world->cluster->node_count; i++)
		ht_engine_set_node(world->engine, i, HT_NODE_UP);
	ht_engine_take_usage(world->engine, world->now, busy);
	ht_tally_usage(world->replay->tally, NULL, world->cluster, busy,
		       world->now - *since);
	*since = world->now;
	free(busy);
}

static void _play(world_t *world)
{
	const replay_t *replay = world->replay;
	double interval = _backfill_interval(replay->trace->site),
	       tick = world->settings.handoff ? 0 : replay->tick,
	       sampled = world->now,
	       period = fmax(
		       world->settings.stats_period,
		       (world->jobs[world->job_count - 1].submit - world->now) /
			       USAGE_SAMPLES);
	agenda_t agenda = { INFINITY, INFINITY, INFINITY };

	for (size_t step = 0; world->ends.count || world->queued ||
			      (world->submitted < world->job_count);
	     step++) {
		double next = fmin(fmin(agenda.pass, agenda.backfill),
				   fmin(agenda.plan, _next_submission(world)));

		if (world->ends.count)
			next = fmin(next, world->ends.items->key);
		if (isinf(next))
			break;
		world->now = fmax(world->now, next);
		if (_take_events(world))
			agenda.pass =
				fmin(agenda.pass, _round_up(world->now, tick));
		if (fmin(agenda.pass, fmin(agenda.backfill, agenda.plan)) <=
		    world->now)
			_schedule(world, &agenda, interval);
		if (replay->tally && (world->now >= sampled + period))
			_sample_usage(world, &sampled);
		if (replay->progress && !(step % PROGRESS_EVENTS))
			progress_show(
				replay->progress,
				(double) (world->submitted - world->queued),
				(double) world->job_count);
	}
	if (replay->tally)
		_sample_usage(world, &sampled);
}

/* Later jobs come first, so that a workflow's first job collects its end. */
static void _sum_up(world_t *world)
{
	outcome_t *outcome = &world->outcome;

	for (size_t i = world->job_count; i--;) {
		const trace_job_t *job = &world->jobs[i];
		totals_t *totals = &outcome->users[job->user];
		size_t first = (job->workflow >= world->replay->first)
				       ? (job->workflow - world->replay->first)
				       : i;
		run_t *run = &world->runs[i], *head = &world->runs[first];

		outcome->makespan = fmax(outcome->makespan,
					 run->time - world->jobs->submit);
		if (first != i) {
			head->time = fmax(head->time, run->time);
			head->leads = true;
			continue;
		}
		totals->submissions++;
		totals->turnaround += run->time - job->submit;
		if (run->leads) {
			totals->workflows++;
			totals->workflow_turnaround += run->time - job->submit;
		}
	}
	for (size_t i = 0; i < world->replay->trace->user_count; i++)
		totals_add(&outcome->all, &outcome->users[i]);
}

static void _configure(world_t *world)
{
	const replay_t *replay = world->replay;
	const site_t *site = replay->trace->site;
	const char *flags = site_value(site, "PriorityFlags");

	world->settings = replay->settings ? *replay->settings : site->settings;
	world->settings.mode = HT_MODE_ON;
	if (replay->policy != POLICY_HETERO) {
		world->settings.order = HT_ORDER_STOCK;
		world->settings.place = HT_PLACE_STOCK;
		world->settings.queueing = HT_QUEUE_STOCK;
		world->settings.handoff = false;
	}
	world->billing = ht_alloc(site->cluster.partition_count,
				  sizeof(*world->billing));
	for (size_t i = 0; i < site->cluster.partition_count; i++)
		world->billing[i] = ht_billing_parse(
			site->cluster.partitions[i].billing_weights,
			flags && strcasestr(flags, "MAX_TRES"));
}

static void _run_engine(world_t *world)
{
	const replay_t *replay = world->replay;
	ht_listener_t listener = { world, _job_ended, _workflow_ended, _decided,
				   NULL };
	ht_site_t site = { &world->settings, world->cluster, world->billing };
	ht_history_t *fresh =
		(!replay->history && (replay->policy == POLICY_HETERO))
			? ht_history_create()
			: NULL;

	world->now = world->jobs->submit;
	world->engine = ht_engine_create(&site, fresh ? fresh : replay->history,
					 &listener, world->now);
	_play(world);
	ht_engine_destroy(world->engine);
	if (fresh)
		ht_history_destroy(fresh);
}

outcome_t replay_run(const replay_t *replay)
{
	const trace_t *trace = replay->trace;
	world_t world = {
		.replay = replay,
		.cluster = &trace->site->cluster,
		.job_count = (replay->end ? replay->end : trace->job_count) -
			     replay->first,
		.outcome.users = ht_alloc(trace->user_count, sizeof(totals_t)),
	};

	if (!world.job_count)
		return world.outcome;
	world.jobs = trace->jobs + replay->first;
	world.runs = ht_alloc(world.job_count + 1, sizeof(*world.runs));
	_configure(&world);
	nodes_create(&world);
	jobs_link(&world);
	_run_engine(&world);
	_sum_up(&world);
	nodes_free(&world);
	ht_heap_free(&world.ends);
	free(world.children);
	free(world.runs);
	free(world.billing);
	return world.outcome;
}
