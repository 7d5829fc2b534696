/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The engine's records. Only the files of this folder see them.
 *
 * A job_t lives from the first view of a job until the view of its end. While
 * it is pending, its open dependencies are links to other job_t. Once none is
 * left it is in "ready", which is kept in stock order. Each plan copies the
 * head of that into "window", swaps each workflow's jobs there by rank, and
 * walks the window to give each job its advice. A running job is in the "loads"
 * of its nodes instead.
 */
#pragma once

#include "src/common/base/id_map.h"
#include "src/common/policy/engine.h"
#include "src/common/policy/stock_model.h"

typedef struct job job_t;

/* A dependency that is still open. */
typedef struct {
	job_t *parent;
	job_t *child;
	uint32_t parent_slot; /* in parent->children */
	uint32_t child_slot; /* in child->parents */
	uint32_t delay;
	uint8_t type;
	bool one_task; /* as in ht_link_t */
	bool next_task;
} open_link_t;

/* Most jobs have one edge a side at most, which then needs no array. */
typedef union {
	open_link_t *one;
	open_link_t **many;
} open_links_t;

/* What is remembered of a parent once its edge has closed. */
typedef struct {
	uint32_t id;
	int32_t node;
	double bytes;
} parent_output_t;

typedef struct {
	uint32_t id;
	uint32_t uid;
	job_t **jobs; /* those that have not ended */
	uint32_t job_count;
	uint32_t done;
	uint32_t failed;
	bool linked; /* by a real dependency, and not just an array */
	bool stale; /* its ranks are */
	bool too_large;
	bool has_news; /* a job has ended that was not counted before */
	bool learns; /* some estimate in it can improve */
	uint32_t done_when_ranked;
	double ranked_at;
	double submit;
	double began;
	double last_end; /* of a job that ran */
	double longest_path; /* of its ended jobs, on the fastest nodes */
	double cpu_work; /* of its ended jobs, in CPU-seconds at factor 1 */
	double work_left; /* likewise, as estimated at the last ranking */
	char *partition; /* of the last job to end; may be NULL */
} live_workflow_t;

/* What a requeued job has used in its legs before the present one. */
typedef struct {
	double cpu_seconds;
	double work;
	double joules;
} earlier_legs_t;

typedef struct tool_run tool_run_t;

/* A job's place in a pipeline whose later jobs may not be submitted yet. */
typedef struct {
	tool_run_t *run; /* see runs.c; may be NULL */
	char *sample; /* NULL without a run; "" if unknown */
	float size_hint; /* 0 if none, as are the rest */
	float tail_hint;
	/* These three are a part of its estimate. */
	float input; /* as in ht_subject_t */
	float relative_input;
	float tail; /* seconds at factor 1 */
	ht_tool_t tool;
} pipeline_stage_t;

/* A place in Slurm's queue: the keys that Slurm sorts by. */
typedef struct {
	double submit;
	uint32_t priority;
	uint32_t id;
	uint32_t task;
} queue_position_t;

typedef enum {
	ROLE_JOB,
	ROLE_PLACEHOLDER, /* named by a dependency, but not yet described */
	/*
	 * Takes no time. Its parents are an array's or a het job's, or it
	 * stands for a run.
	 */
	ROLE_GROUP,
} role_t;

/* There is one for each queued job, so its fields leave no holes. */
struct job {
	ht_facts_t facts;
	const ht_request_t *request; /* in engine->requests */
	char *name; /* from namesakes_name() */
	char *kind; /* may be the name itself */
	ht_variant_t *variants;
	pipeline_stage_t *stage; /* NULL for most jobs */
	float hint;
	float output;
	uint8_t variant_count;
	uint8_t role : 2;
	bool opted_out : 1;
	bool dearer : 1;
	bool balanced : 1;
	bool is_pilot : 1;
	bool variant_chosen : 1;
	bool variants_given_up : 1; /* until its next update */

	/* The estimate. It is frozen while the job runs. */
	bool owns_speed : 1;
	bool is_guess : 1;
	uint8_t kept_by : 2; /* an ht_kept_by_t, once it has started */
	uint8_t source;
	float spread;
	double work;
	const float *speed; /* by class: its own, or the engine's CPU factors */
	uint32_t samples;
	ht_class_set_t overruns;
	uint32_t observations; /* engine->lessons when it was made */

	/* The graph. */
	uint32_t workflow_slot;
	live_workflow_t *workflow;
	open_links_t parents;
	open_links_t children;
	parent_output_t *inputs;
	uint32_t parent_count;
	uint32_t child_count;
	uint32_t input_count;
	uint32_t pending_members; /* of a group */
	job_t *group;
	job_t *earlier_namesake;
	job_t *later_namesake;
	/* Seconds after submission at which delayed links are met. */
	float released;
	float path_before;

	/* Ranks, and their value when they were last published. */
	double rank;
	float path;
	float noted_rank;
	/*
	 * Of an array: without the children of single tasks; 0 if it has none.
	 */
	float shared_rank;
	float shared_path;

	/*
	 * Its position in stock order, the job whose position it now holds, and
	 * the job that holds its own.
	 */
	queue_position_t position;
	ht_queue_place_t *places;
	job_t *swapped_with;
	job_t *swapped_by;
	int32_t ready_slot;
	int32_t window_slot;

