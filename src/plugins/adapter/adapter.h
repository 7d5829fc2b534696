/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The adapter: Slurm's records become the engine's views, and its advice
 * becomes Slurm's priorities, comments and node choices.
 *
 * Hooks run on Slurm's threads under its job write lock, and the worker takes
 * that same lock in short slices. So that lock alone guards "shared". The
 * engine belongs to the worker, which runs it with no lock held.
 */
#pragma once

#include "src/plugins/hooks.h"

#include "src/common/base/id_map.h"
#include "src/common/policy/engine.h"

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
	bool has_switches;

	/* Slurm's node table has holes, so its indices differ from ours. */
	int slurm_count;
	int *our_index;
	int *slurm_index;
	bitstr_t *class_nodes[HT_MAX_CLASSES];
	ht_map_t reaches; /* a cache, by constraints; guarded like "shared" */
} site_t;

/* What the hooks and the sweep need to know of a live job. */
typedef struct {
	uint32_t id;
	uint32_t slot; /* in shared.record_ids */
	uint64_t fingerprint; /* of the last view */
	double ended_at; /* 0 unless it has left its nodes since that view */
	ht_advice_t advice;

	uint32_t stock_priority;
	uint32_t priority; /* as hetero wants it */
	uint32_t priority_inputs; /* a hash of what an update can change */
	/* What backfill, in the given cycle, read and may write back. */
	uint32_t backfill_priority;
	uint32_t backfill_cycle;

	bool running;
	bool advised;
	bool listed; /* in shared.waiters */
	bool planned; /* the advice was made for a job that is ready */
	bool delayed; /* it was once refused for want of a plan */
	bool pinned;
	uint8_t refusals; /* in a row, with no node to await */
	uint8_t detours; /* a bit for each partition that it was turned from */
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
	site_t *site;
	ht_id_map_t records[RECORD_MAPS];
	ids_t record_ids;
	event_t *first_event;
	event_t *last_event;

	ids_t ended; /* to be looked at once Slurm has settled their state */
	ids_t unread; /* to be looked at before the rest of the sweep */
	ids_t probes;
	ids_t vetoes;
	ids_t waiters;
	ids_t completing;

	bitstr_t *full_nodes;
	/* The hooks keep no job pending past this time on the worker's word. */
	double advice_expires;
	bool caught_up; /* every job's latest change has been planned for */
	bool refused; /* a hook has blocked a partition for Slurm's current pass
		       */
	bool job_has_ended;
	double last_delay;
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

/* worker.c */
enum {
	WAKE_SOON = 1,
	WAKE_NOW = 2,
	WAKE_SITE = 4
};
void worker_start(attach_t *attach);
void worker_stop(void);
void worker_wake(int reason);

/* cycle.c */
/* Gives when the next one is due. */
double cycle_run(bool site_changed);
void cycle_finish(void);

/* locking.c: the plugin's clock, and its use of Slurm's locks. */
void clock_start(void);
/* Seconds since the epoch at start-up, but deaf to later jumps. */
double clock_now(void);
/* How far the system's clock has jumped since. */
double clock_jump(void);
void slice_begin(void);
/* With the locks that Slurm takes to update a job. */
void slice_begin_update(void);
bool slice_is_over(void);
void slice_end(void);
/* Seconds to rest, to keep within the worker's share of the locks and a CPU. */
double pace_rest(void);

/* log.c: each distinct message is logged once. Not for use under the locks. */
extern const ht_problems_t log_once;
void log_forget(void);

/* site.c */
uint64_t site_fingerprint(void);
/* Takes the locks itself. Gives NULL if the cluster changed meanwhile. */
site_t *site_read(void);
void site_destroy(site_t *site);
/* Our index for one of Slurm's, or HT_NO_NODE. */
int site_node(const site_t *site, int slurm_index);

/* nodes.c */
bool nodes_copy_states(void);
void nodes_tell_engine(ht_engine_t *engine, const site_t *site);
bitstr_t *nodes_find_full(const ht_engine_t *engine, const site_t *site);
void nodes_forget(void);
/* Clears the nodes that the job's constraints or exclusions rule out. */
void nodes_filter(job_record_t *job, bitstr_t *nodes);
/* Also those that are reserved, or that cannot start anything now. */
void nodes_filter_now(job_record_t *job, bitstr_t *nodes);

/* records.c */
record_t *record_find(uint32_t id);
/* Queues a view if the job has changed. Gives NULL if it is not followed. */
record_t *record_read(job_record_t *job);
void record_read_id(uint32_t id);
void record_read_ended(void);
void record_queue_view(job_record_t *job, record_t *record, ht_state_t state,
		       double time);
event_t *events_take(void);
void event_free(event_t *event);
void records_free(void);

/* snapshot.c */
ht_state_t snapshot_state(const job_record_t *job);
uint64_t snapshot_fingerprint(job_record_t *job, const record_t *record);
void snapshot_take(job_record_t *job, const record_t *record, ht_view_t *view);
bool snapshot_is_covered(job_record_t *job);
/* "gpu" is storage for the demand's text. */
ht_demand_t snapshot_demand(job_record_t *job, char gpu[HT_GPU_TYPE_SIZE]);
/* The job's partitions by position; NULL past the last. */
part_record_t *snapshot_partition(job_record_t *job, int position);

/* links.c */
uint64_t links_fingerprint(job_record_t *job, uint64_t print);
void links_take(job_record_t *job, ht_view_t *view);

/* priority.c */
void priority_adopt(job_record_t *job, record_t *record);
void priority_follow(job_record_t *job, record_t *record);
void priority_write(job_record_t *job, record_t *record, uint32_t priority);
bool priority_is_writable(const job_record_t *job);

/* sweep.c */
void sweep_restart(void);
/* Reads jobs until the slice is over. Gives whether none is left to read. */
bool sweep_continue(bool everything);
void sweep_stop(void);

/* apply.c: these take the locks themselves. */
/* Gives whether all changes are applied. Sets "freed" if a job's wait ended. */
bool apply_changes(ht_engine_t *engine, double now, bool *freed);
void apply_status(const char *status);
/* With the locks held. */
void apply_withdraw(job_record_t *job, record_t *record, bool keep_note);

/* pins.c */
void pin_remove(job_record_t *job, record_t *record);
void pin_heal(job_record_t *job, record_t *record);
void pins_set(bool wanted);

/* handoff.c */
typedef struct {
	bool could_start;
	bool must_unblock; /* a hook has refused a job */
	bool caught_up;
} handoff_t;

bool handoff_is_allowed(void);
/* With the locks held. Gives whether a job has finished completing. */
bool handoff_check_completing(double now, double *look_again);
/* Takes the locks itself. Gives whether it asked for a pass at once. */
bool handoff_update(const handoff_t *need, double now, double *look_again);

/* variants.c: takes the locks itself. Gives whether any job was to change. */
bool variants_switch(ht_engine_t *engine, double now);

/* hooks.c */
extern const hooks_t adapter_hooks;
int hooks_refuse(const job_test_t *test, record_t *record);

/* choose.c */
int choose_nodes(const job_test_t *test, record_t *record,
		 const ht_advice_t *advice, bool dearer);

/* detour.c */
bool detour_is_better(const job_test_t *test, record_t **record,
		      const ht_advice_t *advice, bool dearer);

/* keeping.c: learned run times and statistics. Not for use under the locks. */
void keeping_open(const site_t *site);
void keeping_configure(const site_t *site);
ht_history_t *keeping_history(void);
extern const ht_listener_t keeping_listener;
void keeping_count(const char *decision);
void keeping_count_lock_time(double seconds);
/* Saves if the period is over, or if "final". Gives when it is next due. */
double keeping_save(ht_engine_t *engine, const site_t *site, double now,
		    bool final);
char *keeping_status(const site_t *site);
void keeping_close(void);
