/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/run/planner.h"

#include <math.h>
#include <stdlib.h>

#include "src/shetero/run/agenda.h"

/* Even a task that is due is not over yet. */
#define LEAST_REMAINING 0.02
/* A step tries a slower set of nodes only if it is slower by this much. */
#define DISTINCT_SPEED 0.95

typedef struct {
	const planner_t *planner;
	fleet_t *fleet;
	double now;
	double scale[RESOURCES];
	agenda_t *agendas;
	double *steps_end; /* by host */
} draft_t;

/* The pending tasks of one shape. */
typedef struct {
	const shape_t *shape;
	uint32_t *tasks;
	double *sizes;
	size_t count;
} batch_t;

/* Room for one task at a time. */
typedef struct {
	uint32_t *hosts;
	double *speeds;
	double *starts;
	size_t count;
} lanes_t;

typedef struct {
	uint32_t host;
	unsigned component;
	double speed;
	double start;
} offer_t;

/* The tasks that are hardest to fit go first. */
static int _planning_order(const void *left, const void *right, void *context)
{
	const task_list_t *list = context;
	const task_t *a = &list->tasks[*(const uint32_t *) left];
	const task_t *b = &list->tasks[*(const uint32_t *) right];
	const shape_t *p = &list->shapes[a->shape],
		      *q = &list->shapes[b->shape];
	const int orders[] = {
		HT_COMPARE(q->step, p->step),
		HT_COMPARE(q->nodes, p->nodes),
		HT_COMPARE(q->gpus, p->gpus),
		HT_COMPARE(q->gpu_type[strlen("gpu")],
			   p->gpu_type[strlen("gpu")]),
		HT_COMPARE(shape_node_cpus(q), shape_node_cpus(p)),
		HT_COMPARE(a->shape, b->shape),
		HT_COMPARE(b->size, a->size),
	};

	for (size_t i = 0; i < HT_COUNT(orders); i++)
		if (orders[i])
			return orders[i];
	return HT_COMPARE(a->line, b->line);
}

void planner_init(planner_t *planner, fleet_t *fleet,
		  ht_balance_method_t method)
{
	size_t count = fleet->list->count;

	*planner = (planner_t){ fleet, method,
				ht_alloc(count, sizeof(uint32_t)), count };
	for (size_t i = 0; i < count; i++)
		planner->order[i] = i;
	qsort_r(planner->order, count, sizeof(uint32_t), _planning_order,
		fleet->list);
}

void planner_free(planner_t *planner)
{
	free(planner->order);
}

/* Until a task has ended, the one furthest on is taken to be half done. */
static double _guess_scale(const fleet_t *fleet, double now)
{
	double scale = 0;

	for (size_t i = 0; i < fleet->host_count; i++) {
		const host_t *host = &fleet->hosts[i];

		for (uint32_t slot = 0; slot < host->node->cpus; slot++) {
			const attempt_t *attempt = host->cpus[slot];

			if (attempt)
				scale = fmax(
					scale,
					2 * (now - attempt->started) *
						host_factor(host,
							    attempt->shape) /
						attempt->task->size);
		}
	}
	return scale ? scale : 1;
}

/* In size a second. */
static double _speed(const draft_t *draft, uint32_t index, const shape_t *shape)
{
	const host_t *host = &draft->fleet->hosts[index];
	resource_t resource = shape_resource(shape);

	return host_factor(host, shape) *
	       fleet_correction(draft->fleet, host, resource) /
	       draft->scale[resource];
}

/* An overdue task is expected to need as long again as it is late. */
static double _remaining(const draft_t *draft, const attempt_t *attempt)
{
	double speed = INFINITY, expected;

	if (!attempt)
		return 0;
	for (uint32_t i = 0; i < attempt->shape->nodes; i++)
		speed = fmin(speed,
			     _speed(draft, attempt->hosts[i], attempt->shape));
	expected = attempt->task->size / speed;
	return fmax(fabs(expected - (draft->now - attempt->started)),
		    LEAST_REMAINING * expected);
}

