/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan: where, how and when each task runs. */
#pragma once

#include "src/shetero/planner/dag.h"
#include "src/shetero/planner/machine.h"

/* Times that differ by less than this share are equal. */
#define HT_PLAN_ROUNDING 1e-9

typedef struct {
	double start;
	double end;
	double speed; /* as a share of the top frequency */
	uint32_t host;
	uint32_t variant; /* an index into the dag's variants */
} ht_slot_t;

/* Each task must have a variant that fits some group. */
typedef struct {
	const ht_dag_t *dag;
	const ht_machine_t *machine;
	/* Without it, a task reads no input until the last one is written. */
	bool prefetch;
	ht_slot_t *slots; /* by task */
} ht_plan_t;

/* The two halves of moving an output, in seconds. */
typedef struct {
	double write;
	double read;
} ht_transfer_t;

/* A plan with empty slots. It borrows the dag and the machine. */
ht_plan_t ht_plan_create(const ht_dag_t *dag, const ht_machine_t *machine,
			 bool prefetch);
ht_plan_t ht_plan_clone(const ht_plan_t *plan);
void ht_plan_free(ht_plan_t *plan);

static inline ht_span_t ht_plan_tasks(const ht_plan_t *plan)
{
	return (ht_span_t){ 0, plan->dag->graph.task_count };
}

/* The first start and the last end among some tasks. */
double ht_slots_start(const ht_slot_t *slots, ht_span_t tasks);
double ht_slots_end(const ht_slot_t *slots, ht_span_t tasks);
double ht_plan_makespan(const ht_plan_t *plan);
void ht_slots_copy(ht_slot_t *to, const ht_slot_t *from, ht_span_t tasks);

const ht_fit_t *ht_slot_fit(const ht_plan_t *plan, const ht_slot_t *slot);

/* A task's least run time on a group's nodes; infinite if it cannot run. */
double ht_plan_seconds(const ht_plan_t *plan, uint32_t task, uint32_t group);
double ht_plan_least_seconds(const ht_plan_t *plan, uint32_t task);

/*
 * Moving data from host "from" to host "to", which "place" describes. If "to"
 * is HT_NOTHING, it stands for any other host of that group and switch. Under
 * one leaf switch the data goes direct, so the two halves overlap.
 */
static inline ht_transfer_t ht_transfer(const ht_machine_t *machine,
					double bytes, uint32_t from,
					uint32_t to, const ht_host_t *place)
{
	const ht_host_t *source = &machine->hosts[from];
	ht_transfer_t halves = {
		bytes * machine->groups[source->group].byte_seconds,
		bytes * machine->groups[place->group].byte_seconds
	};

	if (from == to)
		return (ht_transfer_t){ 0, 0 };
	if ((place->leaf_switch >= 0) &&
	    (place->leaf_switch == source->leaf_switch))
		halves.write = HT_MAX(0, halves.write - halves.read);
	return halves;
}

/* The sum, over the tasks' inputs, of the switches that each one crosses. */
uint64_t ht_slots_distance(const ht_plan_t *plan, const ht_slot_t *slots,
			   ht_span_t tasks);

/*
 * Checks run times, dependencies, transfers and the nodes' capacity. It shares
 * no code with the planners.
 */
int ht_plan_validate(const ht_plan_t *plan, ht_error_t *error);
