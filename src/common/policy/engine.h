/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The policy for a live queue. Tell the engine how jobs and nodes change, have
 * it plan, and act on its advice. It reads no clock and does no I/O, so the
 * controller, the simulator and the tests drive it alike.
 */
#pragma once

#include "src/common/model/billing.h"
#include "src/common/model/note.h"
#include "src/common/policy/placement.h"
#include "src/common/stats/record.h"

/* Only so many eligible jobs, from the queue's head, are reordered. */
#define HT_ORDER_WINDOW 2000

typedef struct ht_engine ht_engine_t;

/* Where the engine reports. Any function may be NULL. */
typedef struct {
	void *context;
	void (*job_ended)(void *context, const ht_job_record_t *job);
	void (*workflow_ended)(void *context,
			       const ht_workflow_record_t *workflow);
	void (*decided)(void *context, const char *decision);
	const ht_problems_t *problems;
} ht_listener_t;

/* All borrowed until the next configuration. */
typedef struct {
	const ht_settings_t *settings;
	const ht_cluster_t *cluster;
	const ht_billing_t
		*billing; /* by partition; NULL if nothing is billed */
} ht_site_t;

typedef enum {
	HT_NODE_UP,
	HT_NODE_COMPLETING, /* a job has ended, but Slurm is not done with it */
	HT_NODE_UNAVAILABLE, /* down, drained, reserved or powered off */
} ht_node_state_t;

/*
 * What to do with a pending job; placement.h carries it out.
 *
 * A job with an "await_node" takes only that node or one of a class in
 * "accept", and else stays pending without holding up the jobs behind it. Of an
 * array, that goes for the last "waiting_tasks".
 */
typedef struct {
	uint32_t priority;
	ht_preference_t preference;
	int32_t await_node;
	ht_class_set_t accept;
	uint32_t waiting_tasks;
	bool reserves; /* it is a parallel job: see ht_place_parallel_waiter()
			*/
	float max_wait; /* the seconds after which its wait ends in any case */
} ht_advice_t;

typedef struct {
	size_t startable; /* jobs that fit a free node */
	size_t waiters;
	/* when time alone changes the plan; INFINITY if never */
	double next_plan;
} ht_pass_summary_t;

/* "history" is borrowed, and may be NULL. */
ht_engine_t *ht_engine_create(const ht_site_t *site, ht_history_t *history,
			      const ht_listener_t *listener, double now);
void ht_engine_destroy(ht_engine_t *engine);

/*
 * Nodes and partitions are matched by name, so the old cluster must still
 * exist. Jobs with a reach cannot wait until their next update.
 */
void ht_engine_configure(ht_engine_t *engine, const ht_site_t *site,
			 double now);

/*
 * A job is new, or has changed. One in a final state is reported and dropped.
 */
void ht_engine_update(ht_engine_t *engine, const ht_view_t *view, double now);

/* The job is gone, and nobody saw how it ended. */
void ht_engine_forget(ht_engine_t *engine, uint32_t id, double now);

/*
 * Reports the workflows of the engines' runs that have no job now. Otherwise
 * that takes some minutes, since a run may submit more.
 */
void ht_engine_end_idle_runs(ht_engine_t *engine, double now);

/* The job may not wait, until its next update. */
void ht_engine_forbid_wait(ht_engine_t *engine, uint32_t id,
			   ht_reason_t reason);

/* What it costs a controller to act on advice; both are 0 in a simulation. */
typedef struct {
	double least_gain; /* seconds that a wait must gain to be worth it */
	double lead; /* a job is planned so long before its begin time */
} ht_latency_t;

void ht_engine_set_latency(ht_engine_t *engine, ht_latency_t latency);

void ht_engine_set_node(ht_engine_t *engine, size_t node,
			ht_node_state_t state);
bool ht_engine_node_is_full(const ht_engine_t *engine, size_t node);

/* Ranks what has changed, orders the queue, and decides who waits. */
ht_pass_summary_t ht_engine_plan(ht_engine_t *engine, double now);

/* The variants that would end a job sooner than its present one, best first. */
typedef struct {
	uint32_t id;
	size_t count;
	ht_variant_t better[HT_MAX_VARIANTS];
} ht_switch_t;

/*
 * After a plan: decides once for each ready job, and again if its variant can
 * no longer run. The caller frees the array.
 */
size_t ht_engine_choose_variants(ht_engine_t *engine, double now,
				 ht_switch_t **switches);

/*
 * After a plan: the id at a place of the ordered queue, or 0 past the window.
 */
uint32_t ht_engine_queue_at(const ht_engine_t *engine, size_t place);

/* NULL for an unknown job. */
const ht_advice_t *ht_engine_advice(const ht_engine_t *engine, uint32_t id);
/* For a job that has advice. Its speeds last until the engine's next change. */
ht_bill_limit_t ht_engine_bill_limit(const ht_engine_t *engine, uint32_t id);
bool ht_engine_explain(ht_engine_t *engine, uint32_t id, double now,
		       ht_note_t *note);

/*
 * Takes the id of a job whose advice or note has changed, or gives 0. Urgent
 * changes are those that the next scheduling pass depends on.
 */
uint32_t ht_engine_take_change(ht_engine_t *engine, bool urgent);

/* Each node's mean use since the last call, as ht_export_usage() takes it. */
void ht_engine_take_usage(ht_engine_t *engine, double now, double *busy);

/* For a job of which little is known but its request. */
ht_preference_t ht_default_preference(const ht_site_t *site,
				      const ht_request_t *request,
				      bool balanced);
