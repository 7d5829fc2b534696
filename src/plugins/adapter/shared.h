/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The adapter: Slurm's records become the engine's views, and its advice
 * becomes Slurm's priorities, comments and node choices.
 *
 * Hooks run on Slurm's threads under its job write lock, and the worker takes
 * that same lock in short holds. So that lock alone guards "shared". The
 * engine belongs to the worker, which runs it with no lock held.
 */
#pragma once

#include "src/plugins/hooks.h"

#include "src/common/base/id_map.h"
#include "src/common/policy/engine.h"

#ifdef HETERO_ASSERTIONS
#define ASSERT(condition) \
	do { \
		if (!(condition)) \
			fatal_abort("hetero: assertion failed in %s: %s", \
				    __func__, #condition); \
	} while (0)
#else
#define ASSERT(condition) ((void) sizeof(condition))
#endif

#define EACH_BIT(bitmap, index) \
	for (int(index) = bit_ffs(bitmap), last_ = bit_fls(bitmap); \
	     ((index) >= 0) && ((index) <= last_); (index)++) \
		if (bit_test(bitmap, index))

typedef struct {
	uint32_t *ids;
	size_t count;
} ids_t;

/* The settings and nodes as last read. It changes only by being replaced. */
typedef struct {
	ht_settings_t settings;
	ht_cluster_t cluster;
	ht_billing_t *billing;
	ht_site_t view;
	uint64_t fingerprint;
	char *state_dir;
	bool private_data;
	bool one_weight;
	bool one_layout; /* every core has as many threads */
	uint16_t lowest_tier;
	/* The setting of Slurm's that forbids reordering, or NULL. */
	const char *unordered;
	/* By switch, numbered as ht_node_t's: the one above it, or -1. */
	int *parent_switch;
	size_t switch_count;

	/* Slurm's node table has holes, so its indices differ from ours. */
	int slurm_count;
	int *our_index;
	int *slurm_index;
	bitstr_t *class_nodes[HT_MAX_CLASSES];
	ht_map_t reaches; /* a cache, by constraints; guarded like "shared" */
} site_copy_t;

/* doc/architecture.md draws the transitions, which record_enter() asserts. */
typedef enum {
	RECORD_NEW, /* pending; the engine has yet to advise on it */
	RECORD_ADVISED, /* pending, and takes any node that fits */
	RECORD_WAITING, /* pending, and takes only some nodes */
	RECORD_PINNED, /* waiting, with a required node for one pass */
	RECORD_RUNNING,
	RECORD_ENDED, /* off its nodes; Slurm may yet requeue it */
} record_state_t;

typedef struct {
	uint32_t slot; /* in shared.waiters */
	int32_t node;
	ht_class_set_t accept;
	uint32_t tasks; /* of an array, the last so many wait */
	float longest; /* seconds; 0 while it only lets a node clear */
	bool reserves; /* it needs several nodes, and backfill plans for it */
	ht_reason_t obstacle; /* once set, the wait is void */
	/* Where and in which cycle backfill was last refused a plan. */
	const part_record_t *refused_in;
	uint32_t refused_cycle;
} wait_t;

/* What the hooks and the sweep need to know of a live job. */
typedef struct {
	uint32_t id;
	uint32_t slot; /* in shared.record_ids */
	uint64_t fingerprint; /* of the last view */
	double ended_at; /* if RECORD_ENDED */
	wait_t *wait; /* if RECORD_WAITING or RECORD_PINNED */
	float *speed; /* as in ht_bill_limit_t, under hetero_dearer=bill */
	ht_preference_t preference; /* unless RECORD_NEW */

	uint32_t stock_priority;
	uint32_t priority; /* as hetero wants it */
	uint32_t priority_inputs; /* a hash of what Slurm computed it from */
	uint32_t nice;
	/* What backfill, in the given cycle, read and may write back. */
	uint32_t backfill_priority;
	uint32_t backfill_cycle;

	uint8_t state;
	/* a bit for each partition that it was sent from */
	uint8_t refused_partitions;
} record_t;

typedef struct event {
	struct event *next;
	double time;
	bool vanished;
	ht_view_t view;
} event_t;

/* A map grows under Slurm's locks, so each has to be small. */
#define RECORD_MAPS 64

typedef struct {
	site_copy_t *site;
	double watching_since; /* when the engine was made */
	ht_id_map_t records[RECORD_MAPS];
	ids_t record_ids;
	event_t *first_event;
	event_t *last_event;

	ids_t ended; /* to be looked at once Slurm has settled their state */
	ids_t unread; /* to be looked at before the rest of the sweep */
	ids_t unwritten; /* their advised priority has yet to be written */
	ids_t probes;
	ids_t waiters;
	ids_t completing;
	/* ran and did not complete, so their owners may requeue them */
	ids_t failed;

	bitstr_t *full_nodes;
	/* The hooks keep no job pending past this time on the worker's word. */
	double advice_expires;
	/* Since the last cycle, a hook has refused... */
	bool refused_waiter; /* ...a job, which a pin would have avoided */
	/* ...a job, for another of its partitions */
	bool refused_for_partition;
	/* Slurm has overwritten a priority of hetero's, and maybe others. */
	bool priorities_in_doubt;
	bool job_has_ended;
} shared_t;

extern shared_t shared;

static inline void ids_add(ids_t *list, uint32_t id)
{
	HT_PUSH(list->ids, list->count, id);
}

static inline bool adapter_acts(void)
{
	return shared.site->settings.mode == HT_MODE_ON;
}

/* Our index for one of Slurm's, or HT_NO_NODE. */
static inline int site_node(const site_copy_t *site, int slurm_index)
{
	return ((slurm_index >= 0) && (slurm_index < site->slurm_count))
		       ? site->our_index[slurm_index]
		       : HT_NO_NODE;
}
