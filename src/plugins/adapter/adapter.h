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
	ht_preference_t preference; /* unless RECORD_NEW */

	uint32_t stock_priority;
	uint32_t priority; /* as hetero wants it */
	uint32_t priority_inputs; /* a hash of what Slurm computed it from */
	uint32_t nice;
	/* What backfill, in the given cycle, read and may write back. */
	uint32_t backfill_priority;
	uint32_t backfill_cycle;

	uint8_t state;
	uint8_t refused_partitions; /* a bit for each partition that it was sent
				       from */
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
	ids_t failed; /* ran and did not complete, so their owners may requeue
			 them */

	bitstr_t *full_nodes;
	/* The hooks keep no job pending past this time on the worker's word. */
	double advice_expires;
	/* Since the last cycle, a hook has refused... */
	bool refused_waiter; /* ...a job, which a pin would have avoided */
	bool refused_for_partition; /* ...a job, for another of its partitions
				     */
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
double cycle_run(int reasons);
void cycle_finish(void);

/* locking.c: the plugin's clock, and its use of Slurm's locks. */
void clock_start(void);
/* Seconds since the epoch at start-up, but deaf to later jumps. */
double clock_now(void);
/* How far the system's clock has jumped since. */
double clock_jump(void);
void lock_hold_begin(void);
/* With the locks that Slurm takes to update a job. */
void lock_hold_begin_update(void);
bool lock_hold_is_over(void);
void lock_hold_end(void);
/* For assertions: whether this thread is in a slice or a hook. */
extern _Thread_local bool locks_held;
/* Seconds to rest, to keep within the worker's share of the locks and a CPU. */
double pace_rest(void);

/* log.c: each distinct message is logged once. Not for use under the locks. */
extern const ht_problems_t log_once;
void log_forget(void);

/* trace.c: with hetero_debug, a line for each decision of a hook. */
__attribute__((format(printf, 2, 3))) void trace(const job_record_t *job,
						 const char *format, ...);
/* Takes the locks itself, and logs without them. */
void trace_flush(void);

/* site.c */
uint64_t site_fingerprint(void);
/* Takes the locks itself. Gives NULL if the cluster changed meanwhile. */
site_copy_t *site_read(void);
void site_destroy(site_copy_t *site);
/* Our index for one of Slurm's, or HT_NO_NODE. */
int site_node(const site_copy_t *site, int slurm_index);

/* nodes.c */
bool nodes_copy_states(void);
void nodes_tell_engine(ht_engine_t *engine, const site_copy_t *site);
bitstr_t *nodes_find_full(const ht_engine_t *engine, const site_copy_t *site);
void nodes_forget(void);
/* Clears the nodes that the job's constraints or exclusions rule out. */
void nodes_filter(job_record_t *job, bitstr_t *nodes);
/* Also those that are reserved, another user's, or not available. */
void nodes_filter_now(job_record_t *job, bitstr_t *nodes,
		      bitstr_t *available_now);

/* partitions.c */
part_record_t *partitions_next(const job_record_t *job, const char **cursor);
/* Those that a pending job names, or the one that it runs in. */
#define EACH_PARTITION(job, partition) \
	for (const char *cursor_ = NULL; \
	     ((partition) = partitions_next(job, &cursor_));)
bool partitions_are_covered(const job_record_t *job);

/* allow_list.c: each gives HT_REASON_NONE, or why not. */
ht_reason_t allow_steering(job_record_t *job);
ht_reason_t allow_waiting(job_record_t *job);
bool allow_priority(const job_record_t *job);
/* The setting that forbids hetero to write any priority, or NULL. */
const char *allow_ordering(const ht_settings_t *settings);

/* records.c */
record_t *record_find(uint32_t id);
void record_enter(record_t *record, record_state_t state);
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
/* Equal for jobs of one user, account, QOS, partition and reservation. */
uint64_t snapshot_peers(const job_record_t *job);
/* Equal for jobs that ask the same of their nodes. */
uint64_t snapshot_request_hash(const job_record_t *job);

/* request.c */
ht_request_t request_read(job_record_t *job);
/* What a running job holds. The caller frees it. */
ht_grant_t *request_read_grants(job_record_t *job, size_t *count);
ht_select_rules_t request_read_rules(const part_record_t *partition);

/* links.c */
uint64_t links_fingerprint(job_record_t *job, uint64_t print);
void links_take(job_record_t *job, ht_view_t *view);

/* priority.c */
void priority_adopt(job_record_t *job, record_t *record);
void priority_follow(job_record_t *job, record_t *record);
void priority_write(job_record_t *job, record_t *record, uint32_t priority);
/* Makes the value both Slurm's and the job's. */
void priority_reset(job_record_t *job, record_t *record, uint32_t priority);

/* top.c: gives whether "scontrol top" has changed the job, and is now redone.
 */
bool top_redo(const job_record_t *job);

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

/* waits.c */
/* Begins, changes or ends the job's wait. Gives whether one has ended. */
bool wait_advise(job_record_t *job, record_t *record,
		 const ht_advice_t *advice);
void wait_end(record_t *record);
/* The job's wait, if it binds this test. */
wait_t *wait_in_force(const job_record_t *job, const record_t *record);
/* For hooks: the worker is to end the wait. */
void wait_void(const job_record_t *job, wait_t *wait, ht_reason_t obstacle);
/* Takes the locks itself. Ends the void waits; gives whether there were any. */
bool waits_review(ht_engine_t *engine);

/* pins.c */
/* Gives whether any job is pinned. */
bool pins_set(void);
void pins_remove(void);
void pin_remove(job_record_t *job, record_t *record);
void pin_remove_copy(job_record_t *job);

/* handoff.c */
typedef struct {
	bool could_start;
	bool refused_waiter;
	bool refused_for_partition;
} handoff_t;

ht_latency_t handoff_latency(void);
/* With the locks held. Gives whether a job has finished completing. */
bool handoff_check_completing(double now, double *look_again);
/* Takes the locks itself. Gives whether it asked for a pass at once. */
bool handoff_update(const handoff_t *need, double now, double *look_again);

/* variants.c: takes the locks itself. Gives whether any job was to change. */
bool variants_switch(ht_engine_t *engine, double now);

/* hooks.c */
extern const hooks_t adapter_hooks;
/* Frees what the hooks remember of the last passes. */
void hooks_forget(void);

/* keeping.c: learned run times and statistics. Not for use under the locks. */
void persistence_open(const site_copy_t *site);
void persistence_configure(const site_copy_t *site);
ht_history_t *persistence_history(void);
extern const ht_listener_t persistence_listener;
void persistence_count(const char *decision);
void persistence_count_lock_time(double seconds);
/* Saves if the period is over, or if "final". Gives when it is next due. */
double persistence_save(ht_engine_t *engine, const site_copy_t *site,
			double now, bool final);
char *persistence_status(const site_copy_t *site);
void persistence_close(void);
