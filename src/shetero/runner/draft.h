/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan in the making: when each CPU and GPU frees, as tasks are booked. */
#pragma once

#include "src/common/balance/balance.h"
#include "src/shetero/runner/agenda.h"
#include "src/shetero/runner/nodes.h"

typedef struct {
	fleet_t *fleet;
	ht_balance_method_t method;
	double now;
	double scale[RESOURCES];
	agenda_t *agendas;
	double *steps_end; /* by host */
} sketch_t;

/* The pending tasks of one shape. */
typedef struct {
	const shape_t *shape;
	uint32_t *tasks;
	double *sizes;
	size_t count;
} batch_t;

static inline uint32_t host_ready_lanes(const host_t *host,
					const shape_t *shape)
{
	return (host->state == HOST_READY) ? host_lanes(host, shape) : 0;
}

/* Empties the hosts' queues, and starts from what runs now. */
void sketch_begin(sketch_t *sketch, fleet_t *fleet, ht_balance_method_t method,
		  double now);
/* Sorts the hosts' queues, and frees the rest. */
void sketch_finish(sketch_t *sketch);

/* On a host, in size a second. */
double sketch_speed(const sketch_t *sketch, uint32_t index,
		    const shape_t *shape);
/* Steps and small tasks do not share a node. Steps are planned first. */
void sketch_take_turns(sketch_t *sketch, const shape_t *shape);
void sketch_book(sketch_t *sketch, uint32_t task, const shape_t *shape,
		 const uint32_t *hosts, double start, double end);

/* narrow.c and wide.c: these book tasks of one node, and of several. */
void narrow_plan(sketch_t *sketch, const batch_t *batch);
void wide_plan(sketch_t *sketch, const batch_t *batch);
