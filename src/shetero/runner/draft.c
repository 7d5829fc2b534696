/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/draft.h"

#include <math.h>
#include <stdlib.h>

/* Even a task that is due is not over yet. */
#define LEAST_REMAINING 0.02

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

double sketch_speed(const sketch_t *sketch, uint32_t index,
		    const shape_t *shape)
{
	const host_t *host = &sketch->fleet->hosts[index];
	resource_t resource = shape_resource(shape);

	return host_factor(host, shape) *
	       fleet_correction(sketch->fleet, host, resource) /
	       sketch->scale[resource];
}

/* An overdue task is expected to need as long again as it is late. */
static double _remaining(const sketch_t *sketch, const attempt_t *attempt)
{
	double speed = INFINITY, expected;

	if (!attempt)
		return 0;
	for (uint32_t i = 0; i < attempt->shape->nodes; i++)
		speed = fmin(speed, sketch_speed(sketch, attempt->hosts[i],
						 attempt->shape));
	expected = attempt->task->size / speed;
	return fmax(fabs(expected - (sketch->now - attempt->started)),
		    LEAST_REMAINING * expected);
}

static agenda_t _current_agenda(sketch_t *sketch, uint32_t index)
{
	const host_t *host = &sketch->fleet->hosts[index];
	agenda_t agenda = agenda_create(host->node);
	uint32_t cpus = host->node->cpus;

	for (uint32_t i = 0; i < cpus; i++)
		agenda.cpus[i] = (i && (host->cpus[i] == host->cpus[i - 1]))
					 ? agenda.cpus[i - 1]
					 : _remaining(sketch, host->cpus[i]);
	for (size_t i = 0; i < host->node->gpu_count; i++)
		agenda.gpus[i] = _remaining(sketch, host->gpus[i]);
	agenda_sort(&agenda);
	if (host->runs_steps)
		sketch->steps_end[index] = agenda.cpus[cpus - 1];
	return agenda;
}

void sketch_take_turns(sketch_t *sketch, const shape_t *shape)
{
	for (size_t i = 0; i < sketch->fleet->host_count; i++) {
		const host_t *host = &sketch->fleet->hosts[i];
		agenda_t *agenda = &sketch->agendas[i];

		if (!shape->step)
			agenda_block(agenda, sketch->steps_end[i]);
		else if (!host->runs_steps && !host->queue_length &&
			 host_lanes(host, shape))
			agenda_block(agenda,
				     agenda->cpus[host->node->cpus - 1]);
	}
}

void sketch_book(sketch_t *sketch, uint32_t task, const shape_t *shape,
		 const uint32_t *hosts, double start, double end)
{
	fleet_t *fleet = sketch->fleet;
	booking_t booking = { start, task, fleet->booked_count };

	for (uint32_t i = 0; i < shape->nodes; i++) {
		host_t *host = &fleet->hosts[hosts[i]];

		HT_PUSH(fleet->booked_hosts, fleet->booked_count, hosts[i]);
		HT_PUSH(host->queue, host->queue_length, booking);
		if (shape->step)
			sketch->steps_end[hosts[i]] =
				fmax(sketch->steps_end[hosts[i]], end);
	}
}

/* The same order on every node, so that two steps never wait for each other. */
static int _queue_order(const void *left, const void *right)
{
	const booking_t *a = left, *b = right;

	return (a->start != b->start)
		       ? HT_COMPARE(a->start, b->start)
		       : HT_COMPARE(a->first_host, b->first_host);
}

void sketch_begin(sketch_t *sketch, fleet_t *fleet, ht_balance_method_t method,
		  double now)
{
	*sketch = (sketch_t){
		.fleet = fleet,
		.method = method,
		.now = now,
		.agendas = ht_alloc(fleet->host_count, sizeof(agenda_t)),
		.steps_end = ht_alloc(fleet->host_count, sizeof(double)),
	};
	for (resource_t resource = 0; resource < RESOURCES; resource++)
		if (!(sketch->scale[resource] = fleet_scale(fleet, resource)))
			sketch->scale[resource] = _guess_scale(fleet, now);
	fleet->booked_count = 0;
	for (size_t i = 0; i < fleet->host_count; i++) {
		fleet->hosts[i].queue_length = fleet->hosts[i].queue_head = 0;
		sketch->agendas[i] = _current_agenda(sketch, i);
	}
}

void sketch_finish(sketch_t *sketch)
{
	for (size_t i = 0; i < sketch->fleet->host_count; i++) {
		host_t *host = &sketch->fleet->hosts[i];

		if (host->queue_length)
			qsort(host->queue, host->queue_length,
			      sizeof(booking_t), _queue_order);
		agenda_free(&sketch->agendas[i]);
	}
	free(sketch->agendas);
	free(sketch->steps_end);
}