static agenda_t _current_agenda(draft_t *draft, uint32_t index)
{
	const host_t *host = &draft->fleet->hosts[index];
	agenda_t agenda = agenda_create(host->node);
	uint32_t cpus = host->node->cpus;

	for (uint32_t i = 0; i < cpus; i++)
		agenda.cpus[i] = (i && (host->cpus[i] == host->cpus[i - 1]))
					 ? agenda.cpus[i - 1]
					 : _remaining(draft, host->cpus[i]);
	for (size_t i = 0; i < host->node->gpu_count; i++)
		agenda.gpus[i] = _remaining(draft, host->gpus[i]);
	agenda_sort(&agenda);
	if (host->runs_steps)
		draft->steps_end[index] = agenda.cpus[cpus - 1];
	return agenda;
}

/* Steps and small tasks do not share a node. Steps are planned first. */
static void _take_turns(draft_t *draft, const shape_t *shape)
{
	for (size_t i = 0; i < draft->fleet->host_count; i++) {
		const host_t *host = &draft->fleet->hosts[i];
		agenda_t *agenda = &draft->agendas[i];

		if (!shape->step)
			agenda_block(agenda, draft->steps_end[i]);
		else if (!host->runs_steps && !host->queue_length &&
			 host_lanes(host, shape))
			agenda_block(agenda,
				     agenda->cpus[host->node->cpus - 1]);
	}
}

static void _book(draft_t *draft, uint32_t task, const shape_t *shape,
		  const uint32_t *hosts, double start, double end)
{
	fleet_t *fleet = draft->fleet;
	booking_t booking = { start, task, fleet->booked_count };

	for (uint32_t i = 0; i < shape->nodes; i++) {
		host_t *host = &fleet->hosts[hosts[i]];

		HT_PUSH(fleet->booked_hosts, fleet->booked_count, hosts[i]);
		HT_PUSH(host->queue, host->queue_length, booking);
		if (shape->step)
			draft->steps_end[hosts[i]] =
				fmax(draft->steps_end[hosts[i]], end);
	}
}

static uint32_t _ready_lanes(const host_t *host, const shape_t *shape)
{
	return (host->state == HOST_READY) ? host_lanes(host, shape) : 0;
}

static lanes_t _find_lanes(const draft_t *draft, const shape_t *shape)
{
	const fleet_t *fleet = draft->fleet;
	size_t total = 0;
	lanes_t lanes;

	for (size_t i = 0; i < fleet->host_count; i++)
		total += _ready_lanes(&fleet->hosts[i], shape);
	lanes = (lanes_t){ ht_alloc(total, sizeof(uint32_t)),
			   ht_alloc(total, sizeof(double)),
			   ht_alloc(total, sizeof(double)), 0 };
	for (size_t i = 0; i < fleet->host_count; i++) {
		agenda_t trial = agenda_copy(&draft->agendas[i]);
		double speed = _speed(draft, i, shape);

		for (uint32_t n = _ready_lanes(&fleet->hosts[i], shape); n;
		     n--) {
			lanes.hosts[lanes.count] = i;
			lanes.speeds[lanes.count] = speed;
			lanes.starts[lanes.count++] =
				agenda_claim(&trial, shape);
		}
		agenda_free(&trial);
	}
	return lanes;
}

static void _book_lanes(draft_t *draft, const batch_t *batch, lanes_t *lanes,
			const uint32_t *assignment)
{
	bool *used = ht_alloc(lanes->count, sizeof(*used));

	for (size_t i = 0; i < batch->count; i++) {
		uint32_t lane = assignment[i];
		double start = lanes->starts[lane];

		if (!used[lane])
			agenda_claim(&draft->agendas[lanes->hosts[lane]],
				     batch->shape);
		used[lane] = true;
		lanes->starts[lane] += batch->sizes[i] / lanes->speeds[lane];
		_book(draft, batch->tasks[i], batch->shape, &lanes->hosts[lane],
		      start, lanes->starts[lane]);
	}
	for (size_t lane = 0; lane < lanes->count; lane++)
		if (used[lane])
			agenda_release(&draft->agendas[lanes->hosts[lane]],
				       batch->shape, lanes->starts[lane]);
	free(used);
}

