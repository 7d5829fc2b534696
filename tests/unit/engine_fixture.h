/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A site, a clock and a table of jobs, to drive the engine as a caller does. */
#pragma once

#include <stdlib.h>

#include "src/common/base/random.h"
#include "src/common/policy/engine.h"
#include "tests/unit/complaints.h"

#define MAX_JOBS 128
#define MAX_LINKS 8
#define EPOCH 1e6
#define FIRST_PRIORITY 100000

/* Every test of the engine starts with begin(), and leaves the rest to this. */
#define ENGINE_TEST(name) cmocka_unit_test_teardown(name, tear_down)

typedef struct {
	ht_view_t view;
	char comment[160];
	char name[64];
	ht_link_t links[MAX_LINKS];
	ht_grant_t grants[4];
	ht_job_record_t record; /* once it has ended; the pointers are stale */
} test_job_t;

static struct {
	ht_settings_t settings;
	ht_cluster_t cluster;
	ht_engine_t *engine;
	ht_history_t
		*history; /* NULL unless a test sets it before open_site() */
	double now;
	test_job_t jobs[MAX_JOBS]; /* by id */
	complaints_t complaints;
	ht_problems_t problems;
	int workflows_ended;
	ht_workflow_record_t workflow; /* the last to end */
} world;

static inline int tear_down(void **state __attribute__((unused)))
{
	ht_engine_destroy(world.engine);
	ht_history_destroy(world.history);
	ht_cluster_free(&world.cluster);
	ht_settings_free(&world.settings);
	memset(&world, 0, sizeof(world));
	return 0;
}

static inline void keep_job(void *context, const ht_job_record_t *record)
{
	(void) context;
	world.jobs[record->id].record = *record;
}

static inline void keep_workflow(void *context,
				 const ht_workflow_record_t *record)
{
	(void) context;
	world.workflow = *record;
	world.workflows_ended++;
}

/* "nodes" has each node's features, with spaces between nodes. */
static inline ht_node_t *describe_site(const char *parameters,
				       const char *nodes)
{
	char *copy = ht_strdup(nodes), *rest = copy, name[32];

	tear_down(NULL);
	ht_settings_parse(&world.settings, parameters, NULL);
	for (const char *features; (features = strsep(&rest, " "));) {
		snprintf(name, sizeof(name), "n%zu", world.cluster.node_count);
		ht_cluster_add_node(&world.cluster, name, features);
	}
	free(copy);
	return world.cluster.nodes;
}

/* "nodes" has a bit for each node. */
static inline void add_partition(const char *name, unsigned nodes)
{
	bool *has_node =
		ht_cluster_add_partition(&world.cluster, name)->has_node;

	for (size_t i = 0; i < world.cluster.node_count; i++)
		has_node[i] = (nodes >> i) & 1;
}

/* A site without partitions gets one of all nodes. "billing" may be NULL. */
static inline void open_site(const ht_billing_t *billing)
{
	if (!world.cluster.partition_count)
		add_partition("all", ~0U);
	ht_cluster_classify(&world.cluster, &world.settings, NULL);
	world.now = EPOCH;
	world.problems = (ht_problems_t){ complaints_add, &world.complaints };
	world.engine = ht_engine_create(
		&(ht_site_t){ &world.settings, &world.cluster, billing },
		world.history,
		&(ht_listener_t){ .job_ended = keep_job,
				  .workflow_ended = keep_workflow,
				  .problems = &world.problems },
		world.now);
}

static inline void begin(const char *parameters, const char *nodes)
{
	describe_site(parameters, nodes);
	open_site(NULL);
}

/* A one-CPU job, with priorities falling as under priority/basic. */
static inline test_job_t *draft(uint32_t id, double work)
{
	test_job_t *job = &world.jobs[id];

	*job = (test_job_t){ .view = {
				     .facts = { .id = id,
						.uid = 1,
						.array_task = HT_NO_TASK,
						.submit = world.now,
						.priority = FIRST_PRIORITY - id,
						.partition_count = 1 },
				     .name = "job",
				     .comment = job->comment,
				     .links = job->links,
				     .grants = job->grants } };
	snprintf(job->comment, sizeof(job->comment), "hetero:est=%.17g", work);
	return job;
}

static inline test_job_t *hinted(test_job_t *job, const char *more)
{
	size_t length = strlen(job->comment);

	snprintf(job->comment + length, sizeof(job->comment) - length, ",%s",
		 more);
	return job;
}

static inline test_job_t *linked(test_job_t *job, ht_link_t link)
{
	assert_true(job->view.link_count < MAX_LINKS);
	job->links[job->view.link_count++] = link;
	return job;
}

static inline test_job_t *after_ok(test_job_t *job, uint32_t parent)
{
	return linked(job, (ht_link_t){ .id = parent, .type = HT_AFTER_OK });
}

/* Shows the job to the engine, with its links as Slurm would have them now. */
static inline void tell(test_job_t *job)
{
	for (size_t i = 0; i < job->view.link_count; i++) {
		ht_link_t *link = &job->links[i];
		ht_state_t parent = world.jobs[link->id].view.facts.state;

		if (!link->whole_array && ht_state_is_final(parent))
			link->state = ht_link_outcome(link->type, parent);
	}
	ht_engine_update(world.engine, &job->view, world.now);
}

static inline void become(uint32_t id, ht_state_t state)
{
	test_job_t *job = &world.jobs[id];

	job->view.facts.state = state;
	if (state == HT_PENDING)
		job->view.grant_count = 0;
	tell(job);
}

static inline void start(uint32_t id, uint32_t node)
{
	test_job_t *job = &world.jobs[id];
	const ht_request_t *request = &job->view.request;
	const ht_node_t *hardware = &world.cluster.nodes[node];
	ht_resources_t idle = ht_node_capacity(hardware);

	job->grants[0] = (ht_grant_t){ .node = node };
	assert_int_equal(ht_grant(&world.cluster.partitions[0].rules, request,
				  ht_whole_job(request), hardware, &idle,
				  &job->grants[0].holds),
			 HT_LACKS_NOTHING);
	job->view.grant_count = 1;
	job->view.link_count = 0;
	become(id, HT_RUNNING);
}

static inline ht_pass_summary_t plan(void)
{
	return ht_engine_plan(world.engine, world.now);
}

static inline const ht_advice_t *advice(uint32_t id)
{
	const ht_advice_t *found = ht_engine_advice(world.engine, id);

	assert_non_null(found);
	return found;
}

/* What the engine makes of the job after a plan. */
static inline ht_note_t note(uint32_t id)
{
	ht_note_t found;

	plan();
	assert_true(ht_engine_explain(world.engine, id, world.now, &found));
	return found;
}

#define assert_decision(id, name) \
	assert_string_equal(ht_decision_name(note(id).decision), \
			    ht_decision_name(HT_DECISION_##name))

static inline bool one_in(ht_random_t *random, size_t cases)
{
	return !ht_random_below(random, cases);
}