	ht_advice_t advice;
	uint8_t decision;
	uint8_t changed; /* a bit for each list of changes that holds it */
	bool some_link_met : 1;
	bool some_link_failed : 1;
	bool next_task_has_child : 1;
	bool counted : 1; /* see ht_workflow_progress_t */
	bool was_blocked : 1; /* by a dependency */
	bool dead : 1;
	bool reordered : 1;
	bool timed : 1; /* its start was seen, so its run time is exact */
	bool priced : 1; /* its order of classes follows other jobs' demand */
	/* See demand.h. */
	uint8_t wanted; /* the class, plus 1; 0 until it is first in the window
			 */
	uint8_t behind; /* the percentage of the queue ahead of it at that time
			 */
	ht_class_set_t awaited; /* the classes that it last waited for */
	float gain;
	float awaited_finish;
	double waiting_since; /* NAN if it never waited */

	double unblocked; /* NAN while its dependencies are open */
	double eligible;
	double start;
	double suspended_at;
	float paused; /* seconds spent suspended, before that time */
	float balance;
	earlier_legs_t *earlier; /* may be NULL */
	ht_grant_t *grants;
	uint32_t grant_count;
	int32_t slowest_node;
};

typedef struct {
	job_t *job;
	const ht_grant_t *grant;
} held_grant_t;

typedef struct {
	ht_node_state_t state;
	held_grant_t *held_grants;
	uint32_t held_count;
	ht_resources_t free;
	double freed_at;
	/* For the usage: seconds of full use since the last take. */
	double busy_seconds;
	double counted_at;
	bool was_up;
} node_load_t;

typedef struct {
	uint32_t *ids;
	size_t count;
} id_list_t;

struct ht_engine {
	ht_site_t site;
	ht_history_t *history;
	ht_listener_t listener;
	ht_latency_t latency;
	uint32_t observations; /* how many jobs the history has learned from */

	ht_id_map_t jobs;
	ht_id_map_t groups;
	ht_map_t workflows; /* by id */
	ht_map_t latest_namesakes; /* by user and name */
	ht_map_t runs; /* by user, tool and run */
	ht_map_t idle_runs; /* those without a job, longest idle first */
	size_t sample_count; /* in all runs */
	ht_request_set_t requests;
	id_list_t stale_workflows;
	id_list_t changes[2];
	id_list_t unrunnable; /* jobs with variants that Slurm has just held */

	/* Jobs whose dependencies are met. It has holes, and a sorted front. */
	job_t **ready;
	size_t ready_count;
	size_t ready_sorted;
	/* the head of the queue, in hetero's order; has holes */
	job_t **window;
	size_t window_count;
	const job_t *after_window; /* while a plan is made; may be NULL */

	float cpu_factors[HT_MAX_CLASSES];
	/*
	 * By class: the mean run time of its recent jobs, and how many it rests
	 * on.
	 */
	double mean_run_times[HT_MAX_CLASSES];
	uint32_t recent_runs[HT_MAX_CLASSES];
	node_load_t *loads;
	ht_node_order_t node_order;
	double usage_since;
	/*
	 * For notes: seconds until each class has a free CPU, as of
	 * "foreseen_at".
	 */
	double class_waits[HT_MAX_CLASSES];
	double foreseen_at;
};

static inline job_t *find_job(const ht_engine_t *engine, uint32_t id)
{
	return ht_id_map_get(&engine->jobs, id);
}

static inline open_link_t *parent_edge(const job_t *job, uint32_t index)
{
	return (job->parent_count > 1) ? job->parents.many[index]
				       : job->parents.one;
}

static inline open_link_t *child_edge(const job_t *job, uint32_t index)
{
	return (job->child_count > 1) ? job->children.many[index]
				      : job->children.one;
}

static inline bool job_is_pending(const job_t *job)
{
	return job->facts.state == HT_PENDING;
}

static inline double job_tail(const job_t *job)
{
	return job->stage ? job->stage->tail : 0;
}

static inline double job_earliest_start(const job_t *job)
{
	return HT_MAX(job->facts.not_before, job->facts.submit + job->released);
}

static inline ht_reason_t job_why_unsteered(const ht_engine_t *engine,
					    const job_t *job)
{
	if (job->opted_out)
		return HT_REASON_OPTED_OUT;
	if (job->facts.excluded ||
	    (engine->site.settings->place == HT_PLACE_STOCK))
		return HT_REASON_SETTINGS;
	return job->facts.unsteered;
}

static inline ht_bill_limit_t job_bill_limit(const ht_engine_t *engine,
					     const job_t *job)
{
	return (ht_bill_limit_t){ job->dearer ? HT_DEARER_YES
					      : engine->site.settings->dearer,
				  job->owns_speed ? job->speed : NULL };
}

/* Whether hetero decides where the job goes. */
static inline bool job_is_steered(const ht_engine_t *engine, const job_t *job)
{
	return !job_why_unsteered(engine, job);
}

/*
 * A child of one array task lifts the array only while that task is its next.
 */
static inline double job_queue_rank(const job_t *job)
{
	return (job->shared_rank && !job->next_task_has_child)
		       ? job->shared_rank
		       : job->rank;
}

static inline const char *job_partition_name(const ht_engine_t *engine,
					     const job_t *job)
{
	return job->facts.partition_count
		       ? engine->site.cluster
				 ->partitions[job->facts.partitions[0]]
				 .name
		       : "";
}

static inline bool job_links_are_met(const job_t *job)
{
	if (job->facts.any_of && job->some_link_met)
		return true;
	return !job->parent_count && !job->some_link_failed;
}

static inline void job_accept_all(job_t *job)
{
	job->advice.accept = HT_ALL_CLASSES;
	job->advice.await_node = job->advice.preference.first_node = HT_NO_NODE;
	job->advice.waiting_tasks = 0;
	job->advice.reserves = false;
}