static void _plan_narrow(draft_t *draft, const batch_t *batch)
{
	lanes_t lanes = _find_lanes(draft, batch->shape);
	ht_balance_problem_t problem = {
		.sizes = batch->sizes,
		.task_count = batch->count,
		.speeds = lanes.speeds,
		.loads = lanes.starts,
		.node_count = lanes.count,
		.method = draft->planner->method,
		.weights = ht_relation_weights(
			&draft->fleet->allocation->site.settings),
	};
	ht_balance_t result;
	ht_error_t error;

	/* Past the relation-aware method's limit, the other one stands in. */
	if (ht_balance(&problem, &result, &error)) {
		problem.method = HT_BALANCE_PERFORMANCE;
		ht_balance(&problem, &result, &error);
	}
	if (result.assignment)
		_book_lanes(draft, batch, &lanes, result.assignment);
	ht_balance_free(&result);
	free(lanes.hosts);
	free(lanes.speeds);
	free(lanes.starts);
}

/* Among nodes that are free together, the slowest that will do come first. */
static int _by_start(const void *left, const void *right)
{
	const offer_t *a = left, *b = right;

	if (a->component != b->component)
		return HT_COMPARE(a->component, b->component);
	if (a->start != b->start)
		return HT_COMPARE(a->start, b->start);
	return (a->speed != b->speed) ? HT_COMPARE(a->speed, b->speed)
				      : HT_COMPARE(a->host, b->host);
}

typedef struct {
	uint32_t *hosts;
	uint32_t *trial;
	double start;
	double end;
} choice_t;

/* Tries the first nodes to be free of those that are at least so fast. */
static void _try_speed(const offer_t *offers, size_t count, uint32_t nodes,
		       double size, double least, choice_t *best)
{
	double slowest = INFINITY;
	uint32_t found = 0;

	for (size_t i = 0; i < count; i++) {
		if (i && (offers[i].component != offers[i - 1].component)) {
			found = 0;
			slowest = INFINITY;
		}
		if ((found == nodes) || (offers[i].speed < least))
			continue;
		best->trial[found++] = offers[i].host;
		slowest = fmin(slowest, offers[i].speed);
		if ((found == nodes) &&
		    (offers[i].start + (size / slowest) < best->end)) {
			best->start = offers[i].start;
			best->end = best->start + (size / slowest);
			memcpy(best->hosts, best->trial,
			       nodes * sizeof(uint32_t));
		}
	}
}

/* A step on several nodes of one component runs at the slowest one's pace. */
static void _choose_nodes(const draft_t *draft, const shape_t *shape,
			  double size, offer_t *offers, size_t count,
			  choice_t *best)
{
	best->end = INFINITY;
	for (size_t i = 0; i < count; i++)
		offers[i].start =
			agenda_earliest(&draft->agendas[offers[i].host], shape);
	qsort(offers, count, sizeof(*offers), _by_start);
	for (double least = INFINITY; least > 0;) {
		double next = 0;

		for (size_t i = 0; i < count; i++)
			if (offers[i].speed < least)
				next = fmax(next, offers[i].speed);
		if ((least = next * DISTINCT_SPEED) > 0)
			_try_speed(offers, count, shape->nodes, size, least,
				   best);
	}
}

static void _plan_wide(draft_t *draft, const batch_t *batch)
{
	const fleet_t *fleet = draft->fleet;
	const shape_t *shape = batch->shape;
	choice_t best = { .hosts = ht_alloc(shape->nodes, sizeof(uint32_t)),
			  .trial = ht_alloc(shape->nodes, sizeof(uint32_t)) };
	offer_t *offers = ht_alloc(fleet->host_count, sizeof(*offers));
	size_t count = 0;

	for (size_t i = 0; i < fleet->host_count; i++)
		if (_ready_lanes(&fleet->hosts[i], shape))
			offers[count++] =
				(offer_t){ i, fleet->hosts[i].node->component,
					   _speed(draft, i, shape), 0 };
	for (size_t i = 0; i < batch->count; i++) {
		_choose_nodes(draft, shape, batch->sizes[i], offers, count,
			      &best);
		if (isinf(best.end))
			break;
		_book(draft, batch->tasks[i], shape, best.hosts, best.start,
		      best.end);
		for (uint32_t n = 0; n < shape->nodes; n++) {
			agenda_claim(&draft->agendas[best.hosts[n]], shape);
			agenda_release(&draft->agendas[best.hosts[n]], shape,
				       best.end);
		}
	}
	free(offers);
	free(best.hosts);
	free(best.trial);
}

/* Plans shape by shape, and drops the finished tasks from the order. */
static void _plan_batches(planner_t *planner, draft_t *draft)
{
	const task_list_t *list = planner->fleet->list;
	batch_t batch = { .tasks = ht_alloc(planner->count, sizeof(uint32_t)),
			  .sizes = ht_alloc(planner->count, sizeof(double)) };
	size_t kept = 0;

	for (size_t i = 0; i < planner->count; i++) {
		uint32_t index = planner->order[i];
		const task_t *task = &list->tasks[index];

		if (task->state <= TASK_RUNNING)
			planner->order[kept++] = index;
		if (task->state == TASK_PENDING) {
			batch.tasks[batch.count] = index;
			batch.sizes[batch.count++] = task->size;
		}
		if (!batch.count ||
		    ((i + 1 < planner->count) &&
		     (list->tasks[planner->order[i + 1]].shape == task->shape)))
			continue;
		batch.shape = &list->shapes[task->shape];
		_take_turns(draft, batch.shape);
		((batch.shape->nodes > 1) ? _plan_wide : _plan_narrow)(draft,
								       &batch);
		batch.count = 0;
	}
	planner->count = kept;
	free(batch.tasks);
	free(batch.sizes);
}

/* The same order on every node, so that two steps never wait for each other. */
static int _queue_order(const void *left, const void *right)
{
	const booking_t *a = left, *b = right;

	return (a->start != b->start)
		       ? HT_COMPARE(a->start, b->start)
		       : HT_COMPARE(a->first_host, b->first_host);
}

void planner_plan(planner_t *planner, double now)
{
	fleet_t *fleet = planner->fleet;
	draft_t draft = {
		.planner = planner,
		.fleet = fleet,
		.now = now,
		.agendas = ht_alloc(fleet->host_count, sizeof(agenda_t)),
		.steps_end = ht_alloc(fleet->host_count, sizeof(double)),
	};

	for (resource_t resource = 0; resource < RESOURCES; resource++)
		if (!(draft.scale[resource] = fleet_scale(fleet, resource)))
			draft.scale[resource] = _guess_scale(fleet, now);
	fleet->booked_count = 0;
	for (size_t i = 0; i < fleet->host_count; i++) {
		fleet->hosts[i].queue_length = fleet->hosts[i].queue_head = 0;
		draft.agendas[i] = _current_agenda(&draft, i);
	}
	_plan_batches(planner, &draft);
	for (size_t i = 0; i < fleet->host_count; i++) {
		host_t *host = &fleet->hosts[i];

		if (host->queue_length)
			qsort(host->queue, host->queue_length,
			      sizeof(booking_t), _queue_order);
		agenda_free(&draft.agendas[i]);
	}
	free(draft.agendas);
	free(draft.steps_end);
}
